//! Points of instantiation [temp.point]. Analysis on demand finds a declaration wherever it is, so each question carries
//! the point at which a compiler that reads the file from the top would ask it, and sees nothing after that.
//!
//! The point of a declaration outside templates is its own place, and a class's members are declared at the class's point.
//! Any other instantiation has the point of its first asker, or the end of the file if that is the walk from the roots.
//! Where an earlier asker could have got another answer, [`order`] looks for one.

pub(crate) mod completeness;
pub(crate) mod eager;
pub(crate) mod friends;
pub(crate) mod order;
mod suspects;

pub use eager::ask_shuffled;
pub use order::put_in_order;

use crate::prelude::*;

#[derive(Clone, Copy)]
pub(crate) struct Point<'a> {
    pub pos: Pos,
    /// The innermost of the classes that are being defined.
    open: Option<&'a Open<'a>>,
}

struct Open<'a> {
    class: ClassId,
    /// How far its definition has been read.
    reached: Pos,
    outer: Option<&'a Open<'a>>,
    /// A [`bit`] for this class and each outer one.
    filter: u64,
}

fn bit(class: ClassId) -> u64 {
    1 << (class.index() % 64)
}

impl Default for Point<'_> {
    fn default() -> Self {
        Point::closed(Pos::MAX)
    }
}

impl<'a> Point<'a> {
    pub fn closed(pos: Pos) -> Self {
        Point { pos, open: None }
    }

    fn open_classes(self) -> impl Iterator<Item = &'a Open<'a>> {
        std::iter::successors(self.open, |open| open.outer)
    }

    /// How far the class's definition has been read, if it is being defined.
    #[inline]
    fn reached(self, class: ClassId) -> Option<Pos> {
        let mut candidates = self.open_classes().take_while(|open| open.filter & bit(class) != 0);
        candidates.find(|open| open.class == class).map(|open| open.reached)
    }
}

#[derive(Default)]
pub(crate) struct State<'a> {
    current: Point<'a>,
    /// A failure would only choose another overload or specialisation, so what is missing here can be observed.
    is_tentative: bool,
    /// How often something went unseen only because of the point.
    refusals: u32,
    self_references: base::HashMap<Pos, &'a [syntax::outline::ItemId]>,
    order: order::State,
    friends: friends::State,
}

pub(crate) fn refusals(tu: &Tu) -> u32 {
    tu.point.refusals
}

pub(crate) fn current<'a>(tu: &Tu<'a>) -> Point<'a> {
    tu.point.current
}

#[inline]
pub(crate) fn at<'a, T>(tu: &mut Tu<'a>, point: Point<'a>, work: impl FnOnce(&mut Tu<'a>) -> T) -> T {
    let outer = std::mem::replace(&mut tu.point.current, point);
    let result = work(tu);
    tu.point.current = outer;
    result
}

/// Tokens are never read before their own place.
#[inline]
pub(crate) fn not_before<'a, T>(tu: &mut Tu<'a>, pos: Pos, work: impl FnOnce(&mut Tu<'a>) -> T) -> T {
    at(tu, Point { pos: pos.max(tu.point.current.pos), ..tu.point.current }, work)
}

/// For declarations that stand outside the classes being defined, and are read early only to see what they declare.
pub(crate) fn outside_classes<'a, T>(tu: &mut Tu<'a>, work: impl FnOnce(&mut Tu<'a>) -> T) -> T {
    at(tu, Point::closed(tu.point.current.pos), work)
}

#[inline]
pub(crate) fn tentatively<'a, T>(tu: &mut Tu<'a>, is_tentative: bool, work: impl FnOnce(&mut Tu<'a>) -> T) -> T {
    let outer = std::mem::replace(&mut tu.point.is_tentative, is_tentative);
    let result = work(tu);
    tu.point.is_tentative = outer;
    result
}

/// The point in the class's definition that `pos` is.
pub(crate) fn inside<'a>(tu: &Tu<'a>, class: ClassId, pos: Pos) -> Point<'a> {
    let Point { pos: start, open: outer } = tu.class_info[class].point;
    let filter = bit(class) | outer.map_or(0, |outer| outer.filter);
    Point { pos: start.max(pos), open: Some(tu.alloc(Open { class, reached: pos, outer, filter })) }
}

/// The class in whose braces a declaration of `scope` at `pos` stands.
fn class_around(tu: &Tu, scope: ScopeId, pos: Pos) -> Option<ClassId> {
    let ScopeKind::Class(class) = tu.scopes[scope].kind else { return None };
    completeness::braces(tu, class).is_some_and(|braces| braces.contains(pos)).then_some(class)
}

/// The point of a declaration at `pos` that a template's instantiation includes, such as a member's type.
pub(crate) fn of_declaration<'a>(tu: &Tu<'a>, scope: ScopeId, pos: Pos) -> Point<'a> {
    match class_around(tu, scope, pos) {
        Some(class) => inside(tu, class, pos),
        None => of_body(tu, scope, pos),
    }
}

