//! Macros whose value is computed: `__LINE__`, `__has_include` and their kin.

use super::lex::{DirectiveKind, Interner, Kind, PpToken};
use super::macros::{Definition, Table};
use super::{Config, Fallible, Preprocessor, error, quote, spell};
use base::sym;
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Builtin {
    File,
    FileName,
    BaseFile,
    Line,
    Counter,
    IncludeLevel,
    Date,
    Time,
    Timestamp,
    HasInclude,
    HasIncludeNext,
    /// One of [`super::Features::operators`].
    Feature,
    /// `_Pragma` counts as defined, but takes effect only once it leaves all expansions.
    Pragma,
}

const BUILTINS: &[(&str, Builtin)] = &[
    ("__FILE__", Builtin::File),
    ("__FILE_NAME__", Builtin::FileName),
    ("__BASE_FILE__", Builtin::BaseFile),
    ("__LINE__", Builtin::Line),
    ("__COUNTER__", Builtin::Counter),
    ("__INCLUDE_LEVEL__", Builtin::IncludeLevel),
    ("__DATE__", Builtin::Date),
    ("__TIME__", Builtin::Time),
    ("__TIMESTAMP__", Builtin::Timestamp),
    ("__has_include", Builtin::HasInclude),
    ("__has_include_next", Builtin::HasIncludeNext),
    ("_Pragma", Builtin::Pragma),
];

pub(super) fn initial_macros<'a>(config: &Config, interner: &mut Interner) -> Table<'a> {
    let mut table = Table::default();
    let operators = config.features.operators().iter().map(|operator| (operator.as_str(), Builtin::Feature));
    let operators = operators.chain(config.microsoft_extensions.then_some(("__pragma", Builtin::Pragma)));
    for (name, builtin) in BUILTINS.iter().copied().chain(operators) {
        table.define(interner.intern(name), Definition::Builtin(builtin), true);
    }
    table
}

fn quoted_path(path: &Path) -> (Kind, String) {
    (Kind::String, quote(path.as_os_str().as_encoded_bytes()))
}

fn formatted_time(seconds: u64, format: &str) -> (Kind, String) {
    let time = jiff::Timestamp::from_second(seconds as i64).unwrap_or_default();
    (Kind::String, format!("\"{}\"", time.strftime(format)))
}

impl Preprocessor<'_> {
    pub(super) fn builtin_value(&mut self, builtin: Builtin, name: PpToken) -> Fallible<Option<PpToken>> {
        if matches!(builtin, Builtin::BaseFile | Builtin::Date | Builtin::Time) {
            self.kept.spoil_recording();
        }
        match builtin {
            Builtin::Date | Builtin::Time | Builtin::Timestamp => self.observe(|trail| trail.is_lost = true),
            Builtin::File | Builtin::FileName if Some(name.loc.file) != self.output.main_file() => {}
            Builtin::File | Builtin::FileName | Builtin::BaseFile => self.observe(|trail| trail.main_name()),
            Builtin::Line if !self.frame.is_system => self.output.result.line_macros.push(name.loc),
            _ => {}
        }
        let sources = &self.session.sources;
        let presumed = || sources.presumed(name.loc);
        let mapped_path = |path| quoted_path(&sources.names_in_macros.apply(path));
        let number = |value: u64| (Kind::Number, value.to_string());
        let (kind, text) = match builtin {
            Builtin::Pragma => return Ok(None),
            Builtin::File => mapped_path(presumed().0),
            Builtin::FileName => quoted_path(presumed().0.file_name().unwrap_or_default().as_ref()),
            Builtin::BaseFile => mapped_path(&sources.file(self.output.main_file().unwrap_or(name.loc.file)).path),
            Builtin::Line => number(presumed().1.line.into()),
            Builtin::Counter => {
                self.counter += 1;
                number(self.counter - 1)
            }
            Builtin::IncludeLevel => number(self.includers.len() as u64),
            Builtin::Date => formatted_time(self.config.now, "%b %e %Y"),
            Builtin::Time => formatted_time(self.config.now, "%T"),
            Builtin::Timestamp => formatted_time(self.frame.file.modified, "%a %b %e %T %Y"),
            Builtin::HasInclude | Builtin::HasIncludeNext => {
                let operand = self.operand(name, true)?;
                let header = self.find_header(&operand, builtin == Builtin::HasIncludeNext, name.loc)?;
                // It has been lexed, which may fail.
                header.inspect(|header| self.observe(|trail| trail.whole(header.file.id)));
                number(header.is_some().into())
            }
            Builtin::Feature => number(self.feature(name)?),
        };
        Ok(Some(PpToken { text: self.interner.intern(&text), kind, flags: super::lex::FROM_MACRO, loc: name.loc }))
    }

    /// The tokens in the parentheses after an operator's name.
    pub(super) fn operand(&mut self, name: PpToken, expand: bool) -> Fallible<Vec<PpToken>> {
        let mut operand = Vec::new();
        let mut token = self.next_expanded()?;
        let opened = token.is(sym::L_PAREN);
        while opened && token.kind != Kind::End {
            token = if expand { self.next_expanded()? } else { self.next_raw()? };
            if token.is(sym::R_PAREN) && !operand.is_empty() {
                return Ok(operand);
            }
            operand.push(token);
        }
        error(name.loc, format!("'{}' needs an operand in parentheses", self.text(name.text)))
    }

    fn feature(&mut self, name: PpToken) -> Fallible<u64> {
        let operator = self.text(name.text);
        let operand = spell(self.session, &self.operand(name, operator.ends_with("_attribute"))?);
        let answer = self.config.features.answer(operator, &operand, &|| self.words_tested_in_this_file());
        answer.iter().for_each(|&value| self.observe(|trail| trail.answer(operator, &operand, value)));
        answer.or_else(|why| error(name.loc, format!("cannot evaluate {operator}({operand}): {why}")))
    }

    /// Every `x` of an `f(x)` in a condition, so that one run of the host compiler can answer for the whole file.
    fn words_tested_in_this_file(&self) -> Vec<String> {
        let lexed = &self.frame.file.lexed;
        let conditions =
            lexed.directives.iter().filter(|line| matches!(line.kind, DirectiveKind::If | DirectiveKind::Elif));
        let calls = conditions.flat_map(|&line| lexed.operands(line).windows(4));
        let tests = calls.filter(|call| call[0].kind == Kind::Identifier && call[0].text != self.words.defined);
        let words = tests
            .filter(|call| call[1].is(sym::L_PAREN) && call[2].kind == Kind::Identifier && call[3].is(sym::R_PAREN));
        words
            .filter(|call| self.macros.find(call[2].text).is_none())
            .map(|call| self.text(call[2].text).into())
            .collect()
    }
}
