//! The names of the placeholders that stand for references.

use std::collections::HashMap;

use super::evaluate::Template;
use crate::source::Mapped;
use crate::tree::{Member, Node, Value};

/// What the CDK leaves in the templates that it writes.
const CDK_MARKS: [&str; 3] = ["aws:cdk:", "cdk-bootstrap", "CDKMetadata"];
/// The CDK ends a logical id with this many digits of a hash.
const CDK_HASH_DIGITS: usize = 8;

impl Template<'_> {
    /// Collects the defaults of parameters, and the short names of resources.
    pub fn read_names(&mut self) {
        let text = self.file.source.text();
        let is_cdk = CDK_MARKS.iter().any(|mark| text.contains(mark));
        let mut ids: HashMap<&str, Vec<&str>> = HashMap::new();
        for stack in &self.stacks {
            for Member { key, node } in section(&stack.node, "Parameters") {
                ids.entry(&key.value).or_default().push(&key.value);
                (self.defaults).extend(default(node).map(|it| (key.value.clone(), it)));
            }
            for Member { key, .. } in section(&stack.node, "Resources") {
                let stem = without_hash(&key.value).filter(|_| is_cdk);
                (ids.entry(stem.unwrap_or(&key.value)).or_default()).push(&key.value);
            }
        }
        for (stem, ids) in ids {
            if let [only] = ids[..] {
                self.short_names.insert(only.to_owned(), stem.to_owned());
            }
        }
        for Member { key, .. } in section(&self.file.root, "functions") {
            (self.short_names).insert(function_id(&key.value), key.value.clone());
        }
    }

    /// The placeholder for `Ref`'s `Name`, or `Fn::GetAtt`'s `Name.Attribute`.
    pub fn reference(&self, key: &str) -> String {
        let (id, attribute) = key.split_at(key.find('.').unwrap_or(key.len()));
        match self.short_names.get(id).filter(|_| !self.is_given(key)) {
            Some(short) => self.placeholder(&format!("{short}{attribute}")),
            None => self.placeholder(key),
        }
    }

    /// `text` with a placeholder for each dynamic reference, such as `{{resolve:ssm:/shop/table}}`.
    pub fn with_dynamic_references(&self, text: &Mapped) -> Mapped {
        const OPENING: &str = "{{resolve:";
        let (mut result, mut done) = (Mapped::default(), 0);
        while let Some(start) = text.text()[done..].find(OPENING).map(|at| done + at) {
            let inside = &text.text()[start + OPENING.len()..];
            // A placeholder may come last, and then the first of three braces is its own.
            let Some(length) = inside.find("}}").map(|at| {
                at + usize::from(ends_open(&inside[..at]) && inside[at..].starts_with("}}}"))
            }) else {
                break;
            };
            result.push_part(text, done..start);
            done = start + OPENING.len() + length + "}}".len();
            result.push(&self.placeholder(&inside[..length]), text.span(start..done));
        }
        result.push_part(text, done..text.text().len());
        result
    }

    pub fn placeholder(&self, key: &str) -> String {
        let key = key.replace(['$', '{', '}', '"', '\'', '\\', '\n'], "");
        let key = Some(key.trim())
            .filter(|it| !it.is_empty())
            .unwrap_or("Value");
        let spelling = format!("${{{key}}}");
        // Spaces do not change a key, and keep it apart from the plain text that `${!Key}` gives.
        if self.escaped.contains(&spelling) {
            format!("${{ {key} }}")
        } else {
            spelling
        }
    }
}

fn ends_open(text: &str) -> bool {
    text.rfind('{') > text.rfind('}')
}

fn section<'t>(stack: &'t Node, name: &str) -> &'t [Member] {
    stack.get(name).map_or(&[], Node::members)
}

fn default(parameter: &Node) -> Option<String> {
    // The default of such a parameter is where to look its value up.
    let kind = parameter.get("Type").and_then(Node::as_text);
    if kind.is_some_and(|it| it.value.starts_with("AWS::SSM::Parameter::Value")) {
        return None;
    }
    match &parameter.get("Default")?.value {
        Value::String(text) => Some(text.value.clone()),
        Value::Number(number) => Some(number.to_string()),
        Value::Bool(value) => Some(value.to_string()),
        _ => None,
    }
}

fn without_hash(id: &str) -> Option<&str> {
    let (stem, hash) = id.split_at_checked(id.len().checked_sub(CDK_HASH_DIGITS)?)?;
    let is_hash = hash
        .bytes()
        .all(|it| matches!(it, b'0'..=b'9' | b'A'..=b'F'));
    (is_hash && !stem.is_empty()).then_some(stem)
}

/// The logical id that the Serverless Framework gives to a function.
fn function_id(name: &str) -> String {
    let mut id = name.replace('-', "Dash").replace('_', "Underscore");
    if let Some(first) = id.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    id + "LambdaFunction"
}
