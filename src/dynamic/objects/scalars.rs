//! The loops for bools, numbers and enums of one byte. They only copy values into places that
//! exist, and stop at the first value of another form.

use super::packing::Step;
use super::{Objects, Parts, Scalar, Wanted};
use crate::schema::model::Kind;
use crate::schema::plan::{Code, with_common_scalars};
use crate::schema::type_ref::TypeRef;
use crate::wire::rules::PRESENT;

/// Writes the fields that `steps` name into the tuple that starts with `head`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn fields<O: Objects>(
    objects: &O,
    parts: impl Parts<Object = O::Object>,
    steps: &[Step],
    head: &mut [u8],
) -> Option<()> {
    for step in steps {
        macro_rules! store {
            ($size:expr, $bits:expr) => {{
                let (bits, at) = ($bits?, step.at as usize);
                head.get_mut(at..at + $size)?.copy_from_slice(&low::<{ $size }>(bits));
            }};
        }
        let index = step.part as usize;
        macro_rules! by_code {
            ($($kind:ident $optional:ident $size:literal),*) => {
                match step.code {
                    $(Code::$kind => store!($size, bits(Kind::$kind, false, parts, index)),
                    Code::$optional => store!(1 + $size, bits(Kind::$kind, true, parts, index)),)*
                    _ => {
                        let variants = objects.variants(step.inner as usize)?;
                        store!(1, choice(&variants, step.count.into(), parts, index));
                    }
                }
            };
        }
        with_common_scalars!(by_code);
    }
    Some(())
}

/// Writes elements of `ty` into `places`, and returns how many it has written.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn elements<O: Objects>(
    objects: &O,
    parts: impl Parts<Object = O::Object>,
    ty: TypeRef<'_>,
    places: &mut [u8],
) -> usize {
    #[inline(never)]
    fn each<const SIZE: usize>(places: &mut [u8], bits: impl Fn(usize) -> Option<u128>) -> usize {
        let places = places.as_chunks_mut::<SIZE>().0;
        for (index, place) in places.iter_mut().enumerate() {
            let Some(bits) = bits(index) else { return index };
            *place = low(bits);
        }
        places.len()
    }
    macro_rules! by_code {
        ($($kind:ident $optional:ident $size:literal),*) => {
            match ty.ty.code {
                $(Code::$kind => each::<$size>(places, move |at| bits(Kind::$kind, false, parts, at)),
                Code::$optional => {
                    each::<{ 1 + $size }>(places, move |at| bits(Kind::$kind, true, parts, at))
                })*
                Code::Choice => match ty.named_id().and_then(|id| objects.variants(id as usize)) {
                    Some(variants) => {
                        let count = ty.members().len();
                        each::<1>(places, move |at| choice(&variants, count, parts, at))
                    }
                    None => 0,
                },
                _ => 0,
            }
        };
    }
    with_common_scalars!(by_code)
}

/// Returns the encoding of a part in its low bytes, if `kind` or its optional holds it exactly.
/// Both are constants, so all but one arm is compiled away.
#[cfg_attr(not(debug_assertions), inline(always))]
fn bits(kind: Kind, is_optional: bool, parts: impl Parts, index: usize) -> Option<u128> {
    let float = |wide: f64| match kind {
        Kind::F32 => (f64::from(wide as f32) == wide).then_some((wide as f32).to_bits().into()),
        _ => Some(wide.to_bits()),
    };
    let wanted = match kind {
        Kind::Bool => Wanted::Bool,
        Kind::F32 | Kind::F64 => Wanted::Number,
        Kind::U64 => Wanted::Unsigned,
        _ => Wanted::Integer,
    };
    let bits: u64 = match (wanted, parts.scalar(index, wanted)?) {
        (_, Scalar::Null) => return is_optional.then_some(0),
        (Wanted::Bool, Scalar::Bool(value)) => value.into(),
        (Wanted::Number, Scalar::Float(value)) => float(value)?,
        (Wanted::Number, Scalar::Integer(value)) => float(i32::try_from(value).ok()?.into())?,
        (Wanted::Unsigned, Scalar::Unsigned(value)) => value,
        (Wanted::Integer | Wanted::Unsigned, Scalar::Integer(value)) => {
            let (least, greatest) = kind.integer_range()?;
            let range = least..=i64::try_from(greatest).unwrap_or(i64::MAX);
            range.contains(&value).then_some(value)?.cast_unsigned()
        }
        _ => return None,
    };
    Some(if is_optional { u128::from(bits) << 8 | u128::from(PRESENT) } else { bits.into() })
}

/// As `bits`, for an enum of `count` variants that have no payload.
#[cfg_attr(not(debug_assertions), inline(always))]
fn choice<P: Parts>(
    variants: &impl Fn(&P::Object) -> Option<usize>,
    count: usize,
    parts: P,
    index: usize,
) -> Option<u128> {
    let variant = variants(&*parts.get(index)?)?;
    (variant < count).then_some(variant as u128)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn low<const SIZE: usize>(bits: u128) -> [u8; SIZE] {
    crate::wire::first(&bits.to_le_bytes())
}
