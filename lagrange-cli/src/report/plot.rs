//! A [`Figure`] as a picture for a report.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::figure::{Axis, Curve, Figure, Plot};
use super::values::rounded;
use crate::output::Destination;

/// In points. A PNG has [`PNG_SCALE`] pixels to each.
const WIDTH: u32 = 900;
const LEGEND: u32 = 170;
/// The height of one of several plots, and that of a single one.
const PANEL: u32 = 220;
const ALONE: u32 = 520;
const TITLE: u32 = 40;
const PNG_SCALE: u32 = 2;
const FONT: &str = "sans-serif";
/// The names that fit beside a plot.
const MOST_NAMES: usize = 10;
/// A point that is nearer to the last than this share of the plot is left out.
const UNSEEN: f64 = 2e-4;
/// A line of more points than this, which only goes right, is drawn as the lowest and highest of each of so many strips.
const STRIPS: usize = 1_500;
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

/// The file of a plot, opened before the work so that a wrong path does not waste that.
pub struct PlotFile(PathBuf, Destination);

impl PlotFile {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self(path.into(), Destination::open(Some(path))?))
    }

    pub fn write(self, figure: &Figure) -> Result<()> {
        self.1.write_whole(&picture(&self.0, figure)?)
    }
}

/// The bytes of the file, in the format that `path` ends in.
pub fn picture(path: &Path, figure: &Figure) -> Result<Vec<u8>> {
    plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular())
        .map_err(|_| anyhow!("the font is unreadable"))?;
    let size = (WIDTH, TITLE + ALONE.max(PANEL * figure.plots.len() as u32));
    if has_extension(path, "svg") {
        let mut svg = String::new();
        draw(&SVGBackend::with_string(&mut svg, size).into_drawing_area(), 1, figure)?;
        return Ok(svg.into_bytes());
    }
    let size = (size.0 * PNG_SCALE, size.1 * PNG_SCALE);
    let mut image = image::RgbImage::new(size.0, size.1);
    draw(&BitMapBackend::with_buffer(&mut image, size).into_drawing_area(), PNG_SCALE, figure)?;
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

impl Axis {
    fn place(&self, value: f64) -> f64 {
        if self.is_logarithmic { value.log10() } else { value }
    }

    /// The places of its marks: round numbers, or 1, 2 and 5 times the powers of ten.
    fn ticks(&self, range: &std::ops::Range<f64>, most: usize) -> Vec<f64> {
        let round = |range: std::ops::Range<f64>| plotters::coord::types::RangedCoordf64::from(range).key_points(most);
        if !self.is_logarithmic {
            return round(range.clone());
        }
        let marks = |digits: &[f64]| {
            let powers = range.start.floor() as i32..=range.end.ceil() as i32;
            let all = powers.flat_map(|power| digits.iter().map(move |digit| f64::from(power) + digit.log10()));
            Vec::from_iter(all.filter(|place| (range.start..=range.end).contains(place)))
        };
        match marks(&[1.0, 2.0, 5.0]) {
            few if few.len() < 3 => {
                round(10_f64.powf(range.start)..10_f64.powf(range.end)).into_iter().map(f64::log10).collect()
            }
            many if many.len() > most => marks(&[1.0]).into_iter().step_by(many.len().div_ceil(3 * most)).collect(),
            enough => enough,
        }
    }

    fn text(&self, place: f64, range: &std::ops::Range<f64>) -> String {
        if self.is_logarithmic { label(10_f64.powf(place), 0.0) } else { label(place, range.end - range.start) }
    }
}

/// The points of a curve that can be told apart in a plot of this size.
fn visible(mut points: Vec<(f64, f64)>, is_dotted: bool, [width, height]: [f64; 2]) -> Vec<(f64, f64)> {
    if !is_dotted && points.len() > 2 * STRIPS && points.is_sorted_by_key(|point| point.0) {
        let strip = |point: &(f64, f64)| (point.0 / width * STRIPS as f64).floor();
        let ends = |strip: &[(f64, f64)]| {
            let order = |&a: &usize, &b: &usize| strip[a].1.total_cmp(&strip[b].1);
            let mut ends = [(0..strip.len()).min_by(order), (0..strip.len()).max_by(order)];
            ends.sort();
            ends.map(|at| strip[at.unwrap_or(0)])
        };
        return points.chunk_by(|a, b| strip(a) == strip(b)).flat_map(ends).collect();
    }
    points.dedup_by(|a, b| ((a.0 - b.0) / width).hypot((a.1 - b.1) / height) < UNSEEN);
    points
}

