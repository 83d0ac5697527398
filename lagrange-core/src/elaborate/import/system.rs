//! What a robot's file says beyond its tree: springs, tendons, actuators, ties, its surroundings and its starts.

use super::super::draft::Draft;
use super::super::value::Imported;
use super::super::{Elaborator, Outcome};
use super::actuators::Drive;
use super::passive::inverted;
use super::placed::{Motion, Placed};
use crate::algebra::space::{negated, transpose};
use crate::algebra::{Deps, Expr};
use crate::limits;
use crate::model::{Constraint, Energy, Given, Level};
use crate::robot::JointKind;
use crate::robot::system::{Key, Length, System, Tie, TieKind};

impl Elaborator<'_> {
    pub(super) fn add_system(&mut self, placed: &Placed, system: &System, imported: &mut Imported) -> Outcome<()> {
        let joints = || placed.robot.joints.iter().zip(&placed.motions);
        let lengths = Vec::from_iter(system.tendons.iter().map(|tendon| self.tendon_length(placed, tendon)));
        for (joint, motion) in joints() {
            let rates = self.rates_of(motion);
            self.add_armature(joint.passive.armature, &rates);
        }
        for (tendon, &length) in system.tendons.iter().zip(&lengths) {
            let rate = self.rate_of(length);
            self.add_armature(tendon.passive.armature, &[rate]);
        }
        for actuator in &system.actuators {
            let rates = self.rates_of(&self.geared(placed, actuator, &lengths));
            self.add_armature(actuator.armature * actuator.gear[0].powi(2), &rates);
        }

        // Some springs and dampers are given by what they do to the mass that they move.
        let needs_masses = joints().any(|(joint, _)| joint.passive.response.is_some())
            || system.actuators.iter().any(|actuator| actuator.damping_ratio.is_some());
        let mobilities = if needs_masses { inverted(self.neutral_masses()) } else { Vec::new() };
        for (joint, motion) in joints() {
            let own = self.rates_of(motion).into_iter().filter_map(|rate| {
                let at = self.model.graph.symbol(rate)?.index;
                Some(mobilities.get(at)?[at])
            });
            let (count, sum) = own.fold((0.0, 0.0), |(count, sum), mobility| (count + 1.0, sum + mobility));
            self.add_joint_springs(joint, motion, (count > 0.0).then(|| count / sum))?;
            self.add_cone(placed, joint, motion, &imported.name)?;
        }
        for (tendon, &length) in system.tendons.iter().zip(&lengths) {
            self.add_tendon(placed, tendon, length, &imported.name)?;
        }
        let drives = self.add_actuators(placed, system, &lengths, &mobilities, imported)?;
        system.ties.iter().try_for_each(|tie| self.add_tie(placed, tie, &lengths))?;
        self.add_surroundings(placed, system)?;
        for marker in &system.markers {
            imported.links.push((marker.name.clone(), self.frame_of(placed, marker.place)));
        }
        system.keys.iter().for_each(|key| self.add_key(placed, key, &drives));
        Ok(())
    }

    fn add_surroundings(&mut self, placed: &Placed, system: &System) -> Outcome<()> {
        self.model.step = Some(self.model.step.map_or(system.step, |other| other.min(system.step)));
        if let Some(gravity) = system.gravity.filter(|_| self.gravity_set.is_none()) {
            self.model.gravity = self.graph().constant3(gravity);
        }
        let masses = placed.robot.links.iter().enumerate().filter_map(|(at, link)| Some((at, link.inertial.as_ref()?)));
        for (link, inertial) in masses.filter(|(_, inertial)| inertial.mass > 0.0) {
            if system.fluid.density > 0.0 || system.fluid.viscosity > 0.0 {
                self.add_drag(placed, link, inertial, system.fluid)?;
            }
            if let Some(&(_, share)) = system.compensations.iter().find(|&&(own, _)| own == link) {
                let centre = self.graph().constant3(inertial.origin.xyz);
                let centre = self.model.graph.place(self.model.frames.pose(placed.frames[link]), centre);
                self.floats.push((share * inertial.mass, centre));
            }
        }
        Ok(())
    }

    /// Takes the weight off the masses that a robot's file makes float, now that gravity is known.
    pub(in crate::elaborate) fn finish_floats(&mut self) {
        for (mass, centre) in std::mem::take(&mut self.floats) {
            let height = self.model.graph.dot(&self.model.gravity, &centre);
            let energy = self.graph().scale(mass, height);
            self.add_energy(Energy::Potential, energy);
        }
    }

    fn add_tie(&mut self, placed: &Placed, tie: &Tie, lengths: &[Expr]) -> Outcome<()> {
        let rows = match tie.kind {
            TieKind::Places { places, is_weld } => {
                let [first, second] = places.map(|place| self.pose_of(placed, place));
                let graph = self.graph();
                let mut rows = Vec::from(graph.add3(first.origin, negated(second.origin)));
                if is_weld {
                    let turn = graph.compose(transpose(second.rotation), first.rotation);
                    rows.extend(graph.sine_of_turn(turn));
                }
                rows
            }
            TieKind::Lengths { first, second, coefficients: [constant, higher @ ..] } => {
                let mut change = |length: Length| {
                    let length = match length {
                        Length::Joint(joint) => placed.motions[joint].position(),
                        Length::Tendon(tendon) => lengths[tendon],
                    };
                    let start = self.neutral_values(&[length])[0];
                    let start = self.graph().constant(start);
                    self.graph().sub(length, start)
                };
                let (first, second) = (change(first), second.map_or(Expr::ZERO, change));
                let wanted = [self.graph().constant(constant), self.series(&higher, &[second; 4])];
                vec![self.graph().sum([first, -wanted[0], -wanted[1]])]
            }
        };
        self.within(self.model.constraints.len() + rows.len(), limits::COORDINATES, "constraint rows", tie.span)?;
        for (at, &residual) in rows.iter().enumerate().filter(|&(_, &row)| self.model.graph.holds(row, Deps::POSITION))
        {
            let name = if rows.len() > 1 { format!("{}[{at}]", tie.name) } else { tie.name.clone() };
            self.model.constraints.push(Constraint { name, residual, level: Level::Position, span: tie.span });
        }
        Ok(())
    }

    /// Its numbers are typed to a few digits, so they may be changed to meet the ties.
    fn add_key(&mut self, placed: &Placed, key: &Key, drives: &[Drive]) {
        let mut values: Vec<(Expr, f64)> = Vec::new();
        let (mut positions, mut velocities) = (key.positions.iter().copied(), key.velocities.iter().copied());
        for (joint, motion) in placed.robot.joints.iter().zip(&placed.motions) {
            let [own_positions, own_velocities] = joint.kind.lengths();
            let own = Vec::from_iter(positions.by_ref().take(own_positions));
            values.extend(
                velocities.by_ref().take(own_velocities).zip(self.rates_of(motion)).map(|(value, rate)| (rate, value)),
            );
            match (motion, own.last_chunk::<4>()) {
                (Motion::Body(body), Some(quaternion)) => {
                    let quaternion = quaternion.map(|entry| self.graph().constant(entry));
                    let rotation = self.graph().quaternion_matrix(quaternion);
                    let entries = self.neutral_values(rotation.as_flattened());
                    values.extend(body.pose.rotation.into_iter().flatten().zip(entries));
                    values.extend(body.pose.origin.into_iter().zip(own).filter(|_| joint.kind == JointKind::Floating));
                }
                _ => values.extend(own.first().map(|&value| (motion.position(), value))),
            }
        }
        values.extend(drives.iter().filter_map(|drive| drive.state).zip(key.states.iter().copied()));
        values.extend(drives.iter().map(|drive| drive.input).zip(key.inputs.iter().copied()));

        let given = if self.model.constraints.is_empty() { Given::Init } else { Given::Guess };
        let mut draft = Draft { span: key.span, name: key.name.clone(), ..Draft::default() };
        for (variable, value) in values {
            if let Some(symbol) = self.model.graph.symbol(variable) {
                draft.values.insert(symbol, self.graph().constant(value));
                draft.given.insert(symbol, given);
            }
        }
        self.keys.push(draft);
    }
}
