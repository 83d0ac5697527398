"""An iteration of a UR5's reach against Crocoddyl's box solvers. Usage: against_crocoddyl.py ur5.urdf

It needs `crocoddyl` from conda-forge. The file is the one that `benches/peers` writes, and its last link reaches.

Both sides take 50 steps of RK4 with the same costs and bounded efforts, on one thread. The time of a whole solution is
divided by its iterations.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import compiled_plans
import crocoddyl
import numpy as np
import pinocchio
from compiled_plans import HERE, Result

STEPS, DURATION, ROUNDS = 50, 1.0, 10
START = [0.0, -1.0, 1.0, 0.0, 1.0, 0.0]
TARGET = [0.1, 0.5, 0.6]
MOST_EFFORTS = [20.0, 45.0, 20.0, 5.0, 5.0, 5.0]
# The weights of the squared efforts and speeds, and of the squared miss and speeds at the end.
EFFORT, SPEED, MISS, LAST_SPEED = 1e-3, 1e-1, 1e3, 1e1


def write_model(urdf: str, link: str) -> Path:
    path = HERE / "target/ur5_reach.lag"
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"""
        import arm = "{urdf}";
        plan reach {{
            init arm.q = {START};
            duration {DURATION};
            steps {STEPS};
            cost {EFFORT} * norm_squared(arm.efforts) + {SPEED} * norm_squared(arm.q_dot);
            final cost {MISS} * norm_squared(arm.link("{link}").p - {TARGET}) + {LAST_SPEED} * norm_squared(arm.q_dot);
            require abs(arm.efforts) <= {MOST_EFFORTS};
        }}""")
    return path


def peer(robot: pinocchio.Model, solver_class: type) -> Callable[[], Result]:
    state = crocoddyl.StateMultibody(robot)
    speeds = crocoddyl.ActivationModelWeightedQuad(np.repeat([0.0, 1.0], robot.nv))
    speed = crocoddyl.CostModelResidual(state, speeds, crocoddyl.ResidualModelState(state))
    effort = crocoddyl.CostModelResidual(state, crocoddyl.ResidualModelControl(state))
    place = crocoddyl.ResidualModelFrameTranslation(state, robot.nframes - 1, np.array(TARGET))

    def action(terms: list[tuple[object, float]], h: float) -> crocoddyl.ActionModelAbstract:
        costs = crocoddyl.CostModelSum(state)
        for at, (term, weight) in enumerate(terms):
            # Its squares are halved.
            costs.addCost(str(at), term, 2 * weight)
        dynamics = crocoddyl.DifferentialActionModelFreeFwdDynamics(state, crocoddyl.ActuationModelFull(state), costs)
        model = crocoddyl.IntegratedActionModelRK(dynamics, crocoddyl.RKType.four, h)
        model.u_lb, model.u_ub = -np.array(MOST_EFFORTS), np.array(MOST_EFFORTS)
        return model

    running = action([(effort, EFFORT), (speed, SPEED)], DURATION / STEPS)
    last = action([(crocoddyl.CostModelResidual(state, place), MISS), (speed, LAST_SPEED)], 0.0)
    positions = pinocchio.integrate(robot, pinocchio.neutral(robot), np.array(START))
    start = np.concatenate([positions, np.zeros(robot.nv)])
    problem = crocoddyl.ShootingProblem(start, [running] * STEPS, last)
    solver = solver_class(problem)
    states = [start] * (STEPS + 1)
    efforts = problem.quasiStatic(states[:-1])

    def solve() -> Result:
        began = time.perf_counter()
        solver.solve(states, efforts, 100)
        return Result(time.perf_counter() - began, solver.cost, solver.iter + 1, solver.ffeas)

    return solve


def main() -> None:
    urdf = str(Path(sys.argv[1]).resolve())
    robot = pinocchio.buildModelFromUrdf(urdf)
    model = write_model(urdf, robot.frames[-1].name)
    compiled_plans.build([model])
    sides: dict[str, Callable[[], Result]] = {"lagrange": lambda: compiled_plans.solve(model)}
    for solver in (crocoddyl.SolverBoxFDDP, crocoddyl.SolverBoxDDP):
        sides[solver.__name__] = peer(robot, solver)
    rounds = [[solve() for solve in sides.values()] for _ in range(ROUNDS)]
    results = [min(results) for results in zip(*rounds, strict=True)]
    each = [result.seconds / result.iterations for result in results]
    for name, result, seconds in zip(sides, results, each, strict=True):
        print(f"{name}: cost {result.cost:.5f} in {result.iterations} iterations of {1e6 * seconds:.0f} µs")
    print(f"ratio of an iteration: {min(each[1:]) / each[0]:.1f}")


if __name__ == "__main__":
    main()
