//! Holds the mutants while the test builds it, and is otherwise empty.

include!(concat!(env!("OUT_DIR"), "/mutants.rs"));
