//! The `MockConfigFile` of Step Functions Local.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::Path;
use std::str::FromStr;

use super::{Mock, names};
use crate::failure::RUNTIME;
use crate::{TaskError, Value};

/// Things by name, in the file's order.
type Named<T> = Vec<(String, T)>;

/// A `MockConfigFile` of Step Functions Local.
///
/// As there, a `Return` is the Task's whole result, and a call that a response has no entry for
/// fails the execution with `States.Runtime`.
#[derive(Clone, Debug)]
pub struct MockConfig {
    /// Machines, their test cases, and the mocks of those by state.
    machines: Named<Named<Named<Mock>>>,
}

/// What is wrong with a [`MockConfig`], and where in the file.
#[derive(Clone, PartialEq, Eq)]
pub struct MockConfigError(String);

/// A value in the file, with the keys that lead to it.
struct Node<'a> {
    value: &'a Value,
    path: String,
}

impl MockConfig {
    /// Reads and checks the file at `path`. `cargo test` runs in the package's folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, MockConfigError> {
        let path = path.as_ref();
        let in_file =
            |error: &dyn fmt::Display| MockConfigError(format!("{}: {error}", path.display()));
        let bytes = std::fs::read(path).map_err(|error| in_file(&error))?;
        let (text, encoding, malformed) = encoding_rs::UTF_8.decode(&bytes);
        if malformed {
            return Err(in_file(&format_args!(
                "it is not valid {}",
                encoding.name()
            )));
        }
        text.parse().map_err(|error| in_file(&error))
    }

    /// The mocks of one test case by state, for [`Test::mocks`](super::Test::mocks). `machine` is
    /// its key under `StateMachines`.
    ///
    /// # Panics
    ///
    /// If the file has no such machine or test case.
    #[track_caller]
    pub fn case(&self, machine: &str, case: &str) -> Vec<(String, Mock)> {
        let owner = format!("the state machine `{machine}`");
        let found = find(&self.machines, "the file", "state machine", machine)
            .and_then(|cases| find(cases, &owner, "test case", case));
        match found {
            Ok(mocks) => mocks.clone(),
            Err(message) => panic!("{message}"),
        }
    }

    /// Machines, their test cases, and the mocks of those by state, for `asl run`.
    #[doc(hidden)]
    pub fn __machines(&self) -> &Named<Named<Named<Mock>>> {
        &self.machines
    }
}

impl FromStr for MockConfig {
    type Err = MockConfigError;

    fn from_str(text: &str) -> Result<Self, MockConfigError> {
        let value: Value = text
            .parse()
            .map_err(|error| MockConfigError(format!("it is not JSON: {error}")))?;
        let root = Node {
            value: &value,
            path: "$".to_owned(),
        };
        let responses = root.member("MockedResponses")?.each(response)?;
        let mock = |node: &Node<'_>| {
            let found = find(&responses, "the file", "mocked response", node.text()?);
            found.cloned().map_err(|message| node.error(message))
        };
        let machines = root
            .member("StateMachines")?
            .each(|machine| machine.member("TestCases")?.each(|case| case.each(mock)))?;
        Ok(Self { machines })
    }
}

fn response(node: &Node<'_>) -> Result<Mock, MockConfigError> {
    let mut entries = Vec::new();
    for (key, mock) in node.each(entry)? {
        let Some(calls) = calls(&key) else {
            return Err(node.error(format_args!(
                "`{key}` is neither a call's number, such as `0`, nor a range, such as `1-3`"
            )));
        };
        entries.push((calls, mock));
    }
    entries.sort_by_key(|(calls, _)| *calls.start());

    let cause = format!(
        "The mocked response {} has no entry for this call.",
        node.path
    );
    let missing = Mock::throws(RUNTIME, cause);
    let (mut sequence, mut next) = (missing.clone().times(0), 0);
    for (calls, mock) in entries {
        let (first, end) = (u64::from(*calls.start()), u64::from(*calls.end()) + 1);
        let Some(gap) = first.checked_sub(next) else {
            return Err(node.error(format_args!("call {first} has two entries")));
        };
        sequence = sequence
            .then(missing.clone().times(gap))
            .then(mock.times(end - first));
        next = end;
    }
    Ok(sequence.then(missing).raw())
}

fn calls(key: &str) -> Option<RangeInclusive<u32>> {
    let (first, last) = key.split_once('-').unwrap_or((key, key));
    let calls = first.trim().parse().ok()?..=last.trim().parse().ok()?;
    (!calls.is_empty()).then_some(calls)
}

fn entry(node: &Node<'_>) -> Result<Mock, MockConfigError> {
    match (node.member("Return"), node.member("Throw")) {
        (Ok(result), Err(_)) => Ok(Mock::fixed(Ok(result.value.clone()))),
        (Err(_), Ok(error)) => {
            let name = error.member("Error")?.text()?.to_owned();
            let cause = error.member("Cause").ok();
            let cause = cause
                .map(|cause| cause.text().map(str::to_owned))
                .transpose()?;
            Ok(Mock::fixed(Err(TaskError::from_parts(Some(name), cause))))
        }
        _ => Err(node.error("it needs exactly one of `Return` and `Throw`")),
    }
}

fn find<'a, T>(named: &'a Named<T>, owner: &str, what: &str, name: &str) -> Result<&'a T, String> {
    let found = named.iter().find(|(known, _)| known == name);
    let known = named.iter().map(|(known, _)| known);
    found
        .map(|(_, thing)| thing)
        .ok_or_else(|| names::unknown(owner, what, name, known))
}

impl<'a> Node<'a> {
    fn member(&self, key: &str) -> Result<Self, MockConfigError> {
        let value = self.value.get(key);
        let value = value.ok_or_else(|| self.error(format_args!("it needs a member `{key}`")))?;
        Ok(Self {
            value,
            path: format!("{}.{key}", self.path),
        })
    }

    fn each<T>(
        &self,
        read: impl Fn(&Self) -> Result<T, MockConfigError>,
    ) -> Result<Named<T>, MockConfigError> {
        let object = self.value.as_object();
        let members = object
            .ok_or_else(|| self.error("it must be an object"))?
            .iter();
        members
            .map(|(key, _)| Ok((key.to_owned(), read(&self.member(key)?)?)))
            .collect()
    }

    fn text(&self) -> Result<&'a str, MockConfigError> {
        self.value
            .as_str()
            .ok_or_else(|| self.error("it must be a string"))
    }

    fn error(&self, message: impl fmt::Display) -> MockConfigError {
        MockConfigError(format!("at {}: {message}", self.path))
    }
}

impl fmt::Display for MockConfigError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// The same as `Display`, since tests unwrap it.
impl fmt::Debug for MockConfigError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for MockConfigError {}
