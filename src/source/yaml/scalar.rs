//! What an unquoted scalar means in YAML 1.1, as PyYAML applies it.

use super::Value;

/// Dates, and integers beyond 64 bits, stay text.
pub fn resolve(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Value::Bool(true),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Value::Bool(false),
        ".nan" | ".NaN" | ".NAN" => Value::Float(f64::NAN),
        _ => number(text).unwrap_or_else(|| Value::Text(text.into())),
    }
}

fn number(text: &str) -> Option<Value> {
    let body = text.strip_prefix(['-', '+']).unwrap_or(text);
    if !starts_with_digit(body) && !body.starts_with('.') {
        return None;
    }
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let signed = body.len() < text.len();
    let whole = integer(body).map(|number| Value::Int(sign * number));
    whole.or_else(|| float(body, signed).map(|number| Value::Float(sign as f64 * number)))
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

fn only_digits(text: &str, radix: u32) -> bool {
    text.chars().all(|c| c == '_' || c.is_digit(radix))
}

fn digits(text: &str, radix: u32) -> Option<i64> {
    only_digits(text, radix).then(|| i64::from_str_radix(&text.replace('_', ""), radix).ok())?
}

fn integer(text: &str) -> Option<i64> {
    match text.split_at_checked(2) {
        Some(("0x", rest)) => digits(rest, 16),
        Some(("0b", rest)) => digits(rest, 2),
        _ if text.starts_with('0') => digits(text, 8),
        _ => base_60(text),
    }
}

/// `4:00:00` is 14400. A number with no colon is its own value.
fn base_60(text: &str) -> Option<i64> {
    let mut parts = text.split(':');
    let first = digits(parts.next().filter(|part| starts_with_digit(part))?, 10)?;
    parts.try_fold(first, |total, part| {
        let digit = digits(part, 10).filter(|digit| *digit < 60 && part.len() <= 2 && !part.contains('_'))?;
        total.checked_mul(60)?.checked_add(digit)
    })
}

/// A float needs a point, and its exponent needs a sign: `1e3` and `1.0e3` are text.
fn float(text: &str, signed: bool) -> Option<f64> {
    if matches!(text, ".inf" | ".Inf" | ".INF") {
        return Some(f64::INFINITY);
    }
    let (whole, rest) = text.split_once('.')?;
    if whole.contains(':') {
        let seconds = base_60(whole).filter(|_| only_digits(rest, 10))?;
        return format!("{seconds}.{}", rest.replace('_', "")).parse().ok();
    }
    let (fraction, exponent) = rest.split_once(['e', 'E']).unwrap_or((rest, "+0"));
    let opens_well =
        if whole.is_empty() { !signed && starts_with_digit(fraction) } else { starts_with_digit(whole) };
    let exponent_is_signed = exponent.starts_with(['-', '+']) && !exponent.contains('_');
    let valid = opens_well && only_digits(whole, 10) && only_digits(fraction, 10) && exponent_is_signed;
    valid.then(|| text.replace('_', "").parse().ok())?
}
