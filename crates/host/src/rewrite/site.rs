//! Makes the host compiler report what a lambda or a local type can see.
//!
//! A lambda gets explicit captures, which fix its layout, and is wrapped in a type whose template arguments hold the
//! types and constants of its surroundings. They reach the device in the mangled name of any kernel that takes it.

use super::declarations::{DEVICE_NOTICE, drop_asm_statements};
use super::scope::{Captured, Frame, Lambda, Local, Meaning, Walker};
use crate::view::{View, span};
use base::{Dialect, HostCompilerFamily, Name, sym};
use std::fmt::Write;
use syntax::Pos;
use syntax::crossing::{Binding, Capture, Role, Site};
use syntax::outline::Span;

#[derive(Default)]
struct Report {
    bindings: Vec<Binding>,
    /// `, list<...>` for each binding.
    lists: String,
    /// The site has no `...`, so a pack in it stands for the element that an expansion around it has reached.
    is_in_expansion: bool,
}

impl Report {
    fn add(&mut self, name: Name, role: Role, is_pack: bool, contents: &str) {
        let is_pack = is_pack && !self.is_in_expansion;
        self.bindings.push(Binding { name, role, is_pack, declaration: None });
        _ = write!(self.lists, ", ::__warpcc::list<{contents}{} >", if is_pack { "..." } else { "" });
    }

    fn has(&self, name: Name) -> bool {
        self.bindings.iter().any(|binding| binding.name == name)
    }

    fn add_local(&mut self, walker: &mut Walker, local: Local, capture: Capture) {
        let name = walker.view.spell(local.name);
        let family = walker.rewritten.options.family;
        let declared = if capture == Capture::Copy { copied_type(name, family) } else { format!("decltype({name})") };
        let (role, contents) = match local.meaning {
            Meaning::Type => (Role::Type, name.into()),
            Meaning::Argument => (Role::Argument, format!("::__warpcc::argument<decltype({name}), {name}>")),
            Meaning::Template { other_head: None } => (Role::Template, format!("::__warpcc::template_name<{name}>")),
            Meaning::Template { other_head: Some(head) } if let Some(holder) = declare_holder(walker, head) => {
                (Role::Template, format!("::__warpcc::held_template<{holder}<{name}> >"))
            }
            Meaning::Variable { is_const: true, .. } if !local.is_pack => {
                (Role::Variable(capture), format!("{declared}, {}", constant(name, family)))
            }
            Meaning::Variable { .. } => (Role::Variable(capture), declared),
            Meaning::Template { .. } | Meaning::Statement(_) => return,
        };
        self.add(local.name, role, local.is_pack, &contents);
        if let (Meaning::Variable { constexpr_at: Some(start), .. }, Some(binding)) =
            (local.meaning, self.bindings.last_mut())
        {
            binding.declaration = Some(walker.rewritten.anchor(start));
        }
    }

    fn finish(mut self, walker: &mut Walker, frame: &Frame, anchor: Pos, start: Pos) -> (usize, String) {
        if let Some(class) = walker.class {
            self.add(sym::EMPTY, Role::Class, false, walker.view.spell(class));
        } else if walker.has_this {
            // The class has no name.
            self.add(sym::EMPTY, Role::Class, false, "::__warpcc::core_type<decltype(this)>");
        }
        let (mut statements, mut unreported) = (Vec::new(), Vec::new());
        for local in &walker.locals[..frame.outer_locals] {
            match local.meaning {
                Meaning::Statement(start) => statements.push(walker.rewritten.anchor(start)),
                _ if !self.has(local.name) => unreported.push(local.name),
                _ => {}
            }
        }
        let anchor_id = walker.rewritten.anchor(anchor);
        let site =
            Site { anchor: anchor_id, distance: anchor - start, bindings: self.bindings, statements, unreported };
        walker.rewritten.sites.push(site);
        (walker.rewritten.sites.len() - 1, self.lists)
    }
}

/// The variable's type, or `realigned<...>` if a typedef changes its alignment.
fn copied_type(name: &str, family: HostCompilerFamily) -> String {
    let object = match family {
        HostCompilerFamily::Gcc => name.into(),
        // It refuses to give the alignment of a function.
        HostCompilerFamily::Clang => {
            format!("__builtin_choose_expr(::__warpcc::is_code<decltype({name})>::value, 0, {name})")
        }
    };
    format!("typename ::__warpcc::copied<decltype({name}), decltype({object}), __alignof__(decltype({object}))>::type")
}

