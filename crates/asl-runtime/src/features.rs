//! Macros with which generated code requires a feature, since a procedural macro cannot see them.

macro_rules! requirement {
    ($feature:literal, $name:ident, $message:literal) => {
        #[cfg(feature = $feature)]
        #[doc(hidden)]
        #[macro_export]
        macro_rules! $name {
            () => {};
        }

        #[cfg(not(feature = $feature))]
        #[doc(hidden)]
        #[macro_export]
        macro_rules! $name {
            () => {
                ::core::compile_error!($message);
            };
        }
    };
}

requirement!(
    "hashes",
    __require_hashes,
    "`States.Hash` needs asl-runtime's feature `hashes`"
);
requirement!(
    "jsonata",
    __require_jsonata,
    "JSONata needs asl-runtime's feature `jsonata`"
);
requirement!(
    "regex",
    __require_regex,
    "`=~` in a path needs asl-runtime's feature `regex`"
);
requirement!(
    "object-store",
    __require_object_store,
    "`ItemReader` and `ResultWriter` need asl-runtime's feature `object-store`"
);
requirement!(
    "parquet",
    __require_parquet,
    "reading Parquet needs asl-runtime's feature `parquet`"
);

/// Without the test kit, a workflow's module has no typed mocks.
#[cfg(not(feature = "testing"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __test_support {
    ($($declarations:tt)*) => {};
}
