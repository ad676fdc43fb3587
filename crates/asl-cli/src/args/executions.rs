//! The arguments of `executions`.

use std::path::PathBuf;
use std::time::SystemTime;

use asl_durable::ExecutionStatus;
use clap::{ArgGroup, Args, Subcommand, ValueEnum, ValueHint};
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

#[derive(Subcommand)]
#[command(after_help = "Exits with 1 if the store refuses, and 2 on misuse.")]
pub enum Executions {
    /// List executions, newest first
    List(List),
    /// Say where an execution is, and why
    Show(Show),
    /// Print an execution's events
    History(History),
    /// End running executions at once
    Stop(Stop),
    /// Raise `Rust.Cancelled` in running executions, which a catcher can take
    Cancel(Cancel),
    /// Carry on with executions that failed, timed out or were stopped
    Redrive(Redrive),
    /// Move executions to their workflow's current definition
    Move(Move),
    /// Answer a task token
    Answer(Answer),
}

#[derive(Args)]
pub struct Common {
    /// The SQLite file that keeps the executions
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub store: PathBuf,
    /// How to print
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    /// For people
    #[default]
    #[value(alias = "human")]
    Table,
    /// One object a line
    Json,
}

#[derive(Args)]
pub struct List {
    #[command(flatten)]
    pub common: Common,
    /// At most this many [default: 100 in a table, all as JSON]
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    #[command(flatten)]
    pub filter: Filter,
}

#[derive(Args)]
pub struct Show {
    /// The execution's id, as in `order.A-17`, or its ARN
    #[arg(value_parser = execution_id)]
    pub id: String,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct History {
    /// The execution's id or ARN
    #[arg(value_parser = execution_id)]
    pub id: String,
    #[command(flatten)]
    pub common: Common,
    /// Begin with the latest event
    #[arg(long)]
    pub newest_first: bool,
    /// At most this many events
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
}

#[derive(Args)]
pub struct Stop {
    /// The error's name, for the description
    #[arg(long, value_name = "NAME")]
    pub error: Option<String>,
    /// Why, for the description
    #[arg(long, value_name = "TEXT")]
    pub cause: Option<String>,
    #[command(flatten)]
    pub targets: Targets,
}

#[derive(Args)]
pub struct Cancel {
    /// The error's cause
    #[arg(
        long,
        value_name = "TEXT",
        default_value = "Cancelled with `asl executions cancel`."
    )]
    pub cause: String,
    #[command(flatten)]
    pub targets: Targets,
}

#[derive(Args)]
pub struct Redrive {
    /// Start again at this top-level state, rather than where it ended
    #[arg(long, value_name = "STATE")]
    pub from: Option<String>,
    /// That state's input, in place of the one that it last had
    #[arg(
        long,
        value_name = "JSON|@FILE",
        requires = "from",
        allow_hyphen_values = true
    )]
    pub input: Option<String>,
    #[command(flatten)]
    pub targets: Targets,
}

#[derive(Args)]
pub struct Move {
    /// Go on at this top-level state, rather than the one that it is in
    #[arg(long, value_name = "STATE")]
    pub at: Option<String>,
    /// That state's input, in place of the one that it has
    #[arg(long, value_name = "JSON|@FILE", allow_hyphen_values = true)]
    pub input: Option<String>,
    #[command(flatten)]
    pub targets: Targets,
}

#[derive(Args)]
#[command(group(ArgGroup::new("answer").required(true).args(["output", "error", "heartbeat"])))]
pub struct Answer {
    /// A task token, or the id of an execution that waits for exactly one
    #[arg(value_name = "TOKEN|ID", value_parser = execution_id)]
    pub token: String,
    #[command(flatten)]
    pub common: Common,
    /// Succeed with this output
    #[arg(long, value_name = "JSON|@FILE", allow_hyphen_values = true)]
    pub output: Option<String>,
    /// Fail with this error
    #[arg(long, value_name = "NAME")]
    pub error: Option<String>,
    /// The error's cause
    #[arg(long, value_name = "TEXT", conflicts_with_all = ["output", "heartbeat"])]
    pub cause: Option<String>,
    /// Only restart the clock of `HeartbeatSeconds`
    #[arg(long)]
    pub heartbeat: bool,
}

/// The executions that a command changes.
#[derive(Args)]
pub struct Targets {
    /// Ids or ARNs. With a filter instead, it shows what it would change, and asks
    #[arg(value_name = "ID", value_parser = execution_id)]
    #[arg(required_unless_present = "Filter", conflicts_with = "Filter")]
    pub ids: Vec<String>,
    #[command(flatten)]
    pub common: Common,
    /// Show what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Do not ask
    #[arg(long, short, conflicts_with = "dry_run")]
    pub yes: bool,
    #[command(flatten)]
    pub filter: Filter,
}

#[derive(Args)]
#[command(next_help_heading = "Filter")]
pub struct Filter {
    /// Of this workflow
    #[arg(long, value_name = "NAME")]
    pub workflow: Option<String>,
    /// `running`, `succeeded`, `failed`, `timed-out` or `aborted`
    #[arg(long)]
    pub status: Option<ExecutionStatus>,
    /// In this top-level state, or ended by an error in this state
    #[arg(long, value_name = "NAME")]
    pub state: Option<String>,
    /// Pinned to the definition whose fingerprint starts with this
    #[arg(long, value_name = "HEX")]
    pub fingerprint: Option<String>,
    /// Started by this execution
    #[arg(long, value_name = "ID", value_parser = execution_id)]
    pub parent: Option<String>,
    /// Started at or after this: `2030-01-31T09:00:00Z`, `2030-01-31` (UTC), or `2h` for two hours ago
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub since: Option<SystemTime>,
    /// Started before this
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub until: Option<SystemTime>,
}

/// The id in an execution's ARN. Other text is taken as it is.
pub fn execution_id(argument: &str) -> Result<String, &'static str> {
    match argument.splitn(8, ':').collect::<Vec<_>>()[..] {
        [""] => Err("it is empty"),
        ["arn", _, "states", _, _, "execution", workflow, name] => Ok(format!("{workflow}.{name}")),
        _ => Ok(argument.to_owned()),
    }
}

fn time(argument: &str) -> Result<SystemTime, &'static str> {
    let instant = || argument.parse::<Timestamp>().ok();
    let midnight = || {
        // The parser of dates would also take a time without an offset, and drop it.
        let date = Date::strptime("%Y-%m-%d", argument).ok()?;
        Some(date.to_zoned_datetime(TimeZone::UTC).ok()?.timestamp())
    };
    let ago = || {
        let now = Timestamp::now().to_zoned_datetime(TimeZone::UTC);
        let span = argument.parse::<Span>().ok()?.abs();
        Some(now.checked_sub(span).ok()?.timestamp())
    };
    (instant().or_else(midnight).or_else(ago))
        .and_then(|time| SystemTime::try_from(time).ok())
        .ok_or("expected a time with its offset, as in `2030-01-31T09:00:00Z`, a date, or an age such as `2h`")
}
