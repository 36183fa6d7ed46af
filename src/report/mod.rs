//! Reads run events and writes what people and programs read. It decides nothing.

pub(crate) mod agreement;
mod bench;
mod checkup;
pub(crate) mod demands;
mod ending;
mod explain;
mod file_kind;
mod files;
mod folder;
pub(crate) mod html;
mod judged;
mod junit;
pub(crate) mod metrics;
mod record;
mod recordings;
mod reports;
mod results;
mod shards;
mod simulation;
pub(crate) mod talk;
mod terminal;
#[cfg(test)]
mod tests;
mod variables;
mod write;

pub(crate) use bench::{BenchReport, SweepReport, table};
pub(crate) use checkup::print_checkup;
pub(crate) use ending::PlanEnding;
pub(crate) use explain::{clip, reason_line, shown};
pub(crate) use file_kind::{FileKind, ForeignFile};
pub(crate) use files::OutputPaths;
pub(crate) use folder::{FolderError, RunFolder};
pub(crate) use judged::JudgedFiles;
pub(crate) use record::record_line;
pub(crate) use reports::Reports;
pub(crate) use results::{SavedRun, call_within, each_record, saved_runs};
pub(crate) use shards::{ShardError, Shards};
pub(crate) use terminal::{Style, interject, paint, print_line, remark, warn};
pub(crate) use write::{WriteError, print};
