//! A loaded model as text for people: generated source.

use super::error::{Error, within_limits};
use super::loaded::Loaded;
use crate::emit::{c, rust};
use crate::lower;
use crate::program::Target;
use crate::source::Diagnostic;

impl Loaded {
    /// The source and the header, for files called `stem.c` and `stem.h`.
    pub fn c(&mut self, stem: &str, scalar: c::Scalar) -> Result<[String; 2], Error> {
        let interface = self.interface();
        if let Some(span) = interface
            .touching
            .filter(|span| span.file == interface.span.file)
            .or(interface.reads_reactions().then_some(interface.span))
        {
            let error =
                Diagnostic::error(span, "generated C has no step with friction or contact, and would leave this out");
            let help = "generate Rust, whose `step` applies it; or remove it, for the smooth equations alone";
            return Err(Error::located(&self.sources, vec![error.help(help)]));
        }
        within_limits(|| c::text(&lower::for_file(&mut self.equations, Target::C), stem, scalar))
    }

    pub fn rust(&mut self) -> Result<String, Error> {
        self.rust_for(rust::LIBRARY)
    }

    /// For a crate that knows the library by the name `library`.
    pub(super) fn rust_for(&mut self, library: &str) -> Result<String, Error> {
        within_limits(|| rust::text(&lower::for_file(&mut self.equations, Target::Rust), library))
    }
}
