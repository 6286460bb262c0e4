//! Macro replacement ([cpp.replace]).

use super::lex::{FROM_MACRO, FROM_SYSTEM_MACRO, Kind, PAINTED, PASTE_NEXT, PpToken, SPACE_BEFORE, STRINGIFY};
use super::macros::{self, Body, Definition, Macro};
use super::{Fallible, Preprocessor, error, over_limit};
use base::{Loc, sym};
use std::ops::Range;
use std::rc::Rc;

const MAX_NESTING: u32 = 512;
/// On the tokens that expansions hold at one time.
const MAX_HELD_TOKENS: usize = 1 << 23;
/// On the tokens made for one macro use in a file.
const MAX_WORK: usize = 1 << 27;

#[derive(Default)]
pub(super) struct State {
    /// The tokens to read before the file goes on, last first.
    pending: Vec<PpToken>,
    /// A stack with the arguments of the macros being replaced, as written and expanded.
    argument_tokens: Vec<PpToken>,
    arguments: Vec<Argument>,
    spare_buffers: Vec<Vec<PpToken>>,
    /// The space before a macro's name, which goes to the first token that comes of it or follows it.
    owed_space: u8,
    nesting: u32,
    work: usize,
    pub collecting_arguments: bool,
}

impl State {
    /// Whether the file's next token would go straight to the output.
    pub fn is_idle(&self) -> bool {
        !self.collecting_arguments && self.nesting == 0 && self.pending.is_empty()
    }

    pub fn next_pending(&self) -> Option<PpToken> {
        self.pending.last().copied()
    }
}

#[derive(Clone)]
struct Argument {
    written: Range<usize>,
    expanded: Option<Range<usize>>,
}

struct Call<'b> {
    body: &'b Body,
    loc: Loc,
    /// The index of its first argument in [`State::arguments`].
    first_argument: usize,
    omits_variable_arguments: bool,
}

