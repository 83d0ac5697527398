//! A log as it was recorded, and as a fit can use it.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use nalgebra::DMatrix;

use super::signal::{fill, quantile, roughness, spread, unwrap, white_noise, wild};
use crate::analysis::Error;
use crate::analysis::algebra::stored;
use crate::model::layout::Freedom;
use crate::{Dense, Model, StateOf};

/// This share of the steps in time are at most the usual one, and a step of so many usual ones is a gap.
const USUAL: f64 = 0.9;
const GAP: f64 = 8.0;
/// The rows that a stretch between two gaps must have to be of use.
const SHORTEST: usize = 4;
/// Noise on an input counts from this share of its spread on.
const NOISY: f64 = 1e-3;

#[derive(Clone, Debug)]
pub struct Reading<M: Model> {
    pub state: StateOf<M>,
    pub u: M::U,
}

/// Measured states with the inputs that were applied, by rising time. NaN stands for what was not measured.
#[derive(Clone, Debug)]
pub struct Log<M: Model> {
    rows: Vec<Reading<M>>,
}

/// What a fit did about a flaw of its log. A `channel` is an entry of a change of state.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's comment has its fields")]
pub enum Repair {
    /// The channel is an angle that jumped by a whole turn so often, and was made continuous.
    Unwrapped { channel: usize, jumps: usize },
    /// So many of its values were missing, and count for nothing.
    Missing { channel: usize, count: usize },
    /// So many were far from their neighbours, the first at the time `t`, and count for nothing.
    Wild { channel: usize, count: usize, t: f64 },
    /// This coordinate has no sensor, so its motion was fitted too.
    Unmeasured { channel: usize },
    /// So many values of the input were missing, or wild together with a measurement, and were taken from their neighbours.
    MissingInput { input: usize, count: usize },
    /// The input has white noise of this size.
    NoisyInput { input: usize, noise: f64 },
    /// The time has so many gaps, across which nothing is compared.
    Gaps { count: usize },
    /// So many short stretches of a joint's effort were far from what the rest of the log says, and count for nothing.
    WildEfforts { count: usize },
}

/// A log with a value in every place.
#[derive(Clone)]
pub struct Mended<M: Model> {
    pub rows: Vec<Reading<M>>,
    /// By channel and row: whether the value is a measurement.
    pub is_known: DMatrix<bool>,
    /// The rows between the gaps.
    pub stretches: Vec<Range<usize>>,
    pub usual_step: f64,
    pub repairs: Vec<Repair>,
}

/// Entries of the state as one vector, and the channels that they stand for.
struct Sensor {
    entries: Range<usize>,
    channels: Range<usize>,
}

impl<M: Model<T = f64>> Log<M> {
    /// A log of these rows.
    pub fn new(rows: impl IntoIterator<Item = (StateOf<M>, M::U)>) -> Self {
        Self { rows: rows.into_iter().map(|(state, u)| Reading { state, u }).collect() }
    }

    /// Says that the velocities are not measured.
    #[must_use]
    pub fn without_velocities(mut self) -> Self {
        self.rows.iter_mut().for_each(|row| row.state.qd.flat_mut().fill(f64::NAN));
        self
    }

    /// Says that the first-order states are not measured.
    #[must_use]
    pub fn without_states(mut self) -> Self {
        self.rows.iter_mut().for_each(|row| row.state.z.flat_mut().fill(f64::NAN));
        self
    }

    pub(super) fn mended(&self, model: &M) -> Result<Mended<M>, Error> {
        if !self.rows.is_sorted_by_key(|row| row.state.t) {
            return Err(Error::Unfit("the rows of a log must go by rising time"));
        }
        let layout = model.layout();
        let times = Vec::from_iter(self.rows.iter().map(|row| row.state.t));
        let vectors = Vec::from_iter(self.rows.iter().map(|row| model.state_to_vector(&row.state)));
        let neutral = model.state_to_vector(&model.neutral());
        let column = |entry: usize| Vec::from_iter(vectors.iter().map(|x| x.flat()[entry]));
        let mut columns = Vec::from_iter((0..neutral.flat().len()).map(column));
        let mut mended = Mended {
            rows: Vec::new(),
            is_known: DMatrix::from_element(layout.tangent(), times.len(), false),
            stretches: Vec::new(),
            usual_step: quantile(times.windows(2).map(|pair| pair[1] - pair[0]), USUAL),
            repairs: Vec::new(),
        };
        let mut wild_rows = Vec::new();
        for sensor in sensors(model) {
            let own = &mut columns[sensor.entries.clone()];
            wild_rows.extend(mended.read(&sensor, own, &times, layout.velocities));
            for (column, &neutral) in own.iter_mut().zip(&neutral.flat()[sensor.entries]) {
                column.iter_mut().filter(|value| !value.is_finite()).for_each(|value| *value = neutral);
            }
        }
        let mut inputs =
            Vec::from_iter((0..layout.inputs).map(|at| Vec::from_iter(self.rows.iter().map(|row| row.u.flat()[at]))));
        let is_unknown = mended.read_inputs(&mut inputs, &times, &wild_rows);
        let across = |columns: &[Vec<f64>], row: usize| Vec::from_iter(columns.iter().map(|column| column[row]));
        let reading = |row: usize| Reading {
            state: model.state_from_vector(times[row], &stored(&across(&columns, row))),
            u: stored(&across(&inputs, row)),
        };
        mended.rows = (0..times.len()).map(reading).collect();
        mended.cut_at_gaps(&is_unknown);
        Ok(mended)
    }
}

