//! Leaves out the headers' declarations that no live token mentions, which the host compiler would only parse.
//!
//! Liveness goes by spelling, with no regard to scope. Only what emits nothing unless it is used can go.

use crate::edits::Edits;
use crate::rewrite::class_body_of;
use crate::view::{View, span};
use base::{FileId, HashSet, Name, sym};
use syntax::outline::{self, Access, Entry, EntryKind, Item, ItemFlags, ItemKind, Outline, Span};
use syntax::{Pos, TokenKind};

/// Names that the language, the host compiler or the rewrite uses without their being written.
const UNSPOKEN: &str = "begin end get tuple_size tuple_element value type initializer_list type_info align_val_t nothrow_t \
    destroying_delete_t strong_ordering weak_ordering partial_ordering less equal equivalent greater unordered \
    source_location __impl coroutine_traits coroutine_handle promise_type get_return_object initial_suspend final_suspend \
    unhandled_exception return_void return_value yield_value await_transform await_ready await_suspend await_resume \
    get_return_object_on_allocation_failure from_address from_promise address nothrow data size main cudaTextureReadMode \
    __cudaPushCallConfiguration";
const EMITTING_ATTRIBUTES: &[&str] =
    &["used", "constructor", "destructor", "alias", "ifunc", "retain", "weakref", "init_priority"];

/// A declaration that may be left out.
struct Candidate {
    span: Span,
    class: Option<(Name, Pos)>,
    /// How many of its conditions are not met yet.
    missing: u32,
}

/// Met as soon as one of its names is live.
struct Condition {
    candidate: usize,
    is_met: bool,
}

#[derive(Clone, Copy, Default)]
struct Word {
    is_live: bool,
    is_class: bool,
    /// Something other than a class or an enumeration has this name too.
    is_ambiguous: bool,
    /// One more than the index of its latest entry in [`Pruner::waiting`].
    last_waiting: u32,
}

struct Pruner<'a> {
    view: View<'a>,
    outline: &'a Outline,
    edits: &'a Edits,
    words: Vec<Word>,
    /// Linked lists of conditions, one for each name.
    waiting: Vec<(usize, u32)>,
    conditions: Vec<Condition>,
    candidates: Vec<Candidate>,
    ready: Vec<usize>,
    instantiated: HashSet<Name>,
}

pub(crate) fn live_spans(view: View, outline: &Outline, edits: &Edits, main_file: Option<FileId>) -> Vec<Span> {
    let mut pruner = Pruner {
        view,
        outline,
        edits,
        words: Vec::new(),
        waiting: Vec::new(),
        conditions: Vec::new(),
        candidates: Vec::new(),
        ready: Vec::new(),
        instantiated: HashSet::default(),
    };
    pruner.classify_names();
    UNSPOKEN.split_whitespace().for_each(|name| pruner.mention(view.session.names.intern(name)));
    for pragma in &view.tokens.pragmas {
        if matches!(
            view.spell(view.tokens.tokens[pragma.words.start as usize].text),
            "omp" | "acc" | "weak" | "redefine_extname"
        ) {
            pragma.words.clone().for_each(|pos| pruner.mention(view.tokens.tokens[pos as usize].text));
        }
    }
    let mut scanned = 0;
    for (id, item) in outline.items.iter() {
        pruner.scan(span(scanned, item.span.start));
        scanned = item.span.end;
        if Some(view.token(item.head).loc.file) == main_file {
            pruner.scan(item.span);
        } else {
            pruner.add_item(item, outline.items.entries_of(id));
        }
    }
    while let Some(index) = pruner.ready.pop() {
        pruner.make_live(index);
    }
    let mut dead: Vec<Span> =
        pruner.candidates.iter().filter(|candidate| candidate.missing > 0).map(|candidate| candidate.span).collect();
    dead.sort_unstable_by_key(|span| span.start);
    dead.push(span(view.tokens.end, view.tokens.end));
    let mut start = 0;
    dead.into_iter()
        .map(|gap| span(std::mem::replace(&mut start, gap.end), gap.start))
        .filter(|live| live.start < live.end)
        .collect()
}

