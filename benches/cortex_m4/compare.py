#!/usr/bin/env python3
"""Counts a robot's instructions, flash and stack in f32 on an emulated Cortex-M4F, beside CasADi's C.

Usage: compare.py ROBOT.urdf CASADI_ID.c CASADI_FD.c

It needs `lagrange`, qemu-system-arm, and arm-none-eabi-gcc with newlib."""

import json
import math
import os
import random
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
TARGET = "thumbv7em-none-eabihf"
GCC = """arm-none-eabi-gcc -mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard -O3 -ffp-contract=fast -fno-math-errno
    -fsingle-precision-constant -ffunction-sections -fdata-sections -w -nostartfiles --specs=nano.specs
    -Wl,--gc-sections,--entry=reset,--undefined=vectors,--section-start=.vectors=0,-Ttext=0x400"""
QEMU = """qemu-system-arm -M mps2-an386 -display none -monitor none -serial none -nic none
    -semihosting-config enable=on,target=native -icount shift=0 -kernel"""
Rows = list[list[float]]


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout


def link(symbol: str, *sources: str | Path) -> int:
    """Builds `probe`, and gives its bytes of flash."""
    run(*GCC.split(), f"-DKERNEL={symbol}", "-I.", HERE / "probe.c", *sources, "-lm", "-o", "probe")
    return sum(map(int, run("arm-none-eabi-size", "probe").split()[6:8]))


def written(text: str) -> str:
    Path("kernel.c").write_text(text)
    return "kernel.c"


def in_f64(robot: Path, state: list[float], n: int) -> dict[str, list[float]]:
    q, qd, third = (",".join(map(str, state[at * n : (at + 1) * n])) for at in range(3))
    report = json.loads(run("lagrange", "eval", robot, "--q", q, "--qd", qd, "--u", third, "--json"))
    # RHS holds the inputs, which are the same numbers as the accelerations.
    rows = zip(report["W"], report["RHS"], state[2 * n :], strict=True)
    force = [sum(w * a for w, a in zip(row, state[2 * n :], strict=True)) - rhs + u for row, rhs, u in rows]
    return {"fd": report["qdd"], "id": force}


def report(name: str, flash: int, exact: Rows) -> None:
    printed = re.findall(r"^[0-9a-f]{8}$", run(*QEMU.split(), "probe"), re.MULTILINE)
    words, width = [int(word, 16) for word in printed], 2 + len(exact[0])
    error = 0.0
    for at, wanted in enumerate(exact):
        got = struct.unpack(f"{len(wanted)}f", struct.pack(f"{len(wanted)}I", *words[at * width + 2 :][: len(wanted)]))
        error = max(error, max(abs(a - b) for a, b in zip(got, wanted, strict=True)) / max(map(abs, wanted)))
    print(f"| {name} | {max(words[::width])} | {flash} | {max(words[1::width])} | {error:.0e} |")


def compare(robot: Path, casadi: dict[str, str]) -> None:
    os.environ["ROBOT"] = str(robot)
    target = HERE.parents[1] / "target/bare"
    manifest = ["--manifest-path", str(HERE / "Cargo.toml"), "--target-dir", str(target)]
    run(HERE.parents[1] / "firmware/cross", TARGET, "build", "--release", *manifest)
    run("lagrange", "gen", robot, "--lang", "c", "--scalar", "f32", "-o", "arm.c")
    n = len(json.loads(run("lagrange", "eval", robot, "--json"))["coords"])
    random.seed(1)
    states = [[random.uniform(-size, size) for size in (math.pi, 2, 5) for _ in range(n)] for _ in range(32)]
    rows = ",".join("{" + ",".join(map(str, state)) + "}" for state in states)
    Path("states.h").write_text(f"#define N {n}\nstatic const float states[][3 * N] = {{{rows}}};")
    answers = [in_f64(robot, state, n) for state in states]
    empty = link("kernel", written("void kernel(const float *x, float *y) {}"))

    print("| function | instructions | flash, bytes | stack, bytes | error |\n| --- | ---: | ---: | ---: | ---: |")
    for symbol, name in ("id", "inverse_dynamics"), ("fd", "forward_dynamics"):
        exact = [answer[symbol] for answer in answers]
        report(f"`{name}`, our Rust", link(symbol, target / TARGET / "release/libkernels.a") - empty, exact)
        ours = f"""#include "arm.h"
            void kernel(const float *x, float *y) {{
                static const arm_model model;
                arm_{name}(&model, 0, x, x + {n}, x + {2 * n}, y);
            }}"""
        report(f"`{name}`, our C", link("kernel", written(ours), "arm.c") - empty, exact)
        theirs = re.sub(r"\b(sin|cos)\(", r"\1f(", casadi[symbol]).replace("double", "float")
        report(f"`{name}`, CasADi's C", link("kernel", written(theirs)) - empty, exact)


if __name__ == "__main__":
    urdf, inverse, forward = (Path(path).resolve() for path in sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        compare(urdf, {"id": inverse.read_text(), "fd": forward.read_text()})
