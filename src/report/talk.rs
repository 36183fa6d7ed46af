//! A typed call, for the person who types it and as a scenario.

use serde_json::json;

use super::explain::shown;
use crate::scenario::WireKind;
use crate::session::Talk;
use crate::text::printable;

/// What to print of `step`. A person at a terminal has just seen their own words.
pub(crate) fn line(step: &Talk, is_typed_live: bool) -> Option<String> {
    Some(match step {
        Talk::Prompt => return None,
        Talk::Said { .. } if is_typed_live => return None,
        Talk::Said { text } => format!("you: {}", shown(text)),
        Talk::Heard { text } => format!("bot: {}", shown(text)),
        Talk::Tool { name, args } => {
            format!("     tool {}", shown(&format!("{name} {}", json!(args))))
        }
        Talk::Timed { measure, ms } => format!("     {measure} {ms:.0}"),
        Talk::Unanswered => "     no reply".into(),
        Talk::Ended { reason: None } => "the bot hung up".into(),
        Talk::Ended { reason: Some(why) } => format!("the call broke off: {}", shown(why)),
    })
}

/// The YAML of a scenario that says the same, and checks each tool and one word of each reply.
pub(crate) fn scenario(name: &str, steps: &[Talk], wire: WireKind, is_spoken: bool) -> String {
    // A JSON string is a YAML one.
    let quoted = |text: &str| json!(printable(text)).to_string();
    let mut lines =
        vec!["# Each reply is checked for one of its words. Edit these, or add `eval:`.".into()];
    lines.extend(wire.unless_default().map(|wire| format!("# Run it with --wire {wire}.")));
    lines.push(format!("name: {}", quoted(name)));
    if is_spoken {
        lines.extend(["user", "judge"].map(|side| format!("{side}: {{modality: audio}}")));
    }
    lines.push("turns:".into());
    for turn in steps.chunk_by(|_, next| !matches!(next, Talk::Said { .. })) {
        let said = if let Talk::Said { text } = &turn[0] { Some(text.as_str()) } else { None };
        let (mut checks, mut reply) = (Vec::new(), Vec::new());
        for step in turn {
            match step {
                Talk::Heard { text } => reply.push(text.as_str()),
                Talk::Tool { name, .. } if name == "transfer" => {
                    checks.push("- event: transfer".into())
                }
                Talk::Tool { name, args } => {
                    checks.push("- event: function_call".into());
                    if name != "?" {
                        checks.push(format!("  name: {}", quoted(name)));
                        checks.push(format!("  # args: {}", printable(&json!(args).to_string())));
                    }
                }
                _ => {}
            }
        }
        if let Some(last) = reply.last() {
            checks.push(format!("- event: response # {}", shown(&reply.join(" "))));
            let word = said.and_then(|said| telling_word(last, said));
            checks.extend(word.map(|word| format!("  text_contains: {}", quoted(word))));
        }
        lines.extend(said.map(|said| format!("  - user: {}", quoted(said))));
        if !checks.is_empty() {
            lines.push(format!("  {} expect:", if said.is_some() { " " } else { "-" }));
            lines.extend(checks.iter().map(|check| format!("      {check}")));
        }
    }
    lines.join("\n") + "\n"
}

/// The word that another wording of `reply` would most likely keep: a name or a number that the
/// caller did not give, or else its longest.
fn telling_word<'a>(reply: &'a str, said: &str) -> Option<&'a str> {
    let said = said.to_lowercase();
    let sentences = reply.split_inclusive(['.', '?', '!']).filter(|it| !it.trim().is_empty());
    let places = sentences.flat_map(|sentence| sentence.split_whitespace().enumerate());
    let words =
        places.map(|(place, word)| (place, word.trim_matches(|c: char| !c.is_alphanumeric())));
    let whole = Vec::from_iter(
        reply.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric())),
    );
    let rank = |&(place, word): &(usize, &str)| {
        let is_name = place > 0 && word.len() > 1 && word.starts_with(char::is_uppercase);
        (
            !said.contains(&word.to_lowercase()),
            is_name || word.starts_with(char::is_numeric),
            word.len(),
        )
    };
    let is_plain = |word: &str| !word.is_empty() && word.chars().all(char::is_alphanumeric);
    words.filter(|(_, word)| is_plain(word) && whole.contains(word)).max_by_key(rank).map(|it| it.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_word_that_is_checked_is_the_answer() {
        for (said, reply, word) in [
            (
                "The capital of Germany?",
                "Certainly. The capital of Germany is Berlin.",
                Some("Berlin"),
            ),
            ("Weather in Paris?", "It is sunny and 72 degrees in Paris.", Some("72")),
            ("Price?", "That costs $4.50.", Some("costs")),
            ("Hello", "…", None),
        ] {
            assert_eq!(telling_word(reply, said), word);
        }
    }
}
