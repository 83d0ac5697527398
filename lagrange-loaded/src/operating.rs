//! The work at one operating point: finding it, its linear model, and a regulator.

use lagrange_core::Error;
use lagrange_core::internal::{Kind, Role};
use lagrange_runtime::analysis::{self, LinearModel};
use lagrange_runtime::nalgebra::{Complex, DMatrix};

use crate::doubts::Point;
use crate::explain::Warning;
use crate::mechanism::{Mechanism, State, Vector};
use crate::names::{Setting, find, freedom_names, listed};
use crate::request::PointRequest;

/// Takes each warning as it arises, since an error may follow.
pub type Warn<'a> = &'a mut dyn FnMut(Warning);

/// What the state of a request is taken for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sought {
    /// An equilibrium as it is.
    Given,
    /// A guess of one.
    Equilibrium,
    /// The start of a motion.
    Motion,
}

/// A state and inputs to work at.
pub struct OperatingPoint {
    /// With the params of the request.
    pub model: Mechanism,
    /// It meets the constraints.
    pub state: State,
    /// The inputs.
    pub u: Vector,
    /// Whether rates need no warning: a search has left them, or they are meant.
    may_move: bool,
}

/// A linear model with the names of its variables.
pub struct NamedLinearModel {
    /// In independent coordinates.
    pub linear: LinearModel,
    /// Of the rows of A.
    pub states: Vec<String>,
    /// Of the columns of B.
    pub inputs: Vec<String>,
}

/// The result of LQR.
pub struct Regulator {
    /// K of u = u₀ − K δx.
    pub gain: DMatrix<f64>,
    /// Of A − B K.
    pub closed_loop_eigenvalues: Vec<Complex<f64>>,
}

pub(crate) fn plain(error: analysis::Error) -> Error {
    Error::plain(error.to_string())
}

impl Mechanism {
    fn coordinates(&self, wanted: &[String]) -> Result<Vec<usize>, Error> {
        let names = freedom_names(self.interface());
        Ok(wanted.iter().map(|name| find(&names, name.trim(), "coordinate")).collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// The point of a request; or the trim from there that holds some coordinates; or the equilibrium.
    #[doc(hidden)]
    pub fn operating_point(
        &self,
        request: &PointRequest,
        hold: &[String],
        sought: Sought,
        warn: Warn,
    ) -> Result<OperatingPoint, Error> {
        self.require_dynamics()?;
        let (model, start, u) = request.resolve(self)?;
        model.sign_warnings().for_each(&mut *warn);
        model.prepare(&[Role::Linearize])?;
        let searches = sought == Sought::Equilibrium || !hold.is_empty();
        let is_assembled = !searches || !request.guess.is_empty();
        let state = if is_assembled { model.assembled(&start.state, &start.guessed)? } else { start.state };
        let guess = state.clone();
        let found = match () {
            () if !hold.is_empty() => analysis::trim(&model, &state, &u, &model.coordinates(hold)?),
            () if searches => analysis::equilibrium(&model, &state, &u).map(|state| (state, u)),
            () => Ok((state, u)),
        };
        let (state, u) = found.map_err(|error| {
            let help = "start nearer with `--q`, or let `--hold` solve for the inputs";
            Error::advised(format!("no equilibrium was found: {error}"), help)
        })?;
        let point = Point { model: &model, state: &state, u: &u };
        let of_time = point.time_dependence().filter(|_| sought != Sought::Motion);
        let doubts = point.contradiction().into_iter().chain(point.contacts(&guess)).chain(of_time);
        doubts.chain(model.friction_warning()).for_each(warn);
        Ok(OperatingPoint { model, state, u, may_move: searches || sought == Sought::Motion })
    }

    /// The least inputs that give the named coordinates these accelerations.
    #[doc(hidden)]
    pub fn inputs_for(&self, state: &State, accelerations: &[Setting]) -> Result<Vector, Error> {
        let names = freedom_names(self.interface());
        let mut values = vec![0.0; names.len()];
        let mut places = Vec::new();
        for wanted in accelerations {
            places.extend(wanted.apply(&names, "coordinate", &mut values)?);
        }
        let wanted: Vec<(usize, f64)> = places.into_iter().map(|at| (at, values[at])).collect();
        analysis::inputs_for(self, state, &wanted)
            .map_err(|error| Error::plain(format!("no inputs give that motion: {error}")))
    }
}

impl OperatingPoint {
    /// With the `independent` coordinates first, and with none but those of `only` if that has any.
    ///
    /// # Errors
    ///
    /// If a name is no coordinate, or those named do not serve.
    pub fn linear_model(&self, independent: &[String], only: &[String], warn: Warn) -> Result<NamedLinearModel, Error> {
        let Self { model, state, u, may_move } = self;
        let only = model.coordinates(only)?;
        let written = model.interface();
        let freedoms = freedom_names(written);
        let named = [model.coordinates(independent)?, only.clone()].concat();
        let linear = LinearModel::new(model, state, u, &named)
            .and_then(|linear| if only.is_empty() { Ok(linear) } else { linear.only(&only) });
        let linear = linear.map_err(|error| match error {
            analysis::Error::Dependent(at) => Error::plain(format!(
                "`{}` is not independent: the constraints tie it to the coordinates named before it",
                freedoms[at]
            )),
            error => plain(error),
        })?;
        if linear.imbalance > 0.0 && !may_move {
            let message = format!("this is no equilibrium: an acceleration or a rate is {:.2e}", linear.imbalance);
            warn(Warning::new(None, message, "`--equilibrium` or `--hold` finds one"));
        }
        let all = [freedoms, written.names(Kind::Velocity), written.names(Kind::State)].concat();
        let states = linear.states.iter().map(|&at| all[at].clone()).collect();
        Ok(NamedLinearModel { linear, states, inputs: model.inputs() })
    }
}

fn weights(flag: &str, given: &[f64], names: &[String]) -> Result<DMatrix<f64>, Error> {
    let n = names.len();
    match given.len() {
        1 => Ok(DMatrix::from_diagonal_element(n, n, given[0])),
        length if length == n => Ok(DMatrix::from_diagonal(&Vector::from_column_slice(given))),
        length if length == n * n => Ok(DMatrix::from_row_slice(n, n, given)),
        length => Err(Error::plain(format!(
            "`--{flag}` has {length} values, but takes 1, {n} or {}, for {}",
            n * n,
            listed(names)
        ))),
    }
}

impl NamedLinearModel {
    /// Each list of weights has one for all, the diagonal, or the whole matrix by rows. With a `period` the inputs are held.
    ///
    /// # Errors
    ///
    /// If the weights do not fit, or no gain makes the system stable.
    pub fn regulator(&self, of_states: &[f64], of_inputs: &[f64], period: Option<f64>) -> Result<Regulator, Error> {
        let q = weights("Q", of_states, &self.states)?;
        let r = weights("R", of_inputs, &self.inputs)?;
        let mut closed = self.linear.clone();
        if let Some(period) = period {
            (closed.a, closed.b) = closed.sampled(period);
        }
        let solve = if period.is_some() { analysis::discrete_lqr } else { analysis::lqr };
        let gain = solve(&closed.a, &closed.b, &q, &r).map_err(plain)?;
        closed.a -= &closed.b * &gain;
        Ok(Regulator { gain, closed_loop_eigenvalues: closed.eigenvalues().map_err(plain)? })
    }
}
