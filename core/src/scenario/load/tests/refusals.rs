//! What is refused, and how it is explained.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::super::limits::{MAX_FILE_BYTES, MAX_PROBLEMS};
use super::super::load_paths_unchecked;
use super::*;

#[test]
fn faulty_expectations() {
    for (expectation, words) in [
        ("event: response, text_contain: Madrid", "did you mean `text_contains`?"),
        ("event: response, within: 1", "did you mean `within_ms`?"),
        ("event: response, Eval: kind", "did you mean `eval`?"),
        ("event: reponse", "did you mean `response`?"),
        ("event: function_cal, absent: true", "did you mean `function_call`?"),
        ("evnt: response", "did you mean `event`?"),
        ("text_contains: a", "has no `event`"),
        ("event: response, text_contains: a, text_contains: b", "`text_contains` is given twice"),
        ("event: function_call, args: {a: 1, a: 2}", "`a` is given twice"),
        ("event: response, text_contains: ' '", "`text_contains` is empty"),
        ("event: response, text_excludes: null", "`text_excludes` has no value"),
        ("event: response, text_contains: [a, [b]]", "must be text, not a list"),
        ("event: response, text_contains: []", "is an empty list"),
        ("event: response, text_excludes: [a, '']", "an item of `text_excludes` is empty"),
        ("event: function_call, absent: true, eval: kind", "with `absent: true`"),
        ("event: function_call, absent: true, calls: [a], name: b", "beside `calls`"),
        ("event: function_call_stopped, absent: true, name: a", "with `absent: true`"),
        ("event: response, text_matches: '(a'", "not a valid pattern"),
        ("event: response, text_matches: []", "is an empty list"),
        ("event: response, within_ms: 5s", "must be a whole number"),
        ("event: response, within_ms: 5.000", "must be a whole number"),
        ("event: response, within_ms: 0, absent: true", "from 1 to"),
        ("event: response, absent: maybe", "must be true or false"),
        ("event: response, calls: [book]", "`calls` checks nothing on `response`"),
        ("event: response, marker: short", "it applies to: llm_marker"),
        ("event: response, metric: ttfb", "it applies to: metrics"),
        ("event: response, allow_continue: false", "without `eval`"),
        ("event: response, absent: true, text_contains: a", "with `absent: true`"),
        ("event: response, absent: true, check_from: previous", "with `absent: true`"),
        ("event: function_call, text_excludes: a", "checks nothing on `function_call`"),
        ("event: function_call, calls: [a], name: b", "beside `calls`"),
        ("event: function_call, calls: [{name: a, arg: {}}]", "did you mean `args`?"),
        ("event: function_call_stopped, eval: kind", "checks nothing on"),
        ("event: llm_marker, marker: shrt", "did you mean `short`?"),
        ("event: tts_response", "needs the bot to speak"),
        ("event: vad_user_stopped_speaking", "needs the caller to speak"),
    ] {
        assert_refused(load(&with_expectation(expectation)), &[words, "a.yaml:3:", expectation]);
    }
}

#[test]
fn faulty_turns() {
    for (turn, words) in [
        ("{user: Hi, expects: []}", "did you mean `expect`?"),
        ("{user: Hi, text_contains: a}", "indent it under `expect:`"),
        ("{user: Hi, expect: {event: response}}", "must be a list"),
        ("{user: Hi, dtmf: 1}", "cannot share a turn"),
        ("dtmf: 1 2", "is not on a keypad"),
        ("dtmf: #1", "starts with `#`"),
        ("dtmf: *1", "quote text that starts with `*`"),
        ("{user: Hi, image: cat.jpg}", "there is no image file"),
        ("{user: Hi, send_after: {event: llm_startd}}", "did you mean `llm_started`?"),
        ("{user: Hi, send_after: {delay_ms: 0}}", "waits for nothing"),
        ("{user: Hi, send_after: {event: tts_response}}", "needs the bot to speak"),
        ("{send_after: {delay_ms: 5}}", "sends nothing"),
        ("{user: [Well, pause_ms: 5, no]}", "a pause needs the caller to speak"),
        ("{user: Hi, budgets: {voice_to_voice_ms: 900}}", "under both `user:` and `judge:`"),
        ("{user: Hi, budgets: {voice_to_voice: 900}}", "did you mean `voice_to_voice_ms`?"),
        ("user: !inclde b.yaml", "write `!include FILE`"),
        ("user: Note: this", "not valid YAML"),
    ] {
        assert_refused(load(&with_turn(turn)), &[words, "a.yaml:3:", turn]);
    }
}

