/* The buffer holds an n by n matrix A, some columns B, and zeros that become A B. */
static void matmul(int n, int columns, real *buffer) {
    const real *const b = buffer + n * n;
    real *const product = buffer + n * (n + columns);
    for (int j = 0; j < columns; j++)
        for (int k = 0; k < n; k++)
            for (int i = 0; i < n; i++) product[j * n + i] += buffer[k * n + i] * b[j * n + k];
}
