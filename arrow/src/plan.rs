//! The Arrow type of each schema type, and the columns that build it. `docs/arrow.md` has the table.
//!
//! The walk recurses, but ends at `MOST_LEVELS` and `MOST_COLUMNS`, whatever the schema is.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use arrow_array::StringArray;
use arrow_schema::{ArrowError, DataType, Field, Fields};
use tuplewire::dynamic::{TypeKind, TypeRef};
use tuplewire::{Schema, TimeUnit};

use crate::buffers::Offsets;
use crate::column::{Column, INDEX_WIDTH, LARGEST_ROW, Layout};
use crate::recursion::recursive_types;

/// A column of a batch is at level 1. Arrow's C++ library, and so pyarrow, imports a few more.
const MOST_LEVELS: usize = 60;
/// Nested ones count too. The widest tuple of scalars fits.
const MOST_COLUMNS: usize = 100_000;

/// The name of the column that holds an enum's variant.
const VARIANT: &str = "variant";

/// The columns of a root type.
pub(crate) struct ColumnPlan {
    /// The children of a column are adjacent, and come before it.
    pub(crate) columns: Vec<Column>,
    /// The most content that one byte of a row can give, since a list has no more elements than bytes.
    /// JSON text is not counted.
    pub(crate) growth: u64,
}

impl ColumnPlan {
    pub(crate) fn new(schema: &Schema) -> Result<Self, ArrowError> {
        let recursive = recursive_types(schema.ty());
        let mut planner = Planner { recursive, growth: 1, ..Planner::default() };
        let name = if matches!(schema.ty().kind(), TypeKind::Enum) { VARIANT } else { "value" };
        let root = planner.column(name, schema.ty(), Position::default()).map_err(|why| {
            ArrowError::SchemaError(format!("{} has no Arrow form: {why}", schema.name()))
        })?;
        let Planner { adopted: mut columns, growth, .. } = planner;
        columns.push(Column { parent: columns.len(), ..root });
        for parent in 0..columns.len() {
            let is_repeated = matches!(columns[parent].layout, Layout::Repeated);
            for child in columns[parent].children.clone() {
                columns[child].parent = parent;
                columns[child].first_sibling = columns[parent].children.start;
                columns[parent].has_json |= columns[child].has_json;
                columns[parent].element_slot += if is_repeated { columns[child].slot } else { 0 };
            }
        }
        Ok(Self { columns, growth })
    }

    /// Returns a struct, or else the only column of a batch.
    #[inline]
    pub(crate) fn root(&self) -> &Column {
        &self.columns[self.root_index()]
    }

    #[inline]
    pub(crate) fn root_index(&self) -> usize {
        self.columns.len() - 1
    }
}

/// What was planned, or why it cannot be.
type Planned<T> = Result<T, String>;

/// Where a column stands.
#[derive(Clone, Copy, Default)]
struct Position {
    level: usize,
    /// Whether it or a parent can be null. The children of a null are null too, so that no
    /// reader that takes a struct apart finds a zero or an empty string that nobody sent.
    is_nullable: bool,
    /// Whether it is inside a list, an array or a map, so that one row can have many of it.
    is_repeated: bool,
}

impl Position {
    fn member(self) -> Self {
        Self { level: self.level + 1, ..self }
    }

    /// A null list or map has no elements, so its nulls do not reach them.
    fn element(self) -> Self {
        Self { level: self.level + 1, is_nullable: false, is_repeated: true }
    }
}

/// An Arrow type, the size of one of its slots, its layout and its children.
struct ColumnType(DataType, u64, Layout, Range<usize>);

/// What all the columns of one enum share.
struct Enum {
    names: Arc<StringArray>,
    longest_name: u64,
    with_payload: Arc<[usize]>,
    variant_column: String,
}

#[derive(Default)]
struct Planner<'s> {
    recursive: HashSet<&'s str>,
    /// The named types that the walk is inside.
    open: Vec<&'s str>,
    enums: HashMap<Option<&'s str>, Arc<Enum>>,
    /// The columns whose parent has been planned.
    adopted: Vec<Column>,
    columns: usize,
    enum_columns: usize,
    growth: u64,
}

