//! The walk over all of one run-time tree.

use super::{Use, sides, textures};
use crate::prelude::*;
use crate::{class, function, layout, leniency, special, verify, vtable};
use cxx::{AddressBase, Body, Callee, Member, Storage, VariableFlags};

/// What the `return` statements seen so far name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Returned {
    Nothing,
    Local(VariableId),
    Various,
}

/// Why a tree is walked. Each has the checks of those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Purpose {
    /// It is of a function for both sides that only the host may ever call.
    Shared,
    /// It is of a device function that nothing uses. nvcc lets that name what is the host's.
    Unused,
    /// It will not be compiled, though nvcc would.
    Checked,
    /// All that it uses is needed too.
    Compiled,
}

pub(super) struct Walk<'t, 'a> {
    pub tu: &'t mut Tu<'a>,
    user: Option<FunctionId>,
    returned: Returned,
    purpose: Purpose,
    /// The functions that a tree which is not compiled uses, and where.
    pub callees: Vec<(FunctionId, Pos)>,
}

impl<'t, 'a> Walk<'t, 'a> {
    pub fn new(tu: &'t mut Tu<'a>, user: Option<FunctionId>, purpose: Purpose) -> Self {
        Walk { tu, user, returned: Returned::Nothing, purpose, callees: Vec::new() }
    }

    pub fn body(&mut self, function: FunctionId, body: &'a Body<'a>) -> Sem<()> {
        body.initializers.iter().try_for_each(|initializer| self.expr(initializer.value))?;
        for initializer in body.initializers {
            if let cxx::Subobject::Field(path) = initializer.target {
                path.iter().try_for_each(|&field| self.class(self.tu.fields[field].class, initializer.value.pos))?;
            }
        }
        self.statements(body.statements)?;
        if let (Returned::Local(variable), Purpose::Compiled) = (self.returned, self.purpose) {
            self.tu.device.named_results.insert(function, variable);
        }
        Ok(())
    }

    fn statements<'s>(&mut self, statements: impl IntoIterator<Item = &'s Stmt<'a>>) -> Sem<()>
    where
        'a: 's,
    {
        let mut failures = Vec::new();
        for statement in statements {
            failures.extend(self.statement(statement).err());
            if !failures.is_empty() && (self.tu.is_system(statement.pos) || failures.len() == super::MOST_ERRORS) {
                break;
            }
        }
        crate::errors::together(self.tu, &failures)
    }

    pub fn statement(&mut self, s: &Stmt<'a>) -> Sem<()> {
        match s.kind {
            StmtKind::Expr(e) => self.expr(e),
            StmtKind::Declare(variable) => self.declaration(variable, s.pos),
            StmtKind::Block(statements) => self.statements(statements),
            StmtKind::If(condition, then, otherwise) => {
                let test = Stmt { kind: StmtKind::Expr(condition), pos: s.pos };
                self.statements([&test, then].into_iter().chain(otherwise))
            }
            StmtKind::Loop(repeated) => {
                repeated.variable.map_or(Ok(()), |variable| self.declaration(variable, s.pos))?;
                self.exprs(repeated.condition.as_slice())?;
                self.exprs(repeated.step.as_slice())?;
                self.statement(repeated.body)
            }
            StmtKind::Switch { value, body, .. } => self.expr(value).and_then(|()| self.statement(body)),
            StmtKind::Return(Some(value)) => {
                self.returned = match (self.returned, self.named_result(s, value)) {
                    (Returned::Nothing, Some(variable)) => Returned::Local(variable),
                    (Returned::Local(known), Some(variable)) if known == variable => self.returned,
                    _ => Returned::Various,
                };
                self.expr(value)
            }
            StmtKind::Asm(asm) => {
                asm.outputs.iter().try_for_each(|output| self.written(output.value))?;
                asm.inputs.iter().try_for_each(|input| self.expr(input.value))
            }
            _ => Ok(()),
        }
    }

