fn main() -> std::process::ExitCode {
    sweepcast::run()
}
