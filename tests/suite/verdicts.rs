//! A test that lacks a tool is reported as ignored, and fails in CI. `tests/known-failures.txt` names the tests that are
//! expected to fail, so that one which starts to pass is noticed. `SHOW_KNOWN=1` lets them fail aloud.

use crate::support::{Test, on_path};
use libtest_mimic::{Completion, Trial};
use std::env;
use std::panic::{AssertUnwindSafe, catch_unwind};

const KNOWN_FAILURES: &str = include_str!("../known-failures.txt");

pub fn trial(test: Test) -> Trial {
    let is_known = KNOWN_FAILURES.lines().any(|name| name == test.name) && env::var_os("SHOW_KNOWN").is_none();
    Trial::ignorable_test(test.name, move || {
        if let Some(tool) = test.tools.iter().find(|tool| on_path(tool).is_none()) {
            let reason = format!("{tool} is not installed");
            return if env::var_os("CI").is_some() { Err(reason.into()) } else { Ok(Completion::ignored_with(reason)) };
        }
        match catch_unwind(AssertUnwindSafe(test.body)).unwrap_or_else(|_| Err("panicked".into())) {
            Ok(()) if is_known => Err("this passes now: remove it from tests/known-failures.txt".into()),
            Err(_) if is_known => Ok(Completion::ignored_with("known failure")),
            outcome => outcome.map(|()| Completion::Completed),
        }
    })
}
