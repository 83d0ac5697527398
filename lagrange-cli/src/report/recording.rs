//! What is kept of a run for its pictures.

use lagrange_loaded::Mechanism;
use lagrange_loaded::internal::{Interface, Kind, Role, State, Vector};
use lagrange_runtime::Reaction;

use crate::run::{Columns, Moment, Panel};

/// However long the run is, a recording holds about so many numbers at most, or else so many frames.
const MOST_NUMBERS: usize = 1_000_000;
const ROOM_IN_ANY_CASE: usize = 2_400;
/// A run that can be repeated gets at least so many frames, and so many in a second, as far as there is room.
const WANTED_FRAMES: f64 = 3_000.0;
const FRAMES_PER_SECOND: f64 = 50.0;
/// Frames are too far apart if more than this share of them leap by this share of the whole range.
const OFTEN: f64 = 0.05;
const LEAP: f64 = 0.25;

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
    /// The frames that it can hold.
    room: usize,
    /// One in this many samples is kept.
    stride: usize,
    seen: usize,
    /// The newest sample, if it was not kept. The end of a run always shows.
    skipped: Option<Skipped>,
}

/// Against the widest range of any, so that one that is only rounding does not count.
fn often_leaps(all: &[Vec<f64>]) -> bool {
    let range = |series: &Vec<f64>| {
        let values = series.iter().copied();
        values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
    };
    let least = LEAP * all.iter().map(range).fold(0.0, f64::max);
    all.iter().any(|series| {
        let leaps = series.windows(2).filter(|pair| (pair[1] - pair[0]).abs() > least);
        leaps.count() as f64 > OFTEN * series.len() as f64
    })
}

impl Recording {
    pub fn new(model: &Interface) -> Self {
        let columns = Columns::new(model);
        let each = columns.names.len() + model.drawings.iter().map(|drawing| drawing.values).sum::<usize>();
        let room = ROOM_IN_ANY_CASE.max(MOST_NUMBERS / each);
        Self { columns, frames: Vec::new(), room, stride: 1, seen: 0, skipped: None }
    }

    /// A round time between frames for a run of this length.
    pub fn interval_for(&self, duration: f64) -> f64 {
        let wanted = (duration / WANTED_FRAMES).min(1.0 / FRAMES_PER_SECOND);
        let least = duration / self.room as f64;
        let power = 10_f64.powf(wanted.max(least).log10().floor());
        let round = [1.0, 2.0, 5.0, 10.0, 20.0].map(|digit| digit * power);
        let fitting = round.into_iter().filter(|&interval| interval > least);
        fitting.reduce(|shorter, longer| if longer <= wanted { longer } else { shorter }).unwrap_or(duration)
    }

    /// The mean time between its frames.
    pub fn interval(&self) -> f64 {
        let [first, last] = [self.frames.first(), self.frames.last()].map(|end| end.map_or(0.0, |end| end.row[0]));
        (last - first) / (self.frames.len() - 1) as f64
    }

    /// Whether the velocities or the drawings often leap from one frame to the next.
    pub fn is_coarse(&self, model: &Interface) -> bool {
        let velocities = self.columns.of(Panel::Velocities).into_iter().map(|at| self.column(at).collect());
        // The force of an impact does leap.
        let shapes = model.drawings.iter().flat_map(|drawing| std::iter::repeat_n(drawing.shape, drawing.values));
        let places = shapes.enumerate().filter(|(_, shape)| !["force", "arrow"].contains(shape));
        let drawn = places.map(|(at, _)| self.frames.iter().map(|frame| frame.drawn[at]).collect());
        often_leaps(&Vec::from_iter(velocities)) || often_leaps(&Vec::from_iter(drawn))
    }

    /// Of a whole table of all columns. `reactions` has the entries of each row's reactions, or nothing.
    pub fn of_rows(model: &Mechanism, rows: &[f64], reactions: &[f64]) -> Self {
        let empty = Self::new(model.interface());
        let columns = &empty.columns;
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
        let stride = rows.len().div_ceil(empty.room);
        let kept = (0..rows.len()).filter(|&at| at.is_multiple_of(stride) || at + 1 == rows.len());
        Self { frames: kept.map(frame).collect(), ..empty }
    }

    pub fn add(&mut self, model: &Mechanism, Moment { state, u, reactions, .. }: Moment, row: Vec<f64>) {
        self.skipped = Some(Skipped { state: state.clone(), u: u.clone(), reactions: reactions.to_vec(), row });
        if self.seen.is_multiple_of(self.stride) {
            self.finish(model);
        }
        self.seen += 1;
        if self.frames.len() > self.room {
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
