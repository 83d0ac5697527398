//! Operation counts: `check`'s are what generated code does, and they stay low.

use std::cell::Cell;
use std::ops::{Add, Div, Mul, Neg, Sub};

use lagrange::Real;
use lagrange::prelude::*;
use lagrange_core::internal::{Counts, Role};

use crate::support::{load, load_file};

thread_local!(static COUNTS: Cell<Counts> = Cell::default());

fn count(change: impl FnOnce(&mut Counts)) {
    let mut counts = COUNTS.get();
    change(&mut counts);
    COUNTS.set(counts);
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Counted(f64);

macro_rules! counted {
    ($($operator:ident $method:ident $field:ident),*) => {$(
        impl $operator for Counted {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                count(|counts| counts.$field += 1);
                Self(self.0.$method(other.0))
            }
        }
    )*};
}

counted!(Add add add, Sub sub add, Mul mul mul, Div div div);

impl Neg for Counted {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl Real for Counted {
    type Scalar = f64;

    fn lane(self, _: usize) -> f64 {
        self.0
    }

    fn from_lanes(mut lane: impl FnMut(usize) -> f64) -> Self {
        Self(lane(0))
    }

    fn sin_cos_all<const N: usize>(angles: [Self; N]) -> ([Self; N], [Self; N]) {
        count(|counts| counts.trig += 2 * N);
        (angles.map(|angle| Self(angle.0.sin())), angles.map(|angle| Self(angle.0.cos())))
    }
}

include_model!("models/ball_on_beam.lag");
include_model!("models/puma_560.lag");
include_model!("tests/cases/chain_10.lag");

fn check<M: Dynamics<T = Counted> + Default>(path: &str) {
    let model = M::default();
    let mut loaded = load_file(path);
    let state = model.neutral();
    let u = model.zero_input();
    let calls: [(Role, &dyn Fn()); 5] = [
        (Role::MassMatrix, &|| drop(model.get_W(&state))),
        (Role::Rhs, &|| drop(model.get_RHS(&state, &u))),
        (Role::ForwardDynamics, &|| drop(model.forward_dynamics(&state, &u))),
        (Role::InverseDynamics, &|| drop(model.inverse_dynamics(&state, &state.qd))),
        (Role::RequiredForce, &|| drop(model.required_force(&state, &state.qd, &u))),
    ];
    for (role, call) in calls {
        COUNTS.take();
        call();
        assert_eq!(COUNTS.take(), loaded.counts(role).unwrap(), "{role:?} of {path}");
    }
}

#[test]
fn generated_code_does_what_is_counted() {
    check::<BallOnBeam<Counted>>("models/ball_on_beam.lag");
    check::<Puma560<Counted>>("models/puma_560.lag");
    check::<Chain10<Counted>>("tests/cases/chain_10.lag");
}

#[test]
fn forward_dynamics_stays_cheap() {
    for (path, most) in
        [("models/ball_on_beam.lag", 24), ("models/puma_560.lag", 650), ("tests/cases/chain_10.lag", 560)]
    {
        let count = load_file(path).counts(Role::ForwardDynamics).unwrap().arithmetic();
        assert!(count <= most, "{path} takes {count}");
    }
}

#[test]
fn a_long_chain_costs_in_proportion_to_its_length() {
    let energies = "let mut p = [0, 0]; for i in 0..N { p += (1 + i / 50) * [sin(q[i]), -cos(q[i])];
        kinetic (2 + i / 9) * norm_squared(der(p)) / 2; potential 9 * p.y; }";
    let bodies = "let mut F = world; for i in 0..N { F = F * dh(a = 0.2, alpha = pi / 2, d = 0.1, theta = q[i]);
        body at F { mass 1 + i / 9; com [-0.1, 0.02, 0]; inertia [0.01, 0.02, 0.025]; } }";
    for chain in [energies, bodies] {
        let [short, long] = [50, 100].map(|n| {
            load(&format!("const N = {n}; coords q[N]; {chain}")).counts(Role::ForwardDynamics).unwrap().arithmetic()
        });
        assert!(10 * long <= 22 * short, "{short} grows to {long}");
    }
}
