//! Checks each crate's imports against the order that `ARCHITECTURE.md` draws.

mod imports;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use imports::Imports;

#[test]
fn no_import_runs_up_the_layers() {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let page = fs::read_to_string(top.join("ARCHITECTURE.md")).unwrap();
    let mut orders = orders(&page);
    let mut all = Vec::new();
    for (name, roots) in crate_roots() {
        let order = orders.remove(name.as_str()).unwrap_or_default();
        let faults = faults(&order, &Imports::of(&roots));
        all.extend(faults.iter().map(|fault| format!("{name}: {fault}")));
    }
    all.extend(
        orders
            .keys()
            .map(|name| format!("{name} is drawn, but is no crate")),
    );
    assert!(
        all.is_empty(),
        "see `Layers` in ARCHITECTURE.md:\n{}",
        all.join("\n")
    );
}

#[test]
fn each_way_of_importing_upwards_is_found() {
    let check = |order: &str, low: &str| {
        let folder = tempfile::tempdir().unwrap();
        let root = "mod high; mod low; pub use high::{Thing as Alias}; fn helper() {}";
        fs::create_dir(folder.path().join("low")).unwrap();
        for (file, text) in [
            ("lib.rs", root),
            ("high.rs", "use crate::low;"),
            ("low/inner.rs", low),
        ] {
            fs::write(folder.path().join(file), text).unwrap();
        }
        faults(order, &Imports::of(&[folder.path().join("lib.rs")]))
    };
    for upwards in [
        "use crate::high::Thing;",
        "use crate::{low::a, high::{b, c}};",
        "use crate::Alias;",
        "fn f() { g(super::super::high::h()) }",
        "mod deeper { use super::super::super::high; }",
    ] {
        let faults = check("high > low", upwards);
        assert_eq!(
            faults,
            ["low/inner.rs imports `high`, which is not below `low`"],
            "{upwards}"
        );
    }
    for harmless in [
        "// crate::high\nuse super::high;",
        "#[cfg(test)] mod tests { use crate::high; }",
        "fn f() { quote!(crate::high) }",
    ] {
        assert_eq!(check("high > low", harmless), [""; 0], "{harmless}");
    }
    assert_eq!(
        check("high low", ""),
        ["high.rs imports `low`, which is not below `high`"]
    );
    assert_eq!(
        check("high > low", "use crate::helper;"),
        ["low/inner.rs imports `lib`, which is not below `low`"]
    );
    assert_eq!(
        check("high > gone", ""),
        ["`low` is not drawn", "`gone` is drawn, but is no module"]
    );
}

/// The drawing under the heading `Layers`. Each crate's name ends in a colon, and its order follows.
fn orders(page: &str) -> BTreeMap<&str, String> {
    let section = page.split("## Layers").nth(1).expect("the heading");
    let drawing = section.split("```").nth(1).expect("the drawing");
    let mut orders = Vec::new();
    for word in drawing.trim_start_matches("text").split_whitespace() {
        match (word.strip_suffix(':'), orders.last_mut()) {
            (Some(name), _) => orders.push((name, String::new())),
            (None, Some((_, order))) => *order = format!("{order} {word}"),
            (None, None) => panic!("the drawing must start with a crate's name"),
        }
    }
    orders.into_iter().collect()
}

/// `order` has layers from the top down, with `>` between them. A root that is not drawn is on top.
fn faults(order: &str, imports: &Imports) -> Vec<String> {
    let layers = (1..).zip(order.split('>'));
    let mut depths: BTreeMap<&str, usize> = layers
        .flat_map(|(depth, layer)| layer.split_whitespace().map(move |module| (module, depth)))
        .collect();
    let is_known = |name: &&str| imports.modules.contains(*name) || imports.roots.contains(*name);
    let undrawn = imports
        .modules
        .iter()
        .filter(|it| !depths.contains_key(it.as_str()));
    let mut faults: Vec<_> = undrawn.map(|it| format!("`{it}` is not drawn")).collect();
    let unknown = depths.keys().copied().filter(|name| !is_known(name));
    faults.extend(unknown.map(|it| format!("`{it}` is drawn, but is no module")));
    for root in &imports.roots {
        depths.entry(root).or_insert(0);
    }
    for (from, to, file) in &imports.edges {
        if let (Some(upper), Some(lower)) = (depths.get(from.as_str()), depths.get(to.as_str()))
            && upper >= lower
        {
            faults.push(format!(
                "{file} imports `{to}`, which is not below `{from}`"
            ));
        }
    }
    faults
}

/// Each package's name, with the root files of its library and its programs.
fn crate_roots() -> Vec<(String, Vec<std::path::PathBuf>)> {
    let arguments = ["metadata", "--no-deps", "--offline", "--format-version=1"];
    let output = Command::new(env!("CARGO"))
        .args(arguments)
        .output()
        .unwrap();
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let packages = metadata["packages"].as_array().unwrap().iter();
    packages
        .map(|package| {
            let targets = package["targets"].as_array().unwrap().iter();
            let roots = targets
                .filter(|target| {
                    matches!(
                        target["kind"][0].as_str(),
                        Some("lib" | "proc-macro" | "bin")
                    )
                })
                .map(|target| target["src_path"].as_str().unwrap().into());
            (
                package["name"].as_str().unwrap().to_owned(),
                roots.collect(),
            )
        })
        .collect()
}
