//! A flag that cannot take effect is refused.

use super::Desk;
use crate::support::Run;

#[test]
fn a_flag_that_cannot_take_effect_is_refused_before_any_work() {
    let desk = Desk::new();
    let run = format!("run pass.yaml --bot-url {}", desk.bot.url());
    let with_daemon = format!("{run} --daemon none.sock");
    let files = desk.files("");
    for (command, flags) in [
        (&*run, "--record-dir=a --seed=1 --overwrite"),
        (&format!("{run} --no-cache"), "--cache-dir=a"),
        (&format!("{run} --wire twilio"), "--trigger-disconnect"),
        (&with_daemon, "--models-dir=a --cache-dir=a --threads=1 --gpu-device=0 --gpu-layers=1"),
        ("replay out", "--any-sound --overwrite"),
        ("demo", "--overwrite"),
        ("say Hi -o a.wav", "--allow-small-judge --any-sound --gpu-device=0 --gpu-layers=1"),
        ("hear a.wav", "--cache-dir=a --allow-small-judge --any-sound --gpu-layers=1"),
        ("judge a.yaml a.json", "--any-sound"),
        ("calibrate a.jsonl", "--any-sound"),
        ("check a.yaml", "--profile=tiny --threads=1 --no-cache --any-sound"),
        ("doctor", "--cache-dir=a --strict-engines --allow-small-judge"),
        ("demo-bot --port 0", "--allow-small-judge --any-sound --gpu-layers=1"),
        ("demo-bot --port 0 --timing-only", "--profile=tiny --models-dir=a --threads=1"),
        ("models list", "--profile=tiny"),
        ("models export a.tar silero-vad", "--profile=tiny"),
    ] {
        for flag in flags.split(' ') {
            let refusal = format!("{} has no effect", flag.split('=').next().unwrap());
            let refused = desk.sandbox.voxcheck(command.split(' ').chain([flag]));
            refused.expect_exit(2).expect_output(&refusal);
        }
    }
    assert_eq!((desk.bot.seen(), desk.files("")), (String::new(), files));
}

#[test]
fn the_environment_and_pipecats_flags_are_not_refused() {
    let desk = Desk::new();
    let mut with_daemon = desk.command("pass.yaml --daemon none.sock");
    with_daemon.env("VOXCHECK_MODELS", "store").env("VOXCHECK_GPU_DEVICE", "none");
    Run::of(&mut with_daemon).expect_exit(3).expect_output("none.sock");
    desk.run("pass.yaml -a --record-dir sound --stop-bot --cache-dir cache")
        .expect_exit(0)
        .expect_output("--audio saves nothing");
    for choice in ["pass", "mark", "fail"] {
        desk.run(&format!("pass.yaml --unsure {choice}")).expect_exit(0);
    }
}
