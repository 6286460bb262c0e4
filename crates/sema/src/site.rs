//! Declarations in their scopes, and finding those that stand outside their class or namespace.

use crate::lookup::{self, Context};
use crate::prelude::*;
use crate::{class, parsing, point};
use base::HashMap;
use syntax::outline::{Item, Items};

/// One declaration of an entity.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site<'a> {
    /// The entity's class or namespace, with the parameters of enclosing templates bound.
    pub scope: ScopeId,
    /// Like `scope`, but for what comes before a qualified name.
    pub lexical: ScopeId,
    pub declaration: &'a ast::Declaration<'a>,
    /// The entity's own.
    pub head: Option<&'a ast::TemplateHead<'a>>,
    pub ordinal: u32,
}

impl<'a> Site<'a> {
    pub fn new(scope: ScopeId, declaration: &'a ast::Declaration<'a>, ordinal: u32) -> Self {
        Site { scope, lexical: scope, declaration, head: declaration.heads.last(), ordinal }
    }

    pub fn specs(self) -> Option<&'a ast::DeclSpecs<'a>> {
        match self.declaration.kind {
            ast::DeclarationKind::Simple(specs, _) => Some(specs),
            _ => None,
        }
    }

    pub fn declarator(self) -> Option<(&'a ast::DeclSpecs<'a>, &'a ast::InitDeclarator<'a>)> {
        match self.declaration.kind {
            ast::DeclarationKind::Simple(specs, declarators) => Some((specs, declarators.get(self.ordinal as usize)?)),
            _ => None,
        }
    }

    /// For a site that is known to have a declarator.
    pub fn require_declarator(self, tu: &mut Tu) -> Sem<(&'a ast::DeclSpecs<'a>, &'a ast::InitDeclarator<'a>)> {
        self.declarator().map_or_else(|| fatal!(tu, self.declaration.span.start, "expected a declarator"), Ok)
    }

    pub fn class_spec(self) -> Option<&'a ast::ClassSpec<'a>> {
        match self.specs()?.ty {
            ast::TypeSpec::Class(spec) => Some(spec),
            _ => None,
        }
    }

    pub fn function(self) -> Option<&'a ast::FunctionDeclarator<'a>> {
        match self.declarator()?.1.declarator.derivations.last()? {
            ast::Derivation::Function(function) => Some(function),
            _ => None,
        }
    }

    pub fn body(self) -> Option<ast::FunctionBody> {
        self.declarator()?.1.body
    }

    pub fn attributes(self) -> impl Iterator<Item = &'a ast::Attribute> + Clone {
        let own = self.declarator().map_or(&[][..], |(_, declarator)| declarator.declarator.attributes);
        self.specs().map_or(&[][..], |specs| specs.attributes).iter().chain(own)
    }

    pub fn specifiers(self) -> ast::Specifiers {
        self.specs().map_or_else(ast::Specifiers::empty, |specs| specs.specifiers)
    }

    /// The name that an entry of this kind declares.
    pub fn path(self, kind: EntryKind) -> Option<&'a ast::Path<'a>> {
        let declares_type = matches!(kind, EntryKind::Class | EntryKind::ClassSpecialization | EntryKind::Enum);
        match (self.specs()?.ty, self.declarator()) {
            (_, Some((_, declarator))) if !declares_type => declarator.declarator.name,
            (ast::TypeSpec::Class(spec), _) => spec.name,
            (ast::TypeSpec::Enum(spec), _) => spec.name,
            _ => None,
        }
    }

    /// It has `template <>`, so it overrides what would be instantiated.
    pub fn is_explicit_specialization(self) -> bool {
        self.declaration.heads.iter().any(|head| head.parameters.is_empty())
    }
}

/// The items of a class's or a namespace's scope.
pub(crate) fn items<'a>(tu: &Tu<'a>, home: ScopeId) -> &'a Items {
    match tu.scopes[home].kind {
        ScopeKind::Class(class) => class::outline(tu, class).map_or(&tu.outline.items, |outline| &outline.items),
        _ => &tu.outline.items,
    }
}

pub(crate) fn item<'a>(tu: &Tu<'a>, home: ScopeId, entry: &Entry) -> &'a Item {
    &items(tu, home)[entry.item]
}

/// What a class's or a namespace's own scope declares under `name`.
pub(crate) fn entries<'a>(tu: &Tu<'a>, home: ScopeId, name: Name) -> &'a [Entry] {
    match tu.scopes[home].kind {
        ScopeKind::Class(class) => class::outline(tu, class).map_or(&[], |outline| outline.names.get(name)),
        ScopeKind::Namespace(namespace) => lookup::namespace::outline(tu, namespace).names.get(name),
        _ => &[],
    }
}

pub(crate) fn parse_item<'a>(tu: &mut Tu<'a>, home: ScopeId, item: &Item) -> Sem<&'a ast::Declaration<'a>> {
    let context = match tu.scopes[home].kind {
        ScopeKind::Class(class) => parse::Context::Class(class::written_name(tu, class)),
        _ => parse::Context::Namespace,
    };
    parsing::declaration(tu, home, item.span.start, context)
}

pub(crate) fn of_entry<'a>(tu: &mut Tu<'a>, home: ScopeId, entry: &Entry) -> Sem<Site<'a>> {
    let declaration = parse_item(tu, home, item(tu, home, entry))?;
    Ok(Site::new(home, declaration, entry.ordinal))
}

