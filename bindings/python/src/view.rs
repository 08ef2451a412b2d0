//! Tuples, lists and maps that are read in place. `_views.py` adds the methods that need no speed.

use std::cmp::Ordering;

use pyo3::exceptions::{PyIndexError, PyKeyError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PySlice, PyString};
use pyo3::{PyTraverseError, PyVisit, intern};
use tuplewire::__internal::{required, widen};
use tuplewire::dynamic::{Data, Entries, Items, TypeKind, Value};

use crate::classes::{Class, VariantObject, no_python_type};
use crate::methods::ToDict;
use crate::raw::{self, Held, KeptValue};
use crate::{Object, decode};

/// Returns a view of a value that has parts, and any other value itself.
#[inline(always)]
pub fn show(py: Python<'_>, kept: KeptValue) -> Object<'_> {
    match kept.get().ty().kind() {
        TypeKind::Tuple => raw::view(py, kept),
        _ => show_other(py, kept),
    }
}

#[inline(never)]
fn show_other(py: Python<'_>, kept: KeptValue) -> Object<'_> {
    let (types, value) = (kept.codec().types(), kept.get());
    match required(value.ty()).kind() {
        _ if value.is_null() => Ok(Held::none(py).into_bound()),
        TypeKind::Tuple => raw::view(py, kept),
        TypeKind::List(_) | TypeKind::Array(..) => {
            Bound::new(py, ListView(kept)).map(Bound::into_any)
        }
        TypeKind::Map(..) => Bound::new(py, MapView(kept)).map(Bound::into_any),
        TypeKind::Enum => {
            let index = value.variant_index().ok_or_else(|| no_python_type(value.ty()))?;
            match &types.enumeration(py, value.ty())?.variants[index].object {
                VariantObject::Bare(member) => Ok(member.bind(py).clone()),
                VariantObject::Payload(slots) => {
                    // A payload may be another enum, and so on down.
                    crate::limits::expect_room(py, value)?;
                    let payload = part(py, &kept, |value| match value.get() {
                        Data::Variant(_, payload) => payload,
                        _ => None,
                    });
                    let payload = payload.ok_or_else(|| no_python_type(value.ty()))??;
                    slots.make(py, [payload].into_iter())
                }
            }
        }
        _ => unpack(py, &kept),
    }
}

/// Shows the part of `whole` that `pick` finds. The commonest scalars keep nothing alive meanwhile.
#[inline(always)]
fn part<'py>(
    py: Python<'py>,
    whole: &KeptValue,
    pick: impl for<'a> Fn(Value<'a, 'a>) -> Option<Value<'a, 'a>>,
) -> Option<Object<'py>> {
    let value = pick(whole.get())?;
    Some(match value.ty().kind() {
        TypeKind::String => raw::string(py, value.encoded()),
        TypeKind::Tuple | TypeKind::List(_) | TypeKind::Map(..) => show(py, whole.part(py, pick)?),
        _ => match scalar(py, value) {
            Some(scalar) => scalar,
            None => show_other(py, whole.part(py, pick)?),
        },
    })
}

/// Returns null, a bool, a number or a string.
#[inline(always)]
fn scalar<'py>(py: Python<'py>, value: Value<'_, '_>) -> Option<Object<'py>> {
    Some(match value.get() {
        Data::Null => Ok(Held::none(py).into_bound()),
        Data::Bool(value) => Ok(Held::bool(py, value).into_bound()),
        Data::Unsigned(value) => raw::unsigned(py, value),
        Data::Signed(value) => raw::signed(py, value),
        Data::F32(value) => raw::float(py, widen(value)),
        Data::F64(value) => raw::float(py, value),
        Data::String(text) => raw::string(py, text.as_bytes()),
        _ => return None,
    })
}

pub fn unpack<'py>(py: Python<'py>, kept: &KeptValue) -> Object<'py> {
    decode::value::<false>(py, kept.codec().types(), kept.get())
}

/// Returns the value that `object` shows, if it is a view.
#[inline]
pub fn kept<'a>(object: &'a Bound<'_, PyAny>) -> Option<&'a KeptValue> {
    raw::viewed(object)
        .or_else(|| raw::exactly::<ListView>(object).map(|view| &view.get().0))
        .or_else(|| raw::exactly::<MapView>(object).map(|view| &view.get().0))
}

/// Returns an attribute of a tuple's view, if it is a simple field or the commonest method.
#[inline(always)]
pub fn quick_attribute<'py>(
    view: &Bound<'py, PyAny>,
    name: Option<&Bound<'py, PyAny>>,
) -> Option<Object<'py>> {
    let (py, kept, name) = (view.py(), raw::viewed(view)?, name?);
    // No field gets the name of a method.
    if name.is(intern!(py, "to_dict")) {
        return Some(raw::bound_method::<ToDict>(view));
    }
    let Class::Tuple(tuple) = kept.codec().types().measured(kept.get().ty())? else { return None };
    let index = tuple.index_by_address(name)?;
    let field = kept.get().field_at(index)?;
    if *tuple.is_text.get(index)? {
        return Some(raw::string(py, field.encoded()));
    }
    scalar(py, field)
}

