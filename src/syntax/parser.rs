//! Statements and members, with recovery after each mistake.

use std::sync::Arc;

use super::MAX_NAME;
use super::annotations::{Prefix, Target};
use super::lexer::{Lexer, Token, TokenKind};
use crate::name::unquote;
use crate::schema::annotations::Mention;
use crate::schema::budget::{LARGE, SMALL};
use crate::schema::diagnostic::{Report, Span, did_you_mean};
use crate::schema::draft::{Draft, DraftMember, Expr, Item, TypeExpr};
use crate::schema::model::Kind;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    File,
    /// Declarations alone, as in a canonical text: reading it opens no file.
    Canonical,
    /// The same with annotations, as in a lock file and in generated code.
    Annotated,
}

#[derive(Default)]
pub(crate) struct ParsedFile {
    pub(crate) namespace: Option<String>,
    pub(crate) former_namespaces: Vec<Mention>,
    pub(crate) imports: Vec<(String, Span)>,
    pub(crate) drafts: Vec<Draft>,
}

/// Parses `text` from byte `start` on, as file number `file` of a load.
pub(crate) fn parse(
    text: &str,
    start: usize,
    file: u32,
    dialect: Dialect,
    report: &mut Report,
) -> ParsedFile {
    let mut lexer = Lexer::new(text, start, file);
    let token = lexer.next();
    let mut parser = Parser { lexer, token, previous_end: 0, angles: 0, dialect, report };
    let mut parsed = ParsedFile::default();
    let mut first = true;
    while parser.token.kind != TokenKind::End && !parser.report.is_full() {
        if parser.statement(&mut parsed, first).is_none() {
            while parser.token.kind != TokenKind::End && !parser.at_statement() {
                parser.advance();
            }
        }
        first = false;
    }
    parsed
}

/// A method that returns `None` has reported why.
pub(super) struct Parser<'t, 'r> {
    pub(super) lexer: Lexer<'t>,
    pub(super) token: Token<'t>,
    pub(super) previous_end: u32,
    /// How many `<` are open.
    pub(super) angles: u32,
    pub(super) dialect: Dialect,
    pub(super) report: &'r mut Report,
}

