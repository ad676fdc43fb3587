//! What a repair needs to know of a definition, read from its stored text.

use std::collections::{BTreeSet, HashSet};

use asl_runtime::__private::engine::parse_record;
use asl_runtime::Value;
use asl_runtime::value::Object;

use crate::Error;
use crate::engine::Version;
use crate::store::tables::Tables;

pub struct Outline(Value);

impl Outline {
    /// The inner error says why it is not known.
    pub fn of(tables: &Tables, version: &Version) -> Result<Result<Self, String>, Error> {
        let text = tables.definition(version)?.and_then(|row| row.text);
        let definition = text.and_then(|text| parse_record(&text).ok());
        Ok(definition.map(Self).ok_or_else(|| {
            format!(
                "the store lacks the text of the definition {} of `{}`, until a process of this \
                 release has served that",
                version.fingerprint, version.name
            )
        }))
    }

    pub fn start(&self) -> &str {
        self.0["StartAt"].as_str().unwrap_or_default()
    }

    pub fn timeout_seconds(&self) -> Option<i64> {
        self.0["TimeoutSeconds"].as_i64()
    }

    pub fn is_wait(&self, state: &str) -> bool {
        self.0["States"][state]["Type"] == "Wait"
    }

    /// Says so unless `state` is a top-level state.
    pub fn require(&self, state: &str) -> Result<(), String> {
        if self.0["States"].get(state).is_some() {
            return Ok(());
        }
        let names: Vec<_> = self.states().map(|(name, _)| name).collect();
        let more = if names.len() > 12 { " and more" } else { "" };
        Err(format!(
            "the definition has no top-level state named `{state}`, only `{}`{more}",
            names[..names.len().min(12)].join("`, `")
        ))
    }

    /// The variables that top-level states assign.
    pub fn variables(&self) -> BTreeSet<&str> {
        self.states()
            .flat_map(|(_, state)| assigned(state))
            .collect()
    }

    /// The variables that the states from `state` on mention, and that only states before it assign.
    pub fn variables_needed_at(&self, state: &str) -> BTreeSet<&str> {
        let (mut seen, mut due, mut needed) =
            (HashSet::from([state]), vec![state], self.variables());
        let mut text = String::new();
        while let Some(name) = due.pop() {
            let state = &self.0["States"][name];
            text += &state.to_string();
            for variable in assigned(state) {
                needed.remove(variable);
            }
            let targets = exits(state).flat_map(|exit| [&exit["Next"], &exit["Default"]]);
            due.extend(
                targets
                    .filter_map(Value::as_str)
                    .filter(|next| seen.insert(next)),
            );
        }
        let is_end = |c: char| !c.is_alphanumeric() && c != '_';
        let mentioned: HashSet<_> = (text.split('$').skip(1))
            .filter_map(|rest| rest.split(is_end).next())
            .collect();
        needed.retain(|variable| mentioned.contains(variable));
        needed
    }

    fn states(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0["States"]
            .as_object()
            .into_iter()
            .flat_map(Object::iter)
    }
}

/// The state itself, its Choice rules and its catchers, each of which may have `Next` and `Assign`.
fn exits(state: &Value) -> impl Iterator<Item = &Value> {
    let lists = ["Choices", "Catch"].map(|key| state[key].as_array().unwrap_or_default());
    lists.into_iter().flatten().chain([state])
}

fn assigned(state: &Value) -> impl Iterator<Item = &str> {
    let members = exits(state).filter_map(|exit| exit["Assign"].as_object());
    (members.flat_map(Object::iter)).map(|(key, _)| key.strip_suffix(".$").unwrap_or(key))
}
