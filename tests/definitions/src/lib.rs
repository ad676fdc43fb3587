//! The generated modules, as a user's crate would hold them.

include!(concat!(env!("OUT_DIR"), "/definitions.rs"));