#[test]
fn faulty_spoken_turns() {
    for (turn, words) in [
        ("user: ''", "no words"),
        ("user: '...'", "no words"),
        ("user: 👍", "no words"),
        ("user: [pause_ms: 5]", "pauses but no words"),
        ("user: [a, pause_ms: 40000, b, pause_ms: 40000]", "80000 ms in all"),
        ("{user: Hi, audio: gone.wav}", "there is no audio file"),
        ("{user: Hi, audio: a.yaml}", "cannot play this recording"),
        ("{user: [Hi], audio: a.yaml}", "cannot be a list"),
        ("{audio: a.yaml}", "needs `user`"),
        (&format!("user: {}", "word ".repeat(2_001)), "longer than 10000 characters"),
        (&format!("dtmf: {}", "1".repeat(257)), "more than 256 keys"),
    ] {
        assert_refused(load(&(with_turn(turn) + AUDIO)), &[words, "a.yaml:3:"]);
    }
}

#[test]
fn faulty_files() {
    let script = with_turn("user: Hi");
    for (yaml, words) in [
        ("# Nothing.", "the file is empty"),
        ("- a", "must be a mapping"),
        ("```yaml\nname: a\n```", "remove the ``` lines"),
        ("name:\u{a0}a\nturns: []", "no-break spaces"),
        ("turns: [{user: Hi}]", "has no `name`"),
        ("name: a", "nothing here to run"),
        ("name: a\nscenarios: []", "empty list"),
        ("name: a\nturns: []", "empty list"),
        ("name: a\nsuccess: s", "a rubric is not run"),
        ("name: a\nturns: &t [*t]", "its own anchor"),
        ("suite: []", "voxcheck suite"),
        (
            &format!("{script}scenarios: [{{name: b}}, {{name: b}}]"),
            "two scenarios are named `a/b`",
        ),
        (&format!("{script}spare: &spare 1"), "use its anchor"),
        (&format!("{script}context: [&c {{a: 1}}]\nspare: *c"), "unknown key `spare`"),
        (&format!("{script}success: s"), "no effect in a scripted scenario"),
        (&format!("{script}runs: 3\nscenarios: [{{name: b}}]"), "no effect on any scenario"),
        (&format!("{script}scenarios: [{{name: b, persona: p}}]"), "not both"),
        (&format!("{script}stop_on_failure:"), "has no value"),
        (&format!("{script}user: {{modality: voice}}"), "use one of: text, audio"),
        (&format!("{script}judge: {{eval: {{service: ollamma}}}}"), "did you mean `ollama`?"),
        (
            &format!("{script}judge: {{eval: {{factory: a.b, allow_contine: no}}}}"),
            "`allow_continue`?",
        ),
        (&format!("{script}---\n{script}"), "a second YAML document"),
    ] {
        assert_refused(load(yaml), &[words, "a.yaml"]);
    }
}

#[test]
fn faulty_simulations() {
    assert_refused(load("name: a\npersona: p\nsuccess: s"), &["has no `goal`"]);
    let rubric = "name: a\nsuccess: s\nmetrics: [{measure: turns, max_value: 1}]";
    assert_refused(load(rubric), &["a rubric is not run"]);
    for (metrics, words) in [
        ("{name: a}", "no `criterion` or `measure`"),
        ("{criterion: c}", "has no `name`"),
        ("{name: a, criterion: c, min_score: 80}", "from 0 to 1"),
        ("{name: a, criterion: c, max_value: 1}", "no effect on a judged metric"),
        ("{name: a, criterion: c}, {name: a, criterion: d}", "two metrics are named `a`"),
        ("{measure: word, max_value: 1}", "did you mean `words`?"),
        ("{measure: words}", "no `min_value` or `max_value`"),
        ("{measure: words, max_value: 1, min_score: 1}", "no effect on `measure: words`"),
        ("{measure: words, min_value: 2, max_value: 1}", "is above `max_value`"),
        ("{measure: function_calls}", "has no `calls`"),
        ("{measure: function_calls, calls: [{args: {}}]}", "has no `name`"),
        ("{measure: stall_ms, max_value: 0}", "needs the bot to speak"),
    ] {
        let yaml = format!("name: a\npersona: p\ngoal: g\nsuccess: s\nmetrics: [{metrics}]");
        assert_refused(load(&yaml), &[words, "a.yaml:5:"]);
    }
    let waits = "name: a\npersona: p\ngoal: g\nsuccess: s\nmetrics: [{measure: barge_in_stop_ms, max_value: 1}]";
    assert_refused(load(&format!("{AUDIO}{waits}")), &["never interrupts"]);
}

