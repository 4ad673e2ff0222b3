//! The options that say how to read a file.

use std::path::PathBuf;

use clap::Args;
use stickbreak::Result;
use stickbreak::io::{Columns, Input, ReadOptions, Source};

use crate::terminal::tell;

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// The columns' names, one on each line: for counts, the words
    #[arg(long, value_name = "FILE")]
    pub vocabulary: Option<PathBuf>,
    /// What separates cells: one character, `tab` or `space` [default: judged from the table]
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// Read 1,234 as a little over one
    #[arg(long)]
    decimal_comma: bool,
    /// The first row holds the columns' names, even if they are numbers
    #[arg(long)]
    header: bool,
}

impl Reading {
    pub fn words(&self) -> Result<Option<Vec<String>>> {
        self.vocabulary.as_ref().map(|path| Source::new(path).read_words()).transpose()
    }

    pub fn options<'a>(
        &self,
        columns: Columns<'a>,
        vocabulary: Option<&'a [String]>,
    ) -> ReadOptions<'a> {
        let Self { delimiter, decimal_comma, header, .. } = *self;
        ReadOptions { columns, vocabulary, delimiter, decimal_comma, header }
    }
}

pub fn tell_notes(source: &Source, input: &Input) {
    for note in &input.notes {
        tell(format_args!("note: {}: {note}", source.name().display()));
    }
}

fn delimiter(text: &str) -> std::result::Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | br"\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("must be one ASCII character other than a quote, or `tab` or `space`"),
    }
}
