//! JSONata: the language, where AWS departs from it, and its limits.

use asl_runtime::Value;

use crate::value;

const INPUT: &str = r#"{
    "big": 9007199254740993,
    "orders": [
        {"id": "a", "lines": [{"sku": "x", "count": 2}, {"sku": "y", "count": 1}]},
        {"id": "b", "lines": [{"sku": "x", "count": 5}]}
    ]
}"#;

/// One test for each list of expressions, with the JSON that each gives or the start of its error.
macro_rules! cases {
    ($($name:ident { $($expression:tt => $expected:expr,)* })*) => {$(
        #[tokio::test]
        async fn $name() {$({
            asl_runtime::asl! {
                #[asl(allow(warnings))]
                mod machine = {
                    "QueryLanguage": "JSONata",
                    "StartAt": "Evaluate",
                    "States": {"Evaluate": {"Type": "Succeed", "Output": $expression}}
                };
            }
            let outcome = machine::Workflow::new(()).run(value(INPUT)).await;
            check($expression, outcome.map_err(|error| error.to_string()), $expected);
        })*}
    )*};
}

#[track_caller]
fn check(expression: &str, outcome: Result<Value, String>, expected: Result<&str, &str>) {
    match (outcome, expected) {
        // Comparing text also checks the order of members, and that whole numbers are integers.
        (Ok(result), Ok(json)) => assert_eq!(result.to_string(), json, "{expression}"),
        (Err(error), Err(part)) => {
            let is_right = error.contains("States.QueryEvaluationError") && error.contains(part);
            assert!(is_right, "{expression}: {error}");
        }
        (outcome, _) => panic!("{expression} gave {outcome:?}"),
    }
}

