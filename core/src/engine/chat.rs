//! A prompt, before any model's template is applied.

/// Who speaks a turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    System,
    User,
    Assistant,
}

/// The turns that a model goes on from. If the last is the assistant's, the model continues it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Chat {
    pub turns: Vec<Turn>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Turn {
    pub role: Role,
    /// Its text, divided at the checkpoints.
    pub parts: Vec<String>,
}

impl Chat {
    /// Adds a turn.
    pub fn turn(mut self, role: Role, text: impl Into<String>) -> Self {
        self.turns.push(Turn { role, parts: vec![text.into()] });
        self
    }

    /// Adds `text` to the last turn after a checkpoint: chats that agree up to a checkpoint share
    /// the work up to it. What precedes a chat's first checkpoint is its fixed prefix, whose state
    /// is kept on disk.
    pub fn then(mut self, text: impl Into<String>) -> Self {
        self.turns.last_mut().expect("a checkpoint is inside a turn").parts.push(text.into());
        self
    }
}

/// How a language model chooses its words.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sampling {
    pub seed: u32,
    /// At 0 it always takes the likeliest token.
    pub temperature: f32,
    pub max_tokens: usize,
}
