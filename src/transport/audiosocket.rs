//! A call on a plain connection, in AudioSocket's messages: a type, a 16-bit length and a payload.

use std::io::{self, ErrorKind};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use url::Url;

use super::dial_error::DialError;
use super::seam::{Arrivals, Departure, Departures, Transport};
use super::tcp;
use crate::timeline::Closing;
use crate::wire::Frame;

pub(super) struct AudioSocket(tcp::Stream);

impl AudioSocket {
    pub(super) async fn dial(url: &Url, patience: Duration) -> Result<Self, DialError> {
        tcp::open(url, patience).await.map(Self)
    }
}

impl Transport for AudioSocket {
    async fn serve(self, arrivals: &Arrivals, departures: Departures) -> Option<Closing> {
        let (reader, writer) = tokio::io::split(self.0);
        arrivals.close(tokio::select! {
            closing = read(BufReader::new(reader), arrivals) => closing,
            closing = write(writer, departures, arrivals) => closing,
        });
        None
    }
}

async fn read(mut reader: impl AsyncRead + Unpin, arrivals: &Arrivals) -> Closing {
    loop {
        // A bot that closes with the caller's audio unread resets the connection.
        let kind = match reader.read_u8().await.map_err(|error| error.kind()) {
            Ok(kind) => kind,
            Err(ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset) => return Closing::HungUp,
            Err(other) => return Closing::Crashed(other.to_string()),
        };
        let Ok(message) = rest_of(kind, &mut reader).await else {
            return Closing::Crashed("its last message was cut short".into());
        };
        if let Err(closing) = arrivals.count() {
            return closing;
        }
        arrivals.frame(Frame::Binary(message));
        // A bot that floods must not hold up the microphones.
        tokio::task::yield_now().await;
    }
}

async fn rest_of(kind: u8, reader: &mut (impl AsyncRead + Unpin)) -> io::Result<Vec<u8>> {
    let length = reader.read_u16().await?;
    let mut payload = vec![0; length.into()];
    reader.read_exact(&mut payload).await?;
    Ok([&[kind][..], &length.to_be_bytes(), &payload].concat())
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
            Departure::Frame(_) => unreachable!("AudioSocket's messages are binary"),
            Departure::Ping => arrivals.pong(),
            Departure::HangUp => {
                // The call is over, whether or not the bot is told.
                let _ = writer.shutdown().await;
                return tcp::after_the_readers_word().await;
            }
        }
    }
}
