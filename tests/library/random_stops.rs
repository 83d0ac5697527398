//! Random systems with stops and events, against what must hold for all of them.

use lagrange::Trajectory;
use lagrange::prelude::*;
use lagrange_loaded::Mechanism;
use rand::prelude::*;

use crate::support::{Vector, assert_close, interpret};

const SEEDS: u64 = 12;
const DURATION: f64 = 1.5;

/// Coupled masses on springs, in a well of flat and curved walls, with clocks that count crossings.
struct System {
    masses: Vec<f64>,
    pulls: Vec<f64>,
    coupling: f64,
    walls: Vec<Wall>,
    speeds: Vec<f64>,
}

/// The gap is `distance + normal·q − curvature |q|²`.
struct Wall {
    normal: Vec<f64>,
    distance: f64,
    curvature: f64,
    restitution: f64,
}

/// What one metre, second and kilogram are in the units of a model's text.
#[derive(Clone, Copy)]
struct Units {
    metre: f64,
    second: f64,
    kilogram: f64,
}

const SI: Units = Units { metre: 1.0, second: 1.0, kilogram: 1.0 };

impl System {
    fn new(seed: u64, is_elastic: bool) -> Self {
        let mut random = StdRng::seed_from_u64(seed);
        let n = random.random_range(2..=3);
        let mut numbers =
            |count: usize, size: f64| Vec::from_iter((0..count).map(|_| random.random_range(-size..size)));
        let masses = numbers(n, 2.0).into_iter().map(|power| 10_f64.powf(power)).collect();
        let pulls = numbers(n, 10.0);
        let speeds = numbers(n, 2.0);
        let wall = |_| {
            let [distance, curvature, restitution] = numbers(3, 1.0)[..] else { unreachable!() };
            Wall {
                normal: numbers(n, 1.0),
                // Some touch from the start.
                distance: 0.3 * distance.max(0.0),
                curvature: 0.3 * curvature.max(0.0),
                restitution: if is_elastic { 1.0 } else { 0.8 * restitution.max(0.0) },
            }
        };
        let mut walls: Vec<Wall> = (0..n + 2).map(wall).collect();
        // More than one wall through the start might leave no room at all.
        walls[1..].iter_mut().for_each(|wall| wall.distance += 0.05);
        Self { masses, pulls, coupling: numbers(1, 1.0)[0], walls, speeds }
    }

    fn text(&self, Units { metre, second, kilogram }: Units, is_reversed: bool) -> String {
        let Self { masses, pulls, coupling, .. } = self;
        let joule = kilogram * (metre / second).powi(2);
        let mut events: Vec<String> = (self.walls.iter().enumerate())
            .map(|(at, Wall { normal, distance, curvature, restitution })| {
                let gap = format!("{metre:?} * ({distance:?} + dot({normal:?}, x) - {curvature:?} * norm_squared(x))");
                format!("event wall{at} when {gap} falls to 0 {{ impact {gap}, restitution = {restitution:?}; }}")
            })
            .collect();
        events.push("event ticks when sin(40 * x[0] + 0.1) crosses 0 { reset count[0] = count[0] + 1; }".into());
        events.push(format!("event first when t rises to 0.5 * {second:?} {{ reset count[1] = count[1] + 1; }}"));
        events.push(format!("event second when t rises to 0.5 * {second:?} {{ reset count[2] = count[2] + 1; }}"));
        if is_reversed {
            events.reverse();
        }
        format!(
            "coords q[{n}]; states count[3]; rate count = 0;
            const m = {masses:?}, pull = {pulls:?};
            let x = q / {metre:?};
            let v = der(x) * {second:?};
            kinetic {joule:?} * (sum(i in 0..{n}, m[i] * v[i]^2) + 0.01 * (v[0] + {coupling:?} * cos(x[1]) * v[1])^2) / 2;
            potential {joule:?} * sum(i in 0..{n}, m[i] * (pull[i] * x[i] + 2 * x[i]^2));
            {}",
            events.join("\n"),
            n = masses.len(),
        )
    }

    fn run(&self, units: Units, is_reversed: bool, duration: f64) -> (Mechanism, Trajectory<Mechanism>) {
        let model = interpret(&self.text(units, is_reversed));
        let mut start = model.neutral();
        start.qd = Vector::from(self.speeds.clone()) * units.metre / units.second;
        let run = Simulation::new(&model, start).duration(duration * units.second).interval(0.01 * units.second);
        (model, run.run().unwrap())
    }

    /// q, q̇ and the counts at the time [`DURATION`], in SI.
    fn end(&self, units: Units, is_reversed: bool, duration: f64) -> Vec<f64> {
        let samples = self.run(units, is_reversed, duration).1.samples;
        let state = &samples.iter().find(|sample| sample.state.t / units.second > DURATION - 1e-9).unwrap().state;
        let positions = &state.q / units.metre;
        let velocities = &state.qd * units.second / units.metre;
        positions.iter().chain(&velocities).chain(&state.z).copied().collect()
    }
}

#[test]
fn no_gap_closes_and_no_energy_is_gained() {
    let mut impacts = 0;
    for (seed, is_elastic) in (0..SEEDS).flat_map(|seed| [(seed, false), (seed, true)]) {
        let system = System::new(seed, is_elastic);
        let (model, run) = system.run(SI, false, DURATION);
        assert_eq!(run.summary.doubts().next(), None, "seed {seed}");
        impacts += run.samples.iter().filter(|sample| sample.event.is_some_and(|at| at < system.walls.len())).count();
        for (sample, wall) in run.samples.iter().flat_map(|sample| system.walls.iter().map(move |wall| (sample, wall)))
        {
            let q = &sample.state.q;
            let gap = wall.distance + Vector::from(wall.normal.clone()).dot(q) - wall.curvature * q.norm_squared();
            assert!(gap > -1e-8, "seed {seed}: a gap of {gap} at t = {}", sample.state.t);
        }
        let energies: Vec<f64> = run.samples.iter().map(|sample| model.energy(&sample.state, &sample.u)).collect();
        let allowed = 1e-8 * system.masses.iter().sum::<f64>();
        assert!(energies.windows(2).all(|pair| pair[1] < pair[0] + allowed), "seed {seed}");
        assert!(!is_elastic || (energies[energies.len() - 1] - energies[0]).abs() < 10.0 * allowed, "seed {seed}");
    }
    assert!(impacts > 20 * SEEDS as usize, "{impacts}");
}

#[test]
fn the_result_is_the_same_for_another_duration_order_and_units() {
    let tiny = Units { metre: 1e-12, second: 1e-6, kilogram: 1e-15 };
    let huge = Units { metre: 1e9, second: 1e5, kilogram: 1e24 };
    for seed in 0..SEEDS {
        let system = System::new(seed, false);
        let end = system.end(SI, false, DURATION);
        assert_eq!(end[end.len() - 2..], [1.0, 1.0]);
        assert_close(&system.end(SI, false, 2.7 * DURATION), &end, 1e-7);
        assert_close(&system.end(SI, true, DURATION), &end, 1e-7);
        assert_close(&system.end(if seed % 2 == 0 { tiny } else { huge }, false, DURATION), &end, 1e-7);
    }
}
