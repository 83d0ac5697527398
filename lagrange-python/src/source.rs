//! A model from its texts, and as text: its equations, Rust and C.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use lagrange_core::internal::{Derive, Format, Loaded, Scalar, Showing, Source, did_you_mean};
use lagrange_jit::Compiler;
use lagrange_loaded::internal::Engine;
use lagrange_loaded::{Error, Options};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::errors::detached;
use crate::mechanism::Mechanism;
use crate::requests::Settings;

/// The class of that name in `_recipe.py`.
#[derive(FromPyObject)]
pub struct Recipe {
    path: PathBuf,
    texts: Vec<(PathBuf, String)>,
    engine: String,
    floating: bool,
    friction: Option<f64>,
    limits: Option<f64>,
    inertial_params: bool,
    joint_params: Vec<String>,
    locks: Vec<(String, f64)>,
    rotor_inertias: Vec<(Option<String>, f64)>,
    geometry_tolerance: Option<f64>,
    frames: Vec<String>,
    wrenches: Vec<String>,
    centre_of_mass: bool,
}

fn derive_named(word: &str) -> Result<Derive, Error> {
    Derive::from_word(word).ok_or_else(|| {
        let words = Derive::WORDS.map(|(word, _)| word);
        let help = did_you_mean(word, words).unwrap_or(format!("the words are {}", words.join(", ")));
        Error::advised(format!("`derive` has no word `{word}`"), help)
    })
}

impl Recipe {
    fn load(self, derives: &[String], defaults: Settings) -> Result<Loaded, Error> {
        let mut options = Options::default();
        options.derives = derives.iter().map(|word| derive_named(word)).collect::<Result<_, _>>()?;
        options.defaults = defaults;
        options.kinematics_suffice = true;
        options.floating = self.floating;
        options.friction = self.friction;
        options.limits = self.limits;
        options.inertial_params = self.inertial_params;
        options.joint_params = self.joint_params;
        options.locks = self.locks;
        options.rotor_inertias = self.rotor_inertias;
        options.geometry_tolerance = self.geometry_tolerance;
        options.frames = self.frames;
        options.wrenches = self.wrenches;
        options.centre_of_mass = self.centre_of_mass;
        let kept = Vec::from_iter(self.texts.into_iter().map(|(path, text)| Source { path, text }));
        Loaded::from_kept(&self.path, &options, &kept)
    }
}

/// The model of a recipe. Only the first load of one `warns`.
#[pyfunction]
pub fn load(py: Python, recipe: Recipe, warns: bool) -> PyResult<Mechanism> {
    let engine: Option<Arc<dyn Engine>> = match recipe.engine.as_str() {
        "auto" => Some(Arc::new(Compiler::WHEN_IT_PAYS)),
        "compiler" => Some(Arc::new(Compiler::AT_ONCE)),
        "interpreter" => None,
        other => {
            return Err(PyValueError::new_err(format!("`engine` is auto, compiler or interpreter, not `{other}`")));
        }
    };
    detached(py, |warnings| {
        let model = lagrange_loaded::Mechanism::with_engine(recipe.load(&[], Vec::new())?, engine)?;
        warnings.0.extend(warns.then(|| model.warnings()));
        Ok(model.into())
    })
}

/// Every text that went into a model, with its path.
#[pyfunction]
pub fn texts(mechanism: &Mechanism) -> Vec<(std::ffi::OsString, String)> {
    mechanism.model.sources().0.iter().map(|Source { path, text }| (path.into(), text.clone())).collect()
}

/// Whether a file is read as a robot's.
#[pyfunction]
pub fn is_robot(path: PathBuf) -> bool {
    lagrange_core::internal::is_robot(&path)
}

/// The equations, in the model's own syntax or in LaTeX.
#[pyfunction]
pub fn show(
    py: Python,
    mechanism: &Mechanism,
    is_latex: bool,
    plain: [bool; 4],
    routhian: Vec<String>,
    about: Option<String>,
) -> PyResult<String> {
    let [energies, equations, solved, hamiltonian] = plain;
    let showing = Showing { energies, equations, solved, hamiltonian, routhian, about };
    detached(py, |_| mechanism.model.loaded().show(&showing, if is_latex { Format::Latex } else { Format::Text }))
}

/// Generated Rust, with these defaults of the params.
#[pyfunction]
pub fn rust(py: Python, recipe: Recipe, derives: Vec<String>, defaults: Settings) -> PyResult<String> {
    detached(py, |_| recipe.load(&derives, defaults)?.rust())
}

/// Generated C: the source `stem.c` and its header.
#[pyfunction]
pub fn c(
    py: Python,
    recipe: Recipe,
    derives: Vec<String>,
    defaults: Settings,
    stem: &str,
    is_single: bool,
) -> PyResult<(String, String)> {
    detached(py, |warnings| {
        let mut loaded = recipe.load(&derives, defaults)?;
        warnings.0.extend(lagrange_cli::c_warnings(&loaded, Path::new(&format!("{stem}.c")))?);
        Ok(loaded.c(stem, if is_single { Scalar::Float } else { Scalar::Double })?.into())
    })
}
