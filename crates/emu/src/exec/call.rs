//! Calls, and the frames that hold their registers and local memory.

use std::cell::RefCell;
use std::rc::Rc;

use super::Context;
use super::warp::Status;
use crate::code::{Action, Call, Callee, Code, LOCAL_GAP, Local};
use crate::fault::{FaultKind, Outcome, demangled};
use crate::registers::{Mask, Row, first_lane};

/// Limits on a thread's calls, in rows of registers and bytes of local memory.
const MAX_ROWS: usize = 1 << 18;
const MAX_LOCAL_BYTES: u32 = 1 << 20;
const RETURN_ADDRESS_BYTES: u64 = 8;

/// One call, shared by the lanes that made it together.
pub struct Frame {
    pub code: &'static Code,
    /// Its first row among the warp's.
    pub base: usize,
    pub local_base: u32,
    /// What `alloca` has added to the function's local variables.
    allocated: RefCell<Vec<Local>>,
    /// The least that the calls since the first recursive one take of a GPU's stack. The driver finds room for the rest.
    recursive_bytes: u64,
    /// The frame and position of the call.
    pub caller: Option<(Rc<Frame>, usize)>,
}

impl Frame {
    pub fn of_kernel(code: &'static Code) -> Frame {
        Frame {
            code,
            base: 0,
            local_base: code.local_align.max(256),
            allocated: RefCell::default(),
            recursive_bytes: 0,
            caller: None,
        }
    }

    pub fn free_allocations(&self) {
        self.allocated.borrow_mut().clear();
    }

    pub fn local_end(&self) -> u32 {
        let last = self.allocated.borrow().last().map(|last| last.offset + last.size + LOCAL_GAP as u32);
        self.local_base + last.unwrap_or(self.code.local_bytes)
    }

    /// What counts against the limit of the stack.
    fn stack_bytes(&self) -> u64 {
        self.recursive_bytes + self.allocated.borrow().iter().map(|local| u64::from(local.size)).sum::<u64>()
    }

    /// The local variable of a live call that starts at an address or closest below it, and where it starts.
    #[inline]
    pub fn local_at_or_below(&self, address: u32) -> Option<(u32, Local)> {
        self.chain().find_map(|frame| {
            let offset = address.checked_sub(frame.local_base)?;
            let among =
                |locals: &[Local]| locals[..locals.partition_point(|local| local.offset <= offset)].last().copied();
            let local = among(&frame.allocated.borrow()).or_else(|| among(&frame.code.locals))?;
            Some((frame.local_base + local.offset, local))
        })
    }

    /// This frame, then those of its callers.
    pub fn chain(&self) -> impl Iterator<Item = &Frame> {
        std::iter::successors(Some(self), |frame| frame.caller.as_ref().map(|(caller, _)| &**caller))
    }

    /// Whether the same calls led to both, even if at different times.
    pub fn is_same(&self, other: &Frame) -> bool {
        let place = |frame: &Frame| (frame.base, std::ptr::from_ref(frame.code), frame.caller.as_ref().map(|c| c.1));
        let mut pairs = self.chain().zip(other.chain()).take_while(|(a, b)| !std::ptr::eq(*a, *b));
        pairs.all(|(a, b)| place(a) == place(b))
    }
}

impl Drop for Frame {
    /// Drops a deep chain without recursion.
    fn drop(&mut self) {
        let mut caller = self.caller.take();
        while let Some(mut frame) = caller.and_then(|(frame, _)| Rc::into_inner(frame)) {
            caller = frame.caller.take();
        }
    }
}

