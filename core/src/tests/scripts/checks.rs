//! What each expectation takes, and what it turns down.

use serde_json::json;

use super::*;
use crate::outcome::FailureKind::{self, *};
use crate::scenario::EventKind::*;
use crate::timeline::{Closing, Marker, Report};

fn crash() -> Closing {
    Closing::Crashed("code 1006".into())
}

#[test]
fn events_come_in_order_with_others_between() {
    let reply =
        || Act::at(10).signal(UserStartedSpeaking).signal(Image).signal(UserStoppedSpeaking);
    one_turn(TEXT, "{event: user_started_speaking}, {event: user_stopped_speaking}", reply())
        .passes();
    one_turn(TEXT, "{event: user_stopped_speaking}, {event: user_started_speaking}", reply())
        .fails(Timeout, "within 20000 ms");
    one_turn(
        TEXT,
        "{event: user_stopped_speaking}, {event: image, check_from: turn_start}",
        reply(),
    )
    .passes();
    one_turn(TEXT, "{event: image}, {event: image, check_from: turn_start}", reply())
        .fails(Timeout, "'image'");
}

#[test]
fn each_deadline_counts_from_the_send() {
    let expect = "{event: llm_started, within_ms: 500}, {event: response, within_ms: 500}";
    one_turn(TEXT, expect, Act::at(490).writes("Hi")).passes();
    one_turn(TEXT, expect, Act::at(491).writes("Hi"))
        .fails(Timeout, "no 'response' came within 500 ms");
}

#[test]
fn a_spoken_reply_counts_from_the_utterances_start_to_its_own_last_sample() {
    let expect = "{event: response, within_ms: 2000}";
    one_turn(AUDIO, expect, Act::at(1_490).says("Hi", 500)).passes();
    one_turn(AUDIO, expect, Act::at(1_492).says("Hi", 500)).fails(Timeout, "had not paused");
}

#[test]
fn a_content_check_rolls_past_a_filler() {
    let played = one_turn(TEXT, "{event: response, text_contains: sunny}", written_weather(300));
    assert_eq!(played.passes().matched(0, 0), "One moment. It is sunny.");
    one_turn(
        AUDIO,
        "{event: function_call}, {event: response, text_contains: 72 degrees}",
        spoken_weather(4_000),
    )
    .passes();
}

#[test]
fn written_text_is_compared_as_written_and_a_near_miss_is_named() {
    let played = one_turn(
        TEXT,
        "{event: response, text_contains: berlin}",
        Act::at(10).writes("It is Berlin."),
    );
    let failure = &played.fails(TextMismatch, "It is Berlin.").outcome.failures[0];
    assert_eq!(
        (failure.expected.as_deref(), failure.heard.as_deref()),
        (Some("berlin"), Some("It is Berlin."))
    );
    assert_eq!(failure.event_name, "llm_response");
    assert!(failure.hint.is_some() && failure.location.is_some());
    assert_eq!(failure.last_events.last().unwrap(), "0.020 s  llm_response It is Berlin.");
}

#[test]
fn a_run_that_only_calls_a_tool_is_no_reply() {
    one_turn(TEXT, "{event: response}", Act::at(10).writes("")).fails(Timeout, "");
    one_turn(TEXT, "{event: llm_response}", Act::at(10).writes("")).passes();
}

#[test]
fn a_pattern_sees_a_whole_stretch() {
    let reply = || {
        Act::at(1_500)
            .signal(BotStartedSpeaking)
            .sound("One.", 300)
            .silence(700)
            .sound("Two.", 300)
            .signal(BotStoppedSpeaking)
    };
    one_turn(AUDIO, r"{event: response, text_matches: ['^One\. Two\.$']}", reply()).passes();
    one_turn(AUDIO, r"{event: response, text_matches: ['^(?!.*Two)']}", reply())
        .fails(TextUnmatched, "One. Two.");
}

#[test]
fn a_no_is_final_only_when_the_reply_is_over() {
    let expect = "{event: response, eval: says Berlin}";
    let joke_then_answer = |gap| Act::at(1_500).says("A joke.", 500).wait(gap).says("Berlin.", 500);
    one_turn(AUDIO, expect, joke_then_answer(800)).passes();
    let played = one_turn(AUDIO, expect, joke_then_answer(5_000));
    assert_eq!(played.fails(JudgeNo, "A joke.").ended.as_millis(), 3_209);
}

#[test]
fn a_no_stays_open_while_a_tool_call_is() {
    let expect = "{event: response, eval: says sunny, allow_continue: false}";
    one_turn(TEXT, expect, written_weather(8_000)).passes();
    assert_eq!(
        one_turn(TEXT, expect, written_weather(30_000)).fails(JudgeNo, "One moment.").ended,
        ms(20_000)
    );
}

