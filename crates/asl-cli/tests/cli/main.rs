//! The `asl` command, run as users run it.

mod check;
mod executions;
mod generate;
mod graph;
mod operations;
mod run;
mod serve;
mod shop;

use std::io::Write;
use std::process::{Command, Stdio};

const PASS: &str = r#"{"StartAt": "A", "States": {"A": {"Type": "Pass", "End": true}}}"#;
const TYPO: &str = r#"{"StartAt": "Shp", "States": {"Ship": {"Type": "Succeed"}}}"#;

struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

/// Runs in the folder of the tests' data.
fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_asl"));
    command
        .args(arguments)
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/data"))
        .env(
            "ASL_CACHE_DIR",
            concat!(env!("CARGO_TARGET_TMPDIR"), "/asl-cache"),
        )
        .env("CARGO", "no-cargo-in-these-tests")
        .env_remove("ASL_ACCESS_KEY")
        .env_remove("ASL_LOGIN")
        .env_remove("CLICOLOR_FORCE");
    command
}

fn asl(arguments: &[&str], stdin: &str) -> Run {
    finish(&mut command(arguments), stdin)
}

fn finish(command: &mut Command, stdin: &str) -> Run {
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // On misuse it exits without reading.
    let _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());
    let output = child.wait_with_output().unwrap();
    Run {
        status: output.status.code().unwrap(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

#[test]
fn explain_knows_every_code_that_it_lists() {
    let codes = asl(&["explain"], "").stdout;
    assert!(codes.lines().any(|code| code == "unknown-state"));
    for code in codes.lines() {
        assert!(asl(&["explain", code], "").stdout.starts_with(code));
    }
    let lint = asl(&["explain", "unreachable_state"], "").stdout;
    assert!(lint.contains("a warning under `spec` and an error under `aws`"));
    assert_eq!(asl(&["explain", "nonsense"], "").status, 2);
}

#[test]
fn completions_know_the_options() {
    assert!(
        asl(&["completions", "bash"], "")
            .stdout
            .contains("--substitute")
    );
}

#[test]
fn a_closed_pipe_leaves_the_status_alone() {
    let runs: [(&[&str], i32); 4] = [
        (&["completions", "zsh"], 0),
        (&["graph", "order.asl.yaml"], 0),
        (&["check", "history.json"], 1),
        (&["check", "--format=json", "history.json"], 1),
    ];
    for (arguments, expected) in runs {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status = command(arguments)
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .status();
        assert_eq!(status.unwrap().code(), Some(expected), "{arguments:?}");
    }
}
