//! The language: what is refused and how, what is tolerated, and its corners.

use lagrange::prelude::*;
use lagrange_core::internal::Role;

use crate::support::{Matrix, Vector, any_state, assert_close, interpret, load, try_load};

const START: &str = "coords x, v[2]; params m = 1; inputs u; kinetic (x_dot^2 + dot(v_dot, v_dot)) / 2;\n";

/// One error, at the place where `marked` has its `§`, which says both of `words`.
#[track_caller]
fn refused(marked: &str, words: [&str; 2]) {
    let message = try_load(&format!("{START}{}", marked.replace('§', "")))
        .err()
        .unwrap_or_else(|| panic!("`{marked}` is accepted"));
    let place = format!(":2:{}\n", marked.chars().position(|c| c == '§').unwrap() + 1);
    assert!(message.contains(&place) && words.iter().all(|word| message.contains(word)), "`{marked}` gives\n{message}");
    assert_eq!(message.lines().filter(|line| line.starts_with("error")).count(), 1, "{message}");
}

#[test]
fn tables_and_units_are_refused_at_their_place() {
    refused("potential spline(§[0, 2, 1], [0, 1, 2], x);", ["must rise", "sort"]);
    refused("potential spline([0, 1, 2], §[0, 1], x);", ["2 entries", "one height"]);
    refused("potential spline([0, §m], [0, 1], x);", ["first column", "scale the argument"]);
    refused(
        "potential periodic_spline([0, 1, 2], §[0, 1, 2], x);",
        ["ends of this periodic table differ", "the last 2"],
    );
    refused("data d = \"../../models/road.csv\"; potential d.column(§\"hight\")[0];", ["hight", "`height`"]);
    refused("data d = §\"absent.csv\";", ["cannot read", "absent.csv"]);
    refused("params a: m = 1, b: s = 1; output c = a §+ b;", ["cannot add m and s", "missing"]);
    refused("params a: m = 1; output c = sin(§a);", ["is in m", "pure number"]);
    refused("params a: kg = 1; potential §a;", ["is in kg", "J"]);
    refused("params a: §cm = 5;", ["never converts", "`a: m = 0.05`"]);
    refused("params a: §deg = 30;", ["never converts", "30 * deg"]);
    refused("constraint §x_ddot^2 = u;", ["not affine", "accelerations"]);
}

#[test]
fn a_hint_leads_to_what_is_accepted() {
    refused("potential §u_dot;", ["not declared", "constraint u_ddot = a"]);
    refused("potential §arctan(x);", ["not declared", "`atan(x)`"]);
    refused("let link_0 = 1; let link_ee = 2; potential §link_e;", ["not declared", "`link_ee`"]);
}

#[test]
fn units_change_no_generated_arithmetic() {
    let code = |units: [&str; 2]| {
        let source =
            load(&format!("coords a{}; params l{} = 2; kinetic 3 * a_dot^2 * l;", units[0], units[1])).rust().unwrap();
        Vec::from_iter(source.lines().filter(|line| !line.trim_start().starts_with("//")).map(String::from))
    };
    assert_eq!(code([": m", ": kg"]), code(["", ""]));
}

