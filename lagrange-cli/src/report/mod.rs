//! Results for people: values as text or JSON, the page, and plots.

mod page;
mod plot;
mod recording;
pub mod values;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use lagrange_core::internal::Loaded;

pub use self::recording::Recording;
use crate::terminal::Destination;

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

    /// Asks for a page if no picture is asked for, and says whether it did.
    pub fn page_by_default(&mut self, path: &Path) -> bool {
        !self.is_given() && self.html.replace(path.into()).is_none()
    }

    pub fn open(&self) -> Result<Pictures> {
        let [page, plot] = self.paths().map(|path| path.map(|path| Destination::open(Some(path))).transpose());
        Ok(Pictures { page: page?, plot: self.plot.clone().zip(plot?) })
    }
}

impl Pictures {
    /// `chosen` are the columns to plot, if the user named some.
    pub fn write(self, loaded: &Loaded, recording: &Recording, caption: &str, chosen: Option<&[usize]>) -> Result<()> {
        if let Some(page) = self.page {
            page.write_whole(page::html(loaded, recording, caption).as_bytes())?;
        }
        if let Some((path, plot)) = self.plot {
            plot.write_whole(&plot::picture(
                &path,
                &format!("{}: {caption}", loaded.equations.model.name),
                recording,
                chosen,
            )?)?;
        }
        Ok(())
    }
}
