"""One line goes in and comes out, and the user's own bytes stay."""

import pytest

from objcscope import init_file
from objcscope.errors import Error

LINE = b"script load()  # added by objcscope install"
CONTENTS = {
    "empty": b"",
    "plain": b"settings set a b\n",
    "no last newline": b"settings set a b",
    "blank lines": b"\n\n\n",
    "crlf": b"a\r\nb\r\n",
    "cr": b"a\rb\r",
    "bom": b"\xef\xbb\xbfa\n",
    "not utf-8": "# 中文\n".encode("gbk"),
    "our line commented out": b"# " + LINE + b"\n",
    "the user's own import": b"command script import objcscope\n",
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / ".lldbinit"


@pytest.mark.parametrize("before", CONTENTS.values(), ids=CONTENTS)
def test_round_trip(path, before):
    path.write_bytes(before)
    assert init_file.add(path, "script load()")
    added = path.read_bytes()
    assert added.startswith(before)
    assert added.split(b"\n").count(LINE) == 1
    assert not init_file.add(path, "script load()")
    assert path.read_bytes() == added
    assert init_file.remove(path)
    assert not init_file.remove(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_an_old_line_is_replaced_where_it_stands_and_copies_go(path, newline):
    old = LINE.replace(b"load", b"old")
    path.write_bytes(newline.join([b"a", old, b"b", old, b"c", b""]))
    assert init_file.add(path, "script load()")
    assert path.read_bytes() == newline.join([b"a", LINE, b"b", b"c", b""])
    init_file.remove(path)
    assert path.read_bytes() == newline.join([b"a", b"b", b"c", b""])


def test_a_file_that_we_made_is_deleted_unless_the_user_has_added_to_it(path):
    init_file.add(path, "script load()")
    init_file.add(path, "script moved()")
    init_file.remove(path)
    assert not path.exists()
    init_file.add(path, "script load()")
    path.write_bytes(path.read_bytes() + b"mine\n")
    init_file.remove(path)
    assert path.read_bytes() == b"mine\n"


def test_links_and_mode_are_kept(path, tmp_path):
    real, hard = tmp_path / "dot files", tmp_path / "hard"
    real.write_bytes(b"a\n")
    real.chmod(0o600)
    hard.hardlink_to(real)
    path.symlink_to(real.name)
    init_file.add(path, "script load()")
    assert path.is_symlink()
    assert hard.read_bytes() == b"a\n" + LINE + b"\n"
    assert real.stat().st_mode & 0o777 == 0o600


def test_utf16_is_refused_and_left_alone(path):
    path.write_text("settings set a b\n", encoding="utf-16")
    with pytest.raises(Error, match="not UTF-8"):
        init_file.add(path, "script load()")
    assert path.read_text(encoding="utf-16") == "settings set a b\n"
