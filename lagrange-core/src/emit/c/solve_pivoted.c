/* The buffer holds an n by n matrix A, then some columns B, which become inverse(A) B. */
static void solve_pivoted(int n, int columns, real *buffer) { eliminate(buffer, n, buffer + n * n, n, 0, n, columns); }
