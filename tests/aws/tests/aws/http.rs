//! The requests and results of `http:invoke`.

use asl_aws::{Aws, Connection};
use serde_json::{Value as Json, json};

use crate::server::{Reply, Server, failure, run, tasks, until};

tasks! {
    invoke = "arn:aws:states:::http:invoke";
}

pub type Invoke = invoke::Machine;

pub fn connected(server: &Server, connection: Connection) -> Aws {
    server.aws().connection("shop", connection).unwrap()
}

/// The parameters of a POST to `url`, with `more` in place of any.
pub fn post(url: &str, more: &Json) -> Json {
    let arn = "arn:aws:events:eu-west-1:123456789012:connection/shop/5a1f";
    let mut parameters =
        json!({"ApiEndpoint": url, "Method": "POST", "InvocationConfig": {"ConnectionArn": arn}});
    (parameters.as_object_mut().unwrap()).extend(more.as_object().unwrap().clone());
    parameters
}

async fn anonymous(answer: fn() -> Reply) -> (Server, Aws) {
    let server = Server::start(move |_| answer()).await;
    let aws = connected(&server, Connection::new(&server.url));
    (server, aws)
}

#[tokio::test]
async fn a_request_has_the_parameters_and_a_result_has_the_reply() {
    let reply = || {
        Reply::new(201, "\u{feff}{\"id\": 7}")
            .header("x-a", "1")
            .header("x-a", "2")
    };
    let (server, aws) = anonymous(reply).await;
    let more = json!({
        "Headers": {"X-One": 1, "X-Two": ["a", "b"]},
        "QueryParameters": {"q": ["a&b=c", "d #é"]},
        "RequestBody": {"a": null},
    });
    let result = run::<Invoke>(&aws, post(&format!("{}/p?own=1#f", server.url), &more)).await;
    let (result, request) = (result.unwrap(), server.last());
    assert_eq!(request.target, "/p?own=1&q=a%26b%3Dc&q=d%20%23%C3%A9");
    assert_eq!(request.body, r#"{"a":null}"#);
    assert_eq!(
        request.header("content-type"),
        "application/json; charset=UTF-8"
    );
    assert_eq!(
        (request.header("x-one"), request.header("range")),
        ("1", "bytes=0-262144")
    );
    assert_eq!(request.headers.get_all("x-two").iter().count(), 2);
    assert_eq!(request.header("authorization"), "");
    assert_eq!(result["ResponseBody"], json!({"id": 7}));
    assert_eq!(
        (&result["StatusCode"], &result["StatusText"]),
        (&json!(201), &json!("Created"))
    );
    assert_eq!(result["Headers"]["x-a"], json!(["1", "2"]));
}

#[tokio::test]
async fn a_form_writes_arrays_in_four_ways() {
    let (server, aws) = anonymous(|| Reply::new(200, "")).await;
    for (format, array) in [
        (json!(null), "a%5B0%5D=x&a%5B1%5D=y%2C"),
        (json!("REPEAT"), "a=x&a=y%2C"),
        (json!("COMMAS"), "a=x,y%2C"),
        (json!("BRACKETS"), "a%5B%5D=x&a%5B%5D=y%2C"),
    ] {
        let options = json!({"ArrayFormat": format});
        let more = json!({
            "RequestBody": {"a": ["x", "y,"], "b": {"c": "x y"}},
            "Transform": {"RequestBodyEncoding": "URL_ENCODED", "RequestEncodingOptions": options},
        });
        run::<Invoke>(&aws, post(&server.url, &more)).await.unwrap();
        assert_eq!(server.last().body, format!("{array}&b%5Bc%5D=x%20y"));
        assert_eq!(
            server.last().header("content-type"),
            "application/x-www-form-urlencoded"
        );
    }
}

#[tokio::test]
async fn a_connection_overrides_the_task() {
    let server = Server::agreeable().await;
    let connection = Connection::new(&server.url)
        .header("x-a", "c")
        .query("a b", "c")
        .body("a", "c");
    let aws = connected(&server, connection);
    let own = json!({"a": "task", "b": "task"});
    let more = json!({
        "Headers": {"X-A": ["task", "task"]}, "QueryParameters": "a+b=task&b=task", "RequestBody": own,
    });
    run::<Invoke>(&aws, post(&server.url, &more)).await.unwrap();
    let request = server.last();
    assert_eq!(
        request.headers.get_all("x-a").iter().collect::<Vec<_>>(),
        ["c"]
    );
    assert_eq!(request.target, "/?b=task&a%20b=c");
    assert_eq!(request.json(), json!({"a": "c", "b": "task"}));

    let (name, _) =
        failure::<Invoke>(&aws, post(&server.url, &json!({"RequestBody": "text"}))).await;
    assert_eq!(name, "States.Runtime");
}

#[tokio::test]
async fn parameters_that_cannot_be_sent_make_no_request() {
    let (server, aws) = anonymous(|| Reply::new(200, "")).await;
    for more in [
        json!({"Method": "TRACE"}),
        json!({"ApiEndpoint": "shop"}),
        json!({"Headers": {"X-A": "a\r\nX-B: b"}}),
        json!({"Headers": {"X A": "a"}}),
        json!({"Headers": {"HOST": "a"}}),
        json!({"Headers": {"Authorization": "a"}}),
        json!({"Headers": {"Content-Length": "1"}}),
        json!({"Headers": {"If-Match": "a"}}),
        json!({"Headers": {"X-Forwarded-For": "a"}}),
        json!({"QueryParameters": 1}),
        json!({"InvocationConfig": {}}),
    ] {
        let (name, _) = failure::<Invoke>(&aws, post(&server.url, &more)).await;
        assert_eq!(name, "States.Runtime", "{more}");
    }
    let unknown = json!({"InvocationConfig": {"ConnectionArn": "other"}});
    let (name, _) = failure::<Invoke>(&aws, post(&server.url, &unknown)).await;
    assert_eq!(name, "Events.ConnectionResource.ResourceNotFound");
    assert!(server.requests().is_empty());
}

#[tokio::test]
async fn a_reply_must_be_a_success_of_text_within_the_limit() {
    let replies: [(fn() -> Reply, _); 4] = [
        (|| Reply::new(418, "No."), "States.Http.StatusCode.418"),
        (|| Reply::new(200, [0xff]), "States.Runtime"),
        (
            || Reply::new(200, "a").header("content-type", "Image/png"),
            "States.Runtime",
        ),
        (
            || Reply::new(200, vec![b' '; (256 << 10) + 1]),
            "States.DataLimitExceeded",
        ),
    ];
    for (reply, wanted) in replies {
        let (server, aws) = anonymous(reply).await;
        let (name, cause) = failure::<Invoke>(&aws, post(&server.url, &json!({}))).await;
        assert_eq!(name, wanted);
        assert!(!name.ends_with("418") || cause == "No.", "{cause}");
    }
}

#[tokio::test]
async fn a_reply_has_a_minute() {
    let (server, aws) = anonymous(|| Reply::new(200, "").held_while(|| true)).await;
    let ((name, cause), ()) = tokio::join!(
        failure::<Invoke>(&aws, post(&server.url, &json!({}))),
        async {
            until("the request arrives", || !server.requests().is_empty()).await;
            tokio::time::pause();
        }
    );
    assert_eq!(
        (&*name, &*cause),
        ("States.Http.Socket", "There was no whole reply within 60s.")
    );
}
