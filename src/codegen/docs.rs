//! A schema's doc comments as rustdoc that no tool mistakes for code.

/// Returns `doc` as lines of `///`. Nothing in it becomes a doctest of the user's crate.
pub(super) fn comment(doc: Option<&str>) -> String {
    let mut fence: Option<String> = None;
    let lines = doc.into_iter().flat_map(str::lines).map(|line| {
        let line: String = line.chars().map(|c| if is_unprintable(c) { ' ' } else { c }).collect();
        let text = line.trim();
        let marks: String =
            text.chars().take_while(|&c| matches!(c, '`' | '~') && text.starts_with(c)).collect();
        let line = match &fence {
            Some(open) if marks.starts_with(open) && marks == text => {
                fence.take().unwrap_or_default()
            }
            Some(_) => line.trim_end().into(),
            None if marks.len() >= 3 => format!("{}text", fence.insert(marks)),
            // An indent would start a block of code, and so would a fence in a list or quote.
            None => text
                .split(' ')
                .filter(|word| !word.is_empty())
                .collect::<Vec<_>>()
                .join(" ")
                .replace("```", "`")
                .replace("~~~", "~"),
        };
        if line.is_empty() { "///\n".into() } else { format!("/// {line}\n") }
    });
    lines.collect()
}

/// The compiler refuses a comment with a mark that turns the direction of text.
fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}
