//! What the fuzz targets share.

use asl_codegen::__private::{Format, Interface, Options, Source, generate};

/// Compiles a definition, which must give either diagnostics that render or Rust that parses.
pub fn compile(text: &str, format: Format) {
    let source = Source::new("fuzz", text, format);
    let generated = generate(
        &source,
        &Options::default(),
        &Interface::named(syn::parse_quote!(fuzz)),
    );
    assert_eq!(generated.errors, [""; 0]);
    for diagnostic in &generated.diagnostics {
        diagnostic.render(&source, false);
    }
}

/// Compiles a machine of one Pass state with these other fields.
pub fn compile_pass(mut state: serde_json::Value) {
    state["Type"] = "Pass".into();
    state["End"] = true.into();
    compile(
        &serde_json::json!({"StartAt": "A", "States": {"A": state}}).to_string(),
        Format::Json,
    );
}
