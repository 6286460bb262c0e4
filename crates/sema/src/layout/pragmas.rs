//! The pragmas that change layouts: `pack`, and Microsoft's `vtordisp` and `pointers_to_members`.

use crate::Tu;
use cxx::{ClassId, Program};
use syntax::Pos;
use target::Inheritance;

/// The positions at which one pragma's value changes, in order.
pub struct Setting(Vec<(Pos, Option<u64>)>);

/// The operands of each pragma with this name, and the position after it.
fn operands<'p>(program: &'p Program, name: &'p str) -> impl Iterator<Item = (Pos, Vec<&'p str>)> {
    program.tokens.pragmas.iter().filter_map(move |pragma| {
        let mut words = pragma.words.clone().map(|pos| program.text(program.tokens.tokens[pos as usize].text));
        let is_named = words.next() == Some(name);
        is_named.then(|| (pragma.before, words.filter(|word| !matches!(*word, "(" | ")" | "," | "")).collect()))
    })
}

impl Setting {
    /// `value` gives what an operand sets, if it is no label.
    fn read(program: &Program, name: &str, value: fn(&str) -> Option<u64>) -> Setting {
        let mut changes = Vec::new();
        let mut current = None;
        let mut stack: Vec<(Option<&str>, Option<u64>)> = Vec::new();
        for (pos, operands) in operands(program, name) {
            let label = operands.iter().skip(1).copied().find(|word| value(word).is_none());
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
            let number = operands.iter().find_map(|word| value(word));
            current = number.filter(|number| matches!(number, 0 | 1 | 2 | 4 | 8 | 16)).or(current);
            changes.push((pos, current));
        }
        Setting(changes)
    }

    fn at(&self, pos: Pos) -> Option<u64> {
        self.0[..self.0.partition_point(|change| change.0 <= pos)].last()?.1
    }
}

/// g++ goes by the pragmas at a class's closing brace, and clang by those at the opening one.
pub fn deciding_place(tu: &Tu, class: ClassId) -> Pos {
    let brace = |open: Pos| if tu.target.host.is_gcc() { tu.tokens.partners[open as usize] } else { open };
    tu.class_info[class].definition.and_then(|it| it.spec.body).map_or(tu.classes[class].pos, brace)
}

/// The greatest alignment that `#pragma pack` leaves the class's members.
pub fn packing(tu: &mut Tu, class: ClassId) -> Option<u64> {
    if tu.layout.packing.is_none() {
        tu.layout.packing = Some(Setting::read(tu, "pack", |word| word.parse().ok()));
    }
    let is_heeded = tu.target.host.is_gcc() || !tu.classes[class].is_closure;
    tu.layout.packing.as_ref()?.at(deciding_place(tu, class)).filter(|&limit| limit > 0 && is_heeded)
}

/// As [`target::HostAbi::vtordisp`].
pub fn displacements(tu: &Tu, class: ClassId) -> u64 {
    let mode = |word: &str| word.parse().ok().or(["off", "on"].iter().position(|it| *it == word).map(|it| it as u64));
    Setting::read(tu, "vtordisp", mode).at(deciding_place(tu, class)).unwrap_or(tu.target.host.vtordisp.into())
}

/// What is assumed of any class at `pos`, unless each is taken for what it is.
pub fn assumed_inheritance(program: &Program, pos: Pos) -> Option<Inheritance> {
    let Some((_, words)) = operands(program, "pointers_to_members").take_while(|it| it.0 <= pos).last() else {
        return program.target.host.member_pointers;
    };
    match words.last().copied() {
        Some("best_case") => None,
        Some("single_inheritance") => Some(Inheritance::Single),
        Some("multiple_inheritance") => Some(Inheritance::Multiple),
        _ => Some(Inheritance::Unspecified),
    }
}
