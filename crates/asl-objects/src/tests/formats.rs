use super::super::store::{Blob, Location};
use super::super::text::Text;
use super::super::{csv, json};
use super::*;
use crate::common::MAX_ITEM_BYTES;

async fn rows(body: impl AsRef<[u8]>) -> Result<Json> {
    parse(body, &input("CSV")).await
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    marked.encode_utf16().flat_map(bytes).collect()
}

#[tokio::test]
async fn csv_from_a_spreadsheet_reads_like_a_clean_file() {
    let clean = "id,name\n1,Zoë\n2,\"Li, 🚀\"\n";
    let expected = Ok(json!([{"id": "1", "name": "Zoë"}, {"id": "2", "name": "Li, 🚀"}]));
    for body in [
        clean.into(),
        clean.trim_end().into(),
        format!("\u{feff}{clean},\n,\n\n")
            .replace('\n', "\r\n")
            .into(),
        format!(",\n\n{clean}").replace('\n', "\r").into(),
        utf16(clean, u16::to_le_bytes),
        utf16(clean, u16::to_be_bytes),
        gzip(clean),
        [gzip(&clean[..9]), gzip(&clean[9..])].concat(),
        [zstd(&clean[..9]), zstd(&clean[9..])].concat(),
    ] {
        assert_eq!(rows(&body).await, expected, "{body:?}");
    }
}

#[tokio::test]
async fn csv_rows_are_padded_and_cut() {
    let items = rows("a,b\n1\n,\n,,\n1,2,3\n   \n").await.unwrap();
    let row = |a, b| json!({"a": a, "b": b});
    let expected = [
        row("1", ""),
        row("", ""),
        row("", ""),
        row("1", "2"),
        row("   ", ""),
    ];
    assert_eq!(items, json!(expected));
    assert_eq!(
        rows("a,,,\n1,2,,\n").await,
        Ok(json!([{"a": "1", "": "2"}]))
    );
    assert_eq!(rows("a,b\n").await, Ok(json!([])));
    assert_eq!(rows("").await, Ok(json!([])));
}

