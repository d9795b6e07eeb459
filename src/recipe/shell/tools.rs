//! Programs whose output follows from their input. Any other use of them yields unknown.

use super::awk;
use super::machine::{Flow, Machine};
use super::state::{Status, derived, first_unknown, text_of, unknown};
use crate::engine::Word;

const MAX_WIDTH: usize = 200;
const MAX_SEQUENCE: usize = 100_000;

impl Machine<'_> {
    /// `None` if the command is not one that can be worked out.
    pub fn tool(&mut self, program: &str, arguments: &[Word]) -> Flow<Option<Status>> {
        let texts: Vec<&str> = arguments.iter().map(|word| word.text.as_str()).collect();
        let operands = || arguments.iter().filter(|word| !word.text.starts_with('-'));
        let output = match (program, texts.as_slice()) {
            ("echo", _) => self.echo(arguments),
            ("printf", ["-v", name, _, ..]) => {
                let output = self.printf(&arguments[2], &arguments[3..])?;
                self.state.set(name, Word { unknown: first_unknown(&output), ..self.word(text_of(&output)) });
                Vec::new()
            }
            ("printf", ["--", _, ..]) => self.printf(&arguments[1], &arguments[2..])?,
            ("printf", [_, ..]) => self.printf(&arguments[0], &arguments[1..])?,
            ("cat", [] | ["-"]) => self.input()?,
            ("cat", _) => {
                arguments.iter().map(|path| self.contents(path)).collect::<Flow<Vec<_>>>()?.concat()
            }
            ("tee", _) => {
                let input = self.input()?;
                operands()
                    .try_for_each(|path| self.write(&path.text, input.clone(), texts.contains(&"-a")))?;
                input
            }
            ("cp" | "mv", [_, to]) => {
                let contents = self.contents(&arguments[0])?;
                self.write(to, contents, false)?;
                Vec::new()
            }
            ("rm", _) => {
                for path in operands() {
                    let path = self.absolute(&path.text);
                    std::rc::Rc::make_mut(&mut self.state.files).shift_remove(&path);
                }
                Vec::new()
            }
            ("sed" | "yq" | "perl", [.., path]) if texts.iter().any(|text| text.starts_with("-i")) => {
                let why = Some(format!("an edit by `{program}`").into());
                if let Some(contents) = self.known_contents(path) {
                    let edited = contents.into_iter().map(|word| Word { unknown: why.clone(), ..word });
                    self.write(path, edited.collect(), false)?;
                }
                return Ok(None);
            }
            ("mktemp", _) => {
                let name = format!("/tmp/temporary.{}.{}", self.at.line, self.state.files.len());
                vec![self.word(name)]
            }
            ("grep" | "sed" | "xargs", _) => return self.match_lines(program, arguments),
            ("python" | "python3", [] | ["-"] | ["-c", _]) => return self.python(arguments),
            ("awk", _) if first_unknown(arguments).is_none() => return self.awk(&texts),
            ("sort" | "uniq" | "paste" | "tr" | "head" | "tail" | "cut" | "bc", _)
                if self.state.input.is_some() =>
            {
                let input = self.input()?;
                if let Some(why) = first_unknown(input.iter().chain(arguments)) {
                    return self.unknown_result(&why).map(Some);
                }
                let Some(text) = filter(program, &texts, &text_of(&input)) else { return Ok(None) };
                vec![self.word(text)]
            }
            _ => {
                let Some(text) = self.compute_text(program, &texts)? else { return Ok(None) };
                vec![Word { unknown: first_unknown(arguments), ..self.word(text + "\n") }]
            }
        };
        if matches!(program, "echo" | "printf") && self.said.len() < 1000 {
            self.said.extend(output.iter().map(|word| word.text.as_str()));
        }
        self.print(output).map(Some)
    }

    fn compute_text(&mut self, program: &str, arguments: &[&str]) -> Flow<Option<String>> {
        let arguments = arguments.strip_prefix(&["--"]).unwrap_or(arguments);
        let name = |path: &str| path.trim_end_matches('/').rsplit('/').next().unwrap_or_default().to_owned();
        Ok(match (program, arguments) {
            ("pwd", _) => Some(self.state.folder.to_string()),
            ("realpath", [path]) | ("readlink", ["-f", path]) => Some(self.absolute(path)),
            ("dirname", [path]) => Some(match path.trim_end_matches('/').rsplit_once('/') {
                Some(("", _)) => "/".into(),
                Some((folder, _)) => folder.into(),
                None => ".".into(),
            }),
            ("basename", [path]) => Some(name(path)),
            ("basename", [path, suffix]) => Some(name(path.strip_suffix(suffix).unwrap_or(path))),
            ("expr", [_, _, _, ..])
                if arguments.iter().step_by(2).all(|text| text.parse::<i64>().is_ok()) =>
            {
                Some(self.arithmetic(&arguments.join(" "))?.text)
            }
            ("seq", ["-s", separator, bounds @ ..]) => sequence(bounds, separator),
            ("seq", [option, bounds @ ..]) if option.starts_with("-s") => sequence(bounds, &option[2..]),
            ("seq", bounds) => sequence(bounds, "\n"),
            _ => None,
        })
    }

    fn echo(&self, arguments: &[Word]) -> Vec<Word> {
        let is_option = |word: &&Word| matches!(&*word.text, "-n" | "-e" | "-ne" | "-en");
        let (options, words) = arguments.split_at(arguments.iter().take_while(is_option).count());
        let has = |letter| options.iter().any(|option| option.text.contains(letter));
        let mut output = Vec::with_capacity(2 * words.len());
        for word in words {
            output.extend((!output.is_empty()).then(|| derived(word, " ")));
            output.push(if has('e') { derived(word, unescape(&word.text)) } else { word.clone() });
        }
        output.extend((!has('n')).then(|| Word::new("\n", output.last().map_or(&self.at, |word| &word.at))));
        output
    }

    fn printf(&mut self, format: &Word, arguments: &[Word]) -> Flow<Vec<Word>> {
        let template = unescape(&format.text);
        let (mut output, mut values) = (Vec::new(), arguments.iter());
        loop {
            self.spend(1 + template.len() / 2)?;
            let (mut rest, left) = (template.as_str(), values.len());
            while let Some((before, after)) = rest.split_once('%') {
                output.push(derived(format, before));
                let end =
                    after.find(|c: char| !c.is_ascii_digit() && c != '.' && c != '-').unwrap_or(after.len());
                let (shape, mut tail) = (&after[..end], after[end..].chars());
                let kind = tail.next().unwrap_or('%');
                rest = tail.as_str();
                let value = if kind == '%' { None } else { values.next() };
                let text = formatted(shape, kind, value.map_or("", |word| &word.text));
                let origin = value.unwrap_or(format);
                let doubt =
                    || unknown(&origin.unknown.clone().unwrap_or("a `printf` format".into()), &self.at);
                output.push(text.map_or_else(doubt, |text| derived(origin, text)));
            }
            output.push(derived(format, rest));
            if values.len() == 0 || values.len() == left {
                return Ok(output);
            }
        }
    }

    fn awk(&mut self, arguments: &[&str]) -> Flow<Option<Status>> {
        let Some(outcome) = awk::run(arguments) else { return Ok(None) };
        match outcome {
            awk::Outcome::Exit(code) => Ok(Some(Status::Known(code))),
            awk::Outcome::Print { format, values } => {
                let values: Vec<_> = values.iter().map(|value| self.word(value.to_string())).collect();
                let output = self.printf(&self.word(format), &values)?;
                self.print(output).map(Some)
            }
        }
    }
}

