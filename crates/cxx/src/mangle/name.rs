//! Names and encodings.

use super::{Component, Entity, Variant, Writer, codes, has_plain_name};
use crate::*;
use base::{Name, sym};
use syntax::Pos;

/// The scope that an entity's symbol shows. What a block declares `extern` belongs to the namespace around it.
pub(super) fn parent(program: &Program, entity: Entity) -> Parent {
    let (parent, is_extern) = match entity {
        Entity::Namespace(id) => (Parent::Namespace(program.namespaces[id].parent.unwrap_or(id)), false),
        Entity::Class(id) => (program.classes[id].parent, false),
        Entity::Enum(id) => (program.enums[id].parent, false),
        Entity::Template(id) => (program.templates[id].parent, false),
        Entity::Field(id) => (Parent::Class(program.fields[id].class), false),
        Entity::Function(id) => (program.functions[id].parent, true),
        Entity::Variable(id) => {
            (program.variables[id].parent, program.variables[id].flags.contains(VariableFlags::UNDEFINED))
        }
    };
    match parent {
        Parent::Function(_) if is_extern => Parent::Namespace(program.enclosing_namespace(parent)),
        _ => parent,
    }
}

impl<'a> Writer<'_, 'a> {
    pub(super) fn function_encoding(&mut self, id: FunctionId, variant: Variant) {
        let program = self.program;
        let function = &program.functions[id];
        if has_plain_name(program, Entity::Function(id)) {
            return self.source_name(program.text(function.name));
        }
        let outer_template = std::mem::replace(&mut self.template, function.instance.map(|instance| instance.template));
        let outer = std::mem::replace(&mut self.variant, variant);
        self.name(Entity::Function(id));
        self.variant = outer;
        let signature = self.declared_signature(id);
        if function.instance.is_some() && !matches!(function.name, sym::CONSTRUCTOR | sym::DESTRUCTOR | sym::CONVERSION)
        {
            self.ty(signature.result);
        }
        self.parameters(signature.parameters, signature.variadic);
        self.template = outer_template;
    }

    fn declared_signature(&self, id: FunctionId) -> Signature<'a> {
        let function = &self.program.functions[id];
        let pattern = function.instance.and_then(|instance| self.program.templates[instance.template].pattern);
        *self.program.signature(pattern.unwrap_or(function.declared_ty)).unwrap_or(self.program.signature_of(id))
    }

    fn instance(&self, entity: Entity) -> Option<Instance> {
        match entity {
            Entity::Class(id) => self.program.classes[id].instance,
            Entity::Function(id) => self.program.functions[id].instance,
            Entity::Variable(id) => self.program.variables[id].instance,
            _ => None,
        }
    }

    pub(super) fn name(&mut self, entity: Entity) {
        self.enclosed(entity, |out| out.last_component(entity));
    }

    /// Puts what `components` writes into a local name and a nested name, as far as `entity` needs them.
    pub(super) fn enclosed(&mut self, entity: Entity, components: impl FnOnce(&mut Self)) {
        let program = self.program;
        let mut outermost = entity;
        while let Parent::Class(class) = parent(program, outermost) {
            outermost = Entity::Class(class);
        }
        let function = if let Parent::Function(function) = parent(program, outermost) { Some(function) } else { None };
        if let Some(function) = function {
            self.put("Z");
            self.function_encoding(function, Variant::Complete);
            self.put("E");
        }
        let is_nested = match parent(program, entity) {
            Parent::Namespace(id) => id != NamespaceId::GLOBAL && !self.is_std(id),
            parent => matches!(parent, Parent::Class(_)),
        };
        if is_nested {
            self.put("N");
            self.object_qualifiers(entity);
        }
        components(self);
        self.put(if is_nested { "E" } else { "" });
        if function.is_some() && self.spelling(outermost).0.is_some() {
            match self.numbering.number(outermost) {
                0 => {}
                number @ ..=10 => self.display(format_args!("_{}", number - 1)),
                number => self.display(format_args!("__{}_", number - 1)),
            }
        }
    }

    fn object_qualifiers(&mut self, entity: Entity) {
        let Entity::Function(id) = entity else { return };
        let signature = self.program.signature_of(id);
        self.put(if self.program.functions[id].kind == FunctionKind::ExplicitObject { "H" } else { "" });
        self.qualifiers(signature.qualifiers - Qualifiers::RESTRICT);
        self.ref_qualifier(signature.ref_qualifier);
    }

    fn is_std(&self, id: NamespaceId) -> bool {
        let namespace = &self.program.namespaces[id];
        namespace.name == Some(sym::STD) && namespace.parent == Some(NamespaceId::GLOBAL)
    }

    fn prefix(&mut self, scope: Parent) {
        match scope {
            Parent::Namespace(NamespaceId::GLOBAL) | Parent::Function(_) => {}
            Parent::Namespace(id) if self.is_std(id) => self.put("St"),
            Parent::Namespace(id) => {
                let entity = Entity::Namespace(id);
                self.substitutable(Component::Entity(entity), |out| out.last_component(entity));
            }
            Parent::Class(id) => match self.abbreviation(id) {
                Some(code) => self.put(code),
                None => self.substitutable(Component::Type(self.program.classes[id].ty), |out| {
                    out.last_component(Entity::Class(id))
                }),
            },
        }
    }

    /// The entity after its prefix, without making it substitutable.
    pub(super) fn last_component(&mut self, entity: Entity) {
        let Some(instance) = self.instance(entity) else { return self.prefixed(entity) };
        self.template_prefix(instance.template, entity);
        self.template_arguments(instance.args);
    }

    fn prefixed(&mut self, entity: Entity) {
        self.prefix(parent(self.program, entity));
        self.unqualified_name(entity);
        self.abi_tags(entity);
    }

    /// `named` is the template or a specialisation of it.
    pub(super) fn template_prefix(&mut self, template: TemplateId, named: Entity) {
        match self.std_name(template) {
            Some("allocator") => self.put("Sa"),
            Some("basic_string") => self.put("Sb"),
            _ => self.substitutable(Component::Entity(Entity::Template(template)), |out| out.prefixed(named)),
        }
    }

    fn std_name(&self, template: TemplateId) -> Option<&'a str> {
        let template = &self.program.templates[template];
        matches!(template.parent, Parent::Namespace(id) if self.is_std(id)).then(|| self.program.text(template.name))
    }

    /// The code of a standard string or stream of characters.
    pub(super) fn abbreviation(&self, class: ClassId) -> Option<&'static str> {
        let program = self.program;
        let instance = program.classes[class].instance?;
        let (code, helpers): (_, &[&str]) = match self.std_name(instance.template)? {
            "basic_string" => ("Ss", &["char_traits", "allocator"]),
            "basic_istream" => ("Si", &["char_traits"]),
            "basic_ostream" => ("So", &["char_traits"]),
            "basic_iostream" => ("Sd", &["char_traits"]),
            _ => return None,
        };
        let helper_of = |arg: &Arg| {
            let helper = program.classes[program.class_of(arg.as_type()?)?].instance?;
            self.std_name(helper.template).filter(|_| program.args(helper.args) == [Arg::Type(Type::CHAR)])
        };
        let (first, rest) = program.args(instance.args).split_first()?;
        (*first == Arg::Type(Type::CHAR) && rest.iter().map(helper_of).eq(helpers.iter().copied().map(Some)))
            .then_some(code)
    }

    fn spelling(&self, entity: Entity) -> (Option<Name>, Pos) {
        let program = self.program;
        match entity {
            Entity::Namespace(id) => (program.namespaces[id].name, 0),
            Entity::Class(id) => (program.classes[id].name, program.classes[id].pos),
            Entity::Enum(id) => (program.enums[id].name, program.enums[id].pos),
            Entity::Template(id) => (Some(program.templates[id].name), program.templates[id].pos),
            Entity::Function(id) => (Some(program.functions[id].name), program.functions[id].pos),
            Entity::Variable(id) => (program.variables[id].name, program.variables[id].pos),
            Entity::Field(id) => (program.fields[id].name, program.fields[id].pos),
        }
    }

    pub(super) fn unqualified_name(&mut self, entity: Entity) {
        let (name, pos) = self.spelling(entity);
        let number = self.numbering.number(entity);
        match (entity, name, parent(self.program, entity)) {
            (Entity::Function(id), ..) => self.function_name(id),
            (_, Some(name), _) => self.source_name(self.program.text(name)),
            (Entity::Namespace(_), ..) => self.source_name("_GLOBAL__N_1"),
            (Entity::Class(id), _, Parent::Function(_)) if self.program.classes[id].is_closure => {
                self.put("Ul");
                match self.numbering.closure_parameters(id) {
                    Some(parameters) => self.parameters(parameters, false),
                    None => self.put("Da"),
                }
                self.put("E");
                self.index(number);
            }
            (.., Parent::Function(_)) => {
                self.put("Ut");
                self.index(number);
            }
            _ => self.source_name(&format!("$_{}_{number}", self.program.loc(pos).offset)),
        }
    }

    fn function_name(&mut self, id: FunctionId) {
        let function = &self.program.functions[id];
        let text = self.program.text(function.name);
        let operands =
            self.program.signature_of(id).parameters.len() + usize::from(function.kind == FunctionKind::Method);
        match (function.name, self.variant) {
            (sym::CONSTRUCTOR, Variant::Base) => self.put("C2"),
            (sym::CONSTRUCTOR, _) => self.put("C1"),
            (sym::DESTRUCTOR, Variant::Deleting) => self.put("D0"),
            (sym::DESTRUCTOR, Variant::Complete) => self.put("D1"),
            (sym::DESTRUCTOR, Variant::Base) => self.put("D2"),
            (sym::CONVERSION, _) => {
                self.put("cv");
                self.ty(self.declared_signature(id).result);
            }
            (name, _) => match (codes::operator_code(name, operands), text.strip_prefix("operator\"\"")) {
                (Some(code), _) => self.put(code),
                (_, Some(suffix)) => {
                    self.put("li");
                    self.source_name(suffix);
                }
                _ => self.source_name(text),
            },
        }
    }
}