#[test]
fn a_simulation_takes_no_bound_on_a_barge_in() {
    let budgets = "budgets: {barge_in_stop_ms: 1, stall_ms: 1}";
    let simulation = "name: s, persona: p, goal: g, success: s";
    let script = "name: t, turns: [{user: Hi, send_after: {delay_ms: 1}}]";
    for yaml in [
        format!("{budgets}\npersona: p\ngoal: g\nsuccess: s"),
        format!("scenarios: [{{{simulation}, {budgets}}}, {{{script}, {budgets}}}]"),
        format!("{budgets}\nscenarios: [{{{simulation}}}]"),
    ] {
        assert_refused(
            load(&format!("name: a\n{AUDIO}{yaml}")),
            &["never interrupts", "a.yaml:4:"],
        );
    }
    let shared =
        valid(&format!("name: a\n{AUDIO}{budgets}\nscenarios: [{{{simulation}}}, {{{script}}}]"));
    assert_eq!(Vec::from_iter(shared.iter().map(|scenario| scenario.budgets.len())), [1, 2]);
}

#[test]
fn a_script_with_no_check_loads_only_to_be_timed() {
    let yaml = "name: a\nturns: [{user: Hi}, {user: Bye, expect: []}]\n";
    let folder = Folder::with(&[("a.yaml", yaml)]);
    assert_refused(folder.load("a.yaml"), &["`a` checks nothing", "a.yaml:1:"]);
    assert!(load_paths_unchecked(&[folder.path("a.yaml")], WireKind::Eval).is_ok());
    valid(&format!("{yaml}{AUDIO}budgets: {{voice_to_voice_ms: 900}}"));
}

#[test]
fn faulty_manifests() {
    let folder = Folder::with(&[
        ("scenarios/greeting.yaml", &with_turn("user: Hi")),
        ("scenarios/broken.yaml", &with_turn("usr: Hi")),
        ("scenarios/rubric.yaml", "name: a\nsuccess: s"),
    ]);
    let entry = "bot: b.py, scenarios: [greeting]";
    for (yaml, words) in [
        (format!("suite: [{{{entry}}}]\nconcurency: 2"), "did you mean `concurrency`?"),
        (format!("suite: [{{{entry}}}]\nrepeat: 0"), "from 1 to"),
        (format!("suite: [{{{entry}}}]\nspawn: run {{bots}}"), "unknown placeholder"),
        (format!("suite: [{{{entry}}}]\nspawn: run 'it"), "unclosed quote"),
        (format!("suite: [{{{entry}}}, {{{entry}}}]"), "`b.py` already runs"),
        (format!("suite: [{{{entry}, runner_body: gone.json}}]"), "there is no runner body"),
        (format!("suite: [{{{entry}, runner_body: {{}}}}]"), "exactly one of"),
        ("suite: [{bot: b.py}]".into(), "has no `scenarios`"),
        ("suite: [{bot: b.py, scenarios: [greting]}]".into(), "the file `greeting.yaml`"),
        (
            "suite: [{bot: a.py, scenarios: [broken]}, {bot: b.py, scenarios: [broken]}]".into(),
            "broken.yaml:3:",
        ),
        ("suite: [{bot: b.py, scenarios: [rubric]}]".into(), "nothing to run"),
        ("suite: []".into(), "empty list"),
        (String::new(), "the file is empty"),
    ] {
        folder.write("m.yaml", yaml);
        assert_refused(folder.manifest("m.yaml"), &[words]);
    }
}

