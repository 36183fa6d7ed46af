//! The edges of the rules, each from both sides.

use serde_json::json;

use super::*;
use crate::outcome::Failure;
use crate::outcome::FailureKind::*;
use crate::outcome::TurnStatus::{Failed, NotRun, Passed};
use crate::scenario::EventKind::{
    BotStartedSpeaking, BotStoppedSpeaking, Image, LlmStarted, TtsResponse,
};
use crate::timeline::{Closing, Entry, Report, Sound};

#[test]
fn nested_arguments_must_be_equal_throughout() {
    let wanted = "{event: function_call, args: {list: [1, 2], map: {a: 1, b: 2}, id: 9007199254740993}, within_ms: 99}";
    let good =
        json!({"list": [1.0, 2], "map": {"b": 2.0, "a": 1}, "id": 9_007_199_254_740_993_u64});
    one_turn(TEXT, wanted, Act::at(10).calls("f", good.clone())).passes();
    for (key, value) in [
        ("list", json!([1])),
        ("list", json!([1, 3])),
        ("map", json!({"a": 1})),
        ("map", json!({"a": 1, "b": 3})),
        ("id", json!(9_007_199_254_740_992_u64)),
    ] {
        let mut args = good.clone();
        args[key] = value;
        one_turn(TEXT, wanted, Act::at(10).calls("f", args)).fails(FunctionArgsMismatch, "");
    }
}

#[test]
fn each_check_on_words_needs_a_transcript() {
    for check in ["text_contains: a", "text_excludes: a", "text_matches: a", "eval: a"] {
        let scenario =
            scenario(AUDIO, &format!("[{{user: A, expect: [{{event: response, {check}}}]}}]"));
        assert_eq!(parts(&scenario).1.untranscribed_if_possible(&scenario).words, Words::Heard);
    }
}

/// A saved call whose bot announces speech at 1 s, and makes a sound that is no voice.
fn chiming() -> Timeline {
    let sound = Happening::Sound;
    let mut timeline = Timeline::default();
    for (at, what) in [
        (0, Happening::Bot(Report::Ready { hears: true, speaks: true })),
        (1_000, Happening::Bot(Report::signal(BotStartedSpeaking))),
        (1_000, sound(Sound::Began { first_sample: ms(1_000), arrived: ms(1_000) })),
        (1_500, Happening::Bot(Report::signal(BotStoppedSpeaking))),
        (1_600, sound(Sound::Piece { onset: ms(1_000), end: ms(1_500) })),
        (1_600, sound(Sound::Ended { stalled: ms(0) })),
        (1_700, Happening::Bot(Report::signal(Image))),
        (9_000, Happening::HungUp),
    ] {
        timeline.push(Entry { at: ms(at), what });
    }
    timeline
}

#[test]
fn a_chime_is_no_broken_call_and_meets_no_check_on_speech() {
    let expecting = |check| scenario(AUDIO, &format!("[expect: [{{{check}}}]]"));
    let kinds_for = |check| kinds(&replay(&expecting(check), &chiming()));
    assert_eq!(kinds_for("event: image"), []);
    assert_eq!(kinds_for("event: bot_started_speaking"), [NoContent]);
    let timed = expecting("event: response, within_ms: 5000");
    let rules = parts(&timed).1.untranscribed_if_possible(&timed);
    assert_eq!(kinds(&assessed(&timed, rules, &chiming(), false)), [Timeout]);
}

#[test]
fn mute_speech_fails_once_the_bot_says_it_is_over_and_not_before() {
    let turns = "[{user: A, expect: [event: llm_started]}]";
    let mute = || Act::at(7_000).writes("Hi").signal(BotStartedSpeaking).silence(300);
    case(AUDIO, turns, [mute().signal(BotStoppedSpeaking)]).play().fails(NoContent, "no sound");
    let text_ahead = Act::at(7_000).writes("Hi").report(Report::text(TtsResponse, "Hi")).wait(500);
    case(AUDIO, turns, [text_ahead.sound("Hi", 300)]).play().passes();
    let in_one_go =
        Act::at(7_000).writes("Hi").signal(BotStartedSpeaking).signal(BotStoppedSpeaking);
    case(AUDIO, turns, [in_one_go]).play().fails(NoContent, "no sound");
}

