//! Seeded damage to inputs, for the fuzzers.

use fastrand::Rng;
use std::ops::Range;

/// Deletes, repeats, swaps or replaces a few pieces.
pub fn pieces<T: Clone>(rng: &mut Rng, pieces: &[T], mut fresh: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    let mut pieces = pieces.to_vec();
    for _ in 0..rng.u32(1..4) {
        if pieces.is_empty() {
            break;
        }
        let (at, other) = (rng.usize(..pieces.len()), rng.usize(..pieces.len()));
        let end = (at + rng.usize(1..6)).min(pieces.len());
        match rng.u32(..6) {
            0 => drop(pieces.drain(at..end)),
            1 => drop(pieces.splice(other..other, pieces[at..end].to_vec())),
            2 => pieces.swap(at, other),
            3 => pieces[at] = pieces[other].clone(),
            4 => pieces.insert(at, fresh(rng)),
            _ => pieces[at] = fresh(rng),
        }
    }
    pieces
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// Words and single other characters.
pub fn split(text: &str) -> Vec<&str> {
    let mut start = 0;
    let piece = |chunk: &[u8]| {
        start += chunk.len();
        &text[start - chunk.len()..start]
    };
    text.as_bytes().chunk_by(|&a, &b| is_word(a) && is_word(b)).map(piece).collect()
}

/// Works on words, which gets further into a parser than bytes do. Spaces separate the dictionary's words.
pub fn text(rng: &mut Rng, text: &str, dictionary: &str) -> String {
    let words: Vec<_> = dictionary.split(' ').map(|word| format!(" {word} ")).collect();
    pieces(rng, &split(text), |rng| &words[rng.usize(..words.len())]).concat()
}

/// Words that can stand for one another without a syntax error, most of the time.
#[rustfmt::skip]
const FAMILIES: [&[&str]; 7] = [
    &[
        "int", "void", "char", "bool", "auto", "float", "double", "long", "unsigned", "__int128", "int&", "int&&", "int*", "void*",
        "decltype(auto)", "decltype(nullptr)", "long double", "__typeof(int[])", "__typeof(int[0])", "__typeof(int())", "_Complex float",
    ],
    &["struct", "class", "union", "enum", "enum class", "namespace", "typename"],
    &[
        "const", "static", "extern", "inline", "constexpr", "consteval", "virtual", "friend", "typedef", "explicit", "mutable",
        "volatile", "thread_local", "__device__", "__global__", "__shared__", "__constant__", "alignas(64)", "template <>",
    ],
    &["sizeof", "alignof", "decltype", "noexcept", "typeid", "sizeof...", "requires"],
    &["return", "goto", "break", "continue", "throw", "delete", "new", "case", "using"],
    &["+", "-", "*", "&", "/", "%", "=", ",", "<<", "&&", "<=>", "->*", ".*", "?:", "..."],
    &[
        "0", "1", "2", "-1", "64", "0x7fffffff", "~0ull", "(1ll << 40)", "1.5", "true", "nullptr", "this", "{}", "\"s\"", "[] {}", "void()",
        "({ 1; })",
    ],
];

const CXX_WORDS: &str = "template typename operator ... ... :: < > [] [0] [2] () (...) {} ={} =0 =default =delete ~ & && * : ; \
                         :3 :0 const auto static virtual friend noexcept <> <int> <<<1,1>>>";

/// Changes C++ in ways that often leave it well formed to the parser, so that the later phases get their share.
/// `donor` is other source to take pieces from.
pub fn cxx(rng: &mut Rng, source: &str, donor: &str) -> String {
    let (mut words, donor) = (split(source), split(donor));
    for _ in 0..[1, 1, 1, 2, 3][rng.usize(..5)] {
        let Some(at) = any_word(rng, &words) else { break };
        let family = |word: &str| FAMILIES.into_iter().find(|family| family.contains(&word));
        let any_of = |rng: &mut Rng, family: &[&'static str]| family[rng.usize(..family.len())];
        match rng.u32(..20) {
            0..12 => match family(words[at]) {
                Some(family) => words[at] = any_of(rng, family),
                None if rng.u32(..8) == 0 => words[at] = any_of(rng, FAMILIES[0]),
                None if rng.u32(..8) == 0 => words[at] = any_of(rng, FAMILIES[6]),
                None => {
                    let is_name = |word: &&str| is_word(word.as_bytes()[0]) && family(word).is_none();
                    let names: Vec<&str> = words.iter().copied().filter(is_name).collect();
                    if is_name(&words[at]) {
                        words[at] = names[rng.usize(..names.len())];
                    }
                }
            },
            12..14 => drop(words.splice(at..at, [any_of(rng, FAMILIES[2]), " "])),
            14 => drop(words.drain(phrase(&words, at))),
            15..19 => {
                let from = if rng.u32(..3) == 0 { donor.clone() } else { words.clone() };
                let taken = any_word(rng, &from).map_or(0..0, |start| phrase(&from, start));
                let replaced = phrase(&words, at);
                let replaced = if rng.bool() { replaced } else { replaced.end..replaced.end };
                words.splice(replaced, [&[" "], &from[taken], &[" "]].concat());
            }
            _ => return text(rng, &words.concat(), CXX_WORDS),
        }
    }
    words.concat()
}

fn any_word(rng: &mut Rng, words: &[&str]) -> Option<usize> {
    let counts = |word: &str| is_word(word.as_bytes()[0]) || FAMILIES[5].contains(&word);
    let places: Vec<usize> = (0..words.len()).filter(|&at| counts(words[at])).collect();
    rng.choice(places)
}

/// The argument, statement or declaration around a word, more or less.
fn phrase(words: &[&str], at: usize) -> Range<usize> {
    let start = words[..at].iter().rposition(|word| ["(", "{", "}", ";", ","].contains(word)).map_or(0, |at| at + 1);
    let mut depth = 0;
    for (end, &word) in words.iter().enumerate().skip(start) {
        match word {
            "(" | "{" | "[" => depth += 1,
            ")" | "}" | "]" | "," if depth == 0 => return start..end,
            ";" if depth == 0 => return start..end + 1,
            "}" if depth == 1 && words.get(end + 1) != Some(&";") => return start..end + 1,
            ")" | "}" | "]" => depth -= 1,
            _ => {}
        }
    }
    start..words.len()
}
