//! The host compiler's own account of the classes that cross to the device, by which the device passes check theirs.
//!
//! Each class with data members gets the declaration of a member template that lists them. `layouts.h` follows those from
//! the types of kernels' parameters and of device variables, so only the classes that cross cost an instantiation.

use crate::edits::Edits;
use crate::rewrite::Rewritten;
use crate::view::{View, span};
use base::{Origin, sym};
use std::fmt::Write;
use syntax::outline::{self, Access, ClassBody, Entry, EntryKind, Item, ItemFlags, Items, Outline, Span};
use syntax::{TokenKind, crossing};
use target::Dialect;

pub(crate) const HEADER: &str = include_str!("layouts.h");
/// The symbols of all that the header defines start so.
const PREFIX: &str = "_ZN8__warpcc12_GLOBAL__N_1";

/// Which of the classes behind pointers the host compiler reports.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Description {
    /// It reports no class at all.
    None,
    Eager,
    /// Only those that the file instantiates anyway, since others may be ill-formed. This costs time in every class.
    Cautious,
}

pub(crate) fn is_report(symbol: &str) -> bool {
    symbol.strip_prefix(PREFIX).is_some_and(|rest| rest.starts_with("6layoutI"))
}

/// Makes the header's symbols the assembler's own labels, which the object does not list.
pub(crate) fn without_symbols(assembly: Vec<u8>) -> Vec<u8> {
    let (mut out, mut copied) = (Vec::new(), 0);
    for start in memchr::memmem::find_iter(&assembly, PREFIX) {
        out.extend_from_slice(&assembly[copied..start]);
        out.extend_from_slice(b".L");
        copied = start;
    }
    if out.is_empty() { assembly } else { [&out, &assembly[copied..]].concat() }
}

/// Describes the classes that end in the `kept` tokens, whose spans are in order.
pub(crate) fn describe_classes(rewritten: &Rewritten, edits: &mut Edits, kept: &[Span], description: Description) {
    let (view, outline) = (rewritten.view, rewritten.outline);
    // These are many, and can hold none of the user's classes.
    let is_fixed = |item: &Item| match view.origin(item.head) {
        Origin::StandardLibrary | Origin::Toolkit => !item.flags.contains(ItemFlags::TEMPLATE),
        origin => origin.is_system() && item.flags.contains(ItemFlags::EXTERN_C),
    };
    let mut describer = Describer { view, outline, edits, kept, description, is_local: false };
    describer.items(&outline.items, &is_fixed);
    // A local class can have no member template, so it says the same by a deduced result.
    describer.is_local = true;
    let is_possible = rewritten.options.dialect >= Dialect::Cxx14;
    for class in rewritten.local_classes.iter().filter(|_| is_possible) {
        if describer.is_kept(class) {
            describer.class(*class);
        }
    }
}

struct Describer<'d> {
    view: View<'d>,
    outline: &'d Outline,
    edits: &'d mut Edits,
    kept: &'d [Span],
    description: Description,
    is_local: bool,
}

impl Describer<'_> {
    fn items(&mut self, items: &Items, skips: &dyn Fn(&Item) -> bool) {
        for (id, item) in items.iter() {
            let Some(class) = item.class.filter(|class| self.is_kept(class) && !skips(item)) else { continue };
            let declares = |kinds: &[EntryKind]| items.entries_of(id).iter().any(|entry| kinds.contains(&entry.kind));
            // An anonymous class can have no member template. Its members are those of the class around it.
            if class.name == sym::EMPTY && !declares(&[EntryKind::Field, EntryKind::Variable, EntryKind::Alias]) {
                continue;
            }
            // Nor can a class with C linkage, which makes a difference only to functions and variables.
            if item.flags.contains(ItemFlags::EXTERN_C) {
                let has_friend = item.span.range().any(|pos| self.view.text(pos) == sym::FRIEND);
                if has_friend || declares(&[EntryKind::Variable, EntryKind::Function]) {
                    continue;
                }
                self.edits.insert_before(item.head, "extern \"C++\" ");
            }
            self.class(class);
        }
    }

    fn is_kept(&self, class: &ClassBody) -> bool {
        let close = self.view.partner(class.open);
        let next = self.kept.get(self.kept.partition_point(|kept| kept.end <= close));
        next.is_some_and(|kept| kept.contains(close)) && !self.edits.is_deleted(close)
    }

    fn class(&mut self, ClassBody { name, key, open }: ClassBody) {
        let view = self.view;
        let class = outline::skim_class(view.tokens, &view.session.names, self.outline, open, name, Access::Public);
        self.items(&class.items, &|_| false);
        let (close, own) = (view.partner(open), format!("{} {}", view.spelling(key), view.spell(name)));
        if self.description == Description::Cautious && name != sym::EMPTY {
            self.add(close, format!("static_assert(sizeof(::__warpcc::made<{own}>) != 0, \"\");"));
        }
        let members: Vec<&Entry> = crossing::measured_members(view.tokens, &class).collect();
        let (mut offsets, mut types) = (Vec::new(), String::new());
        for (index, member) in members.iter().enumerate() {
            let name = view.spell(member.name);
            offsets.push(match crossing::is_bit_field(view.tokens, member) {
                true => format!("::__warpcc::size({})", self.width(member, members.get(index + 1).copied())),
                false => format!("__builtin_offsetof(__warpcc_S, {name})"),
            });
            _ = if name.is_empty() { write!(types, ", void") } else { write!(types, ", decltype(__warpcc_S::{name})") };
        }
        let listed = format!("::__warpcc::offsets<{}>{types}", offsets.join(", "));
        let template = |head: &str, whole| {
            format!("template <{head}> static ::__warpcc::described<{whole}, {listed}> __warpcc_layout();")
        };
        let declaration = match name {
            _ if members.is_empty() => return,
            _ if self.is_local => format!(
                "auto __warpcc_local() {{ typedef ::__warpcc::core_type<decltype(this)> __warpcc_S; \
                 return static_cast< ::__warpcc::members<__warpcc_S, {listed}>*>(0); }}"
            ),
            // An unnamed class cannot tell itself from one that derives from it.
            sym::EMPTY => template("class __warpcc_S", "__warpcc_S, char"),
            _ => template(&format!("class __warpcc_T, class __warpcc_S = {own}"), "__warpcc_T, __warpcc_S"),
        };
        self.add(close, format!("public: {declaration}"));
    }

    fn add(&mut self, close: syntax::Pos, member: String) {
        self.edits.insert_before(close, member);
        self.edits.quieten(span(close, close + 1));
    }

    /// The text of a bit-field's width. No constant expression can give its offset.
    fn width(&self, field: &Entry, next: Option<&Entry>) -> String {
        let (view, start) = (self.view, field.declarator.end + 1);
        let ends = |&pos: &syntax::Pos| match view.text(pos) {
            // An anonymous class's unnamed bit-fields are not listed.
            sym::COMMA => view.text(pos + 1) == sym::COLON || next.is_some_and(|next| next.declarator.start == pos + 1),
            sym::L_BRACE => view.token(pos - 1).kind != TokenKind::Keyword,
            text => matches!(text, sym::SEMI | sym::ASSIGN | sym::ATTRIBUTE),
        };
        view.spell_all(start..view.outermost(span(start, view.tokens.end)).find(ends).unwrap_or(start))
    }
}
