//! What the bot says. There is no language model, only these rules.

use serde_json::{Value, json};

use crate::text::{Locale, contains_spoken};

pub(super) const GREETING: &str = "Hello! How can I help you?";
const FAREWELL: &str = "Goodbye, and thank you for calling.";

const CAPITALS: [(&str, &str); 8] = [
    ("Germany", "Berlin"),
    ("France", "Paris"),
    ("Spain", "Madrid"),
    ("Italy", "Rome"),
    ("England", "London"),
    ("Japan", "Tokyo"),
    ("Canada", "Ottawa"),
    ("Egypt", "Cairo"),
];

const STORY: &str = "Once there was a lighthouse keeper who answered every ship that called. \
    One night a ship called in a language that she had never heard. \
    So she lit the lamp, and waited, and listened until the morning came.";

/// One thing that the bot says, and the tool that it calls while saying it.
#[derive(Debug, PartialEq)]
pub(super) struct ReplyPart {
    pub(super) text: String,
    pub(super) tool: Option<ToolCall>,
}

#[derive(Debug, PartialEq)]
pub(super) struct ToolCall {
    pub(super) name: &'static str,
    pub(super) arguments: Value,
    pub(super) result: Value,
}

pub(super) fn part(text: impl Into<String>) -> ReplyPart {
    ReplyPart { text: text.into(), tool: None }
}

pub(super) fn reply_to(heard: &str) -> Vec<ReplyPart> {
    let has = |word| contains_spoken(heard, word, Locale::default());
    let place = CAPITALS.iter().find(|(country, city)| has(country) || has(city));
    let text = match place {
        Some((country, city)) if has("capital") => &format!("The capital of {country} is {city}."),
        Some((_, city)) if has("weather") || has("whether") => return weather_in(city),
        _ if has("story") => STORY,
        _ if has("goodbye") || has("bye") || has("see you") => FAREWELL,
        _ if has("thanks") || has("thank you") => "You are welcome! I am glad to help.",
        _ => "I am sorry, I can only name a capital, check the weather there, or tell a story.",
    };
    vec![part(text)]
}

fn weather_in(city: &str) -> Vec<ReplyPart> {
    let tool = ToolCall {
        name: "get_weather",
        arguments: json!({ "location": city }),
        result: json!({ "conditions": "sunny", "degrees": 21 }),
    };
    vec![
        ReplyPart { tool: Some(tool), ..part("Let me check on that.") },
        part(format!("It is sunny in {city}, at 21 degrees.")),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_answers_what_it_knows_and_never_guesses() {
        assert_eq!(
            reply_to("whats the capital of japan"),
            [part("The capital of Japan is Tokyo.")]
        );
        assert!(reply_to("What is the capital of Peru?")[0].text.starts_with("I am sorry"));
        let weather = reply_to("Weather in Rome?");
        assert_eq!(weather[0].tool.as_ref().unwrap().arguments, json!({ "location": "Rome" }));
        assert!(weather[1].text.contains("sunny"));
    }

    #[test]
    fn thanks_are_answered_unless_a_question_or_a_goodbye_comes_with_them() {
        assert!(reply_to("Great, thanks.")[0].text.contains("welcome"));
        assert_eq!(reply_to("Thank you, see you!"), [part(FAREWELL)]);
        assert!(reply_to("Thanks. And the capital of Spain?")[0].text.contains("Madrid"));
    }
}
