//! An open output.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};
use atomic_write_file::AtomicWriteFile;

use super::place::Place;

pub enum Destination {
    Stream(Box<dyn Write>),
    /// It takes its place only when it is finished. On Linux it has no name until then, so a signal leaves nothing.
    File(AtomicWriteFile),
    /// A pipe whose reader has had enough. That is no reason to drop the command's other results.
    Closed,
}

impl Destination {
    /// Standard output without a path, or for `-`.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let path = path.unwrap_or(Path::new("-"));
        let opened = match Place::of(path) {
            Place::Stdout => Ok(Self::Stream(Box::new(io::stdout()))),
            Place::Stderr => Ok(Self::Stream(Box::new(io::stderr()))),
            Place::Stream => File::options().append(true).open(path).map(|stream| Self::Stream(Box::new(stream))),
            Place::File(file) => AtomicWriteFile::open(file).map(Self::File),
        };
        opened.with_context(|| format!("cannot write `{}`", path.display()))
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.flush()?;
        match self {
            Self::File(file) => file.commit(),
            Self::Stream(_) | Self::Closed => Ok(()),
        }
    }

    pub fn write_whole(mut self, content: &[u8]) -> Result<()> {
        self.write_all(content)?;
        Ok(self.finish()?)
    }

    /// The result of `action`, or `None` once the pipe is closed.
    fn unless_closed<T>(&mut self, action: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<Option<T>> {
        let outcome = match self {
            Self::Stream(stream) => action(stream),
            Self::File(file) => action(file),
            Self::Closed => return Ok(None),
        };
        if outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::BrokenPipe) {
            *self = Self::Closed;
            return Ok(None);
        }
        outcome.map(Some)
    }
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(self.unless_closed(|output| output.write(bytes))?.unwrap_or(bytes.len()))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.unless_closed(|output| output.flush()).map(drop)
    }
}
