//! Bodies, frames and imports.

use lagrange::prelude::*;
use lagrange_core::internal::Role;

use crate::support::{
    Matrix, Vector, any_state, assert_close, case, differences, files, interpret, interpret_file, load, matrix,
    mechanism, scatter,
};

include_model!("models/ur5_screws.lag");
include_model!("models/arm_2r.lag");
include_model!("models/desk_arm.urdf");

#[test]
fn the_ur5_has_its_reference_states_and_jacobians() {
    let ur5 = Ur5Screws::default();
    for point in case("ur5_screws")["states"].as_array().unwrap() {
        let [q, qd, qdd, tau, wrench] = ["q", "qd", "qdd", "tau", "Ftip"]
            .map(|key| SVector::<f64, 6>::from_column_slice(matrix(&point[key]).as_slice()));
        let state = State::new(q, qd);
        let inputs = |tau: SVector<f64, 6>| SVector::from_iterator(tau.iter().chain(&wrench).copied());
        let check = |key: &str, got: &[f64]| assert_close(got, matrix(&point["expect"][key]).as_slice(), 1e-9);
        check("mass_matrix", ur5.get_W(&state).as_slice());
        check("forward_dynamics", ur5.forward_dynamics(&state, &inputs(tau)).as_slice());
        check("inverse_dynamics", ur5.required_force(&state, &qdd, &inputs(SVector::zeros())).as_slice());
        check("pose", ur5.get_tip_pose(&state).as_slice());
        check("space_jacobian", ur5.get_space_jacobian(&state).as_slice());
        check("body_jacobian", ur5.get_body_jacobian(&state).as_slice());
    }
}

#[test]
fn the_ur5_falls_as_the_reference_does_and_keeps_its_energy() {
    let ur5 = Ur5Screws::default();
    let reference = case("ur5_screws");
    let fall = ur5.scenario_fall().interval(0.01).run().unwrap().samples;
    let euler = ur5.scenario_fall().method(Method::Euler).step(0.001).interval(0.01).run().unwrap();
    for (samples, name) in [(&fall, "dop853"), (&euler.samples, "explicit_euler")] {
        for (at, sample) in samples.iter().step_by(50).enumerate() {
            assert_close(sample.state.q.as_slice(), matrix(&reference[name]["q"][at]).as_slice(), 1e-6);
            assert_close(sample.state.qd.as_slice(), matrix(&reference[name]["qd"][at]).as_slice(), 1e-6);
        }
    }
    let energies: Vec<f64> = fall.iter().map(|sample| ur5.energy(&sample.state, &sample.u)).collect();
    assert!(energies.len() == 301 && energies.iter().all(|energy| (energy - energies[0]).abs() < 1e-6));
    // The reference gives five digits.
    assert_close(
        &[euler.summary.energy_balance],
        matrix(&reference["explicit_euler"]["energy_drift"]).as_slice(),
        2e-5,
    );
}

#[test]
fn the_manipulator_form_adds_up_and_is_passive() {
    let others = ["models/ur5_screws.lag", "models/puma_560.lag", "models/desk_arm_payload.lag"].map(Into::into);
    for path in
        files("tests/cases", "urdf").into_iter().filter(|path| path.with_extension("json").exists()).chain(others)
    {
        let model = interpret_file(&path);
        let state = any_state(&model, 1);
        let u = model.zero_input();
        let n = model.layout().velocities;
        let coriolis = Matrix::from_vec(n, n, model.values(Role::Coriolis, &state, &u).data.into());
        let moved = |time: &Vector| lagrange::State { q: &state.q + &state.qd * time[0], ..state.clone() };
        let mass_rate = differences(1, 1e-3, |time| model.get_W(&moved(time)).as_slice().to_vec().into());
        // Ṁ − 2C is skew if Ṁ = C + Cᵀ.
        assert_close((&coriolis + coriolis.transpose()).as_slice(), mass_rate.as_slice(), 1e-9);
        let losses = model.power(&state, &u);
        let sum = coriolis * &state.qd + model.values(Role::Gravity, &state, &u) + model.get_RHS(&state, &u);
        assert_close(&[sum.dot(&state.qd)], &[losses], 1e-12);
    }
}

#[test]
fn the_two_link_arm_has_the_christoffel_coriolis_matrix() {
    let state = State::new([0.3, 0.9], [1.7, -0.6]);
    assert_close(&[Arm2R::default().coriolis_matrix(&state)[(1, 0)]], &[0.5 * 0.2 * 0.1 * 0.9_f64.sin() * 1.7], 1e-15);
}