#[test]
fn a_fault_is_named_at_its_place_with_the_likely_fix() {
    refused("potential 3§x;", ["expected `;`", "`*`"]);
    refused("potential x§';", ["no meaning", "x_dot"]);
    refused("potential §x_dott;", ["not declared", "did you mean `x_dot`"]);
    refused("§potentail x;", ["does not start a statement", "`potential`"]);
    refused("potential §x potential m;", ["expected `;`", "end the statement"]);
    refused("potential (x + 1§;", ["expected `)`", "still open"]);
    refused("potential v §* v;", ["ambiguous", "`dot(a, b)` or `cross(a, b)`"]);
    refused("potential §v;", ["expected a scalar", "norm_squared"]);
    refused("potential v[§2];", ["out of range", "the last is 1"]);
    refused("output a = v §+ x;", ["cannot add", "same shape"]);
    refused("let §m = 2;", ["declared twice", "another name"]);
    refused("params §t;", ["the time", "another name"]);
    refused("params k = 2 * §m;", ["a default cannot depend on a param", "`let k"]);
    refused("potential m * §x_ddot;", ["acceleration", "only an output"]);
    refused("kinetic §u * x_dot^2;", ["cannot depend on an input", "would need its rate"]);
    refused("output a = der(§u);", ["`der` cannot depend on an input", "not known"]);
    refused("force §m = 1;", ["not a coordinate", "force x = value"]);
    refused("output §W = x;", ["get_W", "another name"]);
    refused("output g = gradient(x); coords §y;", ["after a derivative", "declare all coordinates before"]);
    refused("coords §y;", ["`y` moves no mass", "kinetic energy"]);
    refused("coords y, §z; kinetic (y_dot + z_dot)^2;", ["`z` moves no mass", "in the same way"]);
    refused("fn f(a) = §f(a); potential f(x);", ["not declared", "cannot call itself"]);
    refused("potential §x / 0;", ["not a finite number", "division by zero"]);
    refused("let a = §b; let c = a * a; potential c; output d = a;", ["`b` is not declared", "help"]);
    refused("for i in 0..9 { potential §k; }", ["`k` is not declared", "help"]);
    refused("derive §linearise;", ["cannot be derived", "`linearize`"]);
    refused("states §i;", ["has no rate", "rate i ="]);
    refused("constraint §x_dot^2 = 1;", ["not affine", "velocity"]);
    refused("constraint §sign(x_dot) = x;", ["not affine", "velocity"]);
    refused("potential x²§³;", ["expected an operator", "`^`"]);
    refused("event e when x §hits 0 { stop; }", ["expected a direction", "falls to"]);
    refused("constraint x = §u;", ["a constraint without accelerations cannot depend on an input", "function of `t`"]);
    refused("scenario s { init §m = 2; }", ["not a coordinate", "`set` for params"]);
    refused("body at world * §[[1, 0, 0], [0, 2, 0], [0, 0, 1]] { mass 1; }", ["not a rotation", "rot_x"]);
}

#[test]
fn a_fault_of_a_contact_or_a_solid_is_named_at_its_place() {
    refused("contact x, slip = x_dot, friction = §-0.1;", ["negative", "give its size"]);
    refused("contact x, slip = §x_dot^2, friction = 0.1;", ["not affine", "velocity"]);
    refused("contact x, slip = §[x_dot, x_dot, x_dot], friction = 0.1;", ["one entry or two", "directions"]);
    refused("contact wall: x; force x = §wall;", ["cannot depend on the force of a contact", "only an output"]);
    refused("contact wall: x; solid §wall: plane() at world;", ["two contacts or solids", "another name"]);
    refused("solid a: §cone(1) at world;", ["no shape `cone`", "capsule(radius, length)"]);
    refused("solid a: sphere(§-1) at world; collide a, a;", ["not positive", "length"]);
    refused("solid a: sphere(§x) at world;", ["cannot depend on a coordinate", "params"]);
    let solids =
        "solid a: box([1, 1, 1]) at [x, 0, 0]; solid can: cylinder(1, 1) at world; solid floor: plane() at world;";
    refused(&format!("{solids} collide a, §can;"), ["the box `a` and the cylinder `can`", "a plane meets any shape"]);
    refused(&format!("{solids} collide a, §flor;"), ["no solid `flor`", "`floor`"]);
    refused(&format!("{solids} §collide can, floor;"), ["can move against each other", "different bodies"]);
    refused(&format!("{solids} collide a, floor, friction = §-m;"), ["negative", "give its size"]);
    refused(&format!("{solids} collide a, floor, restitution = §1.5;"), ["between 0 and 1", "keeps the energy"]);
}

#[test]
fn independent_faults_are_reported_together() {
    for text in ["potential a; potential b;", "potential 2 x; potential (m;"] {
        assert_eq!(try_load(&format!("{START}{text}")).err().unwrap().matches("error").count(), 2);
    }
}

#[test]
fn what_is_past_a_limit_is_refused_briefly() {
    let doubling: String = (1..40).map(|i| format!("fn f{i}(a) = f{0}(a) + f{0}(a + 1);", i - 1)).collect();
    let excesses = [
        format!("potential {}x{};", "(".repeat(50_000), ")".repeat(50_000)),
        format!("potential {}x;", "-".repeat(200_000)),
        format!("potential x{};", "^x".repeat(50_000)),
        format!("potential x{};", "[0]".repeat(50_000)),
        "coords y[1000000000];".into(),
        "for i in 0..100000 { for j in 0..100000 { } }".into(),
        format!("fn f0(a) = a; {doubling} potential f39(x);"),
        "output a = identity(100000);".into(),
    ];
    for excess in excesses {
        let message = try_load(&format!("{START}{excess}")).err().unwrap();
        assert!(message.len() < 1000 && (message.contains("limit") || message.contains("nested")), "{message}");
    }
}

