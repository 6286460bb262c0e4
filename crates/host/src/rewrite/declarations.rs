//! The walk over declarations, which decides what becomes of each on the host.

use super::{Rewritten, kernel, scope, sides, variable};
use crate::view::{View, is_class_key, span};
use base::{Name, sym};
use syntax::Pos;
use syntax::outline::{self, Access, ClassOutline, Entry, EntryKind, Item, ItemFlags, Items, NameIndex, Span};

/// Marks device-only functions, so that the host compiler's warning shows where host code names one.
pub(crate) const DEVICE_NOTICE: &str = "warpcc:device:";

const DEEPEST_CLASS: usize = 256;

/// A class whose body is being walked.
#[derive(Clone, Copy)]
pub(super) struct Enclosing<'c> {
    pub name: Name,
    pub headers: Span,
    pub outer: Option<&'c Enclosing<'c>>,
}

/// An item, with what is around it.
#[derive(Clone, Copy)]
pub(super) struct Place<'c> {
    pub item: &'c Item,
    pub items: &'c Items,
    /// The other declarations of its scope.
    pub siblings: &'c NameIndex,
    pub class: Option<&'c Enclosing<'c>>,
}

impl Place<'_> {
    pub fn headers(self) -> Span {
        span(self.item.span.start, self.item.head)
    }

    /// From the specifiers to the body.
    pub fn head(self) -> Span {
        span(self.item.head, self.item.body.map_or(self.item.span.end, |body| body.start))
    }
}

pub(super) fn rewrite_all(rewritten: &mut Rewritten) {
    let outline = rewritten.outline;
    for (id, item) in outline.items.iter() {
        let siblings = &outline.namespaces[item.namespace].names;
        rewrite_item(
            rewritten,
            Place { item, items: &outline.items, siblings, class: None },
            outline.items.entries_of(id),
        );
    }
}

fn rewrite_item(rewritten: &mut Rewritten, place: Place, entries: &[Entry]) {
    let (view, item) = (rewritten.view, place.item);
    let is_plain = !rewritten.has_space_attribute(item.span);
    if place.class.is_none() {
        variable::note_reference_types(rewritten, place, entries);
    }
    let is_exposed =
        |entry: &Entry| entry.key.is_some() || rewritten.options.exposed_functions.contains(view.spell(entry.name));
    let may_be_exposed = !rewritten.options.exposed_functions.is_empty() && entries.iter().any(is_exposed);
    if is_plain && view.is_system(item.head) && !may_be_exposed && entries.iter().all(|entry| entry.qualifier.is_none())
    {
        return sides::drop_if_in_c_library(rewritten, place, entries);
    }
    if let [member @ Entry { qualifier: Some(_), .. }] = entries {
        supply_typename(rewritten, place, member);
    }
    if let Some((name, open)) = class_body(view, place) {
        rewrite_class(rewritten, place, name, open);
    }
    let is_function = |entry: &&Entry| {
        entry.open.is_some_and(|open| view.text(open) == sym::L_PAREN) && entry.kind != EntryKind::Alias
    };
    if let Some(function) = entries.iter().find(is_function) {
        rewrite_function(rewritten, place, function);
    } else {
        variable::rewrite(rewritten, place, entries);
        let is_exposed = rewritten.options.exposes_unnamed_types && !view.is_system(item.head);
        if is_exposed && place.class.is_none() {
            scope::walk_unnamed_type(rewritten, place, entries);
        }
        if is_exposed || !is_plain {
            scope::walk_initializers(rewritten, place, entries, is_exposed);
        }
    }
    if place.class.is_some() && rewritten.options.needs_permissive() {
        let renames = |entry: &Entry| entry.key.is_none() && rewritten.outline.has_type(entry.name);
        if entries.iter().any(renames) || item.flags.contains(ItemFlags::TYPEDEF) || view.text(item.head) == sym::USING
        {
            rewritten.edits.quieten(place.head());
        }
    }
}

