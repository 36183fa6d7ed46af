//! How the judge divides a criterion, for `check --explain`.

use std::fmt;

use serde::Serialize;

use super::explain::shown;
use crate::judge::Demand;

#[derive(Serialize)]
pub(crate) struct Divided<'a> {
    pub(crate) scenario: &'a str,
    pub(crate) criterion: &'a str,
    pub(crate) demands: Vec<Demand>,
}

impl fmt::Display for Divided<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: \"{}\"", shown(self.scenario), shown(self.criterion))?;
        for demand in &self.demands {
            writeln!(f, "  - {}", shown(&demand.text))?;
            for proviso in &demand.provisos {
                let cue = if proviso.is_exception { "unless" } else { "if" };
                let doubt = if proviso.is_doubtful { "perhaps " } else { "" };
                writeln!(f, "      {doubt}{cue}: {}", shown(&proviso.text))?;
            }
        }
        Ok(())
    }
}
