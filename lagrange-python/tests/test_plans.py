import pickle

import lagrange_rs as lg
import numpy as np
import pytest

SHUTTLE = """
coords x; inputs push; params goal = 1;
kinetic x_dot^2 / 2; force x = push;
plan move { duration 2; steps 40; cost push^2; require abs(push) <= 1.2; final require x == goal, x_dot == 0; }
plan follow { duration 2; steps 20; cost 100 * (x - goal)^2 + 10 * x_dot^2 + push^2; require abs(push) <= 1; }
"""


def test_a_plan_has_the_cost_that_ipopt_finds_and_its_rows_play_back():
    model = lg.Model(SHUTTLE)
    plan = model.plan()
    assert model.plans == ["move", "follow"]
    assert plan.cost == pytest.approx(1.5231965, rel=1e-6) and plan.violation < 1e-8
    assert plan.q.shape == (41, 1) and plan.gains.shape == (40, 1, 2)
    run = model.simulate(inputs=(plan.t, plan.u), held=True)
    assert np.allclose([run.t[-1], run.q[-1, 0], run.qd[-1, 0]], [2, 1, 0], atol=1e-7)
    assert "abs(push)" in pickle.loads(pickle.dumps(plan)).to_html()


def test_keywords_and_params_override_a_plan():
    plan = lg.Model(SHUTTLE).with_params(goal=0.5).plan("move", q=[0.25], duration=4, steps=10)
    assert np.allclose([plan.t[1], plan.q[0, 0], plan.q[-1, 0]], [0.4, 0.25, 0.5])


def test_the_gains_are_the_slopes_of_the_optimum():
    model = lg.Model(SHUTTLE).with_params(goal=0.01)
    here, beside = model.plan("follow"), model.plan("follow", q=[1e-3], qd=[2e-3])
    assert np.allclose(beside.u[0] - here.u[0], -here.gains[0] @ [1e-3, 2e-3], rtol=1e-4)


def test_ticks_follow_a_target_that_is_changed():
    model = lg.Model(SHUTTLE)
    planner = model.planner("follow")
    planner.set_params(goal=-2)
    run = model.simulate(control=planner.tick, period=0.05, duration=8)
    assert abs(run.q[-1, 0] + 2) < 1e-3
    assert 0.99 < np.abs(run.u).max() <= 1
    with pytest.raises(ValueError, match="period"):
        model.simulate(control=planner.tick, duration=1)


def test_faults_are_named():
    model = lg.Model(SHUTTLE)
    with pytest.raises(lg.Error, match="require x == goal"):
        model.plan(duration=1)
    with pytest.raises(lg.Error, match="no motion"):
        model.planner().feedback(model.neutral())
    with pytest.raises(ValueError, match="qd"):
        model.planner().tick(model.neutral()._replace(qd=[1, 2]))
