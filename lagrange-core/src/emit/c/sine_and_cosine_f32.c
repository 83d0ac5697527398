/* x = k pi/2 + r, with pi/2 in three pieces so that the first two products are exact. Polynomials give sin r and
 * cos r, and k swaps and negates them. Either result may be null. */
static void sine_and_cosine(float x, float *sine, float *cosine) {
    float s, c;
    if (fabsf(x) <= 200.0f) {
        const int k = (int)(x * 0.63661977f + 128.5f) - 128;
        const float head = (x - (float)k * 1.5707855224609375f) - (float)k * 1.0804273188114166e-5f;
        const float tail = (float)k * -6.077100506506192e-11f, r = head + tail, z = r * r;
        const float odd = head + (r * z * ((-1.9515295891e-4f * z + 8.3321608736e-3f) * z - 0.16666654611f) + tail);
        const float even = (((2.4433157118e-5f * z - 1.3887316255e-3f) * z + 4.1666645683e-2f) * z - 0.5f) * z + 1.0f;
        s = (unsigned)k & 1 ? even : odd;
        c = (unsigned)k & 1 ? -odd : even;
        if ((unsigned)k & 2) s = -s, c = -c;
    } else {
        s = sinf(x), c = cosf(x);
    }
    if (sine) *sine = s;
    if (cosine) *cosine = c;
}
