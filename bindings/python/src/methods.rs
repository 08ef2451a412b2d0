//! The methods of objects and views, and the two of a codec that read one value.

use std::ffi::CStr;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};
use tuplewire::__internal::is_disputed;

use crate::codec::{self, Codec};
use crate::input::Input;
use crate::limits::{self, Limits};
use crate::raw::{self, Arguments, KeptValue, Keywords, Method};
use crate::{Object, decode, view};

/// Gives `class`, whose instances have a `_codec_`, the methods `pack`, `to_dict` and `to_json`.
#[pyfunction]
pub fn add_methods(class: &Bound<'_, PyType>) -> PyResult<()> {
    class.setattr("pack", raw::method::<Pack>(class)?)?;
    class.setattr("to_dict", raw::method::<ToDict>(class)?)?;
    class.setattr("to_json", raw::method::<ToJson>(class)?)
}

/// Gives the native classes the methods that PyO3 does not make.
pub fn complete_classes(py: Python<'_>) -> PyResult<()> {
    let (codec, view) = (py.get_type::<Codec>(), raw::view_class(py)?);
    codec.setattr("view", raw::method::<View>(&codec)?)?;
    codec.setattr("unpack", raw::method::<Unpack>(&codec)?)?;
    view.setattr("unpack", raw::method::<UnpackView>(view)?)?;
    add_methods(view)
}

/// The keywords of a call. Each method has at most one flag.
#[derive(Default)]
struct Options {
    flag: bool,
    limits: Option<tuplewire::Limits>,
}

impl Options {
    #[inline(always)]
    fn of<M: Method>(keywords: Option<Keywords<'_, '_>>, flag: Option<&str>) -> PyResult<Self> {
        keywords.map_or(Ok(Self::default()), |keywords| Self::parse(M::NAME, keywords, flag))
    }

    fn parse(method: &CStr, keywords: Keywords<'_, '_>, flag: Option<&str>) -> PyResult<Self> {
        let mut options = Self::default();
        for [name, value] in keywords {
            match name.extract::<&str>()? {
                "limits" if value.is_none() => {}
                "limits" => options.limits = Some(value.cast::<Limits>()?.get().get()),
                name if Some(name) == flag => options.flag = value.extract()?,
                name => {
                    let (method, name) = (method.to_string_lossy(), name.escape_debug());
                    let message = format!("{method}() got an unexpected keyword argument '{name}'");
                    return Err(PyTypeError::new_err(message));
                }
            }
        }
        Ok(options)
    }

    #[inline(always)]
    fn limits(&self) -> tuplewire::Limits {
        self.limits.unwrap_or(limits::or_default(None))
    }
}

struct Pack;

impl Method for Pack {
    const NAME: &'static CStr = c"pack";
    const DOC: &'static CStr =
        c"pack($self, /, *, checksum=False, limits=None)\n--\n\nReturns the value's blob.";

    #[inline(always)]
    fn call<'py>(value: &Bound<'py, PyAny>, given: Arguments<'_, 'py>) -> Object<'py> {
        let codec = Codec::of(value)?;
        if let Some(keywords) = given.keywords {
            return Self::with_options(codec.get(), value, keywords);
        }
        let blob = codec.get().pack(value, false, limits::or_default(None));
        drop(raw::Held::from(codec.into_any()));
        blob
    }
}

impl Pack {
    #[inline(never)]
    fn with_options<'py>(
        codec: &Codec,
        value: &Bound<'py, PyAny>,
        keywords: Keywords<'_, 'py>,
    ) -> Object<'py> {
        let options = Options::parse(Self::NAME, keywords, Some("checksum"))?;
        codec.pack(value, options.flag, options.limits())
    }
}

pub struct ToDict;

impl Method for ToDict {
    const NAME: &'static CStr = c"to_dict";
    const DOC: &'static CStr = c"to_dict($self, /, *, limits=None)\n--\n\n\
        Returns the value as dicts, lists and scalars, under the schema's names.";

    #[inline(always)]
    fn quick<'py>(view: &Bound<'py, PyAny>, _: Option<&Bound<'py, PyAny>>) -> Option<Object<'py>> {
        let kept = raw::viewed(view)?;
        Some(decode::value::<true>(view.py(), kept.codec().types(), kept.get()))
    }

