"""Whatever is passed gives the right numbers or a clear error."""

from fractions import Fraction

import lagrange_rs as lg
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

Q = np.array([1.0, 0.0, 2.0, 1.0])


def unaligned(values):
    array = np.zeros(values.size * 8 + 1, np.uint8)[1:].view(float).reshape(values.shape)
    array[...] = values
    assert not array.flags.aligned
    return array


def in_record(values):
    record = np.zeros(values.shape, [("value", float), ("flag", np.uint8)])
    record["value"] = values
    return record["value"]


FORMS = {
    "list": np.ndarray.tolist,
    "tuple": lambda values: tuple(values.tolist()),
    "list of integers": lambda values: values.astype(int).tolist(),
    "int8": lambda values: values.astype(np.int8),
    "uint64": lambda values: values.astype(np.uint64),
    "float32": lambda values: values.astype(np.float32),
    "big-endian": lambda values: values.astype(">f8"),
    "fractions": np.vectorize(Fraction, otypes=[object]),
    "strided": lambda values: np.repeat(values, 3, axis=-1)[..., ::3],
    "reversed": lambda values: np.flip(np.flip(values).copy()),
    "by columns": np.asfortranarray,
    "read-only": lambda values: np.broadcast_to(values, values.shape),
    "unaligned": unaligned,
    "in a record": in_record,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("values", [Q, np.arange(60.0).reshape(3, 5, 4) % 7], ids=["single", "batch"])
def test_any_form_gives_the_same(arm, form, values):
    given = FORMS[form](values)
    assert_array_equal(arm.forward_dynamics(given, given, given), arm.forward_dynamics(values, values, values))


@pytest.mark.parametrize("count", [1, 2, 7, 8, 9, 1023, 2500])
def test_a_batch_is_its_single_calls(arm, random, count):
    q, qd, u = random.normal(size=(3, count, 4))
    singles = [arm.forward_dynamics(*row) for row in zip(q, qd, u, strict=True)]
    assert_allclose(arm.forward_dynamics(q, qd, u), singles, rtol=1e-9)


def test_a_batch_in_several_pieces_keeps_its_order(bob):
    q = np.linspace(-3, 3, 5_000_000)[:, None]
    assert_allclose(bob.forward_dynamics(q), -9.81 * np.sin(q), atol=1e-14)


def test_leading_axes_broadcast(random):
    model = lg.Model("coords x, y; inputs u; kinetic (x_dot^2 + y_dot^2) / 2; force x = t * y; force y = u * x_dot;")
    q = random.normal(size=(3, 1, 2))
    u = random.normal(size=(5, 1))
    t = random.normal(size=(2, 1, 1))
    qdd = model.forward_dynamics(q, [2, 0], u, t=t)
    assert qdd.shape == (2, 3, 5, 2)
    assert_allclose(qdd, np.stack(np.broadcast_arrays(t * q[..., 1], 2 * u[:, 0]), axis=-1))


def test_results_have_their_own_axes_last(bob):
    assert isinstance(bob.energy([0.3]), float)
    assert isinstance(bob.energy(0.3), float)
    frame = [[np.cos(0.3), -np.sin(0.3), 1], [np.sin(0.3), np.cos(0.3), 0]]
    assert_allclose(bob.output("frame", [0.3]), frame)
    assert_allclose(bob.output("frame", np.full((4, 1), 0.3)), [frame] * 4)
    assert bob.energy(np.zeros((4, 5, 1))).shape == (4, 5)


def test_an_empty_batch_gives_an_empty_result(arm):
    none = np.zeros((0, 4))
    assert arm.forward_dynamics(none, Q).shape == (0, 4)
    assert arm.get_W(np.zeros((3, 0, 4))).shape == (3, 0, 4, 4)
    assert arm.linearize(none).A.shape == (0, 8, 8)
    assert arm.rollout(none, h=0.1, steps=3).q.shape == (0, 3, 4)
    assert arm.z_dot(Q).shape == (0,)


@pytest.mark.parametrize("wrong", [[], [1.0], 1.0, np.zeros(5), np.zeros((4, 3)), np.zeros((4, 1)), [[0] * 4, [0]]])
@pytest.mark.parametrize("name", ["q", "qd", "u"])
def test_a_wrong_shape_is_named(arm, name, wrong):
    with pytest.raises(ValueError, match=f"`{name}`"):
        arm.forward_dynamics(**{"q": Q, name: wrong})


def test_axes_that_do_not_broadcast_are_named(arm):
    with pytest.raises(ValueError, match=r"`q` has \(2,\), `qd` has \(3,\)"):
        arm.forward_dynamics(np.zeros((2, 4)), np.zeros((3, 4)))


@pytest.mark.parametrize("wrong", [Q * 1j, ["1", "2", "3", "4"], [1.0, None, 2.0, 3.0], None, {"waist": 1}])
def test_what_is_no_real_number_is_refused(arm, wrong):
    with pytest.raises(TypeError, match="`q`"):
        arm.forward_dynamics(wrong)


def test_a_bad_state_spoils_only_its_own_result(bob):
    for q in [np.array([[0.1], [np.nan], [0.3]]), np.ma.masked_equal([[0.1], [0.2], [0.3]], 0.2)]:
        assert np.isnan(bob.forward_dynamics(q)).ravel().tolist() == [False, True, False]


def test_a_batch_beyond_the_memory_is_an_exception(arm):
    with pytest.raises((MemoryError, ValueError)):
        arm.get_W(np.broadcast_to(Q, (2**45, 4)))
