//! What stays constant along every motion. By Noether's theorem, the momentum along a motion that
//! changes neither L nor a constraint, and on which no force works, is conserved.

use super::Equations;
use super::span::Orthogonal;
use crate::algebra::space::{IDENTITY, transpose};
use crate::algebra::{Deps, Expr, Kind, Op, Sampler, Symbol, Unary};

/// Samples beyond the number that the linear algebra needs.
const SPARE_SAMPLES: usize = 24;
/// Past this many freedoms, only single coordinates are tried.
const LARGEST_COMBINED: usize = 200;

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
    /// The velocities that belong to no free body.
    fn coordinates(&self) -> Vec<usize> {
        let chart = &self.model.chart;
        (0..chart.nv)
            .filter(|at| !chart.free.iter().any(|body| (body.velocity..body.velocity + 6).contains(at)))
            .collect()
    }

    /// A generalized force along each motion that may be a symmetry: a shift of each coordinate, then
    /// the three shifts and the three turns of all free bodies together.
    pub(super) fn along_fields(&mut self, force: &[Expr]) -> Vec<Expr> {
        let mut components: Vec<Expr> = self.coordinates().into_iter().map(|at| force[at]).collect();
        let (graph, bodies) = (&mut self.model.graph, &self.model.chart.free);
        for (turns, axis) in [false, true]
            .into_iter()
            .flat_map(|turns| IDENTITY.map(|axis| (turns, axis)))
            .filter(|_| !bodies.is_empty())
        {
            let mut total = Expr::ZERO;
            for body in bodies {
                let world = if turns { [graph.cross(axis, body.pose.origin), axis] } else { [axis, [Expr::ZERO; 3]] };
                let twist = world.map(|v| graph.apply(transpose(body.pose.rotation), v));
                let share = graph.dot(twist.as_flattened(), &force[body.velocity..]);
                total = graph.add(total, share);
            }
            components.push(total);
        }
        components
    }

    fn field_names(&self) -> Vec<String> {
        let velocities = self.model.names(Kind::Velocity);
        let coordinates = self.coordinates().into_iter().map(|at| format!("p({})", velocities[at].replace("_dot", "")));
        let of_bodies = ["linear", "angular"]
            .into_iter()
            .flat_map(|kind| ["x", "y", "z"].map(|axis| format!("{kind}_momentum.{axis}")));
        coordinates.chain(of_bodies).collect()
    }

    /// The values of `entries` at many states. Branches are taken at random, and functions that level off
    /// are kept from doing so, which shows the forces that act where no sample is. `None` if too few of the values are numbers.
    fn samples(&self, entries: &[Expr], count: usize, with_inputs: bool) -> Option<Vec<Vec<f64>>> {
        let sample = |number: usize| {
            let sampler = Sampler(number);
            let scale = |kind| match kind {
                Kind::Param | Kind::Attitude => 1.0,
                Kind::Input if !with_inputs => 0.0,
                _ => [1.0, 0.3, 3.0, 10.0][number % 4],
            };
            let graph = &self.model.graph;
            let adjust = |node: Expr, argument: f64| match graph.op(node) {
                _ if !graph.varies(node) => argument,
                Op::Select => {
                    f64::from(sampler.unit(Symbol { kind: Kind::Probe, index: graph.operands(node)[0].index() }) < 0.5)
                }
                Op::Unary(Unary::Exp | Unary::Tanh | Unary::Cosh | Unary::Sinh | Unary::Sign | Unary::Floor) => {
                    2.0 * argument.sin()
                }
                Op::Unary(Unary::Abs) => argument * 1.5,
                _ => argument,
            };
            graph.evaluate_with(entries, |symbol| self.model.sample(sampler, symbol) * scale(symbol.kind), adjust)
        };
        let samples: Vec<Vec<f64>> =
            (0..8 * count).map(sample).filter(|values| values.iter().all(|x| x.is_finite())).take(count).collect();
        (samples.len() == count).then_some(samples)
    }

    /// The quantities that are conserved with the params at their defaults.
    pub fn conserved(&mut self) -> Vec<Conserved> {
        if !self.model.has_dynamics() || self.model.events.iter().any(|event| !event.jumps.is_empty()) {
            return Vec::new();
        }
        let (force, rows) = (self.momentum_rate(), self.constraint_rows());
        let demands: Vec<Vec<Expr>> = [force].into_iter().chain(rows).map(|force| self.along_fields(&force)).collect();
        let power = self.unsolved_power();
        let mut found = Vec::<Conserved>::new();
        for with_inputs in [true, false] {
            let is_idle = self
                .samples(&[power], SPARE_SAMPLES, with_inputs)
                .is_some_and(|samples| samples.iter().all(|power| power[0].abs() < 1e-12));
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

    /// The combinations of fields on which every one of `demands` vanishes.
    fn momenta(&self, demands: &[Vec<Expr>], with_inputs: bool) -> Vec<(Quantity, String)> {
        let (fields, names) = (demands[0].len(), self.field_names());
        let count = SPARE_SAMPLES + if fields > LARGEST_COMBINED { 0 } else { fields };
        let Some(samples) = self.samples(&demands.concat(), count, with_inputs) else { return Vec::new() };
        // What is this far below the rest is the rounding of terms that cancel.
        let noise = 1e-14 * samples.iter().flatten().fold(0.0, |most: f64, value| most.max(value.abs()));
        let mut orthogonal = Orthogonal::default();
        let momentum = |field: usize| {
            let column: Vec<f64> =
                samples.iter().flat_map(|values| values.iter().skip(field).step_by(fields).copied()).collect();
            let others = match column.iter().all(|value| value.abs() <= noise) {
                true => Vec::new(),
                false if fields > LARGEST_COMBINED => return None,
                false => orthogonal.express(column, field)?.into_iter().filter(|other| other.1.abs() > 1e-8).collect(),
            };
            let weights: Vec<(usize, f64)> =
                others.into_iter().map(|(other, weight)| (other, -weight)).chain([(field, 1.0)]).collect();
            let term = |&(at, weight): &(usize, f64)| {
                let size = (weight.abs() * 1e6).round() / 1e6;
                format!(
                    "{} {}{}",
                    if weight < 0.0 { "-" } else { "+" },
                    if size == 1.0 { String::new() } else { format!("{size} ") },
                    names[at]
                )
            };
            let name = weights.iter().map(term).collect::<Vec<_>>().join(" ");
            Some((Quantity::Momentum(weights), name.trim_start_matches("+ ").to_owned()))
        };
        (0..fields).filter_map(momentum).collect()
    }
}
