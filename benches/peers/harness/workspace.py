"""Where the peers are installed and built, and the environment that has them."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
WORK = Path(os.environ.get("PEERS_WORK") or HERE.parent / "target/peers").resolve()
OUT = WORK / "out"
CONDA = WORK / "conda"
VENV = WORK / "venv"
SITE = VENV / "lib/python3.11/site-packages"

# Only conda-forge builds Pinocchio with its bindings to CasADi. PyPI has the newer one, which is used from C++.
FROM_CONDA = ["python=3.11", "pinocchio=3.9.0", "eigen=3.4"]
FROM_PYPI = [
    "pin==4.1.0",
    "casadi==3.8.2",
    "mujoco==4.2.0",
    "sympy==1.14.0",
    "wrenfold==0.5.3",
    "example-robot-data==6.0.0",
    "matplotlib",
]


def enter() -> None:
    """Installs the peers if need be, and starts the program again in their environment."""
    if Path(sys.prefix).resolve() == VENV:
        return
    if not (CONDA / "bin/python").exists():
        channel = ["--override-channels", "-c", "conda-forge"]
        subprocess.run(["micromamba", "create", "-q", "-y", "-p", str(CONDA), *channel, *FROM_CONDA], check=True)
    python = VENV / "bin/python"
    if not python.exists():
        subprocess.run([CONDA / "bin/python", "-m", "venv", VENV], check=True)
    subprocess.run([python, "-m", "pip", "install", "-q", "--no-compile", *FROM_PYPI], check=True)
    OUT.mkdir(exist_ok=True)
    settings = {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": str(HERE.parent), "PYTHONDONTWRITEBYTECODE": "1"}
    os.execve(python, [str(python), *sys.argv], os.environ | settings)
