"""SymPy's expressions in, the text of a model out. Only `from_sympy` imports this."""

import math
import re
from collections.abc import Mapping
from enum import IntEnum
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from ._errors import Error

# The functions that the language has, by SymPy's name.
FUNCTIONS = {
    **{
        name: name
        for name in [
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
            "exp",
            "sign",
            "floor",
        ]
    },
    "log": "ln",
    "Abs": "abs",
}
# Those that it can write with others.
REWRITTEN = {
    "sec": "1 / cos({0})",
    "csc": "1 / sin({0})",
    "cot": "cos({0}) / sin({0})",
    "sech": "1 / cosh({0})",
    "csch": "1 / sinh({0})",
    "coth": "1 / tanh({0})",
    "ceiling": "-floor(-({0}))",
    "Not": "!({0})",
}
JOINED = {"And": " && ", "Or": " || "}
# No name may be one of the language's own, or hide a function that is written here.
RESERVED = {*["t", "if", "else", "for", "in", "mut", "pi", "sqrt", "min", "max"], *FUNCTIONS.values()}


class Binding(IntEnum):
    """How tightly a text holds together."""

    SUM = 0
    PRODUCT = 1
    POWER = 2
    ATOM = 3


def refuse(what: str, advice: str) -> Error:
    return Error(f"error: {what}\nhelp: {advice}")


def identifier(name: str) -> str:
    r"""`\theta_{1}` gives `theta_1`."""
    word = re.sub(r"[\W_]*\W[\W_]*", "_", name).strip("_")
    return word if word.isidentifier() else f"x{word}"


class Writer:
    def __init__(self, time: Any) -> None:
        self.time = time
        self.texts: dict[Any, tuple[str, Binding]] = {time: ("t", Binding.ATOM)}
        self.taken = set(RESERVED)
        self.unvalued: list[str] = []

    def declare(self, variable: Any, suffixes: tuple[str, ...] = ("",)) -> str:
        """Names a variable, and with more suffixes its derivatives in time."""
        if not isinstance(variable, sp.Symbol | AppliedUndef):
            raise refuse(f"`{variable}` is no symbol", "make it with `symbols` or `dynamicsymbols`")
        if variable in self.texts:
            raise refuse(f"`{variable}` is given twice, or is the time", "each symbol has one role")
        name = identifier(variable.name)
        while any(name + suffix in self.taken for suffix in suffixes):
            name += "_"
        for order, suffix in enumerate(suffixes):
            self.taken.add(name + suffix)
            self.texts[variable.diff(self.time, order) if order else variable] = (name + suffix, Binding.ATOM)
        return name

    def write(self, expression: Any, least: Binding = Binding.SUM) -> str:
        if expression not in self.texts:
            self.texts[expression] = self.spell(expression)
        text, binding = self.texts[expression]
        return text if binding >= least else f"({text})"

    def value(self, given: Any) -> str:
        """A scalar, a column or a matrix."""
        if isinstance(given, sp.MatrixBase):
            given = list(given) if given.cols == 1 else given.tolist()
        if isinstance(given, list | tuple):
            return f"[{', '.join(map(self.value, given))}]"
        return self.write(sp.sympify(given, strict=True))

    def spell(self, e: Any) -> tuple[str, Binding]:
        name = type(e).__name__
        if e.is_Symbol:
            self.unvalued.append(self.declare(e))
            return self.texts[e]
        if e.is_Atom:
            return self.number(e)
        if e.is_Add:
            return self.sum(e.args), Binding.SUM
        if e.is_Mul or (e.is_Pow and e.exp.is_Number and e.exp.is_negative):
            return self.product(e)
        if e.is_Pow and e.exp is sp.S.Half:
            return f"sqrt({self.write(e.base)})", Binding.ATOM
        if e.is_Pow:
            return f"{self.write(e.base, Binding.ATOM)}^{self.write(e.exp, Binding.ATOM)}", Binding.POWER
        if isinstance(e, AppliedUndef):
            raise refuse(f"`{e}` is neither a coordinate nor an input", "list it, or substitute a formula for it")
        if isinstance(e, sp.Derivative) and (done := e.doit()) != e:
            return self.write(done), Binding.SUM
        if isinstance(e, sp.Piecewise):
            return self.branches(e), Binding.SUM
        if isinstance(e, sp.Heaviside | sp.ITE):
            return self.write(e.to_nnf() if isinstance(e, sp.ITE) else e.rewrite(sp.Piecewise)), Binding.SUM
        if e.is_Relational:
            return f"{self.write(e.lhs, Binding.PRODUCT)} {e.rel_op} {self.write(e.rhs, Binding.PRODUCT)}", Binding.SUM
        return self.call(name, e)

    def call(self, name: str, e: Any) -> tuple[str, Binding]:
        if name in FUNCTIONS:
            return f"{FUNCTIONS[name]}({', '.join(map(self.write, e.args))})", Binding.ATOM
        if name in REWRITTEN:
            return REWRITTEN[name].format(self.write(e.args[0])), Binding.SUM
        if name in JOINED:
            return JOINED[name].join(self.write(part, Binding.ATOM) for part in e.args), Binding.SUM
        if name in ("Min", "Max"):
            text = self.write(e.args[-1])
            for other in reversed(e.args[:-1]):
                text = f"{name.lower()}({self.write(other)}, {text})"
            return text, Binding.ATOM
        advice = "rewrite it with elementary functions, and declare the symbols and `dynamicsymbols` as real"
        raise refuse(f"the model's language has nothing for `{e}`", advice)

    def number(self, e: Any) -> tuple[str, Binding]:
        if not (e.is_number and e.is_real and math.isfinite(e)):
            raise refuse(f"`{e}` is no finite real number", "for a param of that name, make it with `symbols`")
        text = str(e) if e.is_Rational or e is sp.pi else repr(float(e))
        return text, Binding.SUM if e.is_negative else Binding.PRODUCT if "/" in text else Binding.ATOM

    def sum(self, terms: tuple[Any, ...]) -> str:
        texts = [self.write(term, Binding.SUM if term.is_Mul or term.is_Atom else Binding.PRODUCT) for term in terms]
        return " + ".join(texts).replace(" + -", " - ")

    def product(self, e: Any) -> tuple[str, Binding]:
        coefficient, factors = e.as_coeff_mul(rational=False)
        above = [] if abs(coefficient) == 1 else [self.write(abs(coefficient), Binding.PRODUCT)]
        below = []
        for factor in factors:
            if factor.is_Pow and factor.exp.is_Number and factor.exp.is_negative:
                below.append(self.write(factor.base**-factor.exp, Binding.POWER))
            else:
                above.append(self.write(factor, Binding.POWER))
        text = " / ".join([" * ".join(above) or "1", *below])
        return (f"-{text}", Binding.SUM) if coefficient.is_negative else (text, Binding.PRODUCT)

    def branches(self, e: Any) -> str:
        *cases, (otherwise, condition) = e.args
        if condition is not sp.true:
            raise refuse(f"`{e}` has no value where all its conditions fail", "end it with `(value, True)`")
        tests = "".join(f"if {self.write(test)} {{ {self.write(value)} }} else " for value, test in cases)
        return f"{tests}{{ {self.write(otherwise)} }}"


