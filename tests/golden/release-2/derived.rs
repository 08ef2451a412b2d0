// Frozen, with the files beside it. These types use each rule by which the derive names things.

#[derive(tuplewire::Message, Debug, PartialEq)]
#[tuplewire(namespace = "release", rename_all = "camelCase")]
struct Trip {
    trip_id: Id,
    r#type: Kind,
    #[tuplewire(rename = "start point")]
    start: (f32, f32),
    #[tuplewire(unit = "ms")]
    took: std::time::Duration,
    #[tuplewire(bytes)]
    ticket: Option<Vec<u8>>,
    seats: Vec<u8>,
    fares: std::collections::BTreeMap<String, tuplewire::Decimal<9, 2>>,
    events: Vec<Event>,
    next: Option<Box<Trip>>,
    #[tuplewire(skip)]
    cached: u8,
}

#[derive(tuplewire::Message, Debug, PartialEq)]
struct Id(u64);

#[derive(tuplewire::Message, Clone, Copy, Debug, PartialEq)]
#[tuplewire(rename_all = "snake_case")]
enum Kind {
    OneWay = 7,
    RoundTrip = 3,
}

#[derive(tuplewire::Message, Debug, PartialEq)]
#[tuplewire(namespace = "release")]
enum Event {
    Left,
    Stopped(String),
    Moved { km: u16 },
    Swapped(u8, u8),
}

fn trip() -> Trip {
    Trip {
        trip_id: Id(7),
        r#type: Kind::RoundTrip,
        start: (1.5, -2.0),
        took: std::time::Duration::from_millis(90_500),
        ticket: Some(vec![0, 255]),
        seats: vec![3, 4],
        fares: [("adult".into(), "12.50".parse().unwrap())].into(),
        events: vec![
            Event::Left,
            Event::Stopped("Tromsø".into()),
            Event::Moved { km: 300 },
            Event::Swapped(3, 4),
        ],
        next: None,
        cached: 0,
    }
}
