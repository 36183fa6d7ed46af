//! A call on a plain connection, in messages that each begin with their length.

use std::io::ErrorKind;

use tokio::io::{
    AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader,
};

use super::seam::{Arrivals, Departure, Departures, Transport};
use super::tcp;
use crate::timeline::Closing;
use crate::wire::Frame;

/// A message's head, which ends in the length of the rest, most significant byte first.
#[derive(Clone, Copy)]
pub(super) struct Framing {
    type_bytes: usize,
    length_bytes: usize,
    most_bytes: usize,
}

impl Framing {
    pub(super) const AUDIOSOCKET: Self =
        Self { type_bytes: 1, length_bytes: 2, most_bytes: u16::MAX as usize };
    pub(super) const LIVEKIT: Self = Self { type_bytes: 0, length_bytes: 4, most_bytes: 1 << 20 };
}

pub(super) struct Framed(pub(super) tcp::Stream, pub(super) Framing);

impl Transport for Framed {
    async fn serve(self, arrivals: &Arrivals, departures: Departures) -> Option<Closing> {
        let (reader, writer) = tokio::io::split(self.0);
        arrivals.close(tokio::select! {
            closing = read(BufReader::new(reader), self.1, arrivals) => closing,
            closing = write(writer, departures, arrivals) => closing,
        });
        None
    }
}

async fn read(
    mut reader: impl AsyncBufRead + Unpin,
    framing: Framing,
    arrivals: &Arrivals,
) -> Closing {
    loop {
        match next(&mut reader, framing).await.and_then(|it| arrivals.count().and(Ok(it))) {
            Ok(message) => arrivals.frame(Frame::Binary(message)),
            Err(closing) => return closing,
        }
        // A bot that floods must not hold up the microphones.
        tokio::task::yield_now().await;
    }
}

/// A whole message, head and all.
async fn next(
    reader: &mut (impl AsyncBufRead + Unpin),
    Framing { type_bytes, length_bytes, most_bytes }: Framing,
) -> Result<Vec<u8>, Closing> {
    // A bot that closes with the caller's audio unread resets the connection.
    match reader.fill_buf().await.map_err(|error| error.kind()) {
        Ok([]) | Err(ErrorKind::ConnectionReset) => return Err(Closing::HungUp),
        Err(other) => return Err(Closing::Crashed(other.to_string())),
        Ok(_) => {}
    }
    let cut_short = |_| Closing::Crashed("its last message was cut short".into());
    let head_bytes = type_bytes + length_bytes;
    let mut message = vec![0; head_bytes];
    reader.read_exact(&mut message).await.map_err(cut_short)?;
    let length = message[type_bytes..].iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
    if length > most_bytes {
        return Err(Closing::Misbehaved(format!(
            "sent a message of over {} KiB",
            most_bytes >> 10
        )));
    }
    message.resize(head_bytes + length, 0);
    reader.read_exact(&mut message[head_bytes..]).await.map_err(cut_short)?;
    Ok(message)
}

async fn write(
    mut writer: impl AsyncWrite + Unpin,
    mut departures: Departures,
    arrivals: &Arrivals,
) -> Closing {
    loop {
        match departures.next().await {
            Departure::Frame(Frame::Binary(message)) => {
                match tcp::unless_blocked(writer.write_all(&message)).await {
                    Err(closing) => return closing,
                    Ok(Err(_)) => return tcp::after_the_readers_word().await,
                    Ok(Ok(())) => {}
                }
            }
            Departure::Frame(_) => unreachable!("these wires' messages are binary"),
            Departure::Ping => arrivals.pong(),
            Departure::HangUp => {
                // The call is over, whether or not the bot is told.
                let _ = writer.shutdown().await;
                return tcp::after_the_readers_word().await;
            }
        }
    }
}
