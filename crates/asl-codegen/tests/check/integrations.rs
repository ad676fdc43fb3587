//! Service integrations, against the services' models.

use asl_codegen::__private::{Code, Level, Options};
use expect_test::{Expect, expect};

use super::{check_with, one_state, source, substituting, summary};

pub fn built_in(services: &[&str]) -> Options {
    Options {
        aws: services.iter().map(|&it| it.to_owned()).collect(),
        ..Options::default()
    }
}

pub fn task(resource: &str, fields: &str) -> String {
    one_state(&format!(
        r#""Type": "Task", "Resource": "arn:aws:states:::{resource}", {fields}, "End": true"#
    ))
}

/// Checks a built-in Task for each resource and its other fields.
#[track_caller]
#[expect(
    clippy::needless_pass_by_value,
    reason = "callers write `expect!` in place"
)]
pub fn check_tasks(tasks: &[(&str, &str)], expected: Expect) {
    let options = built_in(&["all", "lambda"]);
    let summaries = (tasks.iter()).map(|it| summary(&source(&task(it.0, it.1)), &options));
    expected.assert_eq(&summaries.collect::<String>());
}

#[test]
fn a_resource_names_a_known_call() {
    let resources = [
        "aws-sdk:dynamdb:scan",
        "aws-sdk:events:putEvents",
        "aws-sdk:logs:getLogEvent",
        "aws-sdk:dynamodb:scna",
        "aws-sdk:dynamodb:Scan",
        "aws-sdk:lookoutvision:startModel",
        "dynamodb:query",
        "dynamodb:putIten",
        "dinamodb:putItem",
        "http:call",
        "aws-sdk:${Service}:scan",
        "states:startExecution.sync:2",
    ];
    check_tasks(
        &resources.map(|it| (it, r#""Comment": """#)),
        expect![[r#"
        unknown-integration «"arn:aws:states:::aws-sd» no service is named `dynamdb` | did you mean `dynamodb`?
        unknown-integration «"arn:aws:states:::aws-sd» no service is named `events` | did you mean `aws-sdk:eventbridge:putEvents`?
        unknown-integration «"arn:aws:states:::aws-sd» no service is named `logs` | did you mean `cloudwatchlogs`?
        unknown-integration «"arn:aws:states:::aws-sd» `dynamodb` has no action `scna` | did you mean `scan`?
        unknown-integration «"arn:aws:states:::aws-sd» `dynamodb` has no action `Scan` | did you mean `scan`?
        unknown-integration «"arn:aws:states:::aws-sd» no service is named `lookoutvision` | if it is newer or older than the models, serve it with a `fn` line
        unknown-integration «"arn:aws:states:::dynamo» the optimized integration `dynamodb` has no action `query` | did you mean `aws-sdk:dynamodb:query`?
        unknown-integration «"arn:aws:states:::dynamo» the optimized integration `dynamodb` has no action `putIten` | did you mean `putItem`?
        unknown-integration «"arn:aws:states:::dinamo» no optimized integration is named `dinamodb` | did you mean `dynamodb`?
        unknown-integration «"arn:aws:states:::http:c» the optimized integration `http` has no action `call` | expected `invoke`
        ok
        ok
    "#]],
    );
}

#[test]
fn what_cannot_be_built_in_says_why() {
    let resources = [
        "aws-sdk:ec2:describeInstances",
        "aws-sdk:s3:selectObjectContent",
        "sagemaker:createTrainingJob.sync",
        "elasticmapreduce:addStep",
        "batch:submitJob.sync",
    ];
    check_tasks(
        &resources.map(|it| (it, r#""Comment": """#)),
        expect![[r#"
        warning not-built-in «"arn:aws:states:::aws-sd» this Task cannot be built in, since EC2 has a protocol of its own | it stays a handler; a `fn` line for it says that this is intended
        warning not-built-in «"arn:aws:states:::aws-sd» this Task cannot be built in, since it has a stream of events | it stays a handler; a `fn` line for it says that this is intended
        warning not-built-in «"arn:aws:states:::sagema» this Task cannot be built in, since `.sync` is built in only for the jobs of ECS, Batch, Glue, Athena and CodeBuild | it stays a handler; a `fn` line for it says that this is intended
        warning not-built-in «"arn:aws:states:::elasti» this Task cannot be built in, since its parameters are not those of its service's API | it stays a handler; a `fn` line for it says that this is intended
        ok
    "#]],
    );
}

#[test]
fn parameters_have_the_names_of_their_family() {
    check_tasks(
        &[
            (
                "dynamodb:getItem",
                r#""Parameters": {"TableNmae": "t", "Key.$": "$"}"#,
            ),
            ("dynamodb:getItem", r#""Parameters": {"TableName": null}"#),
            (
                "dynamodb:getItem",
                r#""Parameters": {"TableName": "t", "Key": {"id": {"s": "1"}}}"#,
            ),
            (
                "dynamodb:getItem",
                r#""Parameters": {"TableName": "t", "Key": {"a": {"Bool": true}, "b": {"NULL": true}, "c": "x"}}"#,
            ),
            (
                "aws-sdk:rds:describeDBInstances",
                r#""Parameters": {"DBInstanceIdentifier": "a"}"#,
            ),
            (
                "aws-sdk:rds:describeDBInstances",
                r#""Parameters": {"Filters": [{"Name": "a"}]}"#,
            ),
            (
                "ecs:runTask.sync",
                r#""Parameters": {"taskDefinition": "a"}"#,
            ),
            ("aws-sdk:sts:getCallerIdentity", r#""Parameters": {"A": 1}"#),
            (
                "aws-sdk:acmpca:listCertificateAuthorities",
                r#""Parameters": {}"#,
            ),
            (
                "bedrock:invokeModel",
                r#""Parameters": {"ModelId": "m", "Input": {"S3Url": "s3://b/k"}}"#,
            ),
            (
                "lambda:invoke",
                r#""Parameters": {"FunctionName": "f", "Paylaod": {}}"#,
            ),
        ],
        expect![[r#"
            unknown-parameter «TableNmae» `getItem` has no parameter `TableNmae` | did you mean `TableName`?
            missing-parameter «{"TableName": null}» `getItem` needs `TableName` and `Key`
            unknown-parameter «s» `id` has no parameter `s` | did you mean `S`?
            ok
            unknown-parameter «DBInstanceIdentifier» `describeDBInstances` has no parameter `DBInstanceIdentifier` | did you mean `DbInstanceIdentifier`?
            missing-parameter «{"Name": "a"}» `Filters[*]` needs `Values`
            unknown-parameter «taskDefinition» `runTask` has no parameter `taskDefinition` | did you mean `TaskDefinition`?
            unknown-parameter «A» `getCallerIdentity` has no parameter `A`
            ok
            unknown-parameter «S3Url» `Input` has no parameter `S3Url` | did you mean `S3Uri`?
            unknown-parameter «Paylaod» `invoke` has no parameter `Paylaod` | did you mean `Payload`?
        "#]],
    );
}

#[test]
fn literals_have_the_types_of_their_parameters() {
    let scan = |members: &str| format!(r#""Parameters": {{"TableName": "t", {members}}}"#);
    let fields = [
        r#""Limit": "ten", "ConsistentRead": "yes", "Segment": 1.5"#,
        r#""Limit": "10", "ConsistentRead": "true", "Segment": "${Segment}", "IndexName": null"#,
        r#""IndexName": 7, "FilterExpression": {"a": 1}"#,
        r#""AttributesToGet": "a", "ExclusiveStartKey": {"id": "1"}"#,
        r#""AttributesToGet.$": "States.Array('a', 2)""#,
        r#""Select": "ALL_ATRIBUTES""#,
    ]
    .map(scan);
    let mut tasks: Vec<_> = fields
        .iter()
        .map(|it| ("aws-sdk:dynamodb:scan", &**it))
        .collect();
    tasks.push((
        "sqs:sendMessage",
        r#""Parameters": {"QueueUrl": "q", "MessageBody": {"a": 1}}"#,
    ));
    check_tasks(
        &tasks,
        expect![[r#"
        mismatched-parameter «"ten"» `Limit` takes a whole number, but gets a string
        mismatched-parameter «"yes"» `ConsistentRead` takes a Boolean, but gets a string
        mismatched-parameter «1.5» `Segment` takes a whole number, but gets a fraction
        ok
        mismatched-parameter «7» `IndexName` takes a string, but gets a number | put it in quotes
        mismatched-parameter «{"a": 1}» `FilterExpression` takes a string, but gets an object
        mismatched-parameter «"a"» `AttributesToGet` takes an array, but gets a string | put it in brackets
        mismatched-parameter «"1"» `id` takes an object, but gets a string | its members are `S`, `N`, `B`, `Ss`, `Ns`, `Bs`, `M`, `L`, `Nul`, `Bool`
        mismatched-parameter «2» `AttributesToGet[*]` takes a string, but gets a number | put it in quotes
        warning unlisted-value «"ALL_ATRIBUTES"» `ALL_ATRIBUTES` is no known value of `Select` | did you mean `ALL_ATTRIBUTES`?
        ok
    "#]],
    );
}

#[test]
fn a_timestamp_is_text_or_a_number() {
    let fields = [
        r#""2030-01-31T09:00:00+01:00""#,
        "1900000000",
        r#""yesterday""#,
    ]
    .map(|it| format!(r#""Parameters": {{"StartTime": {it}}}"#));
    let resource = "aws-sdk:cloudtrail:lookupEvents";
    check_tasks(
        &fields.each_ref().map(|it| (resource, &**it)),
        expect![[r#"
            ok
            ok
            mismatched-parameter «"yesterday"» `StartTime` takes a timestamp such as `2030-01-31T09:00:00Z`, but gets a string
        "#]],
    );
}

#[test]
fn a_placeholder_whose_value_looks_like_a_number_is_a_string() {
    let text = "
StartAt: Close
States:
  Close:
    Type: Task
    Resource: arn:aws:states:::aws-sdk:organizations:closeAccount
    Parameters:
      AccountId: ${Account}
    End: true";
    let options = Options {
        aws: vec!["all".to_owned()],
        ..substituting(&[("Account", "123456789012")])
    };
    assert_eq!(summary(&source(text), &options), "ok\n");
}

#[test]
fn jsonata_arguments_are_checked_inside_expressions_too() {
    let fields = [
        r#"{"TableName": "{% $states.input.t %}", "Limit": "{% 'a' & 'b' %}", "Limt": 1}"#,
        r#""{% {'TableNmae': 't', 'Limit': true} %}""#,
        r#""{% ($a := 1; $a > 0 ? {'TableName': 't'} : {'Limit': 1}) %}""#,
        r#""{% {$states.input.key: 't'} %}""#,
        r#""{% $merge([$states.input, {'Limit': 1}]) %}""#,
    ]
    .map(|it| format!(r#""QueryLanguage": "JSONata", "Arguments": {it}"#));
    let tasks: Vec<_> = fields
        .iter()
        .map(|it| ("aws-sdk:dynamodb:scan", &**it))
        .collect();
    check_tasks(
        &tasks,
        expect![[r#"
        unknown-parameter «Limt» `scan` has no parameter `Limt` | did you mean `Limit`?
        unknown-parameter «TableNmae» `scan` has no parameter `TableNmae` | did you mean `TableName`?
        mismatched-parameter «true» `Limit` takes a whole number, but gets a Boolean
        missing-parameter «{'Limit': 1}» `scan` needs `TableName`
        ok
        ok
    "#]],
    );
}

#[test]
fn http_calls_have_parameters_of_their_own() {
    check_tasks(
        &[
            (
                "http:invoke",
                r#""Parameters": {"ApiEndpoint": "https://a", "Method": "GET"}"#,
            ),
            (
                "http:invoke",
                r#""Parameters": {"Url": "https://a", "Method": "GOT", "Authentication": {"ConnectionARN": "c"}}"#,
            ),
            (
                "apigateway:invoke",
                r#""Parameters": {"ApiEndpoint": "a", "Method": "GET", "Headers": {"Accept": "text/html"}}"#,
            ),
            ("apigateway:invoke", r#""OutputPath": "$.Body""#),
            (
                "apigateway:invoke",
                r#""OutputPath": "$.ResponseBody.any", "Retry": [{"ErrorEquals": ["ApiGateway.503"]}]"#,
            ),
        ],
        expect![[r#"
            missing-parameter «{"ApiEndpoint": "https:/» `http:invoke` needs `InvocationConfig`, with a `ConnectionArn`
            missing-parameter «{"Url": "https://a", "Me» `http:invoke` needs `ApiEndpoint`
            unknown-parameter «Url» `http:invoke` has no parameter `Url` | expected `ApiEndpoint`, `Method`, `InvocationConfig`, `Authentication`, `Headers`, `QueryParameters`, `RequestBody`, `Transform`
            mismatched-parameter «"GOT"» `GOT` is no value of `Method` | did you mean `GET`?
            unknown-parameter «ConnectionARN» `Authentication` has no parameter `ConnectionARN` | did you mean `ConnectionArn`?
            mismatched-parameter «"text/html"» `Accept` takes an array, but gets a string | put it in brackets
            unmatched-path «$.Body» in `A`, `$.Body` can never match | no `Body` in an object with `Headers`, `ResponseBody`, `StatusCode`, `StatusText` | to keep the input of `A`, give it a `ResultPath`
            ok
        "#]],
    );
}

#[test]
fn paths_into_a_result_follow_the_model() {
    check_tasks(
        &[
            ("dynamodb:getItem", r#""OutputPath": "$.Itme""#),
            (
                "dynamodb:getItem",
                r#""OutputPath": "$.Item.order.M.lines.L[0].s""#,
            ),
            (
                "dynamodb:getItem",
                r#""ResultSelector": {"a.$": "$.Item.a.BOOL", "b.$": "$.SdkHttpMetadata.HttpStatusCode"}"#,
            ),
            (
                "aws-sdk:dynamodb:getItem",
                r#""OutputPath": "$.SdkHttpMetadata""#,
            ),
            (
                "aws-sdk:sqs:sendMessage",
                r#""OutputPath": "$.MD5OfMessageBody""#,
            ),
            ("aws-sdk:s3:getObject", r#""OutputPath": "$.Body.orders""#),
            (
                "aws-sdk:s3:listObjectsV2",
                r#""QueryLanguage": "JSONata", "Output": "{% $states.result.Contents.Keys %}""#,
            ),
            (
                "aws-sdk:s3:listObjectsV2",
                r#""QueryLanguage": "JSONata", "Output": "{% $states.result.Contents[Size > 0].Key %}""#,
            ),
            ("ecs:runTask", r#""OutputPath": "$.Tasks[0].TaskArn""#),
            (
                "ecs:runTask.sync",
                r#""OutputPath": "$.Containers[0].ExitKode""#,
            ),
            ("glue:startJobRun", r#""OutputPath": "$.JobName""#),
            (
                "bedrock:invokeModel",
                r#""OutputPath": "$.Body.content[0].text""#,
            ),
            (
                "sqs:sendMessage.waitForTaskToken",
                r#""OutputPath": "$.anything""#,
            ),
        ],
        expect![[r#"
            unmatched-path «$.Itme» in `A`, `$.Itme` can never match | no `Itme` in an object with `ConsumedCapacity`, `Item`, `SdkHttpMetadata`, `SdkResponseMetadata` | did you mean `Item`?
            unmatched-path «$.Item.order.M.lines.L[0» in `A`, `$.Item.order.M.lines.L[0].s` can never match | no `s` in an object with `B`, `BOOL`, `BS`, `L`, `M`, `N`, `NS`, `NULL`, `S`, `SS` | did you mean `S`?
            ok
            unmatched-path «$.SdkHttpMetadata» in `A`, `$.SdkHttpMetadata` can never match | no `SdkHttpMetadata` in an object with `ConsumedCapacity`, `Item` | to keep the input of `A`, give it a `ResultPath`
            unmatched-path «$.MD5OfMessageBody» in `A`, `$.MD5OfMessageBody` can never match | no `MD5OfMessageBody` in an object with `Md5OfMessageAttributes`, `Md5OfMessageBody`, `Md5OfMessageSystemAttributes`, `MessageId`, `SequenceNumber` | did you mean `Md5OfMessageBody`?
            warning unmatched-path «$.Body.orders» in `A`, `$.Body.orders` can never match | looks for `orders` in a string
            unmatched-path «$states.result.Contents.» in `A`, `$states.result.Contents.Keys` can never match | no `Keys` in an object with `ChecksumAlgorithm`, `ChecksumType`, `ETag`, `Key`, `LastModified`, `Owner`, `RestoreStatus`, `Size`, `StorageClass` | did you mean `Key`?
            ok
            ok
            unmatched-path «$.Containers[0].ExitKode» in `A`, `$.Containers[0].ExitKode` can never match | no `ExitKode` in an object with `ContainerArn`, `Cpu`, `ExitCode`, `GpuIds`, `GpuSharingStrategy`, `HealthStatus`, `Image`, `ImageDigest`, `LastStatus`, `ManagedAgents`, `Memory`, `MemoryReservation` and 7 more | did you mean `ExitCode`?
            ok
            ok
            ok
        "#]],
    );
}

#[test]
fn a_result_keeps_its_model_in_later_states() {
    let text = "
StartAt: List
States:
  List: {Type: Task, Resource: 'arn:aws:states:::aws-sdk:s3:listBuckets', Next: Note}
  Note: {Type: Pass, Result: 1, ResultPath: $.Owner.note, Next: Each}
  Each:
    Type: Map
    ItemsPath: $.Buckets
    ItemSelector: {note.$: $.Owner.note, owner.$: $.Owner.Id, name.$: $$.Map.Item.Value.Nmae}
    ItemProcessor: {StartAt: Done, States: {Done: {Type: Succeed}}}
    End: true";
    check_with(
        text,
        &built_in(&["s3"]),
        expect![[r#"
        unmatched-path «$$.Map.Item.Value.Nmae» in `Each`, `$$.Map.Item.Value.Nmae` can never match | no `Nmae` in an object with `BucketArn`, `BucketRegion`, `CreationDate`, `Name` | did you mean `Name`?
    "#]],
    );
}

#[test]
fn a_test_of_presence_may_not_misspell_a_result() {
    let text = "
StartAt: Get
States:
  Get:
    Type: Task
    Resource: arn:aws:states:::dynamodb:getItem
    Catch: [{ErrorEquals: [States.ALL], Next: Found}]
    Next: Found
  Found:
    Type: Choice
    Choices:
      - {Variable: $.Error, IsPresent: true, Next: Done}
      - {Variable: $.override, IsPresent: true, Next: Done}
      - {Variable: $.Itme, IsPresent: true, Next: Done}
    Default: Again
  Again:
    Type: Task
    QueryLanguage: JSONata
    Resource: arn:aws:states:::dynamodb:getItem
    Output: '{% $exists($states.result.Items) %}'
    Next: Done
  Done: {Type: Succeed}";
    check_with(
        text,
        &built_in(&["all"]),
        expect![[r#"
        unmatched-path «$.Itme» in `Found`, `$.Itme` can never match | no `Itme` in an object with `ConsumedCapacity`, `Item`, `SdkHttpMetadata`, `SdkResponseMetadata` | did you mean `Item`?
        unmatched-path «$states.result.Items» in `Again`, `$states.result.Items` can never match | no `Items` in an object with `ConsumedCapacity`, `Item`, `SdkHttpMetadata`, `SdkResponseMetadata` | did you mean `Item`?
    "#]],
    );
}

#[test]
fn a_jsonata_array_takes_in_the_items_of_a_conditional_part() {
    let tags = |tags| {
        format!(
            r#""QueryLanguage": "JSONata", "Arguments": {{"TaskDefinition": "t", "Tags": "{{% {tags} %}}"}}"#
        )
    };
    let cases = [
        tags("[{'Key': 'a'}, $states.input.b ? [{'Key': 'b'}] : []]"),
        tags("[$states.input.b ? [{'Kye': 'b'}]]"),
        tags("[[{'Key': 'a'}]]"),
    ];
    let tasks: Vec<_> = cases.iter().map(|it| ("ecs:runTask", &**it)).collect();
    check_tasks(
        &tasks,
        expect![[r#"
        ok
        unknown-parameter «Kye» `Tags[*]` has no parameter `Kye` | did you mean `Key`?
        mismatched-parameter «[{'Key': 'a'}]» `Tags[*]` takes an object, but gets an array | its members are `Key`, `Value`
    "#]],
    );
}

#[test]
fn a_mistake_is_an_error_only_where_the_task_is_built_in() {
    let text = task(
        "dynamodb:getItem",
        r#""Parameters": {"TableNmae": "t", "Key": {}}"#,
    );
    let as_command = Options {
        checks_integrations: true,
        ..Options::default()
    };
    let allowed = Options {
        levels: vec![(Code::UnknownParameter, Level::Allow)],
        ..built_in(&["all"])
    };
    let all = [
        Options::default(),
        built_in(&["sqs"]),
        allowed,
        as_command,
        built_in(&["dynamodb"]),
    ];
    let summaries = all.map(|options| summary(&source(&text), &options));
    expect![[r#"
        ok
        ok
        ok
        warning unknown-parameter «TableNmae» `getItem` has no parameter `TableNmae` | did you mean `TableName`?
        unknown-parameter «TableNmae» `getItem` has no parameter `TableNmae` | did you mean `TableName`?
    "#]].assert_eq(&summaries.concat());
}
