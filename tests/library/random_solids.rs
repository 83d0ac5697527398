//! Random bodies that fall into a trough, against the law of contact in every step.

use lagrange::prelude::*;
use lagrange::{Doubt, Sample};
use lagrange_loaded::Mechanism;
use rand::prelude::*;

use crate::support::interpret;

const SEEDS: u64 = 16;
const GRAVITY: f64 = 9.81;
const RADIUS: f64 = 0.1;

type Vector3 = SVector<f64, 3>;

/// A point mass among tilted planes, each a `contact` with two slips.
struct Trough {
    mass: f64,
    friction: f64,
    step: f64,
    /// The normal, and the directions of the slips.
    walls: Vec<[Vector3; 3]>,
    text: String,
}

fn listed(vector: &[f64]) -> String {
    format!("{vector:?}")
}

impl Trough {
    fn new(seed: u64) -> Self {
        let mut random = StdRng::seed_from_u64(seed);
        let mass = 10_f64.powf(random.random_range(-3.0..3.0));
        let friction = random.random_range(0.05..1.2);
        let step = *[0.001, 0.003, 0.01].choose(&mut random).unwrap();
        let count = random.random_range(1..=5);
        let mut any = |size: f64| Vector3::from_fn(|_, _| random.random_range(-size..size));
        let wall = |_| {
            let normal = (Vector3::z() + any(0.8)).normalize();
            let first = normal.cross(&any(1.0)).normalize();
            [normal, first, normal.cross(&first)]
        };
        let walls: Vec<_> = (0..count).map(wall).collect();
        let mut text =
            format!("coords p[3]; kinetic {mass} * norm_squared(p_dot) / 2; potential {mass} * {GRAVITY} * p.z;");
        for [normal, first, second] in walls.iter().map(|wall| wall.map(|axis| listed(axis.as_slice()))) {
            text += &format!(
                "contact dot({normal}, p), slip = [dot({first}, p_dot), dot({second}, p_dot)], friction = {friction};"
            );
        }
        text += &format!(
            "scenario s {{ init p = [0, 0, 0.2], p_dot = {}; step {step}; duration 0.9; }}",
            listed(any(1.0).as_slice())
        );
        Self { mass, friction, step, walls, text }
    }
}

fn samples(model: &Mechanism) -> Vec<Sample<Mechanism>> {
    let run = model.scenario("s").unwrap().with_reactions().run().unwrap();
    assert!(!run.summary.doubts().any(|doubt| doubt == Doubt::StoppedShort));
    run.samples
}

#[test]
fn every_step_meets_the_law_of_contact() {
    let mut seen = [0; 3];
    for seed in 0..SEEDS {
        let Trough { mass, friction, step, walls, text } = Trough::new(seed);
        for pair in samples(&interpret(&text)).windows(2) {
            let [position, before, after] = [&pair[0].state.q, &pair[0].state.qd, &pair[1].state.qd]
                .map(|v| Vector3::from_column_slice(v.as_slice()));
            let slack = 1e-7 * (before.norm() + GRAVITY * step);
            let mut total = -mass * GRAVITY * Vector3::z();
            for ([normal, first, second], reaction) in walls.iter().zip(&pair[1].reactions) {
                let [load, along_first, along_second] = reaction.force;
                let drag = along_first * first + along_second * second;
                let slip = after - normal.dot(&after) * normal;
                // The gap at the next midpoint, as a rate.
                let room = normal.dot(&(position + step / 2.0 * before + step * after)) / step;
                total += load * normal + drag;
                assert!(load >= 0.0 && room >= -slack, "seed {seed}");
                assert!(load == 0.0 || room <= slack, "seed {seed}");
                assert!(drag.norm() <= friction * load * (1.0 + 1e-9), "seed {seed}");
                // Friction takes the most power that the cone allows.
                assert!(
                    drag.dot(&slip) + friction * load * slip.norm() <= 2.0 * friction * load * slack,
                    "seed {seed}"
                );
                seen[usize::from(reaction.is_closed) + usize::from(reaction.sticks)] += 1;
            }
            assert!((after - before - step / mass * total).norm() <= slack, "seed {seed}");
        }
    }
    assert!(seen.iter().all(|&count| count > 100), "open, sliding and sticking: {seen:?}");
}

/// Up to four bodies of any shape and mass, with the most that they weigh.
fn pile(seed: u64) -> (String, f64) {
    let mut random = StdRng::seed_from_u64(seed);
    let surface =
        format!("friction = {}, restitution = {}", random.random_range(0.0..0.8), [0.0, 0.5, 1.0][seed as usize % 3]);
    let mut text = String::from("for i in 0..3 { solid wall: plane() at world * rot_z(2 * i) * rot_x(0.4); }");
    let mut start = Vec::new();
    let mut total = 0.0;
    for at in 0..random.random_range(1..=4) {
        let mass = 10_f64.powf(random.random_range(-2.0..2.0));
        let shapes = [
            format!("sphere({RADIUS})"),
            "capsule(0.05, 0.2)".into(),
            "box([0.2, 0.15, 0.1])".into(),
            "cylinder(0.1, 0.1)".into(),
        ];
        let shape = if at == 0 { &shapes[seed as usize % 4] } else { &shapes[0] };
        text += &format!(
            "free b{at}; body at b{at} {{ mass {mass}; inertia {mass} * [0.004, 0.005, 0.006]; }} solid s{at}: {shape} at b{at};"
        );
        let others = (usize::from(seed % 4 == 3)..at).map(|other| format!("s{other}, "));
        text += &format!("collide s{at}, {}wall, {surface};", String::from_iter(others));
        let speeds = Vec::from_iter((0..6).map(|at| random.random_range(-0.2..0.2) * if at < 3 { 1.0 } else { 10.0 }));
        start.push(format!("b{at}.p = [0, 0, {}], b{at}_dot = {}", 0.25 + 0.3 * at as f64, listed(&speeds)));
        total += mass;
    }
    (text + &format!("scenario s {{ init {}; duration 1; }}", start.join(", ")), total)
}

/// What is allowed is the error of one step of a method of order two, here of 1 ms.
#[test]
fn no_step_adds_energy() {
    for seed in 0..SEEDS {
        let (text, mass) = pile(seed);
        let model = interpret(&text);
        let energies = Vec::from_iter(samples(&model).iter().map(|sample| model.energy(&sample.state, &sample.u)));
        let gain = energies.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f64::max);
        assert!(gain <= mass * (GRAVITY * 1e-3).powi(2), "seed {seed} gains {gain}");
        assert!(energies[energies.len() - 1] < energies[0], "seed {seed}");
    }
}
