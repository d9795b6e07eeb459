//! The settings of a launch that do not carry over to another GPU or engine version.

use serde_json::Value;

use super::{Context, Launch, Release};
use crate::catalog::Gpu;
use crate::deployment::{Role, Topic};

/// One line of `portable.txt`.
struct Tie {
    needs: &'static str,
    title: &'static str,
    words: &'static str,
}

impl Tie {
    fn all() -> impl Iterator<Item = Self> {
        include_str!("portable.txt").lines().filter(|line| !line.starts_with('#')).filter_map(|line| {
            let mut fields = line.split(" | ");
            Some(Self { needs: fields.next()?, title: fields.next()?, words: fields.next()? })
        })
    }

    fn suits(&self, gpu: &Gpu) -> bool {
        if self.needs == "rack" {
            return gpu.domain > gpu.gpus_per_node;
        }
        self.needs.split(' ').any(|start| gpu.architecture.starts_with(start))
    }

    fn is_in(&self, text: &str) -> bool {
        let text = text.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        self.words.split(' ').any(|word| format!("_{text}_").contains(&format!("_{word}_")))
    }
}

/// Each setting as `--set` names it, with the reason. `release` is the one that is to run it on `to`.
pub fn left_out(launch: &Launch, from: &Gpu, to: &Gpu, release: &Release) -> Vec<(String, String)> {
    let lost: Vec<Tie> = Tie::all().filter(|tie| tie.suits(from) && !tie.suits(to)).collect();
    let mut found = Vec::new();
    for (name, value) in settings(launch) {
        let key = name.rsplit('.').next().unwrap_or(&name);
        // A path or a model's id may hold any word.
        let words = if value.contains('/') { key.into() } else { format!("{key}={value}") };
        let tie = lost.iter().find(|tie| tie.is_in(&words));
        found.extend(tie.map(|tie| (name.clone(), format!("it is for {}", tie.title))));
    }
    let context = Context { weights: None, gpu: to, release, role: Role::Aggregated };
    let objections = super::read(launch, context).map(|worker| worker.objections).unwrap_or_default();
    for refusal in objections.iter().filter(|it| it.topic == Topic::FlagRefused && it.by_version) {
        // A flag that has a successor is renamed by its fix, and not lost.
        if let [edit] = refusal.edits.as_slice()
            && edit.value.is_empty()
            && !release.may_differ()
        {
            found.push((edit.setting.clone(), refusal.message.clone()));
        }
    }
    found
}

/// Every variable and flag with its value. A map counts key by key.
fn settings(launch: &Launch) -> Vec<(String, String)> {
    let mut all: Vec<_> = launch.env.iter().map(|(name, word)| (name.clone(), word.text.clone())).collect();
    for flag in &launch.flags {
        match serde_json::from_str(&flag.text()) {
            Ok(map @ Value::Object(_)) => leaves(flag.name.clone(), &map, &mut all),
            _ => all.push((flag.name.clone(), flag.text())),
        }
    }
    all
}

fn leaves(name: String, value: &Value, all: &mut Vec<(String, String)>) {
    match value {
        Value::Object(map) => map.iter().for_each(|(key, value)| leaves(format!("{name}.{key}"), value, all)),
        other => all.push((name, other.as_str().unwrap_or_default().into())),
    }
}
