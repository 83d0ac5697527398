//! The functions through which a run sees what switches. The runtime's `model::switches` gives the slots.

use super::Equations;
use super::branches;
use super::scene::Staging;
use super::solution::Blocks;
use crate::algebra::{Deps, Expr, Kind};
use crate::program::interface::Law;

impl Equations {
    /// Finds the rows, the branches and the scene.
    pub(super) fn find_switches(&mut self) {
        self.rows = super::rows::Rows::find(&mut self.model);
        let model = &self.model;
        let shaping: Vec<Expr> =
            model.constraints.iter().map(|row| row.unless_driven()).chain([self.lagrangian]).collect();
        let contacts = model.events.iter().zip(&self.rows.contacts).filter(|(_, is_contact)| **is_contact);
        let mut others = self.rows.formulas();
        others.extend(model.loads.iter().flat_map(|load| [load.velocity, load.force]));
        others.extend(&model.rates);
        others.extend(self.driven_rows());
        others.extend(model.events.iter().map(|event| event.gap));
        others.extend(contacts.map(|(event, _)| event.guard));
        self.branches = branches::find(&mut self.model, &shaping, &others);

        let model = &self.model;
        let is_read =
            model.outputs.iter().flat_map(|output| &output.entries).any(|&e| model.graph.holds(e, Deps::REACTION));
        let has_scene =
            is_read || self.rows.contacts.contains(&true) || model.frictions.len() + model.collisions.len() > 0;
        if self.rows.all.is_empty() && !has_scene {
            return;
        }
        let mut coupled = self.masses[0].clone();
        let rates = self.constraint_rates();
        let driven = self.driven_rows();
        let [velocities, accelerations] = [Kind::Velocity, Kind::Acceleration].map(|kind| self.vars(kind));
        let graph = self.graph();
        for row in [graph.jacobian(&rates, &velocities), graph.jacobian(&driven, &accelerations)].concat() {
            coupled.link(&Vec::from_iter(row.into_iter().map(|(column, _)| column)));
        }
        if !self.rows.all.is_empty() {
            let first_slot = self.model.events.len() + self.branches.len();
            self.rows.place(&mut self.model, first_slot, &coupled);
        }
        if has_scene {
            self.dampers().upper().for_each(|(i, j, _)| coupled.link(&[i, j]));
            self.staging = Some(Staging::new(&mut self.model, &self.rows.contacts, coupled));
        }
    }

    pub(super) fn slots(&self) -> usize {
        let own_slots = self.rows.all.iter().filter(|row| row.law != Law::Contact).count();
        self.model.events.len() + self.branches.len() + own_slots
    }

    fn locked(&mut self, entries: &[Expr]) -> Vec<Expr> {
        let solved = self.solved(entries);
        branches::lock(&mut self.model, &self.branches, None, &solved)
    }

    fn by_slot(&self, entries: impl IntoIterator<Item = (usize, Expr)>) -> Vec<Expr> {
        let mut all = vec![Expr::ZERO; self.slots()];
        entries.into_iter().for_each(|(slot, entry)| all[slot] = entry);
        all
    }

    pub(super) fn surfaces(&mut self) -> Blocks {
        let gaps: Vec<Expr> = self.model.events.iter().map(|event| event.gap).collect();
        let mut values = self.locked(&gaps);
        for run in self.branches.clone().chunk_by(|a, b| a.scenario == b.scenario) {
            let own: Vec<Expr> = run.iter().map(branches::Branch::value).collect();
            values.extend(branches::lock(&mut self.model, &self.branches, run[0].scenario, &own));
        }
        // A contact's guard must hold for a time. Any other is asked at one instant, where a tie counts.
        let guards: Vec<Expr> = self.model.events.iter().map(|event| event.guard).collect();
        let locked = self.locked(&guards);
        let plain = self.solved(&guards);
        let guards = self
            .rows
            .contacts
            .iter()
            .enumerate()
            .map(|(at, &is_contact)| if is_contact { locked[at] } else { plain[at] });
        vec![self.by_slot(values.into_iter().enumerate()), self.by_slot(guards.enumerate())]
    }

    pub(super) fn locked_dynamics(&mut self) -> Blocks {
        let mut solution = self.solution();
        if self.forces_of_a_run != self.forces {
            let side = self.side_of_a_run();
            solution.unknowns = solution.solver.solve(self.graph(), &side);
        }
        let blocks = [self.vars(Kind::Acceleration), self.model.rates.clone(), vec![self.power_of_a_run()]];
        let lock = |block: Vec<Expr>| {
            let solved = self.at(&block, &solution.unknowns);
            self.locked(&solved)
        };
        blocks.map(lock).into()
    }

    pub(super) fn locked_balance(&mut self) -> Blocks {
        let momentum = self.momentum();
        let energy = self.energy();
        vec![self.locked(&momentum), self.locked(&[energy])]
    }

    pub(super) fn locked_control(&mut self, scenario: usize) -> Vec<Expr> {
        let controls = self.model.scenarios[scenario].controls.clone();
        branches::lock(&mut self.model, &self.branches, Some(scenario), &controls)
    }

    pub(super) fn row_values(&mut self) -> Blocks {
        let rows = self.rows.all.clone();
        let rates: Vec<Expr> = rows.iter().map(|row| row.rate).collect();
        let accelerations = self.model.chart.der(&mut self.model.graph, &rates);
        let drifts = self.graph().at_zero(&accelerations, Deps::ACCELERATION);
        let sliding = rows.iter().map(|row| row.sliding).collect();
        let holding = rows.iter().map(|row| row.holding).collect();
        let mut blocks = Vec::new();
        for values in [rates, drifts, sliding, holding] {
            let values = self.locked(&values);
            blocks.push(self.by_slot(rows.iter().map(|row| row.slot).zip(values)));
        }

        let mut places = vec![0; self.rows.order.len()];
        self.rows.order.iter().enumerate().for_each(|(place, &velocity)| places[velocity] = place);
        let mut entries = vec![Expr::ZERO; self.rows.entries()];
        for row in &rows {
            for &(velocity, entry) in &row.jacobian {
                entries[row.offset + places[velocity] - row.freedoms.start] = entry;
            }
        }
        blocks.push(self.locked(&entries));
        blocks
    }

    pub(super) fn restitutions(&self) -> Vec<Expr> {
        self.by_slot(self.rows.all.iter().map(|row| (row.slot, row.restitution)))
    }

    /// The change of q̇ by the impulse that the probe holds.
    pub(super) fn response(&mut self) -> Vec<Expr> {
        let n = self.model.chart.nv;
        let mut side = self.graph().vars(Kind::Probe, n);
        side.resize(n + self.model.constraints.len(), Expr::ZERO);
        let change = self.solution().solver.solve(self.graph(), &side);
        self.locked(&change[..n])
    }
}
