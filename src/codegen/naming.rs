//! The naming rules that the generators of all languages share. They are a contract: programs are
//! written against the names that they give.

use std::collections::HashMap;

use crate::schema::type_ref::{TypeKind, TypeRef};

/// Spells out as the word `uXX` what an ASCII identifier cannot hold: each character
/// beyond ASCII, or every one if the name has no letter or digit.
#[must_use]
pub fn ascii_words(name: &str) -> String {
    let has_word = name.contains(|c: char| c.is_ascii_alphanumeric() || !c.is_ascii());
    let spell = |c: char| {
        if c.is_ascii() && has_word { c.into() } else { format!(" u{:x} ", u32::from(c)) }
    };
    name.chars().map(spell).collect()
}

/// Changes the letter case. Underscores at either end stay, so `_id` is not `id`.
#[must_use]
pub fn in_case(name: &str, case: fn(&str) -> String) -> String {
    let words = ascii_words(name);
    let lead = words.len() - words.trim_start_matches('_').len();
    let trail = words.len() - words.trim_end_matches('_').len();
    format!("{}{}{}", "_".repeat(lead), case(&words), "_".repeat(trail))
}

/// The words for the marks of ASCII. Other marks and spaces are spelt as `uXX`.
const MARKS: [(char, &str); 9] = [
    ('+', "plus"),
    ('-', "minus"),
    ('@', "at"),
    ('$', "dollar"),
    ('#', "hash"),
    ('%', "percent"),
    ('.', "dot"),
    (':', "colon"),
    ('/', "slash"),
];

/// Spells out more of a member's name at each `step` from 1 to 3: its marks, its letter case, and
/// then the start of its hash.
fn spelt_out(name: &str, step: usize) -> String {
    let word = |c: char| match MARKS.iter().find(|(mark, _)| *mark == c) {
        Some((_, word)) => format!(" {word} "),
        None if c.is_ascii_alphanumeric() || c == '_' => c.into(),
        None => format!(" u{:x} ", u32::from(c)),
    };
    let has = |is: fn(&u8) -> bool| name.as_bytes().iter().any(is);
    let suffix = match (step, has(u8::is_ascii_uppercase), has(u8::is_ascii_lowercase)) {
        (2, true, false) => " upper".into(),
        (2, true, true) => " mixed".into(),
        (3, ..) => format!(" x{}", &blake3::hash(name.as_bytes()).to_hex()[..8]),
        _ => String::new(),
    };
    name.chars().map(word).chain([suffix]).collect()
}

/// Gives each field or variant of one type an identifier of its own, whatever their order.
///
/// `spell` turns any text into an identifier of the language. Where it gives two members the same
/// one, more of their names is spelt out: first marks such as `+`, then the letter case, and then
/// the start of a hash. Only names that were made to collide can still do so.
///
/// ```
/// use tuplewire::codegen::naming::identifiers;
///
/// let spell = |name: &str| name.replace(|c: char| !c.is_ascii_alphanumeric(), "");
/// assert_eq!(identifiers(["a+", "a-", "b"], spell), ["aplus", "aminus", "b"]);
/// ```
pub fn identifiers<'a>(
    names: impl IntoIterator<Item = &'a str>,
    spell: impl Fn(&str) -> String,
) -> Vec<String> {
    let (mut spelt, names): (Vec<_>, _) =
        names.into_iter().map(|name| (spell(name), Some(name))).unzip();
    tell_apart(&mut spelt, names, spell);
    spelt
}

/// Changes each identifier in `spelt` that another member has too. `names` has the schema's name
/// of each, or `None` for one whose identifier must stay.
pub(super) fn tell_apart(
    spelt: &mut [String],
    mut names: Vec<Option<&str>>,
    spell: impl Fn(&str) -> String,
) {
    for step in 1..=3 {
        let mut uses = HashMap::<String, usize>::new();
        spelt.iter().for_each(|name| *uses.entry(name.clone()).or_default() += 1);
        for (spelt, name) in spelt.iter_mut().zip(&mut names) {
            // A name that is once free stays as it is.
            *name = name.filter(|_| uses[spelt] > 1);
            if let Some(name) = name {
                *spelt = spell(&spelt_out(name, step));
            }
        }
    }
}

const PYTHON_KEYWORDS: &str = "False None True and as assert async await break class continue def \
    del elif else except finally for from global if import in is lambda nonlocal not or pass raise \
    return try while with yield";
/// What every class of the Python package has.
const PYTHON_ATTRIBUTES: &str = "CANONICAL FINGERPRINT NAME View from_dict from_json mro pack \
    pack_batch pack_schema to_dict to_json unpack unpack_batch view views";

/// Returns `name` as a Python identifier that is no keyword and none of the `reserved` words.
///
/// It never starts with two underscores, and never both starts and ends with one. Python, and the
/// Python package, keep such names for themselves.
#[must_use]
pub fn python_identifier(name: &str, reserved: &[&str]) -> String {
    let words = ascii_words(name);
    let words = words.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let word = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    let rest = word.trim_start_matches('_');
    let lead = &word[..word.len() - rest.len()];
    if rest.starts_with(|c: char| c.is_ascii_digit()) {
        format!("_{}", rest.trim_end_matches('_'))
    } else if lead.len() > 1 || rest.contains("__") || rest.ends_with('_') {
        format!("{rest}{lead}")
    } else if PYTHON_KEYWORDS.split(' ').chain(reserved.iter().copied()).any(|taken| taken == word)
    {
        format!("{word}_")
    } else {
        word
    }
}

/// Returns the Python names of a tuple's fields or an enum's variants, in order.
///
/// ```
/// let text = r#"tuple T { userId: u8, from: u8, "two words": u8, __typename: u8, pack: u8 }"#;
/// let schema = tuplewire::Registry::from_text(text)?.schema("T")?;
/// let names = tuplewire::codegen::naming::python_members(schema.ty());
/// assert_eq!(names, ["userId", "from_", "two_words", "typename__", "pack_"]);
/// # Ok::<(), tuplewire::Error>(())
/// ```
#[must_use]
pub fn python_members(ty: TypeRef<'_>) -> Vec<String> {
    let mut reserved: Vec<_> = PYTHON_ATTRIBUTES.split(' ').collect();
    if matches!(ty.kind(), TypeKind::Enum) {
        reserved.extend(["name", "value"]);
    }
    identifiers(ty.members().map(|member| member.name()), |name| python_identifier(name, &reserved))
}
