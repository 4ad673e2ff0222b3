//! Decoding a column's cells, of any numeric type, into floats.

use num_traits::AsPrimitive;
use parquet::basic::ConvertedType;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::schema::types::ColumnDescriptor;

use crate::io::{Outcome, quoted, refuse};

const BATCH_ROWS: usize = 8192;

/// Consecutive rows of one column in one row group.
pub struct Run<'a, T> {
    pub column: &'a ColumnDescriptor,
    pub skip: usize,
    pub out: &'a mut [T],
}

impl<T: Copy + 'static> Run<'_, T>
where
    f64: AsPrimitive<T>,
{
    pub fn fill(self, reader: ColumnReader) -> Outcome<()> {
        use ColumnReader::*;
        let kind = self.column.converted_type();
        let unit =
            10f64.powi(if kind == ConvertedType::DECIMAL { self.column.type_scale() } else { 0 });
        let from_bytes = |bytes: &[u8]| match bytes {
            &[low, high] if kind != ConvertedType::DECIMAL => {
                half::f16::from_le_bytes([low, high]).into()
            }
            _ => big_endian(bytes) / unit,
        };
        match reader {
            Int32ColumnReader(cells) if kind == ConvertedType::UINT_32 => {
                self.decode(cells, |&cell| cell.cast_unsigned().into())
            }
            Int64ColumnReader(cells) if kind == ConvertedType::UINT_64 => {
                self.decode(cells, |&cell| cell.cast_unsigned() as f64)
            }
            BoolColumnReader(cells) => self.decode(cells, |&cell| cell.into()),
            Int32ColumnReader(cells) => self.decode(cells, |&cell| f64::from(cell) / unit),
            Int64ColumnReader(cells) => self.decode(cells, |&cell| cell as f64 / unit),
            Int96ColumnReader(cells) => self.decode(cells, |cell| cell.to_seconds() as f64),
            FloatColumnReader(cells) => self.decode(cells, |&cell| cell.into()),
            DoubleColumnReader(cells) => self.decode(cells, |&cell| cell),
            ByteArrayColumnReader(cells) => self.decode(cells, |cell| from_bytes(cell.data())),
            FixedLenByteArrayColumnReader(cells) => {
                self.decode(cells, |cell| from_bytes(cell.data()))
            }
        }
    }

    fn decode<D: DataType>(
        self,
        mut reader: ColumnReaderImpl<D>,
        number: impl Fn(&D::T) -> f64,
    ) -> Outcome<()> {
        reader.skip_records(self.skip)?;
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        let present = self.column.max_def_level();
        for batch in self.out.chunks_mut(BATCH_ROWS) {
            levels.clear();
            values.clear();
            if reader.read_records(batch.len(), Some(&mut levels), None, &mut values)?.0
                < batch.len()
            {
                refuse!("column {} holds fewer rows than promised", quoted(self.column.name()));
            }
            // A column that cannot hold nulls has no levels.
            levels.resize(batch.len(), present);
            let mut values = values.iter().map(&number);
            for (cell, &level) in batch.iter_mut().zip(&levels) {
                *cell =
                    if level == present { values.next() } else { None }.unwrap_or(f64::NAN).as_();
            }
        }
        Ok(())
    }
}

/// A two's-complement integer of any length.
fn big_endian(bytes: &[u8]) -> f64 {
    let sign = if bytes.first().is_some_and(|&first| first >= 0x80) { -1.0 } else { 0.0 };
    bytes.iter().fold(sign, |value, &byte| value * 256.0 + f64::from(byte))
}
