//! `.waitForTaskToken`, answered through `Callbacks`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use asl_runtime::{
    CallbackError, Callbacks, Handle, Handler, Status, TaskContext, TaskError, Untyped, Value, asl,
};
use serde::Deserialize;
use serde_json::json;
use tokio::time::Instant;

use crate::pass;

asl! {
    mod approval = {
        "StartAt": "Ask",
        "States": {
            "Ask": {
                "Type": "Task",
                "Resource": "arn:aws:states:::lambda:invoke.waitForTaskToken",
                "Parameters": {
                    "FunctionName": "ask",
                    "Payload": { "token.$": "$$.Task.Token", "mode.$": "$" }
                },
                "TimeoutSeconds": 100,
                "HeartbeatSeconds": 30,
                "Retry": [{ "ErrorEquals": ["Again"], "MaxAttempts": 1 }],
                "Catch": [{ "ErrorEquals": ["States.HeartbeatTimeout"], "Next": "Silent" }],
                "End": true
            },
            "Silent": { "Type": "Fail", "Error": "Silent" }
        }
    };
    type Input = &'static str;
    fn ask_with_token(Question) -> Verdict;
}

asl! {
    mod survey = {
        "StartAt": "Each",
        "States": {
            "Each": {
                "Type": "Map",
                "ItemProcessor": {
                    "StartAt": "Send",
                    "States": {
                        "Send": {
                            "Type": "Task",
                            "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken",
                            "Parameters": { "QueueUrl": "q", "MessageBody.$": "$$.Task.Token" },
                            "TimeoutSeconds": 10,
                            "Retry": [{ "ErrorEquals": ["States.Timeout"], "MaxAttempts": 1 }],
                            "End": true
                        }
                    }
                },
                "End": true
            }
        }
    };
}

#[derive(Deserialize)]
struct Question {
    token: String,
    mode: String,
}

#[derive(Deserialize)]
struct Verdict {
    #[expect(dead_code, reason = "only its presence is checked")]
    approved: bool,
}

#[derive(Clone, Default)]
struct Desk {
    callbacks: Callbacks,
    tokens: Arc<Mutex<Vec<String>>>,
}

impl approval::Tasks for Desk {
    async fn ask_with_token(
        &self,
        question: Question,
        cx: TaskContext<'_>,
    ) -> Result<(), TaskError> {
        assert_eq!(cx.task_token(), Some(&*question.token));
        self.tokens.lock().unwrap().push(question.token.clone());
        match &*question.mode {
            "early" | "early, then stuck" => {
                self.callbacks.succeed(&question.token, yes()).await?;
                pass(if question.mode == "early" { 1 } else { 1000 }).await;
            }
            "slow" => pass(50).await,
            "unsent" => return Err(TaskError::new("MailDown", "no route")),
            _ => {}
        }
        Ok(())
    }
}

impl Handler for Desk {
    async fn call(&self, input: Value, cx: TaskContext<'_>) -> Result<Value, TaskError> {
        let token = input["MessageBody"].as_str().unwrap().to_owned();
        self.tokens.lock().unwrap().push(token);
        if cx.execution_name() != "direct" {
            cx.defer_to_callback();
        }
        Ok("from the handler".into())
    }
}

impl Desk {
    fn approval(&self) -> approval::Workflow<Self> {
        let builder = approval::Workflow::builder(self.clone());
        builder.callbacks(self.callbacks.clone()).build().unwrap()
    }

    fn survey(&self) -> survey::Workflow<Untyped<Self>> {
        let builder = survey::Workflow::builder(Untyped(self.clone()));
        builder.callbacks(self.callbacks.clone()).build().unwrap()
    }

    fn token(&self, index: usize) -> String {
        self.tokens.lock().unwrap()[index].clone()
    }

    async fn refuses(&self, token: &str) -> bool {
        let answers = [
            self.callbacks.succeed(token, yes()).await,
            self.callbacks.fail(token, TaskError::new("No", "")).await,
            self.callbacks.heartbeat(token).await,
        ];
        answers
            .iter()
            .all(|answer| matches!(answer, Err(CallbackError::UnknownToken)))
    }
}

fn yes() -> serde_json::Value {
    json!({ "approved": true })
}

/// An approval that has waited for a second.
async fn waiting() -> (Desk, Handle<Value>, String) {
    let desk = Desk::default();
    let handle = desk.approval().spawn("wait");
    pass(1).await;
    let token = desk.token(0);
    (desk, handle, token)
}

#[tokio::test(start_paused = true)]
async fn the_first_answer_is_the_bare_result() {
    let (desk, handle, token) = waiting().await;
    assert!(!handle.is_finished());
    desk.callbacks.succeed(&token, yes()).await.unwrap();
    assert!(desk.refuses(&token).await);
    assert_eq!(handle.await.unwrap(), yes());
    assert!(desk.refuses(&token).await);
}

#[tokio::test(start_paused = true)]
async fn an_unknown_token_disturbs_nothing() {
    let (desk, handle, token) = waiting().await;
    assert!(desk.refuses("").await && desk.refuses(&token[1..]).await);
    assert!(Desk::default().refuses(&token).await);
    assert!(!handle.is_finished());
}

#[tokio::test(start_paused = true)]
async fn an_answer_before_the_handler_returns_is_kept() {
    for mode in ["early", "early, then stuck"] {
        assert_eq!(Desk::default().approval().run(mode).await.unwrap(), yes());
    }
}

