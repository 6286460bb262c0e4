//! Symbols for functions and variables, by the Itanium C++ ABI, section 5.1.
//!
//! They are those of g++, except that an unnamed type outside functions is named by its place in its file, and a dependent
//! expression that the ABI cannot spell, such as a lambda, by a hash of its tokens.

mod codes;
mod dependent;
mod name;
mod numbering;
mod types;
mod value;

pub use codes::operator_named;
pub(crate) use codes::{FUNDAMENTAL_CODES, QUALIFIER_CODES};
pub use dependent::{Details, Piece};

use crate::*;
use base::HashMap;
use numbering::Numbering;
use std::fmt::Write;

/// Which of a constructor's or destructor's functions is meant. Other functions ignore it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variant {
    Complete,
    Base,
    Deleting,
}

fn call_offset(fixed: i64, in_vtable: Option<i64>) -> String {
    in_vtable.map_or(format!("h{fixed}_"), |offset| format!("v{fixed}_{offset}_")).replace('-', "n")
}

/// Making one reads the whole program, so keep it for as long as the program stays the same.
pub struct Mangler<'p, 'a> {
    program: &'p Program<'a>,
    numbering: Numbering<'a>,
}

impl<'p, 'a> Mangler<'p, 'a> {
    pub fn new(program: &'p Program<'a>) -> Self {
        Mangler { program, numbering: Numbering::of(program) }
    }

    pub fn function(&self, id: FunctionId, variant: Variant) -> String {
        match self.program.functions[id].symbol {
            Some(symbol) => self.program.text(symbol).to_owned(),
            None if has_plain_name(self.program, Entity::Function(id)) => {
                self.program.text(self.program.functions[id].name).to_owned()
            }
            None => self.written("_Z", |out| out.function_encoding(id, variant)),
        }
    }

    pub fn variable(&self, id: VariableId) -> String {
        match self.program.variables[id].name {
            Some(name) if has_plain_name(self.program, Entity::Variable(id)) => self.program.text(name).to_owned(),
            _ => self.written("_Z", |out| out.name(Entity::Variable(id))),
        }
    }

    /// The flag that tells whether a static local has been initialised.
    pub fn guard(&self, id: VariableId) -> String {
        self.written("_ZGV", |out| out.name(Entity::Variable(id)))
    }

    /// A thunk, or without any adjustment the function or deleting destructor itself.
    pub fn thunk(&self, target: &VirtualTarget) -> String {
        let variant = if target.deallocator.is_some() { Variant::Deleting } else { Variant::Complete };
        let this = call_offset(target.this_adjustment, target.vcall_offset);
        let prefix = match self.result_offset(target) {
            Some(result) => format!("_ZTc{this}{result}"),
            None if target.this_adjustment == 0 && target.vcall_offset.is_none() => "_Z".to_owned(),
            None => format!("_ZT{this}"),
        };
        self.written(&prefix, |out| out.function_encoding(target.function, variant))
    }

    /// A covariant result goes to the last virtual base on its way, and on from there by a constant.
    fn result_offset(&self, target: &VirtualTarget) -> Option<String> {
        let from = self.program.result_class(target.function).filter(|_| !target.result_path.is_empty())?;
        let (mut class, mut fixed, mut in_vtable) = (from, 0, None);
        for &index in &target.result_path {
            let base = self.program.classes[class].bases[index as usize];
            if base.is_virtual {
                (fixed, in_vtable) = (0, Some(self.program.layout(from).virtual_base(base.class).vtable_offset));
            } else {
                fixed += self.program.layout(class).base_offsets[index as usize] as i64;
            }
            class = base.class;
        }
        Some(call_offset(fixed, in_vtable))
    }

    /// A type alone, as `std::type_info::name` gives it.
    pub fn ty(&self, ty: Type) -> String {
        self.written("", |out| out.ty(ty))
    }

    fn written(&self, prefix: &str, write: impl FnOnce(&mut Writer<'_, 'a>)) -> String {
        let mut writer = Writer::new(self.program, &self.numbering);
        writer.put(prefix);
        write(&mut writer);
        writer.text
    }
}

/// What has a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Entity {
    Namespace(NamespaceId),
    Class(ClassId),
    Enum(EnumId),
    Template(TemplateId),
    Function(FunctionId),
    Variable(VariableId),
    Field(FieldId),
}

fn has_plain_name(program: &Program, entity: Entity) -> bool {
    let is_global = name::parent(program, entity) == Parent::Namespace(NamespaceId::GLOBAL);
    match entity {
        Entity::Function(id) => {
            let function = &program.functions[id];
            function.flags.contains(FunctionFlags::EXTERN_C) || is_global && program.text(function.name) == "main"
        }
        Entity::Variable(id) => {
            let variable = &program.variables[id];
            variable.flags.contains(VariableFlags::EXTERN_C) || is_global && variable.instance.is_none()
        }
        _ => false,
    }
}

/// What a substitution can stand for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Component {
    /// A namespace or a template.
    Entity(Entity),
    Type(Type),
    /// The function type in a pointer to a member of a class.
    Method(Type, Type),
    /// By its pattern.
    Expansion(Type),
    TemplateParam(Param),
    MemberTemplate(Type, base::Name),
}

struct Writer<'p, 'a> {
    program: &'p Program<'a>,
    numbering: &'p Numbering<'a>,
    text: String,
    substitutions: HashMap<Component, usize>,
    variant: Variant,
    /// The one whose signature is being written.
    template: Option<TemplateId>,
    seen_tags: Vec<base::Name>,
    implies_tags: bool,
}

impl<'p, 'a> Writer<'p, 'a> {
    fn new(program: &'p Program<'a>, numbering: &'p Numbering<'a>) -> Self {
        Writer {
            program,
            numbering,
            text: String::new(),
            substitutions: HashMap::default(),
            variant: Variant::Complete,
            template: None,
            seen_tags: Vec::new(),
            implies_tags: true,
        }
    }

    fn put(&mut self, text: &str) {
        self.text.push_str(text);
    }

    fn display(&mut self, value: impl std::fmt::Display) {
        write!(self.text, "{value}").expect("a string takes any text");
    }

    fn source_name(&mut self, name: &str) {
        self.display(name.len());
        self.put(name);
    }

    /// `_` for 0, `0_` for 1, and so on.
    fn index(&mut self, index: usize) {
        if index > 0 {
            self.display(index - 1);
        }
        self.put("_");
    }

    /// Writes the substitution for `component`, if it has one.
    fn substitute(&mut self, component: Component) -> bool {
        let Some(&index) = self.substitutions.get(&component) else { return false };
        self.put("S");
        let start = self.text.len();
        let mut rest = index.checked_sub(1);
        while let Some(number) = rest {
            self.text.insert(start, b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[number % 36].into());
            rest = Some(number / 36).filter(|&rest| rest > 0);
        }
        self.put("_");
        true
    }

    /// Writes the substitution for `component`, or else writes it out and makes it one.
    fn substitutable(&mut self, component: Component, write: impl FnOnce(&mut Self)) {
        if !self.substitute(component) {
            write(self);
            let index = self.substitutions.len();
            self.substitutions.entry(component).or_insert(index);
        }
    }
}
