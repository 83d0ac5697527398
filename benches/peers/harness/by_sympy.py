"""SymPy's C, from `LagrangesMethod` with shared terms."""

import sympy as sp
from sympy.physics.mechanics import LagrangesMethod, dynamicsymbols, msubs
from sympy.printing.c import C99CodePrinter

from .energies import Energies, Vector
from .ldl import Factor
from .models import FREEDOMS, FUNCTIONS
from .sources import KERNEL, Sources

MOST_SIMPLIFIED = 3
HIGHEST_MULTIPLIED = 4


class Printer(C99CodePrinter):  # type: ignore[misc]
    def _print_Pow(self, power: sp.Pow) -> str:
        if power.exp.is_Integer and 1 < power.exp <= HIGHEST_MULTIPLIED:
            return "(" + "*".join([f"({self._print(power.base)})"] * int(power.exp)) + ")"
        return str(super()._print_Pow(power))

    def _print_Rational(self, number: sp.Rational) -> str:
        return repr(float(number))


class Body:
    """Named values, of which only those that a result needs are printed."""

    def __init__(self) -> None:
        self.unprinted: dict[sp.Symbol, sp.Expr] = {}
        self.lines: list[str] = []
        self.printer = Printer({"order": "none"})

    def let(self, value: sp.Expr) -> sp.Expr:
        if sp.sympify(value).is_Atom:
            return value
        name = sp.Symbol(f"t{len(self.unprinted)}")
        self.unprinted[name] = sp.sympify(value)
        return name

    def text_of(self, value: sp.Expr) -> str:
        for name in sorted(sp.sympify(value).free_symbols, key=str):
            if name in self.unprinted:
                self.lines.append(f"const double {name} = {self.text_of(self.unprinted.pop(name))};")
        return str(self.printer.doprint(value))


def body_of(function: str, mass: sp.Matrix, forcing: sp.Matrix, x: Vector) -> str:
    n = mass.rows
    u, a = sp.Matrix(x[2 * n :]), sp.symbols(f"a:{n}")
    wanted = list(mass * u - forcing) if function == "id" else list(mass)
    if function in ("fd", "dfd"):
        wanted += list(u + forcing)
    if function == "dfd":
        wanted += list((forcing - mass * sp.Matrix(a)).jacobian(x[: 2 * n]).T)
    body = Body()
    shared, results = sp.cse(wanted, sp.numbered_symbols("c"), order="none")
    body.unprinted.update(shared)
    if function in ("fd", "dfd"):
        columns = [results[first : first + n] for first in range(0, len(results), n)]
        factor = Factor(columns[:n], body.let)
        results = factor.solve(columns[n])
        if function == "dfd":
            body.unprinted.update(zip(a, results, strict=True))
            results = [entry for column in columns[n + 1 :] for entry in factor.solve(column)] + factor.inverse()
    for at, result in enumerate(results):
        body.lines.append(f"y[{at}] = {body.text_of(result)};")
    return "\n".join(body.lines)


def from_energies(sources: Sources) -> None:
    n = FREEDOMS[sources.model]
    x = [sp.Symbol(f"x[{at}]") for at in range(3 * n)]
    q = dynamicsymbols(f"q:{n}")
    v = [position.diff() for position in q]
    kinetic, potential = Energies(q, v, sp.sin, sp.cos).of(sources.model)
    method = LagrangesMethod(kinetic - potential, q)
    method.form_lagranges_equations()
    names = dict(zip(q + v, x, strict=False))
    routes = {"cse": [msubs(side, names) for side in (method.mass_matrix, method.forcing)]}
    if n <= MOST_SIMPLIFIED:
        routes["simplify_cse"] = [sp.simplify(side) for side in routes["cse"]]
    for route, (mass, forcing) in routes.items():
        mirrored = sp.Matrix([[mass[max(i, j), min(i, j)] for j in range(n)] for i in range(n)])
        for function in FUNCTIONS:
            body = body_of(function, mirrored, forcing, x)
            sources.save(function, route, body, c=f"#include <math.h>\n{KERNEL} {{\n{body}\n}}\n")
