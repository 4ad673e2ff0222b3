//! Python's arrays as the library's [`Data`].

use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use stickbreak::{CountMatrix, Data};

use crate::value_error;

/// The forms that `_table.py` gives to every input.
#[derive(FromPyObject)]
pub enum Table<'py> {
    Array(Array<'py>),
    Sparse(Sparse<'py>),
    Columns(Vec<Array<'py>>),
}

impl Table<'_> {
    pub fn data(&self) -> PyResult<Data<'_>> {
        match self {
            Self::Array(array) => Ok(array.data()),
            Self::Sparse(sparse) => sparse.counts().map(Data::from),
            Self::Columns(columns) => {
                Data::from_columns(columns.iter().map(Array::data).collect()).map_err(value_error)
            }
        }
    }
}

macro_rules! array_of {
    ($($variant:ident($number:ty)),*) => {
        /// A matrix of any number type, read where it lies.
        #[derive(FromPyObject)]
        pub enum Array<'py> {
            $($variant(PyReadonlyArray2<'py, $number>)),*
        }

        impl Array<'_> {
            fn data(&self) -> Data<'_> {
                match self {
                    $(Self::$variant(array) => array.as_array().into()),*
                }
            }
        }
    };
}

array_of! {
    F64(f64), F32(f32), F16(half::f16), I64(i64), I32(i32), I16(i16), I8(i8),
    U64(u64), U32(u32), U16(u16), U8(u8)
}

/// A SciPy CSR matrix with sorted indices and single-precision values.
#[derive(FromPyObject)]
pub struct Sparse<'py> {
    shape: (usize, usize),
    indptr: Indices<'py>,
    indices: Indices<'py>,
    data: PyReadonlyArray1<'py, f32>,
}

impl Sparse<'_> {
    fn counts(&self) -> PyResult<CountMatrix> {
        let values = self.data.as_array().to_vec();
        CountMatrix::try_new(self.shape, self.indptr.to_vec()?, self.indices.to_vec()?, values)
            .map_err(|(.., error)| value_error(format!("a malformed sparse matrix: {error}")))
    }
}

#[derive(FromPyObject)]
enum Indices<'py> {
    Narrow(PyReadonlyArray1<'py, i32>),
    Wide(PyReadonlyArray1<'py, i64>),
}

impl Indices<'_> {
    fn to_vec<T: TryFrom<i64>>(&self) -> PyResult<Vec<T>> {
        let convert =
            |index| T::try_from(index).map_err(|_| value_error("an index is out of range"));
        match self {
            Self::Narrow(all) => all.as_array().iter().map(|&i| convert(i64::from(i))).collect(),
            Self::Wide(all) => all.as_array().iter().map(|&i| convert(i)).collect(),
        }
    }
}
