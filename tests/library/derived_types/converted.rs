//! Derived types whose fields are stored through a conversion.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::time::{Duration, SystemTime};

use chrono::{DateTime, NaiveDate, TimeDelta, Utc};
use tuplewire::Convert;

type Cause = Box<dyn std::error::Error + Send + Sync>;

#[derive(tuplewire::Message, Debug, PartialEq)]
pub struct Foreign {
    pub id: uuid::Uuid,
    #[tuplewire(unit = "ms")]
    pub system: SystemTime,
    #[tuplewire(unit = "ms")]
    pub took: Option<Duration>,
    #[tuplewire(unit = "us")]
    pub jiff_times: Vec<jiff::Timestamp>,
    #[tuplewire(unit = "ms")]
    pub jiff_spans: [jiff::SignedDuration; 1],
    pub jiff_day: jiff::civil::Date,
    #[tuplewire(unit = "ms")]
    pub chrono_times: BTreeMap<u8, DateTime<Utc>>,
    #[tuplewire(unit = "ms")]
    pub chrono_span: TimeDelta,
    pub chrono_day: NaiveDate,
    #[tuplewire(scale = 2)]
    pub price: rust_decimal::Decimal,
    #[tuplewire(precision = 38, scale = 30)]
    pub fine: rust_decimal::Decimal,
}

pub enum NotZero {}

impl Convert for NotZero {
    type Value = NonZeroU32;
    type Stored = u32;

    fn to_stored(value: &NonZeroU32) -> Result<u32, Cause> {
        if value.get() == 13 { Err("unlucky".into()) } else { Ok(value.get()) }
    }

    fn from_stored(stored: u32) -> Result<NonZeroU32, Cause> {
        Ok(stored.try_into()?)
    }
}

pub enum Letter {}

impl Convert for Letter {
    type Value = char;
    type Stored = String;

    fn to_stored(value: &char) -> Result<String, Cause> {
        Ok(value.to_string())
    }

    fn from_stored(stored: String) -> Result<char, Cause> {
        Ok(stored.parse()?)
    }
}

#[derive(tuplewire::Message, Debug, PartialEq)]
pub struct Count(#[tuplewire(with = NotZero)] pub NonZeroU32);

#[derive(tuplewire::Message, Debug, PartialEq)]
pub struct Fixed {
    pub count: Option<Count>,
}

#[derive(tuplewire::Message, Debug, PartialEq)]
pub enum Own {
    Count(Option<Count>),
    All(Vec<Fixed>),
    Letter(#[tuplewire(with = Letter)] char),
    Between(String, #[tuplewire(with = Letter)] char, String),
}
