//! The springs, dampers and rotors of joints and tendons, and the forces of a fluid.

use std::array::from_fn;
use std::f64::consts::PI;

use super::super::{Elaborator, Outcome};
use super::placed::{Motion, Placed};
use crate::algebra::space::{ORIGIN, Vec3, negated, transpose};
use crate::algebra::{Deps, Expr, Kind, Map, Symbol, Unary};
use crate::model::Energy;
use crate::model::Friction;
use crate::robot::system::{Fluid, Path, Place, Polynomial, Range, Tendon};
use crate::robot::{Inertial, Joint};
use crate::source::Span;

/// The least that a box of a fluid's model has of its squared sides, times its mass.
const THINNEST: f64 = 1e-15;

impl Elaborator<'_> {
    pub(super) fn add_armature(&mut self, armature: f64, rates: &[Expr]) {
        let armature = self.graph().constant(armature);
        rates.iter().for_each(|&rate| self.add_rotor(armature, rate));
    }

    pub(super) fn add_damper(&mut self, damping: Polynomial, rate: Expr, span: Span) -> Outcome<()> {
        let speed = self.graph().unary(Unary::Abs, rate);
        let loss = self.series(&damping, &[rate, speed, speed]);
        self.add_loads(&[rate], &[-loss], span)
    }

    /// A linear damper is the same in any axes, and in the joint's own its matrix is constant.
    pub(super) fn add_joint_dampers(
        &mut self,
        [linear, higher @ ..]: Polynomial,
        motion: &Motion,
        span: Span,
    ) -> Outcome<()> {
        self.rates_of(motion).into_iter().try_for_each(|rate| self.add_damper([linear, 0.0, 0.0], rate, span))?;
        self.files_rates_of(motion)
            .into_iter()
            .try_for_each(|rate| self.add_damper([0.0, higher[0], higher[1]], rate, span))
    }

    /// `stretch` is signed, and `square` is its square, which is smooth where a length in space is not.
    fn add_spring(&mut self, [first, second, third]: Polynomial, square: Expr, stretch: Expr) {
        let energy = self.series(&[first / 2.0, second / 3.0, third / 4.0], &[square, stretch, stretch]);
        self.add_energy(Energy::Potential, energy);
    }

    fn add_spring_in_space(&mut self, stiffness: Polynomial, stretch: Vec3) {
        let square = self.graph().dot(&stretch, &stretch);
        let length = self.graph().unary(Unary::Sqrt, square);
        self.add_spring(stiffness, square, length);
    }

    /// With the joint's own numbers, or those for the `inertia` that it moves.
    pub(super) fn add_joint_springs(&mut self, joint: &Joint, motion: &Motion, inertia: Option<f64>) -> Outcome<()> {
        let mut passive = joint.passive;
        if let Some(([stiffness, damping], inertia)) = passive.response.zip(inertia) {
            passive.stiffness[0] = inertia * stiffness;
            passive.damping[0] = inertia * damping;
        }
        self.add_joint_dampers(passive.damping, motion, joint.span)?;
        match motion {
            _ if passive.stiffness == [0.0; 3] => {}
            Motion::None => {}
            Motion::Scalar(position) => {
                let rest = self.graph().constant(joint.spring_rest);
                let stretch = self.graph().sub(*position, rest);
                let square = self.graph().mul(stretch, stretch);
                self.add_spring(passive.stiffness, square, stretch);
            }
            Motion::Body(body) => {
                let start = super::geometry::pose(self.graph(), joint.start, 0.0);
                let shift = self.graph().add3(body.pose.origin, negated(start.origin));
                let turn = self.graph().compose(transpose(start.rotation), body.pose.rotation);
                let turn = self.graph().logarithm(turn);
                self.add_spring_in_space(passive.stiffness, shift);
                self.add_spring_in_space(passive.stiffness, turn);
            }
        }
        Ok(())
    }

    pub(super) fn tendon_length(&mut self, placed: &Placed, tendon: &Tendon) -> Expr {
        let terms: Vec<Expr> = match &tendon.path {
            Path::Joints(terms) => terms
                .iter()
                .map(|&(joint, factor)| self.graph().scale(factor, placed.motions[joint].position()))
                .collect(),
            Path::Through(places) => {
                let points = Vec::from_iter(places.iter().map(|&place| self.pose_of(placed, place).origin));
                let graph = self.graph();
                let length = |ends: &[Vec3]| {
                    let along = graph.add3(ends[1], negated(ends[0]));
                    let square = graph.dot(&along, &along);
                    graph.unary(Unary::Sqrt, square)
                };
                points.windows(2).map(length).collect()
            }
        };
        self.graph().sum(terms)
    }

    /// All of a tendon but its armature.
    pub(super) fn add_tendon(&mut self, placed: &Placed, tendon: &Tendon, length: Expr, name: &str) -> Outcome<()> {
        if !self.model.graph.holds(length, Deps::POSITION) {
            return Ok(());
        }
        let rate = self.rate_of(length);
        self.add_damper(tendon.passive.damping, rate, tendon.span)?;
        if tendon.passive.stiffness != [0.0; 3] {
            let slack @ [lower, upper]: Range =
                tendon.slack.unwrap_or_else(|| [self.at_rest_of_springs(placed, length); 2]);
            let nearest = if lower < upper { self.clamped(length, Some(slack)) } else { self.graph().constant(lower) };
            let stretch = self.graph().sub(length, nearest);
            let square = self.graph().mul(stretch, stretch);
            self.add_spring(tendon.passive.stiffness, square, stretch);
        }
        if tendon.friction > 0.0 {
            let size = self.graph().constant(tendon.friction);
            self.add_friction(Friction {
                rate,
                sliding: size,
                holding: size,
                is_in_smooth_part: false,
                span: tendon.span,
            })?;
        }
        for (side, limit) in ["lower", "upper"].into_iter().zip(tendon.limits.into_iter().flatten()) {
            let limit = self.graph().constant(limit);
            let gap = self.graph().sub(length, limit).negate_if(side == "upper");
            self.add_stop(&format!("{name}.{}_{side}", tendon.name), gap, placed.options, tendon.span)?;
        }
        Ok(())
    }

    fn at_rest_of_springs(&self, placed: &Placed, e: Expr) -> f64 {
        let rest =
            |(joint, motion): (&Joint, &Motion)| Some((self.model.graph.symbol(motion.position())?, joint.spring_rest));
        let rests: Map<Symbol, f64> = placed.robot.joints.iter().zip(&placed.motions).filter_map(rest).collect();
        self.model.graph.evaluate(&[e], |symbol| rests.get(&symbol).copied().unwrap_or_else(|| self.neutral(symbol)))[0]
    }

    /// The drag of the box that has a link's mass and inertia: a sphere's for the viscosity, and its faces' for the density.
    pub(super) fn add_drag(&mut self, placed: &Placed, link: usize, inertial: &Inertial, fluid: Fluid) -> Outcome<()> {
        let frame = self.frame_of(placed, Place { link, origin: inertial.origin });
        let twist = self.twists_of(frame).body;
        let wind = self.graph().constant3(fluid.wind);
        let wind = self.model.graph.apply(transpose(self.model.frames.pose(frame).rotation), wind);
        let flow = self.graph().add3(twist.linear, negated(wind));

        let [xx, _, _, yy, _, zz] = inertial.inertia;
        let sides =
            [xx, yy, zz].map(|moment| (6.0 * (xx + yy + zz - 2.0 * moment).max(THINNEST) / inertial.mass).sqrt());
        let diameter = sides.iter().sum::<f64>() / 3.0;
        let mut drag = |rate: Expr, coefficients: [f64; 2]| {
            let speed = self.graph().unary(Unary::Abs, rate);
            -self.series(&coefficients, &[rate, speed])
        };
        let [mut force, mut moment] = [ORIGIN; 2];
        for axis in 0..3 {
            let [own, next, last] = from_fn(|step| sides[(axis + step) % 3]);
            force[axis] = drag(flow[axis], [3.0 * PI * diameter * fluid.viscosity, fluid.density * next * last / 2.0]);
            let swept = fluid.density * own * (next.powi(4) + last.powi(4)) / 64.0;
            moment[axis] = drag(twist.angular[axis], [PI * diameter.powi(3) * fluid.viscosity, swept]);
        }
        self.add_loads(&twist.entries(), &[moment, force].concat(), placed.robot.links[link].span)
    }

    /// W of the bodies and the energies so far in the neutral pose, by rows.
    pub(super) fn neutral_masses(&mut self) -> Vec<Vec<f64>> {
        let mut energy = self.model.lagrangian.unwrap_or(Expr::ZERO);
        for body in self.model.bodies.clone() {
            let twist = self.twists_of(body.frame).body;
            let graph = self.graph();
            let velocity = graph.cross_add(twist.angular, body.centre, twist.linear);
            let momenta = [graph.scale3(body.mass, velocity), graph.apply(body.inertia, twist.angular)];
            let twice = graph.dot(momenta.as_flattened(), &[velocity, twist.angular].concat());
            let own = graph.scale(0.5, twice);
            energy = graph.add(energy, own);
        }
        let velocities = self.model.graph.vars(Kind::Velocity, self.model.chart.nv);
        let momenta = self.graph().gradient(energy, &velocities);
        let moving = |index: usize| move |symbol: Symbol| f64::from(symbol == Symbol { kind: Kind::Velocity, index });
        let row = |index| self.model.graph.evaluate(&momenta, |symbol| self.neutral(symbol) + moving(index)(symbol));
        (0..velocities.len()).map(row).collect()
    }
}

/// The inverse of a definite matrix, by Gauss–Jordan in place.
pub fn inverted(mut rows: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    for at in 0..rows.len() {
        let pivot = std::mem::replace(&mut rows[at][at], 1.0);
        let own = Vec::from_iter(rows[at].iter().map(|entry| entry / pivot));
        for row in &mut rows {
            let factor = std::mem::replace(&mut row[at], 0.0);
            row.iter_mut().zip(&own).for_each(|(entry, own)| *entry -= factor * own);
        }
        rows[at] = own;
    }
    rows
}
