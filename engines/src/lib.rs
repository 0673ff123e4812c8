//! Coding agents as one event model.
