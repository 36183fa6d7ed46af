//! The words that the persona's model is given.
//!
//! The model writes a script of the call, and is stopped after each line of the caller's. Asked to
//! be the caller in a chat, a small model slips back into being the assistant. A script also costs
//! the fewest tokens a turn.

use crate::conversation::Message;
use crate::engine::{Chat, Role};
use crate::scenario::Simulation;

pub(super) const CALLER: &str = "Caller";
pub(super) const AGENT: &str = "Agent";
const HANGS_UP: &str = "[hangs up]";
const GOAL_MET: &str = "Goal met:";

const INSTRUCTIONS: &str = "Write the script of a phone call. The caller says one short sentence \
    a turn, answers what the agent asks, and keeps to the goal and the given facts. Once the goal \
    is met, or cannot be, the caller says goodbye and hangs up.";

/// A brief, and a call that follows it.
const EXAMPLES: [(&str, &str); 2] = [
    (
        "Caller: A shy student.\nGoal: Find out when the pool closes, then end the call.",
        "Agent: City Pool, hello.\n\
         Caller: When does the pool close?\n\
         Agent: Sorry, what was that?\n\
         Caller: What time does the pool close?\n\
         Agent: I only sell tickets.\n\
         Caller: Never mind, goodbye. [hangs up]\n\
         Goal met: no. The agent did not know.",
    ),
    (
        "Caller: Ines Duarte, a brisk cyclist.\nGoal: Have a flat tire fixed on Monday.",
        "Agent: Bike shop, how can I help?\n\
         Caller: I need a flat tire fixed on Monday.\n\
         Agent: Who is it for?\n\
         Caller: Ines Duarte.\n\
         Agent: You're down for Monday.\n\
         Caller: Thank you, goodbye. [hangs up]\n\
         Goal met: yes. The repair is set for Monday.",
    ),
];

/// Who the caller is and what they want. `language` is a tag such as `es`.
pub(super) fn brief(simulation: &Simulation, language: Option<&str>) -> String {
    let (persona, goal) = (one_line(&simulation.persona), one_line(&simulation.goal));
    let language = language.filter(|tag| !tag.to_lowercase().starts_with("en"));
    let language = language.map(|tag| format!("\nLanguage of the call: {tag}")).unwrap_or_default();
    format!("{CALLER}: {persona}\nGoal: {goal}{language}")
}

/// The call so far.
pub(super) fn listening(brief: &str, heard: &[Message]) -> Chat {
    chat(brief, script(heard))
}

/// The call up to the caller's next line, which `direction` may steer.
pub(super) fn speaking(brief: &str, heard: &[Message], direction: Option<&str>) -> Chat {
    let direction = direction.map(|text| format!(" ({text})")).unwrap_or_default();
    chat(brief, format!("{}\n{CALLER}{direction}:", script(heard)))
}

/// The whole call, up to the caller's view of it.
pub(super) fn claiming(brief: &str, heard: &[Message]) -> Chat {
    let is_callers = matches!(heard.last(), Some(Message::User { .. }));
    let label = if is_callers { String::new() } else { format!("\n{CALLER}:") };
    chat(brief, format!("{}{label} {HANGS_UP}\n{GOAL_MET}", script(heard)))
}

fn chat(brief: &str, script: String) -> Chat {
    let mut chat = Chat::default().turn(Role::System, INSTRUCTIONS);
    for (brief, script) in EXAMPLES {
        chat = chat.turn(Role::User, brief).turn(Role::Assistant, script);
    }
    chat.turn(Role::User, "").then(brief).turn(Role::Assistant, script)
}

fn script(heard: &[Message]) -> String {
    let lines = heard.iter().filter_map(|message| match message {
        Message::User { content } => Some(format!("{CALLER}: {}", one_line(content))),
        Message::Assistant { content } => Some(format!("{AGENT}: {}", one_line(content))),
        Message::ToolCall { .. } => None,
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// On one line, so that no words can pass for another speaker's.
fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
