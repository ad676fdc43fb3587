//! The arguments of `run`, `serve` and `ui`.

use std::path::PathBuf;

use clap::{Args, ValueHint};

use super::Settings;

#[derive(Args)]
#[command(
    after_help = "Exits with 1 if the definition is invalid or the execution does not succeed."
)]
pub struct Run {
    /// A definition or a deployment template, or `-` for standard input
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: PathBuf,
    /// The execution's input, or a file that holds it; `@-` is standard input
    #[arg(
        long,
        value_name = "JSON|@FILE",
        default_value = "{}",
        allow_hyphen_values = true
    )]
    pub input: String,
    /// The execution's name [default: a UUID]
    #[arg(long)]
    pub name: Option<String>,
    /// Answer Tasks from a mock file of Step Functions Local
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub mocks: Option<PathBuf>,
    /// The test case in that file, if it has several
    #[arg(long, value_name = "[MACHINE/]CASE", requires = "mocks")]
    pub case: Option<String>,
    /// Start even if nothing serves some Tasks, and fail on reaching one
    #[arg(long)]
    pub allow_unserved: bool,
    /// Let Waits and the pauses between retries take no time
    #[arg(long)]
    pub skip_waits: bool,
    /// Write the execution's events, which `asl graph --history` draws
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub history: Option<PathBuf>,
    #[command(flatten)]
    pub services: Services,
    #[command(flatten)]
    pub settings: Settings,
}

/// What workflows may reach outside the process.
#[derive(Args)]
pub struct Services {
    /// Let a folder stand for a bucket that a distributed Map reads or writes
    #[arg(long, value_name = "NAME=DIR", value_parser = bucket)]
    pub bucket: Vec<(String, PathBuf)>,
}

fn bucket(argument: &str) -> Result<(String, PathBuf), &'static str> {
    let (name, folder) = argument.split_once('=').ok_or("expected NAME=DIR")?;
    let folder = PathBuf::from(folder);
    if !folder.is_dir() {
        return Err("there is no such folder");
    }
    Ok((name.to_owned(), folder))
}
