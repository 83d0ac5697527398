//! A loaded model with its params, and the calls of its functions.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use lagrange_core::Error;
use lagrange_core::internal::{Conserved, Interface, Kind, Loaded, Options, Role, Severity, Sources};
use lagrange_runtime::nalgebra::DVector;
use lagrange_runtime::{Dense, Reaction, Real};

use crate::engine::Engine;
use crate::frame::Arguments;
use crate::names::Setting;
use crate::prepared::Prepared;
use crate::shared::Shared;
use crate::storage::{Heap, Storage};

/// A vector whose length is known at run time.
pub type Vector<T = f64> = DVector<T>;
/// The state of a [`Mechanism`].
pub type State<T = f64> = lagrange_runtime::State<T, Vector<T>, Vector<T>, Vector<T>>;

/// A model that was loaded at run time, with values for its params. A clone is cheap.
///
/// It has every function of a generated model, without `derive`. Each is derived when it is first called.
/// The methods of the traits cannot fail: if a vector has the wrong length, or a derivation passes a limit,
/// their results are NaN. [`function`](Self::function) tells the reason beforehand.
#[derive(Clone)]
pub struct Mechanism<T = f64, S = Heap> {
    pub(crate) shared: Arc<Shared>,
    pub(crate) params: Vector<T>,
    /// What each function needs of these params.
    bound: Arc<[OnceLock<Bound<T>>]>,
    storage: PhantomData<S>,
}

/// A function, with the first part of its frame for some params.
struct Bound<T> {
    prepared: Arc<Prepared>,
    fixed: Vec<T>,
}

impl<T: Real, S> fmt::Debug for Mechanism<T, S> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = &self.shared.interface.name;
        f.debug_struct("Mechanism").field("name", name).field("params", &self.params.as_slice()).finish_non_exhaustive()
    }
}

impl Mechanism {
    /// Reads a model, URDF or MJCF file. A param without a default is NaN until it is set.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or the model has a fault.
    pub fn load(path: impl AsRef<Path>, options: &Options) -> Result<Self, Error> {
        Self::new(Loaded::from_file(path.as_ref(), options)?)
    }

    /// Reads the text of a model, whose imports are relative to the working folder.
    ///
    /// # Errors
    ///
    /// If the model has a fault.
    pub fn from_text(text: &str) -> Result<Self, Error> {
        Self::new(Loaded::from_text(text, Path::new(""), Some("Model".into()))?)
    }

    #[doc(hidden)]
    pub fn new(loaded: Loaded) -> Result<Self, Error> {
        Self::with_engine(loaded, None)
    }

    #[doc(hidden)]
    pub fn with_engine(mut loaded: Loaded, engine: Option<Arc<dyn Engine>>) -> Result<Self, Error> {
        loaded.sketch()?;
        let shared = Arc::new(Shared::new(loaded, engine));
        let defaults = shared.interface.defaults.iter().map(|default| default.unwrap_or(f64::NAN));
        let params = Vector::from_iterator(defaults.len(), defaults);
        Ok(Self::with_params(shared, params))
    }

    /// The warnings about the model's text, each with its place; empty if there are none.
    pub fn warnings(&self) -> String {
        self.shared.loaded().messages(Severity::Warning, false)
    }

    /// The names of the positions.
    pub fn coords(&self) -> Vec<String> {
        self.interface().names(Kind::Position)
    }

    /// The names of the first-order states.
    pub fn states(&self) -> Vec<String> {
        self.interface().names(Kind::State)
    }

    /// The names of the inputs.
    pub fn inputs(&self) -> Vec<String> {
        self.interface().names(Kind::Input)
    }

    /// The names of the entries of `param_vector`.
    pub fn params(&self) -> Vec<String> {
        self.interface().names(Kind::Param)
    }

