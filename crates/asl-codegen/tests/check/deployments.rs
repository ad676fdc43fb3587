//! Definitions inside deployment templates.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use asl_codegen::__private::{
    Diagnostic, ExprKind, Kind, Loaded, Machine, Options, Piece, Refusal, Source, check, load,
    load_all,
};
use expect_test::expect;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::mutations::{damage, edits, seeded};
use crate::substituting;

/// Reads the first of `files`. The paths of the others come back as they were given.
fn load_files(files: &[(&str, &str)], options: &Options) -> Loaded<Vec<Result<Source, Refusal>>> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let source = Source::from_bytes(files[0].0, files[0].1.as_bytes());
    let mut loaded = load_all(source, folder.path(), options);
    for file in &mut loaded.files {
        *file = file.strip_prefix(folder.path()).unwrap().to_owned();
    }
    loaded
}

/// A line for each diagnostic of each machine, with its place and the text that it points at.
fn mistakes(files: &[(&str, &str)]) -> String {
    let mut lines = String::new();
    for definition in load_files(files, &Options::default()).definitions {
        let (diagnostics, source) = match definition {
            Ok(source) => (check(&source, &Options::default()).diagnostics, source),
            Err(Refusal::Invalid(source, diagnostics)) => (diagnostics, source),
            Err(Refusal::NoChoice(message)) => panic!("{message}"),
        };
        for Diagnostic { span, message, .. } in diagnostics {
            let (line, column) = source.line_column(span.start);
            let marked = source.text()[span.start..span.end]
                .lines()
                .next()
                .unwrap_or_default();
            let message = message.split(": No such").next().unwrap();
            writeln!(
                lines,
                "{}:{line}:{column} «{marked}» {message}",
                source.name()
            )
            .unwrap();
        }
    }
    lines
}

#[track_caller]
fn machine_in(files: &[(&str, &str)], options: &Options) -> Machine {
    let Ok(source) = load_files(files, options).definitions.remove(0) else {
        panic!("{}", mistakes(files));
    };
    let checked = check(&source, options);
    assert_eq!(checked.diagnostics, []);
    checked.machine.unwrap()
}

/// The states of the definition that a template deploys.
#[track_caller]
fn states(files: &[(&str, &str)], options: &Options) -> Value {
    let definition: Value = serde_json::from_str(&machine_in(files, options).canonical).unwrap();
    definition["States"].clone()
}

fn callees(machine: &Machine) -> Vec<String> {
    let callees = machine.states.iter().filter_map(|state| match &state.kind {
        Kind::Task(task) => Some(task.callee.words()),
        _ => None,
    });
    callees.collect()
}

/// A template with one machine, whose properties are the given lines.
fn stack(properties: &str) -> String {
    let properties = properties.replace('\n', "\n      ");
    format!(
        "\
Parameters:
  Stage: {{Type: String, Default: dev}}
  Delay: {{Type: Number, Default: 30}}
  Owner: {{Type: String}}
Mappings:
  Limits: {{dev: {{Size: 5}}, prod: {{Size: 50}}}}
Conditions:
  IsProd: !Equals [!Ref Stage, prod]
  IsTest: !And [!Not [!Condition IsProd], !Or [!Condition IsMine, !Equals [a, a]]]
  IsMine: !Equals [!Ref Owner, me]
Resources:
  Flow:
    Type: AWS::StepFunctions::StateMachine
    Properties:
      {properties}
"
    )
}

fn stack_with_state(fields: &str) -> String {
    stack(&format!(
        "Definition:\n  StartAt: A\n  States:\n    A: {{End: true, {fields}}}"
    ))
}

