//! Simulated rows, in the format that a file's name asks for.

use std::fmt::Debug;
use std::io::{self, Write};
use std::path::Path;

use bytemuck::Pod;
use ndarray::{Array2, ArrayView2};
use ndarray_npy::WritableElement;
use ndarray_npy::npy::header::{Header, Layout};

use super::labels::formatted;
use crate::atomic::write_atomically;
use crate::data::CountMatrix;
use crate::error::{Error, Result};

/// Rows to write.
pub enum Rows {
    /// Points in single precision.
    Single(Array2<f32>),
    /// Points in double precision.
    Double(Array2<f64>),
    /// A label for each row.
    Labels(Vec<i32>),
    /// Documents.
    Counts(CountMatrix),
}

/// Writes counts as `.mtx`, and other rows as `.npy` or as `.csv` under `names`, as `path` ends.
pub fn write_rows(path: &Path, rows: &Rows, names: &[String]) -> Result<()> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let npy = match (rows, extension.to_str()) {
        (Rows::Counts(_), Some("mtx")) => false,
        (Rows::Counts(_), _) => return Err(Error::file(path, "a file of counts must end in .mtx")),
        (_, Some(known @ ("npy" | "csv"))) => known == "npy",
        _ => return Err(Error::file(path, "the name must end in .npy or .csv")),
    };
    write_atomically(path, |out| match rows {
        Rows::Single(points) if npy => write_npy(points.view(), points.shape(), out),
        Rows::Double(points) if npy => write_npy(points.view(), points.shape(), out),
        Rows::Labels(labels) if npy => write_npy(column(labels), &[labels.len()], out),
        Rows::Single(points) => write_csv(points.view(), names, out),
        Rows::Double(points) => write_csv(points.view(), names, out),
        Rows::Labels(labels) => write_csv(column(labels), names, out),
        Rows::Counts(counts) => write_matrix_market(counts, out),
    })
}

fn column(labels: &[i32]) -> ArrayView2<'_, i32> {
    ndarray::aview1(labels).insert_axis(ndarray::Axis(1))
}

pub fn write_npy<T>(cells: ArrayView2<T>, shape: &[usize], out: &mut dyn Write) -> io::Result<()>
where
    T: WritableElement + Pod,
{
    let (type_descriptor, shape) = (T::type_descriptor(), shape.to_vec());
    let header = Header { type_descriptor, layout: Layout::Standard, shape };
    out.write_all(&header.to_bytes().expect("a short header"))?;
    let cells = cells.as_standard_layout();
    out.write_all(bytemuck::cast_slice(cells.as_slice().expect("a standard layout")))
}

fn write_csv<T: Debug + Sync>(
    cells: ArrayView2<T>,
    names: &[String],
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut header = csv::Writer::from_writer(out);
    header.write_record(names)?;
    let out = header.into_inner().map_err(csv::IntoInnerError::into_error)?;
    let piece_rows = (1 << 16) / cells.ncols().max(1) + 1;
    let mut pieces = formatted(cells.nrows(), piece_rows, |row, text| {
        cells
            .row(row)
            .iter()
            .for_each(|cell| write!(text, "{cell:?},").expect("writing to memory"));
        text.pop();
        text.push(b'\n');
    });
    pieces.try_for_each(|piece| out.write_all(&piece))
}

fn write_matrix_market(counts: &CountMatrix, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "%%MatrixMarket matrix coordinate integer general")?;
    writeln!(out, "{} {} {}", counts.rows(), counts.cols(), counts.nnz())?;
    let mut pieces = formatted(counts.outer_dims(), 1 << 10, |outer, text| {
        for (inner, &count) in counts.outer_view(outer).expect("a row in range").iter() {
            let (row, word) = if counts.is_csr() { (outer, inner) } else { (inner, outer) };
            writeln!(text, "{} {} {}", row + 1, word + 1, count as u64).expect("writing to memory");
        }
    });
    pieces.try_for_each(|piece| out.write_all(&piece))
}
