//! Parses text once, and only after checking that it cannot exhaust the parser's stack or time.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread;

use brush_parser::ast::{ArithmeticExpr, Program};
use brush_parser::word::{self, Parameter, WordPieceWithSource};
use brush_parser::{ParseError, ParserOptions, Token, TokenizerError, arithmetic, pattern};
use regex_lite::{Regex, RegexBuilder};
use wildmatch::WildMatch;

use crate::source::{File, Memo};

const MAX_SCRIPT_BYTES: usize = 1 << 20;
const MAX_BRACKETS: usize = 20_000;
const MAX_BRACKET_DEPTH: usize = 64;
const MAX_BLOCK_DEPTH: usize = 24;
/// The parser's time doubles with each level of `case`, and of brackets in a word.
const MAX_BACKTRACKING_DEPTH: usize = 8;
const MAX_EXPRESSION_BYTES: usize = 1000;
const MAX_TILDE_DIGITS: usize = 18;
const MAX_TEST_TOKENS: usize = 200;

/// Why text does not parse, and on which of its lines.
pub struct Fault {
    pub line: usize,
    pub cause: String,
}

type Parsed<T> = Result<T, Fault>;

type Cache<T> = Memo<Parsed<T>>;
/// By path, so that a library is not hashed whole each time it is sourced. A script may write another file there.
type FileCache<T> = Memo<(Arc<File>, T)>;

/// A shell pattern.
pub struct Glob {
    /// Must match the whole text.
    pub regex: Regex,
    /// The same, and far quicker, for a pattern with no more than `*` and `?`.
    simple: Option<WildMatch>,
}

impl Glob {
    pub fn is_match(&self, text: &str) -> bool {
        self.simple.as_ref().map_or_else(|| self.regex.is_match(text), |simple| simple.matches(text))
    }
}

#[derive(Default)]
pub struct Parses {
    scripts: FileCache<Parsed<Program>>,
    last_starts: FileCache<u32>,
    parameters: Cache<Parameter>,
    programs: Cache<Program>,
    words: Cache<Vec<WordPieceWithSource>>,
    documents: Cache<Vec<WordPieceWithSource>>,
    expressions: Cache<ArithmeticExpr>,
    globs: Cache<Glob>,
    regexes: Cache<Regex>,
}

impl Parses {
    pub fn script(&self, file: &Arc<File>) -> &Parsed<Program> {
        let parse = || (file.clone(), with_room(&file.text, || parse_program(&file.text)));
        let (known, program) = self.scripts.get(&file.path, parse);
        if Arc::ptr_eq(known, file) { program } else { self.program(&file.text) }
    }

    /// The last line of a file that may start an engine, as `find` gives it.
    pub fn last_start(&self, file: &Arc<File>, find: impl Fn() -> u32) -> u32 {
        let (known, line) = self.last_starts.get(&file.path, || (file.clone(), find()));
        if Arc::ptr_eq(known, file) { *line } else { find() }
    }

    pub fn program(&self, text: &str) -> &Parsed<Program> {
        cached(&self.programs, text, || parse_program(text))
    }

    pub fn parameter(&self, text: &str) -> &Parsed<Parameter> {
        cached(&self.parameters, text, || {
            word::parse_parameter(text, &ParserOptions::default()).map_err(fault)
        })
    }

    pub fn word(&self, text: &str) -> &Parsed<Vec<WordPieceWithSource>> {
        cached(&self.words, text, || {
            check_expansions(text)?;
            word::parse(text, &ParserOptions::default()).map_err(|_| fault("malformed word"))
        })
    }

    /// Text in which quotes are ordinary characters, as in a here-document.
    pub fn document(&self, text: &str) -> &Parsed<Vec<WordPieceWithSource>> {
        cached(&self.documents, text, || {
            check_expansions(text)?;
            word::parse_heredoc(text, &ParserOptions::default()).map_err(|_| fault("malformed expansion"))
        })
    }

    pub fn expression(&self, text: &str) -> &Parsed<ArithmeticExpr> {
        cached(&self.expressions, text, || {
            check_expression(text)?;
            arithmetic::parse(text).map_err(|_| fault(format!("`{text}` is not integer arithmetic")))
        })
    }

    pub fn glob(&self, text: &str) -> &Parsed<Glob> {
        cached(&self.globs, text, || {
            check_expression(text)?;
            let body = pattern::pattern_to_regex_str(text, true).map_err(fault)?;
            let simple = (!text.contains(['\\', '[', '('])).then(|| WildMatch::new(text));
            Ok(Glob { regex: compile(&format!("^(?s:{body})$"))?, simple })
        })
    }

    pub fn regex(&self, text: &str) -> &Parsed<Regex> {
        cached(&self.regexes, text, || compile(text))
    }
}

fn parse_program(text: &str) -> Parsed<Program> {
    check_brackets(text, MAX_BRACKET_DEPTH)?;
    let options = ParserOptions::default();
    let tokens = brush_parser::uncached_tokenize_str(text, &options.tokenizer_options())
        .map_err(|cause| unfinished(text, &cause))?;
    check_blocks(&tokens)?;
    check_descriptors(&tokens)?;
    let program = brush_parser::parse_tokens(&tokens, &options).map_err(|error| match error {
        ParseError::ParsingNear(place) => Fault { line: place.line, cause: "syntax error".into() },
        other => Fault { line: text.lines().count(), cause: other.to_string() },
    })?;
    // The parser's lists are mostly spare room, which a copy leaves out.
    Ok(program.clone())
}

