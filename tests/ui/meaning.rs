use lagrange::prelude::*;

lagrangian! {
    model Bead;
    coords x, theta;
    params m = 1, weight = m * 9.81;
    inputs u;

    let p = x * [cos(theta), sin(theta)];
    kinetic m * der(p) * der(p) / 2;
    kinetic u * x_dot^2;
    potential weight * p.z;
    potential cos(thetta) + x_ddot;
    dissipation x_ddot^2;
    force m = u;
    output tip = p + 1;
}

fn main() {
    let bead = Bead::<f64>::default();
    bead.get_tip(&bead.neutral());
}
