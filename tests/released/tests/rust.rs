//! Every public item of the Rust interface, with its type.

#![allow(non_snake_case)]

use std::ops::ControlFlow;

use lagrange::analysis::{self, Fit, LinearModel, Log, Mode};
use lagrange::nalgebra::{Complex, DMatrix, DVector, Matrix2, Vector1, Vector2};
use lagrange::prelude::*;
use lagrange::{
    Cause, Constraints, Controller, Dense, Failure, Float, IntoVector, Layout, Linearization, Real, Sample, Summary,
    Trajectory,
};

include_model!("models/cart.lag");
include!(concat!(env!("OUT_DIR"), "/linkage.rs"));
lagrangian! { model Spring; coords x; params k[1], type = 1; inputs f; kinetic x_dot^2 / 2; potential k[0] * x^2 / 2; force x = type * f; }

type X = SVector<f64, 5>;

fn point() -> (Cart, StateOf<Cart>, Vector1<f64>) {
    let state = State::new([0.1, 0.2], Vector2::new(0.3, 0.4)).with_z([0.5]).at(0.6);
    (Cart::new(CartParams { M: 2.0, ..CartParams::default() }), state, [1.0].into_vector())
}

#[test]
fn a_generated_type() {
    let (cart, state, u) = point();
    let CartParams { M, m, l } = cart.params();
    assert_eq!(cart.with_param_vector(&[M, m, l].into()), cart);
    assert_eq!(
        [Cart::<f32>::COORDS, Cart::<f32>::STATES, Cart::<f32>::INPUTS].concat(),
        ["x", "theta", "filtered", "push"]
    );
    assert_eq!((Cart::<f64>::PARAMS, Linkage::<f64>::EVENTS[0]), (&["M", "m", "l"][..], "wall"));
    assert_eq!(Spring::new(SpringParams { k: [3.0_f32], r#type: 2.0 }).param_vector(), Vector2::new(3.0, 2.0));

    let qdd: Vector2<f64> = cart.forward_dynamics(&state, &u);
    let (_, _): (Vector2<f64>, f64) = (cart.get_position(&state), cart.get_acceleration(&state, &u));
    let _: (SMatrix<f64, 2, 6>, SMatrix<f64, 1, 6>) =
        (cart.linearize_position(&state), cart.linearize_acceleration(&state, &u));
    let _: (Matrix2<f64>, Vector2<f64>) = (cart.coriolis_matrix(&state), cart.potential_forces(&state));
    let _: (SMatrix<f64, 2, 3>, (Matrix2<f64>, Matrix2<f64>)) =
        (cart.dqdd_dp(&state, &u), cart.inverse_derivatives(&state, &qdd));
    let gradient: SVector<f64, 6> = cart.forward_dynamics_vjp(&state, &u, &qdd);
    let _: (Vector2<f64>, SMatrix<f64, 6, 6>) =
        (cart.forward_dynamics_jvp(&state, &u, &gradient), cart.forward_dynamics_hessian(&state, &u, &qdd));
    assert!((cart.regressor(&state, &qdd) * cart.base_params() - cart.inverse_dynamics(&state, &qdd)).norm() < 1e-12);
}

fn generic<M: Linearize<T = f64>>(model: &M, state: &StateOf<M>, u: &M::U) {
    let State::<f64, M::Q, M::V, M::Z> { t, q: _, qd, z: _ } = state.clone();
    let (x, _, _): (M::X, M::P, M::Q) =
        (model.state_to_vector(state), model.param_vector(), model.position_rate(state));
    let change: M::D = model.difference(&model.state_from_vector(t, &x), &model.neutral());
    let (_, _): (StateOf<M>, M::U) = (model.displaced(state, &change), model.zero_input());
    let _: (M::W, M::Z, M::C, M::X) =
        (model.get_W(state), model.z_dot(state, u), model.multipliers(state, u), model.rate(state, u));
    let _: [M::V; 4] = [
        model.get_RHS(state, u),
        model.required_force(state, &qd, u),
        model.momentum(state),
        model.momentum_rate(state, u),
    ];
    let _: [f64; 2] = [model.energy(state, u), model.power(state, u)];
    let Constraints { residuals, rates, jacobian, .. } = model.constraints(state);
    let Linearization { qdd, dqdd_dq, dqdd_dqd, dqdd_dz, dqdd_du, dzdot_dx, dzdot_du, drates_dq, .. } =
        model.linearize(state, u);
    let _: ([M::C; 2], [M::CV; 2]) = ([residuals, rates], [jacobian, drates_dq]);
    let _: [M::W; 2] = [dqdd_dq, dqdd_dqd];
    let _: (M::VZ, M::VU, M::ZD, M::ZU) = (dqdd_dz, dqdd_du, dzdot_dx, dzdot_du);
    for method in [Explicit::Euler, Explicit::SemiImplicitEuler, Explicit::Rk4] {
        let (next, _, _): (StateOf<M>, M::A, M::B) = model.step_jacobians(method, state, u, 0.1);
        assert_eq!(next.t, model.step(method, state, u, 0.1).t);
    }

    let (states, inputs, mut linear) = ([state.clone()], [u.clone()], [Linearization::default()]);
    let (mut ends, mut accelerations, mut forces) = (states.clone(), [qd.clone()], [qd]);
    model.forward_dynamics_batch(&states, &inputs, &mut accelerations);
    model.inverse_dynamics_batch(&states, &accelerations, &mut forces);
    model.rollout_batch(Explicit::Euler, &states, &inputs, 0.1, &mut ends);
    model.linearize_batch(&states, &inputs, &mut linear);
    let (_, mut b): (M::A, M::B) = (linear[0].A(), linear[0].B());
    b.flat_mut().fill(0.0);
    assert_eq!(b, Dense::zeroed(b.dimensions().0, b.dimensions().1));
    assert!((accelerations[0].flat()[0] - qdd.flat()[0]).abs() < 1e-12);
}

#[test]
fn the_traits() {
    let (cart, state, u) = point();
    generic(&cart, &state, &u);
    let layout @ Layout { positions, velocities, states, inputs, holonomic, .. } = cart.layout();
    assert_eq!((positions, velocities, states, inputs, holonomic, layout.tangent()), (2, 2, 1, 1, &[][..], 5));
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Wrapped(f64);

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl std::ops::$name for Wrapped {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl std::ops::Neg for Wrapped {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl Real for Wrapped {
    type Scalar = f64;

    fn lane(self, _: usize) -> f64 {
        self.0
    }

    fn from_lanes(mut lane: impl FnMut(usize) -> f64) -> Self {
        Self(lane(0))
    }
}

#[test]
fn the_scalars() {
    fn functions<T: Real>() -> T {
        let unary: [fn(T) -> T; 13] = [
            T::tan,
            T::asin,
            T::acos,
            T::atan,
            T::sinh,
            T::cosh,
            T::tanh,
            T::exp,
            T::ln,
            T::sqrt,
            T::abs,
            T::sign,
            T::floor,
        ];
        let binary: [fn(T, T) -> T; 5] = [T::atan2, T::pow, T::less, T::less_eq, T::equal];
        let ([x], [y]) = T::sin_cos_all([T::lit(0.5)]);
        let values = unary.map(|function| function(x)).into_iter().chain(binary.map(|function| function(x, y)));
        values.fold(x.select(y, x), |sum, value| sum.mul_add(x, value))
    }
    assert!((functions::<Wrapped>().0 - Float::to_f64(functions::<f32>())).abs() < 1e-5 && Wrapped::LANES == 1);
    assert!(Float::is_finite(Float::min(Float::max(<f32 as Float>::EPSILON, 0.0), 1.0)));
    let cart = Cart::<Wrapped>::default();
    assert_eq!(cart.get_W(&cart.neutral())[0], Wrapped(1.3));
}

#[test]
fn simulation() -> Result<(), Failure> {
    fn finish<M: Dynamics<T = f64>>(run: Simulation<M, impl Controller<M>>) -> Result<Summary<M>, Failure> {
        run.stream(|_: &Sample<M>| ())
    }
    let (cart, start, u) = point();
    let Trajectory { samples, summary, .. } = simulate(&cart, start, 0.1)?;
    let Summary { end, events, steps, rejected, evaluations, energy_balance, .. } = summary;
    let Sample { state, u: input, work, event, .. } = end;
    let _: ([u64; 4], [f64; 2], Option<usize>) =
        ([events, steps, rejected, evaluations], [energy_balance, work], event);
    assert_eq!((samples.last().unwrap().state, input), (state, cart.zero_input()));

    let run: Simulation<Cart> = cart.scenario_swing();
    assert_eq!((run.model().params().m, run.initial_state().q[1]), (0.4, 0.5));
    run.clone().start(start).duration(0.1).step(0.01).tolerance(1e-6).interval(0.05).control(|_| u).run()?;
    run.control_every(0.1, |_| u).stream_until(|_| ControlFlow::Break(()))?;
    assert_eq!(Controller::input(&mut |_: &Cart, _: &StateOf<Cart>| u, &cart, &start), u);

    use Method::*;
    let methods = [Euler, SemiImplicitEuler, Rk4, Dopri5, Dop853, Radau, Variational2, Variational4];
    let ends = lagrange::sweep(&methods, |&method| Simulation::new(&cart, start).method(method).duration(0.01));
    assert!(ends[..6].iter().all(Result::is_ok) && Method::default().is_adaptive());
    let failure @ Failure { t: _, cause, .. } = finish(Simulation::new(&cart, start).duration(-1.0)).unwrap_err();
    let _: &dyn std::error::Error = &failure;
    use Cause::*;
    assert!(matches!(cause, Unfit(_)) && !cause.to_string().is_empty());
    assert!(![Singular, NotFinite, StepCollapsed, NoConvergence, Constraint(0), Chatter(0), Beyond(0)].contains(&cause));

    let linkage = Linkage::<f64>::default();
    let mut state = *linkage.scenario_release().initial_state();
    let assembled: Result<_, Cause> =
        lagrange::assemble(&linkage, &state, &SVector::from_fn(|at, _| f64::from(at == 1)));
    lagrange::project(&linkage, &mut state);
    assert!((assembled.unwrap().q[1] + 0.8).abs() < 1e-12 && (state.q.norm() - 1.0).abs() < 1e-6);
    Ok(())
}

#[test]
fn analysis() -> Result<(), analysis::Error> {
    let (cart, u) = (Cart::<f64>::default(), Vector1::zeros());
    let rest = analysis::equilibrium(&cart, &cart.displaced(&cart.neutral(), &X::repeat(0.0)), &u)?;
    let (_, _): (StateOf<Cart>, Vector1<f64>) = analysis::trim(&cart, &rest, &u, &[0])?;
    let _: Vector1<f64> = analysis::inputs_for(&cart, &rest, &[(0, 1.0)])?;

    let linear = LinearModel::new(&cart, &rest, &u, &[])?;
    let LinearModel { a, b, mass, states, basis, .. } = linear.only(&[0, 1])?;
    let _: ([DMatrix<f64>; 2], Vec<usize>, Vec<Complex<f64>>) = ([mass, basis], states, linear.eigenvalues()?);
    let Mode { frequency, damping, shape, .. } = linear.modes()?.remove(0);
    let _: ([f64; 2], DVector<Complex<f64>>, DVector<f64>) =
        ([frequency, damping], shape, linear.deviation(&cart, &rest, &rest));
    let _: DMatrix<f64> = analysis::lqr(&a, &b, &DMatrix::identity(a.nrows(), a.nrows()), &DMatrix::identity(1, 1))?;
    let (a, b) = linear.sampled(0.1);
    let _: DMatrix<f64> = analysis::discrete_lqr(&a, &b, &DMatrix::identity(5, 5), &DMatrix::identity(1, 1))?;

    let run = cart.scenario_swing().run().unwrap();
    let log: Log<Cart> =
        Log::new(run.samples.iter().map(|sample| (sample.state, sample.u))).without_velocities().without_states();
    let Fit { model, deviations, confounded, residuals, correlation, .. } = analysis::fit(&cart, &log, &[1])?;
    let _: ([DVector<f64>; 2], Vec<Vec<usize>>, f64) = ([deviations, residuals], confounded, correlation);
    assert!((model.params().m - 0.4).abs() < 1e-2);

    use analysis::Error::*;
    let _: [&dyn std::error::Error; 6] =
        [&Unfit(""), &NotFinite, &NoConvergence(1.0), &NotStabilisable, &Constraint(0), &Dependent(0)];
    Ok(())
}
