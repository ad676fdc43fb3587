//! The `MockConfigFile` of Step Functions Local.

use asl_runtime::testing::{MockConfig, Outcome, Test};
use serde_json::json;

use crate::panic_of;
use crate::testing::{emma, library};

const FILE: &str = r#"{
  "StateMachines": {
    "Library": {
      "TestCases": {
        "Slow": { "Find Book": "TwoMissesThenHit", "Fetch": "Books" },
        "Short": { "Find Book": "TwoMissesThenHit", "Fetch": "Gap" }
      }
    }
  },
  "MockedResponses": {
    "TwoMissesThenHit": {
      "2": { "Return": { "StatusCode": 200, "Payload": ["A", "B", "C"] } },
      "0-1": { "Throw": { "Error": "Busy", "Cause": "reindexing" } }
    },
    "Books": { "0": { "Return": "é" }, "1-4000000000": { "Return": null } },
    "Gap": { "0": { "Return": 1 }, "2": { "Return": 3 } }
  }
}"#;

fn run(config: &MockConfig, case: &str) -> Outcome<library::Machine> {
    Test::new().mocks(config.case("Library", case)).run(emma())
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let windows = format!("\u{feff}{}", FILE.replace('\n', "\r\n"));
    let wide = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [FILE.into(), windows.into_bytes(), wide] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write::<_, Vec<u8>>(&file, bytes).unwrap();
        let outcome = run(&MockConfig::load(&file).unwrap(), "Slow");
        assert_eq!(outcome.output()["books"], json!(["é", null, null]));
        assert_eq!(outcome.inputs("Find Book").len(), 3);
    }
}

#[test]
fn a_call_without_an_entry_is_a_runtime_error() {
    let outcome = run(&FILE.parse().unwrap(), "Short");
    assert_eq!(
        outcome.error().name(),
        Some("States.ExceedToleratedFailureThreshold")
    );
    assert_eq!(outcome.inputs("Fetch").len(), 2);

    let config = FILE.replace(r#""0-1""#, r#""0""#).parse().unwrap();
    let outcome = run(&config, "Slow");
    assert_eq!(outcome.error().name(), Some("States.Runtime"));
    assert!(
        outcome
            .error()
            .cause()
            .unwrap()
            .contains("TwoMissesThenHit")
    );
}

#[test]
fn errors_name_the_place() {
    let cases = [
        (
            r#""0-1""#,
            r#""1-0""#,
            "at $.MockedResponses.TwoMissesThenHit: `1-0` is neither",
        ),
        (
            r#""0-1""#,
            r#""0-2""#,
            "at $.MockedResponses.TwoMissesThenHit: call 2 has two entries",
        ),
        (
            r#""Throw""#,
            r#""throw""#,
            "at $.MockedResponses.TwoMissesThenHit.0-1: it needs exactly one",
        ),
        (
            r#""Busy""#,
            "7",
            "at $.MockedResponses.TwoMissesThenHit.0-1.Throw.Error: it must be a string",
        ),
        (
            r#""TestCases""#,
            r#""Cases""#,
            "at $.StateMachines.Library: it needs a member `TestCases`",
        ),
        (
            r#": "Books""#,
            r#": "Book""#,
            "at $.StateMachines.Library.TestCases.Slow.Fetch: the file has no mocked response `Book`; it has `Books`",
        ),
        (r#""Library":"#, r#""Library""#, "line 3"),
    ];
    for (from, to, expected) in cases {
        let error = FILE
            .replace(from, to)
            .parse::<MockConfig>()
            .unwrap_err()
            .to_string();
        assert!(error.contains(expected), "{error}");
    }
    assert!(
        MockConfig::load("absent.json")
            .unwrap_err()
            .to_string()
            .starts_with("absent.json: ")
    );
    assert_eq!(
        panic_of(|| run(&FILE.parse().unwrap(), "slow")),
        "the state machine `Library` has no test case `slow`; it has `Slow`, `Short`"
    );
}
