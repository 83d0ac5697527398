//! What a method must do, and the solution inside its last step.

use crate::simulate::failure::Cause;
use crate::simulate::outcome::{Doubts, Sample};
use crate::simulate::system::{Point, System};
use crate::{Dynamics, Float, Model, Real, StateOf};

/// A state, and the work of the forces up to it.
pub type Reached<M> = (StateOf<M>, <M as Model>::T);

pub trait Stepper<M: Dynamics> {
    /// Looks at the start before it is handed over.
    fn begin(&mut self, _system: &mut System<M>, _start: &mut Sample<M>, _doubts: &mut Doubts) -> Result<(), Cause> {
        Ok(())
    }

    /// One step, which ends at `stop` or before.
    fn step(&mut self, system: &mut System<M>, from: &Sample<M>, stop: M::T) -> Result<Reached<M>, Cause>;

    /// The length of the next step, if nothing cuts it short.
    fn natural_step(&self) -> M::T;

    /// The solution inside the last step, if the method has it.
    fn interpolate(&mut self, _system: &mut System<M>, _t: M::T) -> Option<Reached<M>> {
        None
    }

    /// A rough path between the ends of the last step, if a cubic would not serve to find events on.
    fn between(&self, _model: &M, _start: &Sample<M>, _end: &Reached<M>, _t: M::T) -> Option<Reached<M>> {
        None
    }

    /// One after the other, the events of the contacts that the last step has struck by itself.
    fn next_event(&mut self) -> Option<usize> {
        None
    }

    fn has_stopped_short(&self) -> bool {
        false
    }

    /// The next step does not go on smoothly from the last.
    fn restart(&mut self) {}

    /// Whether its steps must be projected onto the constraints.
    fn drifts(&self) -> bool {
        true
    }

    /// Whether the last step is short because a longer one met a rate that has no value.
    fn met_undefined(&self) -> bool {
        false
    }

    fn rejected(&self) -> u64 {
        0
    }
}

/// The solution inside the last step: the method's own, or else the cubic through the ends and their rates.
pub struct Path<'a, M: Dynamics> {
    pub stepper: &'a mut dyn Stepper<M>,
    pub start: &'a Sample<M>,
    pub end: &'a Reached<M>,
    rates: Option<[Point<M>; 2]>,
}

impl<'a, M: Dynamics<T: Float>> Path<'a, M> {
    pub fn new(stepper: &'a mut dyn Stepper<M>, start: &'a Sample<M>, end: &'a Reached<M>) -> Self {
        Self { stepper, start, end, rates: None }
    }

    pub fn at(&mut self, system: &mut System<M>, t: M::T) -> Reached<M> {
        if t == self.start.state.t {
            return (self.start.state.clone(), self.start.work);
        }
        if t == self.end.0.t {
            return self.end.clone();
        }
        let own = self.stepper.interpolate(system, t);
        own.or_else(|| self.stepper.between(system.model, self.start, self.end, t))
            .unwrap_or_else(|| self.on_cubic(system, t))
    }

    fn on_cubic(&mut self, system: &mut System<M>, t: M::T) -> Reached<M> {
        let start = self.start;
        let (end, end_work) = self.end;
        let [first_rate, last_rate] =
            self.rates.get_or_insert_with(|| [&start.state, end].map(|at| system.rate_at(at)));
        let one = M::T::lit(1.0);
        let h = end.t - start.state.t;
        let done = (t - start.state.t) / h;
        let left = one - done;

        let mut point = Point::<M> { x: system.model.state_to_vector(&start.state), work: start.work };
        let mut change = Point { x: system.model.state_to_vector(end), work: *end_work };
        change.add(-one, &point);
        point.add(done * done * (one + left + left), &change);
        point.add(h * done * left * left, first_rate);
        point.add(-h * done * done * left, last_rate);
        (system.model.state_from_vector(t, &point.x), point.work)
    }
}
