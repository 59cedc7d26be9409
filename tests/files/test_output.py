"""--output loses nothing: not the old file, not an input, and not a good baseline."""

import json
import os
import resource
import signal
import stat
import subprocess

import pytest

from files import forms
from objcscope.api import Scope
from objcscope.errors import Error
from objcscope.storage import atomic, documents
from support.session import OBJCSCOPE

pytestmark = pytest.mark.xdist_group("output")
SAVES = [("audit", "--json"), ("snapshot",)]


def objcscope(*words, stdout=subprocess.PIPE, **more):
    return subprocess.run(
        [OBJCSCOPE, *words], stdout=stdout, stderr=subprocess.PIPE, text=True, check=False, **more
    )


@pytest.fixture
def app(tmp_path):
    return forms.lay_out(tmp_path / "My.app", forms.app_files())


def limit_file_size():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))


@pytest.mark.parametrize("hard_link", [False, True])
@pytest.mark.parametrize("words", SAVES)
def test_a_write_that_fails_leaves_the_old_file(words, hard_link, app, tmp_path):
    folder = forms.lay_out(tmp_path / "out", {"kept": b"old\n" * 100})
    if hard_link:
        os.link(folder / "kept", tmp_path / "twin")
    done = objcscope(*words, "--file", app, "--output", folder / "kept", preexec_fn=limit_file_size)
    assert (done.returncode, "File too large" in done.stderr) == (2, True)
    assert [(each.name, each.read_text()) for each in folder.iterdir()] == [("kept", "old\n" * 100)]


def test_a_link_and_a_mode_are_kept_and_a_new_file_follows_the_umask(tmp_path):
    forms.lay_out(tmp_path, {"real": b"old", "link": "real", "dangling": "new"})
    (tmp_path / "real").chmod(0o640)
    before = os.umask(0o002)
    try:
        for name in ("link", "dangling"):
            atomic.write(tmp_path / name, b"written")
    finally:
        os.umask(before)
    modes = {each.name: stat.filemode(each.lstat().st_mode) for each in tmp_path.iterdir()}
    assert (modes["real"], modes["new"]) == ("-rw-r-----", "-rw-rw-r--")
    assert modes["link"][0] == modes["dangling"][0] == "l" and len(modes) == 4
    assert (tmp_path / "real").read_text() == (tmp_path / "new").read_text() == "written"


@pytest.mark.parametrize("words", SAVES)
def test_standard_output_gets_the_document_alone_and_a_log_is_appended_to(words, app, tmp_path):
    command = (*words, "--file", app, "--output", "/dev/stdout")
    piped = objcscope(*command).stdout
    assert json.loads(piped)["complete"]
    (tmp_path / "log").write_text("earlier\n")
    with open(tmp_path / "log", "a") as log:
        objcscope(*command, stdout=log)
    assert (tmp_path / "log").read_text() == "earlier\n" + piped


def test_a_named_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    atomic.write(tmp_path / "pipe", b"through")
    assert os.read(reader, 100) == b"through" and (tmp_path / "pipe").is_fifo()
    os.close(reader)


def test_an_input_is_never_overwritten(app, tmp_path):
    ipa = forms.zipped(tmp_path / "My.ipa", forms.under("Payload/My.app", forms.app_files()))
    forms.lay_out(tmp_path, {"link": "My.app/Info.plist", "core": b"cut", "other": forms.kit()})
    os.link(ipa, tmp_path / "hard")
    for source, output in [
        (("--file", ipa), ipa),
        (("--file", ipa), tmp_path / "hard"),
        (("--file", app), app / "Info.plist"),
        (("--file", app), tmp_path / "link"),
        (("--core", tmp_path / "core"), tmp_path / "core"),
        (("--file", app), tmp_path / "other"),
    ]:
        before = output.read_bytes()
        done = objcscope("classes", *source, "--output", output)
        assert (done.returncode, "would overwrite" in done.stderr) == (2, True)
        assert output.read_bytes() == before
    with pytest.raises(Error, match="would overwrite"):
        Scope.from_files(ipa).snapshot(ipa)


def test_a_report_in_the_folder_that_is_read_can_be_renewed(app, tmp_path):
    for _ in range(2):
        done = objcscope("audit", "--json", "--file", tmp_path, "--output", tmp_path / "a.json")
        assert (done.returncode, done.stderr) == (1, "")


@pytest.mark.parametrize("words", SAVES)
def test_an_incomplete_answer_does_not_replace_a_complete_one(words, app, tmp_path):
    saved = tmp_path / "saved.json"
    command = (*words, "--file", app, "--output", saved)
    objcscope(*command)
    good = saved.read_bytes()
    (app / forms.KIT).unlink()
    done = objcscope(*command)
    assert (done.returncode, saved.read_bytes()) == (2, good)
    assert "was kept" in done.stderr and "Kit" in done.stderr
    with pytest.raises(Error, match="was kept"):
        Scope.from_files(app).snapshot(saved)
    objcscope(*command, "--allow-incomplete")
    assert json.loads(saved.read_text())["complete"] is False
    assert objcscope(*command).stderr == ""  # Now there is nothing to lose.


def test_what_is_read_is_bounded(tmp_path):
    with open(tmp_path / "huge", "wb") as file:
        file.write(b"{")
        file.truncate(2 << 30)
    for document in (documents.BASELINE, documents.SNAPSHOT):
        with pytest.raises(Error, match="it is over"):
            document.read(tmp_path / "huge")
        with pytest.raises(Error, match="not JSON"):
            document.read("/dev/zero")
    endless = subprocess.Popen(["yes", "["], stdout=subprocess.PIPE)
    with endless, pytest.raises(Error, match="over 2 MiB"):
        documents.BASELINE._replace(most_bytes=2 << 20).read(f"/dev/fd/{endless.stdout.fileno()}")
