//! A [`Model`] in, the expressions of every generated function out.
//!
//! All of them come from one residual, r(q, q̇, q̈, u) = W q̈ − RHS. It is linear in L, so bodies and
//! energies each take their own cheapest route, and the results are added.

mod bodies;
mod branches;
#[cfg(feature = "interpret")]
mod conserved;
mod definiteness;
mod derivatives;
#[cfg(feature = "interpret")]
mod doubts;
mod dynamics;
mod euler_lagrange;
mod events;
mod factor;
mod fields;
mod functions;
mod interface;
mod network;
mod plan;
mod regressor;
mod routes;
mod rows;
mod scene;
mod skeleton;
mod solution;
mod solver;
mod span;
mod stage;
mod switches;
mod symmetric;
#[cfg(feature = "interpret")]
pub mod textbook;
#[cfg(feature = "interpret")]
mod variation;

#[cfg(feature = "interpret")]
pub use conserved::{Conserved, Quantity};

use std::sync::{Arc, OnceLock};

use self::bodies::Tree;
use self::network::Network;
use self::symmetric::Symmetric;
use crate::algebra::{Expr, Graph, Kind, Unary};
use crate::model::{Group, Load, Model};
use crate::program::Interface;
use crate::program::scene::Reaction;
use crate::source::Diagnostic;

#[derive(Clone)]
pub struct Equations {
    pub model: Model,
    /// Why the model has no dynamics, if it is a robot that was taken without them.
    pub massless: Vec<Diagnostic>,
    tree: Tree,
    /// With the bodies.
    lagrangian: Expr,
    /// Q
    pub forces: Vec<Expr>,
    /// Q without the frictions that a run solves for.
    forces_of_a_run: Vec<Expr>,
    /// W q̈ − RHS + Q: the part of the residual that comes from L.
    inertial: Vec<Expr>,
    /// W, by each route that is in reach.
    masses: Vec<Symmetric>,
    is_definite: bool,
    rows: rows::Rows,
    branches: Vec<branches::Branch>,
    staging: Option<scene::Staging>,
    /// The params whose sign the solve relies on, each with whether it is taken as not negative.
    assumed_signs: Vec<(usize, bool)>,
    /// For each scenario.
    plans: Vec<Option<crate::program::plan::Plan>>,
    interface: OnceLock<Arc<Interface>>,
    solution: Option<solution::Solution>,
    regressor: Option<solution::Regressor>,
}

/// Which robots with joints that move no mass are taken for their kinematics alone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Massless {
    /// Those in which none moves any. In others, a mass is likely missing by mistake.
    Wholly,
    Partly,
}

