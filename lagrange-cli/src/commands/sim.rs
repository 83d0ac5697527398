//! `lagrange sim`

use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use lagrange_loaded::Mechanism;
use lagrange_loaded::internal::{Lyapunov, Outside, Ready, stream_until};
use lagrange_runtime::{Sample, Simulation};

use crate::model::ModelFlags;
use crate::output::{self, Destination, file_name};
use crate::report::{PictureFlags, Story, Trace};
use crate::run::{Columns, Drifts, Progress, RunFlags, summary};
use crate::table::Writer;
use crate::terminal;

/// A larger table is taken for a slip in a flag.
const MOST_BYTES: f64 = 20e9;
const BYTES_PER_CELL: f64 = 20.0;

/// A plot has this many points for each step of an adaptive method, and at least so many in all.
const POINTS_PER_STEP: f64 = 12.0;
const FEWEST_POINTS: f64 = 2_000.0;

/// Simulate a scenario, or a run that flags describe
#[derive(Args)]
#[command(after_help = "Examples:
  lagrange sim ball_on_beam.lag --scenario pd --html ball.html
  lagrange sim arm_2r.lag --q 1,0 --method rk4 --step 0.01 --duration 5 --csv run.csv
  lagrange sim double_pendulum.lag --plot portrait.png --x theta1 --columns theta1_dot
  lagrange sim ur5.urdf --inputs torques.csv --columns q --no-header")]
pub struct Sim {
    #[command(flatten)]
    run: RunFlags,
    /// Write the rows to a file [default: standard output, unless there is a picture]
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// The columns, by name or by group: q, qd, z, u, outputs, contacts. The last, `work` and `energy_balance` come only on request
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    columns: Vec<String>,
    /// Write only the rows of the events that have `record`, each with its name, and plot those as points
    #[arg(long)]
    recorded: bool,
    /// Print the largest Lyapunov exponent of the run, in the place of its rows
    #[arg(long)]
    lyapunov: bool,
    /// Leave out the row of names
    #[arg(long)]
    no_header: bool,
    #[command(flatten)]
    pictures: PictureFlags,
    #[command(flatten)]
    model: ModelFlags,
}

