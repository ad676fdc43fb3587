//! One implementation of one workload.

use std::hint::black_box;
use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::runtime::Runtime;

use crate::{Result, Workload};

/// Runs an input a number of times, and gives the time taken and the last output.
type Batch = Box<dyn Fn(&Runtime, &str, u32) -> Result<(Duration, String)>>;

/// One implementation of one workload, in one mode.
pub struct Case {
    /// `workload/implementation/mode`
    pub name: String,
    pub(crate) workload: Workload,
    pub(crate) batch: Batch,
    pub(crate) slow: bool,
    /// What else must hold after a run.
    requirement: Box<dyn Fn() -> Result>,
}

impl Case {
    /// JSON text in and JSON text out, with everything counted.
    pub fn bytes(
        workload: Workload,
        implementation: &str,
        run: impl AsyncFn(&str) -> Result<String> + 'static,
    ) -> Self {
        let batch = move |runtime: &Runtime, text: &str, runs| {
            measure(runtime, async {
                for _ in 1..runs {
                    black_box(run(black_box(text)).await?);
                }
                run(black_box(text)).await
            })
        };
        Self {
            name: format!("{}/{implementation}/bytes", workload.name),
            workload,
            batch: Box::new(batch),
            slow: false,
            requirement: Box::new(|| Ok(())),
        }
    }

    /// The implementation's own types in and out. Reading the input is not counted, nor is
    /// writing or dropping the output.
    pub fn parsed<I: 'static, O: 'static>(
        workload: Workload,
        implementation: &str,
        read: fn(&str) -> Result<I>,
        run: impl AsyncFn(I) -> Result<O> + 'static,
        write: fn(&O) -> Result<String>,
    ) -> Self {
        let batch = move |runtime: &Runtime, text: &str, runs| {
            let mut inputs: Vec<I> = (0..runs).map(|_| read(text)).collect::<Result<_>>()?;
            let mut outputs = Vec::with_capacity(inputs.len());
            let (time, ()) = measure(runtime, async {
                while let Some(input) = inputs.pop() {
                    outputs.push(run(black_box(input)).await?);
                }
                Ok(())
            })?;
            Ok((time, write(outputs.last().ok_or("an empty batch")?)?))
        };
        Self {
            name: format!("{}/{implementation}/parsed", workload.name),
            workload,
            batch: Box::new(batch),
            slow: false,
            requirement: Box::new(|| Ok(())),
        }
    }

    /// Has it counted in one run, with no run before that to warm up.
    #[must_use]
    pub fn slow(self) -> Self {
        Self { slow: true, ..self }
    }

    /// Has [`check`](Self::check) also call `requirement`.
    #[must_use]
    pub fn requiring(self, requirement: impl Fn() -> Result + 'static) -> Self {
        let requirement = Box::new(requirement);
        Self {
            requirement,
            ..self
        }
    }

    /// Runs it once, compares its output with the workload's, and gives the time that it took.
    pub fn check(&self, runtime: &Runtime) -> Result<Duration> {
        let (time, output) = (self.batch)(runtime, &self.workload.input(), 1)
            .map_err(|error| format!("{} failed: {error}", self.name))?;
        if serde_json::from_str::<Value>(&output)? != self.workload.output() {
            return Err(format!("{} gave a wrong output: {output:.300}", self.name).into());
        }
        (self.requirement)().map_err(|error| format!("{}: {error}", self.name))?;
        Ok(time)
    }
}

fn measure<T>(runtime: &Runtime, work: impl Future<Output = Result<T>>) -> Result<(Duration, T)> {
    let mut work = std::pin::pin!(work);
    let mut result = None;
    let start = Instant::now();
    counted_region(&mut || result = Some(runtime.block_on(&mut work)));
    let time = start.elapsed();
    Ok((time, result.ok_or("the work did not run")??))
}

/// Callgrind is told to start counting afresh on entering the function of this name, and to write
/// its profile on leaving it.
#[inline(never)]
fn counted_region(work: &mut dyn FnMut()) {
    black_box(work)();
    // Keeps the call from becoming a jump, whose return callgrind would not see.
    black_box(());
}
