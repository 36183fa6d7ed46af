//! What a second look, and the bot's own text, do to a check on speech.

use super::*;
use FailureKind::*;

const CONTAINS: &str = "{event: response, text_contains: Xarelto, within_ms: 6000}";
const EXCLUDES: &str = "{event: response, text_excludes: Xarelto}";
const SURE: &str = "Please take your [Zorelto|Xarelto] every day.";
const DOUBT: &str = "Please take your [Zorelto|Xarelto?] every day.";
const SAYS_IT: &str = "Please take your Xarelto every day.";
const SAYS_OTHER: &str = "Please take your Zarontin every day.";

/// Speech of which the bot gives no text.
fn sound(words: &str) -> Act {
    Act::at(1_500).sound(words, 1_000)
}

fn speech(words: &str, own_text: &str) -> Act {
    Act::at(1_500).announces(own_text, |act| act.sound(words, 1_000))
}

fn judged(criterion: &str) -> String {
    format!("{{event: response, eval: {criterion}, within_ms: 6000}}")
}

#[test]
fn a_sure_find_meets_a_demand_and_the_result_says_why() {
    let played = one_turn(AUDIO, CONTAINS, sound(SURE));
    assert_eq!(played.passes().matched(0, 0), SAYS_IT);
    let [look] = &played.outcome.turns[0].expectations[0].second_looks[..] else { panic!() };
    assert_eq!(look.transcript, "Please take your Zorelto every day.");
    assert_eq!(
        look.to_string(),
        r#"what was heard as "Zorelto" is "Xarelto", by its sound (0.90)"#
    );
    one_turn(AUDIO, CONTAINS, sound(SAYS_OTHER)).fails(TextMismatch, "Xarelto");
}

