//! What a script has set so far, and what is left of it when two paths meet.

use std::rc::Rc;
use std::sync::Arc;

use brush_parser::ast::FunctionBody;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::variables::{Variable, Variables};
use crate::engine::Word;
use crate::source::Span;

/// Why something cannot be known, such as "the output of `nvidia-smi`".
pub type Reason = Arc<str>;
/// Text in pieces, each with the line that set it.
pub type Stream = Vec<Word>;

/// The text of a word of which nothing is known.
pub const PLACEHOLDER: &str = "unknown";

pub fn unknown(why: &Reason, at: &Span) -> Word {
    Word { unknown: Some(why.clone()), ..Word::new(PLACEHOLDER, at) }
}

pub fn is_opaque(word: &Word) -> bool {
    word.unknown.is_some()
        && !word.text.is_empty()
        && word.text.split(PLACEHOLDER).all(|rest| rest.trim().is_empty())
}

/// Other text with the same origin.
pub fn derived(from: &Word, text: impl Into<String>) -> Word {
    Word { text: text.into(), at: from.at.clone(), unknown: from.unknown.clone() }
}

pub fn first_unknown<'w>(words: impl IntoIterator<Item = &'w Word>) -> Option<Reason> {
    words.into_iter().find_map(|word| word.unknown.clone())
}

pub fn text_of(stream: &[Word]) -> String {
    let mut text = String::with_capacity(stream.iter().map(|word| word.text.len()).sum());
    text.extend(stream.iter().map(|word| word.text.as_str()));
    text
}

/// The name of a program, without its folder.
pub fn program(word: &Word) -> &str {
    crate::wording::file_name(&word.text)
}

#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    Known(i64),
    Unknown(Reason),
}

impl Status {
    pub const OK: Self = Self::Known(0);

    pub fn of(truth: bool) -> Self {
        Self::Known(i64::from(!truth))
    }

    pub fn failed(&self) -> bool {
        matches!(self, Self::Known(code) if *code != 0)
    }

    pub fn negated(self) -> Self {
        if let Self::Known(code) = self { Self::of(code != 0) } else { self }
    }

    pub fn either(self, other: &Self, why: &Reason) -> Self {
        if self == *other || (self.failed() && other.failed()) { self } else { Self::Unknown(why.clone()) }
    }
}

#[derive(Clone)]
pub struct Function<'a> {
    pub body: &'a FunctionBody,
    pub at: Span,
}

/// Cheap to copy, since every subshell and unknown condition copies it.
#[derive(Clone, Default)]
pub struct State<'a> {
    pub variables: Variables,
    pub functions: Rc<HashMap<&'a str, Function<'a>>>,
    /// What `local` hid in the running function.
    pub hidden: Vec<(Rc<str>, Option<Rc<Variable>>)>,
    pub arguments: Rc<Vec<Word>>,
    /// By absolute path.
    pub files: Rc<IndexMap<String, Rc<Stream>, RandomState>>,
    /// Standard output, while something captures it.
    pub output: Option<Rc<Stream>>,
    pub input: Option<Rc<Stream>>,
    pub folder: Rc<str>,
    pub exit_on_error: bool,
    pub exit_on_unset: bool,
    pub export_all: bool,
    pub pipefail: bool,
    /// Text that may have set any variable, and could not be read.
    pub unread: Option<Reason>,
    /// Each path inside a container, with the path outside.
    pub mounts: Rc<Vec<(String, String)>>,
    /// A cluster's launcher passes its commands on as text, with addresses in them. There, what is unknown is
    /// always written as the placeholder, so that the rest of such a text can still be parsed.
    pub on_cluster: bool,
}

