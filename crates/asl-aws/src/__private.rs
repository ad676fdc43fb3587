//! What generated code names. Not a stable API.

pub use crate::http::{api_gateway, http};
pub use crate::integration::{Integration, call};
pub use crate::job::{athena_query, batch_job, codebuild_build, ecs_task, glue_job_run};
pub use crate::operations::{
    function, invoke_function, invoke_model, operation, put_events, put_object, run_task,
    start_job_run,
};
pub use crate::protocol::{aws_json, query, rest_json, rest_xml};
pub use crate::tokens::{send_task_failure, send_task_heartbeat, send_task_success};
