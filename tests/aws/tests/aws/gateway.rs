//! `apigateway:invoke`. The configured endpoint takes the place of the API's host.

use serde_json::{Value as Json, json};

use crate::server::{Reply, Server, failure, run, tasks};

tasks! {
    invoke = "arn:aws:states:::apigateway:invoke";
}

const HOST: &str = "a1.execute-api.eu-north-1.amazonaws.com";

fn post(more: &Json) -> Json {
    let mut parameters = json!({"ApiEndpoint": HOST, "Method": "POST", "Stage": "live"});
    (parameters.as_object_mut().unwrap()).extend(more.as_object().unwrap().clone());
    parameters
}

#[tokio::test]
async fn a_request_has_the_parameters_and_a_result_has_the_reply() {
    let server = Server::start(|_| Reply::new(200, "[1]").header("content-type", "a/b")).await;
    let more = json!({
        "Path": "/pets/a b?c#d%2e", "Headers": {"X-A": ["1"]}, "QueryParameters": {"q": ["&", "2"]},
        "RequestBody": {"a": null, "b": [{"c": null}]},
    });
    let result = run::<invoke::Machine>(&server.aws(), post(&more))
        .await
        .unwrap();
    let request = server.last();
    assert_eq!(request.target, "/live/pets/a%20b%3Fc%23d%252e?q=%26&q=2");
    assert_eq!(request.body, r#"{"b":[{}]}"#);
    assert_eq!(
        ["host", "x-a", "authorization"].map(|it| request.header(it)),
        [HOST, "1", ""]
    );
    assert_eq!(result["ResponseBody"], json!([1]));
    assert_eq!(result["Headers"]["Content-Type"], json!(["a/b"]));
    assert_eq!(
        (&result["StatusCode"], &result["StatusText"]),
        (&json!(200), &json!("OK"))
    );
}

#[tokio::test]
async fn a_body_is_json_text_and_keeps_nulls_on_request() {
    let server = Server::agreeable().await;
    for body in [json!("text"), json!({"a": null})] {
        let more = json!({"RequestBody": body, "AllowNullValues": true});
        run::<invoke::Machine>(&server.aws(), post(&more))
            .await
            .unwrap();
        assert_eq!(server.last().body, body.to_string());
    }
}

#[tokio::test]
async fn a_signature_is_for_the_region_of_the_api() {
    let server = Server::start(|_| Reply::new(403, "No.")).await;
    let parameters = post(&json!({"AuthType": "IAM_ROLE"}));
    let (name, cause) = failure::<invoke::Machine>(&server.aws(), parameters).await;
    assert_eq!((&*name, &*cause), ("ApiGateway.403", "No."));
    assert!(
        server
            .last()
            .header("authorization")
            .contains("/eu-north-1/execute-api/")
    );
}

#[tokio::test]
async fn parameters_that_cannot_be_sent_make_no_request() {
    let server = Server::agreeable().await;
    for more in [
        json!({"ApiEndpoint": server.url.trim_start_matches("http://"), "AuthType": "IAM_ROLE"}),
        json!({"ApiEndpoint": format!("other.invalid/{HOST}")}),
        json!({"ApiEndpoint": format!("{HOST}.invalid")}),
        json!({"Path": "../admin"}),
        json!({"Headers": {"X-A": "text"}}),
        json!({"Headers": {"Host": ["a"]}}),
        json!({"AuthType": "NONE"}),
    ] {
        let (name, _) = failure::<invoke::Machine>(&server.aws(), post(&more)).await;
        assert_eq!(name, "States.Runtime", "{more}");
    }
    assert!(server.requests().is_empty());
}
