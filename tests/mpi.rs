//! One fit on several ranks. These tests need `mpirun`.
#![cfg(feature = "mpi")]

mod common;

use std::process::Command;

use common::command::{BINARY, QUICK, succeeded};
use common::long_fit::{LONG_FIT, SAVING, signal};
use common::{Scratch, blobs, lines};
use ndarray::Array2;

/// A job with a rank for each of `arguments`. Each rank adds its process id to the file `ids`.
fn job(scratch: &Scratch, arguments: &[&str]) -> Command {
    let mut command = Command::new("mpirun");
    // Ranks that wait for each other for ever must fail the test, not hang it.
    command.current_dir(scratch.path("")).env("MPIEXEC_TIMEOUT", "300");
    for (rank, arguments) in arguments.iter().enumerate() {
        command.args((rank > 0).then_some(":"));
        command.args(["-n", "1", "sh", "-c", r#"echo $$ >> ids; exec "$0" "$@""#, BINARY]);
        command.args(arguments.split_whitespace());
    }
    command
}

#[track_caller]
fn run(scratch: &Scratch, ranks: usize, arguments: &str) -> String {
    succeeded(job(scratch, &vec![arguments; ranks]).output().unwrap())
}

#[test]
fn any_number_of_ranks_gives_the_plain_result() {
    let scratch = Scratch::new();
    scratch.run("simulate -o s.npy --rows 90000 --columns 4 --clusters 5 --separation 5");
    scratch.run("fit s.npy -o plain");
    for ranks in 1..=3 {
        let printed = run(&scratch, ranks, "fit s.npy -o shared");
        assert_eq!(printed.matches("5 clusters in 90000 rows").count(), 1, "{printed}");
        scratch.assert_same_fit("shared", "plain");
    }
}

#[test]
fn every_format_family_and_file_is_shared() {
    let scratch = Scratch::with_table();
    scratch.run("simulate -o s.mtx -n 20000 -d 40 -k 3 --length 20 --family multinomial");
    let mut rows = blobs(20_000);
    rows.iter_mut().step_by(100).for_each(|row| row[1] = f64::NAN);
    scratch.file("holes.csv", format!("a,b,c\n{}", lines(&rows)));
    // The first table is so short that one rank holds no row.
    for options in ["t.csv", "s.mtx --init random", "holes.csv --table --save-draws"] {
        scratch.run(&format!("fit {options} {QUICK} -o plain"));
        let fit = format!("fit {options} {QUICK} -o shared");
        let output = job(&scratch, &[&fit, &fit]).output().unwrap();
        let notes = String::from_utf8_lossy(&output.stderr).into_owned();
        assert_eq!(notes.contains("200 missing cells"), options.starts_with("holes"), "{notes}");
        succeeded(output);
        scratch.assert_same_fit("shared", "plain");
    }
    for name in ["table.csv", "draws.npy"] {
        let bytes = |folder| std::fs::read(scratch.path(folder).join(name)).unwrap();
        assert!(bytes("shared") == bytes("plain"), "{name}");
    }
}

#[test]
fn what_a_sweep_sends_does_not_grow_with_the_rows() {
    let scratch = Scratch::new();
    let bytes_per_sweep = |rows: usize| {
        scratch.run(&format!("simulate -o s.npy -n {rows} -d 4 -k 5 --separation 4"));
        let bytes = |sweeps: usize| {
            let fit = format!("fit s.npy -o out --chains 1 --burn-in 0 --sweeps {sweeps}");
            let printed = run(&scratch, 2, &fit);
            let (_, after) = printed.split_once("ranks sent ").unwrap();
            after.split(' ').next().unwrap().parse::<f64>().unwrap()
        };
        (bytes(72) - bytes(8)) / 64.0
    };
    let (few, many) = (bytes_per_sweep(400_000), bytes_per_sweep(1_600_000));
    assert!(few > 500.0 && many < 1.5 * few, "{few} and {many}");
}

#[test]
fn a_fault_on_one_rank_ends_the_job_with_one_message() {
    let scratch = Scratch::with_long_table();
    let mut points = Array2::from(blobs(36_000));
    points[[35_000, 1]] = f64::INFINITY;
    ndarray_npy::write_npy(scratch.path("inf.npy"), &points).unwrap();
    for (first, second, words) in [
        ("inf.npy", "inf.npy", "row 35001, column x2"),
        ("long.npy", "none.npy", "none.npy: "),
        ("long.npy", "t.csv", "36000 × 2, but rank 1 has 300 × 3"),
        ("long.npy", "long.npy --seed 1", "seed: 1"),
        ("long.npy --sampler crp", "long.npy --sampler crp", "one rank"),
        ("long.npy --nonsense", "long.npy --nonsense", "--nonsense"),
        ("-", "-", "standard input"),
    ] {
        let [first, second] = [first, second].map(|options| format!("fit {options} -o out"));
        let output = job(&scratch, &[&first, &second]).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(matches!(output.status.code(), Some(1 | 2)), "{second}: {output:?}");
        assert!(message.contains(words) && message.matches("error: ").count() == 1, "{message}");
        assert!(!scratch.path("out").exists());
    }
}

#[test]
fn a_job_that_loses_a_rank_ends_and_resumes_on_any_number() {
    let scratch = Scratch::with_long_table();
    scratch.run(&format!("{LONG_FIT} -o unbroken"));
    let fit = format!("{LONG_FIT} {SAVING}");
    for (ranks, name) in [(2, "KILL"), (3, "INT")] {
        let child = scratch.run_until(job(&scratch, &vec![fit.as_str(); ranks]), 4);
        signal(name, scratch.text("ids").lines().last().unwrap());
        assert!(!child.wait_with_output().unwrap().status.success());
        assert!(!scratch.path("out/labels.csv").exists());
    }
    run(&scratch, 2, &format!("{LONG_FIT} -o out --resume"));
    scratch.assert_resumed();
}
