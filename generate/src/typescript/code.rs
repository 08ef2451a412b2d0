//! Lines of code, and the users' text inside them.

use std::fmt::{self, Display};
use std::ops::Add;

use super::wrap::{fits, wrap};

/// The most statements for fields that one function has. TypeScript refuses to check a function
/// with a few thousand branches, and engines do not optimise one.
pub(super) const MOST_FIELDS: usize = 100;

/// Code that indents itself by the braces at the ends of its lines.
#[derive(Default)]
pub(super) struct Code {
    text: String,
    indent: usize,
}

impl Code {
    pub(super) fn line(&mut self, line: impl AsRef<str>) {
        let line = line.as_ref();
        self.indent -= usize::from(line.starts_with('}'));
        wrap(&mut self.text, self.indent, line);
        self.indent += usize::from(line.ends_with('{'));
    }

    pub(super) fn lines(&mut self, lines: impl IntoIterator<Item = impl AsRef<str>>) {
        lines.into_iter().for_each(|line| self.line(line));
    }

    /// Adds a line as it is, and takes no notice of its braces.
    pub(super) fn unbroken(&mut self, line: &str) {
        self.text.extend([&"  ".repeat(self.indent), line, "\n"]);
    }

    pub(super) fn fits(&self, line: &str) -> bool {
        fits(self.indent, line)
    }

    /// Adds what `inner` writes, one level deeper.
    pub(super) fn indented(&mut self, inner: impl FnOnce(&mut Self)) {
        self.indent += 1;
        inner(self);
        self.indent -= 1;
    }

    pub(super) fn blank(&mut self) {
        self.text.push('\n');
    }

    /// Adds the statements of each field, in several inner functions if there are very many.
    pub(super) fn fields(&mut self, fields: &[Vec<String>]) {
        if fields.len() <= MOST_FIELDS {
            return self.lines(fields.concat());
        }
        for (number, part) in fields.chunks(MOST_FIELDS).enumerate() {
            self.line(format!("function part{number}(): void {{"));
            self.lines(part.concat());
            self.line("}");
            self.line(format!("part{number}();"));
        }
    }

    /// Adds a function whose faults get its parameter `step` in their path.
    pub(super) fn function(&mut self, signature: &str, body: impl FnOnce(&mut Self)) {
        self.blank();
        self.lines([&format!("function {signature} {{"), "try {"]);
        body(self);
        self.lines(["} catch (error) {", "throw tw.within(error, step);", "}", "}"]);
    }

    /// Adds a function with no handler of faults.
    pub(super) fn bare_function(&mut self, signature: &str, body: impl FnOnce(&mut Self)) {
        self.blank();
        self.line(format!("function {signature} {{"));
        body(self);
        self.line("}");
    }

    /// Adds a doc comment, unless it has nothing to say.
    pub(super) fn doc(&mut self, text: Option<&str>, is_deprecated: bool) {
        let mut lines: Vec<_> = text.into_iter().flat_map(str::lines).map(comment).collect();
        lines.extend(is_deprecated.then(|| "@deprecated".to_owned()));
        let margin = "  ".repeat(self.indent);
        match lines.as_slice() {
            [] => {}
            [line] => self.text += &format!("{margin}/** {line} */\n"),
            _ => {
                self.text += &format!("{margin}/**\n");
                for line in lines {
                    self.text += format!("{margin} * {line}").trim_end();
                    self.text.push('\n');
                }
                self.text += &format!("{margin} */\n");
            }
        }
    }

    pub(super) fn finish(self) -> String {
        self.text
    }
}

/// Tells whether a character is invisible, or changes how its neighbours are shown.
fn is_hidden(it: char) -> bool {
    it.is_control()
        || (it.is_whitespace() && it != ' ')
        || matches!(it, '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}')
        || matches!(it, '\u{2060}'..='\u{206f}' | '\u{feff}')
}

/// Returns a line of text that can neither end a comment nor give a tool a directive.
fn comment(line: &str) -> String {
    let line = line.replace(is_hidden, " ").replace("*/", "*\\/");
    line.replace('@', "\\@").replace("#__", "#\\__").trim_end().to_owned()
}

/// Returns a string literal, with the quotes that need fewer escapes.
pub(super) fn quoted(text: &str) -> String {
    let quote = if text.matches('"').count() > text.matches('\'').count() { '\'' } else { '"' };
    let mut literal = String::from(quote);
    for it in text.chars() {
        match it {
            '\n' => literal += "\\n",
            _ if it == quote || it == '\\' => literal.extend(['\\', it]),
            _ if is_hidden(it) => literal += &format!("\\u{:04x}", u32::from(it)),
            _ => literal.push(it),
        }
    }
    literal.push(quote);
    literal
}

/// Returns an array literal of strings.
pub(super) fn strings<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    format!("[{}]", texts.into_iter().map(quoted).collect::<Vec<_>>().join(", "))
}

/// An expression plus a constant, such as `at + 4`.
#[derive(Clone)]
pub(super) struct Sum(String, usize);

impl Sum {
    pub(super) fn of(expression: impl Into<String>) -> Self {
        Self(expression.into(), 0)
    }
}

impl Add<usize> for &Sum {
    type Output = Sum;

    fn add(self, more: usize) -> Sum {
        Sum(self.0.clone(), self.1 + more)
    }
}

impl Display for Sum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self(expression, 0) => f.write_str(expression),
            Self(expression, constant) => write!(f, "{expression} + {constant}"),
        }
    }
}

/// Returns the offset that is `bytes` after the start of the function's value.
pub(super) fn at(bytes: usize) -> Sum {
    &Sum::of("at") + bytes
}

/// Returns the depth that is `levels` below that of the function's value.
pub(super) fn depth(levels: usize) -> Sum {
    &Sum::of("depth") + levels
}
