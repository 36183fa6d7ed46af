//! Headless Chromium, driven over its DevTools socket.

use std::net::TcpStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio_tungstenite::tungstenite::{self, Message, WebSocket};
use url::Url;

use super::wait_for;

const FLAGS: [&str; 8] = [
    "--headless",
    "--no-sandbox", // it has none for root, or in most containers
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--mute-audio",
    "--remote-debugging-port=0",
];

/// The text of each figure that is outside its card, and of each label that is outside its chart.
const CUT_OFF: &str = "[...document.querySelectorAll('.card td, .tile dd, .histogram text, .short :is(.wait, .tick) text')]
    .filter((it) => {
        const range = new Range();
        range.selectNodeContents(it);
        const [text, box] = [range, it.closest('.card, .tile, .scroll')].map((it) => it.getBoundingClientRect());
        return text.width && (text.left < box.left || text.right > box.right);
    })
    .map((it) => it.textContent)";

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        // It may have ended by itself.
        let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        let _ = self.0.wait();
    }
}

/// One tab. Any complaint of the browser's, and any request for another file, fails the test.
pub struct Browser {
    socket: WebSocket<TcpStream>,
    session: Value,
    last_id: u64,
    _process: Process,
    _profile: TempDir,
}

impl Browser {
    pub fn start() -> Self {
        let profile = TempDir::new().unwrap();
        let program = env::var("VOXCHECK_TEST_BROWSER").unwrap_or("chromium".into());
        let mut command = Command::new(&program);
        command.args(FLAGS).arg(format!("--user-data-dir={}", profile.path().display()));
        command.env("TMPDIR", profile.path()).arg("about:blank").process_group(0);
        let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let mut process = Process(child.expect("scripts/test installs chromium"));
        let (port, path) = wait_for("the browser to listen", || {
            assert!(process.0.try_wait().unwrap().is_none(), "{command:?} ended");
            let file = fs::read_to_string(profile.path().join("DevToolsActivePort")).ok()?;
            file.split_once('\n').map(|(port, path)| (port.to_owned(), path.to_owned()))
        });
        let stream = TcpStream::connect(format!("127.0.0.1:{port}")).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        let config = tungstenite::protocol::WebSocketConfig::default().max_frame_size(None);
        let url = format!("ws://127.0.0.1:{port}{path}");
        let (socket, _) =
            tungstenite::client::client_with_config(url, stream, Some(config)).unwrap();

        let session = Value::Null;
        let mut browser =
            Self { socket, session, last_id: 0, _process: process, _profile: profile };
        let mut tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        tab["flatten"] = true.into();
        browser.session = browser.call("Target.attachToTarget", tab)["sessionId"].clone();
        for domain in ["Log", "Runtime", "Page"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.set_screen(1200, "light");
        browser
    }

    pub fn open(&mut self, file: &Path) -> &mut Self {
        self.open_url(Url::from_file_path(file).unwrap().as_str())
    }

    pub fn open_url(&mut self, url: &str) -> &mut Self {
        self.leave(|browser| {
            let reply = browser.call("Page.navigate", json!({"url": url}));
            assert!(reply["errorText"].is_null(), "{url}: {reply}");
        })
    }

    /// Clicks a link, and waits for its page.
    pub fn follow(&mut self, selector: &str) -> &mut Self {
        self.leave(|browser| browser.click(selector, 0.5))
    }

    fn leave(&mut self, go: impl FnOnce(&mut Self)) -> &mut Self {
        self.eval("window.isLeft = true");
        go(self);
        self.until("!window.isLeft && document.readyState == 'complete'");
        assert_eq!(self.eval("performance.getEntriesByType('resource')"), json!([]));
        self
    }

    pub fn eval(&mut self, script: &str) -> Value {
        let ask = json!({"expression": script, "returnByValue": true, "awaitPromise": true});
        let reply = self.call("Runtime.evaluate", ask);
        assert!(reply["exceptionDetails"].is_null(), "{script}: {reply:#}");
        reply["result"]["value"].clone()
    }

    pub fn number(&mut self, script: &str) -> f64 {
        self.eval(script).as_f64().unwrap_or_else(|| panic!("{script} is no number"))
    }

    pub fn until(&mut self, condition: &str) {
        wait_for(condition, || (self.eval(condition) == true).then_some(()));
    }

    /// The text of each element that `selector` finds, with single spaces.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        let texts = format!(r"{all}.map((it) => it.textContent.replace(/\s+/g, ' ').trim())");
        serde_json::from_value(self.eval(&texts)).unwrap()
    }

