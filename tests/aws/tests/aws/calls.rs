//! What all calls of a service's API have in common.

use std::time::Duration;

use asl_aws::Aws;
use asl_runtime::asl;
use aws_config::timeout::TimeoutConfig;
use serde_json::json;

use crate::server::{Reply, Server, config, failure, run, tasks};

tasks! {
    copy_object = "arn:aws:states:::aws-sdk:s3:copyObject";
    get_object = "arn:aws:states:::aws-sdk:s3:getObject";
    head_object = "arn:aws:states:::aws-sdk:s3:headObject";
    get_function = "arn:aws:states:::aws-sdk:lambda:getFunction";
    create_secret = "arn:aws:states:::aws-sdk:secretsmanager:createSecret";
    query = "arn:aws:states:::aws-sdk:dynamodb:query";
    send_message = "arn:aws:states:::sqs:sendMessage";
}

asl! {
    #[asl(dialect = "aws", aws)]
    mod as_role = { "StartAt": "Call", "States": { "Call": {
        "Type": "Task", "Resource": "arn:aws:states:::aws-sdk:dynamodb:listTables",
        "Parameters": {}, "Credentials": { "RoleArn.$": "$" }, "End": true
    } } };
}

#[tokio::test]
async fn parameters_take_the_types_of_the_model() {
    let server = Server::agreeable().await;
    let values = json!({":a": {"Bool": true}, ":b": {"NULL": "true"}, ":c": {"N": 5}, ":d": null});
    let input = json!({
        "TableName": "t", "Limit": "3", "ConsistentRead": "true", "IndexName": null,
        "ExpressionAttributeValues": values,
    });
    run::<query::Machine>(&server.aws(), input).await.unwrap();
    let values = json!({":a": {"BOOL": true}, ":b": {"NULL": true}, ":c": {"N": "5"}});
    assert_eq!(
        server.last().json(),
        json!({"TableName": "t", "Limit": 3, "ConsistentRead": true, "ExpressionAttributeValues": values})
    );
}

#[tokio::test]
async fn a_computed_parameter_that_does_not_fit_is_named() {
    let server = Server::agreeable().await;
    for (input, message) in [
        (
            json!({"TableNmae": "t"}),
            "`Query` has no parameter `TableNmae`.",
        ),
        (
            json!({"Limit": 1.5}),
            "The parameter `Limit` must be an integer.",
        ),
        (
            json!({"ExclusiveStartKey": {"id": {"L": [{"Bool": 1}]}}}),
            "The parameter `ExclusiveStartKey.id.L.0.Bool` must be a boolean.",
        ),
        (json!([]), "The Task's parameters must be an object."),
    ] {
        let (name, cause) = failure::<query::Machine>(&server.aws(), input).await;
        assert_eq!((&*name, &*cause), ("States.Runtime", message));
    }
    assert!(server.requests().is_empty());
}

#[tokio::test]
async fn data_stays_data_in_paths_and_headers() {
    let server = Server::agreeable().await;
    let aws = server.aws();
    let input = json!({"FunctionName": "a/../b?c#d"});
    run::<get_function::Machine>(&aws, input).await.unwrap();
    assert_eq!(
        server.last().target,
        "/2015-03-31/functions/a%2F..%2Fb%3Fc%23d"
    );

    for name in [json!(".."), json!(""), json!(null)] {
        let (name, _) = failure::<get_function::Machine>(&aws, json!({"FunctionName": name})).await;
        assert_eq!(name, "Lambda.SdkClientException");
    }
    let input = json!({"Bucket": "b", "Key": "k", "IfMatch": "a\r\nx-injected: 1"});
    assert_eq!(
        failure::<get_object::Machine>(&aws, input).await.0,
        "States.Runtime"
    );
    assert_eq!(server.requests().len(), 1);
}

