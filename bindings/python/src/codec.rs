//! Everything that one class does with blobs. Its bound methods are the class's attributes.

use std::sync::OnceLock;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};
use pyo3::{PyTraverseError, PyVisit, intern};
use tuplewire::__internal::{OwnedType, is_disputed, pack_and_view, pack_object};
use tuplewire::dynamic::{Batch, Builder, TypeKind, Value};
use tuplewire::{Blob, BlobKind, json};

use crate::classes::{Class, Types};
use crate::encode::Encoder;
use crate::error::{OrRaise, json_exception, warn_of_time};
use crate::input::Input;
use crate::limits::{self, Limits};
use crate::raw::{self, KeptItems, KeptValue, Listing, Locked};
use crate::schemas::{Declaration, Schema};
use crate::{Object, decode, view};

#[pyclass(frozen, module = "tuplewire._native")]
pub struct Codec {
    types: Py<Types>,
    ty: OwnedType,
    /// The type's schema. It is made at first use, as the fingerprints of all the types in a chain
    /// would take quadratic time.
    own: OnceLock<tuplewire::Schema>,
    /// If the annotations are disputed, the schema with the JSON shapes that it is printed in.
    printable: OnceLock<tuplewire::Schema>,
    pub is_tuple: bool,
    pub listing: Listing,
}

/// Lends a buffer that is kept between calls, so that packing allocates only its result.
#[inline(always)]
pub fn with_buffer<R>(py: Python<'_>, work: impl FnOnce(&mut Vec<u8>) -> R) -> R {
    static KEPT: Locked<Vec<u8>> = Locked::new(Vec::new());
    lend(py, &KEPT, work)
}

#[inline(always)]
fn lend<R>(py: Python<'_>, kept: &Locked<Vec<u8>>, work: impl FnOnce(&mut Vec<u8>) -> R) -> R {
    const MOST_KEPT: usize = 1 << 20;
    // Python code that `work` runs may come back here.
    let (mut kept, mut spare) = (kept.try_borrow(py), Vec::new());
    let buffer = kept.as_deref_mut().unwrap_or(&mut spare);
    buffer.clear();
    let result = work(buffer);
    if buffer.capacity() > MOST_KEPT {
        *buffer = Vec::new();
    }
    result
}

/// Returns the JSON of `value`.
pub fn print<'py>(py: Python<'py>, value: Value<'_, '_>, pretty: bool) -> Object<'py> {
    static KEPT: Locked<Vec<u8>> = Locked::new(Vec::new());
    lend(py, &KEPT, |text| {
        json::Printer::new().pretty(pretty).write_into(value, text).or_raise(py)?;
        raw::from_utf8(py, text).map(Bound::into_any)
    })
}

