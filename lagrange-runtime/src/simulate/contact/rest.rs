//! Which contacts rest and which frictions stick, and their forces for as long as that lasts.

use super::basis::Basis;
use super::geometry::{Geometry, Moment, Speeds};
use super::problem::{Direction, Grip, Island, Problem, Unknown};
use crate::model::dense::{axpy, dot, gemv, joined};
use crate::model::switches::{Law, Row};
use crate::simulate::failure::Cause;
use crate::simulate::slots::{Slots, slots};
use crate::{Dense, Dynamics, Float, Real, StateOf};

/// A contact's gap at an instant, if it touches.
#[derive(Clone, Copy)]
pub struct Gap<T> {
    pub value: T,
    /// A bounce that stays below this height is rest.
    pub lowest: T,
}

/// What a run has seen, by which it tells small from zero.
pub struct Scales<'a, M: Dynamics> {
    pub sizes: &'a M::X,
    /// A bounce that rises for less than this time is rest.
    pub briefest: M::T,
    pub step: M::T,
}

/// What a row does between two instants.
#[derive(Clone, Copy)]
pub(super) struct Status<T> {
    grip: Grip,
    /// A friction at rest has its static size, even at its limit: a redundant row may hold the rest.
    is_still: bool,
    /// A contact that holds, or that those which hold keep shut. Redundant contacts could share their load any way.
    pub is_loaded: bool,
    /// The rate that rounding may give in one step to a friction that is still at its limit.
    creep: T,
}

impl<T: Float> Status<T> {
    fn idle() -> Self {
        Self { grip: Grip::Off, is_still: false, is_loaded: false, creep: T::lit(0.0) }
    }
}

pub struct Contacts<M: Dynamics> {
    rows: Slots<M, Row>,
    count: usize,
    pub(super) status: Slots<M, Status<M::T>>,
    basis: Basis<M>,
}

pub(super) struct Parts<'a, M: Dynamics> {
    pub rows: &'a [Row],
    pub status: &'a mut [Status<M::T>],
    pub basis: &'a mut Basis<M>,
}

impl<M: Dynamics<T: Float>> Contacts<M> {
    /// It takes the rows that `is_own` accepts.
    pub fn new(model: &M, is_own: impl Fn(&Row) -> bool) -> Self {
        let mut rows = Slots::new(slots(model), Row { law: Law::Dry, slot: 0, first: 0, width: 0, offset: 0 });
        rows.iter_mut().zip(model.rows().filter(&is_own)).for_each(|(place, row)| *place = row);
        let count = model.rows().filter(is_own).count();
        let basis = Basis::new(if count == 0 { 0 } else { model.layout().velocities });
        Self { rows, count, status: Slots::new(slots(model), Status::idle()), basis }
    }

    pub fn rows(&self) -> &[Row] {
        &self.rows[..self.count]
    }

