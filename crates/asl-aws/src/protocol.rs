//! The smithy codec of each protocol.

use asl_runtime::Value;
use aws_smithy_json::protocol::aws_json_rpc::AwsJsonRpcProtocol;
use aws_smithy_json::protocol::aws_rest_json_1::AwsRestJsonProtocol;
use aws_smithy_query::protocol::AwsQueryProtocol;
use aws_smithy_schema::protocol::ClientProtocol;
use aws_smithy_xml::protocol::aws_rest_xml::AwsRestXmlProtocol;

use crate::model::string;

pub fn aws_json(operation: &'static Value) -> Box<dyn ClientProtocol> {
    let protocol = if operation["jsonVersion"] == "1.1" {
        AwsJsonRpcProtocol::aws_json_1_1()
    } else {
        AwsJsonRpcProtocol::aws_json_1_0()
    };
    Box::new(protocol.with_target_prefix(string(&operation["targetPrefix"])))
}

pub fn query(operation: &'static Value) -> Box<dyn ClientProtocol> {
    Box::new(AwsQueryProtocol::new().with_service_version(string(&operation["apiVersion"])))
}

pub fn rest_json(_: &'static Value) -> Box<dyn ClientProtocol> {
    Box::new(AwsRestJsonProtocol::new())
}

pub fn rest_xml(operation: &'static Value) -> Box<dyn ClientProtocol> {
    Box::new(AwsRestXmlProtocol::new().with_no_error_wrapping(operation["service"] == "S3"))
}
