//! Execution and machine ids, which are shaped like ARNs since definitions split them on `:`.

use std::sync::Arc;

const REGION: &str = "us-east-1";
const ACCOUNT: &str = "000000000000";

/// The region and the account in an execution's ids.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Location(Option<Arc<[String; 2]>>);

impl Location {
    pub fn new(region: &str, account: &str) -> Self {
        let is_default = (region, account) == (REGION, ACCOUNT);
        Self((!is_default).then(|| Arc::new([region.to_owned(), account.to_owned()])))
    }

    pub fn region(&self) -> &str {
        self.0.as_ref().map_or(REGION, |parts| &parts[0])
    }

    pub fn account(&self) -> &str {
        self.0.as_ref().map_or(ACCOUNT, |parts| &parts[1])
    }

    pub fn execution_id(&self, machine: &str, execution: &str) -> String {
        self.arn(format_args!("execution:{machine}:{execution}"))
    }

    pub(crate) fn express_id(&self, machine: &str, execution: &str, id: &str) -> String {
        self.arn(format_args!("express:{machine}:{execution}:{id}"))
    }

    pub fn machine_id(&self, machine: &str) -> String {
        self.arn(format_args!("stateMachine:{machine}"))
    }

    pub(crate) fn map_run_id(&self, machine: &str, run: &str) -> String {
        self.arn(format_args!("mapRun:{machine}:{run}"))
    }

    pub fn role(&self) -> String {
        format!("arn:{}:iam::{}:role/asl", self.partition(), self.account())
    }

    /// The ARN of something in Step Functions, such as `activity:NAME`.
    pub fn arn(&self, resource: impl std::fmt::Display) -> String {
        let (partition, region, account) = (self.partition(), self.region(), self.account());
        format!("arn:{partition}:states:{region}:{account}:{resource}")
    }

    /// What keeps its parts from standing in an ARN.
    pub(crate) fn faults(&self) -> impl Iterator<Item = String> {
        let (region, account) = (self.region(), self.account());
        let is_allowed = |it: u8| matches!(it, b'a'..=b'z' | b'0'..=b'9' | b'-');
        let bad_region = (region.is_empty() || !region.bytes().all(is_allowed))
            .then(|| format!("has the region {region:?}, which is not of the form {REGION:?}"));
        let bad_account = (account.len() != 12 || !account.bytes().all(|it| it.is_ascii_digit()))
            .then(|| format!("has the account {account:?}, which is not 12 digits"));
        bad_region.into_iter().chain(bad_account)
    }

    fn partition(&self) -> &'static str {
        const PARTITIONS: [(&str, &str); 7] = [
            ("cn-", "aws-cn"),
            ("eu-isoe-", "aws-iso-e"),
            ("eusc-", "aws-eusc"),
            ("us-gov-", "aws-us-gov"),
            ("us-iso-", "aws-iso"),
            ("us-isob-", "aws-iso-b"),
            ("us-isof-", "aws-iso-f"),
        ];
        let found = (PARTITIONS.iter()).find(|(prefix, _)| self.region().starts_with(prefix));
        found.map_or("aws", |(_, partition)| partition)
    }
}
