"""The commands, defined once for LLDB, GDB and the command line."""
