//! What the textbook's commands say of models that differ away from the origin and the defaults.

use crate::{Shell, assert_near};

fn with_model(text: &str) -> Shell {
    let shell = Shell::new();
    shell.write("m.lag", text);
    shell
}

#[test]
fn an_integral_follows_its_bounds_and_params_or_says_so() {
    let shell = with_model("coords x; kinetic x_dot^2 / 2; potential integral(s in 0..x, sin(s));");
    assert_near(&shell.json("eval m.lag --q 50")["qdd"][0], -50_f64.sin(), 1e-9);
    assert!(shell.run("check m.lag").err.contains("reach 1000"));
    let shell = with_model("coords x; kinetic x_dot^2 / 2; potential integral(s in 0..x, hypot(1, s));");
    assert_near(&shell.json("eval m.lag --q 50")["qdd"][0], -50_f64.hypot(1.0), 1e-6);
    assert!(!shell.run("check m.lag").err.contains("integral"));
    let shell = with_model("coords x; params n = 1; kinetic x_dot^2 * integral(s in 0..1, sin(n * pi * s)^2);");
    assert_near(&shell.json("eval m.lag --set n=8")["W"][0][0], 1.0, 1e-7);
}

#[test]
fn show_sees_terms_that_act_far_away() {
    for potential in ["max(0, x - 9)^2", "exp(-(x - 50)^2)", "interpolate([100, 200, 300], [0, 0, 1], x)"] {
        with_model(&format!("coords x; kinetic x_dot^2 / 2; potential {potential};"))
            .fails("show m.lag --routhian x", "cyclic");
    }
    let shell = with_model("coords x; kinetic x_dot^2 / 2 + max(0, x_dot - 9)^3; potential x^2;");
    assert!(!shell.out("show m.lag --hamiltonian").contains("p_x^2/2"));
    let shell = with_model("coords x; kinetic x_dot^2 / 2; potential x^2; force x = if t > 9 { 1 } else { 0 };");
    assert!(shell.out("show m.lag --about x=0").contains("no rest"));
    let shell = with_model("coords x; states f; kinetic x_dot^2 / 2; force x = -f; rate f = 3 * x_dot;");
    assert!(shell.out("show m.lag --about x=0").contains("states are held"));
    let shell = with_model("coords x; lagrangian exp(t) * (x_dot^2 - x^2) / 2;");
    assert!(shell.out("show m.lag --energies").contains("V = x^2*exp(t)/2"));
}

#[test]
fn floquet_wants_the_period_of_the_equations() {
    let shell = with_model("coords x; kinetic x_dot^2 / 2; potential (1 - 0.4 * cos(2 * t)) * x^2 / 2;");
    let warns = |period: &str| shell.run(&format!("linearize m.lag --period {period}")).err.contains("do not repeat");
    assert_eq!(["2", "3.1416", "2*pi"].map(warns), [true, false, false]);
}

#[test]
fn a_space_in_a_heading_does_not_part_the_columns() {
    let shell = with_model(r#"coords q; data d = "d.csv"; output y = interpolate(d.column("x"), d.column("z"), q);"#);
    shell.write("d.csv", "x pos,z\n0,0\n1,1\n2,4\n");
    shell.fails("eval m.lag --q 1.5", "no column `x`");
}
