//! The `asl` command.

mod access;
mod args;
mod cache;
mod catalog;
mod check;
mod earlier;
mod executions;
mod failure;
mod generate;
mod graph;
mod input;
mod mocks;
mod output;
mod program;
mod run;
mod serve;
mod store;
mod table;

use std::process::ExitCode;

use asl_codegen::__private::{Code, Level};
use asl_codegen::Dialect;
use clap::{CommandFactory, Parser};

use args::{Cli, Command};
use failure::Failure;

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Check(arguments) => check::run(&arguments),
        Command::Explain { code } => explain(code.as_deref()),
        Command::Generate(arguments) => generate::run(&arguments),
        Command::Graph(arguments) => graph::run(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Serve(arguments) => serve::serve(&arguments),
        Command::Ui(arguments) => serve::ui(&arguments),
        Command::Executions(command) => executions::run(&command),
        Command::Completions { shell } => {
            // `generate` panics if it cannot write, so it gets a buffer.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "asl", &mut script);
            output::print(script)
        }
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure::Invalid) => ExitCode::from(1),
        Err(Failure::Refused(message)) => {
            output::error(&message);
            ExitCode::from(1)
        }
        Err(Failure::Misuse(message)) => {
            output::error(&message);
            ExitCode::from(2)
        }
    }
}

fn explain(name: Option<&str>) -> Result<(), Failure> {
    let Some(name) = name else {
        let names: Vec<_> = Code::all().map(Code::name).collect();
        return output::print(names.join("\n") + "\n");
    };
    let code = Code::from_name(name).ok_or_else(|| {
        Failure::Misuse(format!(
            "no diagnostic named `{name}`; `asl explain` lists them"
        ))
    })?;
    let level = |dialect| match code.default_level(dialect) {
        Some(Level::Allow) => "allowed",
        Some(Level::Warn) => "a warning",
        Some(Level::Deny) | None => "an error",
    };
    let kind = match (level(Dialect::Spec), level(Dialect::Aws)) {
        _ if !code.is_lint() => "always an error".to_owned(),
        (spec, aws) if spec == aws => format!("a lint, by default {spec}"),
        (spec, aws) => format!("a lint, by default {spec} under `spec` and {aws} under `aws`"),
    };
    let explanation = textwrap::fill(code.explanation(), 80);
    output::print(format!("{}: {kind}\n\n{explanation}\n", code.name()))
}
