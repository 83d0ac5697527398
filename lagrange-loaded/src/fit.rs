//! Fits a loaded model to a log: chooses the way, and says in the model's names what was done.

use std::ops::ControlFlow;

use lagrange_core::Error;
use lagrange_core::internal::robot::{FileParam, Property};
use lagrange_core::internal::{Kind, Role};
use lagrange_runtime::Model;
use lagrange_runtime::analysis::{Fit, Linear, Log, Repair, fit_observed, regress};

use crate::explain::Warning;
use crate::mechanism::{Mechanism, State, Vector};
use crate::names::{find, freedom_names, listed};

/// Residuals that are more alike than this are no noise.
const CORRELATED: f64 = 0.5;
/// A shorter log has no room for the filters of a regression.
const FEWEST_FILTERED: usize = 150;
const ADVICE: &str = "start nearer with `--set`, fit fewer params, or log more often";

/// A fit, with the names of its parts.
pub struct Fitted {
    /// What the runtime gives.
    pub fit: Fit<Mechanism>,
    /// The places of the fitted params, in the order of the deviations.
    pub places: Vec<usize>,
    /// What each residual is of. A regression has that of the force on the coordinate.
    pub channels: Vec<String>,
    /// Whether it went by the regressor, and not by simulating.
    pub is_regression: bool,
}

impl Mechanism {
    /// Fits the params with these names, or without any all, to rows in which NaN stands for what is not measured.
    /// `observe` is called now and then, and can end the search.
    #[doc(hidden)]
    pub fn fit(
        &self,
        rows: Vec<(State, Vector)>,
        names: &[String],
        observe: impl FnMut() -> ControlFlow<()>,
    ) -> Result<Fitted, Error> {
        let all = self.params();
        let named = names.iter().map(|name| find(&all, name.trim(), "param")).collect::<Result<Vec<_>, _>>()?.concat();
        let mut places = if named.is_empty() { (0..all.len()).collect() } else { named };
        let has_positions =
            (0..self.layout().positions).all(|at| rows.iter().any(|(state, _)| state.q[at].is_finite()));
        let linear = self.linear(&places).filter(|_| has_positions && rows.len() >= FEWEST_FILTERED);

        let log = Log::new(rows);
        let fit = match &linear {
            Some(linear) => {
                self.prepare(&[Role::InverseDynamics, Role::RequiredForce])?;
                let regressed = Vec::from_iter(linear.iter().flat_map(|param| param.places()));
                places.sort_by_key(|place| regressed.iter().position(|other| other == place).unwrap_or(usize::MAX));
                let unknown = |param: &&FileParam| match param.property {
                    Property::Inertial => Linear::Link(param.first),
                    _ => Linear::Coefficient(param.first),
                };
                regress(self, &log, &Vec::from_iter(linear.iter().map(unknown)), observe)
            }
            None => {
                self.prepare(&[Role::ForwardDynamics, Role::StateRate])?;
                fit_observed(self, &log, &places, observe)
            }
        };
        self.failure()?;
        let mut fit = fit.map_err(|error| Error::plain(format!("the fit failed: {error}")))?;
        fit.deviations.resize_vertically_mut(places.len(), f64::INFINITY);
        let names = self.channels();
        let channels = fit.channels.iter().map(|&channel| names[channel].clone()).collect();
        Ok(Fitted { fit, places, channels, is_regression: linear.is_some() })
    }

    /// Refuses a model whose params could not be written to a URDF, before the work of a fit.
    #[doc(hidden)]
    pub fn require_urdf(&self) -> Result<(), Error> {
        self.shared.loaded().urdf_with(self.params.as_slice()).map(drop)
    }

    fn channels(&self) -> Vec<String> {
        let interface = self.interface();
        [freedom_names(interface), interface.names(Kind::Velocity), interface.names(Kind::State)].concat()
    }

    /// The links and joint coefficients that `places` are, if they are whole ones of a model that a regression serves.
    /// A link without mass is only a frame, and stays one.
    fn linear(&self, places: &[usize]) -> Option<Vec<&FileParam>> {
        let layout = self.layout();
        let whole =
            self.interface().file_params.iter().filter(|param| param.places().all(|place| places.contains(&place)));
        let is_whole = whole.clone().map(|param| param.places().len()).sum::<usize>() == places.len();
        let is_plain = layout.positions == layout.velocities && layout.holonomic.is_empty() && layout.states == 0;
        let is_driven = layout.inputs >= layout.velocities;
        let own = Vec::from_iter(
            whole.filter(|param| param.property != Property::Inertial || self.params[param.first] > 0.0),
        );
        (is_whole && is_plain && is_driven && !own.is_empty()).then_some(own)
    }

