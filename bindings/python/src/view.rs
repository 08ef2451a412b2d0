//! Tuples, lists and maps that are read in place. `_views.py` adds the methods that need no speed.

use std::cmp::Ordering;

use pyo3::exceptions::{PyIndexError, PyKeyError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PySlice, PyString};
use pyo3::{PyTraverseError, PyVisit, intern};
use tuplewire::dynamic::{Data, Entries, Items, OwnedValue, Value};

use crate::codec::Codec;
use crate::decode::Decoder;
use crate::input::Input;
use crate::plan::{Node, Plan, no_python_type};
use crate::{Object, raw};

/// A validated blob, which its views keep alive.
pub struct Source {
    codec: Py<Codec>,
    blob: PyBackedBytes,
}

impl Source {
    #[inline]
    pub fn new(codec: &Bound<'_, Codec>, input: &Input<'_>) -> Self {
        Self { codec: codec.clone().unbind(), blob: input.owner.clone().into() }
    }

    /// Returns a view of `value` if it has parts, and else the value itself.
    #[inline]
    pub fn show<'py>(&self, py: Python<'py>, node: usize, value: Value<'_, '_>) -> Object<'py> {
        let decoder = Decoder::<false> { py, plan: self.codec.get().plan(py)? };
        match &decoder.plan.nodes[node] {
            Node::Tuple(_) | Node::List(_) | Node::Map(..) | Node::Enum(_) => {
                let source =
                    Self { codec: self.codec.clone_ref(py), blob: self.blob.clone_ref(py) };
                source.into_view(decoder, node, value)
            }
            _ => decoder.value(node, value),
        }
    }

    /// As `show`, for the plan of this source's codec.
    pub fn into_view<'py>(
        self,
        decoder: Decoder<'_, 'py>,
        node: usize,
        value: Value<'_, '_>,
    ) -> Object<'py> {
        let py = decoder.py;
        let part = |source| match OwnedValue::within(source, value) {
            Some(value) => Ok(Part { node, value }),
            None => Err(no_python_type(value.ty())),
        };
        match &decoder.plan.nodes[node] {
            _ if value.is_null() => decoder.value(node, value),
            Node::Tuple(_) => Bound::new(py, View(part(self)?)).map(Bound::into_any),
            Node::List(_) => Bound::new(py, ListView(part(self)?)).map(Bound::into_any),
            Node::Map(..) => Bound::new(py, MapView(part(self)?)).map(Bound::into_any),
            Node::Enum(enumeration) => {
                let payload = if let Data::Variant(_, it) = value.get() { it } else { None };
                decoder.variant(enumeration, value, payload, |node, payload| {
                    self.into_view(decoder, node, payload)
                })
            }
            _ => decoder.value(node, value),
        }
    }

    pub fn show_all<'py, 's, 'b>(
        &self,
        py: Python<'py>,
        node: usize,
        values: impl ExactSizeIterator<Item = Value<'s, 'b>>,
    ) -> Object<'py> {
        raw::list(py, values.map(|value| self.show(py, node, value)))
    }
}

impl AsRef<[u8]> for Source {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        &self.blob
    }
}

struct Part {
    node: usize,
    value: OwnedValue<Source>,
}

impl Part {
    #[inline]
    fn source(&self) -> &Source {
        self.value.buffer()
    }

    #[inline]
    fn plan(&self, py: Python<'_>) -> PyResult<&Plan> {
        self.source().codec.get().plan(py)
    }

    fn unpack<'py>(&self, py: Python<'py>) -> Object<'py> {
        Decoder::<false> { py, plan: self.plan(py)? }.value(self.node, self.value.value())
    }
}

/// Returns the value that `object` shows, if it is a view.
pub fn value_of<'a>(object: &'a Bound<'_, PyAny>) -> Option<Value<'a, 'a>> {
    let part = (object.cast_exact::<View>().ok().map(|view| &view.get().0))
        .or_else(|| object.cast_exact::<ListView>().ok().map(|view| &view.get().0))
        .or_else(|| object.cast_exact::<MapView>().ok().map(|view| &view.get().0))?;
    Some(part.value.value())
}

/// A tuple that is read in place. Each field is an attribute.
#[pyclass(frozen, generic, module = "tuplewire")]
pub struct View(Part);

#[pymethods]
impl View {
    /// Fields come first: the usual search would fail for them, which takes long.
    fn __getattribute__<'py>(this: &Bound<'py, Self>, name: &Bound<'py, PyString>) -> Object<'py> {
        let (py, part) = (this.py(), &this.get().0);
        if let Node::Tuple(tuple) = &part.plan(py)?.nodes[part.node]
            && let Some(index) = tuple.index_of(name)?
            && let Some(value) = part.value.value().field_at(index)
        {
            return part.source().show(py, tuple.fields[index].node, value);
        }
        py.get_type::<PyAny>().call_method1(intern!(py, "__getattribute__"), (this, name))
    }