#[test]
fn a_sure_find_breaks_a_prohibition_whatever_the_bot_claims() {
    one_turn(AUDIO, EXCLUDES, sound(SURE)).fails(TextPresent, r#"heard as "Zorelto""#);
    one_turn(AUDIO, EXCLUDES, speech(SURE, SAYS_OTHER)).fails(TextPresent, "Xarelto");
    one_turn(AUDIO, EXCLUDES, sound(SAYS_OTHER)).passes();
}

#[test]
fn doubt_is_undecided_and_never_a_pass() {
    let (demand, ban) = (judged("names Xarelto"), judged("does not name Xarelto"));
    for check in [CONTAINS, EXCLUDES, &demand, &ban] {
        let played = one_turn(AUDIO, check, sound(DOUBT));
        assert!(played.fails(UnclearSpeech, "may be \"Xarelto\"").kinds()[0].is_ours());
    }
    one_turn(AUDIO, CONTAINS, speech(DOUBT, SAYS_IT)).fails(UnclearSpeech, "Zorelto");
}

#[test]
fn doubt_hides_no_certain_fault_and_spoils_no_certain_pass() {
    let both = "{event: response, text_contains: [Xarelto, Monday], within_ms: 6000}";
    one_turn(AUDIO, both, sound(DOUBT)).fails(TextMismatch, "does not contain");
    let twice = format!("{DOUBT} Yes, Xarelto.");
    one_turn(AUDIO, &judged("names Xarelto"), sound(&twice)).passes();
    one_turn(AUDIO, "{event: response, text_contains: every day}", sound(DOUBT)).passes();
}

#[test]
fn doubt_in_a_later_stretch_counts_against_a_prohibition() {
    let reply = sound("One moment.").wait(1_200).sound(DOUBT, 1_000);
    one_turn(AUDIO, EXCLUDES, reply).fails(UnclearSpeech, "Zorelto");
}

#[test]
fn the_bots_own_text_settles_a_doubt_only_if_it_is_of_that_speech() {
    one_turn(AUDIO, EXCLUDES, speech(DOUBT, SAYS_OTHER)).passes();
    one_turn(AUDIO, EXCLUDES, speech(DOUBT, SAYS_IT)).fails(TextPresent, "own text");
    one_turn(AUDIO, EXCLUDES, speech(DOUBT, "One moment.")).fails(UnclearSpeech, "Zorelto");
    let begun = "Thanks for calling, your refill is ready.";
    let cut_short = speech(&format!("{begun} Take [Zorelto|Xarelto?]."), begun);
    one_turn(AUDIO, EXCLUDES, cut_short).fails(UnclearSpeech, "Zorelto");
    one_turn(AUDIO, CONTAINS, speech(DOUBT, SAYS_OTHER)).fails(TextMismatch, "Xarelto");
}

#[test]
fn a_find_that_the_bots_own_text_contradicts_is_no_pass() {
    one_turn(AUDIO, CONTAINS, speech(SURE, SAYS_OTHER)).fails(UnclearSpeech, "Zarontin");
    one_turn(AUDIO, CONTAINS, speech(SURE, SAYS_IT)).passes();
    let demand = judged("names Xarelto");
    one_turn(AUDIO, &demand, speech(SURE, SAYS_OTHER)).fails(UnclearSpeech, "Zarontin");
    one_turn(AUDIO, &demand, speech(SURE, SAYS_IT)).passes();
    one_turn(AUDIO, CONTAINS, speech(SURE, "Hello.")).passes();
    one_turn(AUDIO, CONTAINS, speech(SAYS_IT, SAYS_OTHER)).passes();
}

#[test]
fn own_text_that_differs_is_shown() {
    let own_text = |played: &Played| played.outcome.turns[0].expectations[0].own_text.clone();
    let misspoken = one_turn(AUDIO, CONTAINS, speech(SAYS_OTHER, SAYS_IT));
    misspoken.fails(TextMismatch, "Zarontin");
    assert!(misspoken.outcome.failures[0].hint.as_ref().unwrap().contains(SAYS_IT));
    assert_eq!(own_text(&misspoken).as_deref(), Some(SAYS_IT));
    assert_eq!(
        own_text(&one_turn(AUDIO, CONTAINS, speech(SAYS_IT, &SAYS_IT.to_lowercase()))),
        None
    );
}

#[test]
fn the_judge_reads_the_names_that_were_found() {
    for name in ["Xarelto", "warfarin"] {
        let reply = || sound(&format!("Take [wore fern|{name}] daily."));
        one_turn(AUDIO, &judged(&format!("names {name}")), reply()).passes();
        one_turn(AUDIO, &judged(&format!("does not name {name}")), reply()).fails(JudgeNo, name);
    }
}

#[test]
fn a_criterion_that_forbids_is_held_against_the_bots_own_text() {
    let (ban, heard) = (judged("does not name Xarelto"), "Please take your rail toe every day.");
    one_turn(AUDIO, &ban, speech(heard, SAYS_IT)).fails(JudgeNo, "own text");
    one_turn(AUDIO, &ban, speech(heard, SAYS_OTHER)).passes();
    // A text that stops short would fail a criterion that also demands something.
    let demand = judged("only names Xarelto");
    one_turn(AUDIO, &demand, speech(SAYS_IT, "Please take")).passes();
}

#[test]
fn words_that_are_one_named_phrase_are_not_taken_for_another() {
    let check =
        "{event: response, text_contains: Celebrex, text_excludes: Celexa, within_ms: 6000}";
    for (words, kinds) in [
        ("Take [Celebrex|Celexa?].", &[][..]),
        ("Take [Celebrex|Celexa].", &[UnclearSpeech]),
        ("Take [Selebrex|Celebrex|Celexa?].", &[]),
        ("Take [Selex|Celebrex|Celexa].", &[UnclearSpeech]),
        ("Take [Celexa|Celebrex].", &[TextPresent]),
    ] {
        assert_eq!(one_turn(AUDIO, check, sound(words)).kinds(), kinds, "{words}");
    }
}

#[test]
fn a_find_does_not_hide_a_longer_one_that_holds_it() {
    let check = "{event: response, text_contains: Toprol, text_excludes: Toprol XL}";
    one_turn(AUDIO, check, sound("Take [top roll excel|Toprol|Toprol XL]."))
        .fails(UnclearSpeech, "XL");
    one_turn(AUDIO, check, sound("Take [top roll excel|Toprol XL|Toprol]."))
        .fails(TextPresent, "XL");
}

#[test]
fn a_turn_listens_for_its_own_phrases_and_for_the_vocabulary() {
    let turns = format!(
        "[{{user: Hello, expect: [{{event: response}}]}}, {{user: More, expect: [{CONTAINS}]}}]"
    );
    let first_reply = |head: &str| {
        let played = case(head, &turns, [speech(SURE, SAYS_IT), speech(SURE, SAYS_IT)]).play();
        played.passes().matched(0, 0).to_owned()
    };
    assert!(first_reply(AUDIO).contains("Zorelto"));
    let listed = "user: {modality: audio}\njudge: {modality: audio, transcription: {vocabulary: [Xarelto]}}\n";
    assert_eq!(first_reply(listed), SAYS_IT);

    let listening =
        format!("[{{user: Hello, expect: [{{event: response}}]}}, {{expect: [{CONTAINS}]}}]");
    case(AUDIO, &listening, [sound("One moment.").wait(1_500).sound(SURE, 1_000)]).play().passes();
}

#[test]
fn a_find_hides_no_forbidden_words_that_were_freely_heard() {
    let check = "{event: response, text_contains: Celebrex, text_excludes: lexa}";
    one_turn(AUDIO, check, sound("Take [Celexa|Celebrex].")).fails(TextPresent, "lexa");
    one_turn(AUDIO, check, sound("Take [Selebrex|Celebrex].")).passes();
}

#[test]
fn own_text_contradicts_a_find_for_a_pattern_and_when_it_goes_on() {
    let longer = format!("{SAYS_OTHER} And do call us if you feel at all unwell.");
    one_turn(AUDIO, CONTAINS, speech(SURE, &longer)).fails(UnclearSpeech, "Zarontin");
    let head = "user: {modality: audio}\njudge: {modality: audio, transcription: {vocabulary: [Xarelto]}}\n";
    let pattern = "{event: response, text_matches: Xarelto}";
    one_turn(head, pattern, speech(SURE, SAYS_OTHER)).fails(UnclearSpeech, "Zarontin");
    one_turn(head, "{event: response}", speech(SURE, SAYS_OTHER)).passes();
}

#[test]
fn a_filler_is_no_doubt_and_own_text_is_not_judged_as_a_transcript() {
    one_turn(AUDIO, &judged("names Xarelto"), sound("One moment.")).fails(JudgeContinue, "moment");
    let played = one_turn(AUDIO, &judged("does not name Toprol"), speech(SAYS_IT, SAYS_OTHER));
    assert!(played.timeline.verdicts.iter().map(|it| it.question.transcribed).eq([true, false]));
}
