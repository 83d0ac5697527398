"""Each function by another route."""

import lagrange_rs as lg
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal


def differences(function, x, step=1e-6):
    return np.stack(
        [(function(x + step * unit) - function(x - step * unit)) / (2 * step) for unit in np.eye(len(x))], -1
    )


def test_params(bob):
    short = bob.with_params(l=0.5)
    assert (bob.params, short.params) == ({"l": 1}, {"l": 0.5})
    assert_allclose(short.forward_dynamics([0.3], [0], [2]), [8 - 19.62 * np.sin(0.3)])
    with pytest.raises(lg.Error, match="no param `L`"):
        bob.with_params(L=1)
    with pytest.raises(ValueError, match="finite"):
        bob.with_params(l=np.nan)


def test_arrays_of_params(example):
    pendulum = example("double_pendulum").with_params({"l[1]": 3}, m=[4, 5])
    assert pendulum.params == {"m[0]": 4, "m[1]": 5, "l[0]": 1, "l[1]": 3, "g": 9.81}
    with pytest.warns(lg.ModelWarning, match="not negative") as caught:
        pendulum.with_params({"m[0]": -1})
    assert caught[0].filename == __file__


def test_faults_have_the_command_line_s_message(bob):
    with pytest.raises(lg.Error, match=r"(?s)`b`.*<text>:1:"):
        lg.Model("coords a; kinetic b * a_dot^2;")
    with pytest.raises(lg.Error, match="cannot read"):
        lg.load("missing.urdf")
    with pytest.raises(lg.Error, match="`m` has no value"):
        lg.Model("coords a; params m; kinetic m * a_dot^2;").get_W([0])
    with pytest.raises(lg.Error, match="no output `top`"):
        bob.output("top", [0])
    still = lg.Model("coords a; output twice = 2 * a;")
    assert still.output("twice", [2]) == 4
    for call in (still.forward_dynamics, still.rate, lambda q: still.simulate(q=q), lambda q: still.step(q, h=1)):
        with pytest.raises(lg.Error):
            call([0])
    with pytest.raises(ValueError, match="`engine`"):
        lg.Model(bob.source, engine="fast")


def test_the_options_of_an_import(example, arm):
    with pytest.warns(lg.ModelWarning, match="moves no mass"):
        assert len(example("desk_arm.urdf", floating=True).coords) == 11
    assert example("desk_arm.urdf", lock="waist").coords == arm.coords[1:]
    locked = example("desk_arm.urdf", lock={"shoulder": 0.4}, rotor_inertia=0.1)
    kept = np.ix_([0, 2, 3], [0, 2, 3])
    assert_allclose(locked.get_W([1, 2, 3]), arm.get_W([1, 0.4, 2, 3])[kept] + 0.1 * np.eye(3), atol=1e-14)
    assert len(example("desk_arm.urdf", wrenches=["tool"]).inputs) == 10
    assert arm.source.lstrip().startswith("<")
    with pytest.raises(TypeError, match="floats"):
        example("desk_arm.urdf", floats=True)
    with pytest.raises(lg.Error, match="URDF"):
        example("arm_2r", floating=True)


def test_every_word_of_derive(example, random):
    arm = example("arm_2r")
    x = random.normal(size=6)
    q, qd, u = np.split(x, 3)
    qdd = arm.forward_dynamics(q, qd, u)
    jacobian = differences(lambda x: arm.forward_dynamics(*np.split(x, 3)), x)
    linear = arm.linearize(q, qd, u)
    assert_allclose(np.hstack([linear.A, linear.B]), np.vstack([np.eye(2, 6, 2), jacobian]), atol=1e-5)
    assert_allclose(arm.forward_dynamics_jvp(q, qd, u, x), jacobian @ x, rtol=1e-6)
    assert_allclose(arm.forward_dynamics_vjp(q, qd, u, q), q @ jacobian, rtol=1e-6)
    hessian = differences(lambda x: arm.forward_dynamics_vjp(*np.split(x, 3), q), x)
    assert_allclose(arm.forward_dynamics_hessian(q, qd, u, q), hessian, atol=1e-5)

    force = arm.inverse_dynamics(q, qd, qdd)
    assert_allclose(force, u)
    assert_allclose(arm.required_force(q, qd, qdd, u), 0, atol=1e-12)
    assert_allclose(arm.regressor(q, qd, qdd) @ arm.base_params(), force)
    assert_allclose(arm.get_W(q) @ qdd + arm.coriolis_matrix(q, qd) @ qd + arm.potential_forces(q), force)
    by_state = differences(lambda x: arm.inverse_dynamics(x[:2], x[2:], qdd), x[:4])
    assert_allclose(np.hstack(arm.inverse_derivatives(q, qd, qdd)), by_state, atol=1e-7)
    assert_allclose(arm.momentum(q, qd), arm.get_W(q) @ qd)
    assert_allclose(arm.power(q, qd, u), u @ qd)
    assert_allclose(arm.rate(q, qd, u), [*qd, *qdd])
    rate = differences(lambda x: arm.momentum(x[:2], x[2:]), x[:4]) @ [*qd, *qdd]
    assert_allclose(arm.momentum_rate(q, qd, u), rate, atol=1e-6)


