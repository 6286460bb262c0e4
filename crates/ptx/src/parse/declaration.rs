//! Declarations of variables, registers and parameters.

use super::Result;
use super::cursor::{Cursor, Token};
use crate::{Initial, Linkage, Literal, Space, Type, Variable};

/// What stands before the names of a declaration.
#[derive(Clone, Copy)]
pub(super) struct Specifiers {
    pub linkage: Linkage,
    pub space: Space,
    pub element: Type,
    pub vector: u32,
    align: Option<u32>,
    managed: bool,
}

/// The most elements that an initialiser may leave out before a later one.
const MAX_IMPLIED_ELEMENTS: u64 = 1 << 24;

impl<'a> Cursor<'a> {
    pub fn specifiers(&mut self, linkage: Linkage) -> Result<Specifiers> {
        let (mut space, mut element, mut align, mut vector, mut managed) = (None, None, None, 1, false);
        let mut describes_pointee = false;
        while let Some(word) = self.dotted() {
            match word {
                "align" if describes_pointee => drop(self.count()?),
                "align" => align = Some(self.count()?),
                "ptr" => describes_pointee = true,
                "v2" => vector = 2,
                "v4" => vector = 4,
                "attribute" => {
                    self.expect("(")?;
                    managed |= self.token == Token::Dotted("managed");
                    self.skip_past(")")?;
                }
                _ => match (Space::named(word), Type::named(word)) {
                    (Some(named), _) => space = space.or(Some(named)),
                    (_, Some(named)) => element = Some(named),
                    _ => return self.error(format!("unknown directive `.{word}`")),
                },
            }
        }
        if align.is_some_and(|align| !align.is_power_of_two()) {
            return self.error("an alignment must be a power of two");
        }
        let (Some(space), Some(element)) = (space, element) else { return self.expected("a state space and a type") };
        Ok(Specifiers { linkage, space, element, vector, align, managed })
    }

    /// Reads the dimensions and the initialiser that follow a name.
    pub fn variable(&mut self, specifiers: Specifiers, name: &'a str) -> Result<Variable<'a>> {
        let Specifiers { linkage, space, element, vector, align, managed } = specifiers;
        let mut dimensions = Vec::new();
        while self.eat("[") {
            dimensions.push(if self.at("]") { 0 } else { self.integer()? as u64 });
            self.expect("]")?;
        }
        dimensions.extend((vector > 1).then_some(u64::from(vector)));
        let mut initial = Vec::new();
        if self.eat("=") {
            self.initialiser(&dimensions, &mut initial)?;
        }
        let size = elements(&dimensions).max(initial.len() as u64).saturating_mul(element.bytes().into());
        let align = align.unwrap_or(element.bytes() * vector);
        Ok(Variable { name, linkage, space, element, align, size, managed, initial })
    }

    /// Reads a whole declaration, up to its semicolon.
    pub fn variables(&mut self, specifiers: Specifiers) -> Result<Vec<Variable<'a>>> {
        self.list(";", |cursor| cursor.name().and_then(|name| cursor.variable(specifiers, name)))
    }

    pub fn parameters(&mut self) -> Result<Vec<Variable<'a>>> {
        if !self.eat("(") {
            return Ok(Vec::new());
        }
        self.list(")", |cursor| {
            let (specifiers, name) = (cursor.specifiers(Linkage::Internal)?, cursor.name()?);
            cursor.variable(specifiers, name)
        })
    }

    fn initialiser(&mut self, dimensions: &[u64], values: &mut Vec<Initial<'a>>) -> Result<()> {
        if !self.eat("{") {
            values.push(self.initial()?);
            return Ok(());
        }
        let inner = dimensions.get(1..).unwrap_or_default();
        let mut next = values.len() as u64;
        let read_row = |cursor: &mut Self| {
            if next > values.len() as u64 + MAX_IMPLIED_ELEMENTS {
                return cursor.error("an initialiser leaves out too many elements");
            }
            values.resize(values.len().max(next as usize), Initial::Literal(Literal::Integer(0)));
            next = next.saturating_add(if cursor.at("{") { elements(inner) } else { 1 });
            cursor.initialiser(inner, values)
        };
        self.list("}", read_row).map(drop)
    }

    fn initial(&mut self) -> Result<Initial<'a>> {
        if let Token::Name(_) = self.token {
            return self.address(0);
        }
        match self.constant()? {
            Literal::Integer(mask) if mask != 0 && self.eat("(") => {
                let byte = match self.token {
                    Token::Name(_) => self.address(mask.trailing_zeros())?,
                    _ => Initial::Literal(Literal::Integer(self.integer()? >> mask.trailing_zeros())),
                };
                self.expect(")").map(|()| byte)
            }
            value => Ok(Initial::Literal(value)),
        }
    }

    fn address(&mut self, shift: u32) -> Result<Initial<'a>> {
        let mut symbol = self.name()?;
        let generic = symbol == "generic" && self.eat("(");
        if generic {
            symbol = self.name()?;
            self.expect(")")?;
        }
        Ok(Initial::Address { symbol, offset: self.offset()?, generic, shift })
    }
}

fn elements(dimensions: &[u64]) -> u64 {
    dimensions.iter().fold(1, |product, &length| product.saturating_mul(length))
}
