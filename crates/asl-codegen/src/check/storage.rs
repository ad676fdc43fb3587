//! A Map's `ItemReader` and `ResultWriter`.

use super::Checker;
use super::fields::{Field, Fields};
use crate::ir::{Expr, ExprKind, Reader, Transformation, Writer};

const CALL: &[&str] = &["Resource", "Parameters", "Arguments"];
const MAX_ITEMS: u32 = 100_000_000;

/// The fields of `ReaderConfig` that take one of a few words.
const READER_KEYWORDS: [(&str, &[&str]); 5] = [
    (
        "InputType",
        &["JSON", "JSONL", "CSV", "MANIFEST", "PARQUET"],
    ),
    ("CSVHeaderLocation", &["FIRST_ROW", "GIVEN"]),
    (
        "CSVDelimiter",
        &["COMMA", "PIPE", "SEMICOLON", "SPACE", "TAB"],
    ),
    ("Transformation", &["NONE", "LOAD_AND_FLATTEN"]),
    ("ManifestType", &["ATHENA_DATA", "S3_INVENTORY"]),
];

impl Checker<'_, '_> {
    pub(super) fn reader(&mut self, field: Field) -> Option<Reader> {
        let fields = self.fields(field, "`ItemReader`", &[CALL, &["ReaderConfig"]])?;
        let parameters = self.parameters(&fields);
        let others = &["MaxItems", "MaxItemsPath", "CSVHeaders", "ItemsPointer"];
        let allowed = [&READER_KEYWORDS.map(|(name, _)| name)[..], others];
        let config = fields
            .get("ReaderConfig")
            .and_then(|it| self.fields(it, "`ReaderConfig`", &allowed));
        let max_items = config
            .as_ref()
            .and_then(|it| self.integer_or_path(it, "MaxItems", 0..=MAX_ITEMS));
        let config = Expr {
            span: config.as_ref().map_or(field.key, |it| it.span),
            kind: ExprKind::Object(config.map(|it| self.reader_config(&it)).unwrap_or_default()),
        };
        let resource = self.required(&fields, "Resource")?;
        Some(Reader {
            resource: self.resource(resource)?.value.clone(),
            parameters,
            max_items,
            config,
        })
    }

    pub(super) fn writer(&mut self, field: Field) -> Option<Writer> {
        let fields = self.fields(field, "`ResultWriter`", &[CALL, &["WriterConfig"]])?;
        let parameters = self.parameters(&fields);
        match (fields.get("Resource"), &parameters) {
            (Some(resource), Some(_)) => drop(self.resource(resource)),
            (Some(_), None) => {
                self.missing(&fields, "`Parameters` or `Arguments`, with the `Bucket`");
            }
            (None, Some(_)) => self.missing(&fields, "`Resource`"),
            (None, None) if fields.get("WriterConfig").is_none() => {
                // AWS deploys an empty writer, which has nothing to do.
                if !self.follows_aws() {
                    self.missing(&fields, "`Resource` or `WriterConfig`");
                }
                return None;
            }
            (None, None) => {}
        }
        let allowed: [&[&str]; 1] = [&["Transformation", "OutputType"]];
        let config = fields
            .get("WriterConfig")
            .and_then(|it| self.fields(it, "`WriterConfig`", &allowed));
        let mut keyword = |name, words| self.keyword(config.as_ref()?.get(name)?, words);
        let transformation = match keyword("Transformation", &["NONE", "COMPACT", "FLATTEN"]) {
            Some("NONE") => Transformation::None,
            Some("FLATTEN") => Transformation::Flatten,
            None if parameters.is_some() => Transformation::None,
            _ => Transformation::Compact,
        };
        Some(Writer {
            json_lines: keyword("OutputType", &["JSON", "JSONL"]) == Some("JSONL"),
            parameters,
            transformation,
        })
    }

    fn reader_config(&mut self, config: &Fields) -> Vec<(String, Expr)> {
        let has = |name, word| {
            config
                .get(name)
                .and_then(|it| it.node.as_text())
                .is_some_and(|it| it.value == word)
        };
        if has("CSVHeaderLocation", "GIVEN") && config.get("CSVHeaders").is_none() {
            self.missing(config, "`CSVHeaders` when `CSVHeaderLocation` is GIVEN");
        }
        if has("ManifestType", "S3_INVENTORY") {
            self.one_of(config, &["ManifestType", "InputType"]);
        } else if has("Transformation", "LOAD_AND_FLATTEN") && config.get("InputType").is_none() {
            self.missing(
                config,
                "`InputType` when `Transformation` is LOAD_AND_FLATTEN",
            );
        }
        if has("InputType", "CSV") {
            if config.get("CSVHeaderLocation").is_none() {
                self.refused_by_aws(
                    config.span,
                    "a CSV reader without `CSVHeaderLocation`",
                    "set it to FIRST_ROW or GIVEN",
                );
            }
        // The files that a manifest lists may be CSV.
        } else if !has("InputType", "MANIFEST") && !has("ManifestType", "S3_INVENTORY") {
            for field in config.iter().filter(|it| it.name.starts_with("CSV")) {
                let what = format!("`{}` where `InputType` is not CSV", field.name);
                self.refused_by_aws(field.key, &what, "remove it");
            }
        }
        let options = config.iter().filter_map(|field| {
            self.reader_option(field)?;
            Some((field.name.to_owned(), self.constant(field)))
        });
        options.collect()
    }

    /// Gives `Some` for a valid field that belongs in `Reader::config`.
    fn reader_option(&mut self, field: Field) -> Option<()> {
        match field.name {
            "CSVHeaders" => {
                let headers = self.non_empty_array(field)?.iter();
                let faults = headers.filter(|it| self.string(field.part(it)).is_none());
                (faults.count() == 0).then_some(())
            }
            "ItemsPointer" => match self.string(field)?.value.chars().next() {
                None | Some('/') => Some(()),
                Some(_) => self.invalid(field, "must be a JSON Pointer, which starts with `/`"),
            },
            name => {
                let (_, words) = READER_KEYWORDS.iter().find(|it| it.0 == name)?;
                self.keyword(field, words).map(drop)
            }
        }
    }
}
