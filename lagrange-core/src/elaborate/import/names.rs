//! The names that an import gives its coordinates, inputs and params, beside those that the model declares.

use super::super::Elaborator;
use super::Imported;
use crate::source::{Diagnostic, Span};

impl Imported {
    /// The two are different variables, though whoever wrote the name likely meant the robot's.
    fn clash(&self, name: &str, span: Span) -> Option<Diagnostic> {
        self.variables.contains(name).then(|| {
            let message = format!("the import `{}` has its own `{name}`, which this one does not set", self.name);
            let help =
                "rename this one; an imported param is set in the URDF, with `--set`, or in the generated params";
            Diagnostic::warning(span, message).help(help)
        })
    }
}

impl Elaborator<'_> {
    /// A name from the file, with the import's in front if the model has it already.
    pub(super) fn claim_name(&self, imported: &mut Imported, name: &str) -> String {
        let model = &self.model;
        let mut taken =
            [&model.chart.positions, &model.inputs, &model.params].into_iter().flatten().map(|group| &group.name);
        let is_taken = taken.any(|taken| taken == name) || model.chart.free.iter().any(|body| body.place.name == name);
        let unused = if is_taken { format!("{}.{name}", imported.name) } else { name.into() };
        imported.variables.insert(unused.clone());
        unused
    }

    /// For the variables that `file` has declared before the import.
    pub(super) fn warn_of_earlier_namesakes(&mut self, imported: &Imported, file: usize) {
        let groups = [&self.model.params, &self.model.inputs, &self.model.states].into_iter().flatten();
        let declared = groups.filter(|group| group.span.file == file);
        self.context.diagnostics.extend(declared.filter_map(|group| imported.clash(&group.name, group.span)));
    }

    /// For a variable that is declared after the imports so far.
    pub(in crate::elaborate) fn warn_of_imported_namesake(&mut self, name: &str, span: Span) {
        self.context.diagnostics.extend(self.robots.iter().find_map(|robot| robot.clash(name, span)));
    }
}
