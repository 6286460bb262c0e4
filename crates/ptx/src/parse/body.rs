//! Function bodies: scopes, labels, line information and instructions.

use rustc_hash::FxHashMap;

use super::cursor::{Cursor, Token};
use super::declaration::Specifiers;
use super::{ParseError, Result};
use crate::{Body, Function, Instruction, Linkage, Location, Opcode, Operand, Space, Type, Variable};

impl<'a> Function<'a> {
    pub fn parse_body(&self) -> Result<Body<'a>> {
        let missing = || ParseError { line: 0, message: format!("`{}` has no body", self.name) };
        let (text, line) = self.body.ok_or_else(missing)?;
        let mut parser = Parser { scopes: vec![Scope::default()], ..Parser::default() };
        for formal in self.results.iter().chain(&self.parameters) {
            let operand = parser.declare(formal.clone());
            parser.body.formals.push(operand);
        }
        let mut cursor = Cursor::new(text, line);
        while cursor.token != Token::End {
            parser.statement(&mut cursor)?;
        }
        Ok(parser.body)
    }
}

#[derive(Default)]
struct Scope<'a> {
    names: FxHashMap<&'a str, Operand<'a>>,
    /// Declarations such as `%r<9>`, whose registers are made at their first use.
    ranges: Vec<(&'a str, u32, Specifiers)>,
    labels: FxHashMap<&'a str, usize>,
    first_instruction: usize,
}

#[derive(Default)]
struct Parser<'a> {
    body: Body<'a>,
    scopes: Vec<Scope<'a>>,
    /// The latest location at each file, line and column, which `inlined_at` refers to.
    positions: FxHashMap<[u32; 3], usize>,
}

