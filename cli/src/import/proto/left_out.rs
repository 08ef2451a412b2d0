//! What a `.proto` file has that a schema file has no place for.
//!
//! It is taken out before the file is linked, since the linker recurses on the value of an option
//! with no limit.

use std::mem::take;

use protox::prost_reflect::prost_types::{
    DescriptorProto, EnumDescriptorProto, FileDescriptorProto, MessageOptions, UninterpretedOption,
};

/// The options that an import turns into something.
const KEPT_OPTIONS: [&str; 2] = ["deprecated", "allow_alias"];

/// Which kinds of thing were taken out.
#[derive(Clone, Copy, Default)]
pub struct LeftOut {
    services: bool,
    extensions: bool,
    options: bool,
}

impl LeftOut {
    pub fn take_from(file: &mut FileDescriptorProto) -> Self {
        let mut this = Self {
            services: !take(&mut file.service).is_empty(),
            extensions: !take(&mut file.extension).is_empty(),
            options: file.options.take().is_some(),
        };
        file.message_type.iter_mut().for_each(|message| this.message(message));
        file.enum_type.iter_mut().for_each(|values| this.enumeration(values));
        this
    }

    pub fn kinds(self) -> impl Iterator<Item = &'static str> {
        [(self.services, "services"), (self.extensions, "extensions"), (self.options, "options")]
            .into_iter()
            .filter_map(|(is_there, kind)| is_there.then_some(kind))
    }

    /// The parser limits how deep messages nest.
    fn message(&mut self, message: &mut DescriptorProto) {
        self.extensions |= !take(&mut message.extension).is_empty();
        message.extension_range.clear();
        self.sift(message.options.as_mut().map(|it| &mut it.uninterpreted_option));
        // The parser itself names the key and the value of a map's entry.
        let is_map_entry = message.options.as_ref().is_some_and(MessageOptions::map_entry);
        for field in &mut message.field {
            self.options |= field.json_name.is_some() && !is_map_entry;
            self.sift(field.options.as_mut().map(|it| &mut it.uninterpreted_option));
        }
        for oneof in &mut message.oneof_decl {
            self.options |= oneof.options.take().is_some();
        }
        message.nested_type.iter_mut().for_each(|inner| self.message(inner));
        message.enum_type.iter_mut().for_each(|values| self.enumeration(values));
    }

    fn enumeration(&mut self, values: &mut EnumDescriptorProto) {
        self.sift(values.options.as_mut().map(|it| &mut it.uninterpreted_option));
        for value in &mut values.value {
            self.sift(value.options.as_mut().map(|it| &mut it.uninterpreted_option));
        }
    }

    fn sift(&mut self, options: Option<&mut Vec<UninterpretedOption>>) {
        let Some(options) = options else { return };
        let count = options.len();
        options.retain(|option| match &option.name[..] {
            [name] if !name.is_extension && option.aggregate_value.is_none() => {
                KEPT_OPTIONS.contains(&name.name_part.as_str())
            }
            _ => false,
        });
        self.options |= options.len() < count;
    }
}
