//! The `voxcheck` command.

fn main() -> std::process::ExitCode {
    voxcheck::cli::main()
}
