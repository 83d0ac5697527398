//! The adaptive explicit Runge–Kutta methods.

use super::accuracy::{Accuracy, Attempt};
use super::step_size::StepSize;
use super::stepper::{Reached, Stepper};
use super::tableaux::Tableau;
use crate::model::dense::largest;
use crate::simulate::failure::Cause;
use crate::simulate::outcome::Sample;
use crate::simulate::system::{Point, System};
use crate::{Dense, Dynamics, Float, Real};

/// The most stages and dense terms of any tableau.
const STAGES: usize = 16;
const TERMS: usize = 7;
/// The weight of the cruder error estimate, as in Hairer's DOP853.
const CRUDE_SHARE: f64 = 0.01;

pub struct Adaptive<M: Dynamics> {
    tableau: &'static Tableau,
    size: StepSize<M::T>,
    accuracy: Accuracy<M>,
    rates: [Point<M>; STAGES],
    /// Whether the rate at the end of the last step is that at the start of the next.
    continues: bool,
    /// The last step's time and length, its start and its end.
    t: M::T,
    h: M::T,
    start: Point<M>,
    end: Point<M>,
    dense: Option<[Point<M>; TERMS]>,
}

impl<M: Dynamics<T: Float>> Adaptive<M> {
    pub fn new(tableau: &'static Tableau, model: &M, tolerance: M::T) -> Self {
        let zero = M::T::lit(0.0);
        let blank = Point { x: model.state_to_vector(&model.neutral()), work: zero };
        Self {
            tableau,
            size: StepSize::new(tableau.error_order),
            accuracy: Accuracy::new(model, tolerance),
            rates: core::array::from_fn(|_| blank.clone()),
            continues: false,
            t: zero,
            h: zero,
            start: blank.clone(),
            end: blank,
            dense: None,
        }
    }

    /// `base + h Σ weight × rate`
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn combined(&self, mut base: Point<M>, weights: &[f64]) -> Point<M> {
        for (&weight, rate) in weights.iter().zip(&self.rates).filter(|pair| *pair.0 != 0.0) {
            base.add(self.h * M::T::lit(weight), rate);
        }
        base
    }

    /// Evaluates the stages in `rows`, and gives the last one's point.
    fn stages(&mut self, system: &mut System<M>, rows: core::ops::Range<usize>) -> Point<M> {
        let mut point = self.start.clone();
        for row in rows {
            let (fraction, weights) = self.tableau.stages[row];
            point = self.combined(self.start.clone(), weights);
            self.rates[row + 1] = system.rate(self.h.mul_add(M::T::lit(fraction), self.t), &point);
        }
        point
    }

    /// The error of the last attempt, in units of what is allowed.
    fn error(&mut self, system: &mut System<M>) -> M::T {
        if !largest(self.rates[self.tableau.end + 1].x.flat()).is_finite() {
            return M::T::lit(f64::NAN);
        }
        let [fine, crude] = self.tableau.errors;
        let estimate = |weights| self.combined(self.start.zeroed(), weights).x;
        let fine = estimate(fine);
        let crude = (!crude.is_empty()).then(|| estimate(crude));
        let is_shortest = self.size.is_shortest(system, self.t, self.h);
        let attempt = Attempt { t: self.t, h: self.h, memory: self.h, start: &self.start, end: &self.end, is_shortest };
        self.accuracy.judge(system, &attempt, |accuracy| {
            let fine = accuracy.mean_square(fine.flat());
            let Some(crude) = &crude else { return fine.sqrt() };
            let tempered = accuracy.mean_square(crude.flat()).mul_add(M::T::lit(CRUDE_SHARE), fine);
            if fine == M::T::lit(0.0) { fine } else { fine / tempered.sqrt() }
        })
    }

    /// The terms of y(θ) = y₀ + θ (F₀ + (1 − θ) (F₁ + θ (F₂ + …))). The first three are Hermite's.
    fn dense_terms(&mut self, system: &mut System<M>) -> [Point<M>; TERMS] {
        self.stages(system, self.tableau.end + 1..self.tableau.stages.len());
        let Self { h, ref start, ref end, .. } = *self;
        let one = M::T::lit(1.0);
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

impl<M: Dynamics<T: Float>> Stepper<M> for Adaptive<M> {
    fn step(&mut self, system: &mut System<M>, from: &Sample<M>, stop: M::T) -> Result<Reached<M>, Cause> {
        let t = from.state.t;
        self.start = Point { x: system.model.state_to_vector(&from.state), work: from.work };
        self.rates[0] =
            if self.continues { self.rates[self.tableau.end + 1].clone() } else { system.rate_at(&from.state) };
        self.continues = true;
        self.dense = None;
        loop {
            let end = self.size.propose(system, t, stop, &self.start, &self.rates[0])?;
            self.t = t;
            self.h = end - t;
            self.end = self.stages(system, 0..self.tableau.end + 1);
            let error = self.error(system);
            if self.size.accepts(self.h, error) {
                return Ok((system.model.state_from_vector(end, &self.end.x), self.end.work));
            }
        }
    }

    fn interpolate(&mut self, system: &mut System<M>, t: M::T) -> Option<Reached<M>> {
        if self.dense.is_none() {
            self.dense = Some(self.dense_terms(system));
        }
        let fraction = (t - self.t) / self.h;
        let mut point = self.start.clone();
        let mut weight = M::T::lit(1.0);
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

    fn natural_step(&self) -> M::T {
        self.size.next
    }

    fn met_undefined(&self) -> bool {
        self.size.met_undefined
    }

    fn rejected(&self) -> u64 {
        self.size.rejected
    }
}
