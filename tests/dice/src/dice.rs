//! Seeded random schemas, values and damage.

use std::collections::BTreeMap;

use tuplewire::dynamic::{TypeKind, TypeRef};
use tuplewire::{Registry, Schema};

use crate::model::Model;
use crate::rolls::Rolls;

/// A source of chance. Wherever it chooses, the first choice should be the simplest, since a
/// failing case shrinks towards it.
pub struct Dice {
    rolls: Rolls,
    /// Whether it prints each schema and value that it makes.
    is_verbose: bool,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self::rolling(Rolls::seeded(seed), false)
    }

    pub(crate) fn rolling(rolls: Rolls, is_verbose: bool) -> Self {
        Self { rolls, is_verbose }
    }

    pub fn bits(&mut self) -> u64 {
        self.rolls.roll(u64::MAX)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.rolls.roll(bound as u64 - 1) as usize
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn shuffled<T>(&mut self, items: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut items: Vec<T> = items.into_iter().collect();
        if self.below(3) > 0 {
            (1..items.len()).for_each(|at| items.swap(at, self.below(at + 1)));
        }
        items
    }

    /// Returns a type's text; only through `?`, `list` or `map` may it reach `T0` to `T{own}`.
    fn ty(&mut self, own: usize, count: usize, nesting: u32) -> String {
        const SCALARS: &str = "bool u8 u16 u32 u64 i8 i16 i32 i64 f32 f64 uuid date timestamp<ms> \
                               timestamp<us> timestamp<ns> duration<ms> duration<us> duration<ns> \
                               decimal<3,1> decimal<18,4> decimal<38,9> Bare";
        let scalar = self.pick(&SCALARS.split(' ').collect::<Vec<_>>());
        let any = format!("T{}", self.below(count));
        let inner = |dice: &mut Self| {
            if dice.below(4) == 0 { any.clone() } else { dice.ty(own, count, nesting + 1) }
        };
        match self.below(if nesting < 3 { 13 } else { 7 }) {
            0..=2 => scalar.into(),
            3 | 4 => "string".into(),
            5 => "bytes".into(),
            6 if own + 1 < count => format!("T{}", own + 1 + self.below(count - own - 1)),
            6 => "Fixed".into(),
            7 | 8 => format!("{}?", inner(self).trim_end_matches('?')),
            9 | 10 => format!("list<{}>", inner(self)),
            11 => format!(
                "map<{}, {}>",
                self.pick(&["string", "string", "string", "i8", "u16", "i32", "u32", "i64", "u64"]),
                inner(self)
            ),
            _ => format!("array<{}, {}>", self.pick(&[scalar, "Fixed", "u8?"]), 1 + self.below(3)),
        }
    }

    /// Returns the members of each of `T0`, `T1`…, and whether it is an enum.
    pub fn declarations(&mut self) -> Vec<Declaration> {
        let count = 1 + self.below(4);
        let declaration = |own| {
            let is_enum = own > 0 && self.below(3) == 0;
            let members = (0..usize::from(is_enum) + self.below(7)).map(|index| {
                let name = format!("{}{index}\"", self.pick(&["\"f", "\"f", "\"é \\\""]));
                (name, (!is_enum || self.below(3) > 0).then(|| self.ty(own, count, 0)))
            });
            Declaration { is_enum, members: members.collect() }
        };
        let declarations: Vec<_> = (0..count).map(declaration).collect();
        if self.is_verbose {
            eprintln!("{}", text_of(&declarations));
        }
        declarations
    }

    pub fn schema(&mut self) -> Schema {
        Registry::from_text(&text_of(&self.declarations())).unwrap().schema("T0").unwrap()
    }

    fn integer(&mut self, least: i128, greatest: i128) -> Model {
        let wide = i128::from(self.bits() >> 2) << 64 | i128::from(self.bits());
        let any = least + (wide as u128 % (greatest.abs_diff(least) + 1)) as i128;
        Model::Integer(self.pick(&[0, 1, least, greatest, any, any, any >> 20]))
    }

    /// Some lengths put the enclosing table at the edge of its width.
    fn length(&mut self) -> usize {
        match self.below(200) {
            199 => 65_490 + self.below(50),
            179..=198 => 215 + self.below(45),
            _ => self.below(9),
        }
    }

    fn text(&mut self) -> String {
        let (start, end) =
            (self.pick(&["", "", "a", "é", "\"\\\n\0"]), self.pick(&["", "", "z", "東🙂"]));
        format!("{start}{}{end}", "x".repeat(self.length()))
    }

    /// Returns a value whose lists, maps and optionals nest at most `fuel` deep.
    pub fn value(&mut self, ty: TypeRef<'_>, fuel: u32) -> Model {
        let value = self.nested(ty, fuel);
        if self.is_verbose {
            eprintln!("{ty}: {value:?}");
        }
        value
    }

    fn nested(&mut self, ty: TypeRef<'_>, fuel: u32) -> Model {
        let (bits, less) = (8 * ty.size().unwrap_or(1).min(8), fuel.saturating_sub(1));
        let count = if fuel == 0 { 0 } else { self.below(4) };
        match ty.kind() {
            TypeKind::Bool => Model::Bool(self.below(2) == 0),
            TypeKind::U8 | TypeKind::U16 | TypeKind::U32 | TypeKind::U64 => {
                self.integer(0, (1 << bits) - 1)
            }
            TypeKind::F32 => Model::F32(
                Some(f32::from_bits(self.bits() as u32)).filter(|x| !x.is_nan()).unwrap_or(-0.0),
            ),
            TypeKind::F64 => Model::F64(
                Some(f64::from_bits(self.bits())).filter(|x| !x.is_nan()).unwrap_or(f64::INFINITY),
            ),
            TypeKind::Uuid => Model::Uuid(std::array::from_fn(|_| self.bits() as u8)),
            TypeKind::Decimal { precision, scale } => {
                let most = 10i128.pow(precision.into()) - 1;
                let Model::Integer(mantissa) = self.integer(-most, most) else { unreachable!() };
                Model::Decimal(mantissa, scale)
            }
            TypeKind::String => Model::Text(self.text()),
            TypeKind::Bytes => Model::Bytes(vec![self.bits() as u8; self.length()]),
            TypeKind::Optional(_) if count == 0 => Model::Null,
            TypeKind::Optional(inner) => self.nested(inner, less),
            TypeKind::List(element) => {
                Model::List((0..count).map(|_| self.nested(element, less)).collect())
            }
            TypeKind::Array(element, len) => {
                Model::List((0..len).map(|_| self.nested(element, less)).collect())
            }
            TypeKind::Map(key, value) => {
                let entries =
                    (0..count).map(|_| match (self.nested(key, 0), self.nested(value, less)) {
                        (Model::Text(text), value) => {
                            ((0, text.clone()), (Model::Text(text), value))
                        }
                        (Model::Integer(number), value) => {
                            ((number, String::new()), (Model::Integer(number), value))
                        }
                        _ => unreachable!(),
                    });
                Model::Map(entries.collect::<BTreeMap<_, _>>().into_values().collect())
            }
            TypeKind::Tuple => Model::Tuple(
                ty.members()
                    .map(|it| (it.name().into(), self.nested(it.ty().unwrap(), less)))
                    .collect(),
            ),
            TypeKind::Enum => {
                // Every recursive enum of the tests ends in a variant that is not.
                let variants: Vec<_> = ty.members().map(|it| (it.name(), it.ty())).collect();
                let (name, payload) =
                    self.pick(&variants[if fuel == 0 { variants.len() - 1 } else { 0 }..]);
                Model::Variant(name.into(), payload.map(|ty| Box::new(self.nested(ty, less))))
            }
            _ => self.integer(-(1 << (bits - 1)), (1 << (bits - 1)) - 1),
        }
    }

    /// Returns `body` with a few bytes changed, added or removed, mostly near its ends.
    pub fn damage(&mut self, body: &[u8]) -> Vec<u8> {
        let mut body = body.to_vec();
        for _ in 0..1 + self.below(2) {
            let (near, anywhere) = (self.below(body.len().min(12) + 1), self.below(body.len() + 1));
            let at = self.pick(&[near, body.len() - near, anywhere, anywhere]);
            let byte = self.pick(&[0, 1, 2, b'x', 0x80, 0xC3, 0xFE, 0xFF]);
            match self.below(6) {
                _ if at == body.len() => body.push(byte),
                0 => body.insert(at, byte),
                1 => drop(body.remove(at)),
                2 => body[at] = body[at].wrapping_add(1),
                3 => body[at] = body[at].wrapping_sub(1),
                _ => body[at] = byte,
            }
        }
        body
    }
}

#[derive(Clone)]
pub struct Declaration {
    pub is_enum: bool,
    pub members: Vec<(String, Option<String>)>,
}

pub fn text_of(declarations: &[Declaration]) -> String {
    let mut text = String::from("enum Bare { a, b, c } tuple Fixed { on: bool, n: i16? }\n");
    for (index, Declaration { is_enum, members }) in declarations.iter().enumerate() {
        let member = |(name, ty): &(String, Option<String>)| {
            ty.as_ref().map_or(format!("{name},"), |ty| format!("{name}: {ty},"))
        };
        text += &format!(
            "{} T{index} {{ {} }}\n",
            if *is_enum { "enum" } else { "tuple" },
            members.iter().map(member).collect::<String>()
        );
    }
    text
}
