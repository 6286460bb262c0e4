//! Describes types, functions and namespaces, each once and when something first refers to it.

use crate::abi;
use crate::unit::Unit;
use base::HashMap;
use cxx::{
    AliasId, Arg, ClassId, Const, Declared, EnumId, FieldId, FunctionId, IntKind, NamespaceId, Parent, Program,
    Qualifiers, Signature, Type, TypeKind,
};
use ir::debug::{Access, Declarations, Encoding, Entity, EntityId, Kind};

/// cuda-gdb cannot follow a vtable to a virtual base, so a class that has some is described in two ways.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum View {
    /// All virtual bases are at fixed offsets.
    Complete,
    /// Without them, as the base of an object that has them itself.
    Base,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Type(Type),
    Class(ClassId, View),
    Alias(AliasId),
    Namespace(NamespaceId),
    Function(FunctionId),
}

#[derive(Default)]
pub struct Entities {
    known: HashMap<Key, EntityId>,
    derived: HashMap<(Kind, Option<EntityId>), EntityId>,
    /// Members come last, since they may lead back to whatever is being described.
    classes_without_members: Vec<(ClassId, View, EntityId)>,
}

pub struct Describer<'u, 'a> {
    p: &'a Program<'a>,
    state: &'u mut Entities,
    out: &'u mut Declarations,
}

fn entity(kind: Kind, ty: Option<EntityId>) -> Entity {
    Entity { name: None, parent: None, loc: None, kind, ty }
}

fn access(access: cxx::Access) -> Access {
    match access {
        cxx::Access::Public => Access::Public,
        cxx::Access::Protected => Access::Protected,
        cxx::Access::Private => Access::Private,
    }
}

impl<'u, 'a> Describer<'u, 'a> {
    pub fn new(unit: &'u mut Unit<'a>) -> Self {
        Describer { p: unit.p, state: &mut unit.entities, out: &mut unit.module.debug }
    }

    /// Describing a parent may describe its child, as a function does the local class that it returns.
    fn add(&mut self, key: Key, entity: Entity) -> EntityId {
        *self.state.known.entry(key).or_insert_with(|| self.out.entities.push(entity))
    }

    fn add_child(&mut self, parent: EntityId, name: Option<&str>, entity: Entity) {
        self.out.entities.push(Entity { parent: Some(parent), name: name.map(String::from), ..entity });
    }

    fn placed(&mut self, name: Option<String>, parent: Parent, pos: u32, entity: Entity) -> Entity {
        Entity { name, parent: self.parent(parent), loc: Some(self.p.loc(pos)), ..entity }
    }

    pub fn parent(&mut self, parent: Parent) -> Option<EntityId> {
        match parent {
            Parent::Class(class) => Some(self.class(class, View::Complete)),
            Parent::Function(id) if self.p.functions[id].run_time_body.is_some() => Some(self.function(id)),
            Parent::Function(_) => self.parent(Parent::Namespace(self.p.enclosing_namespace(parent))),
            Parent::Namespace(id) if let Some(&known) = self.state.known.get(&Key::Namespace(id)) => Some(known),
            Parent::Namespace(id) => {
                let cxx::Namespace { name, parent, is_inline } = self.p.namespaces[id];
                let (name, parent) = (name.map(|it| self.p.text(it).into()), self.parent(Parent::Namespace(parent?)));
                Some(
                    self.add(
                        Key::Namespace(id),
                        Entity { name, parent, ..entity(Kind::Namespace { is_inline }, None) },
                    ),
                )
            }
        }
    }

    pub fn function(&mut self, id: FunctionId) -> EntityId {
        if let Some(&known) = self.state.known.get(&Key::Function(id)) {
            return known;
        }
        let (p, function) = (self.p, &self.p.functions[id]);
        let kind = Kind::Function { is_external: function.linkage != cxx::Linkage::Internal };
        let (name, pos) = (p.show_function_name(id), function.body.map_or(function.pos, |body| body.name));
        let declared = self.placed(Some(name), function.parent, pos, entity(kind, None));
        let described = self.add(Key::Function(id), declared);
        let this = self.this(id);
        self.signature(described, this, p.signature_of(id));
        for &(name, arg) in p.debug.template_arguments.get(&id).into_iter().flatten() {
            let (kind, ty) = match arg {
                Arg::Type(ty) => (Kind::TypeArgument, ty),
                Arg::Value(ty, value) if let Const::Int(value) = p.constant(value) => (Kind::ValueArgument(value), ty),
                _ => continue,
            };
            let ty = self.ty(ty);
            self.add_child(described, Some(p.text(name)), entity(kind, ty));
        }
        described
    }

