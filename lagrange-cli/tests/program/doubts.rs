//! A doubtful result says so, a sound one says nothing, and a large model is served or refused by name.

use serde_json::json;

use super::Shell;

/// The messages of a command on a model, which must not fail.
#[track_caller]
fn messages(model: &str, command: &str, flags: &str) -> String {
    let shell = Shell::new();
    shell.write("m.lag", model);
    let outcome = shell.run(&format!("{command} m.lag {flags}"));
    assert_eq!(outcome.code, Some(0), "`{command} {flags}` says {}", outcome.err);
    outcome.err
}

#[track_caller]
fn warns_once(model: &str, command: &str, flags: &str, words: &str) {
    let said = messages(model, command, flags);
    assert!(said.contains("warning") && said.matches(words).count() == 1, "`{command} {flags}` says {said}");
}

#[track_caller]
fn is_quiet(model: &str, command: &str, flags: &str) {
    let said = messages(model, command, flags);
    assert!(!said.contains("warning"), "`{command} {flags}` says {said}");
}

#[test]
fn a_param_against_its_assumed_sign_is_named_once() {
    let model = "coords x, y; params c = 1, l = 1, k = 1; potential k * x^2;
        kinetic x_dot^2 + (x_dot + y_dot)^2 + c * l^2 * y_dot^2;
        scenario plain { duration 0.1; } scenario flipped { set c = -3; duration 0.1; }";
    warns_once(model, "eval", "--set c=-3", "`c` is set");
    warns_once(model, "sim", "--scenario flipped", "`c` is set");
    warns_once(model, "sweep", "--vary c=1,-3,-4", "`c` is set");
    is_quiet(model, "eval", "--set c=0 --set l=-1 --set k=-1");
    let body = "coords a; params m = 1; body at dh(theta = a) { mass m; com [1, 0, 0]; inertia [3, 3, 3]; }";
    warns_once(body, "eval", "--set m=-1", "`m` is set");
}

#[test]
fn rows_that_contradict_each_other_are_named() {
    let with =
        |rows: &str| format!("coords x, y; kinetic x_dot^2 + y_dot^2; potential x + y^2; constraint x = 0; {rows}");
    for command in ["eval", "check", "linearize"] {
        warns_once(&with("constraint x = t^2 / 2;"), command, "", "no acceleration meets");
        warns_once(&with("constraint 1e-20 * x = 1e-20 * t^2;"), command, "", "no acceleration meets");
        is_quiet(&with("constraint 3 * sin(x) = 0;"), command, "");
    }
    for row in ["constraint x = 1;", "constraint x = 1e-12;", "constraint x_dot = 1;"] {
        warns_once(&with(row), "eval", "", "contradict each other");
    }
}

#[test]
fn a_linear_model_that_depends_on_time_says_so() {
    let with = |pivot: &str| {
        format!(
            "coords a; inputs u; force a = u; let p = [sin(a), -cos(a)] + {pivot};
             kinetic norm_squared(der(p)) / 2; potential 9.81 * p.y;"
        )
    };
    for command in ["linearize", "lqr", "trim"] {
        warns_once(&with("[0, 0.02 * cos(200 * t)]"), command, "", "depend on the time");
        warns_once(&with("[0, 1e-26 * sin(2e12 * pi * t)]"), command, "", "depend on the time");
        is_quiet(&with("[3 * t, 0]"), command, "");
    }
}

#[test]
fn an_equilibrium_below_a_contact_says_so() {
    let with = |floor: &str| {
        format!(
            "coords z; kinetic z_dot^2 / 2; potential 9.81 * z + 10 * z^2 / 2;
             event ground when z falls to {floor} {{ impact z, restitution = 0.5; }}"
        )
    };
    warns_once(&with("0"), "trim", "--q 1", "beyond the contact `ground`");
    warns_once(&with("0"), "linearize", "--q 1 --equilibrium", "beyond the contact `ground`");
    is_quiet(&with("-0.981"), "trim", "--q 1");
    is_quiet(&with("-2"), "linearize", "--equilibrium");
}

