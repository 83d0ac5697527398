"""wrenfold's C++ and Rust."""

from wrenfold import code_generation, sym, type_info

from .energies import Energies, Vector
from .ldl import Factor
from .models import FREEDOMS, FUNCTIONS
from .sources import KERNEL, Sources


def results_of(model: str, function: str, x: Vector) -> Vector:
    n = FREEDOMS[model]
    q, v, u = x[:n], x[n : 2 * n], sym.vector(*x[2 * n :])
    kinetic, potential = Energies(q, v, sym.sin, sym.cos).of(model)
    momentum = sym.jacobian([kinetic], v).T
    hessian = sym.jacobian(momentum, v)
    mass = sym.matrix([[hessian[max(i, j), min(i, j)] for j in range(n)] for i in range(n)])
    if function == "mass":
        return list(mass.to_flat_list())
    bias = sym.jacobian(momentum, q) * sym.vector(*v) - sym.jacobian([kinetic - potential], q).T
    if function == "id":
        return list((mass * u + bias).to_flat_list())
    factor = Factor(mass.to_list())
    qdd = factor.solve((u - bias).to_flat_list())
    if function == "fd":
        return qdd
    partials = [-(mass.diff(variable) * sym.vector(*qdd) + bias.diff(variable)) for variable in q + v]
    return [entry for column in partials for entry in factor.solve(column.to_flat_list())] + factor.inverse()


def from_energies(sources: Sources) -> None:
    width = 3 * FREEDOMS[sources.model]
    real = type_info.ScalarType(type_info.NumericType.Float)
    for function in FUNCTIONS:
        description = code_generation.FunctionDescription("f")
        x = [description.add_input_argument(f"x{at}", real) for at in range(width)]
        results = results_of(sources.model, function, x)
        for at, result in enumerate(results):
            description.add_output_argument(f"y{at}", False, result)
        tree = code_generation.transpile(description)
        given = ", ".join(f"x[{at}]" for at in range(width))
        places, names = (", ".join(map(form.format, range(len(results)))) for form in ("y[{}]", "y{}"))

        cpp = code_generation.CppGenerator().generate(tree)
        in_cpp = f'#include <cmath>\n{cpp}\nextern "C" {KERNEL} {{\n  f<double>({given}, {places});\n}}\n'
        rust = code_generation.RustGenerator().generate(tree).replace("#[inline]", "#[inline(always)]")
        head = f'#[no_mangle]\npub extern "C" fn kernel(x: &[f64; {width}], y: &mut [f64; {len(results)}])'
        in_rust = f"{rust}\n{head} {{\n  let [{names}] = y;\n  f({given}, {names});\n}}\n"
        sources.save(function, "lagrange", cpp.split("{", 1)[1], cpp=in_cpp, rs=in_rust)
