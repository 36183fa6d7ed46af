//! What valid files mean.

use std::time::Duration;

use serde_json::json;

use super::*;
use crate::scenario::{
    Budget, EventKind, Expectation, Input, Measure, Part, Phrases, Quantity, Rubric, RunnerBody,
    Scoring,
};

#[test]
fn each_value_of_a_script_lands_in_its_field() {
    let folder = Folder::of_every_key();
    let script = &folder.load("every_key.yaml").unwrap()[0];
    assert_eq!(script.name, "all/script");
    assert_eq!(
        json!(script.user.speech),
        json!({
            "engine": {"service": "piper", "model": "es_ES-davefx-medium", "factory": "my.voice"},
            "speaker": "2", "language": "es", "speed": 1.25, "sample_rate": 8000,
        })
    );
    assert_eq!(
        json!(script.judge),
        json!({
            "modality": "audio",
            "transcription": {
                "engine": {"service": "whisper", "model": "base", "factory": "my.ears"},
                "language": "de",
                "vocabulary": ["Okafor"],
            },
            "engine": {"service": "ollama", "model": "big", "factory": "my.judge"},
        })
    );
    let [first, second, third] = turns(script) else { panic!("not three turns") };
    let (start, end) = (Part::Text("Last week I went to".into()), Part::Text("Spain.".into()));
    assert_eq!(
        first.input,
        Some(Input::Words(vec![start, Part::Pause(Duration::from_secs(2)), end]))
    );
    assert_eq!(first.image, Some(folder.path("cat.jpg")));
    let reply = Expectation {
        within: Some(Duration::from_secs(5)),
        text_contains: Some("Spain".into()),
        text_excludes: Phrases::new(["France", "Italy"]),
        text_matches: vec![r"^\w".into(), "(?<!not )nice".into()],
        eval: Some("asks about the trip".into()),
        location: first.expect[0].location.clone(),
        ..Expectation::new(EventKind::Response)
    };
    assert_eq!(first.expect[0], reply);
    assert_eq!(
        json!(first.expect[1].calls),
        json!([{"name": "greet", "args": {}}, {"name": "book", "args": {"size": 4}}])
    );
    assert!(!first.expect[1].allow_continue, "the judge's default applies");
    assert_eq!(
        json!(first.expect[2].calls),
        json!([{"name": "book", "args": {"cancelled": true}}])
    );
    let marker = &first.expect[3];
    assert_eq!(
        (marker.marker_first, marker.markers, marker.text_after),
        (Some(true), Some(1), Some(false))
    );
    assert_eq!(
        second.input,
        Some(Input::Recording { path: folder.path("wait.wav"), text: "Wait.".into() })
    );
    let Budget { measure, limit, .. } = second.budgets[0];
    assert_eq!((measure, limit), (Measure::BargeInStop, Duration::from_millis(400)));
    assert_eq!(third.input, Some(Input::Dtmf("12#".into())));
}

#[test]
fn a_simulation_runs_and_judges_but_a_rubric_only_judges() {
    let folder = Folder::of_every_key();
    let scenarios = folder.load("every_key.yaml").unwrap();
    let [_, Scenario { plot: Plot::Simulation(simulation), .. }] = &scenarios[..] else { panic!() };
    assert_eq!((simulation.max_turns, simulation.runs), (6, 3));
    assert_eq!(
        (simulation.max_duration.as_millis(), simulation.max_silence.as_millis()),
        (90_000, 7_500)
    );
    let quantity = Quantity::Timing(Measure::VoiceToVoice);
    assert_eq!(simulation.metrics[2].name, "voice_to_voice_ms");
    assert_eq!(
        simulation.metrics[2].scoring,
        Scoring::Measured { quantity, min: None, max: Some(1500.0) }
    );

    let rubrics = Rubric::load(folder.path("every_key.yaml")).unwrap();
    let rubrics: Vec<_> =
        rubrics.iter().map(|rubric| (&*rubric.name, rubric.metrics.len())).collect();
    assert_eq!(rubrics, [("all/rubric", 0), ("all/simulation", simulation.metrics.len())]);
}

#[test]
fn a_rubric_inherits_its_files_metrics() {
    let yaml = "name: a\nsuccess: s\nmetrics: [{name: kind, criterion: c}, {measure: turns, max_value: 3}]\n\
                scenarios: [{name: live, persona: p, goal: g}, {name: saved}]";
    let rubrics = Rubric::load(Folder::with(&[("a.yaml", yaml)]).path("a.yaml")).unwrap();
    assert_eq!(
        (&*rubrics[0].name, &*rubrics[0].metrics[0].name, rubrics[0].metrics.len()),
        ("a/saved", "kind", 2)
    );
}

