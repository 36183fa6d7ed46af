//! Turns, a full queue, and clients that leave.

use rustix::process::Signal;

use super::process::COLD;
use super::{Daemon, Desk};

#[test]
fn a_full_queue_refuses_and_a_killed_client_frees_its_place() {
    let desk = Desk::new();
    let config = format!("{COLD}queue = {{ max_calls = 1, max_waiting = 1 }}");
    let daemon = Daemon::start(&desk.sandbox, &config);
    let running = desk.spawn_until_waiting("endless.yaml");
    let impatient = desk.spawn("pass.yaml");
    daemon.await_metric("voxcheck_plans_waiting 1");
    desk.run("pass.yaml --check late").expect_exit(3).expect_output("queue is full");
    daemon.await_metric(r#"voxcheck_check_up{check="late"} 0"#);

    drop(impatient);
    daemon.await_metric("voxcheck_plans_waiting 0");
    let mut patient = desk.spawn("pass.yaml");
    daemon.await_metric("voxcheck_plans_waiting 1");
    drop(running);
    assert_eq!(patient.finish().0, Some(0));
    let plan = daemon.ended_plan(1);
    assert_eq!(plan["reason"], "its client went away");
    assert_eq!(plan["results"][0]["error"], "the run was interrupted");
}

#[test]
fn ctrl_c_hangs_up_and_keeps_what_was_recorded() {
    let desk = Desk::new();
    let daemon = Daemon::start(&desk.sandbox, COLD);
    let mut client = desk.spawn_until_waiting("endless.yaml pass.yaml --out out");
    client.signal(Signal::INT);
    let (code, output) = client.finish();
    assert!(code == Some(3) && output.contains("1 not run"), "{output}");
    assert!(desk.sandbox.read("out/calls/endless/timeline.jsonl").contains("hung_up"));
    assert_eq!(daemon.ended_plan(1)["conclusion"], "interrupted");
}
