//! Parquet tables, read a column to a thread.

mod run;
#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::io::{BufReader, Read};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use bytemuck::Zeroable;
use bytes::Bytes;
use ndarray::{Array2, ShapeBuilder};
use num_traits::AsPrimitive;
use parquet::basic::{ConvertedType, LogicalType, Type};
use parquet::file::reader::{ChunkReader, FileReader, Length, SerializedFileReader};
use parquet::record::Field;
use parquet::schema::types::ColumnDescriptor;
use rayon::prelude::*;

use self::run::Run;
use super::columns::Chosen;
use super::limits::{MOST_COLUMNS, check_shape};
use super::measurement::{DATE, SAMPLE_ROWS, TEXT, objection};
use super::source::FileCursor;
use super::{Input, Outcome, ReadOptions, Share, memory, quoted, refuse};
use crate::data::Data;

struct Table(SerializedFileReader<FileCursor>);

pub fn read(file: FileCursor, options: &ReadOptions, share: Share) -> Outcome<Input> {
    guarded(|| {
        let table = Table::open(file)?;
        let columns = table.0.metadata().file_metadata().schema_descr().columns();
        let mut groups = table.0.metadata().row_groups().iter();
        let rows = groups
            .try_fold(0usize, |sum, group| sum.checked_add(group.num_rows().try_into().ok()?));
        let rows = rows.ok_or("is damaged: its count of rows is impossible")?;
        check_shape(rows, columns.len(), MOST_COLUMNS)?;

        let names: Vec<String> = columns.iter().map(|column| column.path().string()).collect();
        let chosen = Chosen::new(options, names.len(), Some(names.clone()), |place| {
            not_numbers(&columns[place]).or_else(|| {
                let mut sample = vec![0.0; rows.min(SAMPLE_ROWS)];
                // A column that cannot be read is kept, and gives its error below.
                table.fill(place, 0, &mut sample).ok()?;
                if table.is_empty(place) {
                    Some("empty")
                } else {
                    objection(&names[place], &sample)
                }
            })
        })?;
        for &place in &chosen.places {
            if let Some(kind @ (TEXT | NESTED)) = not_numbers(&columns[place]) {
                refuse!("column {} is {kind}, not numbers", quoted(&names[place]));
            }
        }
        let held = share(rows, chosen.places.len());
        let single = chosen.places.iter().all(|&at| columns[at].physical_type() == Type::FLOAT);
        let read = if single { Table::read::<f32> } else { Table::read::<f64> };
        Ok(chosen.input(read(&table, held.clone(), &chosen.places)?, held, rows))
    })
}

/// Gives the names, and then each row's cells, as text.
pub fn for_each_row(
    file: FileCursor,
    mut take: impl FnMut(Vec<String>) -> Outcome<()>,
) -> Outcome<()> {
    guarded(|| {
        let table = Table::open(file)?;
        let fields = table.0.metadata().file_metadata().schema().get_fields();
        take(fields.iter().map(|field| field.name().into()).collect())?;
        let text = |(_, field)| match field {
            Field::Null => String::new(),
            Field::Str(text) => text,
            Field::Float(value) => format!("{value:?}"),
            Field::Double(value) => format!("{value:?}"),
            other => other.to_string(),
        };
        let mut rows = table.0.get_row_iter(None)?;
        rows.try_for_each(|row| take(row?.into_columns().into_iter().map(text).collect()))
    })
}

thread_local!(static DECODING: Cell<bool> = const { Cell::new(false) });

/// Whether this thread is decoding Parquet. The decoder panics on some damaged files, which
/// [`Source`](super::Source) turns into an error, so a panic hook may keep quiet meanwhile.
pub fn is_decoding_parquet() -> bool {
    DECODING.get()
}

fn guarded<T>(read: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    let before = DECODING.replace(true);
    let outcome = catch_unwind(AssertUnwindSafe(read));
    DECODING.set(before);
    outcome.unwrap_or_else(|_| refuse!("is a damaged Parquet file"))
}

