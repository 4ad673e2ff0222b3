//! NumPy's `.npy` arrays, kept in their own number type and order.

use std::io::Read;
use std::ops::Range;

use bytemuck::Pod;
use ndarray::{Array2, Axis, ShapeBuilder};
use ndarray_npy::npy::header::Header;
use num_traits::AsPrimitive;
use rayon::prelude::*;

use super::columns::Chosen;
use super::limits::{MOST_COLUMNS, check_shape};
use super::source::FileCursor;
use super::{Input, Outcome, ReadOptions, Share, memory, quoted, refuse};
use crate::data::Data;

const LONGEST_HEADER: usize = 4096;
const BYTES_PER_TASK: usize = 2 << 20;

struct Array {
    /// At the first cell.
    file: FileCursor,
    rows: usize,
    columns: usize,
    by_column: bool,
    foreign_byte_order: bool,
}

pub fn read(mut file: FileCursor, options: &ReadOptions, share: Share) -> Outcome<Input> {
    let header = header(&mut file)?;
    let (rows, columns) = match header.shape[..] {
        [rows] => (rows, 1),
        [rows, columns] => (rows, columns),
        _ => refuse!("has shape {:?}; reshape it to rows × columns", header.shape),
    };
    check_shape(rows, columns, MOST_COLUMNS)?;
    let descriptor = header.type_descriptor.as_string().map_or("", String::as_str);
    let foreign = if cfg!(target_endian = "little") { '>' } else { '<' };
    let (by_column, foreign_byte_order) =
        (header.layout.is_fortran(), descriptor.starts_with(foreign));
    let read = match descriptor.trim_start_matches(['<', '>', '|', '=']) {
        "f2" => Array::read::<half::f16>,
        "f4" => Array::read::<f32>,
        "f8" => Array::read::<f64>,
        "i1" => Array::read::<i8>,
        "i2" => Array::read::<i16>,
        "i4" => Array::read::<i32>,
        "i8" => Array::read::<i64>,
        "u1" | "b1" => Array::read::<u8>,
        "u2" => Array::read::<u16>,
        "u4" => Array::read::<u32>,
        "u8" => Array::read::<u64>,
        _ => refuse!("holds values of type {}; save it with astype(float)", quoted(descriptor)),
    };
    let chosen = Chosen::new(options, columns, None, |_| None)?;
    let held = share(rows, chosen.places.len());
    let array = Array { file, rows, columns, by_column, foreign_byte_order };
    Ok(chosen.input(read(&array, held.clone(), &chosen.places)?, held, rows))
}

/// The library allocates whatever length a header claims, and recurses on its brackets.
fn header(file: &mut FileCursor) -> Outcome<Header> {
    let mut start = Vec::new();
    file.clone().take(LONGEST_HEADER as u64).read_to_end(&mut start)?;
    let (from, length) = match start.get(6..12) {
        Some(&[1, _, a, b, ..]) => (10, u32::from_le_bytes([a, b, 0, 0])),
        Some(&[_, _, a, b, c, d]) => (12, u32::from_le_bytes([a, b, c, d])),
        _ => (0, u32::MAX),
    };
    let Some(text) = start[from..].get(..length as usize) else {
        refuse!("its .npy header is cut short, or longer than {LONGEST_HEADER} bytes");
    };
    if text.iter().filter(|byte| b"{[(".contains(byte)).count() > 2 {
        refuse!("is a structured array; save a plain array of numbers");
    }
    Header::from_reader(file).map_err(|_| "its .npy header is damaged".into())
}

