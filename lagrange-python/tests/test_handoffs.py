"""From SymPy, to SymPy, and to CasADi."""

from pathlib import Path

import casadi as ca
import lagrange_rs as lg
import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from sympy.physics.mechanics import LagrangesMethod, dynamicsymbols

t = dynamicsymbols._t
x, y = dynamicsymbols("x y", real=True)
FREE = (x.diff(t) ** 2 + y.diff(t) ** 2) / 2
MODELS = sorted((Path(__file__).resolve().parents[2] / "models").glob("*.lag"))


def test_a_lagrangian_gives_what_lagranges_method_does():
    m, k, push = sp.symbols("m k push")
    bob = sp.Matrix([x + sp.sin(y) / 2, -sp.cos(y) / 2 + sp.sin(3 * t)])
    lagrangian = x.diff(t) ** 2 + m * bob.diff(t).dot(bob.diff(t)) / 2 - 9.81 * m * bob[1] - k * x**2 / 2
    model = lg.from_sympy(
        lagrangian, [x, y], {m: 0.7}, inputs=[push], forces={x: push - x.diff(t)}, outputs={"bob": bob}
    )
    assert (model.coords, model.inputs, list(model.params)) == (["x", "y"], ["push"], ["m", "k"])

    method = LagrangesMethod(lagrangian, [x, y])
    method.form_lagranges_equations()
    values = [(x.diff(t), 0.3), (y.diff(t), -1.2), (x, 0.4), (y, 2), (t, 0.5), (m, 0.7), (k, 3)]
    qdd = method.mass_matrix.subs(values).LUsolve(method.forcing.subs(values) + sp.Matrix([5 - 0.3, 0]))
    for own in (model, lg.Model(model.source)):
        own = own.with_params(k=3)
        assert_allclose(own.forward_dynamics([0.4, 2], [0.3, -1.2], [5], t=0.5), np.ravel(qdd).astype(float))
        assert_allclose(own.output("bob", [0.4, 2], t=0.5), np.ravel(bob.subs(values)).astype(float))


@pytest.mark.parametrize("row", [sp.Eq(x**2 + y**2, 1), x**2 + y**2 - 1, sp.Matrix([x * x.diff(t) + y * y.diff(t)])])
def test_constraints(row):
    model = lg.from_sympy(FREE - 10 * y, [x, y], constraints=[row])
    assert_allclose(model.forward_dynamics([0, -1], [2, 0]), [0, 4], atol=1e-14)


EXPRESSIONS = [
    -(x**2) - y / 3 + sp.Rational(-2, 7),
    (-x) ** 3 / (x * y) / (x - y) ** 2,
    x ** (y**2) + (x**y) ** 2 + 2**-x + sp.Rational(1, 2) ** y + x ** sp.Rational(-2, 3) + 1 / sp.sqrt(y),
    sp.pi * sp.E * sp.sqrt(2) * x * 1e-20 * 10**20 + 0.1 * y - 1.0 * x,
    sp.sec(x) * sp.cot(y) / sp.csc(x) - sp.coth(x) + sp.sech(y) ** 2 - sp.csch(y),
    sp.atan2(x, -y) + sp.log(x, 3) + sp.exp(-x) + sp.asin(x / 9) + sp.tanh(y),
    sp.Abs(x - y) * sp.sign(y - x) - sp.floor(3 * x) - sp.ceiling(3 * y) + sp.Min(x, y, 1) * sp.Max(x, 1),
    2 * sp.Piecewise((x, (x < y) & (y <= 1)), (y, sp.Eq(x, 2) | ~((x > 1) & (y > 1))), (-1, True))
    + sp.Heaviside(x - y),
    sp.Add(*(sp.sin(n * x) for n in range(600))),
]


@pytest.mark.parametrize("expression", EXPRESSIONS, ids=range(len(EXPRESSIONS)))
def test_expressions_keep_their_value(expression):
    model = lg.from_sympy(FREE, [x, y], outputs={"value": expression})
    for q in ([0.3, 0.8], [1.7, 0.4], [1.5, 2.5]):
        assert_allclose(model.output("value", q), float(expression.subs({x: q[0], y: q[1]})), rtol=1e-10)


def test_any_name_serves():
    angle = dynamicsymbols(r"\theta_{1}")
    names = ["I", "lambda", "pi", "sin", "if", "theta_1_dot", "m'", "m", "2", "ω"]
    params = {sp.Symbol(name): at + 1.0 for at, name in enumerate(names)} | {sp.Symbol("t", positive=True): 0.5}
    model = lg.from_sympy(sp.prod(params) * angle.diff(t) ** 2 / 2 + sp.pi * sp.sin(angle), [angle], params)
    assert model.coords == ["theta_1"]
    assert_allclose(model.forward_dynamics([0]), np.pi / np.prod(list(params.values())))


@pytest.mark.parametrize(
    "term", [sp.I * x, sp.oo * x, sp.besselj(0, x), dynamicsymbols("w"), sp.Piecewise((x, x > 0)), x.diff(t, 2)]
)
def test_what_cannot_be_written_is_refused(term):
    with pytest.raises(lg.Error):
        lg.from_sympy(FREE + term, [x, y])


def test_coordinates_must_be_dynamic():
    for coords in ([], [sp.Symbol("x")], [x, x]):
        with pytest.raises(lg.Error):
            lg.from_sympy(FREE, coords)


