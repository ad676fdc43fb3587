//! Where the checker's rules depend on the dialect, beyond the levels of lints.

use super::Checker;
use crate::diagnostic::Code;
use crate::dialect::Dialect;
use crate::ir::{Integration, Pattern, Span};

/// The optimized integrations that start no job to wait for.
const WITHOUT_SYNC: [&str; 7] = [
    "apigateway",
    "dynamodb",
    "events",
    "http",
    "lambda",
    "sns",
    "sqs",
];
const WITHOUT_TOKEN: [&str; 12] = [
    "athena",
    "batch",
    "codebuild",
    "databrew",
    "dynamodb",
    "elasticmapreduce",
    "emr-containers",
    "emr-serverless",
    "glue",
    "http",
    "mediaconvert",
    "sagemaker",
];

impl Checker<'_, '_> {
    /// Whether to accept what the specification forbids and AWS deploys.
    pub(super) fn follows_aws(&self) -> bool {
        self.machine.dialect == Dialect::Aws
    }

    /// Whether a backslash in the path of `field` escapes the next character.
    ///
    /// AWS resolves two fields with code of its own, and the rest with a library that has no
    /// escapes.
    pub(super) fn honours_escapes(&self, field: &str) -> bool {
        !self.follows_aws() || matches!(field, "ResultPath" | "ItemsPath")
    }

    /// Warns of a likely mistake that AWS deploys, and says what `effect` it has here.
    pub(super) fn nonstandard(&mut self, span: Span, message: impl Into<String>, effect: &str) {
        self.report
            .add_with(Code::Nonstandard, span, message, |it| {
                it.help(format!("AWS deploys this, and here {effect}"))
            });
    }

    /// Warns of `what`, which compiles here but does not deploy.
    pub(super) fn refused_by_aws(&mut self, span: Span, what: &str, help: &str) {
        let message = format!("AWS would refuse {what}");
        (self.report).add_with(Code::RefusedByAws, span, message, |it| it.help(help));
    }
}

/// Whether AWS is known not to offer `pattern`. A service that is in neither list gets no verdict.
pub(super) fn lacks_pattern(integration: &Integration, pattern: Pattern) -> bool {
    let (is_sdk, service) = (integration.is_sdk, &*integration.service);
    match pattern {
        Pattern::Response => false,
        Pattern::Sync => is_sdk || WITHOUT_SYNC.contains(&service),
        Pattern::SyncParsed => is_sdk || service != "states",
        Pattern::Token => !is_sdk && WITHOUT_TOKEN.contains(&service),
    }
}

/// A timestamp that only AWS accepts, with a lower-case letter or no seconds, in the standard form.
pub(super) fn standard_timestamp(text: &str) -> String {
    const MINUTES_END: usize = "2030-01-31T09:00".len();
    let mut text = text.to_ascii_uppercase();
    if matches!(text.as_bytes().get(MINUTES_END), Some(b'Z' | b'+' | b'-')) {
        text.insert_str(MINUTES_END, ":00");
    }
    text
}
