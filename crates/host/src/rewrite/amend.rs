//! Changes that are made only where the host compiler has refused what nvcc accepts, since they lose something or take time.

use super::Rewritten;
use base::{HashMap, HashSet, Name, sym};
use sema::survey::{self, Question};
use std::path::{Path, PathBuf};
use syntax::Pos;
use syntax::outline::{self, Access, ClassOutline, Entry, EntryKind, Item};
use target::HostCompilerFamily;

#[derive(Clone, Debug, Default)]
pub struct Amendments {
    /// The braces of device bodies that the host compiler cannot compile. It does without their results.
    pub(super) refused_bodies: HashSet<Pos>,
    /// The braces of lambdas that have to capture the constants which their constant expressions use.
    pub(super) needs_constants: HashSet<Pos>,
    /// What has to come before a name for the host compiler to accept it.
    pub(super) qualifiers: Vec<(Pos, String)>,
}

impl Rewritten<'_> {
    /// The amendments so far, with any for errors on these lines. `None` if there is none to add.
    pub fn amended(&mut self, places: &[(PathBuf, u32)]) -> Option<Amendments> {
        let (view, known) = (self.view, &self.options.amendments);
        let mut amended = known.clone();
        for (path, line) in places.iter().collect::<HashSet<_>>() {
            let refused = self.kept_bodies.iter().filter(|&&body| view.spans_line(body, path, *line));
            let lacking = self.spared_bodies.iter().filter(|&&body| view.spans_line(body, path, *line));
            amended
                .refused_bodies
                .extend(refused.filter(|body| !self.spared_bodies.contains(body)).map(|body| body.start));
            amended.needs_constants.extend(lacking.map(|body| body.start));
            let items = self.outline.items.iter().filter(|_| self.options.family == HostCompilerFamily::Gcc);
            for (_, item) in items {
                self.qualify(item, (path, *line), &mut amended.qualifiers);
            }
            let specializes = |entry: &&Entry| {
                matches!(
                    entry.kind,
                    EntryKind::ClassSpecialization | EntryKind::VariableSpecialization | EntryKind::Instantiation
                ) && entry.qualifier.is_none()
                    && view.is_on_line(entry.pos, path, *line)
            };
            for entry in self.outline.items.entries().iter().filter(specializes) {
                let qualifier = survey::specialization_qualifier(&mut self.tu, entry);
                amended.qualifiers.extend(qualifier.map(|text| (entry.pos, text)));
            }
        }
        amended.qualifiers.sort();
        amended.qualifiers.dedup();
        let count = |all: &Amendments| all.refused_bodies.len() + all.needs_constants.len() + all.qualifiers.len();
        (count(&amended) > count(known)).then_some(amended)
    }

    /// Qualifies the earlier uses of what the members on a line are called, if `item` defines their class.
    fn qualify(&mut self, item: &Item, (path, line): (&Path, u32), qualifiers: &mut Vec<(Pos, String)>) {
        let view = self.view;
        let Some(body) = item.class.filter(|_| view.spans_line(item.span, path, line)) else { return };
        let class =
            outline::skim_class(view.tokens, &view.session.names, self.outline, body.open, body.name, Access::Public);
        class.items.iter().for_each(|(_, member)| self.qualify(member, (path, line), qualifiers));
        let declared = class.items.entries().iter().filter(|entry| view.is_on_line(entry.pos, path, line));
        qualifiers.extend(self.earlier_uses(&class, declared));
    }

    /// The qualifiers for what a class calls by the names of these members before it declares them.
    pub(super) fn earlier_uses<'e>(
        &mut self,
        class: &ClassOutline,
        members: impl Iterator<Item = &'e Entry>,
    ) -> Vec<(Pos, String)> {
        let view = self.view;
        let is_first = |entry: &&Entry| class.names.get(entry.name).first().is_some_and(|first| first.pos == entry.pos);
        let members: HashMap<Name, &Entry> = members.filter(is_first).map(|entry| (entry.name, entry)).collect();
        let is_earlier = |&pos: &Pos| {
            members.get(&view.text(pos)).is_some_and(|member| {
                let end = if member.kind == EntryKind::Alias { class.items[member.item].span.end } else { member.pos };
                pos < end && pos != member.pos && !matches!(view.before(pos), sym::COLON_COLON | sym::DOT | sym::ARROW)
            })
        };
        let last = members.values().map(|member| member.item).max();
        let earlier = class.items.iter().take_while(|&(id, _)| Some(id) <= last);
        let heads = earlier.flat_map(|(_, item)| item.span.start..item.body.map_or(item.span.end, |body| body.start));
        let targets: Vec<Pos> = heads.filter(is_earlier).collect();
        let question =
            Question { targets: &targets, wants_qualifiers: true, is_for_device: true, ..Question::default() };
        survey::explore(&mut self.tu, question).map_or(Vec::new(), |findings| findings.qualifiers)
    }
}
