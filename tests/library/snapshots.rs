//! The generated source of the smaller models, for people to read. `cargo insta review` renews it.

use crate::support::load_file;

#[test]
fn generated_source_is_current() {
    for name in ["ball_on_beam", "pendulum_oscillator", "arm_2r", "tracking_2r", "four_bar"] {
        let source = load_file(format!("models/{name}.lag")).rust();
        insta::with_settings!({snapshot_path => "../../generated", prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(format!("{name}.rs"), source);
        });
    }
}
