//! The states and fields that stay in the typed code.

mod task {
    use std::sync::Mutex;
    use std::time::Duration;

    use asl_runtime::{ErrorNames, Shape, Status, TaskContext, Value};
    use serde::{Deserialize, Serialize};
    use serde_json::json;
    use tokio::time::{Instant, sleep};

    use crate::both;

    #[derive(Serialize, Deserialize, Shape)]
    struct Job {
        how: String,
        table: String,
    }

    #[derive(ErrorNames)]
    enum WorkError {
        Busy,
        Refused,
    }

    /// The key, the attempt and the seconds left, of each call.
    #[derive(Default)]
    struct Worker(Mutex<Vec<(String, u32, u64)>>);

    both! {
        [dialect = "aws"] { "StartAt": "Work", "TimeoutSeconds": 100, "States": {
            "Work": {
                "Type": "Task", "Resource": "arn:aws:states:::lambda:invoke", "TimeoutSeconds": 30,
                "Parameters": { "FunctionName": "work", "Payload": { "how.$": "$", "table": "${Table}" } },
                "ResultSelector": { "table.$": "$.Payload.table", "status.$": "$.StatusCode" },
                "Retry": [{ "ErrorEquals": ["Busy"], "MaxAttempts": 1 }],
                "Catch": [
                    { "ErrorEquals": ["States.Timeout"], "Next": "Caught" },
                    { "ErrorEquals": ["Refused"], "Next": "Linger" }
                ],
                "End": true
            },
            "Caught": { "Type": "Fail", "ErrorPath": "$.Error", "Cause": "caught" },
            "Linger": { "Type": "Wait", "Seconds": 200, "End": true }
        } };
        {
            type Input = String;
            type Data = u32;
            #[errors(WorkError)]
            fn work(Job) -> Job;
        }
        impl Worker {
            async fn work(&self, job: Job, cx: TaskContext<'_, u32>) -> Result<Job, WorkError> {
                let left = cx.deadline().unwrap().duration_since(Instant::now().into());
                let calls = {
                    let mut calls = self.0.lock().unwrap();
                    calls.push((crate::key(cx), cx.attempt(), left.as_secs()));
                    calls.len()
                };
                match &*job.how {
                    "busy" if calls == 1 => return Err(WorkError::Busy),
                    "refuse" => return Err(WorkError::Refused),
                    "hang" => sleep(Duration::from_secs(45)).await,
                    "panic" => panic!("out of paper"),
                    _ => {}
                }
                Ok(Job { table: format!("{}-{}", job.table, cx.data()), ..job })
            }
        }
    }

    async fn run(
        how: &str,
    ) -> (
        Result<Value, asl_runtime::ExecutionError>,
        Vec<(String, u32, u64)>,
        u64,
    ) {
        macro_rules! run {
            ($module:ident) => {{
                let builder = $module::Workflow::builder(Worker::default());
                let (workflow, start) = (
                    builder.set("Table", "jobs").build().unwrap(),
                    Instant::now(),
                );
                let execution = workflow.execution().name("one").seed(1).data(7);
                let result = execution.run(how.to_owned()).await;
                let calls = workflow.handlers().0.lock().unwrap().clone();
                ((result, calls, start.elapsed().as_secs()), workflow)
            }};
        }
        let ((found, workflow), (expected, _)) = (run!(typed), run!(untyped));
        assert_eq!(format!("{found:?}"), format!("{expected:?}"));
        assert!(workflow.untyped_states().is_empty());
        found
    }

    #[tokio::test(start_paused = true)]
    async fn a_retry_has_the_same_key_and_a_deadline_of_its_own() {
        let (result, calls, _) = run("busy").await;
        assert_eq!(result.unwrap(), json!({ "table": "jobs-7", "status": 200 }));
        let (key, first) = (&calls[0].0, calls[0].1);
        assert_eq!(
            calls,
            [(key.clone(), first, 30), (key.clone(), first + 1, 30)]
        );
    }

    #[tokio::test(start_paused = true)]
    async fn a_task_times_out() {
        let (result, _, seconds) = run("hang").await;
        let error = result.unwrap_err();
        assert_eq!(
            (error.name(), error.cause(), seconds),
            (Some("States.Timeout"), Some("caught"), 30)
        );
    }

    #[tokio::test(start_paused = true)]
    async fn the_machine_times_out() {
        let (result, _, seconds) = run("refuse").await;
        assert_eq!(
            (result.unwrap_err().status(), seconds),
            (Status::TimedOut, 100)
        );
    }

    #[tokio::test(start_paused = true)]
    async fn a_panic_fails_its_task() {
        let error = run("panic").await.0.unwrap_err();
        assert_eq!(error.state(), Some("Work"));
        assert!(error.cause().unwrap().contains("out of paper"), "{error}");
    }
}

mod polling {
    use std::sync::atomic::{AtomicU32, Ordering};

    use asl_runtime::Shape;
    use serde::{Deserialize, Serialize};

    use crate::{Cx, Reply, both, run_both, run_typed};

    #[derive(Serialize, Shape)]
    struct Job {
        id: String,
        polls: u32,
    }

    #[derive(Serialize, Shape)]
    enum Progress {
        Running,
        Done,
    }

    #[derive(Debug, Deserialize, Shape)]
    struct Report {
        text: String,
        waits: u32,
    }

    #[derive(Default)]
    struct Queue(AtomicU32);

