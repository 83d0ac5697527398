//! Results for people: values as text or JSON, the page, and plots.

mod figure;
mod page;
mod plot;
mod recording;
mod story;
pub mod values;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::Args;
use lagrange_loaded::Mechanism;

pub use self::figure::{Axis, Curve, Figure, Plot, Trace};
pub use self::page::html;
pub use self::plot::{PlotFile, picture};
pub use self::recording::Recording;
pub use self::story::Story;
use crate::output::{self, Destination};
use crate::run::{Columns, Moment};

/// Every page that lagrange has written holds this.
const PAGE_SIGNATURE: &str = r#"<script id="run" type="application/json">"#;

#[derive(Args)]
pub struct PlotFlag {
    /// Write a plot, as `.svg` or `.png`
    #[arg(id = "plot", long, value_name = "FILE", value_parser = plot::path)]
    pub path: Option<PathBuf>,
}

impl PlotFlag {
    pub fn open(&self) -> Result<Option<PlotFile>> {
        self.path.as_deref().map(PlotFile::open).transpose()
    }
}

#[derive(Args)]
pub struct PictureFlags {
    /// Write a page with an animation and plots, which works offline
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    pub plot: PlotFlag,
    /// The column to plot over, for an orbit or a phase portrait
    #[arg(long, default_value = "t", requires = "plot", value_name = "NAME")]
    x: String,
}

/// The pictures' files, opened before a run so that a wrong path does not waste one.
pub struct Pictures {
    page: Option<Destination>,
    /// What the page is made of, if there is one.
    pub recording: Option<Recording>,
    plot: Option<PlotFile>,
    pub trace: Option<Trace>,
}

impl PictureFlags {
    pub fn paths(&self) -> [Option<&Path>; 2] {
        [self.html.as_deref(), self.plot.path.as_deref()]
    }

    pub fn is_given(&self) -> bool {
        self.html.is_some() || self.plot.path.is_some()
    }

    /// Asks for a page beside `run` if no picture is asked for, and gives its path if it did.
    pub fn page_by_default(&mut self, run: &Path) -> Result<Option<PathBuf>> {
        if self.is_given() {
            return Ok(None);
        }
        const HELP: &str = "name the page with `--html`";
        ensure!(output::is_file(run), "`{}` is no file that a page can stand beside\nhelp: {HELP}", run.display());
        let page = run.with_extension("html");
        output::protect_foreign(&page, PAGE_SIGNATURE, HELP)?;
        self.html = Some(page);
        Ok(self.html.clone())
    }

    /// `chosen` are the columns to plot, if the user named some.
    pub fn open(&self, model: &Mechanism, chosen: Option<&[usize]>) -> Result<Pictures> {
        let columns = &Columns::new(model.interface());
        let [x] = columns.select(std::slice::from_ref(&self.x))?[..] else {
            bail!("`--x` takes one column, but `{}` has several", self.x)
        };
        let page = self.html.as_deref().map(|path| Destination::open(Some(path))).transpose()?;
        let plot = self.plot.open()?;
        let trace = plot.is_some().then(|| Trace::new(columns, x, chosen));
        Ok(Pictures { recording: page.is_some().then(|| Recording::new(model.interface())), page, plot, trace })
    }
}

impl Pictures {
    /// `row` has all columns.
    pub fn add(&mut self, model: &Mechanism, moment: Moment, row: &[f64]) {
        self.trace.iter_mut().for_each(|trace| trace.add(row));
        self.recording.iter_mut().for_each(|recording| recording.add(model, moment, row.to_vec()));
    }

    pub fn write(self, model: &Mechanism, story: &Story) -> Result<()> {
        if let Some((page, mut recording)) = self.page.zip(self.recording) {
            recording.finish(model);
            page.write_whole(page::html(model.interface(), &recording, story).as_bytes())?;
        }
        let title = format!("{}: {}", model.interface().name, story.caption);
        self.plot.zip(self.trace).map_or(Ok(()), |(plot, trace)| plot.write(&trace.figure(title, &story.bounds)))
    }
}
