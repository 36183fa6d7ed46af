//! A LiveKit agent, which `.ci/run --all` installs, and the server of `benches/realtime.sh`.

use std::process::Command;

use super::{any_wire, expect_wrong_answers};
use crate::support::{Peer, PipecatBot, Sandbox, isolated, project_path, real_time, tools_dir};

mod cpu_profile {
    use super::*;

    #[test]
    #[ignore = "needs LiveKit and the cpu profile"]
    fn a_suite_starts_a_livekit_agent_which_passes_unless_its_answers_are_wrong() {
        isolated(|| {
            let (_alone, sandbox) = (real_time(), Sandbox::new());
            let (agent, python) = (
                project_path("tests/peers/livekit/agent.py"),
                tools_dir().join("livekit/venv/bin/python"),
            );
            let entry = format!("{{bot: {agent:?}, wire: livekit, scenarios: [{:?}]}}", any_wire());
            sandbox.write(
                "m.yaml",
                format!("{{python: {python:?}, concurrency: 1, suite: [{entry}]}}"),
            );
            let run = |faults| {
                let _services = PipecatBot::services(faults);
                sandbox.voxcheck("suite m.yaml --json --profile cpu --timeout 20".split(' '))
            };
            run("").expect_exit(0);
            expect_wrong_answers(&run("wrong-answer").expect_exit(1).json_lines());
        });
    }
}

mod large_peer {
    use super::*;

    #[test]
    #[ignore = "needs speech-to-speech and the cpu profile"]
    fn a_realtime_server_passes_unless_its_answers_are_wrong() {
        isolated(|| {
            let (_alone, sandbox) = (real_time(), Sandbox::new());
            let run = |faults| {
                let _services = PipecatBot::services(faults);
                let mut server = Command::new(tools_dir().join("realtime/venv/bin/python"));
                let server =
                    Peer::start(server.arg(project_path("tests/peers/realtime/server.py")));
                server.await_log("Uvicorn running");
                let flags = "--json --profile cpu --timeout 30 --wire realtime \
                             --bot-url ws://127.0.0.1:22120/v1/realtime";
                sandbox.voxcheck(["run", &any_wire()].into_iter().chain(flags.split(' ')))
            };
            run("").expect_exit(0);
            expect_wrong_answers(&run("wrong-answer").expect_exit(1).json_lines());
        });
    }
}
