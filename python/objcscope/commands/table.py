"""Every command. Written by scripts/generate from the modules beside it."""

from objcscope.commands import (
    assoc,
    audit,
    break_,
    cache,
    categories,
    class_,
    classes,
    diff,
    doctor,
    explain,
    frame,
    holders,
    initialize,
    instances,
    leaks,
    load,
    locks,
    methods,
    object,
    pools,
    protocol,
    resolve,
    snapshot,
    swizzles,
    trace,
    whatis,
)

COMMANDS = {
    "assoc": assoc.COMMAND,
    "audit": audit.COMMAND,
    "break": break_.COMMAND,
    "cache": cache.COMMAND,
    "categories": categories.COMMAND,
    "class": class_.COMMAND,
    "classes": classes.COMMAND,
    "diff": diff.COMMAND,
    "doctor": doctor.COMMAND,
    "explain": explain.COMMAND,
    "frame": frame.COMMAND,
    "holders": holders.COMMAND,
    "initialize": initialize.COMMAND,
    "instances": instances.COMMAND,
    "leaks": leaks.COMMAND,
    "load": load.COMMAND,
    "locks": locks.COMMAND,
    "methods": methods.COMMAND,
    "object": object.COMMAND,
    "pools": pools.COMMAND,
    "protocol": protocol.COMMAND,
    "resolve": resolve.COMMAND,
    "snapshot": snapshot.COMMAND,
    "swizzles": swizzles.COMMAND,
    "trace": trace.COMMAND,
    "whatis": whatis.COMMAND,
}


class Commands:
    """The methods of `objcscope.api.Scope`."""

    assoc = assoc.call
    audit = audit.call
    break_ = break_.call
    cache = cache.call
    categories = categories.call
    class_ = class_.call
    classes = classes.call
    diff = diff.call
    doctor = doctor.call
    explain = explain.call
    frame = frame.call
    holders = holders.call
    initialize = initialize.call
    instances = instances.call
    leaks = leaks.call
    load = load.call
    locks = locks.call
    methods = methods.call
    object = object.call
    pools = pools.call
    protocol = protocol.call
    resolve = resolve.call
    snapshot = snapshot.call
    swizzles = swizzles.call
    trace = trace.call
    whatis = whatis.call
