//! What the pieces of the generated module share.

use proc_macro2::Ident;

use super::kernel::Kernel;
use crate::program::{Interface, Program, Role};

pub struct Module<'a> {
    pub program: &'a Program,
    pub model: &'a Interface,
    /// The model's type, as the module itself calls it.
    pub name: Ident,
    pub kernels: Vec<Kernel<'a>>,
    pub setup: Kernel<'a>,
}

impl Module<'_> {
    pub fn kernel(&self, role: Role) -> Option<&Kernel<'_>> {
        self.kernels.iter().find(|kernel| kernel.function.role == role)
    }
}
