//! Reading ARNs, and making an execution's from its machine's.

use asl_runtime::__private::engine::Location;

use crate::refusal::Refusal;

/// An ARN of Step Functions.
#[derive(Clone, Copy)]
pub(super) struct Arn<'a> {
    pub text: &'a str,
    /// `arn:aws:states:REGION:ACCOUNT`
    prefix: &'a str,
    pub kind: &'a str,
    /// All that follows the kind.
    pub name: &'a str,
}

impl<'a> Arn<'a> {
    /// Reads the ARN of one of these kinds of resource.
    pub fn parse(text: &'a str, kinds: &[&str]) -> Result<Self, Refusal> {
        let parts: Vec<_> = text.splitn(7, ':').collect();
        match parts[..] {
            ["arn", _, "states", _, _, kind, name] if kinds.contains(&kind) && !name.is_empty() => {
                Ok(Self {
                    text,
                    prefix: &text[..text.len() - kind.len() - name.len() - 2],
                    kind,
                    name,
                })
            }
            ["arn", _, "states", _, _, kind, ..] if !kinds.contains(&kind) => {
                Err(invalid("Resource type not valid in this context", kind))
            }
            ["arn", _, service, _, _, _, ..] if service != "states" => {
                Err(invalid("AWS service not valid in this context", service))
            }
            ["arn", _, ..] => Err(invalid("Invalid ARN format", text)),
            _ => Err(invalid("Invalid ARN prefix", text)),
        }
    }

    /// Of an execution's ARN: its machine's ARN, and its own name.
    pub fn split_execution(self) -> Result<(String, &'a str), Refusal> {
        match self.name.split_once(':') {
            Some((machine, name)) if !machine.is_empty() && !name.is_empty() => {
                Ok((format!("{}:stateMachine:{machine}", self.prefix), name))
            }
            _ => Err(invalid("Invalid ARN format", self.text)),
        }
    }
}

pub(super) fn of_execution(machine_arn: &str, name: &str) -> String {
    let machine = machine_arn.replacen(":stateMachine:", ":execution:", 1);
    format!("{machine}:{name}")
}

/// The role that the context object of a machine's executions shows.
pub(super) fn role(machine_arn: &str) -> String {
    let mut parts = machine_arn.split(':').skip(3);
    let (region, account) = (parts.next(), parts.next());
    Location::new(region.unwrap_or_default(), account.unwrap_or_default()).role()
}

fn invalid(fault: &str, subject: &str) -> Refusal {
    Refusal::new("InvalidArn", format!("Invalid Arn: '{fault}: {subject}'"))
}
