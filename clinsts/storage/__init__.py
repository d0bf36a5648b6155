"""Where results and scratch are kept: locations, buckets, completion markers and the output folder."""
