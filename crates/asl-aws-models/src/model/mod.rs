//! Services, their operations and their shapes, which refer to each other.

mod bindings;
mod operation;
mod service;
mod shape;

pub use bindings::{Bindings, Location, TimestampFormat, XmlNamespace};
pub use operation::{Endpoint, Operation};
pub use service::{Protocol, Service};
pub use shape::{Kind, Member, Shape};
