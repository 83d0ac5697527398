//! `lagrange sim`

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use lagrange_core::internal::{Conserved, Interpreted, Loaded, Quantity, Role};
use lagrange_runtime::{Dynamics, Sample, Summary};

use crate::model::ModelFlags;
use crate::report::{PictureFlags, Recording};
use crate::run::{self, Columns, RunFlags};
use crate::table::Writer;
use crate::terminal::{self, Destination};

/// A larger table is taken for a slip in a flag.
const MOST_BYTES: f64 = 20e9;
const BYTES_PER_CELL: f64 = 20.0;
/// A run that ends sooner shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(500);

/// Simulate a scenario, or a run that flags describe
#[derive(Args)]
#[command(after_help = "Examples:
  lagrange sim ball_on_beam.lag --scenario pd --html ball.html
  lagrange sim arm_2r.lag --q 1,0 --method rk4 --step 0.01 --duration 5 --csv run.csv
  lagrange sim ur5.urdf --inputs torques.csv --columns q --no-header")]
pub struct Sim {
    #[command(flatten)]
    run: RunFlags,
    /// Write the rows to a file [default: standard output, unless there is a picture]
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// The columns, by name or by group: q, qd, z, u, outputs. `work` and `energy_balance` come only on request
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    columns: Vec<String>,
    /// Write only the rows of the events that have `record`, each with its name
    #[arg(long)]
    recorded: bool,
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
        let mut loaded = self.model.load_dynamics()?;
        loaded.equations.model.sketch();
        terminal::protect(
            loaded.files().chain(self.run.inputs.as_deref()),
            &[&self.pictures.paths()[..], &[self.csv.as_deref()]].concat(),
        )?;
        let (playback, columns) = (self.run.playback(&loaded)?, Columns::new(&loaded));
        let plan = self.run.plan(
            &loaded,
            &Interpreted::new(&loaded.equations),
            self.run.scenario(&loaded)?,
            playback.as_ref(),
        )?;
        let (model, chosen) = (plan.simulation.model().clone(), columns.select(&self.columns)?);
        let has_table = self.csv.is_some() || !self.pictures.is_given();
        if has_table && plan.rows * chosen.len() as f64 * BYTES_PER_CELL > MOST_BYTES {
            bail!(
                "this run would write {:.1e} rows, past the limit of {} GB\nhelp: take a longer `--interval`",
                plan.rows,
                MOST_BYTES / 1e9
            );
        }
        let mut table = has_table.then(|| Destination::open(self.csv.as_deref())).transpose()?.map(Writer::new);
        let (pictures, mut recording) =
            (self.pictures.open()?, self.pictures.is_given().then(|| Recording::new(&columns)));
        let (mut drifts, mut progress) =
            (Drifts::new(&loaded), Progress::new(plan.simulation.initial_state().t, plan.duration));

        let (mut first_energy, mut written) = (None, Ok(()));
        let outcome = plan.simulation.stream_until(|sample| {
            let is_first = first_energy.is_none();
            let row = columns.row(&model, (&sample.state, &sample.u, sample.work), &mut first_energy);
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
                    .map(|at| &loaded.equations.model.events[at])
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
            recording.iter_mut().for_each(|recording| recording.add(&model, &sample.state, &sample.u, row.clone()));
            drifts.add(&model, sample);
            progress.show(sample.state.t);
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        drop(progress);
        written?;
        // Before the first row nothing is finished, so the files stay as they were.
        if first_energy.is_some() {
            table.map(Writer::finish).transpose()?;
            if let Some(recording) = &mut recording {
                recording.finish(&model);
                pictures.write(&loaded, recording, &plan.caption, (!self.columns.is_empty()).then_some(&chosen))?;
            }
        }
        terminal::tell(&summary(
            &loaded,
            &outcome.map_err(|failure| run::explain(&loaded, failure))?,
            &plan.caption,
            &drifts,
        ));
        Ok(())
    }
}

fn summary(loaded: &Loaded, summary: &Summary<Interpreted>, caption: &str, drifts: &Drifts) -> String {
    let Summary { end, steps, rejected, evaluations, energy_balance, .. } = summary;
    let mut lines = vec![
        format!(
            "{caption}: reached t = {} in {steps} steps ({rejected} rejected), {evaluations} evaluations",
            crate::report::values::rounded(end.state.t, 12)
        ),
        format!(
            "energy balance: {energy_balance:.3e} J (change of energy {:.6e} J, work of the forces {:.6e} J)",
            energy_balance + end.work,
            end.work
        ),
    ];
    let events = &loaded.equations.model.events;
    let stop = end
        .event
        .filter(|&at| events[at].stops)
        .map_or(String::new(), |at| format!(", and `{}` stopped the run", events[at].name));
    lines.extend((!events.is_empty()).then(|| format!("{} events{stop}", summary.events)));
    let conserved = drifts.watched.iter().filter(|watched| !(watched.0.needs_zero_inputs && drifts.had_inputs));
    lines.extend(conserved.map(|(conserved, _, drift)| format!("largest drift of {}: {drift:.3e}", conserved.name)));
    lines.extend(drifts.residual.map(|residual| format!("largest residual of a constraint: {residual:.3e}")));
    lines.join("\n")
}

/// How far the quantities that should stay have moved.
struct Drifts {
    /// Each with its first value and its largest drift.
    watched: Vec<(Conserved, Option<f64>, f64)>,
    had_inputs: bool,
    residual: Option<f64>,
}

impl Drifts {
    fn new(loaded: &Loaded) -> Self {
        let watched =
            loaded.equations.clone().conserved().into_iter().map(|conserved| (conserved, None, 0.0)).collect();
        Self { watched, had_inputs: false, residual: (!loaded.equations.model.constraints.is_empty()).then_some(0.0) }
    }

    fn add(&mut self, model: &Interpreted, Sample { state, u, .. }: &Sample<Interpreted>) {
        self.had_inputs |= u.iter().any(|&input| input != 0.0);
        let momenta = std::cell::LazyCell::new(|| model.values(Role::FieldMomenta, state, u));
        for (conserved, first, drift) in
            self.watched.iter_mut().filter(|watched| !(watched.0.needs_zero_inputs && self.had_inputs))
        {
            let value = match &conserved.quantity {
                Quantity::Energy => model.energy(state, u),
                Quantity::Momentum(weights) => weights.iter().map(|&(at, weight)| weight * momenta[at]).sum(),
            };
            *drift = drift.max((value - *first.get_or_insert(value)).abs());
        }
        self.residual = self.residual.map(|residual| residual.max(model.constraints(state).residuals.amax()));
    }
}

/// A bar that appears once a run has taken a while, and only on a terminal.
struct Progress {
    since: Instant,
    span: (f64, f64),
    bar: Option<ProgressBar>,
}

impl Progress {
    fn new(start: f64, duration: f64) -> Self {
        Self { since: Instant::now(), span: (start, duration), bar: None }
    }

    fn show(&mut self, t: f64) {
        if self.bar.is_some() || self.since.elapsed() > PATIENCE {
            let style = || {
                ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left")
                    .unwrap_or_else(|_| ProgressStyle::default_bar())
            };
            self.bar
                .get_or_insert_with(|| ProgressBar::new(1000).with_style(style()))
                .set_position((1000.0 * (t - self.span.0) / self.span.1) as u64);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
