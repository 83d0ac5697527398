//! The model's methods and traits: thin calls of the kernels.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::calls::type_of;
use super::module::Module;
use super::spelling::{docs, ident, index, public_ident};
use crate::emit::names::identifier;
use crate::operations::{Kind, Routine};
use crate::program::interface::Scenario;
use crate::program::{Argument, Derive, Home, METHODS, Role, Shape};

/// What the trait `Linearize` provides on top of the generated function.
const LINEARIZE_METHODS: [&str; 2] = ["step_jacobians", "linearize_batch"];

/// Associated types, by name and shape.
pub(super) fn associated(types: &[(&str, Shape)]) -> TokenStream {
    let (names, types): (Vec<_>, Vec<_>) = types.iter().map(|&(name, shape)| (ident(name), type_of(shape))).unzip();
    quote!(#(type #names = #types;)*)
}

impl Module<'_> {
    pub(super) fn methods(&self) -> TokenStream {
        let mut inherent = Vec::new();
        let mut dynamics = Vec::new();
        let mut linearize = None;
        for kernel in &self.kernels {
            match kernel.function.signature.home {
                Home::Dynamics | Home::Run => dynamics.push(kernel.method()),
                Home::Linearize => linearize = Some(kernel.method()),
                Home::Type => {
                    let docs = docs(&kernel.function.signature.doc);
                    let method = kernel.method();
                    inherent.push(quote!(#docs #[inline] pub #method));
                }
                Home::Setup | Home::Scenario | Home::RunWithin | Home::C | Home::Engine => {}
            }
        }
        dynamics.extend(self.switches());
        let scenarios = self.model.scenarios.iter().enumerate().filter(|(_, scenario)| scenario.plan.is_none());
        inherent.extend(scenarios.map(|(at, scenario)| self.scenario(at, scenario)));

        let name = &self.name;
        let inherent = (!inherent.is_empty()).then(|| quote!(impl<T: ::lagrange::Real> #name<T> { #(#inherent)* }));
        let model = self.model_trait();
        let dynamics = self.model.has_dynamics.then(|| self.dynamics_trait(&dynamics, linearize.is_some()));
        let linearize = linearize.map(|method| self.linearize_trait(&method));
        let kinematics = self.kinematics_trait();
        let plans = self.plans();
        quote!(#inherent #model #dynamics #linearize #kinematics #plans)
    }

    /// For each word of `derive` that the model lacks, a method whose name says so. rustc suggests it to whoever calls
    /// one of that word's methods, by its alias.
    pub(super) fn signposts(&self) -> TokenStream {
        let name = &self.name;
        let signatures = Vec::from_iter(Role::all(self.model).into_iter().map(|role| role.signature(self.model)));
        let missing = Derive::WORDS.into_iter().filter(|(_, derive)| !self.model.derives.contains(derive));
        let methods = missing.map(|(word, derive)| {
            let own = signatures.iter().filter(|signature| signature.word == Some(derive));
            let built_on = LINEARIZE_METHODS.iter().filter(|_| derive == Derive::Linearize).map(|&name| name.into());
            let aliases = own.map(|signature| identifier(&signature.name)).chain(built_on);
            let method = format_ident!("needs_derive_{word}");
            quote!(#[doc(hidden)] #(#[doc(alias = #aliases)])* pub fn #method(&self) {})
        });
        quote!(impl<T> #name<T> { #(#methods)* })
    }

    fn counts(&self) -> [usize; 5] {
        [Kind::Position, Kind::Velocity, Kind::State, Kind::Input, Kind::Multiplier].map(|kind| self.model.count(kind))
    }

    fn model_trait(&self) -> TokenStream {
        let name = &self.name;
        let model = &self.model;
        let [nq, nv, nz, nu, _] = self.counts();
        let lengths = [
            ("Q", nq),
            ("V", nv),
            ("Z", nz),
            ("U", nu),
            ("P", model.defaults.len()),
            ("X", nq + nv + nz),
            ("D", 2 * nv + nz),
        ];
        let types = associated(&lengths.map(|(name, length)| (name, Shape::Vector(length))));
        let sizes = [nq, nv, nz, nu].map(index);
        let [free, balls] = [false, true].map(|is_ball| {
            let places = model.bodies(is_ball).into_iter().map(|place| place.map(index)).map(|[q, v]| quote!([#q, #v]));
            quote!(&[#(#places),*])
        });
        let balls = (!model.bodies(true).is_empty()).then(|| quote!(.with_balls(#balls)));
        let start = model.start.as_ref().map(|start| {
            let start = start.iter().copied().map(proc_macro2::Literal::f64_unsuffixed);
            quote!(.with_start(::core::option::Option::Some(&[#(#start),*])))
        });
        let driven = Vec::from_iter(model.driven_rows().into_iter().map(index));
        let driven = (!driven.is_empty()).then(|| quote!(.with_driven(&[#(#driven),*])));
        let holonomic = model.constraints.iter().map(|row| row.holonomic);
        let velocities = model.names(Kind::Velocity);
        let rows = model.constraints.iter().map(|row| &row.name);
        quote! {
            impl<T: ::lagrange::Real> ::lagrange::Model for #name<T> {
                type T = T;
                #types

                #[inline]
                fn layout(&self) -> ::lagrange::Layout<'_> {
                    ::lagrange::Layout::new([#(#sizes),*], #free, &[#(#holonomic),*]) #balls #start #driven
                }

                fn name_in(&self, list: ::lagrange::internal::List, at: usize) -> ::core::option::Option<&::core::primitive::str> {
                    use ::lagrange::internal::List;
                    let names: &[&::core::primitive::str] = match list {
                        List::Positions => Self::COORDS,
                        List::Velocities => &[#(#velocities),*],
                        List::States => Self::STATES,
                        List::Inputs => Self::INPUTS,
                        List::Events => Self::EVENTS,
                        List::Constraints => &[#(#rows),*],
                    };
                    names.get(at).copied()
                }

                fn param_vector(&self) -> Self::P {
                    ::lagrange::internal::vector(self.p)
                }

                fn with_param_vector(&self, p: &Self::P) -> Self {
                    Self::from_array(*entries(p))
                }
            }
        }
    }

    fn dynamics_trait(&self, methods: &[TokenStream], has_jacobian: bool) -> TokenStream {
        let name = &self.name;
        let [_, n, _, _, m] = self.counts();
        let scratch = Routine::SolveConstrained { n, m, columns: 1 }.buffer_len();
        let types = associated(&[
            ("W", Shape::Matrix(n, n)),
            ("C", Shape::Vector(m)),
            ("CV", Shape::Matrix(m, n)),
            ("E", Shape::Vector(self.model.count(Kind::Mode))),
            ("VE", Shape::Vector(self.model.row_entries())),
            ("Scratch", Shape::Vector(scratch)),
        ]);
        let jacobian = has_jacobian.then(|| {
            quote!(
                const RATE_JACOBIAN: ::core::option::Option<::lagrange::internal::RateJacobian<Self>> =
                    ::core::option::Option::Some(::lagrange::internal::rate_jacobian);
            )
        });
        let scene = self.scene();
        let efforts = self.most_efforts();
        let step = self.model.step.map(proc_macro2::Literal::f64_unsuffixed).map(|step| {
            quote!(
                fn usual_step(&self) -> ::core::option::Option<f64> {
                    ::core::option::Option::Some(#step)
                }
            )
        });
        let driven = self.model.has_inputs_in_energy.then(|| {
            quote!(
                fn has_inputs_in_energy(&self) -> bool {
                    true
                }
            )
        });
        let timed = self.model.depends_on_time.then(|| {
            quote!(
                fn depends_on_time(&self) -> bool {
                    true
                }
            )
        });
        quote! {
            impl<T: ::lagrange::Real> ::lagrange::Dynamics for #name<T> {
                #types
                type Lanes<L: ::lagrange::Real<Scalar = T::Scalar>> = #name<L>;
                #jacobian

                #[inline]
                fn in_lanes<'a, L: ::lagrange::Real<Scalar = T::Scalar>>(model: impl Fn(usize) -> &'a Self) -> #name<L> {
                    #name { p: of_models(|at| &model(at).p), k: of_models(|at| &model(at).k) }
                }

                #driven
                #timed
                #step
                #efforts
                #(#[inline] #methods)*
                #scene
            }
        }
    }

    /// `linearize` is always inlined, so that its large results are written where the caller wants them.
    fn linearize_trait(&self, method: &TokenStream) -> TokenStream {
        let name = &self.name;
        let [_, n, nz, nu, _] = self.counts();
        let size = 2 * n + nz;
        let shapes =
            [("VZ", n, nz), ("VU", n, nu), ("ZD", nz, size), ("ZU", nz, nu), ("A", size, size), ("B", size, nu)];
        let types = associated(&shapes.map(|(name, rows, columns)| (name, Shape::Matrix(rows, columns))));
        quote! {
            impl<T: ::lagrange::Real> ::lagrange::Linearize for #name<T> {
                #types
                type LinearLanes<L: ::lagrange::Real<Scalar = T::Scalar>> = #name<L>;

                fn with_derivatives<L: ::lagrange::Real<Scalar = T::Scalar>>(lanes: &#name<L>) -> &#name<L> {
                    lanes
                }

                #[cfg_attr(not(debug_assertions), inline(always))]
                #method
            }
        }
    }

    /// Statements that leave a scenario's `model`, `start`, `periods` and `timing`.
    pub(super) fn scenario_setup(&self, at: usize) -> TokenStream {
        let kernel = |role| self.kernel(role).expect("every scenario has its kernels");
        let set = kernel(Role::ScenarioParams(at)).run(&quote!(self));
        let init = kernel(Role::ScenarioStart(at)).run(&quote!(model));
        quote!(#set let model = Self::from_array(*entries(&params)); #init)
    }

    fn scenario(&self, at: usize, scenario: &Scenario) -> TokenStream {
        let setup = self.scenario_setup(at);
        let control = self.kernel(Role::ScenarioControl(at)).expect("every scenario has its kernels");
        let state = control.argument(Argument::State, false);
        let run = control.run(&quote!(_model));
        let docs = docs(&if scenario.doc.is_empty() {
            format!("The scenario `{}`, ready to run.", scenario.name)
        } else {
            scenario.doc.clone()
        });
        let name = public_ident(&format!("scenario_{}", scenario.name));
        let guessed = scenario.guessed.iter().copied().map(index);
        let method =
            METHODS.iter().find(|method| Some(method.word) == scenario.method).map(|method| ident(method.variant));
        let method = method.map(|variant| quote!(.method(::lagrange::Method::#variant)));
        let number = index(at);
        let locked = self.kernel(Role::LockedControl(at)).map(|_| quote!(.of_scenario(#number)));
        quote! {
            #docs
            pub fn #name(&self) -> ::lagrange::Simulation<Self> where T: ::lagrange::Float {
                #setup
                let control = |_model: &Self, #state| { #run inputs };
                ::lagrange::internal::scenario(model, &start, &[#(#guessed),*], periods, entries(&timing), control) #method #locked
            }
        }
    }
}