    pub(super) fn parts(&mut self) -> Parts<'_, M> {
        Parts { rows: &self.rows[..self.count], status: &mut self.status, basis: &mut self.basis }
    }

    /// Whether the row in this slot has a force.
    pub fn acts(&self, slot: usize) -> bool {
        self.status[slot].grip != Grip::Off
    }

    #[inline]
    pub fn any_acts(&self) -> bool {
        !M::VE::IS_EMPTY && self.rows().iter().any(|row| self.acts(row.slot))
    }

    /// Notes that a friction has reached the end of its grip. If it slid, it has stopped.
    pub fn arrive(&mut self, slot: usize) {
        if matches!(self.status[slot].grip, Grip::Slipping(_)) {
            self.status[slot].grip = Grip::Held;
        }
    }

    /// Takes the force off each row whose rate is not its old one, and off each contact whose gap has jumped.
    pub fn let_go(
        &mut self,
        moment: &Moment<M>,
        state: &StateOf<M>,
        sizes: &M::X,
        old_rates: &M::E,
        has_jumped: &[bool],
    ) {
        let Parts { rows, status, .. } = self.parts();
        let geometry = Geometry::new(moment, state, rows, |_| false);
        let speeds = Speeds::new(moment, state, sizes);
        for row in rows {
            let change = (geometry.rate(row) - old_rates.flat()[row.slot]).abs();
            let is_orphan = matches!(row.law, Law::Slip(contact) if status[contact].grip == Grip::Off);
            if has_jumped[row.slot] || is_orphan || change > geometry.stillness(row, &speeds) {
                status[row.slot] = Status::idle();
            }
        }
    }

    /// Adds the rows' forces to the accelerations `qdd`, and gives their power. Each row that acts gets
    /// a margin, which is positive for as long as its grip is right. `note` gets its force, and whether it is still.
    pub fn act(
        &mut self,
        moment: &Moment<M>,
        state: &StateOf<M>,
        qdd: &mut M::V,
        margins: &mut M::E,
        note: &mut dyn FnMut(&Row, M::T, bool),
    ) -> M::T {
        let Parts { rows, status, basis } = self.parts();
        let acts = |row: &Row| status[row.slot].grip != Grip::Off;
        let geometry = Geometry::new(moment, state, rows, acts);
        let mut problem = Problem::new(&geometry, basis, moment.ordered(qdd.flat()));
        for row in rows.iter().filter(|row| acts(row)) {
            let Status { grip, is_still, .. } = status[row.slot];
            problem.unknowns[row.slot] = Unknown { grip, ..for_accelerations(&geometry, row, is_still) };
        }
        problem.hold(rows);

        let velocities = moment.ordered(state.qd.flat());
        let mut power = M::T::lit(0.0);
        for row in rows.iter().filter(|row| acts(row)) {
            let Unknown { grip, limit, force, .. } = problem.unknowns[row.slot];
            note(row, force, status[row.slot].is_still);
            power = force.mul_add(geometry.along(row, &velocities), power);
            margins.flat_mut()[row.slot] = match (row.law, grip) {
                (_, Grip::Slipping(direction)) => {
                    direction.sign::<M::T>() * geometry.rate(row) + status[row.slot].creep
                }
                (Law::Slip(contact), _) => limit * problem.unknowns[contact].force - force.abs(),
                (Law::Dry, _) => limit - force.abs(),
                _ => force,
            };
        }
        let smooth = core::mem::replace(qdd, moment.unordered(problem.motion));
        if moment.model.layout().holonomic.is_empty() {
            return power;
        }
        // Constraints pass the forces on, and one that moves does work with them: the whole is W Δq̈ · q̇.
        let mut momentum = moment.zeros();
        gemv(momentum.flat_mut(), M::T::lit(1.0), moment.model.get_W(state).flat(), state.qd.flat());
        dot(momentum.flat(), qdd.flat()) - dot(momentum.flat(), smooth.flat())
    }

    /// Removes the drift of a step from the rows that hold: their rates, and the contacts' `gaps`.
    pub fn stabilise(&mut self, moment: &Moment<M>, state: &mut StateOf<M>, gaps: &M::E) {
        let Parts { rows, status, basis } = self.parts();
        let holds = |row: &Row| status[row.slot].grip == Grip::Held;
        if !rows.iter().any(holds) {
            return;
        }
        let geometry = Geometry::new(moment, state, rows, holds);
        halt(moment, state, Problem::new(&geometry, basis, moment.zeros()), rows, holds);
        let mut problem = Problem::new(&geometry, basis, moment.zeros());
        for row in rows.iter().filter(|row| holds(row)) {
            let bias = if row.law == Law::Contact { gaps.flat()[row.slot] } else { M::T::lit(0.0) };
            problem.unknowns[row.slot] = Unknown { grip: Grip::Held, bias, ..Unknown::idle() };
        }
        problem.hold(rows);
        shift(moment, state, problem.motion);
    }

    /// Pushes the contacts that have sunk back out, by the least change in the metric of W. Rows that are still stay so.
    pub fn lift(&mut self, moment: &Moment<M>, state: &mut StateOf<M>, gaps: &[Option<Gap<M::T>>], sizes: &M::X) {
        let Parts { rows: all, basis, .. } = self.parts();
        let mut rows = all;
        let gap_of = |row: &Row| gaps[row.slot].filter(|_| row.law == Law::Contact);
        let geometry = Geometry::new(moment, state, rows, |row| gap_of(row).is_some());
        let mut problem = Problem::new(&geometry, basis, moment.zeros());
        for row in rows {
            if let Some(gap) = gap_of(row) {
                problem.unknowns[row.slot] = Unknown { is_open: true, bias: gap.value, ..Unknown::idle() };
            }
        }
        while let Some(island) = problem.island(&mut rows) {
            // Between two stops there may be no room, and then the rounding stays.
            if problem.choose(&island).is_err() {
                return;
            }
        }
        let speeds = Speeds::new(moment, state, sizes);
        shift(moment, state, problem.motion);
        let is_still = |row: &Row| is_near(row, gaps) && geometry.rate(row).abs() <= geometry.stillness(row, &speeds);
        let shifted = Geometry::new(moment, state, all, is_still);
        halt(moment, state, Problem::new(&shifted, basis, moment.zeros()), all, is_still);
    }

    /// Chooses the grips from an instant on, at which the accelerations without the rows are `qdd`.
    ///
    /// Bounces of ever less height would never end. So a contact that leaves at a speed v against a
    /// deceleration a is halted, if its height v² / 2a is below its gap's `lowest`, or its time of
    /// rising v / a is below `briefest`.
    pub fn settle(
        &mut self,
        moment: &Moment<M>,
        state: &mut StateOf<M>,
        qdd: &M::V,
        gaps: &[Option<Gap<M::T>>],
        scales: &Scales<M>,
    ) -> Result<(), Cause> {
        let Scales { sizes, briefest, step } = *scales;
        let Parts { rows, status, basis } = self.parts();
        let speeds = Speeds::new(moment, state, sizes);
        let mut geometry = Geometry::new(moment, state, rows, |row| is_near(row, gaps));
        for row in rows {
            let is_still = is_near(row, gaps) && geometry.rate(row).abs() <= geometry.stillness(row, &speeds);
            status[row.slot] = Status { is_still, ..Status::idle() };
        }
        loop {
            let mut problem = Problem::new(&geometry, basis, moment.ordered(qdd.flat()));
            choose_grips(&mut problem, rows, status, step)?;

            let mut has_slow = false;
            for row in rows.iter().filter(|row| row.law == Law::Contact) {
                let Some(gap) = gaps[row.slot].filter(|_| !status[row.slot].is_still) else { continue };
                let speed = geometry.rate(row).abs();
                let pull = -(geometry.along(row, &problem.motion) + geometry.values.drifts.flat()[row.slot]);
                if speed * speed <= M::T::lit(2.0) * pull * gap.lowest || speed <= pull * briefest {
                    status[row.slot].is_still = true;
                    has_slow = true;
                }
            }
            if !has_slow {
                return Ok(());
            }
            let problem = Problem::new(&geometry, basis, moment.zeros());
            halt(moment, state, problem, rows, |row| status[row.slot].is_still);
            geometry.values = moment.model.row_values(state, moment.u, moment.modes);
        }
    }
}

