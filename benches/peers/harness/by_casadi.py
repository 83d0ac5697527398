"""CasADi's C: from the energies, and from traces of Pinocchio."""

import json
import subprocess

import casadi as ca

from .energies import Energies
from .models import FREEDOMS
from .sources import HUGE, KERNEL, Sources, count
from .tracing import function_of, solve, symmetric
from .workspace import CONDA


def save(sources: Sources, function: str, route: str, graph: ca.Function) -> None:
    simplified = (graph.transform({"empty_inputs": False, "combine_terms": combines}) for combines in (False, True))
    generator = ca.CodeGenerator("f")
    generator.add(min(simplified, key=lambda candidate: candidate.n_instructions()))
    code = generator.dump()
    body = code.split("static int casadi_f0")[1].split("{", 1)[1].split("return 0;")[0]
    # Inlined, its checks for null cost nothing. A huge function needs them: they split it, so that it compiles at all.
    code = code.replace("CASADI_SYMBOL_EXPORT ", "static ").replace("#define static ", "#define UNUSED ")
    is_huge = sum(count(body).values()) > HUGE
    call = "__typeof__(casadi_f0)* volatile call = casadi_f0; call" if is_huge else "casadi_f0"
    kernel = f"{KERNEL} {{\n  const double* arg[] = {{x}}; double* res[] = {{y}}; {call}(arg, res, 0, 0, 0);\n}}\n"
    sources.save(function, route, body, c=f"{code}\n{kernel}")


def from_pinocchio(sources: Sources) -> None:
    traced = subprocess.check_output([CONDA / "bin/python", "-m", "harness.tracing", sources.model])
    for function, route, path in map(json.loads, traced.splitlines()):
        save(sources, function, route, ca.Function.load(path))


def from_energies(sources: Sources) -> None:
    n = FREEDOMS[sources.model]
    x, a = ca.SX.sym("x", 3 * n), ca.SX.sym("a", n)
    q, v, u = x[:n], x[n : 2 * n], x[2 * n :]
    kinetic, potential = Energies(ca.vertsplit(q), ca.vertsplit(v), ca.sin, ca.cos).of(sources.model)
    lagrangian = ca.cse(kinetic - potential)
    momentum = ca.gradient(lagrangian, v)
    mass = symmetric(ca.jacobian(momentum, v))
    forces = ca.cse(ca.jtimes(momentum, ca.vertcat(q, v), ca.vertcat(v, a)) - ca.gradient(lagrangian, q))
    qdd = ca.cse(solve(mass, u - ca.substitute(forces, a, ca.SX.zeros(n))))
    partials = -ca.substitute(ca.jacobian(forces, x)[:, : 2 * n], a, qdd)
    inverse = symmetric(solve(mass, ca.SX.eye(n)))
    routes = [
        ("mass", "hessian", mass),
        ("id", "jtimes", ca.substitute(forces, a, u)),
        ("fd", "ldl", qdd),
        ("dfd", "ad_of_fd", ca.jacobian(qdd, x)),
        ("dfd", "ad_of_id_ldl", ca.horzcat(solve(mass, partials), inverse)),
        ("dfd", "ad_of_id_inverse", ca.horzcat(inverse @ partials, inverse)),
    ]
    for function, route, result in routes:
        save(sources, function, route, function_of(x, result))