impl<'a> Parser<'a> {
    fn scope(&mut self) -> &mut Scope<'a> {
        self.scopes.last_mut().expect("the formals' scope outlives the balanced braces of the body")
    }

    fn register(&mut self, ty: Type, vector: u32) -> Operand<'a> {
        if vector > 1 {
            return Operand::List((0..vector).map(|_| self.register(ty, 1)).collect());
        }
        self.body.registers.push(ty);
        Operand::Register(self.body.registers.len() - 1)
    }

    fn declare(&mut self, variable: Variable<'a>) -> Operand<'a> {
        let name = variable.name;
        let operand = if variable.space == Space::Reg {
            self.register(variable.element, 1)
        } else {
            self.body.variables.push(variable);
            Operand::Variable(self.body.variables.len() - 1)
        };
        self.scope().names.insert(name, operand.clone());
        operand
    }

    fn look_up(&mut self, name: &'a str) -> Operand<'a> {
        for depth in (0..self.scopes.len()).rev() {
            let scope = &self.scopes[depth];
            if let Some(found) = scope.names.get(name) {
                return found.clone();
            }
            let covers = |prefix, count| {
                name.strip_prefix(prefix).and_then(|digits| digits.parse::<u32>().ok()).is_some_and(|n| n < count)
            };
            if let Some(&(_, _, specifiers)) = scope.ranges.iter().find(|&&(prefix, count, _)| covers(prefix, count)) {
                let register = self.register(specifiers.element, specifiers.vector);
                self.scopes[depth].names.insert(name, register.clone());
                return register;
            }
        }
        if name == "_" { Operand::Sink } else { Operand::Symbol(name) }
    }

    fn statement(&mut self, cursor: &mut Cursor<'a>) -> Result<()> {
        let before = cursor.clone();
        match cursor.advance() {
            Token::Punct(";") => {}
            Token::Punct("{") => {
                self.scopes.push(Scope { first_instruction: self.body.instructions.len(), ..Scope::default() });
            }
            Token::Punct("}") => self.close_scope(),
            Token::Punct("@") => {
                let guard = self.operand(cursor)?;
                self.instruction(cursor, Some(guard))?;
            }
            Token::Dotted("loc") => self.location(cursor)?,
            Token::Dotted("pragma") => cursor.skip_past(";")?,
            Token::Dotted(_) => {
                *cursor = before;
                self.declaration(cursor)?;
            }
            Token::Name(label) if cursor.eat(":") => self.label(cursor, label)?,
            _ => {
                *cursor = before;
                self.instruction(cursor, None)?;
            }
        }
        Ok(())
    }

    /// Labels may be used before they are defined, so they are resolved when their scope ends.
    fn close_scope(&mut self) {
        let Some(scope) = self.scopes.pop().filter(|scope| !scope.labels.is_empty()) else { return };
        let resolve = |operand: &mut Operand<'a>| {
            if let Operand::Symbol(name) = operand
                && let Some(&target) = scope.labels.get(name)
            {
                *operand = Operand::Label(target);
            }
        };
        for instruction in &mut self.body.instructions[scope.first_instruction..] {
            match (instruction.opcode, instruction.operands.last_mut()) {
                (Opcode::Brx, Some(Operand::List(targets))) => targets.iter_mut().for_each(resolve),
                (Opcode::Bra, Some(target)) => resolve(target),
                _ => {}
            }
        }
    }

    fn label(&mut self, cursor: &mut Cursor<'a>, name: &'a str) -> Result<()> {
        match cursor.token {
            Token::Dotted("callprototype" | "calltargets") => cursor.skip_past(";")?,
            Token::Dotted("branchtargets") => {
                cursor.advance();
                let targets = cursor.list(";", |cursor| cursor.name().map(Operand::Symbol))?;
                self.scope().names.insert(name, Operand::List(targets));
            }
            _ => {
                let next = self.body.instructions.len();
                self.scope().labels.insert(name, next);
            }
        }
        Ok(())
    }

    fn location(&mut self, cursor: &mut Cursor<'a>) -> Result<()> {
        let remark = cursor.rest_of_line();
        let position = [cursor.count()?, cursor.count()?, cursor.count()?];
        let mut inlined_at = None;
        // Under `-G` warpcc gives the calls in comments, innermost first.
        for call in remark.rsplit("// inlined_at").take(remark.matches("// inlined_at").count()) {
            let mut call = Cursor::new(call, cursor.line);
            inlined_at = Some(self.add_location([call.count()?, call.count()?, call.count()?], inlined_at));
        }
        while cursor.eat(",") {
            if cursor.name()? != "inlined_at" {
                cursor.advance();
                cursor.offset()?;
                continue;
            }
            let call = [cursor.count()?, cursor.count()?, cursor.count()?];
            inlined_at = Some(self.positions.get(&call).copied().unwrap_or_else(|| self.add_location(call, None)));
        }
        self.add_location(position, inlined_at);
        Ok(())
    }

    fn add_location(&mut self, position: [u32; 3], inlined_at: Option<usize>) -> usize {
        let index = self.body.locations.len();
        self.body.locations.push(Location { file: position[0], line: position[1], inlined_at });
        self.positions.insert(position, index);
        index
    }

    fn declaration(&mut self, cursor: &mut Cursor<'a>) -> Result<()> {
        let specifiers = cursor.specifiers(Linkage::Internal)?;
        if specifiers.space != Space::Reg {
            cursor.variables(specifiers)?.into_iter().for_each(|variable| drop(self.declare(variable)));
            return Ok(());
        }
        let declare_register = |cursor: &mut Cursor<'a>| {
            let name = cursor.name()?;
            if cursor.eat("<") {
                let count = cursor.count()?;
                self.scope().ranges.push((name, count, specifiers));
                return cursor.expect(">");
            }
            let register = self.register(specifiers.element, specifiers.vector);
            self.scope().names.insert(name, register);
            Ok(())
        };
        cursor.list(";", declare_register).map(drop)
    }

    fn instruction(&mut self, cursor: &mut Cursor<'a>, guard: Option<Operand<'a>>) -> Result<()> {
        let (line, mnemonic) = (cursor.line, cursor.name()?);
        let opcode = Opcode::named(mnemonic);
        let modifiers = std::iter::from_fn(|| cursor.dotted()).collect();
        let operands = cursor.list(";", |cursor| {
            if opcode == Opcode::Call && cursor.eat("(") {
                return cursor.list(")", |cursor| self.operand(cursor)).map(Operand::List);
            }
            let first = self.operand(cursor)?;
            Ok(if cursor.eat("|") { Operand::Pair(Box::new([first, self.operand(cursor)?])) } else { first })
        })?;
        let location = self.body.locations.len().checked_sub(1);
        self.body.instructions.push(Instruction { guard, opcode, mnemonic, modifiers, operands, line, location });
        Ok(())
    }

    fn operand(&mut self, cursor: &mut Cursor<'a>) -> Result<Operand<'a>> {
        let before = cursor.clone();
        Ok(match (cursor.advance(), cursor.token) {
            (Token::Punct("["), _) => Operand::Address(cursor.list("]", |cursor| self.operand(cursor))?),
            (Token::Punct("{"), _) => Operand::List(cursor.list("}", |cursor| self.operand(cursor))?),
            (Token::Punct("!"), Token::Name(_)) => Operand::Not(Box::new(self.operand(cursor)?)),
            (Token::Punct("-"), Token::Name(_)) => Operand::Negated(Box::new(self.operand(cursor)?)),
            (Token::Name(name), _) if name != "WARP_SZ" => self.named(cursor, name)?,
            _ => {
                *cursor = before;
                Operand::Literal(cursor.constant()?)
            }
        })
    }

    fn named(&mut self, cursor: &mut Cursor<'a>, name: &'a str) -> Result<Operand<'a>> {
        let mut operand = self.look_up(name);
        if let Some(component) = cursor.dotted() {
            let index = ["xyzw", "rgba"].iter().find_map(|letters| letters.find(component));
            operand = match (&operand, index) {
                (Operand::List(elements), Some(index)) if index < elements.len() => elements[index].clone(),
                _ => Operand::Component(Box::new(operand), component),
            };
        }
        Ok(match cursor.offset()? {
            0 => operand,
            offset => Operand::Offset(Box::new(operand), offset),
        })
    }
}
