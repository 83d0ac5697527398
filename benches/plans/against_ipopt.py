"""Whole solutions against CasADi with IPOPT and with Fatrop, and their growth. Needs `pip install casadi` and gcc.

The peers get the same discrete problem by multiple shooting, with exact Hessians, and start at rest as we do. Each takes
the faster of CasADi's own evaluation and of its C. Building a solver is not timed, on either side.
"""

import contextlib
import sys
import tempfile
import time
from collections.abc import Callable
from statistics import geometric_mean

import casadi as ca
import compiled_plans
import numpy as np
from compiled_plans import Result
from problems import PROBLEMS, Problem

# The sides take turns, so that other load on the machine falls on both alike.
ROUNDS = 10
SAME_COST, MOST_VIOLATION = 1e-5, 1e-6
COMPILED: dict[str, object] = {"jit": True, "compiler": "shell", "jit_options": {"flags": ["-O2", "-march=native", "-fno-math-errno"]}}
INTERPRETED: dict[str, object] = {"expand": True}
OPTIONS: dict[str, dict[str, object]] = {
    "ipopt": {"ipopt": {"print_level": 0, "sb": "yes"}, "detect_simple_bounds": True},
    "fatrop": {"fatrop": {"print_level": 0}, "structure_detection": "auto"},
}


def peer(problem: Problem, solver: str, evaluation: dict[str, object]) -> Callable[[], Result]:
    step = problem.step()
    start = np.concatenate([problem.start, np.zeros(len(problem.start))])
    symbol = ca.SX.sym("x", len(start))
    margins, final_rows, final_cost = (
        ca.Function(name, [symbol], [getattr(problem, name)(symbol)])
        for name in ("margins", "final_rows", "final_cost")
    )
    variables, guess, rows, least, most = [], [], [], [], []

    def require(row: ca.MX, lower: object, upper: object) -> None:
        rows.append(row)
        least.extend(np.zeros(row.numel()) + lower)
        most.extend(np.zeros(row.numel()) + upper)

    # Fatrop needs the variables and the rows in the order of the steps.
    states = [ca.MX.sym(f"x{at}", len(start)) for at in range(problem.steps + 1)]
    cost = final_cost(states[-1])
    for at, x in enumerate(states[:-1]):
        u = ca.MX.sym(f"u{at}", len(problem.most_inputs))
        variables += [x, u]
        guess += [*start, *np.zeros(u.numel())]
        cost += problem.duration / problem.steps * ca.sumsqr(u)
        require(states[at + 1] - step(x, u), 0, 0)
        require(u, -np.array(problem.most_inputs), problem.most_inputs)
        require(*((x, start, start) if at == 0 else (margins(x), 0, np.inf)))
    require(margins(states[-1]), 0, np.inf)
    require(final_rows(states[-1]), 0, 0)

    program = {"x": ca.vertcat(*variables, states[-1]), "f": cost, "g": ca.vertcat(*rows)}
    equality = {"equality": np.equal(least, most).tolist()} if solver == "fatrop" else {}
    function = ca.nlpsol(solver, solver, program, {"print_time": False} | OPTIONS[solver] | equality | evaluation)
    arguments = {"x0": ca.DM([*guess, *start]), "lbg": ca.DM(least), "ubg": ca.DM(most)}

    rows_at = ca.Function("rows", [program["x"]], [program["g"]])

    def solve() -> Result:
        began = time.perf_counter()
        found = function(**arguments)
        seconds = time.perf_counter() - began
        values = rows_at(found["x"]).full().ravel()
        violation = np.max(np.maximum(least - values, values - most))
        return Result(seconds, float(found["f"]), function.stats()["iter_count"], violation)

    return solve


def compare(problem: Problem) -> float:
    peers = [[peer(problem, solver, evaluation) for evaluation in (INTERPRETED, COMPILED)] for solver in OPTIONS]
    sides: list[list[Callable[[], Result]]] = [[lambda: compiled_plans.solve(problem.model)], *peers]
    rounds = [[min(solve() for solve in side) for side in sides] for _ in range(ROUNDS)]
    ours, ipopt, fatrop = (min(results) for results in zip(*rounds, strict=True))
    cells = [f"{1e3 * side.seconds:.3g} ({side.iterations})" for side in (ours, ipopt, fatrop)]
    ratios = [f"{side.seconds / ours.seconds:.1f}" for side in (ipopt, fatrop)]
    print("|", " | ".join([problem.model.stem, f"{ours.cost:.7g}", *cells, *ratios]), "|", flush=True)
    for side in (ours, ipopt, fatrop):
        if not (abs(side.cost / ours.cost - 1) < SAME_COST and side.violation < MOST_VIOLATION):
            sys.exit(f"not the same solution: {side}")
    return float(ipopt.seconds / ours.seconds)


def growth(problem: Problem) -> None:
    for steps in (50, 500):
        result = min(compiled_plans.solve(problem.model, steps) for _ in range(ROUNDS))
        each = f"{1e9 * result.seconds / result.iterations / steps:.0f} ns and {result.bytes / steps:.0f} bytes"
        print(f"{problem.model.stem}, {steps} steps: {result.iterations} iterations, with {each} for each step")


def main() -> None:
    compiled_plans.build([problem.model for problem in PROBLEMS])
    print("| plan | cost | ours, ms (iterations) | IPOPT | Fatrop | IPOPT ÷ ours | Fatrop ÷ ours |")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        print(f"geometric mean against IPOPT: {geometric_mean([compare(problem) for problem in PROBLEMS]):.1f}")
    for problem in PROBLEMS:
        growth(problem)


if __name__ == "__main__":
    main()
