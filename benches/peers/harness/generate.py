"""`python -m harness.generate PEER MODEL` writes a peer's source. As a process of its own, it can be given limits."""

import sys

from . import by_casadi, by_sympy, by_wrenfold
from .sources import Sources

DEEPEST = 20_000
GENERATORS = {
    "pinocchio-casadi": by_casadi.from_pinocchio,
    "casadi": by_casadi.from_energies,
    "sympy": by_sympy.from_energies,
    "wrenfold": by_wrenfold.from_energies,
}

if __name__ == "__main__":
    sys.setrecursionlimit(DEEPEST)
    GENERATORS[sys.argv[1]](Sources(model=sys.argv[2], peer=sys.argv[1]))
