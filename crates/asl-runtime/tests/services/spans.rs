//! The feature `tracing`.

use std::fmt::{Debug, Write};
use std::sync::{Arc, Mutex};

use asl_runtime::{Builder, Handler, TaskContext, TaskError, Untyped, Value, asl};
use serde_json::json;
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::subscriber::NoSubscriber;
use tracing::{Dispatch, Event};
use tracing_subscriber::layer::{Context, SubscriberExt};
use tracing_subscriber::registry::SpanRef;
use tracing_subscriber::{Layer, Registry};

asl! {
    mod inner = {
        "StartAt": "Call",
        "States": { "Call": { "Type": "Task", "Resource": "call", "End": true } }
    };
}

asl! {
    mod outer = {
        "StartAt": "Both",
        "States": {
            "Both": {
                "Type": "Parallel",
                "Branches": [
                    { "StartAt": "Each", "States": { "Each": {
                        "Type": "Map",
                        "ToleratedFailureCount": 1,
                        "ItemProcessor": {
                            "ProcessorConfig": { "Mode": "DISTRIBUTED", "ExecutionType": "STANDARD" },
                            "StartAt": "Item",
                            "States": { "Item": {
                                "Type": "Task",
                                "Resource": "item",
                                "Retry": [{ "ErrorEquals": ["Busy"] }],
                                "End": true
                            } }
                        },
                        "End": true
                    } } },
                    { "StartAt": "Child", "States": { "Child": {
                        "Type": "Task",
                        "Resource": "arn:aws:states:::states:startExecution.sync",
                        "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:123456789012:stateMachine:inner", "Name": "kid" },
                        "End": true
                    } } }
                ],
                "Next": "Detach"
            },
            "Detach": {
                "Type": "Task",
                "Resource": "arn:aws:states:::states:startExecution",
                "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:123456789012:stateMachine:inner", "Name": "stray" },
                "End": true
            }
        }
    };
    workflow inner = inner;
}

struct Talker;

impl Handler for Talker {
    async fn call(&self, input: Value, cx: TaskContext<'_>) -> Result<Value, TaskError> {
        crate::pass(if cx.state() == "Call" { 9 } else { 1 }).await;
        tracing::info!("working");
        match input.as_str() {
            Some("flaky") if cx.attempt() == 1 => Err(TaskError::new("Busy", "secret cause")),
            Some("broken") => Err(TaskError::new("Broken", "secret cause")),
            _ => Ok("secret output".into()),
        }
    }
}

/// Writes a line for each span that closes and each event, with the spans around it.
#[derive(Clone, Default)]
struct Lines(Arc<Mutex<Vec<String>>>);

/// A span's name or number, and its other fields.
#[derive(Default)]
struct Fields(String, String);

impl tracing::field::Visit for Fields {
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        let value = format!("{value:?}").replace('"', "");
        match field.name() {
            "name" | "number" => self.0 = value,
            "resource" => {}
            name => write!(self.1, " {name}={value}").unwrap(),
        }
    }
}

impl Lines {
    fn add(&self, span: &SpanRef<'_, Registry>, end: &str) {
        let label =
            |span: SpanRef<'_, Registry>| span.extensions().get::<Fields>().unwrap().0.clone();
        let path: Vec<_> = span.scope().from_root().map(label).collect();
        self.0
            .lock()
            .unwrap()
            .push(format!("{}{end}", path.join("/")));
    }
}

impl Layer<Registry> for Lines {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, cx: Context<'_, Registry>) {
        let mut fields = Fields::default();
        attributes.record(&mut fields);
        cx.span(id).unwrap().extensions_mut().insert(fields);
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, cx: Context<'_, Registry>) {
        let span = cx.span(id).unwrap();
        values.record(span.extensions_mut().get_mut::<Fields>().unwrap());
    }

    fn on_event(&self, event: &Event<'_>, cx: Context<'_, Registry>) {
        self.add(&cx.event_span(event).unwrap(), " logs");
    }

    fn on_close(&self, id: Id, cx: Context<'_, Registry>) {
        let span = cx.span(&id).unwrap();
        let fields = span.extensions().get::<Fields>().unwrap().1.clone();
        self.add(&span, &fields);
    }
}

