//! A run as a picture for a report: one plot over time for each kind of column.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use plotters::coord::Shift;
use plotters::prelude::*;

use super::Recording;
use super::values::rounded;
use crate::run::Panel;

/// In points. A PNG has [`PNG_SCALE`] pixels to each.
const WIDTH: u32 = 900;
const PANEL: u32 = 190;
const TITLE: u32 = 40;
const PNG_SCALE: u32 = 2;
const FONT: &str = "sans-serif";
/// Okabe and Ito's colours, which the colour-blind can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(60, 60, 60),
];

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

pub fn path(text: &str) -> Result<PathBuf, String> {
    let path = PathBuf::from(text);
    if has_extension(&path, "svg") || has_extension(&path, "png") {
        Ok(path)
    } else {
        Err("the name must end in `.svg` or `.png`".into())
    }
}

/// The bytes of the file, in the format that `path` ends in.
pub fn picture(path: &Path, title: &str, recording: &Recording, chosen: Option<&[usize]>) -> Result<Vec<u8>> {
    plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular())
        .map_err(|_| anyhow!("the font is unreadable"))?;
    let kinds = &recording.columns.panels;
    let usual: Vec<usize> =
        (0..kinds.len()).filter(|&at| !matches!(kinds[at], Panel::Output(_) | Panel::Energy | Panel::Work)).collect();
    let panels: Vec<&[usize]> = chosen
        .unwrap_or(&usual)
        .chunk_by(|&a, &b| kinds[a] == kinds[b])
        .filter(|panel| kinds[panel[0]] != Panel::Time)
        .collect();
    let size = (WIDTH, TITLE + PANEL * panels.len().max(1) as u32);
    if has_extension(path, "svg") {
        let mut svg = String::new();
        draw(&SVGBackend::with_string(&mut svg, size).into_drawing_area(), 1, title, recording, &panels)?;
        return Ok(svg.into_bytes());
    }
    let width = size.0 * PNG_SCALE;
    let height = size.1 * PNG_SCALE;
    let mut image = image::RgbImage::new(width, height);
    draw(
        &BitMapBackend::with_buffer(&mut image, (width, height)).into_drawing_area(),
        PNG_SCALE,
        title,
        recording,
        &panels,
    )?;
    let mut png = Cursor::new(Vec::new());
    image.write_to(&mut png, image::ImageFormat::Png).context("cannot encode the plot")?;
    Ok(png.into_inner())
}

/// The range of some values, with a margin. Those of a run that blew up are left out.
fn range(values: impl Iterator<Item = f64>, margin: f64) -> std::ops::Range<f64> {
    let (low, high) = values
        .filter(|value| value.abs() < 1e100)
        .fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
    let (low, high) = if low > high { (0.0, 0.0) } else { (low, high) };
    let margin =
        if high - low > 1e-12 * high.abs().max(1e-100) { margin * (high - low) } else { high.abs().max(1.0) / 10.0 };
    low - margin..high + margin
}

/// A tick of an axis that covers `span`. Ticks are sums of steps, so that of zero may be off by rounding.
fn label(value: f64, span: f64) -> String {
    let value = if value.abs() < 1e-9 * span { 0.0 } else { rounded(value, 9) };
    if value == 0.0 || (1e-3..1e6).contains(&value.abs()) { value.to_string() } else { format!("{value:e}") }
}

fn draw<B: DrawingBackend>(
    area: &DrawingArea<B, Shift>,
    scale: u32,
    title: &str,
    recording: &Recording,
    panels: &[&[usize]],
) -> Result<()> {
    let font = |size: u32| (FONT, size * scale).into_font();
    let all = || -> Result<(), DrawingAreaErrorKind<B::ErrorType>> {
        area.fill(&WHITE)?;
        for (area, columns) in area
            .titled(&title.replace(char::is_control, " "), font(20))?
            .split_evenly((panels.len().max(1), 1))
            .iter()
            .zip(panels)
        {
            let (plot, legend) = area.split_horizontally((WIDTH - 170) * scale);
            let heights = range(columns.iter().flat_map(|&at| recording.column(at)), 0.06);
            let span = heights.end - heights.start;
            let mut chart = ChartBuilder::on(&plot)
                .margin(8 * scale)
                .x_label_area_size(30 * scale)
                .y_label_area_size(70 * scale)
                .build_cartesian_2d(range(recording.column(0), 0.0), heights)?;
            let mut mesh = chart.configure_mesh();
            mesh.light_line_style(TRANSPARENT)
                .bold_line_style(RGBColor(228, 228, 228))
                .axis_style(RGBColor(120, 120, 120))
                .label_style(font(14));
            mesh.y_labels(5)
                .x_label_formatter(&|&t| format!("{} s", label(t, 0.0)))
                .y_label_formatter(&|&y| label(y, span))
                .draw()?;
            for (number, (&at, colour)) in columns.iter().zip(COLOURS.iter().cycle()).enumerate() {
                let points: Vec<_> =
                    recording.column(0).zip(recording.column(at)).filter(|point| point.1.abs() < 1e100).collect();
                // In a bitmap, plotters makes a spike of each sharp join, so there a line goes in single segments.
                let pieces = points.windows(if scale == PNG_SCALE { 2 } else { points.len().max(1) });
                chart.draw_series(pieces.map(|piece| PathElement::new(piece, colour.stroke_width(scale + 1))))?;
                let place = (4 * scale as i32, (10 + 18 * number as i32) * scale as i32);
                if number < 9 {
                    legend.draw_text(
                        &recording.columns.names[at].replace(char::is_control, " "),
                        &font(15).color(colour),
                        place,
                    )?;
                }
            }
        }
        area.present()
    };
    all().map_err(|error| anyhow!("cannot draw the plot: {error}"))
}
