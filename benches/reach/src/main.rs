//! Inverse kinematics from the neutral pose, for the poses that a link has at random positions within the limits.
//!
//!     FILE=/path/ur5.urdf cargo run --release -- LINK

use std::f64::consts::PI;
use std::time::Instant;

use lagrange::Kinematics;
use lagrange::prelude::*;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

include!(concat!(env!("OUT_DIR"), "/arm.rs"));

const POSES: usize = 1000;
const TOLERANCE: f64 = 1e-8;

fn main() {
    let arm = Arm::default();
    let link = std::env::args().nth(1).and_then(|name| arm.link(&name)).expect("the argument is the name of a link");
    let limits = arm.limits();
    let start = arm.neutral().q;
    let mut random = StdRng::seed_from_u64(0);
    let mut times = Vec::new();
    let mut solved = 0;
    for _ in 0..POSES {
        let q = limits
            .lower
            .zip_map(&limits.upper, |lower, upper| random.random_range(lower.max(-2.0 * PI)..upper.min(2.0 * PI)));
        let goal = arm.pose(link, &q);
        let since = Instant::now();
        let found = arm.reach_pose(link, &goal, &start);
        times.push(since.elapsed());
        solved += usize::from(found.is_ok_and(|q| {
            let miss = (arm.pose(link, &q).to_matrix() - goal.to_matrix()).amax();
            miss < TOLERANCE && limits.lower <= q && q <= limits.upper
        }));
    }
    times.sort();
    println!("solved {solved} of {POSES}; median {:?}, longest {:?}", times[POSES / 2], times[POSES - 1]);
}
