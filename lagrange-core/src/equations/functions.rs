//! The functions that a model can have: their names, arguments and results.

use super::derivatives::{Columns, STATE_AND_INPUT, transposed};
use super::{Equations, routes};
use crate::algebra::{Deps, Expr, Kind};
use crate::model::{Derive, Shape};
use crate::source::Diagnostic;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    MassMatrix,
    Rhs,
    ForwardDynamics,
    InverseDynamics,
    RequiredForce,
    Energy,
    Power,
    Momentum,
    MomentumRate,
    StateRate,
    Multipliers,
    Constraints,
    Output(usize),
    Linearize,
    Coriolis,
    Gravity,
    ParamDerivatives,
    InverseDerivatives,
    OutputDerivatives(usize),
    Jvp,
    Vjp,
    Hessian,
    Regressor,
    BaseParams,
    EventValues,
    Contacts,
    AfterEvent(usize),
    Surfaces,
    LockedDynamics,
    LockedBalance,
    LockedControl(usize),
    RowValues,
    Restitutions,
    Response,
    OwnJumps(usize),
    ScenarioParams(usize),
    ScenarioStart(usize),
    ScenarioControl(usize),
    Drawings,
    /// The momentum along each motion that may be a symmetry.
    FieldMomenta,
}

/// What a function takes, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    State,
    Accelerations,
    Inputs,
    /// A vector of this length to multiply a derivative with.
    Probe(usize),
    Modes,
}

/// One result of a function.
#[derive(Clone)]
pub struct Block {
    pub name: &'static str,
    pub shape: Shape,
    /// By columns.
    pub entries: Vec<Expr>,
}

impl Block {
    pub(super) fn scalar(name: &'static str, value: Expr) -> Self {
        Self { name, shape: Shape::Scalar, entries: vec![value] }
    }

    pub(super) fn vector(name: &'static str, entries: Vec<Expr>) -> Self {
        Self { name, shape: Shape::Vector(entries.len()), entries }
    }

    /// The first `rows` entries of each column.
    pub(super) fn matrix(name: &'static str, rows: usize, columns: &[Vec<Expr>]) -> Self {
        let entries = columns.iter().flat_map(|column| &column[..rows]).copied().collect();
        Self { name, shape: Shape::Matrix(rows, columns.len()), entries }
    }
}

impl Equations {
    /// The functions of the generated code.
    pub fn roles(&self) -> Vec<Role> {
        self.roles_with(|derive| self.model.wants(derive))
    }

    /// The same for Rust, whose runs solve the events together.
    pub fn rust_roles(&self) -> Vec<Role> {
        let mut roles = self.roles();
        roles.retain(|role| !matches!(role, Role::EventValues | Role::Contacts | Role::AfterEvent(_)));
        roles.extend(self.run_roles());
        roles
    }

    fn run_roles(&self) -> Vec<Role> {
        use Role::*;
        let has_rows = !self.rows.all.is_empty();
        let has_own = |scenario| self.branches.iter().any(|branch| branch.scenario == scenario);
        let needs = [
            (Surfaces, self.slots() > 0),
            (LockedDynamics, has_own(None)),
            (LockedBalance, self.has_kinks()),
            (RowValues, has_rows),
            (Restitutions, has_rows),
            (Response, has_rows || self.has_kinks()),
        ];
        let mut roles: Vec<Role> =
            needs.into_iter().filter_map(|(role, is_needed)| is_needed.then_some(role)).collect();
        let is_locked = |&at: &usize| has_own(Some(at)) || (has_own(None) && self.count(Kind::Input) > 0);
        roles.extend((0..self.model.scenarios.len()).filter(is_locked).map(LockedControl));
        roles.extend((0..self.model.events.len()).filter(|&at| !self.own_jumps(at).is_empty()).map(OwnJumps));
        roles.retain(|_| self.model.has_dynamics());
        roles
    }

    /// The functions that can be asked of the interpreter.
    pub fn possible_roles(&self) -> Vec<Role> {
        let mut roles = [self.roles_with(|_| true), self.run_roles()].concat();
        roles.extend([Role::Multipliers, Role::Constraints].into_iter().filter(|_| self.model.constraints.is_empty()));
        roles.extend([Role::Drawings, Role::FieldMomenta]);
        roles
    }

