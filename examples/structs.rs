//! A struct that a program already has, with other crates' types in it, through serde.

use serde::{Deserialize, Serialize};
use tuplewire::{Codec, Error, Registry};

#[derive(Serialize, Deserialize, Debug, PartialEq)]
struct Payment<'a> {
    id: uuid::Uuid,
    at: jiff::Timestamp,
    amount: rust_decimal::Decimal,
    #[serde(skip_serializing_if = "Option::is_none")]
    reference: Option<&'a str>,
}

const SCHEMA: &str =
    "tuple Payment { id: uuid, at: timestamp<ms>, amount: decimal<12,2>, reference: string? }";

fn main() -> Result<(), Error> {
    let codec = Codec::new(&Registry::from_text(SCHEMA)?.schema("Payment")?);
    let mut payment = Payment {
        id: uuid::Uuid::from_u128(7),
        at: jiff::Timestamp::UNIX_EPOCH,
        amount: rust_decimal::Decimal::new(1999, 2),
        reference: Some("invoice 42"),
    };

    let mut blob = Vec::new();
    codec.pack_into(&payment, &mut blob)?;
    let back: Payment<'_> = codec.unpack(&blob)?;
    assert_eq!(back, payment);
    println!("{} bytes hold {back:?}", blob.len());

    payment.amount = rust_decimal::Decimal::new(19_995, 3);
    println!(
        "nothing is rounded:\n{}",
        codec.pack_into(&payment, &mut blob).expect_err("three decimals")
    );
    Ok(())
}
