"""The one standard of evidence for statistical answers: those that are estimated or diagnosed."""
