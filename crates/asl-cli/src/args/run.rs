//! The arguments of `run`, `serve` and `ui`.

use std::net::{SocketAddr, ToSocketAddrs};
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
    #[arg(long, conflicts_with = "aws")]
    pub skip_waits: bool,
    /// Write the execution's events, which `asl graph --history` draws
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub history: Option<PathBuf>,
    #[command(flatten)]
    pub services: Services,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
pub struct Serve {
    /// A folder of definitions and deployment templates, or one of them
    #[arg(value_name = "DIR", value_hint = ValueHint::AnyPath)]
    pub folder: PathBuf,
    /// The SQLite file that keeps the executions. It is made if need be
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub store: PathBuf,
    /// Serve this workflow as Express, which keeps no executions
    #[arg(long, value_name = "NAME")]
    pub express: Vec<String>,
    #[command(flatten)]
    pub services: Services,
    #[command(flatten)]
    pub listen: Listen,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
pub struct Ui {
    /// An application's SQLite file
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub store: PathBuf,
    #[command(flatten)]
    pub listen: Listen,
}

/// The surroundings of the workflows.
#[derive(Args)]
pub struct Services {
    /// The region in ARNs
    #[arg(long, default_value = "us-east-1")]
    pub region: String,
    /// The account in ARNs
    #[arg(long, default_value = "000000000000")]
    pub account: String,
    /// Let `http:invoke` reach the URLs under a prefix. The environment variable
    /// `ASL_CONNECTION_<NAME>` may hold a header with credentials
    #[arg(long, value_name = "NAME=URL", value_parser = connection, requires = "aws")]
    pub connection: Vec<(String, String)>,
    /// Let a folder stand for a bucket that a distributed Map reads or writes
    #[arg(long, value_name = "NAME=DIR", value_parser = bucket)]
    pub bucket: Vec<(String, PathBuf)>,
}

#[derive(Args)]
#[command(next_help_heading = "Access")]
pub struct Listen {
    /// Where to listen. With the port 0, the system chooses one
    #[arg(long = "listen", value_name = "HOST:PORT", value_parser = address)]
    #[arg(default_value = "127.0.0.1:8083")]
    pub address: SocketAddr,
    /// A file of lines `ASL_ACCESS_KEY=ID:SECRET`, for the API, and `ASL_LOGIN=USER:PASSWORD`, for
    /// the viewer. Environment variables of those names count too
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub credentials: Option<PathBuf>,
    /// Answer requests for this host name, beside localhost and IP addresses
    #[arg(long, value_name = "NAME")]
    pub allow_host: Vec<String>,
    /// Refuse every request that would change something
    #[arg(long)]
    pub read_only: bool,
}

fn connection(argument: &str) -> Result<(String, String), &'static str> {
    let (name, prefix) = argument.split_once('=').ok_or("expected NAME=URL")?;
    Ok((name.to_owned(), prefix.to_owned()))
}

fn bucket(argument: &str) -> Result<(String, PathBuf), &'static str> {
    let (name, folder) = argument.split_once('=').ok_or("expected NAME=DIR")?;
    let folder = PathBuf::from(folder);
    if !folder.is_dir() {
        return Err("there is no such folder");
    }
    Ok((name.to_owned(), folder))
}

fn address(argument: &str) -> Result<SocketAddr, String> {
    let addresses = argument.to_socket_addrs().map_err(|it| it.to_string())?;
    // `localhost` has an address of each version, and more clients try the IPv4 one.
    (addresses.min_by_key(SocketAddr::is_ipv6)).ok_or_else(|| "the host has no address".to_owned())
}
