/// Most of a compiler's allocations are small and brief, and this one also takes its memory in large pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    warpcc::main(&std::env::args_os().skip(1).collect::<Vec<_>>())
}
