//! The results of each function of the catalogue.

use super::Equations;
use super::derivatives::{Columns, STATE_AND_INPUT, by_columns, transposed};
use super::routes;
use super::solution::Blocks;
use crate::algebra::{Deps, Expr, Kind};
use crate::model::Derive;
use crate::program::Role;
use crate::program::plan::Phase;
use crate::source::{Diagnostic, Span};

impl Equations {
    /// Why this model cannot have what a word of `derive` gives.
    pub fn refusal(&self, derive: Derive, span: Span) -> Option<Diagnostic> {
        match derive {
            Derive::OutputDerivatives => None,
            _ if !self.model.has_dynamics() => Some(
                Diagnostic::error(span, "this needs dynamics, but the model has no energy")
                    .help("`output_derivatives` serves without"),
            ),
            Derive::Manipulator if !self.has_manipulator_form() => Some(
                Diagnostic::error(span, "this model has no manipulator form").help(
                    "that needs a kinetic energy which is quadratic in the velocities and free of time, and no free body",
                ),
            ),
            _ => None,
        }
    }

    /// The function's results, simplified and in the variables that a caller passes.
    pub fn results(&mut self, role: Role) -> Blocks {
        let routes = self.routes(role);
        let is_regrouped = role == Role::ForwardDynamics && self.model.chart.free.is_empty();
        let is_final = is_regrouped || role.signature(&self.interface()).is_verbatim;
        let graph = &mut self.model.graph;
        let mut candidates: Vec<Vec<Expr>> =
            routes.iter().map(|blocks| self.model.chart.lower(graph, &blocks.concat())).collect();
        let best = if is_final { candidates.swap_remove(0) } else { routes::choose(graph, &candidates).1 };
        let mut entries = best.into_iter();
        routes[0].iter().map(|block| entries.by_ref().take(block.len()).collect()).collect()
    }

    /// The function's results, by each route.
    pub fn routes(&mut self, role: Role) -> Vec<Blocks> {
        let n = self.model.chart.nv;
        let each = |routes: Vec<Vec<Expr>>| routes.into_iter().map(|entries| vec![entries]).collect();
        // A function with one route and one result may still be shorter in normal form.
        let entries = match role {
            Role::Constants => unreachable!("the constants follow from the other functions"),
            Role::MassMatrix => return each(self.masses.iter().map(|mass| mass.dense()).collect()),
            Role::Rhs => return each(self.right_hand_sides()),
            Role::ForwardDynamics => return each(vec![self.solution().regrouped[..n].to_vec()]),
            Role::InverseDynamics => return each(self.residuals(Deps::INPUT)),
            Role::RequiredForce => return each(self.residuals(Deps::NONE)),
            Role::Energy => vec![self.energy()],
            Role::Power => {
                let power = self.unsolved_power();
                self.solved(&[power])
            }
            Role::Momentum => self.momentum(),
            Role::MomentumRate => self.momentum_rate(),
            Role::StateRate => self.model.rates.clone(),
            Role::Multipliers => return each(vec![self.solution().unknowns[n..].to_vec()]),
            Role::Constraints => return vec![self.constraint_blocks()],
            Role::Output(at) => self.solved(&self.model.outputs[at].entries.clone()),

            Role::EventValues => return vec![self.event_values()],
            Role::Contacts => return vec![self.contact_rows()],
            Role::AfterEvent(at) => return each(vec![self.after_jumps(self.model.events[at].jumps.clone())]),

            Role::Linearize => return vec![self.linearization()],
            Role::Coriolis => transposed(&self.manipulator().0, n).concat(),
            Role::Gravity => self.manipulator().1,
            Role::ParamDerivatives => by_columns(n, &self.sensitivities(&[Kind::Param])[1..]),
            Role::InverseDerivatives => return self.inverse_derivatives(),
            Role::OutputDerivatives(at) => {
                let entries = self.model.outputs[at].entries.clone();
                by_columns(entries.len(), &self.total_derivatives(&entries, &STATE_AND_INPUT))
            }
            Role::Jvp => self.jacobian_vector_product(),
            Role::Vjp => self.vector_jacobian_product(),
            Role::Hessian => by_columns(self.count(Kind::Probe), &self.hessian()),
            Role::Regressor => by_columns(n, &self.regressor().columns),
            Role::BaseParams => self.regressor().parameters,

            Role::ScenarioParams(at) => self.model.scenarios[at].params.clone(),
            Role::ScenarioStart(at) => {
                let scenario = &self.model.scenarios[at];
                let timing = vec![scenario.duration, scenario.step, scenario.tolerance];
                return vec![vec![scenario.start.clone(), scenario.periods.clone(), timing]];
            }
            Role::ScenarioControl(at) => self.model.graph.without_fitted_curves(&self.model.scenarios[at].controls),

            Role::RunningValues(at) => return vec![self.plan_values(at, Phase::Running)],
            Role::FinalValues(at) => return vec![self.plan_values(at, Phase::Final)],
            Role::RunningTerms(at) => return vec![self.plan_terms(at, Phase::Running)],
            Role::FinalTerms(at) => return vec![self.plan_terms(at, Phase::Final)],

            Role::Surfaces => return vec![self.surfaces()],
            Role::LockedDynamics => return vec![self.locked_dynamics()],
            Role::LockedBalance => return vec![self.locked_balance()],
            Role::RowValues => return vec![self.row_values()],
            Role::Restitutions => self.restitutions(),
            Role::Response => return each(vec![self.response()]),
            Role::LockedControl(at) => self.locked_control(at),
            Role::OwnJumps(at) => return each(vec![self.after_jumps(self.own_jumps(at))]),
            Role::Stage => return each(vec![self.stage()]),

            Role::Drawings => {
                let values: Vec<Expr> = self.model.drawings.iter().flat_map(|drawing| drawing.values.clone()).collect();
                self.solved(&values)
            }
            Role::FieldMomenta => {
                let momentum = self.momentum();
                self.along_fields(&momentum)
            }
        };
        each(routes::with_normal_form(self.graph(), entries))
    }

    fn constraint_blocks(&mut self) -> Blocks {
        let residuals = self.model.constraints.iter().map(|row| row.unless_driven()).collect();
        let jacobian = transposed(&self.constraint_rows(), self.model.chart.nv).concat();
        vec![residuals, self.constraint_rates(), jacobian]
    }

    fn inverse_derivatives(&mut self) -> Vec<Blocks> {
        let n = self.model.chart.nv;
        let forces = self.residuals(Deps::INPUT);
        let blocks = |all: Columns| vec![by_columns(n, &all[..n]), by_columns(n, &all[n..])];
        forces.iter().map(|force| self.partials(force, &[Kind::Position, Kind::Velocity])).map(blocks).collect()
    }

    fn linearization(&mut self) -> Blocks {
        let n = self.model.chart.nv;
        let states = self.count(Kind::State);
        let first_input = 2 * n + states;
        let all = self.sensitivities(&STATE_AND_INPUT);
        let columns = &all[1..];
        let of_rates = self.partials(&self.model.rates.clone(), &STATE_AND_INPUT);
        let constraints = self.constraint_rates();
        vec![
            all[0][..n].to_vec(),
            by_columns(n, &columns[..n]),
            by_columns(n, &columns[n..2 * n]),
            by_columns(n, &columns[2 * n..first_input]),
            by_columns(n, &columns[first_input..]),
            by_columns(states, &of_rates[..first_input]),
            by_columns(states, &of_rates[first_input..]),
            by_columns(constraints.len(), &self.partials(&constraints, &[Kind::Position])),
        ]
    }
}