cases! {
    paths_flatten_filter_sort_and_group {
        "{% $states.input.orders.lines.count %}" => Ok("[2,1,5]"),
        "{% $states.input.orders.lines[0].sku %}" => Ok(r#"["x","x"]"#),
        "{% {'one': $states.input.orders[id = 'b'].id, 'kept': $states.input.orders[id = 'b'].id[]} %}"
            => Ok(r#"{"one":"b","kept":["b"]}"#),
        "{% $states.input.orders.lines^(sku, >count).count %}" => Ok("[5,2,1]"),
        "{% $states.input.orders.lines{sku: $sum(count)} %}" => Ok(r#"{"x":7,"y":1}"#),
        "{% $states.input.orders#$i.lines[count > 1].[%.id, $i] %}" => Ok(r#"["a",0,"b",1]"#),
        "{% ($states.input ~> |orders|{'n': $count(lines)}, 'lines'|).orders %}"
            => Ok(r#"[{"id":"a","n":2},{"id":"b","n":1}]"#),
        "{% $states.input.missing %}" => Err("returned nothing"),
        "{% $states.input.orders[missing >= null].id %}" => Err("T2010"),
        "{% $length($pad('é', 63) & $states.input.orders[0].id) & $length($pad('é', 62) & 'x') %}" => Ok(r#""6463""#),
    }

    functions_close_over_their_scope {
        "{% ($x := 1; $f := function() { $x }; $x := 2; $f()) %}" => Ok("2"),
        "{% ($x := 1; ($x := $x + 1; true ? $x := $x * 5; $x) + $x) %}" => Ok("11"),
        "{% $map([1, 2].function($by) { $ * $by }, function($f) { $f(10) }) %}" => Ok("[10,20]"),
        "{% ($f := $trim ~> $substring(?, 1) ~> $uppercase; $f(' abc ')) %}" => Ok(r#""BC""#),
        "{% function($a, $b)<n+s:s> { $b }(1, 'x') & function($a)<a<n>> { $a[0] }(7) %}" => Ok(r#""x7""#),
        "{% $uppercase(1) %}" => Err("T0410: argument 1 of $uppercase"),
        "{% $eval('1') %}" => Err("T1006"),
        "{% {'f': $sum} %}" => Err("unsupported result type"),
    }

    numbers_are_exact_to_64_bits {
        "{% [$states.input.big + 2, 9223372036854775807 + 1, 6 / 3, 1.5 * 2, 7 / 2] %}"
            => Ok("[9007199254740995,9223372036854775808,2,3,3.5]"),
        "{% [$states.input.big, 0.1 + 0.2, 1e21, 1e-7].$string() %}"
            => Ok(r#"["9007199254740993","0.3","1e+21","1e-7"]"#),
        "{% {'a': [1 / 0, -1 / 0, 0 / 0], 'b': 1 / 0 > 1} %}"
            => Ok(r#"{"a":["Infinity","-Infinity","NaN"],"b":true}"#),
        "{% 1 / 0 + 1 %}" => Err("D1001"),
    }

    aws_adds_six_functions {
        "{% [$partition([1, 2, 3], 2.9), $exists($partition([], 1)), $exists($partition([1], 0))] %}"
            => Ok("[[1,2],[3],false,false]"),
        "{% {'up': $range(0, 4, 2), 'down': $range(3, 0, -2), 'one': $range(1, 1, 1), 'none': $range(2, 1, 5)} %}"
            => Ok(r#"{"up":[0,2,4],"down":[3,1],"one":1}"#),
        "{% $hash('abc', 'MD5') %}" => Ok(r#""900150983cd24fb0d6963f7d28e17f72""#),
        "{% [$random(42), $random() < 1, $uuid() = $uuid(), $length($uuid())] %}"
            => Ok("[0.7275636800328681,true,false,36]"),
        "{% $parse(\"{'a': ['\\\":', null]}\") %}" => Ok(r#"{"a":["\":",null]}"#),
        "{% $parse('{\"a\": 1, \"a\": 2}') %}" => Err("repeats a key"),
    }

    text_is_treated_as_on_aws {
        "{% [$decodeUrlComponent('a+%C3%A9%FF'), $decodeUrl('%2F%20'), $base64decode('w6k'), $base64encode('é')] %}"
            => Ok(r#"["a é�","%2F ","é","w6k="]"#),
        "{% [$contains('\u{a0}', /\\s/), $contains('é', /\\w/), $contains('a{x}', /a{x}/), $contains('\n', /[^]/)] %}"
            => Ok("[false,false,true,true]"),
        "{% $replace('ab b', /(?<x>a)?\\k<x>b\\b/, '[$1$$]') & $match('😀a', /a/).index %}" => Ok(r#""a[$] [$]2""#),
        "{% $sort(['\u{ff01}', '😀']) %}" => Ok(r#"["😀","！"]"#),
        "{% [$fromMillis(0, (), '-0330'), $toMillis('2020-01-02T03:04:05.678-0100'), $toMillis('0130', '[H01][m01]') % 86400000] %}"
            => Ok(r#"["1969-12-31T20:30:00.000-03:30",1577937845678,5400000]"#),
        "{% [$formatNumber(0, '0.0e0'), $formatNumber(-1234.5, '0.00e0'), $formatInteger(12, '#,##,##0')] %}"
            => Ok(r#"["0.0e0","-1.23e3","12"]"#),
    }

    long_arrays_are_appended_to_without_a_copy {
        // With a copy on each turn, this would pass the limit on memory.
        "{% $sum($reduce([1..20000], function($all, $n) { $append($all, $n) }, [])) %}" => Ok("200010000"),
        "{% ($a := $append([1..64], 65); $b := [0, $a, [[1]], $a]; [$count($a), $count($b), $b[[0, 65, 66, 67, -1]]]) %}"
            => Ok("[65,132,0,65,[[1]],1,65]"),
        "{% $append([1..64], [$abs, 1 / 0])[-2](-3) %}" => Ok("3"),
        "{% ($f := function($a) { $f($append($a, $a)) }; $f([1..64])) %}" => Err("U1001"),
    }

    the_scanning_of_regular_expressions_is_counted {
        // These first use up 49 of the 50 million steps, at little cost in time.
        "{% ($s := $pad('', 1e6, 'a'); [1..790].$contains($s, 'a');
             $contains($pad('b ', 5000, 'a'), /(?=a*b)a/)) %}" => Err("U1001"),
        "{% ($s := $pad('', 1e6, 'a'); [1..790].$contains($s, 'a');
             $match($pad('', 2000, 'a') & $pad('', 8000, 'c'), /[ac]*b|a/)) %}" => Err("U1001"),
        "{% $count($match($pad('', 1e4, '\"ab\" '), /\".*?\"/)) %}" => Ok("2000"),
        "{% $match($pad('', 2000) & 'x12 é]-ab-ab.', /(?<=x\\d+ )[\\D]{2}(-(?:a|b)+?)\\1*\\b/).[match, groups] %}"
            => Ok(r#"["é]-ab-ab","-ab"]"#),
        "{% $count($match($pad('', 1e4, 'word '), /\\b\\w+\\b/)) %}" => Ok("2000"),
        "{% $contains($pad('', 1e5, 'ab1 '), /(?<=\\d+)x/) %}" => Ok("false"),
    }

    tail_calls_loop {
        "{% ($f := function($n, $sum) { $n = 0 ? $sum : $f($n - 1, $sum + $n) }; $f(100000, 0)) %}" => Ok("5000050000"),
        // Each function holds the one before it, and all are dropped at once.
        "{% $type($reduce([1..100000], function($f, $n) { function() { $f } }, 0)) %}" => Ok(r#""function""#),
        "{% ($f := function() { $f() }; $f()) %}" => Err("U1001: the expression takes more than"),
    }

    recursion_ends_within_the_stack {
        "{% ($f := function($n) { $n = 0 ? 0 : 1 + $f($n - 1) }; $f(100)) %}" => Ok("100"),
        "{% ($f := function($n) { 1 + $f($n) }; $f(0)) %}" => Err("U1001: calls nest"),
        "{% ($f := function($n) { $map([1], $f) }; $f(0)) %}" => Err("U1001: calls nest"),
        "{% ($f := function($a, $b) { $sort([1..64], $f) }; $f()) %}" => Err("U1001: calls nest"),
        "{% ($f := function($m) { $replace('a', /a/, $f) }; $f()) %}" => Err("U1001: calls nest"),
        "{% ($f := function() { [1..64]#$i^([1, 2]{'k': $f()}) }; $f()) %}" => Err("U1001: calls nest"),
        "{% ($f := |$|$f($)|; $f({})) %}" => Err("U1001: calls nest"),
        "{% $reduce([1..10000], function($f, $n) { ($n = 1 ? $abs : $f) ~> $abs }, 0)(1) %}" => Err("U1001: calls nest"),
        // At each depth, the deepest walks of the deepest value.
        "{% ($v := $reduce([1..254], function($v, $n) { {'v': $v} }, 0);
             $f := function() { [$distinct([$v, $v]) ~> |v|{}| ~> $string, $f()] }; $f()) %}" => Err("U1001: calls nest"),
    }

    values_are_bounded {
        "{% [1..1e9] %}" => Err("D2014"),
        "{% $range(0, 1e18, 1) %}" => Err("D2014"),
        "{% $pad('', 1e15) %}" => Err("U1001: a value would be larger"),
        "{% ($f := function($s) { $f($s & $s) }; $f('ab')) %}" => Err("U1001: a value would be larger"),
        "{% ($f := function($v) { $f({'l': $v, 'r': $v}) }; $f(0)) %}" => Err("U1001: a value would be larger"),

        "{% ($f := function($v) { $f({'v': $v}) }; $f(0)) %}" => Err("U1001: a value would nest"),
        "{% {} ~> |$|{'itself': $}| %}" => Err("U1001: a value would nest"),
        "{% ($s := $pad('', 1e6) & ''; [1..10000].$exists($s & $s)) %}" => Err("U1001: the expression"),
        "{% $contains($pad('', 60, 'a'), /^(a|aa)*(?!x)\\1b/) %}" => Err("U1001: a regular expression"),
    }
}

#[tokio::test]
async fn a_variable_hides_a_function_once_it_is_assigned() {
    let result = crate::run!({
        "QueryLanguage": "JSONata",
        "StartAt": "First",
        "States": {
            "First": {"Type": "Pass", "Assign": {"count": "{% $count([1, 2]) %}"}, "Next": "Second"},
            "Second": {"Type": "Succeed", "Output": "{% $count = 2 ? $count([]) %}"}
        }
    }, null);
    assert!(result.unwrap_err().to_string().contains("T1006"));
}

/// The list ends as 50,000 nested parts, which a recursive walk could not join.
#[tokio::test]
async fn a_loop_that_appends_shares_the_items_that_it_has() {
    asl_runtime::asl! {
        mod pages = {"QueryLanguage": "JSONata", "StartAt": "Start", "States": {
            "Start": {"Type": "Pass", "Assign": {"all": []}, "Next": "Page"},
            "Page": {"Type": "Pass", "Assign": {"all": "{% $append($all, [1, 2]) %}"}, "Next": "More"},
            "More": {"Type": "Choice", "Default": "Done",
                "Choices": [{"Condition": "{% $count($all) < 100000 %}", "Next": "Page"}]},
            "Done": {"Type": "Succeed", "Output": "{% $all %}"}
        }};
    }
    let all = pages::Workflow::new(()).run(Value::NULL).await.unwrap();
    let expected = format!("[{}]", vec!["1,2"; 50_000].join(","));
    assert_eq!(
        (all.json_len(), all.to_string()),
        (expected.len(), expected)
    );
}