    fn roles_with(&self, is_wanted: impl Fn(Derive) -> bool) -> Vec<Role> {
        use Role::*;
        let model = &self.model;
        let mut roles = Vec::new();
        if model.has_dynamics() {
            roles.extend([
                MassMatrix,
                Rhs,
                ForwardDynamics,
                InverseDynamics,
                RequiredForce,
                Energy,
                Power,
                Momentum,
                MomentumRate,
            ]);
        }
        roles.extend((!model.rates.is_empty()).then_some(StateRate));
        roles.extend([Multipliers, Constraints].into_iter().filter(|_| !model.constraints.is_empty()));
        roles.extend((0..model.outputs.len()).map(Output));
        roles.extend([EventValues, Contacts].into_iter().filter(|_| !model.events.is_empty()));
        roles.extend((0..model.events.len()).map(AfterEvent));
        for (_, derive) in Derive::WORDS.into_iter().filter(|word| is_wanted(word.1)) {
            roles.extend(match derive {
                Derive::Linearize => vec![Linearize],
                Derive::Manipulator => vec![Coriolis, Gravity],
                Derive::ParamDerivatives => vec![ParamDerivatives],
                Derive::InverseDerivatives => vec![InverseDerivatives],
                Derive::OutputDerivatives => (0..model.outputs.len()).map(OutputDerivatives).collect(),
                Derive::Jvp => vec![Jvp],
                Derive::Vjp => vec![Vjp],
                Derive::Hessian => vec![Hessian],
                Derive::Regressor => vec![Regressor, BaseParams],
            });
        }
        roles.extend(
            (0..model.scenarios.len()).flat_map(|at| [ScenarioParams(at), ScenarioStart(at), ScenarioControl(at)]),
        );
        roles
    }

    pub(super) fn unfit_derives(&self) -> Vec<Diagnostic> {
        let error = |&(derive, span): &(Derive, _)| {
            match derive {
            Derive::OutputDerivatives => None,
            _ if !self.model.has_dynamics() => {
                Some(Diagnostic::error(span, "this needs dynamics, but the model has no energy").help("`output_derivatives` serves without"))
            }
            Derive::Manipulator if !self.has_manipulator_form() => Some(
                Diagnostic::error(span, "this model has no manipulator form")
                    .help("that needs a kinetic energy which is quadratic in the velocities and free of time, and no free body"),
            ),
            _ => None,
        }
        };
        self.model.derives.iter().filter_map(error).collect()
    }

