//! What `asl run` refuses before it compiles. `tests/check-run` covers the rest.

use std::fs;

use expect_test::{Expect, expect};

use crate::{PASS, Run, TYPO, asl, command, finish};

const ORDER: &str = "family/order-flow.asl.json";
const WITH_CHILD: [&str; 4] = ["run", ORDER, "--substitute", "Delivery=2nd.leg"];

#[track_caller]
pub fn refuses(run: &Run, expected: &Expect) {
    expected.assert_eq(&run.stderr);
    assert_eq!((run.status, &*run.stdout), (2, ""));
}

/// The tests' `cargo` does not exist, so this is as far as a command can get.
#[track_caller]
pub fn compiles(run: &Run) {
    let stderr = &run.stderr;
    assert!(stderr.contains("Compiling"), "{stderr}");
    assert!(stderr.contains("cannot start `cargo`"), "{stderr}");
}

fn with_mocks(case: &[&str]) -> Run {
    asl(
        &[&WITH_CHILD[..], &["--mocks", "mocks.json"], case].concat(),
        "",
    )
}

pub fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

pub fn in_folder(files: &[(&str, &str)], arguments: &[&str]) -> Run {
    let folder = folder(files);
    finish(command(arguments).current_dir(folder.path()), "")
}

fn starting(machine: &str) -> String {
    format!(
        r#"{{"StartAt": "Go", "States": {{"Go": {{"Type": "Task", "End": true,
            "Resource": "arn:aws:states:::states:startExecution.sync",
            "Parameters": {{"StateMachineArn": "arn:aws:states:eu-west-1:123456789012:stateMachine:{machine}"}}}}}}}}"#
    )
}

