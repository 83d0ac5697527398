//! From a model, a plan and a request to the motion that is best, and its rows.

use lagrange_core::Error;
use lagrange_core::internal::{Kind, Role};
use lagrange_runtime::internal::{Phase, Plan, planner};
use lagrange_runtime::plan::{Miss, Planner, Solved, Unplanned};
use lagrange_runtime::{Dynamics, Explicit, Model};

use crate::columns::Moment;
use crate::explain::Warning;
use crate::mechanism::{Mechanism, State, Vector};
use crate::names::find;
use crate::request::RunRequest;

/// The numbers that a planner may keep, about: a few gigabytes.
const MOST_NUMBERS: f64 = 3e8;
/// A picture has at least this many moments, so that it shows the motion within each step.
const FEWEST_MOMENTS: usize = 300;
/// Errors of the steps are told from this share of the motion on.
const NOTICED: f64 = 0.02;

/// A plan's solver, and which plan that is.
#[derive(Clone)]
pub struct Planned {
    /// It holds the model with the plan's params.
    pub planner: Planner<Mechanism>,
    scenario: usize,
}

/// What a running inequality allows, for a plot.
#[derive(Clone)]
pub struct Bound {
    /// Its comparison.
    pub text: String,
    /// The column of a table that it bounds. Without one, the values are its margin, which must not be negative.
    pub column: Option<usize>,
    /// Times and values.
    pub points: Vec<[f64; 2]>,
}

impl Mechanism {
    /// The solver of the plan of this name.
    ///
    /// # Errors
    ///
    /// If there is none, a param has no value, or its start misses a constraint.
    pub fn plan(&self, name: &str) -> Result<Planner<Self>, Error> {
        Ok(self.planned(&RunRequest { scenario: Some(name.into()), ..RunRequest::default() })?.planner)
    }

    /// The plan that a request names as its scenario, or else the first.
    #[doc(hidden)]
    pub fn planned(&self, request: &RunRequest) -> Result<Planned, Error> {
        let names = self.interface().scenario_names(true);
        if names.is_empty() {
            let help = "add one, as in `plan move { duration 2; cost push^2; final require x == 1; }`";
            return Err(Error::advised("the model has no plan", help));
        }
        if request.point.u.is_some() {
            return Err(Error::advised("a plan finds its inputs", "give a first guess with `control` in the plan"));
        }
        let number =
            request.scenario.as_ref().map_or(Ok(0), |name| find(&names, name, "plan").map(|found| found[0]))?;
        let at = self.interface().scenarios.len() - names.len() + number;
        let (model, stated, start) = self.setting_out(&request.point, Some(at))?;
        let of_plan =
            [Role::RunningValues, Role::FinalValues, Role::RunningTerms, Role::FinalTerms].map(|role| role(at));
        model.prepare(&[&of_plan[..], &[Role::ForwardDynamics, Role::Linearize]].concat())?;

        let steps = request.steps.map_or(self.plan_at(at).steps, |steps| steps as usize);
        let width = (self.interface().count(Kind::Probe) + self.plan_at(at).most_rows()) as f64;
        if steps as f64 * (3.0 * width * width + 100.0) > MOST_NUMBERS {
            return Err(Error::advised(format!("{steps} steps of this plan would not fit in memory"), "take fewer"));
        }
        let duration = request.duration.or(stated.duration).unwrap_or(0.0);
        if duration <= 0.0 || !duration.is_finite() {
            let span = self.interface().scenarios[at].span;
            return Err(self.error(
                span,
                format!("the duration of this plan is {duration}"),
                "it must be more than zero",
            ));
        }
        let timing = [duration, 0.0, request.tolerance.or(stated.tolerance).unwrap_or(0.0)];
        Ok(Planned { planner: planner(model, at, start, steps, &timing), scenario: at })
    }
}

impl Planned {
    /// Such as `plan up`.
    pub fn title(&self) -> String {
        self.planner.model().interface().scenarios[self.scenario].title()
    }

    /// Since this is not generic, the solver is compiled here, once.
    ///
    /// # Errors
    ///
    /// At the `require` that is at fault, if one is.
    pub fn solve(&mut self) -> Result<Solved<f64>, Error> {
        self.planner.solve().map_err(|failure| self.explain(failure))
    }

    /// Likewise [`Planner::tick`].
    pub fn tick(&mut self, state: &State) -> Option<Vector> {
        self.planner.tick(state)
    }

    fn explain(&self, failure: Unplanned<f64>) -> Error {
        const GUESS: &str = "give a first guess with `control`";
        let model = self.planner.model();
        let whole = model.interface().scenarios[self.scenario].span;
        let at_its_place = |what: &str, Miss { number, t, by, .. }, help: String| {
            let comparison = &model.plan_at(self.scenario).comparisons[number];
            let message = format!("{what}: `require {}` is missed by {by:.2e} at t = {t:.4}", comparison.text);
            model.error(comparison.span, message, help)
        };
        let smooth = format!(
            "costs and forces must have no kink, a cost needs a least value, and the steps must be short; or {GUESS}"
        );
        match failure {
            Unplanned::Unmet(miss) => at_its_place(
                "no motion was found that meets the plan",
                miss,
                format!("allow more time, or loosen this or the other bounds; if there is such a motion, {GUESS}"),
            ),
            Unplanned::Unsettled(Some(miss)) => at_its_place("the search did not converge", miss, smooth),
            Unplanned::Unsettled(None) => {
                model.error(whole, failure.to_string(), format!("{smooth}, or a looser `tolerance`"))
            }
            _ => model.error(whole, failure.to_string(), format!("look for a root or a division at zero, or {GUESS}")),
        }
    }

