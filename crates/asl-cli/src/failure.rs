//! Why a command did not succeed.

pub enum Failure {
    /// A definition has errors, which have been shown.
    Invalid,
    /// The arguments, or the files that they name, cannot be used.
    Misuse(String),
}
