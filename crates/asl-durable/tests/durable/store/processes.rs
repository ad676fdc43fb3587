//! Several stores on one file.

use std::time::Duration;

use asl_durable::{Filter, Launch};
use asl_runtime::CallbackError;
use tokio::time::sleep;

use super::{Site, failure, settle};
use crate::json;
use crate::workflows::{Worker, approval};

// Stores notice each other in real time.
#[tokio::test]
async fn of_two_stores_on_one_file_one_runs_an_execution() {
    let (site, workers) = (Site::new(), [Worker::default(), Worker::default()]);
    let [first, second] = workers.clone().map(approval::Workflow::with_handler);
    let runner = site.store().serve(&first).open().await.unwrap();
    runner.list(Filter::default()).await.unwrap();
    let standby = site.store().serve(&second).open().await.unwrap();
    let reach = async |name, state| {
        while standby
            .handle(&second, name)
            .describe()
            .await
            .unwrap()
            .state
            .as_deref()
            != Some(state)
        {
            sleep(Duration::from_millis(10)).await;
        }
    };
    let execution = standby
        .start(Launch::new(&second, "a", json("{}")))
        .await
        .unwrap();
    reach("a", "Ask").await;
    while workers[0].calls().len() < 2 {
        settle().await;
    }
    let token = workers[0].token();
    second.callbacks().succeed(&token, 1).await.unwrap();
    assert!(matches!(
        second.callbacks().succeed(&token, 2).await,
        Err(CallbackError::UnknownToken)
    ));
    reach("a", "Cool").await;
    execution.stop("Enough", "").await.unwrap();
    assert_eq!(failure(execution.result().await).state(), Some("Cool"));
    assert_eq!(workers[1].calls(), [""; 0]);

    runner.shutdown(Duration::ZERO).await;
    standby
        .start(Launch::new(&second, "b", json("{}")))
        .await
        .unwrap();
    reach("b", "Ask").await;
    assert_eq!(workers[1].calls()[0], "approval/b/1/Prepare");
}
