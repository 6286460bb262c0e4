//! Types and template arguments.

use super::{Component, Entity, FUNDAMENTAL_CODES, QUALIFIER_CODES, Writer};
use crate::*;
use std::hash::BuildHasher;

impl Writer<'_, '_> {
    pub(super) fn ty(&mut self, ty: Type) {
        let fundamental = FUNDAMENTAL_CODES.iter().find(|(known, _)| *known == ty).map(|(_, code)| *code);
        let class = self.program.class_of(ty).filter(|_| ty.qualifiers().is_empty());
        match fundamental.or_else(|| self.abbreviation(class?)) {
            Some(code) => self.put(code),
            None => {
                let component = match self.program.kind(ty) {
                    TypeKind::Expansion(pattern) => Component::Expansion(pattern),
                    _ => Component::Type(ty),
                };
                self.substitutable(component, |out| out.new_type(ty));
            }
        }
    }

    fn new_type(&mut self, ty: Type) {
        let program = self.program;
        match program.kind(ty) {
            TypeKind::Array(element, length) => {
                self.put("A");
                length.into_iter().for_each(|length| self.display(length));
                self.derived("_", element.with(ty.qualifiers()));
            }
            TypeKind::DependentArray(element, length) => {
                self.put("A");
                self.expression(length);
                self.derived("_", element.with(ty.qualifiers()));
            }
            TypeKind::Expansion(pattern) => self.derived("Dp", pattern),
            _ if !ty.qualifiers().is_empty() => {
                self.qualifiers(ty.qualifiers());
                self.ty(ty.unqualified());
            }
            TypeKind::Pointer(inner) => self.derived("P", inner),
            TypeKind::LvalueReference(inner) => self.derived("R", inner),
            TypeKind::RvalueReference(inner) => self.derived("O", inner),
            TypeKind::Complex(inner) => self.derived("C", inner),
            TypeKind::Vector(element, length) => self.derived(&format!("Dv{length}_"), element),
            TypeKind::Function(signature) => self.function_type(signature),
            TypeKind::MemberPointer { class, member } => {
                self.derived("M", class);
                match program.signature(member) {
                    Some(signature) => {
                        self.substitutable(Component::Method(class, member), |out| out.function_type(signature))
                    }
                    None => self.ty(member),
                }
            }
            TypeKind::Class(id) => self.name(Entity::Class(id)),
            TypeKind::Enum(id) => self.name(Entity::Enum(id)),
            TypeKind::Specialization(Arg::Template(id), _) => {
                self.enclosed(Entity::Template(id), |out| out.dependent_name(ty))
            }
            TypeKind::DependentMember(..) => {
                self.put("N");
                self.dependent_name(ty);
                self.put("E");
            }
            TypeKind::Opaque(_) if self.dependent_expression(Arg::Type(ty)) => {}
            TypeKind::Opaque(spelling) => {
                self.put("u");
                self.hashed(spelling);
            }
            _ => self.dependent_name(ty),
        }
    }

    fn derived(&mut self, code: &str, inner: Type) {
        self.put(code);
        self.ty(inner);
    }

    /// A type as the components of a nested name.
    fn dependent_name(&mut self, ty: Type) {
        match self.program.kind(ty) {
            TypeKind::Param(param) => self.template_parameter(param),
            TypeKind::Class(id) => self.last_component(Entity::Class(id)),
            TypeKind::Specialization(template, args) => {
                match template {
                    Arg::Template(id) => self.template_prefix(id, Entity::Template(id)),
                    other => self.template_argument(other),
                }
                self.template_arguments(args);
            }
            TypeKind::DependentMember(scope, name, args) => {
                let member = |out: &mut Self| {
                    let scope = scope.unqualified();
                    out.substitutable(Component::Type(scope), |out| out.dependent_name(scope));
                    out.source_name(out.program.text(name));
                };
                let Some(args) = args else { return member(self) };
                self.substitutable(Component::MemberTemplate(scope, name), member);
                self.template_arguments(args);
            }
            TypeKind::Opaque(_) if self.dependent_expression(Arg::Type(ty)) => {}
            TypeKind::Opaque(spelling) => self.hashed(spelling),
            _ => self.source_name("$"),
        }
    }

    /// A source name that stands for the tokens of a dependent expression.
    pub(super) fn hashed(&mut self, spelling: Args) {
        let mut inner = Writer::new(self.program, self.numbering);
        inner.template_arguments(spelling);
        self.source_name(&format!("expr{:016x}", rustc_hash::FxBuildHasher.hash_one(&inner.text)));
    }

    pub(super) fn template_parameter(&mut self, param: Param) {
        self.put("T");
        if param.depth > 0 {
            self.display(format_args!("L{}_", param.depth - 1));
        }
        self.index(param.index.into());
    }

    pub(super) fn qualifiers(&mut self, qualifiers: Qualifiers) {
        QUALIFIER_CODES.iter().filter(|(flag, _)| qualifiers.contains(*flag)).for_each(|(_, code)| self.put(code));
    }

    pub(super) fn ref_qualifier(&mut self, qualifier: RefQualifier) {
        self.put(match qualifier {
            RefQualifier::None => "",
            RefQualifier::Lvalue => "R",
            RefQualifier::Rvalue => "O",
        });
    }

    fn function_type(&mut self, signature: &Signature) {
        self.qualifiers(signature.qualifiers);
        if let Some(condition) = signature.noexcept_if {
            self.put("DO");
            self.expression(condition);
            self.put("E");
        } else if signature.noexcept {
            self.put("Do");
        }
        self.derived("F", signature.result);
        self.parameters(signature.parameters, signature.variadic);
        self.ref_qualifier(signature.ref_qualifier);
        self.put("E");
    }

    pub(super) fn parameters(&mut self, parameters: &[Type], variadic: bool) {
        parameters.iter().for_each(|&parameter| self.ty(parameter));
        if variadic || parameters.is_empty() {
            self.put(if variadic { "z" } else { "v" });
        }
    }

    pub(super) fn template_arguments(&mut self, args: Args) {
        self.argument_list("I", args);
    }

    fn argument_list(&mut self, code: &str, args: Args) {
        self.put(code);
        self.program.args(args).iter().for_each(|&arg| self.template_argument(arg));
        self.put("E");
    }

    fn template_argument(&mut self, arg: Arg) {
        match arg {
            Arg::Type(ty) => self.ty(ty),
            Arg::Pack(elements) => self.argument_list("J", elements),
            Arg::Template(id) => {
                let entity = Entity::Template(id);
                if !self.substitute(Component::Entity(entity)) {
                    self.enclosed(entity, |out| out.template_prefix(id, entity));
                }
            }
            Arg::TemplateParam(param) => {
                self.substitutable(Component::TemplateParam(param), |out| out.template_parameter(param))
            }
            Arg::Token(name) => self.source_name(self.program.text(name)),
            Arg::Expansion(pattern) if let [Arg::Type(ty)] = *self.program.args(pattern) => {
                self.substitutable(Component::Expansion(ty), |out| out.derived("Dp", ty));
            }
            _ => {
                let start = self.text.len();
                self.expression(arg);
                if !self.text[start..].starts_with('L') {
                    self.text.insert(start, 'X');
                    self.put("E");
                }
            }
        }
    }
}
