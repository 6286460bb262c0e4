//! An index of declarations by name and position, made by jumping over bracket pairs.
//!
//! Skimming analyses nothing and never fails: what it cannot read becomes an [`ItemKind::Unknown`]. Class bodies are
//! skimmed on demand, by [`skim_class`]. Entries that are in doubt wait for [`Outline::settle`].

mod angles;
mod class;
mod cursor;
mod declaration;
mod declarator;
mod doubt;
mod namespace;

pub use class::skim_class;
pub use cursor::operator_name;
pub use doubt::Declared;
pub use namespace::{KeptOutlines, skim};

use crate::Pos;
use base::{HashMap, IdVec, Name, sym};
use smallvec::SmallVec;

base::define_id! {
    /// An item of an [`Outline`] or of a [`ClassOutline`].
    pub struct ItemId;
}

base::define_id! {
    pub struct NamespaceId;
}

/// Whether the member declaration at `pos` is `Base::name;`, which C++03 has for a using-declaration.
pub fn is_access_declaration(tokens: &crate::Tokens, pos: Pos) -> bool {
    let mut rest = &tokens.tokens[pos as usize..];
    while let [outer, colons, after @ ..] = rest
        && outer.kind == crate::TokenKind::Identifier
        && colons.text == sym::COLON_COLON
    {
        rest = after;
    }
    let length = 1 + usize::from(rest.first().is_some_and(|first| first.text == sym::OPERATOR));
    rest.len() < tokens.tokens.len() - pos as usize && rest.get(length).is_some_and(|end| end.text == sym::SEMI)
}

/// The tokens from `start` up to, and without, `end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: Pos,
    pub end: Pos,
}

impl Span {
    pub fn contains(self, pos: Pos) -> bool {
        self.range().contains(&pos)
    }

    pub fn range(self) -> std::ops::Range<Pos> {
        self.start..self.end
    }
}

bitflags::bitflags! {
    /// What an item spells outside its brackets.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct ItemFlags: u32 {
        /// Has a template header with parameters.
        const TEMPLATE = 1;
        /// Has a `template<>` header.
        const SPECIALIZATION = 1 << 1;
        /// An explicit instantiation, with or without `extern`.
        const INSTANTIATION = 1 << 2;
        const EXTERN_C = 1 << 3;
        /// Has `extern`, or a linkage specification without braces.
        const EXTERN = 1 << 4;
        const STATIC = 1 << 5;
        const INLINE = 1 << 6;
        /// `constexpr` or `consteval`.
        const CONSTEXPR = 1 << 7;
        /// `const` among the specifiers.
        const CONST = 1 << 8;
        const TYPEDEF = 1 << 9;
        const FRIEND = 1 << 10;
        /// `virtual`, `override` or `final` on a function.
        const VIRTUAL = 1 << 11;
        /// Its type, or its return type, is deduced.
        const DEDUCED = 1 << 12;
        const DEFAULTED = 1 << 13;
        const DELETED = 1 << 14;
        /// Declares non-static data members, perhaps unnamed ones.
        const FIELDS = 1 << 15;
        const GLOBAL = 1 << 16;
        const DEVICE = 1 << 17;
        const HOST = 1 << 18;
        const CONSTANT = 1 << 19;
        const SHARED = 1 << 20;
        const MANAGED = 1 << 21;
        /// Marked `cudart_builtin`: the toolkit's own declaration of a function of the standard library.
        const RESTATED = 1 << 22;
    }
}

