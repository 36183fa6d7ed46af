//! Simulated callers.
