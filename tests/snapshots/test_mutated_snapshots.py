"""A snapshot can have the right shape and checksum, and still describe an impossible program."""

import copy
import json
import random
import signal
import sys

from objcscope import cli
from objcscope.snapshots import shape, stored
from snapshots.builds import SAMPLES

PATHS = [SAMPLES / f"version-1-{source}.json" for source in ("process", "files")]
ROUNDS = 200


def places(value):
    items = value.items() if isinstance(value, dict) else enumerate(value)
    for key, inner in items:
        yield value, key
        if isinstance(inner, (dict, list)):
            yield from places(inner)


def mutated(sample, rng):
    """Names are crossed, which makes cycles and namesakes. Lists are emptied and doubled."""
    while True:
        document = copy.deepcopy(sample)
        found = list(places(document))
        for holder, key in rng.sample(found, 6):
            value = holder[key]
            if isinstance(value, list):
                holder[key] = rng.choice([[], value * 2, value[::-1]])
            elif isinstance(value, bool):
                holder[key] = not value
            elif isinstance(value, int):
                holder[key] = rng.choice([-1, 0, 2**70])
            elif not isinstance(value, dict):
                names = [each["name"] for each in sample["classes"] + sample["images"]]
                holder[key] = rng.choice([*names, None, "", "\x1b[2J\n", "{x}(", "unseen"])
        if not shape.problem_in(document):
            return {**document, "checksum": stored._checksum(document)}


def test_diff_answers_or_refuses_and_prints_only_text(tmp_path, monkeypatch, capfd):
    rng, path, statuses = random.Random(1), tmp_path / "mutated.json", set()
    monkeypatch.setattr(signal, "signal", lambda *_: None)  # main would change how SIGPIPE acts.
    samples = [json.loads(each.read_text()) for each in PATHS]
    for _ in range(ROUNDS):
        path.write_text(json.dumps(mutated(rng.choice(samples), rng)))
        pair = rng.sample([str(path), str(rng.choice(PATHS))], 2)
        monkeypatch.setattr(sys, "argv", ["objcscope", "diff", "--all", *pair])
        statuses.add(cli.main())
        printed = "".join(capfd.readouterr())
        assert printed and "has a bug" not in printed and "\x1b" not in printed, printed
    assert statuses == {0, 1, 2}
