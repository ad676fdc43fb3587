//! Forms of request and reply that the operations compared with botocore's do not have.

use serde_json::json;

use crate::server::{Reply, Server, run, tasks};

tasks! {
    bucket_location = "arn:aws:states:::aws-sdk:s3:getBucketLocation";
    create_app = "arn:aws:states:::aws-sdk:pinpoint:createApp";
    hosted_zone = "arn:aws:states:::aws-sdk:route53:getHostedZone";
}

#[tokio::test]
async fn a_structure_can_be_the_whole_body() {
    let server = Server::start(|request| Reply::new(200, &*request.body)).await;
    for (input, body) in [
        (
            json!({"CreateApplicationRequest": {"Name": "a"}}),
            json!({"Name": "a"}),
        ),
        (json!({}), json!({})),
    ] {
        let result = run::<create_app::Machine>(&server.aws(), input).await;
        assert_eq!(server.last().body, body.to_string());
        assert_eq!(result.unwrap(), json!({"ApplicationResponse": body}));
    }
}

#[tokio::test]
async fn the_root_of_a_reply_can_be_its_only_member() {
    let reply = "<LocationConstraint>eu-west-1</LocationConstraint>";
    let server = Server::start(move |_| Reply::new(200, reply)).await;
    let result = run::<bucket_location::Machine>(&server.aws(), json!({"Bucket": "b"})).await;
    assert_eq!(result.unwrap(), json!({"LocationConstraint": "eu-west-1"}));
}

#[tokio::test]
async fn route_53_takes_the_ids_that_it_gives() {
    let server = Server::start(|_| Reply::new(200, "")).await;
    run::<hosted_zone::Machine>(&server.aws(), json!({"Id": "/hostedzone/Z1"}))
        .await
        .unwrap();
    assert_eq!(server.last().target, "/2013-04-01/hostedzone/Z1");
}
