//! The macros of `asl-runtime`, which re-exports and documents them.
