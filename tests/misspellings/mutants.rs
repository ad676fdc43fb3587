//! The order definitions, and each with one name misspelt.

const DEFINITIONS: [(&str, &str); 2] = [
    (
        "jsonpath",
        include_str!("../../examples/workflows/order.asl.json"),
    ),
    (
        "jsonata",
        include_str!("../../examples/workflows/order_jsonata.asl.json"),
    ),
];

/// Added to a name. It is too long for the compiler to see the likeness.
pub const TYPO: &str = "Mistyped";

/// The name and the text of each. The names of the originals end in `_original`.
pub fn mutants() -> Vec<(String, String)> {
    let mut mutants = Vec::new();
    for (language, text) in DEFINITIONS {
        mutants.push((format!("{language}_original"), text.to_owned()));
        for end in ends_of_names(text) {
            let misspelt = [&text[..end], TYPO, &text[end..]].concat();
            mutants.push((format!("{language}_at_{end}"), misspelt));
        }
    }
    mutants
}

/// Where each variable and each member of each path ends, going by the text alone. A `ResultPath`
/// writes rather than reads.
fn ends_of_names(text: &str) -> Vec<usize> {
    let mut ends = Vec::new();
    for (start, _) in text.match_indices('$') {
        if text[..start].ends_with(r#""ResultPath": ""#) {
            continue;
        }
        let mut path = text[start + 1..].split(|it: char| !it.is_alphanumeric() && it != '.');
        let mut end = start;
        for name in path.next().unwrap_or_default().split('.') {
            end += 1 + name.len();
            ends.extend((!name.is_empty()).then_some(end));
        }
    }
    ends
}
