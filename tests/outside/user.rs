#![deny(warnings)]
#![forbid(dead_code)]

use mechanics::prelude::*;

lagrangian! { model Slider; coords x; kinetic x_dot^2; }
lagrangian! { model Imported; import arm = r"models/desk_arm.urdf"; }
include!(concat!(env!("OUT_DIR"), "/ball_on_beam.rs"));
include_model!("models/desk_arm.urdf");

fn main() {
    let slider = Slider::<f32>::default();
    let ball = BallOnBeam::<f64>::default();
    let arm = DeskArm::<f64>::default();
    let masses = (slider.get_W(&slider.neutral()), ball.get_W(&ball.neutral()), arm.get_W(&arm.neutral()));
    println!("{:.4} {:.4} {:.4}", masses.0[0], masses.1[0], masses.2[(3, 3)]);
}
