//! Joins a SIP call's dialog, its two sockets and the microphone.

use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until};

use super::channel::{Channel, Received};
use super::media::{Media, MediaFault};
use super::signalling::{Action, Dialog, LONGEST_FAREWELL};
use super::uri::SipUri;
use super::{ports, settings};
use crate::scenario::EventKind;
use crate::timeline::{Closing, Report};
use crate::transport::dial_error::DialError;
use crate::transport::phone_options::PhoneOptions;
use crate::transport::seam::{Arrivals, Departure, Departures, Transport};
use crate::transport::tcp::RETRY_AFTER;
use crate::wire::Frame;
use crate::wire::sip::SipCodec;
use crate::wire::sip::sdp::OwnMedia;

pub(in crate::transport) struct SipCall {
    dialog: Dialog,
    channel: Channel,
    media: Media,
    /// What the dialog's times count from.
    began: Instant,
    /// Where the last request went. A fault is the bot's only if it comes from there or the first hop.
    next_hop: SocketAddr,
    is_held: bool,
    is_unheard: bool,
}

impl SipCall {
    /// Sends the INVITE, and returns once the far end has said anything to it.
    pub(in crate::transport) async fn dial(
        uri: &SipUri,
        headers: Vec<(String, String)>,
        phone: &PhoneOptions,
        patience: Duration,
    ) -> Result<Self, DialError> {
        let channel = Channel::open(uri, phone, patience).await?;
        let socket = ports::bind(channel.local.ip(), phone.sip_ports.clone()).await?;
        let codecs = if phone.sip_codecs.is_empty() { SipCodec::ALL } else { &phone.sip_codecs };
        let address = settings::advertised(phone, socket.local_addr()?);
        let own = OwnMedia::new(address, codecs, uri.is_secure);
        let mut call = Self {
            media: Media::new(socket, codecs, own.key),
            dialog: Dialog::new(settings::caller(uri, headers, phone, channel.local), own),
            next_hop: channel.first_hop,
            channel,
            began: Instant::now(),
            is_held: false,
            is_unheard: false,
        };
        call.reach(patience).await?;
        call.channel.hear_from_any().map_err(DialError::ours)?;
        Ok(call)
    }

    async fn reach(&mut self, patience: Duration) -> Result<(), DialError> {
        let (mut give_up, mut failure) = (pin!(sleep(patience)), DialError::silence(patience));
        while !self.dialog.has_heard() {
            while let Some(Action::Send(_, message)) = self.dialog.actions.pop_front() {
                self.channel
                    .send(self.next_hop, message.as_bytes())
                    .await
                    .map_err(DialError::new)?;
            }
            tokio::select! {
                biased;
                received = self.channel.receive() => match received {
                    Received::Refusal(error) => {
                        failure = error.into();
                        self.dialog.dial_again(self.began.elapsed() + RETRY_AFTER);
                    }
                    received => self.take(received),
                },
                () = &mut give_up => return Err(failure),
                () = sleep_until(self.began + self.dialog.next_tick()) => {
                    self.dialog.tick(self.began.elapsed());
                }
            }
        }
        Ok(())
    }

    fn take(&mut self, received: Received) {
        let now = self.began.elapsed();
        match received {
            Received::Message(message, source) => {
                let is_from_bot = [self.channel.first_hop, self.next_hop].contains(&source);
                self.dialog.receive(now, &message, source, is_from_bot);
            }
            Received::Refusal(_) => {}
            Received::End(closing) => self.dialog.lose(closing),
        }
    }

    async fn act(&mut self, arrivals: &Arrivals) {
        while let Some(action) = self.dialog.actions.pop_front() {
            match action {
                Action::Send(hop, message) => {
                    let to = self.channel.address_of(&hop);
                    if hop.is_named() {
                        self.next_hop = to;
                    }
                    if let Err(closing) = self.channel.send(to, message.as_bytes()).await {
                        self.dialog.lose(closing);
                    }
                }
                Action::Media(far) => {
                    if std::mem::replace(&mut self.is_held, !far.hears) == far.hears {
                        arrivals.report(Report::Held(self.is_held));
                    }
                    let followed = self.media.follow(*far, self.channel.first_hop.ip()).await;
                    self.heed(followed, arrivals);
                }
                Action::Answered { rang } => arrivals.report(Report::Answered { rang }),
                Action::Transfer(target) => {
                    arrivals.report(Report::text(EventKind::Transfer, target))
                }
                Action::Close(closing) => arrivals.close(closing),
            }
        }
    }

    fn heed(&mut self, result: Result<(), MediaFault>, arrivals: &Arrivals) {
        match result {
            // Before the answer, the caller has nothing to say.
            Err(MediaFault::Unheard(why)) if !self.is_unheard && self.dialog.is_answered() => {
                self.is_unheard = true;
                arrivals.report(Report::Unheard(why));
            }
            Err(MediaFault::Ended(closing)) => self.dialog.break_off(self.began.elapsed(), closing),
            _ => {}
        }
    }

    async fn depart(&mut self, departure: Departure, arrivals: &Arrivals) {
        match departure {
            Departure::Frame(Frame::Sound(pcm)) => {
                let sent = self.media.send(&pcm).await;
                self.heed(sent, arrivals);
            }
            Departure::Frame(Frame::Keys(keys)) => self.media.sender.press(&keys),
            Departure::Frame(_) => unreachable!("a SIP call carries only sound and keys"),
            Departure::Ping => arrivals.pong(),
            Departure::HangUp => self.dialog.hang_up(self.began.elapsed()),
        }
    }
}

impl Transport for SipCall {
    const FAREWELL: Duration = LONGEST_FAREWELL.saturating_add(Duration::from_secs(1));

    async fn serve(mut self, arrivals: &Arrivals, mut departures: Departures) -> Option<Closing> {
        let mut timer = pin!(sleep_until(self.began));
        loop {
            self.act(arrivals).await;
            if self.dialog.is_over() {
                return self.dialog.fault_at_hang_up;
            }
            if timer.deadline() != self.began + self.dialog.next_tick() {
                timer.as_mut().reset(self.began + self.dialog.next_tick());
            }
            let is_live = !self.dialog.is_leaving();
            tokio::select! {
                biased;
                departure = departures.next(), if is_live => self.depart(departure, arrivals).await,
                () = &mut timer => self.dialog.tick(self.began.elapsed()),
                packet = self.media.receive(), if is_live => {
                    let packet = arrivals.count().map_err(MediaFault::Ended).and(packet);
                    let stamp = |it: Option<_>| it.map_or((), |it| arrivals.frame(Frame::Binary(it)));
                    self.heed(packet.map(stamp), arrivals);
                }
                received = self.channel.receive() => match arrivals.count() {
                    Err(flood) if is_live => self.dialog.break_off(self.began.elapsed(), flood),
                    _ => self.take(received),
                },
            }
        }
    }
}
