//! Makes the host compiler report the instance that a lambda or a local type is in, and the types of its captures.
//!
//! A lambda gets explicit captures, which fix its layout, and is wrapped in a type whose template arguments hold the
//! report. They reach the device in the mangled name of any kernel that takes it.

use super::{Notice, Rewritten, device, launch};
use crate::edits::Piece;
use crate::view::span;
use base::{Name, sym};
use parse::ast;
use sema::survey::{self, HostSite, Meaning, Named, Place, Question, Region, Subject};
use std::fmt::Write;
use syntax::Pos;
use syntax::crossing::{Binding, Capture, Extent, Role, Site};
use syntax::outline::Span;
use target::{Dialect, HostCompilerFamily};

#[derive(Default)]
struct Report {
    bindings: Vec<Binding>,
    /// `, list<...>` for each binding.
    lists: String,
}

impl Report {
    fn add(&mut self, binding: Binding, is_needed: bool, contents: &str) {
        self.bindings.push(binding);
        let list = if is_needed { "list" } else { "spare" };
        _ = write!(self.lists, ", ::__warpcc::{list}<{contents}{} >", dots(binding.extent));
    }

    fn add_single(&mut self, name: Name, role: Role, contents: &str) {
        self.add(Binding { name, role, extent: Extent::Single, is_invented: false }, true, contents);
    }

    fn has(&self, name: Name) -> bool {
        self.bindings.iter().any(|binding| binding.name == name)
    }

    fn add_named(&mut self, rewritten: &mut Rewritten, named: Named, capture: Capture) {
        let (name, family) = (rewritten.view.spell(named.name), rewritten.options.family);
        let mut is_needed = named.is_needed;
        let (role, contents) = match named.meaning {
            Meaning::Type => (Role::Type, name.into()),
            Meaning::Value => (Role::Argument, format!("::__warpcc::argument<decltype({name}), {name}>")),
            Meaning::Template { other_head: None } => (Role::Template, format!("::__warpcc::template_name<{name}>")),
            Meaning::Template { other_head: Some(head) }
                if is_needed && let Some(holder) = declare_holder(rewritten, head) =>
            {
                (Role::Template, format!("::__warpcc::held_template<{holder}<{name}> >"))
            }
            Meaning::Template { .. } => return,
            Meaning::Variable { is_deduced, is_invented, is_named, .. } if capture == Capture::None => {
                if !is_deduced && !is_invented && named.extent != Extent::Element {
                    return;
                }
                is_needed = is_named || is_invented && is_needed;
                (Role::Variable(capture), format!("decltype({name})"))
            }
            Meaning::Variable { is_const, .. } => {
                let mut contents =
                    if capture == Capture::Copy { copied_type(name, family) } else { format!("decltype({name})") };
                if is_const {
                    let read = format!("::__warpcc::number<decltype({name})>::read({name})");
                    _ = write!(contents, ", ::__warpcc::constant<__builtin_constant_p({read})>");
                }
                (Role::Variable(capture), contents)
            }
        };
        let is_invented = matches!(named.meaning, Meaning::Variable { is_invented: true, .. });
        self.add(Binding { name: named.name, role, extent: named.extent, is_invented }, is_needed, &contents);
    }

    /// Gives the site's index and its lists.
    fn finish(mut self, rewritten: &mut Rewritten, site: &HostSite) -> (usize, String) {
        match site.class {
            Some(sym::EMPTY) => self.add_single(sym::EMPTY, Role::Class, "::__warpcc::core_type<decltype(this)>"),
            Some(class) => self.add_single(sym::EMPTY, Role::Class, rewritten.view.spell(class)),
            None => {}
        }
        let anchor = rewritten.anchor(site.anchor);
        rewritten.sites.push(Site { anchor, bindings: self.bindings });
        (rewritten.sites.len() - 1, self.lists)
    }
}

fn dots(extent: Extent) -> &'static str {
    if extent == Extent::Pack { "..." } else { "" }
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

