//! Why a command did not succeed.

pub enum Failure {
    /// A definition has errors, which have been shown.
    Invalid,
    /// A store would not do what it was asked.
    Refused(String),
    /// The arguments, or the files that they name, cannot be used.
    Misuse(String),
}
