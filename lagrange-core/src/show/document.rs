//! Sections of equations: first as expressions, then as formulas, then as text.

use super::formula::Formula;
use super::labels;
use super::short::Shortener;
use super::writer::sum;
use crate::algebra::Expr;
use crate::equations::textbook::Routes;
use crate::program::Shape;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Latex,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Author {
    /// A name of the model, or one made from such.
    User,
    /// A letter that books use, such as W or T. The model may have the same for something else.
    Book,
}

pub struct Array<E> {
    pub name: String,
    pub author: Author,
    pub shape: Shape,
    /// By columns.
    pub entries: Vec<E>,
    /// Whether what is below the diagonal goes without saying.
    pub is_symmetric: bool,
}

pub enum Item<E> {
    Array(Array<E>),
    /// The terms on each side.
    Equation([Vec<E>; 2]),
}

pub struct Section<E> {
    /// As text, and in LaTeX if it is a formula.
    pub heading: (String, Option<String>),
    /// Sentences, which hold no name of the model.
    pub notes: Vec<&'static str>,
    pub items: Vec<Item<E>>,
}

impl<E> Item<E> {
    pub fn array(author: Author, name: &str, shape: Shape, entries: Vec<E>) -> Self {
        Self::Array(Array { name: name.into(), author, shape, entries, is_symmetric: false })
    }

    pub fn scalar(author: Author, name: &str, entry: E) -> Self {
        Self::array(author, name, Shape::Scalar, vec![entry])
    }

    fn entries(&self) -> Vec<&E> {
        match self {
            Self::Array(array) => array.entries.iter().collect(),
            Self::Equation(sides) => sides.iter().flatten().collect(),
        }
    }

    fn with<F>(self, mut next: impl FnMut() -> F) -> Item<F> {
        let mut others = |entries: Vec<E>| entries.iter().map(|_| next()).collect();
        match self {
            Self::Array(Array { name, author, shape, entries, is_symmetric }) => {
                Item::Array(Array { name, author, shape, entries: others(entries), is_symmetric })
            }
            Self::Equation(sides) => Item::Equation(sides.map(others)),
        }
    }
}

impl Section<Routes> {
    pub fn new(heading: &str, items: impl IntoIterator<Item = Item<Routes>>) -> Self {
        Self { heading: (heading.into(), None), notes: Vec::new(), items: items.into_iter().collect() }
    }

    pub fn under_formula(text: &str, latex: &str, items: impl IntoIterator<Item = Item<Routes>>) -> Self {
        Self { heading: (text.into(), Some(latex.into())), ..Self::new("", items) }
    }

    pub fn noting(mut self, notes: impl IntoIterator<Item = &'static str>) -> Self {
        self.notes.extend(notes);
        self
    }

    fn entries(&self) -> Vec<Routes> {
        self.items.iter().flat_map(Item::entries).cloned().collect()
    }

    fn with(self, parts: Vec<Item<Formula>>, formulas: Vec<Formula>) -> Section<Formula> {
        let mut formulas = formulas.into_iter();
        let items = self.items.into_iter().map(|item| item.with(|| formulas.next().expect("each entry has one")));
        Section { heading: self.heading, notes: self.notes, items: parts.into_iter().chain(items).collect() }
    }

    /// With each entry in its shortest form, or itself if some are too long for that.
    pub fn shortened(self, shortener: &mut Shortener) -> Result<Section<Formula>, Self> {
        match shortener.formulas(&self.entries()) {
            Some(formulas) => Ok(self.with(Vec::new(), formulas)),
            None => Err(self),
        }
    }

    /// With names for the parts that repeat.
    pub fn in_parts(self, shortener: &mut Shortener) -> Section<Formula> {
        let writer = &mut shortener.writer;
        let known = writer.definitions.len();
        let entries: Vec<Expr> = self.entries().iter().map(|routes| routes[0]).collect();
        let formulas = writer.shared(&entries);
        let parts =
            writer.definitions[known..].iter().map(|(name, formula)| Item::scalar(Author::User, name, formula.clone()));
        self.with(parts.collect(), formulas)
    }
}

pub fn is_zero(formula: &Formula) -> bool {
    matches!(formula.bare(), Formula::Number(0.0))
}

/// One side of an equation.
pub fn side(parts: &[Formula]) -> Formula {
    let terms = |part: &Formula| {
        if let Formula::Sum(terms) = part.bare() { terms.clone() } else { vec![(false, part.clone())] }
    };
    sum(parts.iter().filter(|part| !is_zero(part)).flat_map(terms).collect())
}

impl Array<Formula> {
    /// The entries that need saying, with their labels.
    pub fn lines(&self) -> impl Iterator<Item = (String, &Formula)> {
        let rows = self.shape.dimensions().0;
        let is_said = move |&(_, at): &(String, usize)| {
            self.shape == Shape::Scalar || !(is_zero(&self.entries[at]) || (self.is_symmetric && at % rows > at / rows))
        };
        labels(&self.name, self.shape).filter(is_said).map(|(label, at)| (label, &self.entries[at]))
    }
}

impl Section<Formula> {
    pub fn text(&self) -> String {
        let remarks = [self.heading.0.as_str()].into_iter().chain(self.notes.iter().copied());
        let lines = |item: &Item<Formula>| match item {
            Item::Array(array) => {
                array.lines().map(|(label, entry)| format!("{} = {entry}\n", Formula::Name(label))).collect()
            }
            Item::Equation([left, right]) => format!("{} = {}\n", side(left), side(right)),
        };
        remarks.map(|remark| format!("// {remark}\n")).chain(self.items.iter().map(lines)).collect()
    }
}
