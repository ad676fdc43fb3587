//! Reads and builds Rust types by the names that JSON gives their fields, without making the JSON.
//!
//! A typed workflow keeps each of the user's values in a [`Slot`]. A path into one gives a [`Part`],
//! and a [`Target`] builds a handler's argument from parts. `derive(Shape)` writes the two traits
//! behind that, [`Project`] and [`Build`]. Names are constants, so once all is inlined a path is a
//! field access. A type without those traits goes through serde and a `Value`, for that piece only.
//!
//! Nothing here words an error. `None` means that the typed code cannot go on, and the driver then
//! does the same work on `Value`s.

#![allow(missing_docs, reason = "only generated code calls it")]
#![allow(
    clippy::inline_always,
    clippy::return_self_not_must_use,
    reason = "parts vanish only where every function that takes one is inlined"
)]

mod build;
mod cache;
mod copying;
mod field;
mod part;
mod project;
mod slot;
mod steps;
mod target;
mod verify;
mod weigh;

pub use build::Build;
pub use field::{Reader, Writer};
pub use part::{Keep, Part, Project, Serialized};
pub use slot::{Slot, Unprojected};
pub use steps::{Step, Steps};
pub use target::{Lent, Target};
pub use weigh::Room;
