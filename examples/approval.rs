//! An axum service in which a large expense waits for a person's decision.
//!
//! By default it plays that person itself, over HTTP, and exits. With `--serve` it keeps serving,
//! and prints the `curl` commands to use.

use std::error::Error;

use asl_runtime::{CallbackError, Callbacks, TaskContext, TaskError, asl};
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

asl! {
    mod expense = "workflows/expense.asl.json";
    type Input = Expense;
    type Output = String;
    fn ask_manager_with_token(Question) -> Decision;
}

#[derive(Serialize, Deserialize)]
struct Expense {
    item: String,
    cents: u64,
}

#[derive(Deserialize)]
struct Question {
    item: String,
    token: String,
}

#[derive(Serialize, Deserialize)]
struct Decision {
    approved: bool,
}

/// Stands in for the mail to the manager, which holds a link to decide at.
struct Mail {
    subject: String,
    link: String,
}

struct Office {
    origin: String,
    outbox: UnboundedSender<Mail>,
}

impl expense::Tasks for Office {
    async fn ask_manager_with_token(
        &self,
        question: Question,
        _: TaskContext<'_>,
    ) -> Result<(), TaskError> {
        Ok(self.outbox.send(Mail {
            subject: format!("May we buy a {}?", question.item),
            link: format!("{}/decisions/{}", self.origin, question.token),
        })?)
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error + Send + Sync>> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let origin = format!("http://{}", listener.local_addr()?);
    let (outbox, mut inbox) = unbounded_channel();
    let workflow = expense::Workflow::new(Office {
        origin: origin.clone(),
        outbox,
    });
    let app = Router::new()
        .route("/decisions/{token}", post(decide))
        .with_state(workflow.callbacks().clone())
        .route("/expenses", post(submit))
        .with_state(workflow);
    tokio::spawn(axum::serve(listener, app).into_future());

    if !std::env::args().any(|argument| argument == "--serve") {
        return tokio::task::spawn_blocking(move || play_the_people(&origin, inbox)).await?;
    }
    println!(r#"curl {origin}/expenses --json '{{"item": "desk", "cents": 45000}}'"#);
    while let Some(Mail { subject, link }) = inbox.recv().await {
        println!("{subject}\ncurl {link} --json '{{\"approved\": true}}'");
    }
    Ok(())
}

/// Replies once the expense is settled. Being spawned, the execution outlives a client that leaves.
async fn submit(
    State(workflow): State<expense::Workflow<Office>>,
    Json(expense): Json<Expense>,
) -> Result<String, (StatusCode, String)> {
    let settled = workflow.spawn(expense).await;
    settled.map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))
}

async fn decide(
    State(callbacks): State<Callbacks>,
    Path(token): Path<String>,
    Json(decision): Json<Decision>,
) -> StatusCode {
    match callbacks.succeed(&token, decision).await {
        Ok(()) => StatusCode::NO_CONTENT,
        Err(CallbackError::UnknownToken) => StatusCode::GONE,
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

fn play_the_people(
    origin: &str,
    mut inbox: UnboundedReceiver<Mail>,
) -> Result<(), Box<dyn Error + Send + Sync>> {
    let expenses = format!("{origin}/expenses");
    println!(
        "employee: {}",
        send(&expenses, r#"{"item": "pencil", "cents": 90}"#)?
    );

    let employee =
        std::thread::spawn(move || send(&expenses, r#"{"item": "desk", "cents": 45000}"#));
    let Mail { subject, link } = inbox.blocking_recv().ok_or("no mail came")?;
    println!("manager is asked: {subject}");
    println!(
        "manager approves: {}",
        send(&link, r#"{"approved": true}"#)?
    );
    println!(
        "employee: {}",
        employee.join().expect("sending does not panic")?
    );
    println!(
        "manager tries the link again: {}",
        send(&link, r#"{"approved": false}"#)?
    );
    Ok(())
}

fn send(url: &str, json: &str) -> Result<String, ureq::Error> {
    let config = ureq::Agent::config_builder()
        .proxy(None)
        .http_status_as_error(false);
    let request = config.build().new_agent().post(url);
    let mut response = request.content_type("application/json").send(json)?;
    Ok(format!(
        "[{}] {}",
        response.status(),
        response.body_mut().read_to_string()?
    ))
}
