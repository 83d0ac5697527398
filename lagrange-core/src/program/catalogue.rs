//! Every function that a model can have, in one row each: its name, its arguments and its results.
//! `equations/functions.rs` derives them, and all else follows from the row.

use super::interface::{Derive, Interface, Kink, Scenario, Shape};
use super::plan::Plan;
use super::scene::Rule;
use super::signature::{Argument::*, Home, Signature, Wrapper};
use crate::operations::Kind;

/// Makes [`Role`] from rows. One with `for at in count` stands for a function of each of so many things.
/// The names after `|` are the model's interface and its sizes.
macro_rules! catalogue {
    (|$model:ident, $sizes:pat_param| $(#[doc = $doc:literal] $role:ident $(for $at:ident in $count:expr)? => $row:expr;)*) => {
        /// Which function of a model it is.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Role {
            $(#[doc = $doc] $role $((catalogue!(@place $at)))?,)*
        }

        impl Role {
            pub const ROWS: usize = [$(stringify!($role)),*].len();

            /// All rows, whether or not this model has the function.
            pub fn all($model: &Interface) -> Vec<Self> {
                [$(catalogue!(@rows $role $(, $count)?)),*].concat()
            }

            /// The number of its row, and its own among the functions of that. [`all`](Self::all) is in their order.
            #[inline(always)]
            pub fn key(self) -> (usize, usize) {
                enum Numbered {
                    $($role,)*
                }
                match self {
                    $(Self::$role $(($at))? => (Numbered::$role as usize, catalogue!(@number $($at)?)),)*
                }
            }

            pub fn signature(self, $model: &Interface) -> Signature {
                let $sizes = Sizes::of($model);
                match self {
                    $(Self::$role $(($at))? => $row.documented($doc.trim()),)*
                }
            }
        }
    };
    (@place $at:ident) => { usize };
    (@number) => { 0 };
    (@number $at:ident) => { $at };
    (@rows $role:ident) => { vec![Self::$role] };
    (@rows $role:ident, $count:expr) => { Vec::from_iter((0..$count).map(Self::$role)) };
}

struct Sizes {
    /// The velocities, the constraints' rows, the first-order states, the inputs and the params.
    n: usize,
    m: usize,
    nz: usize,
    nu: usize,
    np: usize,
    /// The state as one vector, a change of it, and a change of it and the inputs.
    nx: usize,
    dx: usize,
    dxu: usize,
    events: usize,
    slots: usize,
}

impl Sizes {
    fn of(model: &Interface) -> Self {
        let n = model.count(Kind::Velocity);
        let nz = model.count(Kind::State);
        Self {
            n,
            m: model.count(Kind::Multiplier),
            nz,
            nu: model.count(Kind::Input),
            np: model.count(Kind::Param),
            nx: model.count(Kind::Position) + n + nz,
            dx: 2 * n + nz,
            dxu: model.count(Kind::Probe),
            events: model.events.len(),
            slots: model.count(Kind::Mode),
        }
    }
}

fn row(name: impl Into<String>, home: Home) -> Signature {
    Signature::new(name.into(), home)
}

fn derived(name: impl Into<String>, word: Derive) -> Signature {
    row(name, Home::Type).on_request(word)
}

fn plan_values(prefix: &str, scenario: &Scenario) -> Signature {
    let own = row(format!("{prefix}_{}", scenario.name), Home::RunWithin).when(scenario.plan.is_some());
    own.of([State, Inputs]).scalar("cost").vector("rows", scenario.plan.as_ref().map_or(0, Plan::most_rows))
}

fn plan_terms(prefix: &str, scenario: &Scenario, width: usize) -> Signature {
    let slopes = scenario.plan.as_ref().map_or(0, Plan::most_slopes);
    plan_values(prefix, scenario).vector("gradient", width).matrix("hessian", width, width).vector("slopes", slopes)
}

fn has_kinks(model: &Interface) -> bool {
    model.branches.iter().any(|branch| branch.kink != Kink::None)
}

fn has_joint_friction(model: &Interface) -> bool {
    model.scene.iter().flat_map(|scene| &scene.lines).any(|line| line.rule == Rule::Joint)
}

fn has_branches(model: &Interface, scenario: Option<usize>) -> bool {
    model.branches.iter().any(|branch| branch.scenario == scenario)
}

catalogue! {
    |model, Sizes { n, m, nz, nu, np, nx, dx, dxu, events, slots }|

    /// What the other functions need of the params, computed once.
    Constants => row("constants", Home::Setup).without_dynamics().runs_once().gives_some("k");

    /// The mass matrix W = ∂²L/∂q̇².
    MassMatrix => row("get_W", Home::Dynamics).of([State]).matrix("W", n, n).shown_as("W");
    /// The right-hand side of W q̈ = RHS.
    Rhs => row("get_RHS", Home::Dynamics).of([State, Inputs]).vector("rhs", n).shown_as("RHS");
    /// The accelerations q̈, from W q̈ = RHS.
    ForwardDynamics => row("forward_dynamics", Home::Dynamics).of([State, Inputs]).vector("qdd", n).in_batches();
    /// W q̈ − RHS with the inputs at zero.
    InverseDynamics => row("inverse_dynamics", Home::Dynamics).of([State, Accelerations]).vector("force", n)
        .in_batches().shown_as("force");
    /// W q̈ − RHS: the generalized force still to supply.
    RequiredForce => row("required_force", Home::Dynamics).of([State, Accelerations, Inputs]).vector("force", n);
    /// The energy q̇·∂L/∂q̇ − L.
    Energy => row("energy", Home::Dynamics).of([State, Inputs]).scalar("energy").shown_as("energy");
    /// The rate at which the energy changes, at constant inputs.
    Power => row("power", Home::Dynamics).of([State, Inputs]).scalar("power").in_batches().shown_as("power");
    /// The generalized momentum ∂L/∂q̇.
    Momentum => row("momentum", Home::Dynamics).of([State]).vector("momentum", n).shown_as("momentum");
    /// ∂L/∂q + Q.
    MomentumRate => row("momentum_rate", Home::Dynamics).of([State, Inputs]).vector("rate", n).shown_as("rate");
    /// The rates of the first-order states.
    StateRate => row("z_dot", Home::Dynamics).when(nz > 0).of([State, Inputs]).vector("z_dot", nz)
        .in_batches().shown_as("z_dot");
    /// The multipliers λ of the constraints.
    Multipliers => row("multipliers", Home::Dynamics).when(m > 0).of([State, Inputs]).vector("lambda", m);
    /// The constraints' residuals c, their rates A q̇ + b, and A.
    Constraints => row("constraints", Home::Dynamics).when(m > 0).of([State])
        .vector("residuals", m).vector("rates", m).matrix("jacobian", m, n).wrapped(Wrapper::Constraints).shown_as("c");
    /// An output.
    Output for at in model.outputs.len() => row(format!("get_{}", model.outputs[at].name), Home::Type)
        .without_dynamics().of([State]).also(Inputs, model.outputs[at].takes_inputs)
        .also(Reactions, model.outputs[at].reads_reactions)
        .gives("value", model.outputs[at].shape).shown_as(&model.outputs[at].name)
        .documented(&model.outputs[at].doc).documented(&format!("The output `{}`.", model.outputs[at].name));

    /// Each event's gap and guard.
    EventValues => row("event_values", Home::C).when(events > 0).of([State, Inputs])
        .vector("gaps", events).vector("guards", events);
    /// Each contact's rate, its acceleration at q̈ = 0, and its row.
    Contacts => row("contacts", Home::C).when(events > 0).of([State])
        .vector("rates", events).vector("drifts", events).matrix("rows", n, events);
    /// The state after an event that happens alone.
    AfterEvent for at in model.events.len() => row(format!("after_{}", model.events[at].name), Home::C)
        .of([State, Inputs]).vector("after", nx);

    /// q̈ with its derivatives by the state and the inputs.
    Linearize => row("linearize", Home::Linearize).on_request(Derive::Linearize).of([State, Inputs])
        .vector("qdd", n).matrix("dqdd_dq", n, n).matrix("dqdd_dqd", n, n).matrix("dqdd_dz", n, nz)
        .matrix("dqdd_du", n, nu).even_if_empty()
        .matrix("dzdot_dx", nz, dx).matrix("dzdot_du", nz, nu).matrix("drates_dq", m, n)
        .wrapped(Wrapper::Linearization).in_batches();
    /// C of M q̈ + C q̇ + G = Q, from the Christoffel symbols.
    Coriolis => derived("coriolis_matrix", Derive::Manipulator).of([State]).matrix("C", n, n).shown_as("C");
    /// G of M q̈ + C q̇ + G = Q: the gradient of the potential.
    Gravity => derived("potential_forces", Derive::Manipulator).of([State]).also(Inputs, model.has_inputs_in_gravity)
        .vector("G", n).shown_as("G");
    /// The derivatives of q̈ by the params.
    ParamDerivatives => derived("dqdd_dp", Derive::ParamDerivatives).of([State, Inputs]).matrix("dqdd_dp", n, np);
    /// The derivatives of `inverse_dynamics` by q and by q̇. That by q̈ is W.
    InverseDerivatives => derived("inverse_derivatives", Derive::InverseDerivatives).of([State, Accelerations])
        .matrix("dforce_dq", n, n).matrix("dforce_dqd", n, n);
    /// The derivatives of an output by (q, q̇, z, u); a matrix counts by columns.
    OutputDerivatives for at in model.outputs.len() =>
        derived(format!("linearize_{}", model.outputs[at].name), Derive::OutputDerivatives)
        .when(!model.outputs[at].reads_reactions).without_dynamics().of([State]).also(Inputs, model.outputs[at].takes_inputs)
        .matrix("jacobian", model.outputs[at].shape.size(), dxu);
    /// The derivative of q̈ along `probe`, a change of (q, q̇, z, u).
    Jvp => derived("forward_dynamics_jvp", Derive::Jvp).of([State, Inputs, Probe(dxu)]).vector("change", n);
    /// The gradient of `probe`·q̈ by (q, q̇, z, u).
    Vjp => derived("forward_dynamics_vjp", Derive::Vjp).of([State, Inputs, Probe(n)]).vector("gradient", dxu);
    /// The Hessian of `probe`·q̈ by (q, q̇, z, u).
    Hessian => derived("forward_dynamics_hessian", Derive::Hessian).of([State, Inputs, Probe(n)])
        .matrix("hessian", dxu, dxu);
    /// Y, such that `inverse_dynamics` is Y times `base_params`.
    Regressor => derived("regressor", Derive::Regressor).of([State, Accelerations]).gives_some_columns("Y", n);
    /// The combinations of params that a log of motion and forces can identify.
    BaseParams => derived("base_params", Derive::Regressor).runs_once().gives_some("base").shown_as("base");

    /// A scenario's params.
    ScenarioParams for at in model.scenarios.len() => row(format!("set_{}", model.scenarios[at].name), Home::Scenario)
        .runs_once().vector("params", np);
    /// A scenario's start, how long each input is held, and its duration, step and tolerance.
    ScenarioStart for at in model.scenarios.len() => row(format!("init_{}", model.scenarios[at].name), Home::Scenario)
        .runs_once().vector("start", nx).vector("periods", nu).vector("timing", 3);
    /// A scenario's inputs.
    ScenarioControl for at in model.scenarios.len() =>
        row(format!("control_{}", model.scenarios[at].name), Home::Scenario)
        .runs_once().of([State]).vector("inputs", nu).shown_as("u");

    /// A plan's cost and rows at the start of a step.
    RunningValues for at in model.scenarios.len() => plan_values("running", &model.scenarios[at]);
    /// A plan's cost and rows at its end.
    FinalValues for at in model.scenarios.len() => plan_values("final", &model.scenarios[at]);
    /// A plan's cost and rows at the start of a step, with their derivatives by (q, q̇, z, u).
    RunningTerms for at in model.scenarios.len() => plan_terms("running_terms", &model.scenarios[at], dxu);
    /// A plan's cost and rows at its end, with their derivatives.
    FinalTerms for at in model.scenarios.len() => plan_terms("final_terms", &model.scenarios[at], dxu);

    /// The value of each event and branch, and each event's guard.
    Surfaces => row("surfaces", Home::Run).when(slots > 0).of([State, Inputs, Modes])
        .vector("values", slots).vector("guards", slots).verbatim();
    /// q̈, ż and the power, with each branch held in its mode.
    LockedDynamics => row("locked_dynamics", Home::Run).when(has_branches(model, None) || has_joint_friction(model))
        .of([State, Inputs, Modes]).vector("qdd", n).vector("z_dot", nz).scalar("power");
    /// The momentum and the energy, with each branch held in its mode.
    LockedBalance => row("locked_balance", Home::Run).when(has_kinks(model)).of([State, Inputs, Modes])
        .vector("momentum", n).scalar("energy");
    /// The rows of contacts, frictions and impacts.
    RowValues => row("row_values", Home::Run).when(!model.rows.is_empty()).of([State, Inputs, Modes])
        .vector("rates", slots).vector("drifts", slots).vector("sliding", slots).vector("holding", slots)
        .vector("jacobians", model.row_entries()).wrapped(Wrapper::RowValues);
    /// The restitution of each row.
    Restitutions => row("restitutions", Home::Run).when(!model.rows.is_empty()).of([State, Inputs])
        .vector("restitutions", slots);
    /// The change of q̇ by the impulse `probe`, with the constraints kept.
    Response => row("response", Home::Run).when(!model.rows.is_empty() || has_kinks(model))
        .of([State, Modes, Probe(n)]).vector("change", n);
    /// A scenario's inputs, with each branch held in its mode.
    LockedControl for at in model.scenarios.len() =>
        row(format!("locked_{}", model.scenarios[at].name), Home::RunWithin)
        .when(nu > 0 && (has_branches(model, Some(at)) || has_branches(model, None)))
        .of([State, Modes]).vector("inputs", nu);
    /// The state after an event, but for an impact that the run has solved.
    OwnJumps for at in model.events.len() => row(format!("after_{}", model.events[at].name), Home::RunWithin)
        .when(model.events[at].has_own_jumps).of([State, Inputs]).vector("after", nx);
    /// For a step of length `probe` with contacts: the change of q̇ without them, the inverse of W, and the geometry.
    Stage => row("stage", Home::RunWithin).when(model.scene.is_some()).of([State, Accelerations, Inputs, Probe(1)])
        .vector("values", model.scene.as_ref().map_or(0, |scene| scene.size));

    /// The values of all drawings.
    Drawings => row("drawings", Home::Engine).without_dynamics().of([State, Inputs, Reactions]).gives_some("values");
    /// The momentum along each motion that may be a symmetry.
    FieldMomenta => row("field_momenta", Home::Engine).of([State]).gives_some("momenta");
}

impl Signature {
    fn scalar(self, name: &'static str) -> Self {
        self.gives(name, Shape::Scalar)
    }

    fn vector(self, name: &'static str, length: usize) -> Self {
        self.gives(name, Shape::Vector(length))
    }

    fn matrix(self, name: &'static str, rows: usize, columns: usize) -> Self {
        self.gives(name, Shape::Matrix(rows, columns))
    }
}
