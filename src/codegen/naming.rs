//! The naming rules that the generators of all languages share. They are a contract: programs are
//! written against the names that they give.

use std::collections::HashMap;
use std::hash::Hash;

use super::claims::settle;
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

/// Returns the text that a name's identifier is made from at each `step`: the name itself, then
/// with its marks spelt out, then with its letter case too, and last with a hash of `full_name`.
fn spelt_out(name: &str, full_name: &str, step: usize) -> Option<String> {
    let word = |c: char| match MARKS.iter().find(|(mark, _)| *mark == c) {
        Some((_, word)) => format!(" {word} "),
        None if c.is_ascii_alphanumeric() || c == '_' => c.into(),
        None => format!(" u{:x} ", u32::from(c)),
    };
    let has = |is: fn(&u8) -> bool| name.as_bytes().iter().any(is);
    let suffix = match step {
        0 => return Some(name.into()),
        1 => String::new(),
        2 if !has(u8::is_ascii_uppercase) => " plain".into(),
        2 if !has(u8::is_ascii_lowercase) => " upper".into(),
        2 => " mixed".into(),
        3 => format!(" x{}", &blake3::hash(full_name.as_bytes()).to_hex()[..8]),
        _ => return None,
    };
    Some(name.chars().map(word).chain([suffix]).collect())
}

pub(super) fn last_part(full_name: &str) -> &str {
    full_name.rsplit('.').next().unwrap_or(full_name)
}

/// A name in a schema that needs an identifier.
struct Wanted<'a> {
    /// Numbers the member or type that has the name, or once had it.
    owner: usize,
    name: &'a str,
    full_name: &'a str,
    /// What the user chose to stand in for the name.
    renamed: Option<&'a str>,
}

/// Returns an identifier for each name. `spell` and `key` are as in [`type_identifiers`].
///
/// A rename to the identifier that a name would have by itself lets it keep that one. Any other
/// rename moves no name aside, since old code would then read the wrong member.
fn tell_apart<K: Eq + Hash>(
    names: &[Wanted<'_>],
    spell: impl Fn(usize, &str) -> String,
    key: impl Fn(usize, &str) -> K,
) -> Vec<String> {
    let candidate = |index: usize, step| {
        let Wanted { name, full_name, renamed, .. } = names[index];
        if renamed.is_some_and(|new| step > 0 || spell(index, new) != spell(index, name)) {
            return None;
        }
        Some(spell(index, &spelt_out(name, full_name, step)?))
    };
    let owners: Vec<_> = names.iter().map(|wanted| wanted.owner).collect();
    let mut identifiers = settle(&owners, candidate, key);
    for (index, wanted) in names.iter().enumerate() {
        if let Some(new) = wanted.renamed {
            identifiers[index] = spell(index, new);
        }
    }
    identifiers
}

/// Gives each field or variant of `ty` an identifier of its own, whatever their order.
///
/// `spell` turns any text into an identifier of the language. Where it gives two members the same
/// one, neither keeps it, and more of their names is spelt out. The names in `@was` and `@removed`
/// take part too, since old code may still use them. Only renames, and names that were made to
/// collide, can still give two members one identifier.
///
/// ```
/// use tuplewire::codegen::naming::member_identifiers;
///
/// let text = r#"enum E { "a+", "a-", b, B, c }"#;
/// let schema = tuplewire::Registry::from_text(text)?.schema("E")?;
/// let spell = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
/// let names = member_identifiers(schema.ty(), |_| None, spell);
/// assert_eq!(names, ["aplus", "aminus", "bplain", "bupper", "c"]);
/// # Ok::<(), tuplewire::Error>(())
/// ```
pub fn member_identifiers<'a>(
    ty: TypeRef<'a>,
    renamed: impl Fn(&str) -> Option<&'a str>,
    spell: impl Fn(&str) -> String,
) -> Vec<String> {
    let wanted = |owner, name, renamed| Wanted { owner, name, full_name: name, renamed };
    let mut names: Vec<_> = (ty.members())
        .map(|member| wanted(member.index(), member.name(), renamed(member.name())))
        .collect();
    let count = names.len();
    for member in ty.members() {
        names.extend(member.former_names().map(|name| wanted(member.index(), name, None)));
    }
    names.extend((count..).zip(ty.removed_names()).map(|(owner, name)| wanted(owner, name, None)));
    let mut identifiers = tell_apart(&names, |_, text| spell(text), |_, it| it.to_owned());
    identifiers.truncate(count);
    identifiers
}