/// One conversion of `printf`; `shape` is what stands between `%` and its letter.
fn formatted(shape: &str, kind: char, value: &str) -> Option<String> {
    let (width, precision) = shape.split_once('.').map_or((shape, None), |(width, rest)| (width, Some(rest)));
    let size = |text: &str| text.trim_start_matches('-').parse().unwrap_or(0).min(MAX_WIDTH);
    let number = || if value.is_empty() { Some(0.0) } else { value.parse::<f64>().ok() };
    let text = match kind {
        '%' => "%".into(),
        's' => value.chars().take(precision.map_or(usize::MAX, size)).collect(),
        'b' => unescape(value),
        'q' => shlex::try_quote(value).ok()?.into(),
        'd' | 'i' => value.parse::<i64>().ok().or_else(|| number().map(|value| value as i64))?.to_string(),
        'f' => format!("{:.*}", precision.map_or(6, size), number()?),
        _ => return None,
    };
    let columns = size(width);
    Some(match width.chars().next() {
        None => text,
        Some('-') => format!("{text:<columns$}"),
        Some('0') => format!("{text:0>columns$}"),
        _ => format!("{text:>columns$}"),
    })
}

pub fn unescape(text: &str) -> String {
    let (mut plain, mut rest) = (String::with_capacity(text.len()), text);
    while let Some((before, after)) = rest.split_once('\\') {
        plain.push_str(before);
        let mut characters = after.chars();
        match characters.next() {
            Some('n') => plain.push('\n'),
            Some('t') => plain.push('\t'),
            Some('r') => plain.push('\r'),
            Some(same @ ('\\' | '"' | '\'')) => plain.push(same),
            other => plain.extend(['\\'].into_iter().chain(other)),
        }
        rest = characters.as_str();
    }
    plain + rest
}

