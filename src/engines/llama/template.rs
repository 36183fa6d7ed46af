//! A GGUF's own chat template, rendered with thinking off.
//!
//! The template never sees a turn's words, only a mark in their place. So words cannot switch
//! its modes, and its markup is known apart from them.

use std::sync::LazyLock;

use fancy_regex::Regex;
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, Error, ErrorKind, Value, context};

use super::chat::{Chat, Role, Turn};

const MARK: &str = "\u{e000}";
const NAME: &str = "chat";

/// A stretch of a rendered chat.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum ChatPiece {
    /// The template's own text, where special tokens count.
    Markup(String),
    /// A turn's text, where special tokens are plain text.
    Words(String),
    Checkpoint,
}

pub(super) struct Template {
    environment: Environment<'static>,
}

impl Template {
    pub(super) fn new(source: &str, bos_token: &str, eos_token: &str) -> Result<Self, Error> {
        // Transformers' `generation` block only marks text for training.
        static GENERATION: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(\{%[-+]?\s*)(end)?generation(?=\s*[-+]?%\})").unwrap());
        let source = GENERATION.replace_all(source, "${1}${2}with");

        let mut environment = Environment::new();
        environment
            .set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        environment
            .set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        environment.add_global("bos_token", bos_token);
        environment.add_global("eos_token", eos_token);
        // Today's date would change tomorrow's verdict.
        environment.add_function("strftime_now", |_: String| String::new());
        environment.add_function("raise_exception", |message: String| {
            Err::<String, _>(Error::new(ErrorKind::InvalidOperation, message))
        });
        environment.add_template_owned(NAME, source.into_owned())?;
        Ok(Self { environment })
    }

    /// `chat` as the model reads it, up to the point where the model goes on.
    pub(super) fn render(&self, chat: &Chat) -> Result<Vec<ChatPiece>, Error> {
        let (turns, begun) = match chat.turns.split_last() {
            Some((last, earlier)) if last.role == Role::Assistant => (earlier, Some(last)),
            _ => (chat.turns.as_slice(), None),
        };
        let mut pieces = self.render_turns(turns).or_else(|error| match turns {
            // Some templates have no system turn.
            [system, user, rest @ ..] if system.role == Role::System => {
                let mut parts = system.parts.clone();
                let opening = format!("{}\n\n{}", parts.pop().unwrap_or_default(), user.parts[0]);
                parts.push(opening);
                parts.extend_from_slice(&user.parts[1..]);
                self.render_turns(&[&[Turn { role: user.role, parts }], rest].concat())
            }
            _ => Err(error),
        })?;
        if let Some(ChatPiece::Markup(last)) = pieces.last_mut()
            && last.trim_end().ends_with("<think>")
        {
            last.push_str("\n</think>\n\n");
        }
        pieces.extend(begun.into_iter().flat_map(words));
        Ok(pieces)
    }

    fn render_turns(&self, turns: &[Turn]) -> Result<Vec<ChatPiece>, Error> {
        let messages: Vec<Value> =
            turns.iter().map(|turn| context!(role => role(turn), content => MARK)).collect();
        let text = self.environment.get_template(NAME)?.render(context!(
            messages => messages,
            add_generation_prompt => true,
            enable_thinking => false,
        ))?;
        let markup: Vec<&str> = text.split(MARK).collect();
        if markup.len() != turns.len() + 1 {
            return Err(Error::new(ErrorKind::InvalidOperation, "it drops or repeats a turn"));
        }
        let mut pieces = vec![ChatPiece::Markup(markup[0].into())];
        for (turn, after) in turns.iter().zip(&markup[1..]) {
            pieces.extend(words(turn));
            pieces.push(ChatPiece::Markup((*after).into()));
        }
        Ok(pieces)
    }
}

fn role(turn: &Turn) -> &'static str {
    match turn.role {
        Role::System => "system",
        Role::User => "user",
        Role::Assistant => "assistant",
    }
}

fn words(turn: &Turn) -> impl Iterator<Item = ChatPiece> {
    turn.parts
        .iter()
        .flat_map(|part| [ChatPiece::Checkpoint, ChatPiece::Words(part.clone())])
        .skip(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Markup as it is, words in brackets, and a bar for a checkpoint.
    fn shown(source: &str, chat: &Chat) -> String {
        let pieces = Template::new(source, "<s>", "</s>").unwrap().render(chat).unwrap();
        let show = |piece| match piece {
            ChatPiece::Markup(text) => text,
            ChatPiece::Words(text) => format!("[{text}]"),
            ChatPiece::Checkpoint => "|".into(),
        };
        pieces.into_iter().map(show).collect()
    }

    fn chat() -> Chat {
        Chat::default().turn(Role::System, "Be brief.").turn(Role::User, "Hi").then(" /think")
    }

    #[test]
    fn a_format_that_llama_cpp_does_not_know_is_rendered_from_its_source() {
        let source = "{{ bos_token }}{% for m in messages %}\n  {% generation %}\n\
            <~{{ m.role.upper() }}~>{{ m['content'].strip() }}{{ eos_token }}\
            {%- endgeneration %}{% endfor %}{% if add_generation_prompt %}<~ME~>{% endif %}";
        assert_eq!(
            shown(source, &chat().turn(Role::Assistant, "Well,")),
            "<s><~SYSTEM~>[Be brief.]</s><~USER~>[Hi]|[ /think]</s><~ME~>[Well,]"
        );
    }

    #[test]
    fn neither_the_date_nor_the_words_change_the_markup() {
        let source = "({{ strftime_now('%Y') }}){% for m in messages %}{{ m.content }}\
            {% if enable_thinking or '/think' in m.content %}THINK{% endif %}{% endfor %}";
        assert_eq!(shown(source, &chat()), "()[Be brief.][Hi]|[ /think]");
    }

    #[test]
    fn a_system_turn_that_the_template_refuses_or_drops_opens_the_users() {
        for system in ["{{ raise_exception('no system turn') }}", ""] {
            let source = "{% for m in messages %}{% if m.role == 'system' %}SYSTEM\
                {% else %}U:{{ m.content }}{% endif %}{% endfor %}"
                .replace("SYSTEM", system);
            assert_eq!(shown(&source, &chat()), "U:[Be brief.\n\nHi]|[ /think]");
        }
    }

    #[test]
    fn thinking_that_the_template_forces_open_is_closed() {
        let chat = Chat::default().turn(Role::User, "Hi");
        assert_eq!(shown("{{ messages[0].content }}<think>", &chat), "[Hi]<think>\n</think>\n\n");
    }
}
