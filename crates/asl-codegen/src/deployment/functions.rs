//! CloudFormation's intrinsic functions and conditions.

use std::collections::HashMap;
use std::rc::Rc;

use super::Refusal;
use super::data::{Data, Kind};
use super::evaluate::{BYTES_PER_NODE, Template, function};
use super::files::{File, Located};
use crate::diagnostic::Code;
use crate::ir::{Span, placeholders};
use crate::source::Mapped;
use crate::tree::{Member, Node, Value};

impl Template<'_> {
    /// A call that cannot be evaluated here gives a placeholder, named after its arguments.
    pub fn call(&mut self, file: &Rc<File>, call: &Member, span: Span) -> Result<Data, Refusal> {
        let name = &*call.key.value;
        if let ("Fn::If", [condition, then, otherwise]) = (name, call.node.items()) {
            match self.named_condition(condition)? {
                Some(holds) => return self.evaluate(file, if holds { then } else { otherwise }),
                None if is_one_value(then) && is_one_value(otherwise) => {}
                None => return Err(undecided(file, condition)),
            }
        }
        let arguments = self.evaluate(file, &call.node)?;
        let text = |text| Some(Kind::Text(text));
        let kind = match (name, &arguments.kind, arguments.items()) {
            ("Ref", Kind::Text(name), _) if name.text() == "AWS::NoValue" => Some(Kind::Absent),
            ("Ref" | "Fn::GetAtt", ..) => {
                let key = match &arguments.kind {
                    Kind::Text(name) if !name.text().contains("${") => name.text().to_owned(),
                    _ => arguments.name(),
                };
                return Ok(Data::text(&self.reference(&key), span));
            }
            ("Fn::Sub", Kind::Text(template), _) => text(self.sub(file, template, None)?),
            ("Fn::Sub", _, [template, variables @ ..]) => {
                text(self.sub(file, &template.to_text(), variables.first())?)
            }
            ("Fn::Join", _, [separator, list]) if matches!(list.kind, Kind::Array(_)) => {
                text(self.join(file, &separator.to_text(), list)?)
            }
            ("Fn::ToJsonString", ..) => text(arguments.to_json()),
            ("Fn::Split", _, [separator, whole]) => self.split(file, separator, whole)?,
            ("Fn::Select", _, [index, list]) => return Ok(self.select(index, list, span)),
            ("Fn::FindInMap", _, [map, first, second, default @ ..]) => {
                self.find_in_map([map, first, second], default.first(), span)?
            }
            _ => None,
        };
        let data = match kind {
            Some(kind) => Data { span, kind },
            None => Data::text(&self.placeholder(&arguments.name()), span),
        };
        if let Kind::Text(text) = &data.kind {
            self.spend(text.text().len(), file, span)?;
        }
        Ok(data)
    }

    fn sub(
        &mut self,
        file: &File,
        template: &Mapped,
        variables: Option<&Data>,
    ) -> Result<Mapped, Refusal> {
        let variables: HashMap<&str, &Data> = match variables.map(|it| &it.kind) {
            Some(Kind::Object(members)) => members.iter().map(|it| (it.0.text(), &it.1)).collect(),
            _ => HashMap::new(),
        };
        let text = template.text();
        let escapes = text
            .match_indices("${!")
            .map(|(at, escape)| (at..at + escape.len(), None));
        let references = placeholders(text)
            .filter(|(range, _)| !text[range.clone()].starts_with("${!"))
            .map(|(range, key)| (range, Some(key)));
        let mut parts: Vec<_> = escapes.chain(references).collect();
        parts.sort_by_key(|(range, _)| range.start);

        let (mut result, mut done) = (Mapped::default(), 0);
        for (range, key) in parts {
            let value = match key.map(|key| (key, variables.get(key))) {
                None => "${".to_owned(),
                Some((key, Some(value))) if !self.is_given(key) => {
                    value.to_text().text().to_owned()
                }
                Some((key, _)) => self.reference(key),
            };
            let span = template.span(range.clone());
            self.spend(value.len(), file, span)?;
            result.push_part(template, done..range.start);
            result.push(&value, span);
            done = range.end;
        }
        result.push_part(template, done..text.len());
        Ok(result)
    }

    fn join(&mut self, file: &File, separator: &Mapped, list: &Data) -> Result<Mapped, Refusal> {
        let length = separator.text().len().saturating_mul(list.items().len());
        self.spend(length, file, list.span)?;
        let mut joined = Mapped::default();
        for (index, item) in list.items().iter().enumerate() {
            if index > 0 {
                let start = item.span.start;
                joined.push(separator.text(), Span { start, end: start });
            }
            joined.append(&item.to_text());
        }
        Ok(joined)
    }

    /// Only a constant can be split, since a placeholder's value may hold separators too.
    fn split(
        &mut self,
        file: &File,
        separator: &Data,
        whole: &Data,
    ) -> Result<Option<Kind>, Refusal> {
        let (separator, text) = (separator.to_text(), whole.to_text());
        if placeholders(text.text()).next().is_some() {
            return Ok(None);
        }
        let parts = text.text().split(separator.text());
        self.spend(parts.clone().count() * BYTES_PER_NODE, file, whole.span)?;
        Ok(Some(Kind::Array(
            parts.map(|part| Data::text(part, whole.span)).collect(),
        )))
    }

    fn select(&mut self, index: &Data, list: &Data, span: Span) -> Data {
        let position = self.decide(index).and_then(|it| it.parse::<usize>().ok());
        if let Some(item) = position.and_then(|it| list.items().get(it)) {
            return item.clone();
        }
        let key = format!("{}.{}", list.name(), index.name());
        Data::text(&self.placeholder(&key), span)
    }

    fn find_in_map(
        &mut self,
        keys: [&Data; 3],
        default: Option<&Data>,
        span: Span,
    ) -> Result<Option<Kind>, Refusal> {
        if keys.iter().any(|key| self.presume(key).is_none()) {
            return Ok(None);
        }
        let [map, first, second] = keys.map(|key| self.decide(key).unwrap_or_default());
        Ok(
            match self.in_stacks(&["Mappings", &map, &first, &second])? {
                Some(found) => Some(self.evaluate_at(&found, span)?.kind),
                None => match default.map(|it| &it.kind) {
                    Some(Kind::Object(members)) => members.first().map(|it| it.1.kind.clone()),
                    _ => None,
                },
            },
        )
    }

    /// Whether the condition that `name` names holds, if that is known.
    fn named_condition(&mut self, name: &Node) -> Result<Option<bool>, Refusal> {
        let Some(name) = name.as_text() else {
            return Ok(None);
        };
        if let Some(value) = self.given(&name.value) {
            return Ok(value.parse().ok());
        }
        match self.in_stacks(&["Conditions", &name.value])? {
            Some(Located { file, node }) => self.condition(&file, &node),
            None => Ok(None),
        }
    }

    fn condition(&mut self, file: &Rc<File>, node: &Node) -> Result<Option<bool>, Refusal> {
        if let Some(name) = node.get("Condition") {
            return self.nested(file, node.span, |this| this.named_condition(name));
        }
        let call = function(node).map(|it| (&*it.key.value, it.node.items()));
        self.nested(file, node.span, |this| match call {
            Some(("Fn::Not", [operand])) => Ok(this.condition(file, operand)?.map(|it| !it)),
            Some(("Fn::Equals", [left, right])) => {
                let (left, right) = (this.evaluate(file, left)?, this.evaluate(file, right)?);
                let is_known = this.presume(&left).is_some() && this.presume(&right).is_some();
                Ok(is_known.then(|| this.decide(&left) == this.decide(&right)))
            }
            Some((name @ ("Fn::And" | "Fn::Or"), operands)) => {
                let decisive = name == "Fn::Or";
                let mut result = Some(!decisive);
                for operand in operands {
                    match this.condition(file, operand)? {
                        Some(holds) if holds == decisive => return Ok(Some(decisive)),
                        Some(_) => {}
                        None => result = None,
                    }
                }
                Ok(result)
            }
            _ => {
                let value = this.evaluate(file, node)?;
                Ok(this.decide(&value).and_then(|it| it.parse().ok()))
            }
        })
    }

    fn in_stacks(&mut self, path: &[&str]) -> Result<Option<Located>, Refusal> {
        let stacks = self.stacks.clone();
        let mut found = stacks
            .iter()
            .map(|it| self.lookup(&it.file, &it.node, path));
        found.find_map(Result::transpose).transpose()
    }
}

/// Whether a placeholder can stand for `branch`: it is no object or array, nor `AWS::NoValue`.
fn is_one_value(branch: &Node) -> bool {
    match function(branch) {
        Some(call) => call
            .node
            .as_text()
            .is_none_or(|it| it.value != "AWS::NoValue"),
        None => !matches!(branch.value, Value::Array(_) | Value::Object(_)),
    }
}

fn undecided(file: &File, condition: &Node) -> Refusal {
    let name = condition.as_text().map_or("", |it| &it.value);
    let message = format!("the condition `{name}` needs a value at compile time");
    let help = format!(
        "give it one with `substitute(\"{name}\" = \"true\")`, or `--substitute {name}=true`"
    );
    file.error(Code::UnfilledPlaceholder, condition.span, &message, &help)
}
