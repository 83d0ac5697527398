//! The Euler–Lagrange operator on an energy, and the energy function.
//!
//! L is read as F(y, q, t), where the y are the velocities in it whose own Euler–Lagrange
//! expression is known: zero for `der` of a position, and a gyroscopic term for a body's angular
//! velocity. With p = ∂F/∂y,
//!
//! ```text
//! d/dt ∂L/∂q̇ − ∂L/∂q = (∂y/∂q̇)ᵀ (ṗ + gyroscopic terms) − ∂F/∂q
//! ```
//!
//! For `m * norm_squared(der(x))` that is Jᵀ m a, and the terms that would cancel are never formed.

use std::array::from_fn;

use crate::algebra::space::{ORIGIN, Vec3};
use crate::algebra::{Deps, Expr, Graph, Map, Op, Set};
use crate::model::{Chart, Load};

/// The nodes that count only on a branch. They may be NaN elsewhere, so nothing that is derived
/// from them may be multiplied outside that branch.
pub fn under_branches(graph: &Graph, lagrangian: Expr) -> Set<Expr> {
    let mut branches = graph.reach_holding(&[lagrangian], Deps::VELOCITY);
    branches.retain(|&node| graph.op(node) == Op::Select);
    graph.reach_holding(&branches, Deps::VELOCITY).into_iter().collect()
}

/// d/dt ∂L/∂q̇ − ∂L/∂q, as loads.
pub fn inertial_loads(graph: &mut Graph, chart: &mut Chart, lagrangian: Expr) -> Vec<Load> {
    let branched = under_branches(graph, lagrangian);
    let is_cut = |e: Expr| {
        graph.holds(e, Deps::VELOCITY) && !branched.contains(&e) && (chart.is_exact(e) || chart.body_rate(e).is_some())
    };
    let cuts: Set<Expr> =
        graph.reach_holding(&[lagrangian], Deps::VELOCITY).into_iter().filter(|&e| is_cut(e)).collect();
    let partials = graph.reverse(&[(lagrangian, Expr::ONE)], Deps::POSITION | Deps::VELOCITY, |e| cuts.contains(&e));
    let momenta: Map<Expr, Expr> = partials.iter().copied().collect();

    let mut loads = Vec::new();
    for (variable, partial) in partials {
        if !graph.holds(variable, Deps::VELOCITY) {
            loads.push(Load { velocity: chart.known_der(variable), force: -partial });
            continue;
        }
        loads.push(Load { velocity: variable, force: chart.der1(graph, partial) });
        let is_special = !chart.is_exact(variable) && graph.symbol(variable).is_none();
        if let Some((omega, axis)) = chart.body_rate(variable).filter(|_| is_special) {
            let momentum = from_fn(|i| if i == axis { partial.signed_as(omega[axis]) } else { Expr::ZERO });
            push(&mut loads, omega, graph.cross(omega, momentum));
        }
    }
    // A free body's velocities are no rates of coordinates, which adds the Euler–Poincaré terms.
    for body in &chart.free {
        let omega = body.twist.angular;
        let velocity = body.twist.linear;
        let [spin, momentum] = [omega, velocity].map(|v| v.map(|e| momenta.get(&e).copied().unwrap_or(Expr::ZERO)));
        let gyroscopic = graph.cross(omega, spin);
        push(&mut loads, omega, graph.cross_add(velocity, momentum, gyroscopic));
        push(&mut loads, velocity, graph.cross_add(omega, momentum, ORIGIN));
    }
    loads
}

fn push(loads: &mut Vec<Load>, velocity: Vec3, force: Vec3) {
    loads.extend(velocity.into_iter().zip(force).map(|(velocity, force)| Load { velocity, force }));
}

/// The generalized forces of some loads.
pub fn generalized(graph: &mut Graph, loads: &[Load], velocities: &[Expr]) -> Vec<Expr> {
    let weighted: Vec<(Expr, Expr)> = loads.iter().map(|load| (load.velocity, load.force)).collect();
    graph.pull_back(&weighted, velocities)
}

/// The terms of L, each with its degree in the velocities if it is homogeneous in them.
pub fn graded_terms(graph: &Graph, lagrangian: Expr) -> Vec<(Expr, Option<u32>)> {
    let mut degrees = Map::<Expr, Option<u32>>::default();
    let degree = |degrees: &Map<Expr, Option<u32>>, e: Expr| degrees.get(&e.node()).copied().unwrap_or(Some(0));
    for node in graph.reach_holding(&[lagrangian], Deps::VELOCITY) {
        let of = |slot: usize| degree(&degrees, graph.operands(node)[slot]);
        let own = match graph.op(node) {
            Op::Var(_) => Some(1),
            Op::Add if of(0) == of(1) => of(0),
            Op::Mul => of(0).zip(of(1)).and_then(|(a, b)| a.checked_add(b)),
            Op::Div if of(1) == Some(0) => of(0),
            Op::Select if of(0) == Some(0) && of(1) == of(2) => of(1),
            _ => None,
        };
        degrees.insert(node, own);
    }
    let mut terms = Vec::new();
    let mut pending = vec![lagrangian];
    let mut opened = Set::default();
    while let Some(term) = pending.pop() {
        match graph.pair(term, Op::Add) {
            Some((a, b)) if degree(&degrees, term).is_none() && opened.insert(term) => {
                pending.extend([a.signed_as(term), b.signed_as(term)])
            }
            _ => terms.push((term, degree(&degrees, term))),
        }
    }
    terms
}

/// q̇·∂L/∂q̇ − L. By Euler's theorem a term of degree d gives d − 1 times itself.
pub fn energy(graph: &mut Graph, lagrangian: Expr, velocities: &[Expr]) -> Expr {
    let mut energy = Expr::ZERO;
    let mut rest = Expr::ZERO;
    for (term, degree) in graded_terms(graph, lagrangian).into_iter().rev() {
        match degree {
            Some(degree) => {
                let share = graph.scale(f64::from(degree) - 1.0, term);
                energy = graph.add(energy, share);
            }
            None => rest = graph.add(rest, term),
        }
    }
    let momenta = graph.gradient(rest, velocities);
    let action = graph.dot(&momenta, velocities);
    graph.sum([energy, action, -rest])
}
