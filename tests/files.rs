//! What `fit` reads, writes and leaves alone, through the binary.

mod common;

use std::fs;
use std::io::Write;
use std::process::{Child, Stdio};
use std::time::Duration;

use common::command::{QUICK, column, succeeded};
use common::{Scratch, blobs, lines};
use ndarray::Array2;
use stickbreak::adjusted_rand;

const RESULTS: [&str; 5] = ["labels.csv", "model.json", "report.html", "summary.json", "trace.csv"];

fn listing(scratch: &Scratch, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(scratch.path(folder)).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_fit_writes_its_files_and_finds_the_clusters() {
    let scratch = Scratch::with_table();
    assert!(scratch.run("fit t.csv").starts_with("3 clusters in 300 rows"));
    assert_eq!(listing(&scratch, "t-clusters"), RESULTS);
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
    assert_eq!(listing(&scratch, "out"), RESULTS);

    for name in RESULTS.into_iter().chain(["draws.npy", "table.csv"]) {
        let (folder, path) = (format!("has-{name}"), format!("has-{name}/{name}"));
        fs::create_dir(scratch.path(&folder)).unwrap();
        scratch.file(&path, "mine");
        scratch.refuses(&format!("fit t.csv -o {folder} --save-draws --table"), 1, name);
        assert_eq!(
            (listing(&scratch, &folder), scratch.text(&path)),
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
    scratch.file("prior.json", r#"{"alpha": "one"}"#);
    let infinite = ndarray::arr2(&[[1.0, 2.0], [f64::INFINITY, 3.0], [4.0, 7.0]]);
    ndarray_npy::write_npy(scratch.path("inf.npy"), &infinite).unwrap();
    for (arguments, words) in [
        ("none.csv", "none.csv: "),
        ("typo.csv", "typo.csv: line 3, column \"b\""),
        ("inf.npy", "inf.npy: "),
        ("inf.npy --table", "inf.npy: is a bare matrix"),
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
    shell.current_dir(scratch.path("")).args(["-c", script, env!("CARGO_BIN_EXE_stickbreak")]);
    let output = shell.output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("draws.npy: "));
    assert_eq!((listing(&scratch, "out"), contents()), (RESULTS.map(String::from).into(), before));
}

const LONG_FIT: &str = "fit long.npy --chains 2 --burn-in 20 --sweeps 400 --dense";

fn with_unbroken_fit() -> Scratch {
    let scratch = Scratch::with_table();
    scratch.run("simulate -o long.npy --rows 20000 --clusters 5 --separation 4");
    scratch.run(&format!("{LONG_FIT} -o unbroken"));
    scratch
}

/// Starts or resumes a fit, and returns once it has replaced its checkpoint this many times.
fn run_for(scratch: &Scratch, checkpoints: usize) -> Child {
    let checkpoint = || fs::read(scratch.path("out/checkpoint.bin")).ok();
    let mut last = checkpoint();
    let mut command = scratch.command(&format!("{LONG_FIT} -o out --resume --checkpoint-every 0"));
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    for _ in 0..checkpoints {
        while checkpoint() == last && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_micros(200));
        }
        last = checkpoint();
    }
    child
}

fn assert_resumes(scratch: &Scratch) {
    scratch.run(&format!("{LONG_FIT} -o out --resume"));
    assert_eq!(listing(scratch, "out"), RESULTS);
    for name in ["labels.csv", "model.json"] {
        assert!(scratch.text(&format!("out/{name}")) == scratch.text(&format!("unbroken/{name}")));
    }
}

#[test]
fn a_fit_killed_at_any_moment_resumes_to_the_same_result() {
    let scratch = with_unbroken_fit();
    for checkpoints in [0, 1, 2, 5] {
        let mut child = run_for(&scratch, checkpoints);
        child.kill().unwrap();
        child.wait().unwrap();
        if checkpoints == 1 {
            scratch.refuses(&format!("{LONG_FIT} -o out"), 1, "--resume");
            scratch.refuses(&format!("{LONG_FIT} -o out --resume --seed 1"), 1, "checkpoint");
            let other_data = LONG_FIT.replace("long.npy", "t.csv");
            scratch.refuses(&format!("{other_data} -o out --resume"), 1, "checkpoint");
        }
        assert_resumes(&scratch);
        fs::remove_dir_all(scratch.path("out")).unwrap();
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_stops_a_fit_that_can_be_resumed() {
    let scratch = with_unbroken_fit();
    let mut child = run_for(&scratch, 1);
    let interrupt = format!("kill -INT {}", child.id());
    succeeded(std::process::Command::new("sh").args(["-c", &interrupt]).output().unwrap());
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(listing(&scratch, "out"), ["checkpoint.bin"]);
    assert_resumes(&scratch);
}
