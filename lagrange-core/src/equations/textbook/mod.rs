//! The forms in which a book gives the dynamics. They are for reading, so no function is generated from them.

mod cramer;
mod legendre;
mod rest;

pub use self::rest::Balance;
use super::Equations;
use super::euler_lagrange::graded_terms;
use super::solution::difference;
use super::symmetric::Symmetric;
use crate::algebra::{Deps, Expr, Graph, Kind, Op};
use crate::model::Energy;

/// Equal expressions, of which the shortest is shown.
pub type Routes = Vec<Expr>;

/// The terms on each side of an equation.
pub type Sides = [Vec<Expr>; 2];

/// [`graded_terms`], with a common factor that holds no velocity multiplied out.
fn opened_terms(graph: &mut Graph, energy: Expr) -> Vec<(Expr, Option<u32>)> {
    let mut terms = Vec::new();
    for (term, degree) in graded_terms(graph, energy) {
        let operands = graph.operands(term).to_vec();
        let moves = Vec::from_iter(operands.iter().map(|&operand| graph.holds(operand, Deps::VELOCITY)));
        let slot = match (degree, graph.op(term), &moves[..]) {
            (None, Op::Mul | Op::Div, [true, false]) => 0,
            (None, Op::Mul, [false, true]) => 1,
            _ => {
                terms.push((term, degree));
                continue;
            }
        };
        for (inner, degree) in opened_terms(graph, operands[slot]) {
            let mut operands = operands.clone();
            operands[slot] = inner;
            terms.push((graph.rebuild(term.node(), &operands).signed_as(term), degree));
        }
    }
    terms
}

impl Equations {
    /// T, V and L. Of a stated L, the terms without velocities are taken for −V.
    pub fn energies(&mut self) -> [Expr; 3] {
        let graph = &mut self.model.graph;
        let [mut kinetic, mut work] = self.tree.energies(graph);
        for &(kind, energy) in &self.model.energies {
            let terms = if kind == Energy::Lagrangian { opened_terms(graph, energy) } else { vec![(energy, None)] };
            for (term, degree) in terms.into_iter().rev() {
                match (kind, degree) {
                    (Energy::Potential, _) => work = graph.sub(work, term),
                    (_, Some(0)) => work = graph.add(work, term),
                    _ => kinetic = graph.add(kinetic, term),
                }
            }
        }
        [kinetic, -work, self.lagrangian]
    }

    /// Whether q̇·∂L/∂q̇ − L is other than T + V, as in a frame that turns. Books then call it Jacobi's integral.
    pub fn has_jacobi_integral(&mut self) -> bool {
        let [kinetic, ..] = self.energies();
        let at_rest = self.graph().at_zero(&[kinetic], Deps::VELOCITY)[0];
        let slopes = self.model.chart.pull_back(&mut self.model.graph, &[(at_rest, Expr::ONE)]);
        self.are_not_zero(&slopes)
    }

    /// d/dt ∂L/∂q̇ − ∂L/∂q = Q + Aᵀλ, for each velocity.
    pub fn lagranges_equations(&mut self) -> Vec<Sides> {
        let [velocities, accelerations] = [Kind::Velocity, Kind::Acceleration].map(|kind| self.vars(kind));
        let reactions = self.constraint_forces();
        let parts = self.has_manipulator_form().then(|| self.manipulator());
        let graph = &mut self.model.graph;
        let biases = graph.at_zero(&self.inertial, Deps::ACCELERATION);
        let equation = |i: usize| {
            let mut left =
                Vec::from_iter(self.masses[0].rows[i].iter().map(|(&j, &mass)| graph.mul(mass, accelerations[j])));
            match &parts {
                Some((coriolis, gravity)) => left.extend([graph.dot(&coriolis[i], &velocities), gravity[i]]),
                None => left.push(biases[i]),
            }
            [left, vec![self.forces[i], reactions[i]]]
        };
        (0..velocities.len()).map(equation).collect()
    }

    /// That of W q̈ − Aᵀλ = RHS and −A q̈ = γ.
    fn bordered_matrix(&mut self) -> Symmetric {
        let n = self.model.chart.nv;
        let mut matrix = self.masses[0].clone();
        for (at, row) in self.constraint_rows().into_iter().enumerate() {
            matrix.rows.push(Default::default());
            row.into_iter().enumerate().for_each(|(column, entry)| matrix.set(n + at, column, -entry));
        }
        matrix
    }

    /// Whether q̈ and λ follow from a state.
    pub fn is_solvable(&mut self) -> bool {
        let entries = self.bordered_matrix().dense();
        !rest::is_singular(&self.model, &entries)
    }

    /// q̈ and λ, and the entries of each output with those in it. `None` if too many unknowns are coupled.
    pub fn solved_in_symbols(&mut self) -> Option<(Vec<Expr>, Vec<Vec<Expr>>)> {
        let matrix = self.bordered_matrix();
        let sides = [self.right_hand_sides().swap_remove(0), self.constraint_accelerations()].concat();
        let sides = self.graph().at_zero(&sides, Deps::ACCELERATION);
        let unknowns = cramer::solve(self.graph(), &matrix, &sides)?;
        let outputs =
            self.model.outputs.clone().into_iter().map(|output| self.at(&output.entries, &unknowns)).collect();
        Some((unknowns, outputs))
    }

    /// W q̈ − RHS − Aᵀλ
    fn whole_residual(&mut self) -> Vec<Expr> {
        let residual = self.residuals(Deps::NONE).swap_remove(0);
        let reactions = self.constraint_forces();
        difference(self.graph(), &residual, &reactions)
    }

    /// Unlike `!vanish`, this is false where nothing can be told.
    pub(super) fn are_not_zero(&self, entries: &[Expr]) -> bool {
        !self.vanish(entries) && rest::are_finite(&self.model, entries)
    }

    /// Whether `entries` are zero at some states that are nothing special, with params that are nothing special either.
    fn vanish(&self, entries: &[Expr]) -> bool {
        rest::are_zero(&self.model, entries, false)
    }
}
