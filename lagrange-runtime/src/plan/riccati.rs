//! The step that is best for the expansion: Riccati's recursion backwards, and the linear motion forwards.

use super::knot::Knot;
use super::penalty::Penalty;
use super::problem::{Place, Plan, Problem};
use crate::model::dense::{
    add_product, add_to, axpy, columns, columns_mut, copy, dot, entry, part, part_mut, piece, scale,
};
use crate::{Dense, Float, Real};

/// In one step, the force of an inequality and its estimate change by at most this factor.
pub const MOST_GROWTH: f64 = 100.0;

/// q·δ + ½ δ·Q δ, for δ = (δx, δu).
struct Quadratic<M: Plan<P>, const P: usize> {
    gradient: M::Wide,
    hessian: M::Square,
}

/// The same for δx alone, with a constant: the least cost from a knot on.
struct CostToGo<M: Plan<P>, const P: usize> {
    constant: M::T,
    gradient: M::D,
    hessian: M::A,
}

/// What the linear motion says of a whole step.
pub struct Forecast<T> {
    /// Of the merit, by the share of the step.
    pub slope: T,
    /// Σ s |z − ẑ|: how far the estimates are from the forces, as a cost.
    pub imbalance: T,
}

impl<M: Plan<P>, const P: usize> Problem<M, P> {
    /// Gives each knot its policy, and returns the change of the merit that a whole step promises.
    /// `damping` is added to the Hessians' diagonals. `None` if the expansion has no minimum.
    pub fn backward(&self, knots: &mut [Knot<M, P>], penalty: &Penalty<M, P>, damping: &M::Wide) -> Option<M::T> {
        let n = self.states();
        let mut later =
            CostToGo { constant: M::T::lit(0.0), gradient: Dense::zeroed(n, 1), hessian: Dense::zeroed(n, n) };
        for knot in knots.iter_mut().rev() {
            let mut own = self.penalised(knot, penalty, damping);
            if knot.place != Place::Last {
                self.add_later(&mut own, knot, &mut later);
                later.constant = later.constant - self.eliminate_inputs(&mut own, knot)?;
            }
            self.keep_states(&own, &mut later);
        }
        Some(later.constant).filter(|change| change.is_finite())
    }

    /// The change of a knot's inputs that comes nearest to closing its gap, within their bounds.
    pub fn closing_inputs(&self, knot: &mut Knot<M, P>) -> Option<M::Wide> {
        let (n, width) = (self.states(), self.width());
        let mut squares =
            CostToGo::<M, P> { constant: M::T::lit(0.0), gradient: Dense::zeroed(n, 1), hessian: M::A::zeroed(n, n) };
        (0..n).for_each(|at| add_to(squares.hessian.flat_mut(), at * (n + 1), M::T::lit(1.0)));
        let mut own = Quadratic::<M, P> { gradient: self.wide(), hessian: Dense::zeroed(width, width) };
        self.add_later(&mut own, knot, &mut squares);
        // Several inputs may do the same, and one may do nothing.
        for at in (n..width).map(|at| at * (width + 1)) {
            let diagonal = entry(own.hessian.flat(), at);
            add_to(own.hessian.flat_mut(), at, diagonal.select(M::T::EPSILON.sqrt() * diagonal, M::T::lit(1.0)));
        }
        self.eliminate_inputs(&mut own, knot)?;
        let bounded = |input, wanted| self.within_bounds(knot, input, wanted, |_, _| M::T::lit(0.0));
        Some(self.follow(knot, &Dense::zeroed(n, 1), M::T::lit(1.0), bounded))
    }

