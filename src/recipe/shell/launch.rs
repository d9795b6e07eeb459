//! Notes the commands that start an engine, with the variables and files that go with them.

use std::mem;

use indexmap::IndexMap;

use super::machine::{Flow, Machine, Stop, line_after};
use super::state::{PLACEHOLDER, Reason, derived, first_unknown, is_opaque};
use crate::engine::{self, Attachment, Launch, Word};
use crate::error::Error;
use crate::source::Span;

const MAX_LAUNCHES: usize = 256;
/// Programs that name an engine without starting it.
const ONLY_MENTION: [&str; 9] = ["echo", "printf", "grep", "pgrep", "pkill", "killall", "ls", "pip", "sed"];

/// How the names of flags that take no value start.
const SWITCHES: [&str; 12] = [
    "allow-",
    "async-",
    "disable-",
    "enable-",
    "enforce-",
    "headless",
    "language-",
    "no-",
    "skip-",
    "trust-",
    "use-",
    "calculate-",
];

impl Machine<'_> {
    /// Looks at a command that the evaluator does not know.
    pub fn start(&mut self, program: &str, words: &[Word]) -> Flow<()> {
        if ONLY_MENTION.contains(&program) || self.start_container(words)? {
            return Ok(());
        }
        let Some(mut launch) = Launch::from_command(words) else {
            self.check_other(words)?;
            self.just_launched = false;
            if self.background {
                self.companions.push(words.to_vec());
            }
            return Ok(());
        };
        if launch.flags.iter().any(|flag| matches!(&*flag.name, "help" | "h" | "version")) {
            return Ok(());
        }
        self.check_launch(words)?;
        self.just_launched = true;
        if let Some(Word { unknown: Some(why), at, .. }) = hidden_flags(&launch, words) {
            self.hides_flags = true;
            return Err(Stop::Fail(Error::at(at, format!("the launch may get more flags from {why}"))));
        }
        if let Some(Word { unknown: Some(why), text, .. }) = &launch.model
            && !text.contains(PLACEHOLDER)
        {
            self.guesses.insert(format!("the model `{text:.80}`, which depends on {why}"));
        }
        if let Some(why) = &self.rival {
            return Err(undecided(why, &self.at));
        }
        if self.launches.len() == MAX_LAUNCHES {
            return Err(Stop::Fail(Error::at(&self.at, "the script starts too many engines to evaluate")));
        }
        doubt_switches(&mut launch, words);
        launch.env = self.exported(words);
        launch.companions = self.companions.clone();
        self.spend(launch.companions.iter().map(Vec::len).sum::<usize>() + launch.env.len())?;
        self.attach(&mut launch)?;
        self.launches.push(launch);
        if self.state.on_cluster {
            if let Some(why) = self.condition.clone() {
                self.guess_launch(&why, &self.at.clone());
            }
            // The node's one engine is found, and nothing that follows can change it.
            return Err(Stop::Limit(Error::at(&self.at, "the node has started its engine")));
        }
        if self.may_launch_again() { Ok(()) } else { Err(Stop::Done) }
    }

    /// What the script exported or changed, and the `NAME=value` words of a wrapper such as `env`.
    fn exported(&self, words: &[Word]) -> IndexMap<String, Word> {
        let changed = self.state.variables.exported().filter_map(|(name, variable)| {
            let value = variable.values.first()?;
            let given = self.given.get(name).and_then(|given| given.values.first());
            let is_new = given.is_none_or(|given| given.text != value.text || given.at != value.at);
            is_new.then(|| (name.to_string(), value.clone()))
        });
        let mut changed: Vec<_> = changed.collect();
        changed.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let mut env: IndexMap<_, _> = changed.into_iter().collect();
        let wrapper =
            words.iter().take_while(|word| Launch::from_command(std::slice::from_ref(word)).is_none());
        for word in wrapper.take_while(|word| word.text != "serve") {
            let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            if let Some((name, value)) = word.text.split_once('=').filter(|(name, _)| is_name(name)) {
                env.insert(name.into(), derived(word, value));
            }
        }
        env
    }

    fn attach(&mut self, launch: &mut Launch) -> Flow<()> {
        let named = launch.flags.iter().flat_map(|flag| &flag.values).chain(launch.env.values());
        let written = named
            .map(|word| &word.text)
            .filter(|path| path.contains('.') && self.state.files.contains_key(&self.absolute(path)))
            .cloned();
        for path in written.chain(engine::attachment_paths(launch)).collect::<Vec<_>>() {
            if let Some(contents) = self.known_contents(&path) {
                self.spend_on_words(&contents)?;
                launch
                    .files
                    .insert(path.rsplit('/').next().unwrap_or_default().into(), attachment(&contents));
            }
        }
        Ok(())
    }

    /// Whether evaluation is worth going on with. The benchmark client that follows a launch is not.
    fn may_launch_again(&self) -> bool {
        if self.loops > 0 || self.children > 0 || self.sources.len() > 1 || self.first_line > 1 {
            return true;
        }
        let Span { file, line } = &self.at;
        let continued = file.rest_from(*line).lines().take_while(|line| line.ends_with('\\')).count();
        self.parses.last_start(file, || last_start(&self.at)) > line_after(*line, continued)
    }

    /// Settles the launches of the two sides of an unknown condition. The second side's are in place from `start`.
    pub fn choose_launches(
        &mut self,
        start: usize,
        mut first: Vec<Launch>,
        first_left: bool,
        why: &Reason,
        at: &Span,
    ) -> Flow<()> {
        let second = self.launches.get(start..).unwrap_or_default();
        let outline = |launch: &Launch| {
            let flags = launch.flags.iter().map(|flag| (flag.name.clone(), flag.text()));
            let env = launch.env.iter().map(|(name, word)| (name.clone(), word.text.clone()));
            let files = launch.files.iter().map(|(name, file)| (name.clone(), file.text.clone()));
            (launch.engine, flags.chain(env).chain(files).collect::<Vec<_>>())
        };
        if first.is_empty() {
            return Ok(());
        }
        if second.is_empty() {
            self.rival = self.rival.take().or(first_left.then(|| why.clone()));
            self.launches.append(&mut first);
        } else if !first.iter().map(outline).eq(second.iter().map(outline)) {
            return Err(undecided(why, at));
        }
        Ok(())
    }
}

