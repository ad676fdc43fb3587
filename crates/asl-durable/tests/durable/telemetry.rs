//! Spans and metrics.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use asl_durable::Launch;
use asl_runtime::{Handler, TaskContext, TaskError, Untyped, Value, asl};
use metrics::{Counter, Gauge, Histogram, Key, KeyName, Metadata, SharedString, Unit};
use tokio::time::sleep;
use tracing::span::{Attributes, Id, Record};
use tracing::subscriber::{DefaultGuard, NoSubscriber};
use tracing::{Dispatch, Event};
use tracing_subscriber::layer::{Context, SubscriberExt};
use tracing_subscriber::registry::SpanRef;
use tracing_subscriber::{Layer, Registry};

use crate::json;
use crate::store::{Site, failure, settle};
use crate::workflows::{Worker, approval, batch, echo};

asl! {
    mod nested = { "StartAt": "Both", "States": {
        "Both": { "Type": "Parallel", "Next": "Done", "Branches": [
            { "StartAt": "Each", "States": { "Each": {
                "Type": "Map", "ToleratedFailureCount": 1, "End": true,
                "ItemProcessor": {
                    "ProcessorConfig": { "Mode": "DISTRIBUTED", "ExecutionType": "STANDARD" },
                    "StartAt": "Item",
                    "States": { "Item": { "Type": "Task", "Resource": "item", "Retry": [{ "ErrorEquals": ["Busy"] }], "End": true } }
                }
            } } },
            { "StartAt": "Slow", "States": { "Slow": { "Type": "Task", "Resource": "slow", "End": true } } }
        ] },
        "Done": { "Type": "Succeed" }
    } };
}

struct Talker;

impl Handler for Talker {
    async fn call(&self, input: Value, cx: TaskContext<'_>) -> Result<Value, TaskError> {
        sleep(Duration::from_secs(if cx.state() == "Slow" {
            9
        } else {
            1
        }))
        .await;
        tracing::info!("working");
        match input.as_str() {
            Some("flaky") if cx.attempt() == 1 => Err(TaskError::new("Busy", "later")),
            Some("broken") => Err(TaskError::new("Broken", "never")),
            _ => Ok("done".into()),
        }
    }
}

/// Has a line for each span that closes and each event, after the names of the spans around it.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<String>>>);

#[derive(Default)]
struct Fields(BTreeMap<&'static str, String>);

impl tracing::field::Visit for Fields {
    fn record_debug(&mut self, field: &tracing::field::Field, value: &dyn Debug) {
        self.0
            .insert(field.name(), format!("{value:?}").replace('"', ""));
    }
}

impl Log {
    /// While it knows of only one subscriber, tracing lets the threads of other tests, which have
    /// none, turn a span off for all. So there is a second.
    fn listen(&self) -> (Dispatch, DefaultGuard) {
        let second = Dispatch::new(NoSubscriber::new());
        (
            second,
            tracing::subscriber::set_default(Registry::default().with(self.clone())),
        )
    }

    fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    fn add(&self, span: Option<&SpanRef<'_, Registry>>, Fields(fields): &Fields) {
        let names = span
            .iter()
            .flat_map(|it| it.scope().from_root())
            .map(|span| {
                let extensions = span.extensions();
                let Fields(fields) = extensions.get().unwrap();
                fields.get("name").or(fields.get("number")).unwrap().clone()
            });
        let rest = fields
            .iter()
            .filter(|(key, _)| !["name", "number"].contains(key));
        let rest: Vec<_> = rest.map(|(_, value)| value.as_str()).collect();
        let path = names.collect::<Vec<_>>().join("/");
        self.0
            .lock()
            .unwrap()
            .push(format!("{path}: {}", rest.join(" ")));
    }
}

impl Layer<Registry> for Log {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, cx: Context<'_, Registry>) {
        cx.span(id)
            .unwrap()
            .extensions_mut()
            .insert(Fields::default());
        self.on_record(id, &Record::new(attributes.values()), cx);
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, cx: Context<'_, Registry>) {
        values.record(
            cx.span(id)
                .unwrap()
                .extensions_mut()
                .get_mut::<Fields>()
                .unwrap(),
        );
    }

    fn on_event(&self, event: &Event<'_>, cx: Context<'_, Registry>) {
        let mut fields = Fields::default();
        event.record(&mut fields);
        self.add(cx.event_span(event).as_ref(), &fields);
    }

    fn on_close(&self, id: Id, cx: Context<'_, Registry>) {
        let fields = cx
            .span(&id)
            .unwrap()
            .extensions()
            .get::<Fields>()
            .unwrap()
            .0
            .clone();
        self.add(cx.span(&id).as_ref(), &Fields(fields));
    }
}

