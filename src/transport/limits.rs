//! The most that a bot may do to a call. Each is far above real use, and in `docs/limits.md`.
//!
//! Every error here says what the bot did, to follow "the bot".

use std::time::Duration;

use serde_json::{Map, Value};

use crate::audio::SampleRate;
use crate::timeline::{Marker, Report, ToolCall, ToolEnd};

/// One message.
pub(crate) const MESSAGE_BYTES: usize = 16 << 20;
/// Well under serde_json's 128, so that what is saved around a bot's data can be read back.
const NESTING: usize = 64;
/// Messages that have arrived and are not yet decoded.
const UNREAD_BYTES: usize = 64 << 20;
/// What waits to be written, which a bot that pings and never reads would add to for ever.
pub(crate) const UNSENT_BYTES: usize = 64 << 20;
/// Messages of any kind, pings included.
const ARRIVALS: Allowance = Allowance { at_first: REPORTS + QUEUED_FRAMES, each_second: 1_000 };
/// Messages other than audio in one call, which stay in memory, and what is kept of them.
const REPORTS: usize = 200_000;
const KEPT_BYTES: usize = 16 << 20;
/// What a value weighs beyond its text, and an object beyond that.
const VALUE_BYTES: usize = 32;
const OBJECT_BYTES: usize = 128;
/// Audio that waits to be played.
const QUEUED_FRAMES: usize = 100_000;
const QUEUED_AUDIO: Duration = Duration::from_secs(600);
const QUEUED_SAMPLES: usize = 600 * 48_000;
/// Each takes a new filter, and a pass over the speech so far.
const RATE_CHANGES: Allowance = Allowance { at_first: 10, each_second: 1 };
/// How long a write may be held up by a bot that does not read.
pub(crate) const BLOCKED_WRITE: Duration = Duration::from_secs(10);

/// A count that grows with the call.
struct Allowance {
    at_first: usize,
    each_second: usize,
}

impl Allowance {
    fn covers(&self, count: usize, now: Duration) -> bool {
        count <= self.at_first + self.each_second * now.as_secs() as usize
    }
}

/// For the socket's reader: `count` messages have come by `now`.
pub(crate) fn check_arrivals(count: usize, unread: usize, now: Duration) -> Result<(), String> {
    if unread > UNREAD_BYTES {
        Err("sent messages faster than they can be read".into())
    } else if !ARRIVALS.covers(count, now) {
        Err(format!("flooded the call with over {} messages a second", ARRIVALS.each_second))
    } else {
        Ok(())
    }
}

/// How much of its limits a bot has used.
#[derive(Default)]
pub(crate) struct Usage {
    reports: usize,
    kept_bytes: usize,
    rate: Option<SampleRate>,
    rate_changes: usize,
}

impl Usage {
    pub(crate) fn add_report(&mut self, report: &Report) -> Result<(), String> {
        if let Report::Event { fields: data, .. } | Report::ToolCalled(ToolCall { args: data, .. }) =
            report
            && depth(data.values()) > NESTING
        {
            return Err(format!("sent data that is nested over {NESTING} deep"));
        }
        self.add_kept(match report {
            Report::Event { text, fields, .. } if fields.is_empty() => text.len(),
            Report::Event { text, fields, .. } => text.len() + weight_of_object(fields),
            Report::ToolCalled(ToolCall { id, name, args }) => {
                weight_of_texts(id.iter().chain(name)) + weight_of_object(args)
            }
            Report::ToolEnded(ToolEnd { id, name, .. }) => {
                weight_of_texts(id.iter().chain(name)) + OBJECT_BYTES
            }
            Report::Marker(Marker { text, meaning, raw, known }) => {
                weight_of_texts([text, raw].into_iter().chain(meaning).chain(known))
            }
            Report::LlmText(text)
            | Report::LlmWhole(text)
            | Report::Error { text, .. }
            | Report::Other(text) => text.len(),
            _ => 0,
        })
    }

    /// Counts a message that is not audio, of which `bytes` are kept.
    pub(crate) fn add_kept(&mut self, bytes: usize) -> Result<(), String> {
        self.reports += 1;
        self.kept_bytes += bytes;
        if self.reports > REPORTS {
            Err(format!("flooded the call with over {REPORTS} messages"))
        } else if self.kept_bytes > KEPT_BYTES {
            Err(format!("flooded the call with over {} MiB of text and data", KEPT_BYTES >> 20))
        } else {
            Ok(())
        }
    }

    /// Counts a frame at `rate`, with which `frames` that last `ahead` wait to be played.
    pub(crate) fn add_audio(
        &mut self,
        now: Duration,
        rate: SampleRate,
        (frames, ahead): (usize, Duration),
    ) -> Result<(), String> {
        self.rate_changes += usize::from(self.rate.replace(rate).is_some_and(|last| last != rate));
        if frames > QUEUED_FRAMES || ahead > QUEUED_AUDIO || rate.samples_in(ahead) > QUEUED_SAMPLES
        {
            Err(format!("sent {} s of audio ahead of time, in {frames} frames", ahead.as_secs()))
        } else if !RATE_CHANGES.covers(self.rate_changes, now) {
            Err(format!("changed its sample rate {} times", self.rate_changes))
        } else {
            Ok(())
        }
    }
}

fn depth<'a>(values: impl IntoIterator<Item = &'a Value>) -> usize {
    let depths = values.into_iter().map(|value| match value {
        Value::Array(items) => 1 + depth(items),
        Value::Object(entries) => 1 + depth(entries.values()),
        _ => 0,
    });
    depths.max().unwrap_or(0)
}

fn weight(value: &Value) -> usize {
    let content = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(entries) => weight_of_object(entries),
        _ => 0,
    };
    VALUE_BYTES + content
}

fn weight_of_texts<'a>(texts: impl Iterator<Item = &'a String>) -> usize {
    texts.map(|text| VALUE_BYTES + text.len()).sum()
}

fn weight_of_object(entries: &Map<String, Value>) -> usize {
    OBJECT_BYTES + entries.iter().map(|(key, value)| key.len() + weight(value)).sum::<usize>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_of_short_frames_is_no_flood() {
        assert!(check_arrivals(86_400 * 200, 0, Duration::from_secs(86_400)).is_ok());
    }

    #[test]
    fn less_time_may_wait_at_a_high_rate() {
        let queue = |hertz, seconds| {
            let backlog = (1, Duration::from_secs(seconds));
            Usage::default().add_audio(Duration::ZERO, SampleRate::new(hertz).unwrap(), backlog)
        };
        assert!(queue(48_000, 600).is_ok() && queue(384_000, 75).is_ok());
        assert!(queue(8_000, 601).is_err() && queue(384_000, 76).is_err());
    }
}
