//! What surrounds the language: callbacks, child workflows, watching, and the test kit.

mod callbacks;
mod children;
mod families;
mod history;
mod mock_config;
mod options;
mod spans;
mod testing;
mod typed_testing;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

async fn pass(seconds: u64) {
    tokio::time::sleep(Duration::from_secs(seconds)).await;
}

fn panic_of<T>(work: impl FnOnce() -> T) -> String {
    let panic = catch_unwind(AssertUnwindSafe(|| drop(work()))).expect_err("it should panic");
    *panic.downcast().expect("its message is a `String`")
}
