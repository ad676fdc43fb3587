//! SWF's limits, which moto does not check, on scripted replies. The script checks the size of
//! every request and payload.

use asl_engine_tests::probe::Probe;
use asl_engine_tests::workflows::{bulky, wide};
use asl_runtime::Value;
use asl_swf::Launch;
use serde_json::json;

use crate::story::{Story, builder, tell, text};
use crate::value;
use crate::workflows::{dormitory, napping};

/// Runs `bulky` up to its Map.
async fn filled(bytes: usize, tasks: usize, test: impl AsyncFnOnce(Story)) {
    let workflow = bulky::Workflow::with_handler(Probe::default());
    let input = value(&json!({ "bytes": bytes, "tasks": vec![0; tasks] }).to_string());
    tell(
        builder().serve(&workflow),
        Launch::new(&workflow, "a", input),
        async |mut story, _| {
            story.decide().await;
            story.accept();
            story.perform(&story.last()).await;
            test(story).await;
        },
    )
    .await;
}

/// Counts the activities of as many replies as ask for another.
async fn scheduled(story: &mut Story) -> Vec<usize> {
    let mut counts = Vec::new();
    loop {
        story.decide().await;
        story.accept();
        counts.push(story.all("ScheduleActivityTask").len());
        match story.all("StartTimer").first() {
            Some(alarm) => story.fire(alarm),
            None => return counts,
        }
    }
}

#[tokio::test]
async fn decisions_are_spread_over_requests_of_a_megabyte() {
    filled(15_000, 50, async |mut story| {
        let counts = scheduled(&mut story).await;
        assert!(counts.len() > 1);
        assert_eq!(counts.iter().sum::<usize>(), 50);
    })
    .await;
}

#[tokio::test]
async fn open_activities_stay_under_the_limit() {
    filled(1, 1020, async |mut story| {
        assert_eq!(scheduled(&mut story).await.iter().sum::<usize>(), 500);
        story.perform(&story.last()).await;
        assert_eq!(scheduled(&mut story).await, [1]);
    })
    .await;
}

#[tokio::test]
async fn an_input_that_is_too_long_fails_its_task() {
    filled(20_000, 1, async |mut story| {
        assert_eq!(story.decide().await, ["StartTimer"]);
        story.accept();
        story.fire(&story.last());
        assert!(
            story
                .failure("States.DataLimitExceeded")
                .await
                .contains("32,768")
        );
    })
    .await;
}

#[tokio::test]
async fn waits_past_the_limit_on_timers_share_one() {
    let workflow = dormitory::Workflow::new(());
    let naps: Vec<Value> = (0..1020)
        .map(|index| if index < 1000 { 100 } else { 5 }.into())
        .collect();
    let launch = Launch::new(&workflow, "a", naps.clone().into());
    tell(builder().serve(&workflow), launch, async |mut story, _| {
        let mut open = Vec::new();
        loop {
            story.decide().await;
            story.accept();
            open.extend(story.all("StartTimer"));
            let alarm = open.pop().unwrap();
            story.fire(&alarm);
            if alarm["startToFireTimeout"] == "5" {
                break;
            }
        }
        assert_eq!(open.len(), 900);
        assert_eq!(story.decide().await, ["StartTimer"]);
        story.accept();
        assert_eq!(story.last()["startToFireTimeout"], "95");
        story.fire(&story.last());
        for timer in open {
            story.add("TimerFired", json!({ "timerId": timer["timerId"] }));
        }
        assert_eq!(story.output().await, Value::from(naps).to_string());
    })
    .await;
}

#[tokio::test]
async fn a_wide_distributed_map_runs_in_child_executions() {
    let workflow = wide::Workflow::with_handler(Probe::default());
    let items = |factor: u64| {
        Value::from(
            (0..450)
                .map(|n| Value::from(n * factor))
                .collect::<Vec<_>>(),
        )
    };
    tell(
        builder().serve(&workflow),
        Launch::new(&workflow, "a", items(1)),
        async |mut story, _| {
            assert_eq!(story.decide().await, ["StartChildWorkflowExecution"; 3]);
            let first = story.accept() - 2;
            for (index, start) in story
                .all("StartChildWorkflowExecution")
                .into_iter()
                .enumerate()
            {
                let mut group = Story::new(&story.script, start);
                while group.decide().await != ["CompleteWorkflowExecution"] {
                    group.accept();
                    for activity in group.all("ScheduleActivityTask") {
                        group.perform(&activity).await;
                    }
                }
                let ended =
                    json!({ "initiatedEventId": first + index, "result": group.last()["result"] });
                story.add("ChildWorkflowExecutionCompleted", ended);
            }
            assert_eq!(story.output().await, items(2).to_string());
        },
    )
    .await;
}

#[tokio::test]
async fn a_history_fails_before_swf_would_terminate_it() {
    let workflow = napping::Workflow::new(());
    let launch = Launch::new(&workflow, "eu:west/1", 10.into());
    tell(builder().serve(&workflow), launch, async |mut story, _| {
        let id = text(&story.events[0]["workflowExecutionStartedEventAttributes"]["workflowId"]);
        assert!(id.starts_with("napping.eu_west_1~"), "{id}");
        for _ in 0..23_000 {
            story.add(
                "WorkflowExecutionSignaled",
                json!({ "signalName": "noise" }),
            );
        }
        assert!(story.failure("States.Runtime").await.contains("25,000"));
    })
    .await;
}
