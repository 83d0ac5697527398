"""What the second release has in Python."""

import inspect
import pickle
from pathlib import Path

import lagrange_rs as lg
import numpy as np
import pytest

MODELS = Path(__file__).parent.parent / "models"

# The arguments in order. Those after `*` go by name only.
CALLS = {
    "load": "path * engine",
    "from_sympy": "lagrangian coords params * inputs forces constraints outputs engine",
    "Model": "text * engine",
    "Model.with_params": "",
    "Model.neutral": "",
    "Model.required_force": "q qd qdd u * t z",
    "Model.energy": "q qd u * t z",
    "Model.power": "q qd u * t z",
    "Model.momentum": "q qd * t z",
    "Model.momentum_rate": "q qd u * t z",
    "Model.z_dot": "q qd u * t z",
    "Model.rate": "q qd u * t z",
    "Model.multipliers": "q qd u * t z",
    "Model.constraints": "q qd * t z",
    "Model.output": "name q qd u * t z",
    "Model.linearize_output": "name q qd u * t z",
    "Model.linearize": "q qd u * t z",
    "Model.coriolis_matrix": "q qd * t z",
    "Model.potential_forces": "q qd u * t z",
    "Model.dqdd_dp": "q qd u * t z",
    "Model.inverse_derivatives": "q qd qdd * t z",
    "Model.forward_dynamics_jvp": "q qd u probe * t z",
    "Model.forward_dynamics_vjp": "q qd u probe * t z",
    "Model.forward_dynamics_hessian": "q qd u probe * t z",
    "Model.regressor": "q qd qdd * t z",
    "Model.base_params": "",
    "Model.displaced": "state change",
    "Model.difference": "state reference",
    "Model.step": "q qd u * h method t z",
    "Model.step_jacobians": "q qd u * h method t z",
    "Model.rollout": "q qd u * h steps method t z",
    "Model.pose": "link q",
    "Model.jacobian": "link q axes",
    "Model.ik": "link goal q",
    "Model.assemble": "",
    "Model.trim": "* hold",
    "Model.inputs_for": "accelerations",
    "Model.linear_model": "",
    "Model.lqr": "Q R * period",
    "Model.conserved": "",
    "Model.simulate": "",
    "Model.sweep": "vary * columns",
    "Model.plan": "name",
    "Model.planner": "name",
    "Model.animate": "t q qd u * z",
    "Model.fit": "t q qd u * z params",
    "Model.show": "format * energies equations solved hamiltonian routhian about",
    "Model.to_rust": "* derive",
    "Model.to_c": "name * scalar derive",
    "Model.to_sympy": "",
    "Model.to_casadi": "function * params time",
    "Model.forward_dynamics": "q qd u * t z",
    "Model.inverse_dynamics": "q qd qdd * t z",
    "Model.get_W": "q qd * t z",
    "Model.get_RHS": "q qd u * t z",
    "Run.to_dict": "",
    "Run.to_html": "",
    "Run.save": "path columns",
    "Sweep.to_dict": "",
    "Fit.base_params": "",
    "Fit.save_urdf": "path",
    "Planner.set_params": "",
    "Planner.solve": "",
    "Planner.tick": "state",
    "Planner.feedback": "state",
}
TUPLES = {
    lg.State: "t q qd z",
    lg.Event: "name t row",
    lg.Summary: "steps rejected evaluations energy_balance",
    lg.Constraints: "residuals rates jacobian",
    lg.Limits: "lower upper speed effort",
    lg.Mode: "frequency damping shape",
    lg.OperatingPoint: "t q qd z u",
}
START = {"q": [0, 0.1], "qd": [0, 0], "z": [0], "u": [0], "t": 0}


def has(thing, kind, names):
    assert isinstance(thing, kind)
    for name in names.split():
        getattr(thing, name)


@pytest.fixture(scope="module")
def cart():
    return lg.load(MODELS / "cart.lag", engine="interpreter")


