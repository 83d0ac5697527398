//! The adaptive explicit Runge–Kutta methods, and the control of the step that Radau shares.

use super::super::system::{Point, System, slack};
use super::super::{Cause, Controller, Sample};
use super::tableaux::Tableau;
use super::{Reached, Stepper};
use crate::{Dense, Dynamics, Float, Real};

/// The most stages and dense terms of any tableau.
const STAGES: usize = 16;
const TERMS: usize = 7;
/// A run has stalled if this many attempts in a row cover less than [`STALLED`] of the longest step.
const PATIENCE: u32 = 100_000;
const STALLED: f64 = 1e-2;

/// Chooses the length of each attempt from the errors of those before.
pub struct StepSize<T> {
    pub tolerance: T,
    longest: T,
    error_order: T,
    /// Zero before the first step.
    next: T,
    was_rejected: bool,
    pub rejected: u64,
    /// The attempts since the last look at the progress, and the time then.
    watch: (u32, T),
}

impl<T: Float> StepSize<T> {
    pub fn new(tolerance: T, longest: T, error_order: f64) -> Self {
        let zero = T::lit(0.0);
        Self {
            tolerance,
            longest,
            error_order: T::lit(error_order),
            next: zero,
            was_rejected: false,
            rejected: 0,
            watch: (0, zero),
        }
    }

    /// The mean square of `error`, in units of what is allowed between the states `a` and `b`.
    pub fn mean_square(&self, error: &[T], a: &[T], b: &[T]) -> T {
        let scaled = error
            .iter()
            .zip(a.iter().zip(b))
            .map(|(&error, (a, b))| error / (T::lit(1.0) + Float::max(a.abs(), b.abs())));
        scaled.fold(T::lit(0.0), |sum, error| error.mul_add(error, sum))
            / (T::from_index(error.len()) * self.tolerance * self.tolerance)
    }

    /// The end of the next attempt from `t`, where the state is `x` and its rate `rate`.
    pub fn propose(&mut self, t: T, stop: T, x: &[T], rate: &[T]) -> Result<T, Cause> {
        if self.next == T::lit(0.0) {
            // The state should change by about a hundredth. The steps after it grow quickly.
            let speed = self.mean_square(rate, x, x).sqrt() * self.tolerance;
            self.next =
                Float::max(Float::min(T::lit(0.01) / speed, T::lit(0.05) * self.longest), T::lit(16.0) * slack(t));
            self.watch.1 = t;
        }
        self.watch.0 += 1;
        let has_stalled = self.watch.0 == PATIENCE
            && t - core::mem::replace(&mut self.watch, (0, t)).1 < T::lit(STALLED) * self.longest;
        let step = Float::min(self.next, self.longest);
        if has_stalled || step <= slack(t) || step < T::EPSILON * T::EPSILON * self.longest {
            return Err(Cause::StepCollapsed);
        }
        Ok(if t + T::lit(1.01) * step < stop {
            t + step
        } else if t + step >= stop - slack(stop) {
            stop
        } else {
            t + T::lit(0.5) * step
        })
    }

    /// Whether an attempt of length `h` with this error, in units of the tolerance, is kept.
    pub fn accepts(&mut self, h: T, error: T) -> bool {
        let is_kept = error <= T::lit(1.0);
        let ideal =
            if error.is_finite() { T::lit(0.9) * error.pow(-T::lit(1.0) / self.error_order) } else { T::lit(0.0) };
        let next = h * Float::min(Float::max(ideal, T::lit(0.2)), T::lit(if self.was_rejected { 1.0 } else { 8.0 }));
        // A step that was cut short by a stop says little about the next.
        self.next = if is_kept && ideal > T::lit(1.0) { Float::max(next, self.next) } else { next };
        (self.was_rejected, self.rejected) = (!is_kept, self.rejected + u64::from(!is_kept));
        is_kept
    }
}

pub struct Adaptive<M: Dynamics> {
    tableau: &'static Tableau,
    size: StepSize<M::T>,
    rates: [Point<M>; STAGES],
    /// Whether the rate at the end of the last step is that at the start of the next.
    continues: bool,
    /// The last step's time and length, its start and its end.
    span: (M::T, M::T),
    ends: [Point<M>; 2],
    dense: Option<[Point<M>; TERMS]>,
}

impl<M: Dynamics<T: Float>> Adaptive<M> {
    pub fn new(tableau: &'static Tableau, model: &M, tolerance: M::T, longest: M::T) -> Self {
        let zero = M::T::lit(0.0);
        let blank = Point { x: model.state_to_vector(&model.neutral()), work: zero };
        let size = StepSize::new(tolerance, longest, tableau.error_order);
        Self {
            tableau,
            size,
            rates: core::array::from_fn(|_| blank.clone()),
            continues: false,
            span: (zero, zero),
            ends: [blank.clone(), blank],
            dense: None,
        }
    }