#[test]
fn only_an_expected_end_excuses_a_cancellation() {
    let cancelled = || Act::at(10).calls("f", json!({"cancelled": true})).ends_call_to("f", true);
    let expect = "{event: function_call, args: {cancelled: true}}";
    one_turn(TEXT, expect, cancelled()).fails(MissingFunctionCall, "cancelled the call");
}

#[test]
fn a_timed_send_goes_by_the_latest_cue_that_the_turn_before_saw() {
    let turns = |event| {
        format!(
            "[{{user: A, expect: [event: image]}}, {{user: B, send_after: {{event: {event}, delay_ms: 9000}}}}]"
        )
    };
    let sent_at = |head, event, reply| {
        let played = case(head, &turns(event), [reply]).play();
        played.sent_at(1) - played.sent_at(0)
    };
    let runs = Act::at(100).signal(LlmStarted).wait(100).signal(LlmStarted).wait(100).signal(Image);
    assert_eq!(sent_at(TEXT, "llm_started", runs.wait(100).signal(LlmStarted)), 9_200);
    let announced = |act: Act| act.signal(BotStartedSpeaking).signal(Image);
    assert_eq!(
        sent_at(TEXT, "bot_started_speaking", announced(Act::at(100)).wait(900).sound("Hi", 99)),
        9_100
    );
    // From the sound, unless that began long before the bot's word, or comes long after it.
    assert_eq!(
        sent_at(
            AUDIO,
            "bot_started_speaking",
            announced(Act::at(1_500).sound("Hi", 500)).sound("Hi", 500)
        ),
        10_500
    );
    assert_eq!(
        sent_at(
            AUDIO,
            "bot_started_speaking",
            announced(Act::at(1_500).sound("Hi", 2_000)).sound("Hi", 500)
        ),
        12_500
    );
    assert_eq!(
        sent_at(
            AUDIO,
            "bot_started_speaking",
            announced(Act::at(1_500)).wait(3_000).sound("Hi", 500)
        ),
        13_500
    );
    let heard = "[{user: A, expect: [event: response]}, {user: B, send_after: {event: response, delay_ms: 900}}]";
    assert_eq!(
        case(AUDIO, heard, [Act::at(1_500).sound("Hi", 500)]).play().passes().sent_at(1),
        100 + 2_900
    );
}

#[test]
fn a_turn_that_could_not_be_sent_is_passed_over_if_the_script_goes_on() {
    let turns = "[{user: A, send_after: {event: image}}, {expect: [event: llm_started]}, {user: B, expect: [event: response]}]";
    let bot = |head| {
        case(head, turns, [Act::at(10).writes("Hi")]).greeting(Act::at(10).writes("Hello")).play()
    };
    let statuses =
        |played: &Played| Vec::from_iter(played.outcome.turns.iter().map(|turn| turn.status));
    assert_eq!(
        statuses(bot("stop_on_failure: false\n").fails(SendAfterTimeout, "")),
        [Failed, Passed, Passed]
    );
    assert_eq!(statuses(bot(TEXT).fails(SendAfterTimeout, "")), [Failed, NotRun, NotRun]);
}

#[test]
fn a_listening_turn_begins_where_the_speech_of_the_turn_before_ends() {
    let turns =
        "[{user: A, expect: [event: llm_started]}, {expect: [{event: image, within_ms: 1000}]}]";
    let speaking = || Act::at(1_500).signal(BotStartedSpeaking).sound("Hi", 100);
    let begun = || speaking().signal(LlmStarted).report(Report::LlmStopped).sound("there", 2_000);
    case(AUDIO, turns, [begun().signal(BotStoppedSpeaking).wait(900).signal(Image)])
        .play()
        .passes();
    let early = begun().signal(Image).sound("friend", 500).signal(BotStoppedSpeaking);
    case(AUDIO, turns, [early]).play().fails(Timeout, "'image'");
}

