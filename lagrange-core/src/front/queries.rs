//! What is asked of a model that is loaded at run time. Each answer is plain data.

use super::error::{Error, within_limits};
use super::loaded::Loaded;
use crate::equations::{Conserved, Equations, Massless};
use crate::lower;
use crate::operations::Kind;
use crate::program::robot::FileParam;
use crate::program::{Counts, Program, Role};
use crate::robot::{is_possible, rewritten_urdf};
use crate::source::{Diagnostic, Span};

impl Loaded {
    /// A program of one function, whether or not the model asks for it with `derive`.
    pub fn function(&mut self, role: Role) -> Result<Program, Error> {
        let interface = self.interface();
        let signature = role.signature(&interface);
        if !signature.exists_in(&interface) {
            self.require_masses()?;
        }
        if let Some(refusal) = signature.word.and_then(|word| self.equations.refusal(word, interface.span)) {
            return Err(Error::located(&self.sources, vec![refusal]));
        }
        if !signature.exists_in(&interface) {
            return Err(Error::plain(format!("this model has no `{}`", signature.name)));
        }
        within_limits(|| lower::single(&mut self.equations, role))
    }

    /// Each base parameter of the regressor, as a formula of the params.
    pub fn base_names(&mut self) -> Result<Vec<String>, Error> {
        within_limits(|| lower::base_names(&mut self.equations))
    }

    /// The imported URDF with these params in the place of its numbers, and those that differ from them.
    pub fn urdf_with(&self, values: &[f64]) -> Result<(Vec<u8>, Vec<FileParam>), Error> {
        const OTHERWISE: &str = "`--write-params` serves any model";
        let params = &self.equations.model.file_params;
        let Some(file) = params
            .first()
            .map(|first| first.span.file)
            .filter(|&file| params.iter().all(|param| param.span.file == file))
        else {
            let help = format!("pass `--inertial-params` or `--joint-params`; {OTHERWISE}");
            return Err(Error::advised("to write a URDF, the model must have params for the numbers of one", help));
        };
        let changed = Vec::from_iter(params.iter().filter(|param| values[param.places()] != param.written).cloned());
        if let Some(param) = changed.iter().find(|param| !is_possible(param, values)) {
            let error = Diagnostic::error(
                param.span,
                format!("no real `{}` could have the fitted numbers, so no URDF is written", param.owner),
            );
            return Err(Error::located(
                &self.sources,
                vec![error.help(format!("fit whole links, which stay possible; {OTHERWISE}"))],
            ));
        }
        let source = &self.sources.0[file];
        let shown = source.path.display();
        let bytes =
            std::fs::read(&source.path).map_err(|error| Error::plain(format!("cannot read `{shown}`: {error}")))?;
        let urdf = rewritten_urdf(&bytes, &source.text, &changed, values);
        Ok((
            urdf.ok_or_else(|| {
                Error::advised(format!("`{shown}` is MJCF or in UTF-16, which is not written"), OTHERWISE)
            })?,
            changed,
        ))
    }

    pub fn counts(&mut self, role: Role) -> Result<Counts, Error> {
        Ok(self.function(role)?.functions[0].counts())
    }

    /// The functions that users of generated source call.
    pub fn program(&mut self) -> Result<Program, Error> {
        within_limits(|| lower::public(&mut self.equations))
    }

    /// Gives a model without `draw` statements a drawing of itself.
    pub fn sketch(&mut self) -> Result<(), Error> {
        within_limits(|| self.equations.sketch())
    }

    /// The same model with a small change of its state among its first-order states, and the place of a jump that this misses.
    pub fn with_variation(self, scenario: Option<usize>) -> Result<(Self, Option<Span>), Error> {
        if let Some(refusal) = self.equations.refusal_to_vary(scenario) {
            return Err(Error::located(&self.sources, vec![refusal]));
        }
        let jump = self.equations.possible_jump(scenario);
        let equations = within_limits(|| Equations::new(self.equations.with_variation(scenario), Massless::Wholly))?;
        let equations = equations.map_err(|errors| Error::located(&self.sources, errors))?;
        Ok((Self { equations, ..self }, jump))
    }

    pub fn conserved(&mut self) -> Result<Vec<Conserved>, Error> {
        within_limits(|| self.equations.conserved())
    }

    /// The first row of the constraints that asks for other accelerations than those among the `variables`.
    /// `scale` is the size of their terms.
    pub fn unmet_row<'a>(
        &mut self,
        variables: impl Fn(Kind) -> &'a [f64],
        scale: &[f64],
    ) -> Result<Option<usize>, Error> {
        within_limits(|| self.equations.unmet_row(variables, scale))
    }
}
