//! Makes random machines, and compiles each with the passes on and off.
//!
//! `ASL_SEED` and `ASL_MACHINES` choose other machines, and more of them.

mod condemned;
mod loops;
mod paths;

use std::error::Error;
use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use asl_codegen::{Config, Dialect};
use fastrand::Rng;
use serde_json::Value;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let (seed, count) = (setting("ASL_SEED", 1)?, setting("ASL_MACHINES", 60)?);
    condemned::generate(seed, count)?;
    generate("loops", loops::machine, seed, count)
}

fn setting(name: &str, default: u64) -> Result<u64> {
    println!("cargo::rerun-if-env-changed={name}");
    Ok(std::env::var(name).map_or(Ok(default), |text| text.parse())?)
}

/// Writes `FAMILY.rs`, which has the modules and a function `pairs` that lists them.
fn generate(family: &str, machine: fn(&mut Rng) -> Value, seed: u64, count: u64) -> Result<()> {
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    let mut rng = Rng::with_seed(seed);
    let (mut modules, mut pairs) = (String::new(), String::new());
    for index in 0..count {
        let (name, definition) = (format!("{family}_{index}"), machine(&mut rng).to_string());
        let dialect = [Dialect::Spec, Dialect::Aws][rng.usize(..2)];
        let file = out.join(format!("{name}.json"));
        // Cargo watches this file, and would take a new one for a change.
        if !fs::read_to_string(&file).is_ok_and(|old| old == definition) {
            fs::write(&file, &definition)?;
            let written = fs::File::options().write(true).open(&file)?;
            written.set_modified(std::time::UNIX_EPOCH)?;
        }
        // Both modules have one name, since events and idempotency keys hold it.
        for (passes, unoptimized) in [("on", false), ("off", true)] {
            let folder = format!("{name}_{passes}");
            Config::new()
                .dialect(dialect)
                .allow("warnings")
                .__unoptimized(unoptimized)
                .out_dir(out.join(&folder))
                .compile(&file)?;
            let path = format!(r#"concat!(env!("OUT_DIR"), "/{folder}/{name}.rs")"#);
            writeln!(modules, "mod {folder} {{ include!({path}); }}")?;
        }
        let machines = format!("{name}_on::{name}::Machine, {name}_off::{name}::Machine");
        writeln!(pairs, "crate::Pair::of::<{machines}>({definition:?}),")?;
    }
    let code = format!("{modules}fn pairs() -> Vec<crate::Pair> {{ vec![{pairs}] }}");
    Ok(fs::write(out.join(format!("{family}.rs")), code)?)
}
