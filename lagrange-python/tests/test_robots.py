import re

import lagrange_rs as lg
import numpy as np
import pytest


def test_poses_and_jacobians_agree_with_the_derived_outputs(example, arm, random):
    derived = example("desk_arm.urdf", frames="tool")
    q = random.uniform(-1, 1, (2, 5, 4))
    np.testing.assert_allclose(arm.pose("tool", q), derived.output("tool_pose", q), atol=1e-14)
    for axes in ("world", "body", "space"):
        expected = derived.output(f"tool_{axes}_jacobian", q)
        np.testing.assert_allclose(arm.jacobian("tool", q, axes), expected, atol=1e-14)


def test_an_unknown_link_gets_the_nearest_name(arm):
    assert "tool" in arm.links
    with pytest.raises(lg.Error, match="did you mean `tool`"):
        arm.pose("toool", np.zeros(4))


def test_ik_reaches_a_pose_within_the_limits(arm):
    goal = arm.pose("tool", [0.4, -0.3, 0.9, 0.2])
    q = arm.ik("tool", goal)
    np.testing.assert_allclose(arm.pose("tool", q), goal, atol=1e-9)
    assert (arm.limits.lower <= q).all() and (q <= arm.limits.upper).all()
    np.testing.assert_allclose(arm.pose("tool", arm.ik("tool", goal[:3, 3]))[:3, 3], goal[:3, 3], atol=1e-9)
    with pytest.raises(lg.Error, match="does not reach"):
        arm.ik("tool", [9, 0, 0])
    with pytest.raises(ValueError, match="shape"):
        arm.ik("tool", np.eye(3))
    with pytest.raises(ValueError, match="no pose"):
        arm.ik("tool", 2 * np.eye(4))


@pytest.mark.filterwarnings("ignore::lagrange_rs.ModelWarning")
def test_a_fit_finds_a_length_through_holes(bob, random):
    run = bob.with_params(l=0.7).simulate(q=[1.0], u=[0.3], duration=4, interval=0.01)
    q = run.q + random.normal(0, 1e-4, run.q.shape)
    q[50:53] = np.nan
    with pytest.warns(lg.ModelWarning, match="3 missing"):
        fit = bob.fit(run.t, q, u=run.u, params="l")
    assert abs(fit.params["l"] - 0.7) < 5 * fit.deviations["l"] < 1e-4
    assert fit.model.params == fit.params
    with pytest.raises(ValueError, match="give `u`"):
        bob.fit(run.t, q)


@pytest.mark.filterwarnings("ignore::lagrange_rs.ModelWarning")
def test_a_fitted_urdf_has_the_true_dynamics(example, tmp_path):
    start = example("desk_arm.urdf", inertial_params=True, joint_params="damping")
    heaviest = max((name for name in start.params if name.endswith("_mass")), key=list(start.params).index)
    true = start.with_params({heaviest: start.params[heaviest] + 0.2})
    t = np.linspace(0, 8, 1601)[:, None]
    rates = np.array([1.3, 2.1, 2.9, 3.7])
    q, qd, qdd = np.sin(rates * t), rates * np.cos(rates * t), -(rates**2) * np.sin(rates * t)
    efforts = true.inverse_dynamics(q, qd, qdd)

    start.fit(t[:, 0], q, u=efforts).save_urdf(tmp_path / "fitted.urdf")
    left = lg.load(tmp_path / "fitted.urdf").inverse_dynamics(q, qd, qdd) - efforts
    assert np.linalg.norm(left) < 0.01 * np.linalg.norm(start.inverse_dynamics(q, qd, qdd) - efforts)


def test_generated_source_has_the_present_params_as_defaults(bob):
    assert re.search(r"l: .*0\.375", bob.with_params(l=0.375).to_rust())
    assert "0.375" in bob.with_params(l=0.375).to_c("bob")[0]
