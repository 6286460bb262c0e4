//! The file that `--time-trace` writes.

use base::trace::Event;
use serde_json::json;

pub fn json(events: &[Event]) -> String {
    let ((seconds, bytes), mut trace) = (own_usage(), compiler::time_trace::json(events));
    trace["otherData"] = json!({"ownCpuSeconds": seconds, "ownPeakBytes": bytes});
    trace.to_string()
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
