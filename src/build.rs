//! Cargo notices a change to an embedded file by itself, but not a file that is added or removed.

fn main() {
    for folder in ["corpus/stories", "models", "web/public"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