impl<'t> Parser<'t, '_> {
    pub(super) fn advance(&mut self) -> Token<'t> {
        self.previous_end = self.token.span.end;
        std::mem::replace(&mut self.token, self.lexer.next())
    }

    pub(super) fn fail<T>(&mut self, span: Span, message: String) -> Option<T> {
        self.report.add(span, message);
        None
    }

    pub(super) fn expected<T>(&mut self, what: &str) -> Option<T> {
        self.fail(self.token.span, format!("expected {what}, found {}", self.token.found()))
    }

    pub(super) fn take(&mut self, kind: TokenKind, what: &str) -> Option<Token<'t>> {
        if self.token.kind == kind { Some(self.advance()) } else { self.expected(what) }
    }

    pub(super) fn skip(&mut self, mark: char) -> bool {
        let found = self.token.kind == TokenKind::Mark(mark);
        if found {
            self.advance();
        }
        found
    }

    pub(super) fn mark(&mut self, mark: char) -> Option<()> {
        if self.skip(mark) { Some(()) } else { self.expected(&format!("`{mark}`")) }
    }

    /// Tells whether a statement starts here. A keyword alone may be a name.
    fn at_statement(&self) -> bool {
        let mut lexer = self.lexer;
        let mut next = || lexer.next().kind;
        match self.token.text {
            "tuple" | "enum" => next() == TokenKind::Word && next() == TokenKind::Mark('{'),
            "namespace" => next() == TokenKind::Word && next() == TokenKind::Mark(';'),
            "import" => next() == TokenKind::Quoted && next() == TokenKind::Mark(';'),
            _ => false,
        }
    }

    fn at_member(&self) -> bool {
        let named = matches!(self.token.kind, TokenKind::Word | TokenKind::Quoted);
        matches!(self.token.kind, TokenKind::Spread | TokenKind::Mark('@'))
            || named && { self.lexer }.next().kind == TokenKind::Mark(':')
    }

    fn only_in_files(&mut self, token: Token<'_>) -> Option<()> {
        match self.dialect {
            Dialect::File => Some(()),
            Dialect::Canonical | Dialect::Annotated => {
                self.fail(token.span, format!("a canonical text has no `{}`", token.text))
            }
        }
    }

    fn statement(&mut self, parsed: &mut ParsedFile, first: bool) -> Option<()> {
        const KEYWORDS: [&str; 4] = ["tuple", "enum", "import", "namespace"];
        let parts_before = self.report.parts();
        let prefix = self.prefix();
        let keyword = self.advance();
        match keyword.text {
            "tuple" | "enum" => {
                let draft = self.declaration(keyword, prefix)?;
                let parts = self.report.parts() - parts_before - LARGE;
                parsed.drafts.push(Draft { parts, ..draft });
            }
            "namespace" => {
                self.only_in_files(keyword)?;
                let name = self.take(TokenKind::Word, "a name")?;
                if !first {
                    return self
                        .fail(keyword.span, "`namespace` comes first in a file, and once".into());
                }
                parsed.former_namespaces = self.annotations(prefix, Target::Namespace).was;
                parsed.namespace = Some(self.short_enough(name.text, name.span)?.into());
                self.mark(';')?;
            }
            "import" => {
                self.only_in_files(keyword)?;
                self.annotations(prefix, Target::Import);
                let path = self.take(TokenKind::Quoted, "a file name in double quotes")?;
                self.report.spend(LARGE, path.span)?;
                parsed.imports.push((self.quoted(path)?, path.span));
                self.mark(';')?;
            }
            other => {
                let hint = match other {
                    "struct" | "message" | "record" | "table" => "; did you mean `tuple`?".into(),
                    _ => did_you_mean(other, KEYWORDS),
                };
                let found = keyword.found();
                let message = format!(
                    "expected `tuple`, `enum`, `import` or `namespace`, found {found}{hint}"
                );
                return self.fail(keyword.span, message);
            }
        }
        Some(())
    }

    pub(super) fn short_enough<'n>(&mut self, name: &'n str, span: Span) -> Option<&'n str> {
        if name.len() > MAX_NAME {
            return self.fail(
                span,
                format!("expected a name of at most {MAX_NAME} bytes, found {}", name.len()),
            );
        }
        Some(name)
    }

    fn quoted(&mut self, token: Token<'_>) -> Option<String> {
        let problem = match unquote(token.text) {
            Ok((text, _)) if text.is_empty() => "expected a name, found empty quotes",
            Ok((text, _)) if text.contains(char::is_control) => {
                "a name cannot hold a control character"
            }
            Ok((text, _)) => return Some(text),
            Err(problem) => problem,
        };
        self.fail(token.span, problem.into())
    }

    fn declaration(&mut self, keyword: Token<'_>, mut prefix: Prefix<'_>) -> Option<Draft> {
        let name = self.take(TokenKind::Word, "a type name")?;
        if Kind::built_in_names().any(|word| word == name.text) {
            self.report.add(name.span, format!("`{}` is the name of a built-in type", name.text));
        }
        self.mark('{')?;
        self.report.spend(LARGE, name.span)?;
        let target = if keyword.text == "enum" { Target::Enum } else { Target::Tuple };
        let mut draft = Draft {
            name: name.text.into(),
            span: name.span,
            doc: prefix.doc.take(),
            annotations: self.annotations(prefix, target).into(),
            is_enum: target == Target::Enum,
            items: Vec::new(),
            parts: 0,
            damaged: false,
        };
        while !self.skip('}') && !self.report.is_full() {
            if self.token.kind == TokenKind::End || self.at_statement() {
                self.expected::<()>(&format!(
                    "`}}` to end `{}`",
                    crate::name::Shortened(name.text)
                ));
                draft.damaged = true;
                break;
            }
            let start = self.token.span.start;
            let item = self.item(draft.is_enum);
            let whole = item.is_some() && self.after_item().is_some();
            draft.items.extend(item);
            if !whole {
                draft.damaged = true;
                self.skip_item(start);
            }
        }
        draft.items.shrink_to_fit();
        Some(draft)
    }

    fn after_item(&mut self) -> Option<()> {
        let ends =
            matches!(self.token.kind, TokenKind::Mark('}') | TokenKind::End) || self.at_statement();
        if ends || self.skip(',') {
            return Some(());
        }
        match self.token.kind {
            TokenKind::Mark('@') => self.fail(
                self.token.span,
                "expected `,` or `}`, found `@`; an annotation goes before what it describes"
                    .into(),
            ),
            _ => self.expected("`,` or `}`"),
        }
    }

    /// Moves past the rest of a bad item that began at `start`.
    fn skip_item(&mut self, start: u32) {
        loop {
            match self.token.kind {
                TokenKind::Mark('}') | TokenKind::End => break,
                _ if self.token.span.start > start && (self.at_statement() || self.at_member()) => {
                    break;
                }
                TokenKind::Mark(',') if self.angles == 0 => {
                    self.advance();
                    break;
                }
                TokenKind::Mark('<') => self.angles += 1,
                TokenKind::Mark('>') => self.angles = self.angles.saturating_sub(1),
                _ => {}
            }
            self.advance();
        }
        self.angles = 0;
    }

    /// Returns the name of a field or variant, which `noun` describes.
    pub(super) fn member_name(&mut self, token: Token<'_>, noun: &str) -> Option<Arc<str>> {
        let name = match token.kind {
            TokenKind::Word if !token.text.contains('.') => token.text.into(),
            TokenKind::Quoted => self.quoted(token)?,
            _ => {
                let found = token.found();
                let message = format!(
                    "expected a {noun} name, as an identifier or in double quotes, found {found}"
                );
                return self.fail(token.span, message);
            }
        };
        self.short_enough(&name, token.span).map(Arc::from)
    }

    fn item(&mut self, in_enum: bool) -> Option<Item> {
        let mut prefix = self.prefix();
        let (token, doc) = (self.token, prefix.doc.take());
        self.report.spend(SMALL, token.span)?;
        if token.kind == TokenKind::Spread && !in_enum {
            self.only_in_files(token)?;
            self.annotations(prefix, Target::Spread);
            self.advance();
            let span = self.take(TokenKind::Word, "a tuple's name")?.span;
            return Some(Item::Spread(TypeExpr { expr: Expr::Reference, span }));
        }
        let name = self.member_name(token, if in_enum { "variant" } else { "field" })?;
        self.advance();
        if in_enum && ["(", "{"].contains(&self.token.text) {
            return self.expected("`,`, or a payload as in `name: Type`");
        }
        let (ty, target) = if in_enum && self.token.kind != TokenKind::Mark(':') {
            (TypeExpr { expr: Expr::Leaf(Kind::Bare), span: token.span }, Target::BareVariant)
        } else {
            self.mark(':')?;
            (self.type_expr()?, if in_enum { Target::PayloadVariant } else { Target::Field })
        };
        let mut annotations = self.annotations(prefix, target);
        if in_enum && self.token.kind == TokenKind::Mark('=') {
            return self.fail(self.token.span, "a variant has no default and no number".into());
        } else if self.skip('=') {
            annotations.default = Some(self.literal()?);
        }
        let annotations = annotations.into();
        Some(Item::Member(DraftMember { name, span: token.span, doc, annotations, ty }))
    }
}
