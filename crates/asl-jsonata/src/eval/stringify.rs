//! Building strings, and casting to them.

use asl_value::__private::{NumberRepr, ValueInternals};
use asl_value::{Number, Value};
use ecow::EcoString;

use super::item::{Extent, ItemView};
use super::{Error, Evaluation, Item, Result, number};

impl<'a> Evaluation<'a> {
    /// What `$string` gives, or nothing for undefined.
    pub(crate) fn stringify(&self, item: &Item<'a>, is_indented: bool) -> Result<EcoString> {
        let mut out = EcoString::new();
        match item.view() {
            ItemView::Undefined | ItemView::Function => {}
            ItemView::String(text) => self.write(&mut out, text)?,
            ItemView::Number(value) if number::is_finite(value) => out = self.number_text(value),
            ItemView::Number(_) => {
                return Err(Error::bad_value(
                    "D3001",
                    "a number must be finite to be a string",
                    item,
                ));
            }
            _ => self.write_json(&mut out, item, is_indented.then_some(0))?,
        }
        Ok(out)
    }

    pub(crate) fn write(&self, out: &mut EcoString, text: &str) -> Result<()> {
        Extent {
            size: out.len() + text.len(),
            depth: 0,
        }
        .check()?;
        self.allocate(text.len())?;
        out.push_str(text);
        Ok(())
    }

    /// A copy of `text`.
    pub(crate) fn string(&self, text: &str) -> Result<Item<'a>> {
        self.allocate_text(text.len())?;
        Ok(Item::String(text.into()))
    }

    /// `level` is that of the indentation, if there is any.
    fn write_json(&self, out: &mut EcoString, item: &Item<'a>, level: Option<usize>) -> Result<()> {
        self.spend(1)?;
        match item.view() {
            ItemView::Bool(value) => self.write(out, if value { "true" } else { "false" }),
            ItemView::Number(value) if !number::usable(value)?.as_f64().is_nan() => {
                self.write(out, &self.number_text(value))
            }
            ItemView::Undefined | ItemView::Null | ItemView::Number(_) => self.write(out, "null"),
            ItemView::String(text) => self.write_quoted(out, text),
            ItemView::Function => self.write_quoted(out, ""),
            ItemView::Array(items) => self.write_container(
                out,
                ["[", "]"],
                &mut items.iter().map(|item| (None, item)),
                level,
            ),
            ItemView::Object(members) => {
                let members = &mut members.iter().map(|(key, value)| (Some(key), value));
                self.write_container(out, ["{", "}"], members, level)
            }
        }
    }

    fn write_container(
        &self,
        out: &mut EcoString,
        [open, close]: [&str; 2],
        parts: &mut dyn Iterator<Item = (Option<&EcoString>, Item<'a>)>,
        level: Option<usize>,
    ) -> Result<()> {
        let inner = level.map(|level| level + 1);
        let mut is_empty = true;
        self.write(out, open)?;
        for (key, value) in parts {
            self.write(out, if is_empty { "" } else { "," })?;
            is_empty = false;
            self.new_line(out, inner)?;
            if let Some(key) = key {
                self.write_quoted(out, key)?;
                self.write(out, if level.is_some() { ": " } else { ":" })?;
            }
            self.write_json(out, &value, inner)?;
        }
        self.new_line(out, level.filter(|_| !is_empty))?;
        self.write(out, close)
    }

    /// AWS does not round a whole number to 15 digits.
    fn number_text(&self, number: Number) -> EcoString {
        match NumberRepr::of(number) {
            NumberRepr::Float(value)
                if (1e15..1e21).contains(&value.abs())
                    && value.fract() == 0.0
                    && self.host.follows_aws() =>
            {
                ecow::eco_format!("{value}")
            }
            _ => number::to_text(number),
        }
    }

    fn write_quoted(&self, out: &mut EcoString, text: &str) -> Result<()> {
        let value = Value::from(text);
        self.allocate_text(value.json_len())?;
        self.write(out, &value.to_json())
    }

    fn new_line(&self, out: &mut EcoString, level: Option<usize>) -> Result<()> {
        level.map_or(Ok(()), |level| {
            self.write(out, &format!("\n{}", "  ".repeat(level)))
        })
    }
}
