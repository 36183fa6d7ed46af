//! A prompt, before any model's template is applied.

/// Who speaks a turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    System,
    User,
    Assistant,
}

/// The turns that a model goes on from. If the last is the assistant's, the model continues it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Chat {
    pub(super) turns: Vec<Turn>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Turn {
    pub(super) role: Role,
    /// Its text, divided at the checkpoints.
    pub(super) parts: Vec<String>,
}

impl Chat {
    /// Adds a turn.
    pub(crate) fn turn(mut self, role: Role, text: impl Into<String>) -> Self {
        self.turns.push(Turn { role, parts: vec![text.into()] });
        self
    }

    /// Adds `text` to the last turn after a checkpoint: chats that agree up to a checkpoint share
    /// the work up to it. What precedes a chat's first checkpoint is its fixed prefix, whose state
    /// is kept on disk.
    pub(crate) fn then(mut self, text: impl Into<String>) -> Self {
        self.turns.last_mut().expect("a checkpoint is inside a turn").parts.push(text.into());
        self
    }
}
