//! The symbols that the host compiler's assembly defines.

use super::Syntax;
use base::HashMap;
use target::ObjectFormat;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Binding {
    #[default]
    Local,
    Global,
    /// Other files may define it too.
    Weak,
}

/// As the assembly spells them.
#[derive(Default)]
pub(crate) struct Symbols<'t> {
    /// In order. A variable has its size, and a function has none.
    pub defined: Vec<(&'t str, Option<u64>)>,
    bindings: HashMap<&'t str, Binding>,
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split([' ', '\t', ',']).filter(|word| !word.is_empty())
}

/// The lines that can name a symbol, unlike those that hold a string.
pub(crate) fn names_symbols(line: &str) -> bool {
    let line = line.trim_ascii_start();
    ![".asci", ".string", ".file", ".ident", ".base64"].iter().any(|directive| line.starts_with(directive))
}

/// Cuts a line into words that may be symbols, each with the character after it. clang quotes Microsoft's symbols, and
/// those that are not ASCII.
pub(crate) fn symbols_in(mut line: &str) -> impl Iterator<Item = (&str, &str)> {
    let is_part =
        |character: char| character.is_ascii_alphanumeric() || matches!(character, '_' | '.') || !character.is_ascii();
    let quoted = move |text: &str| {
        let (name, _) = text.strip_prefix('"')?.split_once('"')?;
        (name.starts_with('?') || !name.is_ascii() && name.chars().all(is_part)).then_some(name.len() + 2)
    };
    std::iter::from_fn(move || {
        let (word, rest) =
            line.split_at(quoted(line).or_else(|| line.find(|character| !is_part(character))).unwrap_or(line.len()));
        let (after, rest) = rest.split_at(usize::from(!rest.is_empty() && (word.is_empty() || quoted(rest).is_none())));
        (!std::mem::replace(&mut line, rest).is_empty()).then_some((word, after))
    })
}

impl<'t> Symbols<'t> {
    pub fn read(text: &'t [u8], syntax: &Syntax) -> Self {
        let lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_start);
        let mut symbols = Symbols::default();
        if syntax.format == ObjectFormat::Elf {
            let is_wanted = |line: &&[u8]| {
                matches!(
                    line,
                    [b'.', b's', b'i', ..] | [b'.', b'c', b'o', ..] | [b'.', b'l', b'c', ..] | [b'.', b'g' | b'w', ..]
                )
            };
            lines.filter(is_wanted).filter_map(|line| str::from_utf8(line).ok()).for_each(|line| symbols.declare(line));
        } else {
            symbols.measure(lines.filter_map(|line| str::from_utf8(line).ok()), syntax);
        }
        symbols
    }

    pub fn binding(&self, symbol: &str) -> Binding {
        self.bindings.get(symbol).copied().unwrap_or_default()
    }

    /// By their names.
    pub fn functions(&self, syntax: &Syntax) -> HashMap<&'t str, &'t str> {
        let functions = self.defined.iter().filter(|(_, size)| size.is_none());
        functions.map(|&(symbol, _)| (syntax.name(symbol), symbol)).collect()
    }

    fn declare(&mut self, line: &'t str) {
        let mut words = words(line);
        let Some(directive) = words.next() else { return };
        // A segment and a section come first.
        let Some(symbol) = words.nth(if directive == ".zerofill" { 2 } else { 0 }) else { return };
        match directive {
            ".size" | ".comm" | ".lcomm" | ".zerofill" => {
                self.defined.push((symbol, words.next().and_then(|size| size.parse().ok())))
            }
            ".globl" | ".global" => _ = self.bindings.entry(symbol).or_insert(Binding::Global),
            ".weak" | ".weak_definition" | ".weak_def_can_be_hidden" => _ = self.bindings.insert(symbol, Binding::Weak),
            _ => {}
        }
    }

    /// Only ELF has `.size`. Elsewhere a variable is as large as the data after its label.
    fn measure(&mut self, lines: impl Iterator<Item = &'t str>, syntax: &Syntax) {
        let (mut is_code, mut is_merged, mut is_open) = (true, false, false);
        for line in lines {
            let first = words(line).next().unwrap_or_default();
            let rest = line[first.len()..].trim_ascii_start();
            if let Some(bytes) = data_size(first, rest) {
                if let Some((_, Some(size))) = self.defined.last_mut().filter(|_| is_open) {
                    *size += bytes;
                }
                continue;
            }
            is_open &= first.is_empty() || first.starts_with(['#', ';']);
            match first {
                _ if let Some(label) = first.strip_suffix(':') => {
                    if label.trim_matches('"').starts_with(syntax.prefix) && !label.starts_with('.') {
                        is_open = !is_code;
                        self.defined.push((label, is_open.then_some(0)));
                        if is_merged && self.binding(label) == Binding::Global {
                            self.bindings.insert(label, Binding::Weak);
                        }
                    }
                }
                ".text" | ".data" | ".bss" => (is_code, is_merged) = (first == ".text", false),
                ".section" => {
                    is_code = words(rest)
                        .skip(1)
                        .any(|word| matches!(word, "__text" | "pure_instructions" | "\"x\"" | "\"xr\""));
                    is_merged = words(rest).skip(2).any(|word| matches!(word, "discard" | "same_size"));
                }
                ".linkonce" => is_merged = true,
                _ => self.declare(line),
            }
        }
    }
}

/// The bytes that a directive emits, if it is one for data.
pub(crate) fn data_size(directive: &str, operands: &str) -> Option<u64> {
    let each = match directive {
        ".byte" => 1,
        ".short" | ".word" | ".value" | ".hword" => 2,
        ".long" => 4,
        ".quad" | ".xword" => 8,
        ".space" | ".zero" | ".skip" => return words(operands).next()?.parse().ok(),
        ".ascii" => return string_size(operands),
        ".asciz" | ".string" => return string_size(operands).map(|size| size + 1),
        _ => return None,
    };
    Some(each * operands.split(['#', ';']).next()?.split(',').count() as u64)
}

/// Compilers write a byte that is not plain as up to three octal digits, or as one letter.
fn string_size(literal: &str) -> Option<u64> {
    let (mut bytes, mut size) = (literal.strip_prefix('"')?.bytes().peekable(), 0);
    loop {
        match bytes.next()? {
            b'"' => return Some(size),
            b'\\' if bytes.next()?.is_ascii_digit() => {
                _ = bytes.next_if(u8::is_ascii_digit).and_then(|_| bytes.next_if(u8::is_ascii_digit))
            }
            _ => {}
        }
        size += 1;
    }
}