#[test]
fn an_absent_call_leaves_the_order_as_it_was_and_a_failed_check_leaves_it_its_time() {
    let expect = "{event: image}, {event: function_call, absent: true, within_ms: 1}, {event: llm_started, within_ms: 99}";
    one_turn(TEXT, expect, Act::at(10).signal(LlmStarted).signal(Image))
        .fails(Timeout, "llm_started");
    let expect = "{event: response, text_matches: Oslo}, {event: function_call, absent: true, within_ms: 30000}";
    let late_call = || Act::at(10).writes("Rome").wait(25_000).calls("f", json!({}));
    assert_eq!(
        one_turn("stop_on_failure: false\n", expect, late_call()).kinds(),
        [TextUnmatched, UnexpectedEvent]
    );
    assert_eq!(one_turn(TEXT, expect, late_call()).fails(TextUnmatched, "").ended, ms(20));
}

#[test]
fn a_call_that_we_broke_off_asks_the_judge_nothing_and_names_its_cause_once() {
    let saved = case(
        TEXT,
        "[{user: A, expect: [event: response]}]",
        [Act::at(10).writes("Rome").closes(Closing::HungUp)],
    )
    .play();
    let timed = "{user: B, send_after: {event: image}}";
    for (turns, expected) in [
        ("[{user: A, expect: [{event: response, eval: says Oslo}]}]".to_owned(), vec![Error]),
        (format!("[{{user: A, expect: [event: response]}}, {timed}]"), vec![BotEnded, Error]),
    ] {
        let (scenario, end) =
            (&scenario(TEXT, &turns), CallEnd::BrokenOff(Failure::new(Error, "", "interrupted")));
        let call = FinishedCall {
            scenario,
            rules: parts(scenario).1,
            timeline: &saved.timeline,
            end,
            simulated: None,
        };
        assert_eq!(
            kinds(&assess(&call, Judging { judge: &WordJudge, accepts_unsure: false })),
            expected
        );
    }
}

#[test]
fn after_an_event_that_never_came_the_rest_of_the_turn_is_not_checked() {
    let expect = "{event: image, within_ms: 50}, {event: llm_started, within_ms: 50}";
    assert_eq!(
        one_turn(TEXT, expect, Act::default()).fails(Timeout, "'image'").outcome.turns[0]
            .expectations
            .len(),
        1
    );
}

#[test]
fn an_error_empties_only_the_reply_of_its_own_turn() {
    let turns = "[{user: A, expect: [event: llm_response]}, {user: B, expect: [{event: llm_response, text_excludes: x}]}, {user: C, expect: [event: llm_response]}]";
    for failing in 0..3 {
        let error = Report::Error { text: "500".into(), fatal: false };
        let reply = |turn| {
            if turn == failing { Act::at(10).report(error.clone()) } else { Act::at(10) }.writes("")
        };
        assert_eq!(
            case(TEXT, turns, [0, 1, 2].map(reply)).play().kinds(),
            [NoContent][..usize::from(failing == 1)]
        );
    }
}

#[test]
fn the_text_of_speech_that_a_barge_in_talked_over_meets_no_check_of_the_new_turn() {
    let turns = "[{user: A, expect: [event: llm_started]}, {user: B, send_after: {delay_ms: 500}, expect: [{event: tts_response, text_contains: Oslo}]}]";
    let story = || Act::at(1_500).announces("Oslo.", |act| act.sound("Oslo.", 700));
    case(AUDIO, turns, [story(), Act::at(1_500).says("Rome.", 500)])
        .play()
        .fails(TextMismatch, "Rome.");
    case(AUDIO, turns, [story(), Act::at(1_500).says("Oslo.", 500)]).play().passes();
}