    /// `base + h Σ weight × rate`
    #[inline]
    fn combined(&self, mut base: Point<M>, weights: &[f64]) -> Point<M> {
        for (&weight, rate) in weights.iter().zip(&self.rates).filter(|pair| *pair.0 != 0.0) {
            base.add(self.span.1 * M::T::lit(weight), rate);
        }
        base
    }

    /// Evaluates the stages in `rows`, and gives the last one's point.
    fn stages<C: Controller<M>>(&mut self, system: &mut System<M, C>, rows: core::ops::Range<usize>) -> Point<M> {
        let mut point = self.ends[0].clone();
        for row in rows {
            let (fraction, weights) = self.tableau.stages[row];
            point = self.combined(self.ends[0].clone(), weights);
            self.rates[row + 1] = system.rate(self.span.1.mul_add(M::T::lit(fraction), self.span.0), &point);
        }
        point
    }

    fn error(&self) -> M::T {
        let [start, end] = &self.ends;
        let [fine, crude] = self.tableau.errors.map(|weights| {
            self.size.mean_square(self.combined(start.zeroed(), weights).x.flat(), start.x.flat(), end.x.flat())
        });
        let is_sound = crate::model::dense::largest(self.rates[self.tableau.end + 1].x.flat()).is_finite();
        match () {
            () if !is_sound => M::T::lit(f64::NAN),
            () if fine == M::T::lit(0.0) => fine,
            () => fine / crude.mul_add(M::T::lit(0.01), fine).sqrt(),
        }
    }

    /// The terms of y(θ) = y₀ + θ (F₀ + (1 − θ) (F₁ + θ (F₂ + …))). The first three are Hermite's.
    fn dense_terms<C: Controller<M>>(&mut self, system: &mut System<M, C>) -> [Point<M>; TERMS] {
        self.stages(system, self.tableau.end + 1..self.tableau.stages.len());
        let (h, one, [start, end]) = (self.span.1, M::T::lit(1.0), &self.ends);
        let extra =
            |term: usize| term.checked_sub(3).and_then(|row| self.tableau.dense.get(row)).copied().unwrap_or_default();
        let mut terms: [Point<M>; TERMS] = core::array::from_fn(|term| self.combined(start.zeroed(), extra(term)));
        let [change, second, third, ..] = &mut terms;
        change.add(one, end);
        change.add(-one, start);
        second.add(h, &self.rates[0]);
        second.add(-one, change);
        third.add(one, change);
        third.add(-one, second);
        third.add(-h, &self.rates[self.tableau.end + 1]);
        terms
    }
}

impl<M: Dynamics<T: Float>, C: Controller<M>> Stepper<M, C> for Adaptive<M> {
    fn step(&mut self, system: &mut System<M, C>, from: &Sample<M>, stop: M::T) -> Result<Reached<M>, Cause> {
        let t = from.state.t;
        self.ends[0] = Point { x: system.model.state_to_vector(&from.state), work: from.work };
        self.rates[0] =
            if self.continues { self.rates[self.tableau.end + 1].clone() } else { system.rate_at(&from.state) };
        (self.continues, self.dense) = (true, None);
        let mut is_sound = true;
        loop {
            let proposal = self.size.propose(t, stop, self.ends[0].x.flat(), self.rates[0].x.flat());
            let end = proposal.map_err(|cause| if is_sound { cause } else { Cause::NotFinite })?;
            self.span = (t, end - t);
            self.ends[1] = self.stages(system, 0..self.tableau.end + 1);
            let error = self.error();
            if self.size.accepts(end - t, error) {
                return Ok((system.model.state_from_vector(end, &self.ends[1].x), self.ends[1].work));
            }
            is_sound = error.is_finite();
        }
    }

    fn interpolate(&mut self, system: &mut System<M, C>, t: M::T) -> Option<Reached<M>> {
        if self.dense.is_none() {
            self.dense = Some(self.dense_terms(system));
        }
        let (fraction, mut point, mut weight) = ((t - self.span.0) / self.span.1, self.ends[0].clone(), M::T::lit(1.0));
        for (term, factor) in self.dense.iter().flatten().zip([fraction, M::T::lit(1.0) - fraction].into_iter().cycle())
        {
            weight = weight * factor;
            point.add(weight, term);
        }
        Some((system.model.state_from_vector(t, &point.x), point.work))
    }

    fn restart(&mut self) {
        self.continues = false;
    }

    fn rejected(&self) -> u64 {
        self.size.rejected
    }
}
