//! Runs the compiled cases, and writes their results for `check.py`.

mod case;
mod embedded;
mod engine;
mod replay;
mod report;

use std::error::Error;
use std::fmt::Write;

use self::case::Case;
use self::engine::Engine;

mod compiled {
    /// A case's file, and its workflow or the compiler's errors.
    pub type Compiled = (&'static str, Result<crate::engine::Bind, &'static str>);

    include!(concat!(env!("OUT_DIR"), "/cases.rs"));
}

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (results, options) = arguments.split_first().ok_or("no file for the results")?;
    let engine = Engine::from_options(options)?;
    let mut lines = String::new();
    for &(file, bind) in compiled::CASES {
        let case = Case::read(file)?;
        for (index, run) in case.runs.iter().enumerate() {
            let report = match bind {
                Ok(bind) => engine.run(bind, &case, run)?,
                Err(errors) => report::without_running("REJECTED", errors),
            };
            writeln!(lines, "{}", report::line(&case, index, report))?;
        }
    }
    Ok(std::fs::write(results, lines)?)
}