fn sequence(bounds: &[&str], separator: &str) -> Option<String> {
    let bounds: Vec<i64> = bounds.iter().map(|bound| bound.parse().ok()).collect::<Option<_>>()?;
    let (first, step, last) = match *bounds {
        [last] => (1, 1, last),
        [first, last] => (first, 1, last),
        [first, step, last] if step != 0 => (first, step, last),
        _ => return None,
    };
    if first.abs_diff(last) / step.unsigned_abs() > MAX_SEQUENCE as u64 || separator.len() > 16 {
        return None;
    }
    let numbers = std::iter::successors(Some(first), |number| number.checked_add(step))
        .take_while(|number| if step > 0 { *number <= last } else { *number >= last });
    Some(numbers.map(|number| number.to_string()).collect::<Vec<_>>().join(separator))
}

fn filter(program: &str, arguments: &[&str], input: &str) -> Option<String> {
    let mut lines: Vec<&str> = input.lines().collect();
    let options = arguments.concat();
    match program {
        "sort" if options.chars().all(|c| "-nru".contains(c)) => {
            if options.contains('n') {
                let numbered = lines.iter().map(|line| Some((line.trim().parse::<f64>().ok()?, *line)));
                let mut numbered: Vec<_> = numbered.collect::<Option<_>>()?;
                numbered.sort_by(|a, b| a.0.total_cmp(&b.0));
                lines = numbered.into_iter().map(|(_, line)| line).collect();
            } else {
                lines.sort_unstable();
            }
            if options.contains('u') {
                lines.dedup();
            }
            if options.contains('r') {
                lines.reverse();
            }
        }
        "uniq" if options.is_empty() => lines.dedup(),
        "head" | "tail" => {
            let count =
                options.strip_prefix("-n").or(options.strip_prefix('-')).filter(|n| !n.starts_with('+'));
            let count = count?.parse::<usize>().ok()?.min(lines.len());
            lines = if program == "head" {
                lines[..count].to_vec()
            } else {
                lines.split_off(lines.len() - count)
            };
        }
        "cut" => {
            let (separator, field) = options.strip_prefix("-d")?.split_once("-f")?;
            let index = field.parse::<usize>().ok()?.checked_sub(1)?;
            for line in lines.iter_mut().filter(|line| line.contains(separator)) {
                *line = line.split(separator).nth(index).unwrap_or_default();
            }
        }
        "paste" => {
            let rest = options.strip_prefix("-sd").or(options.strip_prefix("-s-d"))?;
            let separator = rest.strip_suffix('-').unwrap_or(rest);
            return (separator.len() == 1).then(|| lines.join(separator) + "\n");
        }
        "tr" => return translate(arguments, input),
        "bc" if options.is_empty() => return awk::whole_number(input).map(|number| format!("{number}\n")),
        _ => return None,
    }
    Some(lines.iter().flat_map(|line| [line, "\n"]).collect())
}

fn translate(arguments: &[&str], input: &str) -> Option<String> {
    let set = |text: &str| -> Option<Vec<char>> {
        match text {
            "[:upper:]" | "A-Z" => Some(('A'..='Z').collect()),
            "[:lower:]" | "a-z" => Some(('a'..='z').collect()),
            "[:space:]" => Some(" \t\n\r".chars().collect()),
            _ if text.len() > 64 || (text.len() > 1 && text.contains(['-', '['])) => None,
            _ => Some(unescape(text).chars().collect()),
        }
    };
    match arguments {
        ["-d", unwanted] => Some(input.replace(set(unwanted)?.as_slice(), "")),
        [from, to] => {
            let (from, to) = (set(from)?, set(to)?);
            let swap =
                |c| from.iter().position(|other| *other == c).and_then(|i| to.get(i).or(to.last()).copied());
            Some(input.chars().map(|c| swap(c).unwrap_or(c)).collect())
        }
        _ => None,
    }
}
