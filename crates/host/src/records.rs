//! How kernels and types are reported under Microsoft's ABI.
//!
//! There a symbol of 4,096 characters or more is only a hash, but the name in a type's descriptor is whole. So a report is a
//! record that points to the descriptor of a class which is declared for it alone. A kernel's also points to a
//! label in its stub, and to its marker. None of that stays in the object.

use crate::object::{Symbols, data_size, symbols_in};
use base::{HashMap, HashSet};

/// The descriptors' names start so, and go on with the rest of the class's name.
const TAG: &str = ".PEAU__warpcc_";

pub(crate) struct Record<'t> {
    /// The class's mangled name.
    pub name: &'t str,
    /// For a kernel, the symbols of its stub and of its marker.
    pub kernel: Option<(&'t str, &'t str)>,
}

impl Record<'_> {
    /// What follows `__warpcc_` in the class's own name.
    pub fn tag(&self) -> &str {
        self.name[TAG.len()..].split('@').next().unwrap_or_default()
    }
}

#[derive(Default)]
pub(crate) struct Records<'t> {
    pub all: Vec<Record<'t>>,
    /// The symbols of the records, and of the descriptors that they point to.
    pub symbols: HashSet<&'t str>,
}

fn lines(assembly: &[u8]) -> impl Iterator<Item = (&[u8], &str, &str)> {
    assembly.split_inclusive(|&byte| byte == b'\n').map(|bytes| {
        let line = str::from_utf8(bytes).unwrap_or_default().trim_ascii();
        let (first, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
        (bytes, first, rest)
    })
}

/// The operands of the data after each label. A label inside a function has that function's symbol.
fn contents(assembly: &[u8]) -> HashMap<&str, Vec<&str>> {
    let (mut all, mut label, mut symbol) = (HashMap::<_, Vec<_>>::default(), None, "");
    for (_, first, rest) in lines(assembly) {
        match label {
            Some(label) if data_size(first, rest).is_some() => all.entry(label).or_default().push(rest),
            _ => match first.strip_suffix(':') {
                Some(inner) if inner.starts_with('.') => (label, _) = (None, all.insert(inner, vec![symbol])),
                other => (label, symbol) = (other, other.unwrap_or(symbol)),
            },
        }
    }
    all
}

impl<'t> Records<'t> {
    pub fn read(assembly: &'t [u8], symbols: &Symbols<'t>) -> Self {
        let (contents, mut records) = (contents(assembly), Records::default());
        let text = |symbol: &str, index: usize| Some(contents.get(symbol)?.get(index)?.trim_matches('"'));
        // The address sanitiser has entries of its own for the descriptors, which then have to stay.
        let is_sanitisers = |symbol: &str| symbol.starts_with("\".L");
        let listed = contents.iter().filter(|(symbol, _)| is_sanitisers(symbol));
        let listed: HashSet<_> = listed.filter_map(|(_, words)| words.first()).collect();
        for &(symbol, _) in symbols.defined.iter().filter(|(symbol, _)| !is_sanitisers(symbol)) {
            let words = contents.get(symbol).map_or(&[][..], Vec::as_slice);
            let Some(name) = words.first().and_then(|it| text(it, 2)).filter(|name| name.starts_with(TAG)) else {
                continue;
            };
            let kernel = match *words {
                [_, label, marker] => contents.get(label).map(|function| (function[0], marker)),
                _ => None,
            };
            records.symbols.extend([words[0], symbol].into_iter().filter(|it| !listed.contains(it)));
            records.all.push(Record { name, kernel });
        }
        records
    }

    pub fn remove_from(&self, assembly: Vec<u8>) -> Vec<u8> {
        if self.symbols.is_empty() {
            return assembly;
        }
        let (mut out, mut is_in_data) = (Vec::with_capacity(assembly.len()), false);
        for (bytes, first, rest) in lines(&assembly) {
            if is_in_data && data_size(first, rest).is_some() {
                continue;
            }
            is_in_data = first.strip_suffix(':').is_some_and(|label| self.symbols.contains(label));
            let is_about_one = symbols_in(rest).any(|(word, _)| self.symbols.contains(word));
            match first {
                ".section" if is_about_one => out.extend_from_slice(b"\t.data\n"),
                _ if is_in_data || is_about_one => {}
                _ => out.extend_from_slice(bytes),
            }
        }
        out
    }
}

/// A string has the bytes of characters beyond ASCII in octal.
pub(crate) fn unescaped(text: &str) -> String {
    let mut pieces = text.split('\\');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for (digits, rest) in pieces.filter_map(|piece| piece.split_at_checked(3)) {
        bytes.extend(u8::from_str_radix(digits, 8).ok().into_iter().chain(rest.bytes()));
    }
    String::from_utf8_lossy(&bytes).into()
}
