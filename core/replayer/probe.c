// A trivial program, valid as C and as C++, that shows whether a toolchain works at all.
#include <math.h>
#include <stdlib.h>
#ifdef __cplusplus
#include <vector>
#endif

int main(void) {
    // A processor without the instructions that the flags allow is stopped here.
    volatile float two = 2;
#ifdef __cplusplus
    two = std::vector<float>(1, 2.0F)[0];
#endif
    return fabsf(two * two + two) > 5 ? EXIT_SUCCESS : EXIT_FAILURE;
}