/// Whether a row may get a force: a dry friction, or a row of a contact that touches.
pub(super) fn is_near<T>(row: &Row, gaps: &[Option<Gap<T>>]) -> bool {
    match row.law {
        Law::Contact => gaps[row.slot].is_some(),
        Law::Slip(contact) => gaps[contact].is_some(),
        Law::Dry => true,
        Law::Strike(_) => false,
    }
}

fn for_accelerations<M: Dynamics<T: Float>>(geometry: &Geometry<M>, row: &Row, is_still: bool) -> Unknown<M::T> {
    let values = &geometry.values;
    let limits = if is_still { &values.holding } else { &values.sliding };
    Unknown { limit: limits.flat()[row.slot], bias: values.drifts.flat()[row.slot], ..Unknown::idle() }
}

fn choose_grips<M: Dynamics<T: Float>>(
    problem: &mut Problem<M>,
    mut rows: &[Row],
    status: &mut [Status<M::T>],
    step: M::T,
) -> Result<(), Cause> {
    for row in rows {
        let direction = Direction::of(problem.geometry.rate(row));
        problem.unknowns[row.slot].direction = direction;
    }
    pose(problem, rows, status)?;
    while let Some(island) = problem.island(&mut rows) {
        problem.choose(&island)?;
        if break_away(problem, &island, status) {
            pose(problem, island.rows, status)?;
            problem.choose(&island)?;
        }
        problem.solve(&island, false);
        for row in island.rows {
            let Unknown { grip, is_open, .. } = problem.unknowns[row.slot];
            let is_shut = row.law == Law::Contact && is_open && problem.value(row) <= problem.noise(row);
            status[row.slot].grip = grip;
            status[row.slot].creep = if is_open { problem.noise(row) * step } else { M::T::lit(0.0) };
            status[row.slot].is_loaded = is_shut && (grip == Grip::Held || problem.is_redundant(row));
        }
    }
    Ok(())
}

