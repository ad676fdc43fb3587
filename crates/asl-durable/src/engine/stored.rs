//! The JSON forms in which engines keep and send things. Later releases must read them.

use asl_runtime::__private::Failure;
use asl_runtime::__private::engine::{Checkpoint, Groups, Location, Snapshot, ended, parse_record};
use asl_runtime::{ExecutionError, Status, Value};

use super::checkpoints::MapRun;
use super::{
    Attempt, Begin, Cancel, Completion, FORMAT, Id, Pin, Policy, Record, Repair, Revision, Size,
    TaskRequest, TaskResult, Version, Work,
};
use crate::Error;

/// Something with a JSON form that keeps every payload exactly, at any allowed depth. Other JSON
/// parsers may not, so carry the text as it is.
pub trait Stored: Sized {
    /// Its JSON form.
    fn to_value(&self) -> Value;

    /// `None` if `value` is no such form.
    fn from_value(value: &Value) -> Option<Self>;

    /// Its JSON text.
    fn encode(&self) -> String {
        self.to_value().to_string()
    }

    /// Reads JSON text, or gives [`Error::Format`].
    fn decode(text: &str) -> Result<Self, Error> {
        let damaged = |fault: &dyn std::fmt::Display| {
            Error::Format(format!("a stored entry is damaged: {fault}"))
        };
        let value = parse_record(text).map_err(|error| damaged(&error))?;
        Self::from_value(&value).ok_or_else(|| match value["format"].as_u64() {
            Some(format) if format > FORMAT.into() => Error::Format(format!(
                "the execution was stored in format {format} by a newer release; this one reads format {FORMAT}"
            )),
            _ if value["policy"]["revision"].as_u64() > Revision::LATEST.to_value().as_u64() => {
                Error::Format("a newer release started the execution, under rules that this one lacks".into())
            }
            _ => damaged(&"a member is missing, or has the wrong type"),
        })
    }
}

/// Stores a struct as an object. Members that are `null` are left out. Their keys are written here,
/// so that renaming a field does not change the format.
macro_rules! fields {
    ($name:ident { $($member:literal => $field:ident),* } $(, $key:literal = $constant:expr)?) => {
        impl Stored for $name {
            fn to_value(&self) -> Value {
                object([$(($key, $constant.into()),)? $(($member, self.$field.to_value())),*])
            }

            fn from_value(value: &Value) -> Option<Self> {
                $((value[$key] == Value::from($constant)).then_some(())?;)?
                Some(Self { $($field: Stored::from_value(&value[$member])?),* })
            }
        }
    };
}

/// Stores an enum as an array of its variant's tag and fields.
macro_rules! variants {
    ($name:ident { $($tag:literal => $variant:ident $(($($field:ident),*))?),* }) => {
        impl Stored for $name {
            fn to_value(&self) -> Value {
                match self {
                    $(Self::$variant $(($($field),*))? => vec![$tag.into() $($(, $field.to_value())*)?].into()),*
                }
            }

            fn from_value(value: &Value) -> Option<Self> {
                match (value[0].as_str()?, value.as_array()?) {
                    $(($tag, [_ $($(, $field)*)?]) => Some(Self::$variant $(($(Stored::from_value($field)?),*))?),)*
                    _ => None,
                }
            }
        }
    };
}

macro_rules! scalars {
    ($($name:ty: $write:expr, $read:expr;)*) => {$(
        impl Stored for $name {
            fn to_value(&self) -> Value {
                $write(self).into()
            }

            fn from_value(value: &Value) -> Option<Self> {
                $read(value)?.try_into().ok()
            }
        }
    )*};
}