    /// The function's name, and what it gives.
    pub fn describe(&self, role: Role) -> (String, String) {
        let (outputs, scenarios) = (&self.model.outputs, &self.model.scenarios);
        let (name, doc) = match role {
            Role::MassMatrix => ("get_W", "The mass matrix W = ∂²L/∂q̇²."),
            Role::Rhs => ("get_RHS", "The right-hand side of W q̈ = RHS."),
            Role::ForwardDynamics => ("forward_dynamics", "The accelerations q̈."),
            Role::InverseDynamics => ("inverse_dynamics", "W q̈ − RHS with the inputs at zero."),
            Role::RequiredForce => ("required_force", "W q̈ − RHS: the generalized force still to supply."),
            Role::Energy => ("energy", "The energy q̇·∂L/∂q̇ − L."),
            Role::Power => ("power", "The rate at which the energy changes, at constant inputs."),
            Role::Momentum => ("momentum", "The generalized momentum ∂L/∂q̇."),
            Role::MomentumRate => ("momentum_rate", "∂L/∂q + Q."),
            Role::StateRate => ("z_dot", "The rates of the first-order states."),
            Role::Multipliers => ("multipliers", "The multipliers λ of the constraints."),
            Role::Constraints => ("constraints", "The constraints' residuals c, their rates A q̇ + b, and A."),
            Role::Linearize => ("linearize", "q̈ with its derivatives by the state and the inputs."),
            Role::Coriolis => ("coriolis_matrix", "C of M q̈ + C q̇ + G = Q, from the Christoffel symbols."),
            Role::Gravity => ("potential_forces", "G of M q̈ + C q̇ + G = Q: the gradient of the potential."),
            Role::ParamDerivatives => ("dqdd_dp", "The derivatives of q̈ by the params."),
            Role::InverseDerivatives => {
                ("inverse_derivatives", "The derivatives of `inverse_dynamics` by q and by q̇. That by q̈ is W.")
            }
            Role::Jvp => ("forward_dynamics_jvp", "The derivative of q̈ along `probe`, a change of (q, q̇, z, u)."),
            Role::Vjp => ("forward_dynamics_vjp", "The gradient of `probe`·q̈ by (q, q̇, z, u)."),
            Role::Hessian => ("forward_dynamics_hessian", "The Hessian of `probe`·q̈ by (q, q̇, z, u)."),
            Role::Regressor => ("regressor", "Y, such that `inverse_dynamics` is Y times `base_params`."),
            Role::BaseParams => {
                ("base_params", "The combinations of params that a log of motion and forces can identify.")
            }
            Role::Drawings | Role::FieldMomenta => ("interpreted", ""),
            Role::EventValues => ("event_values", "Each event's gap and guard."),
            Role::Contacts => ("contacts", "Each contact's rate, its acceleration at q̈ = 0, and its row."),
            Role::Surfaces => ("surfaces", "The value of each event and branch, and each event's guard."),
            Role::LockedDynamics => ("locked_dynamics", "q̈, ż and the power, with each branch held in its mode."),
            Role::LockedBalance => ("locked_balance", "The momentum and the energy, with each branch held."),
            Role::RowValues => ("row_values", "The rows of contacts, frictions and impacts."),
            Role::Restitutions => ("restitutions", "The restitution of each row."),
            Role::Response => ("response", "The change of q̇ by the impulse `probe`."),
            Role::LockedControl(at) => {
                return (
                    format!("locked_{}", scenarios[at].name),
                    "A scenario's inputs, with each branch held.".into(),
                );
            }
            Role::AfterEvent(at) | Role::OwnJumps(at) => {
                return (format!("after_{}", self.model.events[at].name), "The state after an event.".into());
            }
            Role::Output(at) => {
                let doc = Some(outputs[at].doc.clone()).filter(|doc| !doc.is_empty());
                return (
                    format!("get_{}", outputs[at].name),
                    doc.unwrap_or(format!("The output `{}`.", outputs[at].name)),
                );
            }
            Role::OutputDerivatives(at) => {
                let doc =
                    format!("The derivatives of `{}` by (q, q̇, z, u); a matrix counts by columns.", outputs[at].name);
                return (format!("linearize_{}", outputs[at].name), doc);
            }
            Role::ScenarioParams(at) => return (format!("set_{}", scenarios[at].name), "A scenario's params.".into()),
            Role::ScenarioStart(at) => {
                return (format!("init_{}", scenarios[at].name), "A scenario's start and timing.".into());
            }
            Role::ScenarioControl(at) => {
                return (format!("control_{}", scenarios[at].name), "A scenario's inputs.".into());
            }
        };
        (name.into(), doc.into())
    }

    /// `deps` are those of the function's results.
    pub fn arguments(&self, role: Role, deps: Deps) -> Vec<Argument> {
        use Argument::*;
        match role {
            Role::BaseParams | Role::ScenarioParams(_) | Role::ScenarioStart(_) => vec![],
            Role::Contacts
            | Role::MassMatrix
            | Role::Momentum
            | Role::Constraints
            | Role::Coriolis
            | Role::ScenarioControl(_) => {
                vec![State]
            }
            Role::InverseDynamics | Role::InverseDerivatives | Role::Regressor => vec![State, Accelerations],
            Role::Surfaces | Role::LockedDynamics | Role::LockedBalance | Role::RowValues => vec![State, Inputs, Modes],
            Role::LockedControl(_) => vec![State, Modes],
            Role::Response => vec![State, Modes, Probe(self.count(Kind::Velocity))],
            Role::RequiredForce => vec![State, Accelerations, Inputs],
            Role::Jvp => vec![State, Inputs, Probe(self.count(Kind::Probe))],
            Role::Vjp | Role::Hessian => vec![State, Inputs, Probe(self.count(Kind::Velocity))],
            // Accelerations depend on the inputs by their nature, whatever simplification makes of them.
            Role::Output(at) | Role::OutputDerivatives(at) => {
                let solved = if self.count(Kind::Input) > 0 { Deps::SOLVED } else { Deps::NONE };
                let takes_inputs =
                    self.model.outputs[at].entries.iter().any(|&e| self.model.graph.holds(e, Deps::INPUT | solved));
                if takes_inputs { vec![State, Inputs] } else { vec![State] }
            }
            Role::Gravity if !deps.meets(Deps::INPUT) => vec![State],
            _ => vec![State, Inputs],
        }
    }

