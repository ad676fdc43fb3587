//! `Assign`, and the scopes of variables.

use std::collections::{BTreeMap, HashSet};

use super::Checker;
use super::fields::Fields;
use super::jsonata::ExtraMember;
use super::syntax::is_variable_name;
use crate::diagnostic::{Code, Diagnostic, suggest};
use crate::ir::{Assignment, ExprKind, Language, ScopeId, Span, StateId};
use crate::jsonata::function_names;

const MAX_NAME_CHARACTERS: usize = 80;

#[derive(Default)]
pub(super) struct Uses {
    writes: Writes,
    reads: Vec<Read>,
}

/// Where each scope assigns each name. Two assignments are kept: the first, and the first whose
/// `catcher_of` differs, so that one is left when those of any one state's catchers are set aside.
type Writes = BTreeMap<(ScopeId, String), Vec<Write>>;

struct Write {
    span: Span,
    /// The state whose catcher it is in, if it is in one.
    catcher_of: Option<StateId>,
}

struct Read {
    scope: ScopeId,
    name: String,
    span: Span,
    reader: ReadBy,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ReadBy {
    Path,
    Expression,
    /// An expression that calls the variable.
    Call,
}

impl Uses {
    pub fn read(&mut self, scope: ScopeId, name: String, span: Span, reader: ReadBy) {
        self.reads.push(Read {
            scope,
            name,
            span,
            reader,
        });
    }
}

impl Checker<'_, '_> {
    pub(super) fn assign(
        &mut self,
        fields: &Fields,
        extra: ExtraMember,
    ) -> Option<Vec<Assignment>> {
        let field = fields.get("Assign")?;
        for member in self.members(field, "`Assign`")? {
            let key = &member.key;
            let stripped = key
                .value
                .strip_suffix(".$")
                .filter(|_| self.language == Language::JsonPath);
            let name = stripped.unwrap_or(&key.value);
            self.variable_name(name, key.span);
            let catcher_of = (extra == ExtraMember::ErrorOutput).then_some(self.state);
            let writes = self
                .variables
                .writes
                .entry((self.scope, name.to_owned()))
                .or_default();
            if writes.len() < 2 && writes.iter().all(|it| it.catcher_of != catcher_of) {
                writes.push(Write {
                    span: key.span,
                    catcher_of,
                });
            }
        }
        let ExprKind::Object(members) = self.template(field, extra).kind else {
            return None;
        };
        Some(
            members
                .into_iter()
                .map(|(name, value)| Assignment { name, value })
                .collect(),
        )
    }

    /// Judges every read and write, once all scopes are known.
    pub(super) fn resolve_variables(&mut self) {
        let Uses { writes, reads } = std::mem::take(&mut self.variables);
        for (scope, name) in writes.keys() {
            self.machine.scopes[scope.0].variables.push(name.clone());
        }
        for ((scope, name), own) in &writes {
            if let Some(first) = self.outer_write(*scope, name, &writes) {
                let span = own[0].span;
                let message = format!("`{name}` is already a variable of an enclosing scope");
                self.report
                    .add_with(Code::ShadowedVariable, span, message, |it| {
                        it.secondary(first, "assigned here")
                            .help("return the value in the result, or use another name")
                    });
            }
        }
        // AWS accepts a call of `$eval`, and fails it when run.
        let functions: HashSet<&str> = function_names().chain(["eval"]).collect();
        for read in &reads {
            let is_function = read.reader != ReadBy::Path && functions.contains(&*read.name);
            let is_variable = self.machine.can_read(read.scope, &read.name);
            if !is_function && (!is_variable || read.reader == ReadBy::Call) {
                self.unknown_variable(read, &writes);
            }
        }
    }

    /// Where a scope around `scope` assigns `name`.
    ///
    /// AWS lets a state's catcher assign the same name as its body, since the body has ended by then.
    fn outer_write(&self, scope: ScopeId, name: &str, writes: &Writes) -> Option<Span> {
        let scopes = || self.machine.visible_scopes(scope);
        scopes().zip(scopes().skip(1)).find_map(|(inner, outer)| {
            let mut writes = writes.get(&(outer, name.to_owned()))?.iter();
            Some(
                writes
                    .find(|it| it.catcher_of != self.machine[inner].owner)?
                    .span,
            )
        })
    }

    fn variable_name(&mut self, name: &str, span: Span) {
        let complaint = if name == "states" {
            "it is reserved".to_owned()
        } else if name.chars().count() > MAX_NAME_CHARACTERS {
            format!("it has more than {MAX_NAME_CHARACTERS} characters")
        } else if is_variable_name(name) || !self.machine.placeholders(name).is_empty() {
            return;
        } else if name.starts_with('$') {
            "the `$` is written only where it is read".to_owned()
        } else {
            "a name starts with a letter, and has only letters, digits and `_`".to_owned()
        };
        let message = format!("`{name}` cannot name a variable: {complaint}");
        self.report.add(Code::InvalidName, span, message);
    }

    fn unknown_variable(&mut self, read: &Read, writes: &Writes) {
        let Read { name, span, .. } = read;
        let with_sigil = |name| format!("${name}");
        let code = match read.reader {
            ReadBy::Path => Code::UnassignedVariable,
            ReadBy::Expression => Code::UndefinedVariable,
            ReadBy::Call => {
                let message = format!("no function named `${name}`");
                return self
                    .report
                    .add_with(Code::UnknownFunction, *span, message, |it| {
                        it.did_you_mean(suggest(name, function_names()).map(with_sigil))
                    });
            }
        };
        let machine = &self.machine;
        let explain = |it: &mut Diagnostic| {
            if let Some((_, elsewhere)) = writes.iter().find(|((_, other), _)| other == name) {
                it.secondary(elsewhere[0].span, "assigned here, out of its sight")
                    .help(
                        "a state sees the variables of its own scope and of those around it, \
                     but never out of a distributed Map",
                    );
            } else if name == "states" {
                it.help("`$states` belongs to JSONata: a path reads the input as `$`, and the context as `$$`");
            } else {
                let visible = machine
                    .visible_scopes(read.scope)
                    .flat_map(|it| &machine[it].variables);
                let reserved = (read.reader == ReadBy::Expression).then_some("states");
                let meant = suggest(name, visible.map(String::as_str).chain(reserved));
                it.did_you_mean(meant.map(with_sigil));
            }
        };
        let message = format!("nothing in scope assigns `${name}`");
        self.report.add_with(code, *span, message, |it| {
            explain(it);
            it
        });
    }
}
