//! A function that is prepared once, and then called with the caller's own buffers.

use std::sync::Arc;

use lagrange_core::Error;
use lagrange_core::internal::{Role, Target};

use crate::frame::{Arguments, WrongLength};
use crate::mechanism::Mechanism;
use crate::names::find;
use crate::shared::Prepared;

/// A function of a [`Mechanism`], with that mechanism's params. Give each thread a clone.
#[derive(Clone)]
pub struct Function {
    prepared: Arc<Prepared>,
    memory: Vec<f64>,
}

impl Mechanism {
    /// Prepares the function that generated code has under this name, such as `forward_dynamics`,
    /// `linearize`, or `get_tip` for an output.
    ///
    /// # Errors
    ///
    /// If the model has no such function, a param has no value, or the derivation passes a limit.
    pub fn function(&self, name: &str) -> Result<Function, Error> {
        let model = self.interface();
        let signatures = Role::all(model).into_iter().map(|role| (role, role.signature(model)));
        let public =
            signatures.filter(|(_, signature)| signature.exists_in(model) && signature.home.serves(Target::Users));
        let (roles, names): (Vec<Role>, Vec<String>) = public.map(|(role, signature)| (role, signature.name)).unzip();
        let found = find(&names, name, "function");
        let role = roles[found.map_err(|unknown| self.shared.loaded().require_masses().err().unwrap_or(unknown))?[0]];
        self.require_params()?;
        self.prepare(&[role])?;
        let (prepared, fixed) = self.prepared(role).ok_or_else(|| Error::plain("the params are not this model's"))?;
        let mut memory = fixed.to_vec();
        memory.resize(prepared.kernel.memory(), 0.0);
        Ok(Function { prepared: prepared.clone(), memory })
    }
}

impl Function {
    /// The name of each result, with its numbers of rows and of columns.
    pub fn results(&self) -> impl Iterator<Item = (&str, (usize, usize))> {
        self.prepared.signature.results.iter().map(|result| (result.name, result.shape.dimensions()))
    }

    /// Writes all results, one after the other and each by columns. It allocates nothing, and never panics.
    ///
    /// # Errors
    ///
    /// If `results`, or an argument that the function takes, has the wrong length.
    pub fn call(&mut self, arguments: &Arguments, results: &mut [f64]) -> Result<(), WrongLength> {
        let Prepared { frame, kernel, .. } = &*self.prepared;
        if results.len() != frame.all_results().len() {
            return Err(WrongLength { name: "results", given: results.len(), wanted: frame.all_results().len() });
        }
        frame.load(arguments, &mut self.memory)?;
        kernel.run(&mut self.memory);
        results.copy_from_slice(&self.memory[frame.all_results()]);
        Ok(())
    }
}

impl std::fmt::Debug for Function {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_tuple("Function").field(&self.prepared.signature.name).finish()
    }
}
