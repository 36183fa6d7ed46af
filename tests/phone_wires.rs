//! Telnyx, Plivo, Exotel and Vonage through Pipecat's own serializers, and AudioSocket.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;

use crate::support::{Pipecat, PipecatBot, Run, expect_failure, mock, real_time};
use crate::twilio::with_turns;

/// The type and payload of the caller's next AudioSocket message.
fn next_message(stream: &mut TcpStream) -> Option<(u8, Vec<u8>)> {
    let mut head = [0; 3];
    stream.read_exact(&mut head).ok()?;
    let mut payload = vec![0; u16::from_be_bytes([head[1], head[2]]).into()];
    stream.read_exact(&mut payload).ok()?;
    Some((head[0], payload))
}

/// 20 ms of a loud 1 kHz tone.
fn tone() -> Vec<u8> {
    let wave = [[0, 0x20].repeat(4), [0, 0xe0].repeat(4)].concat();
    [vec![0x10, 1, 64], wave.repeat(20)].concat()
}

fn call_audiosocket<T: Send + 'static>(
    bot: impl FnOnce(TcpStream) -> T + Send + 'static,
) -> (Run, T) {
    let (port, bot) = mock::listen(bot);
    let sandbox =
        with_turns("[{dtmf: '5', expect: [event: bot_started_speaking, event: bot_ended]}]");
    let flags = format!(
        "run s.yaml --json --any-sound --wire audiosocket --bot-url tcp://127.0.0.1:{port} \
         --parameter uuid=07070707-0707-0707-0707-070707070707"
    );
    (sandbox.voxcheck(flags.split(' ')), bot.join().unwrap())
}

#[test]
fn an_audiosocket_bot_passes_if_it_paces_its_audio_and_fails_if_it_sends_a_burst() {
    let _alone = real_time();
    let (run, heard) = call_audiosocket(|mut stream| {
        let mut heard = Vec::new();
        while heard.len() < 70 {
            heard.push(next_message(&mut stream).unwrap());
            // In two parts, as TCP may bring it.
            if heard.len() > 30 {
                tone().chunks(200).for_each(|part| stream.write_all(part).unwrap());
            }
        }
        stream.write_all(&[0, 0, 0]).unwrap();
        while next_message(&mut stream).is_some() {}
        heard
    });
    run.expect_exit(0);
    assert_eq!(heard[0], (1, vec![7; 16]));
    assert!(heard.contains(&(3, vec![b'5'])) && heard.contains(&(0x10, vec![0; 320])));

    for (bytes, words) in [(tone().repeat(100), "ahead of time"), (vec![0xff, 0, 0], "type 0xff")] {
        let (run, ()) = call_audiosocket(move |mut stream| {
            stream.write_all(&bytes).unwrap();
            while next_message(&mut stream).is_some() {}
        });
        expect_failure(&run, "protocol_error", words);
    }
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "slow"]
    fn each_carrier_carries_speech_keys_and_a_hang_up() {
        let _alone = real_time();
        let bot = PipecatBot::start_with(Pipecat::V1_19, |command| command.arg("--phone"));
        let sandbox = with_turns(
            "[{expect: [event: bot_started_speaking]},
          {dtmf: '1#', expect: [event: bot_interrupted, {event: response, text_contains: noon}]},
          {user: 'Thank you, goodbye.', expect: [event: bot_ended]}]",
        );
        thread::scope(|scope| {
            for (wire, path) in
                [("telnyx", "/ws"), ("plivo", "/ws"), ("exotel", "/ws"), ("vonage", "/vonage")]
            {
                let (url, sandbox) =
                    (format!("{}{path}", bot.url().trim_end_matches("/ws")), &sandbox);
                scope.spawn(move || {
                    let flags = [
                        "--wire",
                        wire,
                        "--logs-dir",
                        wire,
                        "--threads",
                        "1",
                        "--connect-timeout",
                        "60",
                    ];
                    sandbox
                        .voxcheck([&["run", "s.yaml", "--bot-url", &url][..], &flags].concat())
                        .expect_exit(0);
                });
            }
        });
    }
}
