"""Checks of paths and trees, for a process or a core of fixtures/programs/heap/walk.m."""

from support.matrix import by, column


def check_paths(session, printed):
    paths = dict(each.split(" ", 1)[::-1] for each in printed.values("path"))
    assert len(paths) == 22
    for path, address in paths.items():
        assert session.objc(f"object {path}")["address"] == address, path
    assert session.objc("whatis first+0x18")["address"] == printed.values("field")[0]
    for path, words in {
        "model.items[1100]": "its count is 1100",
        'model.json[@"absent"]': "no key",
        "model[@selector(items)]": "no association",
        "Item._next": "put an address in place of the class",
        "+[Shelf absent]": "no static of +[Shelf absent]",
        "__NSArrayM[2]": "the path that `objc holders` prints",
        "model, a variable of main (thread 1, frame 1)": "select frame 1 of thread 1",
        "→ block in main, walk.m:53, captures captured": "cut short the path",
        "[Shelf spare]": "give +[Shelf spare]",
        "model --depth x": "number of levels",
        "model --depth 33": "at most 32",
    }.items():
        assert words in session.error(f"object {path}"), path

    # What `holders` prints leads to the object, a step at a time.
    edges = session.objc('holders model.json[@"user"][@"tags"][1]')["paths"][0]["edges"]
    assert edges
    for edge in edges:
        step = f"{edge['holder']}{'.' * (edge['kind'] == 'ivar')}{edge['via']}"
        assert session.objc(f"object {step}")["address"] == edge["held"], step


def check_chains(session, printed):
    """What the heap's commands print is pasted as it stands."""
    for address in printed.values("rooted")[0].split():
        root = session.objc(f"holders {address}")["paths"][0]["root"]
        assert session.objc(f"object {root}")["address"] == address, root
    shelf = printed.values("rooted")[0].split()[0]
    owners = column(session.objc("instances")["owners"], "steps")
    assert ["+[Shelf spare]"] in [each[:1] for each in owners]
    assert "Dictionary" in session.objc("object 3 KiB  +[Shelf spare] → Shelf._top")["class"]
    assert session.objc("object 3 KiB  +[Shelf spare]")["address"] == shelf

    paths = dict(each.split(" ", 1)[::-1] for each in printed.values("path"))
    for typed in ('model.json[@"user"][@"tags"][1]', "model.done.captured", "model.items[1099]"):
        lines = session.text(f"holders {typed}").splitlines()
        (command,) = (each.partition("objc ")[2] for each in lines if "As one path" in each)
        end = [each for each in lines if each.lstrip().startswith("→")][-1]
        for line in (command, f"object {end}"):
            assert session.objc(line)["address"] == paths[typed], line


def check_tree(session):
    assert session.objc("object model")["tree"] is None
    result = session.objc("object model --depth 2")
    parts = result["tree"]["parts"]
    assert result["complete"] and max(each["level"] for each in parts) == 2
    named = by([each for each in parts if each["path"]], "path")
    assert named["model->_items"]["left_out"] == 1050
    assert named["model->_items[0]->_next"]["opened_at"] == "model"
    assert named["model[&kBadge]"]["association"]
    for path, part in named.items():
        assert "`" not in path
        if not path.startswith("model->_items[") or path.startswith("model->_items[0]"):
            assert session.objc(f"object {path}")["address"] == part["value_info"]["raw"], path
    text = session.text("object model --depth 1")
    assert "    and 1,050 more" in text and '    [@"user"] = ' in text
