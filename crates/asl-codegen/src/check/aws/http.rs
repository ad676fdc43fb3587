//! The parameters that no model has: those of `http:invoke`, `apigateway:invoke` and
//! `bedrock:invokeModel`'s places in S3.

/// A member that is described here rather than by a model.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub name: &'static str,
    pub is_required: bool,
    pub form: Form,
}

#[derive(Clone, Copy)]
pub(super) enum Form {
    Any,
    Bool,
    /// A string that names something.
    Name,
    OneOf(&'static [&'static str]),
    Array(&'static Self),
    /// An object with any keys.
    Map(&'static Self),
    Object(&'static [Field]),
}

const METHOD: Form = Form::OneOf(&["DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT"]);
const CONNECTION: Form = Form::Object(&[required("ConnectionArn", Form::Name)]);
const ARRAY_FORMAT: Form = Form::OneOf(&["BRACKETS", "COMMAS", "INDICES", "REPEAT"]);
const TRANSFORM: Form = Form::Object(&[
    optional("RequestBodyEncoding", Form::OneOf(&["NONE", "URL_ENCODED"])),
    optional(
        "RequestEncodingOptions",
        Form::Object(&[optional("ArrayFormat", ARRAY_FORMAT)]),
    ),
]);

/// One of these is required.
pub(super) const CONNECTION_FIELDS: [&str; 2] = ["InvocationConfig", "Authentication"];

pub(super) const HTTP: &[Field] = &[
    required("ApiEndpoint", Form::Name),
    required("Method", METHOD),
    optional(CONNECTION_FIELDS[0], CONNECTION),
    optional(CONNECTION_FIELDS[1], CONNECTION),
    optional("Headers", Form::Map(&Form::Any)),
    optional("QueryParameters", Form::Any),
    optional("RequestBody", Form::Any),
    optional("Transform", TRANSFORM),
];

const LISTS: Form = Form::Map(&Form::Array(&Form::Any));
const AUTH_TYPE: Form = Form::OneOf(&["IAM_ROLE", "NO_AUTH", "RESOURCE_POLICY"]);

pub(super) const API_GATEWAY: &[Field] = &[
    required("ApiEndpoint", Form::Name),
    required("Method", METHOD),
    optional("AllowNullValues", Form::Bool),
    optional("AuthType", AUTH_TYPE),
    optional("Headers", LISTS),
    optional("Path", Form::Name),
    optional("QueryParameters", LISTS),
    optional("RequestBody", Form::Any),
    optional("Stage", Form::Name),
];

const IN_S3: Form = Form::Object(&[required("S3Uri", Form::Name)]);

/// Beside those of its model.
pub(super) const INVOKE_MODEL: &[Field] = &[optional("Input", IN_S3), optional("Output", IN_S3)];

const fn required(name: &'static str, form: Form) -> Field {
    Field {
        name,
        is_required: true,
        form,
    }
}

const fn optional(name: &'static str, form: Form) -> Field {
    Field {
        is_required: false,
        ..required(name, form)
    }
}
