//! Positions and velocities, and the time derivative that ties them: q̇ = N(q) v.
//!
//! For a coordinate N is 1. A free body stands in expressions as its origin and the nine entries of
//! its rotation matrix, whose rates are R v and R [ω]×; the quaternion appears only in `lower`.

use std::array::from_fn;

use crate::algebra::space::{Mat3, ORIGIN, Pose, Vec3, skew};
use crate::algebra::{Deps, Expr, Graph, Kind, Map, Op, Sampler, Seeds, Set, Symbol};
use crate::program::{Group, interface};
use crate::source::Span;

/// The velocity of a frame's origin, and its angular velocity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Twist {
    pub angular: Vec3,
    pub linear: Vec3,
}

impl Twist {
    pub const REST: Self = Self { angular: ORIGIN, linear: ORIGIN };

    /// (ω, v)
    pub fn entries(self) -> Vec<Expr> {
        [self.angular, self.linear].concat()
    }
}

/// A free body, or a ball joint, which has only the quaternion and the angular velocity of one.
#[derive(Clone)]
pub struct FreeBody {
    pub place: interface::FreeBody,
    pub pose: Pose,
    pub twist: Twist,
}

#[derive(Clone, Default)]
pub struct Chart {
    pub positions: Vec<Group>,
    pub velocities: Vec<Group>,
    pub free: Vec<FreeBody>,
    /// The neutral positions that are not zero, and the entries of attitudes that are not the identity's.
    pub start: Map<Symbol, f64>,
    pub nq: usize,
    pub nv: usize,
    /// The variables that expressions know a pose by.
    configuration: Vec<Expr>,
    derivatives: Map<Expr, Expr>,
    /// Nodes that are the time derivative of a function of q and t.
    exact: Set<Expr>,
    /// Nodes that are a component of an angular velocity in its body's axes.
    body_rates: Map<Expr, (Vec3, usize)>,
}

impl Chart {
    /// Adds coordinates, and gives their positions, velocities and accelerations.
    pub fn add_coordinates(&mut self, graph: &mut Graph, group: Group) -> [Vec<Expr>; 3] {
        let mut variables = [const { Vec::new() }; 3];
        for _ in 0..group.size() {
            let position = graph.var(Kind::Position, self.nq);
            let velocity = graph.var(Kind::Velocity, self.nv);
            self.set_rate(position, velocity);
            variables[0].push(position);
            variables[1].push(velocity);
            variables[2].push(graph.var(Kind::Acceleration, self.nv));
            (self.nq, self.nv) = (self.nq + 1, self.nv + 1);
        }
        self.velocities.push(Group { name: format!("{}_dot", group.name), ..group.rate() });
        self.positions.push(group);
        variables
    }

    pub fn add_free_body(&mut self, graph: &mut Graph, name: &str, is_ball: bool, span: Span) -> FreeBody {
        let place = interface::FreeBody { name: name.into(), position: self.nq, velocity: self.nv, is_ball };
        let part = |part| Group::scalar(format!("{name}.{part}"), span);
        let hidden = if is_ball { 3 } else { 0 };
        self.positions.extend(["x", "y", "z", "qx", "qy", "qz", "qw"].map(part).into_iter().skip(hidden));
        self.velocities.extend(["vx", "vy", "vz", "wx", "wy", "wz"].map(part).into_iter().skip(hidden));
        let rotation = from_fn(|i| from_fn(|j| graph.var(Kind::Attitude, 9 * self.free.len() + 3 * i + j)));
        let mut shifting = |kind, first: usize| if is_ball { ORIGIN } else { from_fn(|i| graph.var(kind, first + i)) };
        let pose = Pose { rotation, origin: shifting(Kind::Position, self.nq) };
        let linear = shifting(Kind::Velocity, self.nv);
        let angular = from_fn(|i| graph.var(Kind::Velocity, place.velocities().end - 3 + i));

        let origin_rate = graph.apply(rotation, linear);
        let rotation_rate = graph.compose(rotation, skew(angular));
        let variables = pose.origin.iter().chain(rotation.as_flattened());
        for (&variable, &rate) in variables.zip(origin_rate.iter().chain(rotation_rate.as_flattened())).skip(hidden) {
            self.set_rate(variable, rate);
        }
        self.nq = place.quaternion().end;
        self.nv = place.velocities().end;
        let body = FreeBody { place, pose, twist: Twist { angular, linear } };
        self.free.push(body.clone());
        body
    }

    /// A variable of the state, at rest in the neutral pose.
    pub fn neutral(&self, symbol: Symbol) -> f64 {
        let is_diagonal = symbol.kind == Kind::Attitude && symbol.index % 9 / 3 == symbol.index % 3;
        self.start.get(&symbol).copied().unwrap_or(f64::from(is_diagonal))
    }

