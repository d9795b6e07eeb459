//! A command that hands over to another shell: a script, `bash -c`, or either behind `srun` or a container.

use std::mem;
use std::rc::Rc;

use super::files::ROOT;
use super::machine::{Flow, Machine, Stop};
use super::state::{State, Status, derived, program, unknown};
use super::variables::Variables;
use crate::engine::Word;

/// Programs that run the command among their arguments.
const WRAPPERS: [&str; 12] = [
    "env", "mpirun", "nice", "nohup", "numactl", "sbatch", "setsid", "srun", "stdbuf", "sudo", "taskset",
    "timeout",
];
/// What Slurm tells a job. Only the cluster knows the values.
const JOB_VARIABLES: [&str; 4] =
    ["SLURM_JOB_NODELIST", "SLURM_NNODES", "SLURM_SUBMIT_DIR", "SLURMD_NODENAME"];

enum Child<'w> {
    Text(&'w Word),
    Script(&'w Word),
}

fn starts_container(wrapper: &[Word]) -> bool {
    wrapper.windows(2).any(|pair| {
        pair[1].text == "run"
            && (pair[0].unknown.is_some() || matches!(program(&pair[0]), "docker" | "podman"))
    })
}

impl<'a> Machine<'a> {
    /// `None` if the command starts no shell whose text is known.
    pub fn hand_over(&mut self, words: &[Word]) -> Flow<Option<Status>> {
        let is_wrapped = words.first().is_some_and(|first| WRAPPERS.contains(&program(first)))
            || starts_container(&words[..words.len().min(3)]);
        let starts = if is_wrapped { words.len() } else { 1 };
        self.spend(starts / 8)?;
        let found = (0..starts).find_map(|start| Some((start, self.child(words.get(start..)?)?)));
        let Some((start, (child, arguments))) = found else { return Ok(None) };
        let why = format!("the output of `{:.40}`", program(&words[0])).into();
        // A container that is read whole also gives its image.
        if !self.state.on_cluster && starts_container(&words[..start]) && self.start_container(words)? {
            return self.unknown_result(&why).map(Some);
        }
        let (launches, sources) = (self.launches.len(), self.sources.clone());
        self.children += 1;
        let outcome = self.subshell(|machine| {
            machine.start_shell(&words[..start]);
            match child {
                Child::Text(text) => {
                    machine.state.arguments = Rc::new(arguments.iter().skip(1).cloned().collect());
                    machine.eval(std::slice::from_ref(text))
                }
                Child::Script(path) => {
                    let Some(file) = machine.script(&path.text) else { return Ok(Status::Known(127)) };
                    machine.state.arguments = Rc::new(arguments.to_vec());
                    machine.sources.clear();
                    machine.source(&file)
                }
            }
            .inspect_err(|stop| machine.note_child_stop(stop))
        });
        self.children -= 1;
        self.sources = sources;
        match outcome {
            Ok(status) if start == 0 && !status.failed() => Ok(Some(status)),
            // A helper that cannot be read, or that fails here, must not hide the launch after it.
            Ok(_) => self.unknown_result(&why).map(Some),
            Err(Stop::Limit(_)) if self.launches.len() == launches => self.unknown_result(&why).map(Some),
            Err(stop) => Err(stop),
        }
    }

    /// The deepest stop explains why nothing was launched, since those above it only follow from it.
    fn note_child_stop(&mut self, stop: &Stop) {
        if let Stop::Exit(Status::Known(1..), why) | Stop::Limit(why) = stop
            && self.child_stop.as_ref().is_none_or(|(depth, _)| *depth <= self.children)
        {
            self.child_stop = Some((self.children, why.clone()));
        }
    }

    /// What the words run, and its arguments.
    fn child<'w>(&self, words: &'w [Word]) -> Option<(Child<'w>, &'w [Word])> {
        let (first, rest) = words.split_first()?;
        if !matches!(program(first), "bash" | "sh") {
            let is_named = [".sh", ".bash", ".slurm", ".sbatch"].iter().any(|end| first.text.ends_with(end));
            let is_script = is_named && first.unknown.is_none() && self.script(&first.text).is_some();
            return is_script.then_some((Child::Script(first), rest));
        }
        let is_option = |word: &&Word| word.text.starts_with('-') || word.text == "pipefail";
        let (options, rest) = rest.split_at(rest.iter().take_while(is_option).count());
        let (operand, arguments) = rest.split_first()?;
        if options.iter().any(|option| !option.text.starts_with("--") && option.text.contains('c')) {
            return Some((Child::Text(operand), arguments));
        }
        self.script(&operand.text).map(|_| (Child::Script(operand), arguments))
    }

    /// A new shell has the exported variables, or in a container only those that it is given.
    fn start_shell(&mut self, wrapper: &[Word]) {
        let outer = mem::take(&mut self.state);
        let mut variables =
            if starts_container(wrapper) { Variables::default() } else { outer.variables.clone() };
        variables.keep_exported();
        self.state = State {
            variables,
            // `export -f` is not tracked, so every function stays.
            functions: outer.functions.clone(),
            exit_on_error: false,
            exit_on_unset: false,
            export_all: false,
            pipefail: false,
            hidden: Vec::new(),
            ..outer.clone()
        };
        for pair in wrapper.windows(2) {
            let (option, word) = (pair[0].text.as_str(), &pair[1]);
            if matches!(option, "-v" | "--volume") {
                self.mount(&word.text);
            } else if let Some(mounts) = word.text.strip_prefix("--container-mounts=") {
                mounts.split(',').for_each(|mount| self.mount(mount));
            } else if option == "--env-file" {
                self.state.unread = Some(format!("the variables in `{:.80}`", word.text).into());
            } else if let Some((name, value)) = word.text.split_once('=') {
                if name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
                    self.export(name, derived(word, value));
                }
            } else if let ("-e" | "--env", Some(value)) = (option, outer.scalar(&word.text)) {
                self.export(&word.text, value.clone());
            }
        }
        if wrapper.first().is_some_and(|first| program(first) == "sbatch") {
            self.export("SLURM_JOB_ID", self.word("1"));
            for name in JOB_VARIABLES {
                self.export(name, unknown(&format!("Slurm's `{name}`").into(), &self.at));
            }
        }
    }

    fn export(&mut self, name: &str, value: Word) {
        self.state.set(name, value);
        self.state.entry(name).exported = true;
    }

    /// Only files of the tree are known, and they are at its root already.
    fn mount(&mut self, text: &str) {
        let mut paths = text.split(':');
        if let (Some(outside), Some(inside)) = (paths.next().map(|path| self.absolute(path)), paths.next())
            && outside.starts_with(ROOT)
            && !inside.starts_with(ROOT)
            && inside.len() > 1
            && self.state.mounts.len() < 32
        {
            Rc::make_mut(&mut self.state.mounts).push((inside.trim_end_matches('/').into(), outside));
        }
    }
}