type Options = Builder<outer::Machine, Untyped<Talker>>;

/// The lines of an execution that is dropped after `seconds`, unless it has ended.
async fn lines(options: fn(Options) -> Options, seconds: u64) -> Vec<String> {
    // While it knows of only one subscriber, tracing lets the threads of other tests, which have
    // none, turn a span off for all.
    let _second = Dispatch::new(NoSubscriber::new());
    let lines = Lines::default();
    let _default = tracing::subscriber::set_default(Registry::default().with(lines.clone()));
    let workflow = options(outer::Workflow::builder(Untyped(Talker)))
        .build()
        .unwrap();
    let run = workflow
        .execution()
        .name("run")
        .run(json!(["flaky", "broken"]).into());
    _ = tokio::time::timeout(std::time::Duration::from_secs(seconds), run).await;
    crate::pass(100).await;
    lines.0.lock().unwrap().clone()
}

#[tokio::test(start_paused = true)]
async fn spans_nest_and_close_when_their_work_ends() {
    let mut expected = [
        "run/Both/Each/Item/1 logs",
        "run/Both/Each/Item/1 logs",
        "run/Both/Each/Item/1 outcome=failed error=Busy",
        "run/Both/Each/Item/1 outcome=failed error=Broken",
        "run/Both/Each/Item type=Task index=1 outcome=failed",
        "run/Both/Each/Item/2 logs",
        "run/Both/Each/Item/2 outcome=succeeded",
        "run/Both/Each/Item type=Task index=0 outcome=succeeded",
        "run/Both/Each type=Map index=0 outcome=succeeded",
        "run/Both/Child/1/kid/Call/1 logs",
        "run/Both/Child/1/kid/Call/1 outcome=succeeded",
        "run/Both/Child/1/kid/Call type=Task outcome=succeeded",
        "run/Both/Child/1/kid workflow=inner outcome=succeeded",
        "run/Both/Child/1 outcome=succeeded",
        "run/Both/Child type=Task index=1 outcome=succeeded",
        "run/Both type=Parallel outcome=succeeded",
        "run/Detach/1 outcome=succeeded",
        "run/Detach type=Task outcome=succeeded",
        "run workflow=outer outcome=succeeded",
        "stray/Call/1 logs",
        "stray/Call/1 outcome=succeeded",
        "stray/Call type=Task outcome=succeeded",
        "stray workflow=inner outcome=succeeded",
    ];
    // The first attempts end at the same instant, in no set order.
    expected[..5].sort_unstable();
    for options in [|options| options, Options::spread] {
        let mut lines = lines(options, 50).await;
        lines[..5].sort_unstable();
        assert_eq!(lines, expected);
    }
}

#[tokio::test(start_paused = true)]
async fn payloads_and_causes_come_only_on_request() {
    let lines = lines(Options::trace_payloads, 50).await;
    for expected in [
        "run/Both/Each/Item/1 input=flaky outcome=failed error=Busy cause=secret cause",
        "run/Both/Each/Item type=Task index=0 input=flaky output=secret output outcome=succeeded",
        "stray workflow=inner input={} outcome=succeeded output=secret output",
    ] {
        assert!(lines.iter().any(|line| line == expected), "{lines:#?}");
    }
}

#[tokio::test(start_paused = true)]
async fn dropping_an_execution_closes_its_spans() {
    let lines = lines(|options| options, 5).await;
    let aborted = lines
        .iter()
        .filter(|line| line.ends_with("outcome=aborted"));
    assert_eq!(aborted.count(), 7, "{lines:#?}");
    assert_eq!(lines.last().unwrap(), "run workflow=outer outcome=aborted");
}