/// A `const` variable's value, if it is a constant number.
fn constant(name: &str, family: HostCompilerFamily) -> String {
    let bits = format!("::__warpcc::bits<decltype({name})>::of({name})");
    let known = format!("__builtin_constant_p({bits})");
    match family {
        HostCompilerFamily::Gcc => format!("::__warpcc::constant<{known}, {known} ? {bits} : 0>"),
        // In a template, clang 14 lets no local be used here, even in a branch that is not taken.
        HostCompilerFamily::Clang => {
            format!("::__warpcc::constant<{known}, __builtin_choose_expr({known}, {bits}, 0)>")
        }
    }
}

/// Declares a template that takes a template with this head, before the declaration that the head is in.
fn declare_holder(walker: &mut Walker, head: Span) -> Option<String> {
    let (items, holder) = (&walker.rewritten.outline.items, format!("__warpcc_holder{}", head.start));
    let declaration = format!("template <{} class> struct {holder};", spell(walker.view, head));
    walker.rewritten.edits.insert_before(items[items.at(head.start)?].span.start, declaration);
    Some(holder)
}

/// The locals outside `frame` that its tokens mention, and those that their constant initialisers need, in order.
/// Each comes with whether the tokens evaluate it.
fn mentioned(walker: &Walker, frame: &Frame, body: Span) -> Vec<(usize, bool)> {
    let mut pending = walker.uses[frame.first_use..].to_vec();
    // Under `#ifdef __CUDA_ARCH__` the device may read names that the host does not.
    let words =
        conditional_text(walker.view, body).split(|character: char| !character.is_alphanumeric() && character != '_');
    let hidden = words.filter_map(|word| {
        walker.locals[..frame.outer_locals].iter().rposition(|local| walker.view.spell(local.name) == word)
    });
    let is_variable = |index: usize| matches!(walker.locals[index].meaning, Meaning::Variable { is_const: false, .. });
    pending.extend(
        hidden.filter(|&index| !is_variable(index) || frame.default != Capture::None).map(|index| (index, true)),
    );
    let mut all: Vec<(usize, bool)> = Vec::new();
    while let Some((index, is_direct)) = pending.pop() {
        let is_visible = index < frame.outer_locals && walker.find(walker.locals[index].name) == Some(index);
        if is_visible && !all.contains(&(index, is_direct)) {
            all.push((index, is_direct));
            let (start, end) = walker.locals[index].uses;
            pending.extend(walker.uses[start..end].iter().map(|&(used, _)| (used, false)));
        }
    }
    all.sort_by_key(|&(index, is_direct)| (index, !is_direct));
    all.dedup_by_key(|&mut (index, _)| index);
    all
}

/// The source text of `body`, if it has a directive in it.
fn conditional_text<'a>(view: View<'a>, body: Span) -> &'a str {
    let (start, end) = (view.token(body.start).loc, view.token(body.end - 1).loc);
    let text = view.session.sources.file(start.file).text.get(start.offset as usize..end.offset as usize);
    text.filter(|text| start.file == end.file && text.contains("#if")).unwrap_or("")
}

/// Whether the lambdas between a local and the one being wrapped let it through.
fn can_reach(walker: &Walker, index: Option<usize>, name: Name) -> bool {
    let between = walker.frames.iter().filter(|frame| index.is_none_or(|index| index < frame.outer_locals));
    between
        .into_iter()
        .all(|frame| frame.default != Capture::None || frame.captures.iter().any(|capture| capture.name == name))
}

fn spell(view: View, tokens: Span) -> String {
    tokens.range().map(|pos| view.spelling(pos)).collect::<Vec<_>>().join(" ")
}

fn report_written(walker: &mut Walker, report: &mut Report, capture: &Captured) {
    match (capture.initializer, walker.find(capture.name)) {
        (Some(value), _) => {
            let contents = format!("decltype(({}))", spell(walker.view, value));
            report.add(capture.name, Role::InitCapture(capture.mode), capture.is_pack, &contents);
        }
        _ if capture.name == sym::THIS => report.add(sym::THIS, Role::This(capture.mode), false, "decltype(*this)"),
        (None, found) => {
            let meaning = Meaning::PLAIN_VARIABLE;
            let unseen = Local { name: capture.name, meaning, is_pack: capture.is_pack, uses: (0, 0) };
            report.add_local(walker, found.map_or(unseen, |index| walker.locals[index]), capture.mode);
        }
    }
}

