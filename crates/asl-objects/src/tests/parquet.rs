use ::parquet::basic::{Compression, GzipLevel, ZstdLevel};
use ::parquet::data_type::{ByteArrayType, Int64Type};
use ::parquet::file::properties::WriterProperties;
use ::parquet::file::writer::SerializedFileWriter;
use ::parquet::schema::parser::parse_message_type;

use super::*;

/// Two row groups of three rows.
fn file(compression: Compression) -> Vec<u8> {
    let schema =
        "message row { required int64 id; optional group a { required binary name (UTF8); } }";
    let schema = Arc::new(parse_message_type(schema).unwrap());
    let properties = WriterProperties::builder()
        .set_compression(compression)
        .build();
    let mut file = SerializedFileWriter::new(Vec::new(), schema, properties.into()).unwrap();
    for ids in [[1, 2, 3], [4, 5, i64::MAX]] {
        let mut group = file.next_row_group().unwrap();
        let mut column = group.next_column().unwrap().unwrap();
        column
            .typed::<Int64Type>()
            .write_batch(&ids, None, None)
            .unwrap();
        column.close().unwrap();
        let mut column = group.next_column().unwrap().unwrap();
        let names = column.typed::<ByteArrayType>();
        names
            .write_batch(&["Zoë".into()], Some(&[0, 1, 0]), None)
            .unwrap();
        column.close().unwrap();
        group.close().unwrap();
    }
    file.into_inner().unwrap()
}

#[tokio::test(start_paused = true)]
async fn rows_of_every_group_under_every_codec() {
    let name = json!({"name": "Zoë"});
    let expected = json!([
        {"id": 1, "a": null}, {"id": 2, "a": name}, {"id": 3, "a": null},
        {"id": 4, "a": null}, {"id": 5, "a": name}, {"id": i64::MAX, "a": null},
    ]);
    for compression in [
        Compression::UNCOMPRESSED,
        Compression::SNAPPY,
        Compression::GZIP(GzipLevel::default()),
        Compression::ZSTD(ZstdLevel::default()),
    ] {
        assert_eq!(
            parse(file(compression), &input("PARQUET")).await.unwrap(),
            expected
        );
    }
}

#[tokio::test]
async fn other_and_damaged_files_fail() {
    let parquet = input("PARQUET");
    for body in ["", "id,name\n1,Zoë\n"] {
        assert_fails(parse(body, &parquet).await, "not a Parquet file");
    }
    let mut damaged = file(Compression::SNAPPY);
    damaged[4..40].fill(0xff);
    assert_fails(parse(damaged, &parquet).await, "s3://b/f: ");
}

#[tokio::test(start_paused = true)]
async fn timestamps_are_those_of_the_language() {
    let schema = "message row {
        required int64 millis (TIMESTAMP(MILLIS, true));
        required int64 micros (TIMESTAMP(MICROS, false));
        required int64 nanos (TIMESTAMP(NANOS, true));
        required int64 time (TIME(NANOS, true));
        required int64 plain;
        required group items (LIST) { repeated group list { required group element {
            required int64 id;
            required int64 at (TIMESTAMP(NANOS, true));
        } } }
        required group by_id (MAP) { repeated group key_value {
            required int64 key;
            required int64 value (TIMESTAMP(MILLIS, true));
        } }
    }";
    let schema = Arc::new(parse_message_type(schema).unwrap());
    let mut file = SerializedFileWriter::new(Vec::new(), schema, Arc::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    for count in [i64::MAX, -1, 1_700_000_000_000_000_007, 7, 7, 7, 7, 7, 7] {
        let mut column = group.next_column().unwrap().unwrap();
        let writer = column.typed::<Int64Type>();
        writer
            .write_batch(&[count], Some(&[1]), Some(&[0]))
            .unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    let expected = json!([{
        "millis": i64::MAX,
        "micros": "1969-12-31T23:59:59.999999Z",
        "nanos": "2023-11-14T22:13:20.000000007Z",
        "time": "00:00:00.000000007",
        "plain": 7,
        "items": [{"id": 7, "at": "1970-01-01T00:00:00.000000007Z"}],
        "by_id": {"7": "1970-01-01T00:00:00.007Z"},
    }]);
    let rows = parse(file.into_inner().unwrap(), &input("PARQUET")).await;
    assert_eq!(rows.unwrap(), expected);
}
