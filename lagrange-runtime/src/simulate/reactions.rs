//! The forces of the named contacts and on the solids, for the samples of a run that wants them.

use alloc::vec::Vec;

use crate::model::dense::axpy;
use crate::model::switches::{Law, Row};
use crate::stepped::scene::Scene;
use crate::stepped::{Source, Touch};
use crate::{Float, Reaction};

pub struct Reactions<T> {
    pub each: Vec<Reaction<T>>,
    /// The sum of the normal forces of each.
    loads: Vec<T>,
}

impl<T: Float> Reactions<T> {
    /// With no count, it allocates nothing and does nothing.
    pub fn new(count: usize) -> Self {
        Self { each: alloc::vec![Reaction::open(); count], loads: alloc::vec![T::lit(0.0); count] }
    }

    #[inline]
    pub fn is_wanted(&self) -> bool {
        !self.each.is_empty()
    }

    pub fn clear(&mut self) {
        self.each.fill(Reaction::open());
        self.loads.fill(T::lit(0.0));
    }

    /// Adds the impulse of a step of length `h`, as its mean force.
    pub fn add(&mut self, scene: &Scene, touch: &Touch<T>, h: T) {
        let mut add = |at: usize, sign: f64, impulse: [T; 3]| {
            let Some((reaction, load)) = self.each.get_mut(at).zip(self.loads.get_mut(at)) else { return };
            axpy(&mut reaction.force, T::lit(sign) / h, &impulse);
            *load = *load + touch.total[0];
            let offset: [T; 3] = core::array::from_fn(|axis| touch.point[axis] - reaction.point[axis]);
            axpy(&mut reaction.point, touch.total[0] / *load, &offset);
            reaction.sticks = touch.sticks && (reaction.sticks || !reaction.is_closed);
            reaction.is_closed = true;
        };
        match touch.source {
            Source::Line(line) => scene.lines[line].reaction.into_iter().for_each(|at| add(at, 1.0, touch.total)),
            Source::Pair(pair) => {
                let [first, second] = scene.pairs[pair].solids.map(|solid| scene.solids[solid].reaction);
                add(first, 1.0, touch.world_impulse());
                add(second, -1.0, touch.world_impulse());
            }
        }
    }

    /// Sets the force of a row that acts in a located run. A slip comes after its contact.
    pub fn set(&mut self, scene: &Scene, row: &Row, force: T, is_still: bool) {
        let (event, direction) = match row.law {
            Law::Contact => (row.slot, 0),
            Law::Slip(contact) => (contact, 1),
            Law::Dry | Law::Strike(_) => return,
        };
        let line = scene.lines.iter().find(|line| line.event() == Some(event));
        if let Some(reaction) = line.and_then(|line| self.each.get_mut(line.reaction?)) {
            reaction.force[direction] = force;
            reaction.is_closed = true;
            reaction.sticks = direction == 1 && is_still;
        }
    }
}
