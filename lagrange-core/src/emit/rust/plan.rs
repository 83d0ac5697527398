//! Each plan's method, and the trait through which its solver calls the kernels.

use proc_macro2::TokenStream;
use quote::quote;

use super::methods::associated;
use super::module::Module;
use super::spelling::{docs, index, public_ident};
use crate::operations::Kind;
use crate::program::plan::{Plan, Requirement};
use crate::program::{Role, Shape};

fn table(plan: &Plan, rows: &[Requirement]) -> TokenStream {
    let rows = rows.iter().map(|row @ Requirement { number, is_equality, holds_input, columns, .. }| {
        let is_linear = row.is_linear;
        let is_input_bound = row.is_input_bound();
        let text = &plan.comparisons[*number].text;
        let [number, start, end] = [*number, columns.start, columns.end].map(index);
        quote! {
            ::lagrange::internal::Requirement {
                text: #text,
                number: #number,
                is_equality: #is_equality,
                holds_input: #holds_input,
                is_linear: #is_linear,
                is_input_bound: #is_input_bound,
                columns: #start..#end,
            }
        }
    });
    quote!(&[#(#rows),*])
}

impl Module<'_> {
    pub(super) fn plans(&self) -> TokenStream {
        let scenarios = self.model.scenarios.iter().enumerate();
        let plans = scenarios.filter_map(|(at, scenario)| Some((at, scenario.plan.as_ref()?)));
        plans
            .enumerate()
            .flat_map(|(number, (at, plan))| [self.planner(number, at, plan), self.plan(number, at, plan)])
            .collect()
    }

    fn planner(&self, number: usize, at: usize, plan: &Plan) -> TokenStream {
        let name = &self.name;
        let scenario = &self.model.scenarios[at];
        let plain = format!("The solver of the plan `{}`.", scenario.name);
        let docs = docs(if scenario.doc.is_empty() { &plain } else { &scenario.doc });
        let method = public_ident(&format!("plan_{}", scenario.name));
        let setup = self.scenario_setup(at);
        let guessed = scenario.guessed.iter().copied().map(index);
        let [number, steps] = [number, plan.steps].map(index);
        quote! {
            impl<T: ::lagrange::Float> #name<T> {
                #docs
                #[inline]
                pub fn #method(&self) -> ::lagrange::plan::Planner<Self, #number> {
                    #setup
                    let _ = periods;
                    let start = ::lagrange::internal::assembled(&model, &start, &[#(#guessed),*]);
                    ::lagrange::internal::planner(model, #number, start, #steps, entries(&timing))
                }
            }
        }
    }

    fn plan(&self, number: usize, at: usize, plan: &Plan) -> TokenStream {
        let name = &self.name;
        let inputs = self.model.count(Kind::Input);
        let width = self.model.count(Kind::Probe);
        let types = associated(&[
            ("Wide", Shape::Vector(width)),
            ("Square", Shape::Matrix(width, width)),
            ("ByState", Shape::Matrix(width, width - inputs)),
            ("ByInput", Shape::Matrix(width, inputs)),
            ("Gain", Shape::Matrix(inputs, width - inputs)),
            ("Rows", Shape::Vector(plan.most_rows())),
            ("Slopes", Shape::Vector(plan.most_slopes())),
        ]);
        let run = |role| self.kernel(role).expect("every plan has its kernels").run(&quote!(self));
        let by_phase = |[running, last]: [TokenStream; 2]| {
            quote! {
                match phase {
                    ::lagrange::internal::Phase::Running => { #running }
                    ::lagrange::internal::Phase::Final => { #last }
                }
            }
        };
        let calls = |roles: [Role; 2], value: TokenStream| by_phase(roles.map(run).map(|run| quote!(#run #value)));
        let tables = by_phase(plan.rows.each_ref().map(|rows| table(plan, rows)));
        let values = calls([Role::RunningValues(at), Role::FinalValues(at)], quote!((cost, rows)));
        let terms = calls(
            [Role::RunningTerms(at), Role::FinalTerms(at)],
            quote!(::lagrange::internal::Terms { cost, rows, gradient, hessian, slopes }),
        );
        let control = run(Role::ScenarioControl(at));
        let arguments =
            quote!(&self, _: usize, phase: ::lagrange::internal::Phase, state: &::lagrange::StateOf<Self>, u: &Self::U);
        let Plan { is_curved, has_guess, .. } = plan;
        let [number, knots] = [number, plan.steps + 1].map(index);
        quote! {
            impl<T: ::lagrange::Float> ::lagrange::internal::Plan<#number> for #name<T> {
                #types
                type Knots = ::lagrange::internal::Knots<::lagrange::internal::Knot<Self, #number>, #knots>;

                #[inline(always)]
                fn requirements(&self, _: usize, phase: ::lagrange::internal::Phase) -> &[::lagrange::internal::Requirement] {
                    #tables
                }

                #[inline]
                fn is_curved(&self, _: usize) -> bool {
                    #is_curved
                }

                #[inline]
                fn plan_values(#arguments) -> (T, Self::Rows) {
                    let _ = (state, u);
                    #values
                }

                #[inline]
                fn plan_terms(#arguments) -> ::lagrange::internal::Terms<Self, #number> {
                    let _ = (state, u);
                    #terms
                }

                fn first_guess(&self, _: usize, state: &::lagrange::StateOf<Self>) -> ::core::option::Option<Self::U> {
                    let _ = state;
                    #control
                    #has_guess.then_some(inputs)
                }
            }
        }
    }
}
