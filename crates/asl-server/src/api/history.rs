//! An execution's events.

use asl_durable::HistoryFilter;
use asl_runtime::__private::engine::{ValueInternals, details_key};
use asl_runtime::Value;

use super::arguments::{
    Arguments, EXECUTION_ARN, INCLUDE_EXECUTION_DATA, MAX_RESULTS, NEXT_TOKEN, REVERSE_ORDER,
};
use super::executions::refusal;
use super::paging::{Listing, invalid_token};
use super::{Api, Reply, object};

/// A page ends early once its events have this many bytes.
const PAGE_BYTES: usize = 4 << 20;

/// How many events are read at a time, which bounds the memory that large ones take.
const EVENTS_PER_READ: usize = 128;

impl Api {
    pub(super) async fn get_history(&self, arguments: &Arguments) -> Reply {
        arguments.check(&[
            EXECUTION_ARN,
            MAX_RESULTS,
            REVERSE_ORDER,
            NEXT_TOKEN,
            INCLUDE_EXECUTION_DATA,
        ])?;
        let execution = self.execution(arguments, false).await?;
        let is_reversed = arguments.flag(REVERSE_ORDER) == Some(true);
        let listing = Listing(format!("{} {is_reversed}", execution.arn));
        let last = listing.place(arguments)?.map(|id| id.parse()).transpose();
        let mut last: Option<u64> = last.map_err(|_| invalid_token())?;
        let (mut events, mut bytes, size) = (Vec::new(), 0, arguments.page_size());
        loop {
            // One more than the page holds tells whether it is the last.
            let limit = EVENTS_PER_READ.min(size + 1 - events.len());
            let filter = filter(arguments, is_reversed, last).limit(limit);
            let read = self.app.client.history(&execution.id, filter).await;
            let read = read.map_err(|error| refusal(execution.arn, error))?;
            let is_at_end = read.len() < limit;
            for event in read {
                if events.len() == size || bytes >= PAGE_BYTES {
                    let next = last.map(|id| id.to_string());
                    return Ok(listing.page("events", events, next.as_deref()));
                }
                last = Some(event.id);
                bytes += event.event.json_len();
                events.push(with_details(event.event));
            }
            if is_at_end {
                return Ok(listing.page("events", events, None));
            }
        }
    }
}

/// A stored event has no member for details if it has none, where AWS has an empty one.
fn with_details(mut event: Value) -> Value {
    let kind = event["type"].as_str().unwrap_or_default();
    let may_have_details = ["Activity", "Execution", "LambdaFunction"];
    if may_have_details.iter().any(|it| kind.starts_with(it)) && kind != "LambdaFunctionStarted" {
        let key = details_key(kind);
        if event.get(&key).is_none() {
            event.insert(&key, object([]));
        }
    }
    event
}

/// The events that follow the one with the id `last`.
fn filter(arguments: &Arguments, is_reversed: bool, last: Option<u64>) -> HistoryFilter {
    let mut filter = HistoryFilter::default();
    if arguments.flag(INCLUDE_EXECUTION_DATA) == Some(false) {
        filter = filter.without_payloads();
    }
    match (is_reversed, last) {
        (false, None) => filter,
        (false, Some(id)) => filter.after(id),
        (true, None) => filter.newest_first(),
        (true, Some(id)) => filter.newest_first().before(id),
    }
}
