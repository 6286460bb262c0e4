//! Holding the classes that cross to the device against the host compiler's account of them.

use super::{Decoder, Host};
use crate::lookup::{Want, home, member};
use crate::prelude::*;
use crate::{class, layout, reach};
use base::Diagnostic;
use cxx::demangle::{self, Node, NodeId, Symbol};
use syntax::crossing::{self, Crossing};

/// A class that a pass does not lay out as the host compiler does.
pub struct Difference {
    /// Among the crossing's layouts.
    report: usize,
    pub error: Diagnostic,
}

/// The differences in the classes that device code has needed.
pub fn layout_differences(tu: &mut Tu, crossing: &Crossing) -> Vec<Difference> {
    let _span = tu.session.sources.trace.span("phase", || "confirm layouts".into());
    let host = Host::new(tu, crossing);
    let mut found = Vec::new();
    for report in 0..crossing.layouts.len() {
        let fail = compare(tu, &host, report, false);
        found.extend(fail.map(|fail| Difference { report, error: tu.diagnostic(fail) }));
    }
    found
}

/// Whether `tu` has the difference too. If it has the host's tokens and does not, `__CUDA_ARCH__` explains the difference.
pub fn has_difference(tu: &mut Tu, crossing: &Crossing, difference: &Difference) -> bool {
    let host = Host::new(tu, crossing);
    let differs = |tu: &mut Tu| compare(tu, &host, difference.report, true).is_some();
    differs(tu);
    crate::put_in_order(tu, &|tu| _ = differs(tu));
    differs(tu)
}

/// `None` also if this pass has no such class.
fn compare(tu: &mut Tu, host: &Host, report: usize, lays_out: bool) -> Option<Fail> {
    let symbol = demangle::decode(&host.crossing.layouts[report], tu.target.host).ok()?;
    let (mut known, end) = (std::mem::take(&mut tu.host_types), tu.tokens.end);
    let found = reach::quietly(tu, |tu| Decoder::new(tu, host, &mut known, &symbol, end).difference(lays_out));
    tu.host_types = known;
    found
}

fn number(symbol: &Symbol, node: NodeId) -> Option<u64> {
    symbol.integer(node)?.try_into().ok()
}

impl Decoder<'_, '_> {
    fn difference(&mut self, lays_out: bool) -> Option<Fail> {
        let symbol = self.symbol;
        let Node::Specialization(_, arguments) = &symbol[symbol.scope(symbol.root)?] else { return None };
        let &[whole, size, alignment, owner, offsets, types] = &arguments[..] else { return None };
        let ty = self.ty(whole).ok()?;
        let class = self.tu.class_of(ty).filter(|&class| !self.tu.classes[class].is_closure)?;
        if lays_out {
            layout::of_class(self.tu, class, self.pos).ok()?;
        }
        let (own, pos) = (self.tu.classes[class].layout.as_ref()?, self.tu.classes[class].pos);
        let measures =
            [("size", number(symbol, size)?, own.size), ("alignment", number(symbol, alignment)?, own.align)];
        let owner = match self.ty(owner).ok()? {
            Type::CHAR => class::written_name(self.tu, class).is_none().then_some(class),
            owner => self.tu.class_of(owner).filter(|&owner| self.tu.classes[owner].layout.is_some()),
        };
        let members =
            symbol.prelude_arguments(offsets, "offsets")?.into_iter().zip(symbol.prelude_arguments(types, "types")?);
        if let Some(fail) = owner.and_then(|owner| self.member_difference(owner, members)) {
            return Some(fail);
        }
        let (what, host, device) = measures.into_iter().find(|(_, host, device)| host != device)?;
        let failed: Sem<()> =
            fatal!(self.tu, pos, "the {} of {} is {} on the host but {} on the device", what, ty, host, device);
        failed.err()
    }

    fn names_a_local(&self, ty: NodeId) -> bool {
        let (mut pending, mut seen) = (vec![ty], base::HashSet::default());
        while let Some(node) = pending.pop() {
            if self.symbol.scope(node).is_some_and(|scope| self.is_function(scope)) {
                return true;
            }
            pending.extend(self.symbol[node].children().into_iter().filter(|&child| seen.insert(child)));
        }
        false
    }

    /// `reported` has the offset or the width, and the type, of each member.
    fn member_difference(&mut self, class: ClassId, reported: impl Iterator<Item = (NodeId, NodeId)>) -> Option<Fail> {
        let class::Definition { outline, scope, .. } = self.tu.class_info[class].definition?;
        for (entry, (place, ty)) in crossing::measured_members(self.tu.tokens, outline).zip(reported) {
            let found = match entry.name {
                sym::EMPTY => home::declare(self.tu, scope, entry, entry.pos).ok()??,
                name => member::own(self.tu, class, name, self.pos, Pos::MAX, Want::Any).ok()??.entity,
            };
            let Entity::Field(field) = found else { continue };
            let cxx::Field { ty: own_type, bit_width, name, .. } = self.tu.fields[field];
            // A local type that no site defines has no identity here.
            let host_type = if self.names_a_local(ty) { None } else { self.ty(ty).ok() };
            let (own_type, host_type) = (own_type.unqualified(), host_type.map(Type::unqualified));
            let (tu, pos) = (&mut *self.tu, entry.pos);
            let (what, own) = match bit_width {
                Some(width) => ("width", u64::from(width)),
                None => ("offset", class::fields::path_to(tu, field).iter().map(|&step| tu.field_offset(step)).sum()),
            };
            let result = match (name, host_type, number(self.symbol, place)?) {
                (Some(name), Some(host_type), _) if host_type != own_type => {
                    fatal!(
                        tu,
                        pos,
                        "the member {} of {} has the type {} on the host but {} on the device",
                        name,
                        class,
                        host_type,
                        own_type
                    )
                }
                (.., host) if host != own => {
                    fatal!(
                        tu,
                        pos,
                        "this member of {} has the {} {} on the host but {} on the device",
                        class,
                        what,
                        host,
                        own
                    )
                }
                _ => Ok(()),
            };
            if let Err(fail) = result {
                return Some(fail);
            }
        }
        None
    }
}
