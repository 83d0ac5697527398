//! The rates along which a run has to find forces: contacts, frictions and impacts.
//!
//! Each row is stored over the velocities that its force can move. Those are put in an order that
//! keeps coupled ones together, so parts of a model that are independent cost the sum of their costs.

use std::ops::Range;

use super::symmetric::Symmetric;
use crate::algebra::{Deps, Expr, Kind, SparseRow};
use crate::model::{Event, Jump, Model};
use crate::program::interface::Law;

#[derive(Clone)]
pub struct Row {
    pub law: Law,
    pub slot: usize,
    /// Places in [`Rows::order`].
    pub freedoms: Range<usize>,
    pub offset: usize,
    pub(super) rate: Expr,
    pub(super) jacobian: SparseRow,
    pub(super) restitution: Expr,
    pub(super) sliding: Expr,
    pub(super) holding: Expr,
}

#[derive(Clone, Default)]
pub struct Rows {
    /// By their first freedom, and a slip right after its contact.
    pub all: Vec<Row>,
    /// The velocity at each place.
    pub order: Vec<usize>,
    /// For each event, whether it is a contact.
    pub contacts: Vec<bool>,
}

/// The one impact of an event that can be solved together with others. Its other jumps change first-order
/// states alone, and can all come after the impact.
pub fn joint_impact<'a>(model: &Model, event: &'a Event) -> Option<(&'a [Expr], Expr)> {
    let graph = &model.graph;
    let at = event.jumps.iter().position(|jump| matches!(jump, Jump::Impact { .. }))?;
    let Jump::Impact { rates, restitution } = &event.jumps[at] else { return None };
    let sets_states = |jump: &Jump, unread: Deps| match jump {
        Jump::Reset(changes) => {
            changes.iter().all(|&(variable, value)| graph.holds(variable, Deps::STATE) && !graph.holds(value, unread))
        }
        Jump::Impact { .. } => false,
    };
    let can_wait = |jump| sets_states(jump, Deps::VELOCITY | Deps::SOLVED) && !graph.holds(*restitution, Deps::STATE);
    let is_joint = event.jumps[..at].iter().all(can_wait)
        && event.jumps[at + 1..].iter().all(|jump| sets_states(jump, Deps::NONE));
    is_joint.then_some((rates, *restitution))
}

impl Row {
    fn new(law: Law, rate: Expr) -> Self {
        Self {
            law,
            slot: 0,
            freedoms: 0..0,
            offset: 0,
            rate,
            jacobian: Vec::new(),
            restitution: Expr::ZERO,
            sliding: Expr::ZERO,
            holding: Expr::ZERO,
        }
    }
}

impl Rows {
    /// The rows in the order written. They have no place yet.
    pub(super) fn find(model: &mut Model) -> Self {
        let mut rows = Self::default();
        for (at, event) in model.events.clone().iter().enumerate() {
            let impact = joint_impact(model, event);
            let is_placed = !model.graph.holds(event.gap, Deps::VARYING.without(Deps::POSITION | Deps::TIME));
            let may_rest = impact.is_some() && is_placed && !event.both_ways && !event.stops;
            let closing = may_rest.then(|| model.chart.der1(&mut model.graph, event.gap));
            let (rates, restitution) = impact.unwrap_or((&[], Expr::ZERO));
            let contact = closing.filter(|closing| matches!(rates, [rate] if rate.node() == closing.node()));
            rows.contacts.push(contact.is_some());
            let Some(closing) = contact else {
                rows.all.extend(rates.iter().map(|&rate| Row { restitution, ..Row::new(Law::Strike(at), rate) }));
                continue;
            };
            rows.all.push(Row { slot: at, restitution, ..Row::new(Law::Contact, closing) });
            // A slip of two entries is for the stepped way alone.
            if let [slip] = event.slips[..] {
                rows.all.push(Row {
                    sliding: event.friction,
                    holding: event.friction,
                    ..Row::new(Law::Slip(at), slip)
                });
            }
        }
        for friction in &model.frictions {
            rows.all.push(Row {
                sliding: friction.sliding,
                holding: friction.holding,
                ..Row::new(Law::Dry, friction.rate)
            });
        }
        rows
    }

    /// The expressions that the rows' forces depend on.
    pub(super) fn formulas(&self) -> Vec<Expr> {
        self.all.iter().flat_map(|row| [row.rate, row.sliding, row.holding]).collect()
    }

    /// Gives the rows their slots from `first_slot` on, and their freedoms. `coupled` has an entry for each
    /// pair of velocities that W or a constraint ties together.
    pub(super) fn place(&mut self, model: &mut Model, first_slot: usize, coupled: &Symmetric) {
        let velocities = model.graph.vars(Kind::Velocity, model.chart.nv);
        let rates: Vec<Expr> = self.all.iter().map(|row| row.rate).collect();
        for (row, jacobian) in self.all.iter_mut().zip(model.graph.jacobian(&rates, &velocities)) {
            row.jacobian = jacobian;
        }
        let own_slots = self.all.iter_mut().filter(|row| row.law != Law::Contact);
        own_slots.zip(first_slot..).for_each(|(row, slot)| row.slot = slot);

        let is_same_contact = |_: &Row, next: &Row| matches!(next.law, Law::Slip(_));
        let columns =
            |rows: &[Row]| Vec::from_iter(rows.iter().flat_map(|row| &row.jacobian).map(|&(column, _)| column));
        let mut linked = coupled.clone();
        self.all.chunk_by(is_same_contact).for_each(|rows| linked.link(&columns(rows)));

        // A force moves all of each part that it acts on.
        let parts = coupled.components();
        let islands = index_of_each(&linked.components());
        let mut sorted: Vec<&Vec<usize>> = parts.iter().collect();
        sorted.sort_by_key(|part| islands[part[0]]);
        let mut extents = vec![0..0; velocities.len()];
        for part in sorted {
            let extent = self.order.len()..self.order.len() + part.len();
            part.iter().for_each(|&velocity| extents[velocity] = extent.clone());
            self.order.extend(part);
        }
        for rows in self.all.chunk_by_mut(is_same_contact) {
            let extents = columns(rows).into_iter().map(|column| extents[column].clone());
            let hull = extents.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..1);
            rows.iter_mut().for_each(|row| row.freedoms = hull.clone());
        }
        self.all.sort_by_key(|row| row.freedoms.start);
        let mut offset = 0;
        for row in &mut self.all {
            row.offset = offset;
            offset += row.freedoms.len();
        }
    }

    /// The number of all rows' entries.
    pub fn entries(&self) -> usize {
        self.all.iter().map(|row| row.freedoms.len()).sum()
    }
}

/// For each member, the set that it is in.
fn index_of_each(sets: &[Vec<usize>]) -> Vec<usize> {
    let mut indices = vec![0; sets.iter().map(Vec::len).sum()];
    for (at, set) in sets.iter().enumerate() {
        set.iter().for_each(|&member| indices[member] = at);
    }
    indices
}

impl Symmetric {
    /// Couples some indices with each other.
    pub(super) fn link(&mut self, indices: &[usize]) {
        indices.windows(2).for_each(|pair| self.set(pair[0], pair[1], Expr::ONE));
    }
}