    pub fn this(&mut self, function: FunctionId) -> Option<EntityId> {
        let class = self.p.class_of_method(function).filter(|_| abi::takes_this(self.p, function))?;
        let object = self.p.classes[class].ty.with(self.p.signature_of(function).qualifiers);
        let object = self.ty(object);
        Some(self.derived(Kind::Pointer, object))
    }

    fn signature(&mut self, function: EntityId, this: Option<EntityId>, signature: &Signature) {
        self.out.entities[function].ty = self.ty(signature.result);
        if this.is_some() {
            self.add_child(function, None, entity(Kind::Parameter { is_this: true }, this));
        }
        for &parameter in signature.parameters {
            let ty = self.ty(parameter);
            self.add_child(function, None, entity(Kind::Parameter { is_this: false }, ty));
        }
        if signature.variadic {
            self.add_child(function, None, entity(Kind::Ellipsis, None));
        }
    }

    pub fn derived(&mut self, kind: Kind, from: Option<EntityId>) -> EntityId {
        *self.state.derived.entry((kind, from)).or_insert_with(|| self.out.entities.push(entity(kind, from)))
    }

    /// The type of a declaration, in terms of the alias that it was written with.
    pub fn declared(&mut self, ty: Type, declaration: Declared) -> Option<EntityId> {
        self.written(ty, self.p.debug.written_with.get(&declaration).copied())
    }

    fn ty(&mut self, ty: Type) -> Option<EntityId> {
        self.written(ty, None)
    }

    fn written(&mut self, ty: Type, alias: Option<AliasId>) -> Option<EntityId> {
        let p = self.p;
        let aliased = alias.map(|id| (id, p.debug.aliases[id].ty));
        let (plain, qualifiers) = match aliased.filter(|&(_, aliased)| aliased.with(ty.qualifiers()) == ty) {
            Some((id, aliased)) => (Some(self.alias(id)), ty.qualifiers() - aliased.qualifiers()),
            None if p.is_array(ty) => (self.unqualified(ty, alias), Qualifiers::empty()),
            None => (self.unqualified(ty.unqualified(), alias), ty.qualifiers()),
        };
        let layers = [(Qualifiers::CONST, Kind::Const), (Qualifiers::VOLATILE, Kind::Volatile)];
        let layers = layers.into_iter().filter(|&(qualifier, _)| qualifiers.contains(qualifier));
        layers.fold(plain, |inner, (_, kind)| Some(self.derived(kind, inner)))
    }

    fn alias(&mut self, id: AliasId) -> EntityId {
        if let Some(&known) = self.state.known.get(&Key::Alias(id)) {
            return known;
        }
        let cxx::Alias { name, parent, pos, ty } = self.p.debug.aliases[id];
        let typedef = entity(Kind::Typedef, self.declared(ty, Declared::Alias(id)));
        let typedef = self.placed(Some(self.p.text(name).into()), parent, pos, typedef);
        self.add(Key::Alias(id), typedef)
    }

    fn unqualified(&mut self, ty: Type, alias: Option<AliasId>) -> Option<EntityId> {
        let p = self.p;
        let (kind, inner) = match p.kind(ty) {
            TypeKind::Void => return None,
            TypeKind::Nullptr => (Kind::Pointer, Type::VOID),
            TypeKind::Pointer(inner) => (Kind::Pointer, inner),
            TypeKind::LvalueReference(inner) => (Kind::LvalueReference, inner),
            TypeKind::RvalueReference(inner) => (Kind::RvalueReference, inner),
            TypeKind::MemberPointer { class, member } => (Kind::MemberPointer { class: self.ty(class)? }, member),
            TypeKind::Array(element, length) => {
                (Kind::Array { length: length.unwrap_or(0), is_vector: false }, element.with(ty.qualifiers()))
            }
            TypeKind::Vector(element, length) => (Kind::Array { length: length.into(), is_vector: true }, element),
            TypeKind::Complex(part) if !p.is_floating(part) => (Kind::Array { length: 2, is_vector: false }, part),
            _ => return Some(self.state.known.get(&Key::Type(ty)).copied().unwrap_or_else(|| self.named(ty))),
        };
        let inner = self.written(inner, alias);
        Some(self.derived(kind, inner))
    }

