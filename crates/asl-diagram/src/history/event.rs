//! Reads the members of an event that say where it belongs.

use std::time::Duration;

use serde_json::Value;

use super::Moment;

pub struct Event<'a> {
    pub moment: Moment,
    pub previous: u64,
    pub type_name: &'a str,
    /// The state's, if the event gives it.
    pub name: Option<&'a str>,
    /// Of a Map's iteration.
    pub index: Option<u64>,
    pub error: Option<&'a str>,
}

impl<'a> Event<'a> {
    pub fn read(event: &'a Value) -> Option<Self> {
        let id = event["id"].as_u64()?;
        let mut members = event.as_object()?.iter();
        let details = members.find(|(key, _)| key.ends_with("EventDetails"));
        let details = details.map_or(&Value::Null, |(_, details)| details);
        Some(Self {
            moment: Moment {
                event: id,
                time: millis(&event["timestamp"]).unwrap_or(0),
            },
            previous: (event["previousEventId"].as_u64()).unwrap_or(id.saturating_sub(1)),
            type_name: event["type"].as_str()?,
            name: details["name"].as_str().or(details["state"].as_str()),
            index: details["index"].as_u64(),
            error: details["error"].as_str(),
        })
    }

    pub fn is_failure(&self) -> bool {
        self.type_name.ends_with("Failed") || self.type_name.ends_with("TimedOut")
    }
}

/// The AWS CLI writes times as text, but a diagram shows none, so only numbers are read.
fn millis(seconds: &Value) -> Option<i64> {
    let time = Duration::try_from_secs_f64(seconds.as_f64()? + 0.0005).ok()?;
    time.as_millis().try_into().ok()
}
