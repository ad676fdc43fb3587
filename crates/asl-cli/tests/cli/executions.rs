//! `asl executions`, and `asl graph` of a stored execution. `operations.rs` covers the usual course.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use crate::shop::Shop;
use crate::{command, finish};

const DECLINED: &str = r#"{"error": "no funds"}"#;

/// `W-1` and `W-2` wait for a token, `F-1` and `F-2` have failed, and no process serves them.
fn closed_shop() -> Shop {
    let mut shop = Shop::new();
    shop.deploy(
        1,
        &[
            ("W-1", "{}"),
            ("F-1", DECLINED),
            ("W-2", "{}"),
            ("F-2", DECLINED),
        ],
    );
    for number in 1..=2 {
        shop.wait_for_token(&format!("order.W-{number}"));
        shop.wait_for(&format!("order.F-{number}"), "FAILED");
    }
    shop.kill();
    shop
}

fn members(objects: &[Value], name: &str) -> String {
    let members: Vec<_> = objects
        .iter()
        .map(|it| it[name].as_str().unwrap())
        .collect();
    members.join(" ").replace("order.", "")
}

#[test]
fn a_list_is_filtered_and_newest_first() {
    let shop = closed_shop();
    let list = |filter: &[&str]| members(&shop.json(&[&["list"], filter].concat()), "id");
    let all = shop.json(&["list"]);
    assert_eq!(members(&all, "id"), "F-2 W-2 F-1 W-1");
    assert_eq!(members(&all, "status"), "FAILED RUNNING FAILED RUNNING");
    assert_eq!(all[0].get("input"), None);
    let fingerprint = &all[0]["fingerprint"].as_str().unwrap()[..6];
    let cases: [(&[&str], &str); 10] = [
        (&["--limit", "3"], "F-2 W-2 F-1"),
        (&["--status", "failed"], "F-2 F-1"),
        (&["--status", "TIMED_OUT"], ""),
        (&["--state", "Approve", "--workflow", "order"], "W-2 W-1"),
        (&["--workflow", "other"], ""),
        (&["--fingerprint", fingerprint, "--limit", "1"], "F-2"),
        (&["--parent", "order.W-1"], ""),
        (&["--since", "2d", "--limit", "1"], "F-2"),
        (&["--until", "2d"], ""),
        (
            &[
                "--since",
                "2001-02-03",
                "--until",
                "2001-02-03T04:05:06+07:00",
            ],
            "",
        ),
    ];
    for (filter, expected) in cases {
        assert_eq!(list(filter), expected, "{filter:?}");
    }
    for misuse in [["--status", "stuck"], ["--since", "2001-02-03 04:05"]] {
        assert_eq!(
            shop.executions(&[&["list"], &misuse[..]].concat(), "")
                .status,
            2
        );
    }
    let table = shop.executions(&["list", "--limit", "3"], "");
    assert_eq!(table.stdout.matches("not served").count(), 1);
    assert_eq!(
        table.stderr,
        "These are the newest 3; `--limit` shows more.\n"
    );
}

#[test]
fn history_reads_in_both_directions_and_can_be_drawn() {
    let shop = closed_shop();
    let arn = "arn:aws:states:us-east-1:000000000000:execution:order:F-1";
    let mut events = shop.json(&["history", arn]);
    assert_eq!(events[0]["type"], "ExecutionStarted");
    events.reverse();
    assert_eq!(
        events[0]["executionFailedEventDetails"]["cause"],
        "no funds"
    );
    assert_eq!(
        shop.json(&["history", arn, "--newest-first", "--limit", "2"]),
        events[..2]
    );

    let definition = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/cli/data/shop/order.v1.asl.json"
    );
    let draw = |arguments: &[&str]| {
        finish(&mut shop.command(&[&["graph"], arguments].concat()), "").stdout
    };
    let picture = draw(&["order.W-1"]);
    assert!(
        picture.contains("Task · succeeded") && picture.contains("Task · unfinished"),
        "{picture}"
    );
    assert_eq!(draw(&[definition, "--execution", "order.W-1"]), picture);
}

