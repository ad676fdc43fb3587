//! The lint `untyped-state`.

use asl_codegen::__private::{Code, Level, Options};
use expect_test::expect;

use crate::{one_state, source, summary};

#[test]
fn the_lint_is_off_until_asked_for_and_then_gives_the_reason() {
    let task = r#""Type": "Task", "Resource": "a""#;
    let map =
        r#""Type": "Map", "ItemProcessor": {"StartAt": "B", "States": {"B": {"Type": "Succeed"}}}"#;
    let states = [
        format!(r#"{task}, "TimeoutSeconds": 5, "Retry": [{{"ErrorEquals": ["Busy"]}}]"#),
        format!(r#"{task}, "HeartbeatSeconds": 5"#),
        format!(r#"{task}, "Credentials": {{"RoleArn": "role"}}"#),
        format!(r#"{task}, "ResultPath": "$.all[0]""#),
        r#""Type": "Task", "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken", "Parameters": {"token.$": "$$.Task.Token"}"#.to_owned(),
        r#""Type": "Task", "Resource": "arn:aws:states:::states:startExecution", "Parameters": {"StateMachineArn": "b"}"#.to_owned(),
        format!(r#"{map}, "MaxConcurrency": 2"#),
        map.replace(r#""StartAt""#, r#""ProcessorConfig": {"Mode": "DISTRIBUTED", "ExecutionType": "STANDARD"}, "StartAt""#),
        format!(r#"{map}, "ItemBatcher": {{"MaxItemsPerBatch": 2}}"#),
        format!(r#"{map}, "ToleratedFailureCount": 1"#),
    ];
    let denied = Options {
        levels: vec![(Code::UntypedState, Level::Deny)],
        ..Options::default()
    };
    let mut summaries = String::new();
    for fields in states {
        let source = source(&one_state(&format!(r#"{fields}, "End": true"#)));
        assert!(!summary(&source, &Options::default()).contains("untyped-state"));
        summaries += &summary(&source, &denied);
    }
    expect![[r#"
        ok
        untyped-state «"A"» `A` leaves the typed code, since it has `HeartbeatSeconds`
        untyped-state «"A"» `A` leaves the typed code, since it has `Credentials`
        untyped-state «"A"» `A` leaves the typed code, since a `ResultPath` of it leads into an array
        untyped-state «"A"» `A` leaves the typed code, since it has a task token
        untyped-state «"A"» `A` leaves the typed code, since it starts another workflow
        ok
        untyped-state «"A"» `A` leaves the typed code, since it is a distributed Map
        untyped-state «"A"» `A` leaves the typed code, since it has an `ItemBatcher`
        untyped-state «"A"» `A` leaves the typed code, since it tolerates failures
    "#]]
    .assert_eq(&summaries);
}
