//! The one-statement `awk 'BEGIN {...}'` programs with which scripts do floating-point arithmetic.

const MAX_PROGRAM_BYTES: usize = 400;
/// From the loosest binding to the tightest.
const OPERATORS: [&[&str]; 5] =
    [&["||"], &["&&"], &["<=", ">=", "==", "!=", "<", ">"], &["+", "-"], &["*", "/", "%"]];

pub enum Outcome {
    Exit(i64),
    /// The arguments of a `printf`.
    Print {
        format: String,
        values: Vec<String>,
    },
}

/// `None` for any other program.
pub fn run(mut arguments: &[&str]) -> Option<Outcome> {
    let mut variables = Vec::new();
    while let ["-v", setting, rest @ ..] = arguments {
        let (name, value) = setting.split_once('=')?;
        variables.push((name, value.parse().ok()?));
        arguments = rest;
    }
    let [program] = arguments else { return None };
    let body = program.trim().strip_prefix("BEGIN")?.trim().strip_prefix('{')?.strip_suffix('}')?;
    let mut reader = Reader::new(body.trim().trim_end_matches(';'), variables)?;
    let outcome = if reader.eat("exit") {
        Outcome::Exit(reader.expression()? as i64)
    } else if reader.eat("printf") {
        let (format, rest) = reader.rest.trim_start().strip_prefix('"')?.split_once('"')?;
        reader.rest = rest;
        let mut values = Vec::new();
        while reader.eat(",") {
            values.push(reader.expression()?.to_string());
        }
        Outcome::Print { format: format.into(), values }
    } else {
        reader.expect("print")?;
        Outcome::Print { format: "%s\n".into(), values: vec![shown(reader.expression()?)?] }
    };
    reader.rest.trim().is_empty().then_some(outcome)
}

/// The value of a `bc` expression, where floating point and `bc`'s fixed point cannot differ.
pub fn whole_number(text: &str) -> Option<i64> {
    let is_comparison = text.contains(['<', '>', '=']);
    if text.contains(['/', '%']) || (text.contains('.') && !is_comparison) {
        return None;
    }
    let mut reader = Reader::new(text, Vec::new())?;
    let value = reader.expression()?;
    (reader.rest.trim().is_empty() && value.fract() == 0.0 && value.abs() < 1e15).then_some(value as i64)
}

/// Whole numbers in full, others to six significant digits.
fn shown(value: f64) -> Option<String> {
    if value.fract() == 0.0 {
        return Some(value.to_string());
    }
    let rounded: f64 = format!("{value:.5e}").parse().ok()?;
    (1e-4..1e6).contains(&rounded.abs()).then(|| rounded.to_string())
}

struct Reader<'a> {
    rest: &'a str,
    variables: Vec<(&'a str, f64)>,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, variables: Vec<(&'a str, f64)>) -> Option<Self> {
        (text.len() <= MAX_PROGRAM_BYTES && text.matches('(').count() <= 32)
            .then_some(Self { rest: text, variables })
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        self.rest = self.rest.trim_start().strip_prefix(token)?;
        Some(())
    }

    fn eat(&mut self, token: &str) -> bool {
        self.expect(token).is_some()
    }

    fn expression(&mut self) -> Option<f64> {
        let value = self.binary(0)?;
        if !self.eat("?") {
            return Some(value).filter(|value| value.is_finite());
        }
        let then = self.expression()?;
        self.expect(":")?;
        let otherwise = self.expression()?;
        Some(if value != 0.0 { then } else { otherwise })
    }

    fn binary(&mut self, level: usize) -> Option<f64> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let mut a = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            let b = self.binary(level + 1)?;
            a = match *operator {
                "+" => a + b,
                "-" => a - b,
                "*" => a * b,
                "/" => a / b,
                "%" => a % b,
                "||" => f64::from(a != 0.0 || b != 0.0),
                "&&" => f64::from(a != 0.0 && b != 0.0),
                "<=" => f64::from(a <= b),
                ">=" => f64::from(a >= b),
                "==" => f64::from(a == b),
                "!=" => f64::from(a != b),
                "<" => f64::from(a < b),
                _ => f64::from(a > b),
            };
        }
        Some(a)
    }

    fn operand(&mut self) -> Option<f64> {
        if self.eat("!") {
            return Some(f64::from(self.operand()? == 0.0));
        }
        if self.eat("-") {
            return Some(-self.operand()?);
        }
        let truncates = self.eat("int(");
        if truncates || self.eat("(") {
            let value = self.expression()?;
            self.expect(")")?;
            return Some(if truncates { value.trunc() } else { value });
        }
        let text = self.rest.trim_start();
        let end =
            text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '.').unwrap_or(text.len());
        let token;
        (token, self.rest) = text.split_at(end);
        self.variables.iter().find(|(name, _)| *name == token).map(|(_, value)| *value).or(token.parse().ok())
    }
}