    /// The local that `return name;` may leave where it is [class.copy.elision].
    fn named_result(&self, s: &Stmt, value: &Expr) -> Option<VariableId> {
        let ExprKind::Construct { arguments: [source, ..], .. } = value.plain().kind else { return None };
        let ExprKind::Variable(id) = source.plain().kind else { return None };
        let (variable, class) = (&self.tu.variables[id], self.tu.class_of(value.ty)?);
        let is_whole_operand = (s.pos + 1..source.plain().pos).all(|pos| self.tu.token(pos).text == sym::L_PAREN);
        let is_plain_local = variable.storage == Storage::Automatic
            && !variable.flags.contains(VariableFlags::PARAMETER)
            && variable.alignment.is_none()
            && variable.ty.without(Qualifiers::CONST) == value.ty.unqualified();
        (is_whole_operand && is_plain_local && self.tu.classes[class].is_passed_by_address).then_some(id)
    }

    fn declaration(&mut self, id: VariableId, pos: Pos) -> Sem<()> {
        let cxx::Variable { ty, flags, storage, run_time_initializer, .. } = self.tu.variables[id];
        match storage {
            Storage::Automatic => self.destroyed(ty, pos)?,
            _ if flags.contains(VariableFlags::UNDEFINED) => {}
            Storage::Thread if self.purpose > Purpose::Shared => sides::check_variable(self.tu, id, pos)?,
            _ => self.static_variable(id, pos)?,
        }
        self.exprs(run_time_initializer.as_slice())
    }

    pub fn static_variable(&mut self, id: VariableId, pos: Pos) -> Sem<()> {
        if self.tu.variables[id].flags.contains(VariableFlags::TOOLKIT_BUILTIN) {
            return self.laid_out(self.tu.variables[id].ty, pos);
        }
        match self.purpose {
            Purpose::Shared | Purpose::Unused => return Ok(()),
            Purpose::Compiled if !self.tu.reach.variables.insert(id) => return Ok(()),
            Purpose::Checked | Purpose::Compiled => self.laid_out(self.tu.variables[id].ty, pos)?,
        }
        if let Some(handle) = textures::handle(self.tu, id) {
            self.tu.device.handles.insert(id, handle);
            return Ok(());
        }
        match sides::checked_value(self.tu, id, pos)? {
            Some(value) if self.purpose == Purpose::Compiled => self.constant(self.tu.variables[id].ty, value, pos),
            _ => Ok(()),
        }
    }

    /// `is_read` tells that only the variable's value is used.
    fn variable(&mut self, id: VariableId, is_read: bool, pos: Pos) -> Sem<()> {
        let cxx::Variable { ty, storage, parent, .. } = self.tu.variables[id];
        if storage != Storage::Automatic {
            return self.static_variable(id, pos);
        }
        if !is_read && self.purpose == Purpose::Compiled {
            self.tu.device.addressed.insert(id);
        }
        // Another function's local is usable if it is constant.
        let value = self.tu.fixed_value(id).filter(|_| Some(parent) != self.user.map(Parent::Function));
        value.map_or(Ok(()), |value| self.constant(ty, value, pos))
    }

    /// An lvalue that is assigned to.
    fn written(&mut self, target: &'a Expr<'a>) -> Sem<()> {
        sides::check_writable(self.tu, target, self.purpose == Purpose::Compiled)?;
        self.expr(target)
    }

    pub fn function(&mut self, id: FunctionId, pos: Pos) -> Sem<()> {
        function::redeclaration::gather(self.tu, id)?;
        let is_kernel = self.tu.functions[id].flags.contains(FunctionFlags::GLOBAL);
        if self.purpose >= Purpose::Checked
            && !is_kernel
            && !sides::is_on_device(self.tu, id)
            && !leniency::may_call_host(self.tu, id, self.user)?
        {
            return sides::wrong_function(self.tu, id, self.user, pos);
        }
        if is_kernel && self.tu.target.hostless {
            super::add_root(self.tu, cxx::Root::Function(id));
        } else if self.purpose == Purpose::Compiled {
            super::enqueue(self.tu, id, Use { user: self.user, pos });
        } else {
            self.callees.push((id, pos));
        }
        Ok(())
    }

    fn class(&mut self, class: ClassId, pos: Pos) -> Sem<()> {
        if self.tu.classes[class].layout.is_some() { Ok(()) } else { layout::of_class(self.tu, class, pos) }
    }

