//! Schema names as Rust names. These rules are a contract: programs are written against them.

use std::collections::HashMap;

use heck::{ToSnakeCase, ToUpperCamelCase};

use super::naming::{ascii_words, in_case, tell_apart};
use super::options::{Config, Target};
use crate::name::Name;
use crate::schema::diagnostic::{Report, SchemaError};
use crate::schema::model::{Id, Kind, TypeSet};

/// Those of every edition, with the reserved ones.
const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub ref \
    return static struct trait true try type typeof unsafe unsized use virtual where while yield";
/// These cannot be raw identifiers.
const PATH_WORDS: [&str; 4] = ["self", "Self", "super", "crate"];

fn escape(name: String) -> String {
    match name.as_str() {
        word if word.starts_with(|c: char| c.is_ascii_digit()) => format!("_{word}"),
        word if PATH_WORDS.contains(&word) => format!("{word}_"),
        word if KEYWORDS.split(' ').any(|keyword| keyword == word) => format!("r#{word}"),
        _ => name,
    }
}

/// For fields and modules.
fn snake(name: &str) -> String {
    escape(in_case(name, str::to_snake_case))
}

/// For types and variants.
fn camel(name: &str) -> String {
    escape(ascii_words(name).to_upper_camel_case())
}

struct TypeNames {
    /// The path of a type that another crate or module has.
    elsewhere: Option<String>,
    module: Vec<String>,
    owned: String,
    members: Vec<String>,
}

impl TypeNames {
    fn with(&self, suffix: &str) -> String {
        if suffix.is_empty() {
            self.owned.clone()
        } else {
            format!("{}{suffix}", self.owned.trim_end_matches('_'))
        }
    }
}

/// The Rust names of a whole set, known not to collide.
pub(super) struct Names(Vec<TypeNames>);

impl Names {
    pub(super) fn of(set: &TypeSet, config: &Config) -> Result<Self, SchemaError> {
        let mut report = Report::default();
        let names = Self(set.named().map(|id| type_names(set, id, config, &mut report)).collect());
        // Modules of one name merge, but share their space of names with types.
        let mut taken: HashMap<(&[String], String), (Id, bool)> = HashMap::new();
        for (id, names) in set.named().zip(&names.0).filter(|named| named.1.elsewhere.is_none()) {
            let modules = (0..names.module.len())
                .map(|depth| (&names.module[..depth], names.module[depth].clone(), true));
            let types = suffixes(set, id)
                .iter()
                .map(|suffix| (&names.module[..], names.with(suffix), false));
            for (parent, name, is_module) in modules.chain(types) {
                let (other, was_module) =
                    *taken.entry((parent, name.clone())).or_insert((id, is_module));
                if other != id && !(is_module && was_module) && !report.is_full() {
                    let (this, other) = (set.decl(id), set.decl(other));
                    let place = other.span.place(&set.sources);
                    report.add(
                        this.span,
                        format!(
                            "`{}` and `{}` ({place}) both need the Rust name `{name}`{}",
                            this.name,
                            other.name,
                            way_out(&this.name)
                        ),
                    );
                    break;
                }
            }
        }
        if report.is_empty() { Ok(names) } else { Err(report.into_error(&set.sources)) }
    }

    pub(super) fn module(&self, id: Id) -> &[String] {
        &self.0[id as usize].module
    }

    /// Returns the owned type's name, with `View`, `Parts` or nothing after it.
    pub(super) fn item(&self, id: Id, suffix: &str) -> String {
        self.0[id as usize].with(suffix)
    }

    pub(super) fn elsewhere(&self, id: Id) -> Option<&str> {
        self.0[id as usize].elsewhere.as_deref()
    }

    pub(super) fn members(&self, id: Id) -> &[String] {
        &self.0[id as usize].members
    }
}

/// Returns what follows the type's name in each item that it gets.
fn suffixes(set: &TypeSet, id: Id) -> &'static [&'static str] {
    match set.ty(id) {
        ty if ty.scalar => &[""],
        _ if super::analysis::has_parts(set, id) => &["", "View", "Parts"],
        _ => &["", "View"],
    }
}

fn way_out(what: &str) -> String {
    format!("; `Config::rename` or `--rename` gives `{what}` another")
}

fn type_names(set: &TypeSet, id: Id, config: &Config, report: &mut Report) -> TypeNames {
    let (decl, renames) = (set.decl(id), &config.renames);
    let mut parts = decl.name.split('.');
    let last = parts.next_back().unwrap_or_default();
    let owned = camel(renames.get(&*decl.name).map_or(last, String::as_str));
    let module: Vec<String> = parts.map(snake).collect();

    let paths = config.extern_paths.iter();
    let paths = paths.filter_map(|(what, path)| Some((Target::of(what).covers(&decl.name)?, path)));
    if let Some((covered, path)) = paths.max_by_key(|found| found.0) {
        let rest = module.iter().chain([&owned]).skip(covered);
        let path = rest.fold(path.clone(), |path, name| format!("{path}::{name}"));
        return TypeNames { elsewhere: Some(path), module, owned, members: Vec::new() };
    }

    let mangle = if matches!(set.ty(id).kind, Kind::Enum(_)) { camel } else { snake };
    let key = |member: &str| format!("{}:{member}", decl.name);
    let renamed = |name| mangle(renames.get(&key(name)).map_or(name, String::as_str));
    let mut members: Vec<String> = decl.names().map(renamed).collect();
    let own = decl.names().map(|name| (!renames.contains_key(&key(name))).then_some(name));
    tell_apart(&mut members, own.collect(), mangle);
    let mut taken = HashMap::new();
    for (member, rust) in decl.members.iter().zip(&members) {
        if let Some(other) = taken.insert(rust, &member.name) {
            let (this, other) = (Name(&member.name), Name(other));
            report.add(
                member.span,
                format!(
                    "`{this}` and `{other}` of `{}` both need the Rust name `{rust}`{}",
                    decl.name,
                    way_out(&key(&member.name))
                ),
            );
        }
    }
    TypeNames { elsewhere: None, module, owned, members }
}
