//! Exports `MODEL_fd`, `MODEL_id`, `MODEL_mass` and `MODEL_dfd` for each model, through the same
//! methods that a user calls. Each takes `x` = (q, q̇, u or q̈) and writes its result to `y`.

#![allow(unused_macros, dead_code, reason = "without `MODELS` nothing is exported")]

use lagrange::State;
use lagrange::nalgebra::{ArrayStorage, SVector};

type Vector<const N: usize> = SVector<f64, N>;

/// What the harness passes. Its layout is that of three arrays, one after the other.
#[repr(C)]
pub struct Arguments<const NQ: usize, const NV: usize, const NU: usize> {
    q: [f64; NQ],
    qd: [f64; NV],
    third: [f64; NU],
}

impl<const NQ: usize, const NV: usize, const NU: usize> Arguments<NQ, NV, NU> {
    #[inline(always)]
    fn split(&self) -> (State<f64, Vector<NQ>, Vector<NV>, Vector<0>>, Vector<NU>) {
        (State::new(self.q, self.qd), Vector::from_array_storage(ArrayStorage([self.third])))
    }
}

const STATES: usize = 256;

/// The time for each of `STATES` states, of a `sweep` over them whose code and data are warm.
fn nanoseconds(mut sweep: impl FnMut()) -> f64 {
    let mut for_half_a_millisecond = || {
        let (start, mut sweeps) = (std::time::Instant::now(), 0);
        while start.elapsed().as_micros() < 500 {
            sweep();
            sweeps += 1;
        }
        start.elapsed().as_secs_f64() * 1e9 / (sweeps * STATES) as f64
    };
    // A core takes a while to switch its wide units on.
    for_half_a_millisecond();
    for_half_a_millisecond()
}

macro_rules! export {
    ($model:ident, $stem:literal) => {
        use lagrange::prelude::*;

        type M = $model<f64>;
        const NV: usize = size_of::<<M as Model>::V>() / size_of::<f64>();
        type Arguments<const N: usize> = crate::Arguments<{ M::COORDS.len() }, NV, N>;

        #[unsafe(export_name = concat!($stem, "_fd"))]
        extern "C" fn fd(x: &Arguments<{ M::INPUTS.len() }>, y: &mut <M as Model>::V) {
            let (state, u) = x.split();
            *y = M::default().forward_dynamics(&state, &u);
        }

        #[unsafe(export_name = concat!($stem, "_id"))]
        extern "C" fn id(x: &Arguments<NV>, y: &mut <M as Model>::V) {
            let (state, qdd) = x.split();
            *y = M::default().inverse_dynamics(&state, &qdd);
        }

        #[unsafe(export_name = concat!($stem, "_mass"))]
        extern "C" fn mass(x: &Arguments<0>, y: &mut <M as Dynamics>::W) {
            *y = M::default().get_W(&x.split().0);
        }

        #[cfg(feature = "batch")]
        #[unsafe(export_name = concat!($stem, "_batch_ns"))]
        extern "C" fn batch(x: &[Arguments<NV>; crate::STATES], y: &mut [<M as Model>::V; crate::STATES]) -> f64 {
            let (model, (states, u)): (_, (Vec<_>, Vec<_>)) = (M::default(), x.iter().map(Arguments::split).unzip());
            crate::nanoseconds(|| model.forward_dynamics_batch(&states, &u, y))
        }

        /// Each call needs the one before, as in an integrator.
        #[cfg(feature = "dependent")]
        #[unsafe(export_name = concat!($stem, "_dependent_ns"))]
        extern "C" fn dependent(x: &[Arguments<NV>; crate::STATES], y: &mut [<M as Model>::V; crate::STATES]) -> f64 {
            let (model, (mut state, u)) = (M::default(), x[0].split());
            crate::nanoseconds(|| {
                for qd in y.iter_mut() {
                    state = model.step(Explicit::SemiImplicitEuler, &state, &u, 1e-7);
                    *qd = state.qd;
                }
            })
        }

        #[cfg(feature = "linearize")]
        #[unsafe(export_name = concat!($stem, "_dfd"))]
        extern "C" fn dfd(x: &Arguments<NV>, y: &mut [<M as Dynamics>::W; 3]) {
            let (state, u) = x.split();
            let linear = M::default().linearize(&state, &u);
            *y = [linear.dqdd_dq, linear.dqdd_dqd, linear.dqdd_du];
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/models.rs"));

/// Whole runs by Dormand–Prince 5(4), which write their last positions to `q`.
mod runs {
    use lagrange::prelude::*;

    include_model!("../../models/ball_on_beam.lag");
    include_model!("../../models/double_pendulum.lag");

    fn finish<M: Dynamics<T = f64, Q = SVector<f64, 2>>>(run: Simulation<M>, tolerance: f64, q: &mut [f64; 2]) {
        *q = run
            .method(Method::Dopri5)
            .tolerance(tolerance)
            .run()
            .map_or([f64::NAN; 2], |run| run.summary.end.state.q.into());
    }

    #[unsafe(no_mangle)]
    extern "C" fn run_ball(tolerance: f64, q: &mut [f64; 2]) {
        finish(BallOnBeam::default().scenario_pd(), tolerance, q);
    }

    #[unsafe(no_mangle)]
    extern "C" fn run_double_pendulum(tolerance: f64, q: &mut [f64; 2]) {
        finish(DoublePendulum::default().scenario_gentle(), tolerance, q);
    }
}
