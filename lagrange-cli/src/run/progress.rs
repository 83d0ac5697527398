//! A sign of life from a long run.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::terminal;

/// A run that ends sooner shows no bar.
const BEFORE_BAR: Duration = Duration::from_millis(500);
/// Where no bar can be seen, a run says once how far it has come after this long.
const BEFORE_NOTE: Duration = Duration::from_secs(10);
const TICKS: u64 = 1000;

pub struct Progress {
    since: Instant,
    start: f64,
    duration: f64,
    bar: Option<ProgressBar>,
    needs_note: bool,
}

impl Progress {
    pub fn new(start: f64, duration: f64) -> Self {
        Self { since: Instant::now(), start, duration, bar: None, needs_note: !std::io::stderr().is_terminal() }
    }

    pub fn show(&mut self, t: f64) {
        let elapsed = self.since.elapsed();
        let share = (t - self.start) / self.duration;
        if elapsed > BEFORE_BAR {
            let style = || {
                ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left")
                    .unwrap_or_else(|_| ProgressStyle::default_bar())
            };
            let bar = self.bar.get_or_insert_with(|| ProgressBar::new(TICKS).with_style(style()));
            bar.set_position((TICKS as f64 * share) as u64);
        }
        if elapsed > BEFORE_NOTE && std::mem::take(&mut self.needs_note) {
            let left = elapsed.as_secs_f64() * (1.0 - share) / share;
            terminal::tell(&format!("note: the run is at t = {t}, and at this pace needs {left:.0} s more"));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
