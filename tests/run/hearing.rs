//! Replies that are hard to hear, from the socket to the verdict.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

use super::Desk;
use crate::support::parrot::Parrot;
use crate::support::{self, Sandbox};

const EXPECTS_YES: &str = "\
name: yes
judge: { modality: audio }
turns:
  - user: Are you open?
    expect:
      - { event: response, text_contains: yes, within_ms: 3000 }
";

fn record_of_reply(samples: &[i16], exit: i32) -> Value {
    let _alone = support::real_time();
    let desk = Desk { bot: Parrot::sounding(samples), sandbox: Sandbox::new() };
    desk.sandbox.write("yes.yaml", EXPECTS_YES);
    desk.run("yes.yaml --json").expect_exit(exit).json()
}

fn spoken(sandbox: &Sandbox, arguments: &[&str]) -> Vec<i16> {
    sandbox.voxcheck(["say", "-o", "said.wav"].iter().chain(arguments)).expect_exit(0);
    let wav = hound::WavReader::open(sandbox.path("said.wav")).unwrap();
    wav.into_samples().map(Result::unwrap).collect()
}

#[test]
fn a_reply_of_400_ms_is_heard() {
    let mut yes = spoken(&Sandbox::new(), &["Yes.", "--speed", "1.25"]);
    yes.truncate(6400);
    record_of_reply(&yes, 0);
}

#[test]
fn noise_is_reported_as_no_speech_and_no_text_is_invented() {
    let mut random = ChaCha8Rng::seed_from_u64(7);
    let noise = Vec::from_iter((0..16_000).map(|_| random.random_range(-8000..8000)));
    let failure = &record_of_reply(&noise, 1)["failures"][0];
    assert!(failure["reason"].as_str().unwrap().contains("no intelligible speech"), "{failure}");
    assert_eq!(failure["heard"].as_str().unwrap_or_default(), "");
}

#[test]
fn a_misheard_name_meets_a_check_breaks_a_prohibition_and_replays_alike() {
    let _alone = support::real_time();
    let sandbox = Sandbox::new();
    let samples = spoken(&sandbox, &["Your refill of Celebrex is ready for pickup."]);
    let desk = Desk { bot: Parrot::sounding(&samples), sandbox };
    let write = |file, check| {
        desk.sandbox.write(file, EXPECTS_YES.replace("text_contains: yes, within_ms: 3000", check))
    };
    write("said.yaml", "text_contains: Celebrex, within_ms: 6000");
    let record = desk.run("said.yaml --json --out out").expect_exit(0).json();
    let check = &record["turns"][0]["expectations"][0];
    let look = &check["second_looks"][0];
    assert!(
        look["sure"] == true && !look["transcript"].as_str().unwrap().contains("Celebrex"),
        "{check}"
    );

    let replay =
        |flags: &[&str]| desk.sandbox.voxcheck(["replay", "out", "--json"].iter().chain(flags));
    let no_models = replay(&["--models-dir", "empty"]).expect_exit(0).json();
    assert_eq!(no_models["turns"][0]["expectations"][0], *check);
    for (check, exits) in [
        ("text_excludes: Celebrex", &[1][..]),
        ("text_excludes: metformin", &[0]),
        ("text_contains: Celexa, within_ms: 4000", &[1, 3]),
    ] {
        write("other.yaml", check);
        let run = replay(&["--scenario", "other.yaml"]);
        assert!(exits.contains(&run.code.unwrap()), "{check}: {}", run.stdout);
    }
}

#[test]
fn a_faint_bot_loses_no_word() {
    let words = "Yes, we are open on Thursday from nine until five.";
    let faint = Vec::from_iter(spoken(&Sandbox::new(), &[words]).iter().map(|sample| sample / 32));
    let _alone = support::real_time();
    let desk = Desk { bot: Parrot::sounding(&faint), sandbox: Sandbox::new() };
    let check = format!("{words:?}, within_ms: 6000");
    desk.sandbox.write("all.yaml", EXPECTS_YES.replace("yes, within_ms: 3000", &check));
    desk.run("all.yaml").expect_exit(0);
}