#[test]
fn a_manifest_finds_its_paths_from_its_own_folder() {
    let folder = Folder::of_every_key();
    let manifest = folder.manifest("manifest.yaml").unwrap();
    assert_eq!(
        (manifest.concurrency, manifest.repeat, manifest.base_port),
        (2, Some(3), Some(9000))
    );
    assert_eq!(manifest.runs_dir, Some(folder.path("runs")));
    let [first, second, phone] = &manifest.entries[..] else { panic!("not three entries") };
    assert_eq!((first.label(), second.label()), ("bot.py", "small"));
    assert_eq!(first.bot_path, folder.path("bots/bot.py"));
    assert_eq!(first.runner_body, Some(RunnerBody::Path(folder.path("body.yaml"))));
    let data = json!({"model": "small", "tools": false}).as_object().cloned();
    assert_eq!(second.runner_body, data.map(RunnerBody::Data));
    assert_eq!((&first.files[0].0, first.files[0].1.len()), (&folder.path("every_key.yaml"), 2));
    assert_eq!(first.files, second.files);
    assert_eq!([first, phone].map(|it| it.files[0].1[0].wire), [WireKind::Eval, WireKind::Twilio]);
}

#[test]
fn folders_from_the_command_line_replace_a_manifests() {
    let manifest =
        "scenarios_dir: gone\nsuite: [{bot: b.py, scenarios: [sub/a], runner_body: m.yaml}]";
    let folder =
        Folder::with(&[("m.yaml", manifest), ("other/sub/a.yaml", &with_turn("user: Hi"))]);
    let folders = ManifestFolders {
        bots_dir: Some(folder.path("bots")),
        scenarios_dir: Some(folder.path("other")),
    };
    let manifest = Manifest::load_with(&folder.path("m.yaml"), &folders, WireKind::Eval).unwrap();
    assert_eq!(manifest.entries[0].bot_path, folder.path("bots/b.py"));
    assert_eq!(
        (manifest.entries[0].usual_spawn, manifest.concurrency, manifest.repeat),
        ("{python} {bot} --port {port}", 4, None)
    );
}

#[test]
fn text_is_as_typed() {
    for typed in ["72", "012", "no", "1.50", "0x10", "1e3", "19:00", "2024-01-05", "true"] {
        let turn =
            format!("{{user: {typed}, expect: [{{event: response, text_contains: {typed}}}]}}");
        let turn = &turns(&valid(&with_turn(&turn))[0])[0].clone();
        assert_eq!(turn.input.as_ref().unwrap().text(), typed);
        assert_eq!(turn.expect[0].text_contains, Some(typed.into()));
    }
    for keys in ["012", "123#", "0"] {
        let scenario = &valid(&with_turn(&format!("dtmf: {keys}")))[0];
        assert_eq!(turns(scenario)[0].input, Some(Input::Dtmf(keys.into())));
    }
}

#[test]
fn data_keeps_the_types_that_pipecat_gives_it() {
    let typed = "[4, -4, 1_000, 012, 0x10, 1.5, .5, 1e3, 1.0e+3, yes, Off, y, '4', !!str 4, ~, 19:00, 2024-01-05]";
    let read = json!([
        4,
        -4,
        1000,
        "012",
        "0x10",
        1.5,
        0.5,
        "1e3",
        1000.0,
        true,
        false,
        "y",
        "4",
        "4",
        null,
        "19:00",
        "2024-01-05"
    ]);
    let scenario =
        &valid(&with_expectation(&format!("event: function_call, args: {{a: {typed}}}")))[0];
    assert_eq!(turns(scenario)[0].expect[0].calls[0].args["a"], read);
}

#[test]
fn a_scenario_replaces_a_default_whole() {
    let scenarios = valid(
        "name: file\ncontext: [{role: system}]\nturns: [{expect: [event: response]}]\n\
         judge: {modality: audio, eval: {model: big}}\nscenarios:\n\
         - {name: same}\n- {name: other, judge: {modality: text, eval: {explainer: false}}, context: null}",
    );
    let [same, other] = &scenarios[..] else { panic!("not two scenarios") };
    assert_eq!((&*same.name, &*other.name), ("file/same", "file/other"));
    assert_eq!((same.context.len(), other.context.len()), (1, 0));
    assert_eq!(same.judge.engine.model.as_deref(), Some("big"));
    assert_eq!((other.judge.modality.name(), &other.judge.engine.model), ("text", &None));
    assert_eq!(valid(&with_turn("user: Hi"))[0].name, "a", "the older form has the file's name");
}

