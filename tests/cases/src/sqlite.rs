//! Runs a case in a SQLite store of its own, on a virtual clock.

use std::time::{Duration, SystemTime};

use asl_durable::{Error, Store};
use tokio::time::Instant;

use crate::bind::Bind;
use crate::case::{Case, Result, Run};
use crate::embedded::{Watch, on_virtual_clock};
use crate::replay::Replay;
use crate::report::{self, Report};

/// With `reload`, the execution is dropped and replayed from the file after every completion.
pub fn run(bind: Bind, case: &Case, run: &Run, reload: bool) -> Result<Report> {
    let folder = tempfile::tempdir()?;
    on_virtual_clock(async {
        let (replay, watch, began) = (Replay::new(run), Watch::default(), Instant::now());
        let workflow = bind(replay.clone(), run.objects(case).await?).detach();
        let launch = run.launch(&workflow, "run");
        let store = Store::builder(folder.path().join("cases.db"))
            .serve_erased(workflow)
            .observer(watch.clone())
            .start_time(run.start_time()?.unwrap_or_else(SystemTime::now))
            .always_reload(reload)
            .open()
            .await?;
        let execution = store.start(launch).await?;
        let result = match watch.pace(execution.result()).await {
            Ok(output) => Ok(output),
            Err(Error::Execution(error)) => Err(error),
            Err(error) => return Err(error.into()),
        };
        let (elapsed, history) = (began.elapsed(), execution.history().await?);
        store.shutdown(Duration::ZERO).await;
        Ok(report::of_run(case, &replay, result, &history, elapsed))
    })
}
