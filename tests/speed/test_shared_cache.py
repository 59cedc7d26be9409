"""Answers that only a process with a shared cache calls for. The model says what is true."""

import struct

import pytest
from tests.speed.iphone import SMALL, App, Host
from tests.speed.iphone.classes import INSTANCE
from tests.speed.iphone.questions import expected_lists, lists_in
from tests.speed.iphone.shared_cache import TYPES

from objcscope.commands import arguments
from objcscope.commands.run import present
from objcscope.commands.table import COMMANDS

CHECKERS = [
    "/Applications/Xcode.app/Contents/Developer/usr/lib/libMainThreadChecker.dylib",
    "/System/Developer/usr/lib/libRPAC.dylib",
]
ASSIGN = 0


@pytest.fixture
def app():
    return App(SMALL)


@pytest.fixture(params=[True, False], ids=["symbols", "stripped"])
def scope(request, app):
    return Host(app, local_symbols=request.param).scope


def findings(scope, kind, **options):
    audit = scope.audit(**options)
    assert audit["complete"]
    return [each for each in audit["findings"] if each["kind"] == kind]


def test_a_class_has_the_lists_that_the_runtime_would_search(app, scope):
    for cls in [
        app.nsobject,
        app.controller,
        app.unrealized,
        app.observed,
        *app.compiler.classes[::7],
    ]:
        answer = scope.methods(cls.name)
        assert (lists_in(answer), answer["warnings"]) == (expected_lists(cls), [])
    assert any(not each.image.loaded for each in app.controller.preattached)


def test_resolve_finds_each_implementation_by_its_selectors_address(app, scope):
    chain = [app.controller, app.responder, app.nsobject]
    selectors = {name for cls in chain for each in cls.lists(INSTANCE) for name in each.selectors}
    for selector in sorted(selectors)[::3]:
        levels = ([e for e in cls.lists(INSTANCE) if selector in e.selectors] for cls in chain)
        expected = [(e.owner, hex(e.imp(selector))) for e in next(filter(None, levels))]
        answer = scope.resolve(f"-[UIViewController {selector}]")
        found = [(each["owner"], each["imp"]) for each in [answer["winner"], *answer["shadowed"]]]
        assert answer["certain"]
        assert found == expected or (selector == "description" and answer["winner"]["replaced"])
    assert scope.resolve("-[UIViewController viewDidLoad]")["cache"]["agrees"]
    missing = scope.resolve("-[UIViewController nobodyHasThis]")
    assert (missing["winner"], missing["certain"]) == (None, True)


def test_a_selector_that_cannot_be_read_is_not_taken_for_a_miss(app, scope):
    app.memory.write(app.responder.own[INSTANCE].address + 8, struct.pack("<i", 0x7FFFFFF0))
    answer = scope.resolve("-[UIResponder nobodyHasThis]")
    assert not answer["certain"] and answer["warnings"][0]["kind"] == "read-failed"


def test_types_may_count_from_the_selector_base():
    app = App(SMALL, direct_types=True)
    scope = Host(app, local_symbols=False).scope
    answer = scope.methods("UIViewController")
    assert (lists_in(answer), answer["warnings"]) == (expected_lists(app.controller), [])
    assert scope.resolve("-[UIViewController viewDidLoad]")["winner"]["types"] == TYPES


def test_a_future_class_is_no_duplicate_of_the_class_that_it_replaced(app, scope):
    compiled = next(each for each in app.app_classes if not each.rw and not each.attached)
    future = app.make_future(compiled)
    assert (
        findings(scope, "duplicate-class") == findings(scope, "duplicate-class", system=True) == []
    )
    assert [each["address"] for each in scope.classes(compiled.name)["classes"]] == [
        hex(future.address)
    ]
    assert scope.class_(compiled.name)["address"] == hex(future.address)


def test_a_class_of_the_app_duplicates_one_of_the_cache_only_if_that_is_loaded(app, scope):
    private = next(each for each in app.compiler.classes if each.image is app.frameworks[3])
    absent = next(each for each in app.cache.images if not each.loaded)
    twin = app.compiler.add_class(app.executable, private.name, app.nsobject)
    app.compiler.add_class(app.executable, f"{absent.name}Class0", app.nsobject)
    (finding,) = findings(scope, "duplicate-class")
    assert finding["addresses"] == [hex(twin.address), hex(private.address)]


def test_a_cached_selector_is_known_as_a_key(app, scope):
    holder, freed = app.new_object(app.controller), app.heap.take(32, 16)
    key = app.cache.selector("delegate")
    app.associate(holder, key, freed, ASSIGN)
    info = scope.assoc(holder)["objects"][0]["associations"][0]["key_info"]
    assert (info["kind"], info["text"]) == ("selector", "delegate")
    assert scope.whatis(key)["kind"] == "selector"
    assert scope.whatis(key + 1)["kind"] != "selector"

    # While no code of the app names that selector, the association is likely the system's.
    assert findings(scope, "dangling-association") == []
    assert "(1 found); --system lists them" in scope.audit()["warnings"][0]["message"]
    app.compiler.selref(app.app_images[0], "delegate")
    (finding,) = findings(scope, "dangling-association")
    assert finding["addresses"] == [hex(holder)]


