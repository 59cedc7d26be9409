"""Bare `objc explain` at a crash, against what the program said that it was about to do."""

from support import crashes
from support.debuggers import HOSTS, debug, open_core
from support.programs import Variant, build


def follow(session, expected):
    for name in expected:
        session.resume()
        assert crashes.check(session, session.output, expected) == name


def test_each_crash_is_explained(setup):
    with setup.debug(crashes.CRASHES, *crashes.EXPECTED) as session:
        follow(session, crashes.EXPECTED)


def test_without_local_symbols():
    program = build(crashes.CRASHES, Variant("818.2", local_symbols=False))
    with debug(program, HOSTS[0], *crashes.EXPECTED) as session:
        follow(session, crashes.EXPECTED)


def test_a_zombie_has_its_class():
    program, zombies = build(crashes.CRASHES), {"NSZombieEnabled": "YES"}
    with debug(program, HOSTS[-1], *crashes.WITH_ZOMBIES, environment=zombies) as session:
        follow(session, crashes.WITH_ZOMBIES)


def test_the_sound_variants_are_no_crash():
    with debug(build(crashes.CRASHES), HOSTS[0], "sound", *crashes.EXPECTED) as session:
        for name in crashes.EXPECTED:
            session.run_to("sound")
            assert session.output.values("crash")[-1] == name
            succeeded, text = session.attempt("objc explain")
            assert "rash" not in text.replace("crash_", ""), text
            if succeeded:
                assert session.objc("explain")["crash"] is None


def test_elf_cores(tmp_path):
    program, outputs = build(crashes.CRASHES), {}
    names = ("wrong_class", "freed", "rethrown")
    with debug(program, "gdb", *names) as session:
        for name in names:
            session.resume()
            outputs[name] = session.output
            session.save_core(tmp_path / name)
    for index, name in enumerate(names):
        with open_core(program, tmp_path / name, HOSTS[index % len(HOSTS)]) as session:
            assert crashes.check(session, outputs[name]) == name


def test_the_selected_frame_makes_no_difference():
    with debug(build(crashes.CRASHES), HOSTS[0], "wrong_class") as session:
        session.resume()
        crash = session.objc("explain")["crash"]
        session.command(f"frame {'select' * (session.host != 'gdb')} {crash['frames'][0]['frame']}")
        assert session.objc("explain")["crash"] == crash
        healthy = session.objc("explain --ignore-crash")
        assert (healthy["crash"], healthy["selector"]) == (None, "show")


def test_an_exception_at_its_breakpoint_may_yet_be_caught():
    with debug(build(crashes.CRASHES), HOSTS[-1], "wrong_class") as session:
        session.break_at_entry("main")
        session.resume()
        session.break_at_entry("objc_exception_throw")
        session.resume()
        assert session.text("explain").startswith("Throwing an exception: -length was sent to")
        assert not session.objc("explain")["crash"]["exception"]["uncaught"]
