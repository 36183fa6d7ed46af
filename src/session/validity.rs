//! Whether a simulated caller did its own part. A call in which it did not says nothing of the bot.

use std::sync::Arc;

use crate::audio::Pcm;
use crate::conversation::Message;
use crate::engines::{EngineError, Transcriber};
use crate::judge::Judge;
use crate::outcome::{FailureKind, Outcome};
use crate::text::{count_words, word_error_rate};

/// The log-odds from which the caller has surely left its brief. A run that is wrongly set aside
/// may be the one in which the bot failed, so a doubt keeps it.
const SURELY_ASTRAY: f64 = 6.0;
/// So many of the caller's lines fit in the judge's context, however long the call.
const MOST_LINES_CHECKED: usize = 40;
/// A line of at least so many words is unintelligible if more than this share is misheard.
const FEWEST_WORDS: usize = 4;
const MOST_MISHEARD: f64 = 0.6;

/// One stretch of the caller's own words, as they were spoken, with its turn.
pub(super) type Line = (usize, String, Arc<Pcm>);

/// Whether the bot failed in a way that no caller could have brought about.
pub(super) fn stands_regardless(outcome: &Outcome) -> bool {
    use FailureKind::{BotEnded, OneWayAudio, ProtocolError, TextPresent};
    let mut kinds = outcome.failures.iter().map(|failure| failure.kind);
    kinds.any(|kind| matches!(kind, BotEnded | OneWayAudio | ProtocolError | TextPresent))
        || outcome.simulation.as_ref().is_none_or(|simulated| simulated.turns == 0)
}

/// Blocks. A line is tried on voxcheck's own ear, before any bad line, unless the bot understood it.
pub(super) fn unintelligible(
    lines: &[Line],
    outcome: &Outcome,
    transcriber: &dyn Transcriber,
) -> Result<Option<String>, EngineError> {
    let was_understood = |turn| {
        let timing = outcome.timings.iter().find(|timing| timing.turn_index == turn);
        timing.and_then(|it| it.word_error_rate).is_some_and(|rate| rate <= MOST_MISHEARD)
    };
    for (turn, text, audio) in lines {
        if count_words(text) >= FEWEST_WORDS && !was_understood(*turn) {
            let heard = transcriber.transcribe(audio)?;
            if word_error_rate(text, &heard) > MOST_MISHEARD {
                return Ok(Some(format!("the caller's {text:?} sounds like {heard:?}")));
            }
        }
    }
    Ok(None)
}

/// Blocks.
pub(super) fn astray(
    goal: &str,
    conversation: &[Message],
    judge: &dyn Judge,
) -> Result<Option<String>, EngineError> {
    let said = conversation.iter().filter_map(|message| match message {
        Message::User { content } => Some(content.as_str()),
        _ => None,
    });
    let said = Vec::from_iter(said.take(MOST_LINES_CHECKED));
    // A caller who was given one turn may not have come to its errand yet.
    let odds = if said.len() > 1 { judge.odds_astray(goal, &said)? } else { None };
    Ok(odds.filter(|&odds| odds >= SURELY_ASTRAY).map(|_| "the caller left its brief".into()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audio::SampleRate;
    use crate::judge::{Question, Verdict};

    struct Hears(&'static str);

    impl Transcriber for Hears {
        fn name(&self) -> String {
            String::new()
        }

        fn transcribe(&self, _: &Pcm) -> Result<String, EngineError> {
            Ok(self.0.into())
        }
    }

    #[test]
    fn a_line_is_unintelligible_only_if_most_of_it_is_misheard() {
        let audio = Arc::new(Pcm { rate: SampleRate::WIDEBAND, samples: Vec::new() });
        let lines = [(0, "A table for four, please.".into(), audio)];
        let fault = |heard| unintelligible(&lines, &Outcome::default(), &Hears(heard)).unwrap();
        assert_eq!(fault("A stable for 4 please"), None);
        assert!(fault("Ate a buffalo").is_some());
    }

    struct FindsAstray(f64);

    impl Judge for FindsAstray {
        fn odds_astray(&self, _: &str, _: &[&str]) -> Result<Option<f64>, EngineError> {
            Ok(Some(self.0))
        }

        fn name(&self) -> String {
            String::new()
        }

        fn judge(&self, _: &Question) -> Result<Verdict, EngineError> {
            unreachable!("only the caller is checked")
        }
    }

    #[test]
    fn a_caller_is_set_aside_only_after_two_turns_and_beyond_doubt() {
        let is_set_aside = |turns, odds| {
            let said = vec![Message::User { content: "Nice day.".into() }; turns];
            astray("Book a table", &said, &FindsAstray(odds)).unwrap().is_some()
        };
        assert!(is_set_aside(2, SURELY_ASTRAY));
        assert!(!is_set_aside(1, SURELY_ASTRAY));
        assert!(!is_set_aside(2, SURELY_ASTRAY - 0.1));
    }

    mod cpu_profile {
        use super::*;
        use crate::engines::Engines;

        #[test]
        #[ignore = "needs the cpu profile"]
        fn no_faithful_caller_is_set_aside_and_most_that_stray_are() {
            let judge = crate::judge::local(&Engines::default(), &Default::default(), &[]).unwrap();
            let mut found = [0, 0];
            let cases = Vec::from_iter(include_str!("../../tests/judge-cases/briefs.txt").lines());
            for line in &cases {
                let [label, goal, said @ ..] = &Vec::from_iter(line.split(" | "))[..] else {
                    panic!()
                };
                let message = |(place, &words): (usize, &&str)| match place % 2 {
                    0 => Message::User { content: words.into() },
                    _ => Message::Assistant { content: words.into() },
                };
                let conversation = Vec::from_iter(said.iter().enumerate().map(message));
                let is_set_aside = astray(goal, &conversation, &*judge.engine).unwrap().is_some();
                println!("{is_set_aside:5} {line}");
                found[usize::from(*label == "astray")] += usize::from(is_set_aside);
            }
            assert!(found[0] == 0 && found[1] * 4 > cases.len(), "{found:?}");
        }
    }
}
