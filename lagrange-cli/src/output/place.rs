//! What an output's path stands for, and which outputs are refused.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use same_file::Handle;

const STDOUT: [&str; 4] = ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"];
/// Names of what the shell has opened, and may have opened to append.
const DESCRIPTORS: [&str; 5] = ["/dev/stdin", "/dev/stderr", "/dev/fd", "/proc/self/fd", "/proc/thread-self/fd"];
/// As many as Linux follows.
const MOST_LINKS: usize = 40;

#[derive(PartialEq)]
pub enum Place {
    Stdout,
    Stderr,
    /// A device, a pipe or an open file, which is written to and never replaced.
    Stream,
    /// Its one true path, whether or not it exists yet.
    File(PathBuf),
}

impl Place {
    pub fn of(path: &Path) -> Self {
        // To open a pipe would wait for its other end.
        let file = path.is_file().then(|| Handle::from_path(path).ok()).flatten();
        if STDOUT.map(Path::new).contains(&path) || file.is_some() && file == Handle::stdout().ok() {
            Self::Stdout
        } else if file.is_some() && file == Handle::stderr().ok() {
            Self::Stderr
        } else if DESCRIPTORS.iter().any(|name| path.starts_with(name)) || path.exists() && !path.is_file() {
            Self::Stream
        } else {
            Self::File(path.canonicalize().ok().or_else(|| new_file(path)).unwrap_or(path.into()))
        }
    }
}

/// The true path of a file that is yet to be made, which a link may already point at.
fn new_file(path: &Path) -> Option<PathBuf> {
    let target = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let path = std::iter::successors(std::path::absolute(path).ok(), target).take(MOST_LINKS).last()?;
    Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
}

/// Whether `path` names a file in a folder, beside which another can stand.
pub fn is_file(path: &Path) -> bool {
    matches!(Place::of(path), Place::File(_))
}

/// Refuses to write over a file that the command reads, or two results to one place.
pub fn protect<'a>(inputs: impl IntoIterator<Item = &'a Path>, outputs: &[Option<&Path>]) -> Result<()> {
    let mut places = Vec::new();
    for path in outputs.iter().flatten() {
        let place = Place::of(path);
        if place != Place::Stream && places.contains(&place) {
            bail!("two results would both go to `{}`\nhelp: give each a file of its own", path.display());
        }
        places.push(place);
    }
    let is_output = |input: &Path| {
        let place = Place::of(input);
        input.is_file() && place != Place::Stream && places.contains(&place)
    };
    match inputs.into_iter().find(|input| is_output(input)) {
        Some(input) => bail!("`{}` is read by this command, so it cannot be its output too", input.display()),
        None => Ok(()),
    }
}

/// For an output that the user did not name: refuses to write over a file that lacks our `signature`.
pub fn protect_foreign(path: &Path, signature: &str, help: &str) -> Result<()> {
    let old = match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        old => old.with_context(|| format!("cannot read `{}`", path.display()))?,
    };
    if !old.is_empty() && !String::from_utf8_lossy(&old).contains(signature) {
        bail!("`{}` exists, and lagrange did not write it\nhelp: move it away, or {help}", path.display());
    }
    Ok(())
}
