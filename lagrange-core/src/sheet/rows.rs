//! A table's text in, its header and the rows under it out.

use csv_core::{ReadFieldResult, ReaderBuilder};

use super::heading::Heading;
use super::marks::number;

const SEPARATORS: [u8; 5] = *b",;\t| ";
/// The header is looked for in this many rows.
const TITLE_ROWS: usize = 100;
/// A row with fewer numbers may be a title.
const FEWEST_COLUMNS: usize = 2;

pub struct Row {
    pub line: usize,
    cells: Vec<String>,
    /// A quote that opens in this row has taken in later ones.
    has_open_quote: bool,
}

pub struct Grid {
    pub separator: u8,
    pub header: Vec<Heading>,
    pub rows: Vec<Row>,
}

pub enum Fault {
    NoHeader,
    OpenQuote { line: usize },
}

fn holds_data<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    cells.filter_map(|cell| number(cell.trim())).count() >= FEWEST_COLUMNS
}

/// What a spreadsheet shows in place of a number, in any language: `#REF!`, `#N/A`, `#WERT!`, `###`.
fn is_error_value(cell: &str) -> bool {
    cell.strip_prefix('#').is_some_and(|word| {
        word.starts_with(|c: char| c.is_uppercase() || "#¡¿".contains(c))
            && !word.contains(|c: char| c.is_lowercase() || c.is_whitespace())
    })
}

impl Row {
    fn new(line: usize, mut cells: Vec<String>, separator: u8) -> Self {
        // A note may have several lines, but none of them looks like a row.
        let is_row = |line: &str| holds_data(line.split(char::from(separator)));
        let has_open_quote = cells.iter().flat_map(|cell| cell.lines().skip(1)).any(is_row);
        if separator == b' ' {
            cells.retain(|cell| !cell.trim().is_empty());
        }
        Self { line, cells, has_open_quote }
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| cell.trim())
    }

    /// Empty past the row's end.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell.trim())
    }

    fn open_quote(&self) -> Option<Fault> {
        self.has_open_quote.then_some(Fault::OpenQuote { line: self.line })
    }

    fn is_comment(&self) -> bool {
        let first = self.cell(0);
        let is_value = |cell: &str| number(cell).is_some() || is_error_value(cell) && cell.contains(char::is_uppercase);
        let is_broken_row = is_error_value(first) && self.cells().skip(1).any(is_value);
        first.starts_with('#') && !is_broken_row
    }

    fn is_all_numbers(&self) -> bool {
        self.cells.len() >= FEWEST_COLUMNS && self.cells().all(|cell| cell.is_empty() || number(cell).is_some())
    }

    fn headings(&self, separator: u8) -> Vec<Heading> {
        if separator != b' ' {
            return self.cells().map(Heading::new).collect();
        }
        // Spaces also stand after the mark of a comment, and before a unit.
        let mut cells = Vec::<String>::new();
        for word in self.cells().filter(|word| !["#", "%"].contains(word)) {
            let is_open = |cell: &str| cell.matches(['[', '(']).count() > cell.matches([']', ')']).count();
            match cells.last_mut() {
                Some(last) if word.starts_with(['[', '(']) || is_open(last) => *last += &format!(" {word}"),
                _ => cells.push(word.into()),
            }
        }
        cells.iter().map(|cell| Heading::new(cell)).collect()
    }
}

fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let mut reader = ReaderBuilder::new().delimiter(separator).build();
    let mut rest = text.as_bytes();
    let mut buffer = vec![0; rest.len() + 1];
    let next = move || {
        // The reader passes over empty lines when it starts a record.
        let line = reader.line() as usize + rest.iter().take_while(|&&byte| byte == b'\n').count();
        let mut cells = Vec::new();
        let mut filled = 0;
        loop {
            let (result, read, written) = reader.read_field(rest, &mut buffer[filled..]);
            rest = &rest[read..];
            filled += written;
            match result {
                ReadFieldResult::End => return None,
                ReadFieldResult::Field { record_end } => {
                    cells.push(String::from_utf8_lossy(&buffer[..std::mem::take(&mut filled)]).into_owned());
                    if record_end {
                        return Some(Row::new(line, cells, separator));
                    }
                }
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {}
            }
        }
    };
    std::iter::from_fn(next).filter(|row| row.cells().any(|cell| !cell.is_empty()))
}

/// How many rows are above the header: the last row above the data that `is_header` accepts. A comment, or a row with a
/// value such as `Time,12:30`, serves only if no other does.
fn title_rows(text: &str, separator: u8, is_header: impl Fn(&[Heading]) -> bool) -> Option<usize> {
    let mut candidates = Vec::new();
    for (at, row) in rows(text, separator).take(TITLE_ROWS).enumerate() {
        if row.is_all_numbers() || !candidates.is_empty() && !row.is_comment() && holds_data(row.cells()) {
            break;
        }
        let headings = row.headings(separator);
        // `x pos,z` has no column `x`.
        let has_other_separator = |heading: &Heading| heading.name.contains([',', ';', '|']);
        let is_cut_wrongly = separator == b' ' && headings.iter().any(has_other_separator);
        if is_header(&headings) && !is_cut_wrongly {
            let has_value = row.cells().any(|cell| cell.starts_with(|c: char| c.is_ascii_digit()));
            candidates.push((!row.is_comment() && !has_value, at));
        }
    }
    candidates.into_iter().max().map(|(_, at)| at)
}

impl Grid {
    /// The header is known by a heading that `is_key` accepts. With `may_be_alone`, that may be its only one.
    pub fn new(text: &str, is_key: &dyn Fn(&Heading) -> bool, may_be_alone: bool) -> Result<Self, Fault> {
        let is_header = |headings: &[Heading]| headings.len() >= FEWEST_COLUMNS && headings.iter().any(is_key);
        let is_alone = |headings: &[Heading]| may_be_alone && matches!(headings, [only] if is_key(only));
        let found =
            SEPARATORS.into_iter().find_map(|separator| Some((separator, title_rows(text, separator, is_header)?)));
        // A semicolon leaves decimal commas whole.
        let Some((separator, title_rows)) = found.or_else(|| Some((b';', title_rows(text, b';', is_alone)?))) else {
            let open_quote = |separator| rows(text, separator).take(TITLE_ROWS).find_map(|row| row.open_quote());
            return Err(SEPARATORS.into_iter().find_map(open_quote).unwrap_or(Fault::NoHeader));
        };
        let mut above: Vec<Row> = rows(text, separator).collect();
        if let Some(fault) = above.iter().find_map(Row::open_quote) {
            return Err(fault);
        }
        let mut rows = above.split_off(title_rows + 1);
        rows.retain(|row| !row.is_comment());
        Ok(Self { separator, header: above[title_rows].headings(separator), rows })
    }
}
