//! What a Rust program sees of a run's controller, its failures and its table.

use std::error::Error;

use lagrange::prelude::*;
use lagrange::{Cause, Doubt};

lagrangian! {
    model Cart;
    coords x;
    params m = 2, b = 0.5;
    inputs push;
    kinetic m * x_dot^2 / 2;
    dissipation b * x_dot^2 / 2;
    force x = push;
    contact wall: 5 - x;
    derive regressor;
}

fn at_rest(x: f64) -> Simulation<Cart> {
    Simulation::new(&Cart::default(), State::new([x], [0.0]))
}

#[test]
fn one_bound_gives_nalgebras_arithmetic() {
    fn pull<const N: usize, M: Shaped<N>>(model: &M, state: &StateOf<M>, goal: SVector<f64, N>) -> f64 {
        model.get_W(state).cholesky().unwrap().solve(&(goal - state.q)).norm()
    }
    assert!((pull(&Cart::default(), &State::new([1.0], [0.0]), [4.0].into()) - 1.5).abs() < 1e-15);
}

#[test]
fn a_failure_names_its_event() {
    let failure = at_rest(6.0).run().unwrap_err();
    assert_eq!(failure.cause, Cause::Beyond(0));
    assert!(failure.to_string().contains("contact of `wall`"), "{failure}");
}

#[test]
fn a_controller_is_blamed_for_its_nan() {
    let law = |state: &StateOf<Cart>| SVector::from([(0.5 - state.t).sqrt()]);
    for method in [Method::Dop853, Method::Rk4] {
        for period in [0.0, 0.2] {
            let failure = at_rest(0.0).method(method).control_every(period, law).run().unwrap_err();
            assert_eq!((failure.cause, failure.input), (Cause::NotFinite, Some(0)));
            assert!(failure.to_string().contains("the controller gave a value for `push`"), "{failure}");
        }
    }
    let blown_up = at_rest(-1.0).control(|state| state.q.map(|x| x.powi(3))).duration(50.0).run().unwrap_err();
    assert_eq!(blown_up.input, None);
}

#[test]
fn a_controllers_error_ends_the_run() {
    let mut last = 0.0;
    let law = |state: &StateOf<Cart>| if state.t < 0.25 { Ok([1.0].into()) } else { Err("no link".into()) };
    let error: Box<dyn Error> = at_rest(0.0).try_stream(0.1, law, |sample| last = sample.state.t).unwrap_err();
    assert_eq!(error.to_string(), "no link");
    assert!((0.25..=0.3 + 1e-9).contains(&last), "{last}");
    assert!(at_rest(0.0).try_run::<Box<dyn Error>>(0.1, |_| Ok([1.0].into())).is_ok());
}

#[test]
fn a_law_with_a_memory_is_doubted_unless_it_is_sampled() {
    let integral = || {
        let mut sum = 0.0;
        move |state: &StateOf<Cart>| {
            sum += 1e-3 * (1.0 - state.q[0]);
            SVector::from([sum])
        }
    };
    let has_memory = |summary: lagrange::Summary<Cart>| summary.doubts().any(|doubt| doubt == Doubt::Memory);
    let run = || at_rest(0.0).method(Method::Rk4);
    assert!(has_memory(run().control(integral()).stream(|_| ()).unwrap()));
    assert!(!has_memory(run().control_every(0.01, integral()).stream(|_| ()).unwrap()));
    assert!(!has_memory(run().control(|state| -state.q.add_scalar(state.t)).stream(|_| ()).unwrap()));
}

#[test]
fn a_run_is_a_table_with_the_models_names() {
    let run = at_rest(1.5).interval(0.5).run().unwrap();
    assert_eq!(
        run.csv(&Cart::default()).to_string(),
        "t,x,x_dot,push\n0.0,1.5,0.0,0.0\n0.5,1.5,0.0,0.0\n1.0,1.5,0.0,0.0\n"
    );
}

#[test]
fn base_params_are_named_by_their_formulas() {
    let mut named =
        Vec::from_iter(Cart::<f64>::BASE_PARAMS.iter().copied().zip(Cart::<f64>::default().base_params().data.0[0]));
    named.sort_by_key(|pair| pair.0);
    assert_eq!(named, [("b", 0.5), ("m", 2.0)]);
}
