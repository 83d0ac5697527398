//! The table of a robot's tree, against the formulas that the language derives; and inverse kinematics.

use lagrange::prelude::*;
use lagrange::{Dense, Kinematics};
use lagrange_core::internal::Role;
use lagrange_loaded::Mechanism;

use crate::support::{Matrix, any_state, assert_close, files, interpret, interpret_file, scatter};

include_model!("models/desk_arm.urdf", { floating; rotor_inertia 0.01; lock "elbow" = 0.3; });

/// An arm whose joints turn about these axes, without masses.
fn arm(axes: &str, limit: f64) -> Mechanism {
    let joint = |(at, axis): (usize, char)| {
        let axis = ['x', 'y', 'z'].map(|own| u8::from(own == axis).to_string()).join(" ");
        format!(
            "<link name='l{}'/><joint name='j{at}' type='revolute'><parent link='l{at}'/><child link='l{0}'/>
            <origin xyz='0.02 0 0.2'/><axis xyz='{axis}'/><limit lower='-{limit}' upper='{limit}' effort='9' velocity='2'/></joint>",
            at + 1
        )
    };
    let joints: String = axes.chars().enumerate().map(joint).collect();
    let file = tempfile::Builder::new().suffix(".urdf").tempfile().unwrap();
    std::fs::write(&file, format!("<robot name='arm'><link name='l0'/>{joints}</robot>")).unwrap();
    interpret_file(file.path())
}

#[test]
fn every_link_has_the_pose_and_the_jacobians_of_its_formulas() {
    let mut robots = [files("tests/cases", "urdf"), files("tests/cases", "xml")].concat();
    robots.retain(|path| path.with_extension("json").exists());
    for path in robots {
        let mounted = format!(
            "coords a, b; kinetic a_dot^2 + b_dot^2; import r = {:?} at shift([a, 2 * b - a, 1]) * rot_y(0.3 - a + b);",
            path.file_name().unwrap()
        );
        for name in interpret(&mounted).link_names().collect::<Vec<_>>().into_iter().rev().take(4) {
            let model = interpret(&format!(
                "{mounted} let F = r.link({name:?}); output p = pose(F);
                output o = body_jacobian(F); output w = world_jacobian(F); output s = space_jacobian(F);"
            ));
            let state = any_state(&model, 1);
            let link = model.link(name).unwrap();
            let got = [
                Matrix::from_column_slice(4, 4, model.pose(link, &state.q).to_matrix().as_slice()),
                model.body_jacobian(link, &state.q),
                model.world_jacobian(link, &state.q),
                model.space_jacobian(link, &state.q),
            ];
            for (at, got) in got.iter().enumerate() {
                assert_close(
                    got.as_slice(),
                    model.values(Role::Output(at), &state, &model.zero_input()).as_slice(),
                    1e-12,
                );
            }
        }
    }
}

#[test]
fn generated_code_has_the_same_table() {
    let loaded =
        interpret("import r = \"../../models/desk_arm.urdf\" { floating; rotor_inertia 0.01; lock \"elbow\" = 0.3; }");
    let generated = DeskArm::<f64>::default();
    assert!(generated.link_names().eq(loaded.link_names()) && generated.link("tol").is_none());
    let q = any_state(&loaded, 2).q;
    let fixed = SVector::from_column_slice(q.as_slice());
    let [own, other] = [generated.link("tool").unwrap(), loaded.link("tool").unwrap()];
    assert_eq!(generated.pose(own, &fixed), loaded.pose(other, &q));
    assert_eq!(generated.world_jacobian(own, &fixed).flat(), loaded.world_jacobian(other, &q).flat());

    let single = DeskArm::<f32>::default();
    let goal = single.pose(own, &fixed.cast());
    let search = || assert!(single.reach_pose(own, &goal, &single.neutral().q).is_ok());
    assert_eq!(allocation_counter::measure(search).count_total, 0);
}

#[test]
fn a_link_that_a_param_moves_is_not_in_the_table() {
    let model = interpret("params a = 0.3; import r = \"../../models/desk_arm.urdf\" { lock \"elbow\" = a; }");
    assert!(model.link("upper_arm").is_some() && model.link("tool").is_none());
}

#[test]
fn reachable_poses_are_reached_within_the_limits() {
    for (axes, limit) in [("zyyzyz", 2.5), ("zyzyzyz", 2.0)] {
        let arm = arm(axes, limit);
        let limits = arm.limits();
        assert_eq!([limits.lower[1], limits.upper[1], limits.speed[1], limits.effort[1]], [-limit, limit, 2.0, 9.0]);
        let link = arm.link(&format!("l{}", axes.len())).unwrap();
        for seed in 0..40 {
            let goal = arm.pose(link, &(scatter(axes.len(), seed) * limit));
            let q = arm.reach_pose(link, &goal, &arm.neutral().q).unwrap();
            assert_close(arm.pose(link, &q).to_matrix().as_slice(), goal.to_matrix().as_slice(), 1e-9);
            assert!(q.amax() <= limit);
        }
    }
}

#[test]
fn a_goal_out_of_reach_gives_the_nearest_pose() {
    let arm = arm("yy", 0.5);
    let link = arm.link("l2").unwrap();
    // The second link's origin circles the first joint, at (0.02, 0, 0.2), and the limit stops it short of the goal.
    let nearest = arm.reach_point(link, [1.02, 0.0, 0.2], &scatter(2, 0).scale(0.1)).unwrap_err();
    let [x, z] = [0.02 * 0.5_f64.cos() + 0.2 * 0.5_f64.sin(), 0.2 * 0.5_f64.cos() - 0.02 * 0.5_f64.sin()];
    assert_close(nearest.q.as_slice(), &[0.5, 0.1 * scatter(2, 0)[1]], 1e-12);
    assert_close(&[nearest.distance], &[(1.0 - x).hypot(z)], 1e-12);
    assert!(arm.function("forward_dynamics").err().unwrap().to_string().contains("`j0` moves no mass"));
}
