//! The stores and memo tables of one translation unit. The language's rules are elsewhere.

use crate::prelude::*;
use crate::problem::{Problem, ProblemId};
use crate::scope::Scope;
use crate::{class, consteval, enumeration, function, layout, lookup, parsing, site, template, variable, vtable};
use base::{HashMap, IdVec, Session};
use bumpalo::Bump;
use cxx::{EnumId, Program};
use std::ops::{Deref, DerefMut};
use syntax::Tokens;
use syntax::outline::Outline;
use target::Target;

pub struct Tu<'a> {
    pub(crate) program: Program<'a>,
    pub(crate) outline: &'a Outline,

    pub(crate) scopes: IdVec<ScopeId, Scope<'a>>,
    pub(crate) class_info: IdVec<ClassId, class::Info<'a>>,
    pub(crate) enum_info: IdVec<EnumId, enumeration::Info>,
    pub(crate) function_info: IdVec<FunctionId, function::Info<'a>>,
    pub(crate) template_info: IdVec<TemplateId, template::Info<'a>>,
    pub(crate) variable_info: IdVec<VariableId, variable::Info<'a>>,
    pub(crate) field_initializers: HashMap<FieldId, ast::Initializer<'a>>,

    pub(crate) literals: HashMap<(&'a [u32], Type), cxx::StringId>,
    pub(crate) parsed: parsing::Cache<'a>,
    pub(crate) names: lookup::State<'a>,
    pub(crate) out_of_line: site::Cache<'a>,
    pub(crate) instances: template::Instances<'a>,
    /// The user's completed classes whose definitions are still to check, and where each was required.
    pub(crate) unchecked_classes: Vec<(ClassId, Pos)>,
    pub(crate) consteval: consteval::State<'a>,
    pub(crate) layout: layout::State,
    pub(crate) vtable: vtable::State,
    pub(crate) reach: crate::reach::State,
    pub(crate) host_types: crate::roots::Known,
    pub(crate) survey: crate::survey::locals::State<'a>,

    pub(crate) problems: IdVec<ProblemId, Problem<'a>>,
    pub(crate) warnings: crate::problem::Warnings,
    pub(crate) warn: crate::warn::State<'a>,
    pub(crate) errors: crate::errors::State<'a>,
    pub(crate) memo: crate::memo::State,
    pub(crate) point: crate::point::State<'a>,
    pub(crate) volume: crate::volume::State,
}

impl<'a> Deref for Tu<'a> {
    type Target = Program<'a>;

    #[inline]
    fn deref(&self) -> &Program<'a> {
        &self.program
    }
}

impl<'a> DerefMut for Tu<'a> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Program<'a> {
        &mut self.program
    }
}

impl<'a> Tu<'a> {
    /// Analysis recurses deeply: run it on a thread with a large stack.
    pub fn new(
        arena: &'a Bump,
        session: &'a Session,
        tokens: &'a Tokens,
        outline: &'a Outline,
        target: Target,
    ) -> Self {
        let mut tu = Tu {
            program: Program::new(arena, session, tokens, target),
            outline,
            scopes: IdVec::default(),
            class_info: IdVec::default(),
            enum_info: IdVec::default(),
            function_info: IdVec::default(),
            template_info: IdVec::default(),
            variable_info: IdVec::default(),
            field_initializers: HashMap::default(),
            literals: HashMap::default(),
            parsed: Default::default(),
            names: Default::default(),
            out_of_line: Default::default(),
            instances: Default::default(),
            unchecked_classes: Vec::new(),
            consteval: Default::default(),
            layout: Default::default(),
            vtable: Default::default(),
            reach: Default::default(),
            host_types: Default::default(),
            survey: Default::default(),
            problems: IdVec::default(),
            warnings: Default::default(),
            warn: Default::default(),
            errors: Default::default(),
            memo: Default::default(),
            point: Default::default(),
            volume: Default::default(),
        };
        for namespace in outline.namespaces.values() {
            let parent = namespace.parent.map(|parent| NamespaceId::new(parent.index()));
            let name = Some(namespace.name).filter(|&name| name != sym::EMPTY);
            let id = tu.namespaces.push(cxx::Namespace { name, parent, is_inline: namespace.is_inline });
            tu.scopes.push(Scope::of_namespace(id, parent));
            if namespace.is_inline {
                crate::symbol::note_tags(&mut tu, cxx::mangle::Entity::Namespace(id), namespace.head.range());
            }
        }
        tu
    }

    pub(crate) fn token(&self, pos: Pos) -> &'a syntax::Token {
        let tokens: &'a Tokens = self.tokens;
        &tokens.tokens[pos as usize]
    }

    /// Whether a macro's definition has given the token, and not the place that it has.
    pub(crate) fn is_from_macro(&self, pos: Pos) -> bool {
        self.token(pos).provenance != syntax::Provenance::Written
    }

    pub(crate) fn intern(&self, text: &str) -> Name {
        self.session.names.intern(text)
    }

    pub(crate) fn since(&self, dialect: Dialect) -> bool {
        self.target.dialect >= dialect
    }

    pub(crate) fn alloc<T>(&self, value: T) -> &'a T {
        const { assert!(!std::mem::needs_drop::<T>(), "the arena drops nothing") };
        self.arena.alloc(value)
    }

    pub(crate) fn list<T: Copy>(&self, values: &[T]) -> &'a [T] {
        self.arena.alloc_slice_copy(values)
    }
}
