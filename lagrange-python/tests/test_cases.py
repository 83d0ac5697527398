"""Every reference case through Python: on both engines, in a batch, and through CasADi."""

import json
from pathlib import Path

import lagrange_rs as lg
import numpy as np
import pytest

FOLDER = Path(__file__).resolve().parents[2] / "tests" / "cases"
CASES = sorted(
    path
    for path in FOLDER.glob("*.*")
    if path.suffix in (".lag", ".urdf", ".xml") and path.with_suffix(".json").exists()
)
NAMES = ("coords", "inputs", "params", "states")

# Some cases are about what a file leaves out.
pytestmark = pytest.mark.filterwarnings("ignore::lagrange_rs.ModelWarning")
each_case = pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)


class Case:
    def __init__(self, path, engine):
        self.model = lg.load(path, engine=engine)
        self.json = json.loads(path.with_suffix(".json").read_text())
        self.tolerance = self.json.get("tolerance", 1e-9)

    def ours(self, value):
        """In our order of joints."""
        value = np.array(value, dtype=float)
        if "coords" in self.json and value.size:
            order = [self.json["coords"].index(name) for name in self.model.coords]
            value = value[np.ix_(*[order] * value.ndim)]
        return value

    def points(self):
        for point in self.json["points"]:
            arguments = {key: self.ours(point[key]) for key in ("q", "qd", "u", "z") if key in point}
            yield self.model.with_params(point.get("set", {})), {**arguments, "t": point.get("t", 0)}, point["expect"]

    def compare(self, what, got, want, tolerance=None, least=1e-3):
        want = self.ours(want)
        assert np.shape(got) == want.shape or np.size(got) == want.size == 0, what
        if want.size:
            assert np.abs(got - want).max() <= (tolerance or self.tolerance) * max(least, np.abs(want).max()), what


def answers(model, arguments):
    state = {key: value for key, value in arguments.items() if key != "u"}
    linear = model.linearize(**arguments)
    return {
        "W": model.get_W(**state),
        "RHS": model.get_RHS(**arguments),
        "qdd": model.forward_dynamics(**arguments),
        "energy": model.energy(**arguments),
        "z_dot": model.z_dot(**arguments),
        "lambda": model.multipliers(**arguments),
        "residuals": model.constraints(**state).residuals,
        "dqdd_dq": linear.dqdd_dq,
        "dqdd_dqd": linear.dqdd_dqd,
        "dqdd_du": linear.dqdd_du,
        "dqdd_dp": model.dqdd_dp(**arguments),
        **{("outputs", name): model.output(name, **arguments) for name in model.outputs},
    }


def expected(expect):
    numbers = {key: value for key, value in expect.items() if key not in (*NAMES, "outputs")}
    return numbers | {("outputs", name): value for name, value in expect.get("outputs", {}).items()}


def test_the_cases_are_found():
    assert len(CASES) > 60


@each_case
def test_both_engines_give_the_answers_and_the_same_bits(path):
    results = []
    for engine in ("interpreter", "compiler"):
        case = Case(path, engine)
        numbers = []
        for model, arguments, expect in case.points():
            assert all(list(getattr(model, key)) == expect[key] for key in NAMES if key in expect)
            single = answers(model, arguments)
            batch = answers(model, {key: np.stack([value] * 11) for key, value in arguments.items()})
            for key, want in expected(expect).items():
                case.compare(key, single[key], want)
                case.compare(key, batch[key][0], want)
                case.compare(key, batch[key][-1], want)
            numbers += single.values()
        for run in case.json.get("runs", []):
            ours = case.model.simulate(scenario=run["scenario"], interval=run["t"][1])
            rows = np.setdiff1d(range(len(ours)), [event.row for event in ours.events])
            assert len(rows) == len(run["t"])
            for key in run.keys() & {"t", "q", "qd", "z"}:
                for row, want in zip(rows, run[key], strict=True):
                    case.compare(key, getattr(ours, key)[row], want, run.get("tolerance", 1e-5), least=1)
            numbers.append(ours.q)
        assert case.model._is_compiled("forward_dynamics") == (engine == "compiler")
        flat = np.concatenate([np.ravel(value) for value in numbers])
        results.append(np.where(np.isnan(flat), np.nan, flat).tobytes())
    assert results[0] == results[1]


@each_case
def test_casadi_gives_the_accelerations(path):
    case = Case(path, "interpreter")
    for model, arguments, expect in case.points():
        try:
            function = model.to_casadi(time=True)
        except lg.Error as error:
            assert "redundant" in str(error)
            assert np.linalg.matrix_rank(rows := model.constraints(arguments["q"]).jacobian, tol=1e-9) < len(rows)
            return
        qdd = function(**{key: arguments[key] for key in arguments.keys() & function.name_in()})["qdd"].full().ravel()
        if "qdd" in expect:
            case.compare("qdd", qdd, expect["qdd"])


def test_what_the_cases_refuse_or_warn_of():
    listed = json.loads((FOLDER / "refused.json").read_text())
    for case in listed["refused"]:
        model = lg.load(FOLDER / case["model"])
        with pytest.raises(lg.Error, match="|".join(case["names"])):
            model.forward_dynamics(model.neutral().q)
    for case in listed["warned"]:
        with pytest.warns(lg.ModelWarning, match="|".join(case["names"])):
            lg.load(FOLDER / case["model"])
