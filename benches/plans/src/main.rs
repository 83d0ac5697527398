//! `lagrange-plans MODEL [STEPS]` times the solution of a model's first plan, with no first guess, and prints JSON.

use std::error::Error;
use std::time::{Duration, Instant};

use lagrange::internal::Plan;
use lagrange::plan::Planner;
use serde_json::{Value, json};

const TIMED_FOR: Duration = Duration::from_millis(100);

type Measure = fn(Option<usize>) -> Result<Value, Box<dyn Error>>;

include!(concat!(env!("OUT_DIR"), "/plans.rs"));

fn measure<M: Plan<0, T = f64>>(mut planner: Planner<M>, steps: Option<usize>) -> Result<Value, Box<dyn Error>> {
    let steps = steps.unwrap_or(planner.inputs().len());
    let bytes = allocation_counter::measure(|| planner.set_steps(steps)).bytes_max;
    let solved = planner.solve()?;
    let began = Instant::now();
    let mut least = Duration::MAX;
    while began.elapsed() < TIMED_FOR {
        let start = Instant::now();
        planner.solve()?;
        least = least.min(start.elapsed());
    }
    Ok(json!({
        "seconds": least.as_secs_f64(),
        "cost": solved.cost,
        "iterations": solved.iterations,
        "violation": solved.violation,
        "bytes": bytes,
    }))
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let name = arguments.next().ok_or("give a model")?;
    let steps = arguments.next().map(|steps| steps.parse()).transpose()?;
    let (_, measure) = PLANS.iter().find(|(own, _)| *own == name).ok_or("no such model was built")?;
    println!("{}", measure(steps)?);
    Ok(())
}
