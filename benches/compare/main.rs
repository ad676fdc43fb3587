//! Runs the workloads side by side. `docs/performance.md` gives the options and the method.

mod by_hand;
mod compiled;
mod measure;
mod shop;

use std::process::ExitCode;

use asl_benches::{Case, Result, worker};
use lexopt::prelude::*;

use measure::{Costs, Worker};

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn cases() -> Result<Vec<Case>> {
    let mut cases = compiled::cases()?;
    cases.extend(by_hand::cases());
    Ok(cases)
}

fn run() -> Result {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let [first, job @ ..] = arguments.as_slice()
        && first == "--worker"
    {
        return worker::serve(&cases()?, job);
    }
    // `cargo bench` passes this, and `cargo test` does not.
    if !arguments.iter().any(|argument| argument == "--bench") {
        let runtime = worker::runtime()?;
        return cases()?
            .iter()
            .try_for_each(|case| case.check(&runtime).map(drop));
    }
    let mut only = Vec::new();
    let mut parser = lexopt::Parser::from_env();
    while let Some(argument) = parser.next()? {
        match argument {
            Long("bench") => {}
            Long("only") => only.push(parser.value()?.string()?),
            _ => return Err(argument.unexpected().into()),
        }
    }
    let worker = Worker(std::env::current_exe()?);
    let mut names = worker.cases()?;
    names.retain(|name| only.is_empty() || only.iter().any(|part| name.contains(part)));
    names.sort();
    let mut costs = Costs::new();
    for name in names {
        let cost = worker.cost(&name)?;
        println!(
            "{name:<32} {:>12.0} instructions {:>8.0} allocations {:>10.1?}",
            cost.instructions, cost.allocations, cost.time
        );
        costs.insert(name, cost);
    }
    println!("Profiles are in {}", measure::scratch()?.display());
    Ok(())
}