pub(super) fn wrap_lambda(walker: &mut Walker, frame: &Frame, lambda: &Lambda) {
    let view = walker.view;
    let is_in_expansion = (lambda.open..lambda.body.end).all(|pos| view.text(pos) != sym::ELLIPSIS);
    let (mut report, mut added) = (Report { is_in_expansion, ..Report::default() }, Vec::new());
    for capture in &frame.captures {
        report_written(walker, &mut report, capture);
    }
    for (index, is_direct) in mentioned(walker, frame, lambda.body) {
        let local = walker.locals[index];
        if report.has(local.name) {
            continue;
        }
        let is_automatic = matches!(local.meaning, Meaning::Variable { is_automatic: true, .. });
        let capture = if is_direct && is_automatic && can_reach(walker, Some(index), local.name) {
            frame.default
        } else {
            Capture::None
        };
        if capture != Capture::None {
            let reference = if capture == Capture::Reference { "&" } else { "" };
            let dots = if local.is_pack && !is_in_expansion { "..." } else { "" };
            added.push(format!("{reference}{}{dots}", view.spell(local.name)));
        }
        report.add_local(walker, local, capture);
    }
    if walker.has_this && frame.default != Capture::None && !report.has(sym::THIS) && can_reach(walker, None, sym::THIS)
    {
        added.push("this".into());
        report.add(sym::THIS, Role::This(Capture::Reference), false, "decltype(*this)");
    }
    let (site, lists) = report.finish(walker, frame, lambda.device.unwrap_or(lambda.open), lambda.open);
    let space = lambda.device.map_or(0, |_| 1 + u32::from(lambda.is_host));
    let is_clang = walker.rewritten.options.family == HostCompilerFamily::Clang;
    let edits = &mut walker.rewritten.edits;
    let close = view.partner(lambda.open);
    if frame.default != Capture::None {
        edits.delete(span(lambda.open + 1, frame.captures.first().map_or(close, |first| first.written.start)));
        let separator = if frame.captures.is_empty() || added.is_empty() { "" } else { ", " };
        edits.insert_before(close, format!("{separator}{}", added.join(", ")));
    }
    if is_clang {
        // Outside its CUDA mode it takes no GNU attribute here.
        edits.delete(span(close + 1, view.after_attributes(close + 1)));
    }
    if let Some(end) = lambda.attribute_place.filter(|_| space == 1 && !lambda.is_plain) {
        edits.insert_after(end - 1, format!("__attribute__((deprecated(\"{DEVICE_NOTICE}(lambda)\")))"));
    }
    if space == 1 && lambda.has_return_type {
        edits.replace(lambda.body, "{__builtin_trap();}");
    }
    edits.insert_before(lambda.open, format!("::__warpcc::wrap<{site}, {space}, {}{lists} >(", lambda.is_plain));
    edits.insert_after(lambda.body.end - 1, ")");
    edits.quieten(span(lambda.open, if space == 1 { lambda.body.end } else { close + 1 }));
    if space == 1 && !lambda.has_return_type {
        drop_asm_statements(walker.rewritten, lambda.body);
    }
    if space != 0 {
        walker.rewritten.device_lambdas.push(span(lambda.open, lambda.body.end));
    }
}

/// Adds, after the `;` at `end`, code whose only effect is a symbol that names the type defined at `key`.
pub(super) fn report_type(walker: &mut Walker, frame: &Frame, key: Pos, declared: Option<(Name, Meaning)>, end: Pos) {
    let view = walker.view;
    let class = view.class_specifier(key);
    let is_inside_device = walker.frames.iter().any(|frame| frame.runs_on_device);
    if is_inside_device || view.text(end) != sym::SEMI || walker.rewritten.options.dialect < Dialect::Cxx11 {
        return;
    }
    let first_enumerator = class.open.filter(|&open| view.text(key) == sym::ENUM && view.is_identifier(open + 1));
    let named = match (class.name, declared, first_enumerator) {
        (Some(name), ..) => view.spelling(name).into(),
        (_, _, Some(open)) => format!("decltype({})", view.spelling(open + 1)),
        (_, Some((name, Meaning::Type)), _) => format!("::__warpcc::core_type<{}>", view.spell(name)),
        (_, Some((name, _)), _) => format!("::__warpcc::core_type<decltype({})>", view.spell(name)),
        _ => return,
    };
    let mut report = Report::default();
    for (index, _) in mentioned(walker, frame, span(key, class.end)) {
        report.add_local(walker, walker.locals[index], Capture::None);
    }
    let (site, lists) = report.finish(walker, frame, key, key);
    let mark = format!("&::__warpcc::local<{site}, {named}{lists} >::mark");
    let closes = |&pos: &Pos| matches!(view.text(pos), sym::R_PAREN | sym::R_BRACE);
    let is_in_head =
        || view.outermost(span(end, view.tokens.end)).find(closes).is_some_and(|pos| view.text(pos) == sym::R_PAREN);
    let text = match view.text(end + 1) {
        _ if walker.is_outside_functions => format!("static char* __warpcc_mark{site} __attribute__((used)) = {mark};"),
        _ if !is_in_head() => format!("(void){mark};"),
        sym::SEMI => format!("(void){mark}, true"),
        _ => format!("(void){mark},"),
    };
    walker.rewritten.edits.insert_after(end, text);
    walker.rewritten.edits.quieten(span(end, end + 1));
}
