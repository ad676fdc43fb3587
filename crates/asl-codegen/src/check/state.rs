//! The fields of each type of state, and the simple types.

use super::Checker;
use super::fields::{Field, Fields};
use super::jsonata::ExtraMember;
use super::literal::MAX_SECONDS;
use super::machine::BODY;
use super::syntax::PathKind;
use crate::diagnostic::{Code, suggest};
use crate::ir::{Exit, Expr, ExprKind, Intrinsic, Kind, Language, StateId, Wait};
use crate::tree::Member;

const COMMON: &[&str] = &["Type", "Comment", "QueryLanguage"];
const FILTERS: &[&str] = &["InputPath", "OutputPath", "Output"];
const ONWARD: &[&str] = &["Next", "End", "Assign"];
const WORK: &[&str] = &[
    "Parameters",
    "ResultSelector",
    "ResultPath",
    "Retry",
    "Catch",
];
const WAIT: &[&str] = &["Seconds", "SecondsPath", "Timestamp", "TimestampPath"];

/// Each type of state, with the fields that it takes in either language.
const TYPES: [(&str, &[&[&str]]); 8] = [
    (
        "Pass",
        &[
            COMMON,
            FILTERS,
            ONWARD,
            &["Parameters", "Result", "ResultPath"],
        ],
    ),
    (
        "Task",
        &[COMMON, FILTERS, ONWARD, WORK, super::task::FIELDS],
    ),
    (
        "Choice",
        &[COMMON, FILTERS, &["Choices", "Default", "Assign"]],
    ),
    ("Wait", &[COMMON, FILTERS, ONWARD, WAIT]),
    ("Succeed", &[COMMON, FILTERS]),
    (
        "Fail",
        &[COMMON, &["Error", "ErrorPath", "Cause", "CausePath"]],
    ),
    (
        "Parallel",
        &[COMMON, FILTERS, ONWARD, WORK, &["Arguments", "Branches"]],
    ),
    ("Map", &[COMMON, FILTERS, ONWARD, WORK, super::map::FIELDS]),
];

/// The functions that AWS allows in `ErrorPath` and `CausePath`.
const GIVE_STRINGS: [Intrinsic; 7] = [
    Intrinsic::ArrayGetItem,
    Intrinsic::Base64Decode,
    Intrinsic::Base64Encode,
    Intrinsic::Format,
    Intrinsic::Hash,
    Intrinsic::JsonToString,
    Intrinsic::Uuid,
];

/// The types of state that take `field`.
pub(super) fn types_with(field: &str) -> Vec<&'static str> {
    let takers = TYPES
        .iter()
        .filter(|(_, groups)| groups.iter().any(|it| it.contains(&field)));
    takers.map(|&(name, _)| name).collect()
}

impl Checker<'_, '_> {
    /// Fills in the declared state `id`, unless not even its type is known.
    pub(super) fn state(&mut self, id: StateId, field: Field) -> Option<()> {
        self.state = id;
        let members = self.members(field, "a state")?;
        self.language = self.state_language(members);
        let Some(type_field) = peek(members, "Type") else {
            self.report
                .add(Code::MissingField, field.key, "a state needs `Type`");
            return None;
        };
        let type_name = self.keyword(type_field, &TYPES.map(|(name, _)| name))?;
        let (_, allowed) = TYPES.iter().find(|(name, _)| *name == type_name)?;
        let what = format!("a {type_name} state");
        let fields = self.fields(field, &what, allowed)?;
        self.shared_fields(id, &fields, type_name);
        self.machine.states[id.0].kind = match type_name {
            "Pass" => Kind::Pass(fields.get("Result").map(|it| self.constant(it))),
            "Task" => Kind::Task(Box::new(self.task(id, &fields)?)),
            "Choice" => Kind::Choice(self.choice(id, &fields)),
            "Wait" => Kind::Wait(self.wait(&fields)?),
            "Succeed" => Kind::Succeed,
            "Fail" => self.fail(&fields),
            "Parallel" => self.parallel(id, &fields)?,
            _ => Kind::Map(self.map(id, &fields)?),
        };
        Some(())
    }

    /// The fields that say how a state, a rule or a catcher ends.
    pub(super) fn exit(
        &mut self,
        fields: &Fields,
        extra: ExtraMember,
        next: Option<StateId>,
    ) -> Exit {
        Exit {
            assign: self.assign(fields, extra).unwrap_or_default(),
            result_path: self.path_field(fields, "ResultPath"),
            output_path: self.path_field(fields, "OutputPath"),
            output: fields.get("Output").map(|it| self.template(it, extra)),
            next,
        }
    }

    /// `Parameters` or `Arguments`, whichever the language has.
    pub(super) fn parameters(&mut self, fields: &Fields) -> Option<Expr> {
        let field = fields.get("Parameters").or(fields.get("Arguments"))?;
        Some(self.template(field, ExtraMember::None))
    }

