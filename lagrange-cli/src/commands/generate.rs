//! `lagrange gen`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use lagrange_core::Error;
use lagrange_core::internal::{Derive, LibraryHeader, Loaded, SIGNATURE, Scalar};

use crate::model::ModelFlags;
use crate::output::{self, Destination};
use crate::terminal;

const C_NAME: &str = "give a name such as `arm.c`";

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

struct Generated {
    path: PathBuf,
    source: String,
}

impl Generated {
    /// What the file holds now. A device or a pipe holds nothing.
    fn old(&self) -> Option<String> {
        output::is_file(&self.path).then(|| std::fs::read_to_string(&self.path).ok()).flatten()
    }
}

impl Gen {
    pub fn run(self) -> Result<()> {
        let mut loaded = self.model.load_any(&self.model.options(&self.derive.words)?)?;
        let Some(path) = self.output.clone() else { return terminal::print(&loaded.rust()?) };
        if self.check && path == Path::new("-") {
            bail!("`--check` needs a file to compare with");
        }
        let files = match self.lang {
            Language::Rust => vec![Generated { path, source: loaded.rust()? }],
            Language::C => self.c(&mut loaded, path)?,
        };
        output::protect(
            self.model.files(&loaded.sources),
            &files.iter().map(|file| Some(file.path.as_path())).collect::<Vec<_>>(),
        )?;
        if self.check { check(&files) } else { write(&files) }
    }

    fn c(&self, loaded: &mut Loaded, path: PathBuf) -> Result<Vec<Generated>> {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let header = path.with_extension("h");
        if !output::is_file(&path) {
            bail!("C comes with a header, which cannot stand beside `{}`\nhelp: {C_NAME}", path.display());
        }
        c_warnings(loaded, &path)?.iter().for_each(|warning| terminal::tell(warning));
        if !self.check {
            output::protect_foreign(&header, SIGNATURE, "give the source another name")?;
        }
        let scalar = if self.scalar == Precision::F32 { Scalar::Float } else { Scalar::Double };
        let files = [path, header].into_iter().zip(loaded.c(&stem, scalar)?);
        Ok(files.map(|(path, source)| Generated { path, source }).collect())
    }
}

/// What to say of a model's C, if that is to be the file `path`.
///
/// # Errors
///
/// If the source cannot have that name.
pub fn c_warnings(loaded: &Loaded, path: &Path) -> Result<Vec<String>, Error> {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let is_header = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("h"));
    if is_header || stem.contains(|c: char| c.is_control() || "\"\\?".contains(c)) {
        return Err(Error::advised(format!("`{}` cannot be the name of C source", path.display()), C_NAME));
    }
    let hiding = format!("`{}` hides the C library's header of that name", path.with_extension("h").display());
    let mut warnings = match LibraryHeader::named(&stem) {
        Some(LibraryHeader::Needed) => return Err(Error::advised(format!("{hiding}, which the source needs"), C_NAME)),
        Some(LibraryHeader::Other) => {
            vec![format!("warning: {hiding}, if its folder is on the include path\nhelp: {C_NAME}")]
        }
        None => Vec::new(),
    };
    if loaded.interface().step.and(loaded.interface().touching).is_some() {
        warnings.push("warning: generated C has no step, so it leaves this robot's contacts and frictions out".into());
    }
    Ok(warnings)
}

fn check(files: &[Generated]) -> Result<()> {
    // A checkout may have changed the line ends.
    let is_current = |file: &Generated| {
        std::fs::read_to_string(&file.path).is_ok_and(|old| old.replace("\r\n", "\n") == file.source)
    };
    match files.iter().find(|file| !is_current(file)) {
        Some(file) => bail!("`{}` is stale\nhelp: run the same command without `--check`", file.path.display()),
        None => Ok(()),
    }
}

/// Leaves alone a file that is up to date, so that nothing is built again. Writes none unless all can be opened.
fn write(files: &[Generated]) -> Result<()> {
    let changed: Vec<&Generated> = files.iter().filter(|file| file.old().as_ref() != Some(&file.source)).collect();
    let destinations = changed.iter().map(|file| Destination::open(Some(&file.path))).collect::<Result<Vec<_>>>()?;
    changed.iter().zip(destinations).try_for_each(|(file, destination)| {
        let written = destination.write_whole(file.source.as_bytes());
        written.with_context(|| format!("cannot write `{}`", file.path.display()))
    })
}
