//! A CSV file's text in, columns of numbers out, as spreadsheets and loggers write them.

mod heading;
mod marks;
mod rows;

use self::heading::Heading;
use self::marks::{Mark, number};
use self::rows::{Fault, Grid, Row};
use crate::source::{did_you_mean, listed};

const UNIT_HELP: &str = "if that is the model's own unit, take it out of the header";

/// What is wrong or doubtful in a file, with its name and line.
pub struct Flaw {
    pub message: String,
    pub help: String,
}

fn flaw<T>(message: String, help: &str) -> Result<T, Flaw> {
    Err(Flaw { message, help: help.into() })
}

/// Takes each doubt about a file that is read all the same.
pub type Doubts<'a> = &'a mut dyn FnMut(Flaw);

/// How loggers write that there is no value.
fn is_hole(cell: &str) -> bool {
    let word = cell.trim_start_matches(['+', '-']).to_lowercase();
    ["", "nan", "na", "n/a", "#n/a", "null", "none", "inf"].contains(&word.as_str())
}

pub struct Sheet {
    /// The file, as messages name it.
    shown: String,
    grid: Grid,
    /// Whether a cell may be without a value.
    has_holes: bool,
}

impl Sheet {
    /// For a file with a column `t`. Its lines end in `\n`.
    pub fn over_time(shown: String, text: &str, doubts: Doubts) -> Result<Self, Flaw> {
        let grid = Grid::new(text, &|heading| heading.may_be("t"), false);
        Self::new(shown, grid, "t", doubts)
    }

    /// The one column `name` of any file.
    pub fn column(shown: String, text: &str, name: &str, doubts: Doubts) -> Result<Vec<f64>, Flaw> {
        let name = &Heading::new(name).name;
        let is_word = |heading: &Heading| heading.name.starts_with(char::is_alphabetic);
        let grid = Grid::new(text, &|heading| heading.may_be(name), true).or_else(|_| Grid::new(text, &is_word, true));
        let sheet = Self::new(shown, grid, name, doubts)?;
        sheet.numbers(sheet.find(name, &[])?.ok_or_else(|| sheet.lacks(name))?, doubts)
    }

    fn new(shown: String, grid: Result<Grid, Fault>, key: &str, doubts: Doubts) -> Result<Self, Flaw> {
        let grid = grid.or_else(|fault| match fault {
            Fault::NoHeader => flaw(
                format!("`{shown}` has no header with a column `{key}`"),
                "name the columns in a first row, as in `t,torque`",
            ),
            Fault::OpenQuote { line } => flaw(
                format!("{shown}:{line}: a quote opens here and takes in the rows below"),
                "close it on this line, or remove it",
            ),
        })?;
        let Grid { separator, header, rows } = &grid;
        if rows.is_empty() {
            return flaw(format!("`{shown}` has no rows under its header"), "each row has one number for each column");
        }
        if let Some(row) = rows.iter().find(|row| row.cells().skip(header.len()).any(|cell| !cell.is_empty())) {
            let help = "write no mark for thousands; with decimal commas, separate the cells with `;`";
            return flaw(format!("{shown}:{}: this row has more cells than the header", row.line), help);
        }
        // Between spaces, an empty cell leaves no trace.
        if let Some(row) = rows.iter().find(|row| *separator == b' ' && row.cells().count() < header.len()) {
            let doubt = "this row has fewer cells than the header, and the last are taken to be the empty ones";
            doubts(Flaw {
                message: format!("{shown}:{}: {doubt}", row.line),
                help: "separate the cells with commas".into(),
            });
        }
        Ok(Self { shown, grid, has_holes: false })
    }

    pub fn rows(&self) -> usize {
        self.grid.rows.len()
    }

    /// For a reader that can do without some values. A missing one is NaN, and a row without a time is dropped.
    pub fn allow_holes(&mut self) {
        self.has_holes = true;
        if let Ok(Some(time)) = self.find("t", &[]) {
            self.grid.rows.retain(|row| !is_hole(row.cell(time)));
        }
    }

    /// The column called `name`, in any letter case unless that is ambiguous, or is the name of one of the `others`.
    pub fn find(&self, name: &str, others: &[String]) -> Result<Option<usize>, Flaw> {
        let header = &self.grid.header;
        let places =
            |accept: &dyn Fn(&Heading) -> bool| Vec::from_iter((0..header.len()).filter(|&at| accept(&header[at])));
        let mut found = places(&|heading| heading.name == name);
        if found.is_empty() {
            found = places(&|heading| !others.contains(&heading.name) && heading.may_be(name));
        }
        if found.len() > 1 {
            return flaw(format!("`{}` has two columns that could be `{name}`", self.shown), "rename or remove one");
        }
        Ok(found.pop())
    }