def test_a_trampoline_is_followed_to_its_block(app, scope):
    image = app.app_images[0]
    blocks = app.hook_with_blocks(image, 10)
    methods = [m for each in scope.methods("UIViewController")["lists"] for m in each["methods"]]
    replaced = {m["selector"]: (m["symbol"], m["code_image"]) for m in methods if m["replaced"]}
    assert replaced == {selector: (name, image.name) for selector, name in blocks.items()}
    swizzled = {f["selector"]: (f["holds"], f["code_image"]) for f in findings(scope, "swizzled")}
    assert swizzled == replaced
    assert not scope.resolve(f"-[UIViewController {min(blocks)}]")["winner"]["system"]


@pytest.mark.parametrize("path", [None, *CHECKERS])
def test_hooks_by_the_system_and_by_xcodes_checkers_are_not_the_apps(app, scope, path):
    image = app.add_image(path) if path else app.foundation
    app.images += [image] if path else []
    hooked = {*app.hook_with_blocks(image, 3), "viewDidLoad"}
    app.replace(app.controller.own[INSTANCE], "viewDidLoad", app.add_function(image, "check"))
    assert (findings(scope, "swizzled"), scope.audit()["warnings"]) == ([], [])
    every = findings(scope, "swizzled", system=True)
    assert len(every) == len(scope.swizzles(system=True)["chains"])
    every = [each for each in every if not each["class"].startswith("NSKVONotifying_")]
    assert {each["selector"] for each in every if each["code_image"] == image.name} == hooked


def test_a_hook_that_leads_nowhere_is_neither_blamed_on_the_app_nor_passed_over(app, scope):
    app.replace(app.controller.own[INSTANCE], "viewDidLoad", app.anonymous.take(64))
    assert findings(scope, "swizzled") == []
    (warning,) = scope.audit()["warnings"]
    assert "replaced 1 of" in warning["message"] and "unknown" in warning["message"]
    assert "viewDidLoad" in [each["selector"] for each in findings(scope, "swizzled", system=True)]


def test_the_audit_finds_the_apps_marks_on_any_class_of_the_system(app, scope):
    private = [c for c in app.compiler.classes if c.image is app.uikit and c.own and not c.attached]
    hooked, extended = private[:2]
    crowded = next(c for c in app.compiler.classes if c.preattached and not c.rw and not c.attached)
    first = hooked.own[INSTANCE].selectors[0]
    app.replace(hooked.own[INSTANCE], first, app.add_function(app.executable, "hook"))
    taken, crowding = extended.own[INSTANCE].selectors[0], crowded.preattached[0].selectors[0]
    app.compiler.add_category(app.executable, extended, "Mine", [taken, "dealloc"])
    app.compiler.add_category(app.executable, crowded, "Mine", [crowding])
    found = {(f["kind"], f["class"], f["selector"]): f["owners"] for f in scope.audit()["findings"]}
    assert found["swizzled", hooked.name, first] == [hooked.name]
    assert found["hides-inherited", extended.name, "dealloc"] == [
        f"{extended.name}(Mine)",
        "NSObject",
    ]
    for cls, selector in ((extended, taken), (crowded, crowding)):
        owners = [each.owner for each in cls.lists(INSTANCE) if selector in each.selectors]
        assert found["shadowed", cls.name, selector] == owners


def test_the_audit_finds_a_system_category_that_hides_the_apps_method(app):
    def loaded(cls):
        return [each for each in cls.preattached if each.image.loaded]

    cls = next(
        each
        for each in app.compiler.classes
        if each.rw and not each.attached and each.superclass is app.nsobject and loaded(each)
    )
    theirs = loaded(cls)[0]
    app.compiler.add_category(app.executable, app.nsobject, "Mine", theirs.selectors[:1])
    quick = findings(Host(app).scope, "hides-inherited")
    assert [theirs.owner, "NSObject(Mine)"] in [each["owners"] for each in quick]
    app.memory.write(app.opt, struct.pack("<I", 17))
    assert quick == findings(Host(app).scope, "hides-inherited")


def test_the_audit_finds_the_same_when_the_caches_class_table_is_of_no_use(app):
    app.hook_with_blocks(app.executable, 2)
    quick = Host(app).scope.audit()
    app.memory.write(app.opt, struct.pack("<I", 17))  # A version that does not exist yet.
    slow = Host(app).scope.audit()
    assert quick["findings"] == slow["findings"] != []
    assert quick["classes_checked"] < slow["classes_checked"]


