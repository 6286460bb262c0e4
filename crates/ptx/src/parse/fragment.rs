//! The text of an `asm` statement, which need not be whole PTX. `%0` and its like stand for its operands.

use super::cursor::{Cursor, Token};
use crate::{Behaviour, Opcode};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Head {
    Instruction(Opcode),
    /// `.reg`
    Registers,
    /// A label, another directive, or a piece of a statement.
    Other,
}

#[derive(Clone, Debug)]
pub struct Statement<'a> {
    pub head: Head,
    pub is_guarded: bool,
    /// Without their dots.
    pub modifiers: Vec<&'a str>,
    /// The tokens after the modifiers, but for commas.
    pub operands: Vec<&'a str>,
    /// Where the opcode ends and its modifiers begin.
    pub opcode_end: usize,
    /// Where its semicolon is.
    pub end: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Fragment<'a> {
    pub statements: Vec<Statement<'a>>,
    /// It uses a name that it does not declare, such as a clock, or leaves a name or a block to later text.
    pub is_open: bool,
    /// It reads a special register that keeps its value while a thread runs. That does not make it open.
    pub reads_fixed_register: bool,
}

impl Statement<'_> {
    pub fn opcode(&self) -> Option<Opcode> {
        if let Head::Instruction(opcode) = self.head { Some(opcode) } else { None }
    }

    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers.contains(&modifier)
    }

    pub fn behaviour(&self) -> Behaviour {
        match self.head {
            Head::Instruction(Opcode::Wmma) if self.has("load") || self.has("mma") => Behaviour::Other,
            Head::Instruction(_) if self.has("cc") => Behaviour::Carries,
            Head::Instruction(opcode) => opcode.behaviour(),
            Head::Registers => Behaviour::Computes,
            Head::Other => Behaviour::Other,
        }
    }

    /// The number of the `asm` operand that is its first operand.
    pub fn destination(&self) -> Option<usize> {
        operand_number(self.operands.first()?)
    }
}

fn operand_number(name: &str) -> Option<usize> {
    name.strip_prefix('%')?.parse().ok()
}

/// The name lacks any number at its end.
fn is_fixed_register(name: &str) -> bool {
    const PLACES: &str = "%tid %ntid %laneid %nwarpid %ctaid %nctaid %nsmid %gridid %clusterid %nclusterid";
    const FAMILIES: [&str; 4] = ["%lanemask_", "%cluster_", "%envreg", "%reserved_smem_offset_"];
    PLACES.split(' ').any(|place| place == name)
        || FAMILIES.iter().any(|family| name.starts_with(family))
        || matches!(name, "%total_smem_size" | "%aggr_smem_size" | "%dynamic_smem_size" | "WARP_SZ")
}

struct Scanner<'a> {
    cursor: Cursor<'a>,
    /// The registers in scope, and how many of them there were at each open brace.
    registers: Vec<&'a str>,
    blocks: Vec<usize>,
    is_open: bool,
    reads_fixed_register: bool,
}

impl<'a> Fragment<'a> {
    pub fn scan(text: &'a str) -> Self {
        let mut scanner = Scanner {
            cursor: Cursor::new(text, 1),
            registers: Vec::new(),
            blocks: Vec::new(),
            is_open: false,
            reads_fixed_register: false,
        };
        let statements = std::iter::from_fn(|| scanner.statement()).collect();
        Fragment {
            statements,
            is_open: scanner.is_open || !scanner.blocks.is_empty(),
            reads_fixed_register: scanner.reads_fixed_register,
        }
    }
}