    fn call<'py>(value: &Bound<'py, PyAny>, given: Arguments<'_, 'py>) -> Object<'py> {
        let (py, options) = (value.py(), Options::of::<Self>(given.keywords, None)?);
        if let (Some(kept), None) = (view::kept(value), options.limits) {
            return decode::value::<true>(py, kept.codec().types(), kept.get());
        }
        let codec = Codec::of(value)?;
        let types = codec.get().types();
        codec
            .get()
            .convert(value, options.limits(), |packed| decode::value::<true>(py, types, packed))
    }
}

struct ToJson;

impl Method for ToJson {
    const NAME: &'static CStr = c"to_json";
    const DOC: &'static CStr = c"to_json($self, /, *, pretty=False, limits=None)\n--\n\n\
        Returns the value as JSON, in the shape that the schema gives it.";

    #[inline(always)]
    fn call<'py>(value: &Bound<'py, PyAny>, given: Arguments<'_, 'py>) -> Object<'py> {
        let (py, options) = (value.py(), Options::of::<Self>(given.keywords, Some("pretty"))?);
        if let (Some(kept), None) = (view::kept(value), options.limits)
            && !is_disputed(kept.codec().schema())
        {
            limits::expect_room(py, kept.get())?;
            return codec::print(py, kept.get(), options.flag);
        }
        Codec::of(value)?.get().to_json(value, options.flag, options.limits())
    }
}

struct UnpackView;

impl Method for UnpackView {
    const NAME: &'static CStr = c"unpack";
    const DOC: &'static CStr = c"unpack($self, /)\n--\n\nReturns an owned copy of the value.";

    fn call<'py>(view: &Bound<'py, PyAny>, given: Arguments<'_, 'py>) -> Object<'py> {
        match (view::kept(view), given.keywords) {
            (Some(kept), None) => view::unpack(view.py(), kept),
            _ => Err(PyTypeError::new_err("unpack() takes no arguments")),
        }
    }
}

struct View;

impl Method for View {
    const NAME: &'static CStr = c"view";
    const DOC: &'static CStr = c"view($self, blob, /, *, limits=None)\n--\n\n\
        Validates a blob of one value, and returns a view that reads it in place.";
    const POSITIONAL: usize = 1;

    #[inline(always)]
    fn quick<'py>(
        codec: &Bound<'py, PyAny>,
        blob: Option<&Bound<'py, PyAny>>,
    ) -> Option<Object<'py>> {
        let (codec, blob) = (raw::exactly::<Codec>(codec)?, raw::exactly::<PyBytes>(blob?)?);
        if !codec.get().is_tuple || !limits::has_usual_room() {
            return None;
        }
        Some(raw::view(codec.py(), KeptValue::of_whole(codec, blob)?))
    }

    fn call<'py>(codec: &Bound<'py, PyAny>, given: Arguments<'_, 'py>) -> Object<'py> {
        let options = Options::of::<Self>(given.keywords, None)?;
        let input = Input::new(&given.first.expect("it has one positional argument"))?;
        let codec = codec.cast::<Codec>()?;
        input.read_within(options.limits(), |blob| Codec::view_blob(codec, &input.owner, blob))
    }
}

struct Unpack;

impl Method for Unpack {
    const NAME: &'static CStr = c"unpack";
    const DOC: &'static CStr = c"unpack($self, blob, /, *, limits=None)\n--\n\n\
        Validates a blob of one value, and returns an owned copy of the value.";
    const POSITIONAL: usize = 1;

    #[inline(always)]
    fn quick<'py>(
        codec: &Bound<'py, PyAny>,
        blob: Option<&Bound<'py, PyAny>>,
    ) -> Option<Object<'py>> {
        let (codec, blob) = (raw::exactly::<Codec>(codec)?.get(), raw::exactly::<PyBytes>(blob?)?);
        if !limits::has_usual_room() {
            return None;
        }
        Some(decode::bytes(blob.py(), codec.types(), codec.schema(), raw::content(blob)))
    }

    fn call<'py>(codec: &Bound<'py, PyAny>, given: Arguments<'_, 'py>) -> Object<'py> {
        let options = Options::of::<Self>(given.keywords, None)?;
        let input = Input::new(&given.first.expect("it has one positional argument"))?;
        let (py, codec) = (codec.py(), codec.cast::<Codec>()?.get());
        input.read_within(options.limits(), |blob| codec.unpack_blob(py, blob))
    }
}
