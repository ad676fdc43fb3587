//! What opening a file, and leaving it open, does to it.

use std::fs;
use std::time::Duration;

use asl_durable::{Client, Error, Filter, HistoryFilter};
use asl_runtime::CallbackError;
use rusqlite::Connection;

use super::{Service, ids};
use crate::json;
use crate::store::Site;

#[tokio::test]
async fn a_client_makes_no_file() {
    let site = Site::new();
    let files = || fs::read_dir(site.path().parent().unwrap()).unwrap().count();
    for expected in 0..2 {
        let (plain, read_only) = tokio::join!(
            Client::open(site.path()),
            Client::open_read_only(site.path())
        );
        for error in [plain.unwrap_err(), read_only.unwrap_err()] {
            assert!(error.to_string().contains("store.db"), "{error}");
        }
        assert_eq!(files(), expected);
        fs::write(site.path(), "").unwrap();
    }
}

#[tokio::test]
async fn a_read_only_client_refuses_every_change() {
    let service = Service::new();
    let token = service.leave_asking().await;
    let before = fs::read(service.site.path()).unwrap();
    let client = Client::open_read_only(service.site.path()).await.unwrap();
    for outcome in [
        client.start("echo", "a", json("1")).await.map(drop),
        client.stop("approval.a", None, None).await,
        client.redrive("approval.a").await,
    ] {
        assert!(matches!(outcome, Err(Error::ReadOnly)));
    }
    let answer = client.callbacks().succeed(&token, 1).await;
    assert!(
        matches!(answer, Err(CallbackError::Engine(error)) if error.to_string().contains("read-only"))
    );
    assert_eq!(client.describe("approval.a").await.unwrap().tokens.len(), 1);
    assert!(fs::read(service.site.path()).unwrap() == before);
}

/// Whoever asked for the write lock here would wait for half a minute before it served a read.
#[tokio::test]
async fn neither_an_idle_store_nor_a_client_asks_for_the_write_lock() {
    let service = Service::new();
    service.leave_asking().await;
    let builder =
        || asl_durable::Store::builder(service.site.path()).retention(Duration::from_millis(1));
    let holder = service.open_with(builder()).await;
    // Its first transaction loads what the last holder had in memory.
    holder.list(Filter::default()).await.unwrap();
    let writer = Connection::open(service.site.path()).unwrap();
    writer
        .execute_batch("CREATE TABLE changed (by_another); BEGIN IMMEDIATE")
        .unwrap();
    let read = async {
        let clients = [
            holder.client(),
            service.open_with(builder()).await.client(),
            service.client().await,
            Client::open_read_only(service.site.path()).await.unwrap(),
        ];
        tokio::time::sleep(Duration::from_millis(250)).await;
        for client in clients {
            assert_eq!(ids(&client, Filter::default()).await, ["approval.a"]);
            assert!(client.describe("approval.a").await.unwrap().is_served);
            let history = client.history("approval.a", HistoryFilter::default()).await;
            assert_eq!(history.unwrap()[0].id, 1);
        }
    };
    tokio::time::timeout(Duration::from_secs(25), read)
        .await
        .unwrap();
}