type Drawn<B> = Result<(), DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;

fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn draw_plot<B: DrawingBackend>(
    area: &DrawingArea<B, Shift>,
    scale: u32,
    x: &Axis,
    Plot { y, curves }: &Plot,
) -> Drawn<B> {
    let font = |size: u32| (FONT, size * scale).into_font();
    let placed = |curve: &Curve| {
        let places = curve.points.iter().map(|point| (x.place(point.0), y.place(point.1)));
        Vec::from_iter(places.filter(|place| place.0.abs() < 1e100 && place.1.abs() < 1e100))
    };
    let points = Vec::from_iter(curves.iter().map(placed));
    let is_flush =
        curves.iter().zip(&points).all(|(curve, own)| !curve.is_dotted && own.is_sorted_by_key(|point| point.0));
    let across = range(points.iter().flatten().map(|point| point.0), if is_flush { 0.0 } else { 0.04 });
    let up = range(points.iter().flatten().map(|point| point.1), 0.06);
    let (plot, legend) = area.split_horizontally((WIDTH - LEGEND) * scale);
    let mut chart = ChartBuilder::on(&plot)
        .margin(8 * scale)
        .x_label_area_size(44 * scale)
        .y_label_area_size(88 * scale)
        .build_cartesian_2d(across.clone(), up.clone())?;
    // The marks are drawn here, since those of plotters are at even distances.
    let mut mesh = chart.configure_mesh();
    mesh.disable_mesh().x_labels(0).y_labels(0).axis_style(RGBColor(120, 120, 120)).axis_desc_style(font(15));
    mesh.x_desc(one_line(&x.label)).y_desc(one_line(&y.label)).draw()?;
    let upright = x
        .ticks(&across, 10)
        .into_iter()
        .map(|at| ([(at, up.start), (at, up.end)], x.text(at, &across), (0, 6), Pos::new(HPos::Center, VPos::Top)));
    let level = y.ticks(&up, 7).into_iter().map(|at| {
        ([(across.start, at), (across.end, at)], y.text(at, &up), (-6, 0), Pos::new(HPos::Right, VPos::Center))
    });
    for (line, text, (right, down), anchor) in upright.chain(level) {
        chart.draw_series([PathElement::new(line, RGBColor(228, 228, 228))])?;
        let (foot, corner) = (chart.backend_coord(&line[0]), area.get_base_pixel());
        let place = (foot.0 - corner.0 + right * scale as i32, foot.1 - corner.1 + down * scale as i32);
        area.draw_text(&text, &font(14).color(&BLACK).pos(anchor), place)?;
    }
    for (number, ((curve, points), colour)) in curves.iter().zip(points).zip(COLOURS.iter().cycle()).enumerate() {
        let points = visible(points, curve.is_dotted, [&across, &up].map(|range| range.end - range.start));
        if curve.is_dotted {
            let radius = if points.len() > STRIPS { scale } else { 2 * scale };
            chart.draw_series(points.iter().map(|&point| Circle::new(point, radius, colour.filled())))?;
        } else {
            // In a bitmap, plotters makes a spike of each sharp join, so there a line goes in single segments.
            let pieces = points.windows(if scale == PNG_SCALE { 2 } else { points.len().max(1) });
            let width = if points.len() > 2 * STRIPS { scale } else { scale + 1 };
            chart.draw_series(pieces.map(|piece| PathElement::new(piece, colour.stroke_width(width))))?;
        }
        if number < MOST_NAMES {
            let place = (4 * scale as i32, (10 + 18 * number as i32) * scale as i32);
            legend.draw_text(&one_line(&curve.name), &font(15).color(colour), place)?;
        }
    }
    Ok(())
}

fn draw<B: DrawingBackend>(
    area: &DrawingArea<B, Shift>,
    scale: u32,
    Figure { title, x, plots }: &Figure,
) -> Result<()> {
    let all = || -> Drawn<B> {
        area.fill(&WHITE)?;
        let areas = area.titled(&one_line(title), (FONT, 20 * scale))?.split_evenly((plots.len().max(1), 1));
        areas.iter().zip(plots).try_for_each(|(area, plot)| draw_plot(area, scale, x, plot))?;
        area.present()
    };
    all().map_err(|error| anyhow!("cannot draw the plot: {error}"))
}
