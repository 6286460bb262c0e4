//! What kernels print, and what becomes of faults.

use std::fmt::Display;
use std::sync::atomic::Ordering::SeqCst;

use emu::{Fault, FaultKind};

use crate::context::Context;
use crate::error::Error;
use crate::machine::{Machine, lock};
use crate::{memory, schedule};

/// The process around the model.
pub trait Console: Send + Sync {
    fn print(&self, text: &[u8]);
    fn complain(&self, message: &dyn Display);
    /// From now on, faults of the host's code have to reach [`crate::watch::on_trap`].
    fn catch_traps(&self);
    fn exit_with_failure(&self) -> !;
}

impl Machine {
    pub(crate) fn show_output(&self) {
        let text = std::mem::take(&mut *lock(&self.emulator.output));
        if !text.is_empty() {
            self.console.print(&text);
        }
    }

    /// Ends the program after a report.
    pub(crate) fn stop(&self, report: &dyn Display) -> ! {
        self.show_output();
        self.console.complain(report);
        self.console.exit_with_failure()
    }

    /// Ends the program, because it needs something that the CPU run lacks.
    pub fn lacks(&self, what: impl Display) -> ! {
        self.stop(&format_args!("warpcc: error: the CPU run does not support {what}"))
    }

    /// Reports a mistake that lets the program go on, but not succeed.
    pub(crate) fn accuse(&self, report: &dyn Display) {
        self.show_output();
        self.console.complain(report);
        self.has_reported.store(true, SeqCst);
    }

    /// The program goes on, and meets the error that a GPU would give it.
    pub(crate) fn report(&self, context: &Context, fault: &Fault) {
        let checks = self.settings.checks;
        let (error, is_mistake) = match fault.kind {
            FaultKind::Unsupported | FaultKind::Unreadable => self.stop(fault),
            FaultKind::Assertion => (Error::Assert, false),
            FaultKind::Trap => (Error::LaunchFailure, false),
            FaultKind::IllegalAddress | FaultKind::StackOverflow => (Error::IllegalAddress, checks),
            FaultKind::MisalignedAddress => (Error::MisalignedAddress, checks),
            FaultKind::InvalidAddressSpace => (Error::InvalidAddressSpace, checks),
            FaultKind::IllegalInstruction => (Error::IllegalInstruction, checks),
            _ => (Error::LaunchFailure, true),
        };
        self.show_output();
        self.console.complain(fault);
        self.has_reported.fetch_or(is_mistake, SeqCst);
        context.raise(error);
    }

    /// Comes when the program ends.
    pub fn finish(&self) {
        schedule::let_work_end(self);
        self.show_output();
        if !self.has_reported.load(SeqCst) {
            self.memory().take_finding(true).inspect(|fault| self.accuse(fault));
            memory::report_leaks(self, |_| true);
        }
        if self.has_reported.load(SeqCst) {
            self.console.exit_with_failure();
        }
    }
}
