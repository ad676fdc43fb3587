//! Pages of a history.

use asl_durable::HistoryFilter;

use super::{Service, start};

const ITEMS: &str = r#"[{"n": 0}, {"n": 1}, {"n": 2}]"#;

#[tokio::test(start_paused = true)]
async fn every_range_reads_the_same_in_both_directions() {
    let service = Service::new();
    let store = service
        .open_with(service.site.store().kept_events(41))
        .await;
    let client = store.client();
    start(&client, &[("batch.a", ITEMS)]).await;
    let read = async |filter| client.history("batch.a", filter).await.unwrap();
    let all = read(HistoryFilter::default()).await;
    let last = client.describe("batch.a").await.unwrap().last_event;
    assert!(all.iter().map(|it| it.id).eq(last - 40..=last));
    assert!(all.iter().all(|it| it.event["id"].as_u64() == Some(it.id)));
    for bound in 0..last + 2 {
        let limited = HistoryFilter::default().limit(3);
        let after = all.iter().filter(|it| it.id > bound);
        assert!(
            read(limited.clone().after(bound))
                .await
                .iter()
                .eq(after.take(3))
        );
        let before = all.iter().rev().filter(|it| it.id < bound);
        assert!(
            read(limited.before(bound).newest_first())
                .await
                .iter()
                .eq(before.take(3))
        );
        let between = HistoryFilter::default().after(bound).before(bound + 3);
        let expected = all
            .iter()
            .filter(|it| (bound + 1..bound + 3).contains(&it.id));
        assert!(read(between).await.iter().eq(expected));
    }
    assert_eq!(read(HistoryFilter::default().limit(0)).await, []);
}

#[tokio::test(start_paused = true)]
async fn an_event_tells_its_item_and_can_leave_its_payloads_out() {
    let service = Service::new();
    let client = service.open().await.client();
    start(&client, &[("batch.a", ITEMS)]).await;
    let read = async |filter| client.history("batch.a", filter).await.unwrap();
    let all = read(HistoryFilter::default()).await;
    assert_eq!((&all[0].state, &all[0].position), (&None, &None));
    let results = (all.iter())
        .filter(|it| it.state.as_deref() == Some("Fragile") && it.event["type"] == "TaskSucceeded")
        .map(|it| {
            let output = it.event["taskSucceededEventDetails"]["output"].as_str();
            format!("{} {}", it.position.as_ref().unwrap(), output.unwrap())
        });
    let mut results: Vec<_> = results.collect();
    results.sort();
    assert_eq!(
        results,
        [r#"2.0.2 {"n":0}"#, r#"2.1.2 {"n":1}"#, r#"2.2.2 {"n":2}"#]
    );

    let brief = read(HistoryFilter::default().without_payloads()).await;
    assert_eq!(brief.len(), all.len());
    assert_eq!(
        brief[1].event["stateEnteredEventDetails"].to_string(),
        r#"{"name":"First"}"#
    );
    assert!(
        brief
            .iter()
            .all(|it| !it.event.to_string().contains("put\""))
    );
}
