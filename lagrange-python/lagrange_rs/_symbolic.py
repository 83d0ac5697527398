"""A model's programs, carried out on the symbols of SymPy or of CasADi. Each is imported only when it is asked for."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

from . import _native
from ._base import Base
from ._errors import Error

Operations: TypeAlias = Mapping[str, Callable[..., Any]]

ARITHMETIC: Operations = {
    "neg": operator.neg,
    "add": operator.add,
    "mul": operator.mul,
    "div": operator.truediv,
    "pow": operator.pow,
    "mul_add": lambda a, b, c: a * b + c,
}
# Both libraries have these under the same names.
ELEMENTARY = [
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "atan2",
    "sinh",
    "cosh",
    "tanh",
    "asinh",
    "acosh",
    "atanh",
    "exp",
    "sqrt",
    "sign",
    "floor",
]
ROUTINES = ("solve_pivoted", "solve_constrained", "matmul")
# For SymPy, a number that is a fraction with at most this denominator is written as that.
LARGEST_DENOMINATOR = 24


def curve(x: Any, coefficients: list[Any], order: int, knots: Sequence[float], operations: Operations) -> Any:
    """A derivative of a table's polynomials. Its piece is found by bisection, which keeps the nesting shallow."""
    width = len(coefficients) // (len(knots) + 1)

    def among(first: int, last: int) -> Any:
        if first < last:
            middle = (first + last) // 2
            return operations["if_less"](x, knots[middle], among(first, middle), among(middle + 1, last))
        offset = x - knots[max(first - 1, 0)]
        own = coefficients[first * width : (first + 1) * width]
        return sum(math.perm(power, order) * own[power] * offset ** (power - order) for power in range(order, width))

    return among(0, len(knots))


def carry_out(tape: "_native.Tape", variables: Mapping[str, Any], operations: Operations) -> list[list[Any]]:
    """The entries of each result, by columns."""
    values: list[Any] = []
    for word, operands, numbers in tape["operations"]:
        taken = [values[at] for at in operands]
        if word in variables:
            values.append(variables[word][int(numbers[0])])
        elif word == "pick":
            values.append(taken[0][int(numbers[0])])
        elif word == "curve":
            values.append(curve(taken[0], taken[1:], int(numbers[0]), numbers[1:], operations))
        elif word in ROUTINES:
            values.append(operations[word](taken, *map(int, numbers)))
        else:
            values.append(operations[word](*taken, *numbers))
    return [[values[at] for at in entries] for _, _, entries in tape["results"]]


@dataclass(frozen=True, eq=False)
class Equations:
    """W q̈ = RHS + Aᵀ λ with the constraints c = 0, and the rates of the first-order states, as SymPy's matrices.

    `params` has the value of each param's symbol that has one, as `subs` takes it.
    """

    W: Any
    RHS: Any
    c: Any
    A: Any
    z_dot: Any
    t: Any
    q: Any
    qd: Any
    z: Any
    u: Any
    params: dict[Any, float]


