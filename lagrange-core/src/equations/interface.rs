//! What a program keeps of a model besides its functions.

use std::sync::Arc;

use super::Equations;
use super::skeleton::skeleton;
use crate::algebra::{Deps, Expr, Graph};
use crate::model::{Given, Level};
use crate::program::interface::{AssumedSign, Branch, Constraint, Drawing, Event, Interface, Output, Row, Scenario};
use crate::program::plan::Plan;

impl Equations {
    pub fn interface(&self) -> Arc<Interface> {
        self.interface.get_or_init(|| Arc::new(self.describe())).clone()
    }

    /// Gives a model without `draw` statements a drawing of itself.
    #[cfg(feature = "interpret")]
    pub fn sketch(&mut self) {
        self.model.sketch();
        self.interface.take();
    }

    fn holds(&self, entries: &[Expr], deps: Deps) -> bool {
        entries.iter().any(|&e| self.model.graph.holds(e, deps))
    }

    fn describe(&self) -> Interface {
        let model = &self.model;
        let residuals: Vec<Expr> = model.constraints.iter().map(|row| row.residual).collect();
        let motion = [&self.inertial, &self.forces, &model.rates, &residuals, &self.rows.formulas()];
        let holds_time = motion.into_iter().any(|entries| self.holds(entries, Deps::TIME));
        let is_timed = |scenario: &crate::model::Scenario| self.holds(&scenario.continuous_controls(), Deps::TIME);
        let gravity = model.graph.evaluate(&model.gravity, |_| 0.0);
        let contacts = model.events.iter().filter(|event| event.reaction.is_some()).map(|event| event.span);
        let frictions =
            model.frictions.iter().filter(|friction| !friction.is_in_smooth_part).map(|friction| friction.span);
        Interface {
            name: model.name.clone(),
            doc: model.doc.clone(),
            remarks: model.remarks.clone(),
            span: model.span,
            positions: model.chart.positions.clone(),
            velocities: model.chart.velocities.clone(),
            states: model.states.clone(),
            inputs: model.inputs.clone(),
            params: model.params.clone(),
            defaults: model.defaults.clone(),
            assumed_signs: (self.assumed_signs.iter())
                .map(|&(param, is_positive)| AssumedSign { param, is_positive })
                .collect(),
            free: model.chart.free.iter().map(|body| body.place.clone()).collect(),
            start: (!model.chart.start.is_empty()).then(|| {
                let mut graph = Graph::default();
                let q = model.chart.positions(&mut graph, |graph, symbol| graph.constant(model.chart.neutral(symbol)));
                graph.evaluate(&q, |_| 0.0)
            }),
            step: model.step,
            constraints: (model.constraints.iter())
                .map(|row| Constraint {
                    name: row.name.clone(),
                    holonomic: row.level == Level::Position,
                    is_driven: row.level == Level::Acceleration,
                    span: row.span,
                })
                .collect(),
            outputs: model.outputs.iter().map(|output| self.describe_output(output)).collect(),
            scenarios: model
                .scenarios
                .iter()
                .enumerate()
                .map(|(at, own)| describe_scenario(own, self.plans.get(at)))
                .collect(),
            derives: model.derives.iter().map(|&(derive, _)| derive).collect(),
            events: (0..model.events.len()).map(|at| self.describe_event(at)).collect(),
            branches: (self.branches.iter())
                .map(|branch| Branch {
                    is_floor: branch.is_floor(),
                    is_on_velocity: model.graph.holds(branch.value(), Deps::VELOCITY),
                    kink: branch.kink,
                    scenario: branch.scenario,
                    span: branch.span,
                })
                .collect(),
            rows: (self.rows.all.iter())
                .map(|row| Row { law: row.law, slot: row.slot, freedoms: row.freedoms.clone(), offset: row.offset })
                .collect(),
            row_order: Some(self.rows.order.clone()).filter(|order| !order.is_sorted()),
            scene: self.staging.as_ref().map(|staging| staging.scene.clone()),
            reactions: model.reactions.clone(),
            skeleton: skeleton(model),
            file_params: model.file_params.clone(),
            touching: contacts
                .chain(frictions.clone())
                .chain(model.collisions.iter().map(|own| own.span))
                .min_by_key(|span| span.file),
            drawings: (model.drawings.iter())
                .map(|drawing| Drawing {
                    shape: drawing.shape,
                    colour: drawing.colour.clone(),
                    planar: drawing.planar,
                    values: drawing.values.len(),
                })
                .collect(),
            up: std::array::from_fn(|axis| -gravity[axis]),
            has_dynamics: model.has_dynamics(),
            has_bodies: !model.bodies.is_empty(),
            has_inputs_in_energy: self.holds(&[self.lagrangian], Deps::INPUT),
            has_inputs_in_gravity: self.holds(&self.inertial, Deps::INPUT),
            frictions: frictions.collect(),
            holds_time,
            depends_on_time: holds_time || model.scenarios.iter().any(is_timed),
        }
    }

    fn describe_output(&self, output: &crate::model::Output) -> Output {
        // Accelerations depend on the inputs by their nature, whatever simplification makes of them.
        let solved = if self.count(crate::algebra::Kind::Input) > 0 { Deps::SOLVED } else { Deps::NONE };
        Output {
            name: output.name.clone(),
            doc: output.doc.clone(),
            unit: output.unit.clone(),
            shape: output.shape,
            takes_inputs: self.holds(&output.entries, Deps::INPUT | solved),
            is_solved: self.holds(&output.entries, Deps::SOLVED),
            reads_reactions: self.holds(&output.entries, Deps::REACTION),
        }
    }

    fn describe_event(&self, at: usize) -> Event {
        let event = &self.model.events[at];
        Event {
            name: event.name.clone(),
            span: event.span,
            both_ways: event.both_ways,
            is_guarded: event.is_guarded(),
            is_contact: self.rows.contacts[at],
            stops: event.stops,
            is_recorded: event.is_recorded,
            has_jumps: !event.jumps.is_empty(),
            has_own_jumps: !self.own_jumps(at).is_empty(),
        }
    }
}

fn describe_scenario(scenario: &crate::model::Scenario, plan: Option<&Option<Plan>>) -> Scenario {
    Scenario {
        name: scenario.name.clone(),
        doc: scenario.doc.clone(),
        span: scenario.span,
        guessed: (0..scenario.given.len()).filter(|&at| scenario.given[at] == Given::Guess).collect(),
        method: scenario.method,
        plan: plan.cloned().flatten(),
    }
}
