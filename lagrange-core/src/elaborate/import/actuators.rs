//! A robot's actuators become inputs, first-order states and forces.

use super::super::value::Imported;
use super::super::{Elaborator, Outcome};
use super::placed::{Motion, Placed};
use crate::algebra::space::{Vec3, negated, transpose};
use crate::algebra::{Binary, Expr, Kind, Unary};
use crate::model::Group;
use crate::robot::system::{Actuator, ActuatorDynamics, Place, System, Transmission};

/// A state stops at the end of its range, and up to this share of the range beyond, which a fixed step may reach.
const OVERSHOOT: f64 = 0.02;

/// An actuator's length, and the rate along which its force works. For a wrench that is not the rate of the length.
#[derive(Clone, Copy)]
struct Stroke {
    length: Expr,
    rate: Expr,
}

/// An actuator's variables.
#[derive(Clone, Copy)]
pub struct Drive {
    pub input: Expr,
    pub state: Option<Expr>,
}

impl Elaborator<'_> {
    /// `lengths` are those of the tendons.
    fn stroke(&mut self, placed: &Placed, actuator: &Actuator, lengths: &[Expr]) -> Stroke {
        let gear = actuator.gear.map(|entry| self.graph().constant(entry));
        let (first, second): (Vec3, Vec3) = ([gear[0], gear[1], gear[2]], [gear[3], gear[4], gear[5]]);
        let length = match actuator.transmission {
            Transmission::None => Expr::ZERO,
            Transmission::Tendon(tendon) => lengths[tendon],
            Transmission::SliderCrank { crank, slider, rod } => self.slider_travel(placed, [crank, slider], rod),
            Transmission::Site { site, reference } => {
                return self.stroke_of_site(placed, site, reference, [first, second]);
            }
            Transmission::Joint { joint, is_in_parent } => {
                let Motion::Body(body) = &placed.motions[joint] else {
                    let length = self.graph().mul(gear[0], placed.motions[joint].position());
                    return Stroke { length, rate: self.rate_of(length) };
                };
                let graph = self.graph();
                let spin =
                    if is_in_parent { graph.apply(body.pose.rotation, body.twist.angular) } else { body.twist.angular };
                if body.place.is_ball {
                    let turn = graph.logarithm(body.pose.rotation);
                    return Stroke { length: graph.dot(&first, &turn), rate: graph.dot(&first, &spin) };
                }
                let velocity = graph.apply(body.pose.rotation, body.twist.linear);
                return Stroke { length: Expr::ZERO, rate: graph.dot(&gear, &[velocity, spin].concat()) };
            }
        };
        let length = self.graph().mul(gear[0], length);
        Stroke { length, rate: self.rate_of(length) }
    }

    /// How far along the slider's z axis it is, if a rod of this length joins it to the crank.
    fn slider_travel(&mut self, placed: &Placed, places: [Place; 2], rod: f64) -> Expr {
        let [crank, slider] = places.map(|place| self.pose_of(placed, place));
        let graph = self.graph();
        let offset = graph.add3(crank.origin, negated(slider.origin));
        let along = graph.dot(&offset, &transpose(slider.rotation)[2]);
        let rod = graph.constant(rod);
        let square = graph.dot(&[&[along, rod][..], &negated(offset)].concat(), &[&[along, rod][..], &offset].concat());
        let square = graph.max(square, Expr::ZERO);
        let rest = graph.unary(Unary::Sqrt, square);
        graph.sub(along, rest)
    }

    /// The gear is a force and a moment, in the axes of the reference if there is one, or else in the site's own.
    fn stroke_of_site(&mut self, placed: &Placed, site: Place, reference: Option<Place>, gear: [Vec3; 2]) -> Stroke {
        let frame = self.frame_of(placed, site);
        let Some(reference) = reference.map(|place| self.frame_of(placed, place)) else {
            let twist = self.twists_of(frame).body;
            return Stroke {
                length: Expr::ZERO,
                rate: self.graph().dot(gear.as_flattened(), &[twist.linear, twist.angular].concat()),
            };
        };
        let [own, other] = [frame, reference].map(|frame| self.twists_of(frame).world);
        let [pose, base] = [frame, reference].map(|frame| self.model.frames.pose(frame));
        // What moves both alike does no work.
        let [steps, base_steps] = [frame, reference].map(|frame| self.model.frames.steps(frame));
        let shared = steps.iter().zip(&base_steps).take_while(|(a, b)| a == b).map(|(step, _)| *step);
        let shared = self.follow(crate::model::FrameId::WORLD, Vec::from_iter(shared));
        let carried = self.twists_of(shared).world.angular;

        let graph = self.graph();
        let back = graph.invert_pose(base);
        let relative = graph.compose_poses(back, pose);
        let turn = graph.logarithm(relative.rotation);
        let offset = graph.add3(pose.origin, negated(base.origin));
        let linear = graph.add3(own.linear, negated(other.linear));
        let rates = [graph.cross_add(offset, carried, linear), graph.add3(own.angular, negated(other.angular))];
        let rates = rates.map(|rate| graph.apply(back.rotation, rate));
        Stroke {
            length: graph.dot(gear.as_flattened(), &[relative.origin, turn].concat()),
            rate: graph.dot(gear.as_flattened(), rates.as_flattened()),
        }
    }

    /// An actuator's own rotor or damper acts on all freedoms of its joint, or else along its tendon.
    pub(super) fn geared(&self, placed: &Placed, actuator: &Actuator, lengths: &[Expr]) -> Motion {
        match actuator.transmission {
            Transmission::Joint { joint, .. } => placed.motions[joint].clone(),
            Transmission::Tendon(tendon) => Motion::Scalar(lengths[tendon]),
            _ => Motion::None,
        }
    }

    /// `lengths` are those of the tendons. `mobilities` is the inverse of W in the neutral pose, if an actuator has a damping ratio.
    pub(super) fn add_actuators(
        &mut self,
        placed: &Placed,
        system: &System,
        lengths: &[Expr],
        mobilities: &[Vec<f64>],
        imported: &mut Imported,
    ) -> Outcome<Vec<Drive>> {
        let mut drives = Vec::new();
        let mut loads = Vec::new();
        for actuator in &system.actuators {
            let drive = self.add_drive(actuator, imported)?;
            let stroke = self.stroke(placed, actuator, lengths);
            drives.push(drive);
            loads.push((stroke.rate, self.actuator_force(actuator, drive, stroke, mobilities)));
            let gear = actuator.gear[0];
            let motion = self.geared(placed, actuator, lengths);
            self.add_joint_dampers(actuator.damping.map(|term| term * gear * gear), &motion, actuator.span)?;
        }
        for (at, tendon) in system.tendons.iter().enumerate() {
            let is_own = |&number: &usize| matches!(system.actuators[number].transmission, Transmission::Tendon(own) if own == at);
            let own = Vec::from_iter((0..loads.len()).filter(is_own));
            let total = self.graph().sum(own.iter().map(|&number| loads[number].1));
            let allowed = self.clamped(total, tendon.passive.effort_range);
            let graph = self.graph();
            let is_within = graph.binary(Binary::Equal, allowed, total);
            let share = graph.div(allowed, total);
            let share = graph.select(is_within, Expr::ONE, share);
            own.into_iter().for_each(|number| loads[number].1 = graph.mul(share, loads[number].1));
        }
        let velocities = self.model.graph.vars(Kind::Velocity, self.model.chart.nv);
        let mut efforts = self.graph().pull_back(&loads, &velocities);
        for (joint, motion) in placed.robot.joints.iter().zip(&placed.motions) {
            let rate = self.rate_of(motion.position());
            if let Some(velocity) = self.model.graph.symbol(rate) {
                efforts[velocity.index] = self.clamped(efforts[velocity.index], joint.passive.effort_range);
            }
        }
        self.add_loads(&velocities, &efforts, placed.robot.links[placed.robot.root].span)?;
        Ok(drives)
    }

    fn add_drive(&mut self, actuator: &Actuator, imported: &mut Imported) -> Outcome<Drive> {
        let mut name = actuator.name.clone();
        while imported.variables.contains(&name) {
            name += if name.ends_with("_ctrl") { "_" } else { "_ctrl" };
        }
        let name = self.claim_name(imported, &name);
        let input = self.add_inputs(Group::scalar(&name, actuator.span))[0];
        imported.efforts.push((actuator.name.clone(), input));
        let Some(dynamics) = actuator.dynamics else { return Ok(Drive { input, state: None }) };

        let state =
            self.add_states(Group::scalar(format!("{}_act", name.trim_end_matches("_ctrl")), actuator.span))?[0];
        let command = self.clamped(input, actuator.input_range);
        let graph = self.graph();
        let mut rate = match dynamics {
            ActuatorDynamics::Off => Expr::ZERO,
            ActuatorDynamics::Integrator => command,
            ActuatorDynamics::Filter(time) => {
                let lag = graph.sub(command, state);
                graph.scale(1.0 / time.max(f64::EPSILON), lag)
            }
        };
        for (is_upper, [lower, upper]) in
            [false, true].into_iter().filter_map(|side| Some((side, actuator.state_range?)))
        {
            let [end, margin] = [if is_upper { upper } else { lower }, OVERSHOOT * (upper - lower)]
                .map(|number| graph.constant(number));
            let beyond = graph.sub(state, end).negate_if(!is_upper);
            let tests = [(Expr::ZERO, beyond), (beyond, margin), (Expr::ZERO, rate.negate_if(!is_upper))];
            let is_held = tests.into_iter().fold(Expr::ONE, |all, (low, high)| {
                let holds = graph.binary(Binary::LessEq, low, high);
                graph.and(holds, all)
            });
            rate = graph.select(is_held, Expr::ZERO, rate);
        }
        *self.rates.last_mut().expect("the state was just added") = Some(rate);
        Ok(Drive { input, state: Some(state) })
    }

    fn actuator_force(&mut self, actuator: &Actuator, drive: Drive, stroke: Stroke, mobilities: &[Vec<f64>]) -> Expr {
        let mut bias = actuator.bias;
        if let Some(ratio) = actuator.damping_ratio {
            let velocities = self.model.graph.vars(Kind::Velocity, self.model.chart.nv);
            let levers = self.graph().gradient(stroke.rate, &velocities);
            let levers = self.neutral_values(&levers);
            let dot = |row: &[f64]| row.iter().zip(&levers).map(|(entry, lever)| entry * lever).sum::<f64>();
            let mobility = dot(&Vec::from_iter(mobilities.iter().map(|row| dot(row))));
            let mass = if mobility > 0.0 { 1.0 / mobility } else { 0.0 };
            bias[2] = -2.0 * ratio * (actuator.gain[0] * mass).sqrt();
        }
        let command = drive.state.unwrap_or_else(|| self.clamped(drive.input, actuator.input_range));
        let graph = self.graph();
        let [gain, bias] = [actuator.gain, bias].map(|terms| {
            let terms = graph.constant3(terms);
            graph.dot(&terms, &[Expr::ONE, stroke.length, stroke.rate])
        });
        let force = graph.mul_add(gain, command, bias);
        self.clamped(force, actuator.force_range)
    }
}
