/// It takes huge pages, where the C library's would spend a third of a short compilation on page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    warpcc::main(&std::env::args_os().skip(1).collect::<Vec<_>>())
}
