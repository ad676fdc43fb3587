//! The context object, built a section at a time and only when it is read.

use super::Cx;
use crate::Value;
use crate::definition::{Context, MapItem};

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
                self.config.definition.name,
                self.environment.execution_name(),
            ),
        };
        let location = self.environment.location();
        let time = |millis| Value::from(self.data_dialect().context_time(millis));
        let id = || match (&context.express_arn, &context.iteration) {
            (Some(arn), None) => arn.as_str().into(),
            _ => location.execution_id(machine, execution).into(),
        };
        let members = match name {
            "Execution" => vec![
                ("Id", Some(id())),
                ("Input", Some(context.input.clone())),
                ("Name", Some(execution.into())),
                ("RoleArn", Some(location.role().into())),
                ("StartTime", Some(time(context.started))),
                ("RedriveCount", Some(context.redrive_count.into())),
                ("RedriveTime", context.redriven.map(time)),
            ],
            "StateMachine" => vec![
                ("Id", Some(location.machine_id(machine).into())),
                ("Name", Some(machine.into())),
            ],
            "State" => vec![
                ("Name", Some(self.frame.state.name.into())),
                (
                    "EnteredTime",
                    self.frame
                        .tracking
                        .as_ref()
                        .map(|tracking| time(tracking.entered)),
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
        self.frame.tracking.as_ref()?.context.as_deref()
    }
}

impl MapItem<'_> {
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