impl Equations {
    pub fn new(mut model: Model, taken: Massless) -> Result<Self, Vec<Diagnostic>> {
        let tree = Tree::new(&mut model);
        let graph = &mut model.graph;
        let chart = &mut model.chart;
        let velocities = graph.vars(Kind::Velocity, chart.nv);
        let energies = model.lagrangian.unwrap_or(Expr::ZERO);
        let of_bodies = tree.energies(graph);
        let of_bodies = graph.sum(of_bodies);
        let lagrangian = graph.add(of_bodies, energies);

        let loads: Vec<Load> =
            [tree.joint_loads(graph, chart), euler_lagrange::inertial_loads(graph, chart, energies)].concat();
        let inertial = euler_lagrange::generalized(graph, &loads, &velocities);
        let forces_of_a_run = euler_lagrange::generalized(graph, &model.loads, &velocities);
        let mut loads = model.loads.clone();
        for friction in model.frictions.iter().filter(|friction| friction.is_in_smooth_part) {
            let velocity = friction.rate;
            let direction = graph.unary(Unary::Sign, velocity);
            loads.push(Load { velocity, force: -graph.mul(friction.sliding, direction) });
        }
        let forces = match loads.len() > model.loads.len() {
            true => euler_lagrange::generalized(graph, &loads, &velocities),
            false => forces_of_a_run.clone(),
        };

        let network = Network::new(graph, energies, &velocities);
        let masses = mass_matrices(graph, &tree, &network, &velocities);
        let is_definite = definiteness::is_semidefinite(&model, &network);
        let mut equations = Self {
            massless: Vec::new(),
            rows: rows::Rows::default(),
            branches: Vec::new(),
            staging: None,
            forces_of_a_run,
            plans: Vec::new(),
            interface: OnceLock::new(),
            assumed_signs: if is_definite { definiteness::assumed_signs(&model, &network) } else { Vec::new() },
            model,
            tree,
            lagrangian,
            forces,
            inertial,
            masses,
            is_definite,
            solution: None,
            regressor: None,
        };
        equations.find_switches();
        let refusals = equations.model.derives.iter().filter_map(|&(derive, span)| equations.refusal(derive, span));
        let errors: Vec<Diagnostic> = refusals.chain(equations.unfit_impacts()).collect();
        let mass = equations.masses.last().expect("there is one");
        let needs_mass = equations.model.has_dynamics() && equations.model.constraints.is_empty();
        let massless = if needs_mass { definiteness::massless(&equations.model, mass) } else { Vec::new() };
        if errors.is_empty() && massless.is_empty() {
            let plans = Vec::from_iter(equations.model.scenarios.iter().map(|scenario| scenario.plan.clone()));
            equations.plans =
                plans.iter().map(|plan| plan.as_ref().map(|plan| equations.describe_plan(plan))).collect();
            equations.interface.take();
            return Ok(equations);
        }
        let is_robots = massless.iter().all(|error| error.span.file != equations.model.span.file);
        let is_taken = errors.is_empty() && is_robots && (taken == Massless::Partly || mass.upper().next().is_none());
        match equations.model.without_dynamics().filter(|_| is_taken).map(|model| Self::new(model, taken)) {
            Some(Ok(kinematics)) => Ok(Self { massless, ..kinematics }),
            _ => Err([errors, massless].concat()),
        }
    }

    /// How many scalars of a kind the model has.
    pub fn count(&self, kind: Kind) -> usize {
        let model = &self.model;
        match kind {
            Kind::Param => model.defaults.len(),
            Kind::Time => 1,
            Kind::Position => model.chart.nq,
            Kind::Attitude => 9 * model.chart.free.len(),
            Kind::Velocity | Kind::Acceleration => model.chart.nv,
            Kind::State => model.rates.len(),
            Kind::Input => Group::total(&model.inputs),
            Kind::Multiplier => model.constraints.len(),
            Kind::Local => 0,
            Kind::Mode => self.slots(),
            Kind::Reaction => Reaction::SIZE * model.reactions.len(),
            Kind::Probe => 2 * model.chart.nv + model.rates.len() + Group::total(&model.inputs),
        }
    }

    fn vars(&mut self, kind: Kind) -> Vec<Expr> {
        let count = self.count(kind);
        self.model.graph.vars(kind, count)
    }

    fn graph(&mut self) -> &mut Graph {
        &mut self.model.graph
    }
}

/// W as the recursions give it, and in normal form if that is in reach.
fn mass_matrices(graph: &mut Graph, tree: &Tree, network: &Network, velocities: &[Expr]) -> Vec<Symmetric> {
    let of_energies = network.mass_matrix(graph);
    let mut mass = tree.mass_matrix(graph, velocities);
    for (i, j, entry) in routes::shrunk(graph, &of_energies).upper() {
        mass.add(graph, i, j, entry);
    }
    let entries: Vec<Expr> = mass.upper().map(|entry| entry.2).collect();
    let normal = routes::normal_form(graph, &entries).map(|entries| {
        let mut normal = Symmetric::new(velocities.len());
        mass.upper().zip(entries).for_each(|((i, j, _), entry)| normal.set(i, j, entry));
        normal
    });
    let mut masses: Vec<Symmetric> = [mass].into_iter().chain(normal).collect();
    masses.dedup();
    masses
}
