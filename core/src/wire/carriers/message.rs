//! Reads a JSON message that a bot sends to its carrier.
//!
//! No error quotes a value of the bot's, which may be a parameter that it was given.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::mem;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::stream::Encoding;
use crate::audio::{Pcm, SampleRate};
use crate::scenario::EventKind;
use crate::timeline::Report;
use crate::wire::Incoming;

const LONGEST_KIND_SHOWN: usize = 40;

pub(super) struct Message<'a> {
    fields: BTreeMap<String, &'a RawValue>,
    /// The key that names a message's kind, and this one's.
    kind: (&'static str, Option<String>),
}

#[derive(Deserialize)]
struct Media<'a> {
    #[serde(borrow)]
    payload: Cow<'a, str>,
}

#[derive(Deserialize)]
struct Mark {
    name: String,
}

impl<'a> Message<'a> {
    pub(super) fn read(text: &'a str, kind_key: &'static str) -> Result<Self, String> {
        let fields = serde_json::from_str(text).map_err(|error| {
            let fault = if error.is_data() { "no plain JSON object" } else { "not JSON" };
            format!("sent a message that is {fault}, at column {}", error.column())
        })?;
        let message = Self { fields, kind: (kind_key, None) };
        Ok(Self { kind: (kind_key, message.get(kind_key)), ..message })
    }

    pub(super) fn kind(&self) -> &str {
        self.kind.1.as_deref().unwrap_or_default()
    }

    pub(super) fn get<T: Deserialize<'a>>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.fields.get(key)?.get()).ok()
    }

    /// Only for a message of a kind that the protocol has.
    pub(super) fn fault(&self, how: &str) -> String {
        format!("sent a `{}` message {how}", self.kind())
    }

    /// Refuses a message whose `key` names another stream than `own`.
    pub(super) fn check_stream(&self, key: &str, own: &str) -> Result<(), String> {
        match self.get::<String>(key) {
            Some(named) if named != own => {
                Err(self.fault(&format!("with another `{key}` than that of `start`")))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn audio(&self, encoding: Encoding, rate: SampleRate) -> Result<Incoming, String> {
        let Media { payload } =
            self.get("media").ok_or_else(|| self.fault("without text in `media.payload`"))?;
        let bytes = BASE64_STANDARD.decode(&*payload);
        let bytes = bytes.map_err(|_| self.fault("whose payload is not base64"))?;
        let samples = encoding.decode(&bytes);
        let samples = samples.map_err(|how| self.fault(&format!("whose payload {how}")))?;
        Ok(Incoming::Audio(Pcm { rate, samples }))
    }

    pub(super) fn mark_name(&self) -> Result<String, String> {
        let mark: Option<Mark> = self.get("mark");
        mark.map(|mark| mark.name).ok_or_else(|| self.fault("without text in `mark.name`"))
    }

    /// For a message of another kind, a carrier logs one warning a call, and the call goes on.
    pub(super) fn pass_over(&self, carrier: &str, has_warned: &mut bool) -> Incoming {
        if mem::replace(has_warned, true) {
            return Incoming::Report(Report::Other("unknown".into()));
        }
        let (key, kind) = &self.kind;
        let what = kind.as_ref().map_or(format!("that names no `{key}`"), |kind| {
            format!("with the {key} `{}`", &kind[..kind.floor_char_boundary(LONGEST_KIND_SHOWN)])
        });
        let text = format!("{carrier} would drop its message {what}");
        Incoming::Report(Report::Error { text, fatal: false })
    }
}

pub(super) fn clear() -> Incoming {
    Incoming::Report(Report::signal(EventKind::BotInterrupted))
}
