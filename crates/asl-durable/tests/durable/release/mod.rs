//! What a release stored must open and finish in every later one.
//!
//! The ignored tests here wrote `fixtures/format-1/`, run against that release, which also gave the
//! expected results. Never write those files again: a new format gets a folder of its own.

mod format_2;
mod migration;
mod runs;
mod store;
mod workflows;

use std::path::{Path, PathBuf};

pub use workflows::recurse;

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures/format-1")
        .join(name)
}
