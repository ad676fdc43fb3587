//! The models of AWS's services, and the names that Step Functions gives to their parts.
//!
//! `asl-codegen` reads them at build time, to check a Task's parameters and to compile its call.
//! This is not a stable API: depend on `asl-aws` instead.
//!
//! ```
//! use asl_aws_models::Call;
//!
//! let call = Call::sdk("rds", "describeDBInstances").unwrap();
//! let member = call.operation.input().unwrap().members().next().unwrap();
//! assert_eq!(member.name(), "DBInstanceIdentifier");
//! assert_eq!(call.family().member_name(member.name()), "DbInstanceIdentifier");
//! assert_eq!(call.other_error(), "Rds.RdsException");
//! ```
//!
//! The data comes from botocore. `NOTICE` has its licence, and `refresh.py` writes it and describes
//! its format. A service is decompressed when it is first used, and a shape is parsed each time that
//! it is read, so the cost follows what a workflow uses.

mod call;
mod line;
mod model;
mod names;
mod optimized;

pub use call::{Call, Unknown};
pub use model::{
    Bindings, Endpoint, Kind, Location, Member, Operation, Protocol, Service, Shape,
    TimestampFormat, XmlNamespace,
};
pub use names::Family;
pub use optimized::Optimized;
