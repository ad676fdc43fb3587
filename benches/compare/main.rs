//! Runs the workloads side by side. `docs/performance.md` gives the options and the method.

mod budgets;
mod builds;
mod compiled;
mod expressions;
mod measure;
mod probes;
mod report;
mod scaling;
mod targets;
mod text;
mod typed;

use std::process::ExitCode;

use asl_benches::{Case, Result, by_hand, worker};
use lexopt::prelude::*;

use measure::{Costs, Worker};
use report::grouped;

#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
struct Options {
    only: Vec<String>,
    peers: bool,
    timed: bool,
    check: bool,
    write: bool,
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let result = match arguments.split_first() {
        Some((first, job)) if first == "--worker" => serve(job),
        // `cargo bench` passes this, and `cargo test` does not.
        _ if arguments.iter().any(|argument| argument == "--bench") => bench(),
        _ => check_outputs(),
    };
    if let Err(error) = result {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn cases() -> Result<Vec<Case>> {
    let mut cases = compiled::cases()?;
    cases.extend(typed::cases());
    cases.extend(by_hand::cases());
    cases.extend(expressions::cases());
    cases.extend(scaling::cases()?);
    cases.extend(text::cases());
    Ok(cases)
}

fn serve(job: &[String]) -> Result {
    match job.first().and_then(|job| probes::serve(job)) {
        Some(figure) => figure.map(|figure| println!("{figure}")),
        None => worker::serve(&cases()?, job),
    }
}

fn check_outputs() -> Result {
    let (runtime, cases) = (worker::runtime()?, cases()?);
    for case in &cases {
        case.check(&runtime)?;
    }
    println!("{} cases give the right output", cases.len());
    Ok(())
}

fn bench() -> Result {
    let options = options()?;
    let worker = Worker(std::env::current_exe()?);
    let mut costs = measure_all(&worker, &options.only)?;
    if options.peers {
        for peer in ["interpreter", "jsonata-core"] {
            costs.extend(measure_all(&Worker::peer(peer)?, &options.only)?);
        }
    }
    if costs.is_empty() {
        return Err("no case has such a name".into());
    }
    println!("\nThe profiles are in {}\n", measure::scratch()?.display());
    if !options.only.is_empty() {
        return Ok(());
    }

    let mut rows = targets::repeatable(&costs, &worker)?;
    let repeatable = rows.len();
    if options.peers {
        rows.extend(targets::against_peers(&costs)?);
    }
    if options.timed {
        rows.extend(targets::timed(&worker)?);
    }
    print!("{}", report::targets(&rows)?);
    let allocations = targets::allocations(&costs)?;
    let budgeted = rows[..repeatable].iter().chain(&allocations);
    if options.write {
        budgets::write(budgeted)?;
        report::write(&costs, &rows)?;
    } else if options.check {
        budgets::check(budgeted)?;
    }
    Ok(())
}

fn options() -> Result<Options> {
    let mut options = Options::default();
    let mut parser = lexopt::Parser::from_env();
    while let Some(argument) = parser.next()? {
        match argument {
            Long("bench") => {}
            Long("only") => options.only.push(parser.value()?.string()?),
            Long("peers") => options.peers = true,
            Long("timed") => options.timed = true,
            Long("check") => options.check = true,
            Long("write") => (options.write, options.peers, options.timed) = (true, true, true),
            _ => return Err(argument.unexpected().into()),
        }
    }
    if usize::from(options.check) + usize::from(options.write) + options.only.len().min(1) > 1 {
        return Err("give at most one of `--only`, `--check` and `--write`".into());
    }
    Ok(options)
}

fn measure_all(worker: &Worker, only: &[String]) -> Result<Costs> {
    let mut names = worker.cases()?;
    names.retain(|name| only.is_empty() || only.iter().any(|part| name.contains(part)));
    names.sort();
    let mut costs = Costs::new();
    for name in names {
        let cost = worker.cost(&name)?;
        let [instructions, allocations] = [cost.instructions, cost.allocations].map(grouped);
        let time = cost.time;
        println!(
            "{name:<34} {instructions:>13} instructions {allocations:>10} allocations {time:>9.1?}"
        );
        costs.insert(name, cost);
    }
    Ok(costs)
}
