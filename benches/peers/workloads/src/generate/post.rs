//! The generator of `post`: wide, nested and sparse, with most of its prose beyond ASCII.

use std::ops::RangeInclusive;

use crate::Workload;
use crate::model::*;
use crate::random::Random;

/// How a language is written.
struct Language {
    code: &'static str,
    /// The ranges that letters come from. One that is listed twice is twice as likely.
    letters: &'static [RangeInclusive<char>],
    space: &'static str,
}

const ENGLISH: Language = Language { code: "en", letters: &['a'..='z'], space: " " };
const FRENCH: Language = Language {
    code: "fr",
    letters: &['a'..='z', 'a'..='z', 'a'..='z', 'a'..='z', 'a'..='z', 'à'..='ï'],
    space: " ",
};
const RUSSIAN: Language = Language { code: "ru", letters: &['а'..='я'], space: " " };
const ARABIC: Language = Language { code: "ar", letters: &['\u{627}'..='\u{63a}'], space: " " };
const KOREAN: Language = Language { code: "ko", letters: &['가'..='힣'], space: " " };
const JAPANESE: Language = Language {
    code: "ja",
    letters: &['ぁ'..='ん', 'ぁ'..='ん', 'ァ'..='ン', '一'..='龥'],
    space: "",
};
const LANGUAGES: [&Language; 10] = [
    &JAPANESE, &JAPANESE, &JAPANESE, &JAPANESE, &ENGLISH, &ENGLISH, &FRENCH, &RUSSIAN, &ARABIC,
    &KOREAN,
];

impl Language {
    /// Words of this language with a few ASCII words and emoji among them, `bytes` long. Some
    /// words end in a line break or a quotation mark, which JSON must escape.
    fn prose(&self, random: &mut Random, bytes: RangeInclusive<u64>) -> String {
        let len = random.within(bytes) as usize;
        let mut text = String::new();
        while text.len() < len {
            let (letters, most) = match random.within(1..=40) {
                1 => (&['😀'..='🙏'][..], 2),
                2..=5 => (ENGLISH.letters, 12),
                _ => (self.letters, 9),
            };
            for _ in 0..random.within(1..=most) {
                let range = &letters[random.bits() as usize % letters.len()];
                let code = random.within((*range.start()).into()..=(*range.end()).into());
                text.extend(char::from_u32(code as u32));
            }
            text += match random.within(1..=60) {
                1..=2 => "\n",
                3 => "\"",
                _ => self.space,
            };
        }
        while text.len() > len {
            text.pop();
        }
        let short = len - text.len();
        text + &".".repeat(short)
    }
}

/// Makes a `Quoted`, or a `Post` if it is given the field that only a post has.
macro_rules! post {
    ($name:ident { $($quoted:ident)? }, $random:ident, $language:ident) => {{
        let (random, language) = (&mut *$random, $language);
        let (reply, located) = (random.one_in(4), random.one_in(20));
        $name {
            id: id(random),
            created: random.within(1_200_000_000_000..=1_770_000_000_000) as i64,
            date: date(random),
            text: language.prose(random, 160..=440),
            source: format!("<a href=\"{}\">{}</a>", url(random, 10..=25), handle(random)),
            permalink: url(random, 14..=15),
            lang: language.code.to_owned(),
            truncated: random.one_in(10),
            reply_to_post: reply.then(|| id(random)),
            reply_to_user: reply.then(|| id(random)),
            reply_to_handle: reply.then(|| handle(random)),
            author: author(random, language),
            latitude: located.then(|| random.float(90.0).into()),
            longitude: located.then(|| random.float(180.0).into()),
            place: random.sometimes(10, |random| Place {
                name: language.prose(random, 5..=30),
                country: language.prose(random, 5..=20),
                district: random.maybe(|random| language.prose(random, 5..=30)),
            }),
            entities: entities(random, language),
            reposts: count(random),
            likes: count(random),
            replies: random.sometimes(3, count),
            impressions: random.sometimes(3, count),
            liked: random.one_in(10),
            reposted: random.one_in(20),
            sensitive: random.sometimes(4, |random| random.one_in(10)),
            withheld: random.sometimes(50, |random| random.text(2..=2)).into_iter().collect(),
            $($quoted)?
        }
    }};
}