/// Declares a template that takes a template with this head, before the declaration that the head is in.
fn declare_holder(rewritten: &mut Rewritten, head: Span) -> Option<String> {
    let (items, holder) = (&rewritten.outline.items, format!("__warpcc_holder{}", head.start));
    let declaration = format!("template <{} class> struct {holder};", rewritten.view.spell_all(head.start..head.end));
    rewritten.edits.insert_before(items[items.at(head.start)?].span.start, declaration);
    Some(holder)
}

/// A capture default also takes what only a device pass has in the lambda, and so do the lambdas around that one.
pub(super) fn add_device_names(rewritten: &mut Rewritten, named_on_device: super::NamedOnDevice) {
    let lambda_of = |site: &HostSite| match site.subject {
        Subject::Lambda { lambda, .. } if lambda.default_capture.is_some() => Some((site.anchor, lambda.span)),
        _ => None,
    };
    let device_names = &named_on_device(&rewritten.found_sites.iter().filter_map(lambda_of).collect::<Vec<_>>());
    for site in &mut rewritten.found_sites {
        let is_affected = |(_, code): &(Pos, Span)| device_names.iter().any(|&(anchor, _)| code.contains(anchor));
        let Some((anchor, code)) = lambda_of(site).filter(is_affected) else { continue };
        let question = Question { targets: &[anchor], exposed: Some(code), device_names, ..Question::default() };
        match survey::explore(&mut rewritten.tu, question) {
            Ok(findings) => findings.sites.into_iter().filter(|it| it.anchor == anchor).for_each(|it| *site = it),
            Err(problem) => rewritten.errors.push(problem),
        }
    }
}

pub(super) fn rewrite_all(rewritten: &mut Rewritten) {
    let mut seen = base::HashSet::default();
    for site in std::mem::take(&mut rewritten.found_sites).into_iter().filter(|site| seen.insert(site.anchor)) {
        match site.subject {
            Subject::Lambda { lambda, region, needs_this, .. } if !rewritten.edits.is_deleted(lambda.span.start) => {
                wrap_lambda(rewritten, &site, lambda, region, needs_this)
            }
            Subject::Type { named_by, end, place, class } if !rewritten.edits.is_deleted(end) => {
                rewritten.local_classes.extend(class.filter(|_| place != Place::Namespace));
                report_type(rewritten, &site, named_by, end, place)
            }
            _ => {}
        }
    }
}

fn mode_of(mode: ast::CaptureMode) -> Capture {
    if mode == ast::CaptureMode::Copy { Capture::Copy } else { Capture::Reference }
}

fn captures_code(site: &HostSite) -> bool {
    matches!(site.subject, Subject::Lambda { captures_code: true, .. })
}

/// Moves an init-capture's value to a declaration before the lambda. Gives the expression that takes its place.
fn hoist(rewritten: &mut Rewritten, site: &HostSite, value: Span, mode: Capture) -> String {
    let Subject::Lambda { lambda, .. } = site.subject else { unreachable!("only a lambda captures") };
    let name = format!("__warpcc_value{}", value.start);
    let (ty, forwarded) = match mode {
        Capture::Reference => ("auto&", name.clone()),
        _ => ("auto", format!("static_cast<decltype({name})&&>({name})")),
    };
    for piece in [format!("{ty} {name} = (").into(), Piece::Moved(value), ");".into()] {
        rewritten.edits.insert_before(lambda.span.start, piece);
    }
    rewritten.edits.insert_after(value.start - 1, forwarded.as_str());
    forwarded
}