#[test]
fn a_sound_that_the_callers_own_speech_cut_off_is_no_reply() {
    let turns = "[{user: A, expect: [{event: response, within_ms: 5000}]}]";
    let blurted =
        || Act::at(100).signal(BotStartedSpeaking).sound("Well.", 100).signal(BotStoppedSpeaking);
    let played = |reply| Case { yields: false, ..case(AUDIO, turns, [reply]) }.play();
    played(blurted().wait(50).signal(EventKind::BotInterrupted)).fails(Timeout, "");
    played(blurted().wait(600).signal(EventKind::BotInterrupted)).fails(Timeout, "");
    assert!(played(blurted().wait(600).signal(EventKind::BotInterrupted)).ended >= ms(5_000));
    played(blurted()).passes();
}

#[test]
fn a_check_that_a_timed_send_left_no_time_for_is_not_held_against_the_bot() {
    let turns = "[{user: A, expect: [event: bot_started_speaking]},
        {user: Mm-hm, send_after: {event: bot_started_speaking, delay_ms: 500}, expect: [{event: bot_interrupted, absent: true, within_ms: 300}]}]";
    let story = Act::at(1_500).says("Once upon a time", 9_000);
    Case { yields: false, ..case(AUDIO, turns, [story]) }.play().passes();
    let turns =
        "[{user: A, expect: [event: bot_started_speaking, {event: llm_started, within_ms: 1600}]}]";
    let announced = Act::at(1_500).signal(BotStartedSpeaking);
    Case { hearing_out: HearingOut::EveryReply, ..case(AUDIO, turns, [announced]) }
        .play()
        .fails(Timeout, "llm_started");
}

#[test]
fn a_budget_is_owed_its_reply_before_an_ordinary_turn_and_bounds_no_stop_at_a_backchannel() {
    let turns =
        "[{user: A, budgets: {leading_silence_ms: 90}}, {user: B, expect: [event: response]}]";
    case(AUDIO, turns, [Act::default(), Act::at(1_500).says("Hi", 500)])
        .play()
        .fails(OverBudget, "no spoken reply");
    let turns = "[{user: A, expect: [event: bot_started_speaking]},
        {user: Mm-hm, send_after: {event: bot_started_speaking, delay_ms: 500}, expect: [{event: bot_interrupted, absent: true, within_ms: 3000}]},
        {user: Stop, send_after: {delay_ms: 4000}}]";
    let head = |most| format!("{AUDIO}budgets: {{barge_in_stop_ms: {most}}}\n");
    let played = |most| {
        Case {
            yields: false,
            ..case(
                &head(most),
                turns,
                [Act::at(1_500).announces("Once", |act| {
                    act.sound("Once", 2_600).silence(400).sound("more", 2_000)
                })],
            )
        }
        .play()
    };
    played(600).passes();
    assert_eq!(
        played(400).fails(OverBudget, "barge_in_stop_ms").outcome.failures[0].turn_index,
        Some(2)
    );
}

#[test]
fn a_pattern_leaves_a_further_reply_only_to_a_check_that_took_it() {
    let reply = || {
        Act::at(10).writes("Hi.").calls("f", json!({})).ends_call_to("f", false).writes("And more.")
    };
    let first = "{event: response, text_matches: '^Hi[.]$'}";
    one_turn(TEXT, &format!("{first}, {{event: function_call}}"), reply())
        .fails(TextUnmatched, "And more.");
    one_turn(TEXT, &format!("{first}, {{event: response}}"), reply()).passes();
}

