//! Reads a table of numbers over time, as spreadsheets and loggers write one.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use lagrange_loaded::internal::{Vector, listed};

use super::heading::Heading;
use super::marks::{Mark, number};
use super::rows::{Fault, Row, Sheet};
use crate::run::{Columns, Panel};
use crate::terminal;

const UNIT_HELP: &str = "if that is the model's own unit, take it out of the header";

/// How loggers write that there is no value.
fn is_hole(cell: &str) -> bool {
    let word = cell.trim_start_matches(['+', '-']).to_lowercase();
    ["", "nan", "na", "n/a", "#n/a", "null", "none", "inf"].contains(&word.as_str())
}

pub struct Table {
    path: PathBuf,
    separator: u8,
    header: Vec<Heading>,
    rows: Vec<Row>,
    /// Whether a cell may be without a value.
    has_holes: bool,
}

impl Table {
    pub fn read(path: &Path) -> Result<Self> {
        let shown = path.display();
        let bytes = std::fs::read(path).with_context(|| format!("cannot read `{shown}`"))?;
        let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n");
        let Sheet { separator, header, rows } = Sheet::new(&text).map_err(|fault| match fault {
            Fault::NoHeader => anyhow!(
                "`{shown}` has no header with a column `t`\nhelp: name the columns in a first row, as in `t,torque`"
            ),
            Fault::OpenQuote { line } => anyhow!(
                "{shown}:{line}: a quote opens here and takes in the rows below\nhelp: close it on this line, or remove it"
            ),
        })?;
        if rows.is_empty() {
            bail!("`{shown}` has no rows under its header");
        }
        if let Some(row) = rows.iter().find(|row| row.cells().skip(header.len()).any(|cell| !cell.is_empty())) {
            let help = "write no mark for thousands; with decimal commas, separate the cells with `;`";
            bail!("{shown}:{}: this row has more cells than the header\nhelp: {help}", row.line);
        }
        // Between spaces, an empty cell leaves no trace.
        if let Some(row) = rows.iter().find(|row| separator == b' ' && row.cells().count() < header.len()) {
            let doubt = "this row has fewer cells than the header, and the last are taken to be the empty ones";
            terminal::tell(&format!("warning: {shown}:{}: {doubt}\nhelp: separate the cells with commas", row.line));
        }
        Ok(Self { path: path.into(), separator, header, rows, has_holes: false })
    }

    /// For a reader that can do without some values. A missing one is NaN, and a row without a time is dropped.
    pub fn with_holes(mut self) -> Self {
        self.has_holes = true;
        if let Ok(Some(time)) = self.find("t", &[]) {
            let before = self.rows.len();
            self.rows.retain(|row| !is_hole(row.cell(time)));
            if self.rows.len() < before {
                terminal::tell(&format!("note: {} row(s) have no time, and are left out", before - self.rows.len()));
            }
        }
        self
    }

    /// The column called `name`, in any letter case unless that is ambiguous.
    fn find(&self, name: &str, others: &[String]) -> Result<Option<usize>> {
        let places = |accept: &dyn Fn(&Heading) -> bool| {
            (0..self.header.len()).filter(|&at| accept(&self.header[at])).collect::<Vec<_>>()
        };
        let mut found = places(&|heading| heading.name == name);
        if found.is_empty() {
            found = places(&|heading| {
                !others.contains(&heading.name)
                    && (heading.name.to_lowercase() == name.to_lowercase() || name == "t" && heading.is_time())
            });
        }
        if found.len() > 1 {
            bail!("`{}` has two columns that could be `{name}`\nhelp: rename or remove one", self.path.display());
        }
        Ok(found.pop())
    }

    fn numbers(&self, column: usize) -> Result<Vec<f64>> {
        let path = self.path.display();
        let heading @ Heading { name, unit } = &self.header[column];
        if !heading.is_in_si() {
            let help = format!("convert it to SI units without a prefix, and radians; {UNIT_HELP}");
            bail!("`{path}` gives `{name}` in {unit}, which is not known to be plain SI\nhelp: {help}");
        }
        self.check_marks(column)?;
        let read = |row: &Row| {
            let cell = row.cell(column);
            number(cell).or((self.has_holes && is_hole(cell)).then_some(f64::NAN)).with_context(|| {
                let found = if cell.is_empty() { "none".into() } else { format!("`{cell:.40}`") };
                format!("{path}:{}: `{name}` needs a number, but has {found}", row.line)
            })
        };
        self.rows.iter().map(read).collect()
    }

