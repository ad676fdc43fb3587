//! Runs the compiled cases, and writes their results for `check.py`.

mod bind;
mod case;
mod embedded;
mod engine;
#[cfg(feature = "servers")]
mod real_time;
mod replay;
mod report;
mod sqlite;
#[cfg(feature = "servers")]
mod swf;
#[cfg(feature = "servers")]
mod temporal;
mod typed;

use std::fmt::Write;

use self::bind::Bind;
use self::case::{Case, Result, Run};
use self::engine::Engine;
use self::report::Report;

mod compiled {
    /// A case's file, and its workflow or the compiler's errors.
    pub type Compiled = (&'static str, Result<crate::bind::Bind, &'static str>);

    include!(concat!(env!("OUT_DIR"), "/cases.rs"));
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (results, options) = arguments.split_first().ok_or("no file for the results")?;
    let cases = compiled::CASES
        .iter()
        .map(|&(file, bind)| Ok((Case::read(file)?, bind)));
    let cases = cases.collect::<Result<Vec<_>>>()?;
    let runs = cases
        .iter()
        .filter_map(|(case, bind)| Some((bind.ok()?, case)));
    let runs = runs.flat_map(|(bind, case)| case.runs.iter().map(move |run| (bind, case, run)));
    let runs: Vec<_> = runs.collect();
    let reports = if options == ["--engine", "typed"] {
        let compiled = cases.iter().filter(|(_, bind)| bind.is_ok());
        let launches = (compiled.zip(compiled::LAUNCHES))
            .flat_map(|((case, _), &launch)| vec![launch; case.runs.len()]);
        typed::run_all(&runs, &launches.collect::<Vec<_>>())?
    } else {
        run_all(options, &runs)?
    };
    let mut reports = reports.into_iter();
    let mut lines = String::new();
    for (case, bind) in &cases {
        for index in 0..case.runs.len() {
            let report = match bind {
                Ok(_) => reports.next().ok_or("a run has no report")?,
                Err(errors) => report::without_running("REJECTED", errors),
            };
            writeln!(lines, "{}", report::line(case, index, report))?;
        }
    }
    Ok(std::fs::write(results, lines)?)
}

fn run_all(options: &[String], runs: &[(Bind, &Case, &Run)]) -> Result<Vec<Report>> {
    #[cfg(feature = "servers")]
    if options == ["--engine", "temporal"] {
        return real_time::run_all(runs, usize::MAX, &temporal::serve);
    }
    #[cfg(feature = "servers")]
    if options == ["--engine", "swf"] {
        return real_time::run_all(runs, swf::RUNS_PER_ROUND, &swf::serve);
    }
    let engine = Engine::from_options(options)?;
    runs.iter()
        .map(|&(bind, case, run)| engine.run(bind, case, run))
        .collect()
}
