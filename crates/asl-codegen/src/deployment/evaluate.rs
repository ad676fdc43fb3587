//! Evaluates the parts of a template.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::data::{Data, Kind};
use super::files::{File, Located};
use super::{Refusal, machines};
use crate::diagnostic::Code;
use crate::ir::{Piece, Span};
use crate::options::Options;
use crate::source::{MAX_DEFINITION_BYTES, Mapped};
use crate::tree::{self, Member, Node, Text, Value};

/// The most that evaluating one template may read and build. References can multiply its size.
const MAX_WORK_BYTES: usize = 4 * MAX_DEFINITION_BYTES;
/// How deep values and references may nest together. It also ends a reference to itself.
const MAX_DEPTH: usize = 256;
/// What a node costs besides its text.
pub(super) const BYTES_PER_NODE: usize = 16;

/// A template, and what evaluating it has found so far.
pub(super) struct Template<'a> {
    pub file: Rc<File>,
    pub folder: &'a Path,
    pub is_serverless: bool,
    /// The objects that have CloudFormation's sections, such as `Resources` and `Conditions`.
    pub stacks: Vec<Rc<Located>>,
    /// Each other file that was asked for, with its tree if it was parsed.
    pub included: BTreeMap<PathBuf, Option<Rc<File>>>,
    /// The name that the user gave to each resource whose logical id a tool made.
    pub short_names: HashMap<String, String>,
    /// Each `${Key}` that the template writes as `${!Key}`.
    pub escaped: BTreeSet<String>,
    /// The value of each placeholder when a deployment does not choose one.
    pub defaults: HashMap<String, String>,
    /// The placeholders that are filled at compile time.
    pub values: HashMap<String, String>,
    /// The user's substitutions.
    given: HashMap<&'a str, &'a str>,
    work: usize,
    depth: usize,
}

impl<'a> Template<'a> {
    pub fn new(file: Rc<File>, folder: &'a Path, options: &'a Options) -> Self {
        let given = options
            .substitutions
            .iter()
            .map(|(key, value)| (key.trim(), &**value));
        let escaped = crate::ir::placeholders(file.source.text())
            .filter_map(|(_, key)| Some(format!("${{{}}}", key.strip_prefix('!')?)));
        // These are the same in all regions but China's and the isolated ones.
        let values = [
            ("AWS::Partition", "aws"),
            ("AWS::URLSuffix", "amazonaws.com"),
        ];
        Self {
            folder,
            is_serverless: machines::is_serverless(&file.root),
            stacks: Vec::new(),
            included: BTreeMap::new(),
            short_names: HashMap::new(),
            escaped: escaped.collect(),
            defaults: HashMap::new(),
            values: values.map(|(key, value)| (key.into(), value.into())).into(),
            given: given.collect(),
            work: 0,
            depth: 0,
            file,
        }
    }

    pub fn evaluate(&mut self, file: &Rc<File>, node: &Node) -> Result<Data, Refusal> {
        let span = node.span;
        let scalar = |json: String| Kind::Scalar {
            spelling: json.clone(),
            json,
        };
        self.nested(file, span, |this| {
            let kind = match &node.value {
                Value::Null => scalar("null".to_owned()),
                Value::Bool(value) => scalar(value.to_string()),
                Value::Number(number) => Kind::Scalar {
                    json: number.to_string(),
                    spelling: file.source.text()[span.start..span.end].to_owned(),
                },
                Value::String(text) => {
                    this.spend(text.value.len(), file, span)?;
                    return this.with_variables(file, mapped(file, text), span);
                }
                Value::Array(items) => this.array(file, items)?,
                Value::Object(members) => match function(node) {
                    Some(call) => return this.call(file, call, span),
                    None => this.object(file, members)?,
                },
            };
            Ok(Data { span, kind })
        })
    }

    fn array(&mut self, file: &Rc<File>, items: &[Node]) -> Result<Kind, Refusal> {
        let items = items.iter().map(|item| self.evaluate(file, item));
        let mut items = items.collect::<Result<Vec<_>, _>>()?;
        items.retain(|it| !matches!(it.kind, Kind::Absent));
        Ok(Kind::Array(items))
    }

