//! The host compiler's own account of the classes that cross to the device, by which the device passes check theirs.
//!
//! Each class with data members gets the declaration of a member template that lists them. `layouts.h` follows those from
//! the types of kernels' parameters and of device variables, so only the classes that cross cost an instantiation.

use crate::edits::Edits;
use crate::view::{View, span};
use base::{Origin, sym};
use std::fmt::Write;
use syntax::crossing;
use syntax::outline::{self, Access, ClassBody, EntryKind, Item, ItemFlags, Items, Outline, Span};

pub(crate) const HEADER: &str = include_str!("layouts.h");
/// The symbols of all that the header defines start so.
const PREFIX: &str = "_ZN8__warpcc12_GLOBAL__N_1";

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
pub(crate) fn describe_classes(view: View, outline: &Outline, edits: &mut Edits, kept: &[Span]) {
    // These are many, and can hold none of the user's classes.
    let is_fixed = |item: &Item| match view.origin(item.head) {
        Origin::StandardLibrary | Origin::Toolkit => !item.flags.contains(ItemFlags::TEMPLATE),
        origin => origin.is_system() && item.flags.contains(ItemFlags::EXTERN_C),
    };
    Describer { view, outline, edits, kept }.items(&outline.items, &is_fixed);
}

struct Describer<'d> {
    view: View<'d>,
    outline: &'d Outline,
    edits: &'d mut Edits,
    kept: &'d [Span],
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
        let (mut offsets, mut types) = (Vec::new(), String::new());
        for member in crossing::measured_members(view.tokens, &class) {
            offsets.push(format!("__builtin_offsetof(__warpcc_S, {})", view.spell(member.name)));
            _ = write!(types, ", decltype(__warpcc_S::{})", view.spell(member.name));
        }
        if offsets.is_empty() {
            return;
        }
        // An unnamed class cannot tell itself from one that derives from it.
        let (head, whole) = match name {
            sym::EMPTY => ("class __warpcc_S".to_string(), "__warpcc_S, char"),
            _ => (
                format!("class __warpcc_T, class __warpcc_S = {} {}", view.spelling(key), view.spell(name)),
                "__warpcc_T, __warpcc_S",
            ),
        };
        let (close, offsets) = (view.partner(open), offsets.join(", "));
        let result = format!("::__warpcc::described<{whole}, ::__warpcc::offsets<{offsets}>{types}>");
        self.edits.insert_before(close, format!("public: template <{head}> static {result} __warpcc_layout();"));
        self.edits.quieten(span(close, close + 1));
    }
}
