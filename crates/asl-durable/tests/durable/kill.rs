//! A real process, killed again and again.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use asl_durable::{Launch, Store};
use asl_runtime::{Callbacks, Event, EventKind, Handler, TaskContext, TaskError, Untyped, Value};

use crate::workflows::mixed;
use crate::{Random, json};

const KILLS: usize = 200;

/// The world outside the store: a log that outlives the process, and whoever answers tokens.
#[derive(Clone)]
struct World {
    log: Arc<File>,
    callbacks: Callbacks,
}

impl World {
    fn note(&self, kind: &str, subject: &str) {
        // One write, so that a kill leaves no half line.
        (&*self.log)
            .write_all(format!("{kind} {subject}\n").as_bytes())
            .unwrap();
    }

    async fn answer(self, token: String) {
        if self.callbacks.succeed(&token, "yes").await.is_ok() {
            self.note("answered", &token);
        }
    }
}

impl Handler for World {
    async fn call(&self, input: Value, cx: TaskContext<'_>) -> Result<Value, TaskError> {
        let call = format!("{}#{}", cx.idempotency_key(), cx.attempt());
        self.note("called", &call);
        if let Some(token) = cx.task_token() {
            self.note("token", token);
            cx.defer_to_callback();
            tokio::spawn(self.clone().answer(token.to_owned()));
        }
        tokio::time::sleep(Duration::from_millis(3)).await;
        match cx.resource() {
            "flaky" if cx.attempt() == 1 => Err(TaskError::new("Flaky", call)),
            _ => Ok(input),
        }
    }
}

fn lines(folder: &Path, kind: &str) -> Vec<String> {
    let log = fs::read_to_string(folder.join("log")).unwrap_or_default();
    log.lines()
        .filter_map(|line| Some(line.strip_prefix(kind)?.trim().to_owned()))
        .collect()
}