    /// A knot's own cost, with the penalties of its rows.
    #[inline(always)]
    fn penalised(&self, knot: &Knot<M, P>, penalty: &Penalty<M, P>, damping: &M::Wide) -> Quadratic<M, P> {
        let width = self.width();
        let mut own = Quadratic::<M, P> { gradient: knot.gradient.clone(), hessian: knot.hessian.clone() };
        for (at, &damping) in damping.flat().iter().enumerate() {
            add_to(own.hessian.flat_mut(), at * (width + 1), damping);
        }
        self.for_each_row(
            knot.place,
            #[inline(always)]
            |at, row, slopes| {
                let slopes = part(knot.slopes.flat(), slopes);
                let pressure = penalty.pressure(knot, &knot.now.rows, at, row);
                let stiffness = pressure.stiffness(row, entry(knot.duals.flat(), at));
                axpy(part_mut(own.gradient.flat_mut(), row.columns.clone()), pressure.force, slopes);
                for (column, &slope) in row.columns.clone().zip(slopes) {
                    let places = column * width + row.columns.start..column * width + row.columns.end;
                    axpy(part_mut(own.hessian.flat_mut(), places), stiffness * slope, slopes);
                }
            },
        );
        own
    }

    /// Adds the cost to go from the next knot, at F δ + gap with F = (A, B).
    #[inline(always)]
    fn add_later(&self, own: &mut Quadratic<M, P>, knot: &Knot<M, P>, later: &mut CostToGo<M, P>) {
        let (n, width) = (self.states(), self.width());
        let at_zero = dot(later.gradient.flat(), knot.gap.flat());
        add_product(later.gradient.flat_mut(), later.hessian.flat(), knot.gap.flat());
        later.constant = M::T::lit(0.5).mul_add(at_zero + dot(later.gradient.flat(), knot.gap.flat()), later.constant);

        let mut transposed = M::ByState::zeroed(width, n);
        for (at, row) in columns_mut(transposed.flat_mut(), width).enumerate() {
            let (of_states, of_inputs) = row.split_at_mut_checked(n).unwrap_or_default();
            for (entries, matrix) in [(of_states, knot.a.flat()), (of_inputs, knot.b.flat())] {
                entries.iter_mut().zip(columns(matrix, n)).for_each(|(own, column)| *own = entry(column, at));
            }
        }
        add_product(own.gradient.flat_mut(), transposed.flat(), later.gradient.flat());

        let mut half = M::ByState::zeroed(width, n);
        self.add_products(half.flat_mut(), &transposed, later.hessian.flat());
        let (of_states, of_inputs) = own.hessian.flat_mut().split_at_mut_checked(n * width).unwrap_or_default();
        self.add_products(of_states, &half, knot.a.flat());
        self.add_products(of_inputs, &half, knot.b.flat());
    }

    /// `sum` += `left` `right`
    #[inline(always)]
    fn add_products(&self, sum: &mut [M::T], left: &M::ByState, right: &[M::T]) {
        let mut own = self.wide();
        for (sum, right) in columns_mut(sum, self.width()).zip(columns(right, self.states())) {
            copy(own.flat_mut(), 0, sum);
            add_product(own.flat_mut(), left.flat(), right);
            copy(sum, 0, own.flat());
        }
    }

    /// Minimises over one input after the other, from the last, and returns what that gains.
    #[inline(always)]
    fn eliminate_inputs(&self, own: &mut Quadratic<M, P>, knot: &mut Knot<M, P>) -> Option<M::T> {
        let (n, width) = (self.states(), self.width());
        let mut gain = M::T::lit(0.0);
        let mut factors = self.wide();
        for input in (0..self.inputs()).rev() {
            let at = n + input;
            let (before, rest) = own.hessian.flat_mut().split_at_mut_checked(at * width)?;
            let pivots = part(rest, 0..width);
            let pivot = Some(entry(pivots, at)).filter(|&pivot| pivot > M::T::lit(0.0))?;
            let inverse = M::T::lit(1.0) / pivot;
            copy(factors.flat_mut(), 0, pivots);
            scale(factors.flat_mut(), inverse);
            for (column, &coupling) in columns_mut(before, width).zip(pivots) {
                axpy(column, -coupling, factors.flat());
            }
            let slope = entry(own.gradient.flat(), at);
            axpy(own.gradient.flat_mut(), -slope, factors.flat());
            copy(knot.policy.flat_mut(), input * width, factors.flat());
            copy(knot.offsets.flat_mut(), input, &[slope * inverse]);
            gain = (slope * inverse).mul_add(slope, gain);
        }
        Some(M::T::lit(0.5) * gain)
    }