fields!(Record {
    "pin" => pin,
    "id" => id,
    "name" => name,
    "input" => input,
    "data" => data,
    "context" => context,
    "seed" => seed,
    "incarnation" => incarnation,
    "location" => location,
    "worker_activities" => worker_activities,
    "policy" => policy,
    "started" => started,
    "redrive_count" => redrive_count,
    "redriven" => redriven,
    "depth" => depth,
    "cancel" => cancel,
    "repair" => repair,
    "begin" => begin
}, "format" = FORMAT);
fields!(TaskRequest {
    "pin" => pin,
    "handler" => handler,
    "execution" => execution,
    "incarnation" => incarnation,
    "location" => location,
    "data" => data,
    "work" => work
}, "format" = FORMAT);
fields!(Attempt {
    "state" => state,
    "resource" => resource,
    "position" => position,
    "input" => input,
    "timeout_seconds" => timeout_seconds,
    "heartbeat_seconds" => heartbeat_seconds,
    "credentials" => credentials,
    "token" => token,
    "redrive_count" => redrive_count,
    "scheduled" => scheduled,
    "is_repeat" => is_repeat
});
fields!(Policy {
    "continue_at" => continue_at,
    "fail_at" => fail_at,
    "open" => open,
    "chunk_items" => chunk_items,
    "chunk_bytes" => chunk_bytes,
    "groups" => groups,
    "keeps_history" => keeps_history,
    "revision" => revision
});
fields!(Snapshot {
    "state" => state,
    "input" => input,
    "variables" => variables,
    "step" => step,
    "events" => events
});
fields!(Size {
    "entries" => entries,
    "bytes" => bytes
});
fields!(Groups {
    "size" => size,
    "open" => open
});

fields!(Repair {
    "moved_from" => moved_from,
    "previous_input" => previous_input,
    "entered" => entered
});
fields!(MapRun { "uuid" => uuid, "redrive_count" => redrive_count });

variants!(Begin {
    "start" => Start,
    "resume" => Resume(snapshot),
    "redrive" => Redrive(snapshot, branches),
    "group" => Group(request)
});
variants!(Cancel { "due" => Due(cause), "raised" => Raised });
variants!(Checkpoint { "finished" => Finished(output), "at" => At(snapshot) });
variants!(Work {
    "call" => Call(attempt),
    "read" => Read(request),
    "write" => Write(request),
    "find" => Find(record, is_awaited),
    "await" => Await(execution)
});
variants!(TaskResult {
    "succeeded" => Succeeded(result),
    "failed" => Failed(failure),
    "submitted" => Submitted,
    "lost" => Lost
});
variants!(Completion {
    "task" => Task(id, outcome),
    "timer" => Timer(id),
    "child-started" => ChildStarted(id),
    "child-found" => ChildFound(id, started),
    "child-taken" => ChildTaken(id),
    "child-ended" => ChildEnded(id, ending),
    "refused" => Refused(id, failure),
    "answer" => Answer(token, result),
    "heartbeat" => Heartbeat(token),
    "stop" => Stop(reason),
    "cancel" => Cancel(cause)
});

scalars! {
    bool: bool::clone, Value::as_bool;
    i64: i64::clone, Value::as_i64;
    u32: u32::clone, Value::as_u64;
    u64: u64::clone, Value::as_u64;
    usize: usize::clone, Value::as_u64;
    String: String::as_str, Value::as_str;
    Id: Id::as_str, Value::as_str;
}

impl Stored for Revision {
    fn to_value(&self) -> Value {
        match self {
            Self::First => Value::NULL,
            Self::Second => 2.into(),
        }
    }

    fn from_value(value: &Value) -> Option<Self> {
        [Self::First, Self::Second]
            .into_iter()
            .find(|revision| revision.to_value() == *value)
    }
}

/// `REGION:ACCOUNT`, or nothing for the default, which is all that earlier releases had.
impl Stored for Location {
    fn to_value(&self) -> Value {
        let text = || format!("{}:{}", self.region(), self.account());
        (*self != Self::default()).then(text).into()
    }

    fn from_value(value: &Value) -> Option<Self> {
        if value.is_null() {
            return Some(Self::default());
        }
        let (region, account) = value.as_str()?.split_once(':')?;
        Some(Self::new(region, account))
    }
}

