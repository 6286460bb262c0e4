//! `new` and `delete`.

use crate::call::{self, Argument, Target};
use crate::expression::scalar;
use crate::frame::Frame;
use crate::initialize::{self, initialize};
use crate::place::Place;
use crate::unit::Variant;
use crate::{abi, class, cleanup};
use cxx::{Delete, FunctionId, New, Program, Type};
use ir::{Align, Binary, Value};

/// The bytes before an array's elements. The last eight hold the number of objects.
fn cookie_size(p: &Program, element: Type, has_cookie: bool) -> i64 {
    if has_cookie { p.target.host.array_cookie_size(p.align_of(element)) as i64 } else { 0 }
}

fn count_place(f: &mut Frame, elements: Value) -> Place {
    Place::new(f.b.offset(elements, -8), Align::new(8))
}

pub fn new(f: &mut Frame, new: &New) -> Value {
    let (ty, signature) = (new.allocated, f.p.signature_of(new.allocator));
    let (element_size, cookie) = (f.p.size_of(ty), cookie_size(f.p, ty, new.has_cookie));
    let count = new.count.map(|count| scalar(f, count));
    let size = match count {
        Some(count) => {
            let elements = f.with_constant(Binary::Mul, count, element_size.into());
            let size = f.with_constant(Binary::Add, elements, cookie.into());
            // A size that overflows must fail to be allocated.
            let fits = f.compare_with(ir::Compare::ULe, count, (i64::MAX as u64 / element_size.max(1)).into());
            let too_much = f.int64(i64::MAX);
            f.b.select(fits, size, too_much)
        }
        None => f.int64(element_size as i64),
    };
    let mut arguments = call::arguments(f, &signature.parameters[1..], new.arguments, false);
    arguments.insert(0, Argument { value: size, ty: f.p.size_type() });
    let block = call::emit(f, Target::Function(new.allocator, Variant::Complete), signature, &[], &arguments, None)[0];
    let construct = |f: &mut Frame| {
        let object = Place::new(f.b.offset(block, cookie), abi::align(f.p, ty));
        let Some(count) = count else {
            initialize(f, object.into(), new.initializer);
            return object.address;
        };
        if new.has_cookie {
            let each = element_size / f.p.size_of(f.p.innermost_element(ty)).max(1);
            let (to, objects) = (count_place(f, object.address), f.with_constant(Binary::Mul, count, each.into()));
            f.write(to, objects);
        }
        initialize::array(f, object, ty, count, new.initializer);
        object.address
    };
    // The device's own allocator cannot throw.
    let is_heap = f.p.implementation(new.allocator).is_some() && !is_placement(f.p, new.allocator);
    if !new.may_be_null && !is_heap {
        return construct(f);
    }
    let is_allocated = f.is_nonzero(block);
    f.guarded(is_allocated, block, |f| cleanup::conditionally(f, construct))
}

/// Whether an allocation or deallocation function is the one that takes the object's address.
pub fn is_placement(p: &Program, function: FunctionId) -> bool {
    matches!(*p.signature_of(function).parameters, [_, second] if p.pointee(second).is_some_and(Type::is_void))
}

pub fn delete(f: &mut Frame, delete: &Delete) {
    let ty = f.p.pointee(delete.pointer.ty).unwrap_or(Type::VOID);
    let pointer = scalar(f, delete.pointer);
    let is_set = f.is_nonzero(pointer);
    f.when(is_set, |f| {
        if let Some(destructor) = class::destructor(f.p, ty).filter(|_| delete.is_virtual) {
            let (deleting, this) = class::virtual_function(f, pointer, destructor, 1);
            call::emit(f, Target::Pointer(deleting), f.p.signature_of(destructor), &[this], &[], None);
            return;
        }
        let object = Place::new(pointer, abi::least_align(f.p, ty));
        if !delete.has_cookie {
            if !f.p.is_destroying(delete.deallocator) {
                class::destroy(f, object.into(), ty);
            }
            return deallocate(f, delete.deallocator, pointer, ty, None);
        }
        let (element, cookie) = (f.p.innermost_element(ty), cookie_size(f.p, ty, true));
        let count = count_place(f, pointer);
        let count = f.read(count, ir::Type::I64);
        class::destroy_elements(f, object, element, count);
        let elements = f.with_constant(Binary::Mul, count, f.p.size_of(element).into());
        let (block, size) = (f.b.offset(pointer, -cookie), f.with_constant(Binary::Add, elements, cookie.into()));
        deallocate(f, delete.deallocator, block, ty, Some(size));
    });
}

pub fn deallocate(f: &mut Frame, function: FunctionId, block: Value, ty: Type, size: Option<Value>) {
    let signature = f.p.signature_of(function);
    let is_complete = f.p.class_of(ty).is_none_or(|class| f.p.classes[class].layout.is_some());
    let (object_size, align) = if is_complete { (f.p.size_of(ty), f.p.align_of(ty)) } else { (1, 1) };
    let argument = |&parameter: &Type| {
        let value = match parameter {
            _ if parameter == f.p.size_type() => size.unwrap_or_else(|| f.int64(object_size as i64)),
            _ if f.p.enum_of(parameter).is_some() => f.int64(align as i64),
            _ => block,
        };
        Argument { value, ty: parameter }
    };
    let arguments: Vec<_> = signature.parameters.iter().map(argument).collect();
    call::emit(f, Target::Function(function, Variant::Complete), signature, &[], &arguments, None);
}
