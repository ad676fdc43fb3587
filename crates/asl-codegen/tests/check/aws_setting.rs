//! The setting `aws`, which says which Tasks are built in.

use asl_codegen::__private::{Options, declared_in, generate};
use expect_test::expect;

use super::integrations::{built_in, task};
use super::{machine, source};

const MIXED: &str = "
StartAt: Put
States:
  Put: {Type: Task, Resource: 'arn:aws:states:::dynamodb:putItem', Next: Put Again}
  Put Again: {Type: Task, Resource: 'arn:aws:states:::aws-sdk:dynamodb:putItem', Next: Emit}
  Emit: {Type: Task, Resource: 'arn:aws:states:::events:putEvents', Next: Charge}
  Charge:
    Type: Task
    Resource: arn:aws:states:::lambda:invoke
    Parameters: {FunctionName: '${Charge}'}
    Next: Pack
  Pack: {Type: Task, Resource: 'arn:aws:states:eu-west-1:123456789012:activity:pack', Next: Disks}
  Disks: {Type: Task, Resource: 'arn:aws:states:::aws-sdk:ec2:describeVolumes', End: true}";

fn rust(declarations: &str) -> String {
    let declared = declared_in(declarations, Options::default()).unwrap();
    let generated = generate(&source(MIXED), &declared.options, &declared.interface);
    generated.rust.unwrap()
}

#[test]
fn the_setting_says_which_tasks_leave_the_trait() {
    let methods = |declarations| {
        let rust = rust(declarations);
        let all = "dynamodb_put_item events_put_events charge pack ec2_describe_volumes again";
        let found = all
            .split(' ')
            .filter(|it| rust.contains(&format!("fn {it}(\n")));
        found.collect::<Vec<_>>().join(" ") + "\n"
    };
    let found = [
        "mod m;",
        "#[asl(aws)] mod m;",
        "#[asl(aws(all, lambda))] mod m;",
        "#[asl(aws(eventbridge))] mod m;",
        "#[asl(aws(events, dynamodb))] mod m; fn dynamodb_put_item(u8);",
        "#[asl(aws, fallback)] mod m; #[state = \"Put Again\"] fn again(u8);",
    ];
    expect![[r#"
        dynamodb_put_item events_put_events charge pack ec2_describe_volumes
        charge pack ec2_describe_volumes
        pack ec2_describe_volumes
        dynamodb_put_item charge pack ec2_describe_volumes
        dynamodb_put_item charge pack ec2_describe_volumes
        again
    "#]]
    .assert_eq(&found.map(methods).concat());
}

#[test]
fn a_placeholder_in_the_name_of_a_built_in_function_is_a_setting() {
    assert!(rust("#[asl(aws)] mod m;").contains("settings: &[]"));
    assert!(rust("#[asl(aws(lambda))] mod m;").contains(r#"settings: &["Charge"]"#));
}

#[test]
fn a_workflow_with_built_in_tasks_needs_its_builder() {
    let has_new = |declarations| rust(declarations).contains("impl rt::NoSettings");
    assert!(has_new("#[asl(aws(sqs))] mod m;") && !has_new("#[asl(aws)] mod m;"));
}

#[test]
fn a_task_that_is_taken_back_is_not_checked() {
    let text = task("aws-sdk:dynamodb:putIten", r#""Parameters": {"a": 1}"#);
    let lines = "#[asl(aws)] mod m; fn dynamodb_put_iten(u8);";
    let declared = declared_in(lines, Options::default()).unwrap();
    let generated = generate(&source(&text), &declared.options, &declared.interface);
    assert_eq!(generated.diagnostics, []);
    assert!(!generated.rust.unwrap().contains("asl_aws"));
}

#[test]
fn the_setting_leaves_the_fingerprint_alone() {
    let [without, with] = [built_in(&[]), built_in(&["all", "lambda"])];
    assert_eq!(
        machine(MIXED, &without).fingerprint(),
        machine(MIXED, &with).fingerprint()
    );
}

#[test]
fn the_setting_names_known_services() {
    let lines = "#[asl(aws(dynamdb, activities, everything))] mod m;";
    let errors = declared_in(lines, Options::default()).err().unwrap();
    let first_lines = errors.iter().filter_map(|it| it.lines().next());
    expect![[r#"
        no service named `dynamdb`; did you mean `dynamodb`?
        no service named `activities`; AWS has no call that runs an activity, so a method or a worker serves it
        no service named `everything`; use its name in a `Resource`, or `all`"#]].assert_eq(&first_lines.collect::<Vec<_>>().join("\n"));
}
