//! One rule's page.

use super::terminal::labelled;
use super::{BOLD, paint};
use crate::document::{Example, Explanation};

pub fn text(Explanation { rule, .. }: &Explanation) -> String {
    let example = |example: &Example| match example {
        Example::Command(words) => format!("  sweepcast check {words}\n"),
        Example::Recipe(yaml) => indented(yaml),
        Example::Checkout { master, recipe } => {
            indented(&format!("# configs/example-master.yaml\n{master}\n# recipe.yaml\n{recipe}"))
        }
        Example::Files(files) => indented(
            &files.iter().map(|[path, text]| format!("# {path}\n{text}")).collect::<Vec<_>>().join("\n"),
        ),
        Example::Change { master, edit: [before, after], changelog, .. } => indented(&format!(
            "# configs/example-master.yaml, where {before} becomes {after}\n{master}\n\
             # new in perf-changelog.yaml\n{changelog}"
        )),
    };
    format!(
        "{} ({}): {}\n\n{}\n{}\n{}\n{}\n{}",
        paint(BOLD, rule.name),
        rule.class,
        rule.summary,
        labelled("", rule.why),
        paint(BOLD, "Bad"),
        example(&rule.bad),
        paint(BOLD, "Good"),
        example(&rule.good),
    )
}

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("  {line}").trim_end().to_owned() + "\n").collect()
}
