//! Data that AWS reads or writes otherwise than the `spec` dialect does.

use std::time::{Duration, SystemTime};

use asl_runtime::{ExecutionError, Value};
use serde_json::json;

use crate::{error_name, run, run_aws};

/// Runs one state in the dialects `spec` and `aws`.
macro_rules! both {
    ($state:tt, $input:tt) => {
        (
            run!({"StartAt": "A", "States": {"A": $state}}, $input),
            run_aws!({"StartAt": "A", "States": {"A": $state}}, $input),
        )
    };
}

#[track_caller]
fn text(result: Result<Value, ExecutionError>) -> String {
    result.unwrap().to_string()
}

#[tokio::test]
async fn an_index_past_the_end_is_null_only_at_the_end_of_an_aws_template_path() {
    let (spec, aws) = both!({"Type": "Pass", "End": true, "Parameters": {"a.$": "$.x[0]", "b.$": "$.x[1]"}}, {"x": [7]});
    assert_eq!(error_name(spec), "States.ParameterPathFailure");
    assert_eq!(text(aws), r#"{"a":7,"b":null}"#);

    for (_, aws) in [
        both!({"Type": "Pass", "End": true, "Parameters": {"a.$": "States.Array($.x[1])"}}, {"x": [7]}),
        both!({"Type": "Pass", "End": true, "Parameters": {"a.$": "$.x[1].name"}}, {"x": [7]}),
        both!({"Type": "Pass", "End": true, "Parameters": {"a.$": "$.x[1]"}}, {"x": {}}),
        both!({"Type": "Pass", "End": true, "InputPath": "$.x[1]"}, {"x": [7]}),
    ] {
        assert_eq!(error_name(aws), "States.Runtime");
    }
}

#[tokio::test]
async fn intrinsics_write_floats_as_java_does_on_aws() {
    let (spec, aws) = both!({"Type": "Pass", "End": true, "Parameters": {
        "format.$": "States.Format('{} {}', $[2], $)", "json.$": "States.JsonToString($)"
    }}, [6, 6.0, 1e21, 9_999_999.5, 1e7, 0.001, -0.000_25, {"zero": 0.0}]);
    let expected = json!({
        "format": "1.0E21 [6, 6.0, 1.0E21, 9999999.5, 1.0E7, 0.001, -2.5E-4, {zero=0.0}]",
        "json": r#"[6,6.0,1.0E21,9999999.5,1.0E7,0.001,-2.5E-4,{"zero":0.0}]"#,
    });
    assert_eq!(aws.unwrap(), expected);
    assert_eq!(
        spec.unwrap()["json"],
        r#"[6,6.0,1e+21,9999999.5,10000000.0,0.001,-0.00025,{"zero":0.0}]"#
    );
}

#[tokio::test]
async fn jsonata_writes_whole_numbers_in_full_on_aws() {
    let (spec, aws) = both!({"Type": "Succeed", "QueryLanguage": "JSONata",
        "Output": "{% $string($states.input) & ' ' & $states.input[0] %}"
    }, [9.999_999_999_999_999e20, 1.234_567_890_123_456_8e18, 1e21, 0.300_000_000_000_000_04]);
    assert_eq!(spec.unwrap(), "[1e+21,1234567890123456768,1e+21,0.3] 1e+21");
    assert_eq!(
        aws.unwrap(),
        "[999999999999999900000,1234567890123456800,1e+21,0.3] 999999999999999900000"
    );
}

#[tokio::test]
async fn parse_integer_gives_nan_for_other_text_on_aws() {
    let (spec, aws) = both!({"Type": "Succeed", "QueryLanguage": "JSONata",
        "Output": "{% [$parseInteger('many', '0'), $parseInteger('37', '0')] %}"
    }, null);
    assert_eq!([text(spec), text(aws)], ["[37]", r#"["NaN",37]"#]);
}

#[tokio::test(start_paused = true)]
async fn context_times_have_no_fraction_on_a_whole_second_on_aws() {
    asl_runtime::asl! {
        #[asl(dialect = "aws")]
        mod times = {"StartAt": "A", "States": {"A": {"Type": "Pass", "End": true, "Parameters": {
            "entered.$": "$$.State.EnteredTime", "started.$": "$$.Execution.StartTime"
        }}}};
    }
    for (millis, time) in [
        (5000, "1970-01-01T00:00:05Z"),
        (5400, "1970-01-01T00:00:05.400Z"),
    ] {
        let start = SystemTime::UNIX_EPOCH + Duration::from_millis(millis);
        let output = times::Workflow::new(())
            .execution()
            .start_time(start)
            .run(Value::NULL);
        assert_eq!(
            output.await.unwrap(),
            json!({"entered": time, "started": time})
        );
    }
}