    fn laid_out(&mut self, ty: Type, pos: Pos) -> Sem<()> {
        match self.tu.kind(self.tu.innermost_element(ty)) {
            TypeKind::Class(class) => self.class(class, pos),
            TypeKind::MemberPointer { class, .. } if self.tu.target.host.is_microsofts() => {
                layout::of_type(self.tu, ty, pos)?;
                layout::of_type(self.tu, class, pos).probe().map(drop)
            }
            _ => Ok(()),
        }
    }

    fn pointee_laid_out(&mut self, ty: Type, pos: Pos) -> Sem<()> {
        self.laid_out(self.tu.pointee(ty).unwrap_or(ty), pos)
    }

    pub fn destroyed(&mut self, ty: Type, pos: Pos) -> Sem<()> {
        let element = self.tu.innermost_element(ty);
        if !self.tu.is_class(element) {
            return Ok(());
        }
        self.laid_out(element, pos)?;
        special::destructor(self.tu, element, pos)?.map_or(Ok(()), |destructor| self.function(destructor, pos))
    }

    fn member(&mut self, member: Member, pos: Pos) -> Sem<()> {
        match member {
            Member::Field(field) => self.class(self.tu.fields[class::fields::path_to(self.tu, field)[0]].class, pos),
            Member::Function(function) if class::is_virtual(self.tu, function)? => self.slots(function, pos),
            Member::Function(function) => self.function(function, pos),
        }
    }

    fn slots(&mut self, function: FunctionId, pos: Pos) -> Sem<()> {
        if self.purpose >= Purpose::Checked && !sides::is_on_device(self.tu, function) {
            return sides::wrong_function(self.tu, function, self.user, pos);
        }
        if self.purpose < Purpose::Compiled {
            return Ok(());
        }
        super::signature(self.tu, self.tu.signature_of(function), pos)?;
        self.tu.class_of_method(function).map_or(Ok(()), |class| vtable::slots(self.tu, class))
    }

    fn constant(&mut self, ty: Type, value: Const<'a>, pos: Pos) -> Sem<()> {
        self.constant_type(ty, true, pos)?;
        self.constant_value(value, pos)
    }

    /// A constant holds the vtable pointers of its complete objects.
    fn constant_type(&mut self, ty: Type, is_complete: bool, pos: Pos) -> Sem<()> {
        let Some(class) = self.tu.class_of(self.tu.innermost_element(ty)) else { return Ok(()) };
        if self.purpose < Purpose::Compiled {
            return Ok(());
        }
        if is_complete {
            super::vtables(self, class, pos)?;
        }
        if !self.tu.reach.constant_classes.insert(class) {
            return Ok(());
        }
        let (bases, fields) = (self.tu.classes[class].bases, self.tu.classes[class].fields);
        bases.iter().try_for_each(|base| self.constant_type(self.tu.classes[base.class].ty, false, pos))?;
        fields.iter().try_for_each(|&field| self.constant_type(self.tu.fields[field].ty, true, pos))
    }

    fn constant_value(&mut self, value: Const<'a>, pos: Pos) -> Sem<()> {
        match value {
            Const::Address(address) => match address.base {
                AddressBase::Variable(variable) => self.variable(variable, false, pos),
                AddressBase::Function(function) => self.function(function, pos),
                _ => Ok(()),
            },
            Const::Member(pointer) => {
                pointer.conversions.iter().try_for_each(|&(derived, ..)| self.class(derived, pos))?;
                self.member(pointer.member, pos)
            }
            Const::Aggregate(parts) => parts.iter().try_for_each(|&part| self.constant_value(part, pos)),
            Const::Array { elements, filler } => {
                elements.iter().chain(filler).try_for_each(|&element| self.constant_value(element, pos))
            }
            Const::Union(_, &member) => self.constant_value(member, pos),
            _ => Ok(()),
        }
    }

    fn exprs(&mut self, exprs: &[&'a Expr<'a>]) -> Sem<()> {
        self.each(exprs, Self::expr)
    }

