//! What each part of `show` holds.

use super::document::{Author, Format, Item, Section};
use super::formula::Formula;
use super::latex;
use super::short::Shortener;
use crate::algebra::{Deps, Expr, Kind, Map, Symbol};
use crate::equations::Equations;
use crate::equations::textbook::{Balance, Routes};
use crate::program::{Role, Shape};

pub enum Part {
    /// W, RHS and all else that generated code computes.
    Derived,
    Energies,
    Equations,
    Solved,
    Hamiltonian,
    /// In these coordinates.
    Routhian(Vec<usize>),
    /// With these values of variables.
    About(Map<Symbol, Expr>),
}

/// Why a part cannot be shown, and what can be done.
pub struct Refusal(pub String, pub &'static str);

type Sections = Result<Vec<Section<Routes>>, Refusal>;

const ZEROS: &str = "Entries that are left out are zero.";

fn each(entries: &[Expr]) -> Vec<Routes> {
    entries.iter().map(|&entry| vec![entry]).collect()
}

fn array(name: &str, shape: Shape, entries: &[Expr]) -> Item<Routes> {
    Item::array(Author::Book, name, shape, each(entries))
}

fn named(names: impl IntoIterator<Item = String>, entries: Vec<Routes>) -> Vec<Item<Routes>> {
    names.into_iter().zip(entries).map(|(name, entry)| Item::scalar(Author::User, &name, entry)).collect()
}

fn unreadable() -> Refusal {
    Refusal(
        "these formulas would be too long to be readable".into(),
        "`--equations` prints them unsolved, and `eval` gives numbers",
    )
}

/// The equations of a model, with the names of its momenta.
struct Book<'a> {
    equations: &'a mut Equations,
    momenta: Vec<String>,
}

