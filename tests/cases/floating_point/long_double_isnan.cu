// about: classifying a long double in device code is refused at the user's line.
// flags:
// expect: error 7 long double
#include <cmath>
struct Sample { char tag; long double value; };
__global__ void kernel(const Sample* sample, bool* out) {
  *out = std::isnan(sample->value);
}
int main() {}
