//! The file that `--time-trace` writes.

use super::process::{own_cpu_seconds, own_peak_bytes};
use base::trace::Event;
use serde_json::json;

pub fn json(events: &[Event]) -> String {
    let mut trace = compiler::time_trace::json(events);
    trace["otherData"] = json!({"ownCpuSeconds": own_cpu_seconds(), "ownPeakBytes": own_peak_bytes()});
    trace.to_string()
}
