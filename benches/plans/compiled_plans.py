"""Our side: builds the program beside this file for some models, and runs it."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent


@dataclass(order=True)
class Result:
    seconds: float
    cost: float
    iterations: int
    violation: float
    bytes: int = 0


def build(models: list[Path]) -> None:
    files = os.pathsep.join(map(str, models))
    settings = {"FILES": files, "RUSTFLAGS": "-Ctarget-cpu=native", "CARGO_TARGET_DIR": "target"}
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=HERE, env=os.environ | settings, check=True)


def solve(model: Path, steps: int | None = None) -> Result:
    command = [str(HERE / "target/release/lagrange-plans"), model.stem, *([] if steps is None else [str(steps)])]
    return Result(**json.loads(subprocess.check_output(command)))
