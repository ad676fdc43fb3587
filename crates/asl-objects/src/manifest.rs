//! Objects that list other objects.

use crate::common::{MAX_ITEM_BYTES, Result, string};
use crate::config::Format;
use crate::csv::Header;
use crate::json;
use crate::store::Location;
use crate::text::Text;

/// The output of Athena's `UNLOAD`: one `s3://` address a line.
pub(super) async fn athena(mut text: Text) -> Result<Vec<Location>> {
    let mut size = 0;
    let mut parse = |line: &str| {
        size += line.len();
        if size > MAX_ITEM_BYTES {
            return Err("the manifest is larger than 8 MiB".to_owned());
        }
        let address = line.trim_end().strip_prefix("s3://");
        let parts = address.and_then(|address| address.split_once('/'));
        let (bucket, key) = parts.ok_or("expected an address like s3://bucket/key")?;
        Ok(Location::new(bucket, key))
    };
    let mut files = Vec::new();
    while let Some(file) = text.line(&mut parse).await? {
        files.push(file);
    }
    Ok(files)
}

/// The `manifest.json` of an S3 inventory, which lies in `bucket` beside its files.
pub(super) async fn inventory(mut text: Text, bucket: &str) -> Result<(Vec<Location>, Format)> {
    let manifest = json::value(&mut text).await?;
    let invalid = |fault| format!("not the manifest of an S3 inventory: {fault}");
    let format = match string(&manifest, "fileFormat").map_err(invalid)? {
        "CSV" => {
            let columns = string(&manifest, "fileSchema").map_err(invalid)?;
            Format::Csv {
                delimiter: Some(b','),
                header: Some(Header::new(columns.split(',').map(str::trim))?),
            }
        }
        "Parquet" => Format::parquet()?,
        other => return Err(format!("cannot read an inventory in the format {other}")),
    };
    let files = manifest["files"].as_array();
    let files = files.ok_or_else(|| invalid("`files` must be an array".into()))?;
    let locate = |file| Ok(Location::new(bucket, string(file, "key").map_err(invalid)?));
    Ok((files.iter().map(locate).collect::<Result<_>>()?, format))
}