def test_sympy_gets_real_symbols():
    model = lg.Model(
        "coords gamma; params I = 2, lambda = 3; kinetic I * gamma_dot^2 / 2; potential lambda * gamma^2 / 3;"
    )
    inertia, gamma, stiffness = sp.symbols("I gamma lambda", real=True)
    equations = model.to_sympy()
    assert (equations.W, equations.RHS) == (sp.Matrix([inertia]), sp.Matrix([-2 * stiffness * gamma / 3]))
    assert equations.params == {inertia: 2, stiffness: 3}


def value_of(expression, known):
    """`subs` and `lambdify` would go through a shared term once for each of its uses."""
    if expression not in known:
        known[expression] = (
            expression.func(*(value_of(part, known) for part in expression.args)) if expression.args else expression
        )
    return known[expression]


def test_a_model_with_only_outputs_has_no_equations(example):
    with pytest.raises(lg.Error, match="only outputs"):
        example("tracking_2r").to_sympy()


@pytest.mark.parametrize("path", [path for path in MODELS if path.stem != "tracking_2r"], ids=lambda path: path.stem)
def test_sympy_gets_every_example(path, random, recwarn):
    model = lg.load(path)
    equations = model.to_sympy()
    point = {key: random.normal(size=len(getattr(equations, key))) for key in ("q", "qd", "z", "u")}
    known = {
        symbol: sp.Float(value)
        for key in point
        for symbol, value in zip(getattr(equations, key), point[key], strict=True)
    }
    known |= {symbol: sp.Float(value) for symbol, value in {**equations.params, equations.t: 0.3}.items()}
    u = point.pop("u")
    constraints = model.constraints(**point, t=0.3)
    pairs = [
        (equations.W, model.get_W(**point, t=0.3)),
        (equations.RHS, model.get_RHS(**point, u=u, t=0.3)),
        (equations.z_dot, model.z_dot(**point, u=u, t=0.3)),
        (equations.c, constraints.residuals),
        (equations.A, constraints.jacobian),
    ]
    for matrix, want in pairs:
        assert_allclose([float(value_of(entry, known)) for entry in matrix], want.ravel(), rtol=1e-9, atol=1e-11)
    assert all("leaves the" in str(warning.message) for warning in recwarn)


def test_casadi_gets_any_function(bob, example):
    default = bob.to_casadi()
    assert (default.name_in(), default.name_out(), default.class_name()) == (["q", "qd", "u"], ["qdd"], "SXFunction")
    assert_allclose(bob.to_casadi("get_frame", params="l")(0.3, 0, 2), bob.with_params(l=2).output("frame", [0.3]))
    assert_allclose(bob.to_casadi("inverse_dynamics")(0.3, 0, 2).full()[0], bob.inverse_dynamics([0.3], [0], [2]))
    for model in (example("four_bar"), example("puma_560")):
        q = np.linspace(0.5, 1.5, len(model.coords))
        assert_allclose(model.to_casadi("linearize")(q=q, qd=q)["dqdd_dq"], model.linearize(q, q).dqdd_dq, atol=1e-8)
    with pytest.raises(lg.Error, match="time=True"):
        lg.Model("coords x; kinetic x_dot^2; force x = t;").to_casadi()
    with pytest.raises(lg.Error, match="no function `mass`"):
        bob.to_casadi("mass")


def cart_pole_in_casadi():
    q, qd, push = ca.SX.sym("q", 2), ca.SX.sym("qd", 2), ca.SX.sym("push")
    bob = ca.vertcat(q[0] + 0.6 * ca.sin(q[1]), 0.6 * ca.cos(q[1]))
    lagrangian = qd[0] ** 2 / 2 + 0.3 * ca.sumsqr(ca.jtimes(bob, q, qd)) / 2 - 0.3 * 9.81 * bob[1]
    momentum = ca.gradient(lagrangian, qd)
    force = ca.vertcat(push - 0.1 * qd[0], 0) + ca.gradient(lagrangian, q) - ca.jtimes(momentum, q, qd)
    return ca.Function("cart_pole", [q, qd, push], [ca.solve(ca.jacobian(momentum, qd), force)])


def swing_up_cost(dynamics, knots=50, duration=2.5):
    """The least integral of the squared push, by the trapezoid rule."""
    problem = ca.Opti()
    state, push = problem.variable(4, knots + 1), problem.variable(1, knots + 1)
    rate = ca.vertcat(state[2:, :], dynamics.map(knots + 1)(state[:2, :], state[2:, :], push))
    step = duration / knots
    problem.subject_to(state[:, 1:] - state[:, :-1] == step * (rate[:, 1:] + rate[:, :-1]) / 2)
    problem.subject_to([state[:, 0] == [0, np.pi, 0, 0], state[:, -1] == 0, problem.bounded(-20, push, 20)])
    problem.minimize(step * ca.sumsqr(push))
    problem.set_initial(state[1, :], np.linspace(np.pi, 0, knots + 1))
    problem.solver("ipopt", {"print_time": False}, {"print_level": 0, "sb": "yes"})
    return problem.solve().value(problem.f)


def test_a_swing_up_costs_what_it_does_in_casadi_alone(example):
    ours, theirs = swing_up_cost(example("cart_pole").to_casadi()), swing_up_cost(cart_pole_in_casadi())
    print(f"the costs are {ours} and {theirs}")
    assert ours > 1
    assert_allclose(ours, theirs, rtol=1e-8)
