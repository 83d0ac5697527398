//! `lagrange gen`

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use lagrange_core::internal::{Derive, write_if_changed};

use crate::model::ModelFlags;
use crate::terminal;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Language {
    Rust,
}

#[derive(Args)]
pub struct DeriveFlags {
    /// Also generate these functions, as a `derive` statement does
    #[arg(long = "derive", value_delimiter = ',', value_name = "WORDS",
        value_parser = PossibleValuesParser::new(Derive::WORDS.map(|word| word.0)).try_map(|word| Derive::from_word(&word).ok_or("unknown")))]
    pub words: Vec<Derive>,
}

/// Write the generated source
#[derive(Args)]
#[command(
    after_help = "Examples:\n  lagrange gen arm_2r.lag -o src/arm_2r.rs\n  lagrange gen ur5.urdf --derive linearize -o src/ur5.rs --check"
)]
pub struct Gen {
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The language to write
    #[arg(long, default_value = "rust")]
    lang: Language,
    #[command(flatten)]
    derive: DeriveFlags,
    /// Write nothing, but fail if FILE is stale
    #[arg(long, requires = "output")]
    check: bool,
    #[command(flatten)]
    model: ModelFlags,
}

impl Gen {
    pub fn run(self) -> Result<()> {
        let mut loaded = self.model.load(&self.derive.words)?;
        terminal::protect(loaded.files(), &[self.output.as_deref()])?;
        let source = loaded.rust();
        let Some(path) = &self.output else { return terminal::print(&source) };
        if !self.check {
            return write_if_changed(path, source.as_bytes())
                .with_context(|| format!("cannot write `{}`", path.display()));
        }
        // A checkout may have changed the line ends.
        if !std::fs::read_to_string(path).is_ok_and(|old| old.replace("\r\n", "\n") == source) {
            bail!("`{}` is stale\nhelp: run the same command without `--check`", path.display());
        }
        Ok(())
    }
}
