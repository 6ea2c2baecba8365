"""The parts of tools/test and tools/lint that outgrew the shell."""
