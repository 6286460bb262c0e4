//! The walk over declarations, which decides what becomes of each on the host.

use super::{Rewritten, device, kernel, sides, variable};
use crate::view::span;
use base::{Name, sym};
use parse::ast;
use sema::survey::{self, Question};
use syntax::Pos;
use syntax::outline::{
    self, Access, ClassBody, ClassOutline, Entry, EntryKind, Item, ItemFlags, Items, NameIndex, Span,
};
use target::HostCompilerFamily;
use target::ObjectFormat;

const DEEPEST_CLASS: usize = 256;

/// An item, with what is around it.
#[derive(Clone, Copy)]
pub(super) struct Place<'c> {
    pub item: &'c Item,
    pub items: &'c Items,
    /// The other declarations of its scope.
    pub siblings: &'c NameIndex,
    pub class: Option<Enclosing>,
}

/// A class whose body is being walked.
#[derive(Clone, Copy)]
pub(super) struct Enclosing {
    pub name: Name,
    depth: usize,
    /// It, or a class around it, is a template.
    pub is_template: bool,
    /// It is in a function, whose survey has been through it.
    is_local: bool,
}

impl Place<'_> {
    /// From the specifiers to the body.
    pub fn head(self) -> Span {
        span(self.item.head, self.item.body.map_or(self.item.span.end, |body| body.start))
    }

    pub fn is_templated(self) -> bool {
        self.item.flags.contains(ItemFlags::TEMPLATE) || self.class.is_some_and(|class| class.is_template)
    }
}

/// Code that the host may run.
#[derive(Clone, Copy)]
pub(crate) struct HostCode {
    pub span: Span,
    /// It is `__host__ __device__`.
    pub is_for_both: bool,
    pub is_templated: bool,
}

pub(super) fn rewrite_all(rewritten: &mut Rewritten) {
    let outline = rewritten.outline;
    for (id, item) in outline.items.iter() {
        let siblings = &outline.namespaces[item.namespace].names;
        let place = Place { item, items: &outline.items, siblings, class: None };
        rewrite_item(rewritten, place, outline.items.entries_of(id));
        if rewritten.tu.target.host.objects == ObjectFormat::Coff {
            keep_first_linkage(rewritten, place, outline.items.entries_of(id));
        }
    }
}

/// Microsoft's compiler lets `static` follow `extern`, and on Windows the toolkit's headers count on that.
fn keep_first_linkage(rewritten: &mut Rewritten, place: Place, entries: &[Entry]) {
    let is_extern = |other: &Entry| place.items[other.item].flags.contains(ItemFlags::EXTERN);
    if place.item.flags.contains(ItemFlags::STATIC | ItemFlags::INLINE)
        && rewritten.view.origin(place.item.head) == base::Origin::Toolkit
        && entries.iter().any(|entry| place.siblings.get(entry.name).iter().any(is_extern))
        && let Some(pos) = rewritten.view.find(place.head(), sym::STATIC)
    {
        rewritten.edits.delete(span(pos, pos + 1));
    }
}

fn rewrite_item(rewritten: &mut Rewritten, place: Place, entries: &[Entry]) {
    let (view, item) = (rewritten.view, place.item);
    if place.class.is_none() {
        variable::note_references(rewritten, place, entries);
    }
    let is_exposed =
        |entry: &Entry| entry.key.is_some() || rewritten.options.exposed_functions.contains(view.spell(entry.name));
    let may_be_exposed = !rewritten.options.exposed_functions.is_empty() && entries.iter().any(is_exposed);
    let is_plain =
        !rewritten.has_space_attribute(item.span) && super::within(&rewritten.launches, item.span).is_empty();
    if is_plain && view.is_system(item.head) && !may_be_exposed && entries.iter().all(|entry| entry.qualifier.is_none())
    {
        return sides::drop_if_in_c_library(rewritten, place, entries);
    }
    if let [Entry { qualifier: Some(_), .. }] = entries {
        supply_typename(rewritten, place);
    }
    if let Some(class) = item.class {
        let outer = place.class.map_or((0, false), |outer| (outer.depth, outer.is_local));
        let enclosing =
            Enclosing { name: class.name, depth: outer.0 + 1, is_template: place.is_templated(), is_local: outer.1 };
        rewrite_class(rewritten, class, enclosing);
    }
    let is_function = |entry: &&Entry| match entry.kind {
        EntryKind::Function | EntryKind::FunctionSpecialization => true,
        EntryKind::Instantiation | EntryKind::DeductionGuide => entry.key.is_none() && entry.open.is_some(),
        _ => false,
    };
    if entries.iter().any(|entry| matches!(entry.kind, EntryKind::Variable | EntryKind::VariableSpecialization)) {
        variable::rewrite(rewritten, place, entries);
    }
    match entries.iter().find(is_function) {
        Some(function) => rewrite_function(rewritten, place, function),
        None => rewrite_other(rewritten, place, entries),
    }
}