#[test]
fn an_arm_written_three_ways_has_the_same_dynamics_and_cost() {
    let table = [
        (0.05, 90.0, 0.3),
        (0.4, 0.0, 0.0),
        (0.03, -90.0, 0.15),
        (0.0, 90.0, 0.4),
        (0.0, -90.0, 0.0),
        (0.0, 0.0, 0.1_f64),
    ];
    let mut dh = "coords q[6]; let mut F = world;".to_owned();
    let mut screws = "coords q[6]; let mut motion = world; let mut home = world;".to_owned();
    let mut urdf = "<robot><link name='0'/>".to_owned();
    for (i, (a, degrees, d)) in table.into_iter().enumerate() {
        let mass = 7 - i;
        let x = 0.01 * i as f64 - 0.1;
        let inertial = format!("{{ mass {mass}; com [{x}, 0.02, 0.03]; inertia [0.05, 0.06, 0.07]; }}");
        dh += &format!(
            "F = F * dh(a = {a}, alpha = {degrees} * pi / 180, d = {d}, theta = q[{i}]); body at F {inertial}"
        );
        screws += &format!("let axis{i} = home.R * [0, 0, 1]; motion = motion * screw(concat(axis{i}, cross(home.p, axis{i})), q[{i}]);
            home = home * dh(a = {a}, alpha = {degrees} * pi / 180, d = {d}); body at motion * home {inertial}");
        urdf += &format!("<link name='rotor{i}'/><link name='{next}'><inertial><origin xyz='{x} 0.02 0.03'/><mass value='{mass}'/>
            <inertia ixx='0.05' iyy='0.06' izz='0.07' ixy='0' ixz='0' iyz='0'/></inertial></link>
            <joint name='j{i}' type='continuous'><parent link='{i}'/><child link='rotor{i}'/><axis xyz='0 0 1'/></joint>
            <joint name='f{i}' type='fixed'><parent link='rotor{i}'/><child link='{next}'/><origin xyz='{a} 0 {d}' rpy='{:.11} 0 0'/></joint>",
            f64::to_radians(degrees), next = i + 1);
    }
    let forces = "inputs u[6]; force q = u;";
    let ways = [load(&(dh + forces)), load(&(screws + forces)), crate::urdf::import(&(urdf + "</robot>")).unwrap()];
    let answers = ways.each_ref().map(|way| {
        let model = mechanism(way);
        model.forward_dynamics(&any_state(&model, 4), &scatter(6, 5))
    });
    answers.iter().for_each(|answer| assert_close(answer.as_slice(), answers[0].as_slice(), 1e-11));
    let counts = ways.map(|mut way| way.counts(Role::ForwardDynamics).unwrap().arithmetic());
    assert!(10 * counts.iter().max().unwrap() <= 12 * counts.iter().min().unwrap(), "{counts:?}");
}

#[test]
fn a_body_equals_its_energies_on_any_frame() {
    let frames = [
        "rot_z(a) * shift([l, 0, b]) * rot_x(l) * rot_y(c)",
        "shift([sin(t), a, 0]) * rot_x(b + c) * rot_z(2 * c + t) * shift([0, l, a * b])",
        "screw([0.3, -1, 0.5, 0.2, 0.1, l0], a) * dh_modified(a = l, alpha = l, d = c, theta = b) * rot_y(1e-7) * rot_z(a)",
        "frame([[cos(a), 0, sin(a)], [sin(a) * sin(b), cos(b), -cos(a) * sin(b)], [-sin(a) * cos(b), sin(b), cos(a) * cos(b)]], [c, 0, l])",
        "base * rot_y(a) * shift([l, b, 0]) * rot_z(c)",
    ];
    for frame in frames {
        let start = format!(
            "free base; coords a, b, c; params l = 0.4, m = 2; const l0 = 0.7; let F = {frame};
            kinetic norm_squared(concat(base_dot, [a_dot, b_dot, c_dot])); let r = [0.1, l, -0.3];
            let I = [[0.5, 0.1, 0], [0.1, m, -0.2], [0, -0.2, 0.7]];"
        );
        let body = interpret(&format!("{start} body at F {{ mass m; com r; inertia I; }}"));
        let energies = interpret(&format!(
            "{start} let S = transpose(2 * F.R) * der(F.R) / 2; let w = [S[2][1], S[0][2], S[1][0]];
            kinetic m * norm_squared(der(F * r)) / 2 + dot(w, I * w) / 2; potential m * 9.81 * (F * r).z;"
        ));
        let [got, want] = [body, energies].map(|model| {
            let state = any_state(&model, 6);
            let u = model.zero_input();
            [model.get_W(&state).as_slice(), model.forward_dynamics(&state, &u).as_slice(), &[model.energy(&state, &u)]]
                .concat()
        });
        assert_close(&got, &want, 1e-12);
    }
}

#[test]
fn a_frame_gives_its_jacobians_their_drift_and_the_centre_of_mass() {
    let model = interpret("import arm = \"urdf_fixed_masses.urdf\"; let F = arm.link(\"tool\"); let c = centre_of_mass();
        output J = world_jacobian(F); output p = F.p; output drift = drift(world_twist(F));
        output momenta = concat(total_mass() * jacobian(c) * arm.q_dot, linear_momentum()); output weight = total_mass() * 9.81 * jacobian(c)[2];");
    let state = any_state(&model, 7);
    let u = model.zero_input();
    let output = |at, q: Vector| model.values(Role::Output(at), &lagrange::State { q, ..state.clone() }, &u);
    let jacobian = |q| Matrix::from_vec(6, 2, output(0, q).data.into());
    assert_close(
        jacobian(state.q.clone()).rows(3, 3).into_owned().as_slice(),
        differences(2, 1e-3, |change| output(1, &state.q + change)).as_slice(),
        1e-10,
    );
    let drift = differences(1, 1e-3, |time| jacobian(&state.q + &state.qd * time[0]) * &state.qd);
    assert_close(output(2, state.q.clone()).as_slice(), drift.as_slice(), 1e-10);
    let momenta = output(3, state.q.clone());
    assert_close(&momenta.as_slice()[..3], &momenta.as_slice()[3..], 1e-13);
    assert_close(output(4, state.q.clone()).as_slice(), model.values(Role::Gravity, &state, &u).as_slice(), 1e-13);
}

#[test]
fn a_urdf_serves_as_a_model_in_a_macro() {
    let arm = DeskArm::<f64>::default();
    let torque = arm.inverse_dynamics(&arm.neutral(), &SVector::zeros());
    assert_eq!(DeskArm::<f64>::COORDS, ["waist", "shoulder", "elbow", "wrist"]);
    assert_close(&[torque[1]], &[-9.81 * (0.8 * 0.14 + 0.5 * 0.41 + 0.2 * 0.59)], 1e-14);
}
