//! Whether a call went to the bot that was spawned for it. Any process can take the bot's port
//! between the moment it is found free and the moment the bot binds it.
//!
//! The kernel's tables prove that for a bot whose own processes hold the port. A container's port
//! is held by a proxy that is no relative of the bot's, so there the proof is that the port closes
//! when the bot ends, and not before.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::process::ExitStatus;
use std::time::Duration;

use rustix::process::Pid;
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use super::process::GRACE;
use super::{BotProcess, Port};

/// How long a server that takes only one call needs to close its port by itself.
const TIME_TO_LEAVE: Duration = Duration::from_secs(1);
/// How long a proxy may keep the port after its bot has ended.
const TIME_TO_CLOSE: Duration = Duration::from_secs(3);
const PROBE_EVERY: Duration = Duration::from_millis(250);

pub(crate) enum PortOwner {
    Bot,
    /// The port outlived the bot. The status is the bot's, if it exited by itself.
    Other(Option<ExitStatus>),
    Unknown,
}

/// Whether `port` has sockets, and each is open in a process of `group` or a descendant of one.
pub(crate) fn group_holds_port(group: Pid, port: u16, may_use_udp: bool) -> bool {
    let mut sockets = sockets_on(port, "tcp");
    if may_use_udp {
        sockets.extend(sockets_on(port, "udp"));
    }
    if sockets.is_empty() {
        return false;
    }
    for process in members_and_descendants(group) {
        let files = fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten().flatten();
        for target in files.filter_map(|file| file.path().read_link().ok()) {
            sockets.remove(&*target.to_string_lossy());
        }
    }
    sockets.is_empty()
}

/// Ends `bot`, after its call, and sees whether `port` closes with it.
pub(crate) async fn stop_and_find_owner(mut bot: BotProcess, port: &Port) -> PortOwner {
    let mut exit = timeout(TIME_TO_LEAVE, bot.exited()).await.ok();
    let was_open = exit.is_none() && is_open(port).await;
    if exit.is_none() && !was_open {
        exit = timeout(GRACE, bot.exited()).await.ok();
    }
    bot.stop().await;
    let closing = async {
        while is_open(port).await {
            sleep(PROBE_EVERY).await;
        }
    };
    match timeout(TIME_TO_CLOSE, closing).await {
        Err(_) => PortOwner::Other(exit),
        Ok(()) if was_open || exit.is_some_and(|status| status.success()) => PortOwner::Bot,
        Ok(()) => PortOwner::Unknown,
    }
}

async fn is_open(port: &Port) -> bool {
    for address in [IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()] {
        // A listener with a full backlog neither accepts nor refuses.
        let probe = timeout(PROBE_EVERY, TcpStream::connect((address, port.number))).await;
        if !matches!(probe, Ok(Err(_))) {
            return true;
        }
    }
    !sockets_on(port.number, "udp").is_empty()
}

/// The sockets whose local port is `port`, each as a link in `/proc/PID/fd` names it.
fn sockets_on(port: u16, protocol: &str) -> HashSet<String> {
    let tables =
        ["", "6"].map(|version| fs::read_to_string(format!("/proc/net/{protocol}{version}")));
    let ending = format!(":{port:04X}");
    let socket = |row: &str| {
        let mut fields = row.split_whitespace();
        let (local_address, inode) = (fields.nth(1)?, fields.nth(7)?);
        // A connection that is closed, or not yet accepted, has no inode.
        (local_address.ends_with(&ending) && inode != "0").then(|| format!("socket:[{inode}]"))
    };
    tables.iter().flatten().flat_map(|table| table.lines()).filter_map(socket).collect()
}

fn members_and_descendants(group: Pid) -> Vec<i32> {
    let (mut found, mut children) = (Vec::new(), HashMap::<_, Vec<_>>::new());
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    for process in entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()) {
        match parent_and_group(process) {
            Some((_, its_group)) if its_group == group.as_raw_pid() => found.push(process),
            Some((parent, _)) => children.entry(parent).or_default().push(process),
            None => {}
        }
    }
    let mut next = 0;
    while let Some(parent) = found.get(next) {
        found.extend(children.remove(parent).unwrap_or_default());
        next += 1;
    }
    found
}

fn parent_and_group(process: i32) -> Option<(i32, i32)> {
    let stat = fs::read(format!("/proc/{process}/stat")).ok()?;
    // The program's name stands in brackets, and may hold any bytes. The state follows it.
    let stat = String::from_utf8_lossy(&stat);
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace().skip(1);
    Some((fields.next()?.parse().ok()?, fields.next()?.parse().ok()?))
}
