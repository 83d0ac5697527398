//! A function that is prepared once, and then called with the caller's own buffers.

use std::sync::Arc;

use lagrange_core::Error;
use lagrange_core::internal::{Role, Target};

use crate::frame::{Arguments, WrongLength};
use crate::mechanism::Mechanism;
use crate::names::find;
use crate::prepared::Prepared;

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
        let role = self.role_named(name)?;
        self.require_params()?;
        let (prepared, fixed) = self.prepared(role).ok_or_else(|| self.lack_of(role))?;
        let mut memory = fixed.to_vec();
        memory.resize(prepared.machine.memory, 0.0);
        Ok(Function { prepared: prepared.clone(), memory })
    }

    /// The functions that users call, with their names in generated code.
    #[doc(hidden)]
    pub fn named_roles(&self) -> Vec<(String, Role)> {
        let model = self.interface();
        let signatures = Role::all(model).into_iter().map(|role| (role, role.signature(model)));
        let public =
            signatures.filter(|(_, signature)| signature.exists_in(model) && signature.home.serves(Target::Users));
        public.map(|(role, signature)| (signature.name, role)).collect()
    }

    #[doc(hidden)]
    pub fn role_named(&self, name: &str) -> Result<Role, Error> {
        let (names, roles): (Vec<String>, Vec<Role>) = self.named_roles().into_iter().unzip();
        let found = find(&names, name, "function");
        Ok(roles[found.map_err(|unknown| self.shared.loaded().require_masses().err().unwrap_or(unknown))?[0]])
    }

    /// Why a function cannot be called.
    #[cold]
    pub(crate) fn lack_of(&self, role: Role) -> Error {
        let lack = match self.has(role) {
            true => "the params are not this model's".into(),
            false => format!("this model has no `{}`", role.signature(self.interface()).name),
        };
        self.prepare(&[role]).and_then(|()| self.require_dynamics()).err().unwrap_or_else(|| Error::plain(lack))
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
        let Prepared { frame, machine, .. } = &*self.prepared;
        WrongLength::check("results", results.len(), frame.all_results().len())?;
        frame.load(arguments, &mut self.memory)?;
        machine.run_single(&mut self.memory);
        results.copy_from_slice(&self.memory[frame.all_results()]);
        Ok(())
    }
}

impl std::fmt::Debug for Function {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_tuple("Function").field(&self.prepared.signature.name).finish()
    }
}
