//! Python's regular expressions, translated for fancy-regex's parser.
//!
//! The two dialects give different meanings to some of the same text (`$`, `\Z`, `\<`, `[a&&b]`,
//! `{,3}`), so each construct is read by Python's rules and written out unambiguously.

use std::fmt::Write;

/// `python` in fancy-regex's syntax, or what is wrong with it.
pub(super) fn translate(python: &str) -> Result<String, String> {
    Translator::new(python).translate()
}

/// The flags that change how we translate. fancy-regex handles `i` and `s` itself.
#[derive(Clone, Copy, Default)]
struct Flags {
    ascii: bool,
    multiline: bool,
    verbose: bool,
}

/// What a backslash introduces.
enum Escape {
    Literal(char),
    /// A set such as `\d`, valid inside brackets too.
    Set(String),
}

struct Translator<'a> {
    source: &'a str,
    rest: &'a str,
    out: String,
    flags: Flags,
    /// The flags to restore as each open group closes.
    open_groups: Vec<Flags>,
    /// The name of each capturing group so far. Names become numbers, so the two can be mixed.
    captures: Vec<Option<&'a str>>,
    /// Whether anything but global flags has been seen.
    has_begun: bool,
    can_repeat: bool,
}

impl<'a> Translator<'a> {
    fn new(source: &'a str) -> Self {
        Self {
            source,
            rest: source,
            out: String::new(),
            flags: Flags::default(),
            open_groups: Vec::new(),
            captures: Vec::new(),
            has_begun: false,
            can_repeat: false,
        }
    }

    fn translate(mut self) -> Result<String, String> {
        while !self.rest.is_empty() {
            let position = self.source.len() - self.rest.len();
            self.step().map_err(|problem| {
                format!("{problem}, at character {}", self.source[..position].chars().count() + 1)
            })?;
        }
        if self.open_groups.is_empty() { Ok(self.out) } else { Err("a `(` is never closed".into()) }
    }

    fn step(&mut self) -> Result<(), String> {
        if self.skip_comment()? || self.global_flags()? {
            return Ok(());
        }
        self.has_begun = true;
        if let Some(repeat) = self.repeat()? {
            if !std::mem::take(&mut self.can_repeat) {
                return Err("there is nothing to repeat".into());
            }
            self.out.push_str(&repeat);
            return Ok(());
        }
        let character = self.next()?;
        self.can_repeat = !"(|^$".contains(character);
        match character {
            '\\' => self.escape_outside_set()?,
            '[' => self.set()?,
            '(' => self.group()?,
            ')' => {
                self.flags = self.open_groups.pop().ok_or("this `)` closes nothing")?;
                self.out.push(')');
            }
            '^' if self.flags.multiline => self.out.push_str("(?m:^)"),
            '$' if self.flags.multiline => self.out.push_str("(?m:$)"),
            // With nothing after it the newline can be consumed, which saves a lookahead.
            '$' if self.rest.is_empty() => self.out.push_str(r"\n?\z"),
            '$' => self.out.push_str(r"(?=\n?\z)"),
            '.' | '|' | '^' => self.out.push(character),
            literal => self.literal(literal),
        }
        Ok(())
    }

    fn skip_comment(&mut self) -> Result<bool, String> {
        let before = self.rest.len();
        if self.eat("(?#") {
            self.until(')')?;
        } else if self.flags.verbose && self.eat("#") {
            self.take_while(|c| c != '\n');
        } else if self.flags.verbose {
            self.take_while(|c| c.is_ascii_whitespace() || c == '\x0b');
        }
        Ok(self.rest.len() < before)
    }

    fn global_flags(&mut self) -> Result<bool, String> {
        let Some(inside) = self.rest.strip_prefix("(?") else { return Ok(false) };
        let after = inside.trim_start_matches(|c: char| c.is_ascii_lowercase());
        let letters = &inside[..inside.len() - after.len()];
        let Some(rest) = after.strip_prefix(')').filter(|_| !letters.is_empty()) else {
            return Ok(false);
        };
        if self.has_begun {
            return Err(format!("`(?{letters})` must open the pattern; or use `(?{letters}:...)`"));
        }
        self.rest = rest;
        let passed_on = self.set_flags(letters, true)?;
        if !passed_on.is_empty() {
            let _ = write!(self.out, "(?{passed_on})");
        }
        Ok(true)
    }

