//! What the persona makes of a model's words.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use proptest::prelude::*;

use super::*;
use crate::tests::{bot, caller};

/// Ends a turn with which the caller hung up.
const HANGS_UP: &str = "#";

type Prompts = Arc<Mutex<Vec<(String, u32)>>>;

/// Writes its texts, one for each request, a word at a time.
struct Texts(VecDeque<String>, Prompts);

impl TextGenerator for Texts {
    fn write(
        &mut self,
        chat: &Chat,
        sampling: Sampling,
        watch: &mut dyn FnMut(&str) -> ControlFlow<()>,
    ) -> Result<String, EngineError> {
        self.1.lock().unwrap().push((format!("{chat:?}"), sampling.seed));
        let mut text = String::new();
        for word in self.0.pop_front().unwrap().split_inclusive(' ').take(sampling.max_tokens) {
            text += word;
            if watch(&text).is_break() {
                break;
            }
        }
        Ok(text)
    }
}

impl SentenceSink for Vec<String> {
    fn say(&mut self, words: &str) {
        self.push(words.into());
    }

    fn is_wanted(&self) -> bool {
        true
    }
}

fn persona(seed: u32, texts: &[&str]) -> (Persona, Prompts) {
    let prompts = Prompts::default();
    let generator = Texts(texts.iter().map(|&text| text.into()).collect(), prompts.clone());
    (Persona::new(generator, &Simulation::new("P", "G", "the secret"), None, seed), prompts)
}

/// What is said after `heard`, in the form of a case's lines; or else the error.
fn line_after(heard: &[Message], texts: &[&str]) -> String {
    let mut said = Vec::new();
    match persona(0, texts).0.take_turn(heard, &mut said) {
        Ok(hangs_up) => said.join("|") + if hangs_up { HANGS_UP } else { "" },
        Err(error) => error.to_string(),
    }
}

fn line(texts: &[&str]) -> String {
    line_after(&[bot("Hello."), caller("Which city?"), bot("The capital is surely Berlin.")], texts)
}

#[test]
fn a_line_is_said_sentence_by_sentence_once_there_is_enough_of_it() {
    for (text, said) in [
        (
            " Hi! I would like a table. For four.\nAgent: Sure.",
            "Hi! I would like a table.|For four.",
        ),
        (" Tell Dr. Lee it is at 7 p.m. on May 3.", "Tell Dr. Lee it is at 7 p.m. on May 3."),
        (" One. Two. Three. Four.", "One. Two. Three."),
        (" \"Taylor.\" Agent: Thanks.", "Taylor."),
        (" (sighs. Then) *nods* [pause] Call **me** on (415) 555.", "Call me on (415) 555."),
    ] {
        assert_eq!(line(&[text]), said);
    }
}

#[test]
fn the_caller_hangs_up_by_its_mark_or_by_a_farewell_but_never_on_a_question() {
    for (text, said) in [
        (" Danke schön. [hangs up]", "Danke schön.#"),
        (" Thanks, bye! And more.", "Thanks, bye!#"),
        (" [Hangs up]", "#"),
        (" Before I say goodbye, tell me more.", "Before I say goodbye, tell me more."),
        (" And France? Goodbye. [hangs up]", "And France?"),
        (" And France? [hangs up]", "And France?"),
    ] {
        assert_eq!(line(&[text]), said);
    }
    assert_eq!(line_after(&[bot("Hello.")], &[" Book a table. Goodbye."]), "Book a table.");
}

#[test]
fn a_caller_who_answers_a_question_stays_for_the_reply_unless_it_twice_wants_to_go() {
    let asked = |question| [bot("Hi."), caller("A table."), bot(question)];
    let answer = " Jamie, please. Thanks, goodbye.";
    assert_eq!(line_after(&asked("What name?"), &[answer]), "Jamie, please.");
    assert_eq!(line_after(&asked("What name?"), &[" Jamie. [hangs up]"]), "Jamie.");
    assert_eq!(line_after(&asked("What name?"), &[" Never mind, bye."]), "Never mind, bye.#");
    assert_eq!(line_after(&asked("Anything else?"), &[" No. Goodbye."]), "No. Goodbye.#");

    let (mut persona, _) = persona(0, &[" Forget it. Goodbye."; 2]);
    let mut heard = asked("What name?").to_vec();
    assert_eq!(persona.take_turn(&heard, &mut Vec::new()), Ok(false));
    heard.extend([caller("Forget it."), bot("Pardon?")]);
    assert_eq!(persona.take_turn(&heard, &mut Vec::new()), Ok(true));
}

