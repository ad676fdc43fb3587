use std::fs;

use serde_json::{Value, json};

use crate::{PASS, TYPO, asl};

const UNREACHABLE: &str = "{StartAt: A, States: {A: {Type: Succeed}, B: {Type: Succeed}}}";

#[test]
fn a_mistake_is_shown_without_colour_in_a_pipe() {
    let run = asl(&["check", "-"], TYPO);
    assert_eq!((run.status, run.stdout.as_str()), (1, ""));
    assert!(
        run.stderr.starts_with("error[unknown-state]"),
        "{}",
        run.stderr
    );
    assert!(run.stderr.contains("<stdin>:1:13") && !run.stderr.contains('\x1b'));
}

#[test]
fn every_definition_in_a_folder_is_checked() {
    let folder = tempfile::Builder::new()
        .prefix("my flows")
        .tempdir()
        .unwrap();
    let path = folder.path().to_str().unwrap();
    assert_eq!(asl(&["check", path], "").status, 2);
    for (name, text) in [
        ("a.json", TYPO),
        ("b.ASL", PASS),
        ("._b.json", "?"),
        ("c.md", "?"),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let run = asl(&["check", path, "order.asl.yaml"], "");
    assert_eq!(run.status, 1);
    assert!(
        run.stderr.ends_with("2 valid, 1 invalid\n"),
        "{}",
        run.stderr
    );
}

#[test]
fn settings_decide_the_status() {
    let unreachable = format!("---\n{UNREACHABLE}");
    let wait = "StartAt: A\nStates:\n  A: {Type: Wait, Seconds: '${Delay}', End: true}";
    let shell = "StartAt: ${A}\nStates:\n  ${A}: {Type: Succeed}";
    let runs = [
        ("", &*unreachable, 0),
        ("--dialect aws", &unreachable, 1),
        ("--dialect aws --allow unreachable-state", &unreachable, 0),
        ("--dialect aws --warn unreachable_state", &unreachable, 0),
        ("--deny warnings", &unreachable, 1),
        ("", wait, 1),
        ("--substitute Delay=5", wait, 0),
        ("", shell, 1),
        ("--no-placeholders", shell, 0),
        ("--dialect azure", PASS, 2),
        ("--substitute Delay", PASS, 2),
        ("--allow unknown-state", PASS, 2),
        ("--allow nonsense", PASS, 2),
        ("missing.json", PASS, 2),
    ];
    for (settings, definition, status) in runs {
        let arguments: Vec<_> = ["check", "-"]
            .into_iter()
            .chain(settings.split_whitespace())
            .collect();
        let run = asl(&arguments, definition);
        assert_eq!(run.status, status, "{settings}: {}", run.stderr);
    }
}

#[test]
fn json_has_one_object_a_line() {
    let run = asl(&["check", "--format", "json", "-"], TYPO);
    let first: Value = serde_json::from_str(run.stdout.lines().next().unwrap()).unwrap();
    let fields = ["severity", "code", "line", "column", "end_column", "label"].map(|it| &first[it]);
    assert_eq!(
        json!(fields),
        json!(["error", "unknown-state", 1, 13, 18, "did you mean `Ship`?"])
    );
    assert_eq!(run.status, 1);
}

#[test]
fn a_name_cannot_start_a_github_command() {
    let run = asl(
        &["check", "--format", "github", "-"],
        &TYPO.replace("Shp", r"9%\n::stop"),
    );
    assert!(
        run.stdout
            .starts_with("::error file=<stdin>,line=1,col=13,title=unknown-state::")
    );
    assert!(run.stdout.contains("9%25"), "{}", run.stdout);
    assert!(run.stdout.lines().all(|line| line.starts_with("::error ")));
}

#[test]
fn every_machine_of_a_template_is_checked_and_one_is_picked_elsewhere() {
    let machine = |definition: &str| json!({"Type": "AWS::StepFunctions::StateMachine", "Properties": {"DefinitionString": definition}});
    let template = json!({"Resources": {"Good": machine(PASS), "Bad": machine(TYPO)}}).to_string();
    let run = asl(&["check", "-"], &template);
    assert!(
        run.status == 1 && run.stderr.ends_with("1 valid, 1 invalid\n"),
        "{}",
        run.stderr
    );
    for command in ["check", "generate", "graph"] {
        let status = |name| asl(&[command, "--machine", name, "-"], &template).status;
        assert_eq!(["Good", "Bad", "Ugly"].map(status), [0, 1, 2], "{command}");
    }
    let run = asl(&["graph", "-"], &template);
    assert!(
        run.status == 2 && run.stderr.contains("`Bad`, `Good`"),
        "{}",
        run.stderr
    );
}

#[test]
fn an_integration_gets_warnings_unless_it_is_built_in() {
    let text = "
StartAt: A
States:
  A:
    Type: Task
    Resource: arn:aws:states:::sqs:sendMessage
    Parameters: {QueueUrl: q, MesageBody: b}
    End: true";
    for (flags, status, start) in [
        (&[][..], 0, "warning[unknown-parameter]"),
        (&["--aws=sns,s3"], 0, "warning[unknown-parameter]"),
        (&["--aws"], 1, "error[unknown-parameter]"),
        (&["--aws=sqz"], 2, "error: no service named `sqz`"),
    ] {
        let run = asl(&[&["check"], flags, &["-"]].concat(), text);
        assert_eq!(run.status, status, "{flags:?}");
        assert!(run.stderr.starts_with(start), "{}", run.stderr);
    }
}