impl Array {
    /// These rows and columns, and the number of missing cells in them.
    fn read<T>(&self, rows: Range<usize>, places: &[usize]) -> Outcome<(Data<'static>, usize)>
    where
        T: Pod + AsPrimitive<f64> + PartialOrd + Send + Sync,
    {
        let promised = self.rows as u64 * self.columns as u64 * size_of::<T>() as u64;
        let present = self.file.file_length()?.saturating_sub(self.file.offset);
        if present != promised {
            let cause =
                if present < promised { "is cut short" } else { "holds more than one array" };
            refuse!("{cause}: its header promises {promised} bytes of data, and {present} follow");
        }
        let mut cells = memory::zeroed::<T>(rows.len(), self.columns)?;
        let mut missing = if self.by_column {
            let columns = cells.par_chunks_mut(rows.len().max(1)).enumerate();
            columns
                .map(|(at, part)| self.fill(at * self.rows + rows.start, part))
                .sum::<Outcome<_>>()?
        } else {
            self.fill(rows.start * self.columns, &mut cells)?
        };
        let shape = (rows.len(), self.columns).set_f(self.by_column);
        let mut array = Array2::from_shape_vec(shape, cells)?;
        if !places.iter().copied().eq(0..self.columns) {
            array = array.select(Axis(1), places);
            missing = count_missing(array.iter());
        }
        Ok((array.into(), missing))
    }

    /// Reads cells from the `first` on, and counts the missing ones while they are in cache.
    fn fill<T: Pod + PartialOrd + Send>(&self, first: usize, cells: &mut [T]) -> Outcome<usize> {
        let start = self.file.offset + (first * size_of::<T>()) as u64;
        let parts = cells.par_chunks_mut(BYTES_PER_TASK / size_of::<T>()).enumerate();
        let fill_part = |(task, part): (usize, &mut [T])| {
            let bytes: &mut [u8] = bytemuck::cast_slice_mut(part);
            self.file.at(start + (task * BYTES_PER_TASK) as u64).read_exact(bytes)?;
            if self.foreign_byte_order {
                bytes.chunks_exact_mut(size_of::<T>()).for_each(<[u8]>::reverse);
            }
            Ok(count_missing(part.iter()))
        };
        parts.map(fill_part).sum()
    }
}

fn count_missing<'a, T: PartialOrd + 'a>(cells: impl Iterator<Item = &'a T>) -> usize {
    cells.filter(|&cell| cell.partial_cmp(cell).is_none()).count()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::io::tests::*;

    fn npy(descriptor: &str, fortran: &str, shape: &str, cells: &[u8]) -> Vec<u8> {
        let header =
            format!("{{'descr': {descriptor}, 'fortran_order': {fortran}, 'shape': {shape}}}\n");
        [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), cells]
            .concat()
    }

    #[test]
    fn every_number_type_is_read() {
        let cases: [(&str, &[u8], f64); 9] = [
            ("'|b1'", &[1], 1.0),
            ("'|i1'", &[0xfe], -2.0),
            ("'<u2'", &[1, 0xff], 65281.0),
            ("'>i2'", &[0xff, 0], -256.0),
            ("'<f2'", &[0, 0x3e], 1.5),
            ("'>f4'", &2.5f32.to_be_bytes(), 2.5),
            ("'<u4'", &u32::MAX.to_le_bytes(), 4294967295.0),
            ("'>i8'", &(-7i64).to_be_bytes(), -7.0),
            ("'<f8'", &0.1f64.to_le_bytes(), 0.1),
        ];
        for (descriptor, bytes, value) in cases {
            assert_eq!(read(npy(descriptor, "False", "(1,)", bytes)).unwrap().cells, [Some(value)]);
        }
    }

    #[test]
    fn a_share_is_the_same_in_either_order() {
        for (fortran, cells) in [("False", [1, 2, 3, 4, 5, 6]), ("True", [1, 3, 5, 2, 4, 6])] {
            let file = npy("'|u1'", fortran, "(3, 2)", &cells);
            let share = |rows: std::ops::Range<usize>| {
                read_share(&file, &<_>::default(), &|_, _| rows.clone())
            };
            assert_eq!(share(1..3).unwrap().cells, present([3, 4, 5, 6]));
            assert_eq!(share(3..3).unwrap().cells, []);
        }
    }

    #[test]
    fn a_long_array_keeps_its_order_and_counts_its_gaps() {
        let cells = (0..900_000).map(|at| if at % 300_000 == 1 { f32::NAN } else { at as f32 });
        let bytes: Vec<u8> = cells.clone().flat_map(f32::to_le_bytes).collect();
        let seen = read(npy("'<f4'", "False", "(300000, 3)", &bytes)).unwrap();
        assert!(
            seen.cells.into_iter().eq(cells.map(|cell| (!cell.is_nan()).then_some(cell.into())))
        );
        assert!(seen.notes.contains("3 missing cells"));
    }

    #[test]
    fn other_arrays_are_refused() {
        assert_refused(npy("'<f8'", "False", "(4000000000, 90000)", &[0; 8]), "cut short");
        assert_refused(npy("'<f8'", "False", "(5000000000, 1)", &[]), "the limit");
        assert_refused(npy("'<f8'", "False", "(0, 3)", &[]), "no data");
        assert_refused(npy("'<f8'", "False", "(1, 1, 1)", &[0; 8]), "reshape");
        assert_refused(npy("'<c8'", "False", "(1,)", &[0; 8]), "\"<c8\"");
        assert_refused(npy("[('a', '<f8')]", "False", "(1,)", &[0; 8]), "structured");
        assert_refused(b"\x93NUMPY\x02\0\xff\xff\xff\xff{", "header");
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn no_damage_panics(bytes in damaged(npy("'<i2'", "True", "(3, 2)", &[7; 12]))) {
            assert_survives(&bytes);
        }
    }
}
