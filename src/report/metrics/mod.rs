//! Results for Prometheus: each check's series, and a file that holds them.

mod checks;
mod file;

pub(crate) use checks::{CheckResult, Family, Metrics, RunDigest, Standing, check_name, label};
pub(crate) use file::MetricsFile;
