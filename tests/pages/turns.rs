//! A run's link, its turns, and text that the bot never spoke.

use serde_json::json;

use super::{call_parrot, echo};
use crate::support::Sandbox;
use crate::support::browser::Browser;
use crate::support::parrot::Parrot;

#[test]
fn a_link_opens_its_run_in_any_page_that_has_it() {
    let sandbox = Sandbox::new();
    let scenarios = [("a", "Oslo"), ("b", "Rome"), ("c", "Rome"), ("d", "Rome")]
        .map(|(name, said)| echo(name, said, "Rome"));
    call_parrot(&sandbox, &scenarios, "--shard 1/2 --out one").expect_exit(1);
    call_parrot(&sandbox, &scenarios, "--shard 2/2 --out two").expect_exit(0);
    sandbox.voxcheck(["report", "one", "two"]).expect_exit(0);

    let mut browser = Browser::start();
    browser.open(&sandbox.path("two/report.html"));
    assert_eq!(browser.texts(".run[open]"), [""; 0]);
    browser.click("#run-2 .link", 0.5);
    browser.until("document.querySelector('#run-2').open");
    assert_eq!(browser.texts(".run[open] .name"), ["echo/d"]);
    let anchor = browser.eval("location.hash").as_str().unwrap().to_owned();

    let merged = url::Url::from_file_path(sandbox.path("report.html")).unwrap();
    browser
        .open_url(&format!("{merged}{anchor}"))
        .expect_text("#others .run[open] .name", "echo/d");
    assert_eq!(browser.texts("#others .run[open]").len(), 1);
    assert!(!browser.texts("#run-2 .name")[0].contains("echo/d"));
}

#[test]
fn only_a_turn_with_no_input_is_marked_as_listening() {
    let sandbox = Sandbox::new();
    let quiet = json!({"expect": [{"event": "function_call", "absent": true, "within_ms": 50}]});
    let ask = json!({"user": "Rome", "expect": [{"event": "response"}]});
    let unmet = json!({"expect": [{"event": "flow_node", "within_ms": 300}]});
    let scenario = json!({"name": "a", "turns": [quiet, ask, unmet, quiet]});
    call_parrot(&sandbox, &[scenario], "--out out").expect_exit(1);

    let mut browser = Browser::start();
    browser.open(&sandbox.path("out/report.html"));
    let headings = ["turn 0 the caller only listens", "turn 1", "turn 2 the caller only listens"];
    assert_eq!(browser.texts(".turn-heading"), headings);
    assert_eq!(browser.texts(".turn.listening").len(), 1);
    assert_eq!(browser.texts(".turn.failed"), ["turns 1–2"]);
}

#[test]
fn text_is_shown_as_speech_only_if_the_bot_spoke() {
    let sandbox = Sandbox::new();
    let turn = json!({"user": "Rome", "expect": [{"event": "llm_response"}]});
    let scenario = json!({"name": "a", "judge": {"modality": "audio"}, "turns": [turn]});
    sandbox.write("a.yaml", scenario.to_string());
    let clip = crate::support::project_path("tests/bots/clock/reply.wav");
    let mut clip = hound::WavReader::open(clip).unwrap();
    let voice = Vec::from_iter(clip.samples::<i16>().map(Result::unwrap));
    let mut browser = Browser::start();
    for (name, sound, unspoken) in
        [("mute", &[][..], &["not spoken You said: Rome"][..]), ("aloud", &voice, &[])]
    {
        let mut run = Parrot::sounding(sound).run_from(&sandbox, &format!("a.yaml --out {name}"));
        run.output().unwrap();
        browser.open(&sandbox.path(&format!("{name}/report.html")));
        assert_eq!(browser.texts(".line.unspoken .words"), unspoken, "{name}");
        assert_eq!(browser.texts(".line.bot").is_empty(), sound.is_empty(), "{name}");
        assert!(!browser.texts(".line.bot").concat().contains("You said"), "{name}");
        browser.expect_sound_layout(name);
    }
}
