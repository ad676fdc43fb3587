//! The names that Step Functions gives to services, actions and members.
//!
//! Those of `aws-sdk:` calls are the names in AWS's SDK for Java.

/// The two kinds of service integration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    /// `arn:aws:states:::aws-sdk:SERVICE:action`
    Sdk,
    /// `arn:aws:states:::SERVICE:action`
    Optimized,
}

impl Family {
    /// What a Task calls the member that the model calls `name`.
    pub fn member_name(self, name: &str) -> String {
        match (self, name) {
            (Self::Optimized, _) => raise_first(name),
            // These are reserved in Java.
            (Self::Sdk, "NULL") => "Nul".to_owned(),
            (Self::Sdk, "Equals" | "equals") => "EqualsValue".to_owned(),
            (Self::Sdk, _) => {
                let capitals = name.bytes().take_while(u8::is_ascii_uppercase).count();
                let starts_word = name[capitals..].starts_with(|it: char| it.is_ascii_lowercase());
                let (run, rest) = name.split_at(capitals.saturating_sub(starts_word.into()));
                raise_first(&(run.to_ascii_lowercase() + rest))
            }
        }
    }

    /// Whether `key` in a Task's parameters stands for the member that the model calls `name`.
    ///
    /// The attribute values of `DynamoDB` are accepted in both spellings, such as `BOOL` and `Bool`.
    pub fn accepts(self, name: &str, key: &str) -> bool {
        if matches!(name, "BOOL" | "BS" | "NS" | "NULL" | "SS") {
            return key == name || key == Self::Sdk.member_name(name);
        }
        // Recasing allocates, and most names differ by more than their case.
        let may_match = key.eq_ignore_ascii_case(name) || key == "EqualsValue";
        may_match && key == self.member_name(name)
    }
}

/// What the errors of the service with this `serviceId` start with.
pub(crate) fn error_prefix(service_id: &str) -> String {
    // The only documented prefix that breaks the rule.
    if service_id == "MemoryDB" {
        return service_id.to_owned();
    }
    let prefix = pascal_case(service_id);
    let name = prefix.strip_prefix("Amazon").unwrap_or(&prefix);
    let name = name.strip_prefix("Aws").unwrap_or(name);
    name.strip_suffix("Service").unwrap_or(name).to_owned()
}

/// Capitalises each word, lowers its rest, and joins them.
fn pascal_case(text: &str) -> String {
    let mut joined = String::new();
    for part in text.split(|it: char| !it.is_ascii_alphanumeric()) {
        for (at, letter) in part.char_indices() {
            joined.push(if starts_word(part.as_bytes(), at) {
                letter.to_ascii_uppercase()
            } else {
                letter.to_ascii_lowercase()
            });
        }
    }
    joined
}

fn starts_word(text: &[u8], at: usize) -> bool {
    let Some(before) = at.checked_sub(1).map(|it| text[it]) else {
        return true;
    };
    match (before, text[at], text.get(at + 1)) {
        // As in `S3Tables`, `DynamoDB`, `XRay` and `SESv2`, but not `IoT`.
        (b'0'..=b'9', b'A'..=b'Z' | b'a'..=b'z', _)
        | (b'a'..=b'z', b'A'..=b'Z', Some(_))
        | (b'A'..=b'Z', b'v', Some(b'0'..=b'9')) => true,
        (b'A'..=b'Z', b'A'..=b'Z', Some(b'a'..=b'z')) => !starts_word(text, at + 1),
        _ => false,
    }
}

/// The name of an error's shape as it follows the prefix: `NoSuchKeyException` for `NoSuchKey`.
pub(crate) fn exception(family: Family, shape: &str) -> String {
    let stem = (shape.strip_suffix("Exception"))
        .or_else(|| shape.strip_suffix("Fault"))
        .unwrap_or(shape);
    match family {
        Family::Sdk => format!("{}Exception", pascal_case(stem)),
        Family::Optimized => format!("{}Exception", raise_first(stem)),
    }
}

pub(crate) fn raise_first(name: &str) -> String {
    let mut name = name.to_owned();
    if let Some(first) = name.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    name
}

pub(crate) fn lower_first(name: &str) -> String {
    let mut name = name.to_owned();
    if let Some(first) = name.get_mut(..1) {
        first.make_ascii_lowercase();
    }
    name
}
