"""The baseline for one class: run code in the target, as other LLDB extensions do."""

from __future__ import annotations

from typing import Any

import lldb

# One expression fills one buffer, which one read fetches.
_METHODS = """
char* out = (char*)malloc(1 << 16);
int size = 0;
void* cls = (void*)objc_getClass("%(class)s");
for (int side = 0; side < 2; ++side, cls = (void*)object_getClass(cls)) {
  unsigned count = 0;
  void** methods = (void**)class_copyMethodList(cls, &count);
  for (unsigned i = 0; i < count; ++i) {
    size += (int)((int (*)(char*, const char*, ...))sprintf)(out + size, "%%s %%p\\n",
        (char*)sel_getName((void*)method_getName(methods[i])),
        (void*)method_getImplementation(methods[i]));
  }
  (void)free(methods);
}
out
"""
_RESOLVE = """
(void*)class_getMethodImplementation((void*)objc_getClass("%(class)s"),
                                     (void*)sel_registerName("%(selector)s"))
"""


def _evaluate(target: Any, text: str) -> int:
    options = lldb.SBExpressionOptions()
    options.SetLanguage(lldb.eLanguageTypeC)
    options.SetSuppressPersistentResult(True)
    value = target.EvaluateExpression(text, options)
    if value.GetError().Fail():
        raise RuntimeError(value.GetError().GetCString())
    return int(value.GetValueAsUnsigned())


def methods(target: Any, cls: str) -> list[str]:
    """Each as "selector 0xIMP"."""
    buffer = _evaluate(target, _METHODS % {"class": cls})
    text = target.GetProcess().ReadCStringFromMemory(buffer, 1 << 16, lldb.SBError())
    return sorted(text.splitlines())


def resolve(target: Any, cls: str, selector: str) -> str:
    return hex(_evaluate(target, _RESOLVE % {"class": cls, "selector": selector}))