#[test]
fn a_filter_shows_what_it_would_change_and_waits_for_consent() {
    let shop = closed_shop();
    let statuses = || members(&shop.json(&["list"]), "status");
    let before = statuses();
    for (verb, ids) in [("stop", ["W-1", "W-2"]), ("redrive", ["F-1", "F-2"])] {
        for (option, answer, status) in [
            (None, "", 1),
            (None, "no\n", 1),
            (Some("--dry-run"), "yes\n", 0),
        ] {
            let arguments: Vec<_> = [verb, "--workflow", "order"]
                .into_iter()
                .chain(option)
                .collect();
            let run = shop.executions(&arguments, answer);
            assert_eq!(
                (run.status, run.stdout.lines().count()),
                (status, 3),
                "{}",
                run.stdout
            );
            assert!(
                ids.iter().all(|id| run.stdout.contains(id)),
                "{}",
                run.stdout
            );
        }
        assert_eq!(shop.executions(&[verb, "--yes"], "").status, 2);
    }
    assert_eq!(statuses(), before);

    let with_reason = [
        "stop", "--state", "Approve", "--error", "Late", "--cause", "Too late",
    ];
    assert_eq!(shop.executions(&with_reason, "yes\n").status, 0);
    let error = &shop.json(&["show", "order.W-2"])[0]["result"]["error"];
    assert_eq!(
        (&error["error"], &error["cause"]),
        (&json!("Late"), &json!("Too late"))
    );
    let redriven = shop.json(&["redrive", "--status", "failed", "--yes"]);
    assert_eq!(members(&redriven, "id"), "F-2 F-1");
    assert_eq!(statuses(), "RUNNING ABORTED RUNNING ABORTED");
}

#[test]
fn one_that_has_left_the_filter_by_the_time_of_the_consent_is_left_alone() {
    let mut shop = closed_shop();
    shop.deploy(1, &[]);
    let mut command = shop.command(&["executions", "redrive", "--state", "Charge"]);
    command.args(["--status", "failed"]).stdin(Stdio::piped());
    let command = command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut redrive = command.spawn().unwrap();
    let mut notes = BufReader::new(redrive.stderr.take().unwrap()).lines();
    assert!(notes.any(|line| line.unwrap().contains("redrive 2 executions")));

    // Meanwhile a colleague deals with one of them, and then stops it.
    shop.json(&["redrive", "order.F-1", "--from", "Approve"]);
    shop.json(&["stop", "order.F-1"]);
    redrive.stdin.take().unwrap().write_all(b"yes\n").unwrap();
    let printed = String::from_utf8(redrive.wait_with_output().unwrap().stdout).unwrap();
    assert!(
        printed.ends_with("F-2: redriven\norder.F-1: no longer matches, and is left as it is\n"),
        "{printed}"
    );
}

#[test]
fn outcomes_say_what_will_really_happen() {
    let shop = closed_shop();
    let dry_run =
        |state| shop.executions(&["redrive", "order.F-1", "--from", state, "--dry-run"], "");
    assert_eq!((dry_run("Ship").status, dry_run("Shp").status), (0, 1));
    assert_eq!(
        members(&shop.json(&["cancel", "order.W-1"]), "outcome"),
        "is cancelled once a process serves it"
    );
}

asl_runtime::asl! {
    mod charge = { "StartAt": "Decline", "States": { "Decline": { "Type": "Fail", "Error": "Declined" } } };
}

asl_runtime::asl! {
    mod order = { "StartAt": "Pay", "States": { "Pay": {
        "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2", "End": true,
        "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:charge" }
    } } };
    workflow charge = charge;
}

#[tokio::test]
async fn a_filter_does_not_redrive_a_child_beside_its_parent() {
    let shop = Shop::new();
    let store = asl_durable::Store::builder(shop.folder.path().join("shop.db"));
    let store = store.serve(&order::Workflow::new(())).open().await.unwrap();
    let client = store.client();
    client.start("order", "A", json!({}).into()).await.unwrap();
    client.result("order.A").await.unwrap_err();
    store.shutdown(Duration::ZERO).await;

    let redrive = |filter: &[&str]| shop.json(&[&["redrive", "--dry-run"], filter].concat());
    assert_eq!(members(&redrive(&["--status", "failed"]), "id"), "A");
    assert_eq!(redrive(&["--workflow", "charge"]).len(), 1);
}

#[test]
fn a_refusal_is_reported_and_the_others_go_ahead() {
    let shop = closed_shop();
    let run = shop.executions(&["redrive", "order.W-1", "order.F-1"], "");
    assert_eq!(run.status, 1);
    assert!(
        run.stdout.contains("`order.W-1` cannot be redriven"),
        "{}",
        run.stdout
    );
    assert_eq!(shop.json(&["show", "order.F-1"])[0]["status"], "RUNNING");

    // A misspelt id stops all before anything is changed.
    let run = shop.executions(&["stop", "order.W-1", "order.W-3"], "");
    assert_eq!(
        (run.status, &*run.stderr),
        (1, "error: there is no execution `order.W-3`\n")
    );
    assert_eq!(shop.json(&["show", "order.W-1"])[0]["status"], "RUNNING");
    assert_eq!(
        members(&shop.json(&["stop", "order.F-2"]), "outcome"),
        "has ended already"
    );
}

