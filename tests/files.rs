//! What `fit` reads, writes and leaves alone, through the binary.

mod common;

use std::fs;
use std::io::Write;
use std::process::Stdio;

use common::command::{BINARY, QUICK, RESULTS, column, succeeded};
use common::{Scratch, blobs, lines};
use ndarray::Array2;
use stickbreak::adjusted_rand;

#[test]
fn a_fit_writes_its_files_and_finds_the_clusters() {
    let scratch = Scratch::with_table();
    assert!(scratch.run("fit t.csv").starts_with("3 clusters in 300 rows"));
    assert_eq!(scratch.listing("t-clusters"), RESULTS);
    let labels = scratch.text("t-clusters/labels.csv");
    let truth: Vec<_> = (0..300).map(|row| row % 3).collect();
    assert_eq!(adjusted_rand(&column(&labels, 0), &truth).unwrap(), 1.0);

    let summary: serde_json::Value =
        serde_json::from_str(&scratch.text("t-clusters/summary.json")).unwrap();
    let seconds = |stage: &str| summary["seconds"][stage].as_f64().unwrap();
    assert!(seconds("total") > seconds("read") + seconds("write"));
    let permissions = |name| fs::metadata(scratch.path(name)).unwrap().permissions();
    assert_eq!(permissions("t-clusters/labels.csv"), permissions("t.csv"));
}

#[test]
fn an_array_and_a_pipe_give_the_table_s_labels() {
    let scratch = Scratch::with_table();
    ndarray_npy::write_npy(scratch.path("t.npy"), &Array2::from(blobs(300))).unwrap();
    scratch.run(&format!("fit t.csv -o clean {QUICK}"));
    for name in ["t.csv", "t.npy"] {
        let mut command = scratch.command(&format!("fit - -o piped {QUICK}"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(&fs::read(scratch.path(name)).unwrap()).unwrap();
        succeeded(child.wait_with_output().unwrap());
        assert_eq!(scratch.text("piped/labels.csv"), scratch.text("clean/labels.csv"));
    }
}

#[test]
fn the_table_comes_back_with_its_text_inert() {
    let scratch = Scratch::new();
    let rows = lines(&blobs(90)).replace(',', ";").replace('.', ",").replace('\n', ";=1+1\n");
    scratch.file("t.csv", format!("Birds;;;\na;b;c;@note\n;;;\"x;y\"\n{rows};;;\n"));
    let printed = scratch.run(&format!("fit t.csv -o out --table {QUICK}"));
    assert!(printed.contains("-1 marks 1 row"), "{printed}");
    let (table, labels) = (scratch.text("out/table.csv"), scratch.text("out/labels.csv"));
    let top = "\u{feff}a;b;c;'@note;cluster;cluster_probability\n;;;\"x;y\";-1;\n";
    let labelled = rows.lines().zip(labels.lines().skip(2)).map(|(row, label)| {
        let label = label.rsplit_once(',').unwrap().0.replace(',', ";").replace('.', ",");
        format!("{};{label}\n", row.replace('=', "'="))
    });
    assert_eq!(table, top.to_owned() + &labelled.collect::<String>());
    assert_eq!(scratch.run("predict out t.csv --table"), table.trim_start_matches('\u{feff}'));

    // The added columns are not measurements.
    scratch.run(&format!("fit out/table.csv -o again {QUICK}"));
    assert_eq!(scratch.text("again/labels.csv"), labels);
}

#[test]
fn a_new_fit_replaces_its_own_files_and_no_others() {
    let scratch = Scratch::with_table();
    scratch.run(&format!("fit t.csv -o out --save-draws --table {QUICK}"));
    let draws: Array2<i32> = ndarray_npy::read_npy(scratch.path("out/draws.npy")).unwrap();
    assert_eq!(draws.dim(), (20, 300));
    scratch.refuses("fit out/trace.csv -o out", 1, "is this fit's input");
    scratch.run(&format!("fit t.csv -o out {QUICK}"));
    assert_eq!(scratch.listing("out"), RESULTS);

    for name in RESULTS.into_iter().chain(["draws.npy", "table.csv"]) {
        let (folder, path) = (format!("has-{name}"), format!("has-{name}/{name}"));
        fs::create_dir(scratch.path(&folder)).unwrap();
        scratch.file(&path, "mine");
        scratch.refuses(&format!("fit t.csv -o {folder} --save-draws --table"), 1, name);
        assert_eq!(
            (scratch.listing(&folder), scratch.text(&path)),
            (vec![name.into()], "mine".into())
        );
    }
    scratch.run(&format!("fit t.csv -o has-draws.npy {QUICK}"));
    assert_eq!(scratch.text("has-draws.npy/draws.npy"), "mine");
}

#[test]
fn bad_input_is_named_and_leaves_nothing() {
    let scratch = Scratch::with_table();
    scratch.file("typo.csv", "a,b\n1,2.5\n3,4.o\n5,6.5\n");
    scratch.file("latin.csv", b"a,name\n1.5,Miller\n2.5,M\xfcller\n");
    scratch.file("prior.json", r#"{"alpha": "one"}"#);
    let infinite = ndarray::arr2(&[[1.0, 2.0], [f64::INFINITY, 3.0], [4.0, 7.0]]);
    ndarray_npy::write_npy(scratch.path("inf.npy"), &infinite).unwrap();
    for (arguments, words) in [
        ("none.csv", "none.csv: "),
        ("typo.csv", "typo.csv: line 3, column \"b\""),
        ("inf.npy", "inf.npy: "),
        ("inf.npy --table", "inf.npy: is a bare matrix"),
        ("latin.csv --table", "latin.csv: line 3 is not UTF-8"),
        ("t.csv --columns a,z", "t.csv: has no column \"z\""),
        ("t.csv --prior prior.json", "prior.json: "),
        ("t.csv --prior t.csv", "t.csv: is not valid JSON"),
    ] {
        scratch.refuses(&format!("fit {arguments} -o out"), 1, words);
        assert!(!scratch.path("out").exists());
    }
}

#[cfg(unix)]
#[test]
fn a_failed_write_keeps_the_earlier_result_whole() {
    let scratch = Scratch::with_table();
    scratch.run(&format!("fit t.csv -o out {QUICK}"));
    let contents = || RESULTS.map(|name| scratch.text(&format!("out/{name}")));
    let before = contents();
    // The draws pass this limit on a file's size, as they might a disk's.
    let script =
        "trap '' XFSZ; ulimit -f 1000; exec \"$0\" fit t.csv -o out --save-draws --sweeps 400";
    let mut shell = std::process::Command::new("sh");
    shell.current_dir(scratch.path("")).args(["-c", script, BINARY]);
    let output = shell.output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("draws.npy: "));
    assert_eq!((scratch.listing("out"), contents()), (RESULTS.map(String::from).into(), before));
}
