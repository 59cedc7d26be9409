"""`objc swizzles` against the order in which the hooks really run."""

from support import hooks


def test_chains_and_harms(setup):
    with setup.debug(hooks.hooked()) as session:
        session.run_to("sound")
        hooks.check_sound(session.objc, session.output)
        assert "No harm was found" in " ".join(session.text("swizzles").splitlines()[:2])
        assert "kept in gAppear (inferred)" in session.text("swizzles Screen -s appear")
        assert hooks.by_method(session.objc("swizzles -m libWatch -s l*")).keys() == {
            ("Screen", "layout")
        }
        assert session.text("swizzles NSString").startswith("No method of NSString is swizzled")

        session.run_to("harmful")
        hooks.check_harmful(session.objc, session.output)
        for (cls, selector), words in {
            ("Proxy_Screen", "wake"): "loops until the stack overflows",
            ("Home", "save"): "breaks every Screen that is not a Home",
            ("Wallet", "pay"): "undone by being done twice",
        }.items():
            text = session.text(f"swizzles {cls} -s {selector}")
            assert words in " ".join(text.splitlines()[:2])
            assert max(map(len, text.splitlines())) <= 100
