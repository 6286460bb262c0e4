//! Classes and enumerations that a host function defines.

use super::{Frame, Meaning, Walker};
use crate::rewrite::declarations::drop_asm_statements;
use crate::view::span;
use base::{Name, sym};
use syntax::Pos;
use syntax::crossing::Capture;
use syntax::outline::{self, Access, Entry, EntryKind, ItemFlags};

impl Walker<'_, '_> {
    pub(super) fn local_type(&mut self, key: Pos) -> Frame {
        let view = self.view;
        let class = view.class_specifier(key);
        let frame = self.new_frame(Capture::None, Vec::new(), true);
        if let Some(name) = class.name {
            self.declare(view.text(name), Meaning::Type, false);
        }
        if let (Some(name), Some(open)) = (class.name, class.open.filter(|_| view.text(key) != sym::ENUM)) {
            self.host_members(view.text(name), open);
        }
        // This walk only notes what the class mentions.
        let first_use = frame.first_use;
        self.frames.push(frame);
        self.expression(span(key + 1, class.end));
        // It cannot evaluate a variable from outside, so a lambda around it captures none of them.
        self.uses[first_use..].iter_mut().for_each(|(_, is_evaluated)| *is_evaluated = false);
        if let Some(open) = class.open.filter(|_| view.text(key) == sym::ENUM && !class.is_scoped) {
            for enumerator in view.split(view.inside(open)) {
                self.declare(view.text(enumerator.start), Meaning::Argument, false);
            }
        } else if let Some(open) = class.open {
            self.trap_device_members(open);
        }
        self.frames.pop().expect("the frame was pushed above")
    }

    /// Wraps the device lambdas in the member functions of a local class that run only on the host.
    fn host_members(&mut self, name: Name, open: Pos) {
        let view = self.view;
        if !self.rewritten.has_space_attribute(view.inside(open))
            || self.frames.iter().any(|frame| frame.runs_on_device)
        {
            return;
        }
        let class =
            outline::skim_class(view.tokens, &view.session.names, self.rewritten.outline, open, name, Access::Public);
        let outer = (std::mem::take(&mut self.frames), self.class.replace(name), self.has_this);
        for (id, item) in class.items.iter().filter(|(_, item)| !item.flags.contains(ItemFlags::DEVICE)) {
            if let [function @ Entry { kind: EntryKind::Function, .. }] = class.items.entries_of(id)
                && self.rewritten.has_space_attribute(item.span)
            {
                self.scoped(|this| this.function(item, function, item.flags, true));
            }
        }
        (self.frames, self.class, self.has_this) = outer;
    }

    fn trap_device_members(&mut self, open: Pos) {
        let members = self.view.inside(open);
        if self.rewritten.has_space_attribute(members) {
            let is_device = |pos: &Pos| self.view.text(*pos) == sym::DEVICE;
            if self.view.attributes(members).any(|pos| is_device(&pos)) {
                self.rewritten.device_lambdas.push(members);
                self.rewritten.edits.quieten(members);
                drop_asm_statements(self.rewritten, members);
            }
        }
    }
}