    /// The positions q for these values of the variables.
    pub fn positions(&self, graph: &mut Graph, value: impl Fn(&mut Graph, Symbol) -> Expr) -> Vec<Expr> {
        let mut q = Vec::from_iter((0..self.nq).map(|index| value(graph, Symbol { kind: Kind::Position, index })));
        for (number, body) in self.free.iter().enumerate() {
            let attitude = |i: usize, j: usize| Symbol { kind: Kind::Attitude, index: 9 * number + 3 * i + j };
            let rotation = from_fn(|i| from_fn(|j| value(graph, attitude(i, j))));
            q[body.place.quaternion()].copy_from_slice(&graph.quaternion(rotation));
        }
        q
    }

    fn set_rate(&mut self, variable: Expr, rate: Expr) {
        self.configuration.push(variable);
        self.derivatives.insert(variable, rate);
        self.exact.insert(rate.node());
    }

    /// Total time derivatives. Inputs and first-order states count as constant.
    pub fn der(&mut self, graph: &mut Graph, roots: &[Expr]) -> Vec<Expr> {
        let moving = Deps::POSITION | Deps::VELOCITY | Deps::TIME;
        for node in graph.reach(roots, |e| graph.holds(e, moving) && !self.derivatives.contains_key(&e)) {
            let rate = match graph.op(node) {
                Op::Var(Symbol { kind: Kind::Velocity, index }) => graph.var(Kind::Acceleration, index),
                Op::Var(_) => Expr::ONE,
                _ => {
                    let rates: Vec<Expr> = graph.operands(node).iter().map(|&e| self.known_der(e)).collect();
                    graph.tangent(node, &rates)
                }
            };
            if !graph.holds(node, Deps::VARYING.without(Deps::POSITION | Deps::TIME)) {
                self.exact.insert(rate.node());
            }
            self.derivatives.insert(node, rate);
        }
        roots.iter().map(|&root| self.known_der(root)).collect()
    }

    pub fn der1(&mut self, graph: &mut Graph, e: Expr) -> Expr {
        self.der(graph, &[e])[0]
    }

    pub fn der3(&mut self, graph: &mut Graph, v: Vec3) -> Vec3 {
        v.map(|e| self.der1(graph, e))
    }

    /// The time derivative of `e` if it has been taken, else zero.
    pub fn known_der(&self, e: Expr) -> Expr {
        self.derivatives.get(&e.node()).map_or(Expr::ZERO, |rate| rate.signed_as(e))
    }

    pub fn is_exact(&self, node: Expr) -> bool {
        self.exact.contains(&node)
    }

    pub fn note_body_rate(&mut self, omega: Vec3) {
        for (axis, component) in omega.iter().enumerate() {
            self.body_rates.entry(component.node()).or_insert((omega, axis));
        }
    }

    /// The angular velocity that `node` is a component of, and which one.
    pub fn body_rate(&self, node: Expr) -> Option<(Vec3, usize)> {
        self.body_rates.get(&node).copied()
    }

    /// The seeds of a derivative by the positions in the tangent space: the rows of N.
    pub fn tangent_seeds(&self, graph: &mut Graph) -> Seeds {
        let rates: Vec<Expr> = self.configuration.iter().map(|&variable| self.known_der(variable)).collect();
        let velocities = graph.vars(Kind::Velocity, self.nv);
        self.configuration.iter().copied().zip(graph.jacobian(&rates, &velocities)).collect()
    }

    /// Σ weight × ∂root/∂q in the tangent space.
    pub fn pull_back(&self, graph: &mut Graph, weighted: &[(Expr, Expr)]) -> Vec<Expr> {
        let partials = graph.reverse(weighted, Deps::POSITION, |_| false);
        let along: Vec<_> =
            partials.into_iter().map(|(variable, partial)| (self.known_der(variable), partial)).collect();
        let velocities = graph.vars(Kind::Velocity, self.nv);
        graph.pull_back(&along, &velocities)
    }

    /// `roots` with every attitude written in its quaternion, which need not have length 1.
    pub fn lower(&self, graph: &mut Graph, roots: &[Expr]) -> Vec<Expr> {
        let attitude = |body: &FreeBody| {
            let quaternion = from_fn(|i| graph.var(Kind::Position, body.place.quaternion().start + i));
            graph.quaternion_matrix(quaternion)
        };
        let attitudes: Vec<Mat3> = self.free.iter().map(attitude).collect();
        graph
            .substitute(roots, Deps::of(Kind::Attitude), |symbol| attitudes.as_flattened().as_flattened()[symbol.index])
    }
}

/// A value between −1 and 1, such that each attitude is a rotation.
pub fn sample(sampler: Sampler, symbol: Symbol) -> f64 {
    let signed = |index| 2.0 * sampler.unit(Symbol { index, ..symbol }) - 1.0;
    if symbol.kind != Kind::Attitude {
        return signed(symbol.index);
    }
    let mut graph = Graph::default();
    let quaternion = from_fn(|i| graph.constant(signed(symbol.index / 9 * 9 + i)));
    let entry = graph.quaternion_matrix(quaternion).as_flattened()[symbol.index % 9];
    graph.value(entry).expect("constants fold")
}
