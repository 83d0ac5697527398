//! What can be recorded of a moment of a run, and under which names.

use anyhow::Result;
use lagrange_loaded::Mechanism;
use lagrange_loaded::internal::{Interface, Kind, Role, Shape, State, Vector, find};
use lagrange_runtime::Dynamics;

/// Columns that belong in one plot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Panel {
    Time,
    Positions,
    Velocities,
    States,
    Inputs,
    Output(usize),
    Energy,
    Work,
    Balance,
}

impl Panel {
    /// The word that selects all its columns.
    fn word(self) -> Option<&'static str> {
        Some(match self {
            Self::Positions => "q",
            Self::Velocities => "qd",
            Self::States => "z",
            Self::Inputs => "u",
            Self::Output(_) => "outputs",
            _ => return None,
        })
    }
}

#[derive(Clone)]
pub struct Columns {
    pub names: Vec<String>,
    pub panels: Vec<Panel>,
    outputs: Vec<Shape>,
    has_dynamics: bool,
}

impl Columns {
    pub fn new(model: &Interface) -> Self {
        let kinds = [
            (Kind::Position, Panel::Positions),
            (Kind::Velocity, Panel::Velocities),
            (Kind::State, Panel::States),
            (Kind::Input, Panel::Inputs),
        ];
        let mut all: Vec<(String, Panel)> = vec![("t".into(), Panel::Time)];
        for (kind, panel) in kinds {
            all.extend(model.names(kind).into_iter().map(|name| (name, panel)));
        }
        for (at, output) in model.outputs.iter().enumerate() {
            let entry = |entry: usize| match output.shape {
                Shape::Scalar => output.name.clone(),
                Shape::Vector(_) => format!("{}[{entry}]", output.name),
                Shape::Matrix(_, width) => format!("{}[{}][{}]", output.name, entry / width, entry % width),
            };
            all.extend((0..output.shape.size()).map(|index| (entry(index), Panel::Output(at))));
        }
        if model.has_dynamics {
            all.extend(
                [("energy", Panel::Energy), ("work", Panel::Work), ("energy_balance", Panel::Balance)]
                    .map(|(name, panel)| (name.into(), panel)),
            );
        }
        let (mut names, panels): (Vec<String>, Vec<Panel>) = all.into_iter().unzip();
        // Outputs have names of their own, and a joint may be called `t`. The later name gives way.
        let mut taken = std::collections::BTreeSet::new();
        for name in &mut names {
            while !taken.insert(name.clone()) {
                name.push('_');
            }
        }
        Self {
            names,
            panels,
            outputs: model.outputs.iter().map(|output| output.shape).collect(),
            has_dynamics: model.has_dynamics,
        }
    }

    pub fn of(&self, panel: Panel) -> Vec<usize> {
        (0..self.panels.len()).filter(|&at| self.panels[at] == panel).collect()
    }

    /// The columns with these names, or the usual ones.
    pub fn select(&self, wanted: &[String]) -> Result<Vec<usize>> {
        if wanted.is_empty() {
            return Ok((0..self.names.len())
                .filter(|&at| !matches!(self.panels[at], Panel::Work | Panel::Balance))
                .collect());
        }
        let named = |name: &String| {
            let group: Vec<usize> =
                (0..self.names.len()).filter(|&at| self.panels[at].word() == Some(name.trim())).collect();
            find(&self.names, name.trim(), "column")
                .or_else(|error| if group.is_empty() { Err(error) } else { Ok(group) })
        };
        Ok(wanted.iter().map(named).collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// All columns. `first_energy` is filled by the first row.
    pub fn row(
        &self,
        model: &Mechanism,
        (state, u, work): (&State, &Vector, f64),
        first_energy: &mut Option<f64>,
    ) -> Vec<f64> {
        // 3 × 0.1 should read 0.3.
        let short = (state.t * 1e9).round() / 1e9;
        let t = if (short - state.t).abs() <= 4.0 * f64::EPSILON * state.t.abs() { short } else { state.t };
        let mut row = [&[t], state.q.as_slice(), state.qd.as_slice(), state.z.as_slice(), u.as_slice()].concat();
        for (at, shape) in self.outputs.iter().enumerate() {
            let value = model.values(Role::Output(at), state, u);
            let (height, width) = shape.dimensions();
            row.extend((0..height * width).map(|entry| value[entry % width * height + entry / width]));
        }
        if self.has_dynamics {
            let energy = model.energy(state, u);
            row.extend([energy, work, energy - *first_energy.get_or_insert(energy) - work]);
        }
        row
    }
}
