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