impl Context<'_> {
    fn check_stack(&mut self, mask: Mask, user: &str, bytes: u64) -> Outcome {
        let limit = self.grid.launch.stack_limit;
        if bytes <= limit || !self.device().checks || self.is_silenced(FaultKind::StackOverflow, None) {
            return Ok(());
        }
        let message = format!("stack overflow: {user} needs more than the {limit} bytes of cudaLimitStackSize");
        Err(self.fault(FaultKind::StackOverflow, mask, &message))
    }

    /// Returns the local address of the new bytes.
    pub fn allocate_on_stack(&mut self, mask: Mask, size: u64, align: u32) -> Outcome<u32> {
        let start = u64::from(self.frame.local_end()).next_multiple_of(align.max(16).into());
        if start.saturating_add(size) > MAX_LOCAL_BYTES.into() {
            return Err(self.fault(FaultKind::StackOverflow, mask, "stack overflow"));
        }
        self.check_stack(mask, "alloca", self.frame.stack_bytes() + size)?;
        let offset = start as u32 - self.frame.local_base;
        self.frame.allocated.borrow_mut().push(Local { name: "alloca", offset, size: size as u32 });
        self.warp.local.open(start as u32..self.frame.local_end(), mask, self.warp.checks);
        Ok(start as u32)
    }

    /// Lanes that are elsewhere may still need the memory, in which case it stays until the call returns.
    pub fn restore_stack(&mut self, mask: Mask, end: u32) {
        if mask == self.warp.live {
            self.frame.allocated.borrow_mut().retain(|local| self.frame.local_base + local.offset < end);
        }
    }

    pub(super) fn call(&mut self, pc: usize, call: &Call, mut mask: Mask) -> Outcome {
        let program = self.grid.launch.kernel.program;
        let routine = match call.callee {
            Callee::Direct(routine) => routine,
            Callee::Indirect(pointer) => {
                let address: u64 = self.regs.get(pointer, first_lane(mask));
                let others = Row::from_fn(|lane| (self.regs.get::<u64>(pointer, lane) != address).into()).nonzero();
                self.park(pc, mask & others, Status::Ready);
                mask &= !others;
                let message =
                    || format!("a call through the pointer {address:#x}, which is no device function's address");
                program.routine_at(address).ok_or_else(|| self.fault(FaultKind::IllegalAddress, mask, &message()))?
            }
        };
        let (code, caller) = (program.code(routine)?, self.frame.clone());
        let parameters = code.formals.get(code.source.results.len()..).unwrap_or_default();
        if code.source.is_kernel || parameters.len() != call.arguments.len() {
            let message = format!("a call does not match the parameters of {}", demangled(code.source.name));
            return Err(self.fault(FaultKind::IllegalInstruction, mask, &message));
        }
        let base = caller.base + caller.code.rows;
        let local_base = caller.local_end().next_multiple_of(code.local_align);
        if base > MAX_ROWS || local_base > MAX_LOCAL_BYTES {
            return Err(self.fault(FaultKind::StackOverflow, mask, "stack overflow"));
        }
        let recurs = caller.recursive_bytes > 0 || caller.chain().any(|frame| std::ptr::eq(frame.code, code));
        let own_bytes = RETURN_ADDRESS_BYTES + code.declared_bytes;
        let recursive_bytes = if recurs { caller.recursive_bytes + own_bytes } else { 0 };
        self.check_stack(mask, "recursion", recursive_bytes)?;
        let frame = Rc::new(Frame {
            recursive_bytes,
            code,
            base,
            local_base,
            allocated: RefCell::default(),
            caller: Some((caller.clone(), pc)),
        });
        self.warp.enter(&frame, mask);
        for (argument, &(first, rows)) in call.arguments.iter().zip(parameters) {
            for (row, &src) in (0..rows).zip(argument) {
                self.warp.copy_row((&caller, src), (&frame, first.nth(row)), mask);
            }
        }
        Ok(())
    }

    pub(super) fn return_to_caller(&mut self, mask: Mask) {
        let Some((caller, pc)) = &self.frame.caller else { return };
        let Action::Call(call) = &caller.code.ops[*pc].action else { unreachable!("a frame is made by a call") };
        for (result, &(first, rows)) in call.results.iter().zip(&self.frame.code.formals) {
            for (row, &dst) in (0..rows).zip(result) {
                self.warp.copy_row((&self.frame, first.nth(row).into()), (caller, dst), mask);
            }
        }
        self.warp.park(caller, pc + 1, mask, Status::Ready);
    }
}
