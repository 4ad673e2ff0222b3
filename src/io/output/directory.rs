//! The directory that a fit writes.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::labels::{LABELS_HEADER, label_lines};
use super::ownership::*;
use super::points::write_npy;
use super::table::write_table;
use crate::atomic::{STAGED_PREFIX, Staged};
use crate::error::{Error, Result};
use crate::fit::Fit;
use crate::io::{ReadOptions, Source};
use crate::model::Labels;
use crate::parallel::World;

/// The files that are written only on request.
#[derive(Clone, Copy, Default)]
pub struct Extras<'a> {
    /// `draws.npy`.
    pub draws: bool,
    /// `table.csv`: this table with its clusters, as [`write_table`] copies it.
    pub table: Option<(&'a Source, &'a ReadOptions<'a>)>,
}

/// A directory known to be safe to write a fit into. All ranks make the same calls; only the
/// first touches the disk.
pub struct Directory<'a> {
    path: PathBuf,
    extras: Extras<'a>,
    world: World,
    /// An earlier fit's extras, which would not belong with this one's files.
    stale: Vec<&'static str>,
    created: bool,
}

impl<'a> Directory<'a> {
    /// Creates the directory, and refuses if a fit would replace one of `inputs`, or a file that
    /// no fit wrote.
    pub fn prepare(
        path: &Path,
        inputs: &[&Path],
        extras: Extras<'a>,
        world: &World,
    ) -> Result<Self> {
        let created = world.is_first() && !path.exists();
        let mut directory =
            Self { path: path.into(), extras, world: world.clone(), stale: vec![], created };
        world.on_first(|| directory.inspect(inputs))?;
        Ok(directory)
    }

    /// Where the fit is to keep its checkpoint. [`write`](Self::write) removes it.
    pub fn checkpoint(&self) -> PathBuf {
        self.path.join(CHECKPOINT)
    }

    fn inspect(&mut self, inputs: &[&Path]) -> Result<()> {
        if self.path.is_file() {
            return Err(Error::file(&self.path, "is a file, not a directory for the results"));
        }
        fs::create_dir_all(&self.path).map_err(Error::io(&self.path))?;
        let inputs: Vec<PathBuf> =
            inputs.iter().filter_map(|input| Source::new(input).real_path()).collect();
        let always = [SUMMARY, LABELS, MODEL, TRACE, REPORT].map(|name| (name, true));
        let extras = [(DRAWS, self.extras.draws), (TABLE, self.extras.table.is_some())];
        for (name, wanted) in always.into_iter().chain(extras) {
            let path = self.path.join(name);
            let objection = match path.canonicalize() {
                Err(_) => continue,
                Ok(real) if inputs.contains(&real) => Some("is this fit's input"),
                Ok(_) => (!is_own(&self.path, name)).then_some("was not written by stickbreak"),
            };
            match (wanted, objection) {
                (true, Some(objection)) => {
                    let advice = "and would be replaced; move it, or choose another directory";
                    return Err(Error::file(&path, format!("{objection}, {advice}")));
                }
                (false, None) => self.stale.push(name),
                _ => {}
            }
        }
        // Better to learn now than after the fit that nothing can be written.
        Staged::empty(&self.path.join(LABELS)).map(drop)
    }

    /// Writes every file, and only then puts them in place. The summary gains the seconds spent
    /// on `write`, and the `total` since `started`.
    pub fn write(
        self,
        fit: &mut Fit,
        report: impl FnOnce(&Fit) -> String + Send,
        started: Instant,
    ) -> Result<()> {
        let writing = Instant::now();
        let report = || if self.world.is_first() { report(fit) } else { String::new() };
        let (labels, report) = rayon::join(|| self.stage_labels(&fit.labels), report);
        let mut files = vec![
            labels?,
            self.stage_once(MODEL, |out| out.write_all(fit.model.to_json().as_bytes()))?,
            self.stage_once(TRACE, |out| {
                let mut out = csv::Writer::from_writer(out);
                fit.trace.iter().try_for_each(|row| out.serialize(row))?;
                out.flush()
            })?,
            self.stage_once(REPORT, |out| out.write_all(report.as_bytes()))?,
        ];
        if let Some(draws) = fit.draws.as_ref().filter(|_| self.extras.draws) {
            files.push(self.stage_once(DRAWS, |out| write_npy(draws.view(), draws.shape(), out))?);
        }
        if let Some((source, options)) = self.extras.table {
            let labels = Labels {
                cluster: self.world.gather(&fit.labels.cluster),
                probability: self.world.gather(&fit.labels.probability),
                ..Labels::default()
            };
            files.push(self.stage_once(TABLE, |out| {
                // Without this mark, Excel takes UTF-8 for the local code page.
                out.write_all("\u{feff}".as_bytes())?;
                write_table(source, options, &labels, (Path::new(TABLE), out)).map_err(|error| {
                    match error {
                        Error::Io { source, .. } => source,
                        other => io::Error::other(other),
                    }
                })
            })?);
        }
        for (stage, since) in [("write", writing), ("total", started)] {
            fit.summary.seconds.insert(stage.into(), since.elapsed().as_secs_f64());
        }
        let summary = self.stage_once(SUMMARY, |out| {
            serde_json::to_writer_pretty(&mut *out, &fit.summary)?;
            writeln!(out)
        })?;
        // The summary goes first, since it vouches for the draws.
        let files = [summary].into_iter().chain(files).flatten();
        self.world.on_first(|| self.publish(files))
    }

    fn publish(&self, mut files: impl Iterator<Item = Staged>) -> Result<()> {
        self.stale.iter().try_for_each(|name| self.remove(name))?;
        // A power cut must not take both the checkpoint and the files that replace it.
        let durably = self.checkpoint().exists();
        files.try_for_each(if durably { Staged::publish_durably } else { Staged::publish })?;
        self.remove(CHECKPOINT)?;
        // A run that was killed while writing leaves these.
        let entries = fs::read_dir(&self.path).map_err(Error::io(&self.path))?;
        let names = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        names.filter(|name| name.starts_with(STAGED_PREFIX)).try_for_each(|name| self.remove(&name))
    }

    fn remove(&self, name: &str) -> Result<()> {
        let path = self.path.join(name);
        match fs::remove_file(&path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::io(&path)(error)),
            _ => Ok(()),
        }
    }

    /// Runs `write` on the first rank only.
    fn stage_once(
        &self,
        name: &str,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Option<Staged>> {
        let write = |out: &mut dyn Write| if self.world.is_first() { write(out) } else { Ok(()) };
        Staged::write(&self.path.join(name), &self.world, write)
    }

    fn stage_labels(&self, labels: &Labels) -> Result<Option<Staged>> {
        // The header travels as a piece, so that a failure to write it leaves no rank waiting.
        let header = self.world.is_first().then(|| format!("{LABELS_HEADER}\n").into_bytes());
        let pieces = header.into_iter().chain(label_lines(labels));
        Staged::write(&self.path.join(LABELS), &self.world, |out| {
            self.world.in_order(pieces, |piece| out.write_all(piece))
        })
    }
}

impl Drop for Directory<'_> {
    /// A fit that failed leaves no empty directory behind.
    fn drop(&mut self) {
        if self.created {
            fs::remove_dir(&self.path).ok();
        }
    }
}
