//! Reads a table of numbers over time, as spreadsheets and loggers write one.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use lagrange_core::internal::{Flaw, Sheet, with_help};
use lagrange_loaded::internal::Vector;

use crate::run::{Columns, Panel};
use crate::terminal;

fn refusal(Flaw { message, help }: Flaw) -> anyhow::Error {
    anyhow!(with_help(&message, Some(&help)))
}

fn warn(Flaw { message, help }: Flaw) {
    terminal::tell(&format!("warning: {}", with_help(&message, Some(&help))));
}

pub struct Table(Sheet);

impl Table {
    pub fn read(path: &Path) -> Result<Self> {
        let shown = path.display().to_string();
        let bytes = std::fs::read(path).with_context(|| format!("cannot read `{shown}`"))?;
        let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n");
        Sheet::over_time(shown, &text, &mut warn).map(Self).map_err(refusal)
    }

    /// For a reader that can do without some values.
    pub fn with_holes(mut self) -> Self {
        let before = self.0.rows();
        self.0.allow_holes();
        if self.0.rows() < before {
            terminal::tell(&format!("note: {} row(s) have no time, and are left out", before - self.0.rows()));
        }
        self
    }

    pub fn times(&self) -> Result<Vec<f64>> {
        self.0.times(&mut warn).map_err(refusal)
    }

    fn places(&self, names: &[String], wanted: &[usize]) -> Result<Vec<Option<usize>>> {
        wanted.iter().map(|&at| self.0.find(&names[at], names).map_err(refusal)).collect()
    }

    /// For each row, the values at these places. They are NaN where there is none.
    fn values(&self, places: &[Option<usize>]) -> Result<Vec<Vector>> {
        let columns = places.iter().map(|place| place.map(|place| self.0.numbers(place, &mut warn)).transpose());
        let columns = columns.collect::<Result<Vec<_>, _>>().map_err(refusal)?;
        let value = |row: usize, at: usize| columns[at].as_ref().map_or(f64::NAN, |column| column[row]);
        Ok((0..self.0.rows()).map(|row| Vector::from_fn(columns.len(), |at, _| value(row, at))).collect())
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
        refusal(self.0.lacks(name))
    }
}