    /// The function's results, simplified and in the variables that a caller passes.
    pub fn results(&mut self, role: Role) -> Vec<Block> {
        let mut routes = self.routes(role);
        let flat =
            |blocks: &Vec<Block>| blocks.iter().flat_map(|block| block.entries.iter().copied()).collect::<Vec<_>>();
        let (graph, chart) = (&mut self.model.graph, &self.model.chart);
        let candidates: Vec<Vec<Expr>> = routes.iter().map(|blocks| chart.lower(graph, &flat(blocks))).collect();
        // A branch's value must round as it does where the other functions compare it.
        let is_final = (role == Role::ForwardDynamics && chart.free.is_empty()) || role == Role::Surfaces;
        let mut entries =
            if is_final { candidates[0].clone() } else { routes::choose(graph, &candidates).1 }.into_iter();
        let mut blocks = routes.swap_remove(0);
        blocks.iter_mut().for_each(|block| block.entries = entries.by_ref().take(block.entries.len()).collect());
        blocks
    }

    /// The function's results, by each route.
    pub fn routes(&mut self, role: Role) -> Vec<Vec<Block>> {
        let n = self.model.chart.nv;
        let vectors = |name, routes: Vec<Vec<Expr>>| {
            routes.into_iter().map(|entries| vec![Block::vector(name, entries)]).collect()
        };
        let block = match role {
            Role::MassMatrix => {
                return self
                    .masses
                    .iter()
                    .map(|mass| vec![Block { name: "W", shape: Shape::Matrix(n, n), entries: mass.dense() }])
                    .collect();
            }
            Role::Rhs => return vectors("rhs", self.right_hand_sides()),
            Role::InverseDynamics => return vectors("force", self.residuals(Deps::INPUT)),
            Role::RequiredForce => return vectors("force", self.residuals(Deps::NONE)),
            Role::ForwardDynamics => return vectors("qdd", vec![self.solution().regrouped[..n].to_vec()]),
            Role::Multipliers => return vectors("lambda", vec![self.solution().unknowns[n..].to_vec()]),
            Role::Linearize => return vec![self.linearization()],
            Role::EventValues => return vec![self.event_values()],
            Role::Contacts => return vec![self.contact_rows()],
            Role::AfterEvent(at) => return vectors("after", vec![self.after_event(at)]),
            Role::Surfaces => return vec![self.surfaces()],
            Role::LockedDynamics => return vec![self.locked_dynamics()],
            Role::LockedBalance => return vec![self.locked_balance()],
            Role::LockedControl(at) => return vec![self.locked_control(at)],
            Role::RowValues => return vec![self.row_values()],
            Role::Restitutions => return vec![self.restitutions()],
            Role::Response => return vec![self.response()],
            Role::OwnJumps(at) => return vectors("after", vec![self.after_jumps(self.own_jumps(at))]),
            Role::ScenarioStart(at) => return vec![self.scenario_start(at)],
            Role::Constraints => {
                let (residuals, rows) =
                    (self.model.constraints.iter().map(|row| row.residual).collect(), self.constraint_rows());
                let jacobian = Block::matrix("jacobian", rows.len(), &transposed(&rows, n));
                return vec![vec![
                    Block::vector("residuals", residuals),
                    Block::vector("rates", self.constraint_rates()),
                    jacobian,
                ]];
            }
            Role::InverseDerivatives => {
                let by_route =
                    |force: Vec<Expr>, this: &mut Self| this.partials(&force, &[Kind::Position, Kind::Velocity]);
                let routes: Vec<Columns> =
                    self.residuals(Deps::INPUT).into_iter().map(|force| by_route(force, self)).collect();
                return routes
                    .iter()
                    .map(|all| {
                        vec![Block::matrix("dforce_dq", n, &all[..n]), Block::matrix("dforce_dqd", n, &all[n..])]
                    })
                    .collect();
            }
            _ => self.sole_block(role),
        };
        let routes = routes::with_normal_form(self.graph(), block.entries);
        routes.into_iter().map(|entries| vec![Block { entries, ..block }]).collect()
    }