    /// Returns the letters that are left to fancy-regex.
    fn set_flags(&mut self, letters: &str, on: bool) -> Result<String, String> {
        let mut passed_on = String::new();
        for letter in letters.chars() {
            match letter {
                'i' | 's' => passed_on.push(letter),
                'm' => self.flags.multiline = on,
                'x' => self.flags.verbose = on,
                'a' | 'u' if on => self.flags.ascii = letter == 'a',
                _ => return Err(format!("`{letter}` is not a flag")),
            }
        }
        Ok(passed_on)
    }

    fn repeat(&mut self) -> Result<Option<String>, String> {
        let start = self.rest;
        let mut repeat = match self.next()? {
            sign @ ('*' | '+' | '?') => sign.to_string(),
            '{' if !self.rest.starts_with('}') => {
                let least = self.take_while(|c| c.is_ascii_digit());
                let most =
                    if self.eat(",") { self.take_while(|c| c.is_ascii_digit()) } else { least };
                if !self.eat("}") {
                    String::new()
                } else if most.parse::<u64>().is_ok_and(|most| most < least.parse().unwrap_or(0)) {
                    return Err("the repeat's minimum is above its maximum".into());
                } else {
                    format!("{{{least:0>1},{most}}}")
                }
            }
            _ => String::new(),
        };
        if repeat.is_empty() {
            self.rest = start;
            return Ok(None);
        }
        repeat.extend(["?", "+"].into_iter().find(|manner| self.eat(manner)));
        Ok(Some(repeat))
    }

    fn group(&mut self) -> Result<(), String> {
        if self.eat("?P=") {
            let name = self.until(')')?;
            self.can_repeat = true;
            return self.backreference(name);
        }
        self.open_groups.push(self.flags);
        self.out.push('(');
        let shared = ["?:", "?=", "?!", "?<=", "?<!", "?>"];
        if let Some(opening) = shared.into_iter().find(|opening| self.eat(opening)) {
            self.out.push_str(opening);
        } else if self.eat("?P<") {
            let name = self.until('>')?;
            let is_word = name.chars().all(|c| c.is_alphanumeric() || c == '_');
            if !is_word || !name.starts_with(|c: char| !c.is_numeric()) {
                return Err("a group's name must be a word".into());
            }
            if self.captures.contains(&Some(name)) {
                return Err(format!("two groups are named `{name}`"));
            }
            self.captures.push(Some(name));
        } else if self.eat("?(") {
            let name = self.until(')')?;
            let number = self.group_number(name)?;
            let _ = write!(self.out, "?({number})");
        } else if self.eat("?<") {
            return Err("a named group is written `(?P<name>...)`".into());
        } else if self.eat("?") {
            let letters = self.until(':').map_err(|_| "this kind of group is unknown")?;
            let (on, off) = letters.split_once('-').unwrap_or((letters, ""));
            let (on, off) = (self.set_flags(on, true)?, self.set_flags(off, false)?);
            let _ = write!(self.out, "?{on}{}{off}:", if off.is_empty() { "" } else { "-" });
        } else {
            self.captures.push(None);
        }
        Ok(())
    }

    fn group_number(&self, name: &str) -> Result<usize, String> {
        let named = self.captures.iter().position(|&capture| capture == Some(name));
        let numbered = || name.parse().ok().filter(|n| (1..=self.captures.len()).contains(n));
        let number = named.map(|index| index + 1).or_else(numbered);
        number.ok_or_else(|| format!("no group `{name}` comes before this"))
    }

    fn backreference(&mut self, name: &str) -> Result<(), String> {
        let number = self.group_number(name)?;
        let _ = write!(self.out, r"(?:\{number})");
        Ok(())
    }

    fn escape_outside_set(&mut self) -> Result<(), String> {
        const WORD: &str = "(?-i:[0-9A-Za-z_])";
        let digits = self.rest.bytes().take(3).take_while(u8::is_ascii_digit).count();
        let is_octal = self.rest.starts_with('0')
            || (digits == 3 && !self.rest[..digits].contains(['8', '9']));
        if digits > 0 && !is_octal {
            let (number, rest) = self.rest.split_at(digits.min(2));
            self.rest = rest;
            return self.backreference(number);
        }
        let anchor = match ["A", "Z", "b", "B"].into_iter().find(|letter| self.eat(letter)) {
            Some("Z") => r"\z".to_owned(),
            Some("b") if self.flags.ascii => {
                format!("(?:(?<={WORD})(?!{WORD})|(?<!{WORD})(?={WORD}))")
            }
            Some("B") if self.flags.ascii => {
                format!("(?:(?<={WORD})(?={WORD})|(?<!{WORD})(?!{WORD}))")
            }
            Some(letter) => format!(r"\{letter}"),
            None => return self.escape().map(|escape| self.write(escape)),
        };
        self.can_repeat = false;
        self.out.push_str(&anchor);
        Ok(())
    }

