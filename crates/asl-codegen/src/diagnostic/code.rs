//! The table of every diagnostic.

use crate::dialect::Dialect;

/// What becomes of a lint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Allow,
    Warn,
    Deny,
}

/// What a code is when the user says nothing about it.
enum Class {
    /// Cannot be allowed: no code could be generated.
    Error,
    /// A lint with one level under `spec`, and another under `aws`.
    ByDialect(Level, Level),
    Lint(Level),
}

/// Each row is `Variant "name" class "explanation"`.
macro_rules! codes {
    ($($variant:ident $name:literal $class:ident $(($($level:ident),+))? $explanation:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Code {
            $($variant,)*
        }

        /// In the order of `Code`.
        const TABLE: &[(Code, &str, Class, &str)] =
            &[$((Code::$variant, $name, Class::$class$(($(Level::$level),+))?, $explanation),)*];
    };
}

codes! {
    Syntax "syntax" Error
    "The file is not JSON or YAML 1.2 in UTF-8 (or in UTF-16 with a byte-order mark). JSON is read strictly, as AWS reads it: no comments, trailing commas or single quotes. A file that opens with `{` is JSON, unless it is named `.yaml` or `.yml`."

    NotADefinition "not-a-definition" Error
    "No definition can be taken from the file. It is a deployment template without a state machine, or one whose definition is in S3 or in a file that cannot be read; or it is for another tool to render first, as Jinja and Terraform templates are."

    LimitExceeded "limit-exceeded" Error
    "The definition is larger, or nests deeper, than the compiler accepts. The message gives the limit."

    DuplicateKey "duplicate-key" Error
    "An object has the same key twice. In a payload template, `x` and `x.$` are the same key."

    UnfilledPlaceholder "unfilled-placeholder" Error
    "A `${Key}` stands where its value is needed at compile time. Give it one with `substitute`. A placeholder may stay unfilled only in a `Resource`, a `FunctionName`, a `Cause` or a string literal."

    UnknownField "unknown-field" Error
    "The object does not take this field. Names are case-sensitive, and each type of state has its own fields."

    WrongQueryLanguage "wrong-query-language" Error
    "The field belongs to the other query language. A state uses its own `QueryLanguage`, else the machine's, and never that of a Map or Parallel around it. A JSONata machine cannot hold a JSONPath state."

    MissingField "missing-field" Error
    "A required field is absent."

    ConflictingFields "conflicting-fields" Error
    "Two fields exclude each other, as do `Next` and `End`, or a field and its `...Path` twin. Keep one."

    WrongType "wrong-type" Error
    "The field holds the wrong kind of JSON value."

    InvalidValue "invalid-value" Error
    "The value has the right type but is not one that the field takes: a number out of range, an empty list, a bad timestamp or an unknown keyword."

    UnknownState "unknown-state" Error
    "`StartAt`, `Next` or `Default` names no state of the same `States` object. A transition cannot enter or leave a Parallel branch or a Map body."

    DuplicateName "duplicate-name" Error
    "State names, and Map labels, are unique over the whole definition, branches and Map bodies included."

    InvalidName "invalid-name" Error
    "A state name has 1 to 128 characters. A Map label has no white space and little punctuation. A variable name is a Unicode identifier of at most 80 characters that does not start with `_` and is not `states`."

    NoTerminalState "no-terminal-state" Error
    "Each `States` object needs a state that ends it: a Succeed, a Fail, or one with `\"End\": true`."

    MisplacedWildcard "misplaced-wildcard" Error
    "`States.ALL` matches every error, so it stands alone in its `ErrorEquals`, in the last retrier or catcher."

    InvalidPath "invalid-path" Error
    "The string is not a JSONPath, or not the kind that the field takes. A reference path names one value, so it has no wildcard, slice, list, filter or descent. `ResultPath` takes a reference path into the state's input."

    InvalidIntrinsic "invalid-intrinsic" Error
    "The value of a `.$` field is neither a path nor a well-formed call of one of the 18 intrinsic functions, with the right number of arguments."

    InvalidJsonata "invalid-jsonata" Error
    "The expression is not JSONata 2.0.6, or the string has only one of `{%` and `%}`. An expression fills its whole string, with nothing outside the delimiters."

    UnavailableData "unavailable-data" Error
    "The expression reads something that does not exist there. There is no input document, so `$`, `$$` and bare names give way to `$states.input`. `$states.result` exists in the `Output` and `Assign` of a Task, Parallel or Map, and `$states.errorOutput` in those of a catcher."

    ShadowedVariable "shadowed-variable" Error
    "A state in a branch or a Map body assigns a variable that an enclosing scope also assigns. Inner scopes only read outer variables: pass the value out in the result, or use another name."

    UnreachableState "unreachable-state" ByDialect(Warn, Deny)
    "No chain of transitions leads from `StartAt` to this state. AWS refuses a state that no transition names. It deploys unreachable states that name each other, so those are a warning in both dialects."

    LongStateName "long-state-name" ByDialect(Warn, Deny)
    "The state's name has 81 to 128 characters. Earlier specifications allow that; the current one and AWS do not."

    UnassignedVariable "unassigned-variable" ByDialect(Warn, Deny)
    "A path reads a variable that no visible scope assigns, so it fails when run. AWS refuses such a definition. The body of a distributed Map cannot see the variables outside it."

    MissingRoleArn "missing-role-arn" ByDialect(Warn, Deny)
    "`Credentials` has no `RoleArn`. The specification leaves the contents of `Credentials` open; AWS requires that field."

    UnsupportedInExpress "unsupported-in-express" ByDialect(Warn, Deny)
    "The body of a distributed Map whose `ExecutionType` is EXPRESS has an activity, a `.sync` or `.waitForTaskToken` Task, or a distributed Map. AWS runs those only in Standard executions."

    ZeroInterval "zero-interval" ByDialect(Deny, Allow)
    "A retrier's `IntervalSeconds` is 0. The specification wants a positive number; AWS accepts 0, and retries at once."

    RefusedByAws "refused-by-aws" ByDialect(Allow, Warn)
    "The definition compiles and runs here, but AWS would refuse to deploy it. The message says which part, and the help what to change."

    Nonstandard "nonstandard" Lint(Warn)
    "The specification forbids this value and AWS deploys it, so only the `aws` dialect accepts it. It is most likely a mistake, such as a heartbeat that is no shorter than the timeout. The help says what it does here."

    InvalidRegex "invalid-regex" Lint(Warn)
    "The regular expression in a path's filter is invalid, so the test matches nothing."

    UndefinedVariable "undefined-variable" Lint(Warn)
    "A JSONata expression reads a variable that no visible scope assigns, or a member that `$states` lacks, so its value is always undefined."

    UnknownFunction "unknown-function" Lint(Warn)
    "A JSONata expression calls a function that is neither built in nor bound in the expression, so the call fails when run."

    ReservedErrorName "reserved-error-name" Lint(Warn)
    "Error names that start with `States.` are reserved for the language, and this is none of those that it defines."

    LongLabel "long-label" Lint(Warn)
    "A Map's `Label` has more than the 40 characters that AWS documents as its limit."

    CollidingKeys "colliding-keys" Lint(Warn)
    "Substitution made two keys of one object equal, so only the later one's value is kept."

    DoubleQuotedOperand "double-quoted-operand" Lint(Warn)
    "In the filter of a path, only single quotes delimit a string. Double quotes are part of the text, so the test looks for a value that has them."

    UnevaluatedExpression "unevaluated-expression" Lint(Warn)
    "A string looks like a path, an intrinsic call or a JSONata expression, but stands where it is plain text. In a JSONPath template, only the value of a key that ends in `.$` is evaluated; in a JSONata state, only a string within `{% %}`."

    UnmatchedPath "unmatched-path" Lint(Warn)
    "On every route to this state, the data lacks what the path reads. Either a name is misspelt, or an earlier state replaced the data: a Task, a Parallel, a Map or a catcher does that unless it has a `ResultPath`. It is denied where the member is missing from the result of a built-in Task."

    UnmatchedOnRoute "unmatched-on-route" Lint(Warn)
    "The path matches on some routes to this state, but on the one that the message names the data lacks what it reads, and the state fails. Supply the value on that route too, or test for it with `IsPresent` or `$exists`."

    MismatchedType "mismatched-type" Lint(Warn)
    "A comparison, an intrinsic function, a Map, a `ResultPath` or a field such as `SecondsPath` gets a kind of value that it cannot use. The comparison is then always false, and the others fail."

    HiddenRule "hidden-rule" Lint(Warn)
    "An earlier Choice rule, retrier or catcher matches whenever this one would, so this one has no effect. `States.TaskFailed` matches every error but a timeout, so it belongs after the specific ones."

    EndlessLoop "endless-loop" Lint(Warn)
    "No chain of transitions leads from this loop to a state that ends the run, so only an error or a timeout stops it."

    LambdaOnlyRetrier "lambda-only-retrier" Lint(Allow)
    "The retrier names only errors such as `Lambda.ServiceException`, which come from AWS's infrastructure. A handler in the same process raises none of them unless it is written to, so after a move from AWS nothing is retried."

    UnknownIntegration "unknown-integration" Lint(Warn)
    "The `Resource` names a service or an action that AWS's models lack. An `aws-sdk:` service has the name of its error prefix in lower case, such as `sfn`, and few actions have an optimized integration. In a built-in Task it is denied."

    UnknownParameter "unknown-parameter" Lint(Warn)
    "The call has no parameter of this name. Names start with a capital, and an `aws-sdk:` call lowers the rest of a leading abbreviation, as in `DbInstanceIdentifier`. In a built-in Task it is denied."

    MissingParameter "missing-parameter" Lint(Warn)
    "The call requires a parameter that is absent or `null`. In a built-in Task it is denied."

    MismatchedParameter "mismatched-parameter" Lint(Warn)
    "A parameter gets a kind of value that the call does not take. A number or a Boolean may be given as text, and an object stands for its JSON where a message or the like is wanted. In a built-in Task it is denied."

    UnlistedValue "unlisted-value" Lint(Warn)
    "A parameter takes one of a list of keywords, and this is none of them. The service may have gained it since its model was written."

    ImpossibleError "impossible-error" Lint(Warn)
    "An `ErrorEquals` names an error that the service call cannot raise, so it never matches. Optimized and `aws-sdk:` calls have different prefixes, such as `DynamoDB.` and `DynamoDb.`. It is denied if the name seems meant for a built-in Task's service."

    NotBuiltIn "not-built-in" Lint(Warn)
    "The setting `aws` covers this Task, but its call cannot be built in, so it stays a handler. The message says why. A `fn` line for the Task silences this."

    ImpossibleValue "impossible-value" Lint(Warn)
    "A field whose type is an enum is compared with a string that serde writes for none of its variants, so the two are never equal. It needs your types, so only rustc reports it; in a typed module it is denied."

    UncheckedType "unchecked-type" Lint(Warn)
    "A path or a template leads from a type that derives `Shape` into one that does not, so nothing below that point is checked. It needs your types, so only rustc reports it."

    UntestedOption "untested-option" Lint(Warn)
    "An `Option` feeds something that needs a value, or a path goes through one, and nothing has tested it first, so the state fails when it is `None`. It needs your types, so only rustc reports it."

    IgnoredMember "ignored-member" Lint(Warn)
    "A handler's input or the `Output` has no field for this member, so its value is dropped, and an optional field with nearly that name is left unset. It needs your types, so only rustc reports it; in a typed module it is denied."

    UnknownError "unknown-error" Lint(Warn)
    "An `ErrorEquals` names an error that is no variant of the enum that the handler declares with `#[errors(...)]`, so it never matches. It needs your types, so only rustc reports it; in a typed module it is denied."

    UntypedState "untyped-state" Lint(Allow)
    "A module that is `#[asl(typed)]` has no typed code for this state. An execution that reaches it turns its data into `Value`s, and runs the rest of that machine, branch or iteration on the driver. The result is the same, and the cost is that of a module without the setting."
}

impl Code {
    pub fn all() -> impl Iterator<Item = Self> {
        TABLE.iter().map(|row| row.0)
    }

    /// Takes `unknown-state` and `unknown_state` alike.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.replace('_', "-");
        Self::all().find(|code| code.name() == name)
    }

    pub fn name(self) -> &'static str {
        TABLE[self as usize].1
    }

    pub fn explanation(self) -> &'static str {
        TABLE[self as usize].3
    }

    /// Whether the user can choose its level.
    pub fn is_lint(self) -> bool {
        !matches!(TABLE[self as usize].2, Class::Error)
    }

    /// `None` unless it is a lint.
    pub fn default_level(self, dialect: Dialect) -> Option<Level> {
        match TABLE[self as usize].2 {
            Class::Error => None,
            Class::ByDialect(spec, aws) => Some(match dialect {
                Dialect::Spec => spec,
                Dialect::Aws => aws,
            }),
            Class::Lint(level) => Some(level),
        }
    }
}