/// Returns any attribute of a tuple's view. Fields come first: the usual search would fail for
/// them, which takes long.
pub fn attribute<'py>(view: &Bound<'py, PyAny>, name: &Bound<'py, PyAny>) -> Object<'py> {
    let (py, kept, name) = (view.py(), tuple_of(view)?, name.cast::<PyString>()?);
    let tuple = kept.codec().types().tuple(py, kept.get().ty())?;
    let index =
        tuple.index_by_address(name).map_or_else(|| tuple.index_of(name), |it| Ok(Some(it)))?;
    let field = index.and_then(|index| part(py, kept, |tuple| tuple.field_at(index)));
    field.unwrap_or_else(|| raw::plain_attribute(view, name))
}

/// Returns the codec of the class whose value a tuple's view shows.
#[pyfunction]
pub fn codec_of_view<'py>(view: &Bound<'py, PyAny>) -> Object<'py> {
    let (py, kept) = (view.py(), tuple_of(view)?);
    let tuple = kept.codec().types().tuple(py, kept.get().ty())?;
    tuple.slots.class().bind(py).getattr(intern!(py, "_codec_"))
}

fn tuple_of<'a>(view: &'a Bound<'_, PyAny>) -> PyResult<&'a KeptValue> {
    raw::viewed(view).ok_or_else(|| PyTypeError::new_err("expected a view of a tuple"))
}

fn items<'a>(list: Value<'a, 'a>) -> Option<Items<'a, 'a>> {
    if let Data::List(items) = list.get() { Some(items) } else { None }
}

/// A list or an array that is read in place.
#[pyclass(frozen, generic, sequence, module = "tuplewire")]
pub struct ListView(KeptValue);

#[pymethods]
impl ListView {
    fn __len__(&self) -> usize {
        items(self.0.get()).map_or(0, |items| items.len())
    }

    fn __getitem__<'py>(&self, index: &Bound<'py, PyAny>) -> Object<'py> {
        let py = index.py();
        let at = |index: isize| {
            let index = usize::try_from(index).ok();
            let element = part(py, &self.0, |list| items(list)?.nth(index?));
            element.unwrap_or_else(|| Err(PyIndexError::new_err("list index out of range")))
        };
        let Ok(slice) = index.cast_exact::<PySlice>() else {
            let index: isize = index.extract()?;
            return at(if index < 0 { index + self.__len__().cast_signed() } else { index });
        };
        let slice = slice.indices(self.__len__().cast_signed())?;
        let picked = (0..slice.slicelength.cast_signed()).map(|n| slice.start + n * slice.step);
        raw::list(py, picked.map(at))
    }

    /// Returns an owned copy of the list.
    fn unpack<'py>(&self, py: Python<'py>) -> Object<'py> {
        unpack(py, &self.0)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.0.traverse(visit)
    }
}

fn entries<'a>(map: Value<'a, 'a>) -> Option<Entries<'a, 'a>> {
    if let Data::Map(entries) = map.get() { Some(entries) } else { None }
}

/// A map that is read in place. Finding a key takes logarithmic time.
#[pyclass(frozen, generic, mapping, module = "tuplewire")]
pub struct MapView(KeptValue);

impl MapView {
    /// Returns the index of the entry that has `key`.
    fn find(&self, key: &Bound<'_, PyAny>) -> Option<usize> {
        let entries = entries(self.0.get())?;
        let text = key.cast::<PyString>().ok().and_then(|key| key.to_str().ok());
        let number = if text.is_none() { key.extract::<i128>().ok() } else { None };
        let (mut low, mut high) = (0, entries.len());
        while low < high {
            let middle = low.midpoint(high);
            let order = match entries.clone().nth(middle)?.0.get() {
                Data::String(found) => found.cmp(text?),
                Data::Unsigned(found) => i128::from(found).cmp(&number?),
                Data::Signed(found) => i128::from(found).cmp(&number?),
                _ => return None,
            };
            match order {
                Ordering::Less => low = middle + 1,
                Ordering::Greater => high = middle,
                Ordering::Equal => return Some(middle),
            }
        }
        None
    }
}

#[pymethods]
impl MapView {
    fn __len__(&self) -> usize {
        entries(self.0.get()).map_or(0, |entries| entries.len())
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> Object<'py> {
        let key = |index| part(py, &self.0, |map| Some(entries(map)?.nth(index)?.0));
        raw::list(py, (0..self.__len__()).filter_map(key))?.try_iter().map(Bound::into_any)
    }

    fn __getitem__<'py>(&self, key: &Bound<'py, PyAny>) -> Object<'py> {
        let index = self.find(key);
        let value = part(key.py(), &self.0, |map| Some(entries(map)?.nth(index?)?.1));
        value.unwrap_or_else(|| Err(PyKeyError::new_err((key.clone().unbind(),))))
    }

    /// Returns an owned copy of the map.
    fn unpack<'py>(&self, py: Python<'py>) -> Object<'py> {
        unpack(py, &self.0)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.0.traverse(visit)
    }
}
