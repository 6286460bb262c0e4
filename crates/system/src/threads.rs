//! The other threads of the process.

/// How many threads, apart from those with a name, are not known to wait without a time limit for another thread.
/// `known` of them do so. Only Linux tells of the rest, and some of its sandboxes only say how many there are.
pub fn count_lively(name: &str, known: usize) -> usize {
    cfg_select! {
        target_os = "linux" => {
            let threads = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
            let read = |thread: &std::fs::DirEntry, file| std::fs::read_to_string(thread.path().join(file)).ok();
            let others: Vec<_> = threads.filter(|it| read(it, "comm").is_some_and(|own| own.trim_end() != name)).collect();
            // The call's number, and its arguments. The fourth of `futex` is the time limit.
            let is_blocked = |call: String| {
                let words: Vec<_> = call.split(' ').collect();
                words[0].parse() == Ok(libc::SYS_futex) && words.get(4) == Some(&"0x0")
            };
            let blocked = others.iter().filter(|thread| read(thread, "syscall").is_some_and(is_blocked)).count();
            others.len().saturating_sub(blocked.max(known))
        }
        _ => {
            _ = (name, known);
            0
        }
    }
}
