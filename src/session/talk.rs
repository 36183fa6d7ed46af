//! A call whose turns a person types as it goes on.

use std::time::Duration;

use serde::Serialize;
use serde_json::{Map, Value};
use tokio::sync::mpsc;

use super::call::Call;
use super::call_engines::CallEngines;
use super::connect::{handshake, place_call};
use super::inputs::prepare_all;
use super::off_thread::harness_error;
use super::{Progress, Session};
use crate::conversation::Message;
use crate::measure::{self, millis};
use crate::outcome::Failure;
use crate::scenario::{EventKind, Measure, Modality, Turn};
use crate::timeline::{Closing, LAST_WORD_WAIT, Timeline, Words};

/// What a person sees of such a call.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub(crate) enum Talk {
    /// The call waits for a line.
    Prompt,
    Said {
        text: String,
    },
    Heard {
        text: String,
    },
    Tool {
        name: String,
        args: Map<String, Value>,
    },
    /// The wait for a reply: from voice to voice, or else until its text was whole.
    Timed {
        measure: &'static str,
        ms: f64,
    },
    Unanswered,
    /// The bot has ended the call, by a fault if there is a reason.
    Ended {
        reason: Option<String>,
    },
}

impl Session {
    /// Takes each of `lines` as a turn once the bot has finished, until they or the call end.
    pub(crate) async fn talk(
        mut self,
        mut lines: mpsc::Receiver<String>,
        tell: impl Fn(Talk) + Send + Sync + Clone + 'static,
    ) -> Result<(), Failure> {
        let (on_words, others) = (tell.clone(), self.observer.progress.clone());
        self = self.on_progress(move |progress| match progress {
            Progress::Heard(text) => on_words(Talk::Heard { text: text.clone() }),
            _ => others(progress),
        });
        let Self { settings, observer, .. } = &self;
        let engines = CallEngines::find(settings, 0, observer)?;
        engines.load(observer).await?;
        let mut call = place_call(settings, &engines, Vec::new(), None, observer).await?;
        let mut told = Told { session: &self, tell: &tell, words: 0, events: 0 };
        let mic =
            (settings.scenario.user.modality == Modality::Audio).then(|| settings.speech_rate());
        let talked = async {
            handshake(settings, &mut call, observer).await?;
            for turn in 0.. {
                told.hear_out(&mut call).await?;
                if call.timeline().closed.is_none() {
                    tell(Talk::Prompt);
                }
                let Some(text) = told.during(&mut call, lines.recv()).await?.flatten() else {
                    break;
                };
                let (turns, voice) = ([Turn::saying(&text)], engines.speech.clone());
                let prepared =
                    observer.run_engine(move || prepare_all(&turns, voice.as_deref(), mic));
                let Some(prepared) = told.during(&mut call, prepared).await? else { break };
                call.say(turn, call.now(), prepared?.remove(0).saying, Default::default());
                tell(Talk::Said { text });
            }
            Ok(())
        };
        let talked = talked.await;
        if let Some((_, closing)) = call.timeline().closed.as_ref().filter(|_| talked.is_ok()) {
            let reason = match closing {
                Closing::Crashed(why) | Closing::Misbehaved(why) => Some(why.clone()),
                _ => None,
            };
            tell(Talk::Ended { reason });
        }
        call.hang_up(&observer.cancellation).await;
        talked
    }
}

/// How much of the timeline the person has seen.
struct Told<'a> {
    session: &'a Session,
    tell: &'a (dyn Fn(Talk) + Sync),
    words: usize,
    events: usize,
}

impl Told<'_> {
    fn catch_up(&mut self, timeline: &Timeline) {
        let Session { settings, observer, .. } = self.session;
        observer.tell_heard(&mut self.words, timeline, settings.rules().words);
        let calls = timeline.events()[self.events..].iter();
        for event in
            calls.filter(|it| matches!(it.kind, EventKind::FunctionCall | EventKind::Transfer))
        {
            if let Message::ToolCall { name, arguments, .. } = event.to_message(false) {
                (self.tell)(Talk::Tool { name, args: arguments });
            }
        }
        self.events = timeline.events().len();
    }

    /// Keeps the call going while `work` is done. `None` if the bot leaves first.
    async fn during<T>(
        &mut self,
        call: &mut Call,
        work: impl Future<Output = T>,
    ) -> Result<Option<T>, Failure> {
        let mut work = std::pin::pin!(work);
        while call.timeline().closed.is_none() {
            tokio::select! {
                done = &mut work => return Ok(Some(done)),
                waited = self.session.observer.wait(call, None) => waited?,
            }
            self.catch_up(call.timeline());
        }
        Ok(None)
    }

    /// Waits until the greeting, or the reply to the latest turn, is over and has been shown.
    async fn hear_out(&mut self, call: &mut Call) -> Result<(), Failure> {
        let Session { settings, observer, .. } = self.session;
        let (is_aloud, since) = (settings.rules().words == Words::Heard, call.now());
        let answered = |timeline: &Timeline| match timeline.sends.last() {
            Some(sent) => timeline.answered_at(sent, is_aloud),
            None => (!timeline.conversation(settings.rules().words).is_empty()).then_some(since),
        };
        let patience = match call.timeline().sends.last() {
            Some(sent) => sent.end() + settings.default_timeout,
            None => since + LAST_WORD_WAIT,
        };
        loop {
            let (timeline, now) = (call.timeline(), call.now());
            self.catch_up(timeline);
            let has_come = |time: Option<Duration>| time.is_some_and(|time| time <= now);
            let is_over = (has_come(answered(timeline)) || now >= patience)
                && has_come(timeline.latest_reply_over(settings.settle));
            let is_written = !is_aloud || timeline.speech.pieces.iter().all(|it| it.text.is_some());
            if is_written && (is_over || has_come(timeline.bot_gone())) {
                break;
            } else if now >= patience + settings.default_timeout {
                return Err(harness_error(
                    "the bot's reply did not end; a higher --timeout waits longer",
                ));
            }
            observer.wait(call, None).await?;
        }
        let timeline = call.timeline();
        let Some(sent) = timeline.sends.last() else { return Ok(()) };
        let spoken = measure::timings(timeline).pop().and_then(|it| it.get(Measure::VoiceToVoice));
        (self.tell)(match (spoken, answered(timeline).filter(|_| !is_aloud)) {
            (Some(ms), _) => Talk::Timed { measure: Measure::VoiceToVoice.name(), ms },
            (_, Some(at)) => {
                Talk::Timed { measure: "reply_ms", ms: millis(at.saturating_sub(sent.start())) }
            }
            _ => Talk::Unanswered,
        });
        Ok(())
    }
}
