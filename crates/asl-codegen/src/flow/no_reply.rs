//! Stands in for `reply.rs` without the feature `aws`, when no result has a model.

use super::Shape;
use crate::ir::{Model, Task};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {}

impl Reply {
    pub fn model(self) -> Model {
        match self {}
    }

    pub fn any_value<'m>(self) -> Option<Shape<'m>> {
        match self {}
    }

    pub fn expand<'m>(self) -> Shape<'m> {
        match self {}
    }
}

pub fn of(_: &Task) -> Option<Reply> {
    None
}
