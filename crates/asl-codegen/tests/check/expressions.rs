use asl_codegen::__private::{ExprKind, Options};
use expect_test::expect;

use crate::{check, check_states, machine};

fn output(json: &str) -> String {
    format!(r#""Type": "Succeed", "QueryLanguage": "JSONata", "Output": {json}"#)
}

#[test]
fn jsonata_mistakes_point_at_their_characters() {
    let outputs = [
        r#""{% \"\\u00e9\u00e9\ud83d\ude80\" &\n ) %}""#,
        r#""{% 1""#,
        r#""{% 1 %} ""#,
        r#""{%}""#,
        r#""{% $$.a & $.b & c %}""#,
        r#""{% $states.input.items[price > 1].($.name) %}""#,
        r#""{% [$states.result, $states.errorOutput, $states.inptu] %}""#,
        r#""{% $cuont($nothing) + $eval('1') + ($own := 1; $own) %}""#,
        r#"{"a.$": "$.a", "b": "$states.input", "c": " {% 1 %} "}"#,
    ]
    .map(output);
    check_states(
        &outputs.each_ref().map(String::as_str),
        expect![[r#"
        invalid-jsonata «)» invalid JSONata: expected a value, found `)` (S0211)
        invalid-jsonata «"{% 1"» the string starts with `{%` but does not end with `%}` | an expression fills its whole string, with not even white space outside it
        invalid-jsonata «"{% 1 %} "» the string starts with `{%` but does not end with `%}` | an expression fills its whole string, with not even white space outside it
        invalid-jsonata «"{%}"» the string starts with `{%` but does not end with `%}` | an expression fills its whole string, with not even white space outside it
        unavailable-data «$$» `$$` reads the input document, and a state has none | did you mean `$states.context`?
        unavailable-data «$» `$` reads the input document, and a state has none | did you mean `$states.input`?
        unavailable-data «c» `c` reads the input document, and a state has none | did you mean `$states.input.c`?
        ok
        unavailable-data «$states» `$states.result` does not exist here | it exists only in the `Output` and `Assign` of a Task, Parallel or Map
        unavailable-data «$states» `$states.errorOutput` does not exist here | it exists only in the `Output` and `Assign` of a catcher
        warning undefined-variable «$states» `$states` has no member `inptu` | did you mean `$states.input`?
        warning unknown-function «$cuont» no function named `$cuont` | did you mean `$count`?
        warning undefined-variable «$nothing» nothing in scope assigns `$nothing`
        warning unevaluated-expression «"$.a"» the value of `a.$` is plain text | `.$` means nothing in a JSONata state: write an expression within `{% %}`
        warning unevaluated-expression «"$states.input"» the value of `b` is plain text | to evaluate it, put it within `{% %}`
        warning unevaluated-expression «" {% 1 %} "» the value of `c` is plain text | to evaluate it, remove the space around `{% %}`
    "#]],
    );
}

#[test]
fn every_yaml_style_of_string_is_followed() {
    check(
        r#"
QueryLanguage: JSONata
StartAt: A
States:
  A:
    Type: Succeed
    Output:
      - '{% ''it'' & single %}'
      - "{% \"\x41\" & \
         double %}"
      - >-
        {% 1 +
        folded %}
      - |-
        {% "é" &
           literal %}"#,
        expect![[r#"
            unavailable-data «single» `single` reads the input document, and a state has none | did you mean `$states.input.single`?
            unavailable-data «double» `double` reads the input document, and a state has none | did you mean `$states.input.double`?
            unavailable-data «folded» `folded` reads the input document, and a state has none | did you mean `$states.input.folded`?
            unavailable-data «literal» `literal` reads the input document, and a state has none | did you mean `$states.input.literal`?
        "#]],
    );
}

#[test]
fn offsets_lead_from_an_expression_to_the_file() {
    let text = crate::one_state(&output(r#""{% \"a\" & $now() %}""#));
    let output = machine(&text, &Options::default()).states[0]
        .exit
        .output
        .clone();
    let ExprKind::Jsonata(jsonata) = output.unwrap().kind else {
        panic!("not an expression");
    };
    assert_eq!(jsonata.offsets.len(), jsonata.text.len() + 1);
    assert_eq!(
        jsonata.offsets[jsonata.text.find('$').unwrap()],
        text.find('$').unwrap()
    );
}

#[test]
fn results_and_errors_are_read_where_they_exist() {
    check(
        "
        QueryLanguage: JSONata
        StartAt: A
        States:
          A:
            Type: Task
            Resource: r
            Arguments: '{% $states.result.early %}'
            Output: '{% $states.result %}'
            Catch: [{ErrorEquals: [E], Next: A, Output: '{% $states.errorOutput %}'}]
            End: true",
        expect![[r#"
            unavailable-data «$states» `$states.result` does not exist here | it exists only in the `Output` and `Assign` of a Task, Parallel or Map
        "#]],
    );
}

#[test]
fn each_language_has_its_own_fields() {
    check_states(
        &[
            r#""Type": "Pass", "Output": 1, "End": true"#,
            r#""Type": "Wait", "Seconds": "{% 1 %}", "End": true"#,
            r#""Type": "Wait", "QueryLanguage": "JSONata", "SecondsPath": "$.s", "End": true"#,
            r#""Type": "Pass", "Parameters": {"a": "$.a", "b": "$5.00", "TargetPath": "$.a", "c": "States.UUID()"}, "End": true"#,
            r#""Type": "Pass", "Parameters": {"a": 1, "a.$": "$"}, "End": true"#,
        ],
        expect![[r#"
            wrong-query-language «"Output"» `Output` is a JSONata field, but this state uses JSONPath | use `ResultPath` and `OutputPath`, or set the state's `QueryLanguage` to "JSONata"
            wrong-type «"{% 1 %}"» `Seconds` must be a number, not a string | expressions work only where `QueryLanguage` is "JSONata"
            wrong-query-language «"SecondsPath"» `SecondsPath` is a JSONPath field, but this state uses JSONata | give `Seconds` an expression, or set the state's `QueryLanguage` to "JSONPath"
            warning unevaluated-expression «"$.a"» the value of `a` is plain text | to evaluate it, name the key `a.$`
            warning unevaluated-expression «"States.UUID()"» the value of `c` is plain text | to evaluate it, name the key `c.$`
            duplicate-key «"a.$"» `a` and `a.$` are the same key
        "#]],
    );
    check(
        "
        QueryLanguage: JSONata
        StartAt: A
        States:
          A: {Type: Choice, Choices: [{Variable: $.a, IsNull: true, Next: B}]}
          B: {Type: Succeed, QueryLanguage: JSONPath}",
        expect![[r#"
            wrong-query-language «Variable» `Variable` is a JSONPath field, but this state uses JSONata | use `Condition`
            wrong-query-language «JSONPath» a JSONata machine cannot hold a JSONPath state | leave the machine as JSONPath, and set `QueryLanguage` on its JSONata states
        "#]],
    );
}

#[test]
fn variable_names() {
    check_states(
        &[
            r#""Type": "Pass", "End": true, "Assign": {"größe.$": "$", "states": 1, "_a": 1, "$b": 1, "c.d": 1}"#,
        ],
        expect![[r#"
            invalid-name «"states"» `states` cannot name a variable: it is reserved
            invalid-name «"_a"» `_a` cannot name a variable: a name starts with a letter, and has only letters, digits and `_`
            invalid-name «"$b"» `$b` cannot name a variable: the `$` is written only where it is read
            invalid-name «"c.d"» `c.d` cannot name a variable: a name starts with a letter, and has only letters, digits and `_`
        "#]],
    );
}

#[test]
fn variables_have_scopes() {
    check(
        "
        StartAt: A
        States:
          A:
            Type: Parallel
            Assign: {outer: 1}
            Catch: [{ErrorEquals: [E], Next: M, Assign: {caught: 1}}]
            Next: M
            Branches:
              - {StartAt: B, States: {B: {Type: Pass, Assign: {outer: 2, inner: 2, caught: 2}, End: true}}}
              - {StartAt: C, States: {C: {Type: Pass, InputPath: $inner, OutputPath: $outer, End: true}}}
          M:
            Type: Map
            InputPath: $outr
            End: true
            ItemProcessor:
              ProcessorConfig: {Mode: DISTRIBUTED, ExecutionType: EXPRESS}
              StartAt: D
              States: {D: {Type: Succeed, InputPath: $caught}}",
        expect![[r#"
            shadowed-variable «outer» `outer` is already a variable of an enclosing scope | return the value in the result, or use another name
            warning unassigned-variable «$inner» nothing in scope assigns `$inner` | a state sees the variables of its own scope and of those around it, but never out of a distributed Map
            warning unassigned-variable «$outr» nothing in scope assigns `$outr` | did you mean `$outer`?
            warning unassigned-variable «$caught» nothing in scope assigns `$caught` | a state sees the variables of its own scope and of those around it, but never out of a distributed Map
        "#]],
    );
}
