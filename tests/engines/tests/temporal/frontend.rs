//! A stand-in for Temporal's frontend, inside the test's process, whose replies the test chooses.

use std::sync::Arc;

use asl_engine_tests::queues::Queues;
use asl_temporal::temporalio_client::callback_based::{
    CallbackBasedGrpcService, GrpcRequest, GrpcSuccessResponse,
};
use asl_temporal::temporalio_client::tonic::Status;
use asl_temporal::temporalio_client::{Connection, ConnectionOptions, RetryOptions, Url};
use prost::Message;
use temporalio_common::protos::temporal::api::workflowservice::v1::GetSystemInfoResponse;
use temporalio_common::protos::temporal::api::workflowservice::v1::get_system_info_response::Capabilities;

/// A poll waits for a reply. Another call that has none gets an empty message.
#[derive(Clone, Default)]
pub struct Frontend {
    replies: Queues<Result<Vec<u8>, Status>>,
    requests: Queues<Vec<u8>>,
}

impl Frontend {
    /// A connection that leaves all retrying to the engine.
    pub async fn connect(&self) -> Connection {
        let capabilities = Capabilities {
            sdk_metadata: true,
            ..Capabilities::default()
        };
        let info = GetSystemInfoResponse {
            capabilities: Some(capabilities),
            ..GetSystemInfoResponse::default()
        };
        self.reply("GetSystemInfo", &info);
        let frontend = self.clone();
        let service = CallbackBasedGrpcService {
            callback: Arc::new(move |request| Box::pin(frontend.clone().answer(request))),
        };
        let options = ConnectionOptions::new(Url::parse("http://127.0.0.1:1").unwrap())
            .identity("test".to_owned())
            .retry_options(RetryOptions::no_retries())
            .dns_load_balancing(None)
            .service_override(service);
        Box::pin(Connection::connect(options.build()))
            .await
            .unwrap()
    }

    pub fn reply(&self, method: &str, message: &impl Message) {
        self.replies.push(method, Ok(message.encode_to_vec()));
    }

    pub fn fault(&self, method: &str, status: Status) {
        self.replies.push(method, Err(status));
    }

    /// Waits for the oldest request to this method that has not been taken.
    pub async fn request<T: Message + Default>(&self, method: &str) -> T {
        T::decode(&*self.requests.next(method).await).unwrap()
    }

    async fn answer(self, request: GrpcRequest) -> Result<GrpcSuccessResponse, Status> {
        self.requests.push(&request.rpc, request.proto.to_vec());
        let reply = if request.rpc.starts_with("Poll") {
            self.replies.next(&request.rpc).await
        } else {
            self.replies.pop(&request.rpc).unwrap_or(Ok(Vec::new()))
        };
        Ok(GrpcSuccessResponse {
            headers: hyper::HeaderMap::new(),
            proto: reply?,
        })
    }
}
