//! Choosing which of a file's columns to read, whatever its format.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::{Input, Outcome, ReadOptions, counted, quoted, refuse};
use crate::data::Data;
use crate::model::Model;

/// Which columns to read. Those with no name are called `x1`, `x2` and so on.
#[derive(Clone, Copy)]
pub enum Columns<'a> {
    /// Every column that is a measurement, not text, a date, an id or a row counter, except these.
    Except(&'a [String]),
    /// These, in this order.
    Only(&'a [String]),
    /// A model's: by name if both it and the file have names, and otherwise by position.
    Of(&'a Model),
}

impl Default for Columns<'_> {
    fn default() -> Self {
        Self::Except(&[])
    }
}

/// The outcome of the choice.
pub(super) struct Chosen {
    /// Places in the file, in the order wanted.
    pub places: Vec<usize>,
    /// Whether the user or a model demands exactly these.
    pub demanded: bool,
    /// The names of all the file's columns.
    pub names: Vec<String>,
    named: bool,
    left_out: Vec<(usize, &'static str)>,
}

impl Chosen {
    /// Chooses among `width` columns. `objection` says why the one at a place is no measurement.
    pub fn new(
        options: &ReadOptions,
        width: usize,
        header: Option<Vec<String>>,
        objection: impl Fn(usize) -> Option<&'static str>,
    ) -> Outcome<Self> {
        let header = options.vocabulary.map(<[_]>::to_vec).or(header);
        if let Some(words) = header.as_ref().filter(|words| words.len() != width) {
            refuse!("has {width} columns, but the vocabulary has {}", counted(words.len(), "word"));
        }
        let named = header.is_some();
        let names = header.map_or_else(|| (0..width).map(nameless).collect(), made_unique);
        let mut chosen =
            Self { places: (0..width).collect(), demanded: true, names, named, left_out: vec![] };
        match options.columns {
            Columns::Except(names) => chosen.keep_measurements(names, objection)?,
            Columns::Only(names) => chosen.places = chosen.find(names)?,
            Columns::Of(model) => chosen.match_model(model, objection)?,
        }
        // What is left of unnamed columns keeps its names, so that `predict` finds it again.
        chosen.named |= !chosen.places.iter().copied().eq(0..width);
        if let Columns::Of(model) = options.columns {
            (chosen.named, chosen.demanded) = (false, true);
            if chosen.places.len() != model.columns.len() {
                let numeric = counted(chosen.places.len(), "column");
                refuse!("has {numeric} of numbers, but the model has {}", model.columns.len());
            }
        }
        Ok(chosen)
    }

    fn keep_measurements(
        &mut self,
        excluded: &[String],
        objection: impl Fn(usize) -> Option<&'static str>,
    ) -> Outcome<()> {
        let excluded: HashSet<usize> = self.find(excluded)?.into_iter().collect();
        self.demanded = false;
        self.places.retain(|place| !excluded.contains(place));
        self.leave_out(objection)
    }

    fn match_model(
        &mut self,
        model: &Model,
        objection: impl Fn(usize) -> Option<&'static str>,
    ) -> Outcome<()> {
        match model.named.then(|| self.find(&model.columns)) {
            Some(Ok(places)) => self.places = places,
            Some(Err(problem)) if self.named => return Err(problem),
            _ if self.places.len() == model.columns.len() => {}
            _ => self.leave_out(objection)?,
        }
        Ok(())
    }

    /// Drops the chosen columns to which there is an objection.
    pub fn leave_out(&mut self, objection: impl Fn(usize) -> Option<&'static str>) -> Outcome<()> {
        self.places.retain(|&place| {
            objection(place).map(|reason| self.left_out.push((place, reason))).is_none()
        });
        if self.places.is_empty() {
            let note = self.note().unwrap_or_else(|| "all are excluded".into());
            refuse!("has no column of measurements: {note}");
        }
        Ok(())
    }

    /// The places of `wanted`. Letter case matters only between names that differ in no other way.
    fn find(&self, wanted: &[String]) -> Outcome<Vec<usize>> {
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        let exact = self.names.iter().cloned().zip(0..);
        let lower = self.names.iter().map(|name| name.to_lowercase()).zip(0..);
        let places: HashMap<String, usize> = lower.chain(exact).collect();
        let mut seen = HashSet::new();
        let find = |name: &String| {
            let name = name.trim();
            match places.get(name).or_else(|| places.get(&name.to_lowercase())) {
                Some(&place) if seen.insert(place) => Ok(place),
                Some(_) => refuse!("column {} is asked for twice", quoted(name)),
                None => {
                    let known = listed(self.names.iter().map(quoted));
                    refuse!("has no column {}; its columns are {known}", quoted(name))
                }
            }
        };
        wanted.iter().map(find).collect()
    }

    fn note(&self) -> Option<String> {
        let each = self.left_out.iter();
        let list =
            listed(each.map(|&(place, why)| format!("{} ({why})", quoted(&self.names[place]))));
        let advice = if self.demanded { "" } else { "; --columns overrules this" };
        (!list.is_empty()).then(|| format!("left out {list}{advice}"))
    }

    /// Completes the reading of `rows`, out of `total_rows`.
    pub fn input(
        &self,
        (data, missing): (Data<'static>, usize),
        rows: Range<usize>,
        total_rows: usize,
    ) -> Input {
        let mut data = data.into_share(rows.start, total_rows);
        if self.named {
            data = data.with_names(self.places.iter().map(|&at| self.names[at].clone()).collect());
        }
        Input { data, notes: self.note().into_iter().collect(), missing }
    }
}

fn nameless(place: usize) -> String {
    format!("x{}", place + 1)
}

/// Names the blanks, and numbers the repeats: `a`, `a.1`, `a.2`.
fn made_unique(mut names: Vec<String>) -> Vec<String> {
    let mut repeats: HashMap<String, usize> = HashMap::new();
    for (place, name) in names.iter_mut().enumerate() {
        if name.is_empty() {
            *name = nameless(place);
        }
        while let Some(count) = repeats.get_mut(name) {
            *count += 1;
            *name = format!("{name}.{count}");
        }
        repeats.insert(name.clone(), 0);
    }
    names
}

fn listed(items: impl ExactSizeIterator<Item = String>) -> String {
    const SHOWN: usize = 12;
    let hidden = items.len().saturating_sub(SHOWN);
    let list = items.take(SHOWN).collect::<Vec<_>>().join(", ");
    if hidden == 0 { list } else { format!("{list} and {hidden} more") }
}
