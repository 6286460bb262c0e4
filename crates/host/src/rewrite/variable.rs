//! Device variables stay in the host's text as shadows, whose addresses name them to the runtime.

use super::declarations::Place;
use super::{Rewritten, Shadow, ShadowKind};
use crate::view::span;
use base::{HashSet, Origin, sym};
use parse::ast::{self, TemplateParameterKind};
use sema::survey::{self, Question};
use syntax::Pos;
use syntax::outline::{Entry, EntryKind, Item, ItemFlags, NamespaceId, Outline};
use target::{Dialect, HostCompilerFamily};

/// A managed variable's own name goes to a reference, and its shadow gets this prefix.
pub(crate) const MANAGED_PREFIX: &str = "__warpcc_managed_";
/// Followed by a shadow's index, it names an array whose size is the shape of that texture or surface.
pub(crate) const SHAPE_PREFIX: &str = "__warpcc_shape";

fn is_variable(entry: &&Entry) -> bool {
    matches!(entry.kind, EntryKind::Variable | EntryKind::VariableSpecialization)
}

const REFERENCES: [(&str, ShadowKind, usize); 2] =
    [("device_builtin_texture_type", ShadowKind::Texture, 3), ("device_builtin_surface_type", ShadowKind::Surface, 2)];

/// Finds the texture and surface reference templates, and the variables of those types.
pub(super) fn note_references(rewritten: &mut Rewritten, place: Place, entries: &[Entry]) {
    let view = rewritten.view;
    for entry in entries {
        if let Some(key) = entry.key.filter(|&key| view.is_attribute(key + 1)) {
            for (attribute, _, count) in
                REFERENCES.into_iter().filter(|it| view.has_attribute(span(key, entry.pos), &[it.0]))
            {
                check_reference_template(rewritten, place, entry, attribute, count);
                let is_used = |pos| {
                    view.text(pos) == entry.name && !matches!(view.origin(pos), Origin::Toolkit | Origin::BuiltIn)
                };
                rewritten.may_have_references =
                    rewritten.may_have_references || (entry.pos..view.tokens.end).any(is_used);
            }
        } else if rewritten.may_have_references
            && entry.kind == EntryKind::Variable
            && entry.is_definition
            && !entry.is_template
        {
            let found = REFERENCES.into_iter().find(|it| survey::has_type_with(&mut rewritten.tu, entry, it.0));
            found.into_iter().for_each(|(_, kind, _)| add_reference(rewritten, place, entry, kind));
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
    let is_elsewhere = entry.qualifier.is_some() || entry.kind == EntryKind::VariableSpecialization;
    let home = match is_elsewhere.then(|| survey::namespace_of(&mut rewritten.tu, entry)).transpose() {
        Ok(home) => home.unwrap_or(place.item.namespace),
        Err(problem) => return rewritten.errors.push(problem),
    };
    let enclosing = std::iter::successors(Some(&namespaces[home]), |inner| Some(&namespaces[inner.parent?]));
    let is_c = place.item.flags & (ItemFlags::EXTERN_C | ItemFlags::STATIC) == ItemFlags::EXTERN_C;
    path.extend(
        enclosing.filter(|namespace| namespace.name != sym::EMPTY && !is_c).map(|namespace| view.spell(namespace.name)),
    );
    path.reverse();
    let sets_visibility = view.has_attribute(place.head(), &["visibility", "dllexport"]);
    let is_host_variable = matches!(kind, ShadowKind::Device | ShadowKind::Constant)
        && !place.item.flags.intersects(ItemFlags::MEMORY_SPACES);
    let shadow = Shadow { kind, anchor: rewritten.anchor(entry.pos), sets_visibility, is_host_variable };
    rewritten.shadows.push((path, shadow));
}

impl Rewritten<'_> {
    /// As under nvcc, a host variable names to the runtime what `device` defines in its place with a memory space.
    pub(crate) fn add_variables_of(&mut self, device: &Outline) {
        let (view, outline) = (self.view, self.outline);
        let defines = |entry: &&Entry| entry.kind == EntryKind::Variable && entry.is_definition;
        let mut twins = Vec::new();
        for theirs in device.items.entries().iter().filter(defines).filter(|entry| entry.qualifier.is_none()) {
            let Item { flags, namespace, .. } = device.items[theirs.item];
            let is_stored = flags.intersects(ItemFlags::MEMORY_SPACES) && !flags.contains(ItemFlags::SHARED);
            let Some(namespace) = is_stored.then(|| same_namespace(outline, device, namespace)).flatten() else {
                continue;
            };
            let siblings = &outline.namespaces[namespace].names;
            for own in siblings.get(theirs.name).iter().filter(defines) {
                let place = Place { item: &outline.items[own.item], items: &outline.items, siblings, class: None };
                twins.extend((!place.item.flags.intersects(ItemFlags::MEMORY_SPACES)).then_some((place, own, flags)));
            }
        }
        // Libraries have hundreds of such constants, so one counts only if the user's host code names it.
        let code = self.host_code.iter().filter(|_| !twins.is_empty()).flat_map(|code| code.span.range());
        let named: HashSet<_> = code.map(|pos| view.text(pos)).collect();
        for (place, own, flags) in twins {
            if !(flags | place.item.flags).contains(ItemFlags::CONSTEXPR) || named.contains(&own.name) {
                let kind = if flags.contains(ItemFlags::CONSTANT) { ShadowKind::Constant } else { ShadowKind::Device };
                add_shadow(self, place, own, view.spell(own.name), kind);
            }
        }
    }
}

fn same_namespace(host: &Outline, device: &Outline, theirs: NamespaceId) -> Option<NamespaceId> {
    let namespace = &device.namespaces[theirs];
    let Some(parent) = namespace.parent else { return Some(Outline::GLOBAL) };
    host.namespaces[same_namespace(host, device, parent)?].children.get(&namespace.name).copied()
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
        if entry.is_definition && kind != ShadowKind::Shared && !view.is_system(entry.pos) {
            request_layout(rewritten, place, entry, name);
        }
    }
}

