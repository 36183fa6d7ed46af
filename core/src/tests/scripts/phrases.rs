//! Lists and patterns, over a reply that comes in pieces.

use super::*;
use crate::outcome::FailureKind::*;

#[test]
fn every_listed_phrase_is_needed_however_far_apart_they_come() {
    let expect = "{event: response, text_contains: [Oslo, Bern]}";
    let reply = |last| {
        (0..9)
            .fold(Act::at(10).writes("Oslo."), |act, _| act.writes(&"and so on ".repeat(20)))
            .writes(last)
    };
    one_turn(TEXT, expect, reply("Bern.")).passes();
    one_turn(TEXT, expect, reply("Rome.")).fails(TextMismatch, r#"does not contain "Bern""#);
}

#[test]
fn a_pattern_for_one_whole_segment_leaves_the_others_to_their_own_checks() {
    let reply = || Act::at(10).writes("One moment.").wait(300).writes("It is 12.").wait(300);
    let [filler, answer] = ["^One moment[.]$", "^It is [0-9]+[.]$"]
        .map(|it| format!("{{event: response, text_matches: '{it}'}}"));
    one_turn(TEXT, &format!("{filler}, {answer}"), reply()).passes();
    one_turn(TEXT, &format!("{filler}, {answer}"), reply().writes("Or 13."))
        .fails(TextUnmatched, "Or 13.");
    one_turn(TEXT, &filler, reply()).fails(TextUnmatched, "It is 12.");
    let no_digit = "{event: response, text_matches: '^[^0-9]+$'}";
    one_turn(TEXT, &format!("{no_digit}, {answer}"), reply()).fails(TextUnmatched, "It is 12.");
    let digits_first = Act::at(10).writes("It is 12.").writes("Bye.");
    one_turn(TEXT, &format!("{{event: response}}, {no_digit}"), digits_first)
        .fails(TextUnmatched, "It is 12.");
}

#[test]
fn a_pattern_that_only_forbids_holds_for_the_bots_own_text_too() {
    let misheard = || {
        Act::at(1_500).announces("A banana, seventy-two.", |act| act.sound("Ben Arner, 72.", 500))
    };
    let matching = |pattern| {
        one_turn(AUDIO, &format!("{{event: response, text_matches: '{pattern}'}}"), misheard())
    };
    matching("^(?!.*banana)").fails(TextUnmatched, "the bot's own text");
    matching("^(?!.*apple)").passes();
    matching("^(?=.*72)(?!.*apple)").passes();
}