impl<'a> Scanner<'a> {
    /// Takes a token, and follows the braces.
    fn advance(&mut self) -> Token<'a> {
        match self.cursor.token {
            Token::Punct("{") => self.blocks.push(self.registers.len()),
            Token::Punct("}") => match self.blocks.pop() {
                Some(count) => self.registers.truncate(count),
                None => self.is_open = true,
            },
            _ => {}
        }
        self.cursor.advance()
    }

    fn mention(&mut self, name: &str) {
        // `r<4>` declares `r0` to `r3`.
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_declared = self.registers.iter().any(|&declared| declared == name || declared == stem);
        if is_fixed_register(stem) {
            self.reads_fixed_register = true;
        } else {
            self.is_open |= !is_declared && name != "_" && operand_number(name).is_none();
        }
    }

    fn guard(&mut self) -> bool {
        let is_guarded = self.cursor.eat("@");
        if is_guarded {
            while self.cursor.eat("!") || self.cursor.eat("%") {}
            if let Token::Name(name) = self.advance() {
                self.mention(name);
            }
            // `%=` makes a name unique.
            while self.cursor.eat("%") || self.cursor.eat("=") {}
        }
        is_guarded
    }

    fn statement(&mut self) -> Option<Statement<'a>> {
        while let Token::Punct("{" | "}" | ";") = self.cursor.token {
            self.advance();
        }
        if self.cursor.token == Token::End {
            return None;
        }
        let is_guarded = self.guard();
        let opcode_end = self.cursor.span().end;
        let mut head = match self.advance() {
            Token::Name(name) => Head::Instruction(Opcode::named(name)),
            Token::Dotted("reg") => Head::Registers,
            _ => Head::Other,
        };
        self.is_open |= head == Head::Registers && self.blocks.is_empty();
        let (mut modifiers, mut operands) = (Vec::new(), Vec::new());
        loop {
            match self.cursor.token {
                Token::End | Token::Punct(";") => break,
                Token::Punct(":") if modifiers.is_empty() => {
                    head = Head::Other;
                    self.advance();
                    break;
                }
                Token::Punct(",") => {}
                Token::Dotted(modifier) => modifiers.push(modifier),
                Token::Name(name) if head == Head::Registers => self.registers.push(name),
                Token::Name(name) => {
                    self.mention(name);
                    operands.push(name);
                }
                Token::Number(text) | Token::Text(text) | Token::Punct(text) => operands.push(text),
            }
            self.advance();
        }
        Some(Statement { head, is_guarded, modifiers, operands, opcode_end, end: self.cursor.span().start })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn heads(text: &str) -> Vec<Head> {
        Fragment::scan(text).statements.iter().map(|statement| statement.head).collect()
    }

    #[test]
    fn spacing_and_comments_change_nothing() {
        let expected = [Head::Registers, Head::Instruction(Opcode::Mov), Head::Instruction(Opcode::Ld)];
        assert_eq!(heads("{ .reg .pred p; mov.b64 {%0, %1}, %2; @!p ld.b32 %0, [%3]; }"), expected);
        assert_eq!(heads("{.reg.pred p;/* st; */mov.b64{%0,%1},%2;// st;\n@ ! p ld .b32 %0,[%3]}"), expected);
    }

    #[test]
    fn a_label_is_a_statement() {
        assert_eq!(heads("add: st.b32 [%0], 1;"), [Head::Other, Head::Instruction(Opcode::St)]);
        assert_eq!(heads("again%=: bra again%=;"), [Head::Other, Head::Instruction(Opcode::Bra)]);
    }

    #[test]
    fn names_from_outside_leave_it_open() {
        let closed = [
            "",
            "mov.u32 %0, %%tid.x;",
            "mov.b32 {%0, _}, %1;",
            "{ .reg .b32 r<2>; mov.b32 r1, %1; }",
            "{ .reg .pred p%=; @p%= exit; }",
        ];
        let open = [
            "mov.u32 %0, %%clock;",
            ".reg .b32 t;",
            "{ .reg .b32 t;",
            "}",
            "{ .reg .b32 t; add.u32 t, outer, 1; }",
            "{ { .reg .b32 t; } mov.b32 %0, t; }",
            "@p add.u32 %0, %0, 1;",
        ];
        assert_eq!(closed.map(|text| Fragment::scan(text).is_open), [false; 5]);
        assert_eq!(open.map(|text| Fragment::scan(text).is_open), [true; 7]);
    }

    #[test]
    fn no_name_has_two_rows() {
        assert!(Opcode::KNOWN.iter().all(|&opcode| Opcode::named(opcode.name()) == opcode));
    }
}