#[test]
fn a_filler_alone_never_comes_to_a_verdict() {
    one_turn(TEXT, "{event: response, eval: says sunny}", Act::at(10).writes("One moment."))
        .fails(JudgeContinue, "One moment.");
}

#[test]
fn the_judge_sees_the_call_so_far_with_the_reply_last() {
    let turns = "[{expect: [{event: response}]}, {user: Weather?, expect: [{event: response, eval: says sunny}]}]";
    let played =
        case(TEXT, turns, [written_weather(300)]).greeting(Act::at(5).writes("Hello.")).play();
    let question = &played.passes().outcome.turns[1].expectations[0].judgements[0].question;
    let expected = json!([
        {"role": "assistant", "content": "Hello."},
        {"role": "user", "content": "Weather?"},
        {"role": "tool_call", "name": "get_weather", "arguments": {"city": "Paris", "days": 2}, "cancelled": false},
        {"role": "assistant", "content": "One moment. It is sunny."},
    ]);
    assert_eq!(json!(question.conversation), expected);
}

#[test]
fn text_excludes_covers_the_answer_after_the_tool_call() {
    let expect = "{event: response, text_excludes: sunny}";
    let played = one_turn(TEXT, expect, written_weather(8_000));
    assert!(!played.fails(TextPresent, "It is sunny.").outcome.turns[0].expectations[0].passed);
    one_turn(AUDIO, expect, spoken_weather(3_000)).fails(TextPresent, "Sunny");
    one_turn(AUDIO, "{event: response, text_excludes: '72'}", spoken_weather(300))
        .fails(TextPresent, "seventy-two");
    one_turn(AUDIO, "{event: response, text_excludes: rain}", spoken_weather(300)).passes();
}

#[test]
fn text_excludes_does_not_pass_on_half_a_reply() {
    let reply = Act::at(10).writes("One moment.").calls("f", json!({})).wait(200).closes(crash());
    one_turn(TEXT, "{event: response, text_excludes: sunny}", reply)
        .fails(FailureKind::BotEnded, "crashed");
}

