//! A fit that is stopped goes on to the result of one that was not.

mod common;

use std::fs;

use common::Scratch;
use common::long_fit::{LONG_FIT, SAVING};

fn kill_after(scratch: &Scratch, fit: &str, checkpoints: usize) {
    let mut child = scratch.run_until(scratch.command(&format!("{fit} {SAVING}")), checkpoints);
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn a_fit_killed_at_any_moment_resumes_to_the_same_result() {
    let scratch = Scratch::with_long_table();
    scratch.run(&format!("{LONG_FIT} -o unbroken"));
    // At once, after the warm-up, in the burn-in, among the kept draws, and again and again.
    for kills in [&[0][..], &[1], &[3], &[10], &[1, 2, 2, 3]] {
        kills.iter().for_each(|&checkpoints| kill_after(&scratch, LONG_FIT, checkpoints));
        scratch.run(&format!("{LONG_FIT} -o out --resume --threads 3"));
        scratch.assert_resumed();
        fs::remove_dir_all(scratch.path("out")).unwrap();
    }
}

#[test]
fn every_sampler_and_family_resumes() {
    let scratch = Scratch::new();
    scratch.run("simulate -o s.csv --rows 1000 --columns 3 --clusters 3 --separation 4");
    scratch.run("simulate -o s.mtx --rows 1000 --columns 50 --clusters 3 --family multinomial");
    let table = scratch.text("s.csv");
    let holed = table.lines().enumerate().map(|(line, text)| match line % 7 {
        1 => format!("{},\n", text.rsplit_once(',').unwrap().0),
        _ => format!("{text}\n"),
    });
    scratch.file("holes.csv", holed.collect::<String>());
    for options in ["holes.csv", "s.mtx", "s.csv --sampler crp", "s.csv --family diag --dense"] {
        let fit = LONG_FIT.replace("long.npy", options);
        scratch.run(&format!("{fit} -o unbroken"));
        kill_after(&scratch, &fit, 6);
        scratch.run(&format!("{fit} -o out --resume"));
        scratch.assert_resumed();
    }
}

#[test]
fn a_checkpoint_is_refused_for_another_fit_and_is_kept() {
    let scratch = Scratch::with_long_table();
    let (fit, path) = (format!("{LONG_FIT} -o out"), scratch.path("out/checkpoint.bin"));
    kill_after(&scratch, LONG_FIT, 1);
    let mut saved = fs::read(&path).unwrap();
    scratch.refuses(&fit, 1, "pass --resume");
    scratch.refuses(&format!("{fit} --resume --seed 1"), 1, "other settings: seed was 0");
    let mut points = fs::read(scratch.path("long.npy")).unwrap();
    points[100_000] ^= 1;
    scratch.file("other.npy", points);
    scratch.refuses(&format!("{} --resume", fit.replace("long", "other")), 1, "other data");
    assert!(fs::read(&path).unwrap() == saved);

    *saved.last_mut().unwrap() ^= 1;
    for damaged in [&saved[..], &saved[..saved.len() / 2], b"mine"] {
        fs::write(&path, damaged).unwrap();
        scratch.refuses(&format!("{fit} --resume"), 1, "damaged");
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_saves_a_fit_that_can_be_resumed() {
    let scratch = Scratch::with_long_table();
    scratch.run(&format!("{LONG_FIT} -o unbroken"));
    let child = scratch.run_until(scratch.command(&format!("{LONG_FIT} {SAVING}")), 2);
    common::long_fit::signal("INT", child.id());
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130));
    assert!(String::from_utf8_lossy(&output.stderr).contains("--resume"));
    assert_eq!(scratch.listing("out"), ["checkpoint.bin"]);
    scratch.run(&format!("{LONG_FIT} -o out --resume"));
    scratch.assert_resumed();
}
