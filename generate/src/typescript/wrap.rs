//! Breaking a long line of code, in the places where Prettier would.

const WIDTH: usize = 100;

pub(super) fn fits(indent: usize, line: &str) -> bool {
    2 * indent + line.chars().count() <= WIDTH
}

/// Appends `line`, as several lines if it is too long and has a place to break.
pub(super) fn wrap(text: &mut String, indent: usize, line: &str) {
    let pieces = if fits(indent, line) { None } else { pieces(indent, line) };
    match pieces {
        Some(pieces) => pieces.iter().for_each(|(more, piece)| wrap(text, indent + more, piece)),
        None => text.extend([&"  ".repeat(indent), line, "\n"]),
    }
}

/// Returns the lines that `line` breaks into, each with its further indentation.
fn pieces(indent: usize, line: &str) -> Option<Vec<(usize, String)>> {
    let marks = outermost(line);
    let find = |token: &str| marks.iter().copied().find(|&at| line[at..].starts_with(token));
    if let Some(then) = find(" ? ") {
        let other = marks.iter().copied().find(|&at| at > then && line[at..].starts_with(" : "))?;
        let branches = [&line[then + 1..other], &line[other + 1..]].map(|it| (1, it.to_owned()));
        return Some([(0, line[..then].to_owned())].into_iter().chain(branches).collect());
    }
    if let Some(or) = find(" ?? ").filter(|_| line.ends_with(',')) {
        let colon = find(": ")?;
        return Some(match fits(indent + 1, &line[colon + 2..]) {
            true => vec![(0, line[..=colon].into()), (1, line[colon + 2..].into())],
            false => vec![
                (0, line[..=colon].into()),
                (1, line[colon + 2..or + 3].into()),
                (1, line[or + 4..].into()),
            ],
        });
    }
    if let Some((close, statement)) = guarded(line, &marks) {
        return Some(vec![
            (0, format!("{} {{", &line[..=close])),
            (1, statement.into()),
            (0, "}".into()),
        ]);
    }
    if let Some(arrow) = find(" => ").filter(|_| !line.contains("() => [")) {
        let (head, body) = (&line[..arrow + 3], bare(&line[arrow + 4..]));
        return Some(vec![(0, head.to_owned()), (1, format!("{body},"))]);
    }
    let groups = marks.windows(2).filter(|pair| is_list(line, pair[0], pair[1]));
    let longest = groups.max_by_key(|pair| pair[1] - pair[0]);
    let Some(&[open, close]) = longest.filter(|pair| pair[1] - pair[0] > 1) else {
        let colon = find(": \"").or_else(|| find(": '"))?;
        return Some(vec![(0, line[..=colon].to_owned()), (1, line[colon + 2..].to_owned())]);
    };
    let inside = line[open + 1..close].trim();
    let mut arrows = outermost(inside).into_iter().filter(|&at| inside[at..].starts_with(" => "));
    // A last argument that is a function stays on the first line, unless it starts with `new`.
    if let (Some(arrow), None) = (arrows.next(), arrows.next()) {
        let (head, body) =
            (format!("{}{}", &line[..=open], &inside[..arrow + 3]), &inside[arrow + 4..]);
        let is_last = !outermost(body).into_iter().any(|at| body[at..].starts_with(','));
        if is_last && !body.starts_with("new ") && fits(indent, &head) {
            return Some(vec![
                (0, head),
                (1, format!("{},", bare(body))),
                (0, line[close..].into()),
            ]);
        }
    }
    let is_condition = &line[..open] == "if ";
    let (separator, last) = if is_condition { (" ||", "") } else { (",", ",") };
    let ends = outermost(inside).into_iter().filter(|&at| inside[at..].starts_with(separator));
    let (mut pieces, mut start) = (vec![(0, line[..=open].to_owned())], 0);
    for end in ends {
        pieces.push((1, format!("{}{separator}", inside[start..end].trim())));
        start = end + separator.len();
    }
    pieces.push((1, format!("{}{last}", inside[start..].trim())));
    pieces.push((0, line[close..].to_owned()));
    Some(pieces)
}

/// If `line` is an `if` with one statement and no braces, returns where its condition is closed, and
/// the statement.
fn guarded<'l>(line: &'l str, marks: &[usize]) -> Option<(usize, &'l str)> {
    let close = marks.iter().copied().find(|&at| line[at..].starts_with(") "))?;
    (line.starts_with("if (") && line.ends_with(';')).then(|| (close, &line[close + 2..]))
}

/// Tells whether there are brackets at these offsets whose content may go on lines of its own.
/// Those of an index, a computed key or a mere grouping take no comma, so they stay as they are.
fn is_list(line: &str, open: usize, close: usize) -> bool {
    let (before, after) = (&line[..open], &line[close..]);
    match line.as_bytes()[open] {
        b'(' => {
            before == "if "
                || before.ends_with(|it: char| it.is_alphanumeric() || "_$>".contains(it))
        }
        b'[' => before.ends_with(' ') && !after.starts_with("]("),
        b'{' => true,
        _ => false,
    }
}

/// Returns the body of an arrow function without its parentheses, and without a comma after it.
fn bare(body: &str) -> &str {
    let body = body.trim_end_matches(',');
    body.strip_prefix('(').and_then(|body| body.strip_suffix(')')).unwrap_or(body)
}

/// Returns the offsets of the characters that are in no string and no brackets. The outermost
/// brackets themselves are among them.
fn outermost(line: &str) -> Vec<usize> {
    let (mut marks, mut depth, mut quote, mut before) = (Vec::new(), 0_usize, None, ' ');
    let mut characters = line.char_indices();
    while let Some((at, it)) = characters.next() {
        let was_outside = depth == 0 && quote.is_none();
        match (quote, it) {
            (Some(_), '\\') => drop(characters.next()),
            (Some(open), _) => quote = (it != open).then_some(open),
            (None, '"' | '\'') => quote = Some(it),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth = depth.saturating_sub(1),
            // An operator has a space before it, and the brackets of a type's arguments have none.
            (None, '<') if before != ' ' => depth += 1,
            (None, '>') if !matches!(before, ' ' | '=') => depth = depth.saturating_sub(1),
            _ => {}
        }
        if was_outside || (depth == 0 && quote.is_none()) {
            marks.push(at);
        }
        before = it;
    }
    marks
}
