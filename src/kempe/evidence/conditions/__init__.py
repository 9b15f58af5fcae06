"""The conditions that a statistical answer must meet, one file each."""
