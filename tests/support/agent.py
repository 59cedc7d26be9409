"""Runs inside a debugger, and carries out a `Session`'s requests, one JSON line each."""

import json
import os


class InLldb:
    def __init__(self, debugger):
        import lldb

        self.lldb = lldb
        self.debugger = debugger
        self.xcode = None
        debugger.SetAsync(False)

    def connect(self, path, as_xcode):
        from darwin_lldb import driver

        if as_xcode and not self.xcode:
            self.xcode = driver.Xcode(self.debugger)
        driver.connect(self.debugger, path, self.xcode and self.xcode.listener)

    def begin(self, line):
        """Driven as by Xcode: does not wait for the process."""
        result = self.lldb.SBCommandReturnObject()
        self.xcode.command(line, result)
        return self._outcome(result)

    def wait(self):
        self.xcode.wait()

    def interrupt(self):
        self.xcode.interrupt()

    def _outcome(self, result):
        return result.Succeeded(), (result.GetOutput() or "") + (result.GetError() or "")

    def command(self, line):
        result = self.lldb.SBCommandReturnObject()
        if not self.xcode:
            self.debugger.GetCommandInterpreter().HandleCommand(line, result)
        elif self.xcode.command(line, result):
            self.xcode.wait()
        return self._outcome(result)

    def where(self):
        process = self.debugger.GetSelectedTarget().GetProcess()
        if process.GetState() != self.lldb.eStateStopped:
            return None
        frame = process.GetSelectedThread().GetFrameAtIndex(0)
        argument = frame.FindRegister("arg1").GetValueAsUnsigned()
        return frame.GetFunctionName() or "", argument, process.GetProcessID()

    def read(self, address, size):
        process = self.debugger.GetSelectedTarget().GetProcess()
        return process.ReadMemory(address, size, self.lldb.SBError()).hex()

    def variable(self, path):
        from objcscope.hosts.lldb import target as lldb_target

        target = self.debugger.GetSelectedTarget()
        thread = target.GetProcess().GetSelectedThread()
        frame = thread.GetIndexID(), thread.GetSelectedFrame().GetFrameID()
        return lldb_target.LldbHost(target, frame).variable(*frame, path)


class InGdb:
    def __init__(self):
        import gdb

        self.gdb = gdb

    def command(self, line):
        try:
            return True, self.gdb.execute(line, to_string=True)
        except self.gdb.error as error:
            return False, str(error)

    def where(self):
        if self.gdb.selected_thread() is None:
            return None
        frame = self.gdb.newest_frame()
        register = "x0" if frame.architecture().name() == "aarch64" else "rdi"
        argument = int(frame.read_register(register)) % 2**64
        return frame.name() or "", argument, self.gdb.selected_inferior().pid

    def other_threads(self):
        """The system's ids of the stopped threads but the selected one."""
        selected = self.gdb.selected_thread()
        threads = self.gdb.selected_inferior().threads()
        return [each.ptid[1] for each in threads if each is not selected and each.is_stopped()]

    def read(self, address, size):
        return bytes(self.gdb.selected_inferior().read_memory(address, size)).hex()

    def variable(self, path):
        from objcscope.hosts.gdb import variables as gdb_variables

        return gdb_variables.at_path(self.gdb.selected_frame(), path)


def serve(agent):
    requests, replies = map(int, os.environ["AGENT_PIPES"].split())
    # A program that inherited the pipes would keep them open after the debugger had died.
    os.set_inheritable(requests, False)
    os.set_inheritable(replies, False)
    with open(requests) as incoming, open(replies, "w") as outgoing:
        for line in incoming:
            name, *arguments = json.loads(line)
            print(json.dumps(getattr(agent, name)(*arguments)), file=outgoing, flush=True)
