//! From a state machine's properties to the source of its definition.

use std::collections::{BTreeMap, BTreeSet};

use super::Refusal;
use super::data::{Data, Kind};
use super::evaluate::Template;
use super::files::{Located, remote};
use super::machines::{EXTERNAL, Entry, INLINE};
use crate::diagnostic::Code;
use crate::ir::placeholders;
use crate::source::{Embedded, Format, Mapped, Source};
use crate::tree::Node;

/// A definition's text, and the file that it was written in.
struct Written {
    source: Source,
    text: Mapped,
    format: Format,
}

impl Template<'_> {
    pub fn definition(&mut self, entry: &Entry) -> Result<Source, Refusal> {
        let properties = &entry.properties;
        let Written {
            source,
            text,
            format,
        } = if let Some(inline) = self.property(properties, &INLINE)? {
            self.inline(&inline)?
        } else if let Some(location) = self.property(properties, &EXTERNAL)? {
            self.external(&location)?
        } else if properties.node.as_text().is_some() && !self.is_serverless {
            self.inline(properties)?
        } else {
            let message = format!("the state machine `{}` has no definition", entry.name);
            let help = "it needs `Definition`, `DefinitionString` or `DefinitionUri`, or `definition` in `serverless.yml`";
            let span = properties.node.span;
            return Err(properties
                .file
                .error(Code::NotADefinition, span, &message, help));
        };
        let mut substitutions = self.substitutions(properties, &text)?;
        let definition = self.expand(&text, &mut substitutions, properties)?;

        // In a definition that is already deployed, nothing is left to replace.
        let is_deployed = self.file.root.get("stateMachineArn").is_some();
        let (mut values, mut defaults) = (BTreeMap::new(), BTreeMap::new());
        let mut escaped = BTreeSet::new();
        let text = definition.text();
        let used: BTreeMap<_, _> = placeholders(text)
            .map(|(range, key)| (&text[range], key))
            .collect();
        for (spelling, key) in used {
            if let Some(value) = substitutions.get(key) {
                values.insert(key.to_owned(), value.clone());
            } else if self.escaped.contains(spelling) || is_deployed && !self.is_given(key) {
                escaped.insert(spelling.to_owned());
            } else if let Some(value) = self.values.get(key) {
                values.insert(key.to_owned(), value.clone());
            } else if let Some(default) = self.defaults.get(key) {
                defaults.insert(key.to_owned(), default.clone());
            }
        }
        let copied = values
            .values()
            .chain(defaults.values())
            .map(String::len)
            .sum();
        self.spend(copied, &properties.file, properties.node.span)?;
        Ok(source.with_embedded(Embedded {
            template: self.file.source.name().to_owned(),
            machine: entry.name.clone(),
            definition,
            format,
            values,
            defaults,
            escaped,
            function_prefixes: if self.is_serverless {
                self.function_prefixes()
            } else {
                Vec::new()
            },
        }))
    }

    /// The first of `keys` that `properties` has.
    fn property(
        &mut self,
        properties: &Located,
        keys: &[&str],
    ) -> Result<Option<Located>, Refusal> {
        let mut found = keys
            .iter()
            .map(|key| self.lookup(&properties.file, &properties.node, &[key]));
        found.find_map(Result::transpose).transpose()
    }

    fn inline(&mut self, Located { file, node }: &Located) -> Result<Written, Refusal> {
        let is_inside = |start| (node.span.start..node.span.end).contains(&start);
        let mistakes = file.mistakes.iter().filter(|it| is_inside(it.span.start));
        let mistakes: Vec<_> = mistakes.cloned().collect();
        if !mistakes.is_empty() {
            return Err(Refusal::Invalid(file.source.clone(), mistakes));
        }
        let text = match self.evaluate(file, node)? {
            Data {
                kind: Kind::Text(text),
                ..
            } => text,
            data => data.to_json(),
        };
        Ok(Written {
            source: file.source.clone(),
            format: Format::of_text(text.text()),
            text: self.with_dynamic_references(&text),
        })
    }

    fn external(&mut self, Located { file, node }: &Located) -> Result<Written, Refusal> {
        // The CDK names an object in S3, and keeps a copy of it beside the template.
        let asset = node.get("Key").and_then(Node::as_text);
        let asset = asset.map(|key| format!("asset.{}", key.value));
        let mut path = asset.filter(|it| self.folder.join(it).is_file());
        if path.is_none() {
            let written = self.evaluate(file, node)?;
            path = self.decide(&written);
        }
        let path = path.ok_or_else(|| remote(file, node.span))?;
        let source = self.read(&path, file, node.span)?;
        let offsets: Vec<_> = (0..=source.text().len()).collect();
        Ok(Written {
            text: Mapped::aligned(source.text(), &offsets),
            format: source.format(),
            source,
        })
    }

    /// The text of each of the `DefinitionSubstitutions` that `definition` uses.
    fn substitutions(
        &mut self,
        properties: &Located,
        definition: &Mapped,
    ) -> Result<BTreeMap<String, String>, Refusal> {
        let mut texts = BTreeMap::new();
        let Some(Located { file, node }) =
            self.property(properties, &["DefinitionSubstitutions"])?
        else {
            return Ok(texts);
        };
        let used: BTreeSet<_> = placeholders(definition.text()).map(|it| it.1).collect();
        for member in node.members() {
            let key = &member.key.value;
            if used.contains(&**key) {
                let value = self.evaluate(&file, &member.node)?;
                let text = self.with_dynamic_references(&value.to_text());
                texts.insert(key.clone(), text.text().to_owned());
            }
        }
        Ok(texts)
    }

    /// Applies the substitutions that refer to something, so that their placeholders are named
    /// after it. Those that are constants, or that the user overrides, stay in `substitutions`.
    fn expand(
        &mut self,
        text: &Mapped,
        substitutions: &mut BTreeMap<String, String>,
        properties: &Located,
    ) -> Result<Mapped, Refusal> {
        let references: BTreeMap<_, _> = substitutions
            .extract_if(.., |key, value| {
                placeholders(value).next().is_some() && !self.is_given(key)
            })
            .collect();
        let (mut expanded, mut done) = (Mapped::default(), 0);
        for (range, key) in placeholders(text.text()) {
            if let Some(value) = references.get(key) {
                self.spend(value.len(), &properties.file, properties.node.span)?;
                expanded.push_part(text, done..range.start);
                done = range.end;
                expanded.push(value, text.span(range));
            }
        }
        expanded.push_part(text, done..text.text().len());
        Ok(expanded)
    }
}