/// Sets the unknowns up for pivoting: what is still is open, and a friction that moves keeps its direction.
fn pose<M: Dynamics<T: Float>>(problem: &mut Problem<M>, rows: &[Row], status: &[Status<M::T>]) -> Result<(), Cause> {
    for row in rows {
        let is_open = status[row.slot].is_still;
        let direction = problem.unknowns[row.slot].direction;
        let grip = match row.law {
            Law::Dry if is_open => Grip::Held,
            Law::Dry => Grip::Slipping(direction),
            _ => Grip::Off,
        };
        let unknown = Unknown { grip, is_open, direction, ..for_accelerations(problem.geometry, row, is_open) };
        if unknown.limit < M::T::lit(0.0) {
            return Err(Cause::NEGATIVE_FRICTION);
        }
        problem.unknowns[row.slot] = unknown;
    }
    Ok(())
}

/// Finds the frictions at their static limit that start to move once they drop to their sliding size.
fn break_away<M: Dynamics<T: Float>>(problem: &mut Problem<M>, island: &Island, status: &mut [Status<M::T>]) -> bool {
    let straining = |unknown: &Unknown<M::T>| match unknown.grip {
        Grip::Slipping(direction) if unknown.is_open => Some(direction),
        _ => None,
    };
    let mut any_drops = false;
    for row in island.rows {
        let sliding = problem.geometry.values.sliding.flat()[row.slot];
        let unknown = &mut problem.unknowns[row.slot];
        if straining(unknown).is_some() && sliding < unknown.limit {
            unknown.limit = sliding;
            any_drops = true;
        }
    }
    if any_drops {
        problem.solve(island, false);
    }
    for row in island.rows {
        if let Some(direction) = straining(&problem.unknowns[row.slot])
            && direction.sign::<M::T>() * problem.value(row) > problem.noise(row)
        {
            problem.unknowns[row.slot].direction = direction;
            status[row.slot].is_still = false;
        }
    }
    any_drops
}

/// Takes the rates of some rows out of the velocities.
fn halt<M: Dynamics<T: Float>>(
    moment: &Moment<M>,
    state: &mut StateOf<M>,
    mut problem: Problem<M>,
    rows: &[Row],
    is_halted: impl Fn(&Row) -> bool,
) {
    for row in rows.iter().filter(|row| is_halted(row)) {
        problem.unknowns[row.slot] = Unknown { grip: Grip::Held, bias: problem.geometry.rate(row), ..Unknown::idle() };
    }
    problem.hold(rows);
    axpy(state.qd.flat_mut(), M::T::lit(1.0), moment.unordered(problem.motion).flat());
}

/// Adds an ordered change to the positions.
fn shift<M: Dynamics<T: Float>>(moment: &Moment<M>, state: &mut StateOf<M>, change: M::V) {
    let no_states = M::Z::zeroed(state.z.flat().len(), 1);
    let change = joined([moment.unordered(change).flat(), moment.zeros().flat(), no_states.flat()]);
    *state = moment.model.displaced(state, &change);
}
