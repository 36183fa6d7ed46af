//! What a send of the caller's is for.

use crate::named_enum::named_enum;

named_enum! {
    /// What the caller means by an input.
    #[non_exhaustive]
    Intent {
        /// The caller takes its turn.
        Answer = "answer",
        /// The same, with a pause in mid-sentence that the bot should sit out.
        Hesitation = "hesitation",
        /// The caller talks over the bot, which should stop.
        Interruption = "interruption",
        /// The caller only shows that it listens, and the bot should talk on.
        Backchannel = "backchannel",
        /// The caller speaks to someone else.
        Aside = "aside",
        /// The caller lets its turn go by.
        Silence = "silence",
    }
}

#[expect(clippy::derivable_impls, reason = "a macro declares the enum")]
impl Default for Intent {
    fn default() -> Self {
        Self::Answer
    }
}

impl Intent {
    /// Whether the words are the caller's own answer, and no quirk.
    #[doc(hidden)]
    pub fn is_answer(self) -> bool {
        matches!(self, Self::Answer | Self::Hesitation)
    }

    /// Whether it asks for a reply.
    #[doc(hidden)]
    pub fn is_a_turn(self) -> bool {
        self.is_answer() || self == Self::Interruption
    }

    #[doc(hidden)]
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }
}