    pub fn lacks(&self, name: &str) -> Flaw {
        let names: Vec<String> = self.grid.header.iter().map(|heading| heading.name.clone()).collect();
        let near = did_you_mean(name, names.iter().map(String::as_str)).map(|hint| format!("; {hint}"));
        let help = format!("it has {}{}", listed(&names), near.unwrap_or_default());
        Flaw { message: format!("`{}` has no column `{name}`", self.shown), help }
    }

    pub fn numbers(&self, column: usize, doubts: Doubts) -> Result<Vec<f64>, Flaw> {
        let shown = &self.shown;
        let heading @ Heading { name, unit } = &self.grid.header[column];
        if !heading.is_in_si() {
            let help = format!("convert it to SI units without a prefix, and radians; {UNIT_HELP}");
            return flaw(format!("`{shown}` gives `{name}` in {unit}, which is not known to be plain SI"), &help);
        }
        self.check_marks(column, doubts)?;
        let read = |row: &Row| {
            let cell = row.cell(column);
            number(cell).or((self.has_holes && is_hole(cell)).then_some(f64::NAN)).ok_or_else(|| {
                let found = if cell.is_empty() { "none".into() } else { format!("`{cell:.40}`") };
                let message = format!("{shown}:{}: `{name}` needs a number, but has {found}", row.line);
                Flaw { message, help: "correct the cell, or remove its row".into() }
            })
        };
        self.grid.rows.iter().map(read).collect()
    }

    /// Makes sure that the points or commas in a column are decimal ones.
    fn check_marks(&self, column: usize, doubts: Doubts) -> Result<(), Flaw> {
        const HELP: &str = "write all numbers one way, with no mark for thousands";
        let Grid { separator, header, rows } = &self.grid;
        let name = &header[column].name;
        let place = |row: &Row| format!("{}:{}: `{:.40}`", self.shown, row.line, row.cell(column));
        let first_with = |mark: Mark| {
            let has_digit = |cell: &str| cell.contains(|c: char| c.is_ascii_digit());
            rows.iter().find(|row| row.cell(column).contains(mark.sign()) && has_digit(row.cell(column)))
        };
        let (mark, row) = match (first_with(Mark::Point), first_with(Mark::Comma)) {
            (None, None) => return Ok(()),
            (Some(row), None) => (Mark::Point, row),
            (None, Some(row)) => (Mark::Comma, row),
            (Some(_), Some(row)) => {
                return flaw(format!("{} has a comma, but `{name}` has points too", place(row)), HELP);
            }
        };
        let is_settled = rows.iter().any(|row| mark.is_decimal_in(row.cell(column)));
        if is_settled || !mark.may_group(row.cell(column)) {
            return Ok(());
        }
        let doubt = format!("{} may have a decimal mark, or one for thousands", place(row));
        let is_decimal = |mark: Mark| rows.iter().flat_map(Row::cells).any(|cell| mark.is_decimal_in(cell));
        let is_usual = mark == Mark::Point || *separator == b';';
        if is_decimal(mark.other()) || !is_usual && !is_decimal(mark) {
            return flaw(doubt, &format!("{HELP}; a fourth decimal shows that it is a decimal mark"));
        }
        // Semicolons come with either mark.
        if *separator == b';' && !is_decimal(mark) {
            doubts(Flaw { message: format!("{doubt}; it is read as a decimal mark"), help: HELP.into() });
        }
        Ok(())
    }

    pub fn times(&self, doubts: Doubts) -> Result<Vec<f64>, Flaw> {
        let column = self.find("t", &[])?.ok_or_else(|| self.lacks("t"))?;
        let heading @ Heading { name, unit } = &self.grid.header[column];
        if !heading.is_in_seconds() {
            let help = format!("convert it to seconds; {UNIT_HELP}");
            return flaw(format!("`{}` gives `{name}` in {unit}", self.shown), &help);
        }
        let times = self.numbers(column, doubts)?;
        if let Some(at) = times.windows(2).position(|pair| pair[1] < pair[0]) {
            let line = self.grid.rows[at + 1].line;
            let message = format!("{}:{line}: the time goes back, from {} to {}", self.shown, times[at], times[at + 1]);
            return flaw(message, "sort the rows by `t`");
        }
        Ok(times)
    }
}
