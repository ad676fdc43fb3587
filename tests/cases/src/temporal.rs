//! Runs cases on the Temporal server at `TEMPORAL_ADDRESS`.

use asl_temporal::{Builder, Temporal};

use crate::case::Result;
use crate::real_time::{Reports, Round};

pub async fn serve(round: &Round<'_>) -> Result<Reports> {
    let temporal = round
        .workflows()
        .fold(Temporal::builder(&round.queue), Builder::serve_erased)
        .observer(round.histories.clone())
        .worker_timeout(std::time::Duration::from_secs(10))
        .connect(&std::env::var("TEMPORAL_ADDRESS")?)
        .await?;
    let mut reports = Ok(Vec::new());
    let execute = async |launch| temporal.start(launch).await?.result().await;
    temporal
        .work(async { reports = round.run(execute).await })
        .await?;
    reports
}
