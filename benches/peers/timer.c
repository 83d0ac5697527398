#include <time.h>

volatile double sink;

/* Nanoseconds of this thread for each call of a kernel, over so many sweeps through the rows of x. */
double measure(void (*kernel)(const double *, double *), const double *x, int rows, int width, double *y, int sweeps) {
    struct timespec start, end;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    for (int sweep = 0; sweep < sweeps; sweep++)
        for (int row = 0; row < rows; row++) {
            kernel(x + row * width, y);
            sink = y[0];
        }
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    return ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / ((double)rows * sweeps);
}