impl Preprocessor<'_> {
    /// The next token, with no macro replaced. `End` is never consumed.
    #[inline]
    pub(super) fn next_raw(&mut self) -> Fallible<PpToken> {
        while let Some(&token) = self.expansion.pending.last() {
            if token.kind == Kind::End {
                return Ok(token);
            }
            self.expansion.pending.pop();
            if token.kind != Kind::EndOfMacro {
                return Ok(token);
            }
            self.macros.all[token.index()].is_active = false;
        }
        self.next_in_file()
    }

    fn next_in_file(&mut self) -> Fallible<PpToken> {
        self.expansion.work = 0;
        self.macros.recall.is_tainted = true;
        loop {
            let token = self.frame.file.lexed.tokens[self.frame.at];
            match token.kind {
                Kind::End => return Ok(token),
                Kind::Directive => {
                    if let Some(pragma) = self.directive(token)? {
                        return Ok(pragma);
                    }
                }
                _ => {
                    self.frame.at += 1;
                    return Ok(token);
                }
            }
        }
    }

    /// Ends the expansions that have no token left, and says whether the file is next.
    #[inline]
    pub(super) fn finish_expansions(&mut self) -> bool {
        while let Some(token) = self.expansion.pending.pop_if(|token| token.kind == Kind::EndOfMacro) {
            self.macros.all[token.index()].is_active = false;
        }
        self.expansion.pending.is_empty()
    }

    fn next_is_open_parenthesis(&mut self) -> bool {
        self.macros.recall.is_tainted |= self.finish_expansions();
        self.expansion.next_pending().unwrap_or(self.frame.file.lexed.tokens[self.frame.at]).is(sym::L_PAREN)
    }

    /// Like [`Self::next_expanded`], but `None` where that would go on in the file.
    pub(super) fn next_of_expansion(&mut self) -> Fallible<Option<PpToken>> {
        while !self.finish_expansions() {
            if let Some(token) = self.next_unless_replaced()? {
                return Ok(Some(token));
            }
        }
        self.expansion.owed_space = 0;
        Ok(None)
    }

    /// The macro that `token` names and that may replace it.
    #[inline]
    fn replaceable(&mut self, token: &mut PpToken) -> Option<usize> {
        if token.kind != Kind::Identifier || token.has(PAINTED) {
            return None;
        }
        self.macros.recall.note_lookup(token.text);
        let index = self.macros.find(token.text)?;
        if self.macros.all[index].is_active {
            token.flags |= PAINTED;
            return None;
        }
        Some(index)
    }

    #[inline]
    pub(super) fn next_expanded(&mut self) -> Fallible<PpToken> {
        loop {
            if let Some(token) = self.next_unless_replaced()? {
                return Ok(token);
            }
        }
    }

    #[inline(always)]
    fn next_unless_replaced(&mut self) -> Fallible<Option<PpToken>> {
        let mut token = self.next_raw()?;
        token.flags |= std::mem::take(&mut self.expansion.owed_space);
        match self.replaceable(&mut token) {
            Some(index) if self.replace(index, token)? => self.expansion.owed_space = token.flags & SPACE_BEFORE,
            _ => return Ok(Some(token)),
        }
        Ok(None)
    }

    /// Pushes the replacement for a macro's name, unless it needs arguments and has none.
    #[inline(never)]
    pub(super) fn replace(&mut self, index: usize, name: PpToken) -> Fallible<bool> {
        let body = match &self.macros.all[index].definition {
            &Definition::Builtin(builtin) => {
                self.macros.recall.is_tainted = true;
                let value = self.nested(name.loc, |this| this.builtin_value(builtin, name))?;
                self.expansion.pending.extend(value);
                return Ok(value.is_some());
            }
            Definition::Analysed(_, body) => Rc::clone(body),
            &Definition::Written(written) => {
                let mut body = macros::analyse(written, &self.words)?;
                let is_systems = self.session.sources.file(written[0].loc.file).origin.is_system()
                    || self.macros.all[index].is_systems;
                body.parts
                    .iter_mut()
                    .for_each(|part| part.flags |= if is_systems { FROM_SYSTEM_MACRO } else { FROM_MACRO });
                let body = Rc::new(body);
                self.macros.all[index].definition = Definition::Analysed(written, Rc::clone(&body));
                body
            }
        };
        let (first_token, first_argument) = (self.expansion.argument_tokens.len(), self.expansion.arguments.len());
        let mut call = Call { body: &body, loc: name.loc, first_argument, omits_variable_arguments: false };
        if let Some(parameters) = body.parameters {
            if !self.next_is_open_parenthesis() {
                return Ok(false);
            }
            self.collect_arguments(&mut call, parameters, name)?;
            self.check_size(0, name.loc)?;
        }
        let mut replacement = self.expansion.spare_buffers.pop().unwrap_or_default();
        self.substitute(&body.parts, &call, &mut replacement)?;
        if let Some(first) = replacement.first_mut() {
            first.flags &= !SPACE_BEFORE;
        }
        let state = &mut self.expansion;
        state.argument_tokens.truncate(first_token);
        state.arguments.truncate(first_argument);
        state.work += replacement.len() + 1;
        state.pending.push(PpToken::indexed(Kind::EndOfMacro, index, name.loc));
        state.pending.extend(replacement.iter().rev());
        replacement.clear();
        state.spare_buffers.push(replacement);
        self.macros.all[index].is_active = true;
        self.check_size(0, name.loc)?;
        Ok(true)
    }

    fn check_size(&self, also_held: usize, loc: Loc) -> Fallible<()> {
        let state = &self.expansion;
        if state.work > MAX_WORK || also_held + state.pending.len() + state.argument_tokens.len() > MAX_HELD_TOKENS {
            let limits = format!("{MAX_HELD_TOKENS} tokens at once, or {MAX_WORK} in all");
            return over_limit(loc, format!("this macro's expansion passes the limit of {limits}"));
        }
        Ok(())
    }

    /// The short way for long arguments that pass through several macros: moves the next pending tokens for as long
    /// as `is_plain`, given each token and the macro that it names, says that they stay as they are.
    #[inline(always)]
    fn move_to_arguments(&mut self, mut is_plain: impl FnMut(&PpToken, Option<&Macro>) -> bool) {
        if self.macros.recall.is_recording {
            return;
        }
        let (State { pending, argument_tokens, .. }, macros) = (&mut self.expansion, &self.macros);
        let is_special = |token: &PpToken| {
            !token.is_spelled() || !is_plain(token, macros.find(token.text).map(|index| &macros.all[index]))
        };
        let start = pending.iter().rposition(is_special).map_or(0, |special| special + 1);
        argument_tokens.extend(pending[start..].iter().rev());
        pending.truncate(start);
    }

    fn collect_arguments(&mut self, call: &mut Call, parameters: usize, name: PpToken) -> Fallible<()> {
        self.next_raw()?;
        let outer = std::mem::replace(&mut self.expansion.collecting_arguments, true);
        let mut start = self.expansion.argument_tokens.len();
        let (mut depth, mut count) = (0, 0);
        loop {
            let takes_commas = call.body.is_variadic && count + 1 == parameters;
            self.move_to_arguments(|token, named| {
                let (opens, closes) = (token.text == sym::L_PAREN, token.text == sym::R_PAREN);
                let ends = (depth == 0) & (closes | (token.text == sym::COMMA) & !takes_commas);
                let is_plain = !ends && !named.is_some_and(|named| named.is_active);
                depth += if is_plain { i32::from(opens) - i32::from(closes) } else { 0 };
                is_plain
            });
            let mut token = self.next_raw()?;
            match (token.kind, token.text) {
                (Kind::End, _) => {
                    return error(name.loc, format!("the arguments of macro '{}' have no ')'", self.text(name.text)));
                }
                (Kind::Punctuator, sym::L_PAREN) => depth += 1,
                (Kind::Punctuator, sym::R_PAREN) if depth > 0 => depth -= 1,
                (Kind::Punctuator, sym::COMMA) if depth > 0 || takes_commas => {}
                (Kind::Punctuator, sym::R_PAREN | sym::COMMA) => {
                    let end = self.expansion.argument_tokens.len();
                    self.expansion.arguments.push(Argument { written: start..end, expanded: None });
                    (start, count) = (end, count + 1);
                    if token.text == sym::R_PAREN {
                        break;
                    }
                    continue;
                }
                _ => _ = self.replaceable(&mut token),
            }
            self.expansion.argument_tokens.push(token);
        }
        self.expansion.collecting_arguments = outer;
        let is_empty = count == 1 && self.expansion.arguments[call.first_argument].written.is_empty();
        // Under Microsoft's rules the last argument may have gone with its comma.
        if (call.body.is_variadic || self.config.microsoft_extensions) && count + 1 == parameters {
            self.expansion.arguments.push(Argument { written: start..start, expanded: None });
            call.omits_variable_arguments = true;
        } else if count != parameters && !(parameters == 0 && is_empty) {
            let name_text = self.text(name.text);
            return error(name.loc, format!("macro '{name_text}' takes {parameters} arguments, but is given {count}"));
        } else {
            call.omits_variable_arguments =
                is_empty && (self.config.gnu_extensions || self.config.microsoft_extensions);
        }
        Ok(())
    }

    fn substitute(&mut self, mut parts: &[PpToken], call: &Call, out: &mut Vec<PpToken>) -> Fallible<()> {
        let (mut pasting, mut left_is_empty, mut owed_space) = (false, true, 0);
        let mut previous_is_comma = false;
        while let Some(&part) = parts.split_off_first() {
            if !pasting && !part.has(PASTE_NEXT) && !matches!(part.kind, Kind::Parameter | Kind::Optional) {
                out.push(PpToken { loc: call.loc, flags: part.flags | std::mem::take(&mut owed_space), ..part });
                continue;
            }
            let start = out.len();
            match part.kind {
                Kind::Parameter => {
                    let is_variable = call.body.is_variadic && Some(part.index() + 1) == call.body.parameters;
                    // Microsoft needs no `##` for that.
                    let drops_comma = self.config.microsoft_extensions
                        && call.omits_variable_arguments
                        && out.last().is_some_and(|last| last.is(sym::COMMA));
                    self.substitute_argument(part, pasting, call, out)?;
                    if pasting && previous_is_comma && is_variable && !part.has(STRINGIFY) {
                        pasting = false;
                        out.truncate(out.len() - usize::from(call.omits_variable_arguments));
                    } else if is_variable && drops_comma && !part.has(STRINGIFY) {
                        out.pop();
                    }
                }
                Kind::Optional => {
                    let (governed, rest) = parts.split_at(part.index());
                    parts = rest;
                    let variable = call.first_argument + call.body.parameters.unwrap_or(1) - 1;
                    if !self.expanded_argument(variable, call.loc)?.is_empty() {
                        self.substitute(governed, call, out)?;
                    }
                }
                _ => out.push(PpToken { loc: call.loc, flags: part.flags & (FROM_MACRO | FROM_SYSTEM_MACRO), ..part }),
            }
            if part.has(STRINGIFY) {
                let string = self.stringify(&out[start..], call.loc);
                out.truncate(start);
                out.push(string);
            }
            if !pasting {
                owed_space |= part.flags & SPACE_BEFORE;
            }
            let is_empty = out.len() <= start;
            if !is_empty {
                out[start].flags = out[start].flags & !SPACE_BEFORE | std::mem::take(&mut owed_space);
                if pasting && !left_is_empty {
                    let right = out.remove(start);
                    out[start - 1] = self.paste(out[start - 1], right)?;
                }
            }
            left_is_empty = is_empty && (left_is_empty || !pasting);
            (pasting, previous_is_comma) = (part.has(PASTE_NEXT), part.is(sym::COMMA));
        }
        Ok(())
    }

    fn substitute_argument(
        &mut self,
        part: PpToken,
        pasting: bool,
        call: &Call,
        out: &mut Vec<PpToken>,
    ) -> Fallible<()> {
        let argument = call.first_argument + part.index();
        let range = if pasting || part.has(STRINGIFY | PASTE_NEXT) {
            self.expansion.arguments[argument].written.clone()
        } else {
            self.expanded_argument(argument, call.loc)?
        };
        out.extend_from_slice(&self.expansion.argument_tokens[range]);
        self.check_size(out.len(), call.loc)
    }

    fn expanded_argument(&mut self, index: usize, loc: Loc) -> Fallible<Range<usize>> {
        let Argument { written, expanded } = self.expansion.arguments[index].clone();
        if let Some(expanded) = expanded {
            return Ok(expanded);
        }
        let mut expanded = written.clone();
        let tokens = &self.expansion.argument_tokens[written];
        if self.macros.recall.is_recording || tokens.iter().any(|token| self.macros.find(token.text).is_some()) {
            self.expansion.pending.push(PpToken::indexed(Kind::End, 0, loc));
            self.expansion.pending.extend(tokens.iter().rev());
            expanded.start = self.expansion.argument_tokens.len();
            self.nested(loc, |this| {
                loop {
                    match this.next_expanded()? {
                        PpToken { kind: Kind::End, .. } => return Ok(()),
                        token => this.expansion.argument_tokens.push(token),
                    }
                    this.move_to_arguments(|_, named| named.is_none());
                }
            })?;
            self.expansion.pending.pop();
            expanded.end = self.expansion.argument_tokens.len();
        }
        self.expansion.arguments[index].expanded = Some(expanded.clone());
        Ok(expanded)
    }

    pub(super) fn nested<T>(&mut self, loc: Loc, work: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<T> {
        if self.expansion.nesting == MAX_NESTING {
            return over_limit(loc, format!("macros or parentheses nest deeper than the limit of {MAX_NESTING}"));
        }
        self.expansion.nesting += 1;
        let result = work(self);
        self.expansion.nesting -= 1;
        result
    }

    /// Lets `read` take `tokens` up to their `End`, as if they were all the input.
    pub(super) fn reading<T>(
        &mut self,
        tokens: &[PpToken],
        loc: Loc,
        read: impl FnOnce(&mut Self) -> Fallible<T>,
    ) -> Fallible<T> {
        self.expansion.pending.push(PpToken::indexed(Kind::End, 0, loc));
        self.expansion.pending.extend(tokens.iter().rev());
        let result = read(self)?;
        self.expansion.pending.pop();
        Ok(result)
    }

    pub(super) fn expand_all(&mut self, tokens: &[PpToken], loc: Loc) -> Fallible<Vec<PpToken>> {
        self.reading(tokens, loc, |this| {
            let mut expanded = Vec::new();
            loop {
                match this.next_expanded()? {
                    PpToken { kind: Kind::End, .. } => return Ok(expanded),
                    token => expanded.push(token),
                }
                this.check_size(expanded.len(), loc)?;
            }
        })
    }

    fn stringify(&mut self, tokens: &[PpToken], loc: Loc) -> PpToken {
        let mut text = String::from('"');
        for token in tokens.iter().filter(|token| token.kind != Kind::Pragma) {
            if token.has(SPACE_BEFORE) && text.len() > 1 {
                text.push(' ');
            }
            let spelling = self.text(token.text);
            match token.kind {
                Kind::String | Kind::Character => {
                    text.push_str(&spelling.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"));
                }
                _ => text.push_str(spelling),
            }
        }
        text.push('"');
        self.expansion.work += text.len();
        PpToken { text: self.interner.intern(&text), loc, kind: Kind::String, flags: FROM_MACRO }
    }

    fn paste(&mut self, left: PpToken, right: PpToken) -> Fallible<PpToken> {
        if left.kind == Kind::Pragma || right.kind == Kind::Pragma {
            return error(left.loc, "a #pragma cannot be an operand of '##'");
        }
        let (left_text, right_text) = (self.text(left.text), self.text(right.text));
        self.expansion.work += left_text.len() + right_text.len();
        match super::scan::single_token(&[left_text, right_text].concat(), self.files.dialect, &mut self.interner) {
            Some((kind, text)) => {
                let flags = left.flags & SPACE_BEFORE | (left.flags | right.flags) & FROM_SYSTEM_MACRO | FROM_MACRO;
                Ok(PpToken { text, kind, flags, loc: left.loc })
            }
            None => error(left.loc, format!("pasting '{left_text}' and '{right_text}' does not give one token")),
        }
    }
}