/// A free body's pose is one sensor, and every other entry its own.
fn sensors(model: &impl Model) -> Vec<Sensor> {
    let layout = model.layout();
    let mut sensors = Vec::new();
    let single = |entry: usize, channel: usize| Sensor { entries: entry..entry + 1, channels: channel..channel + 1 };
    layout.for_each_freedom(|freedom| {
        sensors.push(match freedom {
            Freedom::Coordinate(position, velocity) => single(position, velocity),
            Freedom::Body(body) => Sensor {
                entries: body.position..body.position + 7 - body.hidden,
                channels: body.velocity..body.velocity + 6 - body.hidden,
            },
        });
    });
    sensors
        .extend((0..layout.velocities + layout.states).map(|at| single(layout.positions + at, layout.velocities + at)));
    sensors
}

fn straight(before: f64, after: f64, share: f64) -> f64 {
    before + share * (after - before)
}

impl<M: Model<T = f64>> Mended<M> {
    /// Notes what a sensor has measured, and fills the rest of its columns if it has measured anything. Gives its wild rows.
    fn read(&mut self, sensor: &Sensor, columns: &mut [Vec<f64>], times: &[f64], coordinates: usize) -> Vec<usize> {
        let channel = sensor.channels.start;
        let mut is_known =
            Vec::from_iter((0..times.len()).map(|row| columns.iter().all(|column| column[row].is_finite())));
        match is_known.iter().filter(|&&is_known| !is_known).count() {
            0 => {}
            count if count < times.len() => self.repairs.push(Repair::Missing { channel, count }),
            _ => self.repairs.extend((channel < coordinates).then_some(Repair::Unmeasured { channel })),
        }
        let mut wild_rows = Vec::new();
        if let [column] = columns {
            let jumps = if channel < coordinates { unwrap(column) } else { 0 };
            self.repairs.extend((jumps > 0).then_some(Repair::Unwrapped { channel, jumps }));
            wild_rows = wild(times, column, roughness(column));
            for &row in &wild_rows {
                is_known[row] = false;
                self.note_wild(channel, times[row]);
            }
        }
        // Between two quaternions, a straight line may pass through zero.
        let between = if columns.len() == 1 { straight } else { |before, _, _| before };
        for column in columns {
            column
                .iter_mut()
                .zip(&is_known)
                .filter(|(_, is_known)| !**is_known)
                .for_each(|(value, _)| *value = f64::NAN);
            fill(times, column, between);
        }
        for channel in sensor.channels.clone() {
            self.is_known.row_mut(channel).copy_from_slice(&is_known);
        }
        wild_rows
    }

    pub fn note_wild(&mut self, own: usize, time: f64) {
        for repair in &mut self.repairs {
            if let Repair::Wild { channel, count, t } = repair
                && *channel == own
            {
                *count += 1;
                *t = t.min(time);
                return;
            }
        }
        self.repairs.push(Repair::Wild { channel: own, count: 1, t: time });
    }

    /// Fills the inputs, and says in which rows one was not known. A pulse may be meant, unless a measurement is wild there too.
    fn read_inputs(&mut self, columns: &mut [Vec<f64>], times: &[f64], wild_rows: &[usize]) -> Vec<bool> {
        let mut is_unknown = vec![false; times.len()];
        for (input, column) in columns.iter_mut().enumerate() {
            let noise = white_noise(column);
            let median = quantile(column.iter().copied(), 0.5);
            let is_noisy = noise > NOISY * spread(column.iter().map(|value| value - median));
            self.repairs.extend(is_noisy.then_some(Repair::NoisyInput { input, noise }));
            wild(times, column, noise)
                .into_iter()
                .filter(|row| wild_rows.contains(row))
                .for_each(|row| column[row] = f64::NAN);
            let count = column.iter().filter(|value| !value.is_finite()).count();
            self.repairs.extend((count > 0).then_some(Repair::MissingInput { input, count }));
            is_unknown.iter_mut().zip(&*column).for_each(|(is_unknown, value)| *is_unknown |= !value.is_finite());
            fill(times, column, straight);
        }
        is_unknown
    }

    /// A long time without the inputs is a gap too. Rows in a gap, or in a stretch that is too short, are dropped.
    fn cut_at_gaps(&mut self, is_unknown: &[bool]) {
        let driven = Vec::from_iter((0..self.rows.len()).filter(|&row| !is_unknown[row]));
        let is_close = |&a: &usize, &b: &usize| self.rows[b].state.t - self.rows[a].state.t <= GAP * self.usual_step;
        let stretches = Vec::from_iter(driven.chunk_by(is_close).map(|rows| rows[0]..rows[rows.len() - 1] + 1));
        self.repairs.extend((stretches.len() > 1).then(|| Repair::Gaps { count: stretches.len() - 1 }));
        let mut kept = Vec::new();
        for stretch in stretches.into_iter().filter(|stretch| stretch.len() >= SHORTEST) {
            self.stretches.push(kept.len()..kept.len() + stretch.len());
            kept.extend(stretch);
        }
        self.rows = kept.iter().map(|&row| self.rows[row].clone()).collect();
        self.is_known =
            DMatrix::from_fn(self.is_known.nrows(), kept.len(), |channel, at| self.is_known[(channel, kept[at])]);
    }

    pub fn is_measured(&self, channel: usize) -> bool {
        self.is_known.row(channel).iter().any(|&is_known| is_known)
    }
}
