//! The generated source of the smaller models, for people to read. `cargo insta review` renews it.

use crate::support::load_file;

fn assert_current(name: &str, source: &str) {
    insta::with_settings!({snapshot_path => "../../generated", prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(name, source);
    });
}

#[test]
fn generated_source_is_current() {
    for name in ["ball_on_beam", "pendulum_oscillator", "arm_2r", "tracking_2r", "four_bar"] {
        assert_current(&format!("{name}.rs"), &load_file(format!("models/{name}.lag")).rust().unwrap());
    }
    let [source, header] =
        load_file("models/ball_on_beam.lag").c("ball_on_beam", lagrange_core::internal::Scalar::Double).unwrap();
    assert_current("ball_on_beam.c", &source);
    assert_current("ball_on_beam.h", &header);
}
