//! The Map state.

use super::Checker;
use super::fields::{Field, Fields};
use super::jsonata::ExtraMember;
use super::machine::BODY;
use crate::diagnostic::Code;
use crate::ir::{
    Batcher, Expr, ExprKind, Kind, Language, Map, Pattern, ScopeId, Span, StateId, Target,
};
use crate::tree::Value;

pub(super) const FIELDS: &[&str] = &[
    "ItemProcessor",
    "Iterator",
    "Items",
    "ItemsPath",
    "ItemSelector",
    "MaxConcurrency",
    "MaxConcurrencyPath",
    "ToleratedFailureCount",
    "ToleratedFailureCountPath",
    "ToleratedFailurePercentage",
    "ToleratedFailurePercentagePath",
    "ItemReader",
    "ItemBatcher",
    "ResultWriter",
    "Label",
];
const BATCH_LIMITS: &[&str] = &[
    "MaxItemsPerBatch",
    "MaxItemsPerBatchPath",
    "MaxInputBytesPerBatch",
    "MaxInputBytesPerBatchPath",
];

const MAX_LABEL_CHARACTERS: usize = 40;
const NOT_IN_LABELS: &str = "<>{}[]?*:;,\\|^~$#%&\"`";

impl Checker<'_, '_> {
    pub(super) fn map(&mut self, id: StateId, fields: &Fields) -> Option<Box<Map>> {
        let processor = self.one_of(fields, &["ItemProcessor", "Iterator"]);
        if processor.is_none() {
            self.missing(fields, "`ItemProcessor`");
        }
        if let Some(field) = processor.filter(|it| it.name == "Iterator")
            && self.language == Language::Jsonata
        {
            self.refused_by_aws(
                field.key,
                "`Iterator` in a JSONata state",
                "rename it `ItemProcessor`",
            );
        }
        let allowed = [BODY, &["ProcessorConfig"]];
        let processor = processor.and_then(|it| self.fields(it, "a Map body", &allowed));
        let body = processor.as_ref().and_then(|it| self.body(it, Some(id)));
        let config = processor.and_then(|it| it.get("ProcessorConfig"));
        let distributed = config.and_then(|it| self.processor_config(it, body)) == Some(true);

        let selector = self.one_of(fields, &["ItemSelector", "Parameters"]);
        let percentage = self.field_or_path(fields, "ToleratedFailurePercentage");
        Some(Box::new(Map {
            distributed,
            label: fields.get("Label").and_then(|it| self.label(it)),
            items: self
                .field_or_path(fields, "Items")
                .and_then(|it| self.items(it, distributed)),
            item_selector: selector.and_then(|it| match (self.language, it.name) {
                (Language::JsonPath, "ItemSelector") => self.object_template(self.unless_null(it)?),
                _ => Some(self.template(it, ExtraMember::None)),
            }),
            max_concurrency: self.integer_or_path(fields, "MaxConcurrency", 0..=u32::MAX),
            tolerated_failure_count: self.integer_or_path(
                fields,
                "ToleratedFailureCount",
                0..=u32::MAX,
            ),
            tolerated_failure_percentage: percentage.and_then(|it| self.percentage(it)),
            reader: fields.get("ItemReader").and_then(|it| self.reader(it)),
            batcher: fields.get("ItemBatcher").and_then(|it| self.batcher(it)),
            writer: fields.get("ResultWriter").and_then(|it| self.writer(it)),
            body: body?,
        }))
    }

    /// Says whether the Map is distributed.
    fn processor_config(&mut self, field: Field, body: Option<ScopeId>) -> Option<bool> {
        let config = self.fields(field, "`ProcessorConfig`", &[&["Mode", "ExecutionType"]])?;
        let mode = config
            .get("Mode")
            .and_then(|it| self.keyword(it, &["INLINE", "DISTRIBUTED"]));
        let distributed = mode == Some("DISTRIBUTED");
        if let Some(execution_type) = config.get("ExecutionType") {
            let is_express =
                self.keyword(execution_type, &["STANDARD", "EXPRESS"]) == Some("EXPRESS");
            if !distributed {
                self.refused_by_aws(
                    execution_type.key,
                    "`ExecutionType` on an inline Map",
                    "remove it, or set `Mode` to DISTRIBUTED",
                );
            } else if let Some(body) = body.filter(|_| is_express) {
                self.express_body(body, execution_type.node.span);
            }
        } else if distributed {
            self.missing(&config, "`ExecutionType` when `Mode` is DISTRIBUTED");
        }
        Some(distributed)
    }

