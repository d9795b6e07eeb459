//! Commands that change the shell itself.

use std::mem;
use std::rc::Rc;

use super::machine::{Flow, Machine, Stop};
use super::state::{Reason, Status, derived, first_unknown, is_opaque, text_of, unknown};
use crate::engine::Word;
use crate::error::Error;

/// Whether a file or a program is one of those that only put tools on the path.
fn sets_up_tools(name: &str) -> bool {
    let usual = [
        "activate",
        "conda",
        "mamba",
        "pyenv",
        "bashrc",
        "profile",
        "setvars",
        "/modules",
        "/lmod",
        "cargo/env",
        "bin/env",
    ];
    usual.iter().any(|part| name.contains(part))
}

impl Machine<'_> {
    pub fn builtin(&mut self, name: &str, arguments: &[Word]) -> Option<Flow> {
        let count = || arguments.first().and_then(|word| word.text.parse().ok()).unwrap_or(1_u32);
        Some(match name {
            ":" | "true" | "trap" | "shopt" | "ulimit" | "umask" | "sleep" | "mkdir" => Ok(Status::OK),
            "false" => Ok(Status::Known(1)),
            "test" => self.test(arguments),
            "[" => self.test(arguments.split_last().map_or(&[], |(_, inside)| inside)),
            "break" | "continue" if self.loops == 0 => Ok(Status::OK),
            "break" => Err(Stop::Break(count().clamp(1, self.loops))),
            "continue" => Err(Stop::Continue(count().clamp(1, self.loops))),
            "return" => Err(Stop::Return(self.code(arguments))),
            "exit" => {
                let cause = format!("the script exits before it starts an engine{}", self.last_words());
                Err(Stop::Exit(self.code(arguments), Error::at(&self.at, cause)))
            }
            "shift" => {
                let rest = self.state.arguments.get(count() as usize..).map(<[Word]>::to_vec);
                let status = Status::of(rest.is_some());
                self.state.arguments = rest.map_or(self.state.arguments.clone(), Rc::new);
                self.spend(self.state.arguments.len() / 8).map(|()| status)
            }
            "set" => Ok(self.set_options(arguments)),
            "unset" if arguments.iter().any(|word| word.text.contains('[')) => {
                Err(self.unsupported("`unset` of an element"))
            }
            "unset" => {
                arguments.iter().for_each(|name| self.state.variables.put(name.text.as_str().into(), None));
                Ok(Status::OK)
            }
            "let" => arguments.iter().try_fold(Status::OK, |_, word| {
                Ok(self.value_of(word)?.map_or_else(Status::Unknown, |value| Status::of(value != 0)))
            }),
            "cd" => {
                self.state.folder = self.absolute(arguments.last().map_or("/", |word| &word.text)).into();
                Ok(Status::OK)
            }
            "source" | "." => self.include(arguments),
            "eval" => self.eval(arguments),
            "read" => self.read(arguments),
            "mapfile" | "readarray" => self.read_lines(arguments),
            "getopts" if self.state.arguments.is_empty() => Ok(Status::Known(1)),
            "getopts" => Err(self.unsupported("`getopts`")),
            "command" | "type" | "which" | "hash"
                if name != "command" || arguments.first().is_some_and(|word| word.text.starts_with('-')) =>
            {
                let program = arguments.last().map_or("", |word| &word.text);
                let why = format!("whether the host has `{program:.40}`").into();
                let path = derived(&unknown(&why, &self.at), program);
                self.print(vec![path]).map(|_| Status::Unknown(why))
            }
            "command" | "builtin" => self.nested(|machine| machine.start_or_tool(arguments)),
            "exec" if arguments.is_empty() => Ok(Status::OK),
            "exec" => self.nested(|machine| machine.run(arguments)).and_then(|status| {
                Err(Stop::Exit(status, Error::at(&self.at, "the script ends in `exec` of no known engine")))
            }),
            _ => return None,
        })
    }

    /// Runs a command past any function of the same name.
    fn start_or_tool(&mut self, words: &[Word]) -> Flow {
        let functions = mem::take(&mut self.state.functions);
        let outcome = self.run(words);
        self.state.functions = functions;
        outcome
    }

    /// The message printed just now, ready to end a sentence.
    pub fn last_words(&self) -> String {
        let message = self.said.split_whitespace().collect::<Vec<_>>().join(" ");
        if message.is_empty() { message } else { format!(": {message:.300}") }
    }

    fn code(&self, arguments: &[Word]) -> Status {
        match arguments.first() {
            Some(Word { unknown: Some(why), .. }) => Status::Unknown(why.clone()),
            Some(word) => Status::Known(word.text.parse().unwrap_or(2)),
            None => self.status.clone(),
        }
    }

    fn set_options(&mut self, mut arguments: &[Word]) -> Status {
        while let Some((first, rest)) = arguments.split_first() {
            if first.text == "--" || !first.text.starts_with(['-', '+']) {
                self.state.arguments = Rc::new(if first.text == "--" { rest } else { arguments }.to_vec());
                break;
            }
            let long = rest.first().filter(|_| first.text.ends_with('o'));
            let state = &mut self.state;
            for (letter, name, option) in [
                ('e', "errexit", &mut state.exit_on_error),
                ('u', "nounset", &mut state.exit_on_unset),
                ('a', "allexport", &mut state.export_all),
                ('|', "pipefail", &mut state.pipefail),
            ] {
                if first.text.contains(letter) || long.is_some_and(|long| long.text == name) {
                    *option = first.text.starts_with('-');
                }
            }
            arguments = &rest[usize::from(long.is_some())..];
        }
        Status::OK
    }

    /// A file of the host, such as a virtual environment's, is passed over. One that the target lacks is not.
    fn include(&mut self, arguments: &[Word]) -> Flow {
        let Some((path, arguments)) = arguments.split_first() else { return Ok(Status::Known(2)) };
        let Some(file) = self.script(&path.text).filter(|_| path.unknown.is_none()) else {
            let why: Reason = format!("the host's `{:.80}`", path.text).into();
            if sets_up_tools(&path.text) {
                return Ok(Status::Unknown(why));
            }
            // A script that tests for the file expects that it may be there.
            let is_optional = self.testing || self.condition.is_some();
            if path.unknown.is_some() || is_optional || self.is_on_host(&path.text) {
                self.miss_variables(why.clone());
                return Ok(Status::Unknown(why));
            }
            return Err(self.exit(format!("it sources `{:.200}`, which is not in the target", path.text)));
        };
        if arguments.is_empty() {
            return self.source(&file);
        }
        let outer = mem::replace(&mut self.state.arguments, Rc::new(arguments.to_vec()));
        let outcome = self.source(&file);
        self.state.arguments = outer;
        outcome
    }

    pub fn eval(&mut self, arguments: &[Word]) -> Flow {
        let text = arguments.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
        self.spend(text.len())?;
        let is_opaque = arguments.iter().all(is_opaque);
        let why = match first_unknown(arguments) {
            Some(why) if is_opaque || !self.state.on_cluster => why,
            _ => {
                let outer = mem::replace(&mut self.in_text, true);
                let outcome = self.evaluate(&text);
                self.in_text = outer;
                return outcome;
            }
        };
        if is_opaque && !sets_up_tools(&why) {
            self.miss_variables(why.clone());
        }
        // The placeholder would pass for a value once it is parsed, so the words are only split.
        let split = |word: &Word| {
            let texts = shlex::split(&word.text).unwrap_or_default();
            texts.into_iter().map(|text| derived(word, text)).collect::<Vec<_>>()
        };
        self.start("eval", &arguments.iter().flat_map(split).collect::<Vec<_>>())?;
        Ok(Status::Unknown(why))
    }

    fn read(&mut self, arguments: &[Word]) -> Flow {
        let has =
            |letter| arguments.iter().any(|word| word.text.starts_with('-') && word.text.contains(letter));
        let names: Vec<_> = arguments
            .iter()
            .map(|word| &*word.text)
            .filter(|text| !text.is_empty() && !text.starts_with('-'))
            .collect();
        let input = self.input()?;
        if let Some(why) = first_unknown(&input) {
            names.iter().for_each(|name| self.state.entry(name).values = vec![unknown(&why, &self.at)]);
            return Ok(Status::Unknown(why));
        }
        let text = text_of(&input);
        let ended = text.split_once('\n').filter(|_| !has('d'));
        let (line, rest) = ended.unwrap_or((&text, ""));
        self.state.input = Some(Rc::new(vec![self.word(rest)]));
        let separators = self.separators();
        let is_blank = |c: char| c.is_whitespace() && separators.contains(&c);
        let mut line = line.trim_matches(is_blank);
        let mut fields = Vec::new();
        while has('a') || fields.len() + 1 < names.len() {
            let Some((field, rest)) = line.split_once(&separators[..]) else { break };
            fields.push(self.word(field));
            line = rest.trim_start_matches(is_blank);
        }
        fields.extend((!line.is_empty()).then(|| self.word(line)));
        self.spend(fields.len())?;
        match names.as_slice() {
            [name] if has('a') => self.state.entry(name).values = fields,
            [] => self.state.set("REPLY", self.word(line)),
            _ => {
                for (index, name) in names.iter().enumerate() {
                    self.state.set(name, fields.get(index).cloned().unwrap_or_else(|| self.word("")));
                }
            }
        }
        Ok(Status::of(ended.is_some()))
    }

    fn read_lines(&mut self, arguments: &[Word]) -> Flow {
        let name = arguments.last().map(|word| &*word.text).filter(|text| !text.starts_with('-'));
        let input = self.input()?;
        let origin = Word { unknown: first_unknown(&input), ..self.word("") };
        let lines: Vec<_> = text_of(&input).lines().map(|line| derived(&origin, line)).collect();
        self.spend(lines.len())?;
        self.state.entry(name.unwrap_or("MAPFILE")).values = lines;
        Ok(Status::OK)
    }
}
