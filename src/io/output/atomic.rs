//! Files that appear whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::error::{Error, Result};

pub const STAGED_PREFIX: &str = ".stickbreak-staged-";

/// A finished file under a temporary name. Dropping it removes it.
pub struct Staged {
    temporary: TempPath,
    path: PathBuf,
}

/// A file being written under a temporary name.
pub struct Staging {
    pub out: BufWriter<File>,
    staged: Staged,
}

impl Staging {
    pub fn new(path: &Path) -> Result<Self> {
        let folder = path.parent().filter(|folder| *folder != Path::new(""));
        // Unlike the library's own way, this gives the file the user's ordinary permissions.
        let file = tempfile::Builder::new()
            .prefix(STAGED_PREFIX)
            .make_in(folder.unwrap_or(Path::new(".")), |path| File::create_new(path));
        let (file, temporary) = file.map_err(Error::io(path))?.into_parts();
        Ok(Self { out: BufWriter::new(file), staged: Staged { temporary, path: path.into() } })
    }

    pub fn finish(mut self) -> Result<Staged> {
        self.out.flush().map_err(Error::io(&self.staged.path))?;
        Ok(self.staged)
    }
}

impl Staged {
    pub fn publish(self) -> Result<()> {
        self.temporary.persist(&self.path).map_err(|failure| Error::io(&self.path)(failure.error))
    }
}

/// Replaces the file at `path` with what `write` writes, unless that fails. A device or a pipe
/// is written directly.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        let mut out = BufWriter::new(File::create(path).map_err(Error::io(path))?);
        return write(&mut out).and_then(|()| out.flush()).map_err(Error::io(path));
    }
    let mut staging = Staging::new(&path.canonicalize().unwrap_or_else(|_| path.into()))?;
    write(&mut staging.out).map_err(Error::io(path))?;
    staging.finish()?.publish()
}