    fn sole_block(&mut self, role: Role) -> Block {
        let n = self.model.chart.nv;
        match role {
            Role::Energy => Block::scalar("energy", self.energy()),
            Role::Power => {
                let power = self.unsolved_power();
                Block::scalar("power", self.solved(&[power])[0])
            }
            Role::Momentum => Block::vector("momentum", self.momentum()),
            Role::MomentumRate => Block::vector("rate", self.momentum_rate()),
            Role::StateRate => Block::vector("z_dot", self.model.rates.clone()),
            Role::Output(at) => {
                let output = self.model.outputs[at].clone();
                Block { name: "value", shape: output.shape, entries: self.solved(&output.entries) }
            }
            Role::Coriolis => Block::matrix("C", n, &transposed(&self.manipulator().0, n)),
            Role::Gravity => Block::vector("G", self.manipulator().1),
            Role::ParamDerivatives => Block::matrix("dqdd_dp", n, &self.sensitivities(&[Kind::Param])[1..]),
            Role::OutputDerivatives(at) => {
                let entries = self.model.outputs[at].entries.clone();
                Block::matrix("jacobian", entries.len(), &self.total_derivatives(&entries, &STATE_AND_INPUT))
            }
            Role::Jvp => Block::vector("change", self.jacobian_vector_product()),
            Role::Vjp => Block::vector("gradient", self.vector_jacobian_product()),
            Role::Hessian => Block::matrix("hessian", self.count(Kind::Probe), &self.hessian()),
            Role::Regressor => Block::matrix("Y", n, &self.regressor().columns),
            Role::BaseParams => Block::vector("base", self.regressor().parameters),
            Role::ScenarioParams(at) => Block::vector("params", self.model.scenarios[at].params.clone()),
            Role::ScenarioControl(at) => Block::vector("inputs", self.model.scenarios[at].controls.clone()),
            Role::FieldMomenta => {
                let momentum = self.momentum();
                Block::vector("momenta", self.along_fields(&momentum))
            }
            Role::Drawings => {
                let values: Vec<Expr> = self.model.drawings.iter().flat_map(|drawing| drawing.values.clone()).collect();
                Block::vector("values", self.solved(&values))
            }
            _ => unreachable!("{role:?} has routes of its own"),
        }
    }

    fn linearization(&mut self) -> Vec<Block> {
        let (n, states) = (self.model.chart.nv, self.count(Kind::State));
        let (all, rates) = (self.sensitivities(&STATE_AND_INPUT), self.model.rates.clone());
        let (columns, of_rates) = (&all[1..], self.partials(&rates, &STATE_AND_INPUT));
        let (inputs, constraints) = (2 * n + states, self.constraint_rates());
        vec![
            Block::vector("qdd", all[0][..n].to_vec()),
            Block::matrix("dqdd_dq", n, &columns[..n]),
            Block::matrix("dqdd_dqd", n, &columns[n..2 * n]),
            Block::matrix("dqdd_dz", n, &columns[2 * n..inputs]),
            Block::matrix("dqdd_du", n, &columns[inputs..]),
            Block::matrix("dzdot_dx", states, &of_rates[..inputs]),
            Block::matrix("dzdot_du", states, &of_rates[inputs..]),
            Block::matrix("drates_dq", constraints.len(), &self.partials(&constraints, &[Kind::Position])),
        ]
    }

    fn scenario_start(&self, at: usize) -> Vec<Block> {
        let scenario = &self.model.scenarios[at];
        vec![
            Block::vector("start", scenario.start.clone()),
            Block::vector("periods", scenario.periods.clone()),
            Block::vector("timing", vec![scenario.duration, scenario.step, scenario.tolerance]),
        ]
    }
}
