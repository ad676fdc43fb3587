//! What a Task calls.

use super::{Piece, Span};

/// A Task's `Resource`, parsed.
#[derive(Clone, Debug)]
pub struct Resource {
    /// After substitution. It may still hold placeholders.
    pub text: String,
    /// Before substitution.
    pub written: String,
    pub span: Span,
    /// What `text` names.
    pub target: Target,
    pub pattern: Pattern,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// `arn:aws:lambda:REGION:ACCOUNT:function:NAME`
    Function(Name),
    /// `arn:aws:states:REGION:ACCOUNT:activity:NAME`
    Activity(Name),
    Integration(Integration),
    /// Any other string, such as a placeholder.
    Other,
}

/// `arn:aws:states:::SERVICE:ACTION`, or the same with `aws-sdk:` before the service.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Integration {
    /// Whether it is an `aws-sdk:` integration, rather than an optimized one.
    pub is_sdk: bool,
    pub service: String,
    pub action: String,
}

/// The name of a function, an activity or a state machine, without any version or alias.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    pub name: String,
    /// `REGION:ACCOUNT`, if both are written out.
    pub location: Option<String>,
}

/// How a Task waits for its result, which the suffix of its `Resource` says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    Response,
    /// `.sync`
    Sync,
    /// `.sync:2`
    SyncParsed,
    /// `.waitForTaskToken`
    Token,
}

/// What an integration wraps around the input and the output of the thing that it calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Envelope {
    None,
    /// `lambda:invoke` with a constant `FunctionName`: the method sees only the payloads.
    Lambda,
    /// `states:startExecution`.
    Execution,
}

/// What does a Task's work, however the Task reaches it. Tasks with equal callees share a method.
///
/// It is read before substitution, so that substitutions do not change the `Tasks` trait. A name
/// keeps its location only if the definition has that name in two locations.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum CalleeId {
    Function(Name),
    Activity(Name),
    Machine(Name),
    Action { service: String, action: String },
    Other(String),
}

impl Pattern {
    pub const ALL: [Self; 4] = [Self::Token, Self::SyncParsed, Self::Sync, Self::Response];

    pub fn suffix(self) -> &'static str {
        match self {
            Self::Response => "",
            Self::Sync => ".sync",
            Self::SyncParsed => ".sync:2",
            Self::Token => ".waitForTaskToken",
        }
    }
}

impl CalleeId {
    /// The words that name it (`charge`, `dynamodb putItem`, `ChargeArn`), with the key of each
    /// placeholder as a word of its own.
    pub fn words(&self) -> String {
        let name = match self {
            Self::Function(it) | Self::Activity(it) | Self::Machine(it) => &it.name,
            Self::Action { service, action } => &format!("{service} {action}"),
            Self::Other(text) => (split_outside_placeholders(text, &[':', '/']).into_iter())
                .rfind(|segment| !segment.is_empty())
                .unwrap_or_default(),
        };
        let words = Piece::split(name)
            .into_iter()
            .map(|(Piece::Literal(word) | Piece::Setting(word))| word);
        words.collect::<Vec<_>>().join(" ")
    }
}

/// Splits `text`, but not inside a placeholder such as `${AWS::Region}`.
pub(crate) fn split_outside_placeholders<'a>(text: &'a str, separators: &[char]) -> Vec<&'a str> {
    let mut placeholders = super::placeholders(text).map(|(range, _)| range).peekable();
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
