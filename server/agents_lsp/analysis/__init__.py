"""The questions that can be asked about what the hosts load. The shells only ask and format."""
