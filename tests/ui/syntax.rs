use lagrange::prelude::*;

lagrangian! {
    model Spring;
    coords x;
    params k = 2
    kinetic x_dot^2 / 2;
    potentail k * x^2 / 2;
    force x = 3x;
}

fn main() {
    let spring = Spring::new(SpringParams { k: 3.0, ..Default::default() });
    spring.get_W(&State::new([0.0], [0.0]));
}
