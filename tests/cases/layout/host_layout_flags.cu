// about: flags that change the host's layout change the device's too.
// flags: -Xcompiler -fshort-enums,-fshort-wchar,-fpack-struct=2
// expect: run
extern "C" int puts(const char*);

enum Colour { red, green };
struct Record { char tag; int count; Colour colour; wchar_t letter; };
#pragma pack(4)
struct Wider { char tag; int count; };
#pragma pack()
struct Narrow { char tag; int count; };

__host__ __device__ long digest(const Record& record) {
  const wchar_t text[] = L"a\U0001F600";
  long sizes = sizeof(Record) * 1000000 + sizeof(Wider) * 10000 + sizeof(Narrow) * 100 + sizeof text;
  return sizes * 100000 + record.count + record.colour + record.letter + text[record.tag];
}
__managed__ long result;
__global__ void kernel(Record record) { result = digest(record); }

int main() {
  const Record record = {2, 1000, green, L'x'};
  kernel<<<1, 1>>>(record);
  if (cudaDeviceSynchronize() == cudaSuccess && result == digest(record)) puts("ok");
}
