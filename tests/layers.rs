//! A module imports only from those above it in the table of `docs/architecture.md`. An engine is known only
//! to its folder, and no decision passes over a kind of layer.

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
    let declaration = Regex::new(r"(#\[cfg.*test.*\s+)?(?:#.*\s+)*(?:pub )?mod (\w+);").unwrap();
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

/// The folders of `src/engine/` that describe an engine.
fn engines() -> Vec<String> {
    let described =
        sources().into_iter().filter(|(module, file, _)| module == "engine" && file.ends_with("facts.rs"));
    let folders = described.filter_map(|(_, file, _)| Some(file.parent()?.file_name()?.to_str()?.to_owned()));
    folders.filter(|folder| folder != "engine").collect()
}

fn is_an_engines(file: &Path, engines: &[String]) -> bool {
    engines.iter().any(|engine| file.starts_with(Path::new("engine").join(engine)))
}

fn shows_commands(file: &Path) -> bool {
    file.file_stem().is_some_and(|stem| stem == "example" || stem == "examples")
}

/// The numbered lines that are neither comments nor a part of a rule's reason and examples.
fn statements(code: &str) -> Vec<(usize, &str)> {
    let mut in_prose = false;
    let mut kept = Vec::new();
    for (number, line) in (1..).zip(code.lines()) {
        in_prose = line.starts_with("pub const RULE") || (in_prose && line != "};");
        if !in_prose && !line.trim_start().starts_with("//") {
            kept.push((number, line));
        }
    }
    kept
}

