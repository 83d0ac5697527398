//! A run that is carried out on a twin of its model: the same equations, with other types of vector.

use core::ops::ControlFlow;

use super::builder::Simulation;
use super::driver;
use super::failure::Failure;
use super::inputs::Controller;
use super::outcome::{Sample, Summary};
use super::settings::Settings;
use crate::model::dense::{copy, joined};
use crate::{Dense, Dynamics, Float, State};

/// [`Simulation::stream_until`], with `twin` in place of the simulation's model.
///
/// # Errors
///
/// If the run cannot start or go on.
pub fn stream_on<M: Dynamics<T: Float>, N: Dynamics<T = M::T>, C: Controller<N>>(
    simulation: Simulation<M, C>,
    twin: N,
    observe: &mut dyn FnMut(&Sample<M>) -> ControlFlow<()>,
) -> Result<Summary<M>, Failure> {
    let Simulation { settings, mut controller } = simulation;
    let Settings {
        start,
        guessed,
        periods,
        duration,
        method,
        step,
        tolerance,
        interval,
        scenario,
        has_closure,
        has_reactions,
        ..
    } = settings;
    let settings = Settings {
        model: twin,
        start: State {
            t: start.t,
            q: joined([start.q.flat()]),
            qd: joined([start.qd.flat()]),
            z: joined([start.z.flat()]),
        },
        guessed: joined([guessed.flat()]),
        periods: joined([periods.flat()]),
        duration,
        method,
        step,
        tolerance,
        interval,
        scenario,
        has_closure,
        has_reactions,
    };
    let mut own = Sample { work: start.t, state: start, u: periods, event: None, reactions: alloc::vec::Vec::new() };
    let summary = driver::run(&settings, &mut controller, &mut |sample| {
        overwrite(&mut own, sample);
        observe(&own)
    })?;
    let Summary { end, events, steps, rejected, evaluations, energy_balance, doubts } = summary;
    overwrite(&mut own, &end);
    Ok(Summary { end: own, events, steps, rejected, evaluations, energy_balance, doubts })
}

fn overwrite<M: Dynamics, N: Dynamics<T = M::T>>(own: &mut Sample<M>, sample: &Sample<N>) {
    let Sample { state, u, work, event, reactions } = sample;
    own.state.t = state.t;
    copy(own.state.q.flat_mut(), 0, state.q.flat());
    copy(own.state.qd.flat_mut(), 0, state.qd.flat());
    copy(own.state.z.flat_mut(), 0, state.z.flat());
    copy(own.u.flat_mut(), 0, u.flat());
    own.work = *work;
    own.event = *event;
    own.reactions.clone_from(reactions);
}
