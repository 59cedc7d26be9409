"""Installs with pip in each way. Every case compiles the project, so scripts/test leaves this out:
scripts/check-packages runs it.
"""

import os
import subprocess
import sys

import pytest

from support.macho_cores import as_macho
from support.programs import REPO, Variant, build, image


def run(*command):
    subprocess.run([str(word) for word in command], check=True)


def pip_install(python, folder, *requirement):
    run(python, "-m", "venv", folder)
    run(folder / "bin" / "python", "-m", "pip", "install", *requirement)
    return folder / "bin"


def install_for(user, python, *requirement):
    folder = user.home.parent / "venv"
    user.launcher = pip_install(python, folder, *requirement) / "objcscope"
    (user.package,) = folder.glob("lib/*/site-packages/objcscope")


def assert_audits_a_file(user):
    binary = build(image("demo", "categories", "-fobjc-arc"), as_macho(Variant())).path
    done = user.objcscope("audit", "--file", binary)
    assert done.returncode == 1 and "Person(Eat)" in done.stdout, done.stdout


def assert_plain_debuggers_answer(user, program, lldb_host):
    done = user.objcscope("install")
    assert done.returncode == 0, done.stdout
    for debugger, host in (("lldb", lldb_host), ("gdb", "GDB")):
        text = user.debug(debugger, "objc methods Person -i", "objc doctor", stopped_in=program)
        assert "shadowed by Person(Eat)" in text and host in text, text


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdist")
    tools = pip_install(sys.executable, folder / "venv", "build")
    run(tools / "python", "-m", "build", "--sdist", "--outdir", folder, REPO)
    (archive,) = folder.glob("*.tar.gz")
    return archive


def test_a_wheel_built_from_the_sdist(user, program, sdist, tmp_path):
    run(sys.executable, "-m", "pip", "wheel", "--wheel-dir", tmp_path, sdist)
    install_for(user, sys.executable, *tmp_path.glob("*.whl"))
    assert_plain_debuggers_answer(user, program, "C++ plugin")
    assert_audits_a_file(user)
    assert (user.package / "py.typed").exists() and (user.package / "_core.pyi").exists()


def test_a_git_url_with_no_lldb_sdk(user, program):
    """Of HEAD, so commit first."""
    no_sdk = "--config-settings=cmake.define.OBJCSCOPE_LLDB=OFF"
    install_for(user, sys.executable, no_sdk, f"git+{REPO.as_uri()}")
    assert_plain_debuggers_answer(user, program, "Python host")
    assert_audits_a_file(user)


def test_the_sdist_on_xcodes_python(user, sdist):
    install_for(user, os.environ["PYTHON_3_9"], sdist)
    assert user.package.parents[1].name == "python3.9"
    assert_audits_a_file(user)
    done = user.objcscope("install")
    assert done.returncode == 1 and "but this copy was built for Python 3.9." in done.stdout
    assert f"-m pip install {sdist} &&" in done.stdout
