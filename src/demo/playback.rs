//! Plays a reply out in real time, with its messages in Pipecat's order. Time is an input.

use std::collections::VecDeque;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::messages::{self, Delivery, signal, with_data, with_text};
use super::rules::{ReplyPart, ToolCall};
use crate::audio::SampleRate;

/// The length of a frame, and how far the stream runs ahead of the speaker.
const FRAME: Duration = Duration::from_millis(40);

pub(super) fn rate() -> SampleRate {
    SampleRate::new(24_000).expect("a rate in range")
}

/// The timed reply: 400 ms, loud from its very first sample. The ear times only a voice, so this
/// is a word: "Okay", by Piper's en_US-ljspeech-medium.
pub(super) fn okay() -> Arc<[i16]> {
    static OKAY: LazyLock<Arc<[i16]>> = LazyLock::new(|| {
        let clip = hound::WavReader::new(&include_bytes!("okay.wav")[..]).expect("it is a WAV");
        clip.into_samples().collect::<Result<_, _>>().expect("it has 16 bits")
    });
    Arc::clone(&OKAY)
}

/// A part of a reply, and its sound unless it is only written.
pub(super) type VoicedPart = (ReplyPart, Option<Arc<[i16]>>);

enum Queued {
    Send(Value),
    /// Silence up to this moment. A timer is a millisecond coarse; a count of samples is not.
    SilenceUntil(Instant),
    Play {
        sound: Arc<[i16]>,
        sent: usize,
    },
    /// Waits for the speaker to fall silent.
    Finish,
}

pub(super) struct Playback {
    queue: VecDeque<Queued>,
    /// When all that has been sent will have played, while the bot is speaking.
    speaking_until: Option<Instant>,
    tool_calls: usize,
    pub(super) sends_audio: bool,
}

impl Playback {
    pub(super) fn new() -> Self {
        Self { queue: VecDeque::new(), speaking_until: None, tool_calls: 0, sends_audio: false }
    }

    /// Queues one part of a reply, whose sound begins at `onset` if given, or else at once.
    pub(super) fn say(&mut self, (part, sound): VoicedPart, onset: Option<Instant>) {
        let text = &part.text;
        self.send([signal("bot-llm-started")]);
        self.send(text.split_inclusive(' ').map(|token| with_text("bot-llm-text", token)));
        self.send([with_text("bot-transcription", text), signal("bot-llm-stopped")]);
        if let Some(tool) = part.tool {
            self.call(tool);
        }
        let Some(sound) = sound else {
            return self.send([messages::output(text, Delivery::Written)]);
        };
        self.send([signal("bot-tts-started"), messages::output(text, Delivery::AboutToBeSpoken)]);
        self.send([signal("bot-tts-stopped"), signal("bot-started-speaking")]);
        self.queue.extend(onset.map(Queued::SilenceUntil));
        self.queue.extend([Queued::Play { sound, sent: 0 }, Queued::Finish]);
        self.send([messages::output(text, Delivery::Spoken), with_text("bot-tts-text", text)]);
        self.send([signal("bot-stopped-speaking")]);
    }

    fn call(&mut self, ToolCall { name, arguments, result }: ToolCall) {
        self.tool_calls += 1;
        let id = format!("call_{}", self.tool_calls);
        let running = json!({ "tool_call_id": id, "function_name": name, "arguments": arguments });
        let done = json!({ "tool_call_id": id, "function_name": name, "result": result, "cancelled": false });
        self.send([
            with_data("llm-function-call-started", json!({ "function_name": name })),
            with_data("llm-function-call-in-progress", running),
            with_data("llm-function-call-stopped", done),
        ]);
    }

    fn send(&mut self, messages: impl IntoIterator<Item = Value>) {
        self.queue.extend(messages.into_iter().map(Queued::Send));
    }

    /// Drops what is left to say.
    pub(super) fn interrupt(&mut self, outbox: &mut Vec<Value>) {
        self.queue.clear();
        outbox.push(signal("bot-interrupted"));
        outbox.extend(self.speaking_until.take().map(|_| signal("bot-stopped-speaking")));
    }

    /// Moves what is due by `now` to the outbox, and says when more will be.
    pub(super) fn poll(&mut self, now: Instant, outbox: &mut Vec<Value>) -> Option<Instant> {
        loop {
            let busy_until = self.speaking_until.map_or(now, |until| until.max(now));
            match self.queue.pop_front()? {
                Queued::Send(message) => outbox.push(message),
                Queued::SilenceUntil(until) => {
                    let zeros = rate().samples_in(until.saturating_duration_since(busy_until));
                    self.play(&vec![0; zeros], busy_until, outbox);
                }
                item @ Queued::Play { .. } if busy_until > now + FRAME => {
                    self.queue.push_front(item);
                    return Some(busy_until - FRAME);
                }
                Queued::Play { sound, sent } => {
                    let end = sound.len().min(sent + rate().samples_in(FRAME));
                    self.play(&sound[sent..end], busy_until, outbox);
                    if end < sound.len() {
                        self.queue.push_front(Queued::Play { sound, sent: end });
                    }
                }
                Queued::Finish if busy_until > now => {
                    self.queue.push_front(Queued::Finish);
                    return Some(busy_until);
                }
                Queued::Finish => self.speaking_until = None,
            }
        }
    }

    fn play(&mut self, samples: &[i16], from: Instant, outbox: &mut Vec<Value>) {
        self.speaking_until = Some(from + rate().duration_of(samples.len()));
        if self.sends_audio && !samples.is_empty() {
            outbox.push(messages::audio(samples, rate()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audio::is_audible;
    use crate::demo::rules::part;

    fn speaking(onset: Option<Instant>) -> Playback {
        let mut playback = Playback { sends_audio: true, ..Playback::new() };
        playback.say((part("Okay."), Some(okay())), onset);
        playback
    }

    fn frames(outbox: &[Value]) -> Vec<&Value> {
        outbox.iter().filter(|message| message["type"] == "eval-bot-audio").collect()
    }

    #[test]
    fn sound_is_paced_one_frame_ahead_and_stops_when_it_has_played() {
        let (start, mut playback, mut outbox) = (Instant::now(), speaking(None), Vec::new());
        let mut now = start;
        while let Some(next) = playback.poll(now, &mut outbox) {
            let frames_played = ((now - start).as_millis() / FRAME.as_millis()) as usize;
            assert_eq!(frames(&outbox).len(), (frames_played + 2).min(10));
            now = next;
        }
        assert_eq!(now - start, Duration::from_millis(400));
        assert_eq!(outbox.last(), Some(&signal("bot-stopped-speaking")));
    }

    #[test]
    fn silence_fills_the_time_up_to_an_onset() {
        let (now, mut outbox) = (Instant::now(), Vec::new());
        speaking(Some(now + Duration::from_micros(2500))).poll(now, &mut outbox);
        assert_eq!(*frames(&outbox)[0], messages::audio(&[0; 60], rate()));
        assert!(is_audible(okay()[0]));
    }

    #[test]
    fn an_interruption_drops_the_rest() {
        let (now, mut playback, mut outbox) = (Instant::now(), speaking(None), Vec::new());
        playback.poll(now, &mut Vec::new());
        playback.interrupt(&mut outbox);
        assert_eq!(playback.poll(now + FRAME, &mut outbox), None);
        assert_eq!(outbox, [signal("bot-interrupted"), signal("bot-stopped-speaking")]);
    }
}
