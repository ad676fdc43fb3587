//! The context object, built a section at a time and only when it is read.

use super::Cx;
use crate::{Value, identity};

/// The facts about an execution that only the context object shows.
#[derive(Clone, Debug, Default)]
pub struct Context {
    pub input: Value,
    /// Milliseconds since the Unix epoch.
    pub started: i64,
    pub redrive_count: u32,
    pub redriven: Option<i64>,
    /// An object of members that the caller added, or `null`.
    pub extra: Value,
    /// For a distributed Map's iteration: its machine's name and its own.
    pub iteration: Option<(String, String)>,
}

/// The item that an `ItemSelector` is applied to.
pub struct Item<'a> {
    pub(crate) index: usize,
    pub(crate) value: &'a Value,
    pub(crate) key: Option<&'a Value>,
    pub(crate) source: &'a Value,
}

const SECTIONS: [&str; 5] = ["Execution", "StateMachine", "State", "Task", "Map"];

impl Cx<'_> {
    /// `$$.Map.Item.Value`
    #[inline]
    pub fn item_value(&self) -> Option<&Value> {
        self.item.map(|item| item.value)
    }

    /// `$$.Map.Item.Index`
    #[inline]
    pub fn item_index(&self) -> Option<Value> {
        self.item.map(|item| item.index.into())
    }

    /// `$$.Task.Token`
    pub fn task_token(&self) -> Option<Value> {
        self.token.map(Value::from)
    }

    /// `$$.Execution.Input`
    pub fn execution_input(&self) -> Option<&Value> {
        Some(&self.facts()?.input)
    }

    /// `$$`
    pub fn context(&self) -> Value {
        let extra = self.facts().and_then(|context| context.extra.as_object());
        let extra = extra
            .into_iter()
            .flat_map(crate::value::Object::iter)
            .map(|(key, _)| key);
        let names = SECTIONS.into_iter().chain(extra);
        names
            .filter_map(|name| Some((name, self.section(name)?)))
            .collect()
    }

    /// `$$.name`
    pub fn section(&self, name: &str) -> Option<Value> {
        let context = self.facts()?;
        let (machine, execution) = match &context.iteration {
            Some((machine, execution)) => (machine.as_str(), execution.as_str()),
            None => (
                self.rules.definition.name,
                self.environment.execution_name(),
            ),
        };
        let time = |millis| Value::from(asl_timestamp::format(millis));
        let members = match name {
            "Execution" => vec![
                (
                    "Id",
                    Some(identity::execution_id(machine, execution).into()),
                ),
                ("Input", Some(context.input.clone())),
                ("Name", Some(execution.into())),
                ("RoleArn", Some(identity::ROLE.into())),
                ("StartTime", Some(time(context.started))),
                ("RedriveCount", Some(context.redrive_count.into())),
                ("RedriveTime", context.redriven.map(time)),
            ],
            "StateMachine" => vec![
                ("Id", Some(identity::machine_id(machine).into())),
                ("Name", Some(machine.into())),
            ],
            "State" => vec![
                ("Name", Some(self.frame.state.name.into())),
                (
                    "EnteredTime",
                    self.frame.notes.as_ref().map(|notes| time(notes.entered)),
                ),
                (
                    "RetryCount",
                    self.frame
                        .state
                        .work()
                        .map(|_| self.frame.position.attempt.into()),
                ),
            ],
            "Task" => vec![("Token", Some(self.task_token()?))],
            "Map" => vec![("Item", Some(self.item?.to_value()))],
            _ => return context.extra.get(name).cloned(),
        };
        Some(
            members
                .into_iter()
                .filter_map(|(key, value)| Some((key, value?)))
                .collect(),
        )
    }

    fn facts(&self) -> Option<&Context> {
        self.frame.notes.as_ref()?.context.as_deref()
    }
}

impl Item<'_> {
    fn to_value(&self) -> Value {
        let key = self.key.map(|key| ("Key", key.clone()));
        let members = [
            ("Index", self.index.into()),
            ("Value", self.value.clone()),
            ("Source", self.source.clone()),
        ];
        members.into_iter().chain(key).collect()
    }
}