#[test]
fn a_block_with_no_modality_adjusts_the_files() {
    let scenarios = valid(
        "name: a\nturns: [{expect: [event: response]}]\n\
         user: {modality: audio, speech: {voice: calm}}\n\
         judge: {modality: audio, transcription: {language: de}, eval: {model: big}}\nscenarios:\n\
         - {name: b, user: {speech: {speed: 2}}, judge: {eval: {model: small}}}\n\
         - {name: c, user: {modality: null}, judge: {transcription: {language: fr}}}\n\
         - {name: d, user: null, judge: null}",
    );
    let read = scenarios.iter().map(|Scenario { user, judge, .. }| {
        assert_eq!([user.modality.name(), judge.modality.name()], ["audio"; 2]);
        [&user.speech.engine.model, &judge.transcription.language, &judge.engine.model]
    });
    let expected = json!([[null, "de", "small"], ["calm", "fr", "big"], [null, null, null]]);
    assert_eq!(json!(Vec::from_iter(read)), expected);
}

#[test]
fn a_simulations_runs_take_its_voices_in_turn() {
    let voices_by_seed = |voice: &str| {
        let yaml = format!(
            "name: a\npersona: p\ngoal: g\nsuccess: s\n\
             user: {{modality: audio, speech: {{voice: {voice}}}}}"
        );
        let speech = &valid(&yaml)[0].user.speech;
        [0, 1, 2, 3, u32::MAX].map(|seed| speech.for_seed(seed).engine.model.unwrap())
    };
    assert_eq!(voices_by_seed("[a, b, c]"), ["a", "b", "c", "a", "a"]);
    assert_eq!(voices_by_seed("[b]"), ["b"; 5]);
    assert_eq!(voices_by_seed("b"), ["b"; 5]);
}

#[test]
fn an_absent_call_may_name_its_tool_and_where_the_ban_begins() {
    let read = |keys: &str| {
        let yaml = with_expectation(&format!("event: function_call, absent: true, {keys}"));
        let Expectation { calls, forbids_from, .. } = turns(&valid(&yaml)[0])[0].expect[0].clone();
        json!([calls, forbids_from])
    };
    assert_eq!(read("name: pay"), json!([[{"name": "pay", "args": {}}], "turn_start"]));
    assert_eq!(read("args: {sum: 5}"), json!([[{"name": null, "args": {"sum": 5}}], "turn_start"]));
    assert_eq!(read("calls: [a, b]")[0][1]["name"], "b");
    assert_eq!(read("check_from: previous"), json!([[], "previous"]));
}

#[test]
fn one_phrase_is_saved_bare_and_an_older_expectation_still_opens() {
    let expectation = Expectation {
        text_contains: Some("a".into()),
        text_excludes: Phrases::new(["b", "c"]),
        ..Expectation::new(EventKind::Response)
    };
    let mut saved = json!(expectation);
    assert_eq!(json!([saved["text_contains"], saved["text_excludes"]]), json!(["a", ["b", "c"]]));
    saved.as_object_mut().unwrap().remove("forbids_from");
    assert_eq!(serde_json::from_value::<Expectation>(saved).unwrap(), expectation);
    assert!(serde_json::from_value::<Phrases>(json!([])).is_err());
}

#[test]
fn a_written_key_beats_a_merged_one_and_an_earlier_merge_a_later() {
    let scenario = &valid(
        "name: a\nshared:\n  - &fast {within_ms: 1, event: image}\n  - &slow {within_ms: 2, eval: kind}\n\
         turns: [{expect: [{event: response, <<: [*fast, *slow]}]}]",
    )[0];
    let Expectation { event, within, eval, .. } = &turns(scenario)[0].expect[0];
    assert_eq!(
        (*event, *within, eval.as_deref()),
        (EventKind::Response, Some(Duration::from_millis(1)), Some("kind"))
    );
}