    fn named(&mut self, ty: Type) -> EntityId {
        let p = self.p;
        let is_signed = abi::is_signed(p, ty);
        let encoding = match p.kind(ty) {
            TypeKind::Class(class) => return self.class(class, View::Complete),
            TypeKind::Enum(id) => return self.enumeration(id),
            TypeKind::Function(signature) => {
                let function = self.add(Key::Type(ty), entity(Kind::FunctionType, None));
                self.signature(function, None, signature);
                return function;
            }
            TypeKind::Bool => Encoding::Boolean,
            TypeKind::Float(_) => Encoding::Float,
            TypeKind::Complex(_) => Encoding::Complex,
            TypeKind::Int(IntKind::Char8 | IntKind::Char16 | IntKind::Char32) => Encoding::Unicode,
            _ if p.size_of(ty) == 1 && is_signed => Encoding::SignedCharacter,
            _ if p.size_of(ty) == 1 => Encoding::UnsignedCharacter,
            _ if is_signed => Encoding::Signed,
            _ => Encoding::Unsigned,
        };
        let number = entity(Kind::Number { encoding, size: p.size_of(ty) }, None);
        self.add(Key::Type(ty), Entity { name: Some(p.show_type(ty)), ..number })
    }

    fn enumeration(&mut self, id: EnumId) -> EntityId {
        let (p, cxx::Enum { name, parent, pos, ty, is_scoped, underlying, .. }) = (self.p, self.p.enums[id]);
        let declared = entity(Kind::Enumeration { size: p.size_of(ty), is_scoped }, self.ty(underlying));
        let declared = self.placed(name.map(|name| p.text(name).into()), parent, pos, declared);
        let (fresh, described) = (self.out.entities.next_id(), self.add(Key::Type(ty), declared));
        for &(name, value) in p.debug.enumerators.get(&id).into_iter().flatten().filter(|_| described == fresh) {
            self.add_child(described, Some(p.text(name)), entity(Kind::Enumerator(value), None));
        }
        described
    }

    fn class(&mut self, id: ClassId, view: View) -> EntityId {
        let class = &self.p.classes[id];
        let has_virtual_bases = class.layout.as_ref().is_some_and(|layout| !layout.virtual_bases.is_empty());
        let view = if has_virtual_bases { view } else { View::Complete };
        if let Some(&known) = self.state.known.get(&Key::Class(id, view)) {
            return known;
        }
        let size = class.layout.as_ref().map(|layout| if view == View::Base { layout.base_size } else { layout.size });
        let kind = Kind::Class { is_union: class.is_union, size };
        let declared = self.placed(self.p.show_class_name(id), class.parent, class.pos, entity(kind, None));
        let (fresh, described) = (self.out.entities.next_id(), self.add(Key::Class(id, view), declared));
        if described == fresh && class.layout.is_some() {
            self.state.classes_without_members.push((id, view, described));
        }
        described
    }

    pub fn finish_classes(&mut self) {
        while let Some((id, view, described)) = self.state.classes_without_members.pop() {
            let (class, layout) = (&self.p.classes[id], self.p.layout(id));
            self.bases(id, view, described);
            if layout.is_dynamic && layout.primary_base.is_none_or(|base| base.is_virtual) {
                let slot = self.derived(Kind::Pointer, None);
                let table = self.derived(Kind::Pointer, Some(slot));
                let name = format!("_vptr.{}", class.name.map_or("", |name| self.p.text(name)));
                self.add_child(described, Some(&name), entity(Kind::VtablePointer, Some(table)));
            }
            class.fields.iter().for_each(|&field| self.field(described, field));
        }
    }

    fn bases(&mut self, id: ClassId, view: View, described: EntityId) {
        let layout = self.p.layout(id);
        let direct = self.p.classes[id].bases.iter().zip(&layout.base_offsets).filter(|(base, _)| !base.is_virtual);
        let direct = direct.map(|(base, &offset)| (base.class, offset, access(base.access)));
        let shared = layout.virtual_bases.iter().filter(|_| view == View::Complete);
        for (base, offset, access) in direct.chain(shared.map(|base| (base.class, base.offset, Access::Public))) {
            let ty = self.class(base, View::Base);
            self.add_child(described, None, entity(Kind::Base { offset, access }, Some(ty)));
        }
    }

    fn field(&mut self, class: EntityId, id: FieldId) {
        let (p, field) = (self.p, &self.p.fields[id]);
        let (access, first_bit) = (access(field.access), p.field_bit_offset(id));
        let kind = match field.bit_width {
            None => Kind::Field { offset: first_bit / 8, access },
            Some(_) if field.name.is_none() => return,
            Some(width) => {
                let type_size = p.size_of(field.ty);
                Kind::BitField { first_bit, width: u64::from(width).min(type_size * 8), type_size, access }
            }
        };
        // A closure's own `this` would hide the one that it has captured.
        let name = field.name.map(|name| if name == base::sym::THIS { "__this" } else { p.text(name) });
        let member = entity(kind, self.declared(field.ty, Declared::Field(id)));
        self.add_child(class, name, Entity { loc: Some(p.loc(field.pos)), ..member });
    }
}
