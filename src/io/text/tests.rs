use std::io::Write;

use proptest::prelude::*;

use crate::io::tests::*;
use crate::io::{Columns, ReadOptions};

const BODY: &str = "1.5,-20\n3.25,7\n0.5,4.5\n8,1.25\n2.5,3\n6.5,9\n";
const CELLS: [f64; 12] = [1.5, -20.0, 3.25, 7.0, 0.5, 4.5, 8.0, 1.25, 2.5, 3.0, 6.5, 9.0];

fn each_line(edit: impl Fn(usize, &str) -> String) -> String {
    BODY.lines().enumerate().map(|(row, line)| edit(row, line) + "\n").collect()
}

#[test]
fn every_way_of_saving_gives_the_same_cells() {
    let clean = format!("a,b\n{BODY}");
    let texts = [
        clean.replace(',', "\t"),
        clean.replace(',', "|"),
        clean.replace(',', ", "),
        clean.replace(',', "    ").replace('\n', " \n  "),
        clean.replace(',', ";").replace('.', ","),
        clean.replace(',', " ").replace('.', ","),
        clean.replace('\n', "\r"),
        clean.replace('\n', ",\r\n"),
        clean.replace('\n', "\n\n  \n"),
        clean.replace('-', "−"),
        format!("\u{feff}{}", clean.trim_end()),
        format!("# {clean}"),
        format!("sep=,\n{clean}"),
        format!("Birds,\n,\n{clean},\n,\n"),
        format!("Exported,2024\nBy,me\n\n{clean}"),
        format!("a,b\ncm,kg\n{BODY}"),
        format!("size,\na,b\n{BODY}"),
        format!(",a,b\n{}", each_line(|row, line| format!("{},{line}", row * row))),
        format!(
            "a b\n{}",
            each_line(|row, line| format!("\"r {row}\" {}", line.replace(',', " ")))
        ),
        format!(
            "a,b\n{}",
            each_line(|_, line| format!("\"{}\"", line.replace(',', "\",\"").replace('.', ",")))
        ),
        format!(
            "a,b,note,id\n{}",
            each_line(|row, line| format!("{line},\"1, \"\"2\n3\",{}", 7 * row))
        ),
        format!("a,b,day\n{}", each_line(|_, line| format!("{line},31 Jan 2024"))),
        format!("a,blank,b\n{}", BODY.replace(',', ",,")),
    ];
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), <_>::default());
    gzip.write_all(clean.as_bytes()).unwrap();
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16, gzip.finish().unwrap()]) {
        let seen = read(&bytes).map(|seen| (seen.cells, seen.names));
        assert_eq!(seen, Ok((present(CELLS), "a,b".into())), "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn a_table_without_a_header_keeps_its_first_row() {
    for text in [
        BODY.into(),
        BODY.replace(',', ";").replace('.', ","),
        format!("My birds,,\n,,\n{}", each_line(|_, line| format!("{line},x"))),
    ] {
        let seen = read(&text).unwrap();
        assert_eq!(seen.cells, present(CELLS), "{text}");
        assert!(["", "x1,x2"].contains(&seen.names.as_str()));
    }
    assert_eq!(read("0,1\n4,2\n7,7\n").unwrap().cells.len(), 6);
    assert_eq!(read("4\n2\n").unwrap().cells, present([4, 2]));
    assert_eq!(read(each_line(|row, line| format!("{row},{line}"))).unwrap().names, "x2,x3");
}

#[test]
fn a_last_row_is_skipped_only_if_it_is_a_total_that_stands_out() {
    let seen = read(format!("a,b\n{BODY}{BODY}44.5,9.5\n")).unwrap();
    assert_eq!(seen.cells, present([CELLS, CELLS].concat()));
    assert!(seen.notes.contains("total"));
    assert_eq!(read(format!("a,b\n{BODY}{BODY}44.5,8\n")).unwrap().cells.len(), 26);
    assert_eq!(read("a,b\n1.5,2\n2,1\n3.5,3\n").unwrap().cells.len(), 6);
}

#[test]
fn numbers_can_be_names() {
    assert_eq!(read(format!("0,1\n{BODY}")).unwrap().names, "0,1");
    for names in ["2019,2020", "1990,2020"] {
        assert_eq!(read(format!("{names}\n{BODY}")).unwrap().names, names);
    }
    let wide = each_line(|_, line| format!("s,{line},{line},{line}"));
    for names in ["400.5,401,401.5,402,402.5,403", "0,1,2,5,10,30"] {
        assert_eq!(read(format!("sample,{names}\n{wide}")).unwrap().names, names);
    }
    assert!(read(format!("3,7\n{BODY}")).unwrap().notes.contains("line 1 is data"));
    let options = ReadOptions { header: true, ..ReadOptions::default() };
    let seen = read_share(format!("1990,2020\n{BODY}").as_bytes(), &options, &|rows, _| 0..rows);
    assert_eq!(seen.unwrap().names, "1990,2020");
    assert_eq!(read(format!("a,a\n{BODY}")).unwrap().names, "a,a.1");
}

#[test]
fn missing_cells_keep_their_rows_and_are_counted() {
    let seen = read("a,b\nNA,NA\n1.5,\n,\n?,2.5\n3,4\n,\n").unwrap();
    let none = None;
    assert_eq!(
        seen.cells,
        [none, none, Some(1.5), none, none, none, none, Some(2.5), Some(3.0), Some(4.0)]
    );
    assert!(seen.notes.contains("6 missing cells"), "{}", seen.notes);
    assert_eq!(read("a\n1.5\n\"\"\n2\n").unwrap().cells, [Some(1.5), None, Some(2.0)]);
}

#[test]
fn a_column_that_starts_blank_is_judged_by_the_rest() {
    let table = |late: &str| format!("a,b\n{}{late}", "1.5,\n".repeat(3000));
    assert_eq!(read(table("2,7\n")).unwrap().names, "a,b");
    assert!(read(table("2,seen twice\n")).unwrap().notes.contains("\"b\" (text)"));
    assert_refused(table("2,7\n2,8\n2,9x\n"), "line 3004, column \"b\"");
}

#[test]
fn faults_are_named_with_their_line() {
    for (row, words) in [
        ("1.5,2.o5", "line 8, column \"b\": \"2.o5\" is not a number"),
        ("-inf,2", "line 8, column \"a\": \"-inf\" is infinite"),
        ("\"1,234.5\",2", "thousands separators"),
        ("1,2,3", "line 8 has 3 cells"),
        ("1", "line 8 has 1 cell,"),
        ("\n\n1,\"2", "line 10: a quote"),
    ] {
        for end in ["\n", "\r\n", "\r"] {
            assert_refused(format!("a,b\n{BODY}{row}\n{BODY}").replace('\n', end), words);
        }
    }
    assert_refused(format!("a,b\n1.5,2.o5\n{BODY}"), "line 2, column \"b\"");
    assert_refused(format!("a,b\ncm,kg\nn.d.,n.d.\n{BODY}"), "line 3, column \"a\"");
    assert_refused("a\tb\n1,234\t5\n2,500\t6\n", "--decimal-comma");
    assert_refused("a\n1,5\n2,25\n", "decimal commas");
    assert_refused("a,b\n", "no rows");
    assert_refused("a,b\nx,y\nz,w\nu,v\n", "no ");
    assert_refused("", "is empty");
    assert_refused("PK\x03\x04", "workbook");
}

#[test]
fn long_files_keep_their_order_and_their_line_numbers() {
    let rows = 250_000;
    let body: String =
        (0..rows).map(|row| format!("{row}.5,\"two\nlines, and a long tail\"\n")).collect();
    assert_eq!(
        read(format!("a,b\n{body}")).unwrap().cells,
        present((0..rows).map(|row| f64::from(row) + 0.5))
    );
    assert_refused(format!("a,b\n{body}oops,x\n{body}worse,x\n"), "line 500002,");
}

#[test]
fn limits_are_stated() {
    assert_refused("1".repeat(20 << 20), "line 1 is longer than the limit");
    assert_refused("1,".repeat(100_001), "the limit is 100000");
}

#[test]
fn columns_and_rows_can_be_chosen() {
    let table = b"id,a,b,c\n7,1.5,2.5,x\n9,3.5,4.5,y\n";
    let pick =
        |columns| read_share(table, &ReadOptions { columns, ..<_>::default() }, &|rows, _| 1..rows);
    let names = ["B", "id", "c", "z"].map(String::from);
    assert_eq!(pick(Columns::Only(&names[..2])).unwrap().cells, present([4.5, 9.0]));
    assert_eq!(pick(Columns::Except(&names[..1])).unwrap().cells, present([3.5]));
    assert!(pick(Columns::Only(&names[..3])).unwrap_err().contains("line 2, column \"c\""));
    assert!(pick(Columns::Except(&names[3..])).unwrap_err().contains("no column \"z\""));
}

proptest! {
    #![proptest_config(crate::seeded(3000))]

    #[test]
    fn no_text_panics(text in "([0-9]|[0-9.,;\t \"\r\n#a-]|,|\n|NA|é){0,60}") {
        assert_survives(text.as_bytes());
    }

    #[test]
    fn no_damage_panics(bytes in damaged(format!("Title\nid,a,b\n{}", each_line(|row, line| format!("{row},{line}"))).into())) {
        assert_survives(&bytes);
    }

    #[test]
    fn any_grid_of_numbers_reads_back(
        (width, eighths) in (1..6usize).prop_flat_map(|width| (Just(width), prop::collection::vec(-9999..9999, 8 * width))),
        (delimiter, mark) in prop::sample::select(vec![(",", "."), (";", "."), (";", ","), ("\t", "."), ("\t", ","), ("  ", ".")]),
        end in prop::sample::select(vec!["\n", "\r\n", "\r"]),
        header in any::<bool>(),
    ) {
        // One column of decimal commas is also two columns of whole numbers.
        prop_assume!(width > 1 || mark == ".");
        let values: Vec<f64> = eighths.iter().map(|&eighths| f64::from(eighths) / 8.0).collect();
        let names = (0..width).filter(|_| header).map(|column| format!("c{column}"));
        let cells: Vec<_> = names.chain(values.iter().map(|value| value.to_string().replace('.', mark))).collect();
        let text: String = cells.chunks(width).map(|row| row.join(delimiter) + end).collect();
        prop_assert_eq!(read(&text).map(|seen| seen.cells), Ok(present(values)));
    }
}