impl<'s> Planner<'s> {
    fn column(&mut self, name: &str, ty: TypeRef<'s>, position: Position) -> Planned<Column> {
        let (ty, is_optional) = match ty.kind() {
            TypeKind::Optional(inner) => (inner, true),
            _ => (ty, false),
        };
        let position = Position { is_nullable: position.is_nullable || is_optional, ..position };
        self.count(position)?;
        let outside = self.open.len();
        self.open.extend(ty.name());
        let ColumnType(data_type, width, layout, children) = self.column_type(ty, position)?;
        self.open.truncate(outside);
        if width >= LARGEST_ROW {
            return Err(format!(
                "each `{ty}` would take {width} bytes, but the limit is {LARGEST_ROW}"
            ));
        }
        let mut field = Field::new(name, data_type, position.is_nullable);
        let extension = match (&layout, ty.kind()) {
            (Layout::Json, _) => Some("arrow.json"),
            (_, TypeKind::Uuid) => Some("arrow.uuid"),
            _ => None,
        };
        if let Some(extension) = extension {
            field.metadata_mut().insert("ARROW:extension:name".to_owned(), extension.to_owned());
        }
        Ok(Column::new(field, width, layout, children))
    }

    fn count(&mut self, position: Position) -> Planned<()> {
        self.columns += 1;
        if position.level > MOST_LEVELS {
            let inside = self.open.last().unwrap_or(&"");
            return Err(format!("it nests deeper than {MOST_LEVELS} levels, at `{inside}`"));
        }
        if self.columns > MOST_COLUMNS {
            return Err(format!("it has more than {MOST_COLUMNS} columns, counting nested ones"));
        }
        Ok(())
    }

    fn column_type(&mut self, ty: TypeRef<'s>, position: Position) -> Planned<ColumnType> {
        let is_recursive = ty.name().is_some_and(|name| self.recursive.contains(name));
        Ok(match ty.kind() {
            // The root's own members are still the columns.
            _ if is_recursive && position.level > 0 => {
                ColumnType(DataType::Utf8, Offsets::WIDTH, Layout::Json, 0..0)
            }
            TypeKind::List(element) => {
                let elements = self.column("item", element, position.element())?;
                self.list(elements)
            }
            TypeKind::Array(element, len) => {
                let before = self.enum_columns;
                let position = Position { is_repeated: true, ..position.member() };
                let elements = self.column("item", element, position)?;
                // DuckDB silently misreads a dictionary in a fixed-size list.
                if self.enum_columns > before {
                    return Ok(self.list(elements));
                }
                let data_type = DataType::FixedSizeList(Arc::clone(&elements.field), len as i32);
                let (_, slot, children) = self.adopt(vec![elements]);
                ColumnType(data_type, slot * len as u64, Layout::Arrays(len), children)
            }
            TypeKind::Map(key, value) => {
                let position = position.element().member();
                let columns = vec![
                    self.column("key", key, position)?,
                    self.column("value", value, position)?,
                ];
                let (fields, slot, children) = self.adopt(columns);
                self.growth += slot;
                let entries = Arc::new(Field::new_struct("entries", fields, false));
                ColumnType(DataType::Map(entries, true), Offsets::WIDTH, Layout::Repeated, children)
            }
            // Parquet has no struct without fields, and a batch without columns has no rows.
            TypeKind::Tuple if ty.members().len() == 0 => flags(),
            TypeKind::Tuple => {
                let columns = ty.members().filter_map(|field| {
                    Some(self.column(field.name(), field.ty()?, position.member()))
                });
                let columns = columns.collect::<Planned<_>>()?;
                self.structure(columns, Layout::Members)
            }
            TypeKind::Enum => self.enumeration(ty, position)?,
            _ => scalar(ty)?,
        })
    }

    /// Gives `children` their places. Returns their fields, the size of a slot in all of them, and
    /// those places.
    fn adopt(&mut self, children: Vec<Column>) -> (Fields, u64, Range<usize>) {
        let fields = children.iter().map(|child| Arc::clone(&child.field)).collect();
        let (slot, first) = (children.iter().map(|child| child.slot).sum(), self.adopted.len());
        self.adopted.extend(children);
        (fields, slot, first..self.adopted.len())
    }

    fn structure(&mut self, children: Vec<Column>, layout: Layout) -> ColumnType {
        let (fields, slot, children) = self.adopt(children);
        ColumnType(DataType::Struct(fields), slot, layout, children)
    }