#[tokio::test(start_paused = true)]
async fn a_handler_that_fails_closes_its_token() {
    let desk = Desk::default();
    let error = desk.approval().run("unsent").await.unwrap_err();
    assert_eq!(error.name(), Some("MailDown"));
    assert!(desk.refuses(&desk.token(0)).await);
}

#[tokio::test(start_paused = true)]
async fn a_failure_is_retried_with_a_new_token() {
    let (desk, handle, first) = waiting().await;
    desk.callbacks
        .fail(&first, TaskError::new("Again", ""))
        .await
        .unwrap();
    pass(2).await;
    assert!(desk.refuses(&first).await);
    let error = TaskError::new("Denied", "too dear");
    desk.callbacks.fail(&desk.token(1), error).await.unwrap();
    let error = handle.await.unwrap_err();
    assert_eq!(
        (error.name(), error.cause()),
        (Some("Denied"), Some("too dear"))
    );
}

#[tokio::test(start_paused = true)]
async fn silence_misses_the_heartbeat() {
    let started = Instant::now();
    let (desk, handle, token) = waiting().await;
    desk.callbacks.heartbeat(&token).await.unwrap();
    assert_eq!(handle.await.unwrap_err().name(), Some("Silent"));
    assert_eq!(started.elapsed().as_secs(), 31);
    assert!(desk.refuses(&token).await);
}

#[tokio::test(start_paused = true)]
async fn heartbeats_do_not_extend_the_timeout() {
    let started = Instant::now();
    let (desk, handle, token) = waiting().await;
    tokio::spawn(async move {
        while desk.callbacks.heartbeat(&token).await.is_ok() {
            pass(29).await;
        }
    });
    assert_eq!(handle.await.unwrap_err().name(), Some("States.Timeout"));
    assert_eq!(started.elapsed().as_secs(), 100);
}

#[tokio::test(start_paused = true)]
async fn at_the_deadline_sender_and_task_agree_on_who_won() {
    let mut winners = Vec::new();
    for yields in 0..4 {
        let (desk, handle, token) = waiting().await;
        pass(29).await;
        for _ in 0..yields {
            tokio::task::yield_now().await;
        }
        let accepted = desk.callbacks.succeed(&token, yes()).await.is_ok();
        assert_eq!(handle.await.is_ok(), accepted);
        winners.push(accepted);
    }
    assert!(
        winners.contains(&true) && winners.contains(&false),
        "{winners:?}"
    );
}

#[tokio::test(start_paused = true)]
async fn an_answer_of_the_wrong_type_is_refused_and_leaves_the_token_usable() {
    let (desk, handle, token) = waiting().await;
    let wrong = json!({ "approved": "yes" });
    let error = desk.callbacks.succeed(&token, wrong).await.unwrap_err();
    assert!(matches!(error, CallbackError::WrongType(_)), "{error:?}");
    let message = error.to_string();
    assert!(
        message.contains("Verdict") && message.contains("$.approved"),
        "{message}"
    );
    desk.callbacks.succeed(&token, yes()).await.unwrap();
    handle.await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn an_answer_that_is_no_json_leaves_the_token_open() {
    let (desk, handle, token) = waiting().await;
    let refused = desk
        .callbacks
        .succeed(&token, HashMap::from([((1, 2), 3)]))
        .await;
    assert!(matches!(refused, Err(CallbackError::InvalidOutput(_))));
    desk.callbacks.succeed(&token, yes()).await.unwrap();
    assert_eq!(handle.await.unwrap(), yes());
}

#[tokio::test(start_paused = true)]
async fn stopping_closes_the_token() {
    let (desk, handle, token) = waiting().await;
    handle.stop("Withdrawn", "");
    assert_eq!(handle.await.unwrap_err().status(), Status::Aborted);
    assert!(desk.refuses(&token).await);
}

#[tokio::test(start_paused = true)]
async fn one_handle_answers_several_workflows_and_iterations() {
    let (desk, approval, token) = waiting().await;
    let survey = desk.survey().spawn(json!([0, 0, 0]).into());
    pass(1).await;
    for index in [3, 1, 2] {
        desk.callbacks
            .succeed(&desk.token(index), index)
            .await
            .unwrap();
    }
    assert_eq!(survey.await.unwrap(), json!([1, 2, 3]));
    desk.callbacks.succeed(&token, yes()).await.unwrap();
    assert_eq!(approval.await.unwrap(), yes());
}

#[tokio::test(start_paused = true)]
async fn a_timeout_is_retried_with_a_new_token_whatever_the_seed() {
    let desk = Desk::default();
    for _ in 0..2 {
        let run = desk
            .survey()
            .execution()
            .name("same")
            .seed(1)
            .run(json!([0]).into());
        assert_eq!(run.await.unwrap_err().name(), Some("States.Timeout"));
    }
    let tokens: std::collections::HashSet<_> = (0..4).map(|index| desk.token(index)).collect();
    assert_eq!(tokens.len(), 4);
}

#[tokio::test(start_paused = true)]
async fn an_untyped_handler_answers_itself_unless_it_defers() {
    let run = Desk::default()
        .survey()
        .execution()
        .name("direct")
        .run(json!([0]).into());
    assert_eq!(run.await.unwrap(), json!(["from the handler"]));
}

#[tokio::test(start_paused = true)]
async fn a_functions_heartbeat_clock_starts_when_it_has_returned() {
    let began = Instant::now();
    let error = Desk::default().approval().run("slow").await.unwrap_err();
    assert_eq!(error.name(), Some("Silent"));
    assert_eq!(began.elapsed().as_secs(), 50 + 30);
}
