//! Makes the code in the README and the manual run as doctests.

macro_rules! pages {
    ($($module:ident: $file:literal,)*) => {$(
        #[doc = include_str!(concat!("../../", $file))]
        mod $module {}
    )*};
}

pages! {
    readme: "README.md",
    callbacks_and_children: "docs/callbacks-and-children.md",
    command_line: "docs/command-line.md",
    diagnostics: "docs/diagnostics.md",
    distributed_map: "docs/distributed-map.md",
    handlers: "docs/handlers.md",
    jsonata: "docs/jsonata.md",
    limits: "docs/limits.md",
    macro_and_build_script: "docs/macro-and-build-script.md",
    observing: "docs/observing.md",
    shapes: "docs/shapes.md",
    testing: "docs/testing.md",
    typed: "docs/typed.md",
    values: "docs/values.md",
}