    fn state_language(&mut self, members: &[Member]) -> Language {
        let Some(field) = peek(members, "QueryLanguage") else {
            return self.default_language;
        };
        let language = self.query_language(field).unwrap_or(self.default_language);
        if (self.default_language, language) == (Language::Jsonata, Language::JsonPath) {
            let message = "a JSONata machine cannot hold a JSONPath state";
            self.report.add_with(Code::WrongQueryLanguage, field.node.span, message, |it| {
                it.help("leave the machine as JSONPath, and set `QueryLanguage` on its JSONata states")
            });
        }
        language
    }

    fn shared_fields(&mut self, id: StateId, fields: &Fields, type_name: &str) {
        let next = match type_name {
            "Succeed" | "Fail" => None,
            "Choice" => fields
                .get("Default")
                .and_then(|it| self.transition(Some(it))),
            _ => self.next_or_end(fields),
        };
        let extra = match type_name {
            "Task" | "Parallel" | "Map" => ExtraMember::Result,
            _ => ExtraMember::None,
        };
        self.machine.states[id.0].language = self.language;
        self.machine.states[id.0].comment = self.comment(fields);
        self.machine.states[id.0].input_path = self.path_field(fields, "InputPath");
        if type_name != "Map" {
            self.machine.states[id.0].parameters = self.parameters(fields);
        }
        let selector = fields
            .get("ResultSelector")
            .and_then(|it| self.unless_null(it))
            .and_then(|it| self.object_template(it));
        self.machine.states[id.0].result_selector = selector;
        self.machine.states[id.0].exit = self.exit(fields, extra, next);
        self.machine.states[id.0].retry = self.retriers(fields);
        self.machine.states[id.0].catch = self.catchers(fields);
    }

    fn next_or_end(&mut self, fields: &Fields) -> Option<StateId> {
        let end = fields
            .get("End")
            .filter(|&it| self.boolean(it) != Some(false));
        match (fields.get("Next"), end) {
            (None, Some(_)) => None,
            (None, None) => {
                self.missing(fields, "`Next` or `\"End\": true`");
                self.transition(None)
            }
            (Some(next), None) => {
                if let Some(end) = fields.get("End") {
                    self.refused_by_aws(
                        end.key,
                        "`End` beside `Next`, even if it is `false`",
                        "remove it",
                    );
                }
                self.transition(Some(next))
            }
            (Some(next), Some(end)) => {
                self.only([next, end].into_iter());
                self.mark_graph_incomplete();
                self.transition(Some(next))
            }
        }
    }

    fn wait(&mut self, fields: &Fields) -> Option<Wait> {
        let Some(field) = self.one_of(fields, WAIT) else {
            self.missing(fields, "`Seconds` or `Timestamp`");
            return None;
        };
        if field.name.starts_with("Seconds") {
            self.computable_integer(field, 0..=MAX_SECONDS)
                .map(Wait::Seconds)
        } else {
            self.computable(field, Self::timestamp).map(Wait::Timestamp)
        }
    }

    fn fail(&mut self, fields: &Fields) -> Kind {
        let error = self
            .field_or_path(fields, "Error")
            .and_then(|it| self.fail_text(it));
        if let Some(Expr {
            span,
            kind: ExprKind::String(name),
        }) = &error
        {
            self.error_name(name, *span);
        }
        let cause = self
            .field_or_path(fields, "Cause")
            .and_then(|it| self.fail_text(it));
        Kind::Fail { error, cause }
    }

    fn fail_text(&mut self, field: Field) -> Option<Expr> {
        if !field.name.ends_with("Path") {
            let kind = match self.language {
                Language::JsonPath if field.name == "Error" => {
                    ExprKind::String(self.string(field)?.value.clone())
                }
                _ => self.string_template(field)?,
            };
            let span = field.node.span;
            return Some(Expr { span, kind });
        }
        let expr = self.path_or_call(field, PathKind::Reference)?;
        if matches!(&expr.kind, ExprKind::Call(call) if !GIVE_STRINGS.contains(&call.function)) {
            let message = format!("`{}` takes only a function that gives a string", field.name);
            self.report
                .add_with(Code::InvalidIntrinsic, expr.span, message, |it| {
                    it.help("wrap the call in `States.JsonToString` or `States.Format`")
                });
        }
        Some(expr)
    }

    fn parallel(&mut self, id: StateId, fields: &Fields) -> Option<Kind> {
        let field = self.required(fields, "Branches")?;
        let branches = self.non_empty_array(field)?.iter().filter_map(|branch| {
            let fields = self.fields(field.part(branch), "a branch", &[BODY])?;
            self.body(&fields, Some(id))
        });
        Some(Kind::Parallel(branches.collect()))
    }
}

/// A field that decides which others are allowed, and so is read first. If it is misspelt, that is
/// reported with the rest.
fn peek<'t>(members: &'t [Member], name: &'static str) -> Option<Field<'t>> {
    let exact = members.iter().find(|member| member.key.value == name);
    let misspelt = || {
        members
            .iter()
            .find(|it| suggest(&it.key.value, [name]).is_some())
    };
    let Member { key, node } = exact.or_else(misspelt)?;
    Some(Field {
        name,
        key: key.span,
        node,
    })
}
