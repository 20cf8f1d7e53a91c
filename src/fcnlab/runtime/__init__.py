"""Running work: the cache, worker processes, the device, memory, progress and files."""
