//! Calls to the API, for tests to build on.

use std::time::Duration;

use serde_json::{Value, json};

use crate::site::Site;
use crate::workflows::arn;

impl Site {
    /// The reply to a call that must succeed.
    pub async fn call(&self, operation: &str, arguments: Value) -> Value {
        let reply = self.request(operation, &arguments).send().await;
        assert_eq!(reply.status, 200, "{operation}: {}", reply.body);
        reply.json()
    }

    /// The error of a call that must fail, as `CODE: MESSAGE`.
    pub async fn error(&self, operation: &str, arguments: Value) -> String {
        let reply = self.request(operation, &arguments).send().await;
        assert_eq!(reply.status, 400, "{operation}: {}", reply.body);
        let error = reply.json();
        format!("{}: {}", text(&error["__type"]), text(&error["message"]))
    }

    pub async fn code(&self, operation: &str, arguments: Value) -> String {
        let error = self.error(operation, arguments).await;
        error.split(':').next().unwrap().to_owned()
    }

    /// Gives the arguments that name the new execution.
    pub async fn start(&self, machine: &str, name: &str, input: Value) -> Value {
        let reply = self.call("StartExecution", launch(machine, name, &input));
        json!({"executionArn": reply.await["executionArn"]})
    }

    /// Waits for an execution to end, and describes it.
    pub async fn ended(&self, execution: &Value) -> Value {
        loop {
            let description = self.call("DescribeExecution", execution.clone()).await;
            if description["status"] != "RUNNING" {
                return description;
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    /// The items of each page of a list.
    pub async fn pages(
        &self,
        operation: &str,
        member: &str,
        mut arguments: Value,
    ) -> Vec<Vec<Value>> {
        let mut pages = Vec::new();
        loop {
            let reply = self.call(operation, arguments.clone()).await;
            pages.push(reply[member].as_array().unwrap().clone());
            let Some(token) = reply.get("nextToken") else {
                return pages;
            };
            arguments["nextToken"] = token.clone();
        }
    }

    pub async fn events(&self, execution: &Value) -> Vec<Value> {
        let pages = self.pages("GetExecutionHistory", "events", execution.clone());
        pages.await.concat()
    }
}

pub fn launch(machine: &str, name: &str, input: &Value) -> Value {
    let machine = arn(&format!("stateMachine:{machine}"));
    json!({"stateMachineArn": machine, "name": name, "input": input.to_string()})
}

/// The members of both objects.
pub fn with(arguments: &Value, more: Value) -> Value {
    let (Value::Object(mut members), Value::Object(more)) = (arguments.clone(), more) else {
        panic!("arguments are objects");
    };
    members.extend(more);
    members.into()
}

pub fn text(value: &Value) -> &str {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is no string"))
}

/// The value of a member that holds JSON text.
pub fn parsed(value: &Value) -> Value {
    serde_json::from_str(text(value)).unwrap()
}

/// One member of each item, with spaces between.
pub fn column(items: &[Value], member: &str) -> String {
    let words: Vec<_> = items.iter().map(|item| text(&item[member])).collect();
    words.join(" ")
}
