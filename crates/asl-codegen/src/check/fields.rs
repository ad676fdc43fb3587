//! Which fields an object has, and which it should not.

use super::{Checker, choice, state};
use crate::diagnostic::{Code, Diagnostic, suggest};
use crate::ir::{Language, Span};
use crate::tree::{Member, Node, Text};

/// The known fields of one object of the language.
pub(super) struct Fields<'t> {
    /// The object, as in "a Pass state".
    what: &'t str,
    /// Where to say that a field is missing.
    pub span: Span,
    present: Vec<Field<'t>>,
    /// Whether it had a field of the other query language, which may stand for a missing one.
    mixes_languages: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Field<'t> {
    pub name: &'t str,
    pub key: Span,
    pub node: &'t Node,
}

impl<'t> Fields<'t> {
    pub fn get(&self, name: &str) -> Option<Field<'t>> {
        self.iter().find(|field| field.name == name)
    }

    pub fn iter(&self) -> impl Iterator<Item = Field<'t>> {
        self.present.iter().copied()
    }
}

impl<'t> Field<'t> {
    pub fn of(Member { key, node }: &'t Member) -> Self {
        let (name, key) = (&*key.value, key.span);
        Self { name, key, node }
    }

    /// An element of this field's array.
    pub fn part(self, node: &'t Node) -> Self {
        Self {
            node,
            key: node.span,
            ..self
        }
    }
}

impl Checker<'_, '_> {
    /// Reads `field` as the object `what`, which takes the fields in `allowed`.
    ///
    /// A misspelt field is reported and then read as the field that was meant, so that it is not
    /// reported again as missing.
    pub(super) fn fields<'t>(
        &mut self,
        field: Field<'t>,
        what: &'t str,
        allowed: &[&[&'t str]],
    ) -> Option<Fields<'t>> {
        let members = self.members(field, what)?;
        let allowed = allowed.concat();
        let mut fields = Fields {
            what,
            span: field.key,
            present: Vec::new(),
            mixes_languages: false,
        };
        let (known, unknown): (Vec<&Member>, _) = members
            .iter()
            .partition(|member| allowed.contains(&&*member.key.value));
        for member @ Member { key, .. } in known {
            if self.language_has(&key.value) {
                fields.present.push(Field::of(member));
            } else {
                fields.mixes_languages = true;
                // A rule's `Variable` is reported, which says it for the operator too.
                if !choice::is_operator(&key.value) || field.node.get("Variable").is_none() {
                    self.wrong_language(key);
                }
            }
        }
        let mut absent: Vec<&str> = allowed;
        absent.retain(|name| self.language_has(name) && fields.get(name).is_none());
        for Member { key, node } in unknown {
            if let Some(name) = self.unknown_field(key, what, &absent) {
                absent.retain(|it| *it != name);
                fields.present.push(Field {
                    name,
                    key: key.span,
                    node,
                });
            }
        }
        Some(fields)
    }

