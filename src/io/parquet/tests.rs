use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{
    ByteArray, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, Int32Type,
};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::parser::parse_message_type;
use proptest::prelude::*;

use crate::io::tests::*;

const SCHEMA: &str = "message birds {
    required int32 n; required binary name (UTF8); required int32 seen (DATE);
    optional double mass; required fixed_len_byte_array(2) price (DECIMAL(4, 2));
    required int32 eggs (UINT_32);
}";

fn column<D: DataType>(
    group: &mut SerializedRowGroupWriter<Vec<u8>>,
    values: &[D::T],
    levels: Option<&[i16]>,
) {
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<D>().write_batch(values, levels, None).unwrap();
    column.close().unwrap();
}

/// Three row groups of two rows.
fn birds(compression: Compression) -> Vec<u8> {
    let properties = WriterProperties::builder().set_compression(compression).build();
    let schema = Arc::new(parse_message_type(SCHEMA).unwrap());
    let mut file = SerializedFileWriter::new(Vec::new(), schema, properties.into()).unwrap();
    for at in 0..3 {
        let mut group = file.next_row_group().unwrap();
        let prices =
            [-150i16, 225].map(|cents| ByteArray::from(cents.to_be_bytes().to_vec()).into());
        column::<Int32Type>(&mut group, &[2 * at, 2 * at + 1], None);
        column::<ByteArrayType>(&mut group, &["tit".into(), "owl".into()], None);
        column::<Int32Type>(&mut group, &[19_000, 18_000], None);
        column::<DoubleType>(&mut group, &[f64::from(at) + 0.5], Some(&[0, 1]));
        column::<FixedLenByteArrayType>(&mut group, &prices, None);
        column::<Int32Type>(&mut group, &[at, -1], None);
        group.close().unwrap();
    }
    file.into_inner().unwrap()
}

fn row(row: u32) -> [Option<f64>; 3] {
    let group = f64::from(row / 2);
    match row % 2 {
        0 => [None, Some(-1.5), Some(group)],
        _ => [Some(group + 0.5), Some(2.25), Some(u32::MAX.into())],
    }
}

#[test]
fn measurements_are_read_under_every_usual_codec() {
    use Compression::*;
    for codec in [
        UNCOMPRESSED,
        SNAPPY,
        LZ4_RAW,
        GZIP(<_>::default()),
        ZSTD(<_>::default()),
        BROTLI(<_>::default()),
    ] {
        let seen = read(birds(codec)).unwrap();
        assert_eq!(seen.cells, (0..6).flat_map(row).collect::<Vec<_>>());
        assert!(seen.notes.contains(r#""n" (a row counter), "name" (text), "seen" (a date)"#));
    }
}

#[test]
fn every_share_has_the_same_columns() {
    let file = birds(Compression::SNAPPY);
    for (from, to) in (0..=6).flat_map(|to| (0..=to).map(move |from| (from, to))) {
        let seen = read_share(&file, &<_>::default(), &|_, _| from as usize..to as usize).unwrap();
        assert_eq!(seen.names, "mass,price,eggs");
        assert_eq!(seen.cells, (from..to).flat_map(row).collect::<Vec<_>>());
    }
}

#[test]
fn a_cut_file_is_refused() {
    assert_refused(&birds(Compression::SNAPPY)[..500], "cut short");
}

proptest! {
    #![proptest_config(crate::seeded(3000))]

    #[test]
    fn no_damage_panics(bytes in damaged(birds(Compression::UNCOMPRESSED))) {
        assert_survives(&bytes);
    }
}
