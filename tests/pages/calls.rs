//! Spoken calls with a real Pipecat bot: what is drawn and played is what happened.

use std::fs;

use crate::support::browser::Browser;
use crate::support::{Pipecat, PipecatBot, Sandbox, real_time};

const SCENARIOS: &str = "\
name: ask
user: {modality: audio}
judge: {modality: audio}
scenarios:
  - name: a-weather
    turns:
      - expect: [{event: response}]
      - user: What is the weather in Paris?
        expect:
          - {event: function_call, calls: [{name: get_weather}]}
          - {event: response, text_contains: sunny}
  - name: b-capital
    turns:
      - expect: [{event: response}]
      - user: What is the capital of Germany?
        expect: [{event: response, text_contains: Berlin}]
        budgets: {voice_to_voice_ms: 1}
";

/// When each side of a recording is first and last loud.
fn loud_seconds(sandbox: &Sandbox, file: &str) -> [[f64; 2]; 2] {
    let mut wav = hound::WavReader::open(sandbox.path(file)).unwrap();
    let rate = f64::from(wav.spec().sample_rate);
    let samples = Vec::from_iter(wav.samples::<i16>().map(Result::unwrap));
    [0, 1].map(|side| {
        let is_loud = |frame: &[i16]| frame[side].unsigned_abs() > 36; // the least that is drawn
        let ends = [samples.chunks(2).position(is_loud), samples.chunks(2).rposition(is_loud)];
        ends.map(|frame| frame.unwrap() as f64 / rate)
    })
}

/// The seconds on the first run's axis at which a shape begins and ends, by its pixels.
fn drawn_seconds(browser: &mut Browser, selector: &str) -> [f64; 2] {
    let script = format!(
        "{{ const strip = document.querySelector('.strip');
            const axis = strip.querySelector('.axis').getBoundingClientRect();
            const shape = strip.querySelector('{selector}'), own = shape.getScreenCTM().inverse();
            const isOn = (x) => shape.isPointInFill({{x: own.a * (axis.x + x) + own.e, y: 0.5}});
            const hits = [...Array(Math.floor(axis.width)).keys()].filter(isOn);
            [hits[0], hits.at(-1)].map((x) => x / axis.width * strip.dataset.seconds) }}"
    );
    serde_json::from_value(browser.eval(&script)).unwrap()
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, within: f64) {
    assert!((actual - expected).abs() <= within, "{actual} is not within {within} of {expected}");
}

#[test]
fn a_page_alone_shows_and_plays_its_calls() {
    let _alone = real_time();
    let (bot, sandbox) = (PipecatBot::start(Pipecat::V1_19, &[]), Sandbox::new());
    sandbox.write("ask.yaml", SCENARIOS);
    let run =
        sandbox.voxcheck(["run", "ask.yaml", "--out", "out", "--json", "--bot-url", &bot.url()]);
    let failed = run.expect_exit(1).json_lines().remove(1);
    drop(bot);
    let loud = loud_seconds(&sandbox, "out/calls/ask__b-capital/call.wav");
    fs::rename(sandbox.path("out/report.html"), sandbox.path("alone.html")).unwrap();
    fs::remove_dir_all(sandbox.path("out")).unwrap();

    let mut browser = Browser::start();
    browser.open(&sandbox.path("alone.html")).expect_text("h1", "1 of 2 runs failed");
    assert_eq!(browser.texts(".run .name"), ["ask/b-capital", "ask/a-weather"]);
    assert_eq!(browser.texts(".run[open] .name"), ["ask/b-capital"]);
    browser.expect_text("#run-1 .failure", "over_budget");
    browser.expect_text("#run-1 .failure pre", "voice_to_voice_ms: 1");
    browser.expect_text("#run-1 .line.caller", "What is the capital of Germany?");
    browser
        .expect_text("#run-1 .line.bot", "Berlin")
        .expect_text("#run-2 .line.tool", "get_weather");
    browser.expect_text("#run-2 .event.tool", "function_call get_weather");

    let [caller, bot] =
        [".wave.caller path", ".wave.bot path"].map(|side| drawn_seconds(&mut browser, side));
    for (drawn, loud) in [caller, bot].concat().into_iter().zip(loud.concat()) {
        assert_near(drawn, loud, 0.1);
    }
    let ms = failed["timings"][0]["voice_to_voice_ms"].as_f64().unwrap();
    let [wait_from, wait_until] = drawn_seconds(&mut browser, ".wait rect");
    assert_near(wait_from, caller[1], 0.3);
    assert_near(wait_until - wait_from, ms / 1000.0, 0.05);
    browser.expect_text("#run-1 .waterfall caption", &format!("{ms:.0} ms"));
    let stages = browser.texts("#run-1 .waterfall tr:not(.other) .number");
    let sum = stages.iter().filter_map(|it| it.trim_end_matches(" ms").parse::<f64>().ok()).sum();
    assert_near(sum, ms, 3.0);

    expect_playing(&mut browser, loud[0][0]);
    browser.expect_sound_layout("calls");
}

fn expect_playing(browser: &mut Browser, caller_onset: f64) {
    browser.eval("window.sounds = [...document.querySelectorAll('audio')]");
    let seconds = browser.number("+document.querySelector('.strip').dataset.seconds");
    assert_near(browser.play_by_click("#run-1 .axis", 0.25), 0.25 * seconds, 0.05);
    assert_near(browser.number("sounds[0].duration"), seconds, 0.05);
    browser.click("#run-1 .line.caller button", 0.5);
    browser.until("document.querySelector('.line.caller').matches('.current')");

    // Decoded by the browser, it is loud just after the caller begins.
    let peak = browser.number(&format!(
        "new OfflineAudioContext(1, 1, 8000)
            .decodeAudioData(Uint8Array.from(atob(sounds[0].src.split(',')[1]), (it) => it.charCodeAt()).buffer)
            .then((it) => Math.max(...it.getChannelData(0).slice(8000 * {caller_onset}).slice(0, 4000)))"
    ));
    assert!((0.1..=1.0).contains(&peak), "{peak}");

    // The greeting's turn plays from the start of the call, and stops where the caller begins.
    assert_near(
        browser.play_by_click("#run-1 .turn-heading:has(.listens) .play-turn", 0.5),
        0.0,
        0.01,
    );
    browser.until("sounds[0].paused");
    assert_near(browser.number("sounds[0].currentTime"), caller_onset, 0.5);
    let second_turn = "#run-1 .turn-heading:not(:has(.listens)) .play-turn";
    assert_near(browser.play_by_click(second_turn, 0.5), caller_onset, 0.3);

    browser.click("#run-2 summary", 0.5);
    browser.click("#run-2 .play", 0.5);
    browser.until("sounds[0].paused && sounds[1].currentTime > 0");
    browser.click("#run-2 .play", 0.5);
    browser.until("sounds[1].paused");
    browser.click("#run-2 .event.tool", 0.5);
    browser.expect_text("#run-2 output", "get_weather").eval("sounds[1].pause()");
}
