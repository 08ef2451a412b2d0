//! The Arrow type of each schema type, and the columns that build it. `docs/arrow.md` has the table.
//!
//! The walk recurses, but ends at `MOST_LEVELS` and `MOST_COLUMNS`, whatever the schema is.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arrow_array::StringArray;
use arrow_array::types::*;
use arrow_schema::{ArrowError, DataType, Field};
use tuplewire::dynamic::{TypeKind, TypeRef};
use tuplewire::{Schema, TimeUnit};

use crate::buffers::{Buffer, Offsets};
use crate::column::{Column, LARGEST_ROW, Values};
use crate::nested::{Arrays, Choices, Lists, Maps, Members};
use crate::scalars::{Flags, Numbers, Strings, Uuids, VariantNames, Variants};

/// A column of a batch is at level 1. Arrow's C++ library, and so pyarrow, imports a few more.
const MOST_LEVELS: usize = 60;
/// Nested ones count too. The widest tuple of scalars fits.
const MOST_COLUMNS: usize = 100_000;

/// The name of the column that holds an enum's variant.
const VARIANT: &str = "variant";

/// The columns of a root type.
pub(crate) struct Plan {
    /// A struct, or else the only column of a batch.
    pub(crate) root: Column,
    /// The most content that one byte of a row can give, since a list has no more elements than bytes.
    pub(crate) growth: u64,
}

impl Plan {
    pub(crate) fn new(schema: &Schema) -> Result<Self, ArrowError> {
        let mut planner = Planner { growth: 1, ..Planner::default() };
        let name = if matches!(schema.ty().kind(), TypeKind::Enum) { VARIANT } else { "value" };
        match planner.column(name, schema.ty(), Place::default()) {
            Ok(root) => Ok(Self { root, growth: planner.growth }),
            Err(why) => {
                Err(ArrowError::SchemaError(format!("{} has no Arrow form: {why}", schema.name())))
            }
        }
    }
}

/// What was planned, or why it cannot be.
type Planned<T> = Result<T, String>;

/// Where a column stands.
#[derive(Clone, Copy, Default)]
struct Place {
    level: usize,
    /// Whether it or a parent can be null. The children of a null are null too, so that no
    /// reader that takes a struct apart finds a zero or an empty string that nobody sent.
    is_nullable: bool,
    /// Whether it is inside a list, an array or a map, so that one row can have many of it.
    is_repeated: bool,
}

impl Place {
    fn member(self) -> Self {
        Self { level: self.level + 1, ..self }
    }

    /// A null list or map has no elements, so its nulls do not reach them.
    fn element(self) -> Self {
        Self { level: self.level + 1, is_nullable: false, is_repeated: true }
    }
}

/// An Arrow type, the size of one of its slots, and its buffers.
struct Form(DataType, u64, Box<dyn Values>);

/// What all the columns of one enum share.
struct Enum {
    names: Arc<StringArray>,
    longest_name: u64,
    with_payload: Arc<[usize]>,
    variant_column: String,
}

#[derive(Default)]
struct Planner<'s> {
    /// The named types that the walk is inside.
    open: Vec<&'s str>,
    enums: HashMap<Option<&'s str>, Arc<Enum>>,
    columns: usize,
    enum_columns: usize,
    growth: u64,
}

impl<'s> Planner<'s> {
    fn column(&mut self, name: &str, ty: TypeRef<'s>, place: Place) -> Planned<Column> {
        let (ty, is_optional) = match ty.kind() {
            TypeKind::Optional(inner) => (inner, true),
            _ => (ty, false),
        };
        let place = Place { is_nullable: place.is_nullable || is_optional, ..place };
        if let Some(name) = ty.name().filter(|name| self.open.contains(name)) {
            return Err(format!("`{name}` is recursive, and an Arrow type cannot contain itself"));
        }
        self.count(place)?;
        let outside = self.open.len();
        self.open.extend(ty.name());
        let Form(data_type, width, values) = self.form(ty, place)?;
        self.open.truncate(outside);
        if width >= LARGEST_ROW {
            return Err(format!(
                "each `{ty}` would take {width} bytes, but the limit is {LARGEST_ROW}"
            ));
        }
        let mut field = Field::new(name, data_type, place.is_nullable);
        if matches!(ty.kind(), TypeKind::Uuid) {
            field.metadata_mut().insert("ARROW:extension:name".to_owned(), "arrow.uuid".to_owned());
        }
        Ok(Column::new(field, width, is_optional, values))
    }

