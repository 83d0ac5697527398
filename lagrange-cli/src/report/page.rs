//! A run as one HTML file. Every frame is computed here; the script only draws.

use lagrange_loaded::internal::{Bound, Interface, Kind};
use serde_json::{Value, json};

use super::values::rounded;
use super::{Recording, Story};
use crate::run::Panel;

const TEMPLATE: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
const SCRIPTS: [&str; 10] = [
    include_str!("page/run.js"),
    include_str!("page/canvas.js"),
    include_str!("page/geometry.js"),
    include_str!("page/camera.js"),
    include_str!("page/gestures.js"),
    include_str!("page/painter.js"),
    include_str!("page/scene.js"),
    include_str!("page/legend.js"),
    include_str!("page/charts.js"),
    include_str!("page/player.js"),
];
/// Digits that are kept: finer than a screen, and a third of the bytes.
const DIGITS: usize = 6;
/// The entries of the largest output that gets a plot.
const MOST_PLOTTED: usize = 6;

/// The values over time, or just one if they are all the same.
fn series(values: impl Iterator<Item = f64>, digits: usize) -> Value {
    let values: Vec<f64> = values.map(|value| rounded(value, digits)).collect();
    json!(if values.iter().all(|&value| value == values[0]) { &values[..1] } else { &values })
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
    let guides = |column: Option<usize>| {
        let own = story.bounds.iter().filter(|bound| bound.column == column);
        Value::from_iter(own.map(|Bound { text, points, .. }| json!({"text": text, "points": points})))
    };
    let curve = |at: usize| {
        let values = series(recording.column(at), DIGITS + 2);
        json!({"name": columns.names[at], "unit": columns.units[at], "values": values, "bounds": guides(Some(at))})
    };
    let panel = |title: &str, panels: &[Panel]| {
        let curves = panels.iter().flat_map(|&panel| columns.of(panel)).map(curve);
        json!({"title": title, "curves": curves.collect::<Value>()})
    };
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
            .filter(|output| output.1.shape.size() <= MOST_PLOTTED)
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
    let is_coarse = recording.is_coarse(model);
    let coarse_note = is_coarse.then(|| {
        let apart = rounded(recording.interval(), 2);
        format!("note: the frames are {apart} s apart, too far to show the motion between them, so plots have dots")
    });
    let run = json!({
        "name": model.name,
        "doc": model.doc,
        "caption": story.caption,
        "changes": story.changes,
        "notes": Value::from_iter(story.notes.iter().cloned().chain(coarse_note)),
        "isCoarse": is_coarse,
        "margins": guides(None),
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
