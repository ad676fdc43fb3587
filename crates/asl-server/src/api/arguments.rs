//! A call's arguments, and the constraints that AWS's model puts on them.

use asl_runtime::Value;

use crate::refusal::Refusal;

/// The most bytes in an input or an output.
const PAYLOAD_BYTES: usize = 256 << 10;

pub(super) struct Arguments(Value);

/// A member of a request, and what it may be.
#[derive(Clone, Copy)]
pub(super) struct Member {
    name: &'static str,
    kind: Kind,
    is_required: bool,
}

#[derive(Clone, Copy)]
enum Kind {
    Flag,
    /// A whole number from 0 to this.
    Count(i64),
    /// Text of so many characters.
    Text(usize, usize),
    /// Text of up to so many characters, which no message shows.
    Sensitive(usize),
    /// JSON text, which no message shows.
    Payload,
    /// Text of so many characters, all within the range. The last is how AWS writes that.
    Ascii(usize, usize, [u8; 2], &'static str),
    OneOf(&'static [&'static str]),
}

pub(super) const ACTIVITY_ARN: Member = Member::arn("activityArn");
pub(super) const CAUSE: Member = Member::new("cause", Kind::Sensitive(32_768));
pub(super) const CLIENT_TOKEN: Member =
    Member::new("clientToken", Kind::Ascii(1, 64, *b"!~", "[!-~]+"));
pub(super) const ERROR: Member = Member::new("error", Kind::Sensitive(256));
pub(super) const EXECUTION_ARN: Member = Member::arn("executionArn");
pub(super) const INCLUDE_EXECUTION_DATA: Member = Member::new("includeExecutionData", Kind::Flag);
pub(super) const INCLUDED_DATA: Member =
    Member::new("includedData", Kind::OneOf(&["ALL_DATA", "METADATA_ONLY"]));
pub(super) const INPUT: Member = Member::new("input", Kind::Payload);
pub(super) const LONG_NEXT_TOKEN: Member = Member::new("nextToken", Kind::Text(1, 3096));
pub(super) const MACHINE_ARN: Member = Member::arn("stateMachineArn");
pub(super) const MAP_RUN_ARN: Member = Member::new("mapRunArn", Kind::Text(1, 2000));
pub(super) const MAX_RESULTS: Member = Member::new("maxResults", Kind::Count(1000));
pub(super) const NAME: Member = Member::new("name", Kind::Text(1, 80));
pub(super) const NEXT_TOKEN: Member = Member::new("nextToken", Kind::Text(1, 1024));
pub(super) const OUTPUT: Member = Member::new("output", Kind::Payload).required(true);
pub(super) const REDRIVE_FILTER: Member =
    Member::new("redriveFilter", Kind::OneOf(&["REDRIVEN", "NOT_REDRIVEN"]));
pub(super) const RESOURCE_ARN: Member = Member::arn("resourceArn");
pub(super) const REVERSE_ORDER: Member = Member::new("reverseOrder", Kind::Flag);
pub(super) const STATUS_FILTER: Member = Member::new(
    "statusFilter",
    Kind::OneOf(&[
        "RUNNING",
        "SUCCEEDED",
        "FAILED",
        "TIMED_OUT",
        "ABORTED",
        "PENDING_REDRIVE",
    ]),
);
pub(super) const TASK_TOKEN: Member = Member::new("taskToken", Kind::Text(1, 2048)).required(true);
pub(super) const TRACE_HEADER: Member =
    Member::new("traceHeader", Kind::Ascii(0, 256, [0, 127], r"\p{ASCII}*"));
pub(super) const WORKER_NAME: Member = Member::new("workerName", Kind::Text(1, 80));

impl Arguments {
    pub fn parse(body: &[u8]) -> Result<Self, Refusal> {
        let text = str::from_utf8(body).map_err(|_| malformed("The body is not UTF-8."))?;
        let text = if text.is_empty() { "{}" } else { text };
        match text.parse::<Value>() {
            Ok(value) if value.as_object().is_some() => Ok(Self(value)),
            Ok(_) => Err(malformed("The body is not a JSON object.")),
            Err(error) => Err(malformed(format!("The body is not JSON: {error}"))),
        }
    }

