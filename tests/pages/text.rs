//! Whatever a bot says, and whatever a scenario is called, stays text.

use serde_json::json;

use super::{call_parrot, echo};
use crate::support::Sandbox;
use crate::support::browser::Browser;

const SAID: &str = "</script><img src=x onerror=alert(1)></title></svg>]]><!--\"'&amp;{{ 7 * 7 }}";
const NAME: &str = "../../\"a\" 'b'\n<b>c\u{1b}[2J\u{202e}\0";
const NAME_SHOWN: &str = r#"echo/../../"a" 'b'\n<b>c\u{1b}[2J\u{202e}\u{0}"#;

#[test]
fn markup_stays_text_in_the_page_junit_the_terminal_and_file_names() {
    let sandbox = Sandbox::new();
    let long = "W".repeat(5000);
    let scenarios = [echo(NAME, SAID, &format!("not {SAID}!")), echo(&long, &long, "X")];
    let run = call_parrot(&sandbox, &scenarios, "-v --out a/b/out");
    run.expect_exit(1).expect_output(NAME_SHOWN).expect_output(SAID);
    assert!(!run.stdout.contains(|it: char| it.is_control() && it != '\n'), "{run}");

    let entries = walkdir::WalkDir::new(sandbox.dir()).into_iter().map(Result::unwrap);
    for file in entries.filter(|entry| entry.path().is_file() && entry.file_name() != "echo.yaml") {
        let path = file.path().strip_prefix(sandbox.path("a/b/out")).unwrap().to_str().unwrap();
        assert!(path.chars().all(|it| it.is_alphanumeric() || "/._ ".contains(it)), "{path}");
    }

    let mut browser = Browser::start();
    browser.open(&sandbox.path("a/b/out/report.html"));
    assert_eq!(browser.texts("#run-1 .name"), [NAME_SHOWN]);
    assert_eq!(browser.texts("#run-1 .words"), [SAID.to_owned(), format!("You said: {SAID}")]);
    browser.expect_text("#run-1 .failure dd", SAID).expect_text("#run-1 .event", SAID);
    browser.click("#run-1 .event:last-of-type", 0.5);
    browser.expect_text("#run-1 output", SAID);
    assert_eq!(browser.texts("img, main script, .name b, [onerror]"), [""; 0]);
    browser.expect_sound_layout("text");

    let junit = browser.eval(&format!(
        "{{ const xml = new DOMParser().parseFromString({}, 'text/xml');
            const names = new Set([...xml.querySelectorAll('*')].map((it) => it.tagName));
            const test = xml.querySelector('testcase');
            [[...names], test.getAttribute('name'), test.textContent.includes({})] }}",
        json!(sandbox.read("a/b/out/junit.xml")),
        json!(SAID)
    ));
    let elements = ["testsuites", "testsuite", "testcase", "failure"];
    assert_eq!(junit, json!([elements, NAME_SHOWN, true]));
}
