//! Operands, and shorthand for making typed trees.

use crate::prelude::*;
use crate::template::Written;
use std::cell::Cell;

/// Known by its address, where a written zero is known by its token.
pub(crate) static NULL_LITERAL: Const<'static> = Const::Int(0);

/// A checked expression, which may still need a target type to have a type of its own.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Operand<'a> {
    Expr(&'a Expr<'a>),
    Overloads(&'a OverloadSet<'a>),
    Braced(&'a [Element<'a>], Pos),
}

impl<'a> Operand<'a> {
    pub fn pos(self) -> Pos {
        match self {
            Operand::Expr(expr) => expr.pos,
            Operand::Overloads(set) => set.pos,
            Operand::Braced(_, pos) => pos,
        }
    }

    pub fn as_expr(self) -> Option<&'a Expr<'a>> {
        match self {
            Operand::Expr(expr) => Some(expr),
            _ => None,
        }
    }
}

impl<'a> From<&'a Expr<'a>> for Operand<'a> {
    fn from(expr: &'a Expr<'a>) -> Self {
        Operand::Expr(expr)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Designator {
    Field(Name),
    Index(u64),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Element<'a> {
    pub designator: Option<Designator>,
    pub value: Operand<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct OverloadSet<'a> {
    pub name: Name,
    pub overloads: &'a [Overload],
    pub explicit: Option<&'a [Written<'a>]>,
    /// The glvalue whose member was named.
    pub object: Option<&'a Expr<'a>>,
    pub is_qualified: bool,
    /// It follows `&`.
    pub is_address: bool,
    pub pos: Pos,
}

impl<'a> OverloadSet<'a> {
    pub fn new(name: Name, overloads: &'a [Overload], pos: Pos) -> Self {
        OverloadSet { name, overloads, explicit: None, object: None, is_qualified: false, is_address: false, pos }
    }
}

impl<'a> Tu<'a> {
    pub(crate) fn expr(&self, kind: ExprKind<'a>, ty: Type, category: Category, pos: Pos) -> &'a Expr<'a> {
        let keeps_qualifiers = category != Category::Prvalue || self.is_class(ty) || self.is_array(ty);
        let ty = if keeps_qualifiers { ty.without(Qualifiers::RESTRICT) } else { ty.unqualified() };
        self.alloc(Expr { kind, ty, category, pos })
    }

    pub(crate) fn prvalue(&self, kind: ExprKind<'a>, ty: Type, pos: Pos) -> &'a Expr<'a> {
        self.expr(kind, ty, Category::Prvalue, pos)
    }

    pub(crate) fn lvalue(&self, kind: ExprKind<'a>, ty: Type, pos: Pos) -> &'a Expr<'a> {
        self.expr(kind, ty, Category::Lvalue, pos)
    }

    /// With the type and category of a call that returns `declared`.
    pub(crate) fn result(&self, kind: ExprKind<'a>, declared: Type, pos: Pos) -> &'a Expr<'a> {
        match self.kind(declared) {
            TypeKind::LvalueReference(ty) => self.lvalue(kind, ty, pos),
            TypeKind::RvalueReference(ty) if self.is_function(ty) => self.lvalue(kind, ty, pos),
            TypeKind::RvalueReference(ty) => self.expr(kind, ty, Category::Xvalue, pos),
            _ => self.prvalue(kind, declared, pos),
        }
    }

    /// What `decltype((expr))` is.
    pub(crate) fn declared_type(&mut self, expr: &Expr) -> Type {
        match expr.category {
            Category::Prvalue => expr.ty,
            Category::Lvalue => self.lvalue_reference_to(expr.ty),
            Category::Xvalue => self.rvalue_reference_to(expr.ty),
        }
    }

    pub(crate) fn constant_expr(&self, value: Const<'a>, ty: Type, pos: Pos) -> &'a Expr<'a> {
        self.result(ExprKind::Constant(self.alloc(value)), ty, pos)
    }

    pub(crate) fn int(&self, value: i128, ty: Type, pos: Pos) -> &'a Expr<'a> {
        self.constant_expr(Const::Int(value), ty, pos)
    }

    /// Like a literal `0`, which is also a null pointer constant.
    pub(crate) fn null_literal(&self, pos: Pos) -> &'a Expr<'a> {
        self.prvalue(ExprKind::Constant(&NULL_LITERAL), Type::INT, pos)
    }

    pub(crate) fn boolean(&self, value: bool, pos: Pos) -> &'a Expr<'a> {
        self.int(value.into(), Type::BOOL, pos)
    }

    pub(crate) fn int_arg(&mut self, value: i128, ty: Type) -> Arg {
        Arg::Value(ty, self.intern_const(Const::Int(value)))
    }

