//! The code generated for the examples' workflows is checked in, so that a review shows what a
//! change to the compiler does to it. `UPDATE_EXPECT=1 cargo test --test generated` rewrites it.

use std::path::Path;

use asl_codegen::__private::{Options, Source, declared_in, generate};
use expect_test::expect_file;

const SHOP: &str = "type Input = Order;
    type Output = Summary;
    fn charge(Payment) -> Receipt;
    fn reserve(Item) -> Reservation;
    fn ship(Shipment) -> Parcel;";

#[track_caller]
fn check(workflow: &str, declarations: &str, expected: &str) {
    let name = format!("workflows/{workflow}.asl.json");
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
    let source = Source::read(examples.join(&name), name).unwrap();
    let declared = declared_in(declarations, Options::default()).unwrap();
    let generated = generate(&source, &declared.options, &declared.interface);
    expect_file![format!("expected/{expected}.rs")].assert_eq(&generated.rust.unwrap());
}

#[test]
fn jsonpath() {
    check("order", &format!("pub mod order; {SHOP}"), "order");
}

#[test]
fn jsonata() {
    let declarations = format!("pub mod order_jsonata; {SHOP}");
    check("order_jsonata", &declarations, "order_jsonata");
}

#[test]
fn callback() {
    check("expense", "pub mod expense;", "expense");
}

#[test]
fn typed() {
    let declarations = format!("#[asl(typed)] pub mod order; {SHOP}");
    check("order", &declarations, "order_typed");
}

#[test]
fn the_manual_quotes_the_typed_code() {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/typed.md");
    let page = std::fs::read_to_string(page).unwrap();
    // The manual's lines are longer, and so have fewer trailing commas.
    let squeeze = |code: &str| code.replace(|it: char| it.is_whitespace() || it == ',', "");
    let generated = squeeze(include_str!("expected/order_typed.rs"));
    let quotes = page.split("```rust,ignore").skip(1);
    let quotes: Vec<_> = quotes.filter_map(|it| it.split("```").next()).collect();
    assert!(!quotes.is_empty());
    for quote in quotes {
        assert!(generated.contains(&squeeze(quote)), "{quote}");
    }
}
