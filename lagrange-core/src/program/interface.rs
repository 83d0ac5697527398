//! What a model shows to its users and to a run: names, sizes and tables. None of it refers to a formula.

use std::ops::Range;

use super::plan::Plan;
use super::robot::{FileParam, Skeleton};
use super::scene::{Reaction, Scene};
use crate::operations::Kind;
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Interface {
    /// The name of the generated type.
    pub name: String,
    pub doc: String,
    /// The doc comments of statements that generate no item of their own.
    pub remarks: Vec<String>,
    pub span: Span,

    pub positions: Vec<Group>,
    pub velocities: Vec<Group>,
    pub states: Vec<Group>,
    pub inputs: Vec<Group>,
    pub params: Vec<Group>,
    /// One for each scalar param.
    pub defaults: Vec<Option<f64>>,
    pub assumed_signs: Vec<AssumedSign>,
    pub free: Vec<FreeBody>,
    /// The neutral positions, if a robot's file gives others than zeros and the world's axes.
    pub start: Option<Vec<f64>>,
    /// The fixed step that such a file asks for. Its start is eased out of what it is beyond.
    pub step: Option<f64>,
    pub constraints: Vec<Constraint>,
    pub outputs: Vec<Output>,
    /// The plans come last.
    pub scenarios: Vec<Scenario>,
    pub derives: Vec<Derive>,

    /// What switches, as the runtime's `model::switches` describes it.
    pub events: Vec<Event>,
    pub branches: Vec<Branch>,
    pub rows: Vec<Row>,
    /// The places of the `friction` statements.
    pub frictions: Vec<Span>,
    /// The velocities as the rows count them, unless that is their own order.
    pub row_order: Option<Vec<usize>>,

    /// The tables of the stepped way, if anything can touch or stick.
    pub scene: Option<Scene>,
    pub reactions: Vec<Reaction>,
    /// The first `friction`, `contact` or `collide` statement, or else what an MJCF file has of those.
    pub touching: Option<Span>,

    /// If the model imports a robot.
    pub skeleton: Option<Skeleton>,
    pub file_params: Vec<FileParam>,

    pub drawings: Vec<Drawing>,
    /// Against gravity.
    pub up: [f64; 3],

    pub has_dynamics: bool,
    pub has_bodies: bool,
    pub has_inputs_in_energy: bool,
    pub has_inputs_in_gravity: bool,
    /// Whether the equations of motion hold `t`.
    pub holds_time: bool,
    /// Whether they, or a scenario's continuous control, do.
    pub depends_on_time: bool,
}

impl Interface {
    /// How many scalars of a kind the model has.
    pub fn count(&self, kind: Kind) -> usize {
        match kind {
            Kind::Time => 1,
            Kind::Attitude => 9 * self.free.len(),
            Kind::Multiplier => self.constraints.len(),
            Kind::Probe => 2 * self.count(Kind::Velocity) + self.count(Kind::State) + self.count(Kind::Input),
            Kind::Reaction => Reaction::SIZE * self.reactions.len(),
            Kind::Mode => {
                let own_slots = self.rows.iter().filter(|row| row.law != Law::Contact).count();
                self.events.len() + self.branches.len() + own_slots
            }
            _ => Group::total(self.groups(kind)),
        }
    }

    /// The declarations of a kind. Accelerations have those of the velocities.
    pub fn groups(&self, kind: Kind) -> &[Group] {
        match kind {
            Kind::Param => &self.params,
            Kind::Position => &self.positions,
            Kind::Velocity | Kind::Acceleration => &self.velocities,
            Kind::State => &self.states,
            Kind::Input => &self.inputs,
            _ => &[],
        }
    }

    /// The names of all declared scalars of a kind, with arrays flattened as `th[0]`.
    pub fn names(&self, kind: Kind) -> Vec<String> {
        let names = |group: &Group| if kind == Kind::Acceleration { group.rate().names() } else { group.names() };
        self.groups(kind).iter().flat_map(names).collect()
    }

    /// The unit of each of those.
    pub fn units(&self, kind: Kind) -> Vec<String> {
        self.groups(kind).iter().flat_map(|group| vec![group.unit.clone(); group.size()]).collect()
    }

