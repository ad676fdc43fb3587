//! Names and secrets that nobody can guess.

use asl_runtime::__private::engine::{self, unguessable};

pub(crate) fn secret() -> String {
    format!("{:032x}", unguessable())
}

pub(crate) fn uuid() -> String {
    engine::uuid(unguessable())
}