    fn count(&mut self, place: Place) -> Planned<()> {
        self.columns += 1;
        if place.level > MOST_LEVELS {
            let inside = self.open.last().unwrap_or(&"");
            return Err(format!("it nests deeper than {MOST_LEVELS} levels, at `{inside}`"));
        }
        if self.columns > MOST_COLUMNS {
            return Err(format!("it has more than {MOST_COLUMNS} columns, counting nested ones"));
        }
        Ok(())
    }

    fn form(&mut self, ty: TypeRef<'s>, place: Place) -> Planned<Form> {
        Ok(match ty.kind() {
            TypeKind::List(element) => {
                let elements = self.column("item", element, place.element())?;
                self.list(elements)
            }
            TypeKind::Array(element, len) => {
                let before = self.enum_columns;
                let place = Place { is_repeated: true, ..place.member() };
                let elements = self.column("item", element, place)?;
                // DuckDB silently misreads a dictionary in a fixed-size list.
                if self.enum_columns > before {
                    return Ok(self.list(elements));
                }
                let data_type = DataType::FixedSizeList(Arc::clone(&elements.field), len as i32);
                Form(data_type, elements.slot * len as u64, Box::new(Arrays { len, elements }))
            }
            TypeKind::Map(key, value) => {
                let place = place.element().member();
                let columns =
                    vec![self.column("key", key, place)?, self.column("value", value, place)?];
                let entries = Members::new(columns);
                self.growth += entries.width();
                let field = Arc::new(Field::new_struct("entries", entries.fields.clone(), false));
                let data_type = DataType::Map(Arc::clone(&field), true);
                let maps = Maps { offsets: Offsets::new(), field, entries };
                Form(data_type, Offsets::WIDTH, Box::new(maps))
            }
            // Parquet has no struct without fields, and a batch without columns has no rows.
            TypeKind::Tuple if ty.members().len() == 0 => flags(0),
            TypeKind::Tuple => {
                let columns = ty.members().filter_map(|field| {
                    Some(self.column(field.name(), field.ty()?, place.member()))
                });
                let members = Members::new(columns.collect::<Planned<_>>()?);
                Form(DataType::Struct(members.fields.clone()), members.width(), Box::new(members))
            }
            TypeKind::Enum => self.enumeration(ty, place)?,
            _ => scalar(ty)?,
        })
    }

    fn list(&mut self, elements: Column) -> Form {
        self.growth += elements.slot;
        let data_type = DataType::List(Arc::clone(&elements.field));
        Form(data_type, Offsets::WIDTH, Box::new(Lists { offsets: Offsets::new(), elements }))
    }

    fn enumeration(&mut self, ty: TypeRef<'s>, place: Place) -> Planned<Form> {
        let shared = self.enums.entry(ty.name()).or_insert_with(|| Arc::new(Enum::new(ty)));
        let shared = Arc::clone(shared);
        let variants = self.variants(&shared, place);
        if shared.with_payload.is_empty() {
            return Ok(variants);
        }

        let Form(data_type, width, variants) = variants;
        let field = Field::new(&shared.variant_column, data_type, place.is_nullable);
        self.count(place.member())?;
        let mut columns = vec![Column::new(field, width, false, variants)];
        let place = Place { is_nullable: true, ..place.member() };
        for variant in shared.with_payload.iter().filter_map(|&index| ty.member_at(index)) {
            let column = variant.ty().map(|payload| self.column(variant.name(), payload, place));
            columns.extend(column.transpose()?);
        }
        let members = Members::new(columns);
        let (data_type, width) = (DataType::Struct(members.fields.clone()), members.width());
        let with_payload = Arc::clone(&shared.with_payload);
        Ok(Form(data_type, width, Box::new(Choices { members, with_payload })))
    }

    /// Plans the column that says which variant each value is.
    fn variants(&mut self, shared: &Enum, place: Place) -> Form {
        self.enum_columns += 1;
        let names = Arc::clone(&shared.names);
        // DuckDB 1 keeps room for only 2,048 of a dictionary's nulls, and writes past it.
        if place.is_repeated && place.is_nullable {
            self.growth += shared.longest_name;
            let names = VariantNames { names, strings: Strings::new() };
            return Form(DataType::Utf8, Offsets::WIDTH, Box::new(names));
        }
        let dictionary = DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into());
        Form(dictionary, Variants::WIDTH, Box::new(Variants { names, indexes: Buffer::default() }))
    }
}

