"""The benchmark's models and functions.

Each function takes x = (q, q̇, u or q̈). `fd` gives q̈, `id` the forces, `mass` the whole matrix, and `dfd` the
derivatives of q̈ by x, by columns. Params are constants, and nothing has damping, friction or limits.
"""

FREEDOMS = {"ball": 2, "arm2r": 2, "pend3": 3, "pend10": 10, "pend20": 20, "ur5": 6, "panda": 7, "talos": 32}
# In example-robot-data.
ROBOTS = {
    "ur5": "ur_description/urdf/ur5_robot.urdf",
    "panda": "panda_description/urdf/panda.urdf",
    "talos": "talos_data/robots/talos_reduced.urdf",
}
FUNCTIONS = ("fd", "id", "mass", "dfd")
GRAVITY = 9.81
# Of each link of the two-link arm, which is a thin rod.
ARM_MASS, ARM_LENGTH = 0.5, 0.2
ARM_INERTIA = ARM_MASS * ARM_LENGTH**2 / 12


def results(model: str, function: str) -> int:
    n = FREEDOMS[model]
    return {"fd": n, "id": n, "mass": n * n, "dfd": 3 * n * n}[function]


def is_pendulum(model: str) -> bool:
    """Point masses, with each angle from the downward vertical."""
    return model.startswith("pend")


def pendulum(links: int) -> tuple[list[float], list[float]]:
    """The masses and the lengths. All differ, so that nobody profits from a coincidence."""
    return [1.1 + 0.1 * i for i in range(links)], [0.53 + 0.02 * i for i in range(links)]