/// A declaration of variables, members or types.
fn rewrite_other(rewritten: &mut Rewritten, place: Place, entries: &[Entry]) {
    let (view, item) = (rewritten.view, place.item);
    let start = item.class.map_or(item.span.start, |class| view.after(class.open));
    let code = span(start, item.span.end);
    let is_for_device = item.flags.intersects(ItemFlags::DEVICE | ItemFlags::CONSTANT | ItemFlags::MANAGED);
    let is_users = !view.is_system(item.head);
    if is_for_device {
        device::drop_asm_statements(rewritten, code);
    } else if is_users && place.class.is_none() && !item.flags.contains(ItemFlags::CONSTEXPR) {
        let is_variable = entries.iter().any(|entry| entry.kind == EntryKind::Variable && entry.is_definition);
        let own = HostCode { span: code, is_for_both: false, is_templated: place.is_templated() };
        rewritten.host_code.extend(is_variable.then_some(own));
    }
    // g++ takes `Type (name) {}` for a function without a result if there is a type of that name.
    for Entry { pos, .. } in entries.iter().filter(|entry| is_users && entry.kind == EntryKind::Variable) {
        if (view.before(*pos), view.text(pos + 1), view.text(pos + 2)) == (sym::L_PAREN, sym::R_PAREN, sym::L_BRACE) {
            [pos - 1, pos + 1].into_iter().for_each(|at| rewritten.edits.replace(span(at, at + 1), " "));
        }
    }
    let is_exposed = rewritten.options.exposes_unnamed_types && is_users && !is_for_device;
    let is_named_class = item.class.is_some_and(|class| class.name != sym::EMPTY);
    let exposed = match item.class {
        _ if !is_exposed || is_named_class && start + 1 == item.span.end => None,
        Some(class) if !is_named_class => Some(span(item.span.start, class.open)),
        _ => Some(code),
    };
    // The attributes before the first declarator are the declaration's own.
    let declarators = entries.iter().find(|entry| entry.key.is_none()).map_or(start, |first| first.pos.max(start));
    survey_code(rewritten, place, (code, declarators), exposed, is_for_device);
}

/// In `S<T>::type S<T>::member`, nvcc adds the `typename` that g++ needs before C++20.
fn supply_typename(rewritten: &mut Rewritten, place: Place) {
    let (view, item) = (rewritten.view, place.item);
    let is_library = view.origin(item.head) == base::Origin::StandardLibrary;
    if is_library || !item.flags.contains(ItemFlags::TEMPLATE) || rewritten.options.dialect >= target::Dialect::Cxx20 {
        return;
    }
    if let Ok(ast::Declaration { kind: ast::DeclarationKind::Simple(specs, _), .. }) =
        survey::declaration(&mut rewritten.tu, item.span.start)
        && let ast::TypeSpec::Named(path) = specs.ty
        && path.qualifier.iter().any(|segment| segment.arguments.is_some())
        && view.before(path.span.start) != sym::TYPENAME
    {
        rewritten.edits.insert_before(path.span.start, "typename ");
    }
}

fn rewrite_class(rewritten: &mut Rewritten, body: ClassBody, enclosing: Enclosing) {
    let view = rewritten.view;
    if enclosing.depth > DEEPEST_CLASS {
        return rewritten.error(body.key, format!("classes nest deeper than the limit of {DEEPEST_CLASS}"));
    }
    let access = if view.text(body.key) == sym::CLASS { Access::Private } else { Access::Public };
    let class = outline::skim_class(view.tokens, &view.session.names, rewritten.outline, body.open, body.name, access);
    // Before GCC 13 no flag lets a member take the name of a type that its class has used, but for one that hides errors.
    if rewritten.options.family == HostCompilerFamily::Gcc && rewritten.options.compiler_version < 13 {
        let outline = rewritten.outline;
        let renaming = class.items.entries().iter().filter(|entry| entry.key.is_none() && outline.has_type(entry.name));
        let qualifiers = rewritten.earlier_uses(&class, renaming);
        rewritten.qualifiers.extend(qualifiers);
    }
    for (id, item) in class.items.iter() {
        keep_first_access(rewritten, &class, item, class.items.entries_of(id));
        let siblings = if item.flags.contains(ItemFlags::FRIEND) { &class.friends } else { &class.names };
        let member = Place { item, items: &class.items, siblings, class: Some(enclosing) };
        rewrite_item(rewritten, member, class.items.entries_of(id));
    }
}

/// nvcc lets a member type be declared again with another access, and goes by the first. Host compilers refuse that.
fn keep_first_access(rewritten: &mut Rewritten, class: &ClassOutline, item: &Item, entries: &[Entry]) {
    let Some(own @ Entry { kind: EntryKind::Class | EntryKind::Enum, .. }) = entries.first() else { return };
    let Some(first) = class.names.get(own.name).first().filter(|first| first.kind == own.kind) else { return };
    let label = |access| match access {
        Access::Public => "public:",
        Access::Protected => "protected:",
        Access::Private => "private:",
    };
    if class.items[first.item].access != item.access && !item.flags.contains(ItemFlags::FRIEND) {
        rewritten.edits.insert_before(item.span.start, label(class.items[first.item].access));
        rewritten.edits.insert_after(item.span.end - 1, label(item.access));
    }
}

