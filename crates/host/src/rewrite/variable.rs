//! Device variables stay in the host's text as shadows, whose addresses name them to the runtime.

use super::declarations::Place;
use super::{Rewritten, Shadow, ShadowKind};
use crate::view::span;
use base::{Dialect, HashSet, sym};
use parse::ast::{self, TemplateParameterKind};
use sema::survey::{self, Question};
use syntax::Pos;
use syntax::outline::{Entry, EntryKind, ItemFlags};

/// A managed variable's own name goes to a reference, and its shadow gets this prefix.
pub(crate) const MANAGED_PREFIX: &str = "__warpcc_managed_";
/// Followed by a shadow's index, it names an array whose size is the shape of that texture or surface.
pub(crate) const SHAPE_PREFIX: &str = "__warpcc_shape";

fn is_variable(entry: &&Entry) -> bool {
    matches!(entry.kind, EntryKind::Variable | EntryKind::VariableSpecialization)
}

/// Finds the texture and surface reference templates, their aliases, and the variables of those types.
pub(super) fn note_reference_types(rewritten: &mut Rewritten, place: Place, entries: &[Entry]) {
    let view = rewritten.view;
    let Some(first) = entries.first() else { return };
    if let Some(key) = first.key.filter(|&key| view.is_attribute(key + 1)) {
        for (attribute, kind, count) in [
            ("device_builtin_texture_type", ShadowKind::Texture, 3),
            ("device_builtin_surface_type", ShadowKind::Surface, 2),
        ] {
            if view.has_attribute(span(key, first.pos), &[attribute]) {
                check_reference_template(rewritten, place, first, attribute, count);
                rewritten.reference_types.insert(first.name, kind);
            }
        }
    }
    if rewritten.reference_types.is_empty() || !matches!(first.kind, EntryKind::Alias | EntryKind::Variable) {
        return;
    }
    let start = view
        .find(place.head(), sym::ASSIGN)
        .filter(|_| first.kind == EntryKind::Alias)
        .map_or(place.item.head, |at| at + 1);
    let Some(name) = view.outermost(span(start, place.item.span.end)).find(|&pos| view.is_identifier(pos)) else {
        return;
    };
    let Some(&kind) = rewritten.reference_types.get(&view.text(name)) else { return };
    for entry in entries.iter().filter(|entry| entry.declarator.start == entry.pos) {
        if entry.kind == EntryKind::Alias {
            rewritten.reference_types.insert(entry.name, kind);
        } else if entry.is_definition {
            add_reference(rewritten, place, entry, kind);
        }
    }
}

fn template_parameters<'a>(rewritten: &mut Rewritten<'a>, place: Place) -> &'a [ast::TemplateParameter<'a>] {
    let declaration = survey::declaration(&mut rewritten.tu, place.item.span.start);
    let declaration = declaration.map_err(|problem| rewritten.errors.push(problem)).ok();
    declaration.and_then(|declaration| declaration.heads.first()).map_or(&[], |head| head.parameters)
}

fn check_reference_template(rewritten: &mut Rewritten, place: Place, class: &Entry, attribute: &str, count: usize) {
    let parameters = template_parameters(rewritten, place);
    let is_right = match parameters.split_first() {
        _ if class.kind == EntryKind::ClassSpecialization => true,
        Some((ast::TemplateParameter { kind: TemplateParameterKind::Type(_), .. }, rest)) => {
            parameters.len() == count && rest.iter().all(|it| matches!(it.kind, TemplateParameterKind::Value(_)))
        }
        _ => false,
    };
    if !is_right {
        let wanted = if count == 3 { "a type, a dimension and a read mode" } else { "a type and a dimension" };
        rewritten.error(class.pos, format!("'{attribute}' needs a class template whose parameters are {wanted}"));
    }
}

fn add_reference(rewritten: &mut Rewritten, place: Place, entry: &Entry, kind: ShadowKind) {
    let (index, name) = (rewritten.shadows.len(), rewritten.view.spell(entry.name));
    add_shadow(rewritten, place, entry, name, kind);
    if rewritten.options.toolkit_version.0 >= 12 || !rewritten.options.registers {
        return;
    }
    let (helper, shape) = match kind {
        ShadowKind::Texture => (
            format!(
                "extern \"C++\" {{ template <template <class, int, cudaTextureReadMode> class S, class T, int D, cudaTextureReadMode M> \
                 ::__warpcc::sized<2 * D + int(M)> {SHAPE_PREFIX}_of(const S<T, D, M>&); }}"
            ),
            format!("{SHAPE_PREFIX}_of"),
        ),
        _ => (String::new(), "::__warpcc::surface_shape".into()),
    };
    let exact = rewritten.exact_size_attribute();
    let marker =
        format!("{helper} static char {SHAPE_PREFIX}{index}[sizeof({shape}({name}))] __attribute__((used{exact}));");
    rewritten.edits.insert_after(place.item.span.end - 1, marker);
    rewritten.edits.quieten(place.item.span);
}

fn add_shadow<'a>(rewritten: &mut Rewritten<'a>, place: Place, entry: &Entry, name: &'a str, kind: ShadowKind) {
    let (view, namespaces) = (rewritten.view, &rewritten.outline.namespaces);
    let mut path = vec![name];
    path.extend((qualifier_start(rewritten, entry)..entry.pos).step_by(2).rev().map(|pos| view.spelling(pos)));
    let enclosing =
        std::iter::successors(Some(&namespaces[place.item.namespace]), |inner| Some(&namespaces[inner.parent?]));
    let is_c = place.item.flags & (ItemFlags::EXTERN_C | ItemFlags::STATIC) == ItemFlags::EXTERN_C;
    path.extend(
        enclosing.filter(|namespace| namespace.name != sym::EMPTY && !is_c).map(|namespace| view.spell(namespace.name)),
    );
    path.reverse();
    let sets_visibility = view.has_attribute(place.head(), &["visibility"]);
    let shadow = Shadow { kind, anchor: rewritten.anchor(entry.pos), sets_visibility };
    rewritten.shadows.push((path, shadow));
}

