//! The items of one object, in any format.

use crate::common::{Item, Result};
use crate::config::Format;
use crate::csv::Csv;
use crate::json::{self, Json};
use crate::store::Blob;
use crate::text::Text;

pub(super) enum Items {
    Json(Json),
    Lines(Text),
    Csv(Csv),
    #[cfg(feature = "parquet")]
    Parquet(Box<super::parquet::Parquet>),
}

impl Items {
    pub async fn open(blob: Blob, format: &Format) -> Result<Self> {
        Ok(match format {
            Format::Json { pointer } => {
                Self::Json(Json::open(Text::open(blob).await?, pointer).await?)
            }
            Format::Lines => Self::Lines(Text::open(blob).await?),
            Format::Csv { delimiter, header } => {
                Self::Csv(Csv::open(Text::open(blob).await?, *delimiter, header.clone()).await?)
            }
            #[cfg(feature = "parquet")]
            Format::Parquet => Self::Parquet(Box::new(super::parquet::Parquet::open(blob).await?)),
        })
    }

    pub async fn next(&mut self) -> Result<Option<Item>> {
        let value = match self {
            Self::Json(json) => return json.next().await,
            Self::Lines(text) => text.line(json::parse).await?,
            Self::Csv(csv) => csv.next().await?,
            #[cfg(feature = "parquet")]
            Self::Parquet(parquet) => parquet.next().await?,
        };
        Ok(value.map(|value| Item { key: None, value }))
    }
}
