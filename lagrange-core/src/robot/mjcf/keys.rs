//! Keyframes, in our own layout of a state.

use super::super::element::Element;
use super::super::parts::JointKind;
use super::super::system::{Actuator, Key};
use super::bodies::Tree;
use super::classes::{Layers, Names};
use super::placement::{Turn, unit};
use super::{File, Read};
use crate::source::Diagnostic;

fn list(key: Element, name: &str, length: usize) -> Read<Vec<f64>> {
    let numbers = key.list(name, usize::MAX)?;
    match key.attribute(name).filter(|_| !numbers.is_empty() && numbers.len() != length) {
        Some(given) => Err(Diagnostic::error(
            given.span,
            format!("`{name}` has {} numbers, but the model {length}", numbers.len()),
        )),
        None => Ok(numbers),
    }
}

pub fn read(file: &File, tree: &Tree, actuators: &[Actuator], diagnostics: &mut Vec<Diagnostic>) -> Read<Vec<Key>> {
    let total = |which: usize| tree.joints.iter().map(|joint| joint.kind.lengths()[which]).sum();
    let mut names = Names::new("key");
    let read = |(number, element): (usize, Element)| {
        Layers::of(element).warn_of_extras("qpos qvel act ctrl time", &[], diagnostics);
        let mut key = Key {
            name: names.add(element, number, ())?,
            span: element.span(),
            positions: list(element, "qpos", total(0))?,
            velocities: list(element, "qvel", total(1))?,
            states: list(element, "act", actuators.iter().filter(|actuator| actuator.dynamics.is_some()).count())?,
            inputs: list(element, "ctrl", actuators.len())?,
        };
        convert(&mut key, tree);
        Ok(key)
    };
    file.entries("keyframe").enumerate().map(read).collect()
}

/// MuJoCo has w first in a quaternion, and a free body's velocity in the world's axes.
fn convert(key: &mut Key, tree: &Tree) {
    let mut position = 0;
    let mut velocity = 0;
    for joint in &tree.joints {
        let [positions, velocities] = joint.kind.lengths();
        position += positions;
        if positions > 1 {
            let [x, y, z, w] = joint.start.quaternion();
            let mut turn = Turn([w, x, y, z]);
            if let Some(quaternion) = key.positions.get_mut(..position).and_then(<[f64]>::last_chunk_mut) {
                turn = unit(*quaternion).map_or(Turn::NONE, Turn);
                *quaternion = turn.xyzw();
            }
            let linear = key.velocities.get_mut(velocity..).and_then(<[f64]>::first_chunk_mut);
            linear
                .filter(|_| joint.kind == JointKind::Floating)
                .into_iter()
                .for_each(|own| *own = turn.inverse().apply(*own));
        }
        velocity += velocities;
    }
}
