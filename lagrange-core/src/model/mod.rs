//! A model as the user stated it: variables, energies, forces and outputs, all on one graph.

mod chart;
mod frames;
#[cfg(feature = "interpret")]
mod sketch;

pub use chart::{Chart, FreeBody, Twist};
pub use frames::{FrameId, Frames, Step};

use crate::algebra::space::{Mat3, Vec3};
use crate::algebra::{Deps, Expr, Graph, Kind, Map, Sampler, Symbol};
use crate::program::plan::{Comparison, Phase};
use crate::program::robot::FileParam;
use crate::program::scene::{Form, Reaction};
pub use crate::program::{Derive, Group, METHODS, Shape};
use crate::source::Span;
pub use crate::syntax::ast::Energy;

#[derive(Clone)]
pub struct Model {
    /// The name of the generated type.
    pub name: String,
    pub doc: String,
    pub span: Span,
    pub graph: Graph,
    pub chart: Chart,
    pub frames: Frames,
    pub params: Vec<Group>,
    /// One for each scalar param.
    pub defaults: Vec<Option<f64>>,
    pub inputs: Vec<Group>,
    pub states: Vec<Group>,
    /// ż, one for each scalar state.
    pub rates: Vec<Expr>,
    /// L without the bodies; `None` if no energy is stated.
    pub lagrangian: Option<Expr>,
    /// Its terms, as they were stated.
    pub energies: Vec<(Energy, Expr)>,
    pub loads: Vec<Load>,
    pub bodies: Vec<Body>,
    pub gravity: Vec3,
    /// The fixed step that a robot's file asks for.
    pub step: Option<f64>,
    /// The links of imported robots, the limits of their variables, and the params that stand for their numbers.
    pub links: Vec<(String, FrameId)>,
    pub limits: Map<Symbol, [f64; 2]>,
    pub file_params: Vec<FileParam>,
    pub constraints: Vec<Constraint>,
    pub outputs: Vec<Output>,
    pub events: Vec<Event>,
    pub frictions: Vec<Friction>,
    pub solids: Vec<Solid>,
    pub collisions: Vec<Collision>,
    pub reactions: Vec<Reaction>,
    pub scenarios: Vec<Scenario>,
    pub drawings: Vec<Drawing>,
    pub derives: Vec<(Derive, Span)>,
    /// The doc comments of energies, forces and other statements that generate no item of their own.
    pub remarks: Vec<String>,
    /// The names that `let` gave to nodes.
    pub labels: Map<Expr, String>,
    /// Where each node that branches was written.
    pub branch_spans: Map<Expr, Span>,
}

impl Model {
    pub fn has_dynamics(&self) -> bool {
        self.lagrangian.is_some() || !self.bodies.is_empty()
    }

    /// The same without all that moves it. `None` if what is left needs that.
    pub fn without_dynamics(self) -> Option<Self> {
        let mut read = self.outputs.iter().flat_map(|output| &output.entries).chain(&self.rates);
        let needs_dynamics = read.any(|&e| self.graph.holds(e, Deps::SOLVED | Deps::REACTION));
        (!needs_dynamics && self.scenarios.is_empty()).then(|| Self {
            lagrangian: None,
            loads: Vec::new(),
            bodies: Vec::new(),
            events: Vec::new(),
            frictions: Vec::new(),
            collisions: Vec::new(),
            solids: Vec::new(),
            reactions: Vec::new(),
            ..self
        })
    }

    /// The names of all scalars of a kind, with arrays flattened as `th[0]`.
    pub fn names(&self, kind: Kind) -> Vec<String> {
        let flat = |groups: &[Group]| groups.iter().flat_map(Group::names).collect();
        match kind {
            Kind::Param => flat(&self.params),
            Kind::Time => vec!["t".into()],
            Kind::Position => flat(&self.chart.positions),
            Kind::Velocity => flat(&self.chart.velocities),
            Kind::Acceleration => self.chart.velocities.iter().flat_map(|group| group.rate().names()).collect(),
            Kind::State => flat(&self.states),
            Kind::Input => flat(&self.inputs),
            Kind::Multiplier => self.constraints.iter().map(|row| row.name.clone()).collect(),
            Kind::Attitude => {
                let entries = |body: &FreeBody| {
                    let name = body.place.name.clone();
                    (0..9).map(move |at| format!("{name}.R[{}][{}]", at / 3, at % 3))
                };
                self.chart.free.iter().flat_map(entries).collect()
            }
            Kind::Reaction => self.reactions.iter().flat_map(Reaction::names).map(Option::unwrap_or_default).collect(),
            Kind::Probe | Kind::Mode | Kind::Local => Vec::new(),
        }
    }

    /// A variable's value at a state that is nothing special, with the params at their defaults.
    pub fn sample(&self, sampler: Sampler, symbol: Symbol) -> f64 {
        match symbol.kind {
            Kind::Param => self.defaults.get(symbol.index).copied().flatten().unwrap_or(0.5 + sampler.unit(symbol)),
            _ => chart::sample(sampler, symbol),
        }
    }
}

/// A force by its virtual power: it adds `force × ∂velocity/∂q̇` to Q.
#[derive(Clone, Copy)]
pub struct Load {
    pub velocity: Expr,
    pub force: Expr,
}