fn report_written(rewritten: &mut Rewritten, report: &mut Report, site: &HostSite, capture: &ast::Capture) {
    let (name, mode) = (capture.name, mode_of(capture.mode));
    match (capture.initializer.and_then(ast::Initializer::single), site.names.iter().find(|named| named.name == name)) {
        (Some(value), _) => {
            let is_hoisted = captures_code(site) && capture.expansion.is_none();
            let spelled = if is_hoisted {
                hoist(rewritten, site, value.span, mode)
            } else {
                launch::spell_without(rewritten, value.span)
            };
            let contents = format!("decltype(({spelled}))");
            let extent = if capture.expansion.is_some() { Extent::Pack } else { Extent::Single };
            report.add(Binding { name, role: Role::InitCapture(mode), extent, is_invented: false }, true, &contents);
        }
        _ if name == sym::THIS => report.add_single(name, Role::This(mode), "decltype(*this)"),
        (None, Some(&named)) => report.add_named(rewritten, named, mode),
        (None, None) => {
            let name = rewritten.view.spell(name);
            rewritten.error(capture.pos, format!("'{name}' is not an automatic variable, so it cannot be captured"))
        }
    }
}

fn has_placeholder(ty: &ast::TypeId) -> bool {
    matches!(ty.specs.ty, ast::TypeSpec::Auto { .. })
}

fn wrap_lambda(rewritten: &mut Rewritten, site: &HostSite, lambda: &ast::Lambda, region: Region, needs_this: bool) {
    let (view, open) = (rewritten.view, lambda.span.start);
    let (close, body) = (view.partner(open), span(lambda.body, lambda.span.end));
    let stand_in = match lambda.function.trailing_return {
        _ if region != Region::Device => None,
        Some(result) if !has_placeholder(result) => Some(device::TRAP.into()),
        _ => device::deduced_body(rewritten, body),
    };
    let (mut report, mut added, mut named_only) = (Report::default(), Vec::new(), String::new());
    if captures_code(site) {
        rewritten.edits.insert_before(open, "__extension__({");
    }
    lambda.captures.iter().for_each(|capture| report_written(rewritten, &mut report, site, capture));
    let default = lambda.default_capture.map_or(Capture::None, mode_of);
    for &named in &site.names {
        let mut capture = Capture::None;
        if report.has(named.name) {
            continue;
        } else if let Meaning::Variable { is_used, is_used_at_run_time, is_constexpr, is_named, .. } = named.meaning {
            // The device has its own copy of a constant, so only a body that the host keeps needs one.
            let may_be_needed =
                is_used_at_run_time || rewritten.options.amendments.needs_constants.contains(&body.start);
            let is_spared = is_constexpr && (stand_in.is_some() || !may_be_needed);
            if is_used && is_spared && stand_in.is_none() && default != Capture::None {
                rewritten.spared_bodies.push(body);
            }
            capture = match default {
                _ if !is_used || is_spared => Capture::None,
                // Nothing reads it through the closure, so a table of any size costs one pointer.
                Capture::Copy if is_constexpr && !is_used_at_run_time => Capture::Reference,
                default => default,
            };
            let name = view.spell(named.name);
            if capture != Capture::None {
                added.push(format!(
                    "{}{name}{}",
                    if capture == Capture::Reference { "&" } else { "" },
                    dots(named.extent)
                ));
            } else if is_named {
                _ = write!(named_only, "(void)sizeof(::__warpcc::list<decltype({name}){} >*);", dots(named.extent));
            }
        }
        report.add_named(rewritten, named, capture);
    }
    let message = "this lambda reads members through the host's 'this' pointer; capture '*this' or copies of them";
    let is_pointer = |it: &&ast::Capture| it.name == sym::THIS && it.mode == ast::CaptureMode::Reference;
    if let Some(capture) = lambda.captures.iter().find(is_pointer).filter(|_| region == Region::Device) {
        rewritten.warn(base::Warning::LambdaNamesThis, capture.pos, message);
    }
    if needs_this && default != Capture::None && !report.has(sym::THIS) {
        if region != Region::Host {
            rewritten.warn(base::Warning::LambdaCapturesThis, open, message);
        }
        added.push("this".into());
        report.add_single(sym::THIS, Role::This(Capture::Reference), "decltype(*this)");
    }
    let (index, lists) = report.finish(rewritten, site);
    if default != Capture::None {
        rewritten.edits.delete(span(open + 1, if lambda.captures.is_empty() { close } else { open + 3 }));
        let separator = if lambda.captures.is_empty() || added.is_empty() { "" } else { ", " };
        rewritten.edits.insert_before(close, format!("{separator}{}", added.join(", ")));
    }
    let is_clang = rewritten.options.family == HostCompilerFamily::Clang;
    if is_clang {
        // Outside its CUDA mode it takes no GNU attribute here.
        rewritten.edits.delete(span(close + 1, view.after_attributes(close + 1)));
    }
    let is_generic = |parameter: &ast::Parameter| matches!(parameter.specs.ty, ast::TypeSpec::Auto { .. });
    let is_plain =
        lambda.head.is_none() && !lambda.function.parameters.iter().any(|it| is_generic(it) || it.default.is_some());
    if let Some(end) = attribute_place(rewritten, lambda).filter(|_| region == Region::Device && !is_plain) {
        rewritten.edits.insert_after(end - 1, Notice::Device.attribute("(lambda)"));
    }
    match stand_in {
        Some(text) => {
            rewritten.edits.replace(body, format!("{{{named_only}{text}}}"));
            let head = view.outermost(span(close, body.start));
            head.filter(|&pos| view.text(pos) == sym::CONSTEXPR)
                .for_each(|pos| rewritten.edits.delete(span(pos, pos + 1)));
        }
        None if region == Region::Device => device::keep_body(rewritten, body),
        None => {}
    }
    let space = match region {
        Region::Device => 1,
        Region::HostAndDevice => 2,
        _ => 0,
    };
    rewritten.edits.insert_before(open, format!("::__warpcc::wrap<{index}, {space}, {is_plain}{lists} >("));
    rewritten.edits.insert_after(body.end - 1, if captures_code(site) { ");})" } else { ")" });
    rewritten.edits.quieten(span(open, if region == Region::Device { body.end } else { close + 1 }));
}

