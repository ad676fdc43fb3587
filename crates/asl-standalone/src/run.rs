//! `asl run`.

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::{fs, io};

use asl_runtime::{Event, EventKind, ExecutionError, History};
use tokio::sync::watch;

use crate::compiled::{Compiled, Observe, Parts};
use crate::error::Error;
use crate::handler::MockHandler;
use crate::request::{Run, Setup};
use crate::signal::stop_signal;
use crate::terminal;

pub fn run(workflows: &[Compiled], setup: &Setup, job: Run) -> Result<ExitCode, Error> {
    let [workflow] = workflows else {
        return Err("a run takes one workflow".into());
    };
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_all().start_paused(job.skips_waits).build()?;
    runtime.block_on(run_to_end(workflow, setup, job))
}

async fn run_to_end(workflow: &Compiled, setup: &Setup, job: Run) -> Result<ExitCode, Error> {
    let handler = job.mocks.map(MockHandler::new).transpose()?;
    let (observer, mut running) = count_running();
    let parts = Parts::new(setup, handler.unwrap_or_default(), Some(observer)).await?;
    let workflow = workflow.build(&parts)?;
    let history = job.history.map(|path| (path, History::new()));
    let events = history.as_ref().map(|(_, events)| events.clone());
    let signal = stop_signal()?;
    let run = async {
        let status = report(workflow.run(&job.input, job.name.as_deref(), events).await)?;
        // A child that its parent does not wait for would otherwise end with this process.
        running.wait_for(|&count| count == 0).await?;
        Ok::<_, Error>(status)
    };
    let status = tokio::select! {
        status = run => status?,
        () = signal => {
            terminal::note("error: a signal stopped the run");
            ExitCode::from(1)
        }
    };
    parts.flush().await;
    if let Some((path, events)) = history {
        write_history(&path, &events)
            .map_err(|error| format!("cannot write `{}`: {error}", path.display()))?;
    }
    Ok(status)
}

fn report(result: Result<String, ExecutionError>) -> io::Result<ExitCode> {
    match result {
        Ok(output) => terminal::print(terminal::line(&output) + "\n").map(|_| ExitCode::SUCCESS),
        Err(error) => {
            terminal::note(&format!("error: {error}"));
            Ok(ExitCode::from(1))
        }
    }
}

/// An observer, and how many of the executions that it sees are under way.
fn count_running() -> (Arc<Observe>, watch::Receiver<usize>) {
    let (sender, receiver) = watch::channel(0_usize);
    let observer = move |event: &Event| match event.kind() {
        EventKind::ExecutionStarted => sender.send_modify(|count| *count += 1),
        EventKind::ExecutionSucceeded
        | EventKind::ExecutionFailed
        | EventKind::ExecutionTimedOut
        | EventKind::ExecutionAborted => {
            sender.send_modify(|count| *count = count.saturating_sub(1));
        }
        _ => {}
    };
    (Arc::new(observer), receiver)
}

fn write_history(path: &Path, events: &History) -> Result<(), Error> {
    Ok(fs::write(
        path,
        serde_json::to_string_pretty(events)? + "\n",
    )?)
}
