//! Reads a table of numbers over time, as spreadsheets and loggers write one.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use csv::StringRecord;

use crate::model::{Vector, listed};
use crate::run::{Columns, Panel};

const SEPARATORS: [u8; 5] = [b',', b';', b'\t', b'|', b' '];
/// The header is looked for in this many rows.
const TITLE_ROWS: usize = 100;
/// Units that would need converting. Any other is taken to be the model's own.
const FOREIGN_UNITS: [&str; 16] =
    ["ms", "us", "µs", "ns", "min", "h", "deg", "degree", "degrees", "°", "deg/s", "°/s", "rpm", "mm", "cm", "mm/s"];

pub struct Table {
    path: PathBuf,
    /// Each column's name, and the unit in brackets after it.
    header: Vec<(String, String)>,
    /// With their line numbers.
    rows: Vec<(u64, StringRecord)>,
}

fn heading(cell: &str) -> (String, String) {
    let cell = cell.trim_start_matches(['#', '%', '\'']).trim();
    match cell.strip_suffix([')', ']']).and_then(|open| open.rsplit_once(['(', '['])) {
        Some((name, unit)) if unit.parse::<usize>().is_err() => (name.trim().into(), unit.trim().to_lowercase()),
        _ => (cell.into(), String::new()),
    }
}

fn is_time(name: &str) -> bool {
    ["t", "time"].iter().any(|known| name.eq_ignore_ascii_case(known))
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = (u64, StringRecord)> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes());
    let numbered = reader.into_records().flatten().map(move |record| {
        // The position is that of the empty lines before a record, if there are some.
        let line = record.position().map_or(0, |at| {
            at.line() + text.as_bytes()[at.byte() as usize..].iter().take_while(|&&byte| byte == b'\n').count() as u64
        });
        (
            line,
            if separator == b' ' {
                record.iter().filter(|cell| !cell.is_empty() && *cell != "#").collect()
            } else {
                record
            },
        )
    });
    numbered.filter(|row: &(u64, StringRecord)| row.1.iter().any(|cell| !cell.is_empty()))
}

impl Table {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).with_context(|| format!("cannot read `{}`", path.display()))?;
        let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n");
        // The header is the last row above the numbers that names the time.
        let header_row = |separator| {
            let is_numbers = |row: &StringRecord| {
                row.iter().all(|cell| cell.is_empty() || cell.replace(',', ".").parse::<f64>().is_ok())
            };
            let above = records(&text, separator)
                .take(TITLE_ROWS)
                .enumerate()
                .take_while(|row| row.1.1.len() < 2 || !is_numbers(&row.1.1));
            let headers =
                above.filter(|(_, (_, row))| row.len() > 1 && row.iter().any(|cell| is_time(&heading(cell).0)));
            Some((separator, headers.last()?.0))
        };
        let Some((separator, skipped)) = SEPARATORS.into_iter().find_map(header_row) else {
            bail!(
                "`{}` has no header with a column `t`\nhelp: name the columns in a first row, as in `t,torque`",
                path.display()
            );
        };
        let mut rows = records(&text, separator).skip(skipped);
        let header: Vec<_> = rows.next().iter().flat_map(|row| row.1.iter().map(heading)).collect();
        let rows: Vec<_> =
            rows.filter(|row| !row.1.iter().any(|cell| cell.starts_with('#') && row.1[0] == *cell)).collect();
        if rows.is_empty() {
            bail!("`{}` has no rows under its header", path.display());
        }
        if let Some((line, _)) = rows.iter().find(|row| row.1.iter().skip(header.len()).any(|cell| !cell.is_empty())) {
            let help = "with decimal commas, separate the cells with `;`";
            bail!("{}:{line}: this row has more cells than the header\nhelp: {help}", path.display());
        }
        Ok(Self { path: path.into(), header, rows })
    }

    /// The column called `name`, in any letter case unless that is ambiguous.
    fn find(&self, name: &str, others: &[String]) -> Result<Option<usize>> {
        let places = |accept: &dyn Fn(&str) -> bool| {
            (0..self.header.len()).filter(|&at| accept(&self.header[at].0)).collect::<Vec<_>>()
        };
        let mut found = places(&|cell| cell == name);
        if found.is_empty() {
            found = places(&|cell| {
                !others.iter().any(|other| other == cell)
                    && (cell.to_lowercase() == name.to_lowercase() || name == "t" && is_time(cell))
            });
        }
        if found.len() > 1 {
            bail!("`{}` has two columns that could be `{name}`\nhelp: rename or remove one", self.path.display());
        }
        Ok(found.pop())
    }

    fn numbers(&self, column: usize) -> Result<Vec<f64>> {
        let (path, (name, unit)) = (self.path.display(), &self.header[column]);
        if FOREIGN_UNITS.contains(&unit.as_str()) {
            bail!("`{path}` gives `{name}` in {unit}\nhelp: convert it to seconds, metres and radians");
        }
        let cells = || self.rows.iter().map(|(line, row)| (line, row.get(column).unwrap_or_default()));
        let has_points = cells().any(|cell| cell.1.contains('.'));
        let number = |(line, cell): (&u64, &str)| {
            if has_points && cell.contains(',') {
                bail!(
                    "{path}:{line}: `{cell}` has a comma, but `{name}` has decimal points too\nhelp: write all its numbers one way, with no mark for thousands"
                );
            }
            let number =
                cell.replace(',', ".").replace('−', "-").parse().ok().filter(|number: &f64| number.is_finite());
            number.with_context(|| {
                format!(
                    "{path}:{line}: `{name}` needs a number, but has {}",
                    if cell.is_empty() { "none".into() } else { format!("`{cell:.40}`") }
                )
            })
        };
        cells().map(number).collect()
    }

    pub fn times(&self) -> Result<Vec<f64>> {
        let times = self.numbers(self.find("t", &[])?.context("the header has a time")?)?;
        if let Some(at) = times.windows(2).position(|pair| pair[1] < pair[0]) {
            bail!(
                "{}:{}: the time goes back, from {} to {}\nhelp: sort the rows by `t`",
                self.path.display(),
                self.rows[at + 1].0,
                times[at],
                times[at + 1]
            );
        }
        Ok(times)
    }

    /// For each row, the values of all columns in `wanted`. `None` if the table has none of them.
    pub fn optional(&self, names: &[String], wanted: &[usize]) -> Result<Option<Vec<Vector>>> {
        let places = wanted.iter().map(|&at| self.find(&names[at], names)).collect::<Result<Vec<_>>>()?;
        match places.iter().position(Option::is_none) {
            Some(_) if places.iter().all(Option::is_none) => Ok(None),
            Some(missing) => Err(self.lacks(&names[wanted[missing]])),
            None => {
                let columns =
                    places.into_iter().flatten().map(|place| self.numbers(place)).collect::<Result<Vec<_>>>()?;
                Ok(Some(
                    (0..self.rows.len()).map(|row| Vector::from_fn(columns.len(), |at, _| columns[at][row])).collect(),
                ))
            }
        }
    }

    pub fn required(&self, columns: &Columns, panel: Panel) -> Result<Vec<Vector>> {
        let wanted = columns.of(panel);
        self.optional(&columns.names, &wanted)?.ok_or_else(|| self.lacks(&columns.names[wanted[0]]))
    }

    fn lacks(&self, name: &str) -> anyhow::Error {
        let names: Vec<String> = self.header.iter().map(|heading| heading.0.clone()).collect();
        anyhow::anyhow!("`{}` has no column `{name}`\nhelp: it has {}", self.path.display(), listed(&names))
    }
}