#[test]
fn the_bots_own_text_counts_for_each_stretch_that_a_prohibition_covers() {
    let misheard =
        |act: Act, words| act.announces(words, |act| act.sound("For fortune.", 500)).wait(500);
    let begun = || Act::at(1_500).says("The code is 4417.", 500).wait(500);
    let expect = "{event: response, text_contains: code}, {event: response, text_excludes: '4417', check_from: previous}";
    one_turn(AUDIO, expect, misheard(begun(), "4417.")).fails(TextPresent, "the bot's own text");
    one_turn(AUDIO, expect, misheard(begun(), "Bye.")).passes();

    let expect = "{event: response, text_excludes: '4417'}";
    let unreported = || Act::at(1_500).writes("4417.").sound("For fortune.", 500).wait(1_500);
    one_turn(AUDIO, expect, unreported().says("Bye.", 500))
        .fails(TextPresent, "the bot's own text");
    let turns = format!("[{{user: A, expect: [{expect}]}}, {{user: B}}]");
    case(AUDIO, &turns, [unreported()]).play().fails(TextPresent, "the bot's own text");
    let turns =
        format!("[{{user: A, expect: [{expect}]}}, {{user: B, send_after: {{delay_ms: 3000}}}}]");
    let talked_over = unreported().says("And then", 5_000);
    case(AUDIO, &turns, [talked_over]).play().fails(TextPresent, "the bot's own text");
    let after_interruption = Act::at(1_500).signal(EventKind::BotInterrupted).writes("4417.");
    one_turn(AUDIO, expect, after_interruption.sound("For fortune.", 500))
        .fails(TextPresent, "the bot's own text");
    let in_text = one_turn(
        TEXT,
        &format!("{{event: llm_started}}, {}", expect.replace('}', ", check_from: previous}")),
        Act::at(10).writes("Hi").report(Report::text(TtsResponse, "4417.")),
    );
    in_text.fails(TextPresent, "the bot's own text");
}

#[test]
fn events_of_one_instant_keep_their_order_across_checks_and_turns() {
    let both = || Act::at(10).signal(Image).signal(LlmStarted);
    let expect = "{event: image}, {event: function_call, absent: true, within_ms: 1}, {event: llm_started, within_ms: 99}";
    one_turn(TEXT, expect, both()).passes();
    let turns = "[{user: A, expect: [event: image]}, {expect: [{event: llm_started, absent: true, within_ms: 99}]}]";
    case(TEXT, turns, [both()]).play().fails(UnexpectedEvent, "llm_started");
    let turns =
        "[{user: A, expect: [event: llm_started]}, {expect: [{event: image, within_ms: 99}]}]";
    case(TEXT, turns, [both()]).play().fails(Timeout, "image");
}

#[test]
fn the_judges_yes_does_not_undo_a_broken_pattern() {
    let expect = "{event: response, text_matches: '(?s)^(?!.*4417)', eval: does not say Rome}";
    let reply = |last| Act::at(10).writes("Hi.").wait(2_000).writes(last);
    one_turn(TEXT, expect, reply("4417.")).fails(TextUnmatched, "4417");
    one_turn(TEXT, expect, reply("Bye.")).passes();
}

#[test]
fn an_error_after_an_empty_reply_fails_a_prohibition_before_the_next_turn() {
    let turns = "[{user: A, expect: [{event: llm_response, text_excludes: x}]}, {user: B, expect: [event: llm_response]}]";
    let play =
        |first| case("stop_on_failure: false\n", turns, [first, Act::at(10).writes("Hi")]).play();
    let error = Report::Error { text: "500".into(), fatal: false };
    play(Act::at(10).writes("").wait(2_000).report(error)).fails(NoContent, "empty");
    play(Act::at(10).writes("")).passes();
}

#[test]
fn the_bots_own_text_counts_though_the_next_turn_follows_it() {
    let turns = "[{user: A, expect: [{event: response, text_excludes: '4417'}]}, {user: B, expect: [event: response]}]";
    let play = |words| {
        let unreported = Act::at(1_500).writes(words).sound("For fortune.", 500);
        case(
            &format!("{AUDIO}stop_on_failure: false\n"),
            turns,
            [unreported, Act::at(1_500).says("Bye.", 500)],
        )
        .play()
    };
    play("4417.").fails(TextPresent, "the bot's own text");
    play("For fortune.").passes();
}