/// Where the host compiler takes a GNU attribute for the call operator.
fn attribute_place(rewritten: &Rewritten, lambda: &ast::Lambda) -> Option<Pos> {
    let view = rewritten.view;
    let parameters = view.after_attributes(lambda.head.map_or(view.after(lambda.span.start), |head| head.span.end));
    let tail = lambda.function.trailing_return.map(|ty| ty.span).or(lambda.requires.map(|clause| clause.span));
    (view.text(parameters) == sym::L_PAREN).then(|| match rewritten.options.family {
        HostCompilerFamily::Clang => view.after(parameters),
        HostCompilerFamily::Gcc => tail.map_or(lambda.body, |tail| tail.start - 1),
    })
}

/// Adds, after the `;` at `end`, code whose only effect is a symbol that names the type.
fn report_type(rewritten: &mut Rewritten, site: &HostSite, (name, is_type): (Name, bool), end: Pos, place: Place) {
    if rewritten.options.dialect < Dialect::Cxx11 {
        return;
    }
    let (view, mut report) = (rewritten.view, Report::default());
    let name = view.spell(name);
    let named = if is_type {
        format!("::__warpcc::core_type<{name}>")
    } else {
        format!("::__warpcc::core_type<decltype({name})>")
    };
    site.names.iter().for_each(|&named| report.add_named(rewritten, named, Capture::None));
    let (index, lists) = report.finish(rewritten, site);
    let mark = format!("&::__warpcc::local<{index}, {named}{lists} >::mark");
    let text = match place {
        Place::Namespace => format!("static const void* __warpcc_mark{index} __attribute__((used)) = {mark};"),
        Place::Statement => format!("(void){mark};"),
        Place::InitStatement if view.text(end + 1) == sym::SEMI => format!("(void){mark}, true"),
        Place::InitStatement => format!("(void){mark},"),
    };
    rewritten.edits.insert_after(end, text);
    rewritten.edits.quieten(span(end, end + 1));
}
