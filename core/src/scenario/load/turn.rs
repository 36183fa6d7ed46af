//! Reads a scripted turn.

use std::path::PathBuf;
use std::time::Duration;

use super::field::{Field, Value};
use super::limits::{MAX_DTMF_KEYS, MAX_IMAGE_BYTES, MAX_PAUSE_MS, MAX_TURN_CHARS};
use super::place::identity;
use super::problem::quoted;
use super::reader::Reader;
use crate::scenario::{Input, Measure, Part, SendAfter, Turn};
use crate::{audio, text};

impl Reader<'_> {
    pub(super) fn turn(&mut self, turn: &Field, allow_continue: bool) -> Turn {
        if turn.has("dtmf") {
            let help = "press the keys in a turn of their own";
            self.refuse(turn, &["user", "audio"], "cannot share a turn with `dtmf`", help);
        } else if !turn.has("user") {
            self.refuse(
                turn,
                &["audio"],
                "needs `user` beside it",
                "give the words that the recording says",
            );
            let why = "has no effect on a turn that sends nothing";
            self.refuse(
                turn,
                &["send_after", "budgets"],
                why,
                "add `user:` or `dtmf:`, or remove it",
            );
        }
        if let Some(budgets) = turn.get("budgets") {
            self.refuse_idle_budgets(turn, budgets);
        }
        let expect = turn.items("expect").into_iter();
        Turn {
            input: self.input(turn),
            image: turn.get("image").and_then(|image| self.image(image)),
            send_after: turn.get("send_after").map(|timing| self.send_after(timing)),
            expect: expect
                .filter_map(|expected| self.expectation(expected, allow_continue))
                .collect(),
            budgets: self.budgets(turn),
            location: Some(turn.place.heading()),
        }
    }

    fn refuse_idle_budgets(&mut self, turn: &Field, budgets: &Field) {
        if turn.has("dtmf") {
            let spoken = Measure::ALL.iter().filter(|measure| measure.needs_speech());
            let names: Vec<_> = spoken.map(|measure| measure.name()).collect();
            let help =
                "it counts from the caller's speech; use `within_ms` on `bot_started_speaking`";
            self.refuse(budgets, &names, "cannot be measured on a key press", help);
        } else if turn.has("user") && !turn.has("send_after") {
            let why = "cannot be measured on a turn that waits until the bot is quiet";
            let help = "add `send_after: {event: bot_started_speaking, delay_ms: 1000}`";
            self.refuse(budgets, &[Measure::BargeInStop.name()], why, help);
        }
    }

    fn input(&mut self, turn: &Field) -> Option<Input> {
        if let Some(keys) = turn.get("dtmf") {
            return self.dtmf(keys);
        }
        let user = turn.get("user").filter(|user| !user.is_invalid())?;
        let (input, at) = match turn.get("audio") {
            Some(recording) => (self.recording(recording, user)?, &recording.key),
            None => (self.words(turn, user), &user.key),
        };
        if input.text().chars().count() > MAX_TURN_CHARS {
            let message = format!("this turn is longer than {MAX_TURN_CHARS} characters");
            self.problems.error(&user.key, message, "split it into several turns");
        }
        self.refuse_missing_audio(at, self.speaking.lack_for_input(&input));
        Some(input)
    }

    fn words(&mut self, turn: &Field, user: &Field) -> Input {
        let (mut parts, mut paused) = (Vec::new(), Duration::ZERO);
        let is_list = matches!(user.value, Value::List(_));
        for part in turn.items("user") {
            if let Some(words) = part.as_text() {
                if self.speaking.caller && !text::has_words(words) {
                    let help = "write words; for a turn that only listens, leave `user:` out";
                    self.problems.error(&part.place, "there are no words here to speak", help);
                }
                parts.push(Part::Text(if is_list { words.trim() } else { words }.to_owned()));
            } else if let Some(pause) = part.millis("pause_ms") {
                paused += pause;
                parts.push(Part::Pause(pause));
            }
        }
        if !parts.is_empty() && parts.iter().all(|part| matches!(part, Part::Pause(_))) {
            let help = "add words; to wait before a turn, use `send_after: {delay_ms: ...}`";
            self.problems.error(&user.key, "this turn has pauses but no words", help);
        }
        if paused > Duration::from_millis(MAX_PAUSE_MS) {
            let message = format!("this turn pauses for {} ms in all", paused.as_millis());
            self.problems.error(
                &user.key,
                message,
                format!("keep its pauses within {MAX_PAUSE_MS} ms"),
            );
        }
        Input::Words(parts)
    }

    fn recording(&mut self, recording: &Field, user: &Field) -> Option<Input> {
        let Some(text) = user.as_text() else {
            let help = "give its words as one text: a recording has its own pauses";
            self.problems.error(&user.key, "`user` cannot be a list beside `audio`", help);
            return None;
        };
        Some(Input::Recording { path: self.playable(recording)?, text: text.to_owned() })
    }

    /// The audio file that `recording` names.
    pub(super) fn playable(&mut self, recording: &Field) -> Option<PathBuf> {
        let path = self.file(recording)?;
        let fault =
            self.faults.recordings.entry(path.clone()).or_insert_with(|| {
                match audio::read(&path) {
                    Ok(pcm) => pcm.samples.is_empty().then(|| "it holds no audio".to_owned()),
                    Err(error) => Some(error.to_string()),
                }
            });
        if let Some(fault) = fault {
            let message = format!("cannot play this recording: {fault}");
            self.problems.error(
                &recording.place,
                message,
                "save it as WAV, FLAC, Ogg, MP3, M4A or WebM",
            );
        }
        Some(path)
    }

    fn dtmf(&mut self, field: &Field) -> Option<Input> {
        let keys = field.as_text()?;
        if let Some(stray) = keys.chars().find(|key| !matches!(key, '0'..='9' | '*' | '#')) {
            let message = format!("{} is not on a keypad", quoted(&stray.to_string()));
            self.problems.error(&field.place, message, "use 0 to 9, `*` and `#`, with no spaces");
        } else if keys.len() > MAX_DTMF_KEYS {
            let message = format!("this turn presses more than {MAX_DTMF_KEYS} keys");
            self.problems.error(&field.place, message, "split it into several turns");
        }
        Some(Input::Dtmf(keys.to_owned()))
    }

    fn image(&mut self, image: &Field) -> Option<PathBuf> {
        let path = self.file(image)?;
        if path.metadata().is_ok_and(|file| file.len() > MAX_IMAGE_BYTES) {
            let message = format!("this image is larger than {} MiB", MAX_IMAGE_BYTES >> 20);
            self.problems.error(&image.place, message, "scale it down");
        }
        Some(path)
    }

    /// A recording or an image. As in Pipecat, its path starts from the scenario file's folder
    /// even where an included file names it.
    fn file(&mut self, field: &Field) -> Option<PathBuf> {
        let path = self.folder.join(field.as_text()?);
        if !path.is_file() {
            let message = match field.name {
                "file" => format!("there is no file {}", path.display()),
                kind => format!("there is no {kind} file {}", path.display()),
            };
            self.problems.error(
                &field.place,
                message,
                "the path starts from the scenario file's folder",
            );
            return None;
        }
        Some(identity(&path))
    }

    fn send_after(&mut self, timing: &Field) -> SendAfter {
        let (event, delay) =
            (timing.choice("event"), timing.millis("delay_ms").unwrap_or_default());
        if let (Some(event), Some(field)) = (event, timing.get("event")) {
            self.require_event(event, &field.place);
        }
        let is_faulty = timing.is_invalid() || timing.fields().any(Field::is_invalid);
        if event.is_none() && delay.is_zero() && !is_faulty {
            let help = "give it an `event:`, or a `delay_ms:` above 0";
            self.problems.error(&timing.key, "`send_after` waits for nothing", help);
        }
        SendAfter { event, delay }
    }
}