/// The last line of a place's file that may start an engine, or else 0.
fn last_start(at: &Span) -> u32 {
    let starts_something = |line: &str| {
        let words = line.split([' ', '\t', '"', '(']).filter(|text| !text.is_empty());
        line.trim_end().ends_with(" &")
            || line.contains("[@]")
            || Launch::from_command(&words.map(|text| Word::new(text, at)).collect::<Vec<_>>()).is_some()
    };
    let lines: Vec<_> = at.file.text.lines().collect();
    let last = lines.iter().rposition(|line| !line.trim_start().starts_with('#') && starts_something(line));
    last.map_or(0, |index| line_after(1, index))
}

/// A word of which nothing is known, where it is neither the model nor a flag's value.
fn hidden_flags<'w>(launch: &Launch, words: &'w [Word]) -> Option<&'w Word> {
    let is_entry = |end: &usize| Launch::from_command(&words[end.saturating_sub(4)..*end]).is_some();
    let entry_end = (1..=words.len()).find(is_entry)?;
    let names_model = launch.flags.iter().any(|flag| matches!(&*flag.name, "model" | "model-path"));
    let awaits_value = |word: &Word| {
        let name = word.text.trim_start_matches('-').replace('_', "-");
        let is_switch = SWITCHES.iter().any(|start| name.starts_with(start));
        word.text.starts_with('-') && !name.contains('=') && !is_switch
    };
    let mut pairs = words.windows(2).skip(entry_end - usize::from(names_model));
    pairs.find(|pair| is_opaque(&pair[1]) && !awaits_value(&pair[0])).map(|pair| &pair[1])
}

fn undecided(why: &Reason, at: &Span) -> Stop {
    Stop::Fail(Error::at(at, format!("which launch the script makes depends on {why}")))
}

/// A switch that may or may not be given gets an unknown value, since a flag's name cannot be unknown.
fn doubt_switches(launch: &mut Launch, words: &[Word]) {
    for word in words.iter().filter(|word| word.unknown.is_some() && word.text.starts_with('-')) {
        for flag in launch.flags.iter_mut().filter(|flag| flag.name == word.text.trim_start_matches('-')) {
            if flag.values.is_empty() {
                flag.values.push(derived(word, "true"));
            }
            flag.values.iter_mut().for_each(|value| value.unknown.clone_from(&word.unknown));
        }
    }
}

/// A line that holds a variable's value points at where that was set.
fn attachment(contents: &[Word]) -> Attachment {
    let mut file = Attachment { text: String::new(), lines: Vec::new(), unknown: Vec::new() };
    let mut line = Vec::new();
    let mut close = |line: Vec<&Word>| {
        let Some(first) = line.first() else { return };
        file.unknown.extend(first_unknown(line.iter().copied()).map(|why| (file.lines.len(), why)));
        file.lines.push(line.iter().find(|word| word.at != first.at).unwrap_or(first).at.clone());
    };
    for word in contents {
        for piece in word.text.split_inclusive('\n') {
            line.push(word);
            if piece.ends_with('\n') {
                close(mem::take(&mut line));
            }
        }
    }
    close(line);
    Attachment { text: super::state::text_of(contents), ..file }
}