#[tokio::test(start_paused = true)]
async fn a_durable_execution_has_the_spans_of_an_embedded_one() {
    let log = Log::default();
    let _listening = log.listen();
    let workflow = nested::Workflow::builder(Untyped(Talker)).trace_payloads();
    let (workflow, input) = (workflow.build().unwrap(), json(r#"["flaky", "broken"]"#));
    workflow
        .execution()
        .name("a")
        .run(input.clone())
        .await
        .unwrap();
    let mut embedded = log.take();
    embedded.sort();
    assert_eq!(embedded.len(), 15);
    for always_reloads in [false, true] {
        let site = Site::new();
        let store = site.store().serve(&workflow).always_reload(always_reloads);
        let store = store.open().await.unwrap();
        let execution = store
            .start(Launch::new(&workflow, "a", input.clone()))
            .await;
        execution.unwrap().result().await.unwrap();
        let mut durable = log.take();
        durable.sort();
        // The output has the ARN of the Map's run, which is random.
        let is_same = |(a, b): (&String, &String)| a == b || a.contains("Arn") && b.contains("Arn");
        assert!(
            durable.len() == 15 && durable.iter().zip(&embedded).all(is_same),
            "{durable:#?} {embedded:#?}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn spans_close_when_an_execution_is_parked_and_a_replay_repeats_none() {
    let (log, site, worker) = (Log::default(), Site::new(), Worker::default());
    let _listening = log.listen();
    let workflow = approval::Workflow::with_handler(worker.clone());
    let store = site.store().serve(&workflow).open().await.unwrap();
    store
        .start(Launch::new(&workflow, "a", json("{}")))
        .await
        .unwrap();
    settle().await;
    let ask = "arn:aws:states:::sqs:sendMessage.waitForTaskToken";
    assert_eq!(
        log.take(),
        [
            "a/Prepare/1: succeeded work",
            "a/Prepare: succeeded Task",
            &format!("a/Ask/1: suspended {ask}"),
            "a/Ask: suspended Task",
            "a: suspended approval",
        ]
    );
    workflow
        .callbacks()
        .succeed(&worker.token(), 1)
        .await
        .unwrap();
    assert_eq!(
        log.take(),
        [
            &format!("a/Ask/1: succeeded {ask}"),
            "a/Ask: succeeded Task",
            "a/Cool: suspended Wait",
            "a: suspended approval",
        ]
    );
    store.shutdown(Duration::ZERO).await;

    let store = site.store().open().await.unwrap();
    assert_eq!(log.take(), [format!(": {}", store.unserved()[0])]);
}

#[tokio::test(start_paused = true)]
async fn a_handler_that_is_called_again_runs_in_its_states_span() {
    let (log, site) = (Log::default(), Site::new());
    let _listening = log.listen();
    let workflow = nested::Workflow::with_handler(Talker);
    let store = site.store().serve(&workflow).open().await.unwrap();
    store
        .start(Launch::new(&workflow, "a", json("[1]")))
        .await
        .unwrap();
    store.shutdown(Duration::ZERO).await;
    let store = site.store().serve(&workflow).open().await.unwrap();
    store.handle(&workflow, "a").result().await.unwrap();
    let mut lines = log.take();
    lines.retain(|line| line.ends_with("working"));
    assert_eq!(lines, ["a/Both/Each: working", "a/Both/Slow/1: working"]);
}

/// The values that each metric was given, by its name and labels.
#[derive(Clone, Default)]
struct Values(Arc<Mutex<BTreeMap<String, Vec<f64>>>>);

struct Series(Values, String);

impl Values {
    fn series(&self, key: &Key) -> Arc<Series> {
        let words = [key.name()]
            .into_iter()
            .chain(key.labels().map(metrics::Label::value));
        Arc::new(Series(self.clone(), words.collect::<Vec<_>>().join(" ")))
    }
}

impl metrics::Recorder for Values {
    fn describe_counter(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_gauge(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_histogram(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}

    fn register_counter(&self, key: &Key, _: &Metadata<'_>) -> Counter {
        Counter::from_arc(self.series(key))
    }

    fn register_gauge(&self, key: &Key, _: &Metadata<'_>) -> Gauge {
        Gauge::from_arc(self.series(key))
    }

    fn register_histogram(&self, key: &Key, _: &Metadata<'_>) -> Histogram {
        Histogram::from_arc(self.series(key))
    }
}

impl metrics::HistogramFn for Series {
    fn record(&self, value: f64) {
        let Self(Values(all), name) = self;
        all.lock()
            .unwrap()
            .entry(name.clone())
            .or_default()
            .push(value);
    }
}

impl metrics::CounterFn for Series {
    fn increment(&self, value: u64) {
        metrics::HistogramFn::record(self, u32::try_from(value).unwrap().into());
    }

    fn absolute(&self, _: u64) {
        unreachable!();
    }
}

impl metrics::GaugeFn for Series {
    fn set(&self, value: f64) {
        metrics::HistogramFn::record(self, value);
    }

    fn increment(&self, _: f64) {
        unreachable!();
    }

    fn decrement(&self, _: f64) {
        unreachable!();
    }
}

#[tokio::test(start_paused = true)]
async fn metrics_count_and_time_executions_attempts_timers_and_commits() {
    let (values, site, worker) = (Values::default(), Site::new(), Worker::default());
    let _recording = metrics::set_default_local_recorder(&values);
    let failing = batch::Workflow::with_handler(worker.clone());
    let slow = echo::Workflow::with_handler(worker.clone());
    let open = async || {
        site.store()
            .serve(&failing)
            .serve(&slow)
            .open()
            .await
            .unwrap()
    };
    let store = open().await;
    let launch = Launch::new(&failing, "a", json(r#"[{"n": 0, "broken": true}]"#));
    store.start(launch).await.unwrap();
    settle().await;
    // The retry is due after one second, and the outage lasts four.
    store.shutdown(Duration::ZERO).await;
    sleep(Duration::from_millis(3999)).await;
    let store = open().await;
    let execution = store.handle(&failing, "a");
    failure(execution.result().await);
    worker.repair();
    execution.redrive().await.unwrap();
    execution.result().await.unwrap();
    let [late, stopped] =
        ["late", "stopped"].map(|it| Launch::new(&slow, it, json(r#"{"sleep": 99}"#)));
    let (late, stopped) = (
        store.start(late).await.unwrap(),
        store.start(stopped).await.unwrap(),
    );
    sleep(Duration::from_secs(7)).await;
    stopped.stop("Enough", "").await.unwrap();
    failure(late.result().await);

    let values = values.0.lock().unwrap();
    for (series, expected) in [
        ("asl_executions_started_total batch", &[1.0][..]),
        ("asl_executions_redriven_total batch", &[1.0]),
        ("asl_executions_ended_total batch SUCCEEDED", &[1.0]),
        ("asl_execution_duration_seconds batch FAILED", &[4.0]),
        ("asl_execution_duration_seconds echo ABORTED", &[7.0]),
        ("asl_attempts_total batch fragile failed", &[1.0, 1.0]),
        ("asl_attempts_total batch fragile succeeded", &[1.0]),
        ("asl_attempt_duration_seconds echo work aborted", &[7.0]),
        ("asl_attempt_duration_seconds echo work timed out", &[60.0]),
        ("asl_timer_lateness_seconds batch", &[3.0]),
    ] {
        assert_eq!(
            values.get(series).map(Vec::as_slice),
            Some(expected),
            "{series} in {values:#?}"
        );
    }
    assert_eq!(values["asl_executions_running echo"].last(), Some(&0.0));
    assert!(
        values["asl_executions_running echo"]
            .iter()
            .any(|&it| it > 0.0)
    );
    assert!(values["asl_commit_duration_seconds"].len() > 10);
}
