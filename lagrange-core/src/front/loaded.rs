//! A model that has no error, and all that can be derived from it.

use std::path::Path;
use std::sync::Arc;

use super::error::{Error, render, within_limits};
use super::files;
use super::options::Options;
use crate::elaborate::{Context, elaborate};
use crate::emit::names::type_name;
use crate::equations::Equations;
use crate::program::Interface;
use crate::source::{Diagnostic, Severity, Source, Sources, Span};
use crate::syntax::{self, ast::Statement};

#[derive(Clone)]
pub struct Loaded {
    pub(super) equations: Equations,
    pub sources: Arc<Sources>,
    pub diagnostics: Vec<Diagnostic>,
}

pub fn is_robot(path: &Path) -> bool {
    path.extension().is_some_and(|extension| {
        ["urdf", "xml", "mjcf", "xacro"].iter().any(|known| extension.eq_ignore_ascii_case(known))
    })
}

pub(super) fn default_name(path: &Path) -> String {
    type_name(&path.file_stem().unwrap_or_default().to_string_lossy())
}

/// Where a model's text is, and what it leaves to its surroundings.
struct Origin<'a> {
    folder: &'a Path,
    default_name: Option<String>,
    options: &'a Options,
    kept: &'a [Source],
}

/// What messages call a model that is no file.
pub const TEXT: &str = "<text>";

fn read(kept: &[Source], path: &Path) -> Result<String, (String, String)> {
    kept.iter().find(|source| source.path == path).map_or_else(|| files::read(path), |source| Ok(source.text.clone()))
}

impl Loaded {
    /// Reads a model, URDF or MJCF file.
    pub fn from_file(path: &Path, options: &Options) -> Result<Self, Error> {
        Self::from_kept(path, options, &[])
    }

    /// The same, with the `kept` texts in place of the files that they came from.
    pub fn from_kept(path: &Path, options: &Options, kept: &[Source]) -> Result<Self, Error> {
        let text = read(kept, path).map_err(|(message, help)| Error::advised(message, help))?;
        let name = if path == TEXT { "Model".into() } else { default_name(path) };
        let origin = Origin { folder: path.parent().unwrap_or(Path::new("")), default_name: Some(name), options, kept };
        if is_robot(path) {
            let flags = options.import(&path.file_name().unwrap_or_default().to_string_lossy());
            let mut sources = Sources::default();
            sources.add(Path::new("<flags>"), &flags.text);
            return Self::compile(sources, &flags.statements, origin);
        }
        if options.are_for_a_robot() {
            let help = "in a model file, options go in the braces of its `import`";
            return Err(Error::advised("these flags are for a URDF or MJCF file", help));
        }
        Self::parse(path, &text, origin)
    }

    /// Reads a model's text, whose imports are relative to `folder`.
    pub fn from_text(text: &str, folder: &Path, default_name: Option<String>) -> Result<Self, Error> {
        Self::parse(Path::new(TEXT), text, Origin { folder, default_name, options: &Options::default(), kept: &[] })
    }

    fn parse(path: &Path, text: &str, origin: Origin) -> Result<Self, Error> {
        let mut sources = Sources::default();
        let file = sources.add(path, text);
        match syntax::parse(file, &sources.0[file].text) {
            Ok(statements) => Self::compile(sources, &statements, origin),
            Err(errors) => Err(Error::located(&Arc::new(sources), errors)),
        }
    }

    fn compile(mut sources: Sources, statements: &[Statement], origin: Origin) -> Result<Self, Error> {
        let Origin { folder, default_name, options, kept } = origin;
        let mut diagnostics = Vec::new();
        let open = |sources: &mut Sources, path: &Path| {
            read(kept, &folder.join(path)).map(|text| sources.add(&folder.join(path), &text))
        };
        let start = statements.first().map_or(Span::default(), |first| first.span);
        let equations = within_limits(|| {
            let context = Context { sources: &mut sources, diagnostics: &mut diagnostics, default_name, open: &open };
            let mut model = elaborate(statements, start, context)?;
            model.derives.extend(options.derives.iter().map(|&derive| (derive, model.span)));
            if let Err(error) = options.set_defaults(&mut model) {
                return Some(Err(error));
            }
            Equations::new(model, options.massless()).map_err(|errors| diagnostics.extend(errors)).ok().map(Ok)
        })?
        .transpose()?;
        let sources = Arc::new(sources);
        match equations {
            Some(equations) => {
                diagnostics.extend(equations.massless.first().map(|Diagnostic { span, message, help, .. }| {
                    Diagnostic::warning(*span, format!("{message}, so the model has only its kinematics"))
                        .maybe_help(help.clone())
                }));
                Ok(Self { equations, sources, diagnostics })
            }
            None => Err(Error::located(&sources, diagnostics)),
        }
    }

    /// Refuses a robot that was taken for its kinematics alone.
    pub fn require_masses(&self) -> Result<(), Error> {
        let errors = &self.equations.massless;
        if errors.is_empty() { Ok(()) } else { Err(Error::located(&self.sources, errors.clone())) }
    }

    pub fn interface(&self) -> Arc<Interface> {
        self.equations.interface()
    }

    /// The warnings, with the notes if `least` says so; empty if there are none.
    pub fn messages(&self, least: Severity, colour: bool) -> String {
        render(&self.sources, &self.diagnostics, least, colour)
    }
}
