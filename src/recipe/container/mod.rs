//! Containers that start an engine: `docker run`, Compose services and Kubernetes objects.

mod compose;
mod kubernetes;
mod manifest;
mod run;
#[cfg(test)]
mod tests;
mod words;

use std::sync::Arc;

use indexmap::IndexMap;

pub use manifest::{Manifests, is_manifest};
pub use run::Host;
pub use words::lines_of;

use crate::engine::{self, Enclosure, Engine, GpuLimit, Launch, Word};
use crate::source::Span;
pub use crate::wording::file_name;

const SHELLS: [&str; 5] = ["sh", "bash", "dash", "ash", "zsh"];

/// What any of the three says of one container.
#[derive(Clone)]
pub struct Container {
    pub at: Span,
    pub env: IndexMap<String, Word>,
    image: Option<Word>,
    /// `None` leaves the image's own.
    entry_point: Option<Vec<Word>>,
    arguments: Vec<Word>,
    gpus: Option<GpuLimit>,
    /// Each path on the host, and where it appears inside.
    mounts: Vec<(String, String)>,
    /// The files of config maps, by name.
    files: IndexMap<String, Word>,
    /// Variables whose values are not in the files, and what each depends on. Words hold them as `${NAME}`.
    unknown: IndexMap<String, String>,
    /// Something that cannot be read and may set any variable.
    unread_source: Option<String>,
}

impl Container {
    fn new(at: &Span) -> Self {
        Self {
            at: at.clone(),
            env: IndexMap::new(),
            image: None,
            entry_point: None,
            arguments: Vec::new(),
            gpus: None,
            mounts: Vec::new(),
            files: IndexMap::new(),
            unknown: IndexMap::new(),
            unread_source: None,
        }
    }

    /// A command that hands a script to a shell, as in `bash -c "..."`.
    pub fn from_shell(words: &[Word], env: &IndexMap<String, Word>) -> Option<Self> {
        let container = Self { arguments: words.to_vec(), env: env.clone(), ..Self::new(&words.first()?.at) };
        container.script().is_some().then_some(container)
    }

    fn written(&self) -> Vec<Word> {
        self.entry_point.iter().flatten().chain(&self.arguments).cloned().collect()
    }

    /// What the container runs, with the image's own entry point if that starts an engine.
    pub fn command(&self) -> Vec<Word> {
        let written = self.written();
        let (None, Some(image)) = (&self.entry_point, &self.image) else { return written };
        match Engine::entry_point_of(&image.text) {
            Some(program) if Launch::from_command(&written).is_none() => {
                let arguments = written.into_iter().skip_while(|word| program.last() == Some(&&*word.text));
                program.iter().map(|text| Word::new(*text, &image.at)).chain(arguments).collect()
            }
            _ => written,
        }
    }

    /// The script that the command hands to a shell, and that script's arguments.
    pub fn script(&self) -> Option<(Word, Vec<Word>)> {
        let words = self.written();
        let shell = words.iter().position(|word| SHELLS.contains(&file_name(&word.text)));
        let shell = shell.filter(|index| Launch::from_command(&words[..*index]).is_none());
        let rest = &words[shell.map_or(0, |index| index + 1)..];
        let path = rest.iter().position(|word| !word.text.starts_with('-'));
        if let Some(index) = path
            && let Some(file) = self.files.get(file_name(&rest[index].text))
        {
            return Some((file.clone(), rest[index + 1..].to_vec()));
        }
        let is_inline = |word: &Word| {
            word.text.starts_with('-') && !word.text.starts_with("--") && word.text.contains('c')
        };
        let rest = &words[shell? + 1..];
        let mut rest =
            rest[rest.iter().position(is_inline)? + 1..].iter().skip_while(|word| word.text == "--");
        let mut script = rest.next()?.clone();
        // The shell expands these itself, so that only what depends on them is unknown.
        if words::placeholders(&script.text).any(|name| self.unknown.contains_key(name)) {
            script.unknown = None;
        }
        Some((script, rest.skip(1).cloned().collect()))
    }

    /// The variables that a script must not take to be unset, and what each depends on.
    pub fn unknown_variables(&self) -> IndexMap<String, String> {
        let mut unknown = self.unknown.clone();
        if let (Some(source), Some((script, _))) = (&self.unread_source, self.script()) {
            let used =
                script.text.split('$').skip(1).map(|rest| words::name_at(rest.trim_start_matches('{')));
            for name in used.filter(|name| !name.is_empty()) {
                unknown.entry(name.into()).or_insert_with(|| source.clone());
            }
        }
        unknown
    }

    /// Tells a launch what it runs in.
    pub fn enclose(&self, launch: &mut Launch) {
        for (name, value) in &self.env {
            launch.env.entry(name.clone()).or_insert_with(|| value.clone());
        }
        // A Ray cluster brings GPUs of other containers.
        let joins_cluster = self.script().is_some_and(|(script, _)| script.text.contains("ray start"));
        let image = self.image.as_ref().filter(|image| image.unknown.is_none());
        launch.container = Enclosure {
            image: image.map(|image| launch.engine.versioned_image(&image.text).into()),
            gpus: self.gpus.clone().filter(|limit| limit.containers > 1 || !joins_cluster),
            mounted_model: engine::model_named(launch).and_then(|model| self.on_host(&model.text)),
        };
    }

    /// Where a path inside the container is on the host, if it is mounted.
    pub fn on_host(&self, path: &str) -> Option<String> {
        let found = self.mounts.iter().filter_map(|(host, inside)| {
            let rest = path.strip_prefix(inside.trim_end_matches('/'))?;
            (rest.is_empty() || rest.starts_with('/')).then_some((host.trim_end_matches('/'), rest))
        });
        found.min_by_key(|(_, rest)| rest.len()).map(|(host, rest)| format!("{host}{rest}"))
    }

    /// From `HOST:INSIDE[:OPTIONS]`.
    fn mount(&mut self, text: &str) {
        let mut parts = text.split(':').map(String::from);
        self.mounts.extend(parts.next().zip(parts.next()));
    }

    fn limit_gpus(&mut self, count: Option<u32>, containers: u32, at: &Span) {
        self.gpus = count.filter(|each| *each > 0).map(|each| GpuLimit { each, containers, at: at.clone() });
    }

    /// Stands for a variable whose value is not in the files.
    fn doubt(&mut self, name: &str, why: String) -> String {
        self.unknown.entry(name.into()).or_insert(why);
        words::placeholder(name)
    }

    /// A word, which is unknown if it holds such a variable.
    fn word(&self, text: String, at: &Span) -> Word {
        let why = words::placeholders(&text).find_map(|name| self.unknown.get(name));
        let unknown = why.map(|why| Arc::from(why.as_str()));
        Word { text, at: at.clone(), unknown }
    }
}
