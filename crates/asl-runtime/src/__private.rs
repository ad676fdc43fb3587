//! What generated code calls and, in `engine`, what the sibling crates call. Not a stable API.

// The static table of states, and the types in the signatures of state functions.
pub use crate::definition::{
    Amount, Batcher, Catcher, Cx, Definition, Eval, Field, Kind, Map, Next, Pattern, Reader,
    Retrier, Service, State, Target, Task, Transformation, Until, Wait, Work, Writer,
};
pub use crate::dialect::Dialect;
pub use crate::failure::Failure;

// Paths, payload templates, Choice rules and expressions.
pub use crate::__constant as constant;
#[cfg(feature = "regex")]
pub use crate::eval::Regex;
pub use crate::eval::{
    Constant, Lookup, Matches, PathStep, Site, array, choice, compare_loosely, intrinsic, key,
    object, text,
};
#[cfg(feature = "jsonata")]
pub use asl_jsonata as jsonata;
pub use asl_primitives::entropy::Entropy;
pub use std::cmp::Ordering;

// Calling the methods of `Tasks`.
pub use crate::handler::{
    Dispatch, Spawnable, argument, belongs_to, borrowing_argument, deferred, fits, method,
    no_method, result, without_data,
};
pub use crate::workflow::{NoSettings, Texts};

// Tasks that are built in, or left to the fallback handler.
pub use crate::handler::{BuiltIn, aws, call_provided, machine_arn};
pub use crate::sync::BoxFuture;
pub use crate::workflow::with_aws;

// What the built-in integrations know about an attempt.
pub use crate::handler::{attempt_key, callbacks, durable_attempt};

/// What the code of a module that is `#[asl(typed)]` names.
pub mod typed {
    pub use std::ops::ControlFlow;

    pub use asl_value::projection::{Keep, Lent, Part, Slot, Target, Unprojected};

    pub use crate::__launch_with as launch_with;
    pub use crate::typed::{
        Caller, Cursor, END, Ended, Handlers, Iteration, Operands, Perform, Scope, Step, Stop,
        Suspend, Thread, Timed, array_length, compare_numbers, compare_strings, lambda_envelope,
        math_add,
    };
    #[cfg(feature = "jsonata")]
    pub use crate::typed::{Names, Scalar, count};
    pub use crate::workflow::steps::steps;
    pub use crate::workflow::typed::{Top, run, spawn};
}

/// What the projections of `derive(Shape)` name. The prelude's items may be hidden where those stand.
pub mod projection {
    pub use std::option::Option::{self, None, Some};
    pub use std::primitive::{bool, str, u8};

    pub use asl_value::projection::{Build, Part, Project, Reader, Serialized, Writer};
}

/// The forms of types, and assertions about them.
pub mod shape {
    pub use crate::error_names::{Cause, CauseOfDisplay, CauseOfError, DeclaredErrors, NoCause};
    pub use crate::shape::{
        Check, Declared, Depth, Described, Fallback, Field, Findings, Form, Hint, IfChecked, Inner,
        Key, Label, Lint, Object, Opaque, Parsed, Read, Selects, Shape, Silent, Step, Tested,
        can_be, fits, needs_borrowing_deserialize, needs_deserialize, needs_serialize, only_if,
        reads, run, select, warnings,
    };
}

/// What a durable engine needs to be a host of the driver.
pub mod engine {
    pub use asl_primitives::entropy::uuid;
    pub use asl_value::__private::{ValueInternals, parse_record};

    pub use crate::arn::Location;
    pub use crate::budget::{BYTES_PER_UNIT, Budget};
    pub use crate::callbacks::{Answer, TokenSink, attach};
    pub use crate::child::{Child, name_taken};
    pub use crate::definition::{Context, Environment};
    pub use crate::driver::{
        Call, Checkpoint, Checkpoints, Chunking, Driver, Groups, Host, Progress, Request, Setup,
        Snapshot, is_in_map_run,
    };
    pub use crate::error::ended;
    pub use crate::execution::{Cancellation, DurableAttempt, ReplayTrace, Traced, unguessable};
    pub use crate::history::event_cost;
    pub use crate::history::json::{EventParts, details_key, event_position, is_payload};
    pub use crate::position::Position;
    pub use crate::sync::BoxFuture;
    pub use crate::workflow::launch::{from_input, to_output};
    pub use crate::workflow::{CallingExecution, ErasedWorkflow, location_of};
}
