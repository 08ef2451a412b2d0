//! The JSON mapping, and input as people save it.

use test_dice::for_all;
use tuplewire::{Error, ErrorKind, Schema, json};

use crate::support::{Trickle, assert_fails, failure, pack, schema, to_json, try_pack};

fn with_field(ty: &str) -> Schema {
    schema(&format!(
        "tuple T {{ v: {ty} }} enum E {{ off, on: u8? }} tuple P {{ a: u8, b: string? }}"
    ))
}

/// Packs `value` as a field of `ty` and prints it again.
fn through(ty: &str, value: &str) -> Result<String, Error> {
    let schema = with_field(ty);
    let text = to_json(&schema, &try_pack(&schema, &format!("{{\"v\":{value}}}"))?);
    Ok(text[5..text.len() - 1].into())
}

/// Splits a table whose rows are `type | input | output`.
fn rows(table: &str) -> impl Iterator<Item = [&str; 3]> {
    table
        .trim()
        .lines()
        .map(|row| row.split(" | ").map(str::trim).collect::<Vec<_>>().try_into().unwrap())
}

#[test]
fn values_are_read_exactly_in_every_spelling() {
    let table = r#"
        u64 | 9007199254740993 | 9007199254740993
        u64 | "18446744073709551615" | 18446744073709551615
        u64 | 1.8446744073709551615e19 | 18446744073709551615
        i64 | -9223372036854775808 | -9223372036854775808
        i64 | "-9223372036854775808" | -9223372036854775808
        list<u16> | [-0, 1.0, 1e3, 1500E-2, "007", 0e99999999999999999999] | [0,1,1000,15,7,0]
        duration<ns> | "-5" | -5
        list<f64> | ["NaN", "Infinity", "-Infinity", -0.0, 5e-324, 1] | ["NaN","Infinity","-Infinity",-0.0,5e-324,1.0]
        list<f32> | [0.1, 7.038531e-26, 1e-60] | [0.1,7.038531e-26,0.0]
        list<decimal<5,2>> | ["5", 1.50000, -0, "-.1e0"] | error
        list<decimal<5,2>> | ["5", 1.50000, -0, "1e-2", -999.99] | ["5.00","1.50","0.00","0.01","-999.99"]
        decimal<38,38> | -0.99999999999999999999999999999999999999 | "-0.99999999999999999999999999999999999999"
        timestamp<ns> | -1 | "1969-12-31T23:59:59.999999999Z"
        timestamp<ns> | "1677-09-21T00:12:43.145224192Z" | "1677-09-21T00:12:43.145224192Z"
        timestamp<ms> | "1700000000000" | "2023-11-14T22:13:20.000Z"
        list<f32> | ["1.5", NaN, -Infinity] | [1.5,"NaN","-Infinity"]
        timestamp<ms> | -1500 | "1969-12-31T23:59:58.500Z"
        timestamp<ms> | "2024-03-01 00:30:00.5000000+01:00" | "2024-02-29T23:30:00.500Z"
        timestamp<us> | "2024-02-29t19:00:00-0500" | "2024-03-01T00:00:00.000000Z"
        timestamp<ms> | 253402300800000 | 253402300800000
        list<date> | ["0001-01-01", -719163, "9999-12-31", 2932897, 0] | ["0001-01-01",-719163,"9999-12-31",2932897,"1970-01-01"]
        uuid | "550E8400E29B41D4A716446655440000" | "550e8400-e29b-41d4-a716-446655440000"
        list<bytes> | ["-_8", "+/8=", "", "YQ"] | ["+/8=","+/8=","","YQ=="]
        string | "\u00e9\ud83d\ude42\/\b\u0001\"" | "é🙂/\b\u0001\""
        list<E> | ["off", {"on": null}, {"\u006fn": 1}] | ["off",{"on":null},{"on":1}]
        map<i8, bool> | {"10": true, "-1": false, "0": true} | {"-1":false,"0":true,"10":true}
        P | {"\u0061": 1} | {"a":1,"b":null}"#;
    for [ty, input, output] in rows(table) {
        assert_eq!(through(ty, input).unwrap_or("error".into()), output, "{ty} {input}");
    }
}

