//! Leaves out the headers' declarations that no live token can name, which the host compiler would only parse.
//!
//! Liveness goes by spelling and by outermost namespace. Only what emits nothing unless it is used can go.

mod conditions;
mod emission;
mod reach;
mod registration;

use crate::edits::Edits;
use crate::rewrite::class_body_of;
use crate::view::{View, span};
use base::{FileId, HashSet, Name, sym};
use reach::{EVERYWHERE, Lookup, MEMBERS, Namespaces, Reach};
use syntax::outline::{self, Access, EntryKind, Item, ItemFlags, Outline, Span};
use syntax::{Pos, TokenKind};

/// Names that the language, the host compiler or the rewrite may use without their being written.
const ALWAYS_USED: &str =
    "initializer_list align_val_t nothrow_t destroying_delete_t main cudaTextureReadMode __cudaPushCallConfiguration";
const USED_BY_RANGE_FOR: &str = "begin end";
const USED_BY_BINDINGS: &str = "get tuple_size tuple_element value type";
const USED_BY_COMPARISON: &str =
    "strong_ordering weak_ordering partial_ordering less equal equivalent greater unordered";
const USED_BY_COROUTINES: &str = "coroutine_traits coroutine_handle promise_type get_return_object initial_suspend final_suspend \
    unhandled_exception return_void return_value yield_value await_transform await_ready await_suspend await_resume \
    get_return_object_on_allocation_failure from_address from_promise address nothrow";

/// Met as soon as a mention of one of its names reaches one of the places that go with that name.
type Condition = Vec<(Name, Reach)>;

/// A declaration that may be left out.
struct Candidate {
    span: Span,
    class: Option<(Name, Pos)>,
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
    /// One more than the index of the head of its list in [`Pruner::waiting`].
    first_waiting: u32,
    /// Where a class or an enumeration has this name.
    classes: Reach,
}

struct Pruner<'a> {
    view: View<'a>,
    outline: &'a Outline,
    edits: &'a Edits,
    namespaces: Namespaces,
    words: Vec<Word>,
    waiting: Vec<Waiting>,
    /// The candidate of each condition that is not met yet.
    conditions: Vec<Option<u32>>,
    candidates: Vec<Candidate>,
    ready: Vec<usize>,
    /// What is instantiated explicitly, with all its members.
    instantiated: HashSet<Name>,
}

pub(crate) fn live_spans(view: View, outline: &Outline, edits: &Edits, main_file: Option<FileId>) -> Vec<Span> {
    // `#pragma implementation` makes g++ emit a header's inline functions.
    let emits_all = |word: Pos| view.spell(view.tokens.tokens[word as usize].text) == "implementation";
    if view.tokens.pragmas.iter().any(|pragma| pragma.words.clone().take(2).any(emits_all)) {
        return vec![span(0, view.tokens.end)];
    }
    let mut pruner = Pruner {
        view,
        outline,
        edits,
        namespaces: Namespaces::new(view, outline),
        words: Vec::new(),
        waiting: Vec::new(),
        conditions: Vec::new(),
        candidates: Vec::new(),
        ready: Vec::new(),
        instantiated: HashSet::default(),
    };
    pruner.classify_names();
    pruner.mention_all(ALWAYS_USED);
    pruner.scan_pragmas();
    let registering = registration::leading_items(view, outline);
    for (id, item) in outline.items.iter() {
        let (root, entries) = (pruner.namespaces.root[item.namespace], outline.items.entries_of(id));
        // What is declared with a qualified name sees the qualifier's namespace.
        let is_qualified = entries.iter().any(|entry| entry.qualifier.is_some() && !conditions::is_using(entry));
        let seen_from = if is_qualified && root == reach::GLOBAL { EVERYWHERE } else { root };
        if Some(view.token(item.head).loc.file) == main_file || registering.contains(&id) {
            pruner.scan(item.span, seen_from);
        } else {
            let conditions = conditions::of_item(&pruner, item, entries);
            pruner.add(item, seen_from, &conditions);
        }
    }
    while let Some(index) = pruner.ready.pop() {
        pruner.make_live(index);
    }
    let mut dead: Vec<Span> =
        pruner.candidates.iter().filter(|candidate| candidate.missing > 0).map(|candidate| candidate.span).collect();
    dead.sort_unstable_by_key(|span| span.start);
    let mut dead = with_empty_namespaces(view, outline, dead);
    dead.push(span(view.tokens.end, view.tokens.end));
    let mut start = 0;
    dead.into_iter()
        .map(|gap| span(std::mem::replace(&mut start, gap.end), gap.start))
        .filter(|live| live.start < live.end)
        .collect()
}

