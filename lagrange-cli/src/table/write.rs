//! Writes rows of numbers as CSV.

use std::io;

use crate::terminal::Destination;

pub struct Writer {
    csv: csv::Writer<Destination>,
    digits: ryu::Buffer,
}

/// The cause itself, so that a closed pipe is known for one.
fn cause(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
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
            self.csv.write_field(self.digits.format(number + 0.0)).map_err(cause)?;
        }
        for text in texts {
            let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
            self.csv.write_field(if is_formula { format!("'{text}") } else { text.into() }).map_err(cause)?;
        }
        self.csv.write_record(None::<&[u8]>).map_err(cause)
    }

    pub fn finish(self) -> io::Result<()> {
        self.csv.into_inner().map_err(csv::IntoInnerError::into_error)?.finish()
    }
}
