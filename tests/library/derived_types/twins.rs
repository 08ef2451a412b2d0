//! The types of `kinds.tw`, derived. None has `Clone`, `Debug` or `Default`.

use std::collections::{BTreeMap, HashMap};

use tuplewire::{Date, Decimal, Duration, Millis, Nanos, Timestamp, Uuid};

macro_rules! derived {
    ($($item:item)*) => {$(
        #[derive(tuplewire::Message)]
        #[tuplewire(namespace = "kinds", rename_all = "snake_case")]
        $item
    )*};
}

type Row = Vec<f32>;

derived! {
    pub struct Everything {
        scalars: Scalars, texts: Texts, maps: Option<Box<Maps>>, flags: Vec<bool>,
        numbers: Vec<u16>, maybe: Vec<Option<i32>>, points: Vec<Point>, grid: Vec<Row>,
        corners: [Point; 2], digest: [u8; 40], shapes: Vec<Shape>,
        #[tuplewire(bytes)] raw: Vec<Vec<u8>>,
        nothing: Empty, last: Option<Point>,
    }
    pub struct Scalars {
        a: bool, b: u8, c: u16, d: u32, e: u64, f: i8, g: i16, h: i32, i: i64, j: f32, k: f64,
        id: Uuid, day: Date, at: Timestamp<Nanos>, took: Duration<Millis>,
        small: Decimal<4, 2>, large: Decimal<38, 10>, colour: Colour, some_bool: Option<bool>,
        some_id: Option<uuid::Uuid>, some_large: Option<Decimal<20, 0>>,
        some_colour: Option<Colour>,
    }
    pub struct Texts {
        a: String, b: Option<Box<str>>, c: Label, #[tuplewire(bytes)] raw: Option<Vec<u8>>,
        d: String, all: Vec<Label>, some: Vec<Option<String>>,
    }
    pub struct Maps {
        fixed: HashMap<i16, Point>, by_number: BTreeMap<Backwards, String>,
        by_text: HashMap<Label, bool>,
        #[tuplewire(bytes)] both: BTreeMap<String, Vec<Vec<u8>>>,
    }
    pub struct Point { x: i32, y: i32 }
    pub struct Empty;
    pub enum Colour { Red = 7, Green = 1, Blue }
    pub enum Shape {
        None, Dot(Point), Label(Option<String>), Radius(f64), Path(Vec<Point>),
        Blob(#[tuplewire(bytes)] Vec<u8>),
    }
    pub struct Tree {
        name: String, next: Option<Box<Self>>, children: Vec<Tree>,
        by_name: HashMap<String, Self>,
    }
    pub enum Expr { Not(Box<Self>), Maybe(Option<Box<Expr>>), Both(Box<Pair>), Number(i64) }
    pub struct Pair { left: Expr, right: Expr }
}

#[derive(tuplewire::Message, PartialEq, Eq, Hash)]
pub struct Label(String);

/// A key whose own order is not the format's.
#[derive(tuplewire::Message, PartialEq, Eq)]
pub struct Backwards(u64);

impl Ord for Backwards {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        other.0.cmp(&self.0)
    }
}

impl PartialOrd for Backwards {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}
