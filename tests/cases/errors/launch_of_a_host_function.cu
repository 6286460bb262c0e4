// expect: error 4 not a __global__ function
void work() {}
int main() {
    work<<<1, 1>>>();
}