#[test]
fn functions_are_evaluated_as_far_as_they_can_be() {
    let cases = [
        ("!Ref Table", json!("${Table}")),
        ("{Ref: Stage}", json!("${Stage}")),
        ("!GetAtt Queue.Arn", json!("${Queue.Arn}")),
        (
            "!GetAtt [Stack, Outputs.Url]",
            json!("${Stack.Outputs.Url}"),
        ),
        ("{'Fn::GetAtt': [Queue, Arn]}", json!("${Queue.Arn}")),
        (
            "!Sub 'arn:${AWS::Partition}:s3:${AWS::Region}'",
            json!("arn:aws:s3:${AWS::Region}"),
        ),
        (
            "!Sub ['${a}-${b}-${C}', {a: 007, b: !Sub '${B.Id}\"'}]",
            json!("007-${B.Id}\"-${C}"),
        ),
        (
            "!Join ['-', [a, !Join ['', [b, !Ref C]], !Ref AWS::NoValue]]",
            json!("a-b${C}"),
        ),
        ("!Select [1, !Split [',', 'a,b']]", json!("b")),
        (
            "!Select [6, !Split [':', !Ref Machine]]",
            json!("${Machine.6}"),
        ),
        ("!ImportValue shared-topic", json!("${shared-topic}")),
        (
            "{'Fn::ImportValue': !Sub '${Stage}-topic'}",
            json!("${Stage.topic}"),
        ),
        ("!FindInMap [Limits, !Ref Stage, Size]", json!(5)),
        (
            "!FindInMap [Limits, dev, Other, {DefaultValue: 1}]",
            json!(1),
        ),
        (
            "!FindInMap [Limits, !Ref Owner, Size]",
            json!("${Limits.Owner.Size}"),
        ),
        ("!If [IsTest, [1], [2]]", json!([1])),
        ("!If [IsMine, a, !Ref B]", json!("${IsMine.a.B}")),
        (
            "{a: 1, b: !If [IsProd, 2, !Ref AWS::NoValue]}",
            json!({"a": 1}),
        ),
        (
            "{'Fn::ToJsonString': {a: !Ref B}}",
            json!("{\"a\":\"${B}\"}"),
        ),
        (
            "!Sub '{{resolve:ssm:/shop/${Stage}}}!'",
            json!("${ssm:/shop/Stage}!"),
        ),
        (
            "{<<: [{a: 1}, {a: 2, b: 2, c: 2}], c: 3}",
            json!({"a": 1, "b": 2, "c": 3}),
        ),
    ];
    for (written, expected) in cases {
        let template = stack_with_state(&format!("Type: Pass, Result: {written}"));
        let states = states(&[("a.template", &template)], &Options::default());
        assert_eq!(states["A"]["Result"], expected, "{written}");
    }
}

#[test]
fn a_default_is_used_only_where_a_value_is_needed() {
    let template = stack_with_state("Type: Wait, Seconds: !Ref Delay, Assign: {stage: !Ref Stage}");
    let wait = &states(&[("a.yaml", &template)], &Options::default())["A"];
    assert_eq!(
        (&wait["Seconds"], &wait["Assign"]["stage"]),
        (&json!("30"), &json!("${Stage}"))
    );
    let wait = &states(&[("a.yaml", &template)], &substituting(&[("Delay", "1")]))["A"];
    assert_eq!(wait["Seconds"], "1");
}

#[test]
fn a_parameter_that_decides_a_condition_is_no_setting() {
    let template = stack_with_state("Type: Pass, Result: [!Ref Stage, !If [IsProd, big, small]]");
    let result = |options| states(&[("a.yaml", &template)], &options)["A"]["Result"].clone();
    assert_eq!(result(Options::default()), json!(["dev", "small"]));
    assert_eq!(
        result(substituting(&[("Stage", "prod")])),
        json!(["prod", "big"])
    );
    assert_eq!(
        result(substituting(&[("IsProd", "true")])),
        json!(["${Stage}", "big"])
    );
}

#[test]
fn an_escaped_placeholder_is_plain_text_unless_the_machine_substitutes_it() {
    let template = stack(
        r#"DefinitionSubstitutions: {Later: filled}
DefinitionString: !Sub |
  {"StartAt": "A", "States": {"A": {"Type": "Pass", "End": true,
   "Result": "${!Stage} ${!Later} ${Stage}"}}}"#,
    );
    let machine = machine_in(&[("a.yaml", &template)], &Options::default());
    let Kind::Pass(Some(result)) = &machine.states[0].kind else {
        panic!("{machine:?}");
    };
    let pieces = [
        Piece::Literal("${Stage} filled ".into()),
        Piece::Setting("Stage".into()),
    ];
    assert!(
        matches!(&result.kind, ExprKind::Text(it) if *it == pieces),
        "{result:?}"
    );
    let filled = states(
        &[("a.yaml", &template)],
        &substituting(&[("Stage", "prod")]),
    );
    assert_eq!(filled["A"]["Result"], "${Stage} filled prod");
}

const TASKS: &str = r#"{"StartAt": "A", "States": {
  "A": {"Type": "Task", "Resource": "${First}", "TimeoutSeconds": ${Timeout}, "Next": "B"},
  "B": {"Type": "Task", "Resource": "${Invoke}", "Parameters": {"FunctionName": "${Second}"}, "End": true}}}"#;
