//! All that is asked of one call.

use std::sync::Arc;
use std::time::Duration;

use crate::assess::Rules;
use crate::audio::SampleRate;
use crate::caller::HearingOut;
use crate::engines::{Engines, Speech, Transcriber};
use crate::judge::Judge;
use crate::scenario::Scenario;
use crate::transport::Address;

/// A scenario, a bot, and how to go about the call.
pub(super) struct Settings {
    pub(super) scenario: Scenario,
    pub(super) address: Address,
    pub(super) engines: Engines,
    pub(super) own_engines: OwnEngines,
    pub(super) connect_timeout: Option<Duration>,
    pub(super) ready_timeout: Duration,
    pub(super) default_timeout: Duration,
    pub(super) settle: Duration,
    pub(super) stop_bot: bool,
    pub(super) fail_when_unsure: bool,
    /// Whether any voice is taken for a reply, with no transcript.
    pub(super) timing_only: bool,
    /// Whether the call lasts until its last reply is over, as a replay needs.
    pub(super) hears_last_reply: bool,
    pub(super) seed: Option<u32>,
}

/// The engines that a program brought, in place of the local ones.
#[derive(Default)]
pub(super) struct OwnEngines {
    pub(super) speech: Option<Arc<dyn Speech>>,
    pub(super) transcriber: Option<Arc<dyn Transcriber>>,
    pub(super) judge: Option<Arc<dyn Judge>>,
}

impl Settings {
    pub(super) fn new(scenario: Scenario, address: Address) -> Self {
        Self {
            scenario,
            address,
            engines: Engines::default(),
            own_engines: OwnEngines::default(),
            connect_timeout: None,
            ready_timeout: Duration::from_secs(60),
            default_timeout: Duration::from_secs(60),
            settle: Duration::from_secs(1),
            stop_bot: false,
            fail_when_unsure: true,
            timing_only: false,
            hears_last_reply: false,
            seed: None,
        }
    }

    /// A bot that connects to its caller has yet to be started.
    pub(super) fn connect_timeout(&self) -> Duration {
        let usual = if self.scenario.wire.capabilities().waits_for_bot { 60 } else { 5 };
        self.connect_timeout.unwrap_or(Duration::from_secs(usual))
    }

    pub(super) fn speech_rate(&self) -> SampleRate {
        self.address.phone.speech_rate(&self.scenario)
    }

    pub(super) fn rules(&self) -> Rules {
        let rules = Rules::new(&self.scenario, self.default_timeout, self.settle);
        if self.timing_only { rules.untranscribed_if_possible(&self.scenario) } else { rules }
    }

    pub(super) fn hearing_out(&self) -> HearingOut {
        match (self.timing_only, self.hears_last_reply) {
            (true, _) => HearingOut::EveryReply,
            (false, true) => HearingOut::LastReply,
            (false, false) => HearingOut::Speech,
        }
    }
}
