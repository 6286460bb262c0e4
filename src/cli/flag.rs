//! One row of the flag table, and the value that its action reads.

use super::options::Options;
use super::words;
use std::cell::RefCell;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::str::FromStr;

#[derive(Clone, Copy)]
pub enum Takes {
    Nothing,
    /// After `=` or as the next word.
    Value,
    /// The same, or glued to the name as in `-Iinclude`.
    Glued,
    /// After `=`, or as the next word if the function knows it.
    Optional(fn(&str) -> bool),
}

#[derive(Clone, Copy)]
pub enum Action {
    Switch(fn(&mut Options)),
    Read(fn(&mut Options, &Value)),
    /// The flag and its value go to the host compiler as they are.
    Host,
    /// The flag and its value go to the link command as they are.
    Linker,
    OptionsFile,
    /// Changes nothing in what warpcc makes. The help text says why.
    Ignore,
    /// Would change the output in a way that warpcc lacks, though the program still works. The help text is the warning.
    Warn,
    /// The help text is the error.
    Refuse,
}

#[derive(Clone, Copy)]
pub struct Flag {
    /// Separated by spaces, the usual one first.
    pub spellings: &'static str,
    /// Names the value in the help. Words separated by `|` are the only values allowed.
    pub value: &'static str,
    pub takes: Takes,
    pub action: Action,
    pub help: &'static str,
}

type Text = &'static str;

pub const fn switch(spellings: Text, help: Text, action: fn(&mut Options)) -> Flag {
    plain(spellings, "", help, Action::Switch(action))
}

pub const fn valued(spellings: Text, value: Text, help: Text, action: fn(&mut Options, &Value)) -> Flag {
    plain(spellings, value, help, Action::Read(action))
}

pub const fn plain(spellings: Text, value: Text, help: Text, action: Action) -> Flag {
    Flag { spellings, value, takes: if value.is_empty() { Takes::Nothing } else { Takes::Value }, action, help }
}

impl Flag {
    pub const fn glued(self) -> Flag {
        Flag { takes: Takes::Glued, ..self }
    }

    pub const fn optional(self, is_value: fn(&str) -> bool) -> Flag {
        Flag { takes: Takes::Optional(is_value), ..self }
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.spellings.split(' ')
    }

    pub fn choices(&self) -> Vec<&'static str> {
        if self.value.contains('|') { self.value.split('|').collect() } else { Vec::new() }
    }
}

/// A reader that meets a bad value notes the complaint and returns a stand-in, which keeps the table's rows short.
pub struct Value<'a> {
    pub raw: &'a OsStr,
    complaint: RefCell<Option<String>>,
}

impl<'a> Value<'a> {
    pub fn new(raw: &'a OsStr) -> Self {
        Value { raw, complaint: RefCell::new(None) }
    }

    pub fn complain(&self, expected: &str) {
        self.complaint.replace(Some(expected.to_owned()));
    }

    /// What was expected instead, if the value was bad.
    pub fn complaint(&self) -> Option<String> {
        self.complaint.take()
    }

    pub fn text(&self) -> &'a str {
        self.raw.to_str().unwrap_or_else(|| {
            self.complain("UTF-8 text");
            ""
        })
    }

    pub fn path(&self) -> Option<PathBuf> {
        if self.raw.is_empty() {
            self.complain("a path");
        }
        Some(self.raw.into())
    }

    pub fn boolean(&self) -> bool {
        let text = self.text().to_ascii_lowercase();
        if !["true", "false", "1", "0"].contains(&text.as_str()) {
            self.complain("true or false");
        }
        text == "true" || text == "1"
    }

    pub fn number<T: FromStr + Default>(&self) -> T {
        self.text().parse().unwrap_or_else(|_| {
            self.complain("a number");
            T::default()
        })
    }

    /// A comma list of simple names, such as architectures.
    pub fn names(&self) -> impl Iterator<Item = String> + use<'a> {
        self.text().trim_matches(['"', '[', ']']).split(',').map(str::to_owned)
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        words::split_paths(self.raw)
    }

    /// Arguments for another tool.
    pub fn words(&self) -> Vec<OsString> {
        words::split_tool_arguments(self.raw, words::NATIVE).unwrap_or_else(|| {
            self.complain("balanced quotes");
            Vec::new()
        })
    }

    pub fn after(&self, prefix: &str) -> OsString {
        words::join(prefix, self.raw)
    }
}
