//! A command's messages as one SARIF 2.1.0 log.

use base::warning::FAMILIES;
use base::{Diagnostic, Kind, Loc, Severity, Sources};
use serde_json::{Value, json};
use std::path::Path;

#[derive(Default)]
pub struct Log {
    results: Vec<Value>,
    /// What other tools have written.
    relayed: String,
}

impl Log {
    pub fn add(&mut self, sources: &Sources, diagnostic: &Diagnostic) {
        let rule = if let Kind::Questionable(warning) = diagnostic.kind { warning.family().name() } else { "error" };
        let level = if diagnostic.severity == Severity::Error { "error" } else { "warning" };
        let locations =
            diagnostic.loc.map(|loc| json!({ "physicalLocation": place(sources, loc, diagnostic.range.clone()) }));
        let notes = diagnostic.notes.iter().enumerate().map(|(id, note)| {
            let mut related = json!({ "id": id, "message": { "text": note.message } });
            note.loc.into_iter().for_each(|loc| related["physicalLocation"] = place(sources, loc, None));
            related
        });
        let mut result = result(rule, level, &diagnostic.message, locations);
        result["relatedLocations"] = notes.collect();
        self.results.push(result);
    }

    /// For a message about the command itself.
    pub fn add_plain(&mut self, level: &str, message: &str) {
        self.results.push(result("command", level, message, None));
    }

    pub fn relay(&mut self, text: &[u8]) {
        self.relayed += &String::from_utf8_lossy(text);
    }

    pub fn finish(mut self, is_success: bool) -> String {
        self.results.extend(self.relayed.lines().filter_map(host_result));
        let rules =
            FAMILIES.iter().filter(|family| self.results.iter().any(|result| result["ruleId"] == family.name()));
        let rules: Value =
            rules.map(|it| json!({ "id": it.name(), "shortDescription": { "text": it.meaning } })).collect();
        let relayed =
            (!self.relayed.is_empty()).then(|| json!({ "level": "note", "message": { "text": self.relayed } }));
        let run = json!({
            "tool": { "driver": { "name": "warpcc", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "invocations": [{ "executionSuccessful": is_success, "toolExecutionNotifications": relayed.as_slice() }],
            "columnKind": "unicodeCodePoints",
            "results": self.results,
        });
        format!("{}\n", json!({ "version": "2.1.0", "runs": [run] }))
    }
}

fn result(rule: &str, level: &str, message: &str, location: Option<Value>) -> Value {
    json!({ "ruleId": rule, "level": level, "message": { "text": message }, "locations": location.as_slice() })
}

fn artifact(path: &Path) -> Value {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let escaped = absolute.as_os_str().as_encoded_bytes().iter().map(|&byte| match byte {
        b'\\' if cfg!(windows) => "/".into(),
        b':' if cfg!(windows) => ":".into(),
        _ if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    });
    let path: String = escaped.collect();
    // A drive goes after a slash, and a server in the place of the host.
    let start = if !path.starts_with('/') {
        "///"
    } else if cfg!(windows) {
        ""
    } else {
        "//"
    };
    json!({ "uri": format!("file:{start}{path}") })
}

fn place(sources: &Sources, loc: Loc, range: Option<std::ops::Range<u32>>) -> Value {
    let position = |offset: u32| {
        let (position, text) = (sources.presumed(Loc { offset, ..loc }).1, &sources.file(loc.file).text);
        let before = text.get((offset + 1 - position.column) as usize..offset as usize);
        (position.line, before.map_or(position.column as usize, |text| text.chars().count() + 1))
    };
    let (line, column) = position(range.as_ref().map_or(loc.offset, |range| range.start));
    let mut region = json!({ "startLine": line, "startColumn": column });
    if let Some((line, column)) = range.map(|range| position(range.end)) {
        (region["endLine"], region["endColumn"]) = (line.into(), column.into());
    }
    json!({ "artifactLocation": artifact(sources.presumed(loc).0), "region": region })
}

/// For a line of the form `FILE:LINE:COLUMN: LEVEL: TEXT`.
fn host_result(line: &str) -> Option<Value> {
    let forms = [(": fatal error: ", "error"), (": error: ", "error"), (": warning: ", "warning")];
    let splits = forms.into_iter().filter_map(|(label, level)| Some((line.split_once(label)?, level)));
    let ((place, message), level) =
        splits.min_by_key(|((place, _), _)| place.len()).filter(|_| !line.starts_with(' '))?;
    let location = || {
        let (rest, column) = place.rsplit_once(':')?;
        let (path, line) = rest.rsplit_once(':')?;
        let region = json!({ "startLine": line.parse::<u32>().ok()?, "startColumn": column.parse::<u32>().ok()? });
        Some(json!({ "physicalLocation": { "artifactLocation": artifact(Path::new(path)), "region": region } }))
    };
    Some(result("host", level, message, location()))
}
