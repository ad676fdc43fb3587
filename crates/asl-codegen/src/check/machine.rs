//! The top level of a definition, and the bodies nested in it.

use super::fields::{Field, Fields};
use super::graph::Graph;
use super::{Checker, resource};
use crate::diagnostic::Code;
use crate::ir::{Exit, Kind, Language, Machine, PathField, Scope, ScopeId, Span, State, StateId};
use crate::tree::{Node, Text, canonical, compact};

/// The fields of the machine, of a branch and of a Map body.
pub(super) const BODY: &[&str] = &["StartAt", "States", "Comment"];

/// How deep Parallel and Map states may nest.
const MAX_NESTING: usize = 32;
const MAX_NAME_CHARACTERS: usize = 128;
const MAX_NAME_CHARACTERS_ON_AWS: usize = 80;

impl Checker<'_, '_> {
    pub(super) fn definition(mut self, root: &Node) -> Option<Machine> {
        let key = Span {
            start: root.span.start,
            end: root.span.start,
        };
        let field = Field {
            name: "",
            key,
            node: root,
        };
        let own = &["Version", "TimeoutSeconds", "QueryLanguage"];
        let fields = self.fields(field, "a state machine", &[BODY, own])?;
        if let Some(version) = fields.get("Version") {
            self.keyword(version, &["1.0"]);
        }
        let timeout = fields
            .get("TimeoutSeconds")
            .and_then(|it| self.unless_zero(it))
            .and_then(|it| self.integer(it, 1..=u32::MAX));
        self.machine.timeout_seconds = timeout.map(u64::from);
        if let Some(language) = fields
            .get("QueryLanguage")
            .and_then(|it| self.query_language(it))
        {
            self.default_language = language;
        }
        self.body(&fields, None)?;

        self.resolve_transitions();
        self.resolve_variables();
        resource::drop_needless_locations(&mut self.machine);
        let is_comment = |node: &Node| self.comments.contains(&std::ptr::from_ref(node));
        self.machine.canonical = canonical(root, &is_comment);
        self.machine.text = compact(root);
        Some(self.machine)
    }

    pub(super) fn query_language(&mut self, field: Field) -> Option<Language> {
        Some(match self.keyword(field, &["JSONPath", "JSONata"])? {
            "JSONata" => Language::Jsonata,
            _ => Language::JsonPath,
        })
    }

    /// Checks `StartAt` and `States`. There is a scope only if there is a state to start at.
    pub(super) fn body(&mut self, fields: &Fields, owner: Option<StateId>) -> Option<ScopeId> {
        let comment = self.comment(fields);
        let start_at = self.required(fields, "StartAt");
        let states = self.required(fields, "States")?;
        let members = self.members(states, "`States`")?;
        if members.is_empty() {
            return self.invalid(states, "cannot be empty");
        }
        let machine = &self.machine;
        if std::iter::successors(owner, |&id| machine[machine[id].scope].owner).count()
            > MAX_NESTING
        {
            let message = format!("Parallel and Map nest deeper than the limit of {MAX_NESTING}");
            self.report.add(Code::LimitExceeded, states.key, message);
            return None;
        }

        let scope = ScopeId(self.machine.scopes.len());
        let outer = (self.scope, self.language);
        self.scope = scope;
        let ids: Vec<StateId> = members
            .iter()
            .map(|member| self.declare(&member.key))
            .collect();
        let names = members.iter().map(|member| member.key.value.clone());
        self.graphs.push(Graph {
            names: names.zip(ids.iter().copied()).collect(),
            span: states.key,
            is_incomplete: false,
        });
        let start = self.transition(start_at).unwrap_or(ids[0]);
        self.machine.scopes.push(Scope {
            comment,
            owner,
            start,
            states: ids.clone(),
            variables: Vec::new(),
        });
        for (id, member) in ids.into_iter().zip(members) {
            if self.state(id, Field::of(member)).is_none() {
                self.mark_graph_incomplete();
            }
        }
        (self.scope, self.language) = outer;
        Some(scope)
    }

    /// Adds an empty Pass state, to be filled in once every name of its scope is known.
    fn declare(&mut self, name: &Text) -> StateId {
        let id = StateId(self.machine.states.len());
        self.state_name(name);
        let first = *self.state_names.entry(name.value.clone()).or_insert(id);
        if first != id {
            let message = format!("two states are named `{}`", name.value);
            self.report
                .add_with(Code::DuplicateName, name.span, message, |it| {
                    it.secondary(self.machine[first].span, "the other one")
                        .help("names are unique over the whole definition, nested states included")
                });
        }
        self.machine.states.push(State {
            name: name.value.clone(),
            span: name.span,
            scope: self.scope,
            comment: None,
            language: self.default_language,
            input_path: PathField::Whole,
            parameters: None,
            result_selector: None,
            exit: Exit::default(),
            retry: Vec::new(),
            catch: Vec::new(),
            kind: Kind::Pass(None),
        });
        id
    }

    fn state_name(&mut self, name: &Text) {
        let length = name.value.chars().count();
        let (code, limit) = match length {
            _ if self.is_unfilled(name) => return,
            0 => {
                return self.report.add(
                    Code::InvalidName,
                    name.span,
                    "a state's name cannot be empty",
                );
            }
            1..=MAX_NAME_CHARACTERS_ON_AWS => return,
            _ if length <= MAX_NAME_CHARACTERS => (
                Code::LongStateName,
                format!("AWS allows {MAX_NAME_CHARACTERS_ON_AWS}"),
            ),
            _ => (
                Code::InvalidName,
                format!("the limit is {MAX_NAME_CHARACTERS}"),
            ),
        };
        let message = format!("the state's name has {length} characters, and {limit}");
        self.report.add(code, name.span, message);
    }
}
