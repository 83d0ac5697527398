//! Positions and velocities, and the time derivative that ties them: q̇ = N(q) v.
//!
//! For a coordinate N is 1. A free body stands in expressions as its origin and the nine entries of
//! its rotation matrix, whose rates are R v and R [ω]×; the quaternion appears only in `lower`.

use std::array::from_fn;

use crate::algebra::space::{Mat3, ORIGIN, Pose, Vec3, skew};
use crate::algebra::{Deps, Expr, Graph, Kind, Map, Op, Sampler, Seeds, Set, Symbol};
use crate::program::Group;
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

#[derive(Clone)]
pub struct FreeBody {
    pub name: String,
    /// Where its seven positions start in q.
    pub position: usize,
    /// Where its six velocities start in q̇.
    pub velocity: usize,
    pub pose: Pose,
    pub twist: Twist,
}

#[derive(Clone, Default)]
pub struct Chart {
    pub positions: Vec<Group>,
    pub velocities: Vec<Group>,
    pub free: Vec<FreeBody>,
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
        self.velocities.push(Group { name: format!("{}_dot", group.name), ..group.clone() });
        self.positions.push(group);
        variables
    }

    pub fn add_free_body(&mut self, graph: &mut Graph, name: &str, span: Span) -> FreeBody {
        let part = |part| Group::scalar(format!("{name}.{part}"), span);
        self.positions.extend(["x", "y", "z", "qx", "qy", "qz", "qw"].map(part));
        self.velocities.extend(["vx", "vy", "vz", "wx", "wy", "wz"].map(part));
        let rotation = from_fn(|i| from_fn(|j| graph.var(Kind::Attitude, 9 * self.free.len() + 3 * i + j)));
        let pose = Pose { rotation, origin: from_fn(|i| graph.var(Kind::Position, self.nq + i)) };
        let [linear, angular] = [0, 3].map(|first| from_fn(|i| graph.var(Kind::Velocity, self.nv + first + i)));

        let origin_rate = graph.apply(rotation, linear);
        let rotation_rate = graph.compose(rotation, skew(angular));
        let variables = pose.origin.iter().chain(rotation.as_flattened());
        for (&variable, &rate) in variables.zip(origin_rate.iter().chain(rotation_rate.as_flattened())) {
            self.set_rate(variable, rate);
        }
        let body = FreeBody {
            name: name.into(),
            position: self.nq,
            velocity: self.nv,
            pose,
            twist: Twist { angular, linear },
        };
        (self.nq, self.nv) = (self.nq + 7, self.nv + 6);
        self.free.push(body.clone());
        body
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
            let quaternion = from_fn(|i| graph.var(Kind::Position, body.position + 3 + i));
            quaternion_matrix(graph, quaternion)
        };
        let attitudes: Vec<Mat3> = self.free.iter().map(attitude).collect();
        graph
            .substitute(roots, Deps::of(Kind::Attitude), |symbol| attitudes.as_flattened().as_flattened()[symbol.index])
    }
}

/// R = 1 + 2 (w [v]× + [v]×²) / |q|² for q = (v, w).
fn quaternion_matrix(graph: &mut Graph, quaternion: [Expr; 4]) -> Mat3 {
    let two = graph.constant(2.0);
    let norm_squared = graph.dot(&quaternion, &quaternion);
    let factor = graph.div(two, norm_squared);
    let [x, y, z, w] = quaternion;
    let v = [x, y, z];
    let scaled = graph.scale3(factor, [x, y, z]);
    from_fn(|i| {
        from_fn(|j| {
            let (a, b) = if i == j { ((i + 1) % 3, (i + 2) % 3) } else { (i.min(j), i.max(j)) };
            match i == j {
                true => graph.dot(&[Expr::ONE, -scaled[a], -scaled[b]], &[Expr::ONE, v[a], v[b]]),
                false => graph.dot(&[scaled[a], skew(scaled)[i][j]], &[v[b], w]),
            }
        })
    })
}

/// A value between −1 and 1, such that each attitude is a rotation.
pub fn sample(sampler: Sampler, symbol: Symbol) -> f64 {
    let signed = |index| 2.0 * sampler.unit(Symbol { index, ..symbol }) - 1.0;
    if symbol.kind != Kind::Attitude {
        return signed(symbol.index);
    }
    let mut graph = Graph::default();
    let quaternion = from_fn(|i| graph.constant(signed(symbol.index / 9 * 9 + i)));
    let entry = quaternion_matrix(&mut graph, quaternion).as_flattened()[symbol.index % 9];
    graph.value(entry).expect("constants fold")
}
