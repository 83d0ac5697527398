"""Threads, signals, pickles and memory."""

import copy
import pickle
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor

import lagrange_rs as lg
import numpy as np
import pytest
from numpy.testing import assert_array_equal

# Only a hang takes this long.
PATIENCE = 60
PRELUDE = """
import lagrange_rs as lg, numpy as np
bob = lg.Model("coords a; params l = 1; inputs u; kinetic l^2 * a_dot^2 / 2; potential -l * cos(a); force a = u;")
"""


def python(code):
    return [sys.executable, "-c", PRELUDE + textwrap.dedent(code)]


def test_threads_share_a_model(example, random):
    q = random.normal(size=(8, 600, 4))

    def work(model, q):
        singles = [model.forward_dynamics(row) for row in q]
        run = model.simulate(q=q[0], duration=0.2, control=lambda state: -0.01 * state.qd)
        return np.vstack([singles, model.with_params().linearize(q).qdd, run.q])

    # The functions are derived, and later compiled, while the threads call them.
    shared = example("desk_arm.urdf")
    with ThreadPoolExecutor(len(q)) as pool:
        results = list(pool.map(work, [shared] * len(q), q))
    alone = example("desk_arm.urdf", engine="interpreter")
    for result, own in zip(results, q, strict=True):
        assert_array_equal(result, work(alone, own))


ENDLESS = {
    "run": "bob.simulate(q=1, duration=1e9, interval=1e9, step=0.01)",
    "controlled run": "bob.simulate(q=1, duration=1e9, interval=1e9, step=0.01, control=lambda state: 0, period=1e8)",
    "sweep in lanes": "bob.sweep({'l': np.arange(1, 41)}, q=1, duration=1e9, method='rk4')",
    "sweep": "bob.sweep({'l': [1, 2, 3]}, q=1, duration=1e9, step=0.01)",
    "rollout": "bob.rollout([1], h=0.01, steps=10**9)",
    "batch": "slow.forward_dynamics(np.zeros((10**7, 1)))",
}


@pytest.mark.parametrize("call", ENDLESS)
def test_ctrl_c_stops_a_long_call(call):
    # The call itself must be what is stopped, and by a thread that only runs if the call has released the GIL.
    code = f"""
        import os, signal, threading
        slow = lg.Model("coords a; kinetic a_dot^2 / 2; force a = sum(i in 1..3000, tanh(a + i)^0.3);")
        slow.forward_dynamics([0])
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            {ENDLESS[call]}
        except KeyboardInterrupt:
            print("stopped at", bob.energy([0]))
    """
    assert subprocess.check_output(python(code), text=True, timeout=PATIENCE) == "stopped at -1.0\n"


def test_ctrl_c_stops_the_program(root):
    command = [sys.executable, "-m", "lagrange_rs", "sim", root / "models/double_pendulum.lag", "--method=rk4"]
    with subprocess.Popen([*command, "--duration=1e5"], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == -signal.SIGINT


def test_a_forked_process_has_threads_of_its_own():
    code = """
        import multiprocessing
        q = np.ones((100_000, 1))
        bob.energy(q)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(np.array_equal(pool.apply_async(bob.energy, [q]).get(30), bob.energy(q)))
    """
    assert subprocess.check_output(python(code), text=True, timeout=PATIENCE) == "True\n"


def test_a_pickle_needs_no_file(root, tmp_path):
    folder = shutil.copytree(root / "models", tmp_path / "models")
    models = [
        lg.load(folder / "desk_arm_payload.lag").with_params(load=1.5),
        lg.load(folder / "desk_arm.urdf", lock={"waist": 0.3}, rotor_inertia=0.1),
        lg.Model(f'import arm = "{folder}/desk_arm.urdf";'),
    ]
    pickled = pickle.dumps(models)
    shutil.rmtree(folder)
    for model, restored in zip(models, pickle.loads(pickled), strict=True):
        q = np.ones(len(model.coords))
        assert type(restored) is lg.Model
        assert (restored.params, restored.source) == (model.params, model.source)
        assert_array_equal(restored.forward_dynamics(q, q), model.forward_dynamics(q, q))
        assert copy.deepcopy(model).params == model.params


def test_results_and_errors_pickle(bob):
    run = bob.simulate(q=1, duration=1)
    assert pickle.loads(pickle.dumps(run)).to_html() == run.to_html()
    assert_array_equal(pickle.loads(pickle.dumps(bob.linearize([1]))).A, bob.linearize([1]).A)
    with pytest.raises(lg.Error) as caught:
        bob.simulate(q=1, control=lambda state: np.nan if state.t > 1 else 0)
    assert_array_equal(pickle.loads(pickle.dumps(caught.value)).run.q, caught.value.run.q)


def test_memory_does_not_grow():
    # In a process of its own, whose peak is its present size. One lost word in each call would be 8 MB, and one lost
    # page for each compiled function 4 MB.
    code = """
        import resource
        q = np.array([0.3])
        def work(calls):
            for _ in range(calls):
                bob.forward_dynamics(q, q, [0.1])
            for _ in range(calls // 1000):
                lg.Model(bob.source, engine="compiler").get_W(q)
                bob.with_params(l=2).linearize(np.ones((200, 1), int))
                bob.simulate(q=q, duration=0.01, method="rk4", control=lambda state: 0)
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        before = work(50_000)
        print(work(1_000_000) - before)
    """
    kilobytes = int(subprocess.check_output(python(code))) / (1024 if sys.platform == "darwin" else 1)
    assert kilobytes < 1024


def test_sympy_and_casadi_are_not_imported():
    code = "import sys; bob.simulate(q=1); print({'sympy', 'casadi', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output(python(code), text=True) == "set()\n"


def test_all_that_is_public_is_documented():
    classes = [getattr(lg, name) for name in lg.__all__ if name != "__version__"]
    members = [getattr(kind, name) for kind in (lg.Model, lg.Run, lg.Sweep) for name in dir(kind) if name[0] != "_"]
    assert [item for item in classes + members if not item.__doc__] == []
