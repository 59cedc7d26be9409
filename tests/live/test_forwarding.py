"""`resolve` and `explain` go on to the code that a send runs before, or in place of, its method."""

from support.matrix import column
from support.programs import image


def test_what_else_a_send_runs(setup):
    with setup.debug(image("forwarding", "hooks")) as session:
        session.run_to("hooked")
        hooked = session.objc("resolve -[child draw]")
        explained = session.text("explain [child draw]")
        first = session.objc("resolve +[Grandchild make]")
        assert "will run +[Parent initialize] for Grandchild" in " ".join(
            session.text("explain [Grandchild make]").split()
        )
        setter = " ".join(session.text("resolve -[Tab setBadge:]").split())

        session.run_to("sent")
        (handler,) = session.output.values("handled")
        assert hooked["forwards"] and column(hooked["forwarders"], "symbol") == [handler]
        assert hooked["bypassed_forwarder"]["symbol"] not in (None, handler)
        assert explained.startswith(f"-draw is forwarded to {handler}")
        assert column(first["initializes"], "class") == session.output.values("initialize")[-1:]
        assert session.objc("resolve +[Grandchild make]")["initializes"] == []
        assert session.output.values("setter") == ["0"]
        assert "the setter of the property badge" in setter and "category's property" in setter