#[test]
fn calls_are_found_in_any_order_by_a_subset_of_their_arguments() {
    let reply = || {
        Act::at(10)
            .calls("b", json!({"n": 1}))
            .calls("a", json!({"n": 4.0, "x": 1}))
            .calls("b", json!({"n": 2}))
    };
    let expect =
        |calls: &str| format!("{{event: function_call, within_ms: 100, calls: [{calls}]}}");
    let played = one_turn(
        TEXT,
        &expect("{name: a, args: {n: 4}}, {name: b, args: {n: 2}}, {name: b}"),
        reply(),
    );
    assert_eq!(played.passes().matched(0, 0), "a, b, b");
    one_turn(TEXT, &expect("{name: a, args: {n: '4'}}"), reply())
        .fails(FunctionArgsMismatch, r#"a({"n":4.0,"x":1})"#);
    one_turn(TEXT, &expect("{name: a}, {name: a}"), reply())
        .fails(MissingFunctionCall, "no call to a");
}

#[test]
fn a_call_can_be_judged_and_its_end_checked() {
    one_turn(TEXT, "{event: function_call, eval: Paris}", written_weather(10)).passes();
    one_turn(TEXT, "{event: function_call, eval: Rome}", written_weather(10))
        .fails(JudgeNo, "Paris");
    let cancelled = "{event: function_call_stopped, name: get_weather, args: {cancelled: true}}";
    one_turn(TEXT, cancelled, written_weather(10))
        .fails(FunctionArgsMismatch, r#""cancelled":false"#);
}

#[test]
fn absent_passes_on_quiet_or_a_hang_up_and_never_on_a_crash() {
    let expect = "{event: function_call, absent: true, within_ms: 1000}";
    assert_eq!(
        one_turn(TEXT, expect, Act::at(1_002).calls("f", json!({}))).passes().ended,
        ms(1_000)
    );
    one_turn(TEXT, expect, Act::at(999).calls("f", json!({}))).fails(UnexpectedEvent, "f({})");
    one_turn(TEXT, expect, Act::at(500).closes(Closing::HungUp)).passes();
    one_turn(TEXT, expect, Act::at(500).closes(crash())).fails(FailureKind::BotEnded, "crashed");
}

#[test]
fn absent_does_not_pass_on_an_empty_span() {
    let expect = "{event: response}, {event: image, absent: true, within_ms: 100}";
    one_turn(TEXT, expect, Act::at(500).writes("Hi")).fails(NotExercised, "were over before");
}

#[test]
fn an_absent_response_goes_by_a_new_stretchs_onset() {
    let expect = "{event: response}, {event: response, absent: true, within_ms: 6000}";
    let long = || {
        Act::at(1_500)
            .signal(BotStartedSpeaking)
            .sound("One.", 300)
            .silence(700)
            .sound("Two.", 500)
            .signal(BotStoppedSpeaking)
    };
    one_turn(AUDIO, expect, long()).passes();
    one_turn(AUDIO, expect, long().wait(2_900).says("Again.", 3_000))
        .fails(UnexpectedEvent, "Again.");
    one_turn(AUDIO, expect, long().wait(3_100).says("Again.", 3_000)).passes();
}

#[test]
fn reports_of_speech_do_not_pass_on_silence() {
    let mute = || {
        let spoken = Act::at(1_500).signal(BotStartedSpeaking).silence(500);
        spoken.report(Report::text(TtsResponse, "Berlin.")).signal(BotStoppedSpeaking)
    };
    for expect in ["{event: tts_response, text_contains: Berlin}", "{event: bot_stopped_speaking}"]
    {
        one_turn(AUDIO, expect, mute()).fails(NoContent, "only silence");
        one_turn(AUDIO, expect, Act::at(1_500).says("Berlin.", 500)).passes();
    }
    let text_first =
        Act::at(1_500).report(Report::text(TtsResponse, "Berlin.")).wait(400).sound("Berlin.", 500);
    one_turn(AUDIO, "{event: tts_response}", text_first).passes();
}

#[test]
fn a_response_may_be_listed_below_the_bots_reports_on_it() {
    let expect = "{event: tts_response}, {event: bot_stopped_speaking}, {event: response, text_contains: Berlin}";
    one_turn(AUDIO, expect, Act::at(1_500).says("Berlin.", 500)).passes();
}

#[test]
fn a_timeout_names_what_the_bot_did_instead() {
    one_turn(AUDIO, "{event: response}", Act::at(1_500).signal(BotStartedSpeaking))
        .fails(Timeout, "started speaking, but sent no audible audio");
    one_turn(AUDIO, "{event: response}", Act::at(1_500).sound("", 900))
        .fails(Timeout, "no intelligible speech");
    let error =
        Act::at(10).report(Report::Error { text: "401 invalid API key".into(), fatal: false });
    one_turn(TEXT, "{event: response}", error).fails(Timeout, "401 invalid API key");
}

#[test]
fn a_crash_is_told_from_a_hang_up() {
    let played = one_turn(TEXT, "{event: response}", Act::at(40).closes(crash()));
    assert_eq!(
        played.fails(FailureKind::BotEnded, "crashed or lost its connection (code 1006)").ended,
        ms(40)
    );
    one_turn(TEXT, "{event: response}", Act::at(40).closes(Closing::HungUp))
        .fails(FailureKind::BotEnded, "hung up");
    one_turn(TEXT, "{event: bot_ended}", Act::at(40).closes(crash()))
        .fails(FailureKind::BotEnded, "no hang-up");
}

#[test]
fn a_hang_up_can_follow_a_spoken_reply_that_is_still_playing() {
    let reply = Act::at(1_500).sound("Goodbye.", 900).closes(Closing::HungUp);
    let turns =
        "[{user: Bye, expect: [{event: response, text_contains: goodbye}, {event: bot_ended}]}]";
    Case {
        conditions: Conditions {
            frame: ms(2_000),
            transcription: ms(3_000),
            ..Conditions::default()
        },
        ..case(AUDIO, turns, [reply])
    }
    .play()
    .passes();
}

#[test]
fn markers_are_checked_by_meaning_and_by_shape() {
    let marker = |raw: &str| {
        let (meaning, known) = (Some("short".into()), vec!["○".into(), "●".into()]);
        Act::at(10).report(Report::Marker(Marker {
            text: "○".into(),
            meaning,
            raw: raw.into(),
            known,
        }))
    };
    let shape = "{event: llm_marker, marker: incomplete, marker_first: true, markers: 1, text_after: false}";
    one_turn(TEXT, shape, marker(" ○ ")).passes();
    one_turn(TEXT, "{event: llm_marker, marker: complete}", marker("○"))
        .fails(MarkerMismatch, "is short, not complete");
    for (raw, fault) in
        [("○●", "holds 2 markers"), ("So ○", "does not begin"), ("○ So", "goes on after")]
    {
        one_turn(TEXT, shape, marker(raw)).fails(MarkerFormat, fault);
    }
    let goes_on = "{event: llm_marker, text_after: true}";
    one_turn(TEXT, goes_on, marker("○ So")).passes();
    one_turn(TEXT, goes_on, marker("○")).fails(MarkerFormat, "nothing after");
    one_turn(TEXT, goes_on, marker("So")).fails(MarkerFormat, "no marker");
}

#[test]
fn metrics_pass_over_placeholders_and_other_processors() {
    let report = |act: Act, processor: &str, value: f64| {
        act.event(
            Metrics,
            "",
            json!({"data": {"ttfb": [{"processor": processor, "value": value}]}}),
        )
    };
    let others = report(report(Act::at(10), "STT#1", 0.0), "LLM#1", 0.2);
    let expect = "{event: metrics, metric: ttfb, processor: STT}";
    one_turn(TEXT, expect, others.clone()).fails(Timeout, "'metrics'");
    let played = one_turn(TEXT, expect, report(others, "STT#1", 0.5));
    assert_eq!(played.passes().matched(0, 0), r#"{"ttfb":[{"processor":"STT#1","value":0.5}]}"#);
    assert_eq!(played.outcome.bot_metrics.len(), 3);
}

#[test]
fn the_first_event_decides_a_check_that_does_not_gather() {
    let nodes = || {
        Act::at(10).report(Report::text(FlowNode, "greet")).report(Report::text(FlowNode, "book"))
    };
    one_turn(TEXT, "{event: flow_node, text_contains: book}", nodes()).fails(TextMismatch, "greet");
    one_turn(TEXT, "{event: flow_node}, {event: flow_node, text_matches: ^book$}", nodes())
        .passes();
}

#[test]
fn a_hang_up_after_a_fatal_error_is_a_crash() {
    let dies = || {
        Act::at(10)
            .report(Report::Error { text: "401".into(), fatal: true })
            .closes(Closing::HungUp)
    };
    for expect in ["{event: bot_ended}", "{event: function_call, absent: true}"] {
        one_turn(TEXT, expect, dies()).fails(FailureKind::BotEnded, "a fatal error");
    }
}

#[test]
fn text_excludes_reads_a_run_that_never_finished_and_is_not_met_by_a_bot_that_is_down() {
    let expect = "{event: llm_response, text_excludes: sunny}";
    let begun = Act::at(10).writes("One moment.").signal(LlmStarted);
    let cut_off = begun.report(Report::LlmText("It is sunny".into())).closes(Closing::HungUp);
    one_turn(TEXT, expect, cut_off).fails(TextPresent, "It is sunny");
    let down = Act::at(10).report(Report::Error { text: "401".into(), fatal: false }).writes("");
    one_turn(TEXT, expect, down).fails(NoContent, "401");
    one_turn(TEXT, expect, Act::at(10).writes("")).passes();
}

#[test]
fn a_tool_that_asks_for_no_reply_is_not_waited_for_to_the_deadline() {
    let reply = Act::at(10).writes("Done.").calls("f", json!({})).wait(90).ends_call_to("f", false);
    let played = one_turn(TEXT, "{event: response, text_excludes: sunny}", reply);
    assert_eq!(played.passes().ended, ms(110 + 5_000 + 5_000));
}

#[test]
fn a_fillers_voice_does_not_vouch_for_a_silent_answer() {
    let answer = Act::at(1_500).says("One moment.", 600).wait(500).writes("Sunny.");
    let silent = answer.silence(500).report(Report::text(TtsResponse, "Sunny."));
    one_turn(AUDIO, "{event: tts_response, text_contains: Sunny}", silent)
        .fails(NoContent, "silence");
}

#[test]
fn a_phrase_is_found_across_segments_after_thousands_of_others() {
    let chatter = (0..3_000).fold(Act::at(10), |act, _| {
        act.signal(LlmStarted)
            .report(Report::LlmText("and so on ".repeat(20)))
            .report(Report::LlmStopped)
    });
    one_turn(
        TEXT,
        "{event: response, text_contains: is Berlin}",
        chatter.writes("It is").writes("Berlin."),
    )
    .passes();
}

#[test]
fn a_flood_of_replies_is_judged_a_hundred_times_and_then_whole() {
    let flood = (0..1_000).fold(Act::at(10), |act, _| act.writes("No."));
    let expect = "{event: response, eval: says Berlin}";
    let played = one_turn(TEXT, expect, flood.clone());
    assert_eq!(played.fails(JudgeNo, "No. No.").timeline.verdicts.len(), 101);
    one_turn(TEXT, expect, flood.writes("Berlin.")).passes();
}
