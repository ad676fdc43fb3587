//! Finds the state machines of a template.

use std::rc::Rc;

use super::Refusal;
use super::evaluate::Template;
use super::files::Located;
use crate::diagnostic::Code;
use crate::ir::Span;
use crate::tree::Node;

/// The properties that hold a definition, as an object or as a string.
pub(super) const INLINE: [&str; 3] = ["Definition", "DefinitionString", "definition"];
/// The properties that name its file.
pub(super) const EXTERNAL: [&str; 2] = ["DefinitionUri", "DefinitionS3Location"];

const TYPES: [&str; 2] = [
    "AWS::StepFunctions::StateMachine",
    "AWS::Serverless::StateMachine",
];

/// A state machine, before its definition is read.
pub(super) struct Entry {
    /// Its logical id, or its key in `serverless.yml`.
    pub name: String,
    /// The other names that pick it, such as the one that it is deployed under.
    pub aliases: Vec<String>,
    /// The object with one of [`INLINE`] or [`EXTERNAL`], or else the definition as a string.
    pub properties: Located,
}

pub(super) fn is_template(root: &Node) -> bool {
    let has = |key: &&str| root.get(key).is_some();
    let is_quoted_json = root
        .as_text()
        .is_some_and(|it| it.value.trim_start().starts_with('{'));
    !has_states(root)
        && (is_quoted_json || is_serverless(root) || is_stack(root) || INLINE.iter().any(has))
}

pub(super) fn has_states(root: &Node) -> bool {
    root.get("StartAt").is_some() || root.get("States").is_some()
}

pub(super) fn is_serverless(root: &Node) -> bool {
    let has = |key| root.get(key).is_some();
    has("stepFunctions") || has("service") && has("provider")
}

pub(super) fn is_stack(root: &Node) -> bool {
    root.get("Resources").is_some() || root.get("AWSTemplateFormatVersion").is_some()
}

impl Template<'_> {
    /// In the order written. There is at least one.
    pub fn machines(&mut self) -> Result<Vec<Entry>, Refusal> {
        let file = self.file.clone();
        let root = &file.root;
        let mut entries = Vec::new();
        if self.is_serverless {
            let machines = self.lookup(&file, root, &["stepFunctions", "stateMachines"])?;
            if let Some(machines) = &machines {
                for member in machines.node.members() {
                    entries.push(entry(&member.key.value, machines, &member.node));
                }
            }
            // Most of these files have nothing to do with state machines, so one that cannot be
            // read is passed over.
            let resources = root
                .get("resources")
                .into_iter()
                .flat_map(|it| match it.items() {
                    [] => std::slice::from_ref(it),
                    parts => parts,
                });
            for part in resources {
                let stack = self.lookup(&file, part, &[]).ok().flatten();
                self.stacks.extend(stack.map(Rc::new));
            }
        } else {
            let (file, node) = (file.clone(), root.clone());
            let whole = Located { file, node };
            if !is_stack(root) {
                let name = root.get("name").and_then(Node::as_text);
                let name = name.map_or("StateMachine", |it| &it.value);
                return Ok(vec![entry(name, &whole, root)]);
            }
            self.stacks.push(Rc::new(whole));
        }
        self.read_names();
        for stack in &self.stacks {
            for resource in stack.node.get("Resources").map_or(&[][..], Node::members) {
                let kind = resource.node.get("Type").and_then(Node::as_text);
                if kind.is_some_and(|it| TYPES.contains(&&*it.value)) {
                    let (id, node) = (&resource.key.value, &resource.node);
                    let mut entry = entry(id, stack, node.get("Properties").unwrap_or(node));
                    entry.aliases.extend(self.short_names.get(id).cloned());
                    entries.push(entry);
                }
            }
        }
        if entries.is_empty() {
            let message = "this deployment template holds no state machine";
            let help = if self.is_serverless {
                "state machines are listed under `stepFunctions.stateMachines`".to_owned()
            } else {
                format!("no resource has the type `{}`", TYPES.join("` or `"))
            };
            return Err(file.error(Code::NotADefinition, Span::default(), message, &help));
        }
        Ok(entries)
    }
}

fn entry(name: &str, parent: &Located, properties: &Node) -> Entry {
    let aliases = ["StateMachineName", "Name", "name", "id"]
        .into_iter()
        .filter_map(|key| Some(properties.get(key)?.as_text()?.value.clone()));
    Entry {
        name: name.to_owned(),
        aliases: aliases.collect(),
        properties: Located {
            file: parent.file.clone(),
            node: properties.clone(),
        },
    }
}
