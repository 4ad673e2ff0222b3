//! The commands and their options, through the binary.

mod common;

use std::process::Stdio;

use common::command::{QUICK, column};
use common::{Scratch, blobs, lines};
use stickbreak::adjusted_rand;

#[test]
fn impossible_options_are_usage_errors_that_name_the_flag() {
    let scratch = Scratch::with_table();
    for (arguments, flag) in [
        ("fit t.csv --chains 0", "--chains"),
        ("fit t.csv --burn-in 999999999999", "--burn-in"),
        ("fit t.csv --alpha -1", "--alpha"),
        ("fit t.csv --alpha nan", "--alpha"),
        ("fit t.csv --threads 0", "--threads"),
        ("fit t.csv --family round", "--family"),
        ("fit t.csv --checkpoint-every -1", "--checkpoint-every"),
        ("fit t.csv --columns a --exclude b", "--exclude"),
        ("simulate -o s.csv --clusters 0", "--clusters"),
        ("simulate -o s.csv --model m.json --clusters 3", "--model"),
        ("draw crp --alpha 0", "--alpha"),
    ] {
        scratch.refuses(arguments, 2, flag);
    }
    assert!(!scratch.path("t-clusters").exists());
}

#[test]
fn the_seed_decides_the_result_and_the_threads_do_not() {
    let scratch = Scratch::with_table();
    let model = |options: &str| {
        scratch.run(&format!("fit t.csv -o out {QUICK} {options}"));
        scratch.text("out/model.json") + &scratch.text("out/labels.csv")
    };
    assert_eq!(model("--threads 1"), model("--threads 3"));
    let alphas = |seed: u8| {
        model(&format!("--seed {seed}"));
        column(&scratch.text("out/trace.csv"), 4).concat()
    };
    assert_ne!(alphas(0), alphas(1));
}

#[test]
fn predict_finds_columns_by_name_or_else_by_position() {
    let scratch = Scratch::with_table();
    scratch.run(&format!("fit t.csv -o out {QUICK}"));
    let (rows, labels) = (blobs(300), scratch.text("out/labels.csv"));
    let shuffled = rows.iter().map(|[a, b, c]| format!("{c},0.5,{a},{b}\n"));
    scratch.file("shuffled.csv", format!("C,other,a,b\n{}", shuffled.collect::<String>()));
    scratch.file("bare.csv", lines(&rows));
    for name in ["t.csv", "shuffled.csv", "bare.csv"] {
        let predicted = scratch.run(&format!("predict out/model.json {name}"));
        assert!(predicted.starts_with("cluster,probability,component,log_density\n"));
        assert_eq!(column(&predicted, 0), column(&labels, 0));
    }
    scratch.file("renamed.csv", "a,b,d\n1,2,3.5\n");
    scratch.refuses("predict out renamed.csv", 1, "renamed.csv: has no column \"c\"");
    scratch.file("narrow.csv", "1.5,2\n");
    scratch.refuses("predict out narrow.csv", 1, "has 2 columns of numbers, but the model has 3");
    scratch.refuses("predict t.csv t.csv", 1, "t.csv: ");
}

#[test]
fn simulated_points_and_documents_are_recovered() {
    let scratch = Scratch::new();
    let words: String = (0..200).map(|word| format!("word{word}\n")).collect();
    scratch.file("words.txt", words);
    for (file, shape, options, heading) in [
        ("s.csv", "--columns 4", "", "x4"),
        ("s.npy", "--columns 4 --family diag", "--family diag", "x4"),
        ("s.mtx", "--columns 200 --family multinomial", "--vocabulary words.txt", " word1"),
    ] {
        scratch.run(&format!(
            "simulate -o {file} -n 900 -k 3 --separation 12 {shape} --labels truth.csv"
        ));
        assert!(scratch.run(&format!("fit {file} -o out {QUICK} {options}")).contains(heading));
        // The model's own rows go back to the clusters that they came from.
        scratch.run(&format!("simulate -o new-{file} -n 500 --model out --labels new-truth.csv"));
        let predicted = scratch.run(&format!("predict out new-{file}"));
        for (found, truth) in
            [(scratch.text("out/labels.csv"), "truth.csv"), (predicted, "new-truth.csv")]
        {
            let score =
                adjusted_rand(&column(&found, 0), &column(&scratch.text(truth), 0)).unwrap();
            assert!(score > 0.99, "{file}, {truth}: {score}");
        }
    }
    scratch.refuses("simulate -o s.xlsx", 1, ".npy or .csv");
}

#[test]
fn the_demo_finds_the_truth() {
    assert!(Scratch::new().run("demo --rows 20000").contains("Found 20 clusters of 20"));
}

#[test]
fn draws_are_weights_and_seatings() {
    let scratch = Scratch::new();
    let sticks = scratch.run("draw sticks --alpha 3 -n 50");
    let numbers =
        |csv, place| column(csv, place).into_iter().map(|cell| cell.parse::<f64>().unwrap());
    let whole = numbers(&sticks, 2).sum::<f64>() + numbers(&sticks, 3).next_back().unwrap();
    assert!((whole - 1.0).abs() < 1e-12);

    let seating = scratch.run("draw crp --alpha 3 -n 50");
    let tables = numbers(&seating, 2).fold(0.0, |open: f64, table| {
        assert!(table <= open);
        open.max(table + 1.0)
    });
    assert!((3.0..20.0).contains(&tables));
    assert_ne!(seating, scratch.run("draw crp --alpha 3 -n 50 --seed 1"));
}

#[test]
fn help_has_examples_and_shells_have_completions() {
    let scratch = Scratch::new();
    for command in ["", "fit", "predict", "simulate", "draw sticks", "completions"] {
        assert!(scratch.run(&format!("{command} --help")).contains("Example"), "{command}");
    }
    assert!(scratch.run("completions bash").contains("--no-split-merge"));
}

#[test]
fn a_closed_pipe_is_a_quiet_success() {
    let scratch = Scratch::new();
    let mut command = scratch.command("draw crp -n 1000000");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let scratch = Scratch::with_table();
    scratch.run(&format!("fit t.csv -o out {QUICK}"));
    for arguments in ["predict out t.csv", "predict out t.csv --table"] {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        let output = scratch.command(arguments).stdout(full).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(output.stderr.starts_with(b"error: standard output: "));
    }
}

#[test]
fn the_manual_s_commands_run_and_it_lists_every_option_of_fit() {
    let scratch = Scratch::new();
    for name in ["birds.csv", "more-birds.csv"] {
        scratch.file(name, format!("wing,tail,mass\n{}", lines(&blobs(90))));
    }
    let manual = include_str!("../docs/cli.md");
    let lines = manual.lines().chain(include_str!("../README.md").lines());
    for arguments in lines.filter_map(|line| line.strip_prefix("stickbreak ")) {
        scratch.run(arguments);
    }
    let (manual, help) =
        ([manual, include_str!("../docs/files.md")].concat(), scratch.run("fit -h"));
    for option in help.lines().filter_map(|line| line.trim_start().strip_prefix("--")) {
        let name = option.split(' ').next().unwrap();
        assert!(manual.contains(&format!("`--{name}")), "--{name}");
    }
}
