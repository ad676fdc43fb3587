//! Damage to one execution is reported under its id, leaves it stoppable, and spares the others.

use std::time::Duration;

use asl_durable::{Error, ExecutionStatus, Filter, Launch, Store};
use asl_runtime::{CallbackError, Untyped};
use rusqlite::Connection;

use crate::json;
use crate::store::{Site, failure, settle};
use crate::workflows::{Worker, approval};

const NOT_UTF8: &str = "CAST(x'5bff5d' AS TEXT)";

/// Two executions that wait for their tokens. The one named `hurt` has the key 1.
struct Pair {
    site: Site,
    workflow: approval::Workflow<Untyped<Worker>>,
    tokens: Vec<String>,
}

impl Pair {
    async fn damaged_by(statements: &str) -> Self {
        let worker = Worker::default();
        let mut pair = Self {
            site: Site::new(),
            workflow: approval::Workflow::with_handler(worker.clone()),
            tokens: Vec::new(),
        };
        let store = pair.open().await;
        for name in ["hurt", "sound"] {
            let launch = Launch::new(&pair.workflow, name, json("{}"));
            store.start(launch).await.unwrap();
            settle().await;
            pair.tokens.push(worker.token());
        }
        store.shutdown(Duration::ZERO).await;
        pair.file().execute_batch(statements).unwrap();
        pair
    }

    async fn open(&self) -> Store {
        let store = self
            .site
            .store()
            .serve(&self.workflow)
            .open()
            .await
            .unwrap();
        // Its first transaction takes the lock.
        _ = store.handle_by_id("none").describe().await;
        store
    }

    fn file(&self) -> Connection {
        Connection::open(self.site.path()).unwrap()
    }

    async fn finish_the_sound_one(&self, store: &Store) {
        self.workflow
            .callbacks()
            .succeed(&self.tokens[1], 1)
            .await
            .unwrap();
        store.handle_by_id("approval.sound").result().await.unwrap();
    }
}

#[track_caller]
fn assert_reported<T: std::fmt::Debug>(result: &Result<T, Error>) {
    assert!(
        matches!(result, Err(Error::Format(text)) if text.contains("`approval.hurt`")),
        "{result:?}"
    );
}

async fn check(statements: &str) {
    let pair = Pair::damaged_by(statements).await;
    let store = pair.open().await;
    let hurt = store.handle_by_id("approval.hurt");
    assert_reported(
        &tokio::time::timeout(Duration::from_secs(1), hurt.result())
            .await
            .unwrap(),
    );
    let answer = pair.workflow.callbacks().succeed(&pair.tokens[0], 1).await;
    assert!(
        matches!(answer, Err(CallbackError::Engine(_))),
        "{answer:?}"
    );
    pair.finish_the_sound_one(&store).await;
    assert_reported(&hurt.describe().await.unwrap().fault.map_or(Ok(()), Err));
    let page = store.list(Filter::default()).await.unwrap();
    assert!(page[0].fault.is_some() && page[1].fault.is_none());
    hurt.stop("Damaged", "").await.unwrap();
    assert_eq!(failure(hurt.result().await).name(), Some("Damaged"));
}