impl ItemFlags {
    /// Those that give a variable a memory space.
    pub const MEMORY_SPACES: Self = Self::DEVICE.union(Self::CONSTANT).union(Self::MANAGED).union(Self::SHARED);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    /// Anything that declares names, using-declarations and aliases included.
    Declaration,
    StaticAssert,
    UsingDirective,
    UsingEnum,
    Asm,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Access {
    Public,
    Protected,
    Private,
}

/// One declaration, with all its declarators.
#[derive(Clone, Copy, Debug)]
pub struct Item {
    pub kind: ItemKind,
    pub flags: ItemFlags,
    /// With any `extern "C"` of its own, and its `;`.
    pub span: Span,
    /// The first token after its linkage specification and template headers.
    pub head: Pos,
    /// A function definition's braces. Member initialisers come before them, and handlers after.
    pub body: Option<Span>,
    /// The class that its specifiers define.
    pub class: Option<ClassBody>,
    /// The global namespace for a class's items.
    pub namespace: NamespaceId,
    /// Public for a namespace's items.
    pub access: Access,
    entries: (u32, u32),
}

#[derive(Clone, Copy, Debug)]
pub struct ClassBody {
    /// Empty if it has none.
    pub name: Name,
    pub key: Pos,
    pub open: Pos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    /// A class definition, or `struct X;`.
    Class,
    /// `struct X` inside another declaration, where no type of that name came before.
    ElaboratedClass,
    Enum,
    /// A typedef or an alias.
    Alias,
    /// One that a typedef declares has no `open`.
    Function,
    /// A variable or static data member, or a function that a typedef declares in a class or without a CUDA attribute.
    Variable,
    /// A non-static data member, or a function declared through a typedef. An unnamed one has the empty name.
    Field,
    /// A member of an anonymous union or struct, at any depth.
    AnonymousMember,
    /// An unscoped enumerator.
    Enumerator,
    Concept,
    NamespaceAlias,
    /// A using-declaration. One that inherits constructors has the name `sym::CONSTRUCTOR`.
    Using,
    /// A using-declaration with `typename`.
    UsingType,
    DeductionGuide,
    /// Partial or explicit.
    ClassSpecialization,
    /// Partial or explicit.
    VariableSpecialization,
    FunctionSpecialization,
    /// An explicit instantiation.
    Instantiation,
}

impl EntryKind {
    pub fn is_type(self) -> bool {
        matches!(self, Self::Class | Self::ElaboratedClass | Self::Enum | Self::Alias | Self::UsingType)
    }

    /// Whether lookup finds the entry. The others only add to a template that is declared elsewhere.
    pub fn binds_name(self) -> bool {
        !matches!(
            self,
            Self::DeductionGuide
                | Self::ClassSpecialization
                | Self::VariableSpecialization
                | Self::FunctionSpecialization
                | Self::Instantiation
        )
    }
}

/// One name that an item declares.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// Operators and special members have their names in `sym`; a literal operator is `operator""suffix`.
    pub name: Name,
    pub kind: EntryKind,
    pub item: ItemId,
    /// The name's own first token, after any qualifier.
    pub pos: Pos,
    /// The last identifier of the name's qualifier: empty for `::x` and `decltype(e)::x`.
    pub qualifier: Option<Name>,
    /// A function's `(`, or the `{` of the class or enumeration that is defined or that the name leaks from.
    pub open: Option<Pos>,
    /// The `class`, `struct`, `union` or `enum` of the type that is declared or that the name leaks from.
    pub key: Option<Pos>,
    /// The declarator without its initialiser or body; just the name for what has no declarator.
    pub declarator: Span,
    /// Which of the item's declarators this is.
    pub ordinal: u32,
    /// The item has a template header with parameters, which may be those of an enclosing class.
    pub is_template: bool,
    pub is_definition: bool,
    /// It is filed as a function, but only name lookup can tell its parameters from a variable's initialiser.
    pub is_in_doubt: bool,
}

/// Entries by name, each name's in order of position.
#[derive(Clone, Debug, Default)]
pub struct NameIndex(HashMap<Name, SmallVec<[Entry; 1]>>);

impl NameIndex {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, name: Name) -> &[Entry] {
        self.0.get(&name).map_or(&[], |entries| entries)
    }

    fn add(&mut self, entry: Entry) {
        self.0.entry(entry.name).or_default().push(entry);
    }
}

/// Items and their entries, in order of position.
#[derive(Clone, Debug, Default)]
pub struct Items {
    items: IdVec<ItemId, Item>,
    entries: Vec<Entry>,
}

