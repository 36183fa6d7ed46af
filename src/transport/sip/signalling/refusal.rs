//! Why a call was not put through, or was ended, in a caller's words.

use super::digest::Unmet;
use super::message::{Message, parameter, shown_target};
use crate::timeline::{Closing, Refusal};

/// The causes of ITU-T Q.850 that tell of a failure, and not of a choice.
const FAILURE_CAUSES: [u16; 9] = [27, 38, 41, 42, 44, 47, 102, 111, 127];

/// `status` is the code with its reason.
pub(super) fn refused(response: &Message, code: u16, status: &str, gave_password: bool) -> Closing {
    let (kind, words) = match code {
        486 | 600 => (Refusal::Busy, "the bot's line was busy".into()),
        403 if gave_password => {
            (Refusal::Unauthorized, "the password or account was refused".into())
        }
        403 | 603 | 607 | 608 => (Refusal::Declined, "the call was declined".into()),
        408 | 480 | 487 => (Refusal::Unanswered, "the call went unanswered".into()),
        404 | 410 | 484 | 604 => (Refusal::Other, "there is no such number".into()),
        488 | 606 => (Refusal::Other, "the bot takes none of the audio that was offered".into()),
        300..400 => {
            let target = shown_target(response.get("Contact"));
            (Refusal::Other, format!("the call was redirected to {target:?}, which is not dialled"))
        }
        _ => (Refusal::Other, "the call could not be put through".into()),
    };
    Closing::Refused(kind, format!("{words} (SIP {status})"))
}

pub(super) fn unauthorized(why: Unmet, status: &str) -> Closing {
    let words = match why {
        Unmet::NoAccount => "the call needs a password: give --sip-user and VOXCHECK_SIP_PASSWORD",
        Unmet::WrongPassword => "the password was refused",
        Unmet::UnknownScheme => {
            "the call needs a password by another scheme than MD5 or SHA-256 digest"
        }
    };
    Closing::Refused(Refusal::Unauthorized, format!("{words} (SIP {status})"))
}

/// An exchange that loses its bot hangs up for it, and may say why.
pub(super) fn ended_by(bye: &Message) -> Closing {
    let failure = bye.list("Reason").into_iter().find_map(|reason| {
        let cause: u16 = parameter(&reason, "cause").parse().ok()?;
        let protocol = reason.split(';').next()?.trim().to_uppercase();
        let has_failed = match protocol.as_str() {
            "Q.850" => FAILURE_CAUSES.contains(&cause),
            "SIP" => cause == 408 || (500..600).contains(&cause),
            _ => false,
        };
        has_failed.then(|| format!("a BYE with {protocol} cause {cause}"))
    });
    failure.map_or(Closing::HungUp, Closing::Crashed)
}