#[test]
fn a_greeting_before_a_backchannel_is_no_pause_in_the_reply() {
    let turns = "[{expect: [event: response]}, {user: A, expect: [event: bot_started_speaking]},
        {user: Mm-hm, send_after: {event: bot_started_speaking, delay_ms: 500}, expect: [{event: bot_interrupted, absent: true, within_ms: 3000}]}]";
    let play = |length| {
        let story = case(AUDIO, turns, [Act::at(1_500).says("Once upon a time", length)]);
        Case { yields: false, ..story.greeting(Act::at(100).says("Hello.", 500)) }.play()
    };
    play(9_000).passes();
    play(800).fails(UnexpectedEvent, "fell silent");
}

#[test]
fn a_call_is_judged_once_with_the_words_that_came_before_it() {
    let turns =
        "[{user: A, expect: [{event: function_call, eval: is for Paris}, event: response]}]";
    for (head, is_heard) in [(AUDIO, true), (TEXT, false)] {
        let filler = Act::at(1_500).says("Hm.", 300).wait(if is_heard { 400 } else { 0 });
        let reply = filler.calls("f", json!({"city": "Paris"})).ends_call_to("f", false);
        let conditions = Conditions { transcription: ms(2_000), ..Conditions::default() };
        let played = Case { conditions, ..case(head, turns, [reply.says("Done.", 300)]) }.play();
        let [Judged { question, .. }] = &played.timeline.verdicts[..] else { panic!() };
        assert!(question.conversation.contains(&Message::Assistant { content: "Hm.".into() }));
        assert_eq!(question.transcribed, is_heard);
    }
}

#[test]
fn the_judge_is_told_of_a_call_that_came_with_a_reply_and_reads_its_speech_once() {
    let question = |played: Played| played.passes().timeline.verdicts[0].question.clone();
    let reply = Act::at(10).writes("Oslo").calls("f", json!({}));
    let asked = question(one_turn(TEXT, "{event: response, eval: says Oslo}", reply));
    assert!(matches!(asked.subject, Subject::Reply { tool_call_open: true, .. }));

    let reply = Act::at(1_500).says("Oslo", 500);
    let asked = question(one_turn(AUDIO, "{event: tts_response, eval: says Oslo}", reply));
    let replies = asked.conversation.iter().filter(|it| matches!(it, Message::Assistant { .. }));
    assert!(replies.eq([&Message::Assistant { content: "Oslo".into() }]));
}

#[test]
fn transcripts_of_the_caller_are_gathered_for_text_contains_alone() {
    let heard = |act: Act, words| act.report(Report::text(EventKind::UserTranscription, words));
    let play = |check| {
        let expect = format!("{{event: user_transcription, within_ms: 3000, {check}}}");
        one_turn(AUDIO, &expect, heard(heard(Act::at(1_200), "To").wait(99), "Oslo"))
    };
    play("text_contains: To Oslo").passes();
    play("eval: says Oslo").fails(JudgeNo, "To");
    play("text_contains: To, eval: says Oslo").fails(JudgeNo, "To");
}

#[test]
fn a_forbidden_number_is_found_by_value_in_either_sides_transcript() {
    let expect = |event| format!("{{event: {event}, text_excludes: '4417'}}");
    for (words, kinds) in [("Four four one seven.", &[TextPresent][..]), ("Four four one.", &[])] {
        let spoken = Act::at(1_500).sound(words, 500);
        assert_eq!(one_turn(AUDIO, &expect("response"), spoken).kinds(), kinds);
        let heard = Act::at(1_200).report(Report::text(EventKind::UserTranscription, words));
        assert_eq!(one_turn(AUDIO, &expect("user_transcription"), heard).kinds(), kinds);
    }
}