#[test]
fn source_that_no_compiler_would_finish_is_refused() {
    let mut loaded = load(
        "coords x; kinetic x_dot^2; let a = [x for i in 0..1000]; let A = a * transpose(a); output a = A; output b = A; output c = A;",
    );
    assert!(loaded.rust().unwrap_err().to_string().contains("limit"));
}

fn output(expression: &str) -> Vec<f64> {
    let model = interpret(&format!("{START}output a = {expression};"));
    model.values(Role::Output(0), &any_state(&model, 1), &model.zero_input()).data.into()
}

#[test]
fn pasted_text_and_any_line_end_mean_what_they_look_like() {
    assert_eq!(output("−m·x²\u{a0}+ x³ // note\r + 1 // note\r\n + 1e−1"), output("-m*x^2 + x^3 + 1 + 0.1"));
}

#[test]
fn the_words_of_newer_statements_are_still_names() {
    let text = "coords x; kinetic x_dot^2; let mut solid = [0, 0]; solid[1] = 2; let mut contact = 1; contact += 2;
                params friction = 4, collide = 5; output all = [solid[1], contact, friction, collide];";
    let model = crate::support::interpret(text);
    let all = model.values(lagrange_core::internal::Role::Output(0), &model.neutral(), &model.zero_input());
    assert_eq!(all.as_slice(), [2.0, 3.0, 4.0, 5.0]);
}

#[test]
fn a_long_sum_is_an_ordinary_model() {
    let terms: Vec<String> = (1..=20_000).map(|i| format!("sin(x + {i})")).collect();
    let x = output("x")[0];
    assert_close(&output(&terms.join(" + ")), &[(1..=20_000).map(|i| (x + f64::from(i)).sin()).sum()], 1e-10);
}

#[test]
fn kinks_have_their_stated_slopes() {
    let cases = [
        ("abs(x)", 0.0),
        ("max(x, 2 * x)", 1.0),
        ("min(3 * x, x)", 3.0),
        ("sqrt(max(0, x - 1))", 0.0),
        ("sqrt(m * clamp(x - 1, 0, 2))", 0.0),
        ("m * norm(v) * norm(v) + norm([x, 0])^2", 0.0),
        ("if x > 1 { ln(x - 1) } else { 2 * x }", 2.0),
        ("floor(x) + sign(x)", 0.0),
    ];
    for (expression, slope) in cases {
        let model = interpret(&format!("{START}let e = {expression}; potential e; output a = diff(e, x);"));
        let state = model.neutral();
        let u = model.zero_input();
        assert_eq!(
            [model.values(Role::Output(0), &state, &u)[0], -model.get_RHS(&state, &u)[0]],
            [slope; 2],
            "{expression}"
        );
        assert!(model.linearize(&state, &u).dqdd_dq.iter().all(|entry| entry.is_finite()), "{expression}");
    }
}

#[test]
fn the_square_of_a_magnitude_is_smooth() {
    let model = interpret("coords x; kinetic abs(x_dot)^2;");
    assert_eq!(model.get_W(&model.neutral())[0], 2.0);
}

#[test]
fn simplification_keeps_the_digits_that_matter() {
    let model = interpret("coords x; kinetic (1 + (x - 1e8)^2) * x_dot^2 / 2; output a = floor(t / 49);");
    let mut state = model.neutral().at(49.0);
    state.q[0] = 1e8 + 0.5;
    assert_eq!([model.get_W(&state)[0], model.values(Role::Output(0), &state, &model.zero_input())[0]], [1.25, 1.0]);
}

#[test]
fn an_indefinite_mass_matrix_is_pivoted_at_run_time() {
    let model = interpret(
        "coords x, y, z; lagrangian x * x_dot^2 + x_dot * y_dot + y_dot * z_dot + z * z_dot^2 + y_dot^2 + z_dot^2 - x - 2 * y;",
    );
    let state = model.neutral();
    let u = model.zero_input();
    assert_close((model.get_W(&state) * model.forward_dynamics(&state, &u)).as_slice(), &[-1.0, -2.0, 0.0], 1e-14);
}

// The caller's own names must not reach generated code, nor the model's names break it.
#[allow(dead_code, non_upper_case_globals)]
const theta: usize = 0;

lagrangian! {
    /// A "doc" comment with */ and \ in it.
    model T;
    coords x, None, θ;
    params self = 2, self_ = .5, fn = 1e-1, v1 = 3., k[2] = [1, 2], no_default;
    kinetic self * x_dot**2 / 2 + self_ * None_dot^2 + θ_dot^2;
    potential fn * x^-2 + v1·None + k[1] * θ * no_default;
    output type = -x^2;
}

