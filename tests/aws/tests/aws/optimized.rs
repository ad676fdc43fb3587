//! How the optimized integrations differ from their services' APIs.

use serde_json::json;

use crate::server::{Reply, Server, failure, run, tasks};

tasks! {
    function = "arn:aws:lambda:eu-west-1:123456789012:function:price:live";
    invoke = "arn:aws:states:::lambda:invoke";
    invoke_model = "arn:aws:states:::bedrock:invokeModel";
    put_item = "arn:aws:states:::dynamodb:putItem";
}

async fn lambda() -> Server {
    Server::start(|request| match request.header("x-amz-invocation-type") {
        "Event" => Reply::new(202, ""),
        _ if request.body.contains("fail") => {
            Reply::new(200, r#"{"errorType": "Sold"}"#).header("x-amz-function-error", "Unhandled")
        }
        _ => Reply::new(200, &*request.body).header("x-amzn-requestid", "r1"),
    })
    .await
}

#[tokio::test]
async fn a_payload_is_json_both_ways() {
    let server = lambda().await;
    let input = json!({"FunctionName": "price", "Payload": "text"});
    let result = run::<invoke::Machine>(&server.aws(), input).await.unwrap();
    assert_eq!(server.last().body, r#""text""#);
    assert_eq!(
        (&result["Payload"], &result["StatusCode"]),
        (&json!("text"), &json!(200))
    );
    assert_eq!(result["SdkResponseMetadata"], json!({"RequestId": "r1"}));
    let http = &result["SdkHttpMetadata"];
    assert_eq!(http["HttpHeaders"]["Content-Length"], "6");
    assert_eq!(http["AllHttpHeaders"]["x-amzn-RequestId"], json!(["r1"]));
}

#[tokio::test]
async fn an_event_is_not_waited_for() {
    let server = lambda().await;
    let input = json!({"FunctionName": "price", "InvocationType": "Event", "Payload": {}});
    let result = run::<invoke::Machine>(&server.aws(), input).await.unwrap();
    assert_eq!(
        (&result["Payload"], &result["StatusCode"]),
        (&json!(""), &json!(202))
    );
}

#[tokio::test]
async fn a_function_fails_with_its_own_error() {
    let server = lambda().await;
    let input = json!({"FunctionName": "price", "Payload": "fail"});
    let (name, cause) = failure::<invoke::Machine>(&server.aws(), input).await;
    assert_eq!((&*name, &*cause), ("Sold", r#"{"errorType": "Sold"}"#));
}

#[tokio::test]
async fn a_function_named_by_its_arn_has_only_payloads() {
    let server = lambda().await;
    let result = run::<function::Machine>(&server.aws(), json!([1])).await;
    assert_eq!(result.unwrap(), json!([1]));
    let arn = "arn:aws:lambda:eu-west-1:123456789012:function:price:live".replace(':', "%3A");
    assert_eq!(
        server.last().target,
        format!("/2015-03-31/functions/{arn}/invocations")
    );
}

#[tokio::test]
async fn an_item_takes_bare_strings_and_base64() {
    let server =
        Server::start(|request| Reply::json(&json!({"Attributes": request.json()["Item"]})));
    let server = server.await;
    let input = json!({"TableName": "t", "Item": {"id": "a", "data": {"B": "/w=="}}});
    let result = run::<put_item::Machine>(&server.aws(), input)
        .await
        .unwrap();
    let item = json!({"id": {"S": "a"}, "data": {"B": "/w=="}});
    assert_eq!(
        (&server.last().json()["Item"], &result["Attributes"]),
        (&item, &item)
    );
}

#[tokio::test]
async fn the_bodies_of_a_model_can_pass_through_s3() {
    let server = Server::start(|request| match &*request.method {
        "GET" => Reply::new(200, r#"{"prompt":"hi"}"#),
        "POST" => Reply::new(200, r#"{"text":"ho"}"#).header("content-type", "application/json"),
        _ => Reply::new(200, ""),
    });
    let server = server.await;
    let input = json!({
        "ModelId": "m", "Input": {"S3Uri": "s3://b/in/1"}, "Output": {"S3Uri": "s3://b/out"},
    });
    let result = run::<invoke_model::Machine>(&server.aws(), input)
        .await
        .unwrap();
    assert_eq!(
        result,
        json!({"Body": "s3://b/out", "ContentType": "application/json"})
    );
    let line = |it: crate::server::Request| format!("{} {} {}", it.method, it.target, it.body);
    assert_eq!(
        server.requests().into_iter().map(line).collect::<Vec<_>>(),
        [
            "GET /b/in/1 ",
            r#"POST /model/m/invoke {"prompt":"hi"}"#,
            r#"PUT /b/out {"text":"ho"}"#
        ]
    );
}
