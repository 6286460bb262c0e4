//! Whether code is that of a class's member or friend [class.friend]. What cannot be worked out yet counts as a friend,
//! since the answer may be needed to work it out.

use crate::function::redeclaration;
use crate::lookup::{self, Context, Want};
use crate::prelude::*;
use crate::types::{self, placeholder};
use crate::{site, template};
use syntax::outline::Item;

/// The declarations around a use.
#[derive(Default)]
pub(super) struct User {
    pub classes: SmallVec<[ClassId; 4]>,
    functions: SmallVec<[FunctionId; 2]>,
    /// Those whose arguments are being substituted, outside the bodies of their instances.
    templates: SmallVec<[TemplateId; 2]>,
}

impl User {
    pub fn at(tu: &Tu, env: Env) -> User {
        let mut user = User::default();
        for (_, scope) in tu.enclosing(env.scope) {
            if let ScopeKind::Template { template: Some(template), .. } = scope.kind
                && !user.is_in_instance_of(tu, template)
            {
                user.templates.push(template);
            }
            if let ScopeKind::DefaultArgument(function, ..) = scope.kind {
                user.functions.push(function);
            }
            match scope.owner {
                Parent::Class(inner) if !user.classes.contains(&inner) => user.classes.push(inner),
                Parent::Function(function) if !user.functions.contains(&function) => user.functions.push(function),
                _ => {}
            }
        }
        user
    }

    fn is_in_instance_of(&self, tu: &Tu, template: TemplateId) -> bool {
        self.functions.iter().any(|&function| tu.functions[function].instance.is_some_and(|it| it.template == template))
    }

    pub fn is_privileged(&self, tu: &mut Tu, class: ClassId) -> bool {
        if self.classes.contains(&class) {
            return true;
        }
        let Some(super::Definition { outline, scope, .. }) = tu.class_info[class].definition else { return false };
        outline.items.iter().filter(|(_, item)| item.flags.contains(ItemFlags::FRIEND)).any(|(id, item)| match outline
            .items
            .entries_of(id)
        {
            entries @ [Entry { kind: EntryKind::Function | EntryKind::FunctionSpecialization, .. }, ..] => {
                entries.iter().any(|entry| self.is_function(tu, scope, entry).unwrap_or(true))
            }
            entries => self.is_class(tu, scope, item, entries.first()).unwrap_or(true),
        })
    }

