//! Equations in, text or LaTeX out. The text is in the syntax of a model, so it can be pasted into
//! one, or into an algebra system.

#[cfg(feature = "interpret")]
mod document;
mod formula;
#[cfg(feature = "interpret")]
mod latex;
#[cfg(feature = "interpret")]
mod parts;
#[cfg(feature = "interpret")]
mod short;
mod trigonometry;
mod writer;

pub use self::writer::Writer;
#[cfg(feature = "interpret")]
pub use self::writer::extreme;
#[cfg(feature = "interpret")]
pub use self::{
    document::Format,
    parts::{Part, Refusal, show},
    short::Shortener,
};
use crate::algebra::Expr;
use crate::program::Shape;

/// The entries of a list by columns, row by row, each with its label.
pub fn labelled(name: &str, shape: Shape, entries: &[Expr]) -> Vec<(String, Expr)> {
    labels(name, shape).map(|(label, at)| (label, entries[at])).collect()
}

/// Row by row, each with its place by columns.
fn labels(name: &str, shape: Shape) -> impl Iterator<Item = (String, usize)> {
    let (rows, columns) = shape.dimensions();
    let label = move |i, j| match shape {
        Shape::Scalar => name.into(),
        Shape::Vector(_) => format!("{name}[{i}]"),
        Shape::Matrix(..) => format!("{name}[{i}][{j}]"),
    };
    let places = (0..rows * columns).map(move |at| (at / columns, at % columns));
    places.map(move |(i, j)| (label(i, j), j * rows + i))
}
