//! Reading a workload's input and writing its output.

use crate::Result;
use crate::shop::{Batch, Counter, Export, Order, Priced, Report, Summary};

/// A workload's input. The methods are compiled once, here, so that every implementation on the same
/// types runs the same code of `serde_json`. Separate copies are inlined differently, and differ by 5%.
pub trait Input: Sized + 'static {
    /// What the workload gives for it.
    type Output: 'static;

    /// Parses JSON.
    fn read(text: &str) -> Result<Self>;

    /// Writes JSON.
    fn write(output: &Self::Output) -> Result<String>;
}

macro_rules! inputs {
    ($($input:ty => $output:ty),*) => {$(
        impl $crate::Input for $input {
            type Output = $output;

            #[inline(never)]
            fn read(text: &str) -> Result<Self> {
                Ok(serde_json::from_str(text)?)
            }

            #[inline(never)]
            fn write(output: &$output) -> Result<String> {
                Ok(serde_json::to_string(output)?)
            }
        }
    )*};
}
pub(crate) use inputs;

inputs!(Order => Summary, Counter => Counter, Batch => Vec<Priced>, Export => Report);
inputs!(serde_json::Value => serde_json::Value);