    fn is_function<'a>(&self, tu: &mut Tu<'a>, scope: ScopeId, friend: &'a Entry) -> Sem<bool> {
        for &own in &self.functions {
            let is_named = match tu.names.host_functions.get(&own) {
                Some(&(name, site)) => name == friend.name && may_name_host_function(tu, scope, friend, site)?,
                None => tu.functions[own].name == friend.name && names_function(tu, scope, friend, own)?,
            };
            if is_named {
                return Ok(true);
            }
        }
        for &own in &self.templates {
            if tu.templates[own].name == friend.name && may_name_instance(tu, scope, friend, own)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn is_class(&self, tu: &mut Tu, scope: ScopeId, item: &Item, friend: Option<&Entry>) -> Sem<bool> {
        // Each as its name, its parent and its template.
        let classes = self.classes.iter().map(|&own| &tu.classes[own]);
        let classes = classes.map(|own| (own.name, own.parent, own.instance.map(|instance| instance.template)));
        let templates =
            self.templates.iter().map(|&own| (Some(tu.templates[own].name), tu.templates[own].parent, Some(own)));
        let name = friend.map(|friend| friend.name);
        let namesakes: SmallVec<[_; 2]> =
            classes.chain(templates).filter(|own| name.is_some() && own.0 == name).collect();
        let has_key = friend.is_some_and(|friend| friend.key.is_some());
        let is_parameter = |tu: &Tu, name| lookup::template_parameter(tu, scope, name, item.head).is_some();
        if has_key && namesakes.is_empty() && name.is_some_and(|name| !is_parameter(tu, name)) {
            return Ok(false);
        }
        if tu.scopes[scope].is_dependent {
            return Ok(true);
        }
        let (env, site) =
            (Env::at(scope).without_access_checks(), Site::new(scope, site::parse_item(tu, scope, item)?, 0));
        let Some(specs) = site.specs() else { return Ok(false) };
        if let Some(path) = site.class_spec().and_then(|spec| spec.name).filter(|path| path.last.arguments.is_none()) {
            // An unqualified name that is not found declares a class of the innermost function or namespace.
            let namespace = tu.enclosing_namespace(tu.owner(env));
            let home = Parent::Namespace(namespace);
            let innermost = tu.ancestors(tu.owner(env)).find(|outer| !matches!(outer, Parent::Class(_)));
            if !path.is_qualified() && namesakes.iter().any(|own| Some(own.1) == innermost) {
                return Ok(true);
            }
            // Nor is it looked for outside the innermost namespace.
            let is_outside = |parent: Parent| tu.ancestors(home).any(|outer| outer == parent);
            let is_declared = |name| !site::entries(tu, ScopeId::of_namespace(namespace), name).is_empty();
            if !path.is_qualified()
                && !namesakes.is_empty()
                && namesakes.iter().all(|own| is_outside(own.1))
                && name.is_some_and(|name| !is_declared(name) && !is_parameter(tu, name))
            {
                return Ok(false);
            }
            let named = match lookup::path(tu, env, path, Want::Type)? {
                Some(Entity::Template(template)) => Some(template),
                Some(Entity::Injected(class)) if site.head.is_some() => {
                    tu.classes[class].instance.map(|it| it.template)
                }
                Some(Entity::Injected(class)) => return Ok(self.classes.contains(&class)),
                Some(Entity::Type(ty) | Entity::AlignedType(ty, _)) => return Ok(self.is_type(tu, ty)),
                found => return Ok(found.is_some() || site.head.is_some() && path.is_qualified()),
            };
            return Ok(namesakes.iter().any(|own| own.2 == named));
        }
        Ok(site.head.is_some() || types::of_specs(tu, env, specs).map(|ty| self.is_type(tu, ty))?)
    }

    fn is_type(&self, tu: &Tu, ty: Type) -> bool {
        let template = tu.class_of(ty).and_then(|class| tu.classes[class].instance).map(|instance| instance.template);
        let is_being_matched = self.classes.is_empty() && template.is_some_and(|it| self.templates.contains(&it));
        is_being_matched || self.classes.iter().any(|&own| tu.classes[own].ty == ty.unqualified())
    }
}

/// Whether a function of `parent` can be the one that the friend declaration names.
fn looks_in<'a>(tu: &mut Tu<'a>, site: Site<'a>, parent: Parent) -> Sem<bool> {
    let Some(path) = site.path(EntryKind::Function) else { return Ok(true) };
    let outside_inline = |tu: &Tu, parent| {
        tu.ancestors(parent).find(|&outer| !matches!(outer, Parent::Namespace(id) if tu.namespaces[id].is_inline))
    };
    let (env, pos) = (Env::at(site.scope), path.last.pos);
    if !path.is_qualified() && path.last.arguments.is_none() {
        return Ok(parent == Parent::Namespace(tu.enclosing_namespace(tu.owner(env))));
    }
    let scope = if site.head.is_some() { template::pattern_scope(tu, None, site, &[]) } else { site.scope };
    let found = match lookup::qualifier(tu, Env::at(scope).without_access_checks(), path, None)? {
        // A template's arguments make its name one to look up, from the namespace outwards.
        None => {
            let namespace = ScopeId::of_namespace(tu.enclosing_namespace(tu.owner(env)));
            lookup::unqualified(tu, namespace, lookup::key(&path.last), pos, Want::Any)?
        }
        Some(Context::Namespace(namespace)) => {
            return Ok(outside_inline(tu, parent) == outside_inline(tu, Parent::Namespace(namespace)));
        }
        Some(Context::Type(ty)) => {
            let Parent::Class(class) = parent else { return Ok(false) };
            return Ok(match tu.kind(ty) {
                TypeKind::Specialization(Arg::Template(named), _) => {
                    tu.classes[class].instance.is_some_and(|instance| instance.template == named)
                }
                _ => tu.is_dependent(ty) || tu.classes[class].ty == ty.unqualified(),
            });
        }
    };
    let is_there = |overload: &Overload| matches!(overload.callable, Callable::Template(template) if tu.templates[template].parent == parent);
    Ok(parent == Parent::Namespace(tu.enclosing_namespace(tu.owner(env)))
        || found.is_some_and(|found| found.overloads().iter().any(is_there)))
}