#[test]
fn each_unserved_task_is_named_before_anything_is_compiled() {
    refuses(
        &asl(&["run", ORDER], ""),
        &expect![[r"
            error: nothing serves these states:
              `Charge` in `order-flow` invokes the function `charge`
              `Deliver` in `order-flow` starts `Delivery`, and no definition beside it has that name
            help: answer Tasks with `--mocks FILE`, call AWS with `--aws` or `--aws=all,lambda`, or start anyway with `--allow-unserved`
        "]],
    );
    refuses(
        &asl(&WITH_CHILD, ""),
        &expect![[r"
            error: nothing serves these states:
              `Charge` in `order-flow` invokes the function `charge`
              `Ship` in `2nd.leg` calls `arn:aws:states:us-east-1:000000000000:activity:ship`
            help: answer Tasks with `--mocks FILE`, call AWS with `--aws` or `--aws=all,lambda`, or start anyway with `--allow-unserved`
        "]],
    );
    refuses(
        &with_mocks(&["--case", "Unshipped"]),
        &expect![[r"
            error: nothing serves these states:
              `Ship` in `2nd.leg` calls `arn:aws:states:us-east-1:000000000000:activity:ship`
            help: answer Tasks with `--mocks FILE`, call AWS with `--aws` or `--aws=all,lambda`, or start anyway with `--allow-unserved`
        "]],
    );
    let allowed = with_mocks(&["--case", "Unshipped", "--allow-unserved"]);
    assert!(allowed.stderr.starts_with("warning: nothing serves"));
    compiles(&allowed);
}

#[test]
fn a_test_case_is_chosen_and_checked() {
    refuses(
        &with_mocks(&[]),
        &expect![[r"
        error: `mocks.json`: choose a test case with `--case`: `Orders/Retried`, `Orders/Declined`, `Orders/Misspelt`, `Orders/Unshipped`, `2nd.leg/Retried`
    "]],
    );
    refuses(
        &with_mocks(&["--case", "Retry"]),
        &expect![[r"
        error: `mocks.json`: it has no test case `Retry` for `order-flow`; it has `Orders/Retried`, `Orders/Declined`, `Orders/Misspelt`, `Orders/Unshipped`, `2nd.leg/Retried`
    "]],
    );
    refuses(
        &with_mocks(&["--case", "Misspelt"]),
        &expect![[r"
        error: the test case `Orders/Misspelt` mocks `Chrage`, which is no Task of `order-flow`; its Tasks are `Charge`, `Deliver`
    "]],
    );
    compiles(&with_mocks(&["--case", "Orders/Retried"]));
    // The child is mocked as a whole, so its own Task needs no mock.
    compiles(&with_mocks(&["--case", "Declined"]));
    refuses(
        &asl(&["run", "-", "--mocks", "history.json"], PASS),
        &expect![[r"
            error: `history.json`: at $: it needs a member `MockedResponses`
        "]],
    );
}

#[test]
fn an_input_is_json_however_its_file_is_encoded() {
    refuses(
        &asl(&["run", "-", "--input", "{a: 1}"], PASS),
        &expect![[r"
            error: the value of `--input` is not JSON: expected a key in double quotes at line 1 column 2
        "]],
    );
    compiles(&asl(&["run", "-", "--input", "-1"], PASS));
    let unwritable = asl(&["run", "-", "--history", "no/such/folder"], PASS);
    assert!(unwritable.stderr.starts_with("error: cannot write"));

    let folder = folder(&[("pass.json", PASS)]);
    let run = |bytes: &[u8]| {
        fs::write(folder.path().join("in"), bytes).unwrap();
        let mut command = command(&["run", "pass.json", "--input", "@in"]);
        finish(command.current_dir(folder.path()), "")
    };
    compiles(&run(b"\xef\xbb\xbf{}\r\n"));
    compiles(&run(b"\xff\xfe{\0}\0"));
    refuses(
        &run(b"\"caf\xe9\""),
        &expect![[r"
        error: cannot read `in`: it is not valid UTF-8
    "]],
    );
    refuses(
        &run(b""),
        &expect![[r"
        error: `in` is not JSON: expected a JSON value at line 1 column 1
    "]],
    );
}

#[test]
fn an_invalid_definition_is_reported_as_check_reports_it() {
    let run = asl(&["run", "-"], TYPO);
    assert_eq!(run.status, 1);
    assert!(run.stderr.contains("error[unknown-state]"));
}

#[test]
fn only_the_files_that_are_children_are_read() {
    let files = [
        ("a.json", &*starting("b")),
        ("b.yaml", PASS),
        ("c.json", TYPO),
    ];
    compiles(&in_folder(&files, &["run", "a.json"]));
    let files = [("a.json", &*starting("c")), ("c.json", TYPO)];
    assert_eq!(in_folder(&files, &["run", "a.json"]).status, 1);
}

#[test]
fn a_workflow_may_start_itself_but_two_not_each_other() {
    compiles(&in_folder(
        &[("a.json", &starting("a"))],
        &["run", "a.json"],
    ));
    let files = [("a.json", &*starting("b")), ("b.json", &*starting("a"))];
    refuses(
        &in_folder(&files, &["run", "a.json"]),
        &expect![[r"
            error: nothing serves these states:
              `Go` in `b` starts `a`, which leads back to it, and workflows cannot start each other
            help: answer Tasks with `--mocks FILE`, call AWS with `--aws` or `--aws=all,lambda`, or start anyway with `--allow-unserved`
        "]],
    );
}

#[test]
fn a_service_is_called_only_if_it_is_asked_for() {
    let run = |options: &[&str]| asl(&[&["run", "services/queue.asl.yaml"], options].concat(), "");
    for options in [&[][..], &["--aws=dynamodb"]] {
        let refused = run(options);
        assert_eq!(refused.status, 2);
        assert!(
            refused
                .stderr
                .contains("`Send` in `queue` calls `arn:aws:states:::sqs:sendMessage`")
        );
    }
    let given =
        |bucket, connection| run(&["--aws", "--bucket", bucket, "--connection", connection]);
    compiles(&given("stock=.", "own-api=http://127.0.0.1:1/"));
    let misspelt = given("stok=.", "ownapi=http://127.0.0.1:1/").stderr;
    assert!(misspelt.contains("`Parts` in `queue` needs `--bucket stock=DIR`"));
    assert!(misspelt.contains("`Fetch` in `queue` needs `--connection own-api=URL`"));
    assert_eq!(run(&["--aws", "--skip-waits"]).status, 2);
}
