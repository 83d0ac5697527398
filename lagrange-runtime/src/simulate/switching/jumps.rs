//! The first part of an instant: the branches flip, or the inputs jump.

use super::instant::Instant;
use super::modes;
use crate::model::dense::{gemv, largest};
use crate::model::switches::Kink;
use crate::simulate::contact::Moment;
use crate::simulate::failure::Cause;
use crate::simulate::manifold;
use crate::simulate::slots::Slots;
use crate::simulate::system::System;
use crate::{Dense, Dynamics, Float, Real, StateOf};

impl<M: Dynamics<T: Float>> Instant<'_, '_, M> {
    /// Flips the branches or renews the inputs, and brings the state onto its constraints and rows.
    pub(super) fn switch_modes(&mut self, renews: bool) -> Result<(), Cause> {
        let model = self.system.model;
        let old_modes = self.system.branches.modes.clone();
        let old_u = self.system.input(&self.state);
        if renews {
            self.system.inputs.renew(&self.state);
        } else if self.system.branches.is_locked {
            modes::flip(self.system, &self.run.watches, &self.state, &self.values);
        }
        self.follow();

        let mut old_state = self.state.clone();
        match modes::kink(self.system, &old_modes) {
            Some((branch, kink)) => self.pass_kink(branch, kink, &old_modes, &old_u)?,
            None => {
                manifold::project(model, &mut self.state);
                old_state = self.state.clone();
            }
        }

        let crossed = self.run.watches.each.iter().enumerate().filter(|(_, watch)| watch.has_crossed);
        crossed.for_each(|(slot, _)| self.system.contacts.arrive(slot));
        if self.system.contacts.any_acts() && (renews || old_modes != self.system.branches.modes) {
            self.let_go(&Moment { model, u: &old_u, modes: &old_modes }, &old_state);
        }
        Ok(())
    }

    /// Frees each row whose gap or rate has jumped since the `old` moment, so that it is not taken for drift.
    fn let_go(&mut self, old: &Moment<M>, old_state: &StateOf<M>) {
        let old_gaps = old.model.surfaces(old_state, old.u, old.modes).0;
        let old_rates = old.model.row_values(old_state, old.u, old.modes).rates;
        let gaps = self.system.surfaces(&self.state).0;
        let mut has_jumped = Slots::<M, _>::new(gaps.flat().len(), false);
        for slot in 0..old.model.events().len() {
            has_jumped[slot] = (gaps.flat()[slot] - old_gaps.flat()[slot]).abs() > self.touching(slot);
        }
        let u = self.system.input(&self.state);
        let System { model, branches, contacts, sizes, .. } = &mut *self.system;
        let moment = Moment { model: *model, u: &u, modes: &branches.modes };
        contacts.let_go(&moment, &self.state, sizes, &old_rates, &has_jumped);
    }

    /// A kink in time keeps the momentum, and does work. One at a place would keep the energy, by an
    /// impulse that is not known here.
    fn pass_kink(&mut self, branch: usize, kink: Kink, old_modes: &M::E, u: &M::U) -> Result<(), Cause> {
        let model = self.system.model;
        let (momentum, energy) = model.locked_balance(&self.state, u, old_modes);
        // The instant began from the model's own energy, which is that of the new side already.
        self.offset = self.offset + model.energy(&self.state, u) - energy;
        if kink == Kink::Timed {
            modes::keep_momentum(self.system, &mut self.state, &momentum)?;
            manifold::project(model, &mut self.state);
            return Ok(());
        }
        manifold::project(model, &mut self.state);
        let (new_momentum, new_energy) = model.locked_balance(&self.state, u, &self.system.branches.modes);
        let speeds = &self.system.sizes.flat()[model.layout().positions..][..momentum.flat().len()];
        let mut momenta = M::V::zeroed(speeds.len(), 1);
        gemv(momenta.flat_mut(), M::T::lit(1.0), model.get_W(&self.state).flat(), speeds);
        let scale = largest(momenta.flat());
        modes::doubt_jump(branch, momentum.flat(), new_momentum.flat(), scale, self.doubts);
        modes::doubt_jump(branch, &[energy], &[new_energy], scale * largest(speeds), self.doubts);
        self.offset = self.offset + energy - new_energy;
        Ok(())
    }
}
