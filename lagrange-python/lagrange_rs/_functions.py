"""The functions of a state. Each takes leading axes as a batch, and is derived when it is first called."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _native
from ._arrays import Array
from ._base import Base
from ._errors import Error, warn
from ._requests import State

# An argument that is zero if it is left out.
Given: TypeAlias = ArrayLike | None

# A rollout looks for Ctrl-C after this many steps.
STEPS_AT_ONCE = 512


class Constraints(NamedTuple):
    """The rows c of the constraints, their rates A q̇ + b, and A."""

    residuals: Array
    rates: Array
    jacobian: Array


@dataclass(frozen=True, eq=False)
class Linearization:
    """q̈ and its derivatives. x is (q, q̇, z), and a change of q has the entries of q̇."""

    qdd: Array
    dqdd_dq: Array
    dqdd_dqd: Array
    dqdd_dz: Array
    dqdd_du: Array
    dzdot_dx: Array
    dzdot_du: Array
    drates_dq: Array
    _derive_state_space: Callable[[], list[Array]] = field(repr=False)

    @cached_property
    def _state_space(self) -> list[Array]:
        return self._derive_state_space()

    @property
    def A(self) -> Array:
        """A of δẋ = A δx + B δu."""
        return self._state_space[0]

    @property
    def B(self) -> Array:
        """B of δẋ = A δx + B δu."""
        return self._state_space[1]


def kept(value: Given) -> Given:
    return None if value is None else np.array(value)


def state_space(model: Base, state: tuple[Given, ArrayLike, Given, Given], u: Given) -> list[Array]:
    return _native.state_space(model, state, u)


class Functions(Base):
    def _one(
        self,
        name: str,
        q: ArrayLike,
        qd: Given,
        t: Given,
        z: Given,
        u: Given = None,
        qdd: Given = None,
        probe: Given = None,
    ) -> Array:
        return cast("Array", self._call(name, q, qd, t, z, u, qdd, probe))

    def _several(
        self, name: str, q: ArrayLike, qd: Given, t: Given, z: Given, u: Given = None, qdd: Given = None
    ) -> list[Array]:
        return cast("list[Array]", self._call(name, q, qd, t, z, u, qdd))

    def _nothing(self, q: ArrayLike, qd: Given, t: Given, z: Given, u: Given) -> Array:
        """A vector without entries for each state of the batch."""
        return self.get_RHS(q, qd, u, t=t, z=z)[..., :0]

    def required_force(
        self, q: ArrayLike, qd: Given = None, qdd: Given = None, u: Given = None, *, t: Given = None, z: Given = None
    ) -> Array:
        """W q̈ − RHS: the generalized force still to supply, besides that of the inputs."""
        return self._one("required_force", q, qd, t, z, u, qdd=qdd)

    def energy(self, q: ArrayLike, qd: Given = None, u: Given = None, *, t: Given = None, z: Given = None) -> Array:
        """q̇·∂L/∂q̇ − L"""
        return self._one("energy", q, qd, t, z, u)

    def power(self, q: ArrayLike, qd: Given = None, u: Given = None, *, t: Given = None, z: Given = None) -> Array:
        """The rate of the energy, at constant inputs."""
        return self._one("power", q, qd, t, z, u)

    def momentum(self, q: ArrayLike, qd: Given = None, *, t: Given = None, z: Given = None) -> Array:
        """∂L/∂q̇"""
        return self._one("momentum", q, qd, t, z)

    def momentum_rate(
        self, q: ArrayLike, qd: Given = None, u: Given = None, *, t: Given = None, z: Given = None
    ) -> Array:
        """∂L/∂q + Q"""
        return self._one("momentum_rate", q, qd, t, z, u)

    def z_dot(self, q: ArrayLike, qd: Given = None, u: Given = None, *, t: Given = None, z: Given = None) -> Array:
        """The rates of the first-order states."""
        return self._one("z_dot", q, qd, t, z, u) if self.states else self._nothing(q, qd, t, z, u)

    def rate(self, q: ArrayLike, qd: Given = None, u: Given = None, *, t: Given = None, z: Given = None) -> Array:
        """The rate of (q, q̇, z) as one vector, as an integrator of your own needs it."""
        return _native.rate(self, (t, q, qd, z), u)

    def multipliers(
        self, q: ArrayLike, qd: Given = None, u: Given = None, *, t: Given = None, z: Given = None
    ) -> Array:
        """λ of W q̈ = RHS + Aᵀ λ. Where rows are redundant, it is the least-norm one."""
        if not self._description["constraints"]:
            return self._nothing(q, qd, t, z, u)
        return self._one("multipliers", q, qd, t, z, u)

    def constraints(self, q: ArrayLike, qd: Given = None, *, t: Given = None, z: Given = None) -> Constraints:
        """The residuals of the constraints, their rates and their Jacobian."""
        if not self._description["constraints"]:
            nothing = self._nothing(q, qd, t, z, None)
            return Constraints(nothing, nothing, np.zeros((*nothing.shape, len(self.velocities))))
        return Constraints(*self._several("constraints", q, qd, t, z))

    def _require_output(self, name: str) -> None:
        if name not in self.outputs:
            raise Error(f"error: the model has no output `{name}`\nhelp: it has {', '.join(self.outputs) or 'none'}")

    def output(
        self, name: str, q: ArrayLike, qd: Given = None, u: Given = None, *, t: Given = None, z: Given = None
    ) -> Array:
        """The value of an output."""
        self._require_output(name)
        if name in self._description["outputs_of_reactions"]:
            warn(f"the forces of contacts count as zero in `{name}`\nhelp: only a run finds them")
        return self._one(f"get_{name}", q, qd, t, z, u)

    def linearize_output(
        self, name: str, q: ArrayLike, qd: Given = None, u: Given = None, *, t: Given = None, z: Given = None
    ) -> Array:
        """The derivatives of an output by (q, q̇, z, u). The entries of a matrix count by columns."""
        self._require_output(name)
        return self._one(f"linearize_{name}", q, qd, t, z, u)

    def linearize(
        self, q: ArrayLike, qd: Given = None, u: Given = None, *, t: Given = None, z: Given = None
    ) -> Linearization:
        """q̈ with its exact derivatives."""
        qdd, by_q, by_qd, by_z, by_u, z_by_x, z_by_u, rates_by_q = self._several("linearize", q, qd, t, z, u)
        # A and B are put together on request, by when the caller may have changed its arrays.
        state = kept(t), np.array(q), kept(qd), kept(z)
        later = partial(state_space, self, state, kept(u))
        return Linearization(qdd, by_q, by_qd, by_z, by_u, z_by_x, z_by_u, rates_by_q, later)

    def coriolis_matrix(self, q: ArrayLike, qd: Given = None, *, t: Given = None, z: Given = None) -> Array:
        """C of M q̈ + C q̇ + G = Q, from the Christoffel symbols."""
        return self._one("coriolis_matrix", q, qd, t, z)

    def potential_forces(
        self, q: ArrayLike, qd: Given = None, u: Given = None, *, t: Given = None, z: Given = None
    ) -> Array:
        """G of M q̈ + C q̇ + G = Q: the gradient of the potential."""
        return self._one("potential_forces", q, qd, t, z, u)

    def dqdd_dp(self, q: ArrayLike, qd: Given = None, u: Given = None, *, t: Given = None, z: Given = None) -> Array:
        """The derivatives of q̈ by the params."""
        return self._one("dqdd_dp", q, qd, t, z, u)

    def inverse_derivatives(
        self, q: ArrayLike, qd: Given = None, qdd: Given = None, *, t: Given = None, z: Given = None
    ) -> tuple[Array, Array]:
        """The derivatives of `inverse_dynamics` by q and by q̇. That by q̈ is W."""
        by_q, by_qd = self._several("inverse_derivatives", q, qd, t, z, qdd=qdd)
        return by_q, by_qd

    def forward_dynamics_jvp(
        self, q: ArrayLike, qd: Given, u: Given, probe: ArrayLike, *, t: Given = None, z: Given = None
    ) -> Array:
        """The derivative of q̈ along `probe`, a change of (q, q̇, z, u)."""
        return self._one("forward_dynamics_jvp", q, qd, t, z, u, probe=probe)

    def forward_dynamics_vjp(
        self, q: ArrayLike, qd: Given, u: Given, probe: ArrayLike, *, t: Given = None, z: Given = None
    ) -> Array:
        """The gradient of `probe`·q̈ by (q, q̇, z, u)."""
        return self._one("forward_dynamics_vjp", q, qd, t, z, u, probe=probe)

    def forward_dynamics_hessian(
        self, q: ArrayLike, qd: Given, u: Given, probe: ArrayLike, *, t: Given = None, z: Given = None
    ) -> Array:
        """The Hessian of `probe`·q̈ by (q, q̇, z, u)."""
        return self._one("forward_dynamics_hessian", q, qd, t, z, u, probe=probe)

    def regressor(
        self, q: ArrayLike, qd: Given = None, qdd: Given = None, *, t: Given = None, z: Given = None
    ) -> Array:
        """Y, such that `inverse_dynamics` is Y times `base_params`."""
        return self._one("regressor", q, qd, t, z, qdd=qdd)

    def base_params(self) -> Array:
        """The combinations of params that a log of motion and forces can identify."""
        return self._one("base_params", self.neutral().q, None, None, None)

    def displaced(self, state: State, change: ArrayLike) -> State:
        """The sum of a state and a change of (q, q̇, z). A free body follows the screw that its six numbers give."""
        return State(*_native.displaced(self, state, change))

    def difference(self, state: State, reference: State) -> Array:
        """The change that `displaced` adds to `reference` to give `state`."""
        return _native.difference(self, state, reference)

    def step(
        self,
        q: ArrayLike,
        qd: Given = None,
        u: Given = None,
        *,
        h: float,
        method: str = "rk4",
        t: Given = None,
        z: Given = None,
    ) -> State:
        """The state after one step of length `h`, by euler, semi_implicit_euler or rk4. Contacts and frictions act."""
        return State(*_native.rollout(self, (t, q, qd, z), u, method, h, None))

    def step_jacobians(
        self,
        q: ArrayLike,
        qd: Given = None,
        u: Given = None,
        *,
        h: float,
        method: str = "rk4",
        t: Given = None,
        z: Given = None,
    ) -> tuple[State, Array, Array]:
        """The state after a step without contacts, and its exact derivatives by (q, q̇, z) and by u."""
        _native.warn_of_friction(self)
        *state, by_state, by_inputs = _native.step_jacobians(self, (t, q, qd, z), u, method, h)
        return State(*state), by_state, by_inputs

    def rollout(
        self,
        q: ArrayLike,
        qd: Given = None,
        u: Given = None,
        *,
        h: float,
        steps: int | None = None,
        method: str = "rk4",
        t: Given = None,
        z: Given = None,
    ) -> State:
        """The state after each of many steps, on an axis that follows those of the batch.

        `u` has a row for each step, as (…, steps, inputs). With `steps`, one row may serve for all.
        """
        count = len(self.inputs)
        inputs = np.atleast_2d(np.zeros(count) if u is None else _arrays.vectors("u", u, count))
        if steps is None and (u is None or np.ndim(u) < 2):
            raise ValueError("give `u` with a row for each step, or `steps`")
        steps = inputs.shape[-2] if steps is None else steps
        if steps < 1 or inputs.shape[-2] not in (1, steps):
            raise ValueError(f"`u` has {inputs.shape[-2]} row(s) for {steps} step(s), and there must be a step")
        leading = inputs.shape[:-2]
        inputs = np.broadcast_to(inputs, (*leading, steps, count))

        pieces = []
        for first in range(0, steps, STEPS_AT_ONCE):
            length = min(STEPS_AT_ONCE, steps - first)
            rows = inputs[..., first : first + length, :].reshape(*leading, length * count)
            piece = _native.rollout(self, (t, q, qd, z), rows, method, h, length)
            pieces.append(piece)
            times, q, qd, z = (part[..., -1] for part in piece)
            t = times[..., 0]
        times, *parts = (
            np.concatenate([piece.swapaxes(-1, -2) for piece in part], axis=-2) for part in zip(*pieces, strict=True)
        )
        return State(times[..., 0], *parts)
