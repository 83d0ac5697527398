//! What is kept of a run for its pictures.

use lagrange_loaded::Mechanism;
use lagrange_loaded::internal::{Kind, Role, State, Vector};
use lagrange_runtime::Reaction;

use crate::run::{Columns, Moment, Panel};

/// A recording holds between half of this and this many frames, however long the run is.
const MOST_FRAMES: usize = 2_400;

pub struct Frame {
    pub row: Vec<f64>,
    /// The values of all drawings.
    pub drawn: Vector,
}

struct Skipped {
    state: State,
    u: Vector,
    reactions: Vec<Reaction<f64>>,
    row: Vec<f64>,
}

pub struct Recording {
    pub columns: Columns,
    pub frames: Vec<Frame>,
    /// One in this many samples is kept.
    stride: usize,
    seen: usize,
    /// The newest sample, if it was not kept. The end of a run always shows.
    skipped: Option<Skipped>,
}

impl Recording {
    pub fn new(columns: &Columns) -> Self {
        Self { columns: columns.clone(), frames: Vec::new(), stride: 1, seen: 0, skipped: None }
    }

    /// Of a whole table of all columns. `reactions` has the entries of each row's reactions, or nothing.
    pub fn of_rows(model: &Mechanism, rows: &[f64], reactions: &[f64]) -> Self {
        let columns = Columns::new(model.interface());
        let rows = Vec::from_iter(rows.chunks_exact(columns.names.len()));
        let each = model.interface().count(Kind::Reaction);
        let unknown = vec![f64::NAN; each];
        let frame = |at: usize| {
            let row = rows[at];
            let part = |panel| Vector::from(Vec::from_iter(columns.of(panel).into_iter().map(|column| row[column])));
            let state =
                State { t: row[0], q: part(Panel::Positions), qd: part(Panel::Velocities), z: part(Panel::States) };
            let reactions = reactions.get(at * each..(at + 1) * each).unwrap_or(&unknown);
            let drawn = model.results(Role::Drawings, &state, part(Panel::Inputs).as_slice(), reactions).concat();
            Frame { row: row.to_vec(), drawn: drawn.into() }
        };
        let stride = rows.len().div_ceil(MOST_FRAMES);
        let kept = (0..rows.len()).filter(|&at| at.is_multiple_of(stride) || at + 1 == rows.len());
        Self { frames: kept.map(frame).collect(), ..Self::new(&columns) }
    }

    pub fn add(&mut self, model: &Mechanism, Moment { state, u, reactions, .. }: Moment, row: Vec<f64>) {
        self.skipped = Some(Skipped { state: state.clone(), u: u.clone(), reactions: reactions.to_vec(), row });
        if self.seen.is_multiple_of(self.stride) {
            self.finish(model);
        }
        self.seen += 1;
        if self.frames.len() > MOST_FRAMES {
            self.frames = std::mem::take(&mut self.frames).into_iter().step_by(2).collect();
            self.stride *= 2;
        }
    }

    pub fn finish(&mut self, model: &Mechanism) {
        self.frames.extend(self.skipped.take().map(|Skipped { state, u, reactions, row }| Frame {
            row,
            drawn: model.values_with(Role::Drawings, &state, &u, &reactions),
        }));
    }

    pub fn column(&self, at: usize) -> impl Iterator<Item = f64> {
        self.frames.iter().map(move |frame| frame.row[at])
    }
}
