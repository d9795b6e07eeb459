//! `docker run` and its equals: their own options, the image, and the command after it.

use indexmap::IndexMap;

use super::{Container, file_name, words};
use crate::engine::Word;

const PROGRAMS: [&str; 3] = ["docker", "podman", "nerdctl"];
/// The options that take no value, from the manuals of `docker run` and `podman run`.
const SHORT_SWITCHES: [char; 5] = ['d', 'i', 't', 'P', 'q'];
const SWITCHES: [&str; 19] = [
    "detach",
    "disable-content-trust",
    "env-host",
    "http-proxy",
    "init",
    "interactive",
    "no-healthcheck",
    "no-hosts",
    "oom-kill-disable",
    "privileged",
    "publish-all",
    "quiet",
    "read-only",
    "replace",
    "rm",
    "rmi",
    "sig-proxy",
    "tty",
    "use-api-socket",
];

/// Where the command is run.
pub trait Host {
    fn variable(&self, name: &str) -> Option<Word>;
    /// The lines of a file, if it can be read.
    fn env_file(&mut self, path: &Word) -> Option<Vec<Word>>;
}

impl Container {
    pub fn from_run(words: &[Word], host: &mut impl Host) -> Option<Self> {
        let program = words.iter().position(|word| PROGRAMS.contains(&file_name(&word.text)))?;
        let mut rest = words[program + 1..].iter().skip_while(|word| word.text == "container");
        let mut container = Self::new(&rest.next().filter(|word| word.text == "run")?.at);
        let mut from_files = IndexMap::new();
        while let Some(word) = rest.next() {
            if !word.text.starts_with('-') {
                // `-e` wins wherever it stands.
                container.env = from_files.into_iter().chain(container.env).collect();
                container.image = Some(word.clone());
                container.arguments = rest.cloned().collect();
                return Some(container);
            }
            let Some((name, joined)) = option(&word.text) else { continue };
            let value = match joined {
                Some(text) => Word { text: text.into(), ..word.clone() },
                None => rest.next()?.clone(),
            };
            if name != "env-file" {
                container.apply(name, value, host);
            } else if let Some(lines) = host.env_file(&value) {
                from_files.extend(words::assignments(&lines));
            } else {
                container.unread_source = Some(format!("the file {}", value.text));
            }
        }
        None
    }

    fn apply(&mut self, option: &str, value: Word, host: &mut impl Host) {
        match option {
            "e" | "env" => match value.text.split_once('=') {
                Some((name, text)) => {
                    self.env.insert(name.into(), Word { text: text.into(), ..value.clone() });
                }
                None => self.env.extend(host.variable(&value.text).map(|word| (value.text.clone(), word))),
            },
            "entrypoint" if value.text.is_empty() => self.entry_point = Some(Vec::new()),
            "entrypoint" => self.entry_point = Some(vec![value]),
            "gpus" if value.unknown.is_none() => self.limit_gpus(gpu_count(&value.text), 1, &value.at),
            "v" | "volume" => self.mount(&value.text),
            "mount" => {
                let field = |keys: &[&str]| {
                    let mut fields = value.text.split(',').filter_map(|field| field.split_once('='));
                    fields.find(|(key, _)| keys.contains(key)).map(|(_, path)| path.to_owned())
                };
                self.mounts.extend(field(&["source", "src"]).zip(field(&["target", "destination", "dst"])));
            }
            _ => {}
        }
    }
}

/// The name of an option that takes a value, and that value if it is in the same word.
fn option(word: &str) -> Option<(&str, Option<&str>)> {
    if let Some(long) = word.strip_prefix("--") {
        let (name, value) = long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
        return (!name.is_empty() && !SWITCHES.contains(&name)).then_some((name, value));
    }
    let (name, value) = word.strip_prefix('-')?.trim_start_matches(SHORT_SWITCHES).split_at_checked(1)?;
    Some((name, (!value.is_empty()).then(|| value.trim_start_matches('='))))
}

/// Of `2`, `count=2` or `"device=0,1"`. `None` for all that the host has.
fn gpu_count(text: &str) -> Option<u32> {
    let text = text.trim_matches(['"', '\'']);
    let Some(devices) = text.strip_prefix("device=") else {
        return text.trim_start_matches("count=").split(',').next()?.parse().ok();
    };
    let listed = devices.split(',').take_while(|device| !device.contains('=')).count();
    if devices.starts_with("all") { None } else { u32::try_from(listed).ok() }
}