def time_of(coords: list[Any]) -> Any:
    arguments: set[Any] = {coord.args if isinstance(coord, AppliedUndef) else () for coord in coords}
    if len(arguments) != 1 or len(times := arguments.pop()) != 1 or not times[0].is_Symbol:
        raise refuse("the coordinates must be functions of one time", "make them with `dynamicsymbols`")
    return times[0]


def model_text(
    lagrangian: Any,
    coords: list[Any],
    params: Mapping[Any, float],
    inputs: list[Any],
    forces: Mapping[Any, Any],
    constraints: list[Any],
    outputs: Mapping[str, Any],
) -> str:
    writer = Writer(time_of(coords))
    coord_names = [writer.declare(coord, ("", "_dot", "_ddot")) for coord in coords]
    input_names = [writer.declare(variable) for variable in inputs]
    valued = [f"{writer.declare(symbol)} = {writer.value(float(value))}" for symbol, value in params.items()]

    if isinstance(lagrangian, sp.MatrixBase) and lagrangian.shape == (1, 1):
        lagrangian = lagrangian[0]
    statements = [f"lagrangian {writer.write(term)};" for term in sp.Add.make_args(sp.sympify(lagrangian, strict=True))]
    for coord, force in forces.items():
        if coord not in coords:
            raise refuse(f"`{coord}` has a force, but is no coordinate", "the keys of `forces` are coordinates")
        statements.append(f"force {writer.write(coord)} = {writer.value(force)};")
    for row in constraints:
        left, right = row.args if isinstance(row, sp.Equality) else (row, 0)
        zeros = [0] * len(left) if isinstance(left, sp.MatrixBase) and right == 0 else right
        statements.append(f"constraint {writer.value(left)} = {writer.value(zeros)};")
    statements += [f"output {identifier(name)} = {writer.value(value)};" for name, value in outputs.items()]

    declared = {"coords": coord_names, "inputs": input_names, "params": valued + writer.unvalued}
    declarations = [f"{word} {', '.join(entries)};" for word, entries in declared.items() if entries]
    return "\n".join([*declarations, "", *statements, ""])
