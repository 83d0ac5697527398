//! The sizes of a plan's variables, rows and cost. All else goes by ratios to these, so no unit matters.

use super::knot::Knot;
use super::problem::{Place, Plan, Problem};
use crate::model::dense::{add_product, columns, dot, dot_of_sizes, entry, largest, part, part_mut};
use crate::{Dense, Float, Real};

/// A move from rest to rest takes about this many times the force that reaches its mean speed in the whole time.
const PEAK_FORCE: f64 = 4.0;
/// A spring is expected to be held at this share of the whole move.
const HELD_SHARE: f64 = 0.25;
/// No coordinate is expected to move by less than this share of the one that moves most.
const LEAST_SHARE: f64 = 0.1;

#[derive(Clone)]
pub struct Scales<M: Plan<P>, const P: usize> {
    /// How far each entry of (δx, δu) moves.
    pub variables: M::Wide,
    /// How far that moves each row, and the cost.
    pub running: M::Rows,
    pub last: M::Rows,
    pub cost: M::T,
}

#[inline(always)]
fn raise<T: Float>(sizes: &mut [T], to: impl IntoIterator<Item = T>) {
    for (size, to) in sizes.iter_mut().zip(to) {
        *size = Float::max(*size, to.abs());
    }
}

/// Gives each size that is not known the largest of the others, or else 1.
fn fill_unknown<T: Float>(sizes: &mut [T]) {
    let is_known = |size: &T| *size > T::lit(0.0) && size.is_finite();
    let usual = sizes.iter().copied().filter(is_known).reduce(Float::max).unwrap_or(T::lit(1.0));
    sizes.iter_mut().filter(|size| !is_known(size)).for_each(|size| *size = usual);
}

impl<M: Plan<P>, const P: usize> Problem<M, P> {
    /// Before anything has moved: as far as the missed rows and the cost ask for, and the inputs that this takes.
    pub fn expected_sizes(&self, knots: &[Knot<M, P>]) -> M::Wide {
        let mut sizes = self.wide();
        knots.iter().for_each(|knot| self.raise_to_wishes(&mut sizes, knot));
        let Some(first) = knots.first() else { return sizes };
        let (n, velocities) = (self.states(), self.model.layout().velocities);
        let steps = M::T::from_index(self.steps);
        let duration = steps * self.h;

        let (states, inputs) = sizes.flat_mut().split_at_mut_checked(n).unwrap_or_default();
        let (positions, rest) = states.split_at_mut_checked(velocities).unwrap_or_default();
        let (speeds, first_order) = rest.split_at_mut_checked(velocities).unwrap_or_default();
        raise(speeds, first.now.state.qd.flat().iter().copied());
        raise(positions, speeds.iter().map(|&speed| speed * duration));
        // A coordinate that is nearly where it should be may still have to move with the others.
        let least = Float::max(largest(positions), largest(first_order)) * M::T::lit(LEAST_SHARE);
        raise(positions, core::iter::repeat(least));
        fill_unknown(positions);
        raise(speeds, positions.iter().map(|&position| position / duration));
        raise(first_order, first.now.state.z.flat().iter().copied());
        fill_unknown(first_order);

        // What a step must change: for the move itself, or against springs and weights that the move calls up.
        let mut needs = M::D::zeroed(n, 1);
        for (j, (column, &size)) in columns(first.a.flat(), n).zip(&*states).enumerate() {
            let pulls =
                column.iter().enumerate().map(|(i, &slope)| if i == j { slope - M::T::lit(1.0) } else { slope });
            raise(needs.flat_mut(), pulls.map(|pull| pull * size * M::T::lit(HELD_SHARE)));
        }
        raise(needs.flat_mut(), states.iter().map(|&size| M::T::lit(PEAK_FORCE) * size / steps));
        for (input, effects) in inputs.iter_mut().zip(columns(first.b.flat(), n)) {
            let enough = effects.iter().zip(needs.flat()).map(|(&effect, &need)| need / effect.abs());
            *input = Float::max(*input, enough.fold(M::T::lit(f64::INFINITY), Float::min));
        }
        raise(inputs, first.now.u.flat().iter().copied());
        fill_unknown(inputs);
        sizes
    }

    /// To the nearest point that meets each row, and to the least cost along its gradient.
    fn raise_to_wishes(&self, sizes: &mut M::Wide, knot: &Knot<M, P>) {
        let raise_along = |sizes: &mut [M::T], direction: &[M::T], length: M::T| {
            if length.is_finite() {
                raise(sizes, direction.iter().map(|&entry| entry * length));
            }
        };
        self.for_each_row(knot.place, |at, row, slopes| {
            let slopes = part(knot.slopes.flat(), slopes);
            let miss = row.miss(entry(knot.now.rows.flat(), at));
            raise_along(part_mut(sizes.flat_mut(), row.columns.clone()), slopes, miss / dot(slopes, slopes));
        });
        let gradient = knot.gradient.flat();
        let mut curved = self.wide();
        add_product(curved.flat_mut(), knot.hessian.flat(), gradient);
        raise_along(sizes.flat_mut(), gradient, dot(gradient, gradient) / dot(gradient, curved.flat()));
    }

    /// Along the present motion, with variables of at least the `expected` sizes.
    pub fn scales(&self, knots: &[Knot<M, P>], expected: &M::Wide) -> Scales<M, P> {
        let (n, width) = (self.states(), self.width());
        let zero = M::T::lit(0.0);
        let mut variables = expected.clone();
        for (knot, first) in knots.iter().zip(knots.first().into_iter().cycle()) {
            let moved = self.model.difference(&knot.now.state, &first.now.state);
            raise(variables.flat_mut(), moved.flat().iter().copied());
            raise(part_mut(variables.flat_mut(), n..width), knot.now.u.flat().iter().copied());
        }
        let mut scales = Scales::<M, P> { variables, running: self.zero_rows(), last: self.zero_rows(), cost: zero };
        let sizes = scales.variables.flat();
        for knot in knots {
            for (at, &size) in sizes.iter().enumerate() {
                let curvature = entry(knot.hessian.flat(), at * (width + 1)).abs();
                let slope = (M::T::lit(0.5) * size).mul_add(curvature, entry(knot.gradient.flat(), at).abs());
                scales.cost = slope.mul_add(size, scales.cost);
            }
            let rows = if knot.place == Place::Last { &mut scales.last } else { &mut scales.running };
            self.for_each_row(knot.place, |at, row, slopes| {
                let reach = dot_of_sizes(part(knot.slopes.flat(), slopes), part(sizes, row.columns.clone()));
                let miss = row.miss(entry(knot.now.rows.flat(), at));
                raise(part_mut(rows.flat_mut(), at..at + 1), [Float::max(reach, miss)]);
            });
        }
        for sizes in [scales.running.flat_mut(), scales.last.flat_mut(), core::slice::from_mut(&mut scales.cost)] {
            fill_unknown(sizes);
        }
        scales
    }
}

impl<M: Plan<P>, const P: usize> Scales<M, P> {
    pub fn of_row(&self, place: Place, at: usize) -> M::T {
        entry(if place == Place::Last { &self.last } else { &self.running }.flat(), at)
    }

    /// The diagonal that charges `cost` for a move of any variable by its size over the whole plan.
    pub fn damping(&self, problem: &Problem<M, P>, cost: M::T) -> M::Wide {
        let each = cost / M::T::from_index(problem.steps);
        let mut damping = self.variables.clone();
        damping.flat_mut().iter_mut().for_each(|size| *size = each / *size / *size);
        damping
    }
}