impl Sim {
    pub fn run(self) -> Result<()> {
        let model = self.model.moving_mechanism()?;
        output::protect(
            model.sources().files().chain(self.run.inputs.as_deref()),
            &[&self.pictures.paths()[..], &[self.csv.as_deref()]].concat(),
        )?;
        let playback = self.run.playback(&model)?;
        let columns = Columns::new(model.interface());
        let request = self.run.request();
        let outside = Outside { playback: playback.as_ref(), ..Outside::default() };
        let ready = model.ready(&request, model.scenario_of(&request, outside.has_inputs())?, outside)?;
        let model = ready.simulation.model().clone();
        let played = self.run.inputs.iter().map(|path| format!("the inputs of {}", file_name(path)));
        let changes = [self.model.changes(), request.changes(), played.collect()].concat();
        let mut story = Story::new(&model, ready.caption.clone(), changes);
        story.warn(&model, model.sign_warnings().chain(model.output_warning()));
        let chosen = columns.select(&self.columns)?;
        let has_table = self.csv.is_some() || !(self.pictures.is_given() || self.lyapunov);
        if has_table && ready.rows * chosen.len() as f64 * BYTES_PER_CELL > MOST_BYTES {
            bail!(
                "this run would write {:.1e} rows, past the limit of {} GB\nhelp: take a longer `--interval`",
                ready.rows,
                MOST_BYTES / 1e9
            );
        }
        let mut table = has_table.then(|| Destination::open(self.csv.as_deref())).transpose()?.map(Writer::new);
        let mut pictures = self.pictures.open(&model, (!self.columns.is_empty()).then_some(&chosen))?;
        if self.recorded && pictures.trace.is_some() {
            model.require_recorded()?;
        }
        if self.lyapunov {
            let Lyapunov { exponent, halves } =
                model.lyapunov(&request, outside, &mut |warning| terminal::warn(&model, [warning]))?;
            let [first, second] = halves;
            terminal::print(&format!(
                "largest Lyapunov exponent: {exponent:.5} 1/s (in the two halves of the run {first:.5} and {second:.5})"
            ))?;
        }
        let mut drifts = Drifts::new(&model)?;
        let mut progress = Progress::new(ready.simulation.initial_state().t, ready.duration);

        let mut first_energy = None;
        let mut written = Ok(());
        let mut is_unwanted = false;
        let mut simulation = ready.interval.into_iter().fold(ready.simulation.clone(), Simulation::interval);
        if chosen.iter().any(|&at| columns.is_reaction(at)) {
            simulation = simulation.with_reactions();
        }
        let outcome = stream_until(simulation, &mut |sample| {
            let is_first = first_energy.is_none();
            let row = columns.row(&model, sample.into(), &mut first_energy);
            if let Some(table) = &mut table {
                let header = if is_first && !self.no_header {
                    table.row(
                        [],
                        chosen.iter().map(|&at| columns.names[at].as_str()).chain(self.recorded.then_some("event")),
                    )
                } else {
                    Ok(())
                };
                let event = sample
                    .event
                    .map(|at| &model.interface().events[at])
                    .filter(|event| self.recorded && event.is_recorded);
                let is_wanted = !self.recorded || event.is_some();
                written = header.and_then(|()| {
                    if is_wanted {
                        table.row(chosen.iter().map(|&at| row[at]), event.map(|event| event.name.as_str()))
                    } else {
                        Ok(())
                    }
                });
            }
            drifts.add(&model, sample);
            progress.show(sample.state.t);
            is_unwanted = !self.pictures.is_given() && table.as_ref().is_some_and(Writer::is_closed);
            if written.is_ok() && !is_unwanted { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        drop(progress);
        written?;
        if is_unwanted {
            return Ok(());
        }
        // Before the first row nothing is finished, so the files stay as they were.
        if first_energy.is_some() {
            table.map(Writer::finish).transpose()?;
            if let Some(trace) = &mut pictures.trace {
                self.trace(&ready, outcome.as_ref().map_or(usize::MAX, |summary| summary.steps as usize), trace);
            }
            if let Some(recording) = &mut pictures.recording {
                let reached = outcome.as_ref().map_or_else(|failure| failure.t, |summary| summary.end.state.t);
                let covered = reached - ready.simulation.initial_state().t;
                let interval = recording.interval_for(if covered > 0.0 { covered } else { ready.duration });
                repeat(&ready, interval, true, |sample, row| recording.add(&model, sample.into(), row));
            }
            story.end(&model, &outcome);
            pictures.write(&model, &story)?;
        }
        let outcome = outcome.map_err(|failure| model.explain(failure))?;
        model.failure()?;
        terminal::tell(&summary(&model, &outcome, &ready.caption, &drifts));
        Ok(())
    }

    /// Fills the plot of a run that took so many `steps`.
    fn trace(&self, ready: &Ready, steps: usize, trace: &mut Trace) {
        let events = &ready.simulation.model().interface().events;
        let points = (POINTS_PER_STEP * steps as f64).clamp(FEWEST_POINTS, FEWEST_POINTS.max(trace.room() as f64));
        trace.is_dotted = self.recorded;
        let interval = ready.duration / if self.recorded { 1.0 } else { points };
        repeat(ready, interval, trace.reads_reactions(), |sample, row| {
            if !self.recorded || sample.event.is_some_and(|at| events[at].is_recorded) {
                trace.add(&row);
            }
        });
    }
}

/// Runs again for a picture, since the rows of a table may be too few to show the motion. `visit` gets all columns.
fn repeat(ready: &Ready, interval: f64, has_reactions: bool, mut visit: impl FnMut(&Sample<Mechanism>, Vec<f64>)) {
    let model = ready.simulation.model();
    let columns = Columns::new(model.interface());
    let mut simulation = ready.simulation.clone().interval(interval);
    if has_reactions {
        simulation = simulation.with_reactions();
    }
    let mut first_energy = None;
    // It fails where the first run did, which says why.
    _ = stream_until(simulation, &mut |sample| {
        visit(sample, columns.row(model, sample.into(), &mut first_energy));
        ControlFlow::Continue(())
    });
}
