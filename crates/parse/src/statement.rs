//! Statements [stmt.pre]. Substatements are only skipped, to find where they end.

use crate::Context;
use crate::ast::*;
use crate::attribute::Attributes;
use crate::classify::Start;
use crate::cursor::{Cursor, Parsed, Reading};
use crate::specifier::specifier;
use base::sym;
use syntax::Pos;

impl<'a> Cursor<'a, '_> {
    pub(crate) fn statement(&mut self) -> Parsed<&'a Stmt<'a>> {
        let start = self.pos;
        let mut attributes = Attributes::new();
        self.attributes(&mut attributes)?;
        let kind = match self.current {
            sym::L_BRACE => StmtKind::Block(self.skip_pair(sym::L_BRACE)?),
            sym::IF => self.if_statement()?,
            sym::FOR => self.for_statement()?,
            sym::SWITCH | sym::WHILE | sym::DO | sym::TRY => self.keyword_statement()?,
            sym::CASE | sym::DEFAULT => self.labeled()?,
            _ if self.is_identifier(self.pos) && self.ahead(1) == sym::COLON => self.labeled()?,
            sym::BREAK | sym::CONTINUE | sym::RETURN | sym::CO_RETURN | sym::GOTO | sym::ASM => {
                let kind = self.jump_or_asm()?;
                self.expect(sym::SEMI)?;
                kind
            }

            _ if self.spelling(self.pos) == "__label__" => {
                self.skip_past_semicolon().map(|()| StmtKind::LocalLabels)?
            }
            _ => self.declaration_or_expression(start)?,
        };
        Ok(self.alloc(Stmt { span: self.span_from(start), attributes: self.slice(&attributes), kind }))
    }

    /// What can be a declaration is one [stmt.ambig]. Its attributes begin at `start`.
    fn declaration_or_expression(&mut self, start: Pos) -> Parsed<StmtKind<'a>> {
        if self.eat(sym::SEMI) {
            return Ok(StmtKind::Empty);
        }
        while self.eat(sym::EXTENSION) {}
        let after_attributes = self.pos;
        let is_declaration = specifier(self.current).is_some()
            || matches!(self.current, sym::USING | sym::NAMESPACE | sym::STATIC_ASSERT)
            || self.starts_attribute(self.pos);
        if is_declaration || self.may_declare()? {
            self.go_to(start);
            let declaration = |cursor: &mut Self| cursor.declaration(Context::Block);
            if let Some(declaration) = self.attempt(Reading::Declaration, declaration)? {
                return Ok(StmtKind::Declaration(declaration));
            }
            self.go_to(after_attributes);
        }
        let expr = self.expression()?;
        self.expect(sym::SEMI)?;
        Ok(StmtKind::Expr(expr))
    }

    fn may_declare(&mut self) -> Parsed<bool> {
        Ok(match self.peek_start()? {
            Start::Type => true,
            Start::Name(path, sym::STAR | sym::AMP | sym::AMP_AMP | sym::L_PAREN, _) => self.names_type(path),
            Start::Name(_, next, pos) => {
                specifier(next).is_some() || next == sym::OPERATOR || self.starts_attribute(pos)
            }
            Start::Other => specifier(self.current).is_some() || self.starts_attribute(self.pos),
        })
    }

    fn jump_or_asm(&mut self) -> Parsed<StmtKind<'a>> {
        Ok(match self.advance() {
            sym::BREAK => StmtKind::Break,
            sym::CONTINUE => StmtKind::Continue,
            sym::GOTO if self.eat(sym::STAR) => StmtKind::ComputedGoto(self.expression()?),
            sym::GOTO => StmtKind::Goto(self.identifier()?),
            sym::ASM => StmtKind::Asm(self.asm()?),
            keyword => {
                let value = if self.current == sym::SEMI { None } else { Some(self.expression_or_braced()?) };
                if keyword == sym::RETURN { StmtKind::Return(value) } else { StmtKind::CoReturn(value) }
            }
        })
    }

    fn labeled(&mut self) -> Parsed<StmtKind<'a>> {
        let label = match self.advance() {
            sym::DEFAULT => Label::Default,
            sym::CASE => Label::Case(self.conditional()?, self.introduced_by(sym::ELLIPSIS, Self::conditional)?),
            name => Label::Named(name),
        };
        self.expect(sym::COLON)?;
        Ok(StmtKind::Labeled(label, if self.current == sym::R_BRACE { None } else { Some(self.substatement()?) }))
    }

    fn keyword_statement(&mut self) -> Parsed<StmtKind<'a>> {
        Ok(match self.advance() {
            sym::SWITCH => {
                let (init, condition) = self.init_and_condition()?;
                StmtKind::Switch { init, condition, body: self.substatement()? }
            }
            sym::WHILE => StmtKind::While {
                condition: self.bracketed(sym::L_PAREN, Self::condition)?,
                body: self.substatement()?,
            },
            sym::DO => {
                let body = self.substatement()?;
                self.expect(sym::WHILE)?;
                let condition = self.bracketed(sym::L_PAREN, Self::expression)?;
                self.expect(sym::SEMI)?;
                StmtKind::Do { body, condition }
            }
            _ => {
                let open = self.skip_pair(sym::L_BRACE)?;
                self.go_to(self.after_handlers(self.pos));
                StmtKind::Try(open)
            }
        })
    }

    fn if_statement(&mut self) -> Parsed<StmtKind<'a>> {
        self.advance();
        let negated = self.ahead(1) == sym::CONSTEVAL && self.eat(sym::BANG);
        let consteval = self.eat(sym::CONSTEVAL);
        let constexpr = self.eat(sym::CONSTEXPR);
        let head = if consteval { None } else { Some(self.init_and_condition()?) };
        let then = self.substatement()?;
        let otherwise = self.introduced_by(sym::ELSE, Self::substatement)?;
        Ok(match head {
            Some((init, condition)) => StmtKind::If { constexpr, init, condition, then, otherwise },
            None => StmtKind::IfConsteval { negated, then, otherwise },
        })
    }

    fn semicolons_ahead(&self) -> usize {
        self.same_level(self.pos).filter(|&pos| self.text(pos) == sym::SEMI).count()
    }

    fn init_statement(&mut self) -> Parsed<Option<&'a Stmt<'a>>> {
        let start = self.pos;
        self.skip_attributes();
        Ok(match self.declaration_or_expression(start)? {
            StmtKind::Empty => None,
            kind => Some(self.alloc(Stmt { span: self.span_from(start), attributes: &[], kind })),
        })
    }

    fn init_and_condition(&mut self) -> Parsed<(Option<&'a Stmt<'a>>, Condition<'a>)> {
        self.bracketed(sym::L_PAREN, |cursor| {
            let init = if cursor.semicolons_ahead() > 0 { cursor.init_statement()? } else { None };
            Ok((init, cursor.condition()?))
        })
    }

    fn condition(&mut self) -> Parsed<Condition<'a>> {
        let has_initializer = self
            .same_level(self.pos)
            .map(|pos| self.text(pos))
            .take_while(|&text| text != sym::SEMI)
            .any(|text| matches!(text, sym::ASSIGN | sym::L_BRACE));
        if has_initializer && self.may_declare()? {
            let initialized = |cursor: &mut Self| match cursor.single_declaration()? {
                (declaration, true) => Ok(declaration),
                _ => cursor.reject(),
            };
            if let Some(declaration) = self.attempt(Reading::Declaration, initialized)? {
                return Ok(Condition::Declaration(declaration));
            }
        }
        self.expression().map(Condition::Expr)
    }

    fn for_statement(&mut self) -> Parsed<StmtKind<'a>> {
        self.advance();
        let body = self.after(self.pos);
        let kind = self.bracketed(sym::L_PAREN, |cursor| {
            let semicolons = cursor.semicolons_ahead();
            let is_range = semicolons < 2 && cursor.same_level(cursor.pos).any(|pos| cursor.text(pos) == sym::COLON);
            let init = if is_range && semicolons == 0 { None } else { cursor.init_statement()? };
            if is_range {
                let (variable, _) = cursor.single_declaration()?;
                cursor.expect(sym::COLON)?;
                return Ok(StmtKind::RangeFor { init, variable, range: cursor.expression_or_braced()?, body });
            }
            let condition = if cursor.current == sym::SEMI { None } else { Some(cursor.condition()?) };
            cursor.expect(sym::SEMI)?;
            let step = if cursor.current == sym::R_PAREN { None } else { Some(cursor.expression()?) };
            Ok(StmtKind::For { init, condition, step, body })
        })?;
        self.substatement()?;
        Ok(kind)
    }

    /// After the keyword.
    pub(crate) fn asm(&mut self) -> Parsed<&'a Asm<'a>> {
        let mut volatile = false;
        while matches!(self.current, sym::VOLATILE | sym::INLINE) {
            volatile |= self.advance() == sym::VOLATILE;
        }
        self.bracketed(sym::L_PAREN, |cursor| {
            let text = cursor.strings()?;
            let extended = cursor.current != sym::R_PAREN;
            let outputs = cursor.asm_section(Self::asm_operand)?;
            let inputs = cursor.asm_section(Self::asm_operand)?;
            let clobbers = cursor.asm_section(Self::strings)?;
            Ok(cursor.alloc(Asm { volatile, extended, text, outputs, inputs, clobbers }))
        })
    }

    fn asm_section<T: Copy>(&mut self, element: fn(&mut Self) -> Parsed<T>) -> Parsed<&'a [T]> {
        if self.current == sym::COLON_COLON {
            self.current = sym::COLON;
        } else if self.eat(sym::COLON) && !matches!(self.current, sym::COLON | sym::COLON_COLON | sym::R_PAREN) {
            // nvcc lets the commas between operands be left out.
            let mut elements = vec![element(self)?];
            while self.eat(sym::COMMA) || self.kind(self.pos) == syntax::TokenKind::String {
                elements.push(element(self)?);
            }
            return Ok(self.slice(&elements));
        }
        Ok(&[])
    }

    fn asm_operand(&mut self) -> Parsed<AsmOperand<'a>> {
        let name =
            if self.current == sym::L_BRACKET { Some(self.bracketed(sym::L_BRACKET, Self::identifier)?) } else { None };
        Ok(AsmOperand { name, constraint: self.strings()?, value: self.bracketed(sym::L_PAREN, Self::expression)? })
    }

    /// Skips a statement. Gives its end, and whether it may declare a name in the block around it.
    pub(crate) fn statement_end(&mut self) -> Parsed<(Pos, bool)> {
        use sym::*;
        let first = self.text(self.after_attributes(self.pos));
        self.substatement()?;
        Ok((self.pos, !matches!(first, L_BRACE | IF | FOR | WHILE | DO | SWITCH | TRY | RETURN | GOTO | ASM)))
    }

    /// Skips a statement, and gives its start.
    fn substatement(&mut self) -> Parsed<Pos> {
        let (start, mut links) = (self.pos, 0);
        while self.skip_statement_part()? {
            self.link(&mut links)?;
        }
        Ok(start)
    }

    /// Skips a statement up to any substatement that ends it, and says whether there is one.
    fn skip_statement_part(&mut self) -> Parsed<bool> {
        self.skip_attributes();
        match self.current {
            sym::L_BRACE => self.go_to(self.after(self.pos)),
            sym::TRY => self.go_to(self.after_handlers(self.after(self.pos + 1))),
            sym::FOR | sym::WHILE | sym::SWITCH => {
                self.advance();
                return self.skip_pair(sym::L_PAREN).map(|_| true);
            }
            sym::IF => {
                self.advance();
                self.eat(sym::BANG);
                self.eat(sym::CONSTEXPR);
                if !self.eat(sym::CONSTEVAL) {
                    self.skip_pair(sym::L_PAREN)?;
                }
                self.nested(Self::substatement)?;
                return Ok(self.eat(sym::ELSE));
            }
            sym::DO => {
                self.advance();
                self.nested(Self::substatement)?;
                self.skip_past_semicolon()?;
            }
            sym::CASE | sym::DEFAULT => return self.skip_label(),
            _ if self.is_identifier(self.pos) && self.ahead(1) == sym::COLON => return self.skip_label(),
            _ => self.skip_past_semicolon()?,
        }
        Ok(false)
    }

    fn skip_label(&mut self) -> Parsed<bool> {
        let mut colons = 1;
        let end = self.same_level(self.pos).find(|&pos| {
            colons += i32::from(self.text(pos) == sym::QUESTION) - i32::from(self.text(pos) == sym::COLON);
            colons == 0
        });
        self.go_to(end.ok_or(self.error(self.pos, "this label has no ':'"))? + 1);
        Ok(self.current != sym::R_BRACE)
    }

    fn skip_past_semicolon(&mut self) -> Parsed<()> {
        let end = self.same_level(self.pos).find(|&pos| matches!(self.text(pos), sym::SEMI | sym::ELSE));
        let end = end.or_else(|| self.same_level(self.pos).last().map(|last| self.after(last)));
        self.go_to(end.unwrap_or(self.pos));
        self.expect(sym::SEMI)
    }

    pub(crate) fn after_handlers(&self, mut pos: Pos) -> Pos {
        while self.text(pos) == sym::CATCH {
            pos = self.after(self.after(pos + 1));
        }
        pos
    }
}
