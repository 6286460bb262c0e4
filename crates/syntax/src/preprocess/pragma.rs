//! `#pragma` and `_Pragma`. Those that are not the preprocessor's own go on to the output.

use super::kept::Change;
use super::lex::{self, Kind, PpToken};
use super::{Fallible, FileChangeKind, Preprocessor, error};
use base::{Diagnostic, Loc, Name, sym};

/// Those of Microsoft's whose operands may be macros.
#[rustfmt::skip]
const MICROSOFTS: &[&str] = &[
    "alloc_text", "bss_seg", "code_seg", "comment", "const_seg", "data_seg", "detect_mismatch", "float_control", "function",
    "init_seg", "intrinsic", "optimize", "pointers_to_members", "section", "strict_gs_check", "vtordisp", "warning",
];

fn is_system_header(first: &str, second: &str, is_microsofts: bool) -> bool {
    matches!((first, second), ("GCC" | "clang", "system_header")) || is_microsofts && first == "system_header"
}

impl Preprocessor<'_> {
    /// Returns a token if the pragma must keep its place among a macro's arguments.
    pub(super) fn pragma(&mut self, words: &[PpToken], loc: Loc) -> Fallible<Option<PpToken>> {
        let word = |index: usize| words.get(index).map_or("", |token| self.text(token.text));
        match (word(0), word(1)) {
            ("", _) | ("GCC", "poison" | "dependency") => {}
            ("clang", "deprecated" | "final" | "restrict_expansion" | "include_instead") => {}
            ("once", _) => self.mark_once(),
            (first, second) if is_system_header(first, second, self.config.microsoft_extensions) => {
                if !self.frame.is_system && !self.includers.is_empty() {
                    self.frame.is_system = true;
                    self.output.change_file(FileChangeKind::BecomeSystem, loc, true);
                }
            }
            ("GCC", "warning") if words.len() > 2 => self.warn(loc, self.unquote(words[2])?),
            ("GCC", "error") if words.len() > 2 => {
                self.diagnostics.push(Diagnostic::error(loc, self.unquote(words[2])?))
            }
            (action @ ("push_macro" | "pop_macro"), "(") if words.len() > 2 => {
                let name = self.session.names.intern(&self.unquote(words[2])?);
                if action == "push_macro" { self.push_macro(name) } else { self.pop_macro(name) }
            }
            ("unroll" | "pack" | "message" | "omp" | "redefine_extname" | "nv_mangled_name", _) => {
                return self.pass_on(words, 1, loc);
            }
            (name, "(") if self.config.microsoft_extensions && MICROSOFTS.contains(&name) => {
                return self.pass_on(words, 1, loc);
            }
            ("GCC", "unroll") | ("clang", "loop") => return self.pass_on(words, 2, loc),
            _ => return self.pass_on(words, words.len(), loc),
        }
        Ok(None)
    }

    pub(super) fn push_macro(&mut self, name: Name) {
        self.kept.note(Change::Push(name), Some(name));
        self.pushed_macros.entry(name).or_default().push(self.macros.find(name));
    }

    pub(super) fn pop_macro(&mut self, name: Name) {
        self.kept.note(Change::Pop(name), Some(name));
        if let Some(definition) = self.pushed_macros.entry(name).or_default().pop() {
            self.macros.bind(name, definition);
        }
    }

    /// Macros are expanded after the first `literal` words.
    fn pass_on(&mut self, words: &[PpToken], literal: usize, loc: Loc) -> Fallible<Option<PpToken>> {
        let words = [&words[..literal], &self.expand_all(&words[literal..], loc)?].concat();
        if self.expansion.collecting_arguments {
            self.deferred_pragmas.push((loc, words));
            return Ok(Some(PpToken::indexed(Kind::Pragma, self.deferred_pragmas.len() - 1, loc)));
        }
        self.output.push_pragma(loc, &words);
        Ok(None)
    }

    pub(super) fn emit_deferred_pragma(&mut self, token: PpToken) {
        let (loc, words) = &self.deferred_pragmas[token.index()];
        self.output.push_pragma(*loc, words);
    }

    /// nvcc preprocesses twice, so a macro whose expansion is `#pragma ...` makes a pragma.
    pub(super) fn expanded_pragma(&mut self, hash: PpToken) -> Fallible<bool> {
        if self
            .expansion
            .next_pending()
            .is_none_or(|next| next.kind != Kind::Identifier || self.text(next.text) != "pragma")
        {
            return Ok(false);
        }
        let mut words = Vec::new();
        while self.expansion.next_pending().is_some_and(|next| next.loc == hash.loc && next.kind != Kind::EndOfMacro) {
            words.push(self.next_raw()?);
        }
        // A count that the macro was given as an argument has a place of its own.
        while self.expansion.next_pending().is_some_and(|next| next.kind == Kind::Number) {
            words.push(self.next_raw()?);
        }
        self.pragma(words.get(1..).unwrap_or_default(), hash.loc).map(|_| true)
    }

    /// `__pragma(words)`
    pub(super) fn microsoft_pragma(&mut self, name: PpToken) -> Fallible<()> {
        let (mut words, mut depth) = (Vec::new(), 0);
        loop {
            let token = self.next_expanded()?;
            depth += i32::from(token.is(sym::L_PAREN)) - i32::from(token.is(sym::R_PAREN));
            match depth {
                0 if !words.is_empty() => return self.pragma(&words[1..], name.loc).map(drop),
                1.. if token.kind != Kind::End => words.push(PpToken { loc: name.loc, ..token }),
                _ => return error(name.loc, "__pragma takes its words in parentheses"),
            }
        }
    }

    pub(super) fn pragma_operator(&mut self, name: PpToken) -> Fallible<()> {
        let [string] = self.operand(name, true)?[..] else {
            return error(name.loc, "_Pragma takes one string literal");
        };
        let text = self.unquote(string)?;
        let mut words = match lex::lex(&text, name.loc.file, self.files.dialect, &mut self.interner) {
            Ok(lexed) if lexed.directives.is_empty() => lexed.tokens,
            _ => return error(name.loc, "this string is not a pragma"),
        };
        words.pop();
        for word in &mut words {
            word.loc = name.loc;
        }
        self.pragma(&words, name.loc).map(drop)
    }
}
