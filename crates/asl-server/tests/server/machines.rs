//! State machines, Standard and Express.

use asl_durable::Store;
use asl_runtime::Untyped;
use asl_server::Server;
use serde_json::json;

use crate::calls::{column, launch, parsed, text, with};
use crate::site::Site;
use crate::workflows::{Echo, arn, quick, route, work};

#[tokio::test]
async fn they_are_listed_by_name_in_pages() {
    let site = Site::new().await;
    let pages = site.pages(
        "ListStateMachines",
        "stateMachines",
        json!({"maxResults": 2}),
    );
    let pages = pages.await;
    assert_eq!(
        pages
            .iter()
            .map(|it| column(it, "name"))
            .collect::<Vec<_>>(),
        ["quick route", "work"]
    );
    assert_eq!(column(&pages[0], "type"), "EXPRESS STANDARD");

    let token = &site
        .call("ListStateMachines", json!({"maxResults": 1}))
        .await["nextToken"];
    assert_eq!(
        site.code("ListActivities", json!({"nextToken": token}))
            .await,
        "InvalidToken"
    );
}

#[tokio::test]
async fn they_show_their_definitions_and_no_tags() {
    let site = Site::new().await;
    for (name, first) in [("route", "Route"), ("quick", "Call")] {
        let arn = arn(&format!("stateMachine:{name}"));
        let machine = json!({"stateMachineArn": arn});
        let whole = site.call("DescribeStateMachine", machine.clone()).await;
        assert_eq!(parsed(&whole["definition"])["StartAt"], first);
        let bare = with(&machine, json!({"includedData": "METADATA_ONLY"}));
        assert_eq!(
            site.call("DescribeStateMachine", bare).await["definition"],
            "{}"
        );
        let tags = site.call("ListTagsForResource", json!({"resourceArn": arn}));
        assert_eq!(tags.await, json!({"tags": []}));
    }
    site.call(
        "ListTagsForResource",
        json!({"resourceArn": arn("activity:job")}),
    )
    .await;
    let unknown = json!({"resourceArn": arn("stateMachine:other")});
    assert_eq!(
        site.code("ListTagsForResource", unknown).await,
        "ResourceNotFound"
    );
}

#[tokio::test]
async fn arns_follow_a_workflows_region_and_account() {
    let mut site = Site::unserved().await;
    let route = route::Workflow::builder(())
        .region("cn-north-1")
        .account("123456789012");
    let quick = quick::Workflow::builder(Untyped(Echo)).region("eu-west-3");
    let store = Store::builder(site.folder.path().join("other.db")).serve(&route.build().unwrap());
    let server = Server::new(store.open().await.unwrap().client());
    site.serve(server.express(&quick.build().unwrap()).unwrap())
        .await;

    let machines = site.call("ListStateMachines", json!({})).await;
    let [quick, route] = [0, 1].map(|at| &machines["stateMachines"][at]["stateMachineArn"]);
    assert_eq!(
        quick,
        "arn:aws:states:eu-west-3:000000000000:stateMachine:quick"
    );
    assert_eq!(
        route,
        "arn:aws-cn:states:cn-north-1:123456789012:stateMachine:route"
    );
    let described = site
        .call("DescribeStateMachine", json!({"stateMachineArn": route}))
        .await;
    assert_eq!(
        described["roleArn"],
        "arn:aws-cn:iam::123456789012:role/asl"
    );
    let run = site
        .call("StartExecution", json!({"stateMachineArn": route}))
        .await;
    let output = parsed(&site.ended(&run).await["output"]);
    assert_eq!(
        output,
        json!({"execution": run["executionArn"], "machine": route})
    );
    for name in ["route", "quick"] {
        let elsewhere = launch(name, "a", &json!({}));
        assert_eq!(
            site.code("StartExecution", elsewhere).await,
            "StateMachineDoesNotExist"
        );
    }
}

#[tokio::test]
async fn an_express_execution_knows_its_arn_and_its_name_may_repeat() {
    let site = Site::new().await;
    let mut arns = Vec::new();
    for _ in 0..2 {
        let reply = site
            .call("StartSyncExecution", launch("quick", "a", &json!("arn")))
            .await;
        let (output, own) = (parsed(&reply["output"]), &reply["executionArn"]);
        assert!(text(own).starts_with(&arn("express:quick:a:")));
        assert_eq!([&output[0]["execution"], &output[1]], [own, own]);
        arns.push(own.clone());
    }
    assert_ne!(arns[0], arns[1]);
}

#[tokio::test]
async fn an_express_execution_that_fails_or_takes_five_minutes_is_still_a_reply() {
    let site = Site::new().await;
    let failed = site
        .call("StartSyncExecution", launch("quick", "a", &json!("fail")))
        .await;
    let members = ["status", "error", "cause"].map(|member| text(&failed[member]));
    assert_eq!(members, ["FAILED", "Asked", "You asked for it"]);
    assert_eq!(failed.get("output"), None);

    let request = site.request("StartSyncExecution", &launch("quick", "a", &json!("hang")));
    tokio::time::pause();
    assert_eq!(request.send().await.json()["status"], "TIMED_OUT");
}

#[tokio::test]
async fn an_express_workflow_cannot_wait_for_a_worker() {
    let server = Site::unserved().await.server();
    let error = server
        .express(&work::Workflow::new(Untyped(Echo)))
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "the workflow `work` cannot be Express, since its state \"Job\" is an activity, or waits \
         for a token or a job"
    );
}