/// Gives types identifiers as [`member_identifiers`] does, from the last parts of their names.
///
/// `spell` and `key` take a type's index first. Two types collide if `key` gives the same for
/// their identifiers, so it includes the module or package.
pub fn type_identifiers<'a, K: Eq + Hash>(
    full_names: impl IntoIterator<Item = &'a str>,
    renamed: impl Fn(&str) -> Option<&'a str>,
    spell: impl Fn(usize, &str) -> String,
    key: impl Fn(usize, &str) -> K,
) -> Vec<String> {
    let wanted = |(owner, full_name)| Wanted {
        owner,
        name: last_part(full_name),
        full_name,
        renamed: renamed(full_name),
    };
    tell_apart(&full_names.into_iter().enumerate().map(wanted).collect::<Vec<_>>(), spell, key)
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
    member_identifiers(ty, |_| None, python_spelling(ty))
}

fn python_spelling(ty: TypeRef<'_>) -> impl Fn(&str) -> String {
    let mut reserved: Vec<_> = PYTHON_ATTRIBUTES.split(' ').collect();
    if matches!(ty.kind(), TypeKind::Enum) {
        reserved.extend(["name", "value"]);
    }
    move |name| python_identifier(name, &reserved)
}

/// Returns the names that stored pickles may have for the members of `ty`, in order.
///
/// They follow a rule under which a member with nothing to spell out kept a shared name.
///
/// ```
/// let text = r#"tuple T { "a-b": u8, a_b: u8 }"#;
/// let schema = tuplewire::Registry::from_text(text)?.schema("T")?;
/// let names = tuplewire::codegen::naming::pickled_python_members(schema.ty());
/// assert_eq!(names, ["a_minus_b", "a_b"]);
/// # Ok::<(), tuplewire::Error>(())
/// ```
#[must_use]
pub fn pickled_python_members(ty: TypeRef<'_>) -> Vec<String> {
    let spell = python_spelling(ty);
    let mut identifiers: Vec<_> = ty.members().map(|member| spell(member.name())).collect();
    let mut moving: Vec<_> = ty.members().collect();
    for step in 1..=3 {
        let mut uses = HashMap::<String, usize>::new();
        for identifier in &identifiers {
            *uses.entry(identifier.clone()).or_default() += 1;
        }
        moving.retain(|member| uses[&identifiers[member.index()]] > 1);
        for member in &moving {
            let name = member.name();
            let has_capitals = name.contains(|c: char| c.is_ascii_uppercase());
            if let Some(text) = spelt_out(name, name, step).filter(|_| step != 2 || has_capitals) {
                identifiers[member.index()] = spell(&text);
            }
        }
    }
    identifiers
}

/// Returns the names of the classes in one Python module, which are none of the `reserved` words.
///
/// A class has the last part of its type's name, or the full name if another type wants that part.
///
/// ```
/// let names = tuplewire::codegen::naming::python_classes(&["a.X", "X", "a.Y"], &[]);
/// assert_eq!(names, ["a_X", "X_upper", "Y"]);
/// ```
#[must_use]
pub fn python_classes(full_names: &[&str], reserved: &[&str]) -> Vec<String> {
    let candidate = |index: usize, step: usize| {
        let name = full_names[index];
        let text = match step {
            0 => last_part(name).into(),
            _ => spelt_out(name, name, step - 1)?,
        };
        Some(python_identifier(&text, reserved))
    };
    settle(&(0..full_names.len()).collect::<Vec<_>>(), candidate, |_, it| it.to_owned())
}
