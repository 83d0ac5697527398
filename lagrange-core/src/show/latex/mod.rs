//! Sections as LaTeX that fits the page of an `article`, and that pdfLaTeX with amsmath and KaTeX both take.

mod formulas;
mod names;

use self::formulas::{SIGN, Setter};
use self::names::Names;
use super::Writer;
use super::document::{Array, Author, Item, Section, is_zero, side};
use super::formula::Formula;
use crate::algebra::Kind;
use crate::program::Shape;

/// In em. An `article` has 34.5, and the widths of letters are estimates.
const PAGE: f64 = 33.0;
const INDENT: f64 = 1.0;
/// The brackets of a matrix with the space after its `=`, and the space between its columns.
const MATRIX: f64 = 2.0;
const COLUMN_GAP: f64 = 1.0;
/// amsmath's limit.
const MOST_COLUMNS: usize = 10;
/// A block of more rows might not fit on a page, and might pass KaTeX's limit on macros.
const MOST_ROWS: usize = 14;
/// The characters of a line of words.
const WORDS: usize = 72;

#[derive(Clone, Default)]
struct Piece {
    text: String,
    /// In em.
    width: f64,
    /// Whether brackets around it must grow.
    is_tall: bool,
}

impl Piece {
    fn new(text: impl Into<String>, width: f64) -> Self {
        Self { text: text.into(), width, is_tall: false }
    }

    fn then(self, next: &Self) -> Self {
        Self { text: self.text + &next.text, width: self.width + next.width, is_tall: self.is_tall || next.is_tall }
    }

    fn between(self, before: &str, after: &str, width: f64) -> Self {
        Self { text: format!("{before}{}{after}", self.text), width: self.width + width, ..self }
    }

    fn as_script(&self, mark: &str) -> Self {
        const SIZE: f64 = 0.8;
        Self::new(format!("{mark}{{{}}}", self.text), SIZE * self.width)
    }
}

/// What a row of an `align*` starts with, and the formulas that `=` joins after that.
struct Row {
    label: Option<Piece>,
    sides: Vec<Formula>,
    /// In the place of those.
    matrix: Option<Piece>,
}

/// If it fits beside its label.
fn matrix(setter: &mut Setter, array: &Array<Formula>, label: &Piece) -> Option<Piece> {
    let (rows, columns) = array.shape.dimensions();
    (array.shape != Shape::Scalar && rows.max(columns) <= MOST_COLUMNS && rows * columns > 1).then_some(())?;
    let cells = Vec::from_iter(array.entries.iter().map(|entry| setter.whole(entry)));
    let widths = cells.chunks(rows).map(|column| column.iter().map(|cell| cell.width).fold(0.0, f64::max) + COLUMN_GAP);
    let width = widths.sum::<f64>() + MATRIX;
    let row = |i: usize| Vec::from_iter((0..columns).map(|j| cells[j * rows + i].text.as_str())).join(" & ");
    let parting = if cells.iter().any(|cell| cell.is_tall) { " \\\\[0.5ex]\n" } else { " \\\\\n" };
    let text = format!("\\begin{{pmatrix}}\n{}\n\\end{{pmatrix}}", Vec::from_iter((0..rows).map(row)).join(parting));
    (label.width + SIGN + width <= PAGE).then(|| Piece::new(text, width))
}

fn rows(setter: &mut Setter, item: &Item<Formula>) -> Vec<Row> {
    let array = match item {
        Item::Array(array) if array.shape != Shape::Scalar && array.entries.iter().all(is_zero) => return Vec::new(),
        Item::Array(array) => array,
        Item::Equation(sides) => {
            return vec![Row { label: None, sides: sides.iter().map(|own| side(own)).collect(), matrix: None }];
        }
    };
    let label = setter.names.of(array.author, &array.name);
    if let matrix @ Some(_) = matrix(setter, array, &label) {
        return vec![Row { label: Some(label), sides: Vec::new(), matrix }];
    }
    let row = |(label, entry): (String, &Formula)| Row {
        label: Some(setter.names.of(array.author, &label)),
        sides: vec![entry.clone()],
        matrix: None,
    };
    array.lines().map(row).collect()
}

/// The lines of a row.
fn lines(setter: &mut Setter, Row { label, sides, .. }: &Row) -> Vec<String> {
    let mut lines = Vec::new();
    let mut line = Piece::new(label.as_ref().map_or("&".into(), |label| format!("{} &", label.text)), 0.0);
    let mut is_fresh = true;
    for (at, side) in sides.iter().enumerate() {
        let mut pieces = setter.pieces(side);
        if at > 0 || label.is_some() {
            pieces[0] = Piece::new(if at > 0 { " = " } else { "= " }, SIGN).then(&pieces[0]);
        }
        for piece in pieces {
            if !std::mem::take(&mut is_fresh) && line.width + piece.width > setter.room {
                lines.push(std::mem::replace(&mut line, Piece::new("&\\quad ", INDENT)).text);
            }
            line = line.then(&piece);
        }
    }
    lines.push(line.text);
    lines
}

fn block(lines: &[String]) -> String {
    format!("\\begin{{align*}}\n{}\n\\end{{align*}}\n", lines.join(" \\\\\n"))
}

fn blocks(names: &mut Names, items: &[Item<Formula>]) -> String {
    let mut setter = Setter { names, room: PAGE };
    let rows = Vec::from_iter(items.iter().flat_map(|item| rows(&mut setter, item)));
    let mut text = String::new();
    for run in rows.chunk_by(|a, b| a.matrix.is_none() && b.matrix.is_none()) {
        if let [Row { label: Some(label), matrix: Some(matrix), .. }] = run {
            text += &format!("\\[ {} = {} \\]\n", label.text, matrix.text);
            continue;
        }
        setter.room = PAGE - run.iter().flat_map(|row| &row.label).map(|label| label.width).fold(0.0, f64::max);
        let lines = Vec::from_iter(run.iter().flat_map(|row| lines(&mut setter, row)));
        text.extend(lines.chunks(MOST_ROWS).map(block));
    }
    text
}

fn sentence(text: &str) -> String {
    let mut lines = Vec::<String>::new();
    for word in text.split(' ') {
        match lines.last_mut().filter(|line| line.len() + word.len() < WORDS) {
            Some(line) => *line = format!("{line} {word}"),
            None => lines.push(word.into()),
        }
    }
    lines.iter().map(|line| format!("\\[ \\text{{{line}}} \\]\n")).collect()
}

/// `order` has the names of the positions and of the velocities, if indices need them.
pub fn document(writer: &Writer, order: Option<[Vec<Formula>; 2]>, sections: &[Section<Formula>]) -> String {
    use Kind::*;
    let mut names = Names::default();
    // Those that come first keep their plain look.
    for name in [Position, Velocity, Acceleration, Time, Param, Input, State, Multiplier]
        .iter()
        .flat_map(|kind| &writer.names[kind])
    {
        names.of(Author::User, name);
    }
    let mut text = String::from("% Needs amsmath. Entries that are left out are zero.\n");
    if let Some(lists) = order {
        let items = ["q", "q_dot"]
            .into_iter()
            .zip(lists)
            .map(|(name, list)| Item::scalar(Author::Book, name, Formula::Call("", list)));
        text += &blocks(&mut names, &Vec::from_iter(items));
    }
    for Section { heading: (words, formula), notes, items } in sections {
        text += &format!(
            "\n{}",
            formula.as_ref().map_or_else(|| sentence(words), |formula| format!("\\[ {formula} \\]\n"))
        );
        text.extend(notes.iter().map(|note| sentence(note)));
        text += &blocks(&mut names, items);
    }
    text
}
