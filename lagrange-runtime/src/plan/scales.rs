//! The sizes of a plan's variables, rows and cost. All else goes by ratios to these, so no unit matters.

use super::knot::Knot;
use super::problem::{Place, Plan, Problem};
use crate::model::dense::{
    add_product, axpy, columns, dot, dot_of_sizes, entry, largest, part, part_mut, piece, scale,
};
use crate::{Dense, Float, Real};

/// A move from rest to rest takes about this many times the force that reaches its mean speed in the whole time.
const PEAK_FORCE: f64 = 4.0;
/// A spring is expected to be held at this share of the whole move.
const HELD_SHARE: f64 = 0.25;
/// No coordinate is expected to move by less than this share of the one that moves most.
const LEAST_SHARE: f64 = 0.1;
/// A slope is trusted as far as it is off by less than this share. The least of a quadratic is off by half.
const TRUSTED_ERROR: f64 = 0.75;
const TRIED_SHARES: [f64; 7] = [1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1.0];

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
        self.for_each_row(knot.place, |at, row, slopes| {
            let value = entry(knot.now.rows.flat(), at);
            if row.miss(value) > M::T::lit(0.0) {
                let slopes = part(knot.slopes.flat(), slopes);
                let mut wish = self.wide();
                axpy(part_mut(wish.flat_mut(), row.columns.clone()), -value / dot(slopes, slopes), slopes);
                if !self.raise_as_trusted(sizes, knot, wish, -value, |_, rows| entry(rows.flat(), at) - value) {
                    raise(part_mut(sizes.flat_mut(), row.columns.clone()), core::iter::repeat(M::T::lit(1.0)));
                }
            }
        });
        let gradient = knot.gradient.flat();
        let mut curved = self.wide();
        add_product(curved.flat_mut(), knot.hessian.flat(), gradient);
        let mut wish = knot.gradient.clone();
        scale(wish.flat_mut(), -dot(gradient, gradient) / dot(gradient, curved.flat()));
        let promise = dot(gradient, wish.flat());
        self.raise_as_trusted(sizes, knot, wish, promise, |cost, _| cost - knot.now.cost);
    }

    /// To as much of a `wish` as keeps the `promise` of its slope. False if none does: at a stretched arm a slope is
    /// nearly zero, and asks for a move without end.
    fn raise_as_trusted(
        &self,
        sizes: &mut M::Wide,
        knot: &Knot<M, P>,
        wish: M::Wide,
        promise: M::T,
        change: impl Fn(M::T, M::Rows) -> M::T,
    ) -> bool {
        if !largest(wish.flat()).is_finite() {
            return false;
        }
        if !self.model.is_curved(self.plan) {
            raise(sizes.flat_mut(), wish.flat().iter().copied());
            return true;
        }
        // From short to long, since an angle that has turned many times may keep a promise by chance.
        for (tries, share) in TRIED_SHARES.map(M::T::lit).into_iter().enumerate() {
            let mut tried = wish.clone();
            scale(tried.flat_mut(), share);
            let (cost, rows) = self.values_beside(knot, &tried);
            let is_kept = (change(cost, rows) / (share * promise) - M::T::lit(1.0)).abs() < M::T::lit(TRUSTED_ERROR);
            if !is_kept {
                return tries > 0;
            }
            raise(sizes.flat_mut(), tried.flat().iter().copied());
        }
        true
    }

    /// The cost and the rows of a knot that has moved by (δx, δu).
    fn values_beside(&self, knot: &Knot<M, P>, change: &M::Wide) -> (M::T, M::Rows) {
        let state = self.model.displaced(&knot.now.state, &piece(change.flat(), 0, self.states()));
        let mut u = knot.now.u.clone();
        axpy(u.flat_mut(), M::T::lit(1.0), part(change.flat(), self.states()..self.width()));
        let (cost, rows) = self.model.plan_values(self.plan, knot.place.phase(), &state, &u);
        (self.weight(knot.place.phase()) * cost, rows)
    }

    /// A row without a slope still changes with a finite move.
    fn raise_to_curves(&self, scales: &mut Scales<M, P>, knot: &Knot<M, P>) {
        let mut change = scales.variables.clone();
        scale(change.flat_mut(), M::T::lit(LEAST_SHARE));
        let (_, beside) = self.values_beside(knot, &change);
        let rows = if knot.place == Place::Last { &mut scales.last } else { &mut scales.running };
        let changes = beside.flat().iter().zip(knot.now.rows.flat()).map(|(&beside, &here)| beside - here);
        raise(rows.flat_mut(), changes.map(|change| if change.is_finite() { change } else { M::T::lit(0.0) }));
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
        if self.model.is_curved(self.plan) {
            // One of each phase.
            knots.iter().rev().take(2).for_each(|knot| self.raise_to_curves(&mut scales, knot));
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
