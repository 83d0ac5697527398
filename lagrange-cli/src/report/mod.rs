//! Results for people: values as text or JSON, the page, and plots.

mod page;
mod plot;
mod recording;
pub mod values;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use lagrange_loaded::internal::Interface;

pub use self::page::html;
pub use self::plot::picture;
pub use self::recording::Recording;
use crate::output::{self, Destination};

/// Every page that lagrange has written holds this.
const PAGE_SIGNATURE: &str = r#"<script id="run" type="application/json">"#;

#[derive(Args)]
pub struct PictureFlags {
    /// Write a page with an animation and plots, which works offline
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write a plot, as `.svg` or `.png`
    #[arg(long, value_name = "FILE", value_parser = plot::path)]
    plot: Option<PathBuf>,
}

/// The pictures' files, opened before a run so that a wrong path does not waste one.
pub struct Pictures {
    page: Option<Destination>,
    plot: Option<(PathBuf, Destination)>,
}

impl PictureFlags {
    pub fn paths(&self) -> [Option<&Path>; 2] {
        [self.html.as_deref(), self.plot.as_deref()]
    }

    pub fn is_given(&self) -> bool {
        self.html.is_some() || self.plot.is_some()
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

    pub fn open(&self) -> Result<Pictures> {
        let [page, plot] = self.paths().map(|path| path.map(|path| Destination::open(Some(path))).transpose());
        Ok(Pictures { page: page?, plot: self.plot.clone().zip(plot?) })
    }
}

impl Pictures {
    /// `chosen` are the columns to plot, if the user named some.
    pub fn write(
        self,
        model: &Interface,
        recording: &Recording,
        caption: &str,
        chosen: Option<&[usize]>,
    ) -> Result<()> {
        if let Some(page) = self.page {
            page.write_whole(page::html(model, recording, caption).as_bytes())?;
        }
        if let Some((path, plot)) = self.plot {
            plot.write_whole(&plot::picture(&path, &format!("{}: {caption}", model.name), recording, chosen)?)?;
        }
        Ok(())
    }
}
