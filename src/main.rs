fn main() -> std::process::ExitCode {
    warpcc::main(&std::env::args_os().skip(1).collect::<Vec<_>>())
}