/// Whether the declaration has a template header of its own, and not only that of a class in its qualifier.
fn declares_template<'a>(tu: &mut Tu<'a>, site: Site<'a>) -> bool {
    let outer = site.path(EntryKind::Function).map_or(&[][..], |path| path.qualifier);
    let has_outer_template = outer.iter().any(|segment| segment.arguments.is_some());
    let is_outers = has_outer_template && site.declaration.heads.len() == 1;
    !is_outers && !placeholder::template_parameters(tu, site).is_empty()
}

/// As far as that can be told before the instance has a type.
fn may_name_instance<'a>(tu: &mut Tu<'a>, scope: ScopeId, friend: &'a Entry, own: TemplateId) -> Sem<bool> {
    let (site, first) = (site::of_entry(tu, scope, friend)?, template::site(tu, own)?);
    let (shape, own_shape) = (redeclaration::shape(tu, site), redeclaration::shape(tu, first));
    let is_named =
        site.path(EntryKind::Function).is_some_and(|path| path.is_qualified() || path.last.arguments.is_some());
    let suits = if declares_template(tu, site) { shape == own_shape } else { is_named };
    Ok(tu.templates[own].kind == TemplateKind::Function && suits && looks_in(tu, site, tu.templates[own].parent)?)
}

/// A host function's template has no instance here, so only its place and the number of its parameters are compared.
fn may_name_host_function<'a>(tu: &mut Tu<'a>, scope: ScopeId, friend: &'a Entry, own: Site<'a>) -> Sem<bool> {
    let (site, mut parent) = (site::of_entry(tu, scope, friend)?, tu.scopes[own.scope].owner);
    if own.specifiers().contains(ast::Specifiers::FRIEND) {
        parent = Parent::Namespace(tu.enclosing_namespace(parent));
    }
    let (shape, own_shape) = (redeclaration::shape(tu, site), redeclaration::shape(tu, own));
    let is_plain = |site: Site, shape: (usize, _)| site.declaration.heads.is_empty() && shape.0 == 0;
    Ok(looks_in(tu, site, parent)?
        && if is_plain(site, shape) && is_plain(own, own_shape) && !tu.scopes[scope].is_dependent {
            redeclaration::have_one_signature(tu, site, own)?
        } else {
            shape.1.zip(own_shape.1).is_none_or(|(count, own_count)| count == own_count)
        })
}

fn names_function<'a>(tu: &mut Tu<'a>, scope: ScopeId, friend: &'a Entry, own: FunctionId) -> Sem<bool> {
    let (mut site, cxx::Function { parent, instance, name, .. }) =
        (site::of_entry(tu, scope, friend)?, tu.functions[own].clone());
    let is_template = declares_template(tu, site);
    let suits = match instance {
        Some(instance) => may_name_instance(tu, scope, friend, instance.template)?,
        None => !is_template && looks_in(tu, site, parent)?,
    };
    // The parameters of a member of every instance of a class template are not compared.
    if !suits || tu.scopes[scope].is_dependent || site.declaration.heads.len() > usize::from(is_template) {
        return Ok(suits);
    }
    match instance {
        Some(instance) if is_template => {
            site.scope = template::bind(tu, Some(instance.template), site, tu.args(instance.args))
        }
        _ if site.path(EntryKind::Function).is_some_and(|path| path.last.arguments.is_some()) => {
            return Ok(instance.is_some() && redeclaration::specialized(tu, parent, name, site)? == own);
        }
        _ => {}
    }
    let declared = redeclaration::parameters_only(tu, site).probe()?;
    let is_same = |ty| tu.signature(ty).is_some_and(|declared| declared.parameters == tu.signature_of(own).parameters);
    Ok(declared.is_some_and(is_same))
}
