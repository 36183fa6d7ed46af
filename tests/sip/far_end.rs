//! A SIP phone inside the test, which does just what the test says.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

const FRAME: Duration = Duration::from_millis(20);
const PATIENCE: Duration = Duration::from_secs(60);

pub struct FarEnd {
    sip: UdpSocket,
    pub rtp: UdpSocket,
    caller: SocketAddr,
    pub invite: String,
    requests: u32,
    packets: u16,
    began: Instant,
}

pub fn socket() -> UdpSocket {
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    socket
}

/// Takes one INVITE, and goes on with `act`. Returns its URL.
pub fn ringing<T: Send + 'static>(
    act: impl FnOnce(FarEnd) -> T + Send + 'static,
) -> (String, JoinHandle<T>) {
    let sip = socket();
    let url = format!("sip:bot@{}", sip.local_addr().unwrap());
    let serve = move || {
        let ((invite, caller), began) = (receive(&sip), Instant::now());
        act(FarEnd { sip, rtp: socket(), caller, invite, requests: 0, packets: 0, began })
    };
    (url, thread::spawn(serve))
}

/// The same, once it has answered.
pub fn answering<T: Send + 'static>(
    act: impl FnOnce(FarEnd) -> T + Send + 'static,
) -> (String, JoinHandle<T>) {
    ringing(|far| {
        far.respond(&far.invite, "200 OK", &far.sdp(""));
        far.wait_for("ACK");
        act(far)
    })
}

fn receive(socket: &UdpSocket) -> (String, SocketAddr) {
    let mut buffer = [0; 4096];
    let (length, source) = socket.recv_from(&mut buffer).unwrap();
    (String::from_utf8_lossy(&buffer[..length]).into(), source)
}

/// The rest of the first line that begins with `start`.
pub fn line<'a>(message: &'a str, start: &str) -> &'a str {
    message.lines().find_map(|line| line.strip_prefix(start)).unwrap_or_default()
}

impl FarEnd {
    pub fn sdp(&self, more: &str) -> String {
        let port = self.rtp.local_addr().unwrap().port();
        format!(
            "v=0\r\no=- 1 1 IN IP4 127.0.0.1\r\ns=-\r\nc=IN IP4 127.0.0.1\r\nt=0 0\r\n\
             m=audio {port} RTP/AVP 0 101\r\na=rtpmap:101 telephone-event/8000\r\n{more}"
        )
    }

    pub fn send(&self, message: &str) {
        self.sip.send_to(message.as_bytes(), self.caller).unwrap();
    }

    fn send_with(&self, head: &str, sdp: &str) {
        let (contact, length) = (self.sip.local_addr().unwrap(), sdp.len());
        self.send(&format!(
            "{head}Contact: <sip:{contact}>\r\nContent-Type: application/sdp\r\n\
             Content-Length: {length}\r\n\r\n{sdp}"
        ));
    }

    pub fn respond(&self, request: &str, status: &str, sdp: &str) {
        let copied = ["Via:", "From:", "Call-ID:", "CSeq:"];
        let copied = copied.map(|name| format!("{name}{}\r\n", line(request, name))).concat();
        let to = line(&self.invite, "To:");
        self.send_with(&format!("SIP/2.0 {status}\r\n{copied}To:{to};tag=far\r\n"), sdp);
    }

    /// Returns the caller's response.
    pub fn request(&mut self, method: &str, headers: &str, sdp: &str) -> String {
        self.requests += 1;
        let [from, to, id] = ["To:", "From:", "Call-ID:"].map(|name| line(&self.invite, name));
        let head = |method| {
            format!(
                "{method} sip:{0} SIP/2.0\r\nVia: SIP/2.0/UDP far;branch=z9hG4bK{method}{1}\r\n\
                 From:{from};tag=far\r\nTo:{to}\r\nCall-ID:{id}\r\nCSeq: {1} {method}\r\n{headers}",
                self.caller, self.requests
            )
        };
        self.send_with(&head(method), sdp);
        let response = self.wait_for("SIP/2.0");
        if method == "INVITE" {
            self.send_with(&head("ACK"), "");
        }
        response
    }

    pub fn wait_for(&self, start: &str) -> String {
        let mut messages = std::iter::repeat_with(|| receive(&self.sip).0);
        messages.find(|message| message.starts_with(start)).unwrap()
    }

    /// Waits for the caller's BYE, and answers it.
    pub fn stay(&self) {
        self.respond(&self.wait_for("BYE"), "200 OK", "");
    }

    /// Waits for the caller's CANCEL, and ends the call as that asks.
    pub fn stop_ringing(&self) {
        self.respond(&self.wait_for("CANCEL"), "200 OK", "");
        self.respond(&self.invite, "487 Request Terminated", "");
        self.wait_for("ACK");
    }

    pub fn send_media(&self, from: &UdpSocket, datagram: &[u8]) {
        let port = line(&self.invite, "m=audio ").split(' ').next().unwrap().parse().unwrap();
        from.send_to(datagram, (Ipv4Addr::LOCALHOST, port)).unwrap();
    }

    /// Plays a loud 1 kHz tone from `from`, less the packets that `is_lost` picks by their place.
    pub fn play_from(&mut self, from: &UdpSocket, frames: u32, is_lost: fn(u32) -> bool) {
        let start = self.began.elapsed();
        for place in 0..frames {
            let time = start + FRAME * place;
            thread::sleep(time.saturating_sub(self.began.elapsed()));
            self.packets += 1;
            let timestamp = ((time.as_micros() / 125) as u32).to_be_bytes();
            let head = [&[0x80, 0][..], &self.packets.to_be_bytes(), &timestamp, &[0; 4]].concat();
            let tone = [0x90, 0x90, 0x90, 0x90, 0x10, 0x10, 0x10, 0x10].repeat(20);
            if !is_lost(place) {
                self.send_media(from, &[head, tone].concat());
            }
        }
    }

    pub fn play(&mut self, frames: u32) {
        self.play_from(&self.rtp.try_clone().unwrap(), frames, |_| false);
    }
}