fn rewrite_function(rewritten: &mut Rewritten, place: Place, function: &Entry) {
    let (view, item) = (rewritten.view, place.item);
    let Some(flags) = sides::on_host(rewritten, place, function) else { return rewritten.edits.delete(item.span) };
    if flags.contains(ItemFlags::GLOBAL) {
        return kernel::rewrite(rewritten, place, function);
    }
    let is_for_device = flags & (ItemFlags::DEVICE | ItemFlags::HOST) == ItemFlags::DEVICE;
    if is_for_device {
        device::rewrite(rewritten, place, function);
    } else if item.body.is_some_and(|body| !view.is_system(body.start)) {
        let (code, is_for_both) =
            (span(function.declarator.end, item.span.end), flags.intersects(ItemFlags::DEVICE | ItemFlags::CONSTEXPR));
        let is_checked = !(is_for_both && sides::is_check_disabled(view, item));
        rewritten.host_code.extend(is_checked.then_some(HostCode {
            span: code,
            is_for_both,
            is_templated: place.is_templated(),
        }));
    }
    if !view.is_system(function.pos) {
        rewritten.functions.push((function.name, item.head, item.flags));
    }
    let is_unnamed = function.name == sym::CONSTRUCTOR
        || function.name == sym::DESTRUCTOR
        || sym::is_operator_function(function.name)
        || function.name == sym::CONVERSION;
    let is_exposed =
        rewritten.options.exposed_functions.contains(if is_unnamed { "" } else { view.spell(function.name) });
    let exposed = Some(item.span).filter(|_| is_exposed && !is_for_device);
    survey_code(rewritten, place, (item.span, function.pos), exposed, is_for_device);
}

/// Finds the launches in `code`, and the device lambdas that come after `own_attributes`.
fn survey_code(
    rewritten: &mut Rewritten,
    place: Place,
    (code, own_attributes): (Span, Pos),
    exposed: Option<Span>,
    is_for_device: bool,
) {
    let (view, item) = (rewritten.view, place.item);
    // An attribute outside all other brackets and before any initialiser is the declaration's own.
    let head = view.outermost(place.head()).take_while(|&pos| view.text(pos) != sym::ASSIGN);
    let own_lists = head.filter(|&pos| view.is_attribute(pos)).map(|pos| view.inside(pos + 1));
    let own_lists = std::cell::LazyCell::new(|| own_lists.collect::<Vec<_>>());
    let is_own = |pos: Pos| own_lists.iter().any(|list| list.contains(pos));
    let spaces = super::within(&rewritten.spaces, span(own_attributes, code.end)).iter().copied();
    let mut targets: Vec<Pos> =
        spaces.filter(|&pos| !is_for_device && view.text(pos) != sym::HOST && !is_own(pos)).collect();
    let wants_types = !targets.is_empty() || exposed.is_some();
    targets.extend(super::within(&rewritten.launches, code).iter().filter(|&&pos| !rewritten.edits.is_deleted(pos)));
    targets.sort_unstable();
    if targets.is_empty() && exposed.is_none() || place.class.is_some_and(|class| class.is_local) {
        return;
    }
    let question = Question { targets: &targets, exposed, wants_types, is_for_device, ..Question::default() };
    let findings = match survey::explore(&mut rewritten.tu, question) {
        Ok(findings) => findings,
        Err(problem) => return rewritten.errors.push(problem),
    };
    sides::refuse_spaces(rewritten, &findings, item);
    // The members of a class inside another are reached through that one.
    let mut walked_to = 0;
    for spec in findings.classes {
        let Some(open) = spec.body.filter(|&open| open >= walked_to) else { continue };
        let name = spec.name.and_then(ast::Path::identifier).unwrap_or(sym::EMPTY);
        let enclosing = Enclosing { name, depth: 1, is_template: place.is_templated(), is_local: true };
        rewrite_class(rewritten, ClassBody { name, key: spec.pos, open }, enclosing);
        walked_to = view.after(open);
    }
    rewritten.found_sites.extend(findings.sites);
    rewritten.found_launches.extend(findings.launches);
}

/// nvcc accepts `struct ::a::B { … }`, where g++ refuses the leading `::`.
pub(super) fn relativise_class_heads(rewritten: &mut Rewritten) {
    for entry in rewritten.outline.items.entries() {
        if let (Some(key), Some(_), Some(_)) = (entry.key, entry.qualifier, entry.open)
            && matches!(entry.kind, EntryKind::Class | EntryKind::ClassSpecialization)
            && rewritten.view.text(key + 1) == sym::COLON_COLON
        {
            rewritten.edits.replace(span(key + 1, key + 2), " ");
        }
    }
}
