//! Changes to the file.