    /// For a plan whose steps are so long that it has found a motion of RK4, and not of the model.
    pub fn coarse_steps(&self) -> Option<Warning> {
        let model = self.planner.model();
        let start = self.planner.states().next()?;
        let (mut moved, mut errors) =
            (Vector::zeros(model.layout().tangent()), Vector::zeros(model.layout().tangent()));
        for ((state, u), end) in self.knots().zip(self.planner.states().skip(1)) {
            let half = |from: &State| model.step(Explicit::Rk4, from, u, (end.t - state.t) / 2.0);
            errors += model.difference(&half(&half(state)), end).abs();
            moved = moved.sup(&model.difference(end, start).abs());
        }
        let least = NOTICED * moved.amax();
        let share = errors.zip_map(&moved, |error, moved| error / moved.max(least)).amax();
        (share > NOTICED).then(|| {
            let message = format!("the steps are long: their errors add up to {:.0}% of the motion", 100.0 * share);
            Warning::new(Some(model.interface().scenarios[self.scenario].span), message, "take more `steps`")
        })
    }

    /// Each state with the inputs that are held from it on. The last has those of the last step.
    fn knots(&self) -> impl Iterator<Item = (&State, &Vector)> {
        let inputs = self.planner.inputs().chain(self.planner.inputs().next_back());
        self.planner.states().zip(inputs)
    }

    /// The start of each step and the end, as the rows of a table.
    pub fn rows(&self, visit: impl FnMut(Moment)) {
        self.moments(1, false, visit);
    }

    /// For a picture: also moments within each step, and its end with the inputs that were held until then.
    pub fn frames(&self, visit: impl FnMut(Moment)) {
        self.moments(FEWEST_MOMENTS.div_ceil(self.planner.inputs().len()), true, visit);
    }

    fn moments(&self, parts: usize, has_ends: bool, mut visit: impl FnMut(Moment)) {
        let model = self.planner.model();
        let mut work = 0.0;
        for ((state, u), end) in self.knots().zip(self.planner.states().skip(1)) {
            let within = |time: f64| model.step(Explicit::Rk4, state, u, time);
            // By Simpson's rule.
            let work_until = |time: f64| {
                let [first, middle, last] = [0.0, time / 2.0, time].map(|time| model.power(&within(time), u));
                work + time * (first + 4.0 * middle + last) / 6.0
            };
            let h = end.t - state.t;
            for time in (0..parts).map(|part| h * part as f64 / parts as f64) {
                visit(Moment { state: &within(time), u, work: work_until(time), reactions: &[] });
            }
            work = work_until(h);
            if has_ends || self.planner.states().next_back() == Some(end) {
                visit(Moment { state: end, u, work, reactions: &[] });
            }
        }
    }

    /// One for each row that bounds a variable, and one for each other comparison.
    pub fn bounds(&self) -> Vec<Bound> {
        let model = self.planner.model();
        let plan = model.plan_at(self.scenario);
        let terms = |(state, u)| (state, u, model.plan_terms(self.scenario, Phase::Running, state, u));
        let knots = Vec::from_iter(self.knots().map(terms));
        let mut bounds = Vec::new();
        let mut margins = std::collections::BTreeMap::<usize, Vec<[f64; 2]>>::new();
        let mut first_slope = 0;
        for (at, row) in plan.rows[0].iter().enumerate() {
            let slope = first_slope;
            first_slope += row.columns.len();
            if row.is_bound() {
                // A quaternion has one more entry than its turn.
                let earlier = model.interface().free.iter().filter(|body| body.velocities().end <= row.columns.start);
                let place = row.columns.start + earlier.count();
                let points = knots.iter().map(|(state, u, terms)| {
                    let value = [model.state_to_vector(state).as_slice(), u.as_slice()].concat()[place];
                    [state.t, value - terms.rows[at] / terms.slopes[slope]]
                });
                let text = plan.comparisons[row.number].text.clone();
                bounds.push(Bound { text, column: Some(1 + place), points: points.collect() });
            } else if !row.is_equality {
                let unbounded = || knots.iter().map(|(state, ..)| [state.t, f64::INFINITY]).collect();
                for ([_, least], (.., terms)) in
                    margins.entry(row.number).or_insert_with(unbounded).iter_mut().zip(&knots)
                {
                    *least = least.min(-terms.rows[at]);
                }
            }
        }
        let margin =
            |(number, points): (usize, _)| Bound { text: plan.comparisons[number].text.clone(), column: None, points };
        bounds.into_iter().chain(margins.into_iter().map(margin)).collect()
    }
}