impl Enum {
    fn new(ty: TypeRef<'_>) -> Self {
        let with_payload = || ty.members().filter(|variant| variant.ty().is_some());
        // SQL does not tell names apart by their case.
        let taken: HashSet<_> =
            with_payload().map(|variant| variant.name().to_lowercase()).collect();
        let mut variant_column = String::from(VARIANT);
        while taken.contains(&variant_column) {
            variant_column.push('_');
        }
        Self {
            names: Arc::new(StringArray::from_iter_values(ty.members().map(|it| it.name()))),
            longest_name: ty.members().map(|it| it.name().len() as u64).max().unwrap_or(0),
            with_payload: with_payload().map(|variant| variant.index()).collect(),
            variant_column,
        }
    }
}

fn scalar(ty: TypeRef<'_>) -> Planned<Form> {
    use TimeUnit::{Micros, Millis, Nanos};
    Ok(match ty.kind() {
        TypeKind::Bool => flags(1),
        TypeKind::U8 => plain::<UInt8Type, _>(u8::from_le_bytes),
        TypeKind::U16 => plain::<UInt16Type, _>(u16::from_le_bytes),
        TypeKind::U32 => plain::<UInt32Type, _>(u32::from_le_bytes),
        TypeKind::U64 => plain::<UInt64Type, _>(u64::from_le_bytes),
        TypeKind::I8 => plain::<Int8Type, _>(i8::from_le_bytes),
        TypeKind::I16 => plain::<Int16Type, _>(i16::from_le_bytes),
        TypeKind::I32 => plain::<Int32Type, _>(i32::from_le_bytes),
        TypeKind::I64 => plain::<Int64Type, _>(i64::from_le_bytes),
        TypeKind::F32 => plain::<Float32Type, _>(f32::from_le_bytes),
        TypeKind::F64 => plain::<Float64Type, _>(f64::from_le_bytes),
        TypeKind::Date => plain::<Date32Type, _>(i32::from_le_bytes),
        TypeKind::Duration(Millis) => plain::<DurationMillisecondType, _>(i64::from_le_bytes),
        TypeKind::Duration(Micros) => plain::<DurationMicrosecondType, _>(i64::from_le_bytes),
        TypeKind::Duration(Nanos) => plain::<DurationNanosecondType, _>(i64::from_le_bytes),
        TypeKind::Timestamp(Millis) => timestamps::<TimestampMillisecondType>(),
        TypeKind::Timestamp(Micros) => timestamps::<TimestampMicrosecondType>(),
        TypeKind::Timestamp(Nanos) => timestamps::<TimestampNanosecondType>(),
        TypeKind::Decimal { precision, scale } => {
            let data_type = DataType::Decimal128(precision, scale as i8);
            match ty.size() {
                Some(8) => numbers::<Decimal128Type, _>(data_type, |bytes| {
                    i64::from_le_bytes(bytes).into()
                }),
                _ => numbers::<Decimal128Type, _>(data_type, i128::from_le_bytes),
            }
        }
        TypeKind::Uuid => {
            let data_type = DataType::FixedSizeBinary(Uuids::WIDTH.into());
            Form(data_type, Uuids::WIDTH.into(), Box::<Uuids>::default())
        }
        TypeKind::String => strings::<Utf8Type>(),
        TypeKind::Bytes => strings::<BinaryType>(),
        _ => return Err(format!("`{ty}` is newer than this version of tuplewire-arrow")),
    })
}

fn flags(truth: u8) -> Form {
    Form(DataType::Boolean, 1, Box::new(Flags::new(truth)))
}

fn strings<T: ByteArrayType<Offset = i32>>() -> Form {
    Form(T::DATA_TYPE, Offsets::WIDTH, Box::new(Strings::<T>::new()))
}

fn timestamps<T: ArrowTimestampType>() -> Form {
    numbers::<T, _>(DataType::Timestamp(T::UNIT, Some("UTC".into())), i64::from_le_bytes)
}

fn plain<T: ArrowPrimitiveType, const N: usize>(
    decode: impl Fn([u8; N]) -> T::Native + Send + 'static,
) -> Form {
    numbers::<T, N>(T::DATA_TYPE, decode)
}

fn numbers<T: ArrowPrimitiveType, const N: usize>(
    data_type: DataType,
    decode: impl Fn([u8; N]) -> T::Native + Send + 'static,
) -> Form {
    let numbers =
        Numbers::<T, N, _> { data_type: data_type.clone(), decode, numbers: Buffer::default() };
    Form(data_type, size_of::<T::Native>() as u64, Box::new(numbers))
}
