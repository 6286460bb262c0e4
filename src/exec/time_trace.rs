//! Writes timing spans in Chrome's trace format, which Perfetto opens.

use base::trace::Event;
use serde_json::json;

pub fn json(events: &[Event]) -> String {
    let spans = events.iter().map(|event| {
        let (start, duration) = (event.start.as_secs_f64() * 1e6, event.duration.as_secs_f64() * 1e6);
        json!({"ph": "X", "cat": event.category, "name": event.name, "pid": 1, "tid": event.thread, "ts": start, "dur": duration})
    });
    let (seconds, bytes) = own_usage();
    json!({"traceEvents": spans.collect::<Vec<_>>(), "otherData": {"ownCpuSeconds": seconds, "ownPeakBytes": bytes}})
        .to_string()
}

/// The CPU time and peak memory of this process, without the tools that it ran.
fn own_usage() -> (f64, i64) {
    // SAFETY: `getrusage` only writes to `usage`, for which zeros are valid.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    (seconds(usage.ru_utime) + seconds(usage.ru_stime), usage.ru_maxrss * 1024)
}