def add_load(app, image):
    cls = app.compiler.add_class(
        image, f"Loader{len(app.compiler.classes)}", app.nsobject, (), ["load"]
    )
    return app.realize(cls).name


def load_order(scope):
    return [(e["owner"], e["state"], e["opened"], e["inserted"]) for e in scope.load()["order"]]


def test_the_simulators_two_dyld_frames_do_not_mean_that_launch_goes_on(app):
    simulator = app.add_image("/Library/Developer/iOS.simruntime/RuntimeRoot/usr/lib/dyld_sim")
    app.images.insert(2, simulator)
    # Nothing but the backtrace tells whether a category's +load has run.
    app.compiler.add_category(app.executable, app.responder, "Hooks", (), ["load"])
    scope = Host(app).scope
    app.backtrace.insert(1, (simulator, "start_sim"))
    assert load_order(scope) == [("UIResponder(Hooks)", "done", False, False)]
    app.backtrace[0] = simulator, "dyld4::prepare"
    app.backtrace.insert(0, (app.libdyld, "initializer"))
    assert load_order(scope) == [("UIResponder(Hooks)", "unknown", False, False)]


@pytest.mark.parametrize("evidence", ["its place", "the environment"])
def test_an_inserted_library_loads_before_the_app(app, scope, evidence):
    inserted, opened = app.add_image("/tmp/libSpy.dylib"), app.add_image("/tmp/libLate.dylib")
    inserted.links = [app.libobjc]
    app.images.insert(2 if evidence == "its place" else len(app.images), inserted)
    app.images.append(opened)
    if evidence == "the environment":
        app.set_environment("HOME=/tmp", f"DYLD_INSERT_LIBRARIES=/none.dylib:{inserted.path}")
    images = [inserted, app.app_images[0], app.executable, opened]
    expected = [(add_load(app, each), "done", each is opened, each is inserted) for each in images]
    assert load_order(scope) == expected


def test_doctor_accepts_a_preoptimised_class_that_is_not_initialized(app, scope):
    checks = {each["name"]: each["ok"] for each in scope.doctor()["checks"]}
    assert checks["cache_t"] and checks["selector base"] and False not in checks.values()


def test_what_is_kept_hides_no_change(app, scope):
    assert lists_in(scope.methods("UIViewController")) == expected_lists(app.controller)
    app.add_method(app.controller, "added", app.add_function(app.executable, "added"))
    opened = next(each.image for each in app.controller.preattached if not each.image.loaded)
    opened.loaded = True
    app.images.append(opened)
    app.hook_with_blocks(app.executable, 1)
    answer = scope.methods("UIViewController")
    assert lists_in(answer) == expected_lists(app.controller)
    assert sum(m["replaced"] is True for each in answer["lists"] for m in each["methods"]) == 1


@pytest.mark.parametrize("change", ["another run", "an image has gone", "no identity"])
def test_nothing_is_kept_for_what_may_be_other_memory(app, change):
    host = Host(app)
    if change == "no identity":
        host.run_id = lambda: None
    host.scope.methods("UIViewController")
    # As if another build of the system lay at the same addresses.
    own = app.controller.own[INSTANCE]
    own.selectors.pop()
    app.memory.write(own.address + 4, struct.pack("<I", len(own.selectors)))
    if change == "another run":
        host = Host(app)
    elif change == "an image has gone":
        app.images.remove(app.libdyld)
    assert lists_in(host.scope.methods("UIViewController")) == expected_lists(app.controller)


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("flags", ["", "-c", "--full", "-m ShopKit"])
def test_the_cores_text_for_all_methods_is_what_python_would_print(app, flags, colour):
    image = app.add_image("/tmp/ShopKit", classes=80)
    app.images.append(image)
    for length in (3, 8, 9, 16):  # The core checks eight characters at a time.
        for before in range(length):
            for odd in "\x1f\x7f":
                selector = ("s" * before + odd).ljust(length, "s")
                name = f"Odd{selector.encode().hex()}"
                app.compiler.add_class(image, name, app.nsobject, [selector], [])
    for name in ("Caf\N{LATIN SMALL LETTER E WITH ACUTE}", "_TtC4Shop4Cart", "Bell\a", "Long" * 20):
        app.compiler.add_class(image, name, app.nsobject, ["run"], [name.lower()])
        app.compiler.add_class(image, "Twin", app.nsobject, ["run"], ["make", "x" * 60])
    scope, command = Host(app).scope, COMMANDS["methods"]
    args = arguments.parse("objc", command, ["--all", *flags.split()])
    brief = command.query(scope, args)
    whole = scope.methods(side="class" if flags == "-c" else None, image=args.image)
    assert brief["plain"] and 0 < len(brief["lists"]) < len(whole["lists"])
    assert present(command, args, brief, colour) == present(command, args, whole, colour)