#[test]
fn what_would_be_a_misreading_is_an_error() {
    let table = r#"
        u8 | 256 | out of range
        u64 | 18446744073709551616 | out of range
        u64 | 1e999999999999999999999 | out of range
        i32 | 1.5 | a fraction
        i32 | 1e-999999999999 | a fraction
        i32 | "1e3" | no integer
        i32 | "+1" | no integer
        i32 | true | found bool
        bool | 1 | found a number
        bool | "true" | found a string
        string | 1 | found a number
        string | null | found null
        f32 | 1e39 | out of range
        f64 | 1e309 | out of range
        f64 | "1,5" | other than
        decimal<5,2> | "1.005" | rounding
        decimal<5,2> | 1000 | more digits
        timestamp<ns> | "2300-01-01T00:00:00Z" | out of range
        timestamp<ms> | "2024-01-01T00:00:00" | no zone
        timestamp<ms> | "2016-12-31T23:59:60Z" | 86,400
        timestamp<ms> | "2024-01-01T00:00:00.0001Z" | rounding
        timestamp<ms> | "2024-01-01T00:00:00.Z" | another form
        timestamp<ms> | "2024-01-01T00:00:00+24:00" | offset
        date | "2023-02-29" | calendar
        date | "20240229" | another form
        uuid | "550e8400-e29b41d4-a716-446655440000-" | expected a uuid
        bytes | "a" | base64
        bytes | "+_8=" | base64
        E | "on" | T.v.on: expected a payload
        E | {"off": null} | name alone
        E | {"on": 1, "off": 2} | more than one key
        E | {} | no key
        E | "of" | did you mean `off`?
        array<u8, 2> | [1] | expected 2 elements
        map<u8, u8> | {"01": 1} | shortest form
        map<i8, u8> | {"-0": 1} | shortest form
        map<string, u8> | {"a": 1, "\u0061": 2} | found one twice
        P | {"b": "x"} | T.v.a: missing field
        P | {"a": 1, "b": null, "b": null} | T.v.b: expected this field once
        P | {"a": 1, "c": 2} | has no field `c`
        P | [1] | found an array"#;
    for [ty, input, words] in rows(table) {
        assert_fails(through(ty, input), ErrorKind::Value, words);
    }
}

#[test]
fn what_is_no_json_is_a_syntax_error() {
    for input in [
        "[1,]", "[,1]", "[1 2]", "[01]", "[1.]", "[.5]", "[+1]", "[1e]", "[NaNs]", "[nul]", "[1]]",
        "[1],",
    ] {
        assert_eq!(failure(through("list<f64>", input)).0, ErrorKind::Syntax, "{input}");
    }
    for input in [
        r#""\ud83d""#,
        r#""\ude42""#,
        r#""\ud83dx""#,
        r#""\ud83d\u0041""#,
        r#""\x""#,
        r#""\u12""#,
        "\"a\tb\"",
        "'a'",
    ] {
        assert_eq!(failure(through("string", input)).0, ErrorKind::Syntax, "{input}");
    }
    let schema = with_field("string");
    assert_fails(
        json::Parser::new(&schema).pack_into(b"{\"v\":\"caf\xE9\"}", &mut Vec::new()),
        ErrorKind::Syntax,
        "UTF-8",
    );
    let lone: Vec<u8> =
        r#"{"v":"?"}"#.bytes().flat_map(|c| if c == b'?' { [0, 0xD8] } else { [c, 0] }).collect();
    assert_fails(read_all(&schema, &lone[..]).1, ErrorKind::Syntax, "Unicode text");
}

