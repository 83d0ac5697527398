//! What a picture shows: plots above each other, over one axis.

use lagrange_loaded::internal::Bound;

use crate::run::{Columns, Panel};

/// The numbers that are kept of a run for its figure.
const MOST_NUMBERS: usize = 8_000_000;
const MOST_POINTS: usize = 500_000;

pub struct Axis {
    pub label: String,
    pub is_logarithmic: bool,
}

pub struct Curve {
    pub name: String,
    pub points: Vec<(f64, f64)>,
    /// Whether its points stand alone, since lines between them would be false.
    pub is_dotted: bool,
}

pub struct Plot {
    pub y: Axis,
    pub curves: Vec<Curve>,
}

pub struct Figure {
    pub title: String,
    pub x: Axis,
    pub plots: Vec<Plot>,
}

impl Axis {
    pub fn new(name: &str, unit: &str) -> Self {
        let label = if name.is_empty() || unit.is_empty() { [name, unit].concat() } else { format!("{name} ({unit})") };
        Self { label, is_logarithmic: false }
    }

    pub fn logarithmic(self) -> Self {
        Self { is_logarithmic: true, ..self }
    }
}

/// Some columns of a run, which are kept for its figure.
pub struct Trace {
    columns: Columns,
    x: usize,
    chosen: Vec<usize>,
    /// For each row, x and the chosen columns.
    numbers: Vec<f64>,
    pub is_dotted: bool,
}

impl Trace {
    /// With none `chosen`, it takes the state and the inputs.
    pub fn new(columns: &Columns, x: usize, chosen: Option<&[usize]>) -> Self {
        let is_usual = |&at: &usize| {
            matches!(
                columns.panels[at],
                Panel::Positions | Panel::Velocities | Panel::States | Panel::Inputs | Panel::Balance
            )
        };
        let mut chosen = chosen.map_or_else(|| (0..columns.names.len()).filter(is_usual).collect(), <[usize]>::to_vec);
        chosen.retain(|&at| at != x);
        Self { columns: columns.clone(), x, chosen, numbers: Vec::new(), is_dotted: false }
    }

    pub fn reads_reactions(&self) -> bool {
        self.chosen.iter().chain([&self.x]).any(|&at| self.columns.is_reaction(at))
    }

    /// The rows that it can hold.
    pub fn room(&self) -> usize {
        MOST_POINTS.min(MOST_NUMBERS / (self.chosen.len() + 1))
    }

    pub fn add(&mut self, row: &[f64]) {
        self.numbers.extend([&self.x].into_iter().chain(&self.chosen).map(|&at| row[at]));
    }

    /// One plot for each unit, and for each kind of column that has none. The energy's balance is too small to share one.
    pub fn figure(&self, title: String, bounds: &[Bound]) -> Figure {
        let Columns { names, units, panels, .. } = &self.columns;
        let kind =
            |at: usize| (&units[at], (units[at].is_empty() || panels[at] == Panel::Balance).then_some(panels[at]));
        let curve = |(place, &at): (usize, &usize)| {
            let points = self.numbers.chunks(self.chosen.len() + 1).map(|row| (row[0], row[place + 1])).collect();
            Curve { name: names[at].clone(), points, is_dotted: self.is_dotted }
        };
        let plot = |&first: &usize| {
            let mut curves =
                Vec::from_iter(self.chosen.iter().enumerate().filter(|(_, at)| kind(**at) == kind(first)).map(curve));
            let name = match panels[first] {
                _ if curves.len() == 1 => &names[first],
                _ if !units[first].is_empty() => "",
                Panel::Positions => "positions",
                Panel::Velocities => "velocities",
                Panel::States => "states",
                Panel::Inputs => "inputs",
                Panel::Forces => "forces",
                Panel::Grips => "grips",
                _ => names[first].split('[').next().unwrap_or_default(),
            };
            let is_here = |at: usize| self.x == 0 && self.chosen.contains(&at) && kind(at) == kind(first);
            curves.extend(bounds.iter().filter(|bound| bound.column.is_some_and(is_here)).map(|bound| Curve {
                name: bound.text.clone(),
                points: bound.points.iter().map(|&[t, value]| (t, value)).collect(),
                is_dotted: true,
            }));
            Plot { y: Axis::new(name, &units[first]), curves }
        };
        let firsts =
            self.chosen.iter().filter(|&&at| self.chosen.iter().find(|&&other| kind(other) == kind(at)) == Some(&at));
        Figure { title, x: Axis::new(&names[self.x], &units[self.x]), plots: firsts.map(plot).collect() }
    }
}