const SUBSTITUTIONS: &str = "DefinitionSubstitutions:
  First: !GetAtt Charge.Arn
  Second: !Ref Charge
  Invoke: !Sub arn:${AWS::Partition}:states:::lambda:invoke
  Timeout: 9";

#[test]
fn a_definition_in_its_own_file_gets_the_templates_substitutions() {
    let locations = [
        ("DefinitionUri: ./flows/a.json", "flows/a.json"),
        ("DefinitionS3Location: flows/a.json", "flows/a.json"),
        (
            "DefinitionS3Location: {Bucket: !Ref Assets, Key: 9f.json}",
            "asset.9f.json",
        ),
    ];
    for (location, path) in locations {
        let template = stack(&format!("{location}\n{SUBSTITUTIONS}"));
        let files = [("a.yaml", &*template), (path, TASKS)];
        let machine = machine_in(&files, &Options::default());
        assert_eq!(callees(&machine), ["Charge", "Charge"]);
        assert_eq!(
            states(&files, &Options::default())["A"]["TimeoutSeconds"],
            9
        );
        assert_eq!(
            load_files(&files, &Options::default()).files,
            [PathBuf::from(path)]
        );

        let states = states(
            &files,
            &substituting(&[("Timeout", "1"), ("First", "mine")]),
        );
        assert_eq!(
            (&states["A"]["TimeoutSeconds"], &states["A"]["Resource"]),
            (&json!(1), &json!("mine"))
        );
    }
}

#[test]
fn an_included_file_may_have_functions() {
    let template =
        stack("Definition:\n  Fn::Transform: {Name: AWS::Include, Parameters: {Location: b.yaml}}");
    let included = "StartAt: A\nStates:\n  A: {Type: Task, Resource: !GetAtt Ship.Arn, End: true}";
    let machine = machine_in(
        &[("a.yaml", &template), ("b.yaml", included)],
        &Options::default(),
    );
    assert_eq!(callees(&machine), ["Ship"]);
}

fn cdk(next: &str) -> String {
    let parts = json!([
        "{\"StartAt\":\"A\",\"States\":{\"A\":{\"Type\":\"Task\",\"Resource\":\"arn:",
        {"Ref": "AWS::Partition"},
        ":states:::lambda:invoke\",\"Parameters\":{\"FunctionName\":\"",
        {"Fn::GetAtt": ["Resize0A1B2C3D", "Arn"]},
        format!("\",\"Payload\":\"é\\n\"}},\"Next\":\"{next}\"}},\"B\":{{\"Type\":\"Succeed\"}}}}}}"),
    ]);
    let template = json!({"Resources": {
        "Resize0A1B2C3D": {"Type": "AWS::Lambda::Function", "Metadata": {"aws:cdk:path": "App/Resize"}},
        "FlowFFEE0011": {
            "Type": "AWS::StepFunctions::StateMachine",
            "Properties": {"DefinitionString": {"Fn::Join": ["", parts]}},
        },
    }});
    format!("{template:#}")
}

#[test]
fn the_cdks_hashes_are_left_out_of_names() {
    let options = Options {
        machine: Some("Flow".into()),
        ..Options::default()
    };
    assert_eq!(
        callees(&machine_in(&[("a.json", &cdk("B"))], &options)),
        ["Resize"]
    );
}

