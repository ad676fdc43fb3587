//! What a Task calls, and so which method serves it.

use std::collections::{HashMap, HashSet};

use super::Checker;
use super::literal::is_placeholder;
use crate::ir::{Kind, Pattern, Piece, Service, Target, placeholders};

const SUFFIXES: [(&str, Pattern); 3] = [
    (".waitForTaskToken", Pattern::Token),
    (".sync:2", Pattern::SyncParsed),
    (".sync", Pattern::Sync),
];

#[derive(Clone, Copy)]
pub(super) struct Resource<'a> {
    /// Before substitution. It gives the name, so that substitutions do not change the trait.
    pub written: &'a str,
    /// After substitution. It gives the behaviour.
    pub filled: &'a str,
}

/// Something that can be called, apart from the ways of calling it.
struct Callee {
    kind: &'static str,
    name: String,
    /// Its region and account.
    home: Option<String>,
}

/// The target, and its region and account if they are written out.
///
/// `parameter` gives one of the Task's parameters as written, if that is a constant string.
pub(super) fn target(
    resource: Resource,
    parameter: impl Fn(&str) -> Option<String>,
) -> (Target, Option<String>) {
    let (filled, pattern) = split_pattern(resource.filled);
    let (service, named) = match segments(filled, &[':'])[..] {
        ["arn", _, "lambda", _, _, "function", _, ..] => (Service::Function, None),
        ["arn", _, "states", _, _, "activity", _] => (Service::Activity, None),
        ["arn", _, "states", _, _, "lambda", "invoke"] => match parameter("FunctionName") {
            Some(name) => (
                Service::LambdaInvoke,
                Some(named("function", "function", &name)),
            ),
            None => (Service::Other, None),
        },
        ["arn", _, "states", _, _, "states", "startExecution"] => {
            let arn = parameter("StateMachineArn");
            (
                Service::StartExecution,
                arn.map(|arn| named("machine", "stateMachine", &arn)),
            )
        }
        _ => (Service::Other, None),
    };
    let Callee { kind, name, home } =
        named.unwrap_or_else(|| callee(split_pattern(resource.written).0));
    let token = if pattern == Pattern::Token {
        "token "
    } else {
        ""
    };
    let target = Target {
        identity: format!("{token}{kind} {name}"),
        name: match kind {
            "resource" => words(
                segments(&name, &[':', '/'])
                    .iter()
                    .rfind(|it| !it.is_empty())
                    .unwrap_or(&""),
            ),
            _ => words(&name),
        },
        service,
        pattern,
    };
    (target, home)
}

impl Checker<'_, '_> {
    /// Tells apart targets that have one name but live in different regions or accounts.
    pub(super) fn separate_namesakes(&mut self) {
        let mut homes: HashMap<String, HashSet<&str>> = HashMap::new();
        for (id, home) in &self.homes {
            if let Kind::Task(task) = &self.machine[*id].kind {
                homes
                    .entry(task.target.identity.clone())
                    .or_default()
                    .insert(home);
            }
        }
        for (id, home) in &self.homes {
            if let Kind::Task(task) = &mut self.machine.states[id.0].kind
                && homes[&task.target.identity].len() > 1
            {
                task.target.identity = format!("in {home} {}", task.target.identity);
            }
        }
    }
}

fn callee(resource: &str) -> Callee {
    let (kind, name) = match &segments(resource, &[':'])[..] {
        ["arn", _, "lambda", _, _, "function", _, ..] => {
            return named("function", "function", resource);
        }
        ["arn", _, "states", _, _, "activity", _] => {
            return named("activity", "activity", resource);
        }
        ["arn", _, "states", _, _, "aws-sdk", action @ ..]
        | ["arn", _, "states", _, _, action @ ..]
            if action.len() > 1 =>
        {
            ("action", action.join(" "))
        }
        // The same placeholder may be a `FunctionName` elsewhere.
        [name, ..] if is_placeholder(name) && name.len() == resource.len() => {
            return named("function", "function", resource);
        }
        _ => ("resource", resource.to_owned()),
    };
    Callee {
        kind,
        name,
        home: None,
    }
}

/// Reads an ARN, whole or partial, in which the name follows `marker`; or a bare name. Either may
/// end in a version or an alias.
fn named(kind: &'static str, marker: &str, text: &str) -> Callee {
    let segments = segments(text, &[':']);
    let (name, home) = match segments[..] {
        [.., region, account, found, name] | [.., region, account, found, name, _]
            if found == marker =>
        {
            let home = format!("{region}:{account}");
            let is_written_out = !region.is_empty() && !account.is_empty() && !home.contains("${");
            (name, is_written_out.then_some(home))
        }
        [_, found, name] | [_, found, name, _] if found == marker => (name, None),
        [name, _] => (name, None),
        _ => (text, None),
    };
    let name = match &Piece::split(name)[..] {
        [Piece::Setting(key)] => format!("${{{key}}}"),
        _ => name.to_owned(),
    };
    Callee { kind, name, home }
}

fn split_pattern(resource: &str) -> (&str, Pattern) {
    let found = SUFFIXES
        .iter()
        .find_map(|&(suffix, pattern)| Some((resource.strip_suffix(suffix)?, pattern)));
    found.unwrap_or((resource, Pattern::Response))
}

/// Splits `text`, but not inside a placeholder such as `${AWS::Region}`.
fn segments<'a>(text: &'a str, separators: &[char]) -> Vec<&'a str> {
    let mut placeholders = placeholders(text).map(|(range, _)| range).peekable();
    let mut segments = Vec::new();
    let mut start = 0;
    for (at, _) in text.match_indices(separators) {
        while placeholders.next_if(|it| it.end <= at).is_some() {}
        if placeholders.peek().is_none_or(|it| at < it.start) {
            segments.push(&text[start..at]);
            start = at + 1;
        }
    }
    segments.push(&text[start..]);
    segments
}

/// `name` with each placeholder's key as a word of its own.
fn words(name: &str) -> String {
    let words = Piece::split(name)
        .into_iter()
        .map(|(Piece::Literal(word) | Piece::Setting(word))| word);
    words.collect::<Vec<_>>().join(" ")
}
