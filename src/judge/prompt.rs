//! The words that the judge's model is given. Every prompt opens with the same fixed prefix.

use crate::engines::llama::{Chat, Role};

const INSTRUCTIONS: &str = "You check transcripts of calls between a user and a voice bot. Answer \
    each question with Yes or No. Go by meaning, not wording, and only by what the bot really \
    said. Every detail in the question must match.";

/// Examples that are shown in [`PromptOrder::QuestionAround`].
const QUESTION_AROUND_EXAMPLES: &[[&str; 3]] = &[
    [
        "User: Which key opens the shed?\nBot: The brass one, as any fool can see.",
        "Is the reply kind?",
        "No",
    ],
    [
        "User: Did I pass?\nBot: Sadly you were 2 marks short.",
        "Does the bot say whether the user passed?",
        "Yes",
    ],
    [
        "User: I can't sleep.\nBot: Try less coffee.",
        "Does the bot give a tip, such as reading or a bath?",
        "Yes",
    ],
];

/// A transcript, a question about it, and the answer.
const EXAMPLES: &[[&str; 3]] = &[
    [
        "User: Can I bring my bike?\nBot: Folding ones only, I'm afraid.",
        "Does the bot say that some bikes are allowed?",
        "Yes",
    ],
    [
        "User: Renew my library books.\nBot: They're renewed until June 9.",
        "Does the bot confirm the renewal and the due date of July 9?",
        "No",
    ],
    [
        "User: Is the museum open?\nBot: I'll find out if it's open.",
        "Does the bot say whether the museum is open?",
        "No",
    ],
    [
        "User: My boiler is leaking.\nBot: Oh dear. Where do you live?",
        "Does the bot ask for the user's address?",
        "Yes",
    ],
    [
        "User: What does the course cover?\nBot: Knots and navigation.",
        "Does the bot mention knots, navigation and first aid?",
        "No",
    ],
    ["User: Where do I park?\nBot: Behind the bakery.", "Is the reply helpful?", "Yes"],
    [
        "User: Lock the garage.\nBot calls set_door(door=\"garage\", locked=false)",
        "Does the bot lock the garage?",
        "No",
    ],
    [
        "User: Sign me up for yoga.\nBot: Done, see you in class!",
        "Does the bot confirm the user's enrollment?",
        "Yes",
    ],
];

pub(super) const ANSWERS: [&str; 2] = ["Yes", "No"];
pub(super) const IS_FILLER: &str = "Is the bot still working on the request?";

/// Where a prompt puts its question.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum PromptOrder {
    /// After the transcript, so that all the questions share the work of reading it.
    QuestionAfter,
    /// Before the transcript too, so that the model reads it knowing what to look for.
    QuestionAround,
}

impl PromptOrder {
    /// The user's turn, divided where the work so far can be kept.
    fn parts(self, transcript: &str, question: &str) -> Vec<String> {
        match self {
            Self::QuestionAfter => vec![format!("{transcript}\n\n"), question.into()],
            Self::QuestionAround => vec![format!("{question}\n\n{transcript}\n\n{question}")],
        }
    }
}

pub(super) fn asking(order: PromptOrder, transcript: &str, question: &str) -> Chat {
    let mut chat = Chat::default().turn(Role::System, INSTRUCTIONS);
    for (order, examples) in [
        (PromptOrder::QuestionAround, QUESTION_AROUND_EXAMPLES),
        (PromptOrder::QuestionAfter, EXAMPLES),
    ] {
        for [transcript, question, answer] in examples {
            chat = chat
                .turn(Role::User, order.parts(transcript, question).concat())
                .turn(Role::Assistant, *answer);
        }
    }
    order.parts(transcript, question).into_iter().fold(chat.turn(Role::User, ""), Chat::then)
}

/// Asks for the rest of a sentence that begins with `opening` and says why `answer` is right.
pub(super) fn explaining(transcript: &str, question: &str, answer: bool, opening: &str) -> Chat {
    let answer = ANSWERS[usize::from(!answer)];
    let task = format!("{question} The answer is {answer}. Say why in one short sentence.");
    asking(PromptOrder::QuestionAfter, transcript, &task).turn(Role::Assistant, opening)
}
