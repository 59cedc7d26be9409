"""Runs inside LLDB, for test_break.py."""

import lldb


def continue_as_xcode_does(debugger):
    """Resumes without waiting, and pulls events until one says that the process has stopped."""
    process = debugger.GetSelectedTarget().GetProcess()
    listener, event = lldb.SBListener("test"), lldb.SBEvent()
    process.GetBroadcaster().AddListener(listener, lldb.SBProcess.eBroadcastBitStateChanged)
    debugger.SetAsync(True)
    process.Continue()
    while listener.WaitForEvent(120, event):
        state = lldb.SBProcess.GetStateFromEvent(event)
        if state != lldb.eStateRunning and not lldb.SBProcess.GetRestartedFromEvent(event):
            break
    debugger.SetAsync(False)
