//! From the text of a definition to a checked machine.
//!
//! Checking goes on after an error, so that one run reports them all. A function that gives `None`
//! has already reported why, unless its field was absent, and its caller goes on with a default.

#[cfg(feature = "aws")]
mod aws;
mod choice;
mod dialect;
mod fields;
mod graph;
mod jsonata;
mod literal;
mod machine;
mod map;
mod path;
mod resource;
mod retry;
mod state;
mod storage;
mod syntax;
mod task;
mod template;
mod variables;

use std::collections::{HashMap, HashSet};

use crate::diagnostic::{Code, Diagnostic, Level, Report};
use crate::dialect::Dialect;
use crate::interface::Interface;
use crate::ir::{Language, Machine, ScopeId, Span, StateId};
use crate::options::Options;
use crate::source::Source;
use crate::tree::{self, Node, Substituted};

#[derive(Clone, Debug)]
pub struct Checked {
    /// If there are errors, this is incomplete: its states and Tasks are there and its ids
    /// are in range, but it must not be run.
    pub machine: Option<Machine>,
    /// In the order of their places.
    pub diagnostics: Vec<Diagnostic>,
}

impl Checked {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

/// Reads a definition and reports every mistake in it.
pub fn check(source: &Source, options: &Options) -> Checked {
    check_with(source, options, None)
}

/// The same for a module's definition, in which a Task that has a declaration is not built in.
pub fn check_module(source: &Source, options: &Options, interface: &Interface) -> Checked {
    check_with(source, options, Some(interface))
}

#[cfg_attr(
    not(feature = "aws"),
    expect(unused_mut, unused_variables, reason = "nothing is built in")
)]
fn check_with(source: &Source, options: &Options, interface: Option<&Interface>) -> Checked {
    let mut options = options.clone();
    loop {
        let mut report = options.report();
        let input = substitute(source, &options, &mut report);
        let mut machine = input.as_ref().and_then(|input| read(input, &mut report));
        // A template's default is used only where a placeholder cannot stay, which takes a check to
        // find out.
        let defaults = input.map(|it| it.missing_defaults()).unwrap_or_default();
        if defaults.is_empty() {
            let is_whole = !report.has_errors();
            #[cfg(feature = "aws")]
            if let Some(machine) = &mut machine {
                aws::check(machine, source, &options, interface, &mut report);
            }
            if let Some(machine) = machine.as_ref().filter(|_| is_whole) {
                crate::flow::lint(machine, &mut report);
            }
            let diagnostics = report.finish();
            return Checked {
                machine,
                diagnostics,
            };
        }
        options.substitutions.extend(defaults);
    }
}

/// The machine of a definition that is only to be shown, so that no lint matters, nor the dialect;
/// or else its errors, rendered.
pub fn machine_for_display(definition: &str) -> Result<Machine, String> {
    let source = Source::from_bytes("definition", definition.as_bytes());
    let check_as = |dialect| {
        let options = Options {
            dialect,
            ignore_placeholders: true,
            levels: Code::all().map(|code| (code, Level::Allow)).collect(),
            ..Options::default()
        };
        let Checked {
            machine,
            diagnostics,
        } = check(&source, &options);
        let errors: Vec<_> = diagnostics
            .iter()
            .map(|it| it.render(&source, false))
            .collect();
        machine
            .filter(|_| errors.is_empty())
            .ok_or_else(|| errors.join("\n\n"))
    };
    check_as(Dialect::Aws).or_else(|_| check_as(Dialect::Spec))
}

fn substitute<'a>(
    source: &'a Source,
    options: &'a Options,
    report: &mut Report,
) -> Option<Substituted<'a>> {
    if let Some(start) = source.undecodable() {
        let span = Span { start, end: start };
        report.add_with(Code::Syntax, span, "the file is not valid UTF-8", |it| {
            it.help("save it as UTF-8")
        });
        return None;
    }
    Substituted::new(source, options, report)
}

fn read(input: &Substituted, report: &mut Report) -> Option<Machine> {
    let root = tree::parse(input, report)?;
    let options = input.options;
    let escaped = input.source.embedded().map(|it| it.escaped.clone());
    let checker = Checker {
        input,
        report,
        machine: Machine {
            dialect: options.dialect,
            timeout_seconds: None,
            states: Vec::new(),
            scopes: Vec::new(),
            has_placeholders: !options.ignore_placeholders,
            escaped: escaped.unwrap_or_default(),
            canonical: String::new(),
            text: String::new(),
        },
        default_language: Language::JsonPath,
        language: Language::JsonPath,
        scope: ScopeId::TOP,
        state: StateId(0),
        graphs: Vec::new(),
        unknown_targets: Vec::new(),
        state_names: HashMap::new(),
        labels: HashMap::new(),
        variables: variables::Uses::default(),
        comments: HashSet::new(),
    };
    checker.definition(&root)
}

/// The machine so far, and what can be judged only once it is whole.
struct Checker<'a, 'r> {
    input: &'a Substituted<'a>,
    report: &'a mut Report<'r>,
    machine: Machine,
    default_language: Language,
    /// Of the state being checked.
    language: Language,
    /// Of the state being checked.
    scope: ScopeId,
    /// The state entered last.
    state: StateId,
    /// By scope.
    graphs: Vec<graph::Graph>,
    /// The transitions that name no state of their own scope.
    unknown_targets: Vec<graph::UnknownTarget>,
    /// The first state of each name, in any scope.
    state_names: HashMap<String, StateId>,
    labels: HashMap<String, Span>,
    variables: variables::Uses,
    /// The language's own `Comment` fields, by address: a YAML alias repeats spans.
    comments: HashSet<*const Node>,
}
