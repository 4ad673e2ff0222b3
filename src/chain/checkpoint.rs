//! Saving the chains between sweeps, and going on from there. `docs/formats.md` has the layout.

use std::fs::File;
use std::io::{BufReader, Read};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Chain, Record, Run, Schedule};
use crate::atomic::Staged;
use crate::data::{Data, Points};
use crate::error::{Error, Result};
use crate::family::{Family, Shared, Stats};
use crate::parallel::Chunks;
use crate::sampler::{Chunk, Concentration, Plan, State, Visits};
use crate::settings::Settings;

const MAGIC: &[u8] = b"stickbreak checkpoint\n";
const FORMAT: u32 = 1;

/// Where and when a fit saves its chains.
#[derive(Clone, Debug)]
pub struct Checkpointing {
    /// The file, in a directory that exists. It is replaced atomically.
    pub path: PathBuf,
    /// The time between saves. An interrupted fit also saves as it stops.
    pub every: Duration,
    /// Go on from the file, if it is there.
    pub resume: bool,
}

pub(crate) struct Store<'a> {
    options: &'a Checkpointing,
    settings: &'a Settings,
    data: &'a Data<'a>,
    rows: &'a Chunks<Range<usize>>,
    fingerprint: OnceLock<u32>,
    saved: Instant,
}

/// Which fit a checkpoint belongs to.
#[derive(Serialize, Deserialize)]
struct Identity {
    settings_json: String,
    fingerprint: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
struct StoredChain<F: Family> {
    family: F,
    alpha: Concentration,
    stats: Vec<Stats>,
    plan: Option<Plan>,
    record: Record,
}

/// One chain's labels and visits in one chunk, and its points if it has filled in missing cells.
type StoredChunk<P> = (Vec<u32>, Option<Visits<P>>, Option<Arc<P>>);

impl<'a> Store<'a> {
    pub fn new(
        options: &'a Checkpointing,
        settings: &'a Settings,
        data: &'a Data,
        rows: &'a Chunks<Range<usize>>,
    ) -> Self {
        Self { options, settings, data, rows, fingerprint: OnceLock::new(), saved: Instant::now() }
    }

    fn identity(&self) -> Identity {
        let combine = |a: u32, b: u32| crc32fast::hash([a, b].map(u32::to_le_bytes).as_flattened());
        let fingerprint = || self.rows.reduce(|_, rows| self.data.checksum(rows.clone()), combine);
        let settings_json = serde_json::to_string(self.settings).expect("settings that serialise");
        Identity { settings_json, fingerprint: *self.fingerprint.get_or_init(fingerprint) }
    }

    /// Saves `run` if it is `urgent` or the time has come.
    pub fn save_if<F: Family>(&mut self, urgent: bool, run: &Run<F>) -> Result<()> {
        let world = self.rows.world();
        if !urgent && !world.exchange(self.saved.elapsed() >= self.options.every)[0] {
            return Ok(());
        }
        let stored = |Chain { state, record }: &Chain<F>| StoredChain {
            family: state.family.clone(),
            alpha: state.alpha,
            stats: state.stats.clone(),
            plan: state.plan.clone(),
            record: record.clone(),
        };
        let chains: Vec<_> = run.chains.iter().map(stored).collect();
        let head = [
            MAGIC,
            &FORMAT.to_le_bytes(),
            &frame(&self.identity()),
            &frame(&(run.schedule, chains)),
        ]
        .concat();
        let chunks = (0..self.rows.local.len()).flat_map(|index| {
            run.chains.iter().map(move |chain| {
                let Chunk { points, labels, visits } = &chain.state.chunks.local[index];
                frame(&(
                    labels,
                    visits,
                    Some(points).filter(|points| !points.incomplete().is_empty()),
                ))
            })
        });
        let pieces = world.is_first().then_some(head).into_iter().chain(chunks);

        let staged = Staged::write(&self.options.path, world, |out| {
            world.in_order(pieces, |piece| out.write_all(piece))
        })?;
        world.agree(staged.map_or(Ok(()), Staged::publish_durably))?;
        self.saved = Instant::now();
        Ok(())
    }