impl Stored for Value {
    fn to_value(&self) -> Value {
        self.clone()
    }

    fn from_value(value: &Value) -> Option<Self> {
        Some(value.clone())
    }
}

impl<T: Stored> Stored for Box<T> {
    fn to_value(&self) -> Value {
        T::to_value(self)
    }

    fn from_value(value: &Value) -> Option<Self> {
        T::from_value(value).map(Self::new)
    }
}

impl<T: Stored> Stored for Option<T> {
    fn to_value(&self) -> Value {
        self.as_ref().map(T::to_value).into()
    }

    fn from_value(value: &Value) -> Option<Self> {
        if value.is_null() {
            Some(None)
        } else {
            T::from_value(value).map(Some)
        }
    }
}

/// `{"output": …}` or `{"failure": …}`.
impl<E: Stored> Stored for Result<Value, E> {
    fn to_value(&self) -> Value {
        Value::from_iter([match self {
            Ok(output) => ("output", output.clone()),
            Err(error) => ("failure", error.to_value()),
        }])
    }

    fn from_value(value: &Value) -> Option<Self> {
        match value.get("output") {
            Some(output) => Some(Ok(output.clone())),
            None => E::from_value(value.get("failure")?).map(Err),
        }
    }
}

/// `order@1f3a…`, or for a bound child `ship@9c0e…/order@1f3a…`.
impl Stored for Pin {
    fn to_value(&self) -> Value {
        let text = |version: &Version| format!("{}@{}", version.name, version.fingerprint);
        if self.machine == self.root {
            text(&self.root).into()
        } else {
            format!("{}/{}", text(&self.machine), text(&self.root)).into()
        }
    }

    fn from_value(value: &Value) -> Option<Self> {
        let version = |text: &str| {
            let (name, fingerprint) = text.rsplit_once('@')?;
            Some(Version {
                name: name.to_owned(),
                fingerprint: fingerprint.to_owned(),
            })
        };
        let text = value.as_str()?;
        let (machine, root) = text.split_once('/').unwrap_or((text, text));
        Some(Self {
            machine: version(machine)?,
            root: version(root)?,
        })
    }
}

/// `{"error", "cause"}`, where either may be absent, or `{"expired": "timeout" | "heartbeat"}`.
impl Stored for Failure {
    fn to_value(&self) -> Value {
        if *self == Self::timeout() {
            object([("expired", "timeout".into())])
        } else if *self == Self::missed_heartbeat() {
            object([("expired", "heartbeat".into())])
        } else {
            object([
                ("error", self.name().into()),
                ("cause", self.cause().into()),
            ])
        }
    }

    fn from_value(value: &Value) -> Option<Self> {
        value.as_object()?;
        Some(match value["expired"].as_str() {
            Some("heartbeat") => Self::missed_heartbeat(),
            Some(_) => Self::timeout(),
            None => Self::new(
                Stored::from_value(&value["error"])?,
                Stored::from_value(&value["cause"])?,
            ),
        })
    }
}

impl Stored for ExecutionError {
    fn to_value(&self) -> Value {
        object([
            ("status", status_text(self.status()).into()),
            ("error", self.name().into()),
            ("cause", self.cause().into()),
            ("state", self.state().into()),
        ])
    }

    fn from_value(value: &Value) -> Option<Self> {
        let written = value["status"].as_str()?;
        let status = [Status::Failed, Status::TimedOut, Status::Aborted]
            .into_iter()
            .find(|status| status_text(*status) == written)?;
        let failure = Failure::from_value(value)?;
        Some(ended(
            status,
            match value["state"].as_str() {
                Some(state) => failure.in_state(state),
                None => failure,
            },
        ))
    }
}

fn status_text(status: Status) -> &'static str {
    match status {
        Status::TimedOut => "TIMED_OUT",
        Status::Aborted => "ABORTED",
        _ => "FAILED",
    }
}

fn object<const N: usize>(members: [(&str, Value); N]) -> Value {
    members
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .collect()
}
