//! The functions through which a run sees what switches. The runtime's `model::switches` gives the slots.

use super::branches::{self, Kink};
use super::rows::Law;
use super::{Block, Equations};
use crate::algebra::{Deps, Expr, Kind};

impl Equations {
    /// Finds the rows and the branches.
    pub(super) fn find_switches(&mut self) {
        self.rows = super::rows::Rows::find(&mut self.model);
        let model = &self.model;
        let shaping: Vec<Expr> = model.constraints.iter().map(|row| row.residual).chain([self.lagrangian]).collect();
        let contacts = model.events.iter().zip(&self.rows.contacts).filter(|(_, is_contact)| **is_contact);
        let mut others = self.rows.formulas();
        others.extend(model.loads.iter().flat_map(|load| [load.velocity, load.force]));
        others.extend(&model.rates);
        let controls: Vec<Expr> = model.scenarios.iter().flat_map(|scenario| scenario.continuous_controls()).collect();
        self.depends_on_time =
            shaping.iter().chain(&others).chain(&controls).any(|&e| model.graph.holds(e, Deps::TIME));
        others.extend(model.events.iter().map(|event| event.gap));
        others.extend(contacts.map(|(event, _)| event.guard));
        self.branches = branches::find(&mut self.model, &shaping, &others);

        if !self.rows.all.is_empty() {
            let mut coupled = self.masses[0].clone();
            let (rates, velocities) = (self.constraint_rates(), self.vars(Kind::Velocity));
            for row in self.graph().jacobian(&rates, &velocities) {
                coupled.link(&Vec::from_iter(row.into_iter().map(|(column, _)| column)));
            }
            let first_slot = self.model.events.len() + self.branches.len();
            self.rows.place(&mut self.model, first_slot, &coupled);
        }
    }

    pub fn slots(&self) -> usize {
        let own_slots = self.rows.all.iter().filter(|row| row.law != Law::Contact).count();
        self.model.events.len() + self.branches.len() + own_slots
    }

    pub(super) fn has_kinks(&self) -> bool {
        self.branches.iter().any(|branch| branch.kink != Kink::None)
    }

    fn locked(&mut self, entries: &[Expr]) -> Vec<Expr> {
        let solved = self.solved(entries);
        branches::lock(&mut self.model, &self.branches, None, &solved)
    }

    fn by_slot(&self, name: &'static str, entries: impl IntoIterator<Item = (usize, Expr)>) -> Block {
        let mut all = vec![Expr::ZERO; self.slots()];
        entries.into_iter().for_each(|(slot, entry)| all[slot] = entry);
        Block::vector(name, all)
    }

    pub(super) fn surfaces(&mut self) -> Vec<Block> {
        let gaps: Vec<Expr> = self.model.events.iter().map(|event| event.gap).collect();
        let mut values = self.locked(&gaps);
        for run in self.branches.clone().chunk_by(|a, b| a.scenario == b.scenario) {
            let own: Vec<Expr> = run.iter().map(branches::Branch::value).collect();
            values.extend(branches::lock(&mut self.model, &self.branches, run[0].scenario, &own));
        }
        // A contact's guard must hold for a time. Any other is asked at one instant, where a tie counts.
        let guards: Vec<Expr> = self.model.events.iter().map(|event| event.guard).collect();
        let (locked, plain) = (self.locked(&guards), self.solved(&guards));
        let guards = self
            .rows
            .contacts
            .iter()
            .enumerate()
            .map(|(at, &is_contact)| if is_contact { locked[at] } else { plain[at] });
        vec![self.by_slot("values", values.into_iter().enumerate()), self.by_slot("guards", guards.enumerate())]
    }

    pub(super) fn locked_dynamics(&mut self) -> Vec<Block> {
        let accelerations = self.vars(Kind::Acceleration);
        let rates = self.model.rates.clone();
        let power = self.unsolved_power();
        vec![
            Block::vector("qdd", self.locked(&accelerations)),
            Block::vector("z_dot", self.locked(&rates)),
            Block::scalar("power", self.locked(&[power])[0]),
        ]
    }

    pub(super) fn locked_balance(&mut self) -> Vec<Block> {
        let momentum = self.momentum();
        let energy = self.energy();
        vec![Block::vector("momentum", self.locked(&momentum)), Block::scalar("energy", self.locked(&[energy])[0])]
    }

    pub(super) fn locked_control(&mut self, scenario: usize) -> Vec<Block> {
        let controls = self.model.scenarios[scenario].controls.clone();
        vec![Block::vector("inputs", branches::lock(&mut self.model, &self.branches, Some(scenario), &controls))]
    }

    pub(super) fn row_values(&mut self) -> Vec<Block> {
        let rows = self.rows.all.clone();
        let rates: Vec<Expr> = rows.iter().map(|row| row.rate).collect();
        let accelerations = self.model.chart.der(&mut self.model.graph, &rates);
        let drifts = self.graph().at_zero(&accelerations, Deps::ACCELERATION);
        let sliding = rows.iter().map(|row| row.sliding).collect();
        let holding = rows.iter().map(|row| row.holding).collect();
        let mut blocks = Vec::new();
        for (name, values) in [("rates", rates), ("drifts", drifts), ("sliding", sliding), ("holding", holding)] {
            let values = self.locked(&values);
            blocks.push(self.by_slot(name, rows.iter().map(|row| row.slot).zip(values)));
        }

        let mut places = vec![0; self.rows.order.len()];
        self.rows.order.iter().enumerate().for_each(|(place, &velocity)| places[velocity] = place);
        let mut entries = vec![Expr::ZERO; self.rows.entries()];
        for row in &rows {
            for &(velocity, entry) in &row.jacobian {
                entries[row.offset + places[velocity] - row.freedoms.start] = entry;
            }
        }
        blocks.push(Block::vector("jacobians", self.locked(&entries)));
        blocks
    }

    pub(super) fn restitutions(&self) -> Vec<Block> {
        vec![self.by_slot("restitutions", self.rows.all.iter().map(|row| (row.slot, row.restitution)))]
    }

    /// The change of q̇ by the impulse that the probe holds.
    pub(super) fn response(&mut self) -> Vec<Block> {
        let n = self.model.chart.nv;
        let mut side = self.graph().vars(Kind::Probe, n);
        side.resize(n + self.model.constraints.len(), Expr::ZERO);
        let change = self.solution().solver.solve(self.graph(), &side);
        vec![Block::vector("change", self.locked(&change[..n]))]
    }
}
