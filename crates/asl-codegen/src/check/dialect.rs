//! Every way in which checking depends on the dialect.

use crate::diagnostic::Code;
use crate::options::{Dialect, Level};

/// The default level of a lint on which the specification and the service disagree.
pub(crate) fn level(code: Code, dialect: Dialect) -> Level {
    match (code, dialect) {
        (Code::ZeroInterval, Dialect::Spec) => Level::Deny,
        (Code::ZeroInterval, Dialect::Aws) => Level::Allow,
        // The rest is what only the service refuses.
        (_, Dialect::Spec) => Level::Warn,
        (_, Dialect::Aws) => Level::Deny,
    }
}

/// Whether a backslash in the path of `field` escapes the next character.
///
/// The service resolves two fields with code of its own, and the rest with an engine that has no
/// escapes.
pub(super) fn honours_escapes(field: &str, dialect: Dialect) -> bool {
    dialect == Dialect::Spec || matches!(field, "ResultPath" | "ItemsPath")
}
