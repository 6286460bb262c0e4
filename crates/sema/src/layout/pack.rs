//! `#pragma pack`.

use cxx::Program;
use syntax::Pos;

/// The positions at which the greatest alignment of members changes, in order.
pub struct Packing(Vec<(Pos, Option<u64>)>);

impl Packing {
    pub fn read(program: &Program) -> Packing {
        let mut changes = Vec::new();
        let mut current = None;
        let mut stack: Vec<(Option<&str>, Option<u64>)> = Vec::new();
        for pragma in &program.tokens.pragmas {
            let mut words = pragma.words.clone().map(|pos| program.text(program.tokens.tokens[pos as usize].text));
            if words.next() != Some("pack") {
                continue;
            }
            let operands: Vec<&str> = words.filter(|word| !matches!(*word, "(" | ")" | "," | "")).collect();
            let number = operands.iter().find_map(|word| word.parse::<u64>().ok());
            let label = operands.iter().skip(1).copied().find(|word| word.parse::<u64>().is_err());
            match operands.first() {
                None => current = None,
                Some(&"push") => stack.push((label, current)),
                Some(&"pop") => {
                    let labelled = stack.iter().rposition(|saved| label.is_some() && saved.0 == label);
                    stack.truncate(labelled.map_or(stack.len(), |index| index + 1));
                    current = stack.pop().map_or(current, |saved| saved.1);
                }
                _ => {}
            }
            if let Some(number @ (0 | 1 | 2 | 4 | 8 | 16)) = number {
                current = (number > 0).then_some(number);
            }
            changes.push((pragma.before, current));
        }
        Packing(changes)
    }

    pub fn at(&self, pos: Pos) -> Option<u64> {
        self.0[..self.0.partition_point(|change| change.0 <= pos)].last()?.1
    }
}
