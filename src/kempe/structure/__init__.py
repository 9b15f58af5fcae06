"""What can be known of a graph before any sampling."""
