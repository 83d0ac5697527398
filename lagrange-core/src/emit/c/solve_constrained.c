/* Replaces unknown k by what row k gives for it, in the rows below, in W and in the right-hand sides. */
static void remove_unknown(int k, int n, int m, int columns, real *w, real *rows, real *sides) {
    real *const u = rows + k * n, *const own = w + k * n;
    u[k] = 1 / u[k];
    for (int j = k + 1; j < n; j++) u[j] *= u[k];
    for (int i = k + 1; i < m; i++)
        for (int j = k + 1; j < n; j++) rows[i * n + j] -= rows[i * n + k] * u[j];
    for (real *x = sides; x < sides + columns * (n + m); x += n + m) {
        const real given = x[n + k] * u[k];
        for (int i = k + 1; i < m; i++) x[n + i] -= rows[i * n + k] * given;
        x[k] -= own[k] * given;
        for (int i = k + 1; i < n; i++) x[i] -= own[i] * given + u[i] * x[k];
        x[n + k] = -x[k];
        x[k] = given;
    }
    for (int j = k + 1; j < n; j++) own[j] -= own[k] * u[j];
    for (int j = k + 1; j < n; j++)
        for (int i = k + 1; i < n; i++) w[j * n + i] -= own[i] * u[j] + u[i] * w[j * n + k];
}

/* An entry of L, in A = L D U. */
static real lower(const real *rows, int n, int i, int k) {
    return i > k ? rows[i * n + k] * rows[k * n + k] : (real)(i == k);
}

/* Turns transpose(L D) y into the y of least norm. */
static void find_multipliers(int n, int m, int rank, const real *rows, real *y, real *gram) {
    real *const weights = gram + m * m;
    for (int k = rank - 1; k >= 0; k--) {
        if (rank == m)
            for (int i = k + 1; i < m; i++) y[k] -= rows[i * n + k] * y[i];
        weights[k] = y[k] *= rows[k * n + k];
    }
    if (rank == m) return;
    for (int k = 0; k < rank; k++)
        for (int l = 0; l < rank; l++) {
            gram[l * m + k] = 0;
            for (int i = 0; i < m; i++) gram[l * m + k] += lower(rows, n, i, k) * lower(rows, n, i, l);
        }
    eliminate(gram, m, weights, m, 0, rank, 1);
    for (int i = 0; i < m; i++) {
        y[i] = 0;
        for (int k = 0; k < rank; k++) y[i] += lower(rows, n, i, k) * weights[k];
    }
}

/* Whether entry j of row i is only what `rank` steps have left of a redundant row. It is weighed beside its own
 * row, in the units that the masses tell, and beside the rounding of the rows that share an unknown with it. */
static int is_residue(int n, int rank, const real *w, const real *rows, int i, int j, real tolerance) {
    const real entry = magnitude(rows[i * n + j]), noise = sizeof(real) > 4 ? (real)1e-14 : (real)2e-6;
    for (int k = 0; k < rank; k++) {
        const real in_row = magnitude(rows[i * n + k]), in_column = magnitude(rows[k * n + j]);
        if (in_row == 0 && in_column == 0) continue;
        if (entry <= noise / magnitude(rows[k * n + k])) return 1;
        const real share = entry / (tolerance * in_row), masses = magnitude(w[j * n + j] / w[k * n + k]);
        if (share <= in_column || (share <= 1 && !(share * share > masses))) return 1;
    }
    return 0;
}

/* The size of the largest entry that is left, or NaN, and its place. */
static real find_pivot(int n, int m, int rank, const real *rows, int *row, int *unknown) {
    real size = 0;
    for (int i = rank; i < m; i++)
        for (int j = rank; j < n; j++)
            if (magnitude(rows[i * n + j]) > size || isnan(rows[i * n + j])) {
                size = magnitude(rows[i * n + j]);
                *unknown = j;
                *row = i;
            }
    return size;
}

/* W x - transpose(A) y = b and A x = c, by elimination with complete pivoting on A, which may lose rank.
 * The buffer holds W, the m rows of A, some columns (b, c) that become (x, y), and scratch. */
static void solve_constrained(int n, int m, int columns, real *w) {
    real *const rows = w + n * n, *const sides = rows + n * m, *const swaps = sides + columns * (n + m);
    const real tolerance = sizeof(real) > 4 ? (real)1e-10 : (real)2e-5;
    real least = 0;
    int rank = 0;
    for (; rank < m && rank < n; rank++) {
        int unknown = rank, row = rank;
        const real size = find_pivot(n, m, rank, rows, &row, &unknown);
        if (rank == 0) least = size * tolerance;
        if (size <= least) {
            for (int i = rank; i < m; i++)
                for (int j = rank; j < n; j++)
                    if (is_residue(n, rank, w, rows, i, j, tolerance)) rows[i * n + j] = 0;
            if (find_pivot(n, m, rank, rows, &row, &unknown) == 0) break;
        }
        swaps[rank] = (real)unknown;
        swaps[n + rank] = (real)row;
        for (int i = 0; i < m; i++) swap(rows + i * n + rank, rows + i * n + unknown);
        for (int i = 0; i < n; i++) swap(w + rank * n + i, w + unknown * n + i);
        for (int j = 0; j < n; j++) swap(w + j * n + rank, w + j * n + unknown);
        for (int j = 0; j < n; j++) swap(rows + rank * n + j, rows + row * n + j);
        for (real *x = sides; x < swaps; x += n + m) {
            swap(x + rank, x + unknown);
            swap(x + n + rank, x + n + row);
        }
        remove_unknown(rank, n, m, columns, w, rows, sides);
    }
    eliminate(w, n, sides, n + m, rank, n, columns);
    for (real *x = sides; x < swaps; x += n + m) {
        for (int k = rank - 1; k >= 0; k--)
            for (int j = k + 1; j < n; j++) {
                x[k] -= rows[k * n + j] * x[j];
                x[n + k] += w[k * n + j] * x[j];
            }
        find_multipliers(n, m, rank, rows, x + n, swaps + n + m);
        for (int k = rank - 1; k >= 0; k--) {
            swap(x + k, x + (int)swaps[k]);
            swap(x + n + k, x + n + (int)swaps[n + k]);
        }
    }
}
