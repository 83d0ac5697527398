use lagrange::prelude::*;

lagrangian! {
    model Massless;
    coords x, y;
    kinetic x_dot^2 / 2;
    potential y^2;
}

lagrangian! {
    coords x;
    kinetic x_dot^2 / 2;
}

include_model!(models / arm.lag);

fn main() {
    Massless::<f32>::default();
}