    fn escape(&mut self) -> Result<Escape, String> {
        let start = self.rest;
        let letter = self.next().map_err(|_| "the pattern ends in a backslash")?;
        Ok(Escape::Literal(match letter {
            'd' | 's' | 'w' | 'D' | 'S' | 'W' => return Ok(Escape::Set(self.named_set(letter))),
            'a' => '\x07',
            'b' => '\x08',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0b',
            'x' => self.code_point(2, 16)?,
            'u' => self.code_point(4, 16)?,
            'U' => self.code_point(8, 16)?,
            '0'..='7' => {
                self.rest = start;
                let length = start.chars().take(3).take_while(|c| c.is_digit(8)).count();
                self.code_point(length, 8)?
            }
            'N' => return Err(r"`\N{...}` is not supported; write the character itself".into()),
            _ if letter.is_ascii_alphanumeric() => {
                return Err(format!(r"`\{letter}` is not an escape in Python's syntax"));
            }
            _ => letter,
        }))
    }

    fn named_set(&self, letter: char) -> String {
        let members = match (letter.to_ascii_lowercase(), self.flags.ascii) {
            ('d', true) => "0-9",
            ('d', false) => r"\d",
            ('s', true) => r"\t-\r\x20",
            ('s', false) => r"\s\x1c-\x1f",
            (_, true) => "0-9A-Za-z_",
            (_, false) => r"\p{L}\p{N}_",
        };
        format!("[{}{members}]", if letter.is_ascii_uppercase() { "^" } else { "" })
    }

    fn code_point(&mut self, length: usize, radix: u32) -> Result<char, String> {
        let digits = self.rest.get(..length).filter(|it| it.chars().all(|c| c.is_digit(radix)));
        let digits = digits.ok_or_else(|| format!("this escape needs {length} hex digits"))?;
        self.rest = &self.rest[length..];
        let character = u32::from_str_radix(digits, radix).ok().and_then(char::from_u32);
        character.ok_or_else(|| "this escape names no character".into())
    }

    fn set(&mut self) -> Result<(), String> {
        let opening = if self.eat("^") { "[^" } else { "[" };
        self.out.push_str(opening);
        // The first member is taken as it comes, so a `]` there is a literal.
        loop {
            let low = self.set_member()?;
            if !self.rest.starts_with("-]") && self.eat("-") {
                match (low, self.set_member()?) {
                    (Escape::Literal(low), Escape::Literal(high)) if low <= high => {
                        self.literal(low);
                        self.out.push('-');
                        self.literal(high);
                    }
                    _ => return Err("this set has a range that is not from low to high".into()),
                }
            } else {
                self.write(low);
            }
            if self.eat("]") {
                self.out.push(']');
                return Ok(());
            }
        }
    }

    fn set_member(&mut self) -> Result<Escape, String> {
        match self.next().map_err(|_| "this `[` is never closed")? {
            '\\' => self.escape(),
            literal => Ok(Escape::Literal(literal)),
        }
    }

    fn write(&mut self, escape: Escape) {
        match escape {
            Escape::Literal(character) => self.literal(character),
            Escape::Set(set) => self.out.push_str(&set),
        }
    }

    fn literal(&mut self, character: char) {
        if character.is_alphanumeric() {
            self.out.push(character);
        } else {
            let _ = write!(self.out, r"\x{{{:x}}}", u32::from(character));
        }
    }

    fn next(&mut self) -> Result<char, String> {
        let character = self.rest.chars().next().ok_or("the pattern ends too soon")?;
        self.rest = &self.rest[character.len_utf8()..];
        Ok(character)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, belongs: fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) =
            self.rest.split_at(self.rest.find(|c| !belongs(c)).unwrap_or(self.rest.len()));
        taken
    }

    fn until(&mut self, end: char) -> Result<&'a str, String> {
        let taken;
        (taken, self.rest) = self.rest.split_once(end).ok_or(format!("a `{end}` is missing"))?;
        Ok(taken)
    }
}
