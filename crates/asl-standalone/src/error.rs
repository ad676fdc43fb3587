//! What can keep a program from its job.

/// A message for the program's user.
pub type Error = Box<dyn std::error::Error + Send + Sync>;