/// The point of what a template instantiates only when it is needed, such as a member class or an initialiser.
pub(crate) fn of_definition<'a>(tu: &Tu<'a>, scope: ScopeId, pos: Pos) -> Point<'a> {
    if tu.scopes[scope].in_template { tu.point.current } else { of_declaration(tu, scope, pos) }
}

/// The same for a place where the enclosing classes are complete, such as a function's body or a default argument.
pub(crate) fn of_body<'a>(tu: &Tu<'a>, scope: ScopeId, pos: Pos) -> Point<'a> {
    if tu.scopes[scope].in_template { tu.point.current } else { Point::closed(pos) }
}

/// Like [`of_definition`]. An explicit specialisation of a member is no template, although its class is an instance.
pub(crate) fn of_site<'a>(tu: &Tu<'a>, site: Site) -> Point<'a> {
    let (heads, pos) = (site.declaration.heads, site.declaration.span.start);
    let is_specialized = !heads.is_empty() && heads.iter().all(|head| head.parameters.is_empty());
    if is_specialized && !tu.scopes[site.lexical].in_template {
        Point::closed(pos)
    } else {
        of_definition(tu, site.scope, pos)
    }
}

/// For a definition that is read together with an earlier declaration.
pub(crate) fn of_later_site<'a>(tu: &Tu<'a>, site: Site) -> Point<'a> {
    if tu.scopes[site.lexical].in_template { Point::default() } else { Point::closed(site.declaration.span.start) }
}

/// Does the work on a declaration at its point.
pub(crate) fn declaring<'a, T>(tu: &mut Tu<'a>, point: Point<'a>, work: impl FnOnce(&mut Tu<'a>) -> T) -> T {
    tentatively(tu, false, |tu| at(tu, point, work))
}

/// How far a dependent use at `used` sees.
pub(crate) fn horizon(tu: &Tu, used: Pos) -> Pos {
    tu.point.current.pos.max(used)
}

/// Notes that something about `subject` goes unseen by the use at `used`, only because of the point.
pub(crate) fn refuse(tu: &mut Tu, used: Pos, subject: Pos) {
    tu.point.refusals += 1;
    tu.note_premature();
    order::note_refusal(tu, used, subject);
}

/// Whether a use at `used` sees the declaration at `declared`, which adds to what `subject` first declares.
pub(crate) fn sees(tu: &mut Tu, used: Pos, subject: Pos, declared: Pos) -> bool {
    let is_seen = declared <= horizon(tu, used);
    if !is_seen {
        refuse(tu, used, subject);
    } else if declared > used {
        order::note_reliance(tu, used, subject, declared);
    }
    is_seen
}

/// Whether substitution sees the definition at `defined`. Elsewhere a use that comes too early is a matter for `verify`.
pub(crate) fn sees_definition(tu: &mut Tu, used: Pos, subject: Pos, defined: Pos) -> bool {
    !tu.point.is_tentative || defined <= used || sees(tu, used, subject, start_of_item(tu, defined))
}

/// A program must not use an instance before the specialisation that it comes from [temp.expl.spec].
pub(crate) fn sees_specialization(tu: &Tu, site: Site, used: Pos) -> bool {
    let is_specialization = site.path(EntryKind::Variable).is_some_and(|path| path.last.arguments.is_some());
    !is_specialization || start_of_item(tu, site.declaration.span.start) <= horizon(tu, used) || tu.is_system(used)
}

/// Inside a class, what it defines later may be seen already.
fn start_of_item(tu: &Tu, pos: Pos) -> Pos {
    tu.outline.items.at(pos).map_or(pos, |item| tu.outline.items[item].span.start)
}

/// Where the last-declared class, enumeration or template in the type is first declared. Nothing earlier can name the type.
pub(crate) fn newest(tu: &Tu, ty: Type) -> Pos {
    match tu.kind(ty) {
        TypeKind::Class(class) => tu.class_info[class].newest,
        TypeKind::Enum(id) => tu.enums[id].pos,
        TypeKind::Pointer(inner) | TypeKind::Array(inner, _) => newest(tu, inner),
        TypeKind::LvalueReference(inner) | TypeKind::RvalueReference(inner) => newest(tu, inner),
        _ => 0,
    }
}

pub(crate) fn newest_in(tu: &Tu, args: Args) -> Pos {
    let of_arg = |&arg: &Arg| match arg {
        Arg::Type(ty) => newest(tu, ty),
        Arg::Pack(elements) => newest_in(tu, elements),
        _ => 0,
    };
    tu.args(args).iter().map(of_arg).max().unwrap_or(0)
}

pub(crate) fn newest_among(tu: &Tu, operands: &[Operand]) -> Pos {
    operands.iter().filter_map(|operand| operand.as_expr()).map(|value| newest(tu, value.ty)).max().unwrap_or(0)
}

/// What leads to a function: its parameters' classes, or else its own name.
pub(crate) fn subject_of(tu: &Tu, function: FunctionId) -> Pos {
    let parameters = tu.signature_of(function).parameters.iter().map(|&ty| newest(tu, ty));
    parameters.max().filter(|&pos| pos > 0).unwrap_or(tu.functions[function].pos)
}
