//! What `asl-aws` needs to run one built-in Task: the function that performs it, and a description of
//! each operation that it calls.
//!
//! A description is one string of JSON, since rustc would take long over thousands of members as
//! constants. `asl-aws/src/model.rs` reads it.

mod operation;
mod shapes;

use asl_aws_models::{Call, Protocol};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::aws::BuiltIn;
use crate::ir::Pattern;

/// A constant expression of the type `Integration`.
pub fn integration(built_in: &BuiltIn, pattern: Pattern, has_credentials: bool) -> TokenStream {
    let (function, mut calls) = match *built_in {
        BuiltIn::Api(call) if pattern == Pattern::Sync => job(call),
        BuiltIn::Api(call) => single_call(call),
        BuiltIn::Function(call) => ("function", vec![call]),
        BuiltIn::Http => ("http", Vec::new()),
        BuiltIn::ApiGateway => ("api_gateway", Vec::new()),
    };
    if has_credentials {
        calls.extend(Call::sdk("sts", "assumeRole"));
    }
    let (function, waits_for_token) = (format_ident!("{function}"), pattern == Pattern::Token);
    let descriptions = calls.into_iter().map(|call| {
        let protocol = format_ident!("{}", protocol(call));
        let description = operation::describe(call).to_string();
        quote!((::asl_aws::__private::#protocol, #description))
    });
    quote! {
        ::asl_aws::__private::Integration::new(
            ::asl_aws::__private::#function,
            #waits_for_token,
            &[#(#descriptions),*],
        )
    }
}

fn single_call(call: Call) -> (&'static str, Vec<Call>) {
    let operation = call.operation;
    let is_optimized = call.optimized.is_some();
    let function = match (is_optimized, operation.service().name(), operation.name()) {
        (false, "sfn", "SendTaskFailure") => return ("send_task_failure", Vec::new()),
        (false, "sfn", "SendTaskHeartbeat") => return ("send_task_heartbeat", Vec::new()),
        (false, "sfn", "SendTaskSuccess") => return ("send_task_success", Vec::new()),
        (false, "s3", "PutObject") => "put_object",
        (true, "bedrockruntime", "InvokeModel") => {
            let s3 = ["getObject", "putObject"].map(|action| Call::sdk("s3", action));
            let calls = [call].into_iter().chain(s3.into_iter().flatten());
            return ("invoke_model", calls.collect());
        }
        (true, "ecs", "RunTask") => "run_task",
        (true, "eventbridge", "PutEvents") => "put_events",
        (true, "glue", "StartJobRun") => "start_job_run",
        (true, "lambda", "Invoke") => "invoke_function",
        _ => "operation",
    };
    (function, vec![call])
}

/// The start of a job, and the operations that describe it, stop it, and find it after a crash.
fn job(start: Call) -> (&'static str, Vec<Call>) {
    let service = start.operation.service();
    let (function, others): (_, &[_]) = match service.name() {
        "athena" => ("athena_query", &["GetQueryExecution", "StopQueryExecution"]),
        "batch" => ("batch_job", &["DescribeJobs", "TerminateJob", "ListJobs"]),
        "codebuild" => (
            "codebuild_build",
            &["BatchGetBuilds", "StopBuild", "ListBuildsForProject"],
        ),
        "ecs" => ("ecs_task", &["DescribeTasks", "StopTask"]),
        // `BuiltIn::obstacle` admits no other service.
        _ => (
            "glue_job_run",
            &["GetJobRun", "BatchStopJobRun", "GetJobRuns"],
        ),
    };
    let others = others.iter().filter_map(|name| service.operation(name));
    let others = others.map(|operation| Call { operation, ..start });
    (function, [start].into_iter().chain(others).collect())
}

fn protocol(call: Call) -> &'static str {
    match call.operation.service().protocol() {
        Protocol::AwsQuery => "query",
        Protocol::RestJson1 => "rest_json",
        Protocol::RestXml => "rest_xml",
        // `BuiltIn::obstacle` admits neither EC2's protocol nor CBOR.
        _ => "aws_json",
    }
}