def test_the_derivatives_of_an_output(bob):
    assert_allclose(bob.linearize_output("tip", [0.3]), [[np.cos(0.3), 0, 0], [np.sin(0.3), 0, 0]])


def test_a_linearization_keeps_its_point(bob):
    q = np.array([0.3])
    linear = bob.linearize(q)
    q[0] = 2
    assert_allclose(linear.A, [[0, 1], [-9.81 * np.cos(0.3), 0]])


def test_steps_and_rollouts_of_a_free_body(example, random):
    drone = example("quadrotor")
    starts = drone.displaced(drone.neutral(), random.normal(size=(9, 12)) / 4)
    assert_allclose(np.linalg.norm(starts.q[:, 3:], axis=-1), 1)
    u = random.normal(size=(9, 600, 4)) / 50
    states = drone.rollout(starts.q, starts.qd, u, h=0.001)
    assert states.q.shape == (9, 600, 7)
    assert_allclose(states.t[3], np.arange(1, 601) * 0.001)
    state = lg.State(0, starts.q[8], starts.qd[8], [])
    for row in u[8]:
        state = drone.step(state.q, state.qd, row, h=0.001, t=state.t)
    assert_allclose(states.q[8, -1], state.q, atol=1e-12)
    run = drone.simulate(q=starts.q[0], qd=starts.qd[0], u=u[0, 0], method="rk4", step=0.001, steps=20)
    assert_allclose(drone.rollout(starts.q[0], starts.qd[0], u[0, 0], h=0.001, steps=20).q, run.q[1:], atol=1e-14)

    end, by_state, by_inputs = drone.step_jacobians(state.q, state.qd, u[0, 0], h=0.01)

    def change(x):
        moved = drone.displaced(state, x[:12])
        return drone.difference(drone.step(moved.q, moved.qd, u[0, 0] + x[12:], h=0.01), end)

    assert_allclose(np.hstack([by_state, by_inputs]), differences(change, np.zeros(16)), atol=1e-7)


def test_a_step_keeps_to_contacts(example):
    ball = example("bouncing_ball")
    heights = ball.rollout([[0, 0.5], [0, 1]], h=0.002, steps=2000).q[..., 1]
    assert heights.min() > 0.09
    assert_allclose(heights[0, -1], 0.1, atol=1e-3)


def test_a_step_refuses(bob):
    with pytest.raises(lg.Error, match="only a run"):
        bob.step([0], h=0.1, method="dop853")
    for options in ({}, {"u": [1]}, {"u": np.zeros((3, 1)), "steps": 2}, {"steps": 0}):
        with pytest.raises(ValueError, match="step"):
            bob.rollout([0], h=0.1, **options)


def test_the_compiler_takes_over_unseen(example):
    arm = example("arm_2r")
    first = arm.forward_dynamics([0.1, 0.2], [0.3, 0.4])
    assert not arm._is_compiled("forward_dynamics")
    for _ in range(5000):
        last = arm.forward_dynamics([0.1, 0.2], [0.3, 0.4])
    assert arm._is_compiled("forward_dynamics")
    assert_array_equal(first, last)


def test_the_engines_agree_on_odd_numbers():
    text = """coords x, y; output all = [-x - y, x - y, -x * y, x / -y, 1 / (-x - y), atan2(-x - y, -1), sqrt(x), abs(y),
        sign(x), floor(y), x^y, sin(x), cos(y), tan(x), min(x, y), if x == y { 1 } else { x }, if x <= y { y } else { 2 }];"""
    engines = [lg.Model(text, engine=engine) for engine in ("interpreter", "compiler")]
    odd = [0.0, -0.0, 1.0, -1.0, 2.5, 1e300, 5e-324, np.inf, -np.inf, np.nan]
    for q in [[x, y] for x in odd for y in odd]:
        first, second = (list(map(repr, model.output("all", q))) for model in engines)
        assert first == second, q
