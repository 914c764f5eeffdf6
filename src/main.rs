fn main() -> std::process::ExitCode {
    stagecoach::cli::main()
}