const NESTED: &str = "a list";

/// What a column's type says that it holds, if not plain numbers.
fn not_numbers(column: &ColumnDescriptor) -> Option<&'static str> {
    use ConvertedType::*;
    match (column.logical_type_ref(), column.converted_type(), column.physical_type()) {
        _ if column.max_rep_level() > 0 => Some(NESTED),
        (Some(LogicalType::Float16), ..) | (_, DECIMAL, _) => None,
        (.., Type::BYTE_ARRAY | Type::FIXED_LEN_BYTE_ARRAY) => Some(TEXT),
        (Some(LogicalType::Time { .. } | LogicalType::Timestamp { .. }), ..)
        | (_, DATE | TIME_MILLIS | TIME_MICROS | TIMESTAMP_MILLIS | TIMESTAMP_MICROS, _)
        | (.., Type::INT96) => Some(self::DATE),
        (.., Type::BOOLEAN) => Some("true or false"),
        _ => None,
    }
}

impl Table {
    fn open(file: FileCursor) -> Outcome<Self> {
        let reader = SerializedFileReader::new(file);
        Ok(Self(reader.map_err(|error| format!("is cut short or damaged ({error})"))?))
    }

    /// Whether the file's own statistics say that a column holds only nulls.
    fn is_empty(&self, place: usize) -> bool {
        self.0.metadata().row_groups().iter().all(|group| {
            let column = group.column(place);
            let nulls = column.statistics().and_then(|statistics| statistics.null_count_opt());
            nulls == Some(group.num_rows() as u64)
                || column.column_descr().logical_type_ref() == Some(&LogicalType::Unknown)
        })
    }

    /// These rows and columns, and the number of missing cells in them.
    fn read<T>(&self, rows: Range<usize>, places: &[usize]) -> Outcome<(Data<'static>, usize)>
    where
        T: Zeroable + AsPrimitive<f64> + Send + Sync,
        f64: AsPrimitive<T>,
    {
        let mut cells = memory::zeroed::<T>(rows.len(), places.len())?;
        let columns = cells.par_chunks_mut(rows.len().max(1)).zip(places);
        let fill = |(column, &place): (&mut [T], &usize)| {
            guarded(|| self.fill(place, rows.start, column))?;
            Ok(column.iter().filter(|cell| cell.as_().is_nan()).count())
        };
        let missing = columns.map(fill).sum::<Outcome<usize>>()?;
        Ok((Array2::from_shape_vec((rows.len(), places.len()).f(), cells)?.into(), missing))
    }

    /// Fills `out` from one column, after its first `skip` rows.
    fn fill<T: Copy + 'static>(
        &self,
        place: usize,
        mut skip: usize,
        mut out: &mut [T],
    ) -> Outcome<()>
    where
        f64: AsPrimitive<T>,
    {
        for (index, group) in self.0.metadata().row_groups().iter().enumerate() {
            let rows = group.num_rows() as usize;
            let wanted = rows.saturating_sub(skip).min(out.len());
            if wanted > 0 {
                let out = out.split_off_mut(..wanted).expect("no more than its length");
                let reader = self.0.get_row_group(index)?.get_column_reader(place)?;
                Run { column: group.column(place).column_descr(), skip, out }.fill(reader)?;
            }
            skip = skip.saturating_sub(rows);
        }
        Ok(())
    }
}

// The library's own reader of a `File` seeks, so threads cannot share it.
impl ChunkReader for FileCursor {
    type T = BufReader<Self>;

    fn get_read(&self, start: u64) -> parquet::errors::Result<Self::T> {
        Ok(BufReader::new(self.at(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        if start.saturating_add(length as u64) > self.len() {
            return Err(std::io::Error::from(std::io::ErrorKind::UnexpectedEof).into());
        }
        let mut bytes = vec![0; length];
        self.at(start).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

impl Length for FileCursor {
    fn len(&self) -> u64 {
        self.file_length().unwrap_or(0)
    }
}
