//! A module imports only from those above it in the table of `docs/architecture.md`.

use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The modules of each row, from the top.
fn layers() -> Vec<Vec<String>> {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let rows = page.lines().skip_while(|line| !line.starts_with("| `src/`")).skip(2);
    let modules = |row: &str| {
        let names = row.strip_prefix("| ")?.split(" |").next()?.split(", ");
        Some(names.map(|name| name.trim_matches(['`', '/']).to_owned()).collect())
    };
    rows.map_while(modules).collect()
}

fn files(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

/// Each module of the product with the code of its files. Tests may use any module, and are left out.
fn sources() -> Vec<(String, PathBuf, String)> {
    let src = Path::new(ROOT).join("src");
    let library = fs::read_to_string(src.join("lib.rs")).unwrap();
    let declaration = Regex::new(r"(#\[cfg.*\s+)?(?:#.*\s+)*(?:pub )?mod (\w+);").unwrap();
    let mut sources = Vec::new();
    for found in declaration.captures_iter(&library).filter(|found| found.get(1).is_none()) {
        let (module, lone) = (&found[2], src.join(&found[2]).with_extension("rs"));
        for path in files(if lone.exists() { lone } else { src.join(module) }) {
            let name = path.strip_prefix(&src).unwrap().to_owned();
            if !name.with_extension("").iter().any(|part| part == "tests") {
                let text = fs::read_to_string(&path).unwrap();
                let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
                sources.push((module.to_owned(), name, code.to_owned()));
            }
        }
    }
    sources
}

#[test]
fn no_module_imports_from_a_later_one() {
    let layers = layers();
    let rank = |module: &str| layers.iter().position(|row| row.iter().any(|name| name == module));
    let path = Regex::new(r"\bcrate::(\w+|\{[^}]*\})").unwrap();
    let mut imports = 0;
    for (module, file, code) in sources() {
        let own = rank(&module).unwrap_or_else(|| panic!("docs/architecture.md lacks `{module}`"));
        for found in path.captures_iter(&code) {
            for used in found[1].split(['{', '}', ',', ':']).map(str::trim) {
                assert!(rank(used) <= Some(own), "{} imports from `{used}`", file.display());
                imports += 1;
            }
        }
    }
    assert!(imports > 0);
}

#[test]
fn only_engines_and_the_readers_of_others_files_single_out_an_engine() {
    let variant = Regex::new(r"\bEngine::[A-Z][a-z]").unwrap();
    for (module, file, code) in sources() {
        let may = ["engine", "recipe", "results"].contains(&module.as_str());
        assert!(may || !variant.is_match(&code), "{} names an engine", file.display());
    }
}
