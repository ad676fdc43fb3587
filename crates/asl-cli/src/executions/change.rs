//! `asl executions stop`, `cancel`, `redrive` and `move`: choosing executions, asking, and reporting.

use std::collections::HashSet;
use std::io;
use std::time::Duration;

use asl_durable::{Client, Error, ExecutionStatus, Move};
use asl_runtime::Value;
use futures_util::future::join_all;
use serde_json::json;

use super::list;
use super::target::Target;
use crate::args::{Format, Targets};
use crate::failure::Failure;
use crate::output;
use crate::store::{self, Mode};
use crate::table::{self, Table};

/// How many changes are asked for at once, so that they share a commit.
const BATCH: usize = 256;

/// How long to wait for the process that runs an execution to apply a stop, which is on disk already.
const STOP_DELAY: Duration = Duration::from_secs(15);

pub enum Change {
    Stop {
        error: Option<String>,
        cause: Option<String>,
    },
    Cancel(String),
    Redrive {
        from: Option<String>,
        input: Option<Value>,
    },
    Move {
        at: Option<String>,
        input: Option<Value>,
    },
}

/// What was done to an execution or would be, or why not.
type Outcome = Result<String, Error>;

pub fn run(change: &Change, targets: &Targets) -> Result<(), Failure> {
    // The dry run of a move is the store's own work, in a transaction that it takes back.
    let only_reads = targets.dry_run && !matches!(change, Change::Move { .. });
    let mode = if only_reads { Mode::Read } else { Mode::Write };
    store::with(&targets.common.store, mode, async |client| {
        let format = targets.common.format;
        let executions = choose(client, change, targets).await?;
        if executions.is_empty() {
            output::note(&format!(
                "There is no execution to {} among those that match.",
                change.verb()
            ));
            return Ok(());
        }
        let mut preview = Vec::new();
        if targets.dry_run || targets.ids.is_empty() {
            preview = in_batches(&executions, |_, it| change.preview(client, it)).await;
            // Scripts get one line for each execution: the preview if it is all that happens.
            if targets.dry_run || !targets.yes || format == Format::Table {
                report(&executions, &preview, format)?;
            }
            let possible = preview.iter().flatten().count();
            if targets.dry_run || possible == 0 {
                return verdict(&preview);
            }
            if !targets.yes {
                confirm(change.verb(), possible)?;
            }
        }
        // Only what was shown is done, however long the answer took.
        let apply = async |index: usize, execution: &Target| match preview.get(index) {
            Some(Err(refusal)) => Err(refusal.clone()),
            Some(Ok(_)) if !execution.still_matches(client, &targets.filter).await? => {
                Ok("no longer matches, and is left as it is".to_owned())
            }
            _ => change.apply(client, execution).await,
        };
        let outcomes = in_batches(&executions, &apply).await;
        if format == Format::Json {
            report(&executions, &outcomes, format)?;
        } else {
            let lines = executions
                .iter()
                .zip(&outcomes)
                .map(|(execution, outcome)| {
                    let line = match outcome {
                        Ok(done) => format!("{}: {done}", execution.id),
                        Err(error) => error.to_string(),
                    };
                    asl_standalone::terminal::line(&line) + "\n"
                });
            output::print(lines.collect::<String>())?;
        }
        verdict(&outcomes)
    })
}

/// These, and no others that come to match meanwhile, are changed.
async fn choose(
    client: &Client,
    change: &Change,
    targets: &Targets,
) -> Result<Vec<Target>, Failure> {
    let mut chosen = Vec::new();
    if targets.ids.is_empty() {
        let mut filter = list::filter(client, &targets.filter).await?;
        if targets.filter.status.is_none() && change.needs_running() {
            filter = filter.status(ExecutionStatus::Running);
        }
        let take = |execution| {
            chosen.extend(Some(Target::of(&execution)).filter(|it| change.applies_to(it)));
            Ok(true)
        };
        list::each(client, filter, usize::MAX, take).await?;
        if matches!(change, Change::Redrive { .. }) {
            leave_out_children(&mut chosen);
        }
    }
    for id in &targets.ids {
        chosen.push(Target::named(client, id).await?);
    }
    Ok(chosen)
}

/// A parent that is redriven starts a new child, so redriving the old one too would repeat its work.
fn leave_out_children(chosen: &mut Vec<Target>) {
    let ids: HashSet<_> = chosen.iter().map(|it| it.id.clone()).collect();
    chosen.retain(|it| {
        it.parent
            .as_ref()
            .is_none_or(|parent| !ids.contains(parent))
    });
    let children = ids.len() - chosen.len();
    if children > 0 {
        output::note(&format!(
            "{children} of the matches are left out as children of others, which start new ones \
             where they waited. Redrive any other child by its id."
        ));
    }
}

/// `work` gets each execution with its index.
async fn in_batches<'a, F: Future<Output = Outcome>>(
    executions: &'a [Target],
    work: impl Fn(usize, &'a Target) -> F,
) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    for batch in executions.chunks(BATCH) {
        let batch = (outcomes.len()..).zip(batch);
        outcomes.extend(join_all(batch.map(|(index, it)| work(index, it))).await);
    }
    outcomes
}

