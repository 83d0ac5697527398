//! Equations in, text or LaTeX out. The text is in the syntax of a model, so it can be pasted into
//! one, or into an algebra system.

mod formula;
mod trigonometry;
mod writer;

pub use self::formula::Format;
use self::formula::{Formula, name_text};
pub use self::writer::Writer;
use crate::algebra::{Expr, Kind};
use crate::equations::Equations;
use crate::program::{Role, Shape};

/// Some equations under a heading, which is given in both formats.
struct Section {
    heading: [String; 2],
    lines: Vec<(String, Expr)>,
}

fn section(text: &str, latex: &str, lines: impl IntoIterator<Item = (String, Expr)>) -> Section {
    Section { heading: [text.into(), latex.into()], lines: lines.into_iter().collect() }
}

/// The entries of a list by columns, row by row, each with its label.
pub fn labelled(name: &str, shape: Shape, entries: &[Expr]) -> Vec<(String, Expr)> {
    let (rows, columns) = shape.dimensions();
    let label = |i, j| match shape {
        Shape::Scalar => name.into(),
        Shape::Vector(_) => format!("{name}[{i}]"),
        Shape::Matrix(..) => format!("{name}[{i}][{j}]"),
    };
    let places = (0..rows * columns).map(|at| (at / columns, at % columns));
    places.map(|(i, j)| (label(i, j), entries[j * rows + i])).collect()
}

fn sections(equations: &mut Equations) -> Vec<Section> {
    let n = equations.count(Kind::Velocity);
    let m = equations.count(Kind::Multiplier);
    let mut sections = Vec::new();
    let result = |equations: &mut Equations, role: Role| {
        let signature = role.signature(&equations.interface());
        let entries = equations.routes(role).swap_remove(0).swap_remove(0);
        labelled(&signature.symbol.unwrap_or_default(), signature.results[0].shape, &entries)
    };
    if equations.model.has_dynamics() {
        let (text, latex) = if m > 0 { (" + transpose(A) * lambda", " + A^\\top \\lambda") } else { ("", "") };
        let mass = result(equations, Role::MassMatrix).into_iter().enumerate();
        let upper = mass.filter(|(at, _)| at / n <= at % n).map(|(_, line)| line).collect();
        let lines = [upper, result(equations, Role::Rhs)].concat();
        sections.push(section(
            &format!("W * qdd = RHS{text}, with W symmetric"),
            &format!("W \\ddot q = \\mathrm{{RHS}}{latex}, \\quad W = W^\\top"),
            lines,
        ));
        if m > 0 {
            let residuals: Vec<Expr> = equations.model.constraints.iter().map(|row| row.residual).collect();
            let rows = equations.constraint_rows();
            let by_columns: Vec<Expr> = (0..n * m).map(|at| rows[at % m][at / m]).collect();
            let lines =
                [labelled("c", Shape::Vector(m), &residuals), labelled("A", Shape::Matrix(m, n), &by_columns)].concat();
            sections.push(section("The constraints c = 0, and their rows A", "c = 0", lines));
        }
        if equations.has_manipulator_form() {
            let forces = labelled("Q", Shape::Vector(n), &equations.forces);
            let lines = [result(equations, Role::Coriolis), result(equations, Role::Gravity), forces].concat();
            sections.push(section(
                &format!("M * qdd + C * qd + G = Q{text}, with M = W"),
                &format!("M \\ddot q + C \\dot q + G = Q{latex}, \\quad M = W"),
                lines,
            ));
        }
        sections.push(section("The energy", "\\text{The energy}", result(equations, Role::Energy)));
    }
    let model = &equations.model;
    let rates = model.states.iter().flat_map(|group| group.rate().names()).zip(model.rates.iter().copied());
    sections.push(section("The first-order states", "\\text{The first-order states}", rates));
    sections.push(section(
        "The outputs",
        "\\text{The outputs}",
        model.outputs.iter().flat_map(|output| labelled(&output.name, output.shape, &output.entries)),
    ));
    sections
}

/// The derived equations.
pub fn show(equations: &mut Equations, format: Format) -> String {
    let sections = sections(equations);
    let mut writer = Writer::new(&equations.model);
    let list =
        |kind| equations.model.names(kind).iter().map(|name| name_text(name, format)).collect::<Vec<_>>().join(", ");
    let mut text = match format {
        Format::Text => format!(
            "// q = [{}]\n// qd = [{}]\n// Entries that are left out are zero.\n",
            list(Kind::Position),
            list(Kind::Velocity)
        ),
        Format::Latex => format!(
            "% Needs amsmath. Entries that are left out are zero.\n\\[ q = ({}), \\quad \\dot q = ({}) \\]\n",
            list(Kind::Position),
            list(Kind::Velocity)
        ),
    };
    for Section { heading, lines } in sections.into_iter().filter(|section| !section.lines.is_empty()) {
        let (labels, entries): (Vec<String>, Vec<Expr>) = lines.into_iter().unzip();
        let known = writer.definitions.len();
        let formulas = writer.formulas(&entries);
        let is_shown =
            |(label, formula): &(String, Formula)| !label.ends_with(']') || !matches!(formula, Formula::Number(0.0));
        let lines =
            writer.definitions[known..].iter().cloned().chain(labels.into_iter().zip(formulas).filter(is_shown));
        let lines = lines.map(|(label, formula)| (name_text(&label, format), formula.spell(format)));
        text += &match format {
            Format::Text => format!(
                "\n// {}\n{}",
                heading[0],
                lines.map(|(label, value)| format!("{label} = {value}\n")).collect::<String>()
            ),
            Format::Latex => {
                let rows: Vec<String> = lines.map(|(label, value)| format!("{label} &= {value}")).collect();
                format!("\n\\[ {} \\]\n\\begin{{align*}}\n{}\n\\end{{align*}}\n", heading[1], rows.join(" \\\\\n"))
            }
        };
    }
    text
}
