//! Files of labelled cases: one JSON object a line.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Answer, Question, Subject};
use crate::conversation::Message;
use crate::text;

const MOST_BYTES: u64 = 16 << 20;

/// A question and its right answer.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Case {
    /// The case's line in its file, from 1.
    pub(crate) line: usize,
    pub(crate) tag: String,
    pub(crate) question: Question,
    /// Never [`Answer::NotApplicable`], which counts as a yes.
    pub(crate) label: Answer,
}

/// Why a file of cases cannot be used.
#[derive(Debug, thiserror::Error)]
pub(crate) enum CasesError {
    #[error("cannot read {}: {source}", path.display())]
    Unreadable { path: PathBuf, source: std::io::Error },
    #[error("{}:{line}: {}", path.display(), text::printable(problem))]
    BadCase { path: PathBuf, line: usize, problem: String },
    #[error("{} has no cases; write one JSON object a line", .0.display())]
    Empty(PathBuf),
}

/// A case as its file has it. Other keys are the user's own, such as an id or a source.
#[derive(Deserialize)]
struct CaseJson {
    kind: String,
    tag: Option<String>,
    criterion: String,
    conversation: Vec<Message>,
    label: String,
    allow_continue: Option<bool>,
    tool_call_open: Option<bool>,
    transcribed: Option<bool>,
}

/// The cases in `path`; at least one.
pub(crate) fn read_cases(path: &Path) -> Result<Vec<Case>, CasesError> {
    let text = text::read_file(path, MOST_BYTES)
        .map_err(|source| CasesError::Unreadable { path: path.into(), source })?;
    let cases = (1..)
        .zip(text.lines())
        .filter(|(_, json)| !json.trim().is_empty())
        .map(|(line, json)| {
            parse(line, json).map_err(|problem| CasesError::BadCase {
                path: path.into(),
                line,
                problem,
            })
        })
        .collect::<Result<Vec<_>, _>>()?;
    if cases.is_empty() { Err(CasesError::Empty(path.into())) } else { Ok(cases) }
}

fn parse(number: usize, json: &str) -> Result<Case, String> {
    let line: CaseJson = serde_json::from_str(json).map_err(|error| {
        let error = error.to_string().replace(" at line 1 column ", " at column ");
        format!("{error}; a case is one line with kind, criterion, conversation and label")
    })?;
    let kind = line.kind.trim().to_lowercase();
    let subject = match kind.as_str() {
        "reply" => Subject::Reply {
            allow_continue: line.allow_continue.unwrap_or(true),
            tool_call_open: line.tool_call_open.unwrap_or(false),
        },
        "call" => Subject::ToolCall,
        "turn" => Subject::BotTurn,
        "goal" => Subject::Conversation,
        _ => return Err(format!("the kind is {:?}; use reply, call, turn or goal", line.kind)),
    };
    let label = match (line.label.trim().to_lowercase().as_str(), subject) {
        ("yes", _) | ("not_applicable", Subject::BotTurn) => Answer::Yes,
        ("no", _) => Answer::No,
        ("continue", Subject::Reply { allow_continue: true, .. }) => Answer::Continue,
        _ => {
            let label = line.label;
            return Err(format!("the label is {label:?}; use yes, no or, for a reply, continue"));
        }
    };
    let question = Question {
        criterion: line.criterion,
        subject,
        conversation: line.conversation,
        transcribed: line.transcribed.unwrap_or(true),
    };
    match super::view::why_unaskable(&question) {
        Some(why_unaskable) => Err(why_unaskable),
        None => Ok(Case { line: number, tag: line.tag.unwrap_or(kind), question, label }),
    }
}
