fn main() -> std::process::ExitCode {
    rps::__main()
}
