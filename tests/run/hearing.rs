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

#[test]
fn a_reply_of_400_ms_is_heard() {
    let sandbox = Sandbox::new();
    sandbox.voxcheck(["say", "Yes.", "--speed", "1.25", "-o", "yes.wav"]).expect_exit(0);
    let mut wav = hound::WavReader::open(sandbox.path("yes.wav")).unwrap();
    record_of_reply(&Vec::from_iter(wav.samples().map(Result::unwrap).take(6400)), 0);
}

#[test]
fn noise_is_reported_as_no_speech_and_no_text_is_invented() {
    let mut random = ChaCha8Rng::seed_from_u64(7);
    let noise = Vec::from_iter((0..16_000).map(|_| random.random_range(-8000..8000)));
    let failure = &record_of_reply(&noise, 1)["failures"][0];
    assert!(failure["reason"].as_str().unwrap().contains("no intelligible speech"), "{failure}");
    assert_eq!(failure["heard"].as_str().unwrap_or_default(), "");
}