    /// Reports all that is wrong with these members at once. Others are ignored, as they are by AWS.
    pub fn check(&self, members: &[Member]) -> Result<(), Refusal> {
        let mut faults = Vec::new();
        for member in members {
            faults.extend(member.fault(&self.0[member.name])?);
        }
        let (count, plural) = (faults.len(), if faults.len() > 1 { "s" } else { "" });
        if count == 0 {
            return Ok(());
        }
        let faults = faults.join("; ");
        Err(invalid(format!(
            "{count} validation error{plural} detected: {faults}"
        )))
    }

    pub fn optional(&self, member: Member) -> Option<&str> {
        self.0[member.name].as_str()
    }

    /// The text of a member that is required, and has been checked.
    pub fn text(&self, member: Member) -> &str {
        self.optional(member).unwrap_or_default()
    }

    pub fn flag(&self, member: Member) -> Option<bool> {
        self.0[member.name].as_bool()
    }

    pub fn page_size(&self) -> usize {
        let size = self.0[MAX_RESULTS.name].as_u64().filter(|&size| size > 0);
        size.and_then(|size| size.try_into().ok()).unwrap_or(100)
    }

    pub fn includes_data(&self) -> bool {
        self.optional(INCLUDED_DATA) != Some("METADATA_ONLY")
    }
}

impl Member {
    const fn new(name: &'static str, kind: Kind) -> Self {
        Self {
            name,
            kind,
            is_required: false,
        }
    }

    const fn arn(name: &'static str) -> Self {
        Self::new(name, Kind::Text(1, 256)).required(true)
    }

    pub const fn required(self, is_required: bool) -> Self {
        Self {
            is_required,
            ..self
        }
    }

    /// The constraint that `value` breaks, in AWS's words. A value of the wrong type is an error.
    fn fault(&self, value: &Value) -> Result<Option<String>, Refusal> {
        let wrong_type = |kind| malformed(format!("The member '{}' must be {kind}.", self.name));
        let text = || value.as_str().ok_or_else(|| wrong_type("a string"));
        let length =
            |least, most| text().map(|it| outside("length", it.chars().count(), least, most));
        let constraint = match self.kind {
            _ if value.is_null() => self.is_required.then(|| "not be null".to_owned()),
            Kind::Flag => value
                .as_bool()
                .map(|_| None)
                .ok_or_else(|| wrong_type("a boolean"))?,
            Kind::Count(most) => {
                let count = value.as_i64().ok_or_else(|| wrong_type("an integer"))?;
                outside("value", count, 0, most)
            }
            Kind::Text(least, most) => length(least, most)?,
            Kind::Sensitive(most) => length(0, most)?,
            Kind::Payload => outside("length", text()?.len(), 0, PAYLOAD_BYTES),
            Kind::Ascii(least, most, [low, high], pattern) => {
                let fits = text()?.bytes().all(|byte| (low..=high).contains(&byte));
                let mismatch = || format!("satisfy regular expression pattern: {pattern}");
                length(least, most)?.or((!fits).then(mismatch))
            }
            Kind::OneOf(words) => (!words.contains(&text()?))
                .then(|| format!("satisfy enum value set: [{}]", words.join(", "))),
        };
        Ok(constraint.map(|constraint| {
            let shown = match (self.kind, value.as_str()) {
                _ if value.is_null() => " null".to_owned(),
                (Kind::Sensitive(_) | Kind::Payload, _) => String::new(),
                (_, Some(text)) => format!(" '{text}'"),
                (_, None) => format!(" '{value}'"),
            };
            let name = self.name;
            format!(
                "Value{shown} at '{name}' failed to satisfy constraint: Member must {constraint}"
            )
        }))
    }
}

fn outside<T: Copy + Ord + std::fmt::Display>(
    measure: &str,
    found: T,
    least: T,
    most: T,
) -> Option<String> {
    if found < least {
        return Some(format!("have {measure} greater than or equal to {least}"));
    }
    (found > most).then(|| format!("have {measure} less than or equal to {most}"))
}

pub(super) fn invalid(message: impl Into<String>) -> Refusal {
    Refusal::new("ValidationException", message)
}

fn malformed(message: impl Into<String>) -> Refusal {
    Refusal::new("SerializationException", message)
}