    fn describe(&self, repair: Repair) -> Option<Warning> {
        let channels = self.channels();
        let inputs = self.inputs();
        let message = match repair {
            Repair::Unwrapped { channel, jumps } => {
                format!("`{}` wraps by a whole turn {jumps} time(s), and was unwrapped", channels[channel])
            }
            Repair::Missing { channel, count } => {
                format!("`{}` has {count} missing value(s), which are left out", channels[channel])
            }
            Repair::Wild { channel, count, t } => {
                format!(
                    "`{}` has {count} wild value(s), the first at t = {t}; these outliers are left out",
                    channels[channel]
                )
            }
            Repair::Unmeasured { channel } => {
                let message = format!("`{}` is not measured, so its motion is fitted too", channels[channel]);
                return Some(Warning::note(message, "if the log has it, give its column that name"));
            }
            Repair::MissingInput { input, count } => {
                format!(
                    "`{}` has {count} missing or wild value(s), which are taken from their neighbours",
                    inputs[input]
                )
            }
            Repair::NoisyInput { input, noise } => format!(
                "`{}` looks noisy, by {noise:.1e}; the deviations come from the scatter between parts of the log",
                inputs[input]
            ),
            Repair::Gaps { count } => {
                format!("the log has {count} gap(s) in time or in its inputs; the fit starts anew after each")
            }
            Repair::WildEfforts { count } => {
                format!(
                    "{count} short stretch(es) of the efforts are far from what the rest says; these outliers are left out"
                )
            }
            _ => return None,
        };
        Some(Warning::note(message, ""))
    }
}

impl Fitted {
    /// The names of each group of params that the log cannot tell apart.
    pub fn confounded(&self) -> Vec<Vec<String>> {
        let names = self.fit.model.params();
        self.fit.confounded.iter().map(|group| group.iter().map(|&at| names[at].clone()).collect()).collect()
    }

    /// What was done about the log, and what is doubtful about the result.
    pub fn messages(&self) -> Vec<Warning> {
        let Fit { model, repairs, .. } = &self.fit;
        let mut messages = Vec::from_iter(repairs.iter().filter_map(|&repair| model.describe(repair)));
        let confounded = self.confounded();
        if self.is_regression && !confounded.is_empty() {
            let message = format!("the log tells only combinations of {} of the params", confounded.concat().len());
            let help = "those are the base params; what it cannot tell stays as near to the file's values as it can";
            messages.push(Warning::note(message, help));
        }
        for group in confounded.iter().filter(|_| !self.is_regression) {
            let what = if group.len() == 1 { "says nothing about" } else { "cannot tell apart" };
            messages.push(Warning::new(
                None,
                format!("the log {what} {}", listed(group)),
                "fit fewer params, or log a richer motion",
            ));
        }
        if self.fit.stopped_short && self.fit.has_converged {
            let message = "the fit stopped short of the best params, so these and their deviations are in doubt";
            messages.push(Warning::new(None, message, ADVICE));
        }
        let has_noisy_inputs = repairs.iter().any(|repair| matches!(repair, Repair::NoisyInput { .. }));
        if self.fit.correlation > CORRELATED && !has_noisy_inputs {
            let message = "what is left is no noise, but an error of the model or of the inputs between rows, so the deviations are too small";
            let help = if self.is_regression {
                "`--joint-params` fits damping, dry friction and rotors too"
            } else {
                "look for a force that the model lacks"
            };
            messages.push(Warning::new(None, message, help));
        }
        messages.extend(model.friction_warning());
        messages
    }

    /// Refuses an estimate that is only the best so far.
    ///
    /// # Errors
    ///
    /// If the search did not converge.
    pub fn require_convergence(&self) -> Result<(), Error> {
        let message = "the fit did not converge, so this is only its best estimate";
        if self.fit.has_converged { Ok(()) } else { Err(Error::advised(message, ADVICE)) }
    }

    /// The combinations of params that a log can tell, by their formulas.
    ///
    /// # Errors
    ///
    /// If their derivation passes a limit.
    pub fn base_params(&self) -> Result<Vec<(String, f64)>, Error> {
        let model = &self.fit.model;
        model.prepare(&[Role::BaseParams])?;
        let values = model.results(Role::BaseParams, &model.neutral(), &[], &[]).swap_remove(0);
        Ok(model.shared.loaded().base_names()?.into_iter().zip(values).collect())
    }

    /// The robot's file with the fitted numbers, and a warning of what it cannot hold.
    ///
    /// # Errors
    ///
    /// Unless the fitted params stand for numbers of one URDF, and every link that has changed is possible.
    pub fn urdf(&self) -> Result<(Vec<u8>, Option<Warning>), Error> {
        let model = &self.fit.model;
        let (urdf, changed) = model.shared.loaded().urdf_with(model.params.as_slice())?;
        let rotors = changed.iter().filter(|param| param.property == Property::RotorInertia);
        let flags = Vec::from_iter(
            rotors.map(|rotor| format!("--rotor-inertia {}={:.6e}", rotor.owner, model.params[rotor.first])),
        );
        let message = "a URDF has no place for the inertia of a rotor, so the written one lacks those";
        Ok((
            urdf,
            (!flags.is_empty()).then(|| Warning::new(None, message, format!("load it with `{}`", flags.join(" ")))),
        ))
    }
}
