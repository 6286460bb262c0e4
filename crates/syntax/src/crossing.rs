//! What the host side tells a device pass: which kernels and variables it needs, and what its lambdas can see.
//!
//! Types travel as mangled names, in which the templates of namespace `__warpcc` (the host's prelude) carry the facts:
//! `lambda<Site, Traits, Size, Closure, Lists...>` and `local<Site, Type, Lists...>`, with one `list<...>` per binding.
//! That is a `spare<...>` if the site does not seem to need the name.

use crate::outline::{ClassOutline, Entry, EntryKind};
use crate::{Pos, Tokens};
use base::{HashMap, Loc, Name, sym};

/// A token, named so that another pass can find it although the passes see different text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Anchor {
    pub loc: Loc,
    text: Name,
    /// Among the tokens with this place and spelling, of which one macro use can make many.
    ordinal: u32,
}

base::define_id! {
    pub struct AnchorId;
}

/// Calls `visit` for every token whose place is one of `wanted`.
fn visit_anchors(tokens: &Tokens, wanted: impl Iterator<Item = Loc>, mut visit: impl FnMut(Anchor, Pos)) {
    let mut files = Vec::new();
    let mut counts: HashMap<Loc, HashMap<Name, u32>> = HashMap::default();
    for loc in wanted {
        files.resize(files.len().max(loc.file.index() + 1), false);
        files[loc.file.index()] = true;
        counts.entry(loc).or_default();
    }
    if files.is_empty() {
        return;
    }
    for (pos, token) in (0..tokens.end).zip(&tokens.tokens) {
        if files.get(token.loc.file.index()) == Some(&true)
            && let Some(counts) = counts.get_mut(&token.loc)
        {
            let count = counts.entry(token.text).or_default();
            visit(Anchor { loc: token.loc, text: token.text, ordinal: *count }, pos);
            *count += 1;
        }
    }
}

pub fn make_anchors(tokens: &Tokens, positions: &[Pos]) -> Vec<Anchor> {
    let mut found = HashMap::default();
    let wanted = positions.iter().map(|&pos| tokens.tokens[pos as usize].loc);
    visit_anchors(tokens, wanted, |anchor, pos| _ = found.insert(pos, anchor));
    positions.iter().map(|pos| found[pos]).collect()
}

pub fn find_anchors(tokens: &Tokens, anchors: &[Anchor]) -> Vec<Option<Pos>> {
    let mut found = HashMap::default();
    visit_anchors(tokens, anchors.iter().map(|anchor| anchor.loc), |anchor, pos| _ = found.insert(anchor, pos));
    anchors.iter().map(|anchor| found.get(anchor).copied()).collect()
}

/// What a name stands for, and what its `list<...>` holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The type.
    Type,
    /// `argument<Type, Value>`
    Argument,
    /// `template_name<Template>`
    Template,
    /// Its declared type, or `realigned<Type, Alignment>`; for a `const` one, then whether its value is a constant.
    Variable(Capture),
    /// The type of the initialiser.
    InitCapture(Capture),
    /// The type of `*this`.
    This(Capture),
    /// The class whose members are in scope.
    Class,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capture {
    None,
    Copy,
    Reference,
}

/// How much of a pack a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// It is no pack.
    Single,
    Pack,
    /// The element that an expansion around the site has reached.
    Element,
}

#[derive(Clone, Copy, Debug)]
pub struct Binding {
    pub name: Name,
    pub role: Role,
    pub extent: Extent,
    /// It is a parameter that is declared with `auto`.
    pub is_invented: bool,
}

/// A lambda or a type in a host function.
#[derive(Clone, Debug)]
pub struct Site {
    /// A lambda's `__device__`, or else its `[`; a type's `class`, `struct`, `union` or `enum`.
    pub anchor: AnchorId,
    /// The captured ones are in the order of the closure's fields.
    pub bindings: Vec<Binding>,
}

/// The name under which a kernel or a variable is registered.
#[derive(Clone, Debug)]
pub enum DeviceName {
    Given(String),
    /// PTX cannot spell Microsoft's names, so the device passes mangle it by the Itanium ABI, as nvcc does.
    Mangled {
        prefix: String,
    },
}

impl DeviceName {
    pub fn given(&self) -> Option<&str> {
        if let DeviceName::Given(name) = self { Some(name) } else { None }
    }
}

#[derive(Clone, Debug)]
pub struct HostKernel {
    /// Mangled, unless it has C linkage.
    pub symbol: String,
    pub device_name: DeviceName,
    /// The name in its definition.
    pub definition: AnchorId,
    pub parameter_bytes: u64,
}

#[derive(Clone, Debug)]
pub struct HostVariable {
    pub symbol: String,
    pub device_name: DeviceName,
    pub definition: AnchorId,
    /// `None` for a texture or surface reference.
    pub size: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct Crossing {
    pub anchors: Vec<Anchor>,
    pub sites: Vec<Site>,
    pub kernels: Vec<HostKernel>,
    pub variables: Vec<HostVariable>,
    /// The symbols of `local<...>::mark`, one for each instance of a local type.
    pub local_types: Vec<String>,
    /// The symbols of `layout<Class, Size, Alignment, Owner, offsets<...>, types<...>>::mark`, one for each class that crosses.
    pub layouts: Vec<String>,
}

/// The data members that a layout lists, in its order. For a bit-field it has the width in place of the offset.
pub fn measured_members<'c>(tokens: &'c Tokens, class: &'c ClassOutline) -> impl Iterator<Item = &'c Entry> {
    class.items.entries().iter().filter(|entry| {
        matches!(entry.kind, EntryKind::Field | EntryKind::AnonymousMember)
            && (entry.name != sym::EMPTY || entry.kind == EntryKind::Field && is_bit_field(tokens, entry))
    })
}

pub fn is_bit_field(tokens: &Tokens, member: &Entry) -> bool {
    tokens.tokens[member.declarator.end as usize].text == sym::COLON
}