pub(super) fn rewrite(rewritten: &mut Rewritten, place: Place, entries: &[Entry]) {
    let (view, flags) = (rewritten.view, place.item.flags);
    let kinds = [
        (ItemFlags::MANAGED, ShadowKind::Managed),
        (ItemFlags::CONSTANT, ShadowKind::Constant),
        (ItemFlags::SHARED, ShadowKind::Shared),
        (ItemFlags::DEVICE, ShadowKind::Device),
    ];
    let Some((_, kind)) = kinds.into_iter().find(|&(flag, _)| flags.contains(flag)) else { return };
    if place.class.is_some() || !entries.iter().any(|entry| is_variable(&entry)) {
        return;
    }
    rewritten.edits.quieten(place.item.span);
    let attributes = format!("__attribute__((unused{}))", rewritten.exact_size_attribute());
    rewritten.edits.insert_before(view.after_standard_attributes(place.item.head), attributes);
    for entry in entries.iter().filter(is_variable) {
        let name =
            if kind == ShadowKind::Managed { bind_managed(rewritten, place, entry) } else { view.spell(entry.name) };
        if entry.is_definition {
            add_shadow(rewritten, place, entry, name, kind);
        }
    }
}

/// Gives the variable's name to a reference, which each thread binds at its first use. Returns the shadow's name.
fn bind_managed<'a>(rewritten: &mut Rewritten<'a>, place: Place, entry: &Entry) -> &'a str {
    let (view, flags) = (rewritten.view, place.item.flags);
    let name = view.spell(entry.name);
    let shadow = view.spell(view.session.names.intern(&format!("{MANAGED_PREFIX}{name}")));
    rewritten.edits.replace(span(entry.pos, entry.pos + 1), shadow);
    let (mut header, mut arguments) = (String::new(), String::new());
    if flags.intersects(ItemFlags::TEMPLATE | ItemFlags::SPECIALIZATION) {
        header = view.spell_all(place.item.span.start..place.item.head);
        let names = template_parameters(rewritten, place)
            .iter()
            .map(|own| format!("{}{}", view.spelling(own.pos), if own.is_pack { "..." } else { "" }));
        arguments = format!("<{}>", names.collect::<Vec<_>>().join(", "));
        if entry.kind == EntryKind::VariableSpecialization {
            return shadow;
        }
    }
    let qualifier = view.spell_all(qualifier_start(rewritten, entry)..entry.pos);
    let storage = match () {
        _ if !entry.is_definition => "extern",
        _ if flags.contains(ItemFlags::INLINE) => "inline",
        _ if flags.contains(ItemFlags::STATIC)
            || !rewritten.options.relocatable && !is_declared_extern(place, entry) =>
        {
            "static"
        }
        _ => "",
    };
    // g++ never initialises a `thread_local` variable template. Without it the reference is bound before `main`.
    let thread = if rewritten.options.dialect >= Dialect::Cxx11 && header.is_empty() { "thread_local" } else { "" };
    let object = format!("{qualifier}{shadow}{arguments}");
    let mut reference =
        format!("{header} __attribute__((unused)) {storage} {thread} __typeof__({object})& {qualifier}{name}");
    if entry.is_definition {
        reference +=
            &format!(" = *static_cast<__typeof__({object})*>(::__warpcc::managed(__builtin_addressof({object})))");
    }
    rewritten.edits.insert_after(place.item.span.end - 1, reference + ";");
    shadow
}

/// Makes `decltype` of a managed variable give its declared type, and not that of the reference which has its name.
pub(super) fn declared_types(rewritten: &mut Rewritten) {
    let (view, items) = (rewritten.view, &rewritten.outline.items);
    let managed = items.entries().iter().filter(|entry| items[entry.item].flags.contains(ItemFlags::MANAGED));
    let names: HashSet<_> = managed.map(|entry| entry.name).collect();
    let keywords =
        (0..view.tokens.end).take_while(|_| !names.is_empty()).filter(|&pos| view.text(pos) == sym::DECLTYPE);
    for keyword in keywords.filter(|&pos| view.text(pos + 1) == sym::L_PAREN) {
        let is_wanted = |&pos: &Pos| names.contains(&view.text(pos)) && !rewritten.edits.is_deleted(pos);
        let targets: Vec<Pos> = view.outermost(view.inside(keyword + 1)).filter(is_wanted).collect();
        match survey::explore(&mut rewritten.tu, Question { targets: &targets, ..Question::default() }) {
            Ok(findings) if findings.managed.is_empty() => {}
            Ok(_) => {
                rewritten.edits.insert_before(keyword, "::__warpcc::referent_type<");
                rewritten.edits.insert_after(view.partner(keyword + 1), ">");
            }
            Err(problem) => rewritten.errors.push(problem),
        }
    }
}

fn qualifier_start(rewritten: &Rewritten, entry: &Entry) -> Pos {
    let view = rewritten.view;
    let mut pos = entry.pos;
    while view.before(pos) == sym::COLON_COLON && pos >= entry.declarator.start + 2 {
        pos -= 2;
    }
    pos
}

fn is_declared_extern(place: Place, entry: &Entry) -> bool {
    entry.qualifier.is_some() || place.siblings.get(entry.name).iter().any(|other| !other.is_definition)
}
