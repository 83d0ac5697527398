//! The ways in. Only this folder touches files and the environment.

mod build;
mod files;
pub mod macros;
mod tokens;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;

pub use build::build;

use crate::elaborate::{Context, elaborate};
use crate::emit::{self, names::type_name};
use crate::equations::Equations;
use crate::limits::Excess;
use crate::model::Derive;
use crate::program::Program;
use crate::source::{Diagnostic, Severity, Sources, Span};
use crate::syntax;

/// Why a model could not be built. Its text gives each fault's file, line and column, and the likely fix.
pub struct Error(Failure);

enum Failure {
    Plain(String),
    Located(Sources, Vec<Diagnostic>),
}

impl Error {
    pub(crate) fn plain(message: impl Into<String>) -> Self {
        Self(Failure::Plain(message.into()))
    }

    #[doc(hidden)]
    pub fn render(&self, colour: bool) -> String {
        match &self.0 {
            Failure::Plain(message) => format!("error: {message}"),
            Failure::Located(sources, diagnostics) => render(sources, diagnostics, Severity::Warning, colour),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

/// The same text, since `?` in `main` prints this one.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Error {}

/// Runs work that derives equations, and gives an error if they outgrow a limit.
pub fn within_limits<R>(work: impl FnOnce() -> R) -> Result<R, Error> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| match payload.downcast::<Excess>() {
        Ok(excess) => Error::plain(format!("{}\nhelp: ask for fewer derivatives, or lock some joints", excess.0)),
        Err(panic) => resume_unwind(panic),
    })
}

/// The gravest messages, in the order of the text.
fn render(sources: &Sources, diagnostics: &[Diagnostic], least: Severity, colour: bool) -> String {
    let mut shown: Vec<&Diagnostic> = diagnostics.iter().filter(|diagnostic| diagnostic.severity >= least).collect();
    shown.sort_by_key(|diagnostic| std::cmp::Reverse(diagnostic.severity));
    let rest = shown.split_off(shown.len().min(crate::limits::MESSAGES)).len();
    let messages = shown.iter().map(|diagnostic| diagnostic.render(sources, colour));
    messages.chain((rest > 0).then(|| format!("and {rest} more"))).collect::<Vec<_>>().join("\n\n")
}

/// What the command line can ask for besides the file.
#[derive(Clone, Default)]
pub struct Options {
    pub derives: Vec<Derive>,
    /// For a URDF: the options of its import, each as a statement.
    pub import: Vec<String>,
    /// For a URDF: statements that follow its import, which is called `robot`.
    pub statements: Vec<String>,
}

/// A model that has no error.
#[derive(Clone)]
pub struct Loaded {
    pub equations: Equations,
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
}

pub fn is_urdf(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| ["urdf", "xml", "xacro"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// `text` as a quoted text of the language.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

/// The name of the type of a file that states none.
fn default_name(path: &Path) -> String {
    type_name(&path.file_stem().unwrap_or_default().to_string_lossy())
}

impl Loaded {
    /// Reads a `.lag` or `.urdf` file.
    pub fn from_file(path: &Path, options: &Options) -> Result<Self, Error> {
        let text = files::read(path).map_err(|(message, help)| Error::plain(format!("{message}\nhelp: {help}")))?;
        let (mut sources, folder) = (Sources::default(), path.parent().unwrap_or(Path::new("")));
        if is_urdf(path) {
            // A URDF on its own is a model that imports it.
            let file = quoted(&path.file_name().unwrap_or_default().to_string_lossy());
            sources.add(
                Path::new("<flags>"),
                &format!("import robot = {file} {{ {} }}\n{}", options.import.join(" "), options.statements.join("\n")),
            );
        } else if options.import.is_empty() && options.statements.is_empty() {
            sources.add(path, &text);
        } else {
            return Err(Error::plain(
                "these flags are for a URDF\nhelp: in a model file, options go in the braces of its `import`",
            ));
        }
        Self::compile(sources, folder, Some(default_name(path)), &options.derives)
    }

    /// Reads a model's text, whose imports are relative to `folder`.
    pub fn from_text(text: &str, folder: &Path, default_name: Option<String>) -> Result<Self, Error> {
        let mut sources = Sources::default();
        sources.add(Path::new("<text>"), text);
        Self::compile(sources, folder, default_name, &[])
    }

    fn compile(
        mut sources: Sources,
        folder: &Path,
        default_name: Option<String>,
        derives: &[Derive],
    ) -> Result<Self, Error> {
        let mut diagnostics = Vec::new();
        let open = |sources: &mut Sources, path: &Path| {
            files::read(&folder.join(path)).map(|text| sources.add(&folder.join(path), &text))
        };
        let statements = syntax::parse(0, &sources.0[0].text).map_err(|errors| diagnostics.extend(errors)).ok();
        let model = statements.and_then(|statements| {
            let start = statements.first().map_or(Span::default(), |first| first.span);
            elaborate(
                &statements,
                start,
                Context { sources: &mut sources, diagnostics: &mut diagnostics, default_name, open: &open },
            )
        });
        let equations = model.and_then(|mut model| {
            model.derives.extend(derives.iter().map(|&derive| (derive, model.span)));
            Equations::new(model).map_err(|errors| diagnostics.extend(errors)).ok()
        });
        match equations {
            Some(equations) => Ok(Self { equations, sources, diagnostics }),
            None => Err(Error(Failure::Located(sources, diagnostics))),
        }
    }

    /// The warnings, with the notes if `least` says so; empty if there are none.
    pub fn messages(&self, least: Severity, colour: bool) -> String {
        render(&self.sources, &self.diagnostics, least, colour)
    }

    /// An error at a place in the model.
    pub fn error(&self, diagnostic: Diagnostic) -> Error {
        Error(Failure::Located(self.sources.clone(), vec![diagnostic]))
    }

    pub fn line_of(&self, span: Span) -> usize {
        self.sources.0[span.file].text[..span.start].matches('\n').count() + 1
    }

    /// The files that the model was read from.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.sources.0.iter().map(|source| source.path.as_path()).filter(|path| path.is_file())
    }

    /// The source and the header, for files called `stem.c` and `stem.h`.
    pub fn c(&mut self, stem: &str, scalar: emit::c::Scalar) -> [String; 2] {
        let program = Program::new(&mut self.equations).within_limit();
        emit::c::text(&self.equations, &program, stem, scalar)
    }

    pub fn rust(&mut self) -> String {
        self.rust_for(emit::rust::LIBRARY)
    }

    /// For a crate that knows the library by the name `library`.
    fn rust_for(&mut self, library: &str) -> String {
        let program = Program::for_source(&mut self.equations);
        emit::rust::text(&self.equations, &program, library)
    }
}