    fn list(&mut self, elements: Column) -> ColumnType {
        self.growth += elements.slot;
        let data_type = DataType::List(Arc::clone(&elements.field));
        ColumnType(data_type, Offsets::WIDTH, Layout::Repeated, self.adopt(vec![elements]).2)
    }

    fn enumeration(&mut self, ty: TypeRef<'s>, position: Position) -> Planned<ColumnType> {
        let shared = self.enums.entry(ty.name()).or_insert_with(|| Arc::new(Enum::new(ty)));
        let shared = Arc::clone(shared);
        let variants = self.variants(&shared, position);
        if shared.with_payload.is_empty() {
            return Ok(variants);
        }

        let ColumnType(data_type, width, layout, children) = variants;
        let field = Field::new(&shared.variant_column, data_type, position.is_nullable);
        self.count(position.member())?;
        let mut columns = vec![Column::new(field, width, layout, children)];
        let position = Position { is_nullable: true, ..position.member() };
        for variant in shared.with_payload.iter().filter_map(|&index| ty.member_at(index)) {
            let column = variant.ty().map(|payload| self.column(variant.name(), payload, position));
            columns.extend(column.transpose()?);
        }
        Ok(self.structure(columns, Layout::Choices(Arc::clone(&shared.with_payload))))
    }

    /// Plans the column that says which variant each value is.
    fn variants(&mut self, shared: &Enum, position: Position) -> ColumnType {
        self.enum_columns += 1;
        // DuckDB 1 keeps room for only 2,048 of a dictionary's nulls, and writes past it.
        if position.is_repeated && position.is_nullable {
            self.growth += shared.longest_name;
            return strings(DataType::Utf8);
        }
        let dictionary = DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into());
        ColumnType(
            dictionary,
            INDEX_WIDTH as u64,
            Layout::Dictionary(Arc::clone(&shared.names)),
            0..0,
        )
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

fn scalar(ty: TypeRef<'_>) -> Planned<ColumnType> {
    let newer = || format!("`{ty}` is newer than this version of tuplewire-arrow");
    let in_arrow = |unit| match unit {
        TimeUnit::Millis => Ok(arrow_schema::TimeUnit::Millisecond),
        TimeUnit::Micros => Ok(arrow_schema::TimeUnit::Microsecond),
        TimeUnit::Nanos => Ok(arrow_schema::TimeUnit::Nanosecond),
        _ => Err(newer()),
    };
    let (data_type, width) = match ty.kind() {
        TypeKind::Bool => return Ok(flags()),
        TypeKind::String => return Ok(strings(DataType::Utf8)),
        TypeKind::Bytes => return Ok(strings(DataType::Binary)),
        TypeKind::U8 => (DataType::UInt8, 1),
        TypeKind::U16 => (DataType::UInt16, 2),
        TypeKind::U32 => (DataType::UInt32, 4),
        TypeKind::U64 => (DataType::UInt64, 8),
        TypeKind::I8 => (DataType::Int8, 1),
        TypeKind::I16 => (DataType::Int16, 2),
        TypeKind::I32 => (DataType::Int32, 4),
        TypeKind::I64 => (DataType::Int64, 8),
        TypeKind::F32 => (DataType::Float32, 4),
        TypeKind::F64 => (DataType::Float64, 8),
        TypeKind::Date => (DataType::Date32, 4),
        TypeKind::Duration(unit) => (DataType::Duration(in_arrow(unit)?), 8),
        TypeKind::Timestamp(unit) => (DataType::Timestamp(in_arrow(unit)?, Some("UTC".into())), 8),
        TypeKind::Decimal { precision, scale } => {
            (DataType::Decimal128(precision, scale as i8), 16)
        }
        TypeKind::Uuid => (DataType::FixedSizeBinary(16), 16),
        _ => return Err(newer()),
    };
    Ok(ColumnType(data_type, width as u64, Layout::Fixed(width), 0..0))
}

fn flags() -> ColumnType {
    ColumnType(DataType::Boolean, 1, Layout::Flags, 0..0)
}

fn strings(data_type: DataType) -> ColumnType {
    ColumnType(data_type, Offsets::WIDTH, Layout::Strings, 0..0)
}