#[tokio::test]
async fn a_queue_url_names_no_host() {
    let (server, other) = (Server::agreeable().await, Server::agreeable().await);
    let input = json!({"QueueUrl": format!("{}/1/q", other.url), "MessageBody": {"a": 1}});
    run::<send_message::Machine>(&server.aws(), input)
        .await
        .unwrap();
    assert_eq!(server.last().json()["MessageBody"], r#"{"a":1}"#);
    assert!(other.requests().is_empty());
}

#[tokio::test]
async fn an_error_is_named_after_its_shape_and_not_its_query_code() {
    let server = Server::start(|_| {
        Reply::error(400, "com.amazonaws.sqs#QueueDoesNotExist")
            .header(
                "x-amzn-query-error",
                "AWS.SimpleQueueService.NonExistentQueue;Sender",
            )
            .header("x-amzn-requestid", "r1")
    });
    let (name, cause) = failure::<send_message::Machine>(&server.await.aws(), json!({})).await;
    assert_eq!(name, "SQS.QueueDoesNotExistException");
    assert_eq!(
        cause,
        "No. (Service: AmazonSQS; Status Code: 400; Error Code: \
         AWS.SimpleQueueService.NonExistentQueue; Request ID: r1; Proxy: null)"
    );
}

#[tokio::test]
async fn a_failed_call_is_made_once_whatever_its_reply() {
    let server = Server::start(|_| Reply::new(503, "<html>Busy")).await;
    let (name, cause) = failure::<query::Machine>(&server.aws(), json!({})).await;
    assert_eq!(name, "DynamoDb.DynamoDbException");
    assert_eq!(
        cause,
        "Service Unavailable (Service: DynamoDb, Status Code: 503, Request ID: )"
    );
    assert_eq!(server.requests().len(), 1);
}

#[tokio::test]
async fn s3_has_errors_without_a_body_and_within_a_success() {
    let server = Server::start(|request| match &*request.method {
        "HEAD" => Reply::new(404, ""),
        _ => Reply::new(
            200,
            "<Error><Code>InternalError</Code><Message>Late.</Message></Error>",
        ),
    });
    let server = server.await;
    let (aws, object) = (server.aws(), json!({"Bucket": "b", "Key": "k"}));
    let (name, _) = failure::<head_object::Machine>(&aws, object.clone()).await;
    assert_eq!(name, "S3.NoSuchKeyException");
    let (name, cause) = failure::<copy_object::Machine>(&aws, object.clone()).await;
    assert_eq!((&*name, &cause[..5]), ("S3.S3Exception", "Late."));
    let stored = run::<get_object::Machine>(&aws, object).await.unwrap();
    assert!(stored["Body"].as_str().unwrap().starts_with("<Error>"));
}

#[tokio::test]
async fn bytes_that_are_no_text_become_base64() {
    let server = Server::start(|_| Reply::new(200, [0xff, 0xfe])).await;
    let result =
        run::<get_object::Machine>(&server.aws(), json!({"Bucket": "b", "Key": "k"})).await;
    assert_eq!(result.unwrap()["Body"], "//4=");
}

#[tokio::test]
async fn a_reply_is_bounded_in_size_and_time() {
    let server = Server::start(|request| match &*request.target {
        "/b/large" => Reply::new(200, vec![b'a'; (32 << 20) + 1]),
        _ => Reply::new(200, "").held_while(|| true),
    });
    let server = server.await;
    let large = json!({"Bucket": "b", "Key": "large"});
    let (name, cause) = failure::<get_object::Machine>(&server.aws(), large).await;
    assert_eq!(name, "States.DataLimitExceeded");
    assert_eq!(cause, "The reply has more than 33554432 bytes.");

    let timeouts = TimeoutConfig::builder().operation_timeout(Duration::from_millis(50));
    let hasty = config(&server.url)
        .into_builder()
        .timeout_config(timeouts.build());
    let slow = json!({"Bucket": "b", "Key": "slow"});
    let (name, _) = failure::<get_object::Machine>(&Aws::from(hasty.build()), slow).await;
    assert_eq!(name, "S3.SdkClientException");
}

#[tokio::test]
async fn a_configuration_that_lacks_something_says_what() {
    let server = Server::agreeable().await;
    let (mut no_region, mut no_credentials) =
        [(); 2].map(|()| config(&server.url).into_builder()).into();
    no_region.set_region(None);
    no_credentials.set_credentials_provider(None);
    for (config, lack) in [(no_region, "no region"), (no_credentials, "no credentials")] {
        let (name, cause) = failure::<query::Machine>(&Aws::from(config.build()), json!({})).await;
        assert_eq!(name, "DynamoDb.SdkClientException");
        assert!(cause.contains(lack), "{cause}");
    }
}

#[tokio::test]
async fn a_service_can_have_an_endpoint_of_its_own() {
    const IS_CHILD: &str = "ASL_TEST_IS_CHILD";
    if std::env::var_os(IS_CHILD).is_some() {
        let client = aws_smithy_http_client::Builder::new().build_http();
        let aws = Aws::from(aws_config::from_env().http_client(client).load().await);
        run::<query::Machine>(&aws, json!({})).await.unwrap();
        run::<send_message::Machine>(&aws, json!({})).await.unwrap();
        return;
    }
    // The environment is set for a process of its own, which runs the lines above.
    let server = Server::agreeable().await;
    let child = tokio::process::Command::new(std::env::current_exe().unwrap())
        .arg("a_service_can_have_an_endpoint_of_its_own")
        .env_clear()
        .env(IS_CHILD, "1")
        .env("AWS_ENDPOINT_URL", format!("{}/all", server.url))
        .env("AWS_ENDPOINT_URL_DYNAMODB", format!("{}/own", server.url))
        .envs([
            ("AWS_ACCESS_KEY_ID", "ENVKEY"),
            ("AWS_SECRET_ACCESS_KEY", "dummy"),
        ])
        .envs([
            ("AWS_REGION", "eu-north-1"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
        ])
        .output();
    let output = child.await.unwrap();
    assert!(output.status.success(), "{output:?}");
    let targets: Vec<_> = server.requests().into_iter().map(|it| it.target).collect();
    assert_eq!(targets, ["/own/", "/all/"]);
    let signature = server.last().header("authorization").to_owned();
    assert!(signature.contains("=ENVKEY/") && signature.contains("/eu-north-1/sqs/"));
}

#[tokio::test]
async fn a_missing_client_token_is_made_up_for_each_attempt() {
    let server = Server::agreeable().await;
    for input in [json!({}), json!({}), json!({"ClientRequestToken": "own"})] {
        run::<create_secret::Machine>(&server.aws(), input)
            .await
            .unwrap();
    }
    let requests = server.requests();
    let token = |index: usize| requests[index].json()["ClientRequestToken"].clone();
    assert_eq!(token(0).as_str().unwrap().len(), 36);
    assert_ne!(token(0), token(1));
    assert_eq!(token(2), "own");
}

#[tokio::test]
async fn credentials_name_a_role_whose_session_is_kept_until_it_expires() {
    let server = Server::start(|request| {
        let year = match request.body.split("RoleArn=").nth(1) {
            None => return Reply::json(&json!({})),
            Some(role) if role.starts_with("lasting") => 2999,
            Some(role) if role.starts_with("expired") => 2001,
            Some(_) => {
                let error =
                    "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>";
                return Reply::new(403, error);
            }
        };
        let body = format!(
            "<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>ROLEKEY</AccessKeyId>\
             <SecretAccessKey>dummy</SecretAccessKey><SessionToken>session</SessionToken>\
             <Expiration>{year}-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult>\
             </AssumeRoleResponse>"
        );
        Reply::new(200, body)
    });
    let server = server.await;
    let aws = server.aws();
    for role in ["lasting", "lasting", "expired", "expired"] {
        run::<as_role::Machine>(&aws, json!(role)).await.unwrap();
    }
    let is_own = |it: &crate::server::Request| it.header("authorization").contains("=OWNKEY/");
    let own: Vec<_> = server.requests().iter().map(is_own).collect();
    assert_eq!(own, [true, false, false, true, false, true, false]);
    assert!(server.last().header("authorization").contains("=ROLEKEY/"));
    assert_eq!(server.last().header("x-amz-security-token"), "session");

    let (name, cause) = failure::<as_role::Machine>(&aws, json!("other")).await;
    assert_eq!(name, "States.TaskFailed");
    assert!(
        cause.starts_with("The role `other` cannot be assumed"),
        "{cause}"
    );
}
