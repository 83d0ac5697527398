//! A body's mass with its principal axes, from an `inertial` or from its parts.

use std::array::from_fn;
use std::f64::consts::FRAC_PI_2;

use super::super::element::Element;
use super::super::parts::Inertial;
use super::Read;
use super::classes::Layers;
use super::placement::{Placement, SPELLINGS, Turn, Vector, dot};
use super::settings::Settings;
use crate::source::Diagnostic;

type Tensor = [Vector; 3];

/// Jacobi's rotations converge within a dozen.
const MOST_ROTATIONS: usize = 50;
/// A product of inertia below this share of the trace is rounding.
const ROUNDING: f64 = 1e-13;

#[derive(Clone, Copy)]
pub struct Mass {
    pub mass: f64,
    /// The centre and the principal axes.
    pub placement: Placement,
    pub moments: Vector,
}

impl Mass {
    pub const NONE: Self = Self { mass: 0.0, placement: Placement::NONE, moments: [0.0; 3] };

    pub fn read(element: Element, settings: &Settings, diagnostics: &mut Vec<Diagnostic>) -> Read<Self> {
        let layers = Layers::of(element);
        layers.warn_of_extras(&format!("{SPELLINGS} mass diaginertia fullinertia"), &[], diagnostics);
        let span = element.required("mass")?.span;
        let placement = Placement::read(&layers, settings)?;
        let mut mass =
            Self { mass: layers.number("mass", 0.0)?, placement, moments: layers.numbers("diaginertia", [0.0; 3])? };
        if let Some([xx, yy, zz, xy, xz, yz]) = element.numbers("fullinertia")? {
            (mass.placement.turn, mass.moments) = principal([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]]);
        }
        match mass.mass < 0.0 || mass.moments.iter().any(|&moment| moment < 0.0) {
            true => Err(Diagnostic::error(span, "this mass or its inertia is negative")),
            false => Ok(mass),
        }
    }

    pub fn total(parts: &[Self]) -> Self {
        if let [only] = parts {
            return *only;
        }
        let mass: f64 = parts.iter().map(|part| part.mass).sum();
        let centre: Vector =
            from_fn(|i| parts.iter().map(|part| part.mass * part.placement.shift[i]).sum::<f64>() / mass);
        let entry = |part: &Self, i: usize, j: usize| {
            let arm: Vector = from_fn(|k| part.placement.shift[k] - centre[k]);
            let axes = axes(part.placement.turn);
            let own: f64 = (0..3).map(|k| part.moments[k] * axes[k][i] * axes[k][j]).sum();
            own + part.mass * (f64::from(i == j) * dot(arm, arm) - arm[i] * arm[j])
        };
        let (turn, moments) = principal(from_fn(|i| from_fn(|j| parts.iter().map(|part| entry(part, i, j)).sum())));
        Self { mass, placement: Placement { shift: centre, turn }, moments }
    }

    /// Within the bounds that the `compiler` sets.
    pub fn bounded(self, settings: &Settings) -> Self {
        let mut moments = self.moments.map(|moment| moment.max(settings.least_inertia));
        let sum: f64 = moments.iter().sum();
        if settings.balances_inertia && moments.iter().any(|&moment| 2.0 * moment > sum) {
            moments = [sum / 3.0; 3];
        }
        Self { mass: self.mass.max(settings.least_mass), moments, ..self }
    }

    pub fn inertial(self) -> Option<Inertial> {
        let [xx, yy, zz] = self.moments;
        let inertial =
            Inertial { origin: self.placement.origin(), mass: self.mass, inertia: [xx, 0.0, 0.0, yy, 0.0, zz] };
        (self.mass + xx + yy + zz > 0.0).then_some(inertial)
    }
}

fn axes(turn: Turn) -> [Vector; 3] {
    from_fn(|axis| turn.apply(from_fn(|i| f64::from(i == axis))))
}

/// By Jacobi's rotations from the given axes, so a tensor with two equal moments keeps those axes where it can.
fn principal(tensor: Tensor) -> (Turn, Vector) {
    let in_axes = |turn: Turn| -> Tensor {
        let axes = axes(turn);
        from_fn(|i| from_fn(|j| dot(axes[i], tensor.map(|row| dot(row, axes[j])))))
    };
    let trace: f64 = (0..3).map(|i| tensor[i][i]).sum();
    let mut turn = Turn::NONE;
    for _ in 0..MOST_ROTATIONS {
        let turned = in_axes(turn);
        let product = |axis: usize| turned[(axis + 1) % 3][(axis + 2) % 3];
        let axis = (1..3).fold(0, |best, axis| if product(axis).abs() > product(best).abs() { axis } else { best });
        if product(axis).abs() <= ROUNDING * trace {
            break;
        }
        let [i, j] = [1, 2].map(|next| (axis + next) % 3);
        let angle = (2.0 * product(axis) / (turned[i][i] - turned[j][j])).atan() / 2.0;
        turn = turn.then(Turn::about(from_fn(|k| f64::from(k == axis)), angle));
    }
    // Quarter turns put the largest moment first, as an aligned free joint has it.
    for first in [0, 1, 0] {
        let turned = in_axes(turn);
        if turned[first][first] + ROUNDING * trace < turned[first + 1][first + 1] {
            turn = turn.then(Turn::about(from_fn(|k| f64::from(k == (first + 2) % 3)), FRAC_PI_2));
        }
    }
    (turn, from_fn(|i| in_axes(turn)[i][i]))
}