    /// The same model with one param changed: a scalar, an entry such as `l[1]`, or a whole array.
    ///
    /// # Errors
    ///
    /// If there is no such param, or it takes another number of values.
    pub fn with_param(&self, name: &str, values: &[f64]) -> Result<Self, Error> {
        self.with_settings(&[Setting { name: name.into(), values: values.into() }])
    }

    #[doc(hidden)]
    pub fn with_settings(&self, settings: &[Setting]) -> Result<Self, Error> {
        let mut params = self.params.clone();
        for setting in settings {
            setting.apply(&self.params(), "param", params.as_mut_slice())?;
        }
        Ok(Self::with_params(self.shared.clone(), params))
    }

    #[doc(hidden)]
    pub fn interface(&self) -> &Interface {
        &self.shared.interface
    }

    #[doc(hidden)]
    pub fn sources(&self) -> &Sources {
        &self.shared.sources
    }

    /// The equations, to show them or to generate source.
    #[doc(hidden)]
    pub fn loaded(&self) -> Loaded {
        self.shared.loaded().clone()
    }

    /// The same model with other types of vector.
    pub(crate) fn stored_in<S>(&self) -> Mechanism<f64, S> {
        let Self { shared, params, bound, .. } = self.clone();
        Mechanism { shared, params, bound, storage: PhantomData }
    }

    /// What stays constant along every motion.
    #[doc(hidden)]
    pub fn conserved(&self) -> Result<Vec<Conserved>, Error> {
        self.loaded().conserved()
    }

    /// Derives those of these functions that the model has, so that no later call of them can fail.
    #[doc(hidden)]
    pub fn prepare(&self, roles: &[Role]) -> Result<(), Error> {
        let mut present = roles.iter().filter_map(|&role| Some((role, self.shared.place(role)?)));
        present.try_for_each(|(role, place)| self.shared.prepared(role, place).map(drop).map_err(Error::clone))
    }

    /// Why the results of an earlier call were NaN, if its function could not be derived.
    #[doc(hidden)]
    pub fn failure(&self) -> Result<(), Error> {
        self.shared.failure().cloned().map_or(Ok(()), Err)
    }

    /// q̈ as a processor with single precision computes it.
    #[doc(hidden)]
    pub fn forward_dynamics_in_f32(&self, state: &State, u: &Vector) -> Vector {
        let narrow = |values: &[f64]| Vec::from_iter(values.iter().map(|&value| value as f32));
        let single = || {
            let (prepared, fixed) = self.prepared(Role::ForwardDynamics)?;
            let [q, qd, z, u] = [&state.q, &state.qd, &state.z, u].map(|values| narrow(values.as_slice()));
            let machine = &prepared.machine;
            let mut memory = narrow(fixed);
            memory.resize(machine.memory, 0.0);
            let arguments = Arguments { z: &z, u: &u, ..Arguments::at(state.t as f32, &q, &qd) };
            prepared.frame.load(&arguments, &mut memory).ok()?;
            machine.run_single(&mut memory);
            Some(Vector::from_column_slice(&memory[prepared.frame.all_results()]).map(f64::from))
        };
        single().unwrap_or_else(|| Vector::repeat(state.qd.len(), f64::NAN))
    }
}

/// The results of a call.
pub(crate) struct Results<'a, T> {
    values: &'a [T],
    /// In a frame, where they start after the arguments.
    places: &'a [Range<usize>],
}

impl<T> Results<'_, T> {
    /// One of them, by columns.
    #[inline]
    pub fn get(&self, at: usize) -> &[T] {
        &self.values[self.places[at].start - self.places[0].start..][..self.places[at].len()]
    }
}

impl<T: Real<Scalar = f64>, S: Storage> Mechanism<T, S> {
    pub(crate) fn with_params(shared: Arc<Shared>, params: Vector<T>) -> Self {
        let bound = (0..shared.functions()).map(|_| OnceLock::new()).collect();
        Self { shared, params, bound, storage: PhantomData }
    }

    pub(crate) fn has(&self, role: Role) -> bool {
        self.shared.place(role).is_some()
    }

