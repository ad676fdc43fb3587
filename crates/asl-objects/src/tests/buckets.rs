use super::*;

async fn put(objects: &Objects, key: &str, body: &str) -> Result<()> {
    let request = json!({"Bucket": "b", "Key": key, "Body": body});
    super::super::write(objects, &request.into()).await
}

async fn keys(objects: &Objects, prefix: &str) -> Result<Vec<String>> {
    let entries = read(objects, list(prefix, &Json::Null)).await?;
    let key = |entry: &Json| entry["Key"].as_str().unwrap().to_owned();
    Ok(entries.as_array().unwrap().iter().map(key).collect())
}

/// Runs `check` on an empty store, and on a folder that does not exist yet.
async fn on_both(check: impl AsyncFn(&Objects)) {
    check(&Objects::new().bucket("b", InMemory::new())).await;
    let parent = tempfile::tempdir().unwrap();
    check(&Objects::new().folder("b", parent.path().join("new"))).await;
}

#[tokio::test(start_paused = true)]
async fn keys_are_taken_as_written() {
    on_both(async |objects| {
        let written = ["100%", "a b/é 🚀", "a%20b", "invoice#12", "x+[y]~"];
        for (index, key) in written.iter().enumerate() {
            put(objects, key, "stale").await.unwrap();
            put(objects, key, &index.to_string()).await.unwrap();
            assert_eq!(
                read(objects, get(key, &input("JSONL"))).await,
                Ok(json!([index]))
            );
        }
        assert_eq!(keys(objects, "").await.unwrap(), written);
        assert_fails(
            read(objects, get("absent", &input("CSV"))).await,
            "s3://b/absent: ",
        );
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn prefixes_are_plain_strings() {
    on_both(async |objects| {
        let all = [
            "logs-old",
            "logs/2023-12",
            "logs/2024-01-x",
            "logs/2024-01/a",
            "logs/2024-02",
        ];
        for key in all.iter().rev() {
            put(objects, key, &format!("{key:?}")).await.unwrap();
        }
        for prefix in [
            "",
            "logs",
            "logs/",
            "logs/2024-",
            "logs/2024-02",
            "logs-old/",
            "no/ne",
        ] {
            let expected: Vec<_> = all
                .into_iter()
                .filter(|key| key.starts_with(prefix))
                .collect();
            assert_eq!(keys(objects, prefix).await.unwrap(), expected);
            let flatten = json!({"InputType": "JSONL", "Transformation": "LOAD_AND_FLATTEN"});
            assert_eq!(
                read(objects, list(prefix, &flatten)).await,
                Ok(json!(expected))
            );
        }
        let entry = &read(objects, list("logs-", &Json::Null)).await.unwrap()[0];
        assert_eq!(
            (&entry["Size"], &entry["StorageClass"]),
            (&json!(10), &json!("STANDARD"))
        );
        assert!(entry["Etag"].is_string() && entry["LastModified"].as_u64() > Some(1 << 30));
    })
    .await;
}

#[tokio::test]
async fn an_unknown_bucket_names_the_fix() {
    let (objects, fix) = (Objects::new(), r#".folder("b", path)"#);
    assert_fails(read(&objects, get("f", &input("CSV"))).await, fix);
    assert_fails(put(&objects, "f", "").await, fix);
}

#[cfg(unix)]
#[tokio::test]
async fn no_key_leaves_a_folder() {
    use std::fs;
    use std::os::unix::fs::symlink;

    let outside = tempfile::tempdir().unwrap();
    let (secret, root) = (outside.path().join("secret"), outside.path().join("root"));
    fs::create_dir(&root).unwrap();
    fs::write(&secret, "1").unwrap();
    fs::write(root.join("own"), "2").unwrap();
    for (target, link) in [
        ("..", "up"),
        ("../secret", "leak"),
        ("../new", "dangling"),
        ("own", "alias"),
        (".", "loop"),
    ] {
        symlink(target, root.join(link)).unwrap();
    }
    let (objects, lines) = (Objects::new().folder("b", root), input("JSONL"));

    for (key, fault) in [
        ("../secret", "a key must be"),
        ("a/../../secret", "a key must be"),
        (secret.to_str().unwrap(), "a key must be"),
        ("up/secret", "outside the folder"),
        ("up/new/file", "outside the folder"),
    ] {
        assert_fails(read(&objects, get(key, &lines)).await, fault);
        assert_fails(keys(&objects, key).await, fault);
        assert_fails(put(&objects, key, "3").await, fault);
    }
    assert_fails(
        read(&objects, get("leak", &lines)).await,
        "outside the folder",
    );
    assert_eq!(keys(&objects, "").await.unwrap(), ["alias", "own"]);
    assert_eq!(read(&objects, get("alias", &lines)).await, Ok(json!([2])));

    put(&objects, "leak", "3").await.unwrap();
    put(&objects, "dangling", "3").await.unwrap();
    assert_eq!(fs::read_to_string(secret).unwrap(), "1");
    assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 2);
}