#[test]
fn a_state_that_is_no_equilibrium_says_so_in_any_units() {
    let orbit = "coords r; kinetic r_dot^2 / 2; potential -1.3e20 / r;";
    warns_once(orbit, "linearize", "--q 1e14", "no equilibrium");
    is_quiet("coords a; kinetic a_dot^2 / 2; potential -cos(a);", "linearize", "--q 3.1415927");
}

#[test]
fn a_partial_derivative_by_time_that_is_zero_points_to_der() {
    let with = |rate: &str| format!("coords x; kinetic x_dot^2; for i in 0..3 {{ kinetic norm_squared({rate}); }}");
    warns_once(&with("diff([x, sin(x)], t)"), "show", "", "`der(");
    warns_once(&with("diff([x, sin(t)], t)"), "show", "", "`der(");
    is_quiet(&with("diff([x * sin(t), 1], t)"), "show", "");
}

#[test]
fn a_fit_that_stops_short_says_so() {
    let shell = Shell::new();
    let rows = (0..200).map(|row| format!("{},{}\n", f64::from(row) / 20.0, (f64::from(row) / 10.0).cos()));
    shell.write("log.csv", format!("t,x\n{}", rows.collect::<String>()));
    let fit = |stiffness: &str| {
        shell.write("m.lag", format!("coords x; params k = 1; kinetic x_dot^2 / 2; potential {stiffness} * x^2 / 2;"));
        shell.run("fit m.lag log.csv").err
    };
    assert!(!fit("k").contains("stopped short"));
    // The log has 4, and the search meets a wall on its way there.
    let said = fit("(if k < 2 { k } else { k - 50 })");
    assert!(said.contains("stopped short"), "{said}");
}

#[test]
fn a_long_rope_has_its_freedoms_counted() {
    let shell = Shell::new();
    shell.write(
        "rope.lag",
        "const N = 30; coords x[N], y[N]; kinetic norm_squared(x_dot) + norm_squared(y_dot);
         constraint x[0]^2 + y[0]^2 = 1;
         for i in 1..N { constraint (x[i] - x[i - 1])^2 + (y[i] - y[i - 1])^2 = 1; }
         constraint norm([x[0], y[0]]) = 1;
         scenario s { init x = [i + 1 for i in 0..N]; }",
    );
    let report = shell.json("check rope.lag");
    assert_eq!(report["freedoms"], json!(30));
    assert_eq!(report["redundant"][0]["row"], json!(30));
}

#[test]
fn a_chain_that_is_too_long_is_refused_by_the_limit() {
    let shell = Shell::new();
    shell.write(
        "chain.lag",
        "const N = 1000; coords q[N]; let mut F = world;
         for i in 0..N {
             F = F * dh(a = 0.2, alpha = 0.3, theta = q[i]);
             body at F { mass 1; com [-0.1, 0, 0]; inertia [0.01, 0.01, 0.01]; }
         }",
    );
    shell.fails("eval chain.lag", "limit of 7000000 distinct operations");
}

#[test]
fn redundant_rows_in_picometres_contradict_nothing() {
    let shell = Shell::new();
    shell.write(
        "plank.lag",
        "const L = 1e-12; coords x, y, a; kinetic x_dot^2 + y_dot^2 + (L * a_dot)^2; potential L * y;
         for i in 0..3 { let pin = [(i - 0.7) * L, 0]; constraint norm([x, y] + rot2(a) * pin - pin) = L; }
         scenario s { init x = 0.6 * L, y = -0.8 * L; }",
    );
    assert_eq!(shell.json("check plank.lag")["freedoms"], json!(1));
    assert!(!shell.run("check plank.lag").err.contains("constraints"));
}

#[test]
fn an_arm_at_its_zero_pose_has_no_mode_of_rounding() {
    let report = Shell::new().json("linearize @ur5_screws.lag");
    assert!(report["modes"][0]["frequency"].as_f64().unwrap() > 0.01, "{}", report["modes"]);
}
