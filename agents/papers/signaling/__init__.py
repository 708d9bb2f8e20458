"""The reproduction of Lotito, Custode and Iacca (2021), and what goes past it."""
