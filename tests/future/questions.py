"""What is asked of the program in fixtures/programs/later_systems, and what each answer needs."""

from __future__ import annotations

from support.every_command import every_command
from support.programs import image

_KIT = image("later_systems", "Kit small.S", "-fobjc-arc", name="libKit.so")
PROGRAM = image("later_systems", "main", "-fobjc-arc", links=[_KIT])

# By checkpoint. The trace records what happens between the two in the middle.
QUESTIONS = {
    "loading": ["load", "categories", "methods Lazy", "explain", "frame", "doctor"],
    "started": ["trace start swizzle assoc"],
    "changed": ["trace show", "trace stop"],
    "ready": [
        *(
            line
            for line in every_command("Shape", "shape", "area", "[observed draw]")
            # A diff compares what `snapshot` gives, and these two need a method's frame.
            if not line.startswith("diff") and line not in ("explain", "frame")
        ),
        *("methods Lazy", "methods Small", "methods Bare", "class Bare", "class Observing"),
        *("classes --subclasses Shape", "swizzles Square", "resolve -[Small one]"),
        *("protocol Extra", "protocol Invented", "cache Observing"),
        *("object popular", "object single", "object number", "object collections"),
        *("assoc single", "assoc popular", "assoc Shape"),
        *("holders Stored", "instances Leaked", "audit --heap"),
        "break -[Observing draw]",
    ],
}

_HEAP = {"holders", "instances", "leaks", "audit --heap", "snapshot"}  # That saves who keeps what.
_OBJECTS = {"object", "assoc", "whatis", "explain", "frame", "audit", "trace", *_HEAP}
_METHODS = {"methods", "resolve", "swizzles", "explain", "audit", "snapshot", "break", "trace"}
_METHODS |= {"class", "categories", "cache", "object", "protocol", "load", "initialize"}
_LOOKUPS = {
    "resolve",
    "explain",
    "break",
}  # They say whether the cache or a +initialize goes first.
_CLASSES = {"classes", "class", "swizzles", "audit", "snapshot", "break", "protocol"}
_CLASSES |= {"initialize", "methods --all"}
_THREADS = {"locks", "pools", "initialize", *_HEAP}

# The commands that may decline when a structure changes. The others must answer in full.
NEEDED_BY = {
    "version": set(),
    "class_rw_t": None,  # Every class is read through it.
    "class tree": _CLASSES,
    "class flags": {"classes", "class", "initialize", "load", "snapshot", *_LOOKUPS},
    # `assoc` judges keys by their owner's methods, and `holders` knows a timer by its -invalidate.
    "lists": {"assoc", "holders", *_METHODS},
    "cache_t": {"cache", *_LOOKUPS},
    "class names": {"cache Observing", *_CLASSES},
    "DenseMap": _OBJECTS | _METHODS,
    "associations": {"assoc", "object", "audit", *_HEAP},
    "side tables": {"object", *_HEAP},
    "isa": {"object", *_HEAP},
    "smallMethodIMPMap": _METHODS,
    "waiting categories": set(),
    "header_info": {"categories", "load", "methods", "snapshot", "audit"},
    "+load queues": {"load", "snapshot"},
    "protocols": {"protocol"},
    "locks": {"locks", "initialize"},
    "threads": _THREADS,
    "pools": {"pools", *_HEAP},
    "tagged pointers": {"locks", "pools", "break", *_OBJECTS},
    "trampolines": _METHODS,
    "collections": {"object", "audit", *_HEAP},
    "allocator": {"whatis", *_HEAP},
}


def may_decline(structure: str, question: str) -> bool:
    commands = NEEDED_BY[structure]
    return commands is None or question in commands or question.split()[0] in commands