#[test]
fn every_nan_is_read_as_the_positive_quiet_one() {
    assert_eq!(
        pack(&with_field("f64"), r#"{"v":"NaN"}"#)[16..],
        0x7FF8_0000_0000_0000u64.to_le_bytes()
    );
    assert_eq!(pack(&with_field("f32"), r#"{"v":"NaN"}"#)[16..], 0x7FC0_0000u32.to_le_bytes());
}

#[test]
fn dates_and_times_agree_with_another_calendar() {
    for_all(3000, |dice| {
        let seconds = dice.below(315_537_800_000) as i64 - 62_135_596_800;
        let ours = tuplewire::Timestamp::<tuplewire::Millis>::new(seconds * 1000 + 7);
        let theirs = chrono::DateTime::from_timestamp_millis(ours.count()).unwrap();
        assert_eq!(ours.to_string(), theirs.to_rfc3339_opts(chrono::SecondsFormat::Millis, true));
        assert_eq!(theirs.to_rfc3339().parse().ok(), Some(ours));
    });
}

#[test]
fn options_allow_a_zone_and_unknown_fields() {
    let schema = with_field("timestamp<ms>");
    let parser = json::Parser::new(&schema).zone("-05:00").unwrap().ignore_unknown(true);
    let mut blob = Vec::new();
    parser
        .pack_into(
            r#"{"x": [{"y": "}"}, 1e5, null], "v": "2024-01-01 00:00:00", "z": {}}"#,
            &mut blob,
        )
        .unwrap();
    assert_eq!(to_json(&schema, &blob), r#"{"v":"2024-01-01T05:00:00.000Z"}"#);
    assert_eq!(failure(parser.pack_into(r#"{"x": [1,], "v": 0}"#, &mut blob)).0, ErrorKind::Syntax);
    assert_eq!(
        failure(parser.pack_into(format!("{{\"x\": {}", "[".repeat(100_000)), &mut blob)).0,
        ErrorKind::Limit
    );
    assert!(json::Parser::new(&schema).zone("Europe/Paris").is_err());
}

#[test]
fn a_count_is_refused_exactly_if_only_another_unit_gives_a_likely_year() {
    let (first, end) = (31_536_000_i64, 7_289_654_400_i64);
    let read = |ty, count: i64| {
        json::Parser::new(&with_field(ty)).pack_into(format!(r#"{{"v":{count}}}"#), &mut Vec::new())
    };
    for (unit, factor) in [("s", 1), ("us", 1_000_000), ("ns", 1_000_000_000)] {
        for ty in ["timestamp<ms>", "date"] {
            for count in [first * factor, end * factor - 1] {
                assert_fails(read(ty, count), ErrorKind::Value, &format!("a count of `{unit}`"));
            }
        }
        for count in [0, -first * factor, first * factor - 1, end * factor] {
            read("timestamp<ms>", count).unwrap();
        }
    }
    read("timestamp<ms>", first * 1000).unwrap();
    read("duration<ms>", first).unwrap();
}

#[test]
fn a_time_unit_is_read_from_its_text() {
    for text in ["s", "ms", "us", "ns", "field"] {
        assert_eq!(text.parse::<json::EpochUnit>().unwrap().to_string(), text);
    }
    assert_fails("days".parse::<json::EpochUnit>(), ErrorKind::Value, "`field`, found `days`");
}

#[test]
fn a_hundred_thousand_levels_are_an_error() {
    let error = try_pack(&schema("tuple T { next: T? }"), &r#"{"next":"#.repeat(100_000));
    assert_fails(error, ErrorKind::Limit, "column 1025");
}

fn read_all(schema: &Schema, input: impl std::io::Read) -> (Vec<u8>, Result<u64, Error>) {
    let (mut reader, mut blobs) = (json::Parser::new(schema).reader(input), Vec::new());
    loop {
        match reader.pack_next(&mut blobs) {
            Ok(true) => {}
            end => return (blobs, end.map(|_| reader.records())),
        }
    }
}

#[test]
fn input_as_people_save_it_gives_the_clean_result() {
    let schema = schema("tuple T { s: string, n: f64 }");
    let (a, b) = (r#"{"s":"é🙂\n","n":-1.5e3}"#, r#"{"s":"","n":2}"#);
    let expected = [pack(&schema, a), pack(&schema, b)].concat();
    let pretty = "{\r\n\t\"s\" : \"\",\r\n\t\"n\" : 2\r\n}";
    for text in [
        format!("{a}\n{b}\n"),
        format!("\r\n{a}\r\n\r\n{pretty}"),
        format!("{a}{b}"),
        format!(" [ {a},\n{pretty} ]\n"),
        format!("{a}\n\u{FEFF}{b}"),
    ] {
        for text in [format!("\u{FEFF}{text}"), text] {
            let utf16 =
                |unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect::<Vec<u8>>();
            for bytes in
                [text.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]
            {
                for (blobs, end) in
                    [read_all(&schema, bytes.as_slice()), read_all(&schema, Trickle(&bytes, false))]
                {
                    assert_eq!((blobs, end.unwrap()), (expected.clone(), 2), "{text}");
                }
            }
        }
    }
    for empty in ["", " \n", "[]", "\u{FEFF}"] {
        assert_eq!(read_all(&schema, empty.as_bytes()).1.unwrap(), 0);
    }
}

#[test]
fn input_cut_inside_a_value_is_truncated() {
    let (schema, text) = (
        schema("tuple T { s: string?, n: list<f64> }"),
        r#"[{"s":null,"n":[-1.5e3]},{"s":"é\u0041","n":[]}]"#,
    );
    for cut in 1..text.len() {
        assert_eq!(
            failure(read_all(&schema, &text.as_bytes()[..cut]).1).0,
            ErrorKind::Truncated,
            "{cut}"
        );
    }
}

#[test]
fn an_error_gives_the_record_the_line_and_the_path() {
    let schema = with_field("list<P>");
    let good = "{\"v\":[]}\n".repeat(20_000);
    let (blobs, end) = read_all(
        &schema,
        format!("{good}{{\"v\": [\n {{\"a\": 1}},\n {{\"a\": \"x\"}}]}}").as_bytes(),
    );
    assert_eq!(blobs.len(), 20_000 * 16);
    assert_eq!(
        end.unwrap_err().to_string(),
        "record 20001, line 20003, column 8: T.v[1].a: expected u8, found a string that is no integer"
    );
}

#[test]
fn the_printer_has_styles_and_a_limit() {
    let schema = schema("tuple T { a: u64, b: u32, c: list<i64?>, d: map<u8, u8> }");
    let blob = pack(&schema, r#"{"a":1,"b":2,"c":[3,null],"d":{}}"#);
    let (value, printer) =
        (schema.view(&blob).unwrap(), json::Printer::new().quote_64(true).pretty(true));
    let text =
        "{\n  \"a\": \"1\",\n  \"b\": 2,\n  \"c\": [\n    \"3\",\n    null\n  ],\n  \"d\": {}\n}";
    assert_eq!(printer.clone().max_len(text.len()).to_string(value).unwrap(), text);
    assert_eq!(failure(printer.max_len(text.len() - 1).to_string(value)).0, ErrorKind::Limit);
}

#[test]
fn large_values_stream_in_pieces_both_ways() {
    let schema = schema("tuple T { s: string, b: bytes }");
    let text = format!(r#"{{"s":"{}","b":"{}"}}"#, "é\\n".repeat(100_000), "AAEC".repeat(100_000));
    let (blob, _) = read_all(&schema, text.as_bytes());
    let mut written = Vec::with_capacity(text.len());
    let allocated = allocation_counter::measure(|| {
        json::Printer::new().max_len(0).write(schema.view(&blob).unwrap(), &mut written).unwrap()
    });
    assert!(written == text.as_bytes() && allocated.bytes_max < 400_000, "{allocated:?}");

    let print = |limit| json::Printer::new().max_len(limit).to_string(schema.view(&blob).unwrap());
    assert!(print(text.len()).unwrap() == text);
    assert_eq!(failure(print(text.len() - 1)).0, ErrorKind::Limit);
}

#[test]
fn a_timestamp_with_no_date_is_quoted_like_any_count() {
    let schema = with_field("timestamp<ms>?");
    for count in ["9007199254740993", "-9007199254740993"] {
        let blob = pack(&schema, &format!(r#"{{"v":{count}}}"#));
        let text = json::Printer::new().quote_64(true).to_string(schema.view(&blob).unwrap());
        assert_eq!(text.as_ref().unwrap(), &format!(r#"{{"v":"{count}"}}"#));
        assert_eq!(pack(&schema, &text.unwrap()), blob);
    }
}
