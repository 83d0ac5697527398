//! Writes rows of numbers as CSV.

use std::io;

use crate::output::Destination;

pub struct Writer {
    csv: csv::Writer<Destination>,
    digits: ryu::Buffer,
}

impl Writer {
    pub fn new(destination: Destination) -> Self {
        Self { csv: csv::Writer::from_writer(destination), digits: ryu::Buffer::new() }
    }

    /// Writes numbers, then texts. A text that a spreadsheet would run as a formula gets a `'` in front.
    pub fn row<'a>(
        &mut self,
        numbers: impl IntoIterator<Item = f64>,
        texts: impl IntoIterator<Item = &'a str>,
    ) -> io::Result<()> {
        for number in numbers {
            self.csv.write_field(self.digits.format(number + 0.0))?;
        }
        for text in texts {
            let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
            self.csv.write_field(if is_formula { format!("'{text}") } else { text.into() })?;
        }
        Ok(self.csv.write_record(None::<&[u8]>)?)
    }

    /// Whether nobody reads the rows any more.
    pub fn is_closed(&self) -> bool {
        matches!(self.csv.get_ref(), Destination::Closed)
    }

    pub fn finish(self) -> io::Result<()> {
        self.csv.into_inner().map_err(csv::IntoInnerError::into_error)?.finish()
    }
}
