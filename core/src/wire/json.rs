//! Guards the reading of a bot's JSON.

use serde_json::{Map, Value};

const MESSAGE_VALUES: usize = 100_000;

/// Comes before decoding, which takes some fifty times the length of a list of digits.
pub fn check_message(json: &str) -> Result<(), String> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let opens_value = |byte: &u8| {
        is_quoted ^= *byte == b'"' && !is_escaped;
        is_escaped = *byte == b'\\' && !is_escaped;
        !is_quoted && b",[{".contains(byte)
    };
    if json.len() > MESSAGE_VALUES && json.bytes().filter(opens_value).count() > MESSAGE_VALUES {
        return Err(format!("sent a message of over {MESSAGE_VALUES} values"));
    }
    Ok(())
}

/// A tool call's arguments, which a model writes as JSON in a string. `None` if they are malformed.
pub(super) fn tool_arguments(json: &str) -> Result<Option<Map<String, Value>>, String> {
    check_message(json)?;
    Ok(serde_json::from_str(if json.trim().is_empty() { "{}" } else { json }).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commas_in_text_are_no_values() {
        let commas = ",".repeat(MESSAGE_VALUES);
        assert!(check_message(&format!(r#"["\"{commas}"]"#)).is_ok());
        assert!(check_message(&format!(r#"["\\"{commas}]"#)).is_err());
    }
}
