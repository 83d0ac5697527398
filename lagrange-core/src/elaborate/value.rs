//! What an expression of the language evaluates to, and the checks of its shape.

use std::array::from_fn;
use std::rc::Rc;

use super::fault::{Outcome, fail};
use super::units::Measure;
use crate::algebra::space::{Mat3, Vec3};
use crate::algebra::{Expr, Set};
use crate::model::{FrameId, Shape};
use crate::source::Span;

/// What a model can ask of an imported robot.
#[derive(Default)]
pub struct Imported {
    pub name: String,
    pub links: Vec<(String, FrameId)>,
    /// The position of each revolute and prismatic joint, followers and locked ones too.
    pub joints: Vec<(String, Expr)>,
    pub coordinates: Vec<Expr>,
    pub efforts: Vec<(String, Expr)>,
    /// A floating base, and its velocities.
    pub base: Option<FrameId>,
    pub base_dot: Option<Vec<Expr>>,
    /// Each solid, with the name of its link.
    pub solids: Vec<(String, usize)>,
    /// The frames that move the two sides of each joint.
    pub joined: Set<[FrameId; 2]>,
    /// The names of its coordinates, inputs and params.
    pub variables: Set<String>,
}

#[derive(Clone)]
pub enum Value {
    Array(Array),
    /// Of matrices or frames.
    List(Rc<[Value]>),
    Condition(Expr),
    Frame(FrameId),
    /// The number of an import.
    Robot(usize),
    /// The number of a CSV file among the sources.
    Data(usize),
    Text(Rc<str>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Scalar,
    Vector,
    /// A transposed vector: times a vector, it gives a scalar.
    Row,
    Matrix {
        columns: usize,
    },
}

/// A scalar, a vector or a matrix.
#[derive(Clone)]
pub struct Array {
    pub layout: Layout,
    /// By rows.
    pub entries: Rc<[Expr]>,
    /// One for each entry, if anything is known of their units.
    pub measures: Option<Rc<[Measure]>>,
}

impl Array {
    pub fn new(layout: Layout, entries: impl IntoIterator<Item = Expr>) -> Self {
        Self { layout, entries: entries.into_iter().collect(), measures: None }
    }

    /// Of the entry `at`. A scalar has the same for every entry, and a bare zero fits anything.
    pub fn measure(&self, at: usize) -> Measure {
        let at = if self.layout == Layout::Scalar { 0 } else { at };
        match self.measures.as_ref().and_then(|measures| measures.get(at)) {
            Some(Measure::Loose(_)) if self.entries[at].is_zero() => Measure::Unknown,
            measure => measure.copied().unwrap_or(Measure::Unknown),
        }
    }

    /// The entries at some places.
    pub fn picked(&self, layout: Layout, places: impl Iterator<Item = usize> + Clone) -> Self {
        let measures = self.measures.as_ref().map(|measures| places.clone().map(|at| measures[at]).collect());
        Self { measures, ..Self::new(layout, places.map(|at| self.entries[at])) }
    }

    /// An entry of a vector, or a row of a matrix.
    pub fn item(&self, at: usize) -> Value {
        let layout = if self.layout == Layout::Vector { Layout::Scalar } else { Layout::Vector };
        Value::Array(self.picked(layout, at * self.columns()..(at + 1) * self.columns()))
    }

    pub fn columns(&self) -> usize {
        match self.layout {
            Layout::Scalar | Layout::Vector => 1,
            Layout::Row => self.entries.len(),
            Layout::Matrix { columns } => columns,
        }
    }

    pub fn rows(&self) -> usize {
        self.entries.len() / self.columns().max(1)
    }

    pub fn row(&self, at: usize) -> &[Expr] {
        &self.entries[at * self.columns()..][..self.columns()]
    }

    pub fn with(&self, entries: impl IntoIterator<Item = Expr>) -> Self {
        Self::new(self.layout, entries)
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.layout == other.layout && self.entries.len() == other.entries.len()
    }

    pub fn transposed(&self) -> Self {
        let rows = self.rows();
        let columns = self.columns();
        let layout = match self.layout {
            Layout::Scalar => Layout::Scalar,
            Layout::Vector => Layout::Row,
            Layout::Row => Layout::Vector,
            Layout::Matrix { .. } => Layout::Matrix { columns: rows },
        };
        self.picked(layout, (0..rows * columns).map(|at| at % rows * columns + at / rows))
    }

    pub fn shape(&self) -> Shape {
        match self.layout {
            Layout::Scalar => Shape::Scalar,
            Layout::Vector => Shape::Vector(self.rows()),
            _ => Shape::Matrix(self.rows(), self.columns()),
        }
    }

    pub fn as_mat3(&self) -> Option<Mat3> {
        (self.shape() == Shape::Matrix(3, 3)).then(|| from_fn(|i| from_fn(|j| self.row(i)[j])))
    }

