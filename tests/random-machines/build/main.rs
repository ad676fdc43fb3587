//! Makes random machines for the tests.
//!
//! `ASL_SEED` and `ASL_MACHINES` choose other machines, and more of them.

mod condemned;
mod paths;
mod typed;

use std::error::Error;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let (seed, count) = (setting("ASL_SEED", 1)?, setting("ASL_MACHINES", 40)?);
    condemned::generate(seed, count * 3 / 2)?;
    typed::generate(seed, count)
}

fn setting(name: &str, default: u64) -> Result<u64> {
    println!("cargo::rerun-if-env-changed={name}");
    Ok(std::env::var(name).map_or(Ok(default), |text| text.parse())?)
}