impl Workload for Post {
    const NAME: &'static str = "post";
    const TYPE: &'static str = "bench.Post";
    type Borrowed<'a> = Post<&'a str>;
    type BorrowedText<'a> = Post<&'a str>;

    fn generate(seed: u64) -> Self {
        let random = &mut Random::new(seed);
        let language = random.pick(&LANGUAGES);
        let quoted = (!random.one_in(4)).then(|| post!(Quoted {}, random, language));
        post!(Post { quoted }, random, language)
    }
}

fn author(random: &mut Random, language: &Language) -> Author {
    let (zoned, known) = (random.one_in(4), random.one_in(8));
    let color = |random: &mut Random| format!("{:06X}", random.bits() >> 40);
    Author {
        id: id(random),
        name: language.prose(random, 5..=40),
        handle: handle(random),
        location: random.maybe(|random| language.prose(random, 5..=40)),
        description: (!random.one_in(10)).then(|| language.prose(random, 100..=500)),
        url: random.sometimes(4, |random| url(random, 10..=40)),
        links: random.sometimes(4, link).into_iter().collect(),
        bio_links: random.sometimes(10, link).into_iter().collect(),
        locked: random.one_in(20),
        verified: random.one_in(20),
        followers: count(random),
        following: count(random),
        listed: count(random),
        posts: count(random),
        joined: date(random),
        utc_offset: zoned.then(|| (random.within(0..=24) as i32 - 11) * 3600),
        time_zone: zoned.then(|| random.text(5..=26)),
        lang: language.code.to_owned(),
        avatar: url(random, 30..=60),
        secure_avatar: url(random, 30..=60),
        banner: random.maybe(|random| url(random, 25..=45)),
        pinned: random.sometimes(5, id),
        theme: Theme {
            background: color(random),
            image: url(random, 20..=40),
            secure_image: url(random, 20..=40),
            link_color: color(random),
            text_color: color(random),
            border_color: color(random),
            fill_color: color(random),
            tiled: random.one_in(8),
        },
        followed: known.then(|| random.one_in(2)),
        muted: known.then(|| random.one_in(10)),
    }
}

fn entities(random: &mut Random, language: &Language) -> Entities {
    let hashtag = |random: &mut Random| Hashtag {
        text: language.prose(random, 5..=30),
        start: offset(random),
        stop: offset(random),
    };
    Entities {
        hashtags: few(random, hashtag),
        symbols: random.sometimes(50, hashtag).into_iter().collect(),
        links: few(random, link),
        mentions: few(random, |random| Mention {
            id: id(random),
            name: language.prose(random, 5..=40),
            handle: handle(random),
            start: offset(random),
            stop: offset(random),
        }),
        media: random.sometimes(5, |random| Media {
            id: id(random),
            url: url(random, 35..=50),
            caption: random.sometimes(4, |random| language.prose(random, 5..=200)),
            width: random.within(100..=4096) as u16,
            height: random.within(100..=4096) as u16,
        }),
    }
}

fn link(random: &mut Random) -> Link {
    Link {
        url: url(random, 14..=15),
        expanded: random.maybe(|random| url(random, 15..=70)),
        start: offset(random),
        stop: offset(random),
    }
}

/// A position in a post's text.
fn offset(random: &mut Random) -> u16 {
    random.within(0..=140) as u16
}

/// A list that is empty in two cases of three.
fn few<T>(random: &mut Random, make: impl FnMut(&mut Random) -> T) -> Vec<T> {
    random.sometimes(3, |random| random.list(1..=3, make)).unwrap_or_default()
}

fn id(random: &mut Random) -> i64 {
    (random.bits() >> 4) as i64
}

/// A date as text, in a form that only the sender knows.
fn date(random: &mut Random) -> String {
    random.text(24..=24)
}

fn count(random: &mut Random) -> u32 {
    random.skewed(1_000_000) as u32
}

fn handle(random: &mut Random) -> String {
    random.text(5..=15)
}

fn url(random: &mut Random, len: RangeInclusive<u64>) -> String {
    format!("https://{}", random.text(len))
}
