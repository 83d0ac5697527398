//! `lagrange-contact MODEL STEP` times a robot that falls and thrashes on the ground, and prints that with its path as JSON.

use std::hint::black_box;
use std::time::Instant;

use lagrange::Dense;
use lagrange::prelude::*;
use serde_json::{Value, json};

const STEPS: usize = 2_000;
const RUNS: usize = 8;
/// The steps for which an input is held.
const HELD: usize = 20;
const REPEATS: usize = 2;
/// Like MuJoCo's Euler method, it takes one pass.
const METHOD: Explicit = Explicit::SemiImplicitEuler;

type Measure = fn(f64) -> Value;

include!(concat!(env!("OUT_DIR"), "/models.rs"));

/// Input i is 0.4 sin(1.7 (7 run + 13 i + k²)) in the k-th stretch.
fn inputs<M: Model<T = f64>>(model: &M, run: usize, step: usize) -> M::U {
    let mut u = model.zero_input();
    for (i, input) in u.flat_mut().iter_mut().enumerate() {
        *input = 0.4 * (1.7 * (7 * run + 13 * i + (step / HELD).pow(2)) as f64).sin();
    }
    u
}

/// The least time for one step, in nanoseconds.
fn timed(mut work: impl FnMut()) -> f64 {
    let once = |_| {
        let began = Instant::now();
        work();
        began.elapsed().as_nanos() as f64 / (RUNS * STEPS) as f64
    };
    (0..REPEATS).map(once).fold(f64::INFINITY, f64::min)
}

fn measure<M: Dynamics<T = f64>>(model: &M, h: f64) -> Value {
    let u = Vec::from_iter((0..RUNS * STEPS).map(|at| inputs(model, at / STEPS, at % STEPS)));
    let starts = vec![model.neutral(); RUNS];
    let mut states = vec![model.neutral(); RUNS * STEPS];
    let batch = timed(|| model.rollout_batch(METHOD, black_box(&starts), &u, h, &mut states));
    let single = timed(|| {
        for (u, states) in u.chunks(STEPS).zip(states.chunks_mut(STEPS)) {
            let mut state = black_box(model.neutral());
            for (u, place) in u.iter().zip(states) {
                state = model.step(METHOD, &state, u, h);
                *place = state.clone();
            }
        }
    });
    json!({"single": single, "batch": batch, "path": Vec::from_iter(states.iter().map(|state| state.q.flat()))})
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, name, step] =
        <[String; 3]>::try_from(Vec::from_iter(std::env::args())).or(Err("give a model and a step"))?;
    let (_, measure) = MODELS.iter().find(|(own, _)| *own == name).ok_or("no such model was built")?;
    println!("{}", measure(step.parse()?));
    Ok(())
}
