//! What a launch's words mean before it is read: its engine, model, files and width.

use super::facts::Options;
use super::registry::one_of;
use super::{Engine, Flag, Launch, Word, config_file, lmcache, mooncake};
use crate::error::Result;

/// How the names of flags that take no value start.
const SWITCH_STARTS: [&str; 10] =
    ["enable", "disable", "no", "trust", "enforce", "skip", "use", "async", "language", "headless"];

impl Engine {
    /// The engine that a command starts, and how many words come before its arguments.
    pub(super) fn recognise(words: &[Word]) -> Option<(Self, usize)> {
        (0..words.len()).find_map(|start| {
            // A program may be named with its folder.
            let (program, rest) = (crate::wording::file_name(&words[start].text), &words[start + 1..]);
            Self::ALL.into_iter().find_map(|engine| {
                let entries = engine.0.interface.entry_points.iter();
                let found =
                    entries.filter(|entry| entry.first() == Some(&program) && starts_with(rest, &entry[1..]));
                Some((engine, start + found.map(|entry| entry.len()).max()?))
            })
        })
    }

    /// The usual way to start each engine, as a phrase.
    pub fn commands() -> String {
        let usual = Self::ALL.into_iter().filter_map(|engine| engine.0.interface.entry_points.first());
        one_of(usual.map(|words| format!("`{}`", words.join(" "))))
    }
}

fn starts_with(words: &[Word], texts: &[&str]) -> bool {
    words.iter().take(texts.len()).map(|word| &word.text).eq(texts)
}

/// The model that a launch serves.
pub fn model_named(launch: &Launch) -> Option<Word> {
    models_named(launch).into_iter().next()
}

/// The names of a launch's model, the surest first. Only a path has further ones: its mount and its served names.
pub fn models_named(launch: &Launch) -> Vec<Word> {
    let interface = &launch.engine.0.interface;
    let in_file = config_file::flags(launch, interface.file_flags).ok().flatten().unwrap_or_default();
    let named =
        |name: &&str| in_file.iter().chain(&launch.flags).rfind(|flag| flag.name.replace('_', "-") == *name);
    let of_flags = interface.model_flags.iter().filter_map(named).flat_map(|flag| &flag.values);
    let mut names: Vec<Word> = launch.model.iter().chain(of_flags).cloned().collect();
    let Some(first) = names.first().cloned() else { return names };
    if is_hub_id(&first) {
        return vec![first];
    }
    names.splice(1..1, launch.container.mounted_model.iter().map(|path| Word::new(path, &first.at)));
    names
}

fn is_hub_id(word: &Word) -> bool {
    let starts_well = word.text.starts_with(|c: char| c.is_ascii_alphanumeric());
    word.unknown.is_none() && starts_well && word.text.matches('/').count() == 1
}

/// Takes a positional model that follows a flag out of that flag's values.
pub(super) fn take_late_model(launch: &mut Launch) -> Option<Word> {
    let interface = &launch.engine.0.interface;
    let is_among = |names: &[&str], flag: &Flag| names.contains(&&*flag.name.replace('_', "-"));
    let (_, sure) = interface.model_flags.split_last()?;
    if launch.flags.iter().any(|flag| is_among(sure, flag)) {
        return None;
    }
    let has_file = launch.flags.iter().any(|flag| is_among(interface.file_flags, flag));
    let spare = launch.flags.iter().enumerate().filter_map(|(index, flag)| {
        let is_switch = SWITCH_STARTS.contains(&flag.name.split(['-', '_']).next().unwrap_or_default());
        let word = flag.values.get(usize::from(!is_switch)..)?.last()?;
        let is_value = word.text.contains(['=', '{', ' '])
            || word.text.parse::<f64>().is_ok()
            || word.text.to_lowercase().parse::<bool>().is_ok();
        let is_bare = !word.text.contains('/');
        let is_model = !(is_value || word.unknown.is_some() || (is_bare && has_file));
        (is_model && !is_among(interface.model_flags, flag)).then_some((is_bare, index))
    });
    let (_, index) = spare.min()?;
    launch.flags.get_mut(index)?.values.pop()
}

/// Paths of the configuration files that a launch reads.
pub fn attachment_paths(launch: &Launch) -> Vec<String> {
    let interface = &launch.engine.0.interface;
    let flags =
        launch.flags.iter().filter(|flag| interface.file_flags.contains(&&*flag.name.replace('_', "-")));
    let variables = interface.file_variables.iter().chain(&[mooncake::FILE_VARIABLE, lmcache::FILE_VARIABLE]);
    flags
        .map(Flag::text)
        .chain(variables.filter_map(|name| Some(launch.env.get(*name)?.text.clone())))
        .collect()
}

/// Turns a file of nested options into flags, so that they can be changed one by one.
pub(super) fn inline_options(launch: &mut Launch) -> Result<()> {
    match launch.engine.0.interface.options {
        Options::Flags => Ok(()),
        Options::Nested { inline, .. } => inline(launch),
    }
}

/// The flags that span all of a worker's GPUs, and so must grow with it.
pub fn spanning_flags(launch: &Launch, gpus: u32) -> impl Iterator<Item = &Flag> {
    let engine = launch.engine;
    let is_size = move |flag: &Flag| {
        engine.0.interface.size_flags.contains(&&*engine.full_name(&flag.name.replace('_', "-")))
    };
    launch.flags.iter().filter(move |flag| is_size(flag) && flag.text() == gpus.to_string())
}