fn is_called_unspoken(name: Name) -> bool {
    sym::is_operator_function(name) || matches!(name, sym::CONSTRUCTOR | sym::DESTRUCTOR | sym::CONVERSION)
}

impl Pruner<'_> {
    #[inline]
    fn word(&mut self, name: Name) -> &mut Word {
        if self.words.len() <= name.index() {
            self.words.resize((name.index() + 1).next_power_of_two(), Word::default());
        }
        &mut self.words[name.index()]
    }

    fn classify_names(&mut self) {
        for entry in self.outline.items.entries() {
            match entry.kind {
                EntryKind::Class | EntryKind::Enum | EntryKind::ElaboratedClass => {
                    self.word(entry.name).is_class = true
                }
                EntryKind::Alias | EntryKind::Variable | EntryKind::Enumerator => {
                    self.word(entry.name).is_ambiguous = true
                }
                EntryKind::Instantiation if !self.outline.items[entry.item].flags.contains(ItemFlags::EXTERN) => {
                    self.instantiated.insert(entry.name);
                }
                _ => {}
            }
        }
    }

    #[inline]
    fn mention(&mut self, name: Name) {
        let word = self.word(name);
        if !std::mem::replace(&mut word.is_live, true) {
            let last = word.last_waiting;
            self.wake(last);
        }
    }

    fn wake(&mut self, mut link: u32) {
        while link != 0 {
            let (index, earlier) = self.waiting[link as usize - 1];
            let condition = &mut self.conditions[index];
            if !std::mem::replace(&mut condition.is_met, true) {
                self.candidates[condition.candidate].missing -= 1;
                if self.candidates[condition.candidate].missing == 0 {
                    self.ready.push(condition.candidate);
                }
            }
            link = earlier;
        }
    }

    fn scan(&mut self, tokens: Span) {
        for pos in tokens.range() {
            let token = self.view.token(pos);
            match token.kind {
                TokenKind::Identifier if !self.edits.is_deleted(pos) => self.mention(token.text),
                TokenKind::Number | TokenKind::String | TokenKind::Character if !self.word(token.text).is_live => {
                    self.mention_suffix(token.text)
                }
                _ => {}
            }
        }
    }

    /// A literal may call a literal operator.
    fn mention_suffix(&mut self, literal: Name) {
        self.word(literal).is_live = true;
        let text = self.view.spell(literal);
        let start = match text.find('_').filter(|_| !text.contains(['"', '\''])) {
            Some(start) => start,
            None => {
                text.rfind(|character: char| !character.is_alphabetic() && character != '_').map_or(0, |last| last + 1)
            }
        };
        let quoted_suffix = text
            .rsplit_once(['"', '\''])
            .map(|(_, suffix)| suffix)
            .filter(|_| !text.starts_with(|first: char| first.is_ascii_digit()));
        if let Some(suffix) = quoted_suffix.or(text.get(start..)).filter(|suffix| !suffix.is_empty()) {
            self.mention(self.view.session.names.intern(&format!("operator\"\"{suffix}")));
        }
    }

    /// The candidate is live once, for each of `conditions`, one of its names is.
    fn add(&mut self, item: &Item, conditions: &[&[Name]]) {
        let candidate = self.candidates.len();
        let mut missing = 0;
        for &names in conditions {
            if names.iter().any(|&name| self.word(name).is_live) {
                continue;
            }
            missing += 1;
            self.conditions.push(Condition { candidate, is_met: false });
            for &name in names {
                let link = self.waiting.len() as u32 + 1;
                let earlier = std::mem::replace(&mut self.word(name).last_waiting, link);
                self.waiting.push((self.conditions.len() - 1, earlier));
            }
        }
        self.candidates.push(Candidate { span: item.span, class: class_body_of(self.view, item), missing });
        if missing == 0 {
            self.ready.push(candidate);
        }
    }

    fn add_item(&mut self, item: &Item, entries: &[Entry]) {
        let Some(first) = entries.first().filter(|_| item.kind == ItemKind::Declaration && !self.emits(item, entries))
        else {
            let is_library_check = item.kind == ItemKind::StaticAssert && self.view.is_system(item.head);
            return self.add(item, if is_library_check { &[&[]] } else { &[] });
        };
        let names: Vec<Name> = entries.iter().map(|entry| entry.name).collect();
        let class = first
            .qualifier
            .filter(|&name| self.word(name).is_class && !matches!(first.kind, EntryKind::Using | EntryKind::UsingType));
        let mut conditions: Vec<Vec<Name>> = Vec::new();
        if let Some(class) = class {
            conditions.push(vec![class]);
            if first.kind != EntryKind::Class && first.kind != EntryKind::Enum && !is_called_unspoken(first.name) {
                conditions.extend(self.instantiated.is_empty().then_some(names));
            }
        } else if !is_called_unspoken(first.name) {
            conditions.push(names);
        } else if first.qualifier.is_none() {
            conditions.extend(self.operand_conditions(item, first));
        }
        if matches!(first.kind, EntryKind::ClassSpecialization | EntryKind::VariableSpecialization)
            && self.view.text(first.pos + 1) == sym::LT
        {
            conditions.extend(self.argument_conditions(item, first));
        }
        self.add(item, &conditions.iter().map(Vec::as_slice).collect::<Vec<_>>());
    }

    /// The class that a type written as `type_id` is a specialisation of, or a pointer or reference to.
    fn class_named(&mut self, item: &Item, type_id: Span) -> Option<Pos> {
        let view = self.view;
        let start = type_id.range().find(|&pos| !matches!(view.text(pos), sym::CONST | sym::VOLATILE))?;
        let end = view.after_path(start)?;
        let name = view.find(span(start, end), sym::LT).unwrap_or(end) - 1;
        let is_last = name + 1 == end || view.after_angles(name + 1) == Some(end);
        let is_parameter = (item.span.start..item.head).any(|pos| view.text(pos) == view.text(name));
        let is_member = view.before(name) == sym::COLON_COLON
            && view.is_identifier(name - 2)
            && self.outline.has_type(view.text(name - 2));
        let word = *self.word(view.text(name));
        let is_dependent = name > start
            && (item.span.start..item.head).any(|pos| view.is_identifier(pos) && view.text(pos) == view.text(start));
        let is_expression = matches!(view.text(end), sym::L_PAREN | sym::L_BRACE | sym::COLON_COLON);
        (is_last
            && word.is_class
            && !word.is_ambiguous
            && !is_parameter
            && !is_member
            && !is_dependent
            && !is_expression)
            .then_some(name)
    }

    /// A specialisation can only match if the classes among its arguments exist.
    fn argument_conditions(&mut self, item: &Item, entry: &Entry) -> Vec<Vec<Name>> {
        let view = self.view;
        let Some(end) = view.after_angles(entry.pos + 1) else { return Vec::new() };
        let arguments = view.split(span(entry.pos + 2, end - 1));
        arguments.into_iter().filter_map(|argument| Some(vec![view.text(self.class_named(item, argument)?)])).collect()
    }

    /// An operator template can only be called if the class templates that it deduces from exist.
    fn operand_conditions(&mut self, item: &Item, operator: &Entry) -> Vec<Vec<Name>> {
        let view = self.view;
        let Some(open) = operator.open.filter(|_| !(sym::OP_NEW..=sym::OP_DELETE_ARRAY).contains(&operator.name))
        else {
            return Vec::new();
        };
        let is_parameter =
            |text: Name| (item.span.start..item.head).any(|pos| view.is_identifier(pos) && view.text(pos) == text);
        let (mut deduced, mut any, mut is_open_ended) = (Vec::new(), Vec::new(), false);
        for parameter in view.parameters(open) {
            match self.class_named(item, parameter.span) {
                Some(name)
                    if view.text(name + 1) == sym::LT
                        && is_parameter(view.text(name + 2))
                        && view.text(name + 3) != sym::COLON_COLON =>
                {
                    deduced.push(vec![view.text(name)]);
                }
                Some(name) => any.push(view.text(name)),
                None => {
                    is_open_ended |= (parameter.span.start..parameter.declarator.pos).any(|pos| view.is_identifier(pos))
                }
            }
        }
        deduced.extend((deduced.is_empty() && !is_open_ended && !any.is_empty()).then_some(any));
        deduced
    }

    /// Whether the item may add to the object even if nothing names it.
    fn emits(&self, item: &Item, entries: &[Entry]) -> bool {
        let (view, flags) = (self.view, item.flags);
        if flags.contains(ItemFlags::INSTANTIATION) {
            return !flags.contains(ItemFlags::EXTERN);
        }
        if flags.contains(ItemFlags::TEMPLATE) {
            return false;
        }
        let is_discardable =
            flags.intersects(ItemFlags::INLINE | ItemFlags::STATIC | ItemFlags::CONSTEXPR | ItemFlags::DELETED);
        let is_shadow =
            flags.intersects(ItemFlags::DEVICE | ItemFlags::CONSTANT) && !flags.contains(ItemFlags::MANAGED);
        let defines = entries.iter().any(|entry| match entry.kind {
            EntryKind::Function | EntryKind::FunctionSpecialization => entry.is_definition && !is_discardable,
            EntryKind::Variable | EntryKind::VariableSpecialization | EntryKind::AnonymousMember => {
                let is_static_shadow = is_shadow && flags.contains(ItemFlags::STATIC);
                entry.is_definition
                    && !is_static_shadow
                    && (!flags.contains(ItemFlags::CONSTEXPR) || entry.qualifier.is_some())
            }
            _ => false,
        });
        defines || item.span.range().any(|pos| self.forces_emission(pos, item.head)) || view.text(item.head) == sym::ASM
    }

    fn forces_emission(&self, pos: Pos, head: Pos) -> bool {
        let view = self.view;
        match view.text(pos) {
            sym::ATTRIBUTE => {
                !self.edits.is_deleted(pos) && view.has_attribute(span(pos, pos + 1), EMITTING_ATTRIBUTES)
            }
            sym::COLON_COLON if view.text(pos.wrapping_sub(2)) == sym::L_BRACKET => {
                EMITTING_ATTRIBUTES.contains(&view.spelling(pos + 1).trim_matches('_'))
            }
            // A static data member that is `inline` may have a dynamic initialiser.
            sym::INLINE if pos > head + 1 && (view.before(pos) == sym::STATIC || view.text(pos + 1) == sym::STATIC) => {
                let start = pos - Pos::from(view.before(pos) == sym::STATIC);
                let name = view.after_specifiers(start).map(|end| view.declarator(end).pos);
                let is_constexpr = view.before(start) == sym::CONSTEXPR || view.text(start + 2) == sym::CONSTEXPR;
                !is_constexpr
                    && name.is_some_and(|name| view.is_identifier(name) && view.text(name + 1) != sym::L_PAREN)
            }
            _ => false,
        }
    }

    fn make_live(&mut self, index: usize) {
        let Candidate { span: whole, class, .. } = self.candidates[index];
        let Some((name, open)) = class.filter(|&(name, _)| !self.instantiated.contains(&name)) else {
            return self.scan(whole);
        };
        let view = self.view;
        let class = outline::skim_class(view.tokens, &view.session.names, self.outline, open, name, Access::Public);
        let mut scanned = whole.start;
        for (id, item) in class.items.iter() {
            self.scan(span(scanned, item.span.start));
            scanned = item.span.end;
            match class.items.entries_of(id) {
                [member] if self.is_optional_member(item, member) => self.add(item, &[&[member.name]]),
                _ => self.add(item, &[]),
            }
        }
        self.scan(span(scanned, whole.end));
    }

    /// A virtual function stays, and so mentions the name of its overriders.
    fn is_optional_member(&self, item: &Item, member: &Entry) -> bool {
        let may_go = match member.kind {
            EntryKind::Function => {
                (item.body.is_some() || member.is_template || !item.flags.contains(ItemFlags::FRIEND))
                    && !is_called_unspoken(member.name)
            }
            EntryKind::Alias => true,
            EntryKind::Variable => item.flags.contains(ItemFlags::CONSTEXPR),
            _ => false,
        };
        let forced = || span(item.head, member.pos).range().any(|pos| self.forces_emission(pos, item.span.end));
        may_go && item.kind == ItemKind::Declaration && !item.flags.contains(ItemFlags::VIRTUAL) && !forced()
    }
}
