//! A run as one HTML file. Every frame is computed here; the script only draws.

use lagrange_loaded::internal::{Bound, Interface, Kind};
use serde_json::{Value, json};

use super::Recording;
use super::values::rounded;
use crate::run::Panel;

const TEMPLATE: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
const SCRIPTS: [&str; 5] = [
    include_str!("page/canvas.js"),
    include_str!("page/scene.js"),
    include_str!("page/painter.js"),
    include_str!("page/charts.js"),
    include_str!("page/player.js"),
];
/// Digits that are kept: finer than a screen, and a third of the bytes.
const DIGITS: usize = 6;

/// The values over time, or just one if they are all the same.
fn series(values: impl Iterator<Item = f64>, digits: usize) -> Value {
    let values: Vec<f64> = values.map(|value| rounded(value, digits)).collect();
    json!(if values.iter().all(|&value| value == values[0]) { &values[..1] } else { &values })
}

/// What is known of a run besides its rows.
#[derive(Clone, Default)]
pub struct Story {
    pub caption: String,
    pub bounds: Vec<Bound>,
}

impl From<String> for Story {
    fn from(caption: String) -> Self {
        Self { caption, ..Self::default() }
    }
}

/// The page, with its animation and its plots.
pub fn html(model: &Interface, recording: &Recording, story: &Story) -> String {
    let columns = &recording.columns;
    let velocities = model.count(Kind::Velocity);
    let mut first = 0;
    let drawings = model.drawings.iter().map(|drawing| {
        let places = first..first + drawing.values;
        first = places.end;
        let values: Vec<Value> =
            places.map(|at| series(recording.frames.iter().map(|frame| frame.drawn[at]), DIGITS)).collect();
        json!({"shape": drawing.shape, "colour": drawing.colour, "values": values})
    });
    let curve = |at: usize| json!({"name": columns.names[at], "values": series(recording.column(at), DIGITS + 2)});
    let panel = |title: &str, panels: &[Panel]| json!({"title": title, "curves": panels.iter().flat_map(|&panel| columns.of(panel)).map(curve).collect::<Value>()});
    let mut panels = vec![
        panel("Positions", &[Panel::Positions]),
        panel("Velocities", &[Panel::Velocities]),
        panel("First-order states", &[Panel::States]),
        panel("Inputs", &[Panel::Inputs]),
        panel("Energy and work", &[Panel::Energy, Panel::Work]),
    ];
    panels.extend(
        model
            .outputs
            .iter()
            .enumerate()
            .filter(|output| output.1.shape.size() <= 6)
            .map(|(at, output)| panel(&output.name, &[Panel::Output(at)])),
    );
    // Of many solids, most never touch.
    let acts = |&at: &usize| recording.column(at).any(|force| force.abs() > 0.0);
    let forces = columns.of(Panel::Forces).into_iter().filter(acts).map(curve);
    panels.push(json!({"title": "Contact forces", "curves": forces.collect::<Value>()}));
    // A free body's quaternion has no velocity of its own.
    let phases = (0..velocities).filter_map(|velocity| {
        let earlier = model.free.iter().filter(|body| body.velocities().end <= velocity).count();
        let is_free = model.free.iter().any(|body| body.velocities().contains(&velocity));
        (!is_free || velocities == model.free.iter().map(|body| body.velocities().len()).sum::<usize>())
            .then_some([velocity + earlier, velocity])
    });
    let run = json!({
        "name": model.name,
        "doc": model.doc,
        "caption": story.caption,
        "times": recording.column(0).collect::<Value>(),
        "planar": model.drawings.iter().any(|drawing| drawing.planar),
        "up": model.up,
        "drawings": drawings.collect::<Value>(),
        "panels": panels,
        "phases": phases.map(|pair| json!(pair)).collect::<Value>(),
        "balance": panel("Energy balance", &[Panel::Balance]),
    });
    // Without `<`, no name or comment can end the element that holds it. The data goes in last, so it is never searched.
    TEMPLATE
        .replace("/*STYLE*/", STYLE)
        .replace("/*SCRIPT*/", &SCRIPTS.join("\n"))
        .replace("\"RUN\"", &run.to_string().replace('<', "\\u003c"))
}
