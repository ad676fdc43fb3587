//! From format 1 to the present one: reading it as it is, migrating it, and keeping the release out.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use asl_durable::{Client, Error, ExecutionStatus, Filter, HistoryFilter, Store};
use asl_runtime::Value;
use rusqlite::Connection;

use super::fixture;
use super::store::{assert_ends_as_in_the_release, open, released};
use super::workflows::Service;
use crate::Random;
use crate::store::{Site, settle};

fn format(path: &Path) -> i64 {
    let file = Connection::open(path).unwrap();
    (file.query_row("PRAGMA user_version", [], |row| row.get(0))).unwrap()
}

/// All that a client tells of the file, in both orders and with each filter.
async fn survey(client: &Client) -> Vec<String> {
    let mut lines = Vec::new();
    for found in client.list(Filter::default()).await.unwrap().executions {
        let history = client.history(&found.id, HistoryFilter::default().newest_first());
        lines.push(format!("{:?}", history.await.unwrap()));
        lines.push(format!("{:?}", client.describe(&found.id).await.unwrap()));
    }
    let all = || Filter::default().without_payloads();
    for filter in [
        all().by_last_change(),
        all().workflow("steps").status(ExecutionStatus::Running),
        all().state("Work"),
        all().parent("family.awaiting"),
    ] {
        let page = client.list(filter.clone()).await.unwrap();
        assert!(!page.executions.is_empty(), "{filter:?}");
        lines.push(format!("{page:?}"));
    }
    let mut counts: Vec<_> = (client.counts().await.unwrap().iter())
        .map(|it| format!("{it:?}"))
        .collect();
    counts.sort();
    lines.extend(counts);
    lines.push(format!("{:?}", client.definitions().await.unwrap()));
    lines.push(format!("{:?}", client.unserved().await.unwrap()));
    lines
}

#[tokio::test]
async fn a_read_only_client_sees_format_1_as_it_is_after_the_migration() {
    let site = released();
    let client = Client::open_read_only(site.path()).await.unwrap();
    let before = survey(&client).await;
    assert!(fs::read(site.path()).unwrap() == fs::read(fixture("store.db")).unwrap());

    let file = Connection::open(site.path()).unwrap();
    let query = "SELECT json_group_array(json(event)) FROM events JOIN executions ON key = execution WHERE executions.id = 'fork.failed'";
    let written: String = file.query_row(query, [], |row| row.get(0)).unwrap();
    let history = client
        .history("fork.failed", HistoryFilter::default())
        .await;
    let history: Value = history.unwrap().into_iter().map(|it| it.event).collect();
    assert_eq!(history.to_string(), written);

    site.store().open().await.unwrap();
    assert_eq!(format(&site.path()), 2);
    assert_eq!(survey(&client).await, before);
}

#[tokio::test]
async fn a_client_migrates_for_a_change_unless_the_release_serves_the_file() {
    let site = released();
    let locks = site.path().with_extension("db-locks");
    fs::create_dir(&locks).unwrap();
    let lock = File::create(locks.join("steps-0")).unwrap();
    lock.lock().unwrap();
    let client = Client::open(site.path()).await.unwrap();
    let refusal = client.stop("steps.waiting", None, None).await;
    assert!(matches!(refusal, Err(Error::Refused(text)) if text.contains("earlier release")));
    assert_eq!(format(&site.path()), 1);
    lock.unlock().unwrap();
    client.stop("steps.waiting", None, None).await.unwrap();
    assert_eq!(format(&site.path()), 2);
    let stopped = client.describe("steps.waiting").await.unwrap();
    assert_eq!(stopped.status, ExecutionStatus::Aborted);
}

#[tokio::test(start_paused = true)]
async fn tokens_of_format_1_are_known_once_a_process_has_served_them() {
    let site = released();
    let tokens = fs::read_to_string(fixture("tokens.txt")).unwrap();
    let is_asking = |it: &&str| asl_durable::engine::execution_of(it).unwrap() == "steps.asking";
    let token = tokens.lines().find(is_asking).unwrap();
    let client = site.store().open().await.unwrap().client();
    let refusal = client.callbacks().heartbeat(token).await.unwrap_err();
    assert!(refusal.to_string().contains("not known until"), "{refusal}");

    let store = open(site.store(), &Service::default()).await;
    while client
        .describe("steps.asking")
        .await
        .unwrap()
        .tokens
        .is_empty()
    {
        settle().await;
    }
    store.shutdown(Duration::ZERO).await;
    client.callbacks().succeed(token, 1).await.unwrap();
}

#[tokio::test]
async fn a_migrated_file_has_the_schema_of_a_new_one_and_checksums() {
    let [migrated, new] = [released(), Site::new()];
    let mut schemas = Vec::new();
    for site in [&migrated, &new] {
        site.store()
            .open()
            .await
            .unwrap()
            .shutdown(Duration::ZERO)
            .await;
        let query = "SELECT json_group_array(line) FROM (
            SELECT json_array(s.name, c.name, c.type, c.\"notnull\", c.pk) AS line
            FROM sqlite_schema AS s LEFT JOIN pragma_table_info(s.name) AS c
            WHERE s.name NOT LIKE 'sqlite_s%' ORDER BY s.name, c.cid)";
        let file = Connection::open(site.path()).unwrap();
        schemas.push(
            file.query_row(query, [], |row| row.get::<_, String>(0))
                .unwrap(),
        );
    }
    assert_eq!(schemas[0], schemas[1]);
    let query = "SELECT count(*) FROM (SELECT checksum FROM journal UNION ALL SELECT checksum FROM inbox) WHERE checksum IS NULL";
    let file = Connection::open(migrated.path()).unwrap();
    assert_eq!(file.query_row(query, [], |row| row.get(0)), Ok(0));
}

