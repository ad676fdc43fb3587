//! Intrinsic calls.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    asl_fuzz::compile_pass(serde_json::json!({"Parameters": {"a.$": text}}));
});
