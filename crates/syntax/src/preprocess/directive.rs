//! Obeying one directive.

use super::kept::Change;
use super::lex::{Directive, DirectiveKind, Kind, PpToken};
use super::macros::Definition;
use super::{Fallible, FileChangeKind, Preprocessor, error, spell};
use base::{Diagnostic, Loc, Name};

impl<'a> Preprocessor<'a> {
    /// Returns a token if the directive is a pragma that must keep its place among a macro's arguments.
    pub(super) fn directive(&mut self, hash: PpToken) -> Fallible<Option<PpToken>> {
        use DirectiveKind::*;
        let (lexed, loc) = (&self.frame.file.lexed, hash.loc);
        let mut directive = lexed.directives[hash.index()];
        let operands = lexed.operands(directive);
        let line = &lexed.tokens[directive.start as usize + 1..directive.end as usize];
        self.frame.at = directive.end as usize;
        match directive.kind {
            If | Ifdef | Ifndef => {
                while !self.takes_branch(directive)? {
                    directive = lexed.directives[directive.next_branch as usize];
                }
                self.frame.at = directive.end as usize;
            }
            Elif | Elifdef | Elifndef | Else => {
                while directive.kind != Endif {
                    self.check_end(directive);
                    directive = lexed.directives[directive.next_branch as usize];
                }
                self.check_end(directive);
                self.frame.at = directive.end as usize;
            }
            Endif => self.check_end(directive),
            Ignored => {}
            Define => self.define(operands, hash.index(), loc)?,
            Undef => {
                let name = macro_name(operands, loc)?;
                self.check_end(directive);
                self.kept.note(Change::Undefine(name), Some(name));
                self.macros.bind(name, None);
            }
            Include | IncludeNext | Import => {
                self.check_end(directive);
                self.include(operands, directive.kind, loc, self.after(directive))?
            }
            Line => {
                let expanded = self.expand_all(operands, loc)?;
                self.renumber(&expanded, directive, loc)?;
            }
            LineMarker => self.renumber(line, directive, loc)?,
            Error => self.diagnostics.push(Diagnostic::error(loc, format!("#{}", spell(self.session, line)))),
            Warning => self.warn(loc, format!("#warning directive: {}", spell(self.session, operands))),
            Pragma => return self.pragma(operands, loc),
            Unknown => return error(loc, format!("unknown directive #{}", self.text(line[0].text))),
        }
        Ok(None)
    }

    /// Warns of text after all that the directive takes.
    #[inline]
    fn check_end(&mut self, directive: Directive) {
        use DirectiveKind::*;
        if self.frame.is_system {
            return;
        }
        let extra = match (directive.kind, self.frame.file.lexed.operands(directive)) {
            (Else | Endif, [extra, ..]) | (Ifdef | Ifndef | Elifdef | Elifndef | Undef, [_, extra, ..]) => extra,
            (Include, [name, extra, ..]) if matches!(name.kind, Kind::HeaderName | Kind::String) => extra,
            _ => return,
        };
        let message = "the directive ends before this, which is ignored";
        self.diagnostics.push(Diagnostic::warning(base::Warning::ExtraTokens, extra.loc, message));
    }

    /// The start of the line after a directive.
    fn after(&self, directive: Directive) -> Loc {
        let file = self.frame.file.id;
        Loc { file, offset: (directive.end_offset + 1).min(self.session.sources.file(file).text.len() as u32) }
    }

    fn takes_branch(&mut self, directive: Directive) -> Fallible<bool> {
        use DirectiveKind::*;
        let lexed = &self.frame.file.lexed;
        let (operands, loc) = (lexed.operands(directive), lexed.tokens[directive.start as usize].loc);
        self.check_end(directive);
        Ok(match directive.kind {
            If | Elif => self.condition(operands, loc)?,
            Ifdef | Elifdef => self.macros.find(macro_name(operands, loc)?).is_some(),
            Ifndef | Elifndef => self.macros.find(macro_name(operands, loc)?).is_none(),
            _ => true,
        })
    }

    fn define(&mut self, written: &'a [PpToken], directive: usize, loc: Loc) -> Fallible<()> {
        let name = macro_name(written, loc)?;
        if !self.frame.is_system {
            super::macros::analyse(written, &self.words)?;
            let earlier = self.macros.find(name).and_then(|index| self.macros.all[index].written());
            let differs =
                |earlier: &&[PpToken]| !earlier.iter().map(|old| old.text).eq(written.iter().map(|new| new.text));
            if let Some(earlier) = earlier.filter(differs) {
                let warning = Diagnostic::warning(
                    base::Warning::RedefinedMacro,
                    written[0].loc,
                    format!("macro '{}' is redefined", self.text(name)),
                );
                self.diagnostics.push(warning.with_note(earlier[0].loc, "the earlier definition is here"));
            }
        }
        let is_systems = self.frame.is_system;
        self.kept.note(Change::Define(self.frame.file.id, directive as u32, is_systems), Some(name));
        self.macros.define(name, Definition::Written(written), is_systems);
        Ok(())
    }

    fn renumber(&mut self, operands: &[PpToken], directive: Directive, loc: Loc) -> Fallible<()> {
        let Some(number) = operands.first().and_then(|number| self.text(number.text).replace('\'', "").parse().ok())
        else {
            return error(loc, "#line needs a line number");
        };
        let file = self.session.sources.file(loc.file);
        let line = file.position(directive.end_offset).line;
        let path = match operands.get(1) {
            Some(&name) => self.unquote(name)?.into(),
            None => file.presumed(line).0.to_owned(),
        };
        file.renumber(line + 1, path, number);
        self.observe(|trail| trail.is_lost = true);
        if directive.kind == DirectiveKind::LineMarker {
            self.frame.is_system = operands.iter().skip(2).any(|flag| self.text(flag.text) == "3");
        }
        self.output.change_file(FileChangeKind::Renumber, self.after(directive), self.frame.is_system);
        Ok(())
    }

    /// The text of a string literal, with `\"` and `\\` undone.
    pub(super) fn unquote(&self, token: PpToken) -> Fallible<String> {
        let quoted = (token.kind == Kind::String).then(|| self.text(token.text).split_once('"')?.1.strip_suffix('"'));
        match quoted.flatten() {
            Some(inner) => {
                Ok(inner.split("\\\\").map(|piece| piece.replace("\\\"", "\"")).collect::<Vec<_>>().join("\\"))
            }
            None => error(token.loc, "expected a string literal"),
        }
    }
}

fn macro_name(operands: &[PpToken], loc: Loc) -> Fallible<Name> {
    match operands.first() {
        Some(name) if name.kind == Kind::Identifier => Ok(name.text),
        _ => error(loc, "this directive needs a macro's name"),
    }
}