/// In `S<T>::type S<T>::member`, nvcc adds the `typename` that g++ needs before C++20.
fn supply_typename(rewritten: &mut Rewritten, place: Place, member: &Entry) {
    use sym::*;
    let view = rewritten.view;
    let mut start = view.after_attributes(place.item.head);
    while matches!(view.text(start), CONST | VOLATILE | CONSTEXPR | INLINE) {
        start = view.after_attributes(start + 1);
    }
    let is_type = |&end: &Pos| end < member.pos && view.text(end) != AUTO;
    let Some(end) = view.after_path(start).filter(is_type) else { return };
    let is_member_of_instance = view.before(end - 1) == COLON_COLON && view.before(end - 2) == GT;
    let is_template = view.template_headers(place.headers()).first().is_some_and(|&open| view.text(open + 1) != GT);
    if is_member_of_instance && view.is_identifier(start) && is_template {
        rewritten.edits.insert_before(start, "typename ");
    }
}

/// The name and the brace of the class that an item defines.
pub(crate) fn class_body_of(view: View, item: &Item) -> Option<(Name, Pos)> {
    let is_specifier =
        |pos: &Pos| !matches!(view.text(*pos), sym::ASSIGN | sym::LT | sym::L_BRACE) && !view.is_identifier(*pos);
    let mut specifiers = view.outermost(span(item.head, item.span.end)).take_while(is_specifier);
    let key = specifiers.find(|&pos| is_class_key(view.text(pos))).filter(|&key| view.text(key) != sym::ENUM)?;
    let open = view.class_specifier(key).open?;
    let mut name = sym::EMPTY;
    let mut pos = view.after_attributes(key + 1);
    while view.is_identifier(pos) {
        name = view.text(pos);
        pos = if view.text(pos + 1) == sym::LT { view.after_angles(pos + 1).unwrap_or(open) } else { pos + 1 };
        if view.text(pos) != sym::COLON_COLON {
            break;
        }
        pos += 1;
    }
    Some((name, open))
}

fn class_body(view: View, place: Place) -> Option<(Name, Pos)> {
    let depth = std::iter::successors(place.class, |class| class.outer).count();
    class_body_of(view, place.item).filter(|_| depth < DEEPEST_CLASS)
}