    /// The saved run, if there is one to go on from.
    pub fn load<F: Family>(&self, points: &Shared<F>) -> Result<Option<Run<F>>> {
        let (world, path) = (self.rows.world(), &self.options.path);
        if !world.exchange(self.options.resume && path.exists())[0] {
            return Ok(None);
        }
        let identity = self.identity();
        let (schedule, chains, chunks) = world.agree(self.read::<F>(&identity))?;
        let restore = |(stored, chunks): (StoredChain<F>, Vec<StoredChunk<F::Points>>)| {
            let mut state = State::new(stored.family, stored.alpha, points);
            (state.stats, state.plan) = (stored.stats, stored.plan);
            for (chunk, (labels, visits, filled)) in state.chunks.local.iter_mut().zip(chunks) {
                *chunk = Chunk {
                    points: filled.unwrap_or_else(|| chunk.points.clone()),
                    labels,
                    visits,
                };
            }
            Chain { state, record: stored.record }
        };
        Ok(Some(Run { chains: chains.into_iter().zip(chunks).map(restore).collect(), schedule }))
    }

    #[expect(clippy::type_complexity, reason = "the file's three parts")]
    fn read<F: Family>(
        &self,
        identity: &Identity,
    ) -> Result<(Schedule, Vec<StoredChain<F>>, Vec<Vec<StoredChunk<F::Points>>>)> {
        let path = &self.options.path;
        let damaged = || Error::file(path, "not a checkpoint, or a damaged one");
        let file = &mut BufReader::new(File::open(path).map_err(Error::io(path))?);
        let (mut magic, mut format) = ([0; MAGIC.len()], [0; 4]);
        if file.read_exact(&mut magic).and_then(|()| file.read_exact(&mut format)).is_err()
            || magic != MAGIC
        {
            return Err(damaged());
        }
        if u32::from_le_bytes(format) != FORMAT {
            let format = u32::from_le_bytes(format);
            return Err(Error::file(
                path,
                format!("format {format} is newer than this release, which reads {FORMAT}"),
            ));
        }
        let saved: Identity = read_frame(file).ok_or_else(damaged)?;
        if saved.fingerprint != identity.fingerprint {
            return Err(Error::file(path, "it was saved from other data"));
        }
        let settings =
            |json| serde_json::from_str::<serde_json::Map<_, _>>(json).map_err(|_| damaged());
        let now = settings(&identity.settings_json)?;
        if let Some((name, value)) = settings(&saved.settings_json)?
            .iter()
            .find(|(name, value)| now.get(*name) != Some(value))
        {
            return Err(Error::file(
                path,
                format!("it was saved with other settings: {name} was {value}"),
            ));
        }

        let (schedule, chains): (Schedule, Vec<StoredChain<F>>) =
            read_frame(file).ok_or_else(damaged)?;
        let mut chunks: Vec<Vec<_>> = chains.iter().map(|_| Vec::new()).collect();
        for _ in 0..self.rows.held().start * chains.len() {
            skip_frame(file).ok_or_else(damaged)?;
        }
        for _ in self.rows.held() {
            for chain in &mut chunks {
                chain.push(read_frame(file).ok_or_else(damaged)?);
            }
        }
        Ok((schedule, chains, chunks))
    }
}

/// A value's length, checksum and bytes.
fn frame(value: &impl Serialize) -> Vec<u8> {
    let bytes = postcard::to_stdvec(value).expect("a state that serialises");
    [&(bytes.len() as u64).to_le_bytes()[..], &crc32fast::hash(&bytes).to_le_bytes(), &bytes]
        .concat()
}

/// Passes over another rank's chunk.
fn skip_frame(file: &mut BufReader<File>) -> Option<()> {
    let mut len = [0; 8];
    file.read_exact(&mut len).ok()?;
    file.seek_relative(i64::from_le_bytes(len).checked_add(4)?).ok()
}

fn read_frame<T: DeserializeOwned>(file: &mut impl Read) -> Option<T> {
    let (mut len, mut checksum, mut bytes) = ([0; 8], [0; 4], Vec::new());
    file.read_exact(&mut len).and_then(|()| file.read_exact(&mut checksum)).ok()?;
    file.take(u64::from_le_bytes(len)).read_to_end(&mut bytes).ok()?;
    (crc32fast::hash(&bytes).to_le_bytes() == checksum)
        .then(|| postcard::from_bytes(&bytes).ok())?
}