#[test]
fn a_token_is_answered_once_even_while_no_process_runs() {
    let mut shop = closed_shop();
    let token = shop.wait_for_token("order.W-1");
    let answer = |arguments: &[&str]| {
        shop.executions(&[&["answer"], arguments].concat(), "")
            .status
    };
    assert_eq!(answer(&[&token, "--output", "nonsense"]), 2);
    assert_eq!(answer(&[&token, "--heartbeat"]), 0);
    assert_eq!(answer(&[&token, "--output", "true"]), 0);
    assert_eq!(answer(&[&token, "--output", "true"]), 1);
    assert_eq!(answer(&["order.F-1", "--output", "true"]), 1);
    assert_eq!(
        answer(&["order.W-2", "--error", "Rejected", "--cause", "Too dear"]),
        0
    );

    shop.deploy(1, &[]);
    shop.wait_for("order.W-1", "SUCCEEDED");
    shop.wait_for("order.W-2", "FAILED");
    assert_eq!(
        shop.json(&["show", "order.W-2"])[0]["result"]["error"]["cause"],
        "Too dear"
    );
}

#[test]
fn users_text_cannot_act_on_a_terminal_and_a_closed_pipe_is_no_panic() {
    let (name, cause) = ("a\u{202e}b", "\u{1b}[2J\u{9b}2J\r\nId  forged\u{7}");
    let id = format!("order.{name}");
    let mut shop = Shop::new();
    shop.deploy(1, &[(name, &json!({ "error": cause }).to_string())]);
    shop.wait_for(&id, "FAILED");
    assert_eq!(
        shop.json(&["show", &id])[0]["result"]["error"]["cause"],
        cause
    );

    let commands: [&[&str]; 5] = [
        &["list"],
        &["show", &id],
        &["history", &id],
        &["redrive", "--status", "failed", "--dry-run"],
        &["show", cause],
    ];
    for (arguments, format) in commands.iter().flat_map(|it| [(it, "table"), (it, "json")]) {
        let arguments = [&["executions"], *arguments, &["--format", format]].concat();
        let run = finish(&mut shop.command(&arguments), "");
        let text = run.stdout + &run.stderr;
        let acts = |it: char| it != '\n' && it.is_control() || it == '\u{202e}';
        assert!(text.contains("\\u") && !text.contains(acts), "{text:?}");

        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = shop.command(&arguments);
        let status = command
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .status();
        assert_eq!(status.unwrap().code(), Some(run.status), "{arguments:?}");
    }
}

#[test]
fn no_command_makes_a_store_or_changes_another_file() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("notes.txt"),
        "These are notes, and no database.",
    )
    .unwrap();
    let commands: [&[&str]; 4] = [
        &["executions", "list"],
        &["executions", "stop", "order.A"],
        &["graph", "order.A"],
        &["ui", "--listen", "127.0.0.1:0"],
    ];
    for (arguments, file) in commands
        .iter()
        .flat_map(|it| [(it, "missing.db"), (it, "notes.txt")])
    {
        let mut command = command(arguments);
        let run = finish(
            command.args(["--store", file]).current_dir(folder.path()),
            "",
        );
        assert!(
            run.status == 2 && run.stderr.contains(file),
            "{arguments:?}: {}",
            run.stderr
        );
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    assert_eq!(
        fs::metadata(folder.path().join("notes.txt")).unwrap().len(),
        33
    );
}

#[test]
fn an_execution_that_cannot_be_described_can_be_stopped() {
    let shop = closed_shop();
    let file = rusqlite::Connection::open(shop.folder.path().join("shop.db")).unwrap();
    let damage = "UPDATE executions SET launch = '{' WHERE id = 'order.W-1'";
    assert_eq!(file.execute(damage, []).unwrap(), 1);
    assert_eq!(shop.executions(&["show", "order.W-1"], "").status, 1);
    shop.json(&["stop", "order.W-1"]);
    assert_eq!(
        members(&shop.json(&["list", "--status", "aborted"]), "id"),
        "W-1"
    );
}
