//! Microsoft's keywords, as the tokens that mean the same in GNU's dialect. Later stages then know one dialect.

use super::lex::Interner;
use crate::{Shown, Token, TokenKind};
use base::{HashMap, Name, sym};

#[derive(Clone, Copy)]
enum Meaning {
    Keywords(&'static [Name]),
    /// Keywords, and then an attribute that clang also knows in GNU's spelling.
    Attribute(&'static [Name], Name),
    /// It stands where an attribute may, and the host compiler has to see it as it is.
    BareAttribute,
    Declspec,
    /// A part of a `try` statement. The host compiler gets only the first token.
    Statement(Shown, &'static [Name]),
}

/// The filter and the block after `__except` read as a loop that follows the handler.
const EXCEPT: [Name; 7] =
    [sym::CATCH, sym::L_PAREN, sym::ELLIPSIS, sym::R_PAREN, sym::L_BRACE, sym::R_BRACE, sym::WHILE];

/// x86-64 has one calling convention under these names, and pointers of one kind.
const IDLE: &[&str] = &[
    "__cdecl",
    "_cdecl",
    "__stdcall",
    "_stdcall",
    "__fastcall",
    "_fastcall",
    "__thiscall",
    "_thiscall",
    "__w64",
    "_w64",
    "__ptr64",
];

const BARE: &[&str] = &[
    "__unaligned",
    "__ptr32",
    "__sptr",
    "__uptr",
    "__single_inheritance",
    "__multiple_inheritance",
    "__virtual_inheritance",
];

const SYNONYMS: &[(&[&str], &[Name])] = &[
    (IDLE, &[]),
    (&["__int8", "_int8"], &[sym::CHAR]),
    (&["__int16", "_int16"], &[sym::SHORT]),
    (&["__int32", "_int32"], &[sym::INT]),
    (&["__int64", "_int64"], &[sym::LONG, sym::LONG]),
    (&["__wchar_t"], &[sym::WCHAR_T]),
    (&["__nullptr"], &[sym::NULLPTR]),
    (&["_alignof", "__builtin_alignof"], &[sym::ALIGNOF]),
    (&["_inline"], &[sym::INLINE]),
    (&["_restrict"], &[sym::RESTRICT]),
];

pub(super) struct Keywords {
    meanings: HashMap<Name, Meaning>,
    /// CUDA's attributes have underscores in a `__declspec`.
    bare_names: HashMap<Name, Name>,
    /// How many parentheses of a `__declspec` are open.
    depth: Option<u32>,
    /// One of its attributes still lacks its closing parentheses.
    is_in_attribute: bool,
}

const CUDA_ATTRIBUTES: &str = "host device global shared constant managed grid_constant device_builtin cudart_builtin \
    nv_pure cluster_dims block_size device_builtin_texture_type device_builtin_surface_type tile tile_global tile_builtin";

impl Keywords {
    pub fn new(interner: &mut Interner) -> Keywords {
        let mut meanings = HashMap::default();
        let mut add = |words: &[&str], meaning| {
            meanings.extend(words.iter().map(|word| (interner.names.intern(word), meaning)));
        };
        let attribute = |keywords, name| Meaning::Attribute(keywords, interner.names.intern(name));
        SYNONYMS.iter().for_each(|&(words, keywords)| add(words, Meaning::Keywords(keywords)));
        add(BARE, Meaning::BareAttribute);
        add(&["__declspec", "_declspec"], Meaning::Declspec);
        add(&["__forceinline", "_forceinline"], attribute(&[sym::INLINE], "always_inline"));
        add(&["__vectorcall", "_vectorcall"], attribute(&[], "vectorcall"));
        add(&["__try"], Meaning::Statement(Shown::AsMicrosofts, &[sym::TRY]));
        add(&["__except"], Meaning::Statement(Shown::AsMicrosofts, &EXCEPT));
        add(&["__finally"], Meaning::Statement(Shown::AsFinally, &EXCEPT[..4]));
        let bare = |name| (interner.intern(&format!("__{name}__")), interner.intern(name));
        let bare_names = CUDA_ATTRIBUTES.split_whitespace().map(bare).collect();
        Keywords { meanings, bare_names, depth: None, is_in_attribute: false }
    }

    pub fn push(&mut self, token: Token, out: &mut Vec<Token>) {
        if let Some(depth) = self.depth.take().filter(|&depth| depth > 0 || token.text == sym::L_PAREN) {
            return self.push_in_declspec(token, depth, out);
        }
        let keyword = |&text: &Name| Token { text, kind: TokenKind::Keyword, space_before: true, ..token };
        match self.meanings.get(&token.text) {
            None => out.push(token),
            Some(Meaning::Keywords(keywords)) => out.extend(keywords.iter().map(keyword)),
            Some(&Meaning::Attribute(keywords, text)) => {
                out.extend(keywords.iter().map(keyword));
                open(Token { text, ..token }, [Shown::Plainly; 3], out);
                close(token, [Shown::Plainly; 2], out);
            }
            Some(Meaning::BareAttribute) => {
                open(token, [Shown::Not; 3], out);
                close(token, [Shown::Not; 2], out);
            }
            Some(&Meaning::Statement(shown, words)) => out.extend(words.iter().enumerate().map(|(index, word)| {
                let shown = if index == 0 { shown } else { Shown::Not };
                if sym::is_keyword(*word) { Token { shown, ..keyword(word) } } else { punctuator(*word, shown, token) }
            })),
            Some(Meaning::Declspec) => self.depth = Some(0),
        }
    }

    /// Each of its attributes, which no commas part, becomes an `__attribute__((...))` of its own.
    fn push_in_declspec(&mut self, token: Token, depth: u32, out: &mut Vec<Token>) {
        self.depth = match token.text {
            sym::L_PAREN => Some(depth + 1),
            sym::R_PAREN => Some(depth - 1).filter(|&depth| depth > 0),
            _ => Some(depth),
        };
        if depth > 1 || depth == 1 && token.text == sym::L_PAREN {
            return out.extend(self.is_in_attribute.then_some(token));
        }
        if std::mem::take(&mut self.is_in_attribute) {
            close(token, [Shown::Not, Shown::Plainly], out);
        }
        if matches!(token.kind, TokenKind::Identifier | TokenKind::Keyword) {
            let text = self.bare_names.get(&token.text).copied().unwrap_or(token.text);
            open(Token { text, ..token }, [Shown::AsMicrosofts, Shown::Plainly, Shown::Not], out);
            self.is_in_attribute = true;
        }
    }
}

fn punctuator(text: Name, shown: Shown, beside: Token) -> Token {
    Token { text, kind: TokenKind::Punctuator, space_before: false, shown, ..beside }
}

fn open(name: Token, [keyword, outer, inner]: [Shown; 3], out: &mut Vec<Token>) {
    out.push(Token { text: sym::ATTRIBUTE, kind: TokenKind::Keyword, space_before: true, shown: keyword, ..name });
    out.extend([punctuator(sym::L_PAREN, outer, name), punctuator(sym::L_PAREN, inner, name), name]);
}

fn close(beside: Token, shown: [Shown; 2], out: &mut Vec<Token>) {
    out.extend(shown.map(|shown| punctuator(sym::R_PAREN, shown, beside)));
}
