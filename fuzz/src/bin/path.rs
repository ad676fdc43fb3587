//! Paths, for reading and for writing.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    asl_fuzz::compile_pass(serde_json::json!({"InputPath": text}));
    asl_fuzz::compile_pass(serde_json::json!({"ResultPath": text}));
});
