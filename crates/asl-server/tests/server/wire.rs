//! The protocol, the validation of arguments, and the operations that are refused.

use asl_durable::Client;
use asl_server::Server;
use serde_json::json;

use crate::calls::{launch, with};
use crate::site::Site;
use crate::workflows::arn;

#[tokio::test]
async fn replies_and_errors_have_the_headers_of_the_protocol() {
    let site = Site::new().await;
    let mut ids = Vec::new();
    for operation in ["ListActivities", "DescribeActivity"] {
        let reply = site.request(operation, &json!({})).send().await;
        assert_eq!(
            reply.header("content-type"),
            Some("application/x-amz-json-1.0")
        );
        ids.push(reply.header("x-amzn-requestid").unwrap().to_owned());
    }
    assert_ne!(ids[0], ids[1]);
}

#[tokio::test]
async fn other_operations_are_refused_by_name() {
    let site = Site::new().await;
    let error = site.error("CreateStateMachine", json!({})).await;
    let opening =
        "UnknownOperationException: This server does not have the operation CreateStateMachine.";
    assert!(error.starts_with(opening), "{error}");
    let bare = site.post("/").send().await;
    assert_eq!(bare.verdict(), "400 UnknownOperationException");
}

#[tokio::test]
async fn a_malformed_body_is_refused() {
    let site = Site::new().await;
    let deep = "[".repeat(100_000);
    let wrong_types = [
        r#"{"maxResults": "1"}"#,
        r#"{"maxResults": 1.5}"#,
        r#"{"nextToken": 1}"#,
    ];
    for body in ["{", "[]", "null", &deep].into_iter().chain(wrong_types) {
        let mut request = site.request("ListActivities", &json!({}));
        request.body = body.to_owned();
        assert_eq!(request.send().await.verdict(), "400 SerializationException");
    }
    site.call("ListActivities", json!({"nextToken": null, "unknown": 1}))
        .await;
}

#[tokio::test]
async fn all_broken_constraints_are_named_without_showing_payloads() {
    let site = Site::new().await;
    let arguments = json!({"name": "", "input": "é".repeat(131_073), "traceHeader": "é"});
    assert_eq!(
        site.error("StartExecution", arguments).await,
        "ValidationException: 4 validation errors detected: \
         Value null at 'stateMachineArn' failed to satisfy constraint: Member must not be null; \
         Value '' at 'name' failed to satisfy constraint: Member must have length greater than or equal to 1; \
         Value at 'input' failed to satisfy constraint: Member must have length less than or equal to 262144; \
         Value 'é' at 'traceHeader' failed to satisfy constraint: Member must satisfy regular expression pattern: \\p{ASCII}*"
    );
    let error = site
        .error("ListActivities", json!({"maxResults": -1}))
        .await;
    assert!(error.ends_with("Member must have value greater than or equal to 0"));
    // Names count characters, and payloads bytes.
    site.start(
        "route",
        &"é".repeat(80),
        json!({"sleep": 9, "a": "x".repeat(262_126)}),
    )
    .await;
}

#[tokio::test]
async fn an_arn_must_be_of_the_right_kind_and_place() {
    let site = Site::new().await;
    let run = site.start("route", "a.b", json!({})).await;
    site.call("DescribeExecution", run).await;
    let invalid = "InvalidArn: Invalid Arn: '";
    let missing = "ExecutionDoesNotExist: Execution Does Not Exist: 'arn:";
    for (text, opening, fault) in [
        (
            arn("stateMachine:route"),
            invalid,
            "Resource type not valid in this context: stateMachine",
        ),
        (
            "arn:aws:s3:::bucket".into(),
            invalid,
            "AWS service not valid in this context: s3",
        ),
        ("arn:aws:states".into(), invalid, "Invalid ARN format"),
        (arn("execution:route"), invalid, "Invalid ARN format"),
        (arn("execution:route.a:b"), missing, ""),
        (arn("execution:quick:a.b"), missing, ""),
        (
            arn("execution:route:a.b").replace("us-east-1", "eu-west-3"),
            missing,
            "",
        ),
    ] {
        let error = site
            .error("DescribeExecution", json!({"executionArn": text}))
            .await;
        assert!(error.starts_with(&format!("{opening}{fault}")), "{error}");
    }
    for (machine, code) in [
        ("route:1", "StateMachineDoesNotExist"),
        ("route/Label", "ValidationException"),
    ] {
        assert_eq!(
            site.code("StartExecution", launch(machine, "a", &json!(1)))
                .await,
            code
        );
    }
}

#[tokio::test]
async fn a_read_only_server_reads_and_changes_nothing() {
    let mut site = Site::new().await;
    let run = site.start("work", "a", json!([1])).await;
    let all = with(&run, launch("quick", "b", &json!({})));
    let all = with(
        &all,
        json!({"activityArn": arn("activity:job"), "taskToken": "t", "output": "1"}),
    );
    let reader = Client::open_read_only(site.path()).await.unwrap();
    for server in [site.server().read_only(), Server::new(reader)] {
        site.serve(server).await;
        let changes = "StartExecution StartSyncExecution StopExecution RedriveExecution \
                       SendTaskSuccess SendTaskFailure SendTaskHeartbeat GetActivityTask";
        for operation in changes.split(' ') {
            let reply = site.request(operation, &all).send().await;
            assert_eq!(reply.verdict(), "403 AccessDeniedException", "{operation}");
        }
        assert_eq!(site.post("/ui/").send().await.status, 403);
        assert_eq!(
            site.call("DescribeExecution", run.clone()).await["status"],
            "RUNNING"
        );
        site.call("DescribeActivity", all.clone()).await;
    }
}

#[tokio::test]
async fn a_closed_store_is_worth_a_retry() {
    let site = Site::new().await;
    site.store.shutdown(std::time::Duration::ZERO).await;
    let reply = site.request("StartExecution", &launch("route", "a", &json!({})));
    assert_eq!(reply.send().await.verdict(), "503 ServiceUnavailable");
}