/// These are the release's own statements. Each of its transactions that writes has one of the first
/// five, since it must find an execution before it can change one.
#[tokio::test]
async fn a_connection_of_the_release_cannot_write_after_the_migration() {
    let statements = [
        "SELECT key, root, stopped IS NULL, wake IS -1 FROM executions WHERE id = ?",
        "SELECT key, wake FROM executions WHERE root = ? AND wake BETWEEN 0 AND ? ORDER BY wake LIMIT ?",
        "UPDATE executions SET wake = 0 WHERE root = ? AND wake = ?",
        "DELETE FROM executions WHERE key IN (SELECT key FROM executions WHERE stopped <= ? LIMIT ?) RETURNING key",
        "INSERT INTO executions (id, root, status, started, wake, parent, parent_effect, launch) VALUES (?, ?, 'RUNNING', ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        "UPDATE executions SET wake = ? WHERE key = ? AND stopped IS NULL",
        "INSERT INTO journal VALUES (?, ?, ?, ?)",
        "INSERT INTO events VALUES (?, ?, ?)",
        "INSERT INTO inbox VALUES (NULL, ?, ?, ?)",
    ];
    let site = released();
    let release = Connection::open(site.path()).unwrap();
    let prepared = statements.map(|text| release.prepare(text).unwrap());
    site.store().open().await.unwrap();
    for (mut statement, text) in prepared.into_iter().zip(statements) {
        let params = rusqlite::params_from_iter(vec![1; statement.parameter_count()]);
        let error = statement.query(params).unwrap().next().unwrap_err();
        assert!(error.to_string().contains("column"), "{text}: {error}");
    }
}

#[tokio::test]
async fn a_store_stops_writing_once_a_newer_release_has_migrated_the_file() {
    let site = released();
    let client = site.store().open().await.unwrap().client();
    let newer = Connection::open(site.path()).unwrap();
    newer.execute_batch("PRAGMA user_version = 3").unwrap();
    let refusal = client.stop("steps.waiting", None, None).await;
    assert!(matches!(refusal, Err(Error::Format(text)) if text.contains("newer release")));
}

#[tokio::test]
#[ignore = "the process that the next test kills"]
async fn victim() {
    if let Some(path) = std::env::var_os("VICTIM_FILE") {
        println!("\nready");
        Store::builder(path).open().await.unwrap();
        println!("migrated");
    }
}

/// Starts a migration in another process, and kills that after `delay`. Gives the time until then.
fn migrate(path: &Path, delay: Option<Duration>) -> Duration {
    let mut victim = Command::new(std::env::current_exe().unwrap())
        .args([
            "--exact",
            "release::migration::victim",
            "--ignored",
            "--nocapture",
        ])
        .env("VICTIM_FILE", path)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut output = BufReader::new(victim.stdout.take().unwrap()).lines();
    assert!(output.any(|line| line.unwrap() == "ready"));
    let began = Instant::now();
    match delay {
        Some(delay) => std::thread::sleep(delay),
        None => assert!(output.any(|line| line.unwrap() == "migrated")),
    }
    let elapsed = began.elapsed();
    victim.kill().unwrap();
    assert_ne!(
        victim.wait().unwrap().code(),
        Some(101),
        "the victim panicked"
    );
    elapsed
}

#[tokio::test(start_paused = true)]
async fn a_migration_that_is_killed_leaves_one_format_or_the_other() {
    // Copies of one execution make the migration outgrow SQLite's cache, and so write to the log
    // long before it commits.
    let ballast = "WITH RECURSIVE copy (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy LIMIT 1500)
        INSERT INTO executions (id, root, status, started, stopped, ending, launch)
        SELECT 'query.copy-' || n, root, status, started, stopped, ending, launch || printf('%3000s', '')
        FROM copy, executions WHERE id = 'query.succeeded'";
    let padded = released();
    Connection::open(padded.path())
        .unwrap()
        .execute_batch(ballast)
        .unwrap();
    let (mut random, mut interrupted) = (Random(2), Vec::new());
    for round in 0.. {
        assert!(round < 200, "the kills missed the migration");
        let [whole, site] = [Site::new(), Site::new()];
        for copy in [&whole, &site] {
            fs::copy(padded.path(), copy.path()).unwrap();
        }
        // It is timed in each round, since the load of the machine varies.
        let share = u32::try_from(random.below(100)).unwrap();
        migrate(
            &site.path(),
            Some(migrate(&whole.path(), None) * share / 100),
        );
        let log = site.path().with_extension("db-wal");
        let has_written = log.metadata().is_ok_and(|log| log.len() > 0);
        let file = Connection::open(site.path()).unwrap();
        let query = "SELECT integrity_check, (SELECT count(*) FROM executions WHERE id LIKE '%.copy-%') FROM pragma_integrity_check";
        assert_eq!(
            file.query_row(query, [], |row| row.try_into()),
            Ok(("ok".to_owned(), 1500))
        );
        if format(&site.path()) == 1 && has_written {
            interrupted.push(site);
        }
        if round >= 7 && interrupted.len() >= 2 {
            break;
        }
    }
    let site = Site::new();
    let file = Connection::open(interrupted[0].path()).unwrap();
    file.execute_batch("DELETE FROM executions WHERE id LIKE '%.copy-%'; UPDATE sqlite_sequence SET seq = seq - 1500").unwrap();
    drop(file);
    fs::copy(interrupted[0].path(), site.path()).unwrap();
    assert_ends_as_in_the_release(site, &fixture("")).await;
}
