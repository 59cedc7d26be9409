"""Paths with subscripts, associations and offsets, and `object --depth`."""

from support import walking
from support.catalogue import HEAP_WALK
from support.matrix import column


def test_paths_and_trees(setup):
    with setup.debug(HEAP_WALK) as session:
        session.run_to("built")
        walking.check_paths(session, session.output)
        walking.check_chains(session, session.output)
        walking.check_tree(session)
        # 1,100 in the array, 8 in the dictionaries, 3 associated, one each in _pair and the block.
        assert (
            session.objc("holders NSObject -m main")["count"] == 1113 + 6
        )  # And the model, a shelf and four racks.
        assert session.objc("holders Item -m libobjc")["count"] == 0
        own = column(session.objc("initialize -m main")["classes"], "name")
        assert sorted(own) == ["Item", "Model", "NSObject", "Rack", "Shelf"]
        assert "Model" not in column(session.objc("initialize -m libobjc")["classes"], "name")
