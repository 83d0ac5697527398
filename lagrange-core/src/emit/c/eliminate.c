static void swap(real *a, real *b) {
    const real old = *a;
    *a = *b;
    *b = old;
}

static real magnitude(real x) { return x < 0 ? -x : x; }

/* Gaussian elimination with row pivots, on the rows and columns from `first` to `end` of a. */
static void eliminate(real *a, int a_rows, real *b, int b_rows, int first, int end, int columns) {
    for (int k = first; k < end; k++) {
        real *const pivots = a + k * a_rows;
        int best = k;
        for (int i = k + 1; i < end; i++)
            if (magnitude(pivots[i]) > magnitude(pivots[best])) best = i;
        for (int j = k; j < end; j++) swap(a + j * a_rows + k, a + j * a_rows + best);
        for (int j = 0; j < columns; j++) swap(b + j * b_rows + k, b + j * b_rows + best);
        pivots[k] = 1 / pivots[k];
        for (int i = k + 1; i < end; i++) {
            const real multiplier = pivots[i] * pivots[k];
            for (int j = k + 1; j < end; j++) a[j * a_rows + i] -= multiplier * a[j * a_rows + k];
            for (int j = 0; j < columns; j++) b[j * b_rows + i] -= multiplier * b[j * b_rows + k];
        }
    }
    for (real *x = b; x < b + columns * b_rows; x += b_rows)
        for (int k = end - 1; k >= first; k--) {
            x[k] *= a[k * a_rows + k];
            for (int i = first; i < k; i++) x[i] -= a[k * a_rows + i] * x[k];
        }
}
