//! The command line.

mod executions;
mod run;

use std::path::PathBuf;

use asl_codegen::__private::{Level, Options, add_service, dialect_named, set_level};
use asl_codegen::Dialect;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};

pub use executions::{
    Answer, Executions, Filter, Format, History, List, Show, Targets, execution_id,
};
pub use run::{Listen, Run, Serve, Services, Ui};

use crate::failure::Failure;

/// Checks, draws, runs and serves Amazon States Language definitions, and repairs their executions.
#[derive(Parser)]
#[command(name = "asl", version)]
#[command(
    after_help = "Exits with 0 on success, 1 if a definition is invalid or the work fails, and 2 on misuse."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Report every mistake in some definitions
    Check(Check),
    /// Explain a diagnostic, or list them all
    Explain {
        /// Its code, such as `unknown-state`
        code: Option<String>,
    },
    /// Print the Rust that a definition compiles to
    Generate(Generate),
    /// Draw a definition, and optionally one execution of it
    Graph(Graph),
    /// Compile a definition, and run one execution of it
    Run(Run),
    /// Compile a folder of definitions, and serve them with the Step Functions API and the viewer
    Serve(Serve),
    /// Show the executions in a store in a browser
    Ui(Ui),
    /// See and repair the executions in a store
    #[command(subcommand)]
    Executions(Executions),
    /// Print a script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Check {
    /// Definitions or deployment templates, folders of them, or `-` for standard input
    #[arg(required = true, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    pub paths: Vec<PathBuf>,
    /// How to report
    #[arg(long, value_enum, default_value_t)]
    pub format: ReportFormat,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
pub struct Generate {
    /// A definition or a deployment template, or `-` for standard input
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: PathBuf,
    /// Print a skeleton `impl Tasks` to fill in, rather than the module
    #[arg(long)]
    pub handlers: bool,
    /// The module's name and types, as in `asl!`: 'pub mod order; fn charge(Order) -> Receipt;'
    #[arg(long, value_name = "LINES")]
    pub declare: Option<String>,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
pub struct Graph {
    /// A definition or a deployment template, or `-` for standard input. With `--store`, an execution
    #[arg(value_name = "FILE|ID", value_hint = ValueHint::FilePath)]
    #[arg(required_unless_present = "execution")]
    pub file: Option<PathBuf>,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    pub format: GraphFormat,
    /// Mark the states and transitions of an execution, from its events in AWS's JSON form
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub history: Option<PathBuf>,
    /// Draw an execution that is in this SQLite file, on the definition that it is pinned to
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, conflicts_with = "history")]
    pub store: Option<PathBuf>,
    /// The execution's id or ARN, where FILE is a definition to draw it on
    #[arg(long, value_name = "ID", requires = "store", value_parser = execution_id)]
    pub execution: Option<String>,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum ReportFormat {
    /// Snippets, on standard error
    #[default]
    Human,
    /// One object a line
    Json,
    /// Annotations for GitHub Actions
    Github,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum GraphFormat {
    /// A flowchart, for Markdown
    #[default]
    Mermaid,
    /// For Graphviz
    Dot,
    /// A finished picture
    Svg,
}

#[derive(Args)]
#[command(next_help_heading = "Settings")]
pub struct Settings {
    /// Whose rules apply where the specification and AWS disagree
    #[arg(long, default_value = "spec")]
    #[arg(value_parser = PossibleValuesParser::new(["spec", "aws"]).try_map(|it| dialect_named(&it)))]
    dialect: Dialect,
    /// Pick a state machine out of a deployment template
    #[arg(long, value_name = "NAME")]
    machine: Option<String>,
    /// Replace each `${KEY}` before parsing
    #[arg(long, value_name = "KEY=VALUE", value_parser = substitution)]
    substitute: Vec<(String, String)>,
    /// Treat `${KEY}` as plain text
    #[arg(long)]
    no_placeholders: bool,
    /// Build in the service integrations of all services but Lambda functions, or of those listed
    #[arg(long, value_name = "SERVICE", value_delimiter = ',')]
    #[arg(num_args = 0.., require_equals = true, default_missing_value = "all")]
    aws: Vec<String>,
    /// Silence a lint, or all `warnings`
    #[arg(long, value_name = "LINT", value_delimiter = ',')]
    allow: Vec<String>,
    /// Make a lint a warning
    #[arg(long, value_name = "LINT", value_delimiter = ',')]
    warn: Vec<String>,
    /// Make a lint, or all `warnings`, an error
    #[arg(long, value_name = "LINT", value_delimiter = ',')]
    deny: Vec<String>,
}

impl Settings {
    /// A lint given several levels gets the strictest.
    pub fn options(&self) -> Result<Options, Failure> {
        let mut options = Options {
            dialect: self.dialect,
            machine: self.machine.clone(),
            substitutions: self.substitute.clone(),
            ignore_placeholders: self.no_placeholders,
            ..Options::default()
        };
        for service in &self.aws {
            add_service(&mut options, service).map_err(Failure::Misuse)?;
        }
        let levels = [
            (&self.allow, Level::Allow),
            (&self.warn, Level::Warn),
            (&self.deny, Level::Deny),
        ];
        for (lints, level) in levels {
            for lint in lints {
                set_level(&mut options, lint, level).map_err(Failure::Misuse)?;
            }
        }
        Ok(options)
    }
}

fn substitution(argument: &str) -> Result<(String, String), &'static str> {
    let (key, value) = argument.split_once('=').ok_or("expected KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}
