//! Files that appear whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};
use crate::parallel::World;

pub const STAGED_PREFIX: &str = ".stickbreak-staged-";

/// A finished file under a temporary name. Dropping it removes it.
pub struct Staged {
    file: NamedTempFile,
    path: PathBuf,
}

impl Staged {
    /// Runs `write` on every rank. What the first one's writes is the file, which only it gets.
    pub fn write(
        path: &Path,
        world: &World,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Option<Self>> {
        let staged = world.agree(world.is_first().then(|| Self::empty(path)).transpose())?;
        let written = match &staged {
            Some(staged) => buffered(staged.file.as_file(), write),
            None => write(&mut io::sink()),
        };
        world.agree(written.map(|()| staged).map_err(Error::io(path)))
    }

    pub fn empty(path: &Path) -> Result<Self> {
        let folder = path.parent().filter(|folder| *folder != Path::new(""));
        // Unlike the library's own way, this gives the file the user's ordinary permissions.
        let file = tempfile::Builder::new()
            .prefix(STAGED_PREFIX)
            .make_in(folder.unwrap_or(Path::new(".")), |path| File::create_new(path));
        Ok(Self { file: file.map_err(Error::io(path))?, path: path.into() })
    }

    pub fn publish(self) -> Result<()> {
        let published = self.file.persist(&self.path);
        published.map(drop).map_err(|failure| Error::io(&self.path)(failure.error))
    }

    /// Publishes a file that is to outlast a power cut.
    pub fn publish_durably(self) -> Result<()> {
        self.file.as_file().sync_all().map_err(Error::io(&self.path))?;
        self.publish()
    }
}

/// Replaces the file at `path` with what `write` writes, unless that fails. A device or a pipe
/// is written directly.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return File::create(path).and_then(|file| buffered(&file, write)).map_err(Error::io(path));
    }
    let staged = Staged::empty(&path.canonicalize().unwrap_or_else(|_| path.into()))?;
    buffered(staged.file.as_file(), write).map_err(Error::io(path))?;
    staged.publish()
}

fn buffered(file: &File, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::new(file);
    write(&mut out).and_then(|()| out.flush())
}