def to_sympy(model: Base) -> Equations:
    import sympy as sp

    def literal(number: float) -> Any:
        if not math.isfinite(number):
            return sp.Float(number)
        fraction = Fraction(number).limit_denominator(LARGEST_DENOMINATOR)
        return sp.Rational(fraction) if float(fraction) == number else sp.Float(number)

    def indicator(relation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
        return lambda a, b: sp.Piecewise((1, relation(a, b)), (0, True))

    operations = {
        **ARITHMETIC,
        **{word: getattr(sp, word) for word in ELEMENTARY},
        "literal": literal,
        "ln": sp.log,
        "abs": sp.Abs,
        "less": indicator(sp.Lt),
        "less_eq": indicator(sp.Le),
        "equal": indicator(sp.Eq),
        "if_less": lambda a, b, then, otherwise: sp.Piecewise((then, a < b), (otherwise, True)),
        "select": lambda test, then, otherwise: sp.Piecewise((then, sp.Ne(test, 0)), (otherwise, True)),
    }
    groups = {
        "t": ["t"],
        "q": model.coords,
        "qd": model.velocities,
        "z": model.states,
        "u": model.inputs,
        "p": list(model.params),
    }
    taken: set[str] = set()

    def symbol(name: str) -> Any:
        # A robot's joint may be called `t`. The later name gives way, as in a table.
        while name in taken:
            name += "_"
        taken.add(name)
        return sp.Symbol(name, real=True)

    symbols = {word: [symbol(name) for name in names] for word, names in groups.items()}

    def results(function: str) -> list[list[Any]]:
        return carry_out(_native.tape(model, function), symbols, operations)

    def column(entries: list[Any]) -> Any:
        return sp.Matrix(len(entries), 1, entries)

    _native.warn_of_friction(model)
    n = len(model.velocities)
    residuals, _, rows = results("constraints") if model._description["constraints"] else ([], [], [])
    values = zip(symbols["p"], model.params.values(), strict=True)
    return Equations(
        W=sp.Matrix(n, n, results("get_W")[0]).T,
        RHS=column(results("get_RHS")[0]),
        c=column(residuals),
        A=sp.Matrix(n, len(residuals), rows).T,
        z_dot=column(results("z_dot")[0] if model.states else []),
        t=symbols["t"][0],
        q=column(symbols["q"]),
        qd=column(symbols["qd"]),
        z=column(symbols["z"]),
        u=column(symbols["u"]),
        params={param: value for param, value in values if not math.isnan(value)},
    )


def casadi_operations(ca: Any) -> Operations:
    def blocks(buffer: list[Any], *shapes: tuple[int, int]) -> list[Any]:
        """The matrices at the start of a routine's buffer."""
        entries = iter(buffer)
        columns = [ca.SX(ca.vertcat(*(next(entries) for _ in range(math.prod(shape))))) for shape in shapes]
        return [ca.sparsify(ca.reshape(column, *shape)) for column, shape in zip(columns, shapes, strict=True)]

    def solve(matrix: Any, right: Any) -> Any:
        # It goes by QR or by minors, and so needs no pivots.
        return ca.vec(ca.densify(ca.solve(matrix, right)))

    def solve_constrained(buffer: list[Any], n: int, m: int, columns: int) -> Any:
        mass, rows, right = blocks(buffer, (n, n), (n, m), (n + m, columns))
        return solve(ca.blockcat(mass, -rows, rows.T, ca.SX(m, m)), right)

    return {
        **ARITHMETIC,
        **{word: getattr(ca, word) for word in ELEMENTARY},
        "literal": ca.SX,
        "ln": ca.log,
        "abs": ca.fabs,
        "less": ca.lt,
        "less_eq": ca.le,
        "equal": ca.eq,
        "if_less": lambda a, b, then, otherwise: ca.if_else(a < b, then, otherwise),
        "select": ca.if_else,
        "solve_pivoted": lambda buffer, n, columns: solve(*blocks(buffer, (n, n), (n, columns))),
        "solve_constrained": solve_constrained,
        "matmul": lambda buffer, n, columns: ca.vec(ca.densify(ca.mtimes(*blocks(buffer, (n, n), (n, columns))))),
    }


def free_params(model: Base, names: Sequence[str]) -> list[int]:
    places = [at for name in names for at in _native.find_param(model, name)]
    if len(set(places)) < len(places):
        raise ValueError("`params` names a param twice")
    return places


def to_casadi(model: Base, function: str, params: Sequence[str], has_time: bool) -> Any:
    import casadi as ca

    tape = _native.tape(model, function)
    words = {word for word, _, _ in tape["operations"]}
    if "t" in words and not has_time:
        raise Error(f"error: `{function}` depends on the time\nhelp: pass `time=True`, which adds the input t")
    if "reactions" in words:
        raise Error(f"error: `{function}` reads the forces of contacts\nhelp: only a run finds them")
    if "solve_constrained" in words and (redundant := _native.redundant_rows(model)):
        raise Error(f"error: CasADi cannot solve redundant constraints\nhelp: remove the rows {redundant}")
    _native.warn_of_friction(model)

    variables: dict[str, Any] = {word: ca.SX.sym(word, length) for word, length in tape["arguments"]}
    inputs = {word: symbols for word, symbols in variables.items() if word != "t" and (word != "z" or model.states)}
    if has_time:
        inputs["t"] = variables.get("t", ca.SX.sym("t"))
    places = free_params(model, params)
    if places:
        inputs["p"] = ca.SX.sym("p", len(places))
    variables["p"] = []
    for at, (name, value) in enumerate(model.params.items()):
        if math.isnan(value) and at not in places:
            raise Error(
                f"error: the param `{name}` has no value\nhelp: set it with `with_params`, or name it in `params`"
            )
        variables["p"].append(inputs["p"][places.index(at)] if at in places else ca.SX(value))

    results = {}
    for (name, shape, _), entries in zip(
        tape["results"], carry_out(tape, variables, casadi_operations(ca)), strict=True
    ):
        rows, columns, *_ = *shape, 1, 1
        results[name] = ca.reshape(ca.SX(ca.vertcat(*entries)), rows, columns) if entries else ca.SX(rows, columns)
    return ca.Function(function, list(inputs.values()), list(results.values()), list(inputs), list(results))
