//! The names in `Retry` and `Catch`, against the errors that service integrations can raise.

use expect_test::{Expect, expect};

use super::check_with;
use super::integrations::{built_in, check_tasks};

/// Checks a built-in Task for each resource, with a retrier for the names beside it.
#[track_caller]
fn check_retriers(cases: &[(&str, &str)], expected: Expect) {
    let retrier = |names: &str| {
        let names: Vec<_> = names.split(' ').collect();
        format!(r#""Retry": [{{"ErrorEquals": {names:?}}}]"#)
    };
    let fields: Vec<_> = cases.iter().map(|it| retrier(it.1)).collect();
    let tasks = cases
        .iter()
        .zip(&fields)
        .map(|(it, fields)| (it.0, &**fields));
    check_tasks(&tasks.collect::<Vec<_>>(), expected);
}

#[test]
fn error_names_are_those_that_the_call_can_raise() {
    let cases = [
        (
            "aws-sdk:dynamodb:putItem",
            "DynamoDB.ConditionalCheckFailedException",
        ),
        (
            "dynamodb:putItem",
            "DynamoDb.ConditionalCheckFailedException",
        ),
        ("dynamodb:putItem", "ConditionalCheckFailedException"),
        ("dynamodb:putItem", "DynamoDB.ValidationException"),
        ("dynamodb:putItem", "Lambda.ServiceException"),
        ("aws-sdk:s3:getObject", "S3.NoSuchKey"),
        ("sqs:sendMessage.waitForTaskToken", "Sqs.SdkClientException"),
        ("sqs:sendMessage.waitForTaskToken", "Rejected"),
        (
            "dynamodb:putItem",
            "DynamoDB.ConditionalCheckFailedException",
        ),
        ("aws-sdk:s3:getObject", "S3.S3Exception"),
        ("events:putEvents", "EventBridge.FailedEntry"),
        ("lambda:invoke", "Declined"),
    ];
    check_retriers(
        &cases,
        expect![[r#"
        impossible-error «"DynamoDB.ConditionalChe» `A` cannot fail with `DynamoDB.ConditionalCheckFailedException` | did you mean `DynamoDb.ConditionalCheckFailedException`?
        impossible-error «"DynamoDb.ConditionalChe» `A` cannot fail with `DynamoDb.ConditionalCheckFailedException` | did you mean `DynamoDB.ConditionalCheckFailedException`?
        impossible-error «"ConditionalCheckFailedE» `A` cannot fail with `ConditionalCheckFailedException` | did you mean `DynamoDB.ConditionalCheckFailedException`?
        impossible-error «"DynamoDB.ValidationExce» `A` cannot fail with `DynamoDB.ValidationException` | an error that the service's model does not list is named `DynamoDB.AmazonDynamoDBException`
        warning impossible-error «"Lambda.ServiceException» `A` cannot fail with `Lambda.ServiceException` | its errors start with `DynamoDB.`
        impossible-error «"S3.NoSuchKey"» `A` cannot fail with `S3.NoSuchKey` | did you mean `S3.NoSuchKeyException`?
        impossible-error «"Sqs.SdkClientException"» `A` cannot fail with `Sqs.SdkClientException` | did you mean `SQS.SdkClientException`?
        ok
        ok
        ok
        ok
        ok
    "#]],
    );
}

#[test]
fn errors_of_functions_and_gateways_are_checked_too() {
    let cases = [
        (
            "lambda:invoke",
            "Lambda.TooManyRequestException lambda.ServiceException",
        ),
        (
            "lambda:invoke",
            "Lambda.Unknown Lambda.AWSLambdaException OutOfStock",
        ),
        ("apigateway:invoke", "ApiGateway.429 ApiGateway.5xx"),
    ];
    check_retriers(
        &cases,
        expect![[r#"
        warning impossible-error «"Lambda.TooManyRequestEx» `A` cannot fail with `Lambda.TooManyRequestException` | did you mean `Lambda.TooManyRequestsException`?
        warning impossible-error «"lambda.ServiceException» `A` cannot fail with `lambda.ServiceException` | did you mean `Lambda.ServiceException`?
        ok
        warning impossible-error «"ApiGateway.5xx"» `A` cannot fail with `ApiGateway.5xx`
    "#]],
    );
}

#[test]
fn a_parallel_can_fail_as_its_branches_can() {
    let text = "
StartAt: Both
States:
  Both:
    Type: Parallel
    Retry: [{ErrorEquals: [Gone, SNS.NotFoundException, Sns.NotFoundException, Went]}]
    Branches:
      - StartAt: Tell
        States: {Tell: {Type: Task, Resource: 'arn:aws:states:::sns:publish', End: true}}
      - StartAt: Quit
        States: {Quit: {Type: Fail, Error: Gone}}
    End: true";
    check_with(
        text,
        &built_in(&["all"]),
        expect![[r#"
        impossible-error «Sns.NotFoundException» `Both` cannot fail with `Sns.NotFoundException` | did you mean `SNS.NotFoundException`?
        warning impossible-error «Went» `Both` cannot fail with `Went` | its errors start with `SNS.`
    "#]],
    );
}