#[test]
fn an_include_and_a_model_are_found_from_the_file_that_names_them() {
    let folder = Folder::with(&[
        (
            "deep/er/a.yaml",
            "name: a\njudge: !include ../../shared/judge.yaml\nturns: !include t.yaml",
        ),
        (
            "deep/er/t.yaml",
            "# A comment.\n- expect:\n    - event: response # Why.\n      eval: kind\n\n- user: Hi",
        ),
        ("shared/judge.yaml", "eval: !include eval.yaml\ntranscription: {model: org/name}"),
        ("shared/eval.yaml", "model: own.gguf"),
    ]);
    let scenario = &folder.load("deep/er/a.yaml").unwrap()[0];
    assert_eq!(scenario.judge.engine.model.as_deref(), folder.path("shared/own.gguf").to_str());
    assert_eq!(scenario.judge.transcription.engine.model.as_deref(), Some("org/name"));
    let location = turns(scenario)[0].expect[0].location.as_ref().unwrap();
    assert_eq!((&location.file, location.line), (&folder.path("deep/er/t.yaml"), 3));
    assert_eq!(location.source, "    - event: response # Why.\n      eval: kind");
}

#[test]
fn a_file_means_the_same_however_it_was_saved() {
    let clean = "name: café\nturns:\n  - user: |\n      Grüß\n      dich\n    expect: [{event: response}]\n";
    let folder = Folder::with(&[("a.yaml", clean)]);
    let expected = folder.load("a.yaml").unwrap();
    let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    for bytes in [
        marked.clone().into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        clean.replace('\n', "\r").into_bytes(),
        format!("{clean}---\n").into_bytes(),
    ] {
        folder.write("a.yaml", bytes);
        assert_eq!(folder.load("a.yaml").unwrap(), expected);
    }
    folder.write("a.yaml", b"name: a\nturns: [{user: caf\xe9}]");
    assert_refused(folder.load("a.yaml"), &["line 2", "UTF-8"]);
}

#[test]
fn any_text_may_be_typed_and_a_long_one_spoken() {
    for text in ["", "...", "👍"] {
        valid(&with_turn(&format!("user: '{text}'")));
    }
    valid(&(with_turn(&format!("user: {}", "testing.. ".repeat(300))) + AUDIO));
}

#[test]
fn what_is_likely_a_slip_draws_a_warning() {
    let checked = with_expectation("event: response");
    assert_eq!(warnings(&checked), [""; 0]);
    for (yaml, warning) in [
        (with_expectation("event: response, text_excludes: “sorry”"), "curly quotes"),
        (
            "name: a\nturns:\n- expect:\n  - event: response\n    text_contains: order #45".into(),
            "`#`",
        ),
        (with_expectation("event: bot_started_speaking, absent: true"), "may never come"),
        (format!("{checked}user: {{speech: {{voice: v}}}}"), "add `modality: audio`"),
        (
            format!("{checked}user: {{modality: audio, speech: {{voice: [a, b]}}}}"),
            "the first voice alone",
        ),
        (format!("{checked}judge: {{eval: {{factory: a.b, temperature: 0}}}}"), "only the factory"),
    ] {
        let warnings = warnings(&yaml);
        assert!(matches!(&warnings[..], [only] if only.contains(warning)), "{warnings:?}");
    }
}

#[test]
fn a_scenario_built_in_code_says_what_its_modality_cannot_serve() {
    let built = |event| {
        Scenario::scripted("a", vec![Turn::saying("Hi").expecting(Expectation::new(event))])
    };
    assert_eq!(built(EventKind::Response).unservable(), None);
    assert_eq!(
        built(EventKind::TtsResponse).unservable().as_deref(),
        Some("`tts_response` needs the bot to speak: set `modality: audio` under `judge:`")
    );
    let budgets = vec![Budget::new(Measure::VoiceToVoice, Duration::from_secs(1))];
    let timed = Scenario { budgets, ..built(EventKind::Response) };
    assert!(timed.unservable().unwrap().contains("the caller and the bot"));
    for scenario in Folder::of_every_key().load("every_key.yaml").unwrap() {
        assert_eq!(scenario.unservable(), None);
    }
}

#[test]
fn a_budget_that_no_turn_can_take_is_no_check() {
    let audio = "name: a\nuser: {modality: audio}\njudge: {modality: audio}";
    for (measure, turn) in [("barge_in_stop_ms", "user: Hi"), ("voice_to_voice_ms", "dtmf: '1'")] {
        let budget = format!("{audio}\nbudgets: {{{measure}: 1}}");
        let own = load(&format!("{budget}\nturns: [{turn}]"));
        assert_refused(own, &["cannot be measured on any turn"]);
        let inherited = load(&format!("{budget}\nscenarios: [{{name: b, turns: [{turn}]}}]"));
        assert_refused(inherited, &["checks nothing"]);
    }
}
