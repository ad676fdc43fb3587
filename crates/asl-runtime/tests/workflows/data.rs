//! Paths, templates, intrinsics, variables and Choice rules.

use serde_json::json;

use crate::{error_name, run, run_aws};

#[tokio::test]
async fn indefinite_paths_give_arrays() {
    let output = run!({"StartAt": "A", "States": {"A": {"Type": "Pass", "End": true, "Parameters": {
        "cheap.$": "$.books[?(@.price < 10 && @.title != 'b')].title",
        "loose.$": "$.books[?(@.price == '12')].title",
        "marked.$": "$.books[?(@.isbn)].title",
        "like.$": "$.books[?(@.title =~ /[AB]/i)].title",
        "under.$": "$.books[?(@.price <= $.budget)].title",
        "tail.$": "$.books[-2:].title",
        "chosen.$": "$.books[2,0].title",
        "prices.$": "$..price",
        "last.$": "$.books[(@.length-1)].title",
        "pair.$": "$.books[0]['title','gone']",
        "anywhere.$": "$..[?(@.isbn == 1)].title",
        "nested.$": "$.books[?(@[?(@.price > 10)])].title",
        "none.$": "$.gone[*]"
    }}}}, {"budget": 5, "books": [{"title": "a", "price": 5}, {"title": "b", "price": 7, "isbn": 1}, {"title": "c", "price": 12}]});
    let expected = json!({
        "cheap": ["a"], "loose": ["c"], "marked": ["b"], "like": ["a", "b"], "under": ["a"], "tail": ["b", "c"],
        "chosen": ["c", "a"], "prices": [5, 7, 12], "last": "c", "pair": {"title": "a"}, "anywhere": ["b"], "nested": ["c"], "none": []
    });
    assert_eq!(output.unwrap(), expected);
}

#[tokio::test]
async fn intrinsics_compute() {
    let output = run!({"StartAt": "A", "States": {"A": {"Type": "Pass", "End": true, "Parameters": {
        "format.$": "States.Format('\\{{}\\} {} {}', $.text, $.object, null)",
        "computed.$": "States.Format($.template, 1)",
        "parsed.$": "States.StringToJson(States.JsonToString($.object))",
        "chunks.$": "States.ArrayPartition(States.ArrayRange(9, 1, -2), 2)",
        "empty.$": "States.ArrayRange(1, 0, 3)",
        "unique.$": "States.ArrayUnique($.repeats)",
        "has.$": "States.ArrayContains($.repeats, 1)",
        "past.$": "States.ArrayGetItem($.repeats, States.ArrayLength($.repeats))",
        "base64.$": "States.Base64Decode(States.Base64Encode('é!'))",
        "hash.$": "States.Hash('abc', 'MD5')",
        "merged.$": "States.JsonMerge($.left, $.right, true)",
        "seeded.$": "States.MathRandom(0, 1000, 7)",
        "sum.$": "States.MathAdd(2.5, -2.5)",
        "split.$": "States.StringSplit(';a|;b', ';|')"
    }}}}, {
        "text": "x", "template": "<{}>", "object": {"k": [1, "s"]}, "repeats": [1, {"a": 1, "b": 2}, 1, {"b": 2, "a": 1}],
        "left": {"n": {"a": 1}}, "right": {"n": {"b": 2}}
    });
    let expected = json!({
        "format": "{x} {k=[1, s]} null", "computed": "<1>", "parsed": {"k": [1, "s"]}, "chunks": [[9, 7], [5, 3], [1]],
        "empty": [], "unique": [1, {"a": 1, "b": 2}], "has": true, "past": null, "base64": "é!",
        "hash": "900150983cd24fb0d6963f7d28e17f72", "merged": {"n": {"a": 1, "b": 2}}, "seeded": 236, "sum": 1, "split": ["a", "b"]
    });
    assert_eq!(output.unwrap(), expected);
}

#[tokio::test]
async fn a_missed_path_names_the_state_and_the_path() {
    let error = run!({"StartAt": "Read", "States": {"Read": {"Type": "Pass", "Parameters": {"a.$": "$.b.c"}, "End": true}}}, {"b": 1}).unwrap_err();
    assert_eq!(
        (error.name(), error.state()),
        (Some("States.ParameterPathFailure"), Some("Read"))
    );
    let cause = error.cause().unwrap();
    assert!(
        cause.contains("'Read'") && cause.contains("'$.b.c'"),
        "{cause}"
    );
}

