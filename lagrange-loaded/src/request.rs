//! What a user asks of one state, and of a run. All that is left out has its default.

#![allow(missing_docs, reason = "each field is the flag of that name, which the program's help explains")]

use lagrange_core::Error;
use lagrange_core::internal::Kind;
use lagrange_runtime::Model;

use crate::mechanism::{Mechanism, State, Vector};
use crate::names::{Setting, listed, state_names};

#[derive(Clone, Default)]
pub struct PointRequest {
    pub q: Option<Vec<f64>>,
    pub qd: Option<Vec<f64>>,
    pub z: Option<Vec<f64>>,
    pub init: Vec<Setting>,
    pub guess: Vec<Setting>,
    pub u: Option<Vec<f64>>,
    pub t: Option<f64>,
    pub set: Vec<Setting>,
}

#[derive(Clone, Default)]
pub struct RunRequest {
    pub scenario: Option<String>,
    pub duration: Option<f64>,
    pub method: Option<String>,
    pub step: Option<f64>,
    pub steps: Option<u64>,
    pub tolerance: Option<f64>,
    pub interval: Option<f64>,
    pub point: PointRequest,
}

/// A state that may still miss the constraints.
#[derive(Clone)]
pub struct Start {
    pub state: State,
    /// The argument of [`assemble`](lagrange_runtime::assemble).
    pub guessed: Vector,
}

impl Start {
    pub(crate) fn new(model: &Mechanism, state: State, guessed: &[usize]) -> Self {
        let length = model.state_to_vector(&state).len();
        Self { state, guessed: Vector::from_fn(length, |at, _| f64::from(guessed.contains(&at))) }
    }
}

fn fill(values: &mut Vector, flag: &str, given: &[f64], names: &[String]) -> Result<(), Error> {
    if given.len() != names.len() {
        let message =
            format!("`--{flag}` has {} value(s), but the model takes {}: {}", given.len(), names.len(), listed(names));
        return Err(Error::plain(message));
    }
    values.copy_from_slice(given);
    Ok(())
}

impl PointRequest {
    /// Whether it speaks of the state or the inputs.
    pub fn is_given(&self) -> bool {
        [&self.q, &self.qd, &self.z, &self.u].iter().any(|list| list.is_some())
            || !self.init.is_empty()
            || !self.guess.is_empty()
    }

    /// The model with the params that it sets, the state, and the inputs.
    pub fn resolve(&self, model: &Mechanism) -> Result<(Mechanism, Start, Vector), Error> {
        let model = model.with_settings(&self.set)?;
        model.require_params()?;
        let start = self.applied_to(&model, Start::new(&model, model.neutral(), &[]))?;
        let u = self.input(&model)?;
        Ok((model, start, u))
    }

    pub(crate) fn applied_to(&self, model: &Mechanism, start: Start) -> Result<Start, Error> {
        let Start { mut state, mut guessed } = start;
        let interface = model.interface();
        let mut first = 0;
        for (values, flag, given, kind) in [
            (&mut state.q, "q", &self.q, Kind::Position),
            (&mut state.qd, "qd", &self.qd, Kind::Velocity),
            (&mut state.z, "z", &self.z, Kind::State),
        ] {
            if let Some(given) = given {
                fill(values, flag, given, &interface.names(kind))?;
                guessed.rows_mut(first, values.len()).fill(0.0);
            }
            first += values.len();
        }
        let names = state_names(interface);
        let mut x = model.state_to_vector(&state);
        for (settings, is_guess) in [(&self.init, false), (&self.guess, true)] {
            for setting in settings {
                let places = setting.apply(&names, "coordinate, velocity or state", x.as_mut_slice())?;
                places.into_iter().for_each(|at| guessed[at] = f64::from(is_guess));
            }
        }
        if let Some(body) = interface.free.iter().find(|body| x.rows_range(body.quaternion()).norm() == 0.0) {
            return Err(Error::advised(format!("the quaternion of `{}` is zero", body.name), "no rotation is 0,0,0,1"));
        }
        Ok(Start { state: model.state_from_vector(self.t.unwrap_or(0.0), &x), guessed })
    }

    pub(crate) fn input(&self, model: &Mechanism) -> Result<Vector, Error> {
        let mut input = model.zero_input();
        self.u.iter().try_for_each(|given| fill(&mut input, "u", given, &model.inputs()))?;
        Ok(input)
    }
}

impl RunRequest {
    /// What it sets, as in `step = 0.2`. The scenario and the method are left to a run's caption.
    pub fn changes(&self) -> Vec<String> {
        let PointRequest { q, qd, z, init, guess, u, t, set } = &self.point;
        let steps = self.steps.map(|steps| steps as f64);
        let numbers = [
            ("t", *t),
            ("duration", self.duration),
            ("step", self.step),
            ("steps", steps),
            ("tolerance", self.tolerance),
        ];
        let lists = [("q", q), ("qd", qd), ("z", z), ("u", u)].map(|(name, values)| (name, values.clone()));
        let others = lists.into_iter().chain(numbers.map(|(name, value)| (name, value.map(|value| vec![value]))));
        let others = others.filter_map(|(name, values)| Some(Setting { name: name.into(), values: values? }));
        let named = [set, init, guess].into_iter().flatten().cloned();
        named.chain(others).map(|setting| setting.to_string()).collect()
    }
}