impl State<'_> {
    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables.get(name).map(|variable| &**variable)
    }

    pub fn scalar(&self, name: &str) -> Option<&Word> {
        self.variable(name)?.values.first()
    }

    pub fn entry(&mut self, name: &str) -> &mut Variable {
        let variable = self.variables.entry(name);
        variable.exported |= self.export_all;
        variable
    }

    pub fn set(&mut self, name: &str, value: Word) {
        let values = &mut self.entry(name).values;
        match values.first_mut() {
            Some(first) => *first = value,
            None => values.push(value),
        }
    }

    /// Keeps what both paths agree on; the rest is unknown because of `why`. Gives the variables that differed.
    pub fn merge(&mut self, other: &Self, why: &Reason) -> Vec<Rc<str>> {
        self.unread = self.unread.take().or(other.unread.clone());
        let blurs = self.on_cluster;
        let (differing, unset) = (self.variables.differences(&other.variables), Variable::default());
        for name in &differing {
            let (ours, theirs) = (self.variables.entry(name), other.variable(name).unwrap_or(&unset));
            ours.values = merge_words(&ours.values, &theirs.values, why, blurs);
            ours.exported |= theirs.exported;
        }
        if !Rc::ptr_eq(&self.functions, &other.functions) {
            Rc::make_mut(&mut self.functions).extend(other.functions.iter().map(|(k, v)| (*k, v.clone())));
        }
        if !Rc::ptr_eq(&self.files, &other.files) {
            let files = Rc::make_mut(&mut self.files);
            for path in other.files.keys() {
                files.entry(path.clone()).or_default();
            }
            for (path, ours) in files {
                merge_shared(ours, &other.files.get(path).cloned().unwrap_or_default(), why, blurs);
            }
        }
        merge_shared(&mut self.arguments, &other.arguments, why, blurs);
        if let (Some(ours), Some(theirs)) = (&mut self.output, &other.output) {
            merge_shared(ours, theirs, why, blurs);
        }
        differing
    }
}

fn merge_shared(ours: &mut Rc<Stream>, theirs: &Rc<Stream>, why: &Reason, blurs: bool) {
    if !Rc::ptr_eq(ours, theirs) {
        *ours = Rc::new(merge_words(ours, theirs, why, blurs));
    }
}

/// Flags that only one path gives are kept, as unknown, so that an engine can tell whether they matter.
fn merge_words(ours: &[Word], theirs: &[Word], why: &Reason, blurs: bool) -> Vec<Word> {
    let same = |(a, b): &(&Word, &Word)| a.text == b.text && a.unknown.is_some() == b.unknown.is_some();
    let head = ours.iter().zip(theirs).take_while(same).count();
    let (shared, ours) = ours.split_at(head);
    let theirs = &theirs[head..];
    let tail = ours.iter().rev().zip(theirs.iter().rev()).take_while(same).count();
    let (ours, ending) = ours.split_at(ours.len() - tail);
    let theirs = &theirs[..theirs.len() - tail];
    let doubted = |word: &Word| Word { unknown: word.unknown.clone().or(Some(why.clone())), ..word.clone() };
    let has_flag = |word: &Word| word.text.split_whitespace().any(|part| part.starts_with('-'));
    let middle: Vec<Word> = match (ours, theirs) {
        ([a], [b]) if blurs => {
            // Of two lists with commas, the items that both start with stay known.
            let items = a.text.split_inclusive(',').zip(b.text.split_inclusive(','));
            let start: String =
                items.take_while(|(a, b)| a == b && !a.contains(' ')).map(|(a, _)| a).collect();
            vec![derived(&doubted(a), start + PLACEHOLDER)]
        }
        _ if blurs => ours.iter().chain(theirs).take(1).map(|word| unknown(why, &word.at)).collect(),
        ([a], [b]) if a.text.contains(&b.text) => vec![doubted(a)],
        ([a], [b]) if b.text.contains(&a.text) => vec![doubted(b)],
        ([a], [b]) if has_flag(a) || has_flag(b) => {
            vec![derived(&doubted(a), format!("{} {}", a.text, b.text))]
        }
        ([a], [_]) => vec![doubted(a)],
        _ => {
            let only_theirs = theirs.iter().filter(|b| !ours.iter().take(256).any(|a| a.text == b.text));
            ours.iter().chain(only_theirs).map(doubted).collect()
        }
    };
    shared.iter().cloned().chain(middle).chain(ending.iter().cloned()).collect()
}
