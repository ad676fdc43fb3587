//! The serde forms of fields whose types have none, or an awkward one.

use std::time::SystemTime;

use asl_runtime::{ExecutionError, Value};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::clock::{since_epoch, system_time};

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct Time(#[serde(with = "time")] SystemTime);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Outcome<T, E> {
    Output(T),
    Error(E),
}

/// RFC 3339 text, to the millisecond.
pub mod time {
    use super::{Deserialize, Deserializer, Serializer, SystemTime, de, since_epoch, system_time};

    pub fn serialize<S: Serializer>(time: &SystemTime, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&asl_timestamp::format(since_epoch(*time)))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<SystemTime, D::Error> {
        let nanos = asl_timestamp::parse(&String::deserialize(deserializer)?);
        let millis = nanos.and_then(|nanos| (nanos / 1_000_000).try_into().ok());
        (millis.map(system_time)).ok_or_else(|| de::Error::custom("expected an RFC 3339 time"))
    }
}

#[expect(clippy::ref_option, reason = "serde lends the field")]
pub mod optional_time {
    use super::{Deserialize, Deserializer, Serialize, Serializer, SystemTime, Time};

    pub fn serialize<S: Serializer>(
        time: &Option<SystemTime>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        time.map(Time).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<SystemTime>, D::Error> {
        Ok(Option::deserialize(deserializer)?.map(|Time(time)| time))
    }
}

/// `{"output": …}`, `{"error": …}` or `null`.
pub mod result {
    use super::{Deserialize, Deserializer, ExecutionError, Outcome, Serialize, Serializer, Value};

    type Field = Option<Result<Value, ExecutionError>>;

    pub fn serialize<S: Serializer>(result: &Field, serializer: S) -> Result<S::Ok, S::Error> {
        let result = result.as_ref().map(Result::as_ref);
        (result.map(|it| it.map_or_else(Outcome::Error, Outcome::Output))).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Field, D::Error> {
        Ok(
            Option::deserialize(deserializer)?.map(|outcome| match outcome {
                Outcome::Output(output) => Ok(output),
                Outcome::Error(error) => Err(error),
            }),
        )
    }
}