#[tokio::test]
async fn the_dialects_differ_on_what_can_be_caught() {
    macro_rules! both {
        ($definition:tt) => {
            (run!($definition, {"n": 2_147_483_647}), run_aws!($definition, {"n": 2_147_483_647}))
        };
    }
    let (spec, aws) = both!({"StartAt": "P", "States": {
        "P": {"Type": "Parallel", "End": true, "Catch": [{"ErrorEquals": ["States.ALL"], "Next": "Caught"}], "Branches": [
            {"StartAt": "Add", "States": {"Add": {"Type": "Pass", "Parameters": {"n.$": "States.MathAdd($.n, 1)"}, "End": true}}}
        ]},
        "Caught": {"Type": "Succeed", "OutputPath": "$.Error"}
    }});
    assert_eq!(spec.unwrap(), json!("States.IntrinsicFailure"));
    assert_eq!(error_name(aws), "States.Runtime");
}

#[tokio::test]
async fn a_catcher_gets_the_input_that_a_failed_result_path_left_alone() {
    let output = run!({"StartAt": "M", "States": {
        "M": {"Type": "Map", "ItemsPath": "$.items", "ResultPath": "$.new[0]", "Assign": {"set": true}, "End": true,
              "ItemProcessor": {"StartAt": "S", "States": {"S": {"Type": "Succeed"}}},
              "Catch": [{"ErrorEquals": ["States.ResultPathMatchFailure"], "ResultPath": null, "Next": "Check"}]},
        "Check": {"Type": "Choice", "Choices": [{"Variable": "$set", "IsPresent": false, "Next": "Done"}]},
        "Done": {"Type": "Succeed"}
    }}, {"items": [1]});
    assert_eq!(output.unwrap(), json!({"items": [1]}));
}

#[tokio::test]
async fn variables_are_stored_together_and_read_from_inner_scopes() {
    let output = run!({"StartAt": "Set", "States": {
        "Set": {"Type": "Pass", "Assign": {"a": 1, "b": 2}, "Next": "Swap"},
        "Swap": {"Type": "Pass", "Assign": {"a.$": "$b", "b.$": "$a"}, "Next": "Each"},
        "Each": {"Type": "Map", "End": true, "ItemProcessor": {"StartAt": "Own", "States": {
            "Own": {"Type": "Pass", "Assign": {"own.$": "$"}, "Next": "Read"},
            "Read": {"Type": "Pass", "Parameters": {"all.$": "States.Array($a, $b, $own)"}, "OutputPath": "$.all", "End": true}
        }}}
    }}, [7, 8]);
    assert_eq!(output.unwrap(), json!([[2, 1, 7], [2, 1, 8]]));
}

#[tokio::test]
async fn choice_rules_compare_without_coercion() {
    let output = run!({"StartAt": "Each", "States": {"Each": {"Type": "Map", "End": true, "ItemProcessor": {"StartAt": "Test", "States": {
        "Test": {"Type": "Choice", "Default": "No", "Choices": [{"Next": "Yes", "Or": [
            {"Variable": "$", "StringMatches": "log-*.t\\*t"},
            {"Variable": "$", "NumericGreaterThan": 9007199254740992},
            {"Variable": "$", "TimestampEquals": "2016-03-14T01:59:00Z"},
            {"Variable": "$", "StringGreaterThan": "Ａ"}
        ]}]},
        "Yes": {"Type": "Pass", "Result": true, "End": true},
        "No": {"Type": "Pass", "Result": false, "End": true}
    }}}}}, ["log-1.t*t", "log-1.txt", 9_007_199_254_740_993_i64, 9_007_199_254_740_992.0, "2016-03-14T02:59:00+01:00", "🚀", "Ｂ", null]);
    assert_eq!(
        output.unwrap(),
        json!([true, false, true, false, true, false, true, false])
    );
}

#[tokio::test]
async fn only_the_specification_tests_a_null_input_for_presence() {
    macro_rules! ask {
        ($run:ident) => {
            $run!({"StartAt": "A", "States": {
                "A": {"Type": "Choice", "Choices": [{"Variable": "$.x", "IsPresent": false, "Next": "B"}]},
                "B": {"Type": "Succeed"}
            }}, null)
        };
    }
    assert!(ask!(run).unwrap().is_null());
    assert_eq!(error_name(ask!(run_aws)), "States.Runtime");
}
