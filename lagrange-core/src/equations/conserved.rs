//! What stays constant along every motion. By Noether's theorem, the momentum along a motion that
//! changes neither L nor a constraint, and on which no force works, is conserved.

use super::Equations;
use super::span::Orthogonal;
use crate::algebra::{Deps, Expr, Kind, MARGIN, Rounded, Sampler, Tape};

/// Samples beyond the number that the linear algebra needs.
const SPARE_SAMPLES: usize = 24;
/// Past this many freedoms, only single coordinates are tried.
const LARGEST_COMBINED: usize = 200;
/// The sizes of the sampled states, in turn. A model in picometres may have no value at the first ones.
const SCALES: [f64; 8] = [1.0, 0.3, 3.0, 10.0, 1e-4, 1e-7, 1e-10, 1e-13];
/// The velocities are so many times those, in turn. Else the rounding of a spring could hide a damper, or the reverse.
const HASTES: [f64; 5] = [1.0, 1e12, 1.0, 1e-12, 1.0];
/// States that are tried for each sample that is needed.
const TRIES: usize = 16;
/// Weights below the first share of a combination are dropped, or if it then fails, those below the second.
const SLIGHT: [f64; 2] = [1e-8, 0.0];

#[derive(Clone, Debug, PartialEq)]
pub enum Quantity {
    Energy,
    /// Weights of the entries of `Role::FieldMomenta`.
    Momentum(Vec<(usize, f64)>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Conserved {
    pub quantity: Quantity,
    pub name: String,
    /// Whether it is conserved only while all inputs are zero.
    pub needs_zero_inputs: bool,
}

impl Equations {
    fn field_names(&self) -> Vec<String> {
        let velocities = self.model.names(Kind::Velocity);
        let coordinates = self.coordinates().into_iter().map(|at| format!("p({})", velocities[at].replace("_dot", "")));
        let of_bodies = ["linear", "angular"]
            .into_iter()
            .flat_map(|kind| ["x", "y", "z"].map(|axis| format!("{kind}_momentum.{axis}")));
        let positions = self.model.names(Kind::Position);
        let turns =
            self.planes().into_iter().map(|[x, y]| format!("angular_momentum({}, {})", positions[x], positions[y]));
        coordinates.chain(turns).chain(of_bodies).collect()
    }

    /// The values of `entries` at many states. `None` if too few of the values are numbers.
    fn samples(&self, entries: &[Expr], count: usize, with_inputs: bool) -> Option<Vec<Vec<Rounded>>> {
        let tape = Tape::new(&self.model.graph, entries);
        let sample = |number: usize| {
            let sampler = Sampler(number);
            let scale = |kind| match kind {
                Kind::Param | Kind::Attitude => 1.0,
                Kind::Input if !with_inputs => 0.0,
                Kind::Velocity => SCALES[number % SCALES.len()] * HASTES[number % HASTES.len()],
                _ => SCALES[number % SCALES.len()],
            };
            tape.run_roused(|symbol| Rounded::exact(self.model.sample(sampler, symbol) * scale(symbol.kind)), sampler)
        };
        let is_sound = |values: &Vec<Rounded>| values.iter().all(|x| x.value.is_finite() && x.error.is_finite());
        let samples: Vec<_> = (0..TRIES * count).map(sample).filter(is_sound).take(count).collect();
        (samples.len() == count).then_some(samples)
    }

    /// For each field, what must vanish if it is a symmetry: the rate of its momentum, and each constraint along it.
    fn demands(&mut self) -> Vec<Vec<Expr>> {
        let force = self.momentum_rate();
        let rows = self.constraint_rows();
        let mut demands: Vec<Vec<Expr>> =
            [force].into_iter().chain(rows).map(|force| self.along_fields(&force)).collect();
        // A turn in a plane turns the velocities too.
        let momentum = self.momentum();
        let turned = self.moments(Kind::Velocity, &momentum);
        let first_turn = self.coordinates().len();
        for (demand, turned) in demands[0][first_turn..].iter_mut().zip(turned) {
            *demand = self.model.graph.add(*demand, turned);
        }
        demands
    }

    /// Whether other values of the params would make it change.
    pub fn needs_defaults(&mut self, conserved: &Conserved) -> bool {
        let mut rates = match &conserved.quantity {
            Quantity::Energy => vec![self.unsolved_power()],
            Quantity::Momentum(weights) => self.demands().iter().map(|demand| self.combined(weights, demand)).collect(),
        };
        if conserved.needs_zero_inputs {
            rates = self.graph().at_zero(&rates, Deps::INPUT);
        }
        self.are_not_zero(&rates)
    }

    fn combined(&mut self, weights: &[(usize, f64)], of_fields: &[Expr]) -> Expr {
        let terms = Vec::from_iter(weights.iter().map(|&(at, weight)| self.model.graph.scale(weight, of_fields[at])));
        self.graph().sum(terms)
    }

    /// The quantities that are conserved with the params at their defaults.
    pub fn conserved(&mut self) -> Vec<Conserved> {
        if !self.model.has_dynamics()
            || self.staging.is_some()
            || self.model.events.iter().any(|event| !event.jumps.is_empty())
        {
            return Vec::new();
        }
        let demands = self.demands();
        let power = self.unsolved_power();
        let mut found = Vec::<Conserved>::new();
        for with_inputs in [true, false] {
            let is_idle = self
                .samples(&[power], SPARE_SAMPLES, with_inputs)
                .is_some_and(|samples| samples.iter().all(|power| power[0].is_zero()));
            let keeps_energy = is_idle && !(with_inputs && self.model.graph.holds(self.lagrangian, Deps::INPUT));
            let energy = keeps_energy.then(|| (Quantity::Energy, "energy".to_owned()));
            for (quantity, name) in energy.into_iter().chain(self.momenta(&demands, with_inputs)) {
                if !found.iter().any(|known| known.name == name) {
                    found.push(Conserved { quantity, name, needs_zero_inputs: !with_inputs });
                }
            }
        }
        found
    }

    pub fn expression_of(&mut self, quantity: &Quantity) -> Expr {
        let Quantity::Momentum(weights) = quantity else { return self.energy() };
        let momentum = self.momentum();
        let momenta = self.along_fields(&momentum);
        self.combined(weights, &momenta)
    }

    /// The combinations of fields on which every one of `demands` vanishes.
    fn momenta(&self, demands: &[Vec<Expr>], with_inputs: bool) -> Vec<(Quantity, String)> {
        let fields = demands[0].len();
        let names = self.field_names();
        let count = SPARE_SAMPLES + if fields > LARGEST_COMBINED { 0 } else { fields };
        let Some(samples) = self.samples(&demands.concat(), count, with_inputs) else { return Vec::new() };
        let mut combinations = Combinations::new(&samples, fields);
        let momentum = |field: usize| {
            let is_cyclic = combinations.column(field).all(Rounded::is_zero);
            let weights = match is_cyclic {
                true => vec![(field, 1.0)],
                false if fields > LARGEST_COMBINED => return None,
                false => combinations.cancelling(field)?,
            };
            let name = weights.iter().map(|&(at, weight)| term(weight, &names[at])).collect::<Vec<_>>().join(" ");
            Some((Quantity::Momentum(weights), name.trim_start_matches("+ ").to_owned()))
        };
        (0..fields).filter_map(momentum).collect()
    }
}

/// With six decimals, or six digits where those would say too little or too much.
fn term(weight: f64, name: &str) -> String {
    let sign = if weight < 0.0 { "-" } else { "+" };
    let size: f64 = format!("{:.6}", weight.abs()).parse().expect("it was a number");
    let digits: f64 = format!("{:.5e}", weight.abs()).parse().expect("it was a number");
    match size {
        1.0 => format!("{sign} {name}"),
        1e-3..1e6 => format!("{sign} {size} {name}"),
        _ => format!("{sign} {digits:e} {name}"),
    }
}

/// Sampled demands, with one column for each field.
struct Combinations<'a> {
    rows: Vec<&'a [Rounded]>,
    /// Each row counts by its own rounding, so that no demand drowns another.
    units: Vec<f64>,
    /// Of the columns that were tried, in those units.
    lengths: Vec<f64>,
    orthogonal: Orthogonal,
}

impl<'a> Combinations<'a> {
    fn new(samples: &'a [Vec<Rounded>], fields: usize) -> Self {
        let unit = |row: &[Rounded]| row.iter().map(|entry| entry.error).fold(0.0, f64::max);
        let rows: Vec<_> =
            samples.iter().flat_map(|values| values.chunks(fields.max(1))).filter(|row| unit(row) > 0.0).collect();
        let units = rows.iter().map(|row| unit(row)).collect();
        Self { rows, units, lengths: vec![0.0; fields], orthogonal: Orthogonal::default() }
    }