    /// In the user's code, the walk goes on after a mistake.
    #[inline]
    fn each(&mut self, mut rest: &[&'a Expr<'a>], walk: impl Fn(&mut Self, &'a Expr<'a>) -> Sem<()>) -> Sem<()> {
        while let Some(&e) = rest.split_off_first() {
            if let Err(first) = walk(self, e) {
                let later = rest.iter().filter(|_| !self.tu.is_system(e.pos)).copied().collect::<Vec<_>>();
                let others = later.into_iter().filter_map(|e| walk(self, e).err()).take(super::MOST_ERRORS);
                let failures: Vec<_> = std::iter::once(first).chain(others).collect();
                return crate::errors::together(self.tu, &failures);
            }
        }
        Ok(())
    }

    /// The caller destroys what initialises a parameter.
    fn arguments(&mut self, arguments: &[&'a Expr<'a>]) -> Sem<()> {
        self.each(arguments, |this, argument| {
            if let Some(class) = this.tu.class_of(argument.ty).filter(|_| !argument.is_glvalue()) {
                this.destroyed(argument.ty, argument.pos)?;
                special::is_passed_by_address(this.tu, class)?;
            }
            this.expr(argument)
        })
    }

    fn expr(&mut self, e: &'a Expr<'a>) -> Sem<()> {
        use ExprKind::*;
        if !e.is_glvalue() {
            self.laid_out(e.ty, e.pos)?;
        }
        match e.kind {
            Constant(&value) if e.is_glvalue() => self.constant_value(value, e.pos),
            Constant(&value) => self.constant(e.ty, value, e.pos),
            Zero | Uninitialized | String(_) | This | VariadicArguments | Throw => Ok(()),
            Variable(variable) => self.variable(variable, false, e.pos),
            Function(function) if self.calls_immediate_at_run_time(function) => {
                fatal!(self.tu, e.pos, "{} is consteval, so it has no address", function)
            }
            Function(function) => self.function(function, e.pos),
            Load(&Expr { kind: Variable(variable), pos, .. })
                if self.tu.is_scalar(e.ty) && !self.tu.is_wide_float(e.ty) =>
            {
                self.variable(variable, true, pos)
            }
            Load(object) if self.tu.is_scalar(e.ty) => self.expr(object),
            Field(_, field) if self.tu.reach.host_references.contains(&field) => {
                let name = self.tu.fields[field].name.unwrap_or(sym::THIS);
                wrong_side!(self.tu, e.pos, "{} is captured by reference from host code; capture it by value", name)
            }
            Field(object, _) | ToBase(object, _) | Load(object) | Decay(object) => {
                self.pointee_laid_out(object.ty, e.pos).and_then(|()| self.expr(object))
            }
            ToDerived(object, _) => self.pointee_laid_out(e.ty, e.pos).and_then(|()| self.expr(object)),
            Deref(operand)
            | AddressOf(operand)
            | Convert(_, operand)
            | Unary(_, operand)
            | MemberDefault(operand)
            | Union(_, operand)
            | ArrayLoop { element: operand, .. } => self.expr(operand),
            Temporary(temporary) => self.destroyed(e.ty, e.pos).and_then(|()| self.expr(temporary.initializer)),
            Binary(_, left, right)
            | Compare(_, left, right)
            | And(left, right)
            | Or(left, right)
            | Comma(left, right)
            | MemberAccess(left, right)
            | Part(left, right) => self.exprs(&[left, right]),
            PointerOffset { pointer: left, index: right, .. } | PointerDifference(left, right) => {
                self.pointee_laid_out(left.ty, e.pos).and_then(|()| self.exprs(&[left, right]))
            }
            Modify { target, value, .. } => {
                self.pointee_laid_out(target.ty, e.pos)?;
                self.written(target).and_then(|()| self.expr(value))
            }
            Assign { target, value } => {
                self.laid_out(target.ty, e.pos)?;
                self.written(target).and_then(|()| self.expr(value))
            }
            Conditional(condition, then, otherwise) => self.exprs(&[condition, then, otherwise]),
            Call(call) => self.call(call, e.pos),
            Construct { constructor, arguments, .. } => {
                self.function(constructor, e.pos).and_then(|()| self.arguments(arguments))
            }
            Aggregate(parts) => self.exprs(parts),
            Array { elements, filler } => self.exprs(elements).and_then(|()| self.exprs(filler.as_slice())),
            Let(variable, rest) => self.declaration(variable, e.pos).and_then(|()| self.expr(rest)),
            MemberPointer(member) => self.member(member, e.pos),
            ConvertMemberPointer { operand, derived, .. } => {
                self.class(derived, e.pos).and_then(|()| self.expr(operand))
            }
            New(new) => self.new_expression(new, e.pos),
            Delete(delete) => self.delete_expression(delete, e.pos),
            Statements(statements, value) => self.statements(statements).and_then(|()| self.exprs(value.as_slice())),
            Builtin(call) => self.builtin(e, call),
            Launch { kernel, configuration, arguments } => {
                if self.purpose > Purpose::Shared {
                    verify::kernel::device_launch(self.tu, kernel, arguments)?;
                }
                self.expr(kernel)?;
                self.arguments(configuration).and_then(|()| self.exprs(arguments))
            }
            HostOnly(_) if self.purpose == Purpose::Shared => Ok(()),
            HostOnly(feature) => wrong_side!(self.tu, e.pos, "device code cannot use {}", feature),
        }
    }