    pub fn describe(&self) -> String {
        match self.shape() {
            Shape::Scalar => "a scalar".into(),
            Shape::Vector(length) => format!("a vector of length {length}"),
            Shape::Matrix(rows, columns) => format!("a {rows}×{columns} matrix"),
        }
    }
}

impl Value {
    pub fn scalar(e: Expr) -> Self {
        Self::Array(Array { layout: Layout::Scalar, entries: Rc::new([e]), measures: None })
    }

    pub fn vector(entries: impl IntoIterator<Item = Expr>) -> Self {
        Self::Array(Array::new(Layout::Vector, entries))
    }

    pub fn matrix(columns: usize, by_rows: impl IntoIterator<Item = Expr>) -> Self {
        Self::Array(Array::new(Layout::Matrix { columns }, by_rows))
    }

    pub fn mat3(m: Mat3) -> Self {
        Self::matrix(3, m.into_iter().flatten())
    }

    /// A declared scalar or array.
    pub fn declared(length: Option<usize>, entries: Vec<Expr>) -> Self {
        if length.is_some() { Self::vector(entries) } else { Self::scalar(entries[0]) }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Array(array) => array.describe(),
            Self::List(items) => format!("a list of {}", items.len()),
            Self::Condition(_) => "a condition".into(),
            Self::Frame(_) => "a frame".into(),
            Self::Robot(_) => "a robot".into(),
            Self::Data(_) => "a file of data".into(),
            Self::Text(_) => "a text".into(),
        }
    }
}

/// A value, and the text that it came from.
#[derive(Clone)]
pub struct Operand {
    pub value: Value,
    pub span: Span,
}

impl Operand {
    pub fn mismatch<T>(&self, wanted: &str) -> Outcome<T> {
        let help = match &self.value {
            Value::Condition(_) => "turn it into a number with `if … { 1 } else { 0 }`".into(),
            Value::Frame(_) => "a frame's origin is `.p`, and its rotation `.R`".into(),
            Value::Robot(_) => "a robot has `.link(\"name\")` and `.joint(\"name\")`".into(),
            Value::Data(_) => "it has `.column(\"name\")`".into(),
            _ => format!("write {wanted} here"),
        };
        self.mismatch_with(wanted, help)
    }

    fn mismatch_with<T>(&self, wanted: &str, help: impl Into<String>) -> Outcome<T> {
        fail(self.span, format!("expected {wanted}, found {}", self.value.describe()), help)
    }

    fn with_layout(&self, accept: impl Fn(&Array) -> bool, wanted: &str) -> Outcome<&Array> {
        match &self.value {
            Value::Array(array) if accept(array) => Ok(array),
            _ => self.mismatch(wanted),
        }
    }

    pub fn array(&self) -> Outcome<&Array> {
        self.with_layout(|_| true, "a scalar, vector or matrix")
    }

    pub fn scalar(&self) -> Outcome<Expr> {
        const WANTED: &str = "a scalar";
        match &self.value {
            Value::Array(array) if array.layout == Layout::Scalar => Ok(array.entries[0]),
            Value::Array(array) if array.layout == Layout::Vector => {
                self.mismatch_with(WANTED, "take an entry such as `v[0]`, or use `dot`, `norm` or `norm_squared`")
            }
            _ => self.mismatch(WANTED),
        }
    }

    pub fn vector(&self) -> Outcome<&[Expr]> {
        Ok(&self.with_layout(|array| array.layout == Layout::Vector, "a vector")?.entries)
    }

    /// A scalar or a vector.
    pub fn flat(&self) -> Outcome<&[Expr]> {
        Ok(&self
            .with_layout(|array| matches!(array.layout, Layout::Scalar | Layout::Vector), "a scalar or a vector")?
            .entries)
    }

    pub fn vector_of(&self, length: usize) -> Outcome<&[Expr]> {
        let fits = |array: &Array| array.shape() == Shape::Vector(length);
        Ok(&self.with_layout(fits, &format!("a vector of length {length}"))?.entries)
    }

    /// A vector of `length` entries, or a scalar that fills one; only a scalar if there is no length.
    pub fn filling(&self, length: Option<usize>) -> Outcome<Vec<Expr>> {
        match (length, self.scalar()) {
            (_, Ok(e)) => Ok(vec![e; length.unwrap_or(1)]),
            (Some(length), Err(_)) => Ok(self.vector_of(length)?.to_vec()),
            (None, Err(fault)) => Err(fault),
        }
    }

    pub fn vec3(&self) -> Outcome<Vec3> {
        self.vector_of(3).map(|v| [v[0], v[1], v[2]])
    }

    pub fn mat3(&self) -> Outcome<Mat3> {
        self.array().ok().and_then(Array::as_mat3).map_or_else(|| self.mismatch("a 3×3 matrix"), Ok)
    }

    pub fn condition(&self) -> Outcome<Expr> {
        const WANTED: &str = "a condition";
        match self.value {
            Value::Condition(e) => Ok(e),
            Value::Array(_) => self.mismatch_with(WANTED, "compare it, as in `x > 0`"),
            _ => self.mismatch(WANTED),
        }
    }

    pub fn text(&self) -> Outcome<&str> {
        if let Value::Text(text) = &self.value { Ok(text) } else { self.mismatch("a name in quotes") }
    }
}