impl Book<'_> {
    fn result(&mut self, role: Role) -> Item<Routes> {
        let signature = role.signature(&self.equations.interface());
        let entries = self.equations.routes(role).swap_remove(0).swap_remove(0);
        let mut item = array(&signature.symbol.unwrap_or_default(), signature.results[0].shape, &entries);
        if let Item::Array(array) = &mut item {
            array.is_symmetric = role == Role::MassMatrix;
        }
        item
    }

    fn unsolved(&self) -> Option<&'static str> {
        let model = &self.equations.model;
        let has_more = model.events.iter().any(|event| !event.jumps.is_empty())
            || !model.collisions.is_empty()
            || model.frictions.iter().any(|friction| !friction.is_in_smooth_part);
        has_more.then_some("A run adds the forces of contact and dry friction, and the jumps of events.")
    }

    fn constraints(&self) -> Item<Routes> {
        let residuals = Vec::from_iter(self.equations.model.constraints.iter().map(|row| row.residual));
        array("c", Shape::Vector(residuals.len()), &residuals)
    }

    fn states(&self) -> Section<Routes> {
        let model = &self.equations.model;
        Section::new(
            "The first-order states",
            named(model.states.iter().flat_map(|group| group.rate().names()), each(&model.rates)),
        )
    }

    fn derived(&mut self) -> Vec<Section<Routes>> {
        let [n, m] = [Kind::Velocity, Kind::Multiplier].map(|kind| self.equations.count(kind));
        let mut sections = Vec::new();
        if self.equations.model.has_dynamics() {
            let (text, latex) = if m > 0 { (" + transpose(A) * lambda", " + A^\\top \\lambda") } else { ("", "") };
            sections.push(Section::under_formula(
                &format!("W * qdd = RHS{text}, with W symmetric"),
                &format!("W \\ddot q = \\mathrm{{RHS}}{latex}, \\quad W = W^\\top"),
                [self.result(Role::MassMatrix), self.result(Role::Rhs)],
            ));
            if m > 0 {
                let rows = self.equations.constraint_rows();
                let by_columns = Vec::from_iter((0..n * m).map(|at| rows[at % m][at / m]));
                let items = [self.constraints(), array("A", Shape::Matrix(m, n), &by_columns)];
                sections.push(Section::new("The constraints c = 0, and their rows A", items));
            }
            if self.equations.has_manipulator_form() {
                sections.push(Section::under_formula(
                    &format!("M * qdd + C * qd + G = Q{text}, with M = W"),
                    &format!("M \\ddot q + C \\dot q + G = Q{latex}, \\quad M = W"),
                    [
                        self.result(Role::Coriolis),
                        self.result(Role::Gravity),
                        array("Q", Shape::Vector(n), &self.equations.forces),
                    ],
                ));
            }
            sections.push(Section::new("The energy", [self.result(Role::Energy)]));
        }
        let outputs = self.equations.model.outputs.iter();
        let outputs =
            outputs.map(|output| Item::array(Author::User, &output.name, output.shape, each(&output.entries)));
        sections.extend([self.states(), Section::new("The outputs", outputs)]);
        sections
    }

    fn energies(&mut self) -> Vec<Section<Routes>> {
        let [kinetic, potential, whole] = self.equations.energies();
        let parts = self.equations.model.graph.sub(kinetic, potential);
        let items = [("T", vec![kinetic]), ("V", vec![potential]), ("L", vec![parts, whole])];
        vec![Section::new("The energies", items.map(|(name, routes)| Item::scalar(Author::Book, name, routes)))]
    }

    fn lagranges_equations(&mut self) -> Vec<Section<Routes>> {
        let equations =
            self.equations.lagranges_equations().into_iter().map(|sides| Item::Equation(sides.map(|side| each(&side))));
        let constraints =
            self.equations.model.constraints.iter().map(|row| Item::Equation([each(&[row.residual]), Vec::new()]));
        vec![
            Section::new("Lagrange's equations", equations).noting(self.unsolved()),
            Section::new("The constraints", constraints),
            self.states(),
        ]
    }

    fn solved(&mut self) -> Sections {
        if !self.equations.is_solvable() {
            let message =
                "these equations have no single solution: a constraint is redundant, or some motion has no mass";
            return Err(Refusal(message.into(), "`check` names the redundant rows; `--equations` prints all unsolved"));
        }
        let (unknowns, outputs) = self.equations.solved_in_symbols().ok_or_else(unreadable)?;
        let model = &self.equations.model;
        let (accelerations, multipliers) = unknowns.split_at(model.chart.nv);
        let outputs = model.outputs.iter().zip(outputs);
        let outputs =
            outputs.filter(|(output, _)| output.entries.iter().any(|&entry| model.graph.holds(entry, Deps::SOLVED)));
        let outputs =
            outputs.map(|(output, entries)| Item::array(Author::User, &output.name, output.shape, each(&entries)));
        Ok(vec![
            Section::new("The accelerations", named(model.names(Kind::Acceleration), each(accelerations)))
                .noting(self.unsolved()),
            Section::new("The multipliers", named(model.names(Kind::Multiplier), each(multipliers))),
            Section::new("The outputs that use them", outputs),
        ])
    }

    fn momenta(&mut self, chosen: &[usize]) -> Result<Section<Routes>, Refusal> {
        if !self.equations.model.chart.free.is_empty() {
            let message = "the velocities of a free body or a ball joint are no rates of coordinates, so they have no canonical momenta";
            return Err(Refusal(
                message.into(),
                "give it angles as coordinates, as in `rot_z(phi) * rot_x(theta) * rot_z(psi)`",
            ));
        }
        let all = self.equations.routes(Role::Momentum).swap_remove(0).swap_remove(0);
        let items = chosen.iter().map(|&at| Item::scalar(Author::User, &self.momenta[at], vec![all[at]]));
        Ok(Section::new("The momenta", items))
    }

    fn hamiltonian(&mut self) -> Sections {
        let all = Vec::from_iter(0..self.equations.count(Kind::Velocity));
        let momenta = self.momenta(&all)?;
        if !self.equations.has_transform(&all) {
            let energy = self.equations.routes(Role::Energy).swap_remove(0).swap_remove(0);
            let note = "It stays in the velocities, since no linear system gives them from the momenta.";
            return Ok(vec![
                momenta,
                Section::new("The Hamiltonian", [Item::scalar(Author::Book, "H", energy)]).noting([note]),
            ]);
        }
        let transform = self.equations.transform(&all).ok_or_else(unreadable)?;
        let stems = self.momenta.iter().map(|name| name.split_at(name.find('[').unwrap_or(name.len())));
        let rates = Vec::from_iter(stems.map(|(stem, index)| format!("{stem}_dot{index}")));
        let mut items = named(self.equations.model.names(Kind::Velocity), each(&transform.velocities));
        items.extend(named(rates, self.equations.momentum_rates(&transform)));
        Ok(vec![
            momenta,
            Section::new("The Hamiltonian", [Item::scalar(Author::Book, "H", transform.function)]),
            Section::new("Hamilton's equations", items).noting(self.unsolved()),
        ])
    }

    fn routhian(&mut self, chosen: &[usize]) -> Sections {
        let mut momenta = self.momenta(chosen)?;
        let names = self.equations.model.names(Kind::Position);
        for &at in chosen {
            let (is_cyclic, is_conserved) = self.equations.cyclicity(at);
            if !is_cyclic {
                return Err(Refusal(
                    format!("`{}` is not cyclic: L depends on it", names[at]),
                    "`check` lists the momenta that are conserved",
                ));
            }
            if !is_conserved {
                momenta.notes = vec!["A force or a constraint acts on these coordinates, so their momenta change."];
            }
        }
        if !self.equations.has_transform(chosen) {
            return Err(Refusal(
                "no linear system gives these velocities from their momenta".into(),
                "that needs an L which is quadratic in them",
            ));
        }
        let transform = self.equations.transform(chosen).ok_or_else(unreadable)?;
        let potential = self.equations.model.graph.at_zero(&transform.function, Deps::VELOCITY);
        let routhian = transform.function.iter().map(|&route| -route).collect();
        let items = [Item::scalar(Author::Book, "R", routhian), Item::scalar(Author::Book, "V_eff", potential)];
        let heading = ("The Routhian R = L - sum(p * qd), and the effective potential", "R = L - \\sum p \\, \\dot q");
        Ok(vec![momenta, Section::under_formula(heading.0, heading.1, items)])
    }

    fn about(&mut self, given: &Map<Symbol, Expr>) -> Sections {
        let [n, m] = [Kind::Velocity, Kind::Multiplier].map(|kind| self.equations.count(kind));
        let rest = self.equations.about(given);
        if !rest.is_finite {
            return Err(Refusal(
                "the equations have no value there".into(),
                "what is not given is zero; give each coordinate, as in `r=l,phi=0`",
            ));
        }
        let has_states = self.equations.count(Kind::State) > 0;
        let is_driven = self.equations.model.constraints.iter().any(|row| !row.if_driven().is_zero());
        let matrices = ["M", "D", "G", "K"]
            .into_iter()
            .zip(&rest.matrices)
            .map(|(name, entries)| array(name, Shape::Matrix(n, n), entries));
        let (text, latex) = if m > 0 {
            ("transpose(A) * dlambda, with A * dq = 0", "A^\\top \\delta\\lambda, \\quad A \\, \\delta q = 0")
        } else {
            ("0", "0")
        };
        let mut sections = vec![
            Section::under_formula(
                &format!("M * dqdd + (D + G) * dqd + K * dq = {text}"),
                &format!("M \\, \\delta\\ddot q + (D + G) \\, \\delta\\dot q + K \\, \\delta q = {latex}"),
                matrices.chain((m > 0).then(|| array("A", Shape::Matrix(m, n), &rest.rows))),
            )
            .noting(["D is the damping and G the gyroscopic matrix."])
            .noting(has_states.then_some("The first-order states are held still. `linearize` has their motion too."))
            .noting(
                is_driven.then_some("For a constraint on accelerations, A applies to those, and the drive is held."),
            )
            .noting(self.unsolved()),
        ];
        let heading = match rest.balance {
            Balance::Always => return Ok(sections),
            Balance::AtDefaults => "This is a rest only where these vanish, as they do at the defaults",
            Balance::Never if m > 0 => "This is no rest unless the multipliers make these vanish",
            Balance::Never => "This is no rest, and no equilibrium: these forces are left",
        };
        sections.push(Section::new(
            heading,
            [array("F", Shape::Vector(n), &rest.forces), array("c", Shape::Vector(m), &rest.residuals)],
        ));
        Ok(sections)
    }
}