pub(crate) type Cache<'a> = HashMap<(Parent, Name), &'a [(&'a Entry, Site<'a>)]>;

/// The declarations with a qualified name that belong to `parent`'s member `name`. Explicit specialisations come first.
pub(crate) fn out_of_line<'a>(tu: &mut Tu<'a>, parent: Parent, name: Name) -> Sem<&'a [(&'a Entry, Site<'a>)]> {
    let entries = tu.outline.qualified.get(name);
    if entries.is_empty() {
        return Ok(&[]);
    }
    if let Some(&known) = tu.out_of_line.get(&(parent, name)) {
        return Ok(known);
    }
    let work = |tu: &mut Tu<'a>| {
        let mut sites = Vec::new();
        for entry in entries {
            if may_belong(tu, parent, entry) {
                sites.extend(point::outside_classes(tu, |tu| bind(tu, parent, entry))?.map(|site| (entry, site)));
            }
        }
        sites.sort_by_key(|(_, site)| !site.is_explicit_specialization());
        Ok(tu.list(&sites))
    };
    tu.cached(work, |tu, sites| _ = tu.out_of_line.insert((parent, name), sites))
}

/// Whether the qualifier's last word could name `parent`, without parsing anything.
fn may_belong(tu: &Tu, parent: Parent, entry: &Entry) -> bool {
    let Some(word) = entry.qualifier.filter(|_| entry.kind != EntryKind::Instantiation) else { return false };
    match parent {
        Parent::Namespace(namespace) => {
            word == sym::EMPTY || tu.ancestors(parent).any(|outer| name_of(tu, outer) == Some(word)) || {
                let written_in = tu.outline.items[entry.item].namespace.index();
                is_alias_in(tu, NamespaceId::new(written_in), word) && namespace != NamespaceId::GLOBAL
            }
        }
        Parent::Class(_) => {
            let written_in = NamespaceId::new(tu.outline.items[entry.item].namespace.index());
            name_of(tu, parent) == Some(word) || is_alias_in(tu, written_in, word)
        }
        Parent::Function(_) => false,
    }
}

fn name_of(tu: &Tu, parent: Parent) -> Option<Name> {
    match parent {
        Parent::Namespace(namespace) => tu.namespaces[namespace].name,
        Parent::Class(class) => tu.classes[class].name,
        Parent::Function(_) => None,
    }
}

fn is_alias_in(tu: &Tu, namespace: NamespaceId, name: Name) -> bool {
    tu.enclosing(ScopeId::of_namespace(namespace)).any(|(scope, _)| {
        entries(tu, scope, name).iter().any(|entry| matches!(entry.kind, EntryKind::Alias | EntryKind::NamespaceAlias))
    })
}

/// Binds the declaration's outer template heads to the arguments of `parent` and the classes around it, and sees
/// whether its qualifier then names `parent`.
fn bind<'a>(tu: &mut Tu<'a>, parent: Parent, entry: &'a Entry) -> Sem<Option<Site<'a>>> {
    let item = &tu.outline.items[entry.item];
    let written_in = NamespaceId::new(item.namespace.index());
    if !tu.ancestors(parent).any(|outer| outer == Parent::Namespace(written_in)) {
        return Ok(None);
    }
    let (mut scope, mut lexical) = match parent {
        Parent::Class(class) => (class::scope(tu, class, entry.pos)?, ScopeId::of_namespace(written_in)),
        _ => (ScopeId::of_namespace(tu.enclosing_namespace(parent)), ScopeId::of_namespace(written_in)),
    };
    let declaration = parsing::declaration(tu, scope, item.span.start, parse::Context::Namespace)?;
    let mut levels: SmallVec<[_; 2]> = tu
        .ancestors(parent)
        .filter_map(|outer| if let Parent::Class(class) = outer { tu.class_info[class].bound } else { None })
        .collect();
    levels.reverse();
    // A member of an explicitly specialised member class has no template head.
    levels.truncate(if declaration.heads.is_empty() { 0 } else { usize::MAX });
    let Some((outer_heads, own_heads)) = declaration.heads.split_at_checked(levels.len()) else { return Ok(None) };
    for (head, args) in outer_heads.iter().zip(levels).filter(|(head, _)| !head.parameters.is_empty()) {
        let args = tu.args(args);
        if head.parameters.len() != args.len() {
            return Ok(None);
        }
        let kind = ScopeKind::Template { parameters: head.parameters, args, template: None };
        (scope, lexical) = (tu.new_scope(scope, kind), tu.new_scope(lexical, kind));
    }
    let site = Site { scope, lexical, declaration, head: own_heads.first(), ordinal: entry.ordinal };
    let Some(path) = site.path(entry.kind).filter(|_| own_heads.len() <= 1) else { return Ok(None) };
    let names_parent = match (
        lookup::qualifier(tu, Env::at(lexical).without_access_checks(), path, None).probe()?.flatten(),
        parent,
    ) {
        (Some(Context::Type(ty)), Parent::Class(class)) => tu.class_of(ty) == Some(class),
        (Some(Context::Namespace(named)), Parent::Namespace(namespace)) => {
            lookup::namespace::inline_ancestors(tu, namespace).any(|outer| outer == named)
        }
        _ => false,
    };
    Ok(names_parent.then_some(site))
}
