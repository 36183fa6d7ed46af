//! A GGUF's own chat template, rendered with thinking off.
//!
//! The template never sees a turn's words, only a mark in their place. So words cannot switch
//! its modes, and its markup is known apart from them.

use std::sync::LazyLock;

use fancy_regex::Regex;
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, Error, ErrorKind, context};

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
        let (turns, mut markup) = match (self.markup(turns, true), turns) {
            (Ok(markup), _) => (turns.to_vec(), markup),
            // Some templates have no system turn, and Mistral's move it to the last turn.
            (Err(_), [system, user, rest @ ..]) if system.role == Role::System => {
                let mut parts = system.parts.clone();
                let opening = format!("{}\n\n{}", parts.pop().unwrap_or_default(), user.parts[0]);
                parts.push(opening);
                parts.extend_from_slice(&user.parts[1..]);
                let turns = [&[Turn { role: user.role, parts }], rest].concat();
                let markup = self.markup(&turns, true)?;
                (turns, markup)
            }
            (Err(error), _) => return Err(error),
        };
        let prompt = markup.pop().unwrap_or_default();
        let mut pieces = Vec::new();
        for (before, turn) in markup.into_iter().zip(&turns) {
            pieces.push(ChatPiece::Markup(before));
            pieces.extend(words(turn));
        }
        pieces.push(ChatPiece::Markup(self.up_to_the_answer(turns, prompt)));
        pieces.extend(begun.into_iter().flat_map(words));
        Ok(pieces)
    }

    /// The markup after `turns`, which is `prompt` and whatever the model would write before its
    /// answer: gpt-oss names a channel, and GLM ends a line. A finished turn shows what that is.
    fn up_to_the_answer(&self, mut turns: Vec<Turn>, prompt: String) -> String {
        turns.push(Turn { role: Role::Assistant, parts: Vec::new() });
        let finished = self.markup(&turns, false).map(|mut it| it.swap_remove(turns.len() - 1));
        let mut markup = finished.ok().filter(|it| it.starts_with(&prompt)).unwrap_or(prompt);
        if markup.trim_end().ends_with("<think>") {
            markup.push_str("\n</think>\n\n");
        }
        // A space belongs to the token of the word after it.
        markup.trim_end_matches(' ').into()
    }

    /// The markup before each of `turns`, and after the last.
    fn markup(&self, turns: &[Turn], prompts: bool) -> Result<Vec<String>, Error> {
        let message =
            |(index, turn)| context!(role => role(turn), content => format!("{MARK}{index}{MARK}"));
        let text = self.environment.get_template(NAME)?.render(context!(
            messages => Vec::from_iter(turns.iter().enumerate().map(message)),
            add_generation_prompt => prompts,
            enable_thinking => false,
        ))?;
        let order = text.split(MARK).skip(1).step_by(2).map(|index| index.parse().ok());
        if !order.eq((0..turns.len()).map(Some)) {
            let fault = "it drops, moves or repeats a turn";
            return Err(Error::new(ErrorKind::InvalidOperation, fault));
        }
        Ok(text.split(MARK).step_by(2).map(Into::into).collect())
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
                {% elif m.role == 'user' %}U:{{ m.content }}{% endif %}{% endfor %}"
                .replace("SYSTEM", system);
            assert_eq!(shown(&source, &chat()), "U:[Be brief.\n\nHi]|[ /think]");
        }
    }

    #[test]
    fn thinking_that_the_template_forces_open_is_closed() {
        let chat = Chat::default().turn(Role::User, "Hi");
        assert_eq!(shown("{{ messages[0].content }}<think>", &chat), "[Hi]<think>\n</think>\n\n");
    }

    fn exchange() -> Chat {
        let chat = Chat::default().turn(Role::System, "S").turn(Role::User, "U1");
        chat.turn(Role::Assistant, "A1").turn(Role::User, "U2")
    }

    #[test]
    fn a_system_turn_that_the_template_moves_keeps_every_role() {
        let source = "{% for m in messages if m.role != 'system' %}{{ m.role[0] }}:\
            {% if loop.last and messages[0].role == 'system' %}{{ messages[0].content }}{% endif %}\
            {{ m.content }}{% endfor %}";
        assert_eq!(shown(source, &exchange()), "u:[S\n\nU1]a:[A1]u:[U2]a:");
    }

    #[test]
    fn what_a_model_writes_before_its_answer_is_written_for_it() {
        let source = "{% for m in messages %}<{{ m.role }}>\
            {% if m.role == 'assistant' %}<final> {% endif %}{{ m.content }}{% endfor %}\
            {% if add_generation_prompt %}<assistant>{% endif %}";
        assert!(shown(source, &exchange()).ends_with("<user>[U2]<assistant><final>"));
    }

    mod outside_files {
        use super::*;

        #[test]
        #[ignore = "needs other people's files"]
        fn the_makers_own_templates_keep_each_role_and_lead_to_the_answer() {
            let folder = std::env::var("VOXCHECK_CHAT_TEMPLATES").expect("VOXCHECK_CHAT_TEMPLATES");
            for (name, ending) in [
                ("mistralai-Mistral-Nemo-Instruct-2407", "U1][/INST][A1]</s>[INST][U2][/INST]"),
                ("Mistral-Small-3.2-24B-Instruct-2506", "[A1]</s>[INST][U2][/INST]"),
                ("openai-gpt-oss-120b", "[U2]<|end|><|start|>assistant<|channel|>final<|message|>"),
                ("GLM-4.6", "[U2]/nothink<|assistant|>\n<think></think>\n"),
                ("GLM-4.7-Flash", "[U2]<|assistant|></think>"),
                ("google-gemma-2-2b-it", "[U2]<end_of_turn>\n<start_of_turn>model\n"),
                ("google-gemma-4-31B-it", "<|turn>model\n<|channel>thought\n<channel|>"),
                ("Qwen-Qwen3-0.6B", "assistant\n<think>\n\n</think>\n\n"),
                ("Qwen3.5-4B", "assistant\n<think>\n\n</think>\n\n"),
                ("microsoft-Phi-3.5-mini-instruct", "[U2]<|end|>\n<|assistant|>\n"),
                ("meta-llama-Llama-3.1-8B-Instruct", "assistant<|end_header_id|>\n\n"),
                ("ibm-granite-granite-4.0", "<|start_of_role|>assistant<|end_of_role|>"),
                ("LFM2.5-Instruct", "[U2]<|im_end|>\n<|im_start|>assistant\n"),
                ("deepseek-ai-DeepSeek-R1-Distill-Qwen-32B", "</think>"),
            ] {
                let source = std::fs::read_to_string(format!("{folder}/{name}.jinja")).unwrap();
                let shown = shown(&source, &exchange());
                assert!(shown.ends_with(ending), "{name}: {shown:?}");
            }
        }
    }
}