    /// The places of the constraints on accelerations.
    pub fn driven_rows(&self) -> Vec<usize> {
        (0..self.constraints.len()).filter(|&row| self.constraints[row].is_driven).collect()
    }

    /// Where each free body starts in q and in q̇, or else each ball joint.
    pub fn bodies(&self, is_ball: bool) -> Vec<[usize; 2]> {
        self.free.iter().filter(|body| body.is_ball == is_ball).map(|body| [body.position, body.velocity]).collect()
    }

    /// The names of the plans, or else of the other scenarios.
    pub fn scenario_names(&self, of_plans: bool) -> Vec<String> {
        let chosen = self.scenarios.iter().filter(|scenario| scenario.plan.is_some() == of_plans);
        chosen.map(|scenario| scenario.name.clone()).collect()
    }

    pub fn reads_reactions(&self) -> bool {
        self.outputs.iter().any(|output| output.reads_reactions)
    }

    /// The number of all rows' entries.
    pub fn row_entries(&self) -> usize {
        self.rows.last().map_or(0, |row| row.offset + row.freedoms.len())
    }
}

/// A declared scalar or array.
#[derive(Clone, Debug)]
pub struct Group {
    pub name: String,
    pub length: Option<usize>,
    /// As it was written; empty if none was.
    pub unit: String,
    pub doc: String,
    pub span: Span,
}

impl Group {
    pub fn scalar(name: impl Into<String>, span: Span) -> Self {
        Self { name: name.into(), length: None, unit: String::new(), doc: String::new(), span }
    }

    pub fn size(&self) -> usize {
        self.length.unwrap_or(1)
    }

    pub fn total(groups: &[Self]) -> usize {
        groups.iter().map(Self::size).sum()
    }

    pub fn names(&self) -> Vec<String> {
        match self.length {
            None => vec![self.name.clone()],
            Some(length) => (0..length).map(|at| format!("{}[{at}]", self.name)).collect(),
        }
    }

    /// `x` gives `x_dot`, and `x_dot` gives `x_ddot`.
    pub fn rate(&self) -> Self {
        let name = self.name.strip_suffix("_dot").map_or(format!("{}_dot", self.name), |stem| format!("{stem}_ddot"));
        let unit = match self.unit.strip_suffix("/s") {
            _ if self.unit.is_empty() => String::new(),
            Some(stem) => format!("{stem}/s^2"),
            None => format!("{}/s", self.unit),
        };
        Self { name, unit, ..self.clone() }
    }