#[tokio::test(start_paused = true)]
async fn a_journal_entry_that_is_not_utf8() {
    for number in [0, 1] {
        check(&format!(
            "UPDATE journal SET entry = {NOT_UTF8} WHERE execution = 1 AND number = {number};
             UPDATE executions SET due = 0 WHERE key = 1"
        ))
        .await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_changed_digit_in_an_entry_or_its_time() {
    for change in [
        "entry = replace(entry, 'task-1', 'task-7')",
        "time = time + 1",
    ] {
        check(&format!("UPDATE journal SET {change} WHERE execution = 1")).await;
    }
    check("INSERT INTO inbox VALUES (NULL, 1, 0, '[\"heartbeat\", \"7\"]', 7)").await;
}

#[tokio::test(start_paused = true)]
async fn entries_in_another_order() {
    let pair = Pair::damaged_by(
        "UPDATE journal SET number = -number WHERE execution = 1;
         UPDATE journal SET number = 3 + number WHERE execution = 1 AND number < 0",
    )
    .await;
    let hurt = pair.open().await.handle_by_id("approval.hurt");
    let error = hurt.result().await.unwrap_err();
    assert!(error.to_string().contains("checksum"), "{error}");
}

#[tokio::test(start_paused = true)]
async fn missing_journal_entries() {
    for numbers in ["0, 1, 2", "0", "1", "1, 2"] {
        check(&format!(
            "DELETE FROM journal WHERE execution = 1 AND number IN ({numbers})"
        ))
        .await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_gap_in_the_numbers_of_journal_entries() {
    check("UPDATE journal SET number = 3 WHERE execution = 1 AND number = 2").await;
}

#[tokio::test(start_paused = true)]
async fn an_inbox_entry_that_cannot_be_read() {
    for entry in ["'[\"answer\", '", NOT_UTF8] {
        check(&format!(
            "INSERT INTO inbox VALUES (NULL, 1, 0, {entry}, NULL)"
        ))
        .await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_damaged_callback_is_kept_until_it_is_repaired() {
    let pair = Pair::damaged_by("INSERT INTO inbox VALUES (NULL, 1, 0, 'garbled', NULL)").await;
    pair.open().await.shutdown(Duration::ZERO).await;
    let answer = format!(r#"["answer", "{}", {{"output": "yes"}}]"#, pair.tokens[0]);
    assert_eq!(
        pair.file().execute("UPDATE inbox SET entry = ?", [answer]),
        Ok(1)
    );
    let hurt = pair.open().await.handle_by_id("approval.hurt");
    assert_eq!(hurt.result().await.unwrap()["answer"], "yes");
}

#[tokio::test(start_paused = true)]
async fn another_process_can_stop_a_damaged_execution() {
    // The process that holds the lock has noticed the damage, or has not.
    for wake in ["0", "due"] {
        let pair = Pair::damaged_by(&format!(
            "UPDATE journal SET entry = '[' WHERE execution = 1;
             UPDATE executions SET due = {wake} WHERE key = 1"
        ))
        .await;
        let (holder, other) = (pair.open().await, pair.open().await);
        let hurt = other.handle_by_id("approval.hurt");
        hurt.stop("Damaged", "").await.unwrap();
        let result = holder.handle_by_id("approval.hurt").result().await;
        assert_eq!(failure(result).name(), Some("Damaged"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_damaged_row_leaves_the_rest_of_a_list() {
    for change in [
        "launch = '{'".to_owned(),
        format!("launch = {NOT_UTF8}"),
        "redrives = -1".to_owned(),
        format!("ending = {NOT_UTF8}, ended = 1, status = 'FAILED'"),
        "ended = 1, status = 'FAILED'".to_owned(),
    ] {
        let pair = Pair::damaged_by(&format!("UPDATE executions SET {change} WHERE key = 1")).await;
        let store = pair.open().await;
        let page = store.list(Filter::default()).await.unwrap();
        let names: Vec<_> = page.iter().map(|found| found.name.as_str()).collect();
        assert_eq!(names, ["hurt", "sound"]);
        assert_reported(&page[0].fault.clone().map_or(Ok(()), Err));
        assert!(page[1].fault.is_none());
        let hurt = store.handle_by_id("approval.hurt");
        assert_reported(&hurt.describe().await);
        if page[0].status == ExecutionStatus::Failed {
            assert_reported(&hurt.result().await);
        }
        pair.finish_the_sound_one(&store).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_damaged_event_names_its_execution() {
    let damage = format!("UPDATE events SET event = {NOT_UTF8} WHERE execution = 1 AND id < 5");
    let pair = Pair::damaged_by(&damage).await;
    let hurt = pair.open().await.handle_by_id("approval.hurt");
    assert_reported(&hurt.history().await);
    assert_eq!(hurt.history_after(4, 1).await.unwrap()[0]["id"], 5);
}

#[tokio::test(start_paused = true)]
async fn no_value_in_any_column_affects_another_execution_or_a_stop() {
    let numbers = ["-9223372036854775807", "2", "9223372036854775807"];
    let texts = ["''", NOT_UTF8];
    for (table, columns, values) in [
        (
            "executions",
            "definition started redriven due redrives started_by parent",
            &numbers[..],
        ),
        (
            "executions",
            "root status state parent_effect ending launch",
            &texts,
        ),
        ("journal", "time", &numbers),
        ("journal", "time", &["NULL"]),
        ("journal", "entry", &texts),
        ("journal", "checksum", &numbers),
        ("waits", "due is_closing", &numbers),
        ("waits", "state position", &texts),
        ("events", "first_kept", &numbers),
        ("events", "event", &texts),
        ("events", "id", &["id - 1000", "id + 1000"]),
    ] {
        let owner = if table == "executions" {
            "key"
        } else {
            "execution"
        };
        for (column, value) in columns
            .split(' ')
            .flat_map(|column| values.iter().map(move |value| (column, value)))
        {
            let damage = format!("UPDATE {table} SET {column} = {value} WHERE {owner} = 1");
            println!("{damage}");
            let pair = Pair::damaged_by(&damage).await;
            let store = pair.open().await;
            _ = pair.workflow.callbacks().heartbeat(&pair.tokens[0]).await;
            pair.finish_the_sound_one(&store).await;
            assert_eq!(store.list(Filter::default()).await.unwrap().len(), 2);
            let hurt = store.handle_by_id("approval.hurt");
            hurt.stop("Damaged", "").await.unwrap();
            failure(hurt.result().await);
        }
    }
}