@pytest.mark.parametrize(("path", "arguments"), CALLS.items())
def test_arguments(path, arguments):
    function = lg
    for name in path.split("."):
        function = getattr(function, name)
    ordered, _, named = (part.split() for part in arguments.partition("*"))
    receiver = ["self"] if "." in path else []
    signature = inspect.signature(function)
    bound = signature.bind(*receiver, *ordered, **{name: name for name in named})
    assert all(bound.arguments[name] == name for name in ordered + named)


def test_tuples_keep_their_order_and_length():
    assert all(kind._fields == tuple(fields.split()) for kind, fields in TUPLES.items())
    assert issubclass(lg.Error, Exception) and issubclass(lg.ModelWarning, UserWarning) and lg.__version__
    assert lg.Error("").run is None and lg.Error("").fit is None


def test_models(cart):
    has(cart, lg.Model, "name source coords velocities states inputs outputs scenarios plans events params")
    assert pickle.loads(pickle.dumps(cart.with_params({"M": 2}, m=1))).params == {"M": 2, "m": 1, "l": 0.6}
    has(
        cart.linearize([0, 0]), lg.Linearization, "qdd dqdd_dq dqdd_dqd dqdd_dz dqdd_du dzdot_dx dzdot_du drates_dq A B"
    )
    has(cart.to_sympy(), lg.Equations, "W RHS c A z_dot t q qd z u params")
    for engine in ["auto", "compiler", "interpreter"]:
        assert lg.Model("coords x; kinetic x_dot^2; potential x;", engine=engine).forward_dynamics([0]) == [-0.5]


def test_robots():
    arm = lg.load(
        MODELS / "arm.urdf",
        floating=False,
        friction=False,
        limits=False,
        inertial_params=False,
        joint_params=["damping"],
        lock={"wrist": 0.1},
        rotor_inertia={"elbow": 0.01},
        geometry_tolerance=1e-9,
        frames=[],
        wrenches=[],
        centre_of_mass=True,
    )
    has(arm.limits, lg.Limits, "lower")
    assert arm.pose(arm.links[-1], arm.neutral().q).shape == (4, 4)


def test_runs(cart):
    run = cart.simulate(**START, duration=0.1, method="rk4", step=0.01, interval=0.05)
    has(run, lg.Run, "columns t q qd z u params events summary")
    assert len(run) == 3 and "theta" in run and run["position"].shape == (3, 2)
    for keywords in [
        {"scenario": "driven", "tolerance": 1e-6},
        {"init": {"x": 1}, "guess": {"theta": 0}, "method": "rk4", "steps": 10},
        {"inputs": ([0, 0.1], [[0], [1]]), "held": True},
        {"control": lambda state: -state.q[:1], "period": 0.01},
    ]:
        assert cart.simulate(duration=0.1, **keywords).t[-1] == 0.1
    has(cart.sweep({"m": [1, 2]}, **START, duration=0.1), lg.Sweep, "columns failures")


def test_analyses(cart):
    assert cart.assemble(init={"x": 1}, guess={"theta": 0}).q[0] == 1
    linear = cart.linear_model(**{**START, "q": [0, 0]}, independent=["x", "theta"])
    has(linear, lg.LinearModel, "point states inputs A B M eigenvalues modes")
    regulator = cart.lqr(np.eye(5), [[1]], equilibrium=True, hold=["x"], only=["x", "theta"])
    has(regulator, lg.Regulator, "point states inputs K closed_loop_eigenvalues")


@pytest.mark.filterwarnings("ignore::lagrange_rs.ModelWarning")
def test_fits(cart):
    run = cart.simulate(scenario="driven", interval=0.01)
    fit = cart.with_params(m=0.35).fit(run.t, run.q, run.qd, run.u, z=run.z, params=["m"])
    has(fit, lg.Fit, "params deviations confounded residuals correlation model")
    assert fit.params["m"] == pytest.approx(0.3, rel=1e-3)


def test_plans():
    reach = lg.load(MODELS / "reach.lag")
    plan = reach.plan("turn", q=[0.1], duration=1, steps=8, tolerance=1e-10)
    has(plan, lg.Plan, "t q u cost iterations violation gains")
    planner = reach.planner()
    planner.set_params({"goal": 0.4}, goal=0.4)
    assert isinstance(planner, lg.Planner) and planner.solve().q[-1] == pytest.approx([0.4])