    #[track_caller]
    pub fn expect_text(&mut self, selector: &str, part: &str) -> &mut Self {
        let texts = self.texts(selector);
        assert!(texts.iter().any(|it| it.contains(part)), "no {part:?} in {selector}: {texts:?}");
        self
    }

    /// Clicks with the mouse, at `share` of the element's width.
    pub fn click(&mut self, selector: &str, share: f64) {
        let mut event = self.eval(&format!(
            "{{ const it = document.querySelector({});
                it.scrollIntoView({{block: 'center'}});
                const box = it.getBoundingClientRect();
                ({{x: box.x + {share} * box.width, y: box.y + box.height / 2, clickCount: 1}}) }}",
            json!(selector)
        ));
        for kind in ["mouseMoved", "mousePressed", "mouseReleased"] {
            (event["type"], event["button"]) = (kind.into(), "left".into());
            self.call("Input.dispatchMouseEvent", event.clone());
        }
    }

    /// Clicks, waits until the first sound plays, and gives the second at which it began.
    pub fn play_by_click(&mut self, selector: &str, share: f64) -> f64 {
        // Held still at first, so that a slow machine reads the same place.
        self.eval("window.sound = document.querySelector('audio')");
        self.eval("sound.defaultPlaybackRate = sound.playbackRate = 0");
        self.click(selector, share);
        self.until("sound.readyState >= 2 && !sound.seeking && !sound.paused");
        let start = self.number("sound.playbackRate = 1, sound.currentTime");
        self.until(&format!("sound.currentTime > {start} + 0.1"));
        start
    }

    pub fn type_into(&mut self, selector: &str, text: &str) {
        self.click(selector, 0.5);
        self.call("Input.insertText", json!({"text": text}));
    }

    /// Asserts that the page follows the colour scheme and fits a phone. Leaves screenshots in
    /// `target/tmp/pages`.
    pub fn expect_sound_layout(&mut self, name: &str) {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("pages");
        fs::create_dir_all(&folder).unwrap();
        for (width, scheme) in [(380, "light"), (1200, "dark"), (1200, "light")] {
            self.set_screen(width, scheme);
            let needed = self.number("document.documentElement.scrollWidth");
            let height = self.number("document.documentElement.scrollHeight").min(2400.0);
            let clip = json!({"x": 0, "y": 0, "width": width, "height": height, "scale": 1});
            let ask = json!({"clip": clip, "captureBeyondViewport": true});
            let shot = self.call("Page.captureScreenshot", ask);
            let png = BASE64_STANDARD.decode(shot["data"].as_str().unwrap()).unwrap();
            fs::write(folder.join(format!("{name}-{width}-{scheme}.png")), png).unwrap();
            assert!(needed <= f64::from(width), "{name} needs {needed} pixels of {width}");
            assert_eq!(self.eval(CUT_OFF), json!([]), "{name} at {width} pixels");
            let red = r"+getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]";
            assert_eq!(self.number(red) < 128.0, scheme == "dark");
        }
    }

    fn set_screen(&mut self, width: u32, scheme: &str) {
        let size = json!({"width": width, "height": 700, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", size);
        let features = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        self.call("Emulation.setEmulatedMedia", features);
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let mut request = json!({"id": self.last_id, "method": method, "params": params});
        if !self.session.is_null() {
            request["sessionId"] = self.session.clone();
        }
        self.socket.send(Message::text(request.to_string())).unwrap();
        loop {
            let Message::Text(text) = self.socket.read().unwrap() else { continue };
            let mut message: Value = serde_json::from_str(&text).unwrap();
            let is_complaint = match message["method"].as_str() {
                Some("Log.entryAdded") => message["params"]["entry"]["level"] == "error",
                Some("Runtime.exceptionThrown" | "Page.javascriptDialogOpening") => true,
                _ => false,
            };
            assert!(!is_complaint, "the browser complains: {message:#}");
            if message["id"] == self.last_id {
                let is_between_pages = method == "Runtime.evaluate";
                assert!(message["error"].is_null() || is_between_pages, "{method}: {message:#}");
                return message["result"].take();
            }
        }
    }
}
