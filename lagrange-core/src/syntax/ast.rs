//! The syntax tree. Runs of one operator are lists, so a long sum is not a deep tree.

use std::rc::Rc;

use crate::program::plan::Phase;
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Name {
    pub text: Rc<str>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Expression {
    pub form: Form,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Form {
    Number(f64),
    Text(Rc<str>),
    Name(Rc<str>),
    Negate(Box<Expression>),
    Not(Box<Expression>),
    /// Operators of one precedence, applied from the left.
    Chain(Box<Expression>, Vec<(Operator, Span, Expression)>),
    List(Vec<Expression>),
    Comprehension(Box<Loop>, Box<Expression>),
    Sum(Box<Loop>, Box<Expression>),
    /// The variable, its bounds, and the integrand.
    Integral(Name, Box<Range>, Box<Expression>),
    Index(Box<Expression>, Box<Expression>),
    Slice(Box<Expression>, Box<Range>),
    Field(Box<Expression>, Name),
    Method(Box<Expression>, Name, Vec<Argument>),
    Call(Name, Vec<Argument>),
    /// Conditions with their branches, then the last `else`.
    If(Vec<(Expression, Expression)>, Box<Expression>),
    Block(Vec<Statement>, Box<Expression>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Pow,
    Less,
    LessEq,
    Greater,
    GreaterEq,
    Equal,
    NotEqual,
    And,
    Or,
}

#[derive(Clone, Debug)]
pub struct Range {
    pub start: Expression,
    pub end: Expression,
    pub inclusive: bool,
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub variable: Name,
    pub over: Sequence,
}

#[derive(Clone, Debug)]
pub enum Sequence {
    Range(Range),
    /// A list, or the entries of a vector, or the rows of a matrix.
    Items(Expression),
}

/// `value` or `name = value`.
#[derive(Clone, Debug)]
pub struct Argument {
    pub name: Option<Name>,
    pub value: Expression,
}

/// `name[length]: unit = value`, where all but the name may be absent.
#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: Name,
    pub length: Option<Expression>,
    pub unit: Option<Expression>,
    pub value: Option<Expression>,
}

/// `target = value`, with `every period` after it in a `control`.
#[derive(Clone, Debug)]
pub struct Setting {
    pub target: Expression,
    pub value: Expression,
    pub period: Option<Expression>,
}

/// `word arguments;` in the braces of a body, an import or an event.
#[derive(Clone, Debug)]
pub struct Property {
    pub word: Name,
    pub items: Vec<Item>,
}

/// `subject` or `subject = value`.
#[derive(Clone, Debug)]
pub struct Item {
    pub subject: Expression,
    pub value: Option<Expression>,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub action: Action,
    pub doc: String,
    /// Of the first word.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declared {
    Coords,
    Params,
    Const,
    Inputs,
    States,
    Free,
    Ball,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Energy {
    Kinetic,
    Potential,
    Lagrangian,
    Dissipation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Settable {
    Init,
    Guess,
    Set,
    Control,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    Duration,
    Step,
    Tolerance,
}

#[derive(Debug)]
pub struct Function {
    pub name: Name,
    pub parameters: Vec<Name>,
    /// The names that its body gives to `diff` as the variable.
    pub varied: Vec<Rc<str>>,
    pub body: Expression,
}

#[derive(Clone, Debug)]
pub struct Import {
    pub name: Name,
    pub path: Name,
    pub at: Option<Expression>,
    pub options: Vec<Property>,
}

#[derive(Clone, Debug)]
pub enum Action {
    Model(Name),
    Declare(Declared, Vec<Declaration>),
    Let {
        name: Name,
        mutable: bool,
        value: Expression,
    },
    Assign {
        name: Name,
        index: Option<Expression>,
        operator: Option<Operator>,
        value: Expression,
    },
    Function(Rc<Function>),
    Energy(Energy, Expression),
    Force(Setting),
    ForceAt {
        force: Expression,
        point: Expression,
    },
    Torque {
        moment: Expression,
        frame: Expression,
    },
    Wrench {
        wrench: Expression,
        frame: Expression,
    },
    Rate(Setting),
    Constraint {
        name: Option<Name>,
        left: Expression,
        right: Expression,
    },
    Output(Name, Expression),
    Derive(Vec<Name>),
    For(Loop, Vec<Statement>),
    If(Expression, Vec<Statement>, Vec<Statement>),
    Body(Expression, Vec<Property>),
    Gravity(Expression),
    Import(Import),
    Data {
        name: Name,
        path: Name,
    },
    Draw {
        shape: Expression,
        at: Option<Expression>,
        options: Vec<Argument>,
    },
    Event(Box<Event>),
    Friction {
        on: Expression,
        size: Expression,
        options: Vec<Argument>,
    },
    Contact {
        name: Option<Name>,
        gap: Expression,
        options: Vec<Argument>,
    },
    Solid(Box<Solid>),
    /// The solids, and then the options.
    Collide(Vec<Argument>),
    Scenario(Name, Vec<Statement>),
    Settings(Settable, Vec<Setting>),
    Timing(Timing, Expression),
    Method(Name),
    Plan(Name, Vec<Statement>),
    Steps(Expression),
    Cost(Phase, Expression),
    Require(Phase, Vec<Expression>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Crossing {
    Falls,
    Rises,
    Crosses,
}

#[derive(Clone, Debug)]
pub struct Event {
    pub name: Name,
    pub value: Expression,
    pub crossing: Crossing,
    pub level: Expression,
    pub guard: Option<Expression>,
    pub actions: Vec<Property>,
}

#[derive(Clone, Debug)]
pub struct Solid {
    pub name: Name,
    pub shape: Expression,
    pub at: Expression,
    pub options: Vec<Argument>,
}
