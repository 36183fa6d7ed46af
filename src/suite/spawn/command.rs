//! The command that starts a manifest's bot.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::scenario::RunnerBody;

/// A `spawn` command, split into words before anything is filled in, so that a path stays one word.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Template(Vec<Vec<WordPart>>);

#[derive(Debug, Clone, PartialEq, Eq)]
enum WordPart {
    Char(char),
    Python,
    Bot,
    Port,
}

impl Template {
    /// The error completes the sentence "the command ...".
    pub(crate) fn parse(command: &str) -> Result<Self, String> {
        let words = shlex::split(command).ok_or("has a quote that is never closed")?;
        if words.is_empty() {
            return Err("is empty".to_owned());
        }
        words.iter().map(|word| parts(word)).collect::<Result<_, _>>().map(Self)
    }

    pub(crate) fn names_python(&self) -> bool {
        self.0.iter().flatten().any(|part| *part == WordPart::Python)
    }

    pub(super) fn fill(&self, python: &OsStr, bot: &Path, port: u16) -> Vec<OsString> {
        let fill_word = |parts: &Vec<WordPart>| {
            let mut word = OsString::new();
            for part in parts {
                match part {
                    WordPart::Char(c) => word.push(c.to_string()),
                    WordPart::Python => word.push(python),
                    WordPart::Bot => word.push(bot),
                    WordPart::Port => word.push(port.to_string()),
                }
            }
            word
        };
        self.0.iter().map(fill_word).collect()
    }
}

fn parts(mut word: &str) -> Result<Vec<WordPart>, String> {
    let known = [
        ("{python}", WordPart::Python),
        ("{bot}", WordPart::Bot),
        ("{port}", WordPart::Port),
        ("{{", WordPart::Char('{')),
        ("}}", WordPart::Char('}')),
    ];
    let mut parts = Vec::new();
    while let Some(next) = word.chars().next() {
        let (length, part) = match known.iter().find(|(text, _)| word.starts_with(text)) {
            Some((text, part)) => (text.len(), part.clone()),
            None if matches!(next, '{' | '}') => {
                return Err(format!(
                    "has {word:?}, but only {{python}}, {{bot}} and {{port}} are filled in; \
                     write a brace twice to pass it on"
                ));
            }
            None => (next.len_utf8(), WordPart::Char(next)),
        };
        parts.push(part);
        word = &word[length..];
    }
    Ok(parts)
}

/// How to start one manifest entry's bot.
#[derive(Debug)]
pub(crate) struct BotCommand {
    pub(crate) template: Template,
    pub(crate) python: OsString,
    pub(crate) bot_path: PathBuf,
    /// Where the bot is called, with `{port}` to fill in.
    pub(crate) url: String,
    pub(crate) body: Option<RunnerBody>,
    /// The port of a plan's first run; later runs count up from it.
    pub(crate) base_port: u16,
    /// The bot's share of the cores, for `OMP_NUM_THREADS`.
    pub(crate) threads: usize,
}

impl BotCommand {
    pub(crate) fn url_at(&self, port: u16) -> String {
        self.url.replace("{port}", &port.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_filled_in_stays_one_word_and_is_not_read_again() {
        let template = Template::parse("{python} {bot} --port={port} '{{\"a\": 1}}'").unwrap();
        let words = template.fill("my python".as_ref(), Path::new("it's {port}; $(x).py"), 7900);
        assert_eq!(words, ["my python", "it's {port}; $(x).py", "--port=7900", "{\"a\": 1}"]);
    }

    #[test]
    fn a_bad_template_says_what_is_wrong() {
        let problem = |command| Template::parse(command).unwrap_err();
        assert!(problem("{python} {bot} --port {prot}").contains("\"{prot}\""));
        assert!(problem("python 'bot.py").contains("quote"));
        assert!(problem(" ").contains("empty"));
    }
}