    #[getter(_codec_)]
    fn codec<'py>(&self, py: Python<'py>) -> Object<'py> {
        match &self.0.plan(py)?.nodes[self.0.node] {
            Node::Tuple(tuple) => tuple.slots.class().bind(py).getattr(intern!(py, "_codec_")),
            _ => Err(no_python_type(self.0.value.value().ty())),
        }
    }

    /// Returns an owned copy of the value.
    fn unpack<'py>(&self, py: Python<'py>) -> Object<'py> {
        self.0.unpack(py)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.0.source().codec)
    }
}

/// A list or an array that is read in place.
#[pyclass(frozen, generic, sequence, module = "tuplewire")]
pub struct ListView(Part);

impl ListView {
    fn open(&self, py: Python<'_>) -> PyResult<(usize, Items<'_, '_>)> {
        let value = self.0.value.value();
        match (&self.0.plan(py)?.nodes[self.0.node], value.get()) {
            (Node::List(element), Data::List(items)) => Ok((*element, items)),
            _ => Err(no_python_type(value.ty())),
        }
    }
}

#[pymethods]
impl ListView {
    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        Ok(self.open(py)?.1.len())
    }

    fn __getitem__<'py>(&self, index: &Bound<'py, PyAny>) -> Object<'py> {
        let py = index.py();
        let (element, items) = self.open(py)?;
        let at = |index: isize| {
            let value = usize::try_from(index).ok().and_then(|index| items.clone().nth(index));
            let value = value.ok_or_else(|| PyIndexError::new_err("list index out of range"))?;
            self.0.source().show(py, element, value)
        };
        let len = items.len().cast_signed();
        let Ok(slice) = index.cast_exact::<PySlice>() else {
            let index: isize = index.extract()?;
            return at(if index < 0 { index + len } else { index });
        };
        let slice = slice.indices(len)?;
        let picked = (0..slice.slicelength.cast_signed()).map(|n| slice.start + n * slice.step);
        raw::list(py, picked.map(at))
    }

    /// Returns an owned copy of the list.
    fn unpack<'py>(&self, py: Python<'py>) -> Object<'py> {
        self.0.unpack(py)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.0.source().codec)
    }
}

/// A map that is read in place. Finding a key takes logarithmic time.
#[pyclass(frozen, generic, mapping, module = "tuplewire")]
pub struct MapView(Part);

impl MapView {
    fn open(&self, py: Python<'_>) -> PyResult<(usize, usize, Entries<'_, '_>)> {
        let value = self.0.value.value();
        match (&self.0.plan(py)?.nodes[self.0.node], value.get()) {
            (Node::Map(keys, values), Data::Map(entries)) => Ok((*keys, *values, entries)),
            _ => Err(no_python_type(value.ty())),
        }
    }
}

#[pymethods]
impl MapView {
    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        Ok(self.open(py)?.2.len())
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> Object<'py> {
        let (keys, _, entries) = self.open(py)?;
        let keys = self.0.source().show_all(py, keys, entries.map(|(key, _)| key))?;
        keys.try_iter().map(Bound::into_any)
    }

    fn __getitem__<'py>(&self, key: &Bound<'py, PyAny>) -> Object<'py> {
        let py = key.py();
        let (_, values, entries) = self.open(py)?;
        let text = key.cast::<PyString>().ok().and_then(|key| key.to_str().ok());
        let number = if text.is_none() { key.extract::<i128>().ok() } else { None };
        let (mut low, mut high) = (0, entries.len());
        while low < high {
            let middle = low.midpoint(high);
            let Some((found, value)) = entries.clone().nth(middle) else { break };
            let order = match (found.get(), text, number) {
                (Data::String(found), Some(text), _) => found.cmp(text),
                (Data::Unsigned(found), _, Some(number)) => i128::from(found).cmp(&number),
                (Data::Signed(found), _, Some(number)) => i128::from(found).cmp(&number),
                _ => break,
            };
            match order {
                Ordering::Less => low = middle + 1,
                Ordering::Greater => high = middle,
                Ordering::Equal => return self.0.source().show(py, values, value),
            }
        }
        Err(PyKeyError::new_err((key.clone().unbind(),)))
    }

    /// Returns an owned copy of the map.
    fn unpack<'py>(&self, py: Python<'py>) -> Object<'py> {
        self.0.unpack(py)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.0.source().codec)
    }
}
