"""Fixups and symbols of files that lld linked, in both fixup formats and for both CPUs."""

from pathlib import Path

import pytest

from macho.macho_tools import STAND_INS, Linker, Reader, check_against_objdump, run

POINTERS = """
extern char system_data[], system_optional[] __attribute__((weak_import));
void system_function(void);
static char local[16];
char global[16];
__attribute__((weak)) int coalesced = 1;
void calls(void) { system_function(); }
void *to_local = local + 3, *to_global = global, *to_system = system_data;
void *to_optional = system_optional, *to_coalesced = &coalesced, *to_function = calls;
void *near = system_data + 16, *far = system_data + 5000, *before = system_data - 8;
struct { void *own, *theirs; long gap[3]; } table[3000] = {[0 ... 2999] = {local, system_data}};
"""
CPUS_AND_FORMATS = [(cpu, chained) for cpu in ("arm64", "x86_64") for chained in (True, False)]


@pytest.fixture(params=CPUS_AND_FORMATS, ids=lambda each: f"{each[0]}-chained={each[1]}")
def linker(request: pytest.FixtureRequest, tmp_path: Path) -> Linker:
    return Linker(tmp_path, *request.param)


def test_every_byte_agrees_with_llvm_objdump(linker: Linker) -> None:
    for path in (
        linker.executable("app", POINTERS),
        linker.dylib("libA.dylib", POINTERS),
        linker.link("plugin", POINTERS, "-bundle"),
    ):
        rebases, binds = check_against_objdump(path, linker.cpu)
        assert rebases > 3000
        assert binds > 3000


def test_an_addend_may_need_64_bits(linker: Linker) -> None:
    # llvm-objdump 19 gives the wrong names to imports of this format, so it is no check here.
    reader = Reader(linker.dylib("libA.dylib", POINTERS + "void *huge = system_data + (5L << 32);"))
    assert reader.pointer("huge") == reader.find("system_data")[0] + (5 << 32)
    assert reader.pointer("to_optional") == reader.find("system_optional")[0]


def test_an_executable_keeps_its_addresses_and_a_dylib_is_slid(linker: Linker) -> None:
    library = linker.dylib("libA.dylib")
    app = linker.executable("app")
    assert [image.header for image in Reader(library).images] == [1 << 32]
    assert [image.header for image in Reader(library, app).images] == [1 << 32, 2 << 32]


def test_a_symbol_of_an_absent_image_has_a_named_stand_in(linker: Linker) -> None:
    other = linker.dylib("libA.dylib", "extern char system_data[]; void *also = system_data;")
    reader = Reader(linker.executable("app", POINTERS), other)
    data, optional = reader.pointer("to_system"), reader.pointer("to_optional")
    assert reader.describe([data, optional, reader.pointer("far")]) == [
        ("system_data", 0),
        ("system_optional", 0),
        ("system_data", 5000),
    ]
    assert reader.find("system_data") == [data] == [reader.pointer("also")]
    assert STAND_INS <= data < 1 << 46


def test_binds_follow_the_two_level_namespace(linker: Linker) -> None:
    first = linker.dylib("libFirst.dylib", "int shared = 1;")
    second = linker.dylib("libSecond.dylib", "int shared = 2;")
    user = linker.dylib("libUser.dylib", "extern int shared; int *used = &shared;", second)
    app = linker.executable("app", "extern int shared; int *mine = &shared;", first, user)
    reader = Reader(app, user, second, first)
    assert reader.names == ["app", "libFirst.dylib", "libUser.dylib", "libSecond.dylib"]
    assert [reader.pointer("mine"), reader.pointer("used")] == reader.find("shared")


def test_binds_follow_reexports_and_flat_and_main_lookups(linker: Linker) -> None:
    inner = linker.dylib("libInner.dylib", "int inner = 1;")
    outer = linker.dylib("libOuter.dylib", "", "-reexport_library", inner, "-rpath", linker.folder)
    app = linker.executable("app", "extern int inner; int *via_outer = &inner, hosted;", outer)
    flat = "extern int inner; int *flat = &inner;"
    loose = linker.dylib("libLoose.dylib", flat, "-undefined", "dynamic_lookup")
    hosted = "extern int hosted; int *via_main = &hosted;"
    plugin = linker.link("plugin", hosted, "-bundle", "-bundle_loader", app)
    reader = Reader(plugin, loose, inner, outer, app)
    assert reader.names == ["app", "libOuter.dylib", "libInner.dylib", "plugin", "libLoose.dylib"]
    assert reader.find("inner") == [reader.pointer("via_outer")] == [reader.pointer("flat")]
    assert reader.find("hosted") == [reader.pointer("via_main")]


def test_weak_definitions_coalesce_on_the_first_image(linker: Linker) -> None:
    weak = "__attribute__((weak)) int one = 1;"
    library = linker.dylib("libA.dylib", weak + "int *theirs = &one;")
    reader = Reader(linker.executable("app", weak + "int *mine = &one;", library), library)
    assert reader.pointer("theirs") == reader.pointer("mine") == reader.find("one")[0]


def test_a_weak_import_that_its_library_lacks_is_null(linker: Linker) -> None:
    library = linker.dylib("libA.dylib", "int newer = 1;")
    source = "extern int newer __attribute__((weak_import)); int *maybe = &newer;"
    app = linker.executable("app", source, library)
    assert Reader(app, library).pointer("maybe") != 0
    assert Reader(app, linker.dylib("libA.dylib", "int older;")).pointer("maybe") == 0


def test_a_stripped_function_is_not_given_to_its_neighbour(linker: Linker) -> None:
    source = "int shown(void) { return 1; } static int hidden(void) { return 2; }"
    source += "int last(void) { return hidden(); } void *to_hidden = hidden;"
    library = linker.dylib("libA.dylib", source)
    reader = Reader(library)
    addresses = [reader.find("shown")[0] + 4, reader.pointer("to_hidden") + 4]
    assert reader.describe(addresses) == [("shown", 4), ("hidden", 4)]
    run("llvm-strip-19", "-x", library)
    assert Reader(library).describe(addresses) == [("shown", 4), None]


def test_a_file_is_reloaded_at_a_live_address(linker: Linker) -> None:
    reader = Reader(linker.dylib("libA.dylib", POINTERS))
    header = 0x7FFF12344000
    slide = header - reader.images[0].header

    def reloaded(name: str) -> int:
        return reader.word(reader.find(name)[0] + slide, f"reload 0 {header:x}")

    for name in ("to_local", "to_global", "to_coalesced", "to_function"):
        assert reloaded(name) == reader.pointer(name) + slide
    assert reloaded("to_system") == reloaded("far") == 0
