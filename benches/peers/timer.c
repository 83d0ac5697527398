#include <time.h>

/* Nanoseconds for each call of a kernel, over the rows of x. */
double measure(void (*kernel)(const double *, double *), const double *x, int rows, int width, double *y) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int row = 0; row < rows; row++) kernel(x + row * width, y);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / rows;
}
