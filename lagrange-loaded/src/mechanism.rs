//! A loaded model with its params, and the calls of its functions.

use std::any::Any;
use std::cell::Cell;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use lagrange_core::Error;
use lagrange_core::internal::{Conserved, Interface, Kind, Loaded, Options, Role, Severity, Sources};
use lagrange_runtime::nalgebra::DVector;
use lagrange_runtime::{Reaction, Real};

use crate::engine::{Engine, Interpreter};
use crate::frame::Arguments;
use crate::names::Setting;
use crate::shared::{Prepared, Shared};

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
pub struct Mechanism<T = f64> {
    pub(crate) shared: Arc<Shared>,
    pub(crate) params: Vector<T>,
    /// What each function needs of these params.
    fixed: Arc<Vec<OnceLock<Vec<T>>>>,
}

impl<T: Real> fmt::Debug for Mechanism<T> {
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
        Self::with_engine(loaded, Box::new(Interpreter))
    }

    #[doc(hidden)]
    pub fn with_engine(mut loaded: Loaded, engine: Box<dyn Engine>) -> Result<Self, Error> {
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

    /// What stays constant along every motion.
    #[doc(hidden)]
    pub fn conserved(&self) -> Result<Vec<Conserved>, Error> {
        self.shared.loaded().clone().conserved()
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
            let machine = prepared.kernel.portable();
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

thread_local! {
    /// The memory of this thread's last call, as a `Vec` of its scalar.
    static MEMORY: Cell<Option<Box<dyn Any>>> = const { Cell::new(None) };
}

/// The results of a call.
pub(crate) struct Results<'a, T> {
    memory: &'a [T],
    places: &'a [std::ops::Range<usize>],
}

impl<T> Results<'_, T> {
    /// One of them, by columns.
    #[inline]
    pub fn get(&self, at: usize) -> &[T] {
        &self.memory[self.places[at].clone()]
    }
}

impl<'a, T: Real> Arguments<'a, T> {
    #[inline]
    pub(crate) fn of_state(state: &'a State<T>, u: &'a [T]) -> Self {
        Self { z: state.z.as_slice(), u, ..Self::at(state.t, state.q.as_slice(), state.qd.as_slice()) }
    }
}

impl<T: Real<Scalar = f64>> Mechanism<T> {
    pub(crate) fn with_params(shared: Arc<Shared>, params: Vector<T>) -> Self {
        Self { fixed: Arc::new((0..shared.functions()).map(|_| OnceLock::new()).collect()), shared, params }
    }

    pub(crate) fn has(&self, role: Role) -> bool {
        self.shared.place(role).is_some()
    }

    #[inline]
    pub(crate) fn prepared(&self, role: Role) -> Option<(&Arc<Prepared>, &[T])> {
        let place = self.shared.place(role).filter(|_| self.params.len() == self.shared.interface.defaults.len())?;
        let prepared = self.shared.prepared(role, place).ok()?;
        Some((prepared, self.fixed[place].get_or_init(|| prepared.fixed(self.params.as_slice()))))
    }

    /// Calls a function, and lets `read` take what it wants of the results.
    #[inline]
    pub(crate) fn call<R>(&self, role: Role, arguments: &Arguments<T>, read: impl FnOnce(Results<T>) -> R) -> R {
        let mut memory = MEMORY.take().and_then(|memory| memory.downcast::<Vec<T>>().ok()).unwrap_or_default();
        let result = match self.run(role, arguments, &mut memory) {
            Some(places) => read(Results { memory: &memory, places }),
            None => self.undefined(role, read),
        };
        MEMORY.set(Some(memory));
        result
    }

    fn run(&self, role: Role, arguments: &Arguments<T>, memory: &mut Vec<T>) -> Option<&[std::ops::Range<usize>]> {
        let (prepared, fixed) = self.prepared(role)?;
        let Prepared { frame, kernel, .. } = &**prepared;
        let length = if T::LANES == 1 { kernel.memory() } else { 0 }.max(kernel.portable().memory);
        if memory.len() < length {
            memory.resize(length, T::lit(0.0));
        }
        memory[frame.fixed.clone()].copy_from_slice(fixed);
        frame.load(arguments, memory).ok()?;
        match (memory as &mut dyn Any).downcast_mut::<Vec<f64>>() {
            Some(numbers) => kernel.run(numbers),
            None => kernel.portable().run_lanes(memory),
        }
        Some(&frame.results)
    }

    #[cold]
    fn undefined<R>(&self, role: Role, read: impl FnOnce(Results<T>) -> R) -> R {
        let results = role.signature(&self.shared.interface).results;
        let places: Vec<_> = results.iter().map(|result| 0..result.shape.size()).collect();
        let longest = places.iter().map(|place| place.end).max().unwrap_or(0);
        read(Results { memory: &vec![T::lit(f64::NAN); longest], places: &places })
    }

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
    pub(crate) fn first(&self, role: Role, arguments: &Arguments<T>) -> Vector<T> {
        self.call(role, arguments, |results| results.get(0).to_vec().into())
    }

    /// All results of any function. `extra` is the accelerations, the probe or the reactions, if it takes one.
    #[doc(hidden)]
    pub fn results(&self, role: Role, state: &State<T>, u: &[T], extra: &[T]) -> Vec<Vec<T>> {
        let arguments = Arguments { qdd: extra, probe: extra, reactions: extra, ..Arguments::of_state(state, u) };
        self.call(role, &arguments, |results| (0..results.places.len()).map(|at| results.get(at).to_vec()).collect())
    }
}
