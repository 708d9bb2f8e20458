"""The signaling and referential games of Lotito, Custode and Iacca (2021)."""
