"""Word vectors: fetched or trained, converted once, then read through a memory map."""