    both! {
        [dialect = "aws"] { "QueryLanguage": "JSONata", "StartAt": "Begin", "States": {
            "Begin": { "Type": "Pass", "Assign": { "job": "{% $states.input %}", "waits": 0 }, "Next": "Poll" },
            "Poll": { "Type": "Task", "Resource": "arn:aws:lambda:us-east-1:123456789012:function:poll", "Arguments": "{% $job.polls %}", "Next": "Done?" },
            "Done?": { "Type": "Choice", "Choices": [{ "Condition": "{% $states.input = 'Done' %}", "Next": "Report" }], "Default": "Pause" },
            "Pause": { "Type": "Wait", "Seconds": 5, "Assign": { "waits": "{% $waits + 1 %}" }, "Next": "Poll" },
            "Report": { "Type": "Succeed", "Output": { "text": "{% $uppercase($job.id) & '!' %}", "waits": "{% $waits %}" } }
        } };
        {
            type Input = Job;
            type Output = Report;
            fn poll(u32) -> Progress;
        }
        impl Queue {
            async fn poll(&self, polls: u32, _: Cx<'_>) -> Reply<Progress> {
                let is_done = self.0.fetch_add(1, Ordering::Relaxed) + 1 == polls;
                Ok(if is_done { Progress::Done } else { Progress::Running })
            }
        }
    }

    fn job(polls: u32) -> Job {
        Job {
            id: "a1".into(),
            polls,
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_loop_waits_and_counts_in_variables() {
        let start = tokio::time::Instant::now();
        let report = run_typed!(Queue::default(), job(4)).unwrap();
        assert_eq!((&*report.text, report.waits), ("A1!", 3));
        assert_eq!(start.elapsed().as_secs(), 2 * 15);
    }

    #[tokio::test(start_paused = true)]
    async fn the_history_limit_ends_a_loop_after_as_many_calls() {
        let with = typed::Workflow::new(Queue::default());
        let without = untyped::Workflow::new(Queue::default());
        assert!(with.run(job(0)).await.is_err() && without.run(job(0)).await.is_err());
        let calls = [with.handlers(), without.handlers()].map(|it| it.0.load(Ordering::Relaxed));
        assert_eq!(calls[0], calls[1]);
        assert_eq!(with.untyped_states().len(), 1);
    }

    #[tokio::test(start_paused = true)]
    async fn the_payload_limit_is_exact() {
        let padded = |bytes: usize| Job {
            id: "x".repeat(bytes - r#"{"id":"","polls":1}"#.len()),
            polls: 1,
        };
        let (result, left_at) = run_both!(Queue::default(), padded(262_145));
        assert_eq!(result.unwrap_err().name(), Some("States.DataLimitExceeded"));
        assert_eq!(left_at, ["Begin"]);
        assert_eq!(
            run_both!(Queue::default(), padded(262_000))
                .0
                .unwrap()
                .waits,
            0
        );
    }
}

mod joins {
    use std::sync::Mutex;
    use std::time::Duration;

    use asl_runtime::TaskError;

    use crate::{Cx, Reply, both, run_typed};

    /// Each number that was doubled, with its call's key, in the order of finishing.
    #[derive(Default)]
    struct Doubler(Mutex<Vec<(u64, String)>>);

    both! {
        [] { "StartAt": "Both", "States": { "Both": { "Type": "Parallel", "End": true, "Branches": [
            { "StartAt": "Rows", "States": { "Rows": { "Type": "Map", "End": true, "ItemProcessor": {
                "StartAt": "Cells", "States": { "Cells": { "Type": "Map", "MaxConcurrency": 2, "End": true, "ItemProcessor": {
                    "StartAt": "Double", "States": { "Double": { "Type": "Task", "Resource": "double", "End": true } }
                } } }
            } } } },
            { "StartAt": "Count", "States": { "Count": {
                "Type": "Pass", "Parameters": { "text.$": "States.Format('{} rows', States.ArrayLength($))" },
                "OutputPath": "$.text", "End": true
            } } }
        ] } } };
        {
            type Input = Vec<Vec<u64>>;
            type Output = (Vec<Vec<u64>>, String);
            fn double(u64) -> u64;
        }
        impl Doubler {
            async fn double(&self, number: u64, cx: Cx<'_>) -> Reply<u64> {
                tokio::time::sleep(Duration::from_secs(number)).await;
                self.0.lock().unwrap().push((number, crate::key(cx)));
                if number == 13 { Err(TaskError::new("Unlucky", "")) } else { Ok(number * 2) }
            }
        }
    }

    #[tokio::test(start_paused = true)]
    async fn results_keep_their_order_however_the_handlers_finish() {
        let rows = || vec![vec![9, 4, 1], vec![], vec![2]];
        let (doubled, text) = run_typed!(Doubler::default(), rows()).unwrap();
        assert_eq!(
            (doubled, &*text),
            (vec![vec![18, 8, 2], vec![], vec![4]], "3 rows")
        );

        let with = typed::Workflow::new(Doubler::default());
        let without = untyped::Workflow::new(Doubler::default());
        with.execution()
            .name("one")
            .seed(1)
            .run(rows())
            .await
            .unwrap();
        without
            .execution()
            .name("one")
            .seed(1)
            .run(rows())
            .await
            .unwrap();
        let [found, expected] =
            [with.handlers(), without.handlers()].map(|it| it.0.lock().unwrap().clone());
        assert_eq!(found, expected);
        assert_eq!(
            found.iter().map(|it| it.0).collect::<Vec<_>>(),
            [2, 4, 1, 9]
        );
    }

    #[tokio::test(start_paused = true)]
    async fn a_failed_iteration_cancels_the_others() {
        let start = tokio::time::Instant::now();
        let error = run_typed!(Doubler::default(), vec![vec![50], vec![13]]).unwrap_err();
        assert_eq!(
            (error.name(), start.elapsed().as_secs()),
            (Some("Unlucky"), 2 * 13)
        );
    }
}