/// The text ends inside a quote or a here-document.
fn unfinished(text: &str, cause: &TokenizerError) -> Fault {
    let padded_end = |tag: &str| text.lines().position(|line| line != tag && line.trim() == tag);
    if let TokenizerError::UnterminatedHereDocuments(tag, _) = cause
        && let Some(index) = padded_end(tag.trim_matches(['\'', '"']))
    {
        return Fault {
            line: index + 1,
            cause: format!("white space around {tag} keeps it from ending its here-document"),
        };
    }
    Fault { line: text.lines().count(), cause: cause.to_string() }
}

fn compile(text: &str) -> Parsed<Regex> {
    RegexBuilder::new(text).size_limit(1 << 16).build().map_err(fault)
}

fn fault(cause: impl ToString) -> Fault {
    Fault { line: 1, cause: cause.to_string() }
}

fn cached<'a, T: Send>(
    cache: &'a Cache<T>,
    text: &str,
    parse: impl FnOnce() -> Parsed<T> + Send,
) -> &'a Parsed<T> {
    cache.get(text, || with_room(text, parse))
}

/// Quotes can hide nesting from the checks, so long text gets a stack that fits all its brackets nested.
fn with_room<T: Send>(text: &str, parse: impl FnOnce() -> Parsed<T> + Send) -> Parsed<T> {
    let brackets = text.bytes().filter(|byte| b"({[".contains(byte)).count();
    if text.len() > MAX_SCRIPT_BYTES || brackets > MAX_BRACKETS {
        return Err(fault("the text is too long"));
    }
    let outcome = if text.len() < 100 {
        catch_unwind(AssertUnwindSafe(parse)).ok()
    } else {
        let builder = thread::Builder::new().stack_size((16 << 20) + brackets * (32 << 10));
        thread::scope(|scope| builder.spawn_scoped(scope, parse).ok()?.join().ok())
    };
    outcome.unwrap_or_else(|| Err(fault("the parser gave up")))
}

fn too_deep(line: usize) -> Fault {
    Fault { line, cause: "nested too deeply".into() }
}

fn check_expression(text: &str) -> Parsed<()> {
    if text.len() > MAX_EXPRESSION_BYTES {
        return Err(fault("the expression is too long"));
    }
    check_brackets(text, MAX_BACKTRACKING_DEPTH)
}

/// The parser panics on a file descriptor that overflows.
fn check_descriptors(tokens: &[Token]) -> Parsed<()> {
    let overflows = |pair: &&[Token]| {
        matches!(pair, [Token::Word(number, first), Token::Operator(operator, second)]
            if operator.starts_with(['<', '>']) && first.end.index == second.start.index
                && number.bytes().all(|byte| byte.is_ascii_digit()) && number.parse::<i32>().is_err())
    };
    match tokens.windows(2).find(overflows).and_then(<[Token]>::first) {
        Some(token) => Err(Fault { line: token.location().start.line, cause: "bad file descriptor".into() }),
        None => Ok(()),
    }
}

fn check_expansions(text: &str) -> Parsed<()> {
    // It panics on `~N` with such a number too.
    let digits =
        |rest: &str| rest.trim_start_matches(['+', '-']).bytes().take_while(u8::is_ascii_digit).count();
    if text.split('~').skip(1).any(|rest| digits(rest) > MAX_TILDE_DIGITS) {
        return Err(fault("the number after `~` is too large"));
    }
    if text.contains(['$', '(']) { check_brackets(text, MAX_BACKTRACKING_DEPTH) } else { Ok(()) }
}

fn check_brackets(text: &str, limit: usize) -> Parsed<()> {
    let (mut depth, mut line) = (0_usize, 1);
    for byte in text.bytes() {
        match byte {
            b'(' | b'{' | b'[' if depth == limit => return Err(too_deep(line)),
            b'(' | b'{' | b'[' => depth += 1,
            b')' | b'}' | b']' => depth = depth.saturating_sub(1),
            b'\n' => line += 1,
            _ => {}
        }
    }
    Ok(())
}

fn check_blocks(tokens: &[Token]) -> Parsed<()> {
    let mut closers = Vec::new();
    let (mut starts_command, mut test_tokens) = (true, 0);
    for token in tokens {
        let text = token.to_str();
        let is_operator = matches!(token, Token::Operator(..));
        let closer = match text {
            "(" => Some(")"),
            "{" => Some("}"),
            "[[" if starts_command => Some("]]"),
            "if" if starts_command => Some("fi"),
            "case" if starts_command => Some("esac"),
            "for" | "while" | "until" if starts_command => Some("done"),
            "coproc" if starts_command => {
                return Err(Fault {
                    line: token.location().start.line,
                    cause: "`coproc` is not read".into(),
                });
            }
            _ => None,
        };
        if closers.last() == Some(&text) && (starts_command || is_operator || text == "]]") {
            closers.pop();
        }
        closers.extend(closer);
        test_tokens = if closers.contains(&"]]") { test_tokens + 1 } else { 0 };
        let backtracking = closers.iter().filter(|closer| matches!(**closer, "esac" | ")")).count();
        if closers.len() > MAX_BLOCK_DEPTH
            || backtracking > MAX_BACKTRACKING_DEPTH
            || test_tokens > MAX_TEST_TOKENS
        {
            return Err(too_deep(token.location().start.line));
        }
        let keywords = ["if", "then", "elif", "else", "while", "until", "do", "!", "time", "}", "fi", "done"];
        starts_command = is_operator || text == "{" || (starts_command && keywords.contains(&text));
    }
    Ok(())
}