    fn column(&self, field: usize) -> impl Iterator<Item = Rounded> {
        self.rows.iter().map(move |row| row[field])
    }

    /// The weights with which earlier columns cancel this one, and 1 for itself.
    fn cancelling(&mut self, field: usize) -> Option<Vec<(usize, f64)>> {
        let weighed = |(entry, unit): (Rounded, &f64)| if entry.is_zero() { 0.0 } else { entry.value / unit };
        let column: Vec<f64> = self.column(field).zip(&self.units).map(weighed).collect();
        let length = column.iter().fold(0.0, |length: f64, &entry| length.hypot(entry));
        self.lengths[field] = length;
        let shares = self.orthogonal.express(column.iter().map(|entry| entry / length).collect(), field)?;
        let weights = |slight: f64| {
            let others = shares.iter().filter(|(_, share)| share.abs() > slight);
            let others = others.map(|(&other, share)| (other, -share * length / self.lengths[other]));
            others.chain([(field, 1.0)]).collect::<Vec<_>>()
        };
        SLIGHT.into_iter().map(weights).find(|weights| self.cancels(weights))
    }

    /// Whether no more than rounding is left. A soft spring beside a stiff one leaves little, but more than that.
    fn cancels(&self, weights: &[(usize, f64)]) -> bool {
        let mut left = 0.0_f64;
        let mut rounding = 0.0_f64;
        for (row, unit) in self.rows.iter().zip(&self.units) {
            left = left.hypot(weights.iter().map(|&(at, weight)| weight * row[at].value).sum::<f64>() / unit);
            rounding = weights.iter().fold(rounding, |sum, &(at, weight)| sum.hypot(weight * row[at].error / unit));
        }
        left <= MARGIN * rounding
    }
}
