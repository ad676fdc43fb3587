//! Stops, redrives and moves that follow each other before any process has run the execution.

use std::time::Duration;

use asl_durable::{Client, Launch, Move, Store};
use tokio::time::{Instant, sleep};

use super::{Clerk, assert_refused, details};
use crate::store::Site;

macro_rules! version {
    ($module:ident, $timeout:tt) => {
        mod $module {
            asl_runtime::asl! {
                pub mod nap = { "StartAt": "Sleep", "TimeoutSeconds": $timeout, "States": {
                    "Sleep": { "Type": "Wait", "Seconds": 1000, "Next": "Doze" },
                    "Doze": { "Type": "Wait", "Seconds": 100, "End": true }
                } };
            }
        }
    };
}

version!(old, 9000);
version!(new, 2000);

const ID: &str = "nap.a";

async fn start_old(site: &Site) -> Store {
    let workflow = old::nap::Workflow::with_handler(Clerk::default());
    let store = site.store().serve(&workflow).open().await.unwrap();
    let launch = Launch::new(&workflow, "a", "in".into());
    store.start(launch).await.unwrap();
    store
}

async fn serve_new(site: &Site) -> Store {
    let workflow = new::nap::Workflow::with_handler(Clerk::default());
    site.store().serve(&workflow).open().await.unwrap()
}

/// A client of a file in which the new definition is current, and that nothing serves.
async fn unserved(site: &Site, old: Store) -> Client {
    old.shutdown(Duration::ZERO).await;
    serve_new(site).await.shutdown(Duration::ZERO).await;
    site.store().open().await.unwrap().client()
}

/// Serves the execution, and checks that it succeeds after `seconds`, as its first redrive.
async fn assert_redriven(site: &Site, seconds: u64) {
    let began = Instant::now();
    let store = serve_new(site).await;
    let execution = store.handle_by_id(ID);
    assert_eq!(execution.result().await.unwrap(), "in");
    assert_eq!(began.elapsed().as_secs(), seconds);
    let event = details(&execution, "ExecutionRedriven").await;
    assert_eq!(event["redriveCount"].as_i64(), Some(1));
}

#[tokio::test(start_paused = true)]
async fn a_move_keeps_a_redrive_that_has_not_begun() {
    let site = Site::new();
    let client = unserved(&site, start_old(&site).await).await;
    sleep(Duration::from_mins(50)).await;
    client.stop(ID, None, None).await.unwrap();
    client.redrive(ID).await.unwrap();
    client.move_to_current(ID, Move::new()).await.unwrap();
    assert_redriven(&site, 1100).await;
}

#[tokio::test(start_paused = true)]
async fn a_redrive_after_a_move_does_not_count_from_the_old_wait() {
    for is_stopped_first in [true, false] {
        let site = Site::new();
        let client = unserved(&site, start_old(&site).await).await;
        sleep(Duration::from_secs(500)).await;
        if is_stopped_first {
            client.stop(ID, None, None).await.unwrap();
        }
        client.move_to_current(ID, Move::new()).await.unwrap();
        client.stop(ID, None, None).await.unwrap();
        client.redrive_from(ID, "Doze", None).await.unwrap();
        assert_redriven(&site, 100).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_redriven_execution_does_not_move_past_the_new_timeout() {
    let site = Site::new();
    let old = start_old(&site).await;
    let execution = old.handle_by_id(ID);
    execution.stop("Stopped", "").await.unwrap();
    sleep(Duration::from_mins(50)).await;
    execution.redrive().await.unwrap();
    sleep(Duration::from_secs(1)).await;
    let client = unserved(&site, old).await;
    let dry_run = async || client.move_to_current(ID, Move::new().dry_run()).await;
    assert_eq!(dry_run().await.unwrap().state, "Sleep");
    sleep(Duration::from_secs(2000)).await;
    assert_refused(dry_run().await, "`TimeoutSeconds`");
}