#[tokio::test]
async fn csv_quotes_and_backslashes() {
    for (field, expected) in [
        (r#""a""b""#, r#"a"b"#),
        (r#""a\"b\"""#, r#"a"b""#),
        ("\"a\n,b\"", "a\n,b"),
        (r"C:\\Files\\x", r"C:\Files\x"),
        (r"a\,b", "a,b"),
        (r"a\é\", "aé"),
        (r#"5" disk"#, r#"5" disk"#),
    ] {
        assert_eq!(
            rows(format!("f\n{field}")).await,
            Ok(json!([{"f": expected}]))
        );
    }
}

#[tokio::test]
async fn csv_delimiters_and_given_headers() {
    for (name, mark) in [
        ("COMMA", ','),
        ("PIPE", '|'),
        ("SEMICOLON", ';'),
        ("SPACE", ' '),
        ("TAB", '\t'),
    ] {
        let config = json!({
            "InputType": "CSV", "CSVDelimiter": name,
            "CSVHeaderLocation": "GIVEN", "CSVHeaders": ["a", "\"b\"", "c"],
        });
        let items = parse(format!("{mark}\"1{mark}2\"{mark}3\\{mark}4"), &config).await;
        let expected = json!([{"a": "", "\"b\"": format!("1{mark}2"), "c": format!("3{mark}4")}]);
        assert_eq!(items, Ok(expected));
    }
}

#[tokio::test]
async fn csv_with_another_delimiter_is_not_read_as_one_column() {
    let with = |name| json!({"InputType": "CSV", "CSVDelimiter": name});
    assert_fails(
        rows("a;b\n1,5;2").await,
        "line 1: the file's delimiter seems to be ';'",
    );
    assert_fails(
        rows("a\tb\n1\t2").await,
        r"seems to be '\t'; set `CSVDelimiter`",
    );
    assert_eq!(
        parse("a;b\n1", &with("COMMA")).await,
        Ok(json!([{"a;b": "1"}]))
    );

    let declared = "sep=;\r\na;b\r\n1;2";
    assert_eq!(
        parse(declared, &with("SEMICOLON")).await,
        Ok(json!([{"a": "1", "b": "2"}]))
    );
    assert_fails(parse(declared, &with("COMMA")).await, "seems to be ';'");
}

#[tokio::test]
async fn bad_csv_names_its_line() {
    assert_fails(
        rows("a\r\n\"1\r\n\"\r\n\"2\r\n3").await,
        "s3://b/f: line 4: a quote is not closed",
    );
    assert_fails(
        rows("a\r1\r\"2\r\"3\"\r").await,
        "line 3: a quoted field goes on",
    );
    assert_fails(
        rows(b"a\n1\nZo\xeb\n").await,
        "line 3: the text is not valid",
    );
    assert_fails(
        rows("\na,b,a\n").await,
        "line 2: the CSV header \"a\" is repeated",
    );
    let far = format!("a\n{}\"", format!("{}\n", "x".repeat(9_999)).repeat(20));
    assert_fails(rows(far).await, "line 22: a quote is not closed");
}

#[tokio::test]
async fn a_bad_item_beyond_the_chunk_does_not_fail_it() {
    for (input_type, body) in [
        ("CSV", &b"a\n1\n2\n\"3"[..]),
        ("CSV", b"a\n1\n,\n\xff"),
        ("JSONL", b"1\n2\n\xff"),
        ("JSON", b"[1, 2 x"),
    ] {
        let (memory, readers) = (Memory::with(&[("f", body)]).await, Readers::default());
        let mut request = get("f", &input(input_type));
        let reply = step(&readers, &memory.objects, &mut request).await.unwrap();
        assert_eq!(reply["Items"].as_array().unwrap().len(), 2);
        assert_fails(step(&readers, &memory.objects, &mut request).await, "line ");
    }
}

#[tokio::test]
async fn json_arrays_objects_and_pointers() {
    let document =
        r#"{"x": ["]\"", {"a/b": 0}], "a/b": [7, {"~": [1, "two", {"n": [3]}]}], "z": 1}"#;
    let at = |pointer| json!({"InputType": "JSON", "ItemsPointer": pointer});
    assert_eq!(
        parse(document, &at("/a~1b/1/~0")).await,
        Ok(json!([1, "two", {"n": [3]}]))
    );
    assert_eq!(parse(document, &at("/x/1")).await, Ok(json!([["a/b", 0]])));
    assert_eq!(parse(document, &at("")).await.unwrap()[2], json!(["z", 1]));
    for pointer in ["/y", "/z", "/x/2", "/x/01", "/z/0"] {
        assert_fails(parse(document, &at(pointer)).await, "no array or object at");
    }
    assert_eq!(
        parse("\u{feff} [ ]\r\n", &input("JSON")).await,
        Ok(json!([]))
    );
    assert_fails(parse(r#"{"a": [1], "b": [2"#, &at("/a")).await, "cut short");
}

#[tokio::test]
async fn bad_json_names_its_line() {
    for (body, expected) in [
        ("", "line 1: expected a JSON array or object"),
        ("\n7", "line 2: expected a JSON array or object"),
        ("[1,\n2", "line 2: expected `,` or `]`"),
        ("[1,\n]", "line 2: invalid JSON"),
        ("[1,\n\n{\"a\": tru}]", "line 3: invalid JSON"),
        ("{a: 1}", "line 1: expected a key"),
        ("{\"a\" 1}", "line 1: expected `:`"),
        (
            "{\"a\": 1}\n{\"a\": 2}",
            "line 2: text follows the JSON document",
        ),
        (&"[".repeat(100_000), "nesting deeper"),
    ] {
        assert_fails(parse(body, &input("JSON")).await, expected);
    }
}

#[tokio::test]
async fn json_lines() {
    let lines = input("JSONL");
    let items = parse("\u{feff}{\"a\": 1}\r\n\r\n  \n[2]\n\"x\"", &lines).await;
    assert_eq!(items, Ok(json!([{"a": 1}, [2], "x"])));
    assert_fails(parse("1\n\n2 3\n", &lines).await, "line 3: invalid JSON");
}

#[tokio::test]
async fn damaged_archives_fail() {
    for archive in [gzip("1\n2\n"), zstd("1\n2\n")] {
        let cut = &archive[..archive.len() - 1];
        assert_fails(parse(cut, &input("JSONL")).await, "cannot decompress");
    }
}

#[tokio::test]
async fn items_are_limited_even_in_a_compression_bomb() {
    let gibibytes = zstd(vec![b'x'; 1 << 20]).repeat(10_000);
    let memory = Memory::with(&[("f", [zstd("[\n\""), gibibytes].concat())]).await;
    let largest = format!("a\n{}\n", "x".repeat(MAX_ITEM_BYTES));
    memory.put("largest", largest).await;
    for input_type in ["CSV", "JSON"] {
        let items = read_by(1, &memory.objects, get("f", &input(input_type))).await;
        assert_fails(items, "line 2: the item is larger than 8 MiB");
    }
    let items = read_by(1, &memory.objects, get("largest", &input("CSV"))).await;
    assert_eq!(
        items.unwrap()[0]["a"].as_str().unwrap().len(),
        MAX_ITEM_BYTES
    );
}

#[tokio::test]
async fn pieces_may_end_anywhere() {
    let table = "é,b\r\n\"1\"\"\\\"\n\",\\,🚀\\\\\r\n,\r\n\"\",\"3\"";
    let document = r#"{"s": ["\"]\\", 10], "a": [123, "é\\", {"k": [true]}], "t": null} "#;
    let packings: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| utf16(text, u16::to_le_bytes),
        |text| [gzip(text), gzip("")].concat(),
        |text| [zstd(text), zstd("")].concat(),
    ];
    for (pack, size) in packings
        .iter()
        .flat_map(|pack| (1..24).map(move |size| (pack, size)))
    {
        let memory = Memory::with(&[("csv", pack(table)), ("json", pack(document))]).await;
        let open = async |key| {
            let blob = Blob::open(&memory.objects, &Location::new("b", key), None).await;
            Text::in_pieces(blob.unwrap(), size as u64 + 3, size)
                .await
                .unwrap()
        };
        let mut items = Vec::new();
        let mut rows = csv::Csv::open(open("csv").await, None, None).await.unwrap();
        while let Some(row) = rows.next().await.unwrap() {
            items.push(row);
        }
        let mut parts = json::Json::open(open("json").await, "/a").await.unwrap();
        while let Some(part) = parts.next().await.unwrap() {
            items.push(part.value);
        }
        let expected = json!([
            {"é": "1\"\"\n", "b": ",🚀\\"}, {"é": "", "b": ""}, {"é": "", "b": "3"},
            123, "é\\", {"k": [true]},
        ]);
        assert_eq!(Value::from(items), expected, "in pieces of {size}");
    }
}

#[tokio::test]
async fn manifests_chain_their_files() {
    let inventory = json!({
        "fileFormat": "CSV",
        "fileSchema": "Bucket, Key",
        "files": [{"key": "2.gz"}, {"key": "1.gz"}],
    });
    let memory = Memory::with(&[
        ("1.gz", gzip("\"s\",\"c\"\n")),
        ("2.gz", gzip("s,a\ns,b\n")),
    ])
    .await;
    memory.put("inventory", inventory.to_string()).await;
    let expected = json!(["a", "b", "c"].map(|key| json!({"Bucket": "s", "Key": key})));
    for config in [input("MANIFEST"), json!({"ManifestType": "S3_INVENTORY"})] {
        assert_eq!(
            read(&memory.objects, get("inventory", &config))
                .await
                .unwrap(),
            expected
        );
    }

    let other = Memory::with(&[("x y", "1\n2\n3")]).await;
    memory.put("z", "4").await;
    memory
        .put("athena", "s3://other/x y\r\ns3://b/z\n\ns3://b/z")
        .await;
    let objects = memory.objects.bucket("other", other.store);
    let athena = json!({"ManifestType": "ATHENA_DATA", "InputType": "JSONL"});
    assert_eq!(
        read(&objects, get("athena", &athena)).await,
        Ok(json!([1, 2, 3, 4, 4]))
    );
    assert_fails(
        read(&objects, get("z", &athena)).await,
        "s3://b/z: line 1: expected an address",
    );
    assert_fails(
        read(&objects, get("z", &input("MANIFEST"))).await,
        "not the manifest",
    );
}

#[cfg(not(feature = "parquet"))]
#[tokio::test]
async fn parquet_names_its_feature() {
    assert_fails(parse("", &input("PARQUET")).await, "the `parquet` feature");
}
