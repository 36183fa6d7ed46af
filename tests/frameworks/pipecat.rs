//! The Pipecat bot on `protobuf` and `webrtc`.

use std::thread;

use crate::support::{PipecatBot, Run, Sandbox, expect_failure, isolated, real_time};

const WEATHER: &str = "user: 'What is the weather in Paris?'";
const CALL: &str = "event: function_call, name: get_weather, within_ms: 8000";

fn call(turns: &str, wire: &str, url: &str, flags: &[&str]) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", format!("name: s\nturns: [{turns}]"));
    let run =
        ["run", "s.yaml", "--json", "--connect-timeout", "30", "--wire", wire, "--bot-url", url];
    sandbox.voxcheck([&run[..], flags].concat())
}

#[test]
fn a_token_typed_turns_keys_tools_and_a_hang_up_work_and_hidden_tools_are_explained() {
    isolated(|| {
        let _alone = real_time();
        let bot = PipecatBot::in_production(&["--ws-auth", "token"]);
        let (socket, start) = (bot.at("ws", "/ws-client"), bot.at("http", "/start"));
        let turns = format!(
            "{{expect: [{{event: response, text_contains: Garden}}]}},
             {{{WEATHER}, expect: [{{{CALL}, args: {{location: Paris}}}}]}},
             {{dtmf: '1#', expect: [{{event: response, text_contains: noon}}]}},
             {{user: Goodbye., expect: [event: bot_ended]}}"
        );
        thread::scope(|scope| {
            for (wire, url) in [("protobuf", &socket), ("protobuf", &start), ("webrtc", &start)] {
                let turns = &turns;
                scope.spawn(move || call(turns, wire, url, &[]).expect_exit(0).code);
            }
            scope.spawn(|| {
                let turn = format!("{{{WEATHER}, expect: [{{{CALL}}}]}}");
                let run = call(&turn, "protobuf", &format!("{socket}?fault=hidden-tools"), &[]);
                expect_failure(&run, "missing_function_call", "reported no name");
                run.expect_output("function_call_report_level");
            });
            scope.spawn(|| {
                let turn = format!("{{{WEATHER}, expect: [{{{CALL}, absent: true}}]}}");
                let flags = ["--parameter", "fault=hidden-tools"];
                let run = call(&turn, "webrtc", &bot.at("http", "/api/offer"), &flags);
                run.expect_exit(3).expect_output("function_call_report_level");
            });
            call(&turns, "eval", &socket, &[]).expect_exit(1).expect_output("--wire protobuf");
        });
    });
}

mod cpu_profile {
    use futures_util::future::join_all;
    use voxcheck::{EngineOptions, Engines, FailureKind, Profile, Scenario, Session, WireKind};

    use super::*;
    use crate::frameworks::any_wire;

    #[test]
    #[ignore = "needs the cpu profile"]
    fn a_judged_call_with_a_tool_passes_on_both_and_finds_a_wrong_answer() {
        isolated(|| {
            let (_alone, sandbox) = (real_time(), Sandbox::new());
            let bot = PipecatBot::in_production(&[]);
            let mut options = EngineOptions::default();
            (options.profile, options.cache_dir) = (Profile::Cpu, Some(sandbox.path("cache")));
            let (engines, weather) =
                (Engines::new(options), &Scenario::load(any_wire()).unwrap()[0]);
            let calls = ["", "wrong-answer"].into_iter().flat_map(|fault| {
                let session = |url: String| Session::new(weather.clone(), &url).unwrap();
                let socket = session(bot.at("ws", &format!("/ws-client?fault={fault}")));
                let offer = session(bot.at("http", "/api/offer")).parameter("fault", fault);
                [socket.wire(WireKind::Protobuf), offer.wire(WireKind::WebRtc)]
            });
            let patience = std::time::Duration::from_secs(60);
            let calls = calls.map(|it| it.engines(engines.clone()).connect_timeout(patience).run());
            let outcomes = tokio::runtime::Runtime::new().unwrap().block_on(join_all(calls));
            let kinds = outcomes.iter().map(|it| it.failures.first().map(|failure| failure.kind));
            let wrong = Some(FailureKind::JudgeNo);
            let failures = Vec::from_iter(outcomes.iter().map(|it| &it.failures));
            assert_eq!(Vec::from_iter(kinds), [None, None, wrong, wrong], "{failures:?}");
        });
    }
}
