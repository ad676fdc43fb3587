//! The text in which the models are stored, which `refresh.py` describes.

/// A name and its traits, such as `Bucket shape=31 required location=uri`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Field(&'static str);

/// The fields of a line.
pub(crate) fn fields(line: &'static str) -> impl Iterator<Item = Field> {
    line.split('\t').map(Field)
}

/// The first field of a line, which describes the line's subject.
pub(crate) fn head(line: &'static str) -> Field {
    Field(line.split_once('\t').map_or(line, |it| it.0))
}

impl Field {
    pub fn text(self) -> &'static str {
        self.0
    }

    pub fn name(self) -> &'static str {
        self.0.split_once(' ').map_or(self.0, |it| it.0)
    }

    /// The value of a trait, which is empty if the trait is only a key.
    pub fn get(self, key: &str) -> Option<&'static str> {
        self.0.split(' ').skip(1).find_map(|word| {
            let rest = word.strip_prefix(key)?;
            rest.strip_prefix('=').or(rest.is_empty().then_some(rest))
        })
    }

    pub fn has(self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn number<T: std::str::FromStr>(self, key: &str) -> Option<T> {
        self.get(key)?.parse().ok()
    }

    /// The items of a trait whose value has commas between them.
    pub fn list(self, key: &str) -> impl Iterator<Item = &'static str> + use<> {
        self.get(key).into_iter().flat_map(|it| it.split(','))
    }
}
