//! Integration tests, in one binary so that they link once.

mod support;
mod tables;
