//! Reading and changing a store from a command.

use std::path::Path;

use asl_durable::{Client, Error, HistoryEvent, HistoryFilter};

use crate::failure::Failure;

/// How many executions or events are read at a time.
pub const PAGE: usize = 1000;

#[derive(Clone, Copy)]
pub enum Mode {
    Read,
    Write,
}

/// Opens the store at `path`, which must exist, for as long as `work` takes.
pub fn with<T>(
    path: &Path,
    mode: Mode,
    work: impl AsyncFnOnce(&Client) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    let runtime = runtime.map_err(|error| Failure::Misuse(error.to_string()))?;
    runtime.block_on(async {
        let client = match mode {
            Mode::Read => Client::open_read_only(path).await,
            Mode::Write => Client::open(path).await,
        };
        work(&client.map_err(|error| Failure::Misuse(error.to_string()))?).await
    })
}

/// Gives each event of an execution to `each`, until that gives `false`.
pub async fn events(
    client: &Client,
    id: &str,
    filter: HistoryFilter,
    is_newest_first: bool,
    mut each: impl FnMut(HistoryEvent) -> Result<bool, Failure>,
) -> Result<(), Failure> {
    let mut filter = filter.limit(PAGE);
    if is_newest_first {
        filter = filter.newest_first();
    }
    loop {
        let page = client.history(id, filter.clone()).await?;
        filter = match page.last() {
            None => return Ok(()),
            Some(last) if is_newest_first => filter.before(last.id),
            Some(last) => filter.after(last.id),
        };
        for event in page {
            if !each(event)? {
                return Ok(());
            }
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Refused(error.to_string())
    }
}