fn rewrite_class(rewritten: &mut Rewritten, place: Place, name: Name, open: Pos) {
    let view = rewritten.view;
    let key = view.outermost(place.head()).map(|pos| view.text(pos)).find(|&text| is_class_key(text));
    let access = if key == Some(sym::CLASS) { Access::Private } else { Access::Public };
    let class = outline::skim_class(view.tokens, &view.session.names, rewritten.outline, open, name, access);
    let enclosing = Enclosing { name, headers: place.headers(), outer: place.class };
    for (id, item) in class.items.iter() {
        keep_first_access(rewritten, &class, item, class.items.entries_of(id));
        let siblings = if item.flags.contains(ItemFlags::FRIEND) { &class.friends } else { &class.names };
        let member = Place { item, items: &class.items, siblings, class: Some(&enclosing) };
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
    let flags = sides::merged_flags(rewritten, place, function);
    if flags.contains(ItemFlags::GLOBAL) {
        return kernel::rewrite(rewritten, place, function);
    }
    if sides::is_unwanted(rewritten, place, function, flags) {
        return rewritten.edits.delete(item.span);
    }
    if flags & (ItemFlags::DEVICE | ItemFlags::HOST) == ItemFlags::DEVICE {
        return rewrite_device_function(rewritten, place, function);
    }
    let is_users = item.body.is_some_and(|body| !view.is_system(body.start));
    if is_users && !flags.intersects(ItemFlags::DEVICE | ItemFlags::CONSTEXPR) {
        rewritten.host_bodies.push(span(function.declarator.end, item.span.end));
    }
    let name = if function.name == sym::CONSTRUCTOR || sym::is_operator_function(function.name) {
        ""
    } else {
        view.spell(function.name)
    };
    let is_exposed = rewritten.options.exposed_functions.contains(name);
    if is_exposed || rewritten.has_space_attribute(span(function.pos, item.span.end)) {
        scope::walk_function(rewritten, place, function, flags, is_exposed);
    }
}

fn rewrite_device_function(rewritten: &mut Rewritten, place: Place, function: &Entry) {
    let (view, item) = (rewritten.view, place.item);
    rewritten.edits.quieten(item.span);
    if item.flags.intersects(ItemFlags::DEFAULTED | ItemFlags::DELETED | ItemFlags::INSTANTIATION) {
        return;
    }
    let is_special = matches!(function.name, sym::CONSTRUCTOR | sym::DESTRUCTOR);
    let mut prefix = String::new();
    let may_be_marked =
        !item.flags.intersects(ItemFlags::CONSTEXPR | ItemFlags::FRIEND) && function.kind == EntryKind::Function;
    // Host code may copy an object that it only passes on, and make one of the toolkit's.
    let is_forgiven = is_special && (view.is_system(function.pos) || copies_own_class(view, function));
    if may_be_marked && !is_forgiven && !sides::is_also_for_host(rewritten, place, function) {
        let name = match function.name {
            sym::CONSTRUCTOR => format!("(constructor of {})", view.spelling(function.pos)),
            sym::DESTRUCTOR => format!("(destructor of {})", view.spelling(function.pos + 1)),
            name => view.spell(name).replace('"', ""),
        };
        prefix = format!("__attribute__((deprecated(\"{DEVICE_NOTICE}{name}\")))");
    }
    if let Some(body) = item.body {
        let keeps_body = item.flags.intersects(ItemFlags::CONSTEXPR | ItemFlags::DEDUCED);
        if keeps_body {
            drop_asm_statements(rewritten, body);
            // An explicit instantiation emits the function. Dead code needs none of the device builtins that it names.
            if !item.flags.contains(ItemFlags::CONSTEXPR) && view.text(body.start) == sym::L_BRACE {
                rewritten.edits.insert_after(body.start, "__builtin_trap();__builtin_unreachable();");
            }
        } else {
            // As under nvcc, the host then runs a constructor's initialisers alone.
            rewritten.edits.replace(body, if is_special { "{}" } else { "{__builtin_trap();}" });
        }
        // What is kept may name device builtins, so it must not be emitted unless the host uses it.
        let is_inline = item.flags.intersects(ItemFlags::INLINE | ItemFlags::CONSTEXPR) || place.class.is_some();
        if (keeps_body || view.text(function.declarator.end) == sym::COLON) && !is_inline {
            prefix.push_str(" inline");
        }
    }
    if !prefix.is_empty() {
        rewritten.edits.insert_before(after_standard_attributes(view, item.head), prefix);
    }
}

fn copies_own_class(view: View, constructor: &Entry) -> bool {
    let first = constructor.open.and_then(|open| view.parameters(open).into_iter().next());
    first.is_some_and(|first| {
        first.declarator.is_reference && view.find(first.span, view.text(constructor.pos)).is_some()
    })
}

/// Where a specifier can be added: `[[...]]` has to come first in a declaration.
pub(super) fn after_standard_attributes(view: View, head: Pos) -> Pos {
    let leading = view.outermost(span(head, view.after_attributes(head)));
    let standard = leading.filter_map(|pos| match view.text(pos) {
        sym::L_BRACKET => Some(view.after(pos)),
        sym::ALIGNAS => Some(view.after(pos + 1)),
        _ => None,
    });
    standard.last().unwrap_or(head)
}

/// PTX must not reach the host's assembler.
pub(super) fn drop_asm_statements(rewritten: &mut Rewritten, body: Span) {
    let view = rewritten.view;
    for keyword in body.range().filter(|&pos| view.text(pos) == sym::ASM) {
        if let Some(open) = view.find(span(keyword, body.end), sym::L_PAREN) {
            rewritten.edits.delete(span(keyword, view.after(open)));
        }
    }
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
