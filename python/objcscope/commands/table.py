"""Every command. Written by scripts/generate from the modules beside it."""

from objcscope.commands import (
    assoc,
    audit,
    cache,
    categories,
    class_,
    classes,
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
    resolve,
    swizzles,
    whatis,
)

COMMANDS = {
    "assoc": assoc.COMMAND,
    "audit": audit.COMMAND,
    "cache": cache.COMMAND,
    "categories": categories.COMMAND,
    "class": class_.COMMAND,
    "classes": classes.COMMAND,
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
    "resolve": resolve.COMMAND,
    "swizzles": swizzles.COMMAND,
    "whatis": whatis.COMMAND,
}


class Commands:
    """The methods of `objcscope.api.Scope`."""

    assoc = assoc.call
    audit = audit.call
    cache = cache.call
    categories = categories.call
    class_ = class_.call
    classes = classes.call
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
    resolve = resolve.call
    swizzles = swizzles.call
    whatis = whatis.call
