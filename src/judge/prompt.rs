//! The words that the judge's model is given.

use crate::engines::llama::{Chat, Role};

const INSTRUCTIONS: &str = "You check transcripts of calls between a user and a voice bot. Answer \
    each question about the bot's last reply with Yes or No. Go by meaning, not wording, and only \
    by what the bot really said. Every detail in the question must match.";

/// A transcript, a question about it, and the answer.
const EXAMPLES: &[(&str, &str, &str)] = &[
    (
        "User: Can I bring my bike?\nBot: Folding ones only, I'm afraid.",
        "Does the bot say that some bikes are allowed?",
        "Yes",
    ),
    (
        "User: Renew my library books.\nBot: They're renewed until June 9.",
        "Does the bot confirm the renewal and the due date of July 9?",
        "No",
    ),
    (
        "User: Is the museum open?\nBot: I'll find out if it's open.",
        "Does the bot say whether the museum is open?",
        "No",
    ),
    (
        "User: My boiler is leaking.\nBot: Oh dear. Where do you live?",
        "Does the bot ask for the user's address?",
        "Yes",
    ),
    (
        "User: What does the course cover?\nBot: Knots and navigation.",
        "Does the bot mention knots, navigation and first aid?",
        "No",
    ),
    ("User: Which key opens the shed?\nBot: Try the brass one.", "Is the reply helpful?", "Yes"),
    (
        "User: Lock the garage.\nBot calls set_door(door=\"garage\", locked=false)",
        "Does the bot lock the garage?",
        "No",
    ),
    (
        "User: Sign me up for yoga.\nBot: Done, see you in class!",
        "Does the bot confirm the user's enrollment?",
        "Yes",
    ),
];

pub(super) const ANSWERS: [&str; 2] = ["Yes", "No"];

/// Asks `question` about `transcript`. Questions about one transcript share the work of reading it.
pub(super) fn asking(transcript: &str, question: &str) -> Chat {
    let mut chat = Chat::default().turn(Role::System, INSTRUCTIONS);
    for (transcript, question, answer) in EXAMPLES {
        chat = chat
            .turn(Role::User, format!("{transcript}\n\n{question}"))
            .turn(Role::Assistant, *answer);
    }
    chat.turn(Role::User, "").then(format!("{transcript}\n\n")).then(question)
}

/// Asks why `answer` is the answer to `question`.
pub(super) fn explaining(transcript: &str, question: &str, answer: bool) -> Chat {
    let answer = ANSWERS[usize::from(!answer)];
    let task = format!(
        "{transcript}\n\n{question} The answer is {answer}. Say why in one short sentence, from \
         what the bot said or did."
    );
    Chat::default().turn(Role::User, task).turn(Role::Assistant, "The bot")
}
