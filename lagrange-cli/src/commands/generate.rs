//! `lagrange gen`

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use lagrange_core::internal::{Derive, Scalar, write_if_changed};

use crate::model::ModelFlags;
use crate::terminal;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Language {
    Rust,
    C,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Precision {
    F64,
    F32,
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
    after_help = "Examples:\n  lagrange gen arm_2r.lag -o src/arm_2r.rs\n  lagrange gen ur5.urdf --derive linearize -o src/ur5.rs --check\n  lagrange gen ur5.urdf --lang c --scalar f32 -o arm.c"
)]
pub struct Gen {
    /// The file to write [default: standard output]. For C, its header is written beside it, and its stem is the prefix
    #[arg(short, long, value_name = "FILE", required_if_eq("lang", "c"))]
    output: Option<PathBuf>,
    /// The language to write
    #[arg(long, default_value = "rust")]
    lang: Language,
    /// The scalar of C. The Rust is generic
    #[arg(long, default_value = "f64")]
    scalar: Precision,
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
        let Some(path) = self.output else { return terminal::print(&loaded.rust()) };
        let files: Vec<(PathBuf, String)> = match self.lang {
            Language::Rust => vec![(path, loaded.rust())],
            Language::C => {
                let (stem, header) =
                    (path.file_stem().unwrap_or_default().to_string_lossy().into_owned(), path.with_extension("h"));
                if header == path || stem.contains(|c: char| c.is_control() || "\"\\?".contains(c)) {
                    bail!("`{}` cannot be the name of C source\nhelp: give one such as `arm.c`", path.display());
                }
                let scalar = if self.scalar == Precision::F32 { Scalar::Float } else { Scalar::Double };
                [path, header].into_iter().zip(loaded.c(&stem, scalar)).collect()
            }
        };
        terminal::protect(loaded.files(), &files.iter().map(|file| Some(file.0.as_path())).collect::<Vec<_>>())?;
        for (path, source) in files {
            if !self.check {
                write_if_changed(&path, source.as_bytes())
                    .with_context(|| format!("cannot write `{}`", path.display()))?;
            // A checkout may have changed the line ends.
            } else if !std::fs::read_to_string(&path).is_ok_and(|old| old.replace("\r\n", "\n") == source) {
                bail!("`{}` is stale\nhelp: run the same command without `--check`", path.display());
            }
        }
        Ok(())
    }
}
