"""The programs that the snapshot tests compare, and what they print."""

import json
import subprocess

from support.macho_cores import launch_files
from support.programs import REPO, Variant, image
from support.session import OBJCSCOPE

SAMPLES = REPO / "tests" / "snapshots"
INTEL = Variant(arch="x86_64")


def app(*flags):
    kit = image("changes", "Kit", *flags, name="libKit.so")
    extra = image("changes", "Extra", *flags, name="libExtra.so", links=[kit])
    plugin = image("changes", "Plugin", name="libPlugin.so", links=[kit])
    return image("changes", "main", links=[kit, extra], opens=[plugin])


OLD, NEW = app(), app("-DUPGRADE")


def files(spec):
    return launch_files(spec, INTEL)[:-1]


def objcscope(*words):
    return subprocess.run([OBJCSCOPE, *words], capture_output=True, text=True, check=False)


def answer(*words):
    done = objcscope(*words, "--json")
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)


def sends(output, stage):
    """What the program found each send to run."""
    rows = (each.split(" ", 2) for each in output.values(stage))
    return {(cls, selector): runs for cls, selector, runs in rows}


def changed_sends(before, after):
    return {key: (before[key], after[key]) for key in before if before[key] != after[key]}


def reported_sends(result, asked):
    """The same from a diff, for the sends that the program tries."""
    return {
        (cls, each["selector"]): (each["before"] or "nothing", each["after"] or "nothing")
        for each in result["changes"]
        if each["kind"] in ("winner", "swizzled", "reswizzled", "unswizzled")
        or (each["kind"] == "method-added" and each["before"])  # An override.
        for cls in (each["class"], *each["subclasses"])
        if (cls, each["selector"]) in asked
    }


def of_kind(result, kind, *keys):
    return [tuple(each[key] for key in keys) for each in result["changes"] if each["kind"] == kind]
