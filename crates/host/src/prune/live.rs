//! Follows mentions from what has to stay to all that it may use.

use super::classes::{self, Classes};
use super::conditions::Condition;
use super::emission;
use super::mentions::Mentions;
use super::pragmas::Pragmas;
use super::reach::{FUNCTIONS, MEMBERS, Reach};
use crate::view::span;
use base::{HashSet, Name};
use syntax::Pos;
use syntax::outline::{Entry, EntryKind, Item, ItemFlags, Span};

/// A declaration that may be left out.
struct Candidate {
    span: Span,
    /// The class that it defines, if that can do without some members.
    class: Option<Entry>,
    /// The name of the function that it declares.
    function: Option<Pos>,
    /// Its outermost namespace.
    root: Reach,
    /// How many of its conditions are not met yet.
    missing: u32,
}

/// One name of a condition, in the list of those that wait for that name.
#[derive(Clone, Copy)]
struct Waiting {
    condition: u32,
    reach: Reach,
    /// One more than the index of the list's next element.
    next: u32,
}

#[derive(Clone, Copy, Default)]
struct Word {
    reached: Reach,
    /// One more than the index of the head of its list in [`Liveness::waiting`].
    first_waiting: u32,
}

/// The classes that keep all their members.
pub(super) struct WholeClasses<'a> {
    /// What is instantiated explicitly.
    pub named: &'a HashSet<Name>,
    pub templates: bool,
}

pub(super) struct Liveness<'a> {
    classes: Classes<'a>,
    mentions: &'a Mentions<'a>,
    pragmas: &'a Pragmas,
    whole: WholeClasses<'a>,
    words: Vec<Word>,
    waiting: Vec<Waiting>,
    /// The candidate of each condition that is not met yet.
    conditions: Vec<Option<u32>>,
    candidates: Vec<Candidate>,
    ready: Vec<usize>,
}

impl<'a> Liveness<'a> {
    pub fn new(
        classes: Classes<'a>,
        mentions: &'a Mentions<'a>,
        pragmas: &'a Pragmas,
        whole: WholeClasses<'a>,
    ) -> Self {
        let (words, waiting, conditions, candidates, ready) = Default::default();
        Liveness { classes, mentions, pragmas, whole, words, waiting, conditions, candidates, ready }
    }

    #[inline]
    fn word(&mut self, name: Name) -> &mut Word {
        if self.words.len() <= name.index() {
            self.words.resize((name.index() + 1).next_power_of_two(), Word::default());
        }
        &mut self.words[name.index()]
    }

    #[inline]
    pub fn mention(&mut self, name: Name, reach: Reach) {
        let word = self.word(name);
        if reach & !word.reached != 0 {
            word.reached |= reach;
            let first = word.first_waiting;
            self.wake(first, reach);
        }
    }

    fn wake(&mut self, mut link: u32, reach: Reach) {
        while link != 0 {
            let waiting = self.waiting[link as usize - 1];
            if let Some(candidate) = self.conditions[waiting.condition as usize].take_if(|_| waiting.reach & reach != 0)
            {
                let missing = &mut self.candidates[candidate as usize].missing;
                *missing -= 1;
                self.ready.extend((*missing == 0).then_some(candidate as usize));
            }
            link = waiting.next;
        }
    }

    /// All of `tokens` stay.
    pub fn keep(&mut self, tokens: Span, root: Reach) {
        self.keep_declaration(tokens, root, None);
    }

    /// A function's own name looks like a call, but has nothing to do with those of other namespaces.
    fn keep_declaration(&mut self, tokens: Span, root: Reach, function: Option<Pos>) {
        let mentions = self.mentions;
        mentions.each(tokens, root, |name, reach, pos| {
            self.mention(name, if Some(pos) == function { reach & !FUNCTIONS } else { reach })
        });
    }

    /// The item stays once all of `conditions` are met.
    pub fn add(&mut self, item: &Item, entries: &[Entry], root: Reach, conditions: &[Condition]) {
        let candidate = self.candidates.len();
        let mut missing = 0;
        for names in conditions {
            if names.iter().any(|&(name, reach)| self.word(name).reached & reach != 0) {
                continue;
            }
            missing += 1;
            for &(name, reach) in names {
                let link = self.waiting.len() as u32 + 1;
                let next = std::mem::replace(&mut self.word(name).first_waiting, link);
                self.waiting.push(Waiting { condition: self.conditions.len() as u32, reach, next });
            }
            self.conditions.push(Some(candidate as u32));
        }
        let class = entries.iter().find(|entry| self.may_lose_members(item, entry)).copied();
        let is_function =
            |entry: &&Entry| entry.kind == EntryKind::Function && self.classes.view.is_identifier(entry.pos);
        let function = entries.iter().find(is_function).map(|entry| entry.pos);
        self.candidates.push(Candidate { span: item.span, class, function, root, missing });
        self.ready.extend((missing == 0).then_some(candidate));
    }

    fn may_lose_members(&self, item: &Item, class: &Entry) -> bool {
        let is_nested_in_whole = class.qualifier.is_some() && !self.whole.named.is_empty();
        matches!(class.kind, EntryKind::Class | EntryKind::ClassSpecialization)
            && class
                .open
                .is_some_and(|open| !emission::has_emitting_attribute(self.classes.view, span(item.head, open)))
            && !(self.whole.named.contains(&class.name) || is_nested_in_whole)
            && !(self.whole.templates && item.flags.contains(ItemFlags::TEMPLATE))
    }

    /// What nothing can use, in no order.
    pub fn finish(mut self) -> Vec<Span> {
        while let Some(index) = self.ready.pop() {
            self.make_live(index);
        }
        self.candidates.iter().filter(|candidate| candidate.missing > 0).map(|candidate| candidate.span).collect()
    }

    fn make_live(&mut self, index: usize) {
        let Classes { view, outline, .. } = self.classes;
        let Candidate { span: whole, class, function, root, .. } = self.candidates[index];
        let Some((open, class)) = class.and_then(|class| class.open.zip(classes::body(view, outline, &class))) else {
            return self.keep_declaration(whole, root, function);
        };
        self.keep(span(whole.start, open), root);
        self.keep(span(view.after(open), whole.end), root);
        for (id, item) in class.items.iter() {
            match class.items.entries_of(id) {
                entries @ [member]
                    if emission::is_optional_member(view, item, member) && !self.pragmas.need(item.span) =>
                {
                    self.add(item, entries, root, &[vec![(member.name, MEMBERS)]]);
                }
                entries => self.add(item, entries, root, &[]),
            }
        }
    }
}
