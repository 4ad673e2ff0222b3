//! Python's arrays as the library's [`Data`].

use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use sprs::CsMatViewI;
use stickbreak::Data;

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
            Self::Sparse(sparse) => sparse.data(),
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

macro_rules! sparse_of {
    ($($variant:ident($number:ty, $index:ty)),*) => {
        /// A SciPy CSR matrix with sorted indices, read where it lies.
        #[derive(FromPyObject)]
        pub enum Sparse<'py> {
            $($variant {
                shape: (usize, usize),
                indptr: PyReadonlyArray1<'py, $index>,
                indices: PyReadonlyArray1<'py, $index>,
                data: PyReadonlyArray1<'py, $number>,
            }),*
        }

        impl Sparse<'_> {
            fn data(&self) -> PyResult<Data<'_>> {
                match self {
                    $(Self::$variant { shape, indptr, indices, data } => {
                        let (starts, words) = (indptr.as_slice()?, indices.as_slice()?);
                        CsMatViewI::try_new(*shape, starts, words, data.as_slice()?)
                            .map(Data::from)
                            .map_err(|(.., error)| error)
                    }),*
                }
                .map_err(|error| value_error(format!("a malformed sparse matrix: {error}")))
            }
        }
    };
}

sparse_of! {
    F64(f64, i32), F32(f32, i32), I64(i64, i32), I32(i32, i32),
    LongF64(f64, i64), LongF32(f32, i64), LongI64(i64, i64), LongI32(i32, i64)
}
