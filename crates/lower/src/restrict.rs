//! Marks the life of a local `__restrict__` variable for the optimiser.

use crate::frame::{Frame, Local};
use crate::{abi, cleanup};
use cxx::{Storage, VariableId};
use ir::{Binary, Body, Flags, Op, Type, Value};

/// Call it once the variable is initialised. A promise in a kernel's outermost block does not end.
pub fn begin(f: &mut Frame, id: VariableId, ends: bool) {
    let variable = &f.p.variables[id];
    let has_value = variable.storage == Storage::Automatic && variable.run_time_initializer.is_some();
    if !abi::is_restrict_pointer(f.p, variable.ty) || !has_value || f.p.target.opt_level == 0 || f.b.is_terminated() {
        return;
    }
    let mark = |f: &mut Frame, pointer| f.b.inst(Op::Restrict, Type::PTR, Flags::NONE, &[pointer]);
    let marked = match f.locals.get(&id) {
        Some(&Local::Value(pointer)) => {
            let marked = mark(f, pointer);
            f.locals.insert(id, Local::Value(marked));
            f.aligned.extend(f.aligned.get(&pointer).map(|&align| (marked, align)));
            marked
        }
        Some(&Local::Place(place)) if !place.volatile => {
            let pointer = f.read(place, Type::PTR);
            let marked = mark(f, pointer);
            f.stepped_pointers.push((marked, place.address));
            f.write(place, marked);
            marked
        }
        _ => return,
    };
    if ends {
        cleanup::push_release(f, marked);
    }
}

/// The optimiser follows only a variable's first value. So one in memory loses its mark, unless it is only stepped.
pub fn unmark_reassigned(body: &mut Body, variables: &[(Value, Value)]) {
    for &(mark, home) in variables {
        let is_read = |value: Value| matches!(body[value].op, Op::Load(_)) && body[value].args[0] == home;
        let is_step = |value: Value| body[value].op == Op::Binary(Binary::PtrAdd) && is_read(body[value].args[0]);
        let is_harmless = |user: Value| match (body[user].op, &body[user].args[..]) {
            // A store that is older than the mark initialises the variable.
            (Op::Store(_), &[_, stored]) => stored != home && (user < mark || stored == mark || is_step(stored)),
            (op, _) => matches!(op, Op::Load(_) | Op::Forget),
        };
        if !body.all_values().filter(|&user| body[user].args.contains(&home)).all(is_harmless) {
            body.replace(mark, body[mark].args[0]);
            body.sweep();
        }
    }
}