    /// Its doc comment or else `plain`, with its unit.
    pub fn described(&self, plain: &str) -> String {
        let doc = if self.doc.is_empty() { plain } else { &self.doc };
        if self.unit.is_empty() { doc.into() } else { format!("{doc} In `{}`.", self.unit).trim_start().into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Scalar,
    Vector(usize),
    /// Rows, then columns.
    Matrix(usize, usize),
}

impl Shape {
    pub fn dimensions(self) -> (usize, usize) {
        match self {
            Self::Scalar => (1, 1),
            Self::Vector(length) => (length, 1),
            Self::Matrix(rows, columns) => (rows, columns),
        }
    }

    pub fn size(self) -> usize {
        self.dimensions().0 * self.dimensions().1
    }
}

/// A param whose sign the solve relies on.
#[derive(Clone, Copy, Debug)]
pub struct AssumedSign {
    pub param: usize,
    /// Whether it is taken as not negative, or else as not positive.
    pub is_positive: bool,
}

#[derive(Clone, Debug)]
pub struct FreeBody {
    pub name: String,
    /// Where its positions start in q, and its velocities in q̇.
    pub position: usize,
    pub velocity: usize,
    /// A ball joint has no origin and no linear velocity.
    pub is_ball: bool,
}

impl FreeBody {
    fn shifts(&self) -> usize {
        if self.is_ball { 0 } else { 3 }
    }

    /// The places of its quaternion in q.
    pub fn quaternion(&self) -> Range<usize> {
        self.position + self.shifts()..self.position + self.shifts() + 4
    }

    pub fn velocities(&self) -> Range<usize> {
        self.velocity..self.velocity + self.shifts() + 3
    }
}

#[derive(Clone, Debug)]
pub struct Constraint {
    /// Of its multiplier.
    pub name: String,
    pub holonomic: bool,
    /// Whether it is a row of accelerations, which every state meets.
    pub is_driven: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Output {
    pub name: String,
    pub doc: String,
    /// Empty unless all entries have one that follows from the stated units.
    pub unit: String,
    pub shape: Shape,
    pub takes_inputs: bool,
    /// Whether it holds an acceleration or a multiplier.
    pub is_solved: bool,
    pub reads_reactions: bool,
}

#[derive(Clone, Debug)]
pub struct Scenario {
    pub name: String,
    pub doc: String,
    pub span: Span,
    /// The entries of (q, q̇, z) that may be solved for.
    pub guessed: Vec<usize>,
    /// Its word in [`METHODS`].
    pub method: Option<&'static str>,
    /// If its inputs are to be found.
    pub plan: Option<Plan>,
}

impl Scenario {
    pub fn title(&self) -> String {
        format!("{} {}", if self.plan.is_some() { "plan" } else { "scenario" }, self.name)
    }
}

#[derive(Clone, Debug)]
pub struct Event {
    pub name: String,
    pub span: Span,
    pub both_ways: bool,
    pub is_guarded: bool,
    pub is_contact: bool,
    pub stops: bool,
    pub is_recorded: bool,
    /// Whether it changes the state at all, and whether by more than an impact that has rows.
    pub has_jumps: bool,
    pub has_own_jumps: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Branch {
    pub is_floor: bool,
    /// Whether it goes by a velocity, as a dry friction does.
    pub is_on_velocity: bool,
    pub kink: Kink,
    pub scenario: Option<usize>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kink {
    None,
    Timed,
    Placed,
}

#[derive(Clone, Debug)]
pub struct Row {
    pub law: Law,
    pub slot: usize,
    /// Places in the rows' order of the velocities.
    pub freedoms: Range<usize>,
    pub offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Law {
    Contact,
    Slip(usize),
    Dry,
    Strike(usize),
}

#[derive(Clone, Debug)]
pub struct Drawing {
    pub shape: &'static str,
    pub colour: Option<String>,
    /// Whether it was given in two dimensions.
    pub planar: bool,
    /// How many of the values of all drawings are its own.
    pub values: usize,
}

/// Calls a macro with each method's word and its variant of the runtime's `Method`.
#[doc(hidden)]
#[macro_export]
macro_rules! with_methods {
    ($then:ident) => {
        $then! {
            "euler" Euler,
            "semi_implicit_euler" SemiImplicitEuler,
            "rk4" Rk4,
            "dopri5" Dopri5,
            "dop853" Dop853,
            "variational2" Variational2,
            "variational4" Variational4,
            "radau" Radau,
            "moreau" Moreau,
        }
    };
}

pub struct MethodName {
    pub word: &'static str,
    pub variant: &'static str,
}

macro_rules! method_names {
    ($($word:literal $variant:ident,)*) => {
        pub const METHODS: &[MethodName] = &[$(MethodName { word: $word, variant: stringify!($variant) }),*];
    };
}

with_methods!(method_names);

/// The functions that are generated only on request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Derive {
    Linearize,
    Manipulator,
    ParamDerivatives,
    InverseDerivatives,
    OutputDerivatives,
    Jvp,
    Vjp,
    Hessian,
    Regressor,
}

impl Derive {
    pub const WORDS: [(&str, Self); 9] = [
        ("linearize", Self::Linearize),
        ("manipulator", Self::Manipulator),
        ("param_derivatives", Self::ParamDerivatives),
        ("inverse_derivatives", Self::InverseDerivatives),
        ("output_derivatives", Self::OutputDerivatives),
        ("jvp", Self::Jvp),
        ("vjp", Self::Vjp),
        ("hessian", Self::Hessian),
        ("regressor", Self::Regressor),
    ];

    pub fn from_word(word: &str) -> Option<Self> {
        Self::WORDS.iter().find(|row| row.0 == word).map(|row| row.1)
    }
}
