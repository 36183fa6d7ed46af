//! The first ten minutes.

use std::path::Path;
use std::process::Command;

use super::voxcheck;
use crate::support::{ClockBot, Pipecat, PipecatBot, Run, Sandbox, project_path, real_time};

/// A shell with the sandbox's settings, and the binary on its path.
fn shell(sandbox: &Sandbox, script: &str) -> Run {
    let model = sandbox.command();
    let folder = Path::new(model.get_program()).parent().unwrap().display();
    let mut bash = Command::new("bash");
    bash.current_dir(sandbox.dir()).env_clear();
    bash.envs(model.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Run::of(bash.args(["-euc", &format!("PATH={folder}:$PATH\n{script}")]))
}

#[test]
fn the_tutorial_works_as_written() {
    let _alone = real_time();
    let (bot, sandbox) = (PipecatBot::start(Pipecat::V1_19, &[]), Sandbox::new());
    let page = std::fs::read_to_string(project_path("docs/tutorial.md")).unwrap();
    let blocks = page.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let checked = |line: &str| match line.split_once(" # exit ") {
        Some((command, code)) => format!("code=0; {command} || code=$?; test $code = {code}\n"),
        None => format!("{line}\n"),
    };
    let script = String::from_iter(blocks.flat_map(str::lines).map(checked));
    let followed = shell(&sandbox, &format!("BOT={}\n{script}", bot.url()));
    followed.expect_exit(0).expect_output("bot: The capital of Spain is Madrid.");
    followed.expect_output("1 newly failed, 2 unchanged");
    assert!(!followed.stderr.contains("warning"), "{followed}");

    let edited = sandbox.read("voice-tests/suite.yaml");
    voxcheck(&sandbox, "init voice-tests").expect_exit(2).expect_output("nothing was written");
    assert_eq!(sandbox.read("voice-tests/suite.yaml"), edited);

    let calling = format!("--bot-url {}", bot.url());
    let typed = format!("echo 'The weather in Paris?' | voxcheck talk {calling} --save tool.yaml");
    shell(&sandbox, &typed).expect_exit(0).expect_output("tool get_weather {");
    voxcheck(&sandbox, &format!("run tool.yaml {calling}")).expect_exit(0);
    voxcheck(&sandbox, &format!("run tool.yaml -t 2 {calling}?fault=no-tool")).expect_exit(1);
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "slow"]
    fn talk_speaks_where_a_wire_has_no_text() {
        let _alone = real_time();
        let (bot, sandbox) = (ClockBot::start(&["--twilio", "--delay-ms", "600"]), Sandbox::new());
        let command =
            format!("voxcheck talk --wire twilio --bot-url {} --json --save s.yaml", bot.url());
        let steps = shell(&sandbox, &format!("echo 'The capital of Germany?' | {command}"));
        let last = steps.expect_exit(0).json_lines().pop().unwrap();
        assert!((last["ms"].as_f64().unwrap() - 600.0).abs() < 150.0, "{steps}");
        assert!(sandbox.read("s.yaml").contains("text_contains: \"Berlin\""), "{steps}");
        voxcheck(&sandbox, "check s.yaml --wire twilio").expect_exit(0);
        shell(&sandbox, &command).expect_exit(2).expect_output("name a new file");
    }
}
