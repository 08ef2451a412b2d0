//! Type expressions.

use super::lexer::TokenKind;
use super::parser::Parser;
use crate::scalar::decimal;
use crate::scalar::time::TimeUnit;
use crate::schema::budget::{LARGE, SMALL};
use crate::schema::diagnostic::{Span, did_you_mean};
use crate::schema::draft::{Expr, TypeExpr};
use crate::schema::model::Kind;

/// Also bounds the recursion of everything that walks one type expression.
const MAX_ANGLES: u32 = 32;

impl Parser<'_, '_> {
    pub(super) fn type_expr(&mut self) -> Option<TypeExpr> {
        let word = self.take(TokenKind::Word, "a type")?;
        let generic = Kind::GENERIC_WORDS.contains(&word.text);
        let expr = match Kind::WORDS.iter().find(|(name, _)| *name == word.text) {
            _ if generic => self.generic(word.text, word.span)?,
            _ if self.token.kind == TokenKind::Mark('<') => {
                return self.fail(word.span, takes_no_parameters(word.text, &word.found()));
            }
            Some(&(_, kind)) => Expr::Leaf(kind),
            None => Expr::Reference,
        };
        let ty = TypeExpr { expr, span: Span { end: self.previous_end, ..word.span } };
        if !self.skip('?') {
            return Some(ty);
        }
        if self.token.kind == TokenKind::Mark('?') {
            return self.fail(self.token.span, "a type cannot be optional twice".into());
        }
        self.report.spend(SMALL, word.span)?;
        Some(TypeExpr {
            span: Span { end: self.previous_end, ..word.span },
            expr: Expr::Optional(Box::new(ty)),
        })
    }

    fn generic(&mut self, name: &str, span: Span) -> Option<Expr> {
        if self.angles == MAX_ANGLES {
            return self.fail(span, format!("`<>` nest deeper than {MAX_ANGLES}"));
        }
        if !self.skip('<') {
            let example = match name {
                "list" => "string",
                "array" => "u8, 4",
                "map" => "string, u32",
                "decimal" => "18, 4",
                _ => "ms",
            };
            return self
                .fail(span, format!("`{name}` needs parameters, as in `{name}<{example}>`"));
        }
        self.angles += 1;
        match name {
            "map" => self.report.spend(LARGE, span)?,
            "list" | "array" => self.report.spend(SMALL, span)?,
            _ => {}
        }
        let expr = match name {
            "list" => Expr::List(Box::new(self.type_expr()?)),
            "array" => {
                let element = self.type_expr()?;
                self.mark(',')?;
                if self.token.kind == TokenKind::Number
                    && self.token.text.bytes().all(|digit| digit == b'0')
                {
                    return self.expected("a length of 1 or more");
                }
                Expr::Array(Box::new(element), self.number()?)
            }
            "map" => {
                // With containers as keys, one type could be a tree of any size.
                if ["list", "array", "map"].contains(&self.token.text) {
                    return self.expected("`string` or an integer for a map's key");
                }
                let key = self.type_expr()?;
                self.mark(',')?;
                Expr::Map(Box::new([key, self.type_expr()?]))
            }
            "decimal" => Expr::Leaf(self.decimal(span)?),
            "timestamp" => Expr::Leaf(Kind::Timestamp(self.unit()?)),
            _ => Expr::Leaf(Kind::Duration(self.unit()?)),
        };
        self.mark('>')?;
        self.angles -= 1;
        Some(expr)
    }

    /// Saturates: every use has a limit of its own, far below.
    fn number(&mut self) -> Option<u64> {
        Some(self.take(TokenKind::Number, "a number")?.text.parse().unwrap_or(u64::MAX))
    }

    fn decimal(&mut self, span: Span) -> Option<Kind> {
        let precision = self.number()?;
        self.mark(',')?;
        let scale = self.number()?;
        if !decimal::is_valid(precision, scale) {
            let message = format!(
                "expected a precision from 1 to 38 and a scale up to it, found {precision} and {scale}"
            );
            return self.fail(Span { end: self.previous_end, ..span }, message);
        }
        Some(Kind::Decimal { precision: precision as u8, scale: scale as u8 })
    }

    fn unit(&mut self) -> Option<TimeUnit> {
        let units = [TimeUnit::Millis, TimeUnit::Micros, TimeUnit::Nanos];
        let Some(unit) = units.into_iter().find(|unit| unit.symbol() == self.token.text) else {
            return self.expected("`ms`, `us` or `ns`");
        };
        self.advance();
        Some(unit)
    }
}

fn takes_no_parameters(word: &str, shown: &str) -> String {
    let ours = match word.to_ascii_lowercase().as_str() {
        "vec" | "vector" | "seq" | "sequence" | "set" | "hashset" | "btreeset" => "`list<T>`",
        "option" | "optional" | "nullable" | "maybe" => "`T?`",
        "hashmap" | "btreemap" | "dict" | "dictionary" => "`map<K, V>`",
        "box" => "`T` alone, or `T?` if it is recursive",
        _ => {
            return format!(
                "{shown} takes no parameters{}",
                did_you_mean(word, Kind::GENERIC_WORDS)
            );
        }
    };
    format!("unknown type {shown}; did you mean {ours}?")
}
