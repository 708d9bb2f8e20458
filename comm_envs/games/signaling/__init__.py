"""The signaling game of Lotito, Custode and Iacca (2021)."""
