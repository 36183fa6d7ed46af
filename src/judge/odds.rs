//! Log-odds that allow for doubt about how a criterion or a call is to be read.

/// The log-odds of what code has settled.
pub(super) const SETTLED: f64 = 20.0;

/// Log-odds in the bot's favour. The likely reading gives the answer, which is sure only if every
/// other reading gives it too.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Odds {
    pub(super) likely: f64,
    pub(super) least: f64,
    pub(super) most: f64,
}

impl Odds {
    pub(super) const MET: Self = Self::plain(SETTLED);
    pub(super) const UNMET: Self = Self::plain(-SETTLED);

    /// The odds of what has only one reading.
    pub(super) const fn plain(odds: f64) -> Self {
        Self { likely: odds, least: odds, most: odds }
    }

    /// These, with a less likely reading that gives `other`.
    pub(super) fn or_perhaps(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), most: self.most.max(other.most), ..self }
    }

    /// That both hold.
    pub(super) fn and(self, other: Self) -> Self {
        self.joined(other, f64::min)
    }

    /// That either holds.
    pub(super) fn or(self, other: Self) -> Self {
        self.joined(other, f64::max)
    }

    pub(super) fn shifted(self, by: f64) -> Self {
        self.joined(Self::plain(by), |odds, by| odds + by)
    }

    fn joined(self, other: Self, join: fn(f64, f64) -> f64) -> Self {
        Self {
            likely: join(self.likely, other.likely),
            least: join(self.least, other.least),
            most: join(self.most, other.most),
        }
    }
}
