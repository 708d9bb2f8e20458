"""The referential game of Lotito, Custode and Iacca (2021), on the signaling game's channel."""
