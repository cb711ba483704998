//! The `rps` binary. All of it is in `cli`.

fn main() -> std::process::ExitCode {
    rps::__main()
}
