//! `tests/known-failures.txt` names the tests that are expected to fail, so that one which starts to pass is noticed.
//!
//! `UPDATE_EXPECT=1` brings the list in line with the tests that were run. `SHOW_KNOWN=1` lets them fail aloud.

use crate::support::{Test, project};
use libtest_mimic::{Completion, Trial};
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

pub struct List {
    file: PathBuf,
    names: Arc<Mutex<BTreeSet<String>>>,
    is_updating: bool,
}

impl List {
    pub fn read() -> List {
        let file = project().join("tests/known-failures.txt");
        let names = std::fs::read_to_string(&file).unwrap().lines().map(str::to_owned).collect();
        List { file, names: Arc::new(Mutex::new(names)), is_updating: std::env::var_os("UPDATE_EXPECT").is_some() }
    }

    pub fn trial(&self, test: Test) -> Trial {
        let (names, is_updating, name) = (Arc::clone(&self.names), self.is_updating, test.name.clone());
        let is_known = names.lock().unwrap().contains(&name) && std::env::var_os("SHOW_KNOWN").is_none();
        Trial::ignorable_test(name, move || {
            // CI has installed every tool, so there a missing one is a failure.
            let missing = test.tools.iter().find(|tool| crate::support::on_path(tool).is_none());
            if let Some(tool) = missing.filter(|_| std::env::var_os("CI").is_none()) {
                return Ok(Completion::ignored_with(format!("{tool} is not installed")));
            }
            let outcome = catch_unwind(AssertUnwindSafe(test.body)).unwrap_or_else(|_| Err("panicked".into()));
            match (outcome, is_updating) {
                (Ok(()), true) => drop(names.lock().unwrap().remove(&test.name)),
                (Err(_), true) => drop(names.lock().unwrap().insert(test.name)),
                (Ok(()), false) if is_known => {
                    return Err("this passes now: remove it from tests/known-failures.txt".into());
                }
                (Err(_), false) if is_known => return Ok(Completion::ignored_with("known failure")),
                (outcome, false) => outcome?,
            }
            Ok(Completion::Completed)
        })
    }

    pub fn finish(&self) {
        if self.is_updating {
            let text: String = self.names.lock().unwrap().iter().map(|name| format!("{name}\n")).collect();
            std::fs::write(&self.file, text).unwrap();
        }
    }
}
