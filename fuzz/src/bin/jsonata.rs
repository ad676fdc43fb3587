//! JSONata expressions.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    asl_fuzz::compile_pass(
        serde_json::json!({"QueryLanguage": "JSONata", "Assign": {"v": 1}, "Output": format!("{{%{text}%}}")}),
    );
});