    /// An operand like `std::declval<ty>()`.
    pub(crate) fn declval(&mut self, ty: Type, pos: Pos) -> &'a Expr<'a> {
        let declared = if ty.is_void() { ty } else { self.rvalue_reference_to(ty) };
        self.result(ExprKind::HostOnly("an unevaluated operand"), declared, pos)
    }

    pub(crate) fn variable_expr(&self, variable: VariableId, pos: Pos) -> &'a Expr<'a> {
        self.lvalue(ExprKind::Variable(variable), self.non_reference(self.variables[variable].ty), pos)
    }

    /// `*this`, where that has the type `object`.
    pub(crate) fn this_object(&mut self, object: Type, pos: Pos) -> &'a Expr<'a> {
        let pointer = self.pointer_to(object);
        self.lvalue(ExprKind::Deref(self.prvalue(ExprKind::This, pointer, pos)), object, pos)
    }

    pub(crate) fn address_of(&mut self, glvalue: &'a Expr<'a>) -> &'a Expr<'a> {
        let pointer = self.pointer_to(glvalue.ty);
        self.prvalue(ExprKind::AddressOf(glvalue), pointer, glvalue.pos)
    }

    /// `pointer` is a prvalue pointer.
    pub(crate) fn dereference(&self, pointer: &'a Expr<'a>, pos: Pos) -> &'a Expr<'a> {
        self.lvalue(ExprKind::Deref(pointer), self.pointee(pointer.ty).unwrap_or(Type::VOID), pos)
    }

    /// The same object or value with other qualifiers, or as another kind of glvalue.
    pub(crate) fn viewed_as(&self, expr: &'a Expr<'a>, ty: Type, category: Category) -> &'a Expr<'a> {
        if expr.ty == ty && expr.category == category {
            return expr;
        }
        self.expr(ExprKind::Convert(Conversion::Identity, expr), ty, category, expr.pos)
    }

    pub(crate) fn xvalue(&self, glvalue: &'a Expr<'a>) -> &'a Expr<'a> {
        self.viewed_as(glvalue, glvalue.ty, Category::Xvalue)
    }

    /// Materialises a prvalue.
    pub(crate) fn glvalue(&self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        if expr.is_glvalue() {
            return expr;
        }
        let temporary = self.alloc(cxx::Temporary { initializer: expr, is_extended: Cell::new(false) });
        self.expr(ExprKind::Temporary(temporary), expr.ty, Category::Xvalue, expr.pos)
    }

    /// The lvalue-to-rvalue, array-to-pointer and function-to-pointer conversions. A class is left as it is.
    pub(crate) fn rvalue(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        match self.kind(expr.ty) {
            TypeKind::Array(..) => {
                let pointer = self.decayed(expr.ty);
                self.prvalue(ExprKind::Decay(self.glvalue(expr)), pointer, expr.pos)
            }
            TypeKind::Function(_) => self.address_of(expr),
            TypeKind::Class(_) | TypeKind::Void => expr,
            _ if expr.is_glvalue() => self.prvalue(ExprKind::Load(expr), expr.ty, expr.pos),
            _ => expr,
        }
    }

    /// A prvalue converted to another arithmetic or enumeration type, or to `bool`.
    pub(crate) fn arithmetic(&self, value: &'a Expr<'a>, to: Type) -> &'a Expr<'a> {
        match value.kind {
            _ if value.ty == to.unqualified() => value,
            ExprKind::Constant(&Const::Int(int)) if self.int_format(to).is_some() => {
                self.int(self.wrap(int, to), to, value.pos)
            }
            _ => self.prvalue(ExprKind::Convert(Conversion::Arithmetic, value), to, value.pos),
        }
    }

    /// For an expression whose value is not used.
    pub(crate) fn discarded(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        let is_read = matches!(expr.kind, ExprKind::Variable(_) | ExprKind::Deref(_) | ExprKind::Field(..));
        if self.is_class(expr.ty) || self.is_array(expr.ty) {
            self.glvalue(expr)
        } else if is_read && expr.ty.is_volatile() {
            self.rvalue(expr)
        } else {
            expr
        }
    }

    /// `array[index]`, for a glvalue array. It has the array's category.
    pub(crate) fn array_element(&mut self, array: &'a Expr<'a>, index: &'a Expr<'a>) -> &'a Expr<'a> {
        let pointer = self.rvalue(array);
        let offset = ExprKind::PointerOffset { pointer, index, subtract: false, index_first: false };
        let element = self.dereference(self.prvalue(offset, pointer.ty, array.pos), array.pos);
        self.viewed_as(element, element.ty, array.category)
    }
}
