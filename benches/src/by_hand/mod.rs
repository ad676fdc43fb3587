//! The baselines: each workload as a careful programmer would write it without a compiler.
//!
//! They keep the timeouts and retries that a definition asks for, but check no limits, give
//! handlers no context, and run a Map's items one after another.

mod owned;
mod structs;
mod values;

use std::future::poll_fn;
use std::hint::black_box;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use crate::{Case, Input, Result, Workload};
use tokio::time::{sleep, timeout};

/// Every baseline, in both modes.
pub fn cases() -> Vec<Case> {
    let all = (structs::cases().into_iter().chain(owned::cases())).chain(values::cases());
    all.flatten().collect()
}

/// `run` from text to text through `serde_json`, and from struct to struct.
pub fn modes<I: Input>(
    workload: Workload,
    name: &str,
    run: impl AsyncFn(I) -> Result<I::Output> + Copy + 'static,
) -> [Case; 2] {
    [
        Case::bytes(workload, name, async move |text| {
            I::write(&run(I::read(text)?).await?)
        }),
        Case::parsed(workload, name, I::read, run, I::write),
    ]
}

/// Calls a handler that is ready at once. The optimiser may not look through it, as it could not
/// through a real one.
fn call<T>(handler: impl FnOnce() -> T) -> impl Future<Output = T> {
    std::future::ready(black_box(handler()))
}

/// Calls a handler with the timeout and the retries that `order` gives its Tasks. The timer is
/// armed only if the handler is pending.
async fn persist<T>(handler: impl Fn() -> T) -> Result<T> {
    let mut retries = 0;
    loop {
        let mut attempt = pin!(call(&handler));
        if let Poll::Ready(result) = poll_fn(|cx| Poll::Ready(attempt.as_mut().poll(cx))).await {
            return Ok(result);
        }
        match timeout(Duration::from_secs(30), attempt).await {
            Err(_) if retries < 3 => sleep(Duration::from_secs(1 << retries)).await,
            result => return Ok(result?),
        }
        retries += 1;
    }
}

/// Counts in 32 bits, as `States.MathAdd` does. Without the `black_box` there would be no loop.
fn count_up(mut i: i32, limit: i32) -> Result<i32> {
    while i < limit {
        i = black_box(i.checked_add(1).ok_or("overflow")?);
    }
    Ok(i)
}