    #[inline(always)]
    pub(crate) fn prepared(&self, role: Role) -> Option<(&Arc<Prepared>, &[T])> {
        let Bound { prepared, fixed } = self.bound[self.shared.slot(role)?].get().or_else(|| self.bind(role))?;
        Some((prepared, fixed))
    }

    #[cold]
    fn bind(&self, role: Role) -> Option<&Bound<T>> {
        let place = self.shared.place(role).filter(|_| self.params.len() == self.shared.interface.defaults.len())?;
        let prepared = self.shared.prepared(role, place).ok()?.clone();
        Some(self.bound[place].get_or_init(|| Bound { fixed: prepared.fixed(self.params.as_slice()), prepared }))
    }

    /// Calls a function, and lets `read` take what it wants of the results.
    #[inline]
    pub(crate) fn call<R>(&self, role: Role, arguments: &Arguments<T>, read: impl FnOnce(Results<T>) -> R) -> R {
        match self.prepared(role) {
            Some((prepared, fixed)) => {
                prepared.read(fixed, arguments, |values| read(Results { values, places: &prepared.frame.results }))
            }
            None => self.undefined(role, read),
        }
    }

    /// Calls a function with one result, and writes that straight to its place.
    #[inline(always)]
    pub(crate) fn write(&self, role: Role, arguments: &Arguments<T>, result: &mut [T]) {
        if self.prepared(role).is_none_or(|(prepared, fixed)| prepared.write(fixed, arguments, result).is_err()) {
            result.fill(T::lit(f64::NAN));
        }
    }

    /// The same into a new vector. A model need not have a function whose result is empty.
    #[inline(always)]
    pub(crate) fn sized<D: Dense<T>>(&self, length: usize, role: Role, arguments: &Arguments<T>) -> D {
        let mut result = D::zeroed(length, 1);
        if length > 0 {
            self.write(role, arguments, result.flat_mut());
        }
        result
    }

    #[cold]
    fn undefined<R>(&self, role: Role, read: impl FnOnce(Results<T>) -> R) -> R {
        let results = role.signature(&self.shared.interface).results;
        let places: Vec<_> = results.iter().map(|result| 0..result.shape.size()).collect();
        let longest = places.iter().map(|place| place.end).max().unwrap_or(0);
        read(Results { values: &vec![T::lit(f64::NAN); longest], places: &places })
    }
}

impl<T: Real<Scalar = f64>> Mechanism<T> {
    /// The first result of a function of the state and the inputs, by columns.
    #[doc(hidden)]
    #[inline]
    pub fn values(&self, role: Role, state: &State<T>, u: &Vector<T>) -> Vector<T> {
        self.first(role, &Arguments::of_state(state, u.as_slice()))
    }

    /// The same for an output or the drawings, which may read the `reactions`. Those that are not given are NaN.
    #[doc(hidden)]
    pub fn values_with(&self, role: Role, state: &State<T>, u: &Vector<T>, reactions: &[Reaction<T>]) -> Vector<T> {
        let mut entries = Vec::from_iter(reactions.iter().flat_map(Reaction::entries));
        entries.resize(self.shared.interface.count(Kind::Reaction), T::lit(f64::NAN));
        self.first(role, &Arguments { reactions: &entries, ..Arguments::of_state(state, u.as_slice()) })
    }

    #[inline]
    fn first(&self, role: Role, arguments: &Arguments<T>) -> Vector<T> {
        self.call(role, arguments, |results| results.get(0).to_vec().into())
    }

    /// All results of any function. `extra` is the accelerations, the probe or the reactions, if it takes one.
    #[doc(hidden)]
    pub fn results(&self, role: Role, state: &State<T>, u: &[T], extra: &[T]) -> Vec<Vec<T>> {
        let arguments = Arguments { qdd: extra, probe: extra, reactions: extra, ..Arguments::of_state(state, u) };
        self.call(role, &arguments, |results| (0..results.places.len()).map(|at| results.get(at).to_vec()).collect())
    }
}
