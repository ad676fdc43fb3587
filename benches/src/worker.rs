//! What a process does when the benchmark starts it with `--worker JOB [CASE]`.
//!
//! Each measurement has a process of its own, so that no case inherits another's heap.

use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Runtime};

use crate::{Case, Result};

/// How long a case is timed for.
const TIMING: Duration = Duration::from_millis(150);

/// Does the job that `arguments` name, and prints its figure.
///
/// | Job | Does | Prints |
/// |---|---|---|
/// | `list` | | the names of the cases |
/// | `time CASE` | checks the output, then repeats the case | the fastest run, in nanoseconds |
/// | `count CASE` | runs a batch, for callgrind to watch | the size of the batch |
/// | `once CASE` | runs the case and nothing else, for DHAT to watch | |
pub fn serve(cases: &[Case], arguments: &[String]) -> Result {
    let find = |name: &str| {
        let case = cases.iter().find(|case| case.name == name);
        case.ok_or_else(|| format!("no case is named `{name}`"))
    };
    match arguments {
        [job] if job == "list" => cases.iter().for_each(|case| println!("{}", case.name)),
        [job, name] if job == "time" => println!("{}", time(find(name)?)?.as_nanos()),
        [job, name] if job == "count" => println!("{}", count(find(name)?)?),
        [job, name] if job == "once" => {
            let case = find(name)?;
            (case.batch)(&runtime()?, &case.workload.input(), 1)?;
        }
        _ => return Err(format!("{arguments:?} is no job for a worker").into()),
    }
    Ok(())
}

/// The runtime of every case: one thread, with timers.
pub fn runtime() -> Result<Runtime> {
    Ok(Builder::new_current_thread().enable_time().build()?)
}

/// Noise only ever adds time, so the fastest batch is the best estimate.
fn time(case: &Case) -> Result<Duration> {
    let (runtime, input) = (runtime()?, case.workload.input());
    let start = Instant::now();
    let mut best = case.check(&runtime)?;
    while start.elapsed() < TIMING {
        let runs = if best < Duration::from_micros(100) {
            100
        } else {
            1
        };
        best = best.min((case.batch)(&runtime, &input, runs)?.0 / runs);
    }
    Ok(best)
}

/// A first batch pays for what is set up only once, and grows the heap. The second is counted.
fn count(case: &Case) -> Result<u32> {
    let (runtime, input) = (runtime()?, case.workload.input());
    let runs = if case.slow || input.len() > 10_000 {
        1
    } else {
        50
    };
    if !case.slow {
        (case.batch)(&runtime, &input, runs)?;
    }
    (case.batch)(&runtime, &input, runs)?;
    Ok(runs)
}