#[test]
fn a_macro_takes_the_same_text_as_a_file() {
    let model = T::new(TParams { self__: 2.0, self_: 0.5, r#fn: 0.1, v1: 3.0, k: [1.0, 2.0], no_default: 4.0 });
    let state = State::new([2.0, 0.0, 0.0], SVector::zeros());
    assert_close(model.forward_dynamics(&state, &model.zero_input()).as_slice(), &[0.0125, -3.0, -4.0], 1e-15);
    assert_eq!((model.get_type(&state), model.params().no_default), (-4.0, 4.0));
}

#[test]
fn the_models_in_the_manual_are_valid() {
    let pages = crate::support::files("docs", "md")
        .into_iter()
        .map(|page| std::fs::read_to_string(page).unwrap())
        .collect::<String>();
    let models: Vec<&str> = pages.split("```lag\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert!(!models.is_empty());
    for model in models {
        lagrange_core::internal::Loaded::from_text(model, "".as_ref(), Some("Manual".into())).unwrap();
    }
}

/// The entries of the outputs at a state that is nothing special.
fn outputs(text: &str) -> Vec<Vec<f64>> {
    let model = interpret(text);
    let output = |at| model.values(Role::Output(at), &any_state(&model, 1), &model.zero_input()).data.into();
    (0..model.interface().outputs.len()).map(output).collect()
}

#[test]
fn small_matrices_are_inverted_as_nalgebra_does() {
    for size in 1..=6 {
        let got = outputs(&format!(
            "coords x; let A = [[if i == j {{ 0.1 * x }} else {{ sin(3 * i + j * j + x) }} for j in 0..{size}] for i in 0..{size}];
            output a = A; output b = inverse(A); output c = [det(A), trace(A)]; output d = solve(A, [i + 1 for i in 0..{size}]);"
        ));
        let matrix = Matrix::from_column_slice(size, size, &got[0]);
        let inverse = matrix.clone().try_inverse().unwrap();
        assert_close(&got[1], inverse.as_slice(), 1e-11);
        assert_close(&got[2], &[matrix.determinant(), matrix.trace()], 1e-12);
        assert_close(&got[3], (inverse * Vector::from_fn(size, |at, _| at as f64 + 1.0)).as_slice(), 1e-11);
    }
    refused("potential det(§v);", ["expected a square matrix", "vector"]);
    refused("potential inverse(§[[x, x], [1, 1]])[0][0];", ["singular", "determinant"]);
}

#[test]
fn a_frame_has_an_inverse_and_a_rotation_its_angles_and_its_logarithm() {
    let got = outputs(
        "coords a[3]; let F = shift([a[0], 1, 2]) * rpy(a) * shift([0.3, 0, a[1]]);
        output angles = a; output again = rpy(F); output turn = rpy(a[0], a[1], a[2]); output vector = log(F);
        output none = pose(inverse(F) * F); output still = body_twist(F * inverse(F));
        output half_turn = log(rot_y(pi - 1e-9)); output slope = jacobian(log(rot_x(a[0] - a[0]) * rot_z(1e-30 * a[2])) * 1e30);",
    );
    let rotation = lagrange::nalgebra::Rotation3::from_euler_angles(got[0][0], got[0][1], got[0][2]);
    assert_close(&got[1], &got[0], 1e-14);
    assert_close(&got[2], rotation.matrix().as_slice(), 1e-14);
    assert_close(&got[3], rotation.scaled_axis().as_slice(), 1e-14);
    assert_close(&got[4], Matrix::identity(4, 4).as_slice(), 1e-14);
    assert_close(&got[5], &[0.0; 6], 1e-14);
    assert_close(&got[6], &[0.0, std::f64::consts::PI - 1e-9, 0.0], 1e-14);
    assert_close(&got[7], &[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0], 1e-14);
    refused("potential log(§2 * identity(3)).x;", ["not a rotation", "unit vectors"]);
}

#[test]
fn a_loop_goes_over_a_list() {
    let got = outputs(
        "import r = \"../../models/desk_arm.urdf\"; let names = [\"elbow\", \"waist\"];
        output joints = [r.joint(name) for name in names]; output all = r.q; output total = sum(row in [[1, 2], [3, 4]], row.y);",
    );
    assert_eq!(got[0], [got[1][2], got[1][0]]);
    assert_eq!(got[2], [6.0]);
    refused("for i in §3 { }", ["a range or a list", "`0..N`"]);
}