    /// Reports what an Express execution cannot run in `body`, which has just been checked, so that
    /// its states and those nested in them are the machine's last.
    fn express_body(&mut self, body: ScopeId, because: Span) {
        let first = self.machine[body].states[0];
        for state in &self.machine.states[first.0..] {
            let what = match &state.kind {
                Kind::Task(task) if matches!(task.resource.target, Target::Activity(_)) => {
                    "an activity"
                }
                Kind::Task(task) if task.resource.pattern != Pattern::Response => {
                    "a Task that waits for a job or a token"
                }
                Kind::Map(map) if map.distributed => "a distributed Map",
                _ => continue,
            };
            let message = format!("on AWS, an Express execution cannot run {what}");
            self.report
                .add_with(Code::UnsupportedInExpress, state.span, message, |it| {
                    it.secondary(because, "make this STANDARD")
                });
        }
    }

    fn items(&mut self, field: Field, distributed: bool) -> Option<Expr> {
        self.computable(field, |checker, field| {
            if !(distributed && matches!(field.node.value, Value::Object(_))) {
                checker.array(field)?;
            }
            Some(checker.template(field, ExtraMember::None).kind)
        })
    }

    fn percentage(&mut self, field: Field) -> Option<Expr> {
        self.computable(field, |checker, field| {
            let fits = |percentage| (0.0..=100.0).contains(&percentage);
            checker
                .number_where(field, "from 0 to 100", fits)
                .map(ExprKind::Number)
        })
    }

    fn label(&mut self, field: Field) -> Option<String> {
        let text = self.string(field)?;
        let label = &text.value;
        let is_banned =
            |it: &char| it.is_whitespace() || it.is_control() || NOT_IN_LABELS.contains(*it);
        if let Some(banned) = label.chars().find(is_banned) {
            let message = format!("a label cannot contain {banned:?}");
            self.report.add(Code::InvalidName, text.span, message);
        } else if label.is_empty() {
            return self.invalid(field, "cannot be empty");
        } else if let Some(other) = self.labels.insert(label.clone(), text.span) {
            let message = format!("two Maps are labelled `{label}`");
            self.report
                .add_with(Code::DuplicateName, text.span, message, |it| {
                    it.secondary(other, "the other one")
                });
        }
        if label.chars().count() > MAX_LABEL_CHARACTERS {
            let message = format!("the label has more than {MAX_LABEL_CHARACTERS} characters");
            self.report.add(Code::LongLabel, text.span, message);
        }
        Some(label.clone())
    }

    fn batcher(&mut self, field: Field) -> Option<Batcher> {
        let fields = self.fields(field, "`ItemBatcher`", &[BATCH_LIMITS, &["BatchInput"]])?;
        if !fields.iter().any(|it| BATCH_LIMITS.contains(&it.name)) {
            if self.follows_aws() {
                self.nonstandard(
                    field.key,
                    "`ItemBatcher` sets no limit",
                    "each batch is as large as a payload may be",
                );
            } else {
                self.missing(&fields, "`MaxItemsPerBatch` or `MaxInputBytesPerBatch`");
            }
        }
        let mut limit = |name| {
            let field = self.field_or_path(&fields, name)?;
            let field = self.unless_zero(field)?;
            self.computable_integer(field, 1..=u32::MAX)
        };
        Some(Batcher {
            max_items: limit("MaxItemsPerBatch"),
            max_bytes: limit("MaxInputBytesPerBatch"),
            batch_input: fields.get("BatchInput").and_then(|it| match self.language {
                Language::JsonPath => self.object_template(it),
                Language::Jsonata => Some(self.template(it, ExtraMember::None)),
            }),
        })
    }
}
