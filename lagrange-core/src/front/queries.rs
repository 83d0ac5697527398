//! What is asked of a model that is loaded at run time. Each answer is plain data.

use super::error::{Error, within_limits};
use super::loaded::Loaded;
use crate::equations::Conserved;
use crate::lower;
use crate::operations::Kind;
use crate::program::{Counts, Program, Role};

impl Loaded {
    /// A program of one function, whether or not the model asks for it with `derive`.
    pub fn function(&mut self, role: Role) -> Result<Program, Error> {
        let interface = self.interface();
        let signature = role.signature(&interface);
        if let Some(refusal) = signature.word.and_then(|word| self.equations.refusal(word, interface.span)) {
            return Err(Error::located(&self.sources, vec![refusal]));
        }
        if !signature.exists_in(&interface) {
            return Err(Error::plain(format!("this model has no `{}`", signature.name)));
        }
        within_limits(|| lower::single(&mut self.equations, role))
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