/// `p_x` for each coordinate, unless the model has that name.
fn momentum_names(equations: &Equations) -> Vec<String> {
    let mut namer = super::Writer::new(&equations.model).namer;
    equations.model.names(Kind::Position).iter().map(|name| namer.unique(&format!("p_{name}"))).collect()
}

pub fn show(equations: &mut Equations, parts: &[Part], format: Format) -> Result<String, Refusal> {
    let mut book = Book { momenta: momentum_names(equations), equations };
    let mut sections = Vec::new();
    for part in parts {
        if !matches!(part, Part::Derived) && !book.equations.model.has_dynamics() {
            return Err(Refusal(
                "this needs dynamics, but the model has no energy".into(),
                "add a `kinetic` or `lagrangian` statement, or a body",
            ));
        }
        let own = match part {
            Part::Derived => book.derived(),
            Part::Energies => book.energies(),
            Part::Equations => book.lagranges_equations(),
            Part::Solved => book.solved()?,
            Part::Hamiltonian => book.hamiltonian()?,
            Part::Routhian(chosen) => book.routhian(chosen)?,
            Part::About(given) => book.about(given)?,
        };
        sections.extend(own.into_iter().filter(|section| !section.items.is_empty()).map(|section| (part, section)));
    }
    let model = &book.equations.model;
    let mut shortener = Shortener::new(model);
    shortener.writer.names.insert(Kind::Probe, book.momenta);
    let written = |(part, section): (&Part, Section<Routes>)| match section.shortened(&mut shortener) {
        Err(_) if matches!(part, Part::Solved) => Err(unreadable()),
        shortened => Ok(shortened.unwrap_or_else(|section| section.in_parts(&mut shortener))),
    };
    let sections = sections.into_iter().map(written).collect::<Result<Vec<_>, _>>()?;

    let has_order = parts.iter().any(|part| matches!(part, Part::Derived | Part::About(_)));
    let order = has_order.then(|| {
        [Kind::Position, Kind::Velocity].map(|kind| Vec::from_iter(model.names(kind).into_iter().map(Formula::Name)))
    });
    if format == Format::Latex {
        return Ok(latex::document(&shortener.writer, order, &sections));
    }
    let head = order.map(|lists| {
        let [q, qd] = lists.map(|names| Vec::from_iter(names.iter().map(Formula::to_string)).join(", "));
        format!("// q = [{q}]\n// qd = [{qd}]\n// {ZEROS}\n")
    });
    Ok(Vec::from_iter(head.into_iter().chain(sections.iter().map(Section::text))).join("\n"))
}