#[derive(Clone)]
pub struct Body {
    pub frame: FrameId,
    pub mass: Expr,
    /// In the frame's axes.
    pub centre: Vec3,
    /// About the centre of mass, in the frame's axes.
    pub inertia: Mat3,
}

/// One row c = 0.
#[derive(Clone)]
pub struct Constraint {
    /// Of its multiplier.
    pub name: String,
    pub residual: Expr,
    pub level: Level,
    pub span: Span,
}

/// The highest derivative of the coordinates in a constraint.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Position,
    Velocity,
    Acceleration,
}

impl Constraint {
    /// Its residual, or zero for a row of accelerations, which every state meets.
    pub fn unless_driven(&self) -> Expr {
        if self.level == Level::Acceleration { Expr::ZERO } else { self.residual }
    }

    /// Its residual, if it is such a row, or else zero.
    pub fn if_driven(&self) -> Expr {
        if self.level == Level::Acceleration { self.residual } else { Expr::ZERO }
    }
}

#[derive(Clone)]
pub struct Output {
    pub name: String,
    pub doc: String,
    pub unit: String,
    pub shape: Shape,
    /// By columns.
    pub entries: Vec<Expr>,
}

#[derive(Clone)]
pub struct Event {
    pub name: String,
    pub span: Span,
    /// The event happens when this falls through zero.
    pub gap: Expr,
    pub both_ways: bool,
    pub guard: Expr,
    pub jumps: Vec<Jump>,
    pub is_recorded: bool,
    pub stops: bool,
    /// Of a `contact`: the entries of its sliding velocity, Coulomb's coefficient, and its place among the reactions.
    pub slips: Vec<Expr>,
    pub friction: Expr,
    pub reaction: Option<usize>,
}

impl Event {
    pub fn new(name: &str, span: Span, gap: Expr) -> Self {
        Self {
            name: name.into(),
            span,
            gap,
            both_ways: false,
            guard: Expr::ONE,
            jumps: Vec::new(),
            is_recorded: false,
            stops: false,
            slips: Vec::new(),
            reaction: None,
            friction: Expr::ZERO,
        }
    }

    /// Whether a run may be on its far side: only a bare impact says that it may not.
    pub fn is_guarded(&self) -> bool {
        self.guard != Expr::ONE || self.jumps.len() > 1
    }
}

/// Dry friction against a rate that is affine in the velocities.
#[derive(Clone)]
pub struct Friction {
    pub rate: Expr,
    /// Its size while it slides, and the most that it holds at rest.
    pub sliding: Expr,
    pub holding: Expr,
    /// A robot's friction is also a force of sign(q̇), for all but a run.
    pub is_in_smooth_part: bool,
    pub span: Span,
}

#[derive(Clone)]
pub struct Solid {
    pub form: Form,
    /// Of a round solid: its radius, zero, and half its length.
    pub half_sizes: Vec3,
    pub frame: FrameId,
    pub colour: Option<String>,
    pub reaction: usize,
}

#[derive(Clone, Copy)]
pub struct Collision {
    /// In the order of their forms.
    pub solids: [usize; 2],
    pub friction: Expr,
    pub restitution: Expr,
    pub span: Span,
}

#[derive(Clone)]
pub enum Jump {
    /// An impulse after which each of `rates` is `−restitution` times what it was.
    Impact { rates: Vec<Expr>, restitution: Expr },
    /// Variables with their new values, which are all taken from the old state.
    Reset(Vec<(Expr, Expr)>),
}

/// How a scenario came by an entry of its start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Given {
    Neutral,
    Init,
    Guess,
}

#[derive(Clone)]
pub struct Scenario {
    pub name: String,
    pub doc: String,
    pub span: Span,
    /// Every param after the `set`s, in terms of the params before them.
    pub params: Vec<Expr>,
    /// q, q̇ and z, in terms of the params after the `set`s.
    pub start: Vec<Expr>,
    pub given: Vec<Given>,
    pub controls: Vec<Expr>,
    /// How long each input is held; zero if it is continuous.
    pub periods: Vec<Expr>,
    pub duration: Expr,
    /// Zero where it is left to the method; likewise `tolerance`.
    pub step: Expr,
    pub tolerance: Expr,
    pub method: Option<&'static str>,
    pub plan: Option<Plan>,
}

/// What a scenario has besides, if its inputs are to be found.
#[derive(Clone)]
pub struct Plan {
    pub steps: usize,
    /// By phase.
    pub costs: [Expr; 2],
    pub comparisons: Vec<Comparison>,
    pub requirements: Vec<Requirement>,
    pub has_guess: bool,
}

/// One row c ≤ 0, or c = 0.
#[derive(Clone, Copy)]
pub struct Requirement {
    pub value: Expr,
    pub is_equality: bool,
    pub phase: Phase,
    /// The place of its comparison.
    pub number: usize,
}

impl Scenario {
    pub fn continuous_controls(&self) -> Vec<Expr> {
        self.controls
            .iter()
            .zip(&self.periods)
            .filter(|(_, period)| period.is_zero())
            .map(|(&control, _)| control)
            .collect()
    }
}

/// One `draw` statement.
#[derive(Clone)]
pub struct Drawing {
    pub shape: &'static str,
    pub colour: Option<String>,
    /// Whether it was given in two dimensions.
    pub planar: bool,
    /// Points in three dimensions, then the axes of its frame if it has one, then its sizes.
    pub values: Vec<Expr>,
}
