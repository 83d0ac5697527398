/* n knots make n + 1 pieces. This is the number of x's piece, and as its fraction how far x is along that. */
static real place_in_table(const real *knots, long n, real x) {
    long left = 0, right = n - 1;
    while (right - left > 1) {
        const long middle = (left + right) / 2;
        if (knots[middle] <= x) left = middle;
        else right = middle;
    }
    const real along = (x - knots[left]) / (knots[right] - knots[left]);
    const real inside = along < 0 ? 0 : along > 1 ? 1 : along;
    const real beyond = along - inside;
    return (real)right + inside + beyond / (1 + 2 * (beyond < 0 ? -beyond : beyond));
}

/* A derivative of one piece's polynomial. Each has `width` coefficients, of rising powers of the distance from its knot. */
static real curve_of_table(const real *knots, long n, const real *coefficients, int width, int order, real x, real number) {
    const long piece = number >= (real)n ? n : number >= 1 ? (long)number : 0;
    const real offset = x - knots[piece > 0 ? piece - 1 : 0];
    real sum = 0;
    for (int power = width - 1; power >= order; power--) {
        int factor = 1;
        for (int taken = 0; taken < order; taken++) factor *= power - taken;
        sum = sum * offset + (real)factor * coefficients[piece * width + power];
    }
    return sum;
}