impl Codec {
    /// Returns the codec of an object's class.
    #[inline(always)]
    pub fn of<'py>(object: &Bound<'py, PyAny>) -> PyResult<Bound<'py, Self>> {
        Listing::find(object).map_or_else(|| Self::look_up(object), Ok)
    }

    #[inline(never)]
    fn look_up<'py>(object: &Bound<'py, PyAny>) -> PyResult<Bound<'py, Self>> {
        let codec = object.getattr(intern!(object.py(), "_codec_"))?.cast_into_exact::<Self>()?;
        // The codec keeps this class alive, so no other class can get its address.
        if let Some(Class::Tuple(tuple)) = codec.get().types().measured(codec.get().ty.get())
            && tuple.slots.open(object).is_some()
        {
            Listing::add(&codec, tuple.slots.class());
        }
        Ok(codec)
    }

    #[inline(always)]
    pub fn schema(&self) -> &tuplewire::Schema {
        self.own.get_or_init(|| self.ty.get().schema().expect("a schema reaches this type"))
    }

    #[inline(always)]
    pub fn types(&self) -> &Types {
        self.types.get()
    }

    /// Returns the blob of `value`.
    #[inline(always)]
    pub fn pack<'py>(
        &self,
        value: &Bound<'py, PyAny>,
        checksum: bool,
        limits: tuplewire::Limits,
    ) -> Object<'py> {
        let (py, encoder) = (value.py(), Encoder::new(value.py(), self));
        limits::fitted(
            py,
            limits,
            #[inline(always)]
            |limits| {
                with_buffer(
                    py,
                    #[inline(always)]
                    |blob| {
                        let packed =
                            pack_object(&encoder, value, self.schema(), (checksum, limits), blob);
                        packed.map_err(|error| encoder.exception(error))?;
                        raw::bytes(py, blob).map(Bound::into_any)
                    },
                )
            },
        )
    }

    /// Converts by way of a blob, so that a conversion accepts exactly what `pack` does.
    #[inline(always)]
    pub fn convert<'py>(
        &self,
        value: &Bound<'py, PyAny>,
        limits: tuplewire::Limits,
        convert: impl FnOnce(Value<'_, '_>) -> Object<'py>,
    ) -> Object<'py> {
        let (py, encoder) = (value.py(), Encoder::new(value.py(), self));
        limits::fitted(py, limits, |limits| {
            with_buffer(py, |blob| {
                let packed = pack_and_view(&encoder, value, self.schema(), limits, blob);
                convert(packed.map_err(|error| encoder.exception(error))?)
            })
        })
    }

    #[inline(always)]
    pub fn to_json<'py>(
        &self,
        value: &Bound<'py, PyAny>,
        pretty: bool,
        limits: tuplewire::Limits,
    ) -> Object<'py> {
        let py = value.py();
        if !is_disputed(self.schema()) {
            return self.convert(value, limits, |packed| print(py, packed, pretty));
        }
        let schema = match self.printable.get() {
            Some(schema) => schema,
            None => {
                let schema = self.schema().printable().or_raise(py)?;
                self.printable.get_or_init(|| schema)
            }
        };
        let blob = self.pack(value, false, limits)?.cast_into::<PyBytes>()?;
        let blob = Blob::parse_with(blob.as_bytes(), limits);
        print(py, blob.and_then(|blob| schema.view_blob(blob)).or_raise(py)?, pretty)
    }

    #[inline(always)]
    pub fn unpack_blob<'py>(&self, py: Python<'py>, blob: Blob<'_>) -> Object<'py> {
        decode::blob(py, self.types(), self.schema(), blob)
    }

    /// Returns a view of the one value of `blob`, which lies in `owner`.
    #[inline(always)]
    pub fn view_blob<'py>(
        this: &Bound<'py, Self>,
        owner: &Bound<'py, PyBytes>,
        blob: Blob<'_>,
    ) -> Object<'py> {
        view::show(this.py(), KeptValue::new(this, owner, blob).or_raise(this.py())?)
    }

    /// Returns the values of `blob`, which lies in `owner`.
    pub fn items(
        this: &Bound<'_, Self>,
        owner: &Bound<'_, PyBytes>,
        blob: Blob<'_>,
    ) -> PyResult<KeptItems> {
        KeptItems::new(this, owner, blob).or_raise(this.py())
    }

    /// Fails if it is unsettled what a field that is left out should hold.
    pub fn expect_defaults(&self) -> Result<(), tuplewire::Error> {
        // Only a schema that was given can be disputed, so this computes no fingerprint.
        let disputed = self.own.get().filter(|schema| is_disputed(schema));
        disputed.map_or(Ok(()), |schema| schema.annotated().map(drop))
    }
}

#[pymethods]
impl Codec {
    /// `disputed` is the type's schema, if it is unsettled which annotations hold.
    #[new]
    #[pyo3(signature = (types, declared, disputed = None))]
    fn new(types: Py<Types>, declared: &Declaration, disputed: Option<&Schema>) -> PyResult<Self> {
        types.get().index_of(declared.0.get())?;
        let own = OnceLock::new();
        if let Some(Schema(schema)) = disputed {
            types.get().index_of(schema.ty())?;
            own.get_or_init(|| schema.clone());
        }
        let is_tuple = matches!(declared.0.get().kind(), TypeKind::Tuple);
        let (printable, listing) = (OnceLock::new(), Listing::default());
        Ok(Self { types, ty: declared.0.clone(), own, printable, is_tuple, listing })
    }

    #[getter(schema)]
    fn python_schema(&self) -> Schema {
        Schema(self.schema().clone())
    }