    /// Makes sure that the points or commas in a column are decimal ones.
    fn check_marks(&self, column: usize) -> Result<()> {
        const HELP: &str = "write all numbers one way, with no mark for thousands";
        let name = &self.header[column].name;
        let place = |row: &Row| format!("{}:{}: `{:.40}`", self.path.display(), row.line, row.cell(column));
        let first_with = |mark: Mark| {
            let has_digit = |cell: &str| cell.contains(|c: char| c.is_ascii_digit());
            self.rows.iter().find(|row| row.cell(column).contains(mark.sign()) && has_digit(row.cell(column)))
        };
        let (mark, row) = match (first_with(Mark::Point), first_with(Mark::Comma)) {
            (None, None) => return Ok(()),
            (Some(row), None) => (Mark::Point, row),
            (None, Some(row)) => (Mark::Comma, row),
            (Some(_), Some(row)) => bail!("{} has a comma, but `{name}` has points too\nhelp: {HELP}", place(row)),
        };
        let is_settled = self.rows.iter().any(|row| mark.is_decimal_in(row.cell(column)));
        if is_settled || !mark.may_group(row.cell(column)) {
            return Ok(());
        }
        let doubt = format!("{} may have a decimal mark, or one for thousands", place(row));
        let is_decimal = |mark: Mark| self.rows.iter().flat_map(Row::cells).any(|cell| mark.is_decimal_in(cell));
        let is_usual = mark == Mark::Point || self.separator == b';';
        if is_decimal(mark.other()) || !is_usual && !is_decimal(mark) {
            bail!("{doubt}\nhelp: {HELP}; a fourth decimal shows that it is a decimal mark");
        }
        // Semicolons come with either mark.
        if self.separator == b';' && !is_decimal(mark) {
            terminal::tell(&format!("warning: {doubt}; it is read as a decimal mark\nhelp: {HELP}"));
        }
        Ok(())
    }

    pub fn times(&self) -> Result<Vec<f64>> {
        let column = self.find("t", &[])?.context("the header has a time")?;
        let heading @ Heading { name, unit } = &self.header[column];
        if !heading.is_in_seconds() {
            bail!("`{}` gives `{name}` in {unit}\nhelp: convert it to seconds; {UNIT_HELP}", self.path.display());
        }
        let times = self.numbers(column)?;
        if let Some(at) = times.windows(2).position(|pair| pair[1] < pair[0]) {
            bail!(
                "{}:{}: the time goes back, from {} to {}\nhelp: sort the rows by `t`",
                self.path.display(),
                self.rows[at + 1].line,
                times[at],
                times[at + 1]
            );
        }
        Ok(times)
    }

    fn places(&self, names: &[String], wanted: &[usize]) -> Result<Vec<Option<usize>>> {
        wanted.iter().map(|&at| self.find(&names[at], names)).collect()
    }

    /// For each row, the values at these places. They are NaN where there is none.
    fn values(&self, places: &[Option<usize>]) -> Result<Vec<Vector>> {
        let columns = places.iter().map(|place| place.map(|place| self.numbers(place)).transpose());
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let value = |row: usize, at: usize| columns[at].as_ref().map_or(f64::NAN, |column| column[row]);
        Ok((0..self.rows.len()).map(|row| Vector::from_fn(columns.len(), |at, _| value(row, at))).collect())
    }

    /// For each row, the values of all columns in `wanted`. `None` if the table has none of them.
    pub fn optional(&self, names: &[String], wanted: &[usize]) -> Result<Option<Vec<Vector>>> {
        let places = self.places(names, wanted)?;
        match places.iter().position(Option::is_none) {
            Some(_) if places.iter().all(Option::is_none) => Ok(None),
            Some(missing) => Err(self.lacks(&names[wanted[missing]])),
            None => self.values(&places).map(Some),
        }
    }

    /// The same with NaN for the columns that it lacks, if it has any.
    pub fn any_of(&self, names: &[String], wanted: &[usize]) -> Result<Vec<Vector>> {
        let places = self.places(names, wanted)?;
        if places.iter().all(Option::is_none) { Err(self.lacks(&names[wanted[0]])) } else { self.values(&places) }
    }

    pub fn required(&self, columns: &Columns, panel: Panel) -> Result<Vec<Vector>> {
        let wanted = columns.of(panel);
        self.optional(&columns.names, &wanted)?.ok_or_else(|| self.lacks(&columns.names[wanted[0]]))
    }

    fn lacks(&self, name: &str) -> anyhow::Error {
        let names: Vec<String> = self.header.iter().map(|heading| heading.name.clone()).collect();
        anyhow!("`{}` has no column `{name}`\nhelp: it has {}", self.path.display(), listed(&names))
    }
}
