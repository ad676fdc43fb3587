//! The Tasks that call any HTTP API: `http:invoke` and `apigateway:invoke`.

mod gateway;
mod invoke;
mod message;

pub use gateway::api_gateway;
pub use invoke::http;
