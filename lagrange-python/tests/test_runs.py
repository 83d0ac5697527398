"""Runs, sweeps and their pictures."""

import html
import json
import re

import lagrange_rs as lg
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

MASS = "coords x; params m = 1; inputs f; kinetic m * x_dot^2 / 2; force x = f;"


def test_the_columns_of_a_run(bob):
    run = bob.simulate(q=[2.0], duration=5)
    assert run.t[[0, -1]].tolist() == [0, 5]
    assert run.q.shape == run.qd.shape == run.u.shape == (len(run), 1)
    assert_allclose(run["energy"], -9.81 * np.cos(2), atol=1e-7)
    assert_allclose(run["frame"], bob.output("frame", run.q), atol=1e-15)
    assert_array_equal(run["tip"][:, 1], run["tip[1]"])
    assert_array_equal(run.to_dict()["a_dot"], run.qd[:, 0])
    assert list(run.to_dict()) == run.columns
    assert run.summary.evaluations > run.summary.steps > 0
    with pytest.raises(KeyError, match="energy"):
        run["enrgy"]


def test_scenarios_and_what_overrides_them():
    model = lg.Model(MASS + "scenario push { set m = 2; control f = 4; duration 3; } scenario rest { duration 1; }")
    assert model.scenarios == ["push", "rest"]
    assert_allclose(model.simulate().q[-1], 9)
    assert model.simulate().params == {"m": 2}
    assert_allclose(model.with_params(m=4).simulate().q[-1], 4.5)
    assert_allclose(model.simulate(scenario="push", init={"x": 1}, duration=1).q[-1], 2)
    assert len(model.simulate(scenario="rest", method="rk4", steps=7)) == 8


def test_the_sources_of_inputs():
    model = lg.Model(MASS)
    assert_allclose(model.simulate(u=2, duration=3).q[-1], 9)
    assert_allclose(model.simulate(inputs=([0, 2], [0, 12])).q[-1], 8)
    run = model.simulate(q=1, control=lambda state: -state.q, duration=2)
    assert_allclose(run.q[:, 0], np.cos(run.t), atol=1e-9)

    asked = []
    run = model.simulate(control=lambda state: asked.append(state.t) or len(asked), period=0.5, duration=1.2)
    assert asked == [0, 0.5, 1]
    assert_allclose(run.qd[-1], 0.5 * 1 + 0.5 * 2 + 0.2 * 3)


@pytest.mark.parametrize(
    "options",
    [
        {"q": [1, 2]},
        {"q": [[1]]},
        {"q": np.inf},
        {"duration": -1},
        {"duration": np.nan},
        {"step": 0},
        {"steps": 0},
        {"period": 0.1},
        {"u": 1, "control": abs},
        {"inputs": ([], [])},
        {"inputs": ([1, 0], [0, 0])},
        {"inputs": ([0, 1], [0, 1, 2])},
        {"control": lambda state: [1, 2]},
    ],
)
def test_a_run_refuses_values(bob, options):
    with pytest.raises(ValueError, match="`"):
        bob.simulate(**options)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"method": "rk5"}, "no method"), ({"scenario": "x"}, "no scenario"), ({"interval": 1e-12}, "past the limit")],
)
def test_a_run_has_a_fault(bob, options, message):
    with pytest.raises(lg.Error, match=message):
        bob.simulate(**options)


@pytest.mark.parametrize("period", [None, 0.01])
def test_an_exception_of_a_control_law_comes_through(bob, period):
    class Tripped(Exception):
        pass

    late = []

    def law(state):
        if state.t > 1:
            late.append(state.t)
            raise Tripped(state.t)
        return 0

    with pytest.raises(Tripped) as caught:
        bob.simulate(q=1, control=law, period=period, duration=1000)
    assert late == list(caught.value.args)
    assert caught.traceback[-1].name == "law"
    with pytest.raises(Tripped):
        bob.sweep({"l": [1, 2, 3]}, q=1, control=law, period=period)


def test_a_control_law_may_call_the_model(arm):
    q = [0.1, 0.2, 0.3, 0.4]
    run = arm.simulate(q=q, control=lambda state: arm.inverse_dynamics(state.q, state.qd, [1, 0, 0, 0]), duration=1)
    assert_allclose(run.q[-1], np.add(q, [0.5, 0, 0, 0]), atol=1e-8)


def test_a_failed_run_keeps_its_rows():
    with pytest.raises(lg.Error, match="the run failed at t = ") as caught:
        lg.Model("coords x; kinetic x_dot^2 / 2; force x = 2 * x^3;").simulate(q=1, qd=1, duration=2)
    run = caught.value.run
    assert 0.98 < run.t[-1] <= 1
    assert run.summary is None
    assert_allclose(run.q[:90, 0], 1 / (1 - run.t[:90]), rtol=1e-7)


def test_a_doubt_is_a_warning(bob):
    with pytest.warns(lg.ModelWarning, match="Euler's method gains energy"):
        bob.simulate(q=2, method="euler", step=0.05)


def test_events_and_the_forces_of_contacts(example):
    first = example("bouncing_ball").simulate().events[0]
    assert first.name == "bounce"
    assert_allclose(first.t, np.sqrt(2 / 9.81))
    block = lg.Model("coords y; kinetic y_dot^2; potential 20 * y; contact floor: y; output load = floor;")
    assert_allclose(block.simulate(duration=1)["load"][-1], 20)
    with pytest.warns(lg.ModelWarning, match="count as zero"):
        assert block.output("load", [0]) == 0


@pytest.mark.parametrize("method", ["rk4", "dop853"])
def test_a_sweep(method):
    masses = np.linspace(1, 3, 9)
    sweep = lg.Model(MASS).sweep({"m": masses, "x_dot": [0, 1]}, u=2, duration=1, method=method)
    assert_allclose(sweep["x"], 1 / masses[:, None] + [0, 1])
    assert sweep.to_dict()["x_dot_start"].tolist() == [0, 1] * 9


def test_a_sweep_with_failures():
    with pytest.warns(lg.ModelWarning, match="1 of 2 runs failed"):
        sweep = lg.Model(MASS).sweep({"m": [0, 1]}, u=2, duration=1, columns="q")
    assert_allclose(sweep["x"], [np.nan, 1])
    assert [failure is None for failure in sweep.failures] == [False, True]


def page_data(page):
    return json.loads(re.search(r'<script id="run" type="application/json">(.*?)</script>', page, re.DOTALL)[1])


def test_the_pictures_of_a_run(example, tmp_path):
    ball = example("ball_on_beam")
    run = ball.simulate()
    shown = page_data(html.unescape(re.search('srcdoc="(.*)"', run._repr_html_(), re.DOTALL)[1]))
    assert_array_equal(shown["times"], run.t)
    assert_allclose(shown["drawings"][2]["values"][0], run["ball_position[0]"], atol=1e-5)
    assert page_data(ball.animate(run.t, run.q).to_html())["drawings"] == shown["drawings"]
    for name, start in [("run.html", b"<!"), ("run.svg", b"<svg"), ("run.png", b"\x89PNG")]:
        run.save(tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    with pytest.raises(ValueError, match="must end in"):
        run.save(tmp_path / "run.gif")