    fn object(&mut self, file: &Rc<File>, members: &[Member]) -> Result<Kind, Refusal> {
        let mut evaluated = Vec::new();
        for Member { key, node } in members {
            if key.value == "Fn::Transform" {
                let included = self.transform(file, node)?;
                match self.evaluate_at(&included, node.span)?.kind {
                    Kind::Object(members) => evaluated.extend(members),
                    whole if members.len() == 1 => return Ok(whole),
                    _ => {}
                }
                continue;
            }
            self.spend(key.value.len(), file, key.span)?;
            let name = self.with_variables(file, mapped(file, key), key.span)?;
            let value = self.evaluate(file, node)?;
            if !matches!(value.kind, Kind::Absent) {
                evaluated.push((name.to_text(), value));
            }
        }
        Ok(Kind::Object(evaluated))
    }

    /// Evaluates something that was written elsewhere, for the reference to it at `span`.
    pub fn evaluate_at(&mut self, located: &Located, span: Span) -> Result<Data, Refusal> {
        Ok(self.evaluate(&located.file, &located.node)?.moved_to(span))
    }

    /// The user's value for the placeholder `key`.
    pub fn given(&self, key: &str) -> Option<&'a str> {
        self.given.get(key).copied()
    }

    pub fn is_given(&self, key: &str) -> bool {
        self.given.contains_key(key)
    }

    /// The text of `data` in a deployment that chooses nothing but the user's substitutions, and
    /// the defaults that went into it.
    pub fn presume(&mut self, data: &Data) -> Option<(String, Vec<(String, String)>)> {
        if !matches!(data.kind, Kind::Text(_) | Kind::Scalar { .. }) {
            return None;
        }
        let (mut text, mut defaults) = (String::new(), Vec::new());
        for piece in Piece::split(data.to_text().text()) {
            match piece {
                Piece::Literal(literal) => text += &literal,
                Piece::Setting(key) => {
                    let fixed = || self.values.get(&key).or(self.defaults.get(&key));
                    let value = self.given(&key).or_else(|| fixed().map(String::as_str))?;
                    text += value;
                    let value = value.to_owned();
                    self.work += value.len();
                    defaults.push((key, value));
                }
            }
            // The next `spend` reports it.
            if self.work > MAX_WORK_BYTES {
                return None;
            }
        }
        Some((text, defaults))
    }

    /// As `presume`, for a value on which the definition depends. The defaults that it used are
    /// then filled in everywhere, so that no setting can contradict the decision.
    pub fn decide(&mut self, data: &Data) -> Option<String> {
        let (text, defaults) = self.presume(data)?;
        self.values.extend(defaults);
        Some(text)
    }

    /// Runs `evaluate` one level deeper.
    pub fn nested<T>(
        &mut self,
        file: &File,
        span: Span,
        evaluate: impl FnOnce(&mut Self) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        self.spend(BYTES_PER_NODE, file, span)?;
        if self.depth == MAX_DEPTH {
            let message = format!("references nest deeper than the limit of {MAX_DEPTH} levels");
            let help = "a value may be defined in terms of itself";
            return Err(file.error(Code::LimitExceeded, span, &message, help));
        }
        self.depth += 1;
        let result = evaluate(self);
        self.depth -= 1;
        result
    }

    pub fn spend(&mut self, bytes: usize, file: &File, span: Span) -> Result<(), Refusal> {
        self.work += bytes;
        if self.work <= MAX_WORK_BYTES {
            return Ok(());
        }
        let message = format!(
            "with its references expanded, the template is larger than the limit of {} MiB",
            MAX_WORK_BYTES >> 20
        );
        let help = "save the definition in a file of its own";
        Err(file.error(Code::LimitExceeded, span, &message, help))
    }
}

/// The name and arguments of the intrinsic function that `node` is, if it is one.
pub(super) fn function(node: &Node) -> Option<&Member> {
    let [only] = node.members() else {
        return None;
    };
    let name = &*only.key.value;
    (name == "Ref" || name.starts_with("Fn::") && name != "Fn::Transform").then_some(only)
}

fn mapped(file: &File, text: &Text) -> Mapped {
    Mapped::aligned(&text.value, &tree::align(text, file.source.text()))
}
