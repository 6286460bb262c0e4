//! What pragmas ask of pruning.

use super::emission::EMITTING_ATTRIBUTES;
use crate::view::View;
use base::Name;
use syntax::Pos;
use syntax::outline::Span;

#[derive(Default)]
pub(super) struct Pragmas {
    /// The host compiler may emit any function.
    pub emit_unused: bool,
    /// The words of those that can name a declaration.
    pub mentions: Vec<Name>,
    /// The tokens after those that go when that token does, in order.
    attached: Vec<Pos>,
    /// The tokens after those that last until the end of their block, in order.
    scoped: Vec<Pos>,
}

impl Pragmas {
    pub fn new(view: View) -> Self {
        let mut pragmas = Pragmas::default();
        for pragma in &view.tokens.pragmas {
            let names = pragma.words.clone().map(|pos| view.tokens.tokens[pos as usize].text);
            let words: Vec<_> = names.clone().map(|name| view.spell(name)).collect();
            match words[..] {
                ["implementation", ..] | ["GCC", "implementation", ..] => pragmas.emit_unused = true,
                ["clang", "attribute", ..] => {
                    pragmas.emit_unused |=
                        words.iter().any(|word| EMITTING_ATTRIBUTES.contains(&word.trim_matches('_')))
                }
                ["omp" | "acc", ..] | ["clang", "fp", ..] => pragmas.attached.push(pragma.before),
                ["STDC" | "float_control" | "fenv_access", ..] => pragmas.scoped.push(pragma.before),
                _ => {}
            }
            if matches!(words[..], ["omp" | "acc" | "weak" | "redefine_extname" | "unused", ..]) {
                pragmas.mentions.extend(names);
            }
        }
        pragmas
    }

    pub fn is_attached_to(&self, pos: Pos) -> bool {
        self.attached.binary_search(&pos).is_ok()
    }

    /// Whether a pragma would be lost with these tokens, or would last longer without them.
    pub fn need(&self, tokens: Span) -> bool {
        let inside = self.scoped.get(self.scoped.partition_point(|&pos| pos <= tokens.start));
        self.is_attached_to(tokens.start) || inside.is_some_and(|&pos| pos < tokens.end)
    }
}