    fn call(&mut self, call: &'a cxx::Call<'a>, pos: Pos) -> Sem<()> {
        match call.callee {
            Callee::Direct(function) if self.tu.functions[function].flags.contains(FunctionFlags::GLOBAL) => {
                return fatal!(self.tu, pos, "the kernel {} cannot be called; launch it with <<<…>>>", function);
            }
            Callee::Direct(function) if self.calls_immediate_at_run_time(function) => {
                return fatal!(self.tu, pos, "{} is consteval, but this call is not a constant expression", function);
            }
            Callee::Direct(function) => self.function(function, pos)?,
            Callee::Virtual(function) => self.slots(function, pos)?,
            Callee::Pointer(pointer) | Callee::Member(pointer) => {
                if let TypeKind::Pointer(ty) | TypeKind::MemberPointer { member: ty, .. } = self.tu.kind(pointer.ty)
                    && let Some(signature) = self.tu.signature(ty)
                {
                    super::signature(self.tu, signature, pos)?;
                }
                self.expr(pointer)?;
            }
        }
        self.exprs(call.object.as_slice())?;
        self.arguments(call.arguments)
    }

    /// A `constexpr` caller may become immediate itself [expr.const].
    fn calls_immediate_at_run_time(&self, callee: FunctionId) -> bool {
        let has = |function: FunctionId, flag| self.tu.functions[function].flags.contains(flag);
        self.purpose > Purpose::Shared
            && has(callee, FunctionFlags::CONSTEVAL)
            && self.user.is_some_and(|user| !has(user, FunctionFlags::CONSTEXPR))
    }

    fn new_expression(&mut self, new: &'a cxx::New<'a>, pos: Pos) -> Sem<()> {
        self.laid_out(new.allocated, pos)?;
        self.function(new.allocator, pos)?;
        self.arguments(new.arguments)?;
        self.exprs(new.count.as_slice())?;
        self.expr(new.initializer)
    }

    fn delete_expression(&mut self, delete: &'a cxx::Delete<'a>, pos: Pos) -> Sem<()> {
        self.expr(delete.pointer)?;
        let ty = self.tu.pointee(delete.pointer.ty).unwrap_or(Type::VOID);
        if delete.is_virtual {
            return special::destructor(self.tu, ty, pos)?.map_or(Ok(()), |destructor| self.slots(destructor, pos));
        }
        self.destroyed(ty, pos)?;
        self.function(delete.deallocator, pos)
    }

    fn builtin(
        &mut self,
        e: &'a Expr<'a>,
        &cxx::BuiltinCall { builtin, arguments, .. }: &cxx::BuiltinCall<'a>,
    ) -> Sem<()> {
        arguments.iter().try_for_each(|argument| self.laid_out(argument.ty, e.pos))?;
        let is_texture = matches!(builtin, cxx::builtins::Builtin::Texture(_));
        for argument in arguments.iter().filter(|_| is_texture) {
            self.pointee_laid_out(argument.ty, e.pos)?;
        }
        self.arguments(arguments)
    }
}