/// Joins the dead spans that touch, and widens them over each namespace that is reopened only to hold them.
fn with_empty_namespaces(view: View, outline: &Outline, dead: Vec<Span>) -> Vec<Span> {
    let first_braces: HashSet<Pos> = outline.namespaces.values().map(|namespace| namespace.head.end).collect();
    let head_of = |open: Pos| {
        let start = (0..open)
            .rev()
            .take_while(|&pos| !matches!(view.text(pos), sym::SEMI | sym::L_BRACE | sym::R_BRACE))
            .last()?;
        let is_namespace = view.text(start + Pos::from(view.text(start) == sym::INLINE)) == sym::NAMESPACE;
        (is_namespace && !first_braces.contains(&open)).then_some(start)
    };
    let mut joined: Vec<Span> = Vec::new();
    for mut gap in dead {
        loop {
            if let Some(earlier) = joined.pop_if(|earlier| earlier.end == gap.start) {
                gap.start = earlier.start;
            } else if view.text(gap.end) == sym::R_BRACE
                && view.partner(gap.end) + 1 == gap.start
                && let Some(start) = head_of(gap.start - 1)
            {
                gap = span(start, gap.end + 1);
            } else {
                break;
            }
        }
        joined.push(gap);
    }
    joined
}

impl Pruner<'_> {
    fn word(&self, name: Name) -> Word {
        self.words.get(name.index()).copied().unwrap_or_default()
    }

    #[inline]
    fn word_mut(&mut self, name: Name) -> &mut Word {
        if self.words.len() <= name.index() {
            self.words.resize((name.index() + 1).next_power_of_two(), Word::default());
        }
        &mut self.words[name.index()]
    }

    fn classify_names(&mut self) {
        for entry in self.outline.items.entries() {
            match entry.kind {
                EntryKind::Class | EntryKind::Enum | EntryKind::ElaboratedClass => {
                    self.word_mut(entry.name).classes |= self.namespaces.root[self.outline.items[entry.item].namespace]
                }
                EntryKind::Instantiation
                    if entry.key.is_some() && !self.outline.items[entry.item].flags.contains(ItemFlags::EXTERN) =>
                {
                    self.instantiated.insert(entry.name);
                }
                _ => {}
            }
        }
    }

    fn scan_pragmas(&mut self) {
        let tokens = &self.view.tokens.tokens;
        for pragma in &self.view.tokens.pragmas {
            if matches!(
                self.view.spell(tokens[pragma.words.start as usize].text),
                "omp" | "acc" | "weak" | "redefine_extname"
            ) {
                pragma.words.clone().for_each(|pos| self.mention(tokens[pos as usize].text, EVERYWHERE));
            }
        }
    }

    fn mention_all(&mut self, names: &str) {
        names.split_whitespace().for_each(|name| self.mention(self.view.session.names.intern(name), EVERYWHERE));
    }

    #[inline]
    fn mention(&mut self, name: Name, reach: Reach) {
        let word = self.word_mut(name);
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

    fn scan(&mut self, tokens: Span, root: Reach) {
        let mut lookup = self.namespaces.lookup_in(root);
        for pos in tokens.range() {
            let token = self.view.token(pos);
            match token.kind {
                _ if self.edits.is_deleted(pos) => {}
                TokenKind::Identifier => {
                    let reach = self.namespaces.reach(self.view, pos, &mut lookup);
                    self.mention(token.text, reach);
                }
                TokenKind::Keyword => self.scan_keyword(pos, &mut lookup),
                TokenKind::Punctuator if token.text == sym::SPACESHIP => self.mention_all(USED_BY_COMPARISON),
                TokenKind::String if self.view.before(pos) == sym::OPERATOR && self.view.is_identifier(pos + 1) => {
                    self.mention_literal_operator(self.view.spelling(pos + 1))
                }
                TokenKind::Number | TokenKind::String | TokenKind::Character if self.word(token.text).reached == 0 => {
                    self.mention_suffix(token.text)
                }
                _ => {}
            }
        }
    }

    #[inline]
    fn scan_keyword(&mut self, pos: Pos, lookup: &mut Lookup) {
        let view = self.view;
        match view.text(pos) {
            sym::NAMESPACE => lookup.open_all(),
            sym::FOR if view.text(pos + 1) == sym::L_PAREN && view.find(view.inside(pos + 1), sym::COLON).is_some() => {
                self.mention_all(USED_BY_RANGE_FOR)
            }
            sym::AUTO if view.text(view.declarator(pos + 1).pos) == sym::L_BRACKET => {
                self.mention_all(USED_BY_BINDINGS)
            }
            sym::CO_AWAIT | sym::CO_RETURN | sym::CO_YIELD => self.mention_all(USED_BY_COROUTINES),
            sym::TYPEID | sym::DYNAMIC_CAST => self.mention_all("type_info"),
            _ => {}
        }
    }

    /// A literal may call a literal operator.
    fn mention_suffix(&mut self, literal: Name) {
        self.word_mut(literal).reached = EVERYWHERE;
        let text = self.view.spell(literal);
        let suffix = if text.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            &text[text.find('_').unwrap_or(text.trim_end_matches(char::is_alphabetic).len())..]
        } else {
            text.rsplit(['"', '\'']).next().unwrap_or_default()
        };
        if !suffix.is_empty() {
            self.mention_literal_operator(suffix);
        }
    }

    fn mention_literal_operator(&mut self, suffix: &str) {
        self.mention(self.view.session.names.intern(&format!("operator\"\"{suffix}")), EVERYWHERE);
    }

    fn add(&mut self, item: &Item, root: Reach, conditions: &[Condition]) {
        let candidate = self.candidates.len();
        let mut missing = 0;
        for names in conditions {
            if names.iter().any(|&(name, reach)| self.word(name).reached & reach != 0) {
                continue;
            }
            missing += 1;
            for &(name, reach) in names {
                let link = self.waiting.len() as u32 + 1;
                let next = std::mem::replace(&mut self.word_mut(name).first_waiting, link);
                self.waiting.push(Waiting { condition: self.conditions.len() as u32, reach, next });
            }
            self.conditions.push(Some(candidate as u32));
        }
        self.candidates.push(Candidate { span: item.span, class: class_body_of(self.view, item), root, missing });
        self.ready.extend((missing == 0).then_some(candidate));
    }

    fn make_live(&mut self, index: usize) {
        let Candidate { span: whole, class, root, .. } = self.candidates[index];
        let Some((name, open)) = class.filter(|&(name, _)| !self.instantiated.contains(&name)) else {
            return self.scan(whole, root);
        };
        let view = self.view;
        let class = outline::skim_class(view.tokens, &view.session.names, self.outline, open, name, Access::Public);
        self.scan(span(whole.start, open), root);
        self.scan(span(view.after(open), whole.end), root);
        for (id, item) in class.items.iter() {
            match class.items.entries_of(id) {
                [member]
                    if !conditions::is_called_unspoken(member.name)
                        && emission::is_optional_member(view, item, member) =>
                {
                    self.add(item, root, &[vec![(member.name, MEMBERS)]]);
                }
                _ => self.add(item, root, &[]),
            }
        }
    }
}