fn report(executions: &[Target], outcomes: &[Outcome], format: Format) -> Result<(), Failure> {
    let mut table = Table::with_heading(&["ID", "STATUS", "STATE", "STARTED", "OUTCOME"]);
    for (execution, outcome) in executions.iter().zip(outcomes) {
        let id = &execution.id;
        if format == Format::Json {
            output::json(&match outcome {
                Ok(outcome) => json!({ "id": id, "outcome": outcome }),
                Err(error) => json!({ "id": id, "error": error }),
            })?;
            continue;
        }
        table.add([
            id,
            &execution.status,
            &execution.state,
            &execution.started,
            &outcome.clone().unwrap_or_else(|error| error.to_string()),
        ]);
    }
    match format {
        Format::Table => output::print(table.render()),
        Format::Json => Ok(()),
    }
}

fn confirm(verb: &str, count: usize) -> Result<(), Failure> {
    let executions = if count == 1 {
        "execution"
    } else {
        "executions"
    };
    output::note(&format!("Type `yes` to {verb} {count} {executions}:"));
    let mut answer = String::new();
    // An answer that cannot be read is no consent.
    let _ = io::stdin().read_line(&mut answer);
    if matches!(&*answer.trim().to_lowercase(), "y" | "yes") {
        Ok(())
    } else {
        let message = "nothing was changed; `--yes` goes ahead without asking";
        Err(Failure::Refused(message.to_owned()))
    }
}

fn verdict(outcomes: &[Outcome]) -> Result<(), Failure> {
    match outcomes.iter().filter(|it| it.is_err()).count() {
        0 => Ok(()),
        refused => Err(Failure::Refused(format!(
            "the store refused {refused} of {}",
            outcomes.len()
        ))),
    }
}

impl Change {
    fn verb(&self) -> &'static str {
        match self {
            Self::Stop { .. } => "stop",
            Self::Cancel(_) => "cancel",
            Self::Redrive { .. } => "redrive",
            Self::Move { .. } => "move",
        }
    }

    fn needs_running(&self) -> bool {
        matches!(self, Self::Stop { .. } | Self::Cancel(_))
    }

    fn applies_to(&self, execution: &Target) -> bool {
        let is_running = execution.is_running;
        match self {
            Self::Stop { .. } | Self::Cancel(_) => is_running,
            Self::Redrive { .. } => execution.is_redrivable,
            Self::Move { .. } => is_running || execution.is_redrivable,
        }
    }

    async fn preview(&self, client: &Client, execution: &Target) -> Outcome {
        match self {
            Self::Move { at, input } => {
                move_to_current(client, &execution.id, at.as_deref(), input.as_ref(), true).await
            }
            Self::Redrive {
                from: Some(state), ..
            } => {
                client.try_redrive_from(&execution.id, state).await?;
                Ok("would redrive".to_owned())
            }
            _ if self.applies_to(execution) => Ok(format!("would {}", self.verb())),
            Self::Redrive { .. } => Err(Error::NotRedrivable(execution.id.clone())),
            _ => Ok("has ended already".to_owned()),
        }
    }

    async fn apply(&self, client: &Client, execution: &Target) -> Outcome {
        let id = &*execution.id;
        let done = match self {
            _ if self.needs_running() && !self.applies_to(execution) => "has ended already",
            Self::Stop { error, cause } => {
                client.stop(id, error.clone(), cause.clone()).await?;
                match tokio::time::timeout(STOP_DELAY, client.result(id)).await {
                    Ok(Err(Error::Execution(it)))
                        if it.status() == asl_runtime::Status::Aborted =>
                    {
                        "stopped"
                    }
                    Ok(Ok(_) | Err(Error::Execution(_))) => "has ended already",
                    _ => "stops when the process that runs it responds",
                }
            }
            Self::Cancel(cause) => {
                client.cancel(id, cause).await?;
                if execution.is_served {
                    "cancelled"
                } else {
                    "is cancelled once a process serves it"
                }
            }
            Self::Redrive { from, input } => {
                match from {
                    Some(state) => client.redrive_from(id, state, input.clone()).await?,
                    None => client.redrive(id).await?,
                }
                "redriven"
            }
            Self::Move { at, input } => {
                return move_to_current(client, id, at.as_deref(), input.as_ref(), false).await;
            }
        };
        Ok(done.to_owned())
    }
}

async fn move_to_current(
    client: &Client,
    id: &str,
    at: Option<&str>,
    input: Option<&Value>,
    is_dry_run: bool,
) -> Outcome {
    let mut options = Move::new();
    if let Some(state) = at {
        options = options.at(state);
    }
    if let Some(input) = input {
        options = options.input(input.clone());
    }
    if is_dry_run {
        options = options.dry_run();
    }
    let moved = client.move_to_current(id, options).await?;
    if moved.was_current {
        return Ok("has the current definition already".to_owned());
    }
    let verb = if is_dry_run { "would move" } else { "moved" };
    let (to, state) = (table::fingerprint(&moved.to), moved.state);
    Ok(format!("{verb} to {to} at `{state}`"))
}
