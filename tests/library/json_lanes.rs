//! The JSON parser's quick lanes, beside its general path and the standard library.

use std::cell::Cell;
use std::io::Read;

use test_dice::{Dice, for_all};
use tuplewire::{Limits, json};

use crate::support::{pack, schema, to_json};

/// Asserts that both ways give one blob or one error, and tells whether that is a blob.
fn agree(parser: &json::Parser, text: &[u8], cut: usize) -> bool {
    let [quick, general] =
        [parser.clone(), tuplewire::__internal::without_quick_lanes(parser.clone())].map(
            |parser| {
                let (mut whole, mut streamed, (head, tail)) =
                    (Vec::new(), Vec::new(), text.split_at(cut));
                let results = [
                    parser.pack_into(text, &mut whole).map(|()| true),
                    parser.reader(head.chain(tail)).pack_next(&mut streamed),
                ];
                (results.map(|result| result.map_err(|error| error.to_string())), whole, streamed)
            },
        );
    assert_eq!(quick, general, "{}", String::from_utf8_lossy(text));
    quick.0[0].is_ok()
}

fn mistyped(dice: &mut Dice, text: &str) -> Vec<u8> {
    const PIECES: [&[u8]; 20] = [
        b"",
        b"0",
        b"9",
        b"-",
        b".",
        b"e",
        b" ",
        b"\n",
        b",",
        b"\"",
        b"\\",
        b"\\n",
        b"\\u00e9",
        b"\\ud83d",
        b"\xC3",
        b"}",
        b"]",
        b"null",
        b"true",
        b"99999999",
    ];
    let (mut text, piece) = (text.as_bytes().to_vec(), dice.pick(&PIECES));
    let at = dice.below(text.len());
    text.splice(at..at + dice.below(2), piece.iter().copied());
    text
}

#[test]
fn the_quick_lanes_give_the_general_parsers_blob_or_error() {
    let accepted = Cell::new(0);
    for_all(400, |dice| {
        let schema = dice.schema();
        let model = dice.value(schema.ty(), 4);
        let jumbled = model.jumbled(dice).json().replace("\" : ", "\": ").replace("{ ", "{");
        let blob = pack(&schema, &jumbled);
        let pretty = json::Printer::new().pretty(true).to_string(schema.view(&blob).unwrap());
        let parser = json::Parser::new(&schema).time_unit(json::EpochUnit::Field);
        for text in [to_json(&schema, &blob), pretty.unwrap(), jumbled] {
            // The first reading teaches the parser this order of keys.
            for _ in 0..2 {
                assert!(agree(&parser, text.as_bytes(), dice.below(text.len())));
            }
            let tight = Limits::new().max_body(dice.below(blob.len()) as u32);
            agree(&parser.clone().limits(tight), text.as_bytes(), 0);
            let proto = parser.clone().proto_json(true);
            agree(&proto, text.as_bytes(), dice.below(text.len()));
            agree(&proto, &mistyped(dice, &text), 0);
            for _ in 0..5 {
                let text = mistyped(dice, &text);
                let is_accepted = agree(&parser, &text, dice.below(text.len() + 1));
                accepted.update(|count| count + u32::from(is_accepted));
            }
        }
    });
    assert!((500..5000).contains(&accepted.get()), "{accepted:?}");
}

#[test]
fn an_empty_list_is_a_level_in_a_lane_too() {
    let schema = schema("tuple T { a: list<u8>, b: list<string>?, c: list<bool> }");
    for depth in [1, 2] {
        let parser = json::Parser::new(&schema).limits(Limits::new().max_depth(depth));
        assert_eq!(agree(&parser, br#"{"a":[],"b":[],"c":[]}"#, 0), depth == 2);
    }
}

#[test]
fn names_that_differ_in_one_byte_are_told_apart() {
    for len in 1..=24 {
        let name = |at: usize, letter: &str| "x".repeat(at) + letter + &"x".repeat(len - at - 1);
        let names: Vec<_> = (0..len).map(|at| name(at, "a")).collect();
        let schema = schema(&format!("enum T {{ {} }}", names.join(", ")));
        for (at, known) in names.iter().enumerate() {
            assert_eq!(pack(&schema, &format!("\"{known}\""))[16..], [at as u8]);
            let unknown = format!("\"{}\"", name(at, "b"));
            assert!(json::Parser::new(&schema).pack_into(unknown, &mut Vec::new()).is_err());
        }
    }
}

#[test]
fn a_float_is_rounded_once() {
    let schema = schema("tuple T { narrow: f32, wide: f64 }");
    let check = |number: &str| {
        let blob = pack(&schema, &format!(r#"{{"narrow":{number},"wide":{number}}}"#));
        let (narrow, wide) = (number.parse::<f32>().unwrap(), number.parse::<f64>().unwrap());
        assert_eq!(
            blob[16..],
            [&narrow.to_le_bytes()[..], &wide.to_le_bytes()].concat(),
            "{number}"
        );
    };
    [
        "0",
        "-0",
        "-0.0",
        "16777217",
        "9007199254740993",
        "0.00000000000000000000001",
        "7.038531e-26",
        "1.00000005960464478",
    ]
    .into_iter()
    .for_each(check);
    for_all(3000, |dice| {
        let narrow = f32::from_bits(0x3000_0000 + dice.below(0x2000_0000) as u32);
        let halfway = f64::from(narrow).midpoint(narrow.next_up().into());
        check(&format!("{halfway:.*}", dice.below(20)));
        check(&format!("-{narrow}"));
    });
}
