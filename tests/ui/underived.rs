use lagrange::prelude::*;

lagrangian! {
    model Slider;
    coords x;
    kinetic x_dot^2;
}

fn needs_derivatives(_: &impl Linearize) {}

fn main() {
    let slider = Slider::<f64>::default();
    slider.coriolis_matrix(&slider.neutral());
    slider.linearize(&slider.neutral(), &slider.zero_input());
    needs_derivatives(&slider);
}
