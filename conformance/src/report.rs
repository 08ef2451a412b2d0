//! Comparing answers, and wording what differs.

use serde_json::Value as Json;

/// How many characters of a request or a value are shown.
const MOST_SHOWN: usize = 600;

/// Returns the first place where `found` is not the `expected` answer.
pub fn difference(expected: &Json, found: &Json) -> Option<String> {
    let keys = expected.as_object()?.keys().map(String::as_str).filter(|&key| key != "message");
    let mut keys = ["verdict"].into_iter().chain(keys);
    let mut text =
        keys.find_map(|key| Some(format!("{key}{}", within(&expected[key], &found[key])?)))?;
    for (who, answer) in [("the library", expected), ("the driver", found)] {
        if let Some(message) = answer.get("message") {
            text += &format!("\n  {who} said: {}", shortened(&message.to_string()));
        }
    }
    Some(text)
}

fn within(expected: &Json, found: &Json) -> Option<String> {
    let (place, expected, found) = match (expected, found) {
        (Json::Array(ours), Json::Array(theirs)) if ours.len() == theirs.len() => {
            let mut pairs = ours.iter().zip(theirs).enumerate();
            return pairs.find_map(|(at, (a, b))| Some(format!("[{at}]{}", within(a, b)?)));
        }
        _ if expected == found => return None,
        (Json::String(ours), Json::String(theirs)) if ours.len() > MOST_SHOWN => {
            let same = ours.chars().zip(theirs.chars()).take_while(|(a, b)| a == b).count();
            let rest = |text: &str| Json::from(text.chars().skip(same).collect::<String>());
            (format!(", after {same} characters"), &rest(ours), &rest(theirs))
        }
        _ => (String::new(), expected, found),
    };
    let [expected, found] = [expected, found].map(|json| shortened(&json.to_string()));
    Some(format!("{place}: expected {expected}, found {found}"))
}

/// Returns the start of a long text, and a short one whole.
pub fn shortened(text: &str) -> String {
    match text.char_indices().nth(MOST_SHOWN) {
        Some((end, _)) => format!("{}… ({} bytes)", &text[..end], text.len()),
        None => text.into(),
    }
}
