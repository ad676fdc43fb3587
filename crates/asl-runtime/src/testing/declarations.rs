//! The declared types of handlers, for typed mocks and for checking the others.

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};

use super::written;
use crate::definition::Definition;
use crate::shape::Form;
use crate::value::{Error, from_value, to_value};
use crate::{Machine, TaskError, Value};

/// Gives a workflow's module its `mock` functions, and its machine its [`Declarations`].
///
/// A row is a method's index, its name, its argument with the type that is deserialized for that,
/// its output and its errors. The bounds are under `for<'a>`, so that one that does not hold is an
/// error only where the function is called.
#[doc(hidden)]
#[macro_export]
macro_rules! __test_support {
    ([$($child:ty),*] $($index:literal $name:ident($input:ty = [$($borrow:tt)?] $owned:ty) -> $output:ty, $errors:ty;)*) => {
        /// A typed mock for each declared handler.
        pub mod mock {
            use super::*;
            use $crate::testing::__private::{self as kit, WithoutSerde as _};

            $(
                #[doc = ::core::concat!("A mock that answers as `Tasks::", ::core::stringify!($name), "` could.")]
                pub fn $name(
                    mut answer: impl FnMut($input) -> ::core::result::Result<$output, $errors> + Send + 'static,
                ) -> $crate::testing::Mock
                where
                    for<'a> $output: kit::Serialize,
                    for<'a> $errors: kit::IntoTaskError,
                {
                    kit::typed_mock(&DEFINITION, $index, ::core::stringify!($name), move |input| {
                        kit::reply(answer($($borrow)? kit::expect_input(kit::Serde::<$owned>::read(input), input)))
                    })
                }
            )*
        }

        impl $crate::testing::__private::Declarations for Machine {
            #[inline]
            fn signature(machine: &rt::Definition, method: u32) -> Option<$crate::testing::__private::Signature> {
                use $crate::__private::shape::{Declared, DeclaredErrors, Fallback as _};
                use $crate::testing::__private::{Declarations, Serde, Signature, WithoutSerde as _};
                match method {
                    $($index if machine.is(&DEFINITION) => Some(Signature {
                        read_input: |input| Serde::<$owned>::read(input).map(|it| it.map(drop)),
                        read_output: |output| Serde::<$output>::read_static(output).map(|it| it.map(drop)),
                        rewrite_output: |output| Serde::<$output>::rewrite(output),
                        output_forms: Declared::<$output>::BOTH,
                        type_names: [::core::any::type_name::<$owned>(), ::core::any::type_name::<$output>()],
                        errors: DeclaredErrors::<$errors>::NAMES,
                    }),)*
                    _ => None $(.or_else(|| <$child as Declarations>::signature(machine, method)))*,
                }
            }
        }
    };
}

/// A [`Machine`] that knows the declared types of its handlers. Every generated one does.
pub trait Declarations: Machine {
    /// That of a method of `machine`, which is this one or one that it can start.
    fn signature(machine: &Definition, method: u32) -> Option<Signature>;
}

/// What is known of a method's types. A function gives `None` if a type lacks what it takes.
pub struct Signature {
    pub read_input: fn(&Value) -> Option<Result<(), Error>>,
    pub read_output: fn(&Value) -> Option<Result<(), Error>>,
    /// Deserializes and then serializes.
    pub rewrite_output: fn(&Value) -> Option<Value>,
    /// As written and as read.
    pub output_forms: [&'static Form; 2],
    /// Of the input and the output.
    pub type_names: [&'static str; 2],
    pub errors: &'static Form,
}

impl Signature {
    /// Why the handler would not have been called with `input`.
    pub(super) fn check_input(&self, input: &Value) -> Result<(), String> {
        let read = (self.read_input)(input).unwrap_or(Ok(()));
        read.map_err(|error| format!("got {input}, which is no `{}`: {error}", self.type_names[0]))
    }

    /// Why the handler, or else its callback, could not have given `result`.
    pub(super) fn check_result(
        &self,
        result: Result<&Value, &TaskError>,
        is_callback: bool,
    ) -> Result<(), String> {
        let name = self.type_names[1];
        let output = match result {
            Ok(output) => output,
            // A callback can fail with any name.
            Err(_) if is_callback => return Ok(()),
            Err(error) => return self.check_error(error.name().unwrap_or_default()),
        };
        let read = (self.read_output)(output);
        let verdict = if is_callback {
            read.unwrap_or(Ok(())).map_err(|error| error.to_string())
        } else if let (Form::Unknown, None) = (self.output_forms[0], &read) {
            return Err(format!(
                "cannot be checked, as `{name}` derives neither `Shape` nor `Deserialize`"
            ));
        } else {
            self.check_output(output, read)
        };
        verdict.map_err(|why| format!("gave {output}, which is no `{name}`: {why}"))
    }

    fn check_output(&self, output: &Value, read: Option<Result<(), Error>>) -> Result<(), String> {
        let [as_written, as_read] = self.output_forms;
        written::check(as_written, output, "$")?;
        match (read, as_written) {
            // Serde sees more than a form does, such as ranges, where it reads what the type writes.
            (Some(Err(error)), _) if written::check(as_read, output, "$").is_ok() => {
                Err(error.to_string())
            }
            (_, Form::Unknown) => match (self.rewrite_output)(output) {
                Some(rewritten) if rewritten != *output => {
                    Err(format!("that would be written as {rewritten}"))
                }
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }

    /// A name such as `States.Timeout` or `Lambda.Unknown` comes from what runs the handler.
    fn check_error(&self, name: &str) -> Result<(), String> {
        let is_of_platform = ["States.", "Lambda.", "Rust."]
            .iter()
            .any(|it| name.starts_with(it));
        if is_of_platform || written::check(self.errors, &name.into(), "$").is_ok() {
            Ok(())
        } else {
            Err(format!("threw `{name}`, which is not {}", self.errors))
        }
    }
}

/// Where `T` lacks a trait, the inherent function does not apply and that of [`WithoutSerde`] is found.
pub struct Serde<T>(PhantomData<T>);

impl<'v, T: Deserialize<'v>> Serde<T> {
    pub fn read(value: &'v Value) -> Option<Result<T, Error>> {
        Some(from_value(value))
    }
}

impl<T: Deserialize<'static>> Serde<T> {
    /// For an output, which may hold a `&'static str`. Such a type passes for `DeserializeOwned` when
    /// a function is chosen and then fails the borrow check, so it is given a value that is leaked.
    pub fn read_static(value: &Value) -> Option<Result<T, Error>> {
        Self::read(Box::leak(Box::new(value.clone())))
    }
}

impl<T: Serialize + Deserialize<'static>> Serde<T> {
    pub fn rewrite(value: &Value) -> Option<Value> {
        to_value(&Self::read_static(value)?.ok()?).ok()
    }
}

pub trait WithoutSerde<T> {
    fn read(_: &Value) -> Option<Result<T, Error>> {
        None
    }

    fn read_static(_: &Value) -> Option<Result<T, Error>> {
        None
    }

    fn rewrite(_: &Value) -> Option<Value> {
        None
    }
}

impl<T> WithoutSerde<T> for Serde<T> {}
