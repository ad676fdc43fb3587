//! The servers that `tests/run-viewer` opens in a browser, and their stores.

use std::future::pending;
use std::io::Read;
use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use asl_durable::{Client, Store};
use asl_runtime::{Untyped, Value};
use asl_server::Server;
use axum::Router;
use serde_json::json;
use tokio::net::TcpListener;

use super::workflows::{Services, batch, counter, echo, markup, order, quote, spread, trial};
use super::{order_input, settle};
use crate::site::ANY_PORT;

const OLD_ORDERS: u32 = 100_000;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "a process for tests/run-viewer, which serves until its standard input is closed"]
async fn serve() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("busy.db");
    leave_old_executions(&path).await;
    let store = Store::builder(&path)
        .serve(&order::Workflow::new(Untyped(Services)))
        .serve(&counter::Workflow::new(Untyped(Services)))
        .serve(&batch::Workflow::new(Untyped(Services)))
        .serve(&spread::Workflow::new(Untyped(Services)))
        .serve(&markup::Workflow::new(()))
        .serve(&echo::Workflow::new(()));
    let store = store.open().await.unwrap();
    let client = store.client();
    start_examples(&client).await;
    let empty = Store::builder(folder.path().join("empty.db"));
    let empty = empty.open().await.unwrap();

    let format_1 = folder.path().join("format-1.db");
    std::fs::copy("../asl-durable/tests/fixtures/format-1/store.db", &format_1).unwrap();

    let main = Server::new(client.clone()).express(&quote::Workflow::new(()));
    let urls = json!({
        "main": mounted(main.unwrap(), "/ops/flows").await,
        "alone": listening(Server::new(Client::open(&path).await.unwrap())).await,
        "readOnly": listening(Server::new(Client::open_read_only(&path).await.unwrap())).await,
        "format1": listening(Server::new(Client::open_read_only(&format_1).await.unwrap())).await,
        "login": listening(Server::new(client).login("ada", "test")).await,
        "empty": listening(Server::new(empty.client())).await,
    });
    println!("\n{urls}");
    let closed = tokio::task::spawn_blocking(|| std::io::stdin().read_to_end(&mut Vec::new()));
    closed.await.unwrap().unwrap();
}

/// Leaves one execution that nothing will serve, two that are damaged, and many that have ended.
async fn leave_old_executions(path: &Path) {
    let store = Store::builder(path)
        .serve(&order::Workflow::new(Untyped(Services)))
        .serve(&trial::Workflow::new(()));
    let store = store.open().await.unwrap();
    let client = store.client();
    client
        .start("trial", "stranded", Value::NULL)
        .await
        .unwrap();
    client
        .start("order", "damaged", order_input("down", 100, &[]))
        .await
        .unwrap();
    client
        .start("order", "first", order_input("good", 100, &[]))
        .await
        .unwrap();
    client
        .start("order", "broken", order_input("down", 100, &[]))
        .await
        .unwrap();
    for id in [
        "trial.stranded",
        "order.broken",
        "order.damaged",
        "order.first",
    ] {
        settle(&client, id).await;
    }
    store.shutdown(Duration::from_mins(1)).await;

    // Running so many would take minutes. The copies have no events.
    let copy = format!(
        "UPDATE journal SET entry = 'damaged'
         WHERE execution = (SELECT key FROM executions WHERE id = 'order.damaged');
         UPDATE executions SET due = 0 WHERE id = 'order.damaged';
         UPDATE executions SET launch = 'damaged' WHERE id = 'order.broken';
         WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {OLD_ORDERS})
         INSERT INTO executions (id, definition, root, status, started, ended, ending, launch)
         SELECT 'order.old-' || n, definition, root, status,
             started - ({OLD_ORDERS} + 1 - n) * 60000, ended - ({OLD_ORDERS} + 1 - n) * 60000, ending,
             replace(launch, 'first\"', 'old-' || n || '\"')
         FROM executions, numbers WHERE id = 'order.first'"
    );
    let database = rusqlite::Connection::open(path).unwrap();
    database.execute_batch(&copy).unwrap();
}

async fn start_examples(client: &Client) {
    let markup =
        json!({"text": "<b>bold</b>", "large": u64::MAX, "odd": 9_007_199_254_740_993_u64});
    let examples = [
        ("counter", "long", json!({"laps": 6250}).into()),
        ("batch", "wide", (0..10_000).map(Value::from).collect()),
        ("spread", "files", json!(["a", "b", "c", "d", "e"]).into()),
        ("markup", "<i>a/b?c#d&e+%41", markup.into()),
        ("order", "paid", order_input("busy", 2500, &["lamp", "rug"])),
        ("order", "declined", order_input("stolen", 2500, &["lamp"])),
        (
            "order",
            "missing",
            order_input("good", 2500, &["lamp", "unicorn"]),
        ),
        ("order", "large", order_input("good", 99_000, &["sofa"])),
        (
            "order",
            "A-1042",
            order_input("busy", 18_900, &["lamp", "piano", "rug"]),
        ),
    ];
    for (workflow, name, input) in examples {
        let started = client.start(workflow, name, input).await.unwrap();
        settle(client, &started.id).await;
    }
}

async fn listening(server: Server) -> String {
    let listener = server.bind(ANY_PORT.into()).await.unwrap();
    let url = format!("http://{}", listener.local_addr());
    tokio::spawn(listener.serve(pending()));
    url
}

async fn mounted(server: Server, prefix: &str) -> String {
    let socket = TcpListener::bind(SocketAddr::from(ANY_PORT)).await.unwrap();
    let url = format!("http://{}{prefix}", socket.local_addr().unwrap());
    let application = Router::new().nest_service(prefix, server.into_router());
    let service = application.into_make_service_with_connect_info::<SocketAddr>();
    tokio::spawn(axum::serve(socket, service).into_future());
    url
}
