//! Whole definitions, as JSON or as YAML.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    use asl_codegen::__private::Format;

    asl_fuzz::compile(
        text,
        if text.starts_with('{') {
            Format::Json
        } else {
            Format::Yaml
        },
    );
});
