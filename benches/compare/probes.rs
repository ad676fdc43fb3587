//! The worker's jobs that need a runtime of their own: waiting executions, and spread handlers.

use std::hint::black_box;
use std::time::{Duration, Instant};

use asl_benches::shop::Priced;
use asl_benches::shop::{self, owned::Quote};
use asl_benches::workload::{FANOUT, parse};
use asl_benches::{Result, worker};
use asl_runtime::{TaskContext, Value, asl};

use crate::compiled::{Reply, fanout};

const PARKED: u32 = 1_000_000;

asl! {
    mod parked = "workloads/parked.asl.json";
}

/// The figure for a job, if it is one of these.
pub fn serve(job: &str) -> Option<Result<f64>> {
    let workflow = parked::Workflow::new(());
    Some(match job {
        "parked-sleep" => resident_bytes_each(|| {
            tokio::spawn(async { tokio::time::sleep(Duration::from_hours(1)).await });
            Ok(())
        }),
        "parked-compiled" => resident_bytes_each(|| {
            let input: Value = include_str!("../workloads/parked.input.json").parse()?;
            workflow.spawn(input);
            Ok(())
        }),
        "spread" => speed_up(),
        _ => return None,
    })
}

/// Spawns a million tasks, and lets each reach its wait before many more are spawned.
fn resident_bytes_each(spawn: impl Fn() -> Result) -> Result<f64> {
    let runtime = worker::runtime()?;
    runtime.block_on(async {
        let before = resident_bytes()?;
        for _ in 0..PARKED {
            spawn()?;
            if runtime.metrics().num_alive_tasks().is_multiple_of(32) {
                tokio::task::yield_now().await;
            }
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
        if runtime.metrics().num_alive_tasks() != PARKED as usize {
            return Err("some executions did not wait".into());
        }
        Ok((resident_bytes()? - before) / f64::from(PARKED))
    })
}

fn resident_bytes() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    let kibibytes = line.and_then(|line| line.split_whitespace().next());
    Ok(kibibytes.ok_or("no resident size")?.parse::<f64>()? * 1024.0)
}

/// Keeps the CPU busy for some tenths of a millisecond.
struct Busy;

impl fanout::Tasks for Busy {
    async fn price(&self, quote: Quote, _: TaskContext<'_>) -> Reply<Priced> {
        black_box((0..500_000_u64).fold(0_u64, |sum, term| black_box(sum.wrapping_add(term))));
        Ok(shop::price(&quote.batch, quote.index, quote.item))
    }
}

/// How many times faster `Builder::spread` makes a Map on two threads, by the best of five runs.
fn speed_up() -> Result<f64> {
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime = runtime.worker_threads(2).enable_time().build()?;
    let workload = FANOUT.resized("busy", 500);
    let input = workload.input();
    let time = |workflow: fanout::Workflow<Busy>| -> Result<f64> {
        let mut best = f64::INFINITY;
        for _ in 0..5 {
            let start = Instant::now();
            let output = runtime.block_on(workflow.run_json(&input))?;
            best = best.min(start.elapsed().as_secs_f64());
            if parse(&output) != workload.output() {
                return Err("the Map gave a wrong output".into());
            }
        }
        Ok(best)
    };
    let spread = fanout::Workflow::builder(Busy).spread().build()?;
    Ok(time(fanout::Workflow::new(Busy))? / time(spread)?)
}