    /// The class that this codec was made for.
    #[getter]
    pub fn owner<'py>(&self, py: Python<'py>) -> Object<'py> {
        self.types().class(py, self.ty.get()).map(Bound::into_any)
    }

    /// Returns one blob that holds all `values`.
    #[pyo3(signature = (values, /, *, checksum = false, limits = None))]
    fn pack_batch<'py>(
        &self,
        values: &Bound<'py, PyAny>,
        checksum: bool,
        limits: Option<&Limits>,
    ) -> Object<'py> {
        let (py, encoder) = (values.py(), Encoder::new(values.py(), self));
        limits::fitted(py, limits::or_default(limits), |limits| {
            let mut batch = Batch::new(self.schema()).checksum(checksum).limits(limits);
            for value in values.try_iter()? {
                let value = value?;
                if let Err(error) = batch.push_with(|slot| encoder.write(slot, &value)) {
                    let (raised, index) = (encoder.exception(error), batch.len());
                    raised
                        .add_note(py, format!("in value {index} of the batch, counted from 0"))?;
                    return Err(raised);
                }
            }
            with_buffer(py, |blob| {
                batch.finish_into(blob).or_raise(py)?;
                raw::bytes(py, blob).map(Bound::into_any)
            })
        })
    }

    /// Returns the blob that embeds the schema, with which any reader can show later blobs.
    #[pyo3(signature = (*, checksum = false, limits = None))]
    fn pack_schema<'py>(
        &self,
        py: Python<'py>,
        checksum: bool,
        limits: Option<&Limits>,
    ) -> Object<'py> {
        let builder =
            Builder::new(self.schema()).checksum(checksum).limits(limits::or_default(limits));
        with_buffer(py, |blob| {
            builder.pack_schema_into(blob).or_raise(py)?;
            raw::bytes(py, blob).map(Bound::into_any)
        })
    }

    /// Validates a blob of any kind, and returns a list of owned copies of its values.
    #[pyo3(signature = (blob, /, *, limits = None))]
    fn unpack_batch<'py>(&self, blob: &Bound<'py, PyAny>, limits: Option<&Limits>) -> Object<'py> {
        let py = blob.py();
        Input::new(blob)?.read(limits, |blob| {
            if blob.kind() == BlobKind::Value {
                return raw::list(py, [self.unpack_blob(py, blob)].into_iter());
            }
            let values = self.schema().views_blob(blob).or_raise(py)?;
            raw::list(py, values.map(|value| decode::value::<false>(py, self.types(), value)))
        })
    }

    /// Validates a blob of any kind, and returns a list of views of its values.
    #[pyo3(signature = (blob, /, *, limits = None))]
    fn views<'py>(
        this: &Bound<'py, Self>,
        blob: &Bound<'py, PyAny>,
        limits: Option<&Limits>,
    ) -> Object<'py> {
        let (py, input) = (blob.py(), Input::new(blob)?);
        let mut rows = input.read(limits, |blob| Self::items(this, &input.owner, blob))?;
        raw::list(py, std::iter::from_fn(|| rows.next(py).map(|row| view::show(py, row))))
    }

    /// Returns the value that dicts, lists and strings describe, with the schema's defaults.
    #[pyo3(name = "from_dict", signature = (value, /, *, limits = None))]
    fn read_dict<'py>(&self, value: &Bound<'py, PyAny>, limits: Option<&Limits>) -> Object<'py> {
        self.convert(value, limits::or_default(limits), |packed| {
            decode::value::<false>(value.py(), self.types(), packed)
        })
    }

    /// Returns the value that one JSON text holds.
    #[pyo3(name = "from_json", signature = (text, /, *, ignore_unknown = false, proto_json = false, hex_bytes = false, time_unit = None, limits = None))]
    fn read_json<'py>(
        &self,
        text: &Bound<'py, PyAny>,
        ignore_unknown: bool,
        proto_json: bool,
        hex_bytes: bool,
        time_unit: Option<&str>,
        limits: Option<&Limits>,
    ) -> Object<'py> {
        let py = text.py();
        let mut parser = json::Parser::new(self.schema())
            .ignore_unknown(ignore_unknown)
            .proto_json(proto_json)
            .hex_bytes(hex_bytes);
        if let Some(unit) = time_unit {
            parser = parser.time_unit(unit.parse::<json::EpochUnit>().or_raise(py)?);
        }
        let input;
        let text = match text.cast::<PyString>().map(|text| text.to_str()) {
            Ok(Ok(text)) => text.as_bytes(),
            // The parser then says where the lone surrogate is.
            Ok(Err(_)) => {
                input = Input::new(&text.call_method1("encode", ("utf-8", "surrogatepass"))?)?;
                input.bytes()
            }
            Err(_) => {
                input = Input::new(text)?;
                input.bytes()
            }
        };
        let mut tally = json::Tally::new();
        let value = limits::fitted(py, limits::or_default(limits), |limits| {
            with_buffer(py, |blob| {
                let packed = parser.limits(limits).pack_tallied(text, blob, &mut tally);
                packed.map_err(|error| json_exception(py, error))?;
                self.unpack_blob(py, Blob::parse_with(blob, limits).or_raise(py)?)
            })
        })?;
        tally.warnings().iter().try_for_each(|warning| warn_of_time(py, warning))?;
        Ok(value)
    }

    /// Returns a new object with the default of a field.
    fn default<'py>(&self, py: Python<'py>, index: usize) -> Object<'py> {
        self.expect_defaults().or_raise(py)?;
        match self.ty.get().member_at(index).and_then(|field| field.default()) {
            Some(value) => decode::value::<false>(py, self.types(), value),
            None => Ok(py.None().into_bound(py)),
        }
    }

    /// A class's methods are bound to its codec, and so pickle by way of this.
    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyAny>,))> {
        Ok((py.import("tuplewire._classes")?.getattr("codec_of")?, (self.owner(py)?,)))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.types)
    }
}
