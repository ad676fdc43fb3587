//! `asl executions history`.

use asl_durable::{Client, HistoryEvent, HistoryFilter};
use asl_runtime::Value;
use jiff::{SignedDuration, Timestamp};

use crate::args::{Format, History};
use crate::failure::Failure;
use crate::table::{self, Table};
use crate::{output, store};

pub async fn run(client: &Client, arguments: &History) -> Result<(), Failure> {
    let is_json = arguments.common.format == Format::Json;
    let mut table = Table::with_heading(&["ID", "TIME", "EVENT", "STATE", "DETAILS"]);
    let mut left = arguments.limit.unwrap_or(usize::MAX);
    let each = |event: HistoryEvent| {
        if left == 0 {
            return Ok(false);
        }
        left -= 1;
        if is_json {
            return output::json(&event.event);
        }
        table.add(row(&event));
        Ok(true)
    };
    let filter = HistoryFilter::default();
    store::events(client, &arguments.id, filter, arguments.newest_first, each).await?;
    if is_json {
        Ok(())
    } else {
        output::print(table.render())
    }
}

fn row(stored: &HistoryEvent) -> [String; 5] {
    let event = &stored.event;
    let mut members = event
        .as_object()
        .into_iter()
        .flat_map(asl_runtime::value::Object::iter);
    let details = members.find(|(name, _)| name.ends_with("Details"));
    let detail = |name| details?.1.get(name)?.as_str();
    let error = table::error(detail("error"), detail("cause"));
    let payload = ["output", "parameters", "input"]
        .into_iter()
        .find_map(detail);
    let seconds = event.get("timestamp").and_then(Value::as_f64);
    let time = seconds.and_then(|seconds| {
        let since_epoch = SignedDuration::try_from_secs_f64(seconds + 0.0005).ok()?;
        Some(format!(
            "{:.3}",
            Timestamp::from_duration(since_epoch).ok()?
        ))
    });
    [
        stored.id.to_string(),
        time.unwrap_or_default(),
        (event.get("type").and_then(Value::as_str))
            .unwrap_or_default()
            .to_owned(),
        (stored
            .state
            .as_deref()
            .or_else(|| detail("name"))
            .or_else(|| detail("state")))
        .unwrap_or_default()
        .to_owned(),
        table::excerpt(payload.filter(|_| error.is_empty()).unwrap_or(&error)),
    ]
}
