//! A call over WebRTC, with its offer and answer as Pipecat's SmallWebRTC exchanges them.

mod candidates;
mod peer;

use std::time::Duration;

use serde_json::json;
use tokio::time::{Instant, sleep_until, timeout};
use url::Url;

use super::address::Headers;
use super::dial_error::DialError;
use super::seam::{Arrivals, Departure, Departures, Transport};
use super::{http, runner, tcp};
use crate::timeline::Closing;
use crate::wire::{Frame, Parameters};
use peer::{News, Peer};

/// A bot streams even its silence, and answers a check each second. UDP has no other sign of death.
const LONGEST_SILENCE: Duration = Duration::from_secs(5);

pub(super) struct WebRtcCall(Peer);

impl WebRtcCall {
    /// Returns once the data channel is open.
    pub(super) async fn dial(
        url: &Url,
        headers: &Headers,
        parameters: &Parameters,
        patience: Duration,
    ) -> Result<Self, DialError> {
        let url = runner::place_of_offer(url, headers, patience).await?;
        let stream = tcp::open(&url, patience).await?;
        let (local, host) = (stream.get_ref().local_addr()?, stream.get_ref().peer_addr()?);
        let (mut peer, sdp) = Peer::offer(local.ip()).await?;
        let mut offer = json!({"sdp": sdp, "type": "offer"});
        if !parameters.is_empty() {
            offer["request_data"] = json!(parameters);
        }
        let answer = http::post_json(stream, &url, headers, &offer, patience).await?;
        let sdp = answer["sdp"].as_str();
        let sdp = sdp.ok_or_else(|| DialError::misbehaved("answered the offer with no `sdp`"))?;
        let (sdp, addresses) = candidates::sift(sdp, host.ip());
        let unreached = |why: String| {
            DialError::new(why).with_hint(
                "the media takes UDP, straight to an address that the bot names; \
                 aiortc names none on loopback, so its machine needs another",
            )
        };
        if addresses.is_empty() {
            return Err(unreached(
                "its answer names no address that may be called from here".into(),
            ));
        }
        peer.take_answer(sdp, &addresses).await?;
        let opened = timeout(2 * patience, peer.open()).await.map_err(|_| {
            let waited = (2 * patience).as_millis();
            unreached(format!("it answered the offer, but no connection came about in {waited} ms"))
        });
        opened?.map(|()| Self(peer))
    }

    /// Hands on all that has come. An error says how the call ended.
    fn hand_on(&mut self, arrivals: &Arrivals) -> Result<(), Closing> {
        while let Some(news) = self.0.news() {
            match news {
                News::Frame(frame) => arrivals.count().map(|()| arrivals.frame(frame))?,
                News::Closed(closing) => return Err(closing),
                News::Opened => {}
            }
        }
        Ok(())
    }

    /// Waits for one datagram or timer. Safe to cancel.
    async fn listen(&mut self) -> Result<(), Closing> {
        let silent_at = self.0.heard_at + LONGEST_SILENCE;
        tokio::select! {
            biased;
            () = self.0.wait() => Ok(()),
            () = sleep_until(silent_at) => {
                let silence = LONGEST_SILENCE.as_secs();
                Err(Closing::Crashed(format!("no packet came for {silence} s")))
            }
        }
    }

    async fn carry(
        &mut self,
        arrivals: &Arrivals,
        departures: &mut Departures,
    ) -> Result<(), Closing> {
        loop {
            self.hand_on(arrivals)?;
            self.0.flush().await;
            tokio::select! {
                biased;
                departure = departures.next() => match departure {
                    Departure::Frame(Frame::Text(text)) => self.0.send_text(text),
                    Departure::Frame(Frame::Binary(opus)) => self.0.send_audio(opus),
                    Departure::Frame(_) => unreachable!("this wire encodes its own sound"),
                    Departure::Ping => arrivals.pong(),
                    Departure::HangUp => return Ok(()),
                },
                listened = self.listen() => listened?,
            }
        }
    }

    /// Waits for a sign of life, so that a bot which died after its last word does not pass.
    async fn see_alive(&mut self) -> Result<(), Closing> {
        let asked = Instant::now();
        while self.0.heard_at < asked {
            self.listen().await?;
            self.0.flush().await;
        }
        Ok(())
    }
}

impl Transport for WebRtcCall {
    const FAREWELL: Duration = LONGEST_SILENCE.saturating_add(Duration::from_secs(1));

    async fn serve(mut self, arrivals: &Arrivals, mut departures: Departures) -> Option<Closing> {
        let fault = match self.carry(arrivals, &mut departures).await {
            Ok(()) => self.see_alive().await.err(),
            Err(closing) => {
                arrivals.close(closing);
                None
            }
        };
        self.0.close().await;
        fault
    }
}
