//! Small dense matrices: `d × d`, row-major, triangular ones in the lower half.
//!
//! The only file that knows about the `lapack` feature.

use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_solve::solve_upper_triangular_in_place;
use faer::{Accum, MatMut, MatRef, Par};

#[cfg(feature = "lapack")]
#[link(name = "openblas")]
unsafe extern "C" {
    safe fn openblas_set_num_threads(threads: std::ffi::c_int);
}

#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    // Separate partial sums let the compiler use vectors.
    let len = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..len].as_chunks::<8>(), b[..len].as_chunks::<8>());
    let rest = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    if a.is_empty() {
        return rest;
    }
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        (0..8).for_each(|i| sums[i] += a[i] * b[i]);
    }
    let halves: [f64; 4] = std::array::from_fn(|i| sums[i] + sums[i + 4]);
    (halves[0] + halves[2]) + (halves[1] + halves[3]) + rest
}

pub fn sum(values: &[f64]) -> f64 {
    let (runs, rest) = values.as_chunks::<8>();
    let sums = runs.iter().fold([0.0; 8], |sums, run| std::array::from_fn(|i| sums[i] + run[i]));
    sums.iter().chain(rest).sum()
}

/// `target += factor * source`.
#[inline(always)]
pub fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    target.iter_mut().zip(source).for_each(|(target, source)| *target += factor * source);
}

/// Replaces a symmetric matrix, of which only the lower half is read, with its Cholesky factor.
/// False if it is not positive definite.
pub fn cholesky(matrix: &mut [f64], d: usize) -> bool {
    let factored = factor(matrix, d);
    (0..d).for_each(|i| matrix[i * d + i + 1..(i + 1) * d].fill(0.0));
    factored && (0..d).all(|i| matrix[i * d + i] > 0.0 && matrix[i * d + i].is_finite())
}

#[cfg(not(feature = "lapack"))]
fn factor(matrix: &mut [f64], d: usize) -> bool {
    use faer::dyn_stack::{MemBuffer, MemStack};
    use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
    let mut buffer = MemBuffer::new(cholesky_in_place_scratch::<f64>(d, Par::Seq, <_>::default()));
    let (matrix, stack) =
        (MatMut::from_row_major_slice_mut(matrix, d, d), MemStack::new(&mut buffer));
    cholesky_in_place(matrix, <_>::default(), Par::Seq, stack, <_>::default()).is_ok()
}

#[cfg(feature = "lapack")]
fn factor(matrix: &mut [f64], d: usize) -> bool {
    use ndarray_linalg::{CholeskyInplace, UPLO};
    // rayon already fills the cores.
    static ONE_THREAD: std::sync::Once = std::sync::Once::new();
    ONE_THREAD.call_once(|| openblas_set_num_threads(1));
    let mut view = ndarray::ArrayViewMut2::from_shape((d, d), matrix).expect("a square matrix");
    view.cholesky_inplace(UPLO::Lower).is_ok()
}

/// `vector ← lower⁻¹ vector`.
pub fn solve_lower(lower: &[f64], vector: &mut [f64]) {
    for (i, row) in lower.chunks_exact(vector.len()).enumerate() {
        vector[i] = (vector[i] - dot(&row[..i], vector)) / row[i];
    }
}

/// `vector ← lower⁻ᵀ vector`.
pub fn solve_transposed(lower: &[f64], vector: &mut [f64]) {
    for (i, row) in lower.chunks_exact(vector.len()).enumerate().rev() {
        vector[i] /= row[i];
        let solved = vector[i];
        add_scaled(&mut vector[..i], -solved, row);
    }
}

/// `left ← left · right⁻¹`, both lower triangular.
pub fn divide_lower(left: &mut [f64], right: &[f64], d: usize) {
    // Read by columns, both are transposed.
    let (left, right) = (
        MatMut::from_column_major_slice_mut(left, d, d),
        MatRef::from_column_major_slice(right, d, d),
    );
    solve_upper_triangular_in_place(right, left, Par::Seq);
}

/// `lowerᵀ · lower`, in both halves.
pub fn gram(lower: &[f64], d: usize) -> Vec<f64> {
    let mut product = vec![0.0; d * d];
    let (target, lower) = (
        MatMut::from_row_major_slice_mut(&mut product, d, d),
        MatRef::from_row_major_slice(lower, d, d),
    );
    let (below, above) = (BlockStructure::TriangularLower, BlockStructure::TriangularUpper);
    triangular::matmul(
        target,
        below,
        Accum::Replace,
        lower.transpose(),
        above,
        lower,
        below,
        1.0,
        Par::Seq,
    );
    (0..d).for_each(|i| (0..i).for_each(|j| product[j * d + i] = product[i * d + j]));
    product
}

pub fn diagonal(entries: impl ExactSizeIterator<Item = f64>) -> Vec<f64> {
    let d = entries.len();
    let mut matrix = vec![0.0; d * d];
    entries.enumerate().for_each(|(i, entry)| matrix[i * d + i] = entry);
    matrix
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::random::{Key, normal};

    #[test]
    fn factors_invert_and_solve() {
        let rng = &mut Key::new(1).stream();
        for d in [1, 2, 7, 8, 9, 33] {
            let half = Array2::from_shape_simple_fn((d, d + 3), || normal(rng));
            let matrix = half.dot(&half.t());
            let mut root: Vec<f64> = matrix.iter().copied().collect();
            assert!(cholesky(&mut root, d));

            let mut inverse_root = diagonal((0..d).map(|_| 1.0));
            divide_lower(&mut inverse_root, &root, d);
            let inverse = Array2::from_shape_vec((d, d), gram(&inverse_root, d)).unwrap();
            let error = inverse.dot(&matrix) - Array2::<f64>::eye(d);
            assert!(error.iter().all(|error| error.abs() < 1e-9));

            let mut first_column = matrix.column(0).to_vec();
            solve_lower(&root, &mut first_column);
            solve_transposed(&root, &mut first_column);
            first_column[0] -= 1.0;
            assert!(first_column.iter().all(|error| error.abs() < 1e-9));
        }
    }

    #[test]
    fn refuses_indefinite_and_nan() {
        assert!(!cholesky(&mut [1.0, 2.0, 2.0, 1.0], 2));
        assert!(!cholesky(&mut [1.0, 0.0, f64::NAN, 1.0], 2));
    }
}