#[test]
fn a_fault_in_an_include_is_shown_once_in_its_own_file() {
    let yaml = "name: a\nturns: !include t.yaml\nscenarios: [{name: b}, {name: c}]";
    let folder = Folder::with(&[("a.yaml", yaml), ("t.yaml", "- user: Hi\n- dtmf: x")]);
    assert_refused(folder.load("a.yaml"), &["t.yaml:2:9", "- dtmf: x"]);
    folder.write("t.yaml", "- !include ./a.yaml");
    assert_refused(folder.load("a.yaml"), &["t.yaml:1:", "leads back"]);
}

#[test]
fn a_missing_include_brings_no_further_errors() {
    let yaml = with_expectation("event: tts_response") + "judge: !include gone.yaml";
    assert_refused(load(&yaml), &["a.yaml:5:", "cannot include `gone.yaml`"]);
}

#[test]
fn files_past_a_limit() {
    let doubled = |level: usize| format!("l{}: &l{0} [*l{level}, *l{level}]\n", level + 1);
    let aliases = format!("l0: &l0 a\n{}", (0..60).map(doubled).collect::<String>());
    let wrapped = |level: usize| format!("l{}: &l{0} [*l{level}]\n", level + 1);
    let chain = format!("l0: &l0 a\n{}", (0..100).map(wrapped).collect::<String>());
    let entries: String = (0..100).map(|number| format!("- name: s{number}\n")).collect();
    let context = "a".repeat(1 << 20);
    for (yaml, words) in [
        ("#".repeat(MAX_FILE_BYTES as usize + 1), "larger than the limit"),
        (aliases, "expands to more than 32 MiB"),
        (chain, "nest more than 64 deep"),
        (format!("a: {}{}", "[".repeat(100), "]".repeat(100)), "nest more than 64 deep"),
        (format!("name: a\nturns: [{}]", "{},".repeat(10_001)), "more than 10000 items"),
        (
            format!("{}context: [a: {context}]\nscenarios:\n{entries}", with_turn("user: Hi")),
            "pass 32 MiB",
        ),
    ] {
        assert_refused(load(&yaml), &[words]);
    }
}

#[test]
fn includes_past_a_limit() {
    let folder = Folder::with(&[("a.yaml", "name: a\nturns: [{}]\ncontext: [!include 0.yaml]")]);
    for (width, levels, words) in [(1, 20, "nest more than 16 deep"), (10, 10, "expands to more")] {
        for level in 0..levels {
            let next = format!("!include {}.yaml, ", level + 1).repeat(width);
            folder.write(&format!("{level}.yaml"), format!("a: [{next}]"));
        }
        folder.write(&format!("{levels}.yaml"), "a: 1");
        assert_refused(folder.load("a.yaml"), &[words]);
    }
}

#[test]
fn a_flood_of_problems_is_cut_short() {
    let error = load(&format!("name: a\nturns: [{}]", "{usr: a},".repeat(1_000))).unwrap_err();
    assert_eq!(error.problems().len(), MAX_PROBLEMS);
    assert!(error.to_string().starts_with("the first 200 problems"));
}

#[test]
fn no_control_character_reaches_a_message() {
    for turn in
        [r#""\e[2J\u202e": a"#, "usr: a # \u{1b}[2J\u{202e}\u{9b}", r#"{user: a, image: "\e[2J"}"#]
    {
        let shown = load(&with_turn(turn)).unwrap_err().to_string();
        assert!(!shown.contains(['\u{1b}', '\u{202e}', '\u{9b}']), "{shown:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_file_loads_or_is_explained(
        edits in prop::collection::vec((0..2_500usize, 0..30usize, r#"[-:#&*!|>'"{}\[\],?<%é界\t\n a1]{0,4}"#), 1..4),
    ) {
        let folder = Folder::of_every_key();
        let mut yaml = fs::read_to_string(folder.path("every_key.yaml")).unwrap();
        for (at, length, text) in edits {
            yaml.replace_range(yaml.floor_char_boundary(at)..yaml.floor_char_boundary(at + length), &text);
        }
        folder.write("every_key.yaml", yaml);
        match folder.load("every_key.yaml") {
            Ok(scenarios) => prop_assert!(scenarios.iter().all(|scenario| scenario.unservable().is_none())),
            Err(error) => prop_assert!(error.to_string().contains("every_key.yaml")),
        }
    }
}
