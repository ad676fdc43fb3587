//! What rustc shows for mistakes in `asl!`. Run with `TRYBUILD=overwrite` to pin new output.

use std::fs;

#[test]
fn mistakes_are_shown_in_place() {
    // The cases are built as a crate inside the target folder, and paths start from there.
    let copy = concat!(env!("CARGO_TARGET_TMPDIR"), "/typo.asl.json");
    fs::write(copy, include_str!("ui/typo.asl.json")).unwrap();
    let copy = concat!(env!("CARGO_TARGET_TMPDIR"), "/mistakes.asl.json");
    fs::write(copy, include_str!("ui/mistakes.asl.json")).unwrap();
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