    pub(super) fn required<'t>(&mut self, fields: &Fields<'t>, name: &str) -> Option<Field<'t>> {
        let field = fields.get(name);
        if field.is_none() {
            self.missing(fields, &format!("`{name}`"));
        }
        field
    }

    pub(super) fn missing(&mut self, fields: &Fields, wanted: &str) {
        if !fields.mixes_languages {
            let message = format!("{} needs {wanted}", fields.what);
            self.report.add(Code::MissingField, fields.span, message);
        }
    }

    /// The first of the fields `names`, which exclude each other.
    pub(super) fn one_of<'t>(&mut self, fields: &Fields<'t>, names: &[&str]) -> Option<Field<'t>> {
        self.only(fields.iter().filter(|field| names.contains(&field.name)))
    }

    /// The first of `alternatives`. Any others are reported.
    pub(super) fn only<'t>(
        &mut self,
        mut alternatives: impl Iterator<Item = Field<'t>>,
    ) -> Option<Field<'t>> {
        let first = alternatives.next()?;
        for other in alternatives {
            let message = format!("`{}` cannot be used with `{}`", other.name, first.name);
            self.report
                .add_with(Code::ConflictingFields, other.key, message, |it| {
                    it.secondary(first.key, "keep only one of the two")
                });
        }
        Some(first)
    }

    pub(super) fn comment(&mut self, fields: &Fields) -> Option<String> {
        let field = fields.get("Comment")?;
        self.comments.insert(field.node);
        Some(self.text(field)?.value.clone())
    }

    /// Whether the current query language has the field.
    fn language_has(&self, field: &str) -> bool {
        let owner = match field {
            "Arguments" | "Output" | "Items" | "Condition" => Language::Jsonata,
            "Parameters" | "ResultSelector" | "Result" | "Variable" => Language::JsonPath,
            _ if field.ends_with("Path") || choice::is_operator(field) => Language::JsonPath,
            _ => return true,
        };
        owner == self.language
    }

    fn wrong_language(&mut self, key: &Text) {
        let name = &*key.value;
        let instead = match name {
            "Arguments" => "use `Parameters`".to_owned(),
            "Output" => "use `ResultPath` and `OutputPath`".to_owned(),
            "Items" => "use `ItemsPath`".to_owned(),
            "Condition" => "use `Variable` and an operator".to_owned(),
            "InputPath" => "read `$states.input` in an expression".to_owned(),
            "Parameters" => {
                "use `Arguments` (`Output` in a Pass, `ItemSelector` in a Map)".to_owned()
            }
            "Result" | "ResultSelector" | "ResultPath" | "OutputPath" => "use `Output`".to_owned(),
            _ => match name.strip_suffix("Path") {
                Some(plain) if !choice::is_operator(name) => {
                    format!("give `{plain}` an expression")
                }
                _ => "use `Condition`".to_owned(),
            },
        };
        let (own, other) = match self.language {
            Language::JsonPath => ("JSONPath", "JSONata"),
            Language::Jsonata => ("JSONata", "JSONPath"),
        };
        let message = format!("`{name}` is a {other} field, but this state uses {own}");
        let can_switch = self.default_language == Language::JsonPath;
        self.report
            .add_with(Code::WrongQueryLanguage, key.span, message, |it| {
                if can_switch {
                    it.help(format!(
                        "{instead}, or set the state's `QueryLanguage` to \"{other}\""
                    ))
                } else {
                    it.help(instead)
                }
            });
    }

    /// Reports a field, and gives the one of `absent` that it was meant to be.
    fn unknown_field<'t>(&mut self, key: &Text, what: &str, absent: &[&'t str]) -> Option<&'t str> {
        if self.is_unfilled(key) {
            return None;
        }
        let name = &*key.value;
        let owners = state::types_with(name);
        let meant = match name {
            "MaxRetries" => absent.iter().copied().find(|it| *it == "MaxAttempts"),
            _ if owners.is_empty() && !self.report.is_full() => {
                suggest(name, absent.iter().copied())
            }
            _ => None,
        };
        let message = format!("{what} has no field `{name}`");
        self.report
            .add_with(Code::UnknownField, key.span, message, |it| {
                let owners = if what.ends_with(" state") {
                    &owners[..]
                } else {
                    &[]
                };
                explain(it.did_you_mean(meant), name, meant, owners)
            });
        meant
    }
}

fn explain<'d>(
    diagnostic: &'d mut Diagnostic,
    name: &str,
    meant: Option<&str>,
    owners: &[&str],
) -> &'d mut Diagnostic {
    match meant {
        Some(meant) if meant.eq_ignore_ascii_case(name) => {
            diagnostic.help("field names are case-sensitive")
        }
        Some(_) if name == "MaxRetries" => {
            diagnostic.help("only the 2016 specification called it `MaxRetries`")
        }
        None if !owners.is_empty() => {
            diagnostic.help(format!("these states take it: {}", owners.join(", ")))
        }
        _ => diagnostic,
    }
}
