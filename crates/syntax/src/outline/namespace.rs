//! Skimming a translation unit's namespaces.

use super::cursor::Skimmer;
use super::{Entry, EntryKind, Item, ItemFlags, ItemId, ItemKind, Namespace, NamespaceId, Outline, Role, Span};
use crate::preprocess::Milestone;
use crate::{Pos, TokenKind, Tokens};
use base::{HashMap, Name, Names, sym};

/// The inside of a namespace's or a linkage specification's braces.
#[derive(Clone, Copy)]
struct Block {
    namespace: NamespaceId,
    close: Pos,
    linkage: ItemFlags,
}

struct Builder<'a> {
    tokens: &'a Tokens,
    names: &'a Names,
    outline: Outline,
}

/// Outlines of the headers that earlier units of a session began with.
#[derive(Default)]
pub struct KeptOutlines {
    by_milestone: HashMap<Vec<u64>, Outline>,
    bytes: usize,
}

impl KeptOutlines {
    /// Roughly what has been allocated for it.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Like [`skim`]. An outline is kept when its headers come a second time, so that a single unit pays nothing.
    pub fn skim(&mut self, tokens: &Tokens, names: &Names, milestones: &[Milestone]) -> Outline {
        // A handler would belong to the function before it.
        let usable = || milestones.iter().filter(|it| tokens.tokens[it.pos as usize].text != sym::CATCH).rev();
        let known = usable().find_map(|it| Some((it.pos, self.by_milestone.get(&it.key)?.clone())));
        let (start, outline) = known.unwrap_or_else(|| (0, empty_outline()));
        let wanted = usable().find(|it| it.is_known && it.pos > start);
        skim_from(tokens, names, outline, start, |pos, outline| {
            let Some(wanted) = wanted.filter(|it| it.pos == pos) else { return };
            let is_open = |item: &Item| {
                item.span.end == pos && item.body.is_none() && tokens.tokens[pos as usize - 1].text != sym::SEMI
            };
            if !outline.items.iter().next_back().is_some_and(|(_, last)| is_open(last)) {
                self.bytes += outline.items.len() * size_of::<Item>() + 3 * size_of_val(outline.items.entries());
                self.by_milestone.insert(wanted.key.clone(), outline.clone());
            }
        })
    }
}

pub fn skim(tokens: &Tokens, names: &Names) -> Outline {
    skim_from(tokens, names, empty_outline(), 0, |_, _| {})
}

fn empty_outline() -> Outline {
    Outline {
        namespaces: vec![new_namespace(sym::EMPTY, None, false, Span::default())].into(),
        items: Default::default(),
        qualified: Default::default(),
        static_asserts: Vec::new(),
        roles: Default::default(),
        classes: Default::default(),
    }
}

/// `between` is called at each place between two declarations of the global namespace.
fn skim_from(
    tokens: &Tokens,
    names: &Names,
    outline: Outline,
    mut pos: Pos,
    mut between: impl FnMut(Pos, &Outline),
) -> Outline {
    let mut builder = Builder { tokens, names, outline };
    let mut blocks = vec![Block { namespace: Outline::GLOBAL, close: tokens.end, linkage: ItemFlags::empty() }];
    while let Some(&block) = blocks.last() {
        if blocks.len() == 1 {
            between(pos, &builder.outline);
        }
        if pos >= block.close {
            pos = block.close + 1;
            blocks.pop();
        } else if tokens.tokens[pos as usize].text == sym::SEMI {
            pos += 1;
        } else if let Some(inner) = builder.block(pos, block) {
            pos = tokens.partners[inner.close as usize] + 1;
            blocks.push(inner);
        } else {
            pos = builder.item(pos, block);
        }
    }
    builder.outline
}

fn new_namespace(name: Name, parent: Option<NamespaceId>, is_inline: bool, head: Span) -> Namespace {
    Namespace {
        name,
        parent,
        is_inline,
        head,
        children: Default::default(),
        inline_children: Vec::new(),
        names: Default::default(),
        using_directives: Vec::new(),
        using_enums: Vec::new(),
    }
}

