//! The JSON reader of `Value`, against `serde_json`.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let ours = text.parse::<asl_runtime::Value>();
    if let Ok(value) = &ours {
        assert_eq!(value.json_len(), value.to_string().len());
    }
    match serde_json::from_str::<serde_json::Value>(text) {
        Ok(theirs) => assert_eq!(ours.unwrap(), theirs),
        // `Value` skips a byte-order mark, and nests deeper.
        Err(_) => assert!(ours.is_err() || text.starts_with('\u{feff}') || text.len() > 255),
    }
});
