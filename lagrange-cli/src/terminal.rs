//! Standard output, standard error and output files.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use anyhow::{Context, Result};
use atomic_write_file::AtomicWriteFile;

pub fn has_colour() -> bool {
    io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Prints a message, if there is one. Where even that fails, nothing is left to be done.
pub fn tell(message: &str) {
    if !message.is_empty() {
        let _ = writeln!(io::stderr(), "{message}");
    }
}

/// Prints a result.
pub fn print(text: &str) -> Result<()> {
    Ok(writeln!(io::stdout().lock(), "{}", text.trim_end_matches('\n'))?)
}

/// Where a result goes. A file takes its place only when it is finished.
pub enum Destination {
    Stream(Box<dyn Write>),
    File(AtomicWriteFile),
}

impl Destination {
    /// Standard output without a path, or for `-`.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path.filter(|path| *path != Path::new("-")) else {
            return Ok(Self::Stream(Box::new(io::stdout())));
        };
        let opened = match path.exists() && !path.is_file() {
            true => File::create(path).map(|device| Self::Stream(Box::new(device))),
            false => AtomicWriteFile::open(path.canonicalize().unwrap_or(path.into())).map(Self::File),
        };
        opened.with_context(|| format!("cannot write `{}`", path.display()))
    }

    pub fn finish(self) -> io::Result<()> {
        match self {
            Self::Stream(mut stream) => stream.flush(),
            Self::File(file) => file.commit(),
        }
    }

    pub fn write_whole(mut self, content: &[u8]) -> Result<()> {
        self.write_all(content)?;
        Ok(self.finish()?)
    }
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Stream(stream) => stream.write(bytes),
            Self::File(file) => file.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Stream(stream) => stream.flush(),
            Self::File(file) => file.flush(),
        }
    }
}

/// Refuses to write over a file that the command reads.
pub fn protect<'a>(inputs: impl IntoIterator<Item = &'a Path>, outputs: &[Option<&Path>]) -> Result<()> {
    let outputs: Vec<_> = outputs.iter().flatten().filter_map(|path| path.canonicalize().ok()).collect();
    match inputs.into_iter().find(|input| input.canonicalize().is_ok_and(|input| outputs.contains(&input))) {
        Some(input) => anyhow::bail!("`{}` is read by this command, so it cannot be its output too", input.display()),
        None => Ok(()),
    }
}