const SERVERLESS: &str = "
service: shop
provider: {name: aws, stage: \"${opt:stage, 'dev'}\"}
functions: {pack-box: {handler: a.b}}
custom:
  table: ${self:service}-${sls:stage}
  timeouts: {dev: 7, prod: 70}
stepFunctions:
  stateMachines:
    pack: ${file(./flows/all.yml):pack}
";
const FLOWS: &str = "
pack:
  definition:
    StartAt: A
    States:
      A:
        Type: Task
        Resource: {'Fn::GetAtt': [PackDashboxLambdaFunction, Arn]}
        TimeoutSeconds: ${self:custom.timeouts.${self:provider.stage}}
        HeartbeatSeconds: ${env:BEAT, 2}
        Parameters:
          table: ${self:custom.table}
          account: '#{AWS::AccountId}'
          url: !Sub ${Api}/${ssm:/shop/path}
          absent: ${self:custom.nothing, file(none.yml), 'fallback'}
        End: true
";

#[test]
fn serverless_variables_are_followed_across_files() {
    let files = [("serverless.yml", SERVERLESS), ("flows/all.yml", FLOWS)];
    assert_eq!(
        callees(&machine_in(&files, &Options::default())),
        ["pack-box"]
    );
    let task = &states(&files, &Options::default())["A"];
    assert_eq!(
        (&task["TimeoutSeconds"], &task["HeartbeatSeconds"]),
        (&json!(7), &json!("2"))
    );
    let parameters = json!({
        "table": "shop-dev",
        "account": "${AWS::AccountId}",
        "url": "${Api}/${ssm:/shop/path}",
        "absent": "fallback",
    });
    assert_eq!(task["Parameters"], parameters);
    let task = &states(&files, &substituting(&[("opt:stage", "prod")]))["A"];
    assert_eq!(task["TimeoutSeconds"], 70);
}

#[test]
fn a_serverless_function_is_named_after_its_key_in_an_arn_too() {
    let arn = "arn:aws:lambda:${aws:region}:${aws:accountId}:function:${self:service}-${opt:stage, 'dev'}-pack-box";
    let flows = FLOWS.replace("{'Fn::GetAtt': [PackDashboxLambdaFunction, Arn]}", arn);
    let files = [("serverless.yml", SERVERLESS), ("flows/all.yml", &flows)];
    assert_eq!(
        callees(&machine_in(&files, &Options::default())),
        ["pack-box"]
    );
}

#[test]
fn a_deployed_definition_has_no_placeholders() {
    let definition = r#"{"StartAt": "A", "States": {"A": {"Type": "Fail", "Error": "${HOME}"}}}"#;
    let reply = json!({"stateMachineArn": "arn", "name": "Shell", "definition": definition});
    let states = states(&[("a.json", &reply.to_string())], &Options::default());
    assert_eq!(states["A"]["Error"], "${HOME}");
}

#[test]
fn diagnostics_point_into_the_file_as_written() {
    let typo =
        r#"{"StartAt": "A", "States": {"A": {"Type": "Pass", "InputPath": "$.é b", "End": true}}}"#;
    let quoted = json!(typo).to_string();
    let external = stack(&format!("DefinitionUri: b.json\n{SUBSTITUTIONS}"));
    let reports = [
        mistakes(&[("cdk.json", &cdk("Bb"))]),
        mistakes(&[("describe.json", &format!("{{\"definition\":\n{quoted}}}"))]),
        mistakes(&[("query.json", &quoted)]),
        mistakes(&[(
            "sub.yaml",
            &stack(&format!("DefinitionString: !Sub |\n  {typo}")),
        )]),
        mistakes(&[(
            "sub.yaml",
            &stack("DefinitionString: !Sub >-\n  {\"StartAt\": \"${Stage}\",\n  }"),
        )]),
        mistakes(&[(
            "sam.yaml",
            &stack_with_state("Type: Wait, Secnds: !Ref Owner"),
        )]),
        mistakes(&[("sam.yaml", &stack_with_state("Type: Pass, Type: Pass"))]),
        mistakes(&[
            ("sam.yaml", &external),
            ("b.json", &TASKS.replace("t\": \"B", "t\": \"${Second}")),
        ]),
        mistakes(&[
            ("serverless.yml", SERVERLESS),
            ("flows/all.yml", &FLOWS.replace("End", "end")),
        ]),
    ];
    expect![[r#"
        cdk.json:20:50 «\"Bb\"» no state named `Bb`
        describe.json:2:84 « » expected `.`, `[` or the end of the path, found a space
        query.json:1:84 « » expected `.`, `[` or the end of the path, found a space
        sub.yaml:16:76 « » expected `.`, `[` or the end of the path, found a space
        sub.yaml:16:31 «,» JSON does not allow a trailing comma
        sam.yaml:18:38 «Secnds» a Wait state has no field `Secnds`
        sam.yaml:18:51 «Owner» the placeholder `${Owner}` needs a value at compile time
        sam.yaml:18:38 «Type» the key `Type` appears twice
        b.json:2:88 «${Second}» the placeholder `${Charge}` needs a value at compile time
        flows/all.yml:16:9 «end» a Task state has no field `end`
    "#]]
    .assert_eq(&reports.concat());
}

#[test]
fn what_gives_no_definition_says_why() {
    let reports = [
        "Resources: {Queue: {Type: AWS::SQS::Queue}}".to_owned(),
        stack("RoleArn: !Ref Role"),
        stack("DefinitionUri: s3://bucket/a.json"),
        stack("DefinitionUri: {Bucket: b, Key: k}"),
        stack("DefinitionUri: gone.json"),
        stack("Definition: !Ref Role\nName: [unclosed"),
        stack_with_state("Type: Pass, Result: !If [IsMine, [1], [2]]"),
        "stepFunctions: {stateMachines: {a: {definition: '${self:loop}'}}}\nloop: ${self:loop}"
            .to_owned(),
    ]
    .map(|template| mistakes(&[("a.yaml", &template)]));
    expect![[r#"
        a.yaml:1:1 «» this deployment template holds no state machine
        a.yaml:15:7 «RoleArn: !Ref Role» the state machine `Flow` has no definition
        a.yaml:15:22 «s3://bucket/a.json» the definition is not in a local file
        a.yaml:15:22 «{Bucket: b, Key: k}» the definition is not in a local file
        a.yaml:15:22 «gone.json» cannot read `gone.json`
        a.yaml:16:13 «» invalid YAML: unclosed bracket '['
        a.yaml:18:51 «IsMine» the condition `IsMine` needs a value at compile time
        a.yaml:1:1 «stepFunctions: {stateMachines: {a: {definition: '${self:loop}'}}}» references nest deeper than the limit of 256 levels
    "#]].assert_eq(&reports.concat());
}

#[test]
fn references_cannot_multiply_without_limit() {
    let mut template =
        "stepFunctions: {stateMachines: {a: {definition: 'x${self:v0}'}}}\nv40: x\n".to_owned();
    for level in 0..40 {
        writeln!(
            template,
            "v{level}: ${{self:v{0}}}${{self:v{0}}}",
            level + 1
        )
        .unwrap();
    }
    assert!(mistakes(&[("a.yaml", &template)]).contains("larger than the limit of 16 MiB"));
}

#[test]
fn one_of_several_machines_must_be_picked() {
    let machine = |name| {
        let definition = format!("{{StartAt: {name}, States: {{{name}: {{Type: Succeed}}}}}}");
        format!(
            "{{Type: AWS::Serverless::StateMachine, Properties: {{Name: {name}, Definition: {definition}}}}}"
        )
    };
    let template = format!(
        "Resources:\n  First: {}\n  Second: {}",
        machine("one"),
        machine("two")
    );
    let pick = |name: Option<&str>| {
        let options = Options {
            machine: name.map(str::to_owned),
            ..Options::default()
        };
        let file = Source::from_bytes("a.yaml", template.as_bytes());
        match load(file, "".as_ref(), &options).definitions {
            Ok(source) => {
                check(&source, &options)
                    .machine
                    .unwrap()
                    .states
                    .remove(0)
                    .name
            }
            Err(Refusal::NoChoice(message)) => message,
            Err(Refusal::Invalid(_, diagnostics)) => panic!("{diagnostics:?}"),
        }
    };
    let picks = [Some("Second"), Some("one"), Some("Secnd"), None].map(pick);
    expect![[r#"
        two
        one
        `a.yaml` has no state machine named `Secnd`, only `First`, `Second`; did you mean `Second`?
        `a.yaml` holds several state machines: `First`, `Second`; pick one with `machine = "NAME"`, or `--machine NAME`"#]].assert_eq(&picks.join("\n"));
    assert_eq!(
        load_files(&[("a.yaml", &template)], &Options::default())
            .definitions
            .len(),
        2
    );
}

fn samples() -> Vec<String> {
    let result = "[!Sub ['é${a}${!b}{{resolve:ssm:${c}}}', {a: 1}], !If [IsTest, !Select [0, !Split [é, aéb]], !FindInMap [Limits, dev, Size]]]";
    let flows = FLOWS.replace('\n', "\n    ");
    vec![
        cdk("B"),
        stack_with_state(&format!("Type: Pass, Result: {result}")),
        stack(&format!(
            "DefinitionString: !Sub |\n  {TASKS}\n{SUBSTITUTIONS}"
        )),
        SERVERLESS.replace("pack: ${file(./flows/all.yml):pack}", &flows),
    ]
}

#[test]
fn the_samples_are_valid_before_they_are_damaged() {
    for sample in samples() {
        assert_eq!(mistakes(&[("whole", &sample)]), "", "{sample}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn damage_to_a_template_is_reported_in_place(
        mut text in select(samples()),
        edits in edits(),
    ) {
        damage(&mut text, edits);
        // It slices the file by each span, and so panics at one that is out of place.
        mistakes(&[("damaged", &text)]);
    }
}
