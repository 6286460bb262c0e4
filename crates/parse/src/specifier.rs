//! Declaration specifiers, with class and enumeration heads [dcl.spec].

use crate::ast::*;
use crate::attribute::Attributes;
use crate::cursor::{Cursor, Parsed};
use crate::name::PathMode;
use crate::{BuiltinForm, Context, NameClass};
use base::{Name, sym};
use syntax::Pos;

/// What the specifiers begin.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Declaration(Context),
    Parameter,
    /// The type of an alias, which may be defined there.
    Alias,
    TypeId,
}

/// The keywords of a fundamental type, which come in any order.
#[derive(Default)]
struct Words {
    base: Option<Name>,
    sign: Option<Name>,
    shorts: u32,
    longs: u32,
    repeated: bool,
}

impl Words {
    fn add(&mut self, word: Name) -> bool {
        match word {
            sym::SHORT => self.shorts += 1,
            sym::LONG => self.longs += 1,
            sym::SIGNED | sym::UNSIGNED => self.repeated |= self.sign.replace(word).is_some(),
            sym::VOID
            | sym::BOOL
            | sym::INT
            | sym::INT128
            | sym::FLOAT
            | sym::DOUBLE
            | sym::CHAR
            | sym::WCHAR_T
            | sym::CHAR8_T
            | sym::CHAR16_T
            | sym::CHAR32_T => self.repeated |= self.base.replace(word).is_some(),
            _ => return false,
        }
        true
    }

    fn is_empty(&self) -> bool {
        self.base.is_none() && self.sign.is_none() && self.shorts + self.longs == 0
    }

    fn fundamental(&self) -> Option<Fundamental> {
        use {Fundamental::*, target::IntKind::*};
        let by_sign = |signed, unsigned| Integer(if self.sign == Some(sym::UNSIGNED) { unsigned } else { signed });
        Some(match (self.base.unwrap_or(sym::INT), self.shorts, self.longs, self.sign) {
            _ if self.repeated => return None,
            (sym::INT, 0, 0, _) => by_sign(Int, UnsignedInt),
            (sym::INT, 1, 0, _) => by_sign(Short, UnsignedShort),
            (sym::INT, 0, 1, _) => by_sign(Long, UnsignedLong),
            (sym::INT, 0, 2, _) => by_sign(LongLong, UnsignedLongLong),
            (sym::INT128, 0, 0, _) => by_sign(Int128, UnsignedInt128),
            (sym::CHAR, 0, 0, Some(_)) => by_sign(SignedChar, UnsignedChar),
            (sym::CHAR, 0, 0, None) => Integer(Char),
            (sym::DOUBLE, 0, 1, None) => LongDouble,
            (sym::DOUBLE, 0, 0, None) => Double,
            (sym::FLOAT, 0, 0, None) => Float,
            (sym::VOID, 0, 0, None) => Void,
            (sym::BOOL, 0, 0, None) => Bool,
            (sym::WCHAR_T, 0, 0, None) => Integer(WChar),
            (sym::CHAR8_T, 0, 0, None) => Integer(Char8),
            (sym::CHAR16_T, 0, 0, None) => Integer(Char16),
            (sym::CHAR32_T, 0, 0, None) => Integer(Char32),
            _ => return None,
        })
    }
}

/// Whether `text` is a keyword that can start a type.
pub(crate) fn is_type_keyword(text: Name) -> bool {
    Words::default().add(text)
        || qualifier(text).is_some()
        || matches!(text, sym::CLASS | sym::STRUCT | sym::UNION | sym::ENUM | sym::TYPENAME | sym::ATTRIBUTE)
        || matches!(text, sym::AUTO | sym::DECLTYPE | sym::TYPEOF | sym::COMPLEX)
}

pub(crate) fn qualifier(text: Name) -> Option<Qualifiers> {
    match text {
        sym::CONST => Some(Qualifiers::CONST),
        sym::VOLATILE => Some(Qualifiers::VOLATILE),
        sym::RESTRICT => Some(Qualifiers::RESTRICT),
        _ => None,
    }
}