impl Items {
    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (ItemId, &Item)> {
        self.items.iter()
    }

    pub fn entries_of(&self, item: ItemId) -> &[Entry] {
        let (start, end) = self.items[item].entries;
        &self.entries[start as usize..end as usize]
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The item whose tokens include `pos`.
    pub fn at(&self, pos: Pos) -> Option<ItemId> {
        let items = self.items.values().as_slice();
        let index = items.partition_point(|item| item.span.end <= pos);
        items.get(index).is_some_and(|item| item.span.contains(pos)).then(|| ItemId::new(index))
    }
}

impl std::ops::Index<ItemId> for Items {
    type Output = Item;

    fn index(&self, id: ItemId) -> &Item {
        &self.items[id]
    }
}

#[derive(Clone, Debug)]
pub struct Namespace {
    /// Empty for the global namespace and unnamed ones.
    pub name: Name,
    pub parent: Option<NamespaceId>,
    pub is_inline: bool,
    /// Its first definition, from `namespace` up to the brace. This holds its attributes.
    pub head: Span,
    /// The unnamed one has the empty name.
    pub children: HashMap<Name, NamespaceId>,
    pub inline_children: Vec<NamespaceId>,
    /// What is declared here with an unqualified name. A specialisation is filed where it is written, which may be
    /// outside the inline namespace of its template.
    pub names: NameIndex,
    pub using_directives: Vec<ItemId>,
    pub using_enums: Vec<ItemId>,
}

#[derive(Clone, Debug)]
pub struct Outline {
    pub namespaces: IdVec<NamespaceId, Namespace>,
    pub items: Items,
    /// Declarations with a qualified name, from all namespaces, by their last name.
    pub qualified: NameIndex,
    pub static_asserts: Vec<ItemId>,
    roles: Roles,
    /// Those that have been skimmed. They own memory, so they cannot live in an arena.
    classes: boxcar::Vec<ClassOutline>,
}

impl Outline {
    pub const GLOBAL: NamespaceId = NamespaceId::new(0);

    pub fn keep(&self, class: ClassOutline) -> &ClassOutline {
        &self.classes[self.classes.push(class)]
    }

    /// Whether any namespace has a template called `name`.
    pub fn has_template(&self, name: Name) -> bool {
        self.roles.of(name).contains(Role::TEMPLATE)
    }

    /// Whether a mangled name spells a function called `name` without its parameters.
    pub fn has_unmangled_function(&self, name: Name, names: &base::Names) -> bool {
        let is_unmangled =
            |entry: &Entry| self.items[entry.item].flags.contains(ItemFlags::EXTERN_C) || names.text(name) == "main";
        let mut entries = self.namespaces.values().flat_map(|namespace| namespace.names.get(name));
        entries.any(|entry| entry.kind == EntryKind::Function && is_unmangled(entry))
    }

    /// Whether any namespace has a type or a type template called `name`.
    pub fn has_type(&self, name: Name) -> bool {
        self.roles.of(name).contains(Role::TYPE)
    }
}

#[derive(Clone, Debug, Default)]
pub struct ClassOutline {
    pub items: Items,
    /// The members. A constructor's name is `sym::CONSTRUCTOR`.
    pub names: NameIndex,
    /// Friend functions and classes, which are not members.
    pub friends: NameIndex,
    pub using_enums: Vec<ItemId>,
    pub static_asserts: Vec<ItemId>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default)]
    struct Role: u8 {
        const TYPE = 1;
        const TEMPLATE = 2;
    }
}

/// What each name has been declared as, in any namespace.
#[derive(Clone, Debug, Default)]
struct Roles(Vec<Role>);

impl Roles {
    fn of(&self, name: Name) -> Role {
        self.0.get(name.index()).copied().unwrap_or_default()
    }

    fn add(&mut self, name: Name, role: Role) {
        if self.0.len() <= name.index() {
            self.0.resize(name.index() + 1, Role::empty());
        }
        self.0[name.index()] |= role;
    }
}
