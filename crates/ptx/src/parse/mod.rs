//! Reads PTX text. Function bodies are skipped, and read when asked for.

mod body;
mod constant;
mod cursor;
mod declaration;
mod fragment;
#[cfg(test)]
mod tests;

use std::fmt;

use crate::{File, Function, Linkage, Module};
use cursor::{Cursor, Token};
pub use fragment::{Fragment, Head, Statement};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    pub line: u32,
    pub message: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "PTX line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for ParseError {}

type Result<T> = std::result::Result<T, ParseError>;

pub fn parse(text: &str) -> Result<Module<'_>> {
    let mut cursor = Cursor::new(text, 1);
    let mut module = Module::default();
    while cursor.token != Token::End {
        item(&mut cursor, &mut module)?;
    }
    Ok(module)
}

fn item<'a>(cursor: &mut Cursor<'a>, module: &mut Module<'a>) -> Result<()> {
    let before = cursor.clone();
    match cursor.dotted() {
        Some("version") => drop(cursor.advance()),
        Some("address_size") if cursor.count()? == 64 => {}
        Some("address_size") => return cursor.error("only 64-bit addresses are supported"),
        Some("target") => target(cursor, module)?,
        Some("file") => module.files.push(file(cursor)?),
        Some("pragma") => cursor.skip_past(";")?,
        Some("section") => {
            cursor.advance();
            cursor.skip_braces()?;
        }
        Some("alias") => match cursor.list(";", Cursor::name)?[..] {
            [alias, function] => module.aliases.push((alias, function)),
            _ => return cursor.error("`.alias` takes two names"),
        },
        Some("visible") => definition(cursor, Linkage::Visible, module)?,
        Some("weak" | "common") => definition(cursor, Linkage::Weak, module)?,
        Some("extern") => definition(cursor, Linkage::Extern, module)?,
        Some(_) => {
            *cursor = before;
            definition(cursor, Linkage::Internal, module)?;
        }
        None => return cursor.expected("a directive"),
    }
    Ok(())
}

fn target(cursor: &mut Cursor, module: &mut Module) -> Result<()> {
    loop {
        let name = cursor.name()?;
        module.sm = module.sm.max(name.trim_matches(|letter: char| !letter.is_ascii_digit()).parse().unwrap_or(0));
        module.is_for_debugging |= name == "debug";
        if !cursor.eat(",") {
            return Ok(());
        }
    }
}

fn file(cursor: &mut Cursor) -> Result<File> {
    let number = cursor.count()?;
    let (mut path, is_system) = (std::path::PathBuf::new(), cursor.rest_of_line().trim() == "// system header");
    while let Token::Text(part) = cursor.token {
        path.push(unescape(part));
        cursor.advance();
    }
    while cursor.eat(",") {
        cursor.advance();
    }
    Ok(File { number, path: path.to_string_lossy().into_owned(), is_system })
}

/// Undoes the backslash escapes of a string, octal ones included.
fn unescape(text: &str) -> String {
    let (mut bytes, mut at) = (Vec::new(), 0);
    while let Some(&byte) = text.as_bytes().get(at) {
        let octal = text.get(at + 1..at + 4).and_then(|digits| u8::from_str_radix(digits, 8).ok());
        let (byte, length) = match (byte, octal, text.as_bytes().get(at + 1)) {
            (b'\\', Some(value), _) => (value, 4),
            (b'\\', _, Some(&next)) => (next, 2),
            _ => (byte, 1),
        };
        bytes.push(byte);
        at += length;
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn definition<'a>(cursor: &mut Cursor<'a>, linkage: Linkage, module: &mut Module<'a>) -> Result<()> {
    let Token::Dotted(kind @ ("entry" | "func")) = cursor.token else {
        let specifiers = cursor.specifiers(linkage)?;
        module.variables.extend(cursor.variables(specifiers)?);
        return Ok(());
    };
    cursor.advance();
    let (results, name, parameters) = (cursor.parameters()?, cursor.name()?, cursor.parameters()?);
    let mut directives = Vec::new();
    while let Some(directive) = cursor.dotted() {
        let mut numbers = Vec::new();
        while matches!(cursor.token, Token::Number(_)) || cursor.eat(",") {
            numbers.push(cursor.count()?);
        }
        if directive == "pragma" {
            cursor.skip_past(";")?;
        }
        directives.push((directive, numbers));
    }
    let line = cursor.line;
    let body = if cursor.at("{") { Some((cursor.skip_braces()?, line)) } else { None };
    cursor.eat(";");
    let is_kernel = kind == "entry";
    module.functions.push(Function { name, linkage, is_kernel, results, parameters, directives, body });
    Ok(())
}
