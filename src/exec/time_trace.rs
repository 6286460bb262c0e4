//! The file that `--time-trace` writes.

use base::trace::Event;
use serde_json::json;

pub fn json(events: &[Event]) -> String {
    let mut trace = compiler::time_trace::json(events);
    trace["otherData"] = json!({"ownCpuSeconds": own_cpu_seconds(), "ownPeakBytes": own_peak_bytes()});
    trace.to_string()
}

/// Without the tools that it ran.
fn own_cpu_seconds() -> f64 {
    // SAFETY: `getrusage` only writes to `usage`, for which zeros are valid.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    seconds(usage.ru_utime) + seconds(usage.ru_stime)
}

/// `ru_maxrss` will not do: it is at least the size of the process that started this one.
fn own_peak_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?;
    Some(kilobytes.parse::<u64>().ok()? * 1024)
}
