"""Generates and compiles each peer by each of its routes. Steps are remembered: delete `out` to do them again."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from . import joints
from .models import FREEDOMS, ROBOTS
from .sources import HUGE
from .timing import Kernel
from .workspace import CONDA, HERE, OUT, SITE

FLAGS = "-O3 -march=native -ffp-contract=fast -fno-math-errno -fno-semantic-interposition -fPIC -shared -w"
CLANG = os.environ.get("CLANG", "clang-22")
# On straight-line code, clang's vectoriser loses as often as it wins.
CLANGS = {"clang": f"{CLANG} {FLAGS}", "clang-noslp": f"{CLANG} {FLAGS} -fno-slp-vectorize"}
COMPILERS = (CLANGS if shutil.which(CLANG) else {}) | {"gcc": f"gcc {FLAGS}"}
RUSTC = "rustc --edition=2021 --crate-type=cdylib --crate-name=k -O -Ctarget-cpu=native -Cpanic=abort -Awarnings"
PINOCCHIO_FLAGS = (
    "-std=c++17 -fvisibility-inlines-hidden -Wl,-Bsymbolic -DNDEBUG -DBOOST_MPL_LIMIT_LIST_SIZE=30 "
    "-DBOOST_MPL_LIMIT_VECTOR_SIZE=30 -DBOOST_MPL_CFG_NO_PREPROCESSED_HEADERS -DBOOST_FUSION_INVOKE_MAX_ARITY=12"
)
# The models that each generator cannot do, or not within its limit.
BEYOND = {
    "pinocchio-casadi": ["ball"],
    "casadi": ["talos"],
    "wrenfold": ["panda", "talos"],
    "sympy": ["panda", "talos"],
}
# Seconds of the processor.
COMPILING, DERIVING, COMPILING_PINOCCHIO = 90, 300, 900
MOST_KILOBYTES = 8_000_000
# A route is compiled if it has at most so many times the operations of its peer's leanest, from each size on.
WITHIN_REACH = {0: 1.3, 7_000: 1.03, HUGE: 1.0}


def step(name: str, command: list[str | Path], seconds: int = COMPILING) -> bool:
    record = OUT / f"{name}.step"
    if not record.exists():
        limits = f'ulimit -c 0; ulimit -t {seconds}; ulimit -v {MOST_KILOBYTES}; exec "$@"'
        done = subprocess.run(["sh", "-c", limits, "sh", *command], cwd=OUT, capture_output=True, check=False)
        record.write_text(json.dumps({"ok": done.returncode == 0, "log": done.stderr.decode()}))
    is_done: bool = json.loads(record.read_text())["ok"]
    if not is_done:
        print(f"{name} has failed or passed its limit; see {record}", file=sys.stderr)
    return is_done


def generated(model: str) -> Iterator[Kernel]:
    for peer, beyond in BEYOND.items():
        if model not in beyond:
            step(f"{model}.{peer}", [sys.executable, "-m", "harness.generate", peer, model], DERIVING)
    routes = [json.loads(path.read_text()) for path in sorted(OUT.glob(f"{model}.*.meta"))]
    for route in routes:
        size = sum(route["ops"].values())
        rivals = (other for other in routes if (other["function"], other["peer"]) == (route["function"], route["peer"]))
        least = min(sum(other["ops"].values()) for other in rivals)
        if size > least * min(factor for first, factor in WITHIN_REACH.items() if size > first):
            continue
        for source in route["sources"]:
            for compiler, command in ({"rustc": RUSTC} if source.endswith(".rs") else COMPILERS).items():
                library = f"{source}.{compiler}.so"
                copes = size <= HUGE or compiler == "clang-noslp"
                if copes and step(library, [*command.split(), source, "-o", library, "-lm"]):
                    arithmetic = sum(route["ops"][kind] for kind in ("mul", "add", "div"))
                    yield Kernel(route["peer"], route["function"], OUT / library, operations=arithmetic)


def exported(peer: str, library: str, table: str, symbols: str) -> list[Kernel]:
    return [Kernel(peer, symbol.split("_")[0], OUT / library, symbol, OUT / table) for symbol in symbols.split()]


def pinocchio(model: str) -> list[Kernel]:
    # gcc 12's build is 1.3 to 1.8 times slower than clang's.
    compiler, command = next(iter(COMPILERS.items()))
    library = f"pinocchio.{compiler}.so"
    headers = [f"-I{SITE}/cmeel.prefix/include", f"-I{CONDA}/include/eigen3"]
    files = [*headers, str(HERE / "pinocchio.cpp"), "-o", library, "-lstdc++", "-lm"]
    if not step(library, [*command.split(), *PINOCCHIO_FLAGS.split(), *files], COMPILING_PINOCCHIO):
        return []
    symbols = "fd_local fd_world id_rnea mass_local mass_world dfd_analytic"
    return exported("pinocchio", library, f"{model}.txt", symbols)


def save_for_mujoco(model: str) -> None:
    import mujoco

    def quaternion(rotation: object) -> object:
        result = np.zeros(4)
        mujoco.mju_mat2Quat(result, np.array(rotation, float).ravel())
        return result

    spec = mujoco.MjSpec()
    # Two links of Talos break the triangle inequality. Their own moments are put back below.
    spec.compiler.balanceinertia = True
    bodies, moments = {-1: spec.worldbody}, []
    for i, joint in enumerate(joints.read(model, "raw")):
        principal, axes = np.linalg.eigh(joint["I"])
        moments.append(principal)
        bodies[i] = bodies[joint["parent"]].add_body(
            pos=joint["p"],
            quat=quaternion(joint["R"]),
            mass=joint["m"],
            ipos=joint["c"],
            inertia=principal,
            iquat=quaternion(axes * np.linalg.det(axes)),
            explicitinertial=True,
        )
        bodies[i].add_joint(axis=np.eye(3)[joint["axis"]])
    compiled = spec.compile()
    compiled.body_inertia[1:] = moments
    for part in ("CONSTRAINT", "CONTACT", "SPRING", "DAMPER", "ACTUATION", "SENSOR"):
        compiled.opt.disableflags |= int(getattr(mujoco.mjtDisableBit, f"mjDSBL_{part}"))
    mujoco.mj_saveModel(compiled, str(OUT / f"{model}.mjb"), None)


def mujoco(model: str) -> list[Kernel]:
    save_for_mujoco(model)
    home, library = SITE / "mujoco", "mujoco.gcc.so"
    linked = [*map(str, home.glob("libmujoco.so.*")), f"-Wl,-rpath,{home}"]
    if not step(library, [*COMPILERS["gcc"].split(), f"-I{home}/include", HERE / "mujoco.c", "-o", library, *linked]):
        return []
    return exported("mujoco", library, f"{model}.mjb", "fd_mj_forward fd_stages id_mj_inverse id_stages mass_stages")


def build(model: str) -> list[Kernel]:
    print(f"building the peers of {model}, with {FREEDOMS[model]} freedoms", file=sys.stderr)
    # Rolling is no joint of a tree.
    if model == "ball":
        return list(generated(model))
    joints.write(model)
    return [*pinocchio(model), *(mujoco(model) if model in ROBOTS else []), *generated(model)]
