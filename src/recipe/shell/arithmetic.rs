//! `$((...))`: 64-bit integers that wrap, as in bash.

use brush_parser::ast::{
    ArithmeticExpr as Expr, ArithmeticTarget as Target, BinaryOperator as Binary,
    UnaryAssignmentOperator as Step, UnaryOperator as Unary,
};

use super::machine::{Flow, Machine};
use super::state::{Reason, Status, unknown};
use crate::engine::Word;

pub type Number = Result<i64, Reason>;

impl Machine<'_> {
    pub fn arithmetic(&mut self, text: &str) -> Flow<Word> {
        let number = self.number(text)?;
        Ok(self.number_word(&number))
    }

    pub fn arithmetic_test(&mut self, text: &str) -> Flow {
        Ok(self.number(text)?.map_or_else(Status::Unknown, |value| Status::of(value != 0)))
    }

    pub fn number(&mut self, text: &str) -> Flow<Number> {
        let word = self.string(text)?;
        self.value_of(&word)
    }

    pub fn value_of(&mut self, word: &Word) -> Flow<Number> {
        let text = word.text.trim();
        match (&word.unknown, text.parse()) {
            (Some(why), _) => Ok(Err(why.clone())),
            (None, Ok(value)) if !text.trim_start_matches(['-', '+']).starts_with('0') => Ok(Ok(value)),
            _ if text.is_empty() || text == "0" => Ok(Ok(0)),
            _ => {
                self.spend(text.len())?;
                match self.parses.expression(text) {
                    Ok(expression) => self.compute(expression),
                    Err(fault) => Err(self.exit(&fault.cause)),
                }
            }
        }
    }

    fn number_word(&self, number: &Number) -> Word {
        number.as_ref().map_or_else(|why| unknown(why, &self.at), |value| self.word(value.to_string()))
    }

    fn compute(&mut self, expression: &Expr) -> Flow<Number> {
        self.nested(|machine| match expression {
            Expr::Literal(value) => Ok(Ok(*value)),
            Expr::Reference(target) => machine.load(target),
            Expr::UnaryOp(operator, operand) => Ok(machine.compute(operand)?.map(|value| match operator {
                Unary::UnaryPlus => value,
                Unary::UnaryMinus => value.wrapping_neg(),
                Unary::BitwiseNot => !value,
                Unary::LogicalNot => i64::from(value == 0),
            })),
            Expr::BinaryOp(operator, left, right) => {
                let left = machine.compute(left)?;
                machine.binary(operator, left, right)
            }
            Expr::Conditional(condition, then, otherwise) => match machine.compute(condition)? {
                Ok(value) => machine.compute(if value != 0 { then } else { otherwise }),
                doubt => Ok(doubt),
            },
            Expr::Assignment(target, value) => {
                let value = machine.compute(value)?;
                machine.store(target, value)
            }
            Expr::BinaryAssignment(operator, target, right) => {
                let left = machine.load(target)?;
                let value = machine.binary(operator, left, right)?;
                machine.store(target, value)
            }
            Expr::UnaryAssignment(step, target) => {
                let old = machine.load(target)?;
                let change =
                    if matches!(step, Step::PrefixIncrement | Step::PostfixIncrement) { 1 } else { -1 };
                let new = machine.store(target, old.clone().map(|value| value.wrapping_add(change)))?;
                Ok(if matches!(step, Step::PrefixIncrement | Step::PrefixDecrement) { new } else { old })
            }
        })
    }

    fn binary(&mut self, operator: &Binary, left: Number, right: &Expr) -> Flow<Number> {
        match (operator, &left) {
            (Binary::LogicalAnd, Ok(0)) => return Ok(Ok(0)),
            (Binary::LogicalOr, Ok(value)) if *value != 0 => return Ok(Ok(1)),
            _ => {}
        }
        let (a, b) = match (left, self.compute(right)?) {
            (Ok(a), Ok(b)) => (a, b),
            (Err(why), _) | (_, Err(why)) => return Ok(Err(why)),
        };
        Ok(Ok(match operator {
            Binary::Divide | Binary::Modulo if b == 0 => return Err(self.exit("division by zero")),
            Binary::Power => {
                a.wrapping_pow(u32::try_from(b).map_err(|_| self.exit("exponent out of range"))?)
            }
            Binary::Multiply => a.wrapping_mul(b),
            Binary::Divide => a.wrapping_div(b),
            Binary::Modulo => a.wrapping_rem(b),
            Binary::Comma => b,
            Binary::Add => a.wrapping_add(b),
            Binary::Subtract => a.wrapping_sub(b),
            Binary::ShiftLeft => a << (b & 63),
            Binary::ShiftRight => a >> (b & 63),
            Binary::LessThan => (a < b).into(),
            Binary::LessThanOrEqualTo => (a <= b).into(),
            Binary::GreaterThan => (a > b).into(),
            Binary::GreaterThanOrEqualTo => (a >= b).into(),
            Binary::Equals => (a == b).into(),
            Binary::NotEquals => (a != b).into(),
            Binary::BitwiseAnd => a & b,
            Binary::BitwiseXor => a ^ b,
            Binary::BitwiseOr => a | b,
            Binary::LogicalAnd | Binary::LogicalOr => (b != 0).into(),
        }))
    }

    fn load(&mut self, target: &Target) -> Flow<Number> {
        let value = match target {
            Target::Variable(name) => match self.element(name, 0) {
                None if self.state.exit_on_unset => {
                    return Err(self.exit(format!("`{name}` is not set, under `set -u`")));
                }
                value => value,
            },
            Target::ArrayElement(name, index) => match self.compute(index)? {
                Ok(index) => {
                    self.position(name, &index.to_string()).and_then(|index| self.element(name, index))
                }
                doubt => return Ok(doubt),
            },
        };
        value.map_or(Ok(Ok(0)), |word| self.value_of(&word))
    }

    fn store(&mut self, target: &Target, value: Number) -> Flow<Number> {
        let Target::Variable(name) = target else {
            return Err(self.unsupported("arithmetic that assigns to an array"));
        };
        self.state.set(name, self.number_word(&value));
        Ok(value)
    }
}
