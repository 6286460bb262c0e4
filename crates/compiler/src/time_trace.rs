//! Writes timing spans in Chrome's trace format, which Perfetto opens.

use base::trace::Event;
use serde_json::json;

pub fn json(events: &[Event]) -> serde_json::Value {
    let spans = events.iter().map(|event| {
        let (start, duration) = (event.start.as_secs_f64() * 1e6, event.duration.as_secs_f64() * 1e6);
        json!({"ph": "X", "cat": event.category, "name": event.name, "pid": 1, "tid": event.thread, "ts": start, "dur": duration})
    });
    json!({"traceEvents": spans.collect::<Vec<_>>()})
}
