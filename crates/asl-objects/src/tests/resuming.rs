use super::super::readers::MAX_OPEN;
use super::*;

#[tokio::test]
async fn a_chunk_ends_past_max_bytes_and_with_its_source() {
    let memory = Memory::with(&[("1", "10\n20\n30"), ("2", ""), ("3", "40")]).await;
    let flatten = json!({"InputType": "JSONL", "Transformation": "LOAD_AND_FLATTEN"});
    let (readers, mut request) = (Readers::default(), list("", &flatten));
    (request["MaxItems"], request["MaxBytes"]) = (100.into(), 3.into());
    for expected in [
        json!(["s3://b/1", [10, 20]]),
        json!(["s3://b/1", [30]]),
        json!(["s3://b/3", [40]]),
    ] {
        let reply = step(&readers, &memory.objects, &mut request).await.unwrap();
        assert_eq!(json!([reply["Source"], reply["Items"]]), expected);
    }
    assert!(request["Cursor"].is_null());
    assert_eq!(format!("{readers:?}"), "Readers { open: 0 }");
}

#[tokio::test]
async fn a_repeated_request_gets_the_same_reply() {
    let (memory, readers) = (
        Memory::with(&[("f", "1\n2\n3\n4\n5")]).await,
        Readers::default(),
    );
    let mut request = get("f", &input("JSONL"));
    for _ in 0..3 {
        let first = step(&readers, &memory.objects, &mut request.clone()).await;
        assert_eq!(step(&readers, &memory.objects, &mut request).await, first);
    }
}

#[tokio::test]
async fn only_recent_readings_stay_open_and_a_change_fails_the_others() {
    let (memory, readers) = (Memory::with(&[("f", "1\n2\n3")]).await, Readers::default());
    let mut requests = vec![get("f", &input("JSONL")); MAX_OPEN + 1];
    for (id, request) in requests.iter_mut().enumerate() {
        request["Id"] = id.to_string().into();
        step(&readers, &memory.objects, request).await.unwrap();
    }
    memory.put("f", "7\n8\n9").await;
    let kept = step(&readers, &memory.objects, &mut requests[1]).await;
    assert_eq!(kept.unwrap()["Items"], json!([3]));
    let closed = step(&readers, &memory.objects, &mut requests[0]).await;
    assert_fails(closed, "s3://b/f: the object changed");
}

#[tokio::test]
async fn a_change_between_two_blocks_fails_an_open_reading() {
    let folder = tempfile::tempdir().unwrap();
    let body = format!("1\n2\n{}3", " ".repeat(3 << 20));
    for objects in [
        Objects::new().folder("b", folder.path()),
        Objects::new().bucket("b", InMemory::new()),
    ] {
        let put = async |body: &str| {
            let request = json!({"Bucket": "b", "Key": "f", "Body": body});
            super::super::write(&objects, &request.into())
                .await
                .unwrap();
        };
        let (readers, mut request) = (Readers::default(), get("f", &input("JSONL")));
        put(&body).await;
        step(&readers, &objects, &mut request).await.unwrap();
        put("4").await;
        assert_fails(
            step(&readers, &objects, &mut request).await,
            "the object changed",
        );
    }
}

#[tokio::test]
async fn a_new_object_does_not_shift_a_resumed_listing() {
    let flatten = json!({"InputType": "JSONL", "Transformation": "LOAD_AND_FLATTEN"});
    let memory = Memory::with(&[("b", "1"), ("c", "2")]).await;
    let mut request = list("", &flatten);
    step(&Readers::default(), &memory.objects, &mut request)
        .await
        .unwrap();
    memory.put("a", "0").await;
    assert_eq!(read(&memory.objects, request).await, Ok(json!([2])));
}
