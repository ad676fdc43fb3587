//! Runs a case in this process, on a virtual clock.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use asl_runtime::value::to_value;
use asl_runtime::{Event, History, Observer};
use tokio::sync::Notify;
use tokio::time::Instant;

use crate::bind::{Bind, Start};
use crate::case::{Case, Result, Run};
use crate::replay::Replay;
use crate::report::{self, Report};

/// A virtual clock stands still while anything runs, so a loop with no effect in it would never
/// time out. This many events count as a second.
const EVENTS_PER_SECOND: u64 = 50_000;

#[derive(Clone, Default)]
pub struct Watch {
    history: History,
    busy: Arc<Notify>,
}

impl Observer for Watch {
    fn event(&self, event: &Event) {
        self.history.event(event);
        if event.id().is_multiple_of(EVENTS_PER_SECOND) {
            self.busy.notify_one();
        }
    }
}

impl Watch {
    /// Awaits an execution, and moves the clock on while that is busy.
    pub async fn pace<T>(&self, execution: impl Future<Output = T>) -> T {
        let mut execution = std::pin::pin!(execution);
        loop {
            tokio::select! {
                result = &mut execution => break result,
                () = self.busy.notified() => tokio::time::advance(Duration::from_secs(1)).await,
            }
        }
    }
}

pub fn on_virtual_clock<T>(run: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .start_paused(true)
        .build()?
        .block_on(run)
}

pub fn run(bind: Bind, case: &Case, run: &Run) -> Result<Report> {
    on_virtual_clock(async {
        let (replay, watch, began) = (Replay::new(run), Watch::default(), Instant::now());
        let execution = bind(replay.clone(), run.objects(case).await?).run_embedded(Start {
            input: run.input.clone(),
            context: run.context.clone().into_iter().collect(),
            time: run.start_time()?.unwrap_or_else(SystemTime::now),
            observer: Box::new({
                let watch = watch.clone();
                move |event| watch.event(event)
            }),
        });
        let result = watch.pace(execution).await;
        let history = to_value(&watch.history)?;
        Ok(report::of_run(
            case,
            &replay,
            result,
            history["events"].as_array().unwrap_or_default(),
            began.elapsed(),
        ))
    })
}
