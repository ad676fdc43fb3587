//! An application that has a durable workflow, and a database of its own through `sqlx`.

use std::time::Duration;

use asl_durable::{Launch, Store};
use asl_runtime::{TaskContext, TaskError, asl};
use sqlx::SqlitePool;

asl! {
    mod sums = { "StartAt": "Double", "States": {
        "Double": { "Type": "Task", "Resource": "double", "Next": "Rest" },
        "Rest": { "Type": "Wait", "Seconds": 1, "End": true }
    } };
    type Input = i64;
    type Output = i64;
    fn double(i64) -> i64;
}

struct Database(SqlitePool);

impl sums::Tasks for Database {
    async fn double(&self, number: i64, _: TaskContext<'_>) -> Result<i64, TaskError> {
        let query = sqlx::query_scalar("SELECT 2 * ?").bind(number);
        Ok(query.fetch_one(&self.0).await?)
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let workflow = sums::Workflow::new(Database(SqlitePool::connect("sqlite::memory:").await?));
    let open = || {
        Store::builder("store.db")
            .serve(&workflow)
            .max_bytes(1 << 20)
            .open()
    };
    let store = open().await?;
    store.start(Launch::new(&workflow, "a", 21)).await?;
    store.shutdown(Duration::from_secs(10)).await;

    let store = open().await?;
    assert_eq!(store.handle(&workflow, "a").result().await?, 42);
    assert_eq!(store.list(Default::default()).await?[0].input, 21);
    Ok(())
}