impl Builder<'_> {
    fn skimmer(&mut self, pos: Pos, block: Block) -> Skimmer<'_> {
        Skimmer {
            tokens: self.tokens,
            names: self.names,
            roles: &self.outline.roles,
            class: None,
            depth: 0,
            start: pos,
            pos,
            limit: block.close,
            item: self.outline.items.items.next_id(),
            defined: None,
            flags: block.linkage,
            entries: &mut self.outline.items.entries,
        }
    }

    /// The block that opens at `start`, if one does.
    fn block(&mut self, start: Pos, outer: Block) -> Option<Block> {
        let mut cursor = self.skimmer(start, outer);
        cursor.eat(sym::EXTENSION);
        let mut block = outer;
        if cursor.eat(sym::EXTERN) {
            cursor.is(cursor.pos, TokenKind::String).then_some(())?;
            block.linkage.set(ItemFlags::EXTERN_C, cursor.names.text(cursor.peek()) == "\"C\"");
            cursor.skip();
            if cursor.skip_if(sym::L_BRACE) {
                return Some(Block { close: cursor.pos - 1, ..block });
            }
        }
        let mut is_inline = cursor.eat(sym::INLINE);
        cursor.eat(sym::NAMESPACE).then_some(())?;
        let mut path = Vec::new();
        loop {
            cursor.attributes();
            let name = if cursor.is_identifier(cursor.pos) { cursor.peek() } else { sym::EMPTY };
            cursor.pos += Pos::from(name != sym::EMPTY);
            path.push((name, is_inline));
            if !cursor.eat(sym::COLON_COLON) {
                break;
            }
            is_inline = cursor.eat(sym::INLINE);
        }
        cursor.attributes();
        let head = Span { start, end: cursor.pos };
        block.close = cursor.skip_if(sym::L_BRACE).then(|| cursor.pos - 1)?;
        for (name, is_inline) in path {
            block.namespace = self.open_namespace(block.namespace, name, is_inline, head);
        }
        Some(block)
    }

    fn open_namespace(&mut self, parent: NamespaceId, name: Name, is_inline: bool, head: Span) -> NamespaceId {
        let namespaces = &mut self.outline.namespaces;
        // A named definition also extends a namespace of the inline namespace set [namespace.def].
        let mut search = vec![parent];
        while let Some(scope) = search.pop() {
            if let Some(&found) = namespaces[scope].children.get(&name) {
                return found;
            }
            if name != sym::EMPTY {
                search.extend(&namespaces[scope].inline_children);
            }
        }
        let id = namespaces.push(new_namespace(name, Some(parent), is_inline, head));
        namespaces[parent].children.insert(name, id);
        if is_inline {
            namespaces[parent].inline_children.push(id);
        }
        id
    }

    /// Adds the item at `pos`, and gives its end.
    fn item(&mut self, pos: Pos, block: Block) -> Pos {
        let mut item = Item { namespace: block.namespace, ..self.skimmer(pos, block).item() };
        let id = self.outline.items.items.next_id();
        let first = item.entries.0 as usize;
        if item.kind == ItemKind::Declaration && !item.flags.contains(ItemFlags::TEMPLATE) {
            self.elaborated_classes(
                id,
                Span { start: item.head, end: item.body.map_or(item.span.end, |body| body.start) },
            );
            self.outline.items.entries[first..].sort_by_key(|entry| entry.pos);
            item.entries.1 = self.outline.items.entries.len() as u32;
        }
        let outline = &mut self.outline;
        outline.items.items.push(item);
        let namespace = &mut outline.namespaces[block.namespace];
        match item.kind {
            ItemKind::StaticAssert => outline.static_asserts.push(id),
            ItemKind::UsingDirective => namespace.using_directives.push(id),
            ItemKind::UsingEnum => namespace.using_enums.push(id),
            _ => {}
        }
        for &entry in &outline.items.entries[first..] {
            outline.roles.add(entry.name, role_of(&entry));
            let is_qualified =
                entry.qualifier.is_some() && !matches!(entry.kind, EntryKind::Using | EntryKind::UsingType);
            if is_qualified { outline.qualified.add(entry) } else { namespace.names.add(entry) }
        }
        item.span.end
    }

    /// Adds the classes that `struct X` first declares in `span`, parameters and members included [basic.scope.pdecl].
    fn elaborated_classes(&mut self, item: ItemId, span: Span) {
        let own = self.outline.items.entries.iter().rev().take_while(|entry| entry.item == item);
        let mut nested: base::HashSet<Name> =
            own.filter(|entry| entry.kind == EntryKind::Class).map(|entry| entry.name).collect();
        for (words, pos) in self.tokens.tokens[span.start as usize..span.end as usize].windows(3).zip(span.start + 1..)
        {
            let name = words[1].text;
            if !matches!(words[0].text, sym::STRUCT | sym::CLASS | sym::UNION)
                || words[1].kind != TokenKind::Identifier
                || self.outline.has_type(name)
                || nested.contains(&name)
            {
                continue;
            }
            let starts_declarator = matches!(words[2].text, sym::STAR | sym::AMP | sym::CONST)
                || words[2].kind == TokenKind::Identifier && words[2].text != sym::FINAL;
            // `class T>` may be a template parameter.
            let is_argument = words[0].text != sym::CLASS && matches!(words[2].text, sym::GT | sym::SHR | sym::COMMA);
            if !starts_declarator && !is_argument {
                nested.insert(name);
                continue;
            }
            self.outline.roles.add(name, Role::TYPE);
            self.outline.items.entries.push(Entry {
                name,
                kind: EntryKind::ElaboratedClass,
                item,
                pos,
                qualifier: None,
                open: None,
                key: Some(pos - 1),
                declarator: Span { start: pos, end: pos + 1 },
                ordinal: 0,
                is_template: false,
                is_definition: false,
                is_in_doubt: false,
            });
        }
    }
}

fn role_of(entry: &Entry) -> Role {
    let role = if entry.kind.is_type() { Role::TYPE } else { Role::empty() };
    let is_template = entry.is_template && entry.qualifier.is_none();
    if is_template { role | Role::TEMPLATE } else { role }
}