/// The specifiers that are no part of the type.
pub(crate) fn specifier(text: Name) -> Option<Specifiers> {
    Some(match text {
        sym::TYPEDEF => Specifiers::TYPEDEF,
        sym::STATIC => Specifiers::STATIC,
        sym::EXTERN => Specifiers::EXTERN,
        sym::THREAD_LOCAL | sym::THREAD => Specifiers::THREAD_LOCAL,
        sym::MUTABLE => Specifiers::MUTABLE,
        sym::INLINE => Specifiers::INLINE,
        sym::VIRTUAL => Specifiers::VIRTUAL,
        sym::EXPLICIT => Specifiers::EXPLICIT,
        sym::FRIEND => Specifiers::FRIEND,
        sym::CONSTEXPR => Specifiers::CONSTEXPR,
        sym::CONSTEVAL => Specifiers::CONSTEVAL,
        sym::CONSTINIT => Specifiers::CONSTINIT,
        sym::REGISTER => Specifiers::empty(),
        _ => return None,
    })
}

impl<'a> Cursor<'a, '_> {
    pub(crate) fn specifiers(&mut self, place: Place) -> Parsed<DeclSpecs<'a>> {
        let start = self.pos;
        let mut specs = self.bare_specifiers(start, TypeSpec::None);
        let (mut words, mut is_complex, mut attributes) = (Words::default(), false, Attributes::new());
        let takes_specifiers = matches!(place, Place::Declaration(_) | Place::Parameter);
        loop {
            self.attributes(&mut attributes)?;
            let text = self.current;
            if let Some(qualifier) = qualifier(text) {
                specs.qualifiers |= qualifier;
            } else if let Some(specifier) = specifier(text).filter(|_| takes_specifiers) {
                specs.specifiers |= specifier;
            } else if text == sym::THIS && place == Place::Parameter {
                specs.specifiers |= Specifiers::THIS;
            } else if matches!(text, sym::COMPLEX | sym::EXTENSION) {
                is_complex |= text == sym::COMPLEX;
            } else if !words.add(text) {
                let has_type = !words.is_empty() || !matches!(specs.ty, TypeSpec::None);
                if has_type || is_complex && !self.is_complex_element() || self.starts_typeless_declarator(place)? {
                    break;
                }
                specs.ty = self.type_specifier(place)?;
                continue;
            }
            self.advance();
            if text == sym::EXPLICIT && self.current == sym::L_PAREN {
                specs.explicit_condition = Some(self.bracketed(sym::L_PAREN, Self::conditional)?);
            }
        }
        specs.ty =
            self.combine(specs.ty, &words, is_complex).ok_or(self.error(start, "these specifiers make no type"))?;
        Ok(DeclSpecs { span: self.span_from(start), attributes: self.slice(&attributes), ..specs })
    }

    pub(crate) fn bare_specifiers(&self, start: Pos, ty: TypeSpec<'a>) -> DeclSpecs<'a> {
        DeclSpecs {
            span: self.span_from(start),
            specifiers: Specifiers::empty(),
            qualifiers: Qualifiers::empty(),
            ty,
            explicit_condition: None,
            attributes: &[],
        }
    }

    /// Tells `_Complex _Float32` from `_Complex z`, which is a complex double.
    fn is_complex_element(&self) -> bool {
        self.spelling(self.pos).starts_with("_Float") || self.spelling(self.pos) == "__float128"
    }

    fn combine(&self, ty: TypeSpec<'a>, words: &Words, is_complex: bool) -> Option<TypeSpec<'a>> {
        Some(match (ty, words.is_empty(), is_complex) {
            (_, true, false) => ty,
            (TypeSpec::None, true, true) => TypeSpec::Complex(Fundamental::Double),
            (TypeSpec::Named(path), true, true) => {
                let element = TemplateArgument { kind: ArgumentKind::Path(path), expansion: None };
                TypeSpec::Builtin(sym::COMPLEX, self.slice(&[element]))
            }
            (TypeSpec::None, false, true) => TypeSpec::Complex(words.fundamental()?),
            (TypeSpec::None, false, false) => TypeSpec::Fundamental(words.fundamental()?),
            // A storage class until C++11.
            (TypeSpec::Auto { .. }, false, false) if self.parser.dialect == target::Dialect::Cxx98 => {
                TypeSpec::Fundamental(words.fundamental()?)
            }
            _ => return None,
        })
    }

    /// Whether a constructor, destructor, conversion function or deduction guide is declared here.
    fn starts_typeless_declarator(&mut self, place: Place) -> Parsed<bool> {
        let class = match place {
            Place::Declaration(Context::Class(name)) => name,
            Place::Declaration(Context::Namespace) => None,
            _ => return Ok(false),
        };
        if !self.starts_path() {
            return Ok(matches!(self.current, sym::TILDE | sym::OPERATOR | sym::L_PAREN));
        }
        let (path, _, end) = self.peek_path(PathMode::Type)?;
        let Id::Identifier(name) = path.last.id else { return Ok(!matches!(path.last.id, Id::Decltype(_))) };
        let open = self.after_attributes(end);
        let next = self.after_attributes(self.after(open));
        let encloses_declarator = matches!(self.text(open + 1), sym::STAR | sym::AMP | sym::AMP_AMP)
            || matches!(self.text(next), sym::L_PAREN | sym::L_BRACKET);
        let scope = path.qualifier.last().map(|segment| self.text(segment.pos)).or(class);
        Ok(self.text(open) == sym::L_PAREN
            && !encloses_declarator
            && (scope == Some(name) || matches!(self.text(next), sym::ARROW | sym::COLON | sym::NOEXCEPT)))
    }

    /// One specifier that makes a whole type.
    pub(crate) fn type_specifier(&mut self, place: Place) -> Parsed<TypeSpec<'a>> {
        if let Some(placeholder) = self.placeholder(None) {
            return Ok(placeholder);
        }
        let (mut words, current) = (Words::default(), self.current);
        match current {
            sym::CLASS | sym::STRUCT | sym::UNION | sym::ENUM => {
                return self.keyed_type(matches!(place, Place::Declaration(_) | Place::Alias));
            }
            sym::TYPEOF => {
                self.advance();
                return self.type_or_unary().map(TypeSpec::Typeof);
            }
            sym::TYPENAME => self.go_to(self.pos + 1),
            word if words.add(word) => {
                self.advance();
                return words.fundamental().map(TypeSpec::Fundamental).ok_or(self.missing("a type"));
            }
            _ if self.builtin_form() == Some(BuiltinForm::Type) => {
                return Ok(TypeSpec::Builtin(self.advance(), self.parenthesized_arguments()?));
            }
            _ if !self.starts_path() => return Err(self.missing("a type")),
            _ => {}
        }
        let path = self.path(PathMode::Type)?;
        Ok(match path.last.id {
            Id::Decltype(operand) => TypeSpec::Decltype(operand),
            _ => self.placeholder(Some(path)).unwrap_or(TypeSpec::Named(path)),
        })
    }

    fn placeholder(&mut self, constraint: Option<&'a Path<'a>>) -> Option<TypeSpec<'a>> {
        let decltype = self.current == sym::DECLTYPE && self.ahead(2) == sym::AUTO && self.ahead(3) == sym::R_PAREN;
        if decltype {
            self.go_to(self.pos + 4);
        }
        (decltype || self.eat(sym::AUTO)).then_some(TypeSpec::Auto { decltype, constraint })
    }

    /// A class or enumeration specifier.
    pub(crate) fn keyed_type(&mut self, may_define: bool) -> Parsed<TypeSpec<'a>> {
        let pos = self.pos;
        let key = self.advance();
        let scoped = key == sym::ENUM && (self.eat(sym::CLASS) || self.eat(sym::STRUCT));
        let mut attributes = Attributes::new();
        self.attributes(&mut attributes)?;
        let name = if self.starts_path() { Some(self.path(PathMode::Type)?) } else { None };
        let is_final = matches!(self.ahead(1), sym::COLON | sym::L_BRACE)
            && matches!(self.spelling(self.pos), "final" | "__final" | "sealed");
        if is_final {
            self.advance();
        }
        let (mut underlying, mut bases) = (None, None);
        if may_define && self.current == sym::COLON && self.kind(self.pos + 1) != syntax::TokenKind::Number {
            self.advance();
            if key == sym::ENUM {
                underlying = Some(self.pointer_type_id()?);
            } else {
                bases = Some(self.skip_bases()?);
            }
        }
        let body = if may_define && self.current == sym::L_BRACE { Some(self.skip_pair(sym::L_BRACE)?) } else { None };
        while body.is_some() && self.current == sym::ATTRIBUTE && !self.is_declspec(self.pos) {
            self.attribute_specifier(&mut attributes)?;
        }
        body.inspect(|_| self.alignments_before(pos, &mut attributes));
        if name.is_none() && body.is_none() {
            return Err(self.missing("a name"));
        }
        let attributes = self.slice(&attributes);
        let key = match key {
            sym::ENUM => {
                return Ok(TypeSpec::Enum(self.alloc(EnumSpec { pos, scoped, attributes, name, underlying, body })));
            }
            sym::CLASS => ClassKey::Class,
            sym::UNION => ClassKey::Union,
            _ => ClassKey::Struct,
        };
        Ok(TypeSpec::Class(self.alloc(ClassSpec { pos, key, attributes, name, is_final, bases, body })))
    }

    /// Moves to the class's body, and gives the position of the first base.
    fn skip_bases(&mut self) -> Parsed<Pos> {
        let start = self.pos;
        let mut angles = 0;
        let end = self.same_level(start).find(|&pos| {
            match self.text(pos) {
                sym::LT => angles += 1,
                sym::GT => angles -= 1,
                sym::SHR => angles -= 2,
                // A `<` may have been a comparison.
                sym::L_BRACE => {
                    let next = self.after_attributes(self.after(pos));
                    return angles <= 0 || self.text(next) == sym::SEMI || self.is_identifier(next);
                }
                text => return text == sym::SEMI,
            }
            false
        });
        self.go_to(end.unwrap_or(start));
        if self.current == sym::L_BRACE { Ok(start) } else { Err(self.missing_token(sym::L_BRACE)) }
    }

    pub(crate) fn bases(&mut self) -> Parsed<&'a [BaseSpec<'a>]> {
        let bases = self.separated(|cursor| {
            cursor.skip_attributes();
            let mut is_virtual = cursor.eat(sym::VIRTUAL);
            let access =
                matches!(cursor.current, sym::PUBLIC | sym::PROTECTED | sym::PRIVATE).then(|| cursor.advance());
            is_virtual |= cursor.eat(sym::VIRTUAL);
            let first = cursor.mentions.len();
            let path = cursor.path(PathMode::Type)?;
            Ok(BaseSpec { path, is_virtual, access, expansion: cursor.expansion(first) })
        })?;
        self.expect(sym::L_BRACE)?;
        Ok(bases)
    }

    pub(crate) fn enumerators(&mut self) -> Parsed<&'a [Enumerator<'a>]> {
        self.list(sym::L_BRACE, |cursor| {
            let pos = cursor.pos;
            let name = cursor.identifier()?;
            let mut attributes = Attributes::new();
            cursor.attributes(&mut attributes)?;
            let value = cursor.introduced_by(sym::ASSIGN, Self::conditional)?;
            cursor.declare(name, NameClass::Value);
            Ok(Enumerator { pos, name, attributes: cursor.slice(&attributes), value })
        })
    }
}
