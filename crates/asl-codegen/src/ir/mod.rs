//! The checked machine: a definition with every name resolved and every string parsed.

mod choice;
mod expr;
mod fingerprint;
mod map;
mod path;
mod resource;
mod state;

pub use choice::*;
pub use expr::*;
pub use map::*;
pub use path::*;
pub use resource::*;
pub use state::*;

use std::collections::BTreeSet;
use std::ops::{Index, Range};

use crate::dialect::Dialect;

/// A range of bytes in the definition as the user wrote it, before any substitution.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StateId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ScopeId(pub usize);

impl ScopeId {
    pub const TOP: Self = Self(0);
}

#[derive(Clone, Debug)]
pub struct Machine {
    pub dialect: Dialect,
    pub timeout_seconds: Option<u64>,
    /// The states of all scopes.
    pub states: Vec<State>,
    /// Each scope comes after the one that encloses it.
    pub scopes: Vec<Scope>,
    /// Whether a `${Key}` is a placeholder, rather than plain text.
    pub has_placeholders: bool,
    /// The exceptions to that: each `${Key}` that a deployment template escaped.
    pub escaped: BTreeSet<String>,
    /// The definition after substitution, as compact JSON with sorted keys and without the
    /// `Comment` fields of the language. [`Self::fingerprint`] hashes it.
    pub canonical: String,
    /// The definition after substitution, as compact JSON in the order written.
    pub text: String,
}

/// One `States` object: the machine's, a branch's or a Map body's.
#[derive(Clone, Debug)]
pub struct Scope {
    pub comment: Option<String>,
    /// The Parallel or Map state that holds it.
    pub owner: Option<StateId>,
    pub start: StateId,
    /// In the order written.
    pub states: Vec<StateId>,
    /// The names that its own states assign, sorted.
    pub variables: Vec<String>,
}

impl Index<StateId> for Machine {
    type Output = State;

    fn index(&self, id: StateId) -> &State {
        &self.states[id.0]
    }
}

impl Index<ScopeId> for Machine {
    type Output = Scope;

    fn index(&self, id: ScopeId) -> &Scope {
        &self.scopes[id.0]
    }
}

impl Machine {
    /// The place and key of each placeholder in `text`, one of this machine's strings.
    pub fn placeholders<'t>(&self, text: &'t str) -> Vec<(Range<usize>, &'t str)> {
        let is_text = |range: &Range<usize>| {
            !self.has_placeholders || self.escaped.contains(&text[range.clone()])
        };
        placeholders(text)
            .filter(|(range, _)| !is_text(range))
            .collect()
    }

    /// The pieces of the string literal `text`, if there is a setting among them.
    pub fn settings_in(&self, text: &str) -> Option<Vec<Piece>> {
        let settings = self.placeholders(text);
        (!settings.is_empty()).then(|| Piece::split_at(text, settings))
    }

    /// Whether a scope that `scope` can see assigns the variable `name`.
    pub fn can_read(&self, scope: ScopeId, name: &str) -> bool {
        self.visible_scopes(scope).any(|scope| {
            let names = &self[scope].variables;
            names.binary_search_by(|it| it.as_str().cmp(name)).is_ok()
        })
    }

    /// `state` and every state inside it, at any depth, in the order written.
    pub fn states_within(&self, state: StateId) -> impl Iterator<Item = StateId> {
        let mut pending = vec![state];
        std::iter::from_fn(move || {
            let id = pending.pop()?;
            let scopes = match &self[id].kind {
                Kind::Parallel(branches) => &branches[..],
                Kind::Map(map) => std::slice::from_ref(&map.body),
                _ => &[],
            };
            pending.extend(scopes.iter().flat_map(|&scope| &self[scope].states).rev());
            Some(id)
        })
    }

    /// The scopes whose variables `scope` can read, itself first. A distributed Map's body is the
    /// last, since it cannot see outside.
    pub fn visible_scopes(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| {
            let owner = &self[self[scope].owner?];
            match &owner.kind {
                Kind::Map(map) if map.distributed => None,
                _ => Some(owner.scope),
            }
        })
    }
}