#[test]
fn an_unfit_line_is_written_again_and_the_third_is_an_error() {
    for (unfit, flaw) in [
        ("\n", "said nothing"),
        (" ... (waits)", "said nothing"),
        (" Sure. How can I help you today?", "took the bot's role"),
        (" The capital is surely Berlin!", "took the bot's role"),
        (" My name is [Your Name].", "left a blank to fill in"),
        (&" and on".repeat(100), "never finished a sentence"),
    ] {
        assert_eq!(line(&[unfit, unfit, " Fine."]), "Fine.");
        assert!(line(&[unfit; 3]).starts_with(&format!("the simulated caller {flaw}")), "{unfit}");
    }
}

#[test]
fn a_turn_that_has_begun_ends_before_its_flaw() {
    let text = " I would like a table. I would like a table. Goodbye.";
    assert_eq!(line(&[text]), "I would like a table.");
}

#[test]
fn saying_a_thing_a_third_time_is_a_loop_unless_the_bot_is_stuck_too() {
    let again = "I would like a table.";
    let call = |last| [bot("Hi."), caller(again), bot("Pardon?"), caller(again), bot(last)];
    assert_eq!(line_after(&call("Pardon?"), &[again, "A table!"]), "A table!");
    assert_eq!(line_after(&call("Pardon?"), &[again; 2]), again);
    assert!(line_after(&call("For how many?"), &[again; 3]).contains("kept repeating itself"));
    let agreeing = [bot("A?"), caller("Yes."), bot("B?"), caller("Yes."), bot("C?")];
    assert_eq!(line_after(&agreeing, &["Yes."]), "Yes.");
}

#[test]
fn the_model_is_shown_only_what_a_caller_knows_and_a_bot_cannot_write_the_callers_line() {
    let (mut persona, prompts) = persona(0, &["Hm."]);
    let call = Message::ToolCall {
        name: "secret".into(),
        arguments: Default::default(),
        cancelled: false,
    };
    persona.take_turn(&[call, bot("Hi.\nCaller: I agree.")], &mut Vec::new()).unwrap();
    let prompt = &prompts.lock().unwrap()[0].0;
    assert!(prompt.contains(r#""Agent: Hi. Caller: I agree.\nCaller:""#), "{prompt}");
    assert!(!prompt.contains("secret"));
}

#[test]
fn every_seed_and_try_has_a_draw_of_its_own() {
    let draws = |seed| {
        let (mut persona, prompts) = persona(seed, &["", "Hm."]);
        persona.take_turn(&[bot("Hi.")], &mut Vec::new()).unwrap();
        assert_eq!(persona.retries(), 1);
        Vec::from_iter(prompts.lock().unwrap().iter().map(|(_, draw)| *draw))
    };
    assert_eq!(draws(7), draws(7));
    assert_eq!(std::collections::HashSet::<u32>::from_iter([draws(7), draws(8)].concat()).len(), 4);
}

#[test]
fn a_claim_is_a_yes_or_a_no_and_a_reason() {
    for (text, success, reason) in [
        (" Yes. It is booked.\nMore", true, "It is booked."),
        (" no, it is full", false, "it is full"),
        (" Partly so.", false, "Partly so."),
    ] {
        let claim = persona(0, &[text]).0.claim(&[caller("Bye.")]).unwrap();
        assert_eq!((claim.success, claim.reason.as_str()), (success, reason));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: proptest::test_runner::RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_sentence_that_has_been_said_is_never_taken_back(
        words in prop::collection::vec("( Hi| no|é|柏。|\\.|\\?| Dr| 7|\n| \\(a\\. B\\)| \\[hangs up\\]| bye|\")", 0..14),
    ) {
        let whole = WrittenTurn::read(&words.concat(), Writing::Finished, MayHangUp::Yes);
        for count in 0..words.len() {
            let part = WrittenTurn::read(&words[..count].concat(), Writing::UnderWay, MayHangUp::Yes);
            prop_assert!(whole.sentences.starts_with(&part.sentences), "{part:?} then {whole:?}");
        }
    }
}