/// Starts the first `executions`, and runs them to their ends.
async fn work(folder: &Path, executions: usize) {
    let log = Arc::new(
        File::options()
            .append(true)
            .create(true)
            .open(folder.join("log"))
            .unwrap(),
    );
    let world = World {
        log,
        callbacks: Callbacks::new(),
    };
    let observer = world.clone();
    let workflow = mixed::Workflow::builder(Untyped(world.clone()))
        .callbacks(world.callbacks.clone())
        .observer(move |event: &Event| {
            if event.kind() == EventKind::StateExited && std::env::var_os("VICTIM_FOLDER").is_some()
            {
                println!("progress");
            }
            if event.kind() == EventKind::StateEntered
                || event.kind() == EventKind::ExecutionStarted
            {
                observer.note(
                    "heard",
                    &format!("{}/{}", event.execution_name(), event.id()),
                );
            }
        })
        .build()
        .unwrap();
    let (started, answered) = (lines(folder, "started"), lines(folder, "answered"));
    let tokens = lines(folder, "token");
    println!("\nready");
    let store = Store::builder(folder.join("store.db"))
        .serve(&workflow)
        .open()
        .await
        .unwrap();
    // What was acknowledged is never sent again, so the store must have kept it.
    for token in tokens.into_iter().filter(|token| !answered.contains(token)) {
        tokio::spawn(world.clone().answer(token));
    }
    for n in (0..executions).filter(|n| !started.contains(&n.to_string())) {
        let input = json(&format!(r#"{{"n": {n}, "items": [1, 2, 3, 4, 5, {n}]}}"#));
        store
            .start(Launch::new(&workflow, n.to_string(), input))
            .await
            .unwrap();
        world.note("started", &n.to_string());
    }
    for n in 0..executions {
        let output = store
            .handle(&workflow, &n.to_string())
            .result()
            .await
            .unwrap();
        assert_eq!(
            output,
            json(&format!(r#"[{n}, [1, 2, 3, 4, 5, {n}], "yes", {n}]"#))
        );
    }
    store.shutdown(Duration::ZERO).await;
}

/// The calls whose outcomes the file holds, read from a copy so that the next process has to
/// recover the original.
fn recorded(folder: &Path) -> Vec<String> {
    let copy = tempfile::tempdir().unwrap();
    for name in ["store.db", "store.db-wal"] {
        _ = fs::copy(folder.join(name), copy.path().join(name));
    }
    let file = rusqlite::Connection::open(copy.path().join("store.db")).unwrap();
    let query = "SELECT id, entry ->> 1 FROM journal JOIN executions ON key = execution WHERE number > 0 AND entry ->> 0 = 'task'";
    // The first kills may come before there are tables.
    let Ok(mut query) = file.prepare(query) else {
        return Vec::new();
    };
    let rows = query
        .query_map([], |row| <(String, String)>::try_from(row))
        .unwrap();
    rows.map(|row| {
        let (id, task) = row.unwrap();
        let position = &task["task-".len()..];
        let (visit, retries) = position.split_once('r').unwrap_or((position, "0"));
        format!(
            "{}/{visit}#{}",
            id.replace('.', "/"),
            retries.parse::<u32>().unwrap() + 1
        )
    })
    .collect()
}

#[tokio::test]
#[ignore = "the process that the next test kills"]
async fn victim() {
    if let (Some(folder), Ok(executions)) = (
        std::env::var_os("VICTIM_FOLDER"),
        std::env::var("VICTIM_EXECUTIONS"),
    ) {
        work(&PathBuf::from(folder), executions.parse().unwrap()).await;
    }
}

#[tokio::test]
async fn executions_survive_two_hundred_kills() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), Random(7));
    let folder = folder.path();
    let (mut on_disk, mut checked) = (HashSet::new(), 0);
    let mut check_new_calls = |on_disk: &HashSet<String>| {
        let calls = lines(folder, "called");
        for call in &calls[checked..] {
            let (key, attempt) = call.split_once('#').unwrap();
            let without_state = format!("{}#{attempt}", key.rsplit_once('/').unwrap().0);
            assert!(
                !on_disk.contains(&without_state),
                "{call} ran again after it was recorded"
            );
        }
        checked = calls.len();
    };
    for round in 0..KILLS {
        let mut victim = Command::new(std::env::current_exe().unwrap())
            .args(["--exact", "kill::victim", "--ignored", "--nocapture"])
            .env("VICTIM_FOLDER", folder)
            .env("VICTIM_EXECUTIONS", (round + 1).to_string())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut output = BufReader::new(victim.stdout.take().unwrap()).lines();
        assert!(output.any(|line| line.unwrap() == "ready"));
        // Counting progress spreads the kills over the work, however fast the machine is.
        output
            .by_ref()
            .take(random.below(6).saturating_sub(1))
            .for_each(drop);
        std::thread::sleep(Duration::from_micros(random.below(12_000) as u64));
        victim.kill().unwrap();
        assert_ne!(
            victim.wait().unwrap().code(),
            Some(101),
            "the victim panicked"
        );
        check_new_calls(&on_disk);
        on_disk.extend(recorded(folder));
    }
    let finish = work(folder, KILLS);
    tokio::time::timeout(Duration::from_mins(2), finish)
        .await
        .expect("every execution ends");
    check_new_calls(&on_disk);

    let (calls, heard) = (lines(folder, "called"), lines(folder, "heard"));
    let distinct = |lines: &[String]| lines.iter().collect::<HashSet<_>>().len();
    assert_eq!(distinct(&calls), KILLS * 13);
    assert_eq!(distinct(&heard), heard.len(), "an event was heard twice");
    assert!(
        calls.len() > distinct(&calls) && on_disk.len() > KILLS,
        "the kills missed the work"
    );
    println!(
        "{} calls, {} repeated, {} seen recorded",
        calls.len(),
        calls.len() - distinct(&calls),
        on_disk.len()
    );
}