fn request_layout(rewritten: &mut Rewritten, place: Place, entry: &Entry, shadow: &str) {
    let view = rewritten.view;
    if !entry.is_template && entry.kind == EntryKind::Variable {
        let qualifier = view.spell_all(qualifier_start(rewritten, entry)..entry.pos);
        let request = rewritten.request_layouts(&[format!("decltype({qualifier}{shadow})")]);
        return rewritten.edits.insert_after(place.item.span.end - 1, request);
    }
    // Only the declaration itself is instantiated with a variable template, and there `alignas(0)` has no effect.
    let declaration = survey::declaration(&mut rewritten.tu, place.item.span.start).map(|it| it.kind);
    let Ok(ast::DeclarationKind::Simple(specs, [declared, ..])) = declaration else { return };
    let spell = |code: ast::Span| view.spell_all(code.range());
    let is_template = |path: &ast::Path| rewritten.outline.has_template(view.text(path.last.pos));
    let ty = match specs.ty {
        // Its arguments may be deduced.
        ast::TypeSpec::Named(path) if path.last.arguments.is_none() && is_template(path) => return,
        ast::TypeSpec::Named(path) if path.is_qualified() => format!("typename {}", spell(path.span)),
        ast::TypeSpec::Named(path) => spell(path.span),
        ast::TypeSpec::Decltype(operand) => format!("decltype({})", spell(operand.span)),
        ast::TypeSpec::Auto { .. } => match declared.initializer.and_then(ast::Initializer::single) {
            // A lambda cannot be written twice.
            Some(value) if value.span.range().all(|pos| view.text(pos) != sym::L_BRACKET) => {
                format!("decltype({})", spell(value.span))
            }
            _ => return,
        },
        _ => return,
    };
    if let Some(request) = rewritten.layout_request(&[ty]) {
        rewritten.edits.prepend(place.item.head, format!("alignas(0 * {request})"));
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
            || !rewritten.options.shares_device_symbols() && !is_declared_extern(place, entry) =>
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

/// Makes `decltype` give the declared type where the host compiler would give a reference: for a managed variable, whose
/// name a reference has, and under g++ before 14 for a tuple's structured binding in a template.
pub(super) fn declared_types(rewritten: &mut Rewritten) {
    let (view, items, options) = (rewritten.view, &rewritten.outline.items, rewritten.options);
    let managed = items.entries().iter().filter(|entry| items[entry.item].flags.contains(ItemFlags::MANAGED));
    let names: HashSet<_> = managed.map(|entry| entry.name).collect();
    let mut suspects: Vec<Pos> =
        (0..view.tokens.end).take_while(|_| !names.is_empty()).filter(|&pos| names.contains(&view.text(pos))).collect();
    refuse_deductions(rewritten, &suspects);
    let is_affected = options.family == HostCompilerFamily::Gcc && options.compiler_version < 14;
    for &open in rewritten.bindings.iter().filter(|_| is_affected) {
        let item = items.at(open).map(|id| &items[id]).filter(|item| item.flags.contains(ItemFlags::TEMPLATE));
        let is_bound = |&pos: &Pos| {
            view.is_identifier(pos) && view.inside(open).range().any(|name| view.text(name) == view.text(pos))
        };
        suspects.extend((open..item.map_or(open, |item| item.span.end)).filter(is_bound));
    }
    suspects.sort_unstable();
    suspects.dedup();
    for name in suspects {
        let close =
            view.outermost(span(name, view.tokens.end)).find(|&pos| matches!(view.text(pos), sym::R_PAREN | sym::SEMI));
        let Some(close) = close.filter(|&pos| view.text(pos) == sym::R_PAREN && !rewritten.edits.is_deleted(pos))
        else {
            continue;
        };
        let keyword = view.partner(close) - 1;
        if view.text(keyword) != sym::DECLTYPE {
            continue;
        }
        let wrapper = match survey::explore(&mut rewritten.tu, Question { targets: &[name], ..Question::default() }) {
            Ok(findings) if !findings.managed.is_empty() => "::__warpcc::referent_type<",
            Ok(findings) if !findings.bindings.is_empty() && is_affected => "::__warpcc::binding_type<",
            Ok(_) => continue,
            Err(problem) => return rewritten.errors.push(problem),
        };
        rewritten.edits.insert_before(keyword, wrapper);
        rewritten.edits.insert_after(close, ">");
    }
}

/// As nvcc does, since the host compiler would deduce a reference. `names` are spelled as managed variables are.
fn refuse_deductions(rewritten: &mut Rewritten, names: &[Pos]) {
    let (view, items) = (rewritten.view, &rewritten.outline.items);
    let is_placeholder = |pos| view.text(pos) == sym::DECLTYPE && view.text(pos + 2) == sym::AUTO;
    for targets in names.chunk_by(|&first, &second| items.at(first) == items.at(second)) {
        if !items.at(targets[0]).is_some_and(|item| items[item].span.range().any(is_placeholder)) {
            continue;
        }
        let findings = survey::explore(&mut rewritten.tu, Question { targets, ..Question::default() });
        for pos in findings.unwrap_or_default().deduced_from_managed {
            let name = view.spelling(pos);
            rewritten.error(pos, format!("decltype(auto) cannot be deduced from the __managed__ variable '{name}'"));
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
