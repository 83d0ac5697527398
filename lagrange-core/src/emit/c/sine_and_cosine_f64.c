/* x = k pi/2 + r, with pi/2 in three pieces so that the first two products are exact. Polynomials give sin r and
 * cos r, and k swaps and negates them, through tables so that nothing branches on it. Either result may be null. */
static inline void sine_and_cosine(double x, double *sine, double *cosine) {
    double s, c;
    if (fabs(x) <= 50000.0) {
        static const double signs[] = {1, 1, -1, -1, 1};
        const long whole = (long)(x * 0.6366197723675814 + 32768.5);
        const double k = (double)(whole - 32768);
        const double head = (x - k * 1.5707963267923333) - k * 2.5633441515839558e-12;
        const double tail = k * -1.0562999066987428e-23, z = head * head, zz = z * z;
        const double odd = ((1.58969099521155e-10 * z - 2.5050760253406863e-8) * zz +
                            (2.7557313707070068e-6 * z - 1.984126982985795e-4)) * zz +
                           (0.00833333333332249 * z - 0.16666666666666632);
        const double even = ((-1.1359647557788195e-11 * z + 2.087572321298175e-9) * zz +
                             (-2.7557314351390663e-7 * z + 2.480158728947673e-5)) * zz +
                            (-0.001388888888887411 * z + 0.0416666666666666);
        const double both[] = {head + (head * z * odd + tail), (even * z - 0.5) * z + 1.0};
        s = signs[whole & 3] * both[whole & 1];
        c = signs[(whole & 3) + 1] * both[~whole & 1];
    } else {
        s = sin(x), c = cos(x);
    }
    if (sine) *sine = s;
    if (cosine) *cosine = c;
}