#[test]
fn nothing_outside_its_folder_names_an_engine() {
    let engines = engines();
    assert!(engines.len() >= 4, "{engines:?}");
    let title = Regex::new(r#"title: "([^"]+)""#).unwrap();
    let mut offences = Vec::new();
    for engine in &engines {
        let folder = Path::new("engine").join(engine);
        let facts = fs::read_to_string(Path::new(ROOT).join("src").join(&folder).join("facts.rs")).unwrap();
        let name = format!("(?i)(^|[^a-z])({engine}|{})([^a-z]|$)", &title.captures(&facts).unwrap()[1]);
        let name = Regex::new(&name).unwrap();
        // Engines borrow each other's kernels by name, but none of each other's code.
        let path = Regex::new(&format!(r"::{}\b|\b{engine}::", engine.to_uppercase())).unwrap();
        for (_, file, code) in sources() {
            if file.starts_with(&folder) || shows_commands(&file) {
                continue;
            }
            let names_kernels = is_an_engines(&file, &engines)
                || ["engine/backends.rs", "engine/portable.txt"].iter().any(|name| file == Path::new(name));
            let name = if names_kernels { &path } else { &name };
            for (number, line) in statements(&code) {
                let registers = line == format!("mod {engine};") || file == Path::new("engine/registry.rs");
                if !registers && name.is_match(line) {
                    offences.push(format!("{}:{number} names {engine}", file.display()));
                }
            }
        }
    }
    assert!(offences.is_empty(), "{offences:#?}");
}

/// Names of three words or more are the ones that cannot be anything else.
#[test]
fn only_engines_spell_their_flags_and_variables() {
    let engines = engines();
    let setting = Regex::new(r#"(?:"|--)([a-z]+(?:-[a-z]+){2,}|[A-Z]+(?:_[A-Z]+){2,})"#).unwrap();
    let (inside, outside): (Vec<_>, Vec<_>) =
        sources().into_iter().partition(|(_, file, _)| is_an_engines(file, &engines));
    let looked_up = Regex::new(r"\b(flags|options|launch)\b|const ").unwrap();
    let lines = inside.iter().flat_map(|(_, _, code)| code.lines()).filter(|line| looked_up.is_match(line));
    let theirs: Vec<_> =
        lines.flat_map(|line| setting.captures_iter(line)).map(|found| found[1].to_owned()).collect();
    let mut offences = Vec::new();
    // Three of `plan`'s own options share their names with an engine's flags.
    let may_spell = |file: &PathBuf| shows_commands(file) || file == Path::new("api/plan_options.rs");
    for (_, file, code) in outside.iter().filter(|(_, file, _)| !may_spell(file)) {
        for (number, line) in statements(code) {
            for found in
                setting.captures_iter(line).filter(|found| theirs.iter().any(|name| *name == found[1]))
            {
                offences.push(format!("{}:{number} spells {}", file.display(), &found[1]));
            }
        }
    }
    assert!(!theirs.is_empty() && offences.is_empty(), "{offences:#?}");
}

#[test]
fn the_registry_names_each_engine_once() {
    let registry = fs::read_to_string(Path::new(ROOT).join("src/engine/registry.rs")).unwrap().to_lowercase();
    for engine in engines() {
        assert_eq!(registry.matches(&engine).count(), 1, "{engine}");
    }
}

/// A new kind of layer must make the compiler ask at every decision.
#[test]
fn no_decision_passes_over_a_kind_of_layer() {
    let kind = r"\b(Attention|Ffn)::[A-Z]\w+\(";
    let partial = Regex::new(&format!(r"(matches!\(|\blet [^=]*){kind}|matches!\(.*{kind}")).unwrap();
    let arm = Regex::new(&format!(r"^ *[(|]? ?(Some\()?{kind}.*=>")).unwrap();
    let wildcard = Regex::new(r"^ *[a-z_]+ =>").unwrap();
    let indent = |line: &str| line.len() - line.trim_start().len();
    let (mut arms, mut offences) = (0, Vec::new());
    for (_, file, code) in sources() {
        let lines = statements(&code);
        for (index, (number, line)) in lines.iter().enumerate() {
            let rest = lines[index..].iter().map(|(_, later)| *later);
            let mut same_match = rest.take_while(|later| later.is_empty() || indent(later) >= indent(line));
            let is_arm = arm.is_match(line);
            arms += usize::from(is_arm);
            let is_open =
                is_arm && same_match.any(|later| indent(later) == indent(line) && wildcard.is_match(later));
            if is_open || partial.is_match(line) {
                offences.push(format!("{}:{number}", file.display()));
            }
        }
    }
    assert!(arms > 0 && offences.is_empty(), "name every kind, or call a method of the layer: {offences:#?}");
}

/// Figures are drawn from a profile, which is handed in. All else in `report/` sees only documents.
#[test]
fn a_report_only_renders_what_it_is_given() {
    let import = Regex::new(r"\bcrate::([a-z_]+)").unwrap();
    let assesses =
        Regex::new(r"\b(Oracle|Catalog|Study::|Profile::of_|CheckResult)|\.(assess|deploy)\(").unwrap();
    let (mut imports, mut offences) = (0, Vec::new());
    for (_, file, code) in sources().into_iter().filter(|(module, ..)| module == "report") {
        let draws = file.iter().any(|part| ["page", "figures", "figure.rs"].iter().any(|name| part == *name));
        for (number, line) in statements(&code) {
            let is_allowed = |module: &str| {
                ["document", "error", "report", "source", "units", "wording"].contains(&module)
                    || (draws && module != "catalog")
            };
            imports += import.captures_iter(line).count();
            if assesses.is_match(line) || !import.captures_iter(line).all(|found| is_allowed(&found[1])) {
                offences.push(format!("{}:{number}", file.display()));
            }
        }
    }
    assert!(imports > 0 && offences.is_empty(), "{offences:#?}");
}

#[test]
fn a_command_goes_through_the_api() {
    let import = Regex::new(r"\bcrate::([a-z_]+|\{)").unwrap();
    for (_, file, code) in sources().into_iter().filter(|(module, ..)| module == "cli") {
        for found in import.captures_iter(&code) {
            assert!(
                ["api", "document", "error", "report"].contains(&&found[1]),
                "{} imports {}",
                file.display(),
                &found[0]
            );
        }
    }
}
