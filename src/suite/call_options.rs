//! The settings that every call of a plan shares.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Plan, Remote, Work};
use crate::engines::{EngineError, Engines};
use crate::redact::Redaction;
use crate::scenario::{Feature, Scenario};
use crate::session::Session;
use crate::transport::{AddressError, PhoneOptions};

/// What is asked of every call. Where a field is `None`, the session's default holds.
/// This type is also the `options` of the daemon's API.
#[derive(Clone, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct CallOptions {
    #[serde(skip)]
    pub(crate) engines: Engines,
    /// What places the calls, with engines of its own, if this process does not.
    #[serde(skip)]
    pub(crate) remote: Option<Arc<dyn Remote>>,
    /// Secret: never shown or saved.
    pub(crate) headers: Vec<(String, String)>,
    /// For the calls whose wire has them. As secret as the headers.
    pub(crate) parameters: Vec<(String, String)>,
    /// Its password and token are as secret.
    #[serde(skip_serializing_if = "PhoneOptions::is_default")]
    pub(crate) phone: PhoneOptions,
    pub(crate) connect_timeout: Option<Duration>,
    pub(crate) ready_timeout: Option<Duration>,
    pub(crate) default_timeout: Option<Duration>,
    pub(crate) settle: Option<Duration>,
    pub(crate) trigger_disconnect: bool,
    pub(crate) fail_when_unsure: bool,
    pub(crate) timing_only: bool,
    #[serde(skip_serializing_if = "Redaction::is_empty")]
    pub(crate) redact: Redaction,
    /// For each simulation's first run; each further run takes the next number.
    pub(crate) seed: Option<u32>,
}

impl Default for CallOptions {
    fn default() -> Self {
        Self {
            engines: Engines::default(),
            remote: None,
            headers: Vec::new(),
            parameters: Vec::new(),
            phone: PhoneOptions::default(),
            connect_timeout: None,
            ready_timeout: None,
            default_timeout: None,
            settle: None,
            trigger_disconnect: false,
            fail_when_unsure: true,
            timing_only: false,
            redact: Redaction::default(),
            seed: None,
        }
    }
}

/// How far the seed moves for each call that takes the place of an invalid one.
const RETRY_SEEDS: u32 = 1_000_000;

/// Why a plan cannot begin.
#[derive(Debug, thiserror::Error)]
pub(crate) enum PreflightError {
    #[error(transparent)]
    Address(#[from] AddressError),
    #[error(transparent)]
    Engine(#[from] EngineError),
    #[error("none of these calls is on a wire that has parameters; name the bot's with --wire")]
    IdleParameters,
    #[error("none of these calls is on a wire that has headers; leave them out")]
    IdleHeaders,
}

impl CallOptions {
    /// Finds what would stop `plan` before any bot is spawned or called: a bad address or header,
    /// or a missing model.
    pub(crate) fn check(&self, plan: &Plan) -> Result<(), PreflightError> {
        let wires = Vec::from_iter(plan.wires().iter().map(|wire| wire.capabilities()));
        if !self.parameters.is_empty() && !wires.iter().any(|wire| wire.has(Feature::Parameters)) {
            return Err(PreflightError::IdleParameters);
        }
        if !self.headers.is_empty() && !wires.iter().any(|wire| wire.has(Feature::Headers)) {
            return Err(PreflightError::IdleHeaders);
        }
        for run in plan.runs.iter().filter(|run| run.id.attempt == 1) {
            let session = match &run.work {
                Work::Call { scenario, url } => self.session(scenario, url)?,
                Work::Spawn { scenario, command } => {
                    self.session(scenario, &command.url_at(command.base_port))?
                }
                _ => continue,
            };
            session.check_address()?;
            if self.remote.is_none() {
                session.check_engines()?;
            }
        }
        Ok(())
    }

    /// The session of a scenario's attempt number `attempt`.
    pub(crate) fn attempt(
        &self,
        scenario: &Scenario,
        url: &str,
        attempt: usize,
        retry: u32,
    ) -> Result<Session, AddressError> {
        let session = self.session(scenario, url)?;
        Ok(match self.seed {
            Some(first) => session.seed(
                first
                    .wrapping_add(attempt as u32)
                    .wrapping_sub(1)
                    .wrapping_add(retry.wrapping_mul(RETRY_SEEDS)),
            ),
            None => session,
        })
    }

    fn session(&self, scenario: &Scenario, url: &str) -> Result<Session, AddressError> {
        let mut session = Session::new(scenario.clone(), url)?
            .engines(self.engines.clone())
            .phone(self.phone.clone())
            .trigger_disconnect(self.trigger_disconnect)
            .redact(self.redact.clone())
            .timing_only(self.timing_only)
            .fail_when_unsure(self.fail_when_unsure);
        for (name, value) in &self.headers {
            session = session.header(name, value)?;
        }
        for (name, value) in &self.parameters {
            session = session.parameter(name, value);
        }
        if let Some(timeout) = self.connect_timeout {
            session = session.connect_timeout(timeout);
        }
        if let Some(timeout) = self.ready_timeout {
            session = session.ready_timeout(timeout);
        }
        if let Some(timeout) = self.default_timeout {
            session = session.default_timeout(timeout);
        }
        if let Some(settle) = self.settle {
            session = session.settle(settle);
        }
        Ok(session)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_must_ask_for_unsure_passes() {
        let fails = |json| serde_json::from_str::<CallOptions>(json).unwrap().fail_when_unsure;
        assert!(fails("{}"));
        assert!(!fails(r#"{"fail_when_unsure": false}"#));
    }
}
