//! The other threads of the process.

/// Whether every thread, apart from those with a name, waits without a time limit for another thread of the process.
/// Only Linux tells.
pub fn are_all_blocked_but(name: &str) -> Option<bool> {
    cfg_select! {
        target_os = "linux" => {
            for thread in std::fs::read_dir("/proc/self/task").ok()? {
                let read = |file| std::fs::read_to_string(thread.as_ref().ok()?.path().join(file)).ok();
                if read("comm").is_none_or(|own| own.trim_end() == name) {
                    continue;
                }
                // The call's number, and its arguments. The fourth of `futex` is the time limit.
                let call = read("syscall")?;
                let words: Vec<_> = call.split(' ').collect();
                if words[0].parse() != Ok(libc::SYS_futex) || words.get(4) != Some(&"0x0") {
                    return Some(false);
                }
            }
            Some(true)
        }
        _ => {
            _ = name;
            None
        }
    }
}
