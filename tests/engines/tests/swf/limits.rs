//! SWF's limits, which moto does not check, on scripted replies. The script checks the size of
//! every request and payload.

use asl_engine_tests::probe::Probe;
use asl_engine_tests::workflows::{bulky, wide};
use asl_runtime::Value;
use asl_swf::Launch;
use serde_json::json;

use crate::scripted_run::{ScriptedRun, builder, text, with_run};
use crate::value;
use crate::workflows::{dormitory, napping};

/// Runs `bulky` up to its Map.
async fn filled(bytes: usize, tasks: usize, test: impl AsyncFnOnce(ScriptedRun)) {
    let workflow = bulky::Workflow::with_handler(Probe::default());
    let input = value(&json!({ "bytes": bytes, "tasks": vec![0; tasks] }).to_string());
    with_run(
        builder().serve(&workflow),
        Launch::new(&workflow, "a", input),
        async |mut run, _| {
            run.decide().await;
            run.accept();
            run.perform(&run.last()).await;
            test(run).await;
        },
    )
    .await;
}

/// Counts the activities of as many replies as ask for another.
async fn scheduled(run: &mut ScriptedRun) -> Vec<usize> {
    let mut counts = Vec::new();
    loop {
        run.decide().await;
        run.accept();
        counts.push(run.all("ScheduleActivityTask").len());
        match run.all("StartTimer").first() {
            Some(alarm) => run.fire(alarm),
            None => return counts,
        }
    }
}

#[tokio::test]
async fn decisions_are_spread_over_requests_of_a_megabyte() {
    filled(15_000, 50, async |mut run| {
        let counts = scheduled(&mut run).await;
        assert!(counts.len() > 1);
        assert_eq!(counts.iter().sum::<usize>(), 50);
    })
    .await;
}

#[tokio::test]
async fn open_activities_stay_under_the_limit() {
    filled(1, 1020, async |mut run| {
        assert_eq!(scheduled(&mut run).await.iter().sum::<usize>(), 500);
        run.perform(&run.last()).await;
        assert_eq!(scheduled(&mut run).await, [1]);
    })
    .await;
}

#[tokio::test]
async fn an_input_that_is_too_long_fails_its_task() {
    filled(20_000, 1, async |mut run| {
        assert_eq!(run.decide().await, ["StartTimer"]);
        run.accept();
        run.fire(&run.last());
        assert!(
            run.failure("States.DataLimitExceeded")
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
    with_run(builder().serve(&workflow), launch, async |mut run, _| {
        let mut open = Vec::new();
        loop {
            run.decide().await;
            run.accept();
            open.extend(run.all("StartTimer"));
            let alarm = open.pop().unwrap();
            run.fire(&alarm);
            if alarm["startToFireTimeout"] == "5" {
                break;
            }
        }
        assert_eq!(open.len(), 900);
        assert_eq!(run.decide().await, ["StartTimer"]);
        run.accept();
        assert_eq!(run.last()["startToFireTimeout"], "95");
        run.fire(&run.last());
        for timer in open {
            run.add("TimerFired", json!({ "timerId": timer["timerId"] }));
        }
        assert_eq!(run.output().await, Value::from(naps).to_string());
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
    with_run(
        builder().serve(&workflow),
        Launch::new(&workflow, "a", items(1)),
        async |mut run, _| {
            assert_eq!(run.decide().await, ["StartChildWorkflowExecution"; 3]);
            let first = run.accept() - 2;
            for (index, start) in run
                .all("StartChildWorkflowExecution")
                .into_iter()
                .enumerate()
            {
                let mut group = ScriptedRun::new(&run.script, start);
                while group.decide().await != ["CompleteWorkflowExecution"] {
                    group.accept();
                    for activity in group.all("ScheduleActivityTask") {
                        group.perform(&activity).await;
                    }
                }
                let ended =
                    json!({ "initiatedEventId": first + index, "result": group.last()["result"] });
                run.add("ChildWorkflowExecutionCompleted", ended);
            }
            assert_eq!(run.output().await, items(2).to_string());
        },
    )
    .await;
}

#[tokio::test]
async fn a_history_fails_before_swf_would_terminate_it() {
    let workflow = napping::Workflow::new(());
    let launch = Launch::new(&workflow, "eu:west/1", 10.into());
    with_run(builder().serve(&workflow), launch, async |mut run, _| {
        let id = text(&run.events[0]["workflowExecutionStartedEventAttributes"]["workflowId"]);
        assert!(id.starts_with("napping.eu_west_1~"), "{id}");
        for _ in 0..23_000 {
            run.add(
                "WorkflowExecutionSignaled",
                json!({ "signalName": "noise" }),
            );
        }
        assert!(run.failure("States.Runtime").await.contains("25,000"));
    })
    .await;
}
