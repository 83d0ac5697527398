/* Every function of the C for cart.lag and linkage.lag, with its arguments. */
#include "cart.h"
#include "linkage.h"

int main(void) {
    static double q[CART_NQ + LINKAGE_NQ] = {0.6, -0.8}, qd[CART_NV + 1], z[CART_NZ], u[CART_NU], in[9], y[8][99];
    cart_params params;
    cart_model c;
    linkage_params none;
    linkage_model l;

    cart_default_params(&params);
    params.M = params.m + params.l;
    cart_init(&c, &params);
    cart_get_RHS(&c, 0, q, qd, z, u, y[0]);
    cart_forward_dynamics(&c, 0, q, qd, z, u, y[0]);
    cart_inverse_dynamics(&c, 0, q, qd, z, in, y[0]);
    cart_required_force(&c, 0, q, qd, z, in, u, y[0]);
    cart_energy(&c, 0, q, qd, z, u, y[0]);
    cart_power(&c, 0, q, qd, z, u, y[0]);
    cart_momentum(&c, 0, q, qd, z, y[0]);
    cart_momentum_rate(&c, 0, q, qd, z, u, y[0]);
    cart_z_dot(&c, 0, q, qd, z, u, y[0]);
    cart_get_position(&c, 0, q, qd, z, y[0]);
    cart_get_acceleration(&c, 0, q, qd, z, u, y[0]);
    cart_linearize(&c, 0, q, qd, z, u, y[0], y[1], y[2], y[3], y[4], y[5], y[6]);
    cart_coriolis_matrix(&c, 0, q, qd, z, y[0]);
    cart_potential_forces(&c, 0, q, qd, z, y[0]);
    cart_dqdd_dp(&c, 0, q, qd, z, u, y[0]);
    cart_inverse_derivatives(&c, 0, q, qd, z, in, y[0], y[1]);
    cart_linearize_position(&c, 0, q, qd, z, y[0]);
    cart_forward_dynamics_jvp(&c, 0, q, qd, z, u, in, y[0]);
    cart_forward_dynamics_vjp(&c, 0, q, qd, z, u, in, y[0]);
    cart_forward_dynamics_hessian(&c, 0, q, qd, z, u, in, y[0]);
    cart_regressor(&c, 0, q, qd, z, in, y[0]);
    cart_base_params(&c, y[0]);
    cart_set_swing(&c, y[0]);
    cart_init_swing(&c, y[0], y[1], y[2]);
    cart_control_swing(&c, 0, q, qd, z, y[0]);

    linkage_default_params(&none);
    linkage_init(&l, &none);
    linkage_multipliers(&l, 0, q, qd, z, u, y[0]);
    linkage_constraints(&l, 0, q, qd, z, y[0], y[1], y[2]);
    linkage_event_values(&l, 0, q, qd, z, u, y[0], y[1]);
    linkage_contacts(&l, 0, q, qd, z, y[0], y[1], y[2]);
    linkage_after_wall(&l, 0, q, qd, z, u, y[0]);

    cart_get_W(&c, 0, q, qd, z, y[0]);
    return !(LINKAGE_NC == 2 && y[0][0] > 1.199 && y[0][0] < 1.201);
}
