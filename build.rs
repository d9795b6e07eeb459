fn main() {
    // `include_dir!` does not notice a model file that is added or changed.
    println!("cargo:rerun-if-changed=models");
}
