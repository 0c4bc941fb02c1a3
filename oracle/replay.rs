//! Replays the recorded answers.
