//! Reads a webhook's TwiML as far as the verb that decides where the call goes.
//!
//! An error says what the bot did wrong, to follow "the bot". None quotes a value, which may be a
//! token.

use std::time::Duration;

use roxmltree::{Document, Node, ParsingOptions};

use crate::wire::Parameters;

pub const MOST_BYTES: usize = 64 << 10;
/// The parser recurses, so this bounds its depth too.
const MOST_NODES: u32 = 1_000;
const LONGEST_NAME_SHOWN: usize = 40;

#[derive(Debug, PartialEq)]
pub enum Instruction {
    Stream {
        url: String,
        parameters: Parameters,
    },
    /// Ask this address, which may be relative, for other TwiML.
    Redirect {
        url: String,
        is_get: bool,
    },
    Reject {
        is_busy: bool,
    },
    /// The call ends, or goes somewhere else than to a stream. The text completes "its TwiML ...".
    NoStream(String),
}

/// What Twilio itself would have performed on the way.
#[derive(Debug, Default, PartialEq)]
pub struct Prelude {
    pub pauses: Duration,
    pub has_sound: bool,
}

pub fn read(bytes: &[u8], prelude: &mut Prelude) -> Result<Instruction, String> {
    let text = str::from_utf8(bytes).map_err(|_| "sent TwiML that is not UTF-8")?;
    let options = ParsingOptions { nodes_limit: MOST_NODES, ..ParsingOptions::default() };
    let document = Document::parse_with_options(text, options).map_err(|error| match error {
        roxmltree::Error::NodesLimitReached => format!("sent TwiML of over {MOST_NODES} nodes"),
        error => format!("sent TwiML that is not well-formed XML, at {}", error.pos()),
    })?;
    let response = document.root_element();
    if !response.has_tag_name("Response") {
        return Err("sent TwiML whose root is not <Response>".into());
    }
    for verb in response.children().filter(Node::is_element) {
        return Ok(match verb.tag_name().name() {
            "Start" | "Stop" => continue,
            "Say" | "Play" => {
                prelude.has_sound = true;
                continue;
            }
            "Pause" => {
                let seconds = verb.attribute("length").and_then(|it| it.trim().parse::<u16>().ok());
                prelude.pauses += Duration::from_secs(seconds.unwrap_or(1).into());
                continue;
            }
            "Connect" => connection(verb)?,
            "Redirect" => Instruction::Redirect {
                url: verb.text().unwrap_or_default().trim().into(),
                is_get: verb.attribute("method").is_some_and(|it| it.eq_ignore_ascii_case("GET")),
            },
            "Reject" => Instruction::Reject { is_busy: verb.attribute("reason") == Some("busy") },
            "Hangup" => Instruction::NoStream("hangs up".into()),
            other => Instruction::NoStream(format!(
                "has <{}> before any <Connect><Stream>",
                &other[..other.floor_char_boundary(LONGEST_NAME_SHOWN)]
            )),
        });
    }
    Ok(Instruction::NoStream("has no <Connect><Stream>".into()))
}

fn connection(verb: Node<'_, '_>) -> Result<Instruction, String> {
    let Some(stream) = verb.children().find(|noun| noun.has_tag_name("Stream")) else {
        return Ok(Instruction::NoStream(
            "has a <Connect> to something other than a <Stream>".into(),
        ));
    };
    let url = stream.attribute("url").ok_or("sent TwiML whose <Stream> has no `url`")?;
    let named = |parameter: Node<'_, '_>| {
        let name = parameter.attribute("name").ok_or("sent a <Parameter> with no `name`")?;
        Ok((name.into(), parameter.attribute("value").unwrap_or_default().into()))
    };
    let parameters = stream.children().filter(|it| it.has_tag_name("Parameter")).map(named);
    Ok(Instruction::Stream {
        url: url.into(),
        parameters: parameters.collect::<Result<_, String>>()?,
    })
}