    /// Rounding leaves a skew part, which unstable dynamics would magnify from knot to knot.
    #[inline(always)]
    fn keep_states(&self, own: &Quadratic<M, P>, later: &mut CostToGo<M, P>) {
        let width = self.width();
        let whole = own.hessian.flat();
        copy(later.gradient.flat_mut(), 0, own.gradient.flat());
        for (j, column) in columns_mut(later.hessian.flat_mut(), self.states()).enumerate() {
            for (i, own) in column.iter_mut().enumerate() {
                *own = M::T::lit(0.5) * (entry(whole, j * width + i) + entry(whole, i * width + j));
            }
        }
    }

    /// (δx, δu) by a knot's policy, with `share` of its offsets. `limit` may cut the change of an input short.
    #[inline(always)]
    pub fn follow(&self, knot: &Knot<M, P>, dx: &M::D, share: M::T, limit: impl Fn(usize, M::T) -> M::T) -> M::Wide {
        let mut change: M::Wide = piece(dx.flat(), 0, self.width());
        if knot.place == Place::Last {
            return change;
        }
        for (input, (factors, &offset)) in
            columns(knot.policy.flat(), self.width()).zip(knot.offsets.flat()).enumerate()
        {
            // This input's own entry and the later ones are still zero.
            let wanted = -share.mul_add(offset, dot(factors, change.flat()));
            copy(change.flat_mut(), self.states() + input, &[limit(input, wanted)]);
        }
        change
    }

    /// δx at the next knot.
    #[inline(always)]
    pub fn advance(&self, knot: &Knot<M, P>, change: &M::Wide) -> M::D {
        let mut next = knot.gap.clone();
        add_product(next.flat_mut(), knot.a.flat(), change.flat());
        add_product(next.flat_mut(), knot.b.flat(), part(change.flat(), self.states()..self.width()));
        next
    }

    /// Follows the policies in the linear dynamics.
    pub fn forward(&self, knots: &mut [Knot<M, P>], penalty: &Penalty<M, P>) -> Forecast<M::T> {
        let mut forecast = Forecast { slope: M::T::lit(0.0), imbalance: M::T::lit(0.0) };
        let mut dx = M::D::zeroed(self.states(), 1);
        for knot in knots {
            let change = self.follow(knot, &dx, M::T::lit(1.0), |_, wanted| wanted);
            self.foresee(knot, penalty, &change, &mut forecast);
            dx = self.advance(knot, &change);
        }
        forecast
    }

    /// Sets the next duals of a knot that moves by `change`.
    #[inline(always)]
    pub fn foresee(&self, knot: &mut Knot<M, P>, penalty: &Penalty<M, P>, change: &M::Wide, sums: &mut Forecast<M::T>) {
        sums.slope = sums.slope + dot(knot.gradient.flat(), change.flat());
        self.for_each_row(
            knot.place,
            #[inline(always)]
            |at, row, slopes| {
                let moved = dot(part(knot.slopes.flat(), slopes), part(change.flat(), row.columns.clone()));
                let pressure = penalty.pressure(knot, &knot.now.rows, at, row);
                let dual = entry(knot.duals.flat(), at);
                let next = pressure.stiffness(row, dual).mul_add(moved, pressure.force);
                let least = Float::min(dual, pressure.force) * M::T::lit(1.0 / MOST_GROWTH);
                copy(knot.next_duals.flat_mut(), at, &[if row.is_equality { next } else { Float::max(next, least) }]);
                sums.slope = pressure.force.mul_add(moved, sums.slope);
                sums.imbalance = pressure.slack.mul_add((dual - pressure.force).abs(), sums.imbalance);
            },
        );
    }
}
