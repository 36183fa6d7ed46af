//! The script that a simulated call is frozen as.

use serde_json::{Value, json};

use super::*;
use crate::freeze::freeze;
use crate::scenario::Input;
use crate::timeline::Words;

/// The frozen file's data, the scenario that it loads as, and the metrics that are left out.
fn frozen(case: &Case) -> (Value, Scenario, Vec<String>) {
    let held = case.hold();
    let (scenario, conversation) = (&case.scenario, held.timeline.conversation(Words::Written));
    let frozen = freeze(
        scenario,
        &held.timeline,
        &conversation,
        &held.simulated.assessment,
        held.simulated.ended_by,
        &|_| None,
    );
    let loaded = load(&serde_saphyr::to_string(&frozen.file).unwrap());
    (frozen.file, loaded, frozen.left_out)
}

#[test]
fn each_check_goes_on_the_turn_that_met_or_missed_it() {
    let keys = "metrics:
  - {name: polite, criterion: says please, min_score: 1}
  - {measure: function_calls, calls: [{name: find, args: {near: null}}]}
  - {measure: words, max_value: 9}";
    let unlisted = Act::at(100).calls("wipe", json!({})).ends_call_to("wipe", false);
    let turns = [
        ("Which city?", writes("It has many names, please.")),
        ("Goodbye.#", unlisted.writes("Go away.")),
    ];
    let (file, _, left_out) = frozen(&Case { greeting: writes("please"), ..case(keys, turns) });
    let reply = |eval| json!({"event": "response", "check_from": "turn_start", "eval": eval});
    let find =
        json!({"event": "function_call", "calls": [{"name": "find", "args": {"near": null}}]});
    let no_call = json!({"event": "function_call", "absent": true});
    assert_eq!(
        file["turns"],
        json!([
            {"expect": [{"event": "response"}]},
            {"user": "Which city?", "expect": [find, reply("names Berlin")]},
            {"user": "Goodbye.", "expect": [{"event": "response", "eval": "says please"}, no_call]},
        ])
    );
    assert_eq!(left_out, ["words"]);
}

#[test]
fn calls_of_one_function_are_told_apart_by_their_arguments() {
    let keys = "metrics:
  - {measure: function_calls, calls: [{name: add, args: {item: tea}}, {name: add, args: {item: cake}}]}";
    let adds = |item| {
        Act::at(100)
            .calls("add", json!({"item": item}))
            .ends_call_to("add", false)
            .writes("Berlin.")
    };
    let turns = [("Tea.", adds("tea")), ("Cake.", adds("cake")), ("Tea again.#", adds("tea"))];
    let (file, _, left_out) = frozen(&case(keys, turns));
    let turns = file["turns"].as_array().unwrap().iter().filter(|turn| turn["user"].is_string());
    let first = Vec::from_iter(turns.map(|turn| &turn["expect"][0]));
    assert_eq!([0, 1].map(|turn| &first[turn]["calls"][0]["args"]["item"]), ["tea", "cake"]);
    let forbidden = &file["turns"][3]["expect"].as_array().unwrap().last().unwrap()["absent"];
    assert!(forbidden == true && left_out.is_empty(), "{file}");
}

#[test]
fn the_callers_words_and_the_settings_read_back_as_they_were() {
    const LINES: [&str; 5] = ["no", "012", "a: b # c \\ \"d\"", "- *x !include y", "null"];
    let keys = "max_turns: 5
user: {modality: audio, speech: {service: kokoro, voice: af_heart, speed: 1.1, sample_rate: 8000}}
judge: {modality: audio, transcription: {language: de}, eval: {model: big}}
line: {preset: phone, noise: {kind: pink, snr_db: 15}, seed: 3}
metrics: [{measure: voice_to_voice_ms, max_value: 900}]";
    let case = case(keys, LINES.map(|line| (line, Act::at(1_500).says("Hm.", 500))));
    let (_, loaded, _) = frozen(&case);
    let Plot::Script(script) = &loaded.plot else { panic!("not a script") };
    let said = script.turns.iter().filter_map(|turn| turn.input.as_ref().map(Input::text));
    assert_eq!(Vec::from_iter(said), LINES);
    assert_eq!((&loaded.user, &loaded.judge), (&case.scenario.user, &case.scenario.judge));
    assert_eq!(loaded.line, case.scenario.line);
    assert_eq!(loaded.budgets[0].limit, ms(900));
}

#[test]
fn the_script_waits_for_each_tool_and_checks_a_repeated_reply_the_first_time() {
    let tool = writes("One moment.").calls("find", json!({})).ends_call_to("find", false);
    let wrong = || writes("It names Paris.");
    let turns = [("Hi.", tool.writes("Yes?")), ("Which?", wrong()), ("Berlin?#", wrong())];
    let turns = frozen(&case("", turns)).0["turns"].take();
    let stopped = json!({"event": "function_call_stopped", "calls": ["find"]});
    assert_eq!(turns[1]["expect"], json!([stopped, {"event": "response"}]));
    assert_eq!(turns[2]["expect"], json!([{"event": "response", "eval": "names Berlin"}]));
    assert_eq!(turns[3]["expect"], json!([{"event": "response"}]));
}

#[test]
fn the_turn_on_which_the_bot_fell_silent_expects_a_reply() {
    let turns = [("Which city?", writes("It names Berlin.")), ("And then?", Act::default())];
    let (file, ..) = frozen(&case("max_turns: 5", turns));
    let last = file["turns"].as_array().unwrap().last().unwrap();
    assert_eq!(*last, json!({"user": "And then?", "expect": [{"event": "response"}]}));
}
