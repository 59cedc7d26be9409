"""Writes a program of random classes, categories, link orders and association edits.

It prints what really happens, and that is the expected answer: nothing here models the runtime.
"""

from __future__ import annotations

import random
from pathlib import Path

from support.programs import PROGRAMS, Image

SELECTORS = ("alpha", "beta", "gamma", "delta", "epsilon")
_IMAGES = ("libOne.so", "libTwo.so", "libThree.so", "main")
_HOSTS, _KEYS = 12, 6

_MAIN = """
static id hosts[%(hosts)d];

static void report(const char *sign, id receiver, const char *name) {
  SEL selector = sel_registerName(name);
  const char *ran = class_respondsToSelector(object_getClass(receiver), selector)
      ? ((const char *(*)(id, SEL))objc_msgSend)(receiver, selector) : "nothing";
  say("runs %%s[%%s %%s]=%%s", sign, object_getClassName(receiver), name, ran);
}

static void exchange(const char *name, const char *one, const char *other) {
  Class cls = objc_getClass(name);
  method_exchangeImplementations(class_getInstanceMethod(cls, sel_registerName(one)),
                                 class_getInstanceMethod(cls, sel_registerName(other)));
}

static void reportAll(void) {
  const char *classes[] = {%(classes)s}, *selectors[] = {%(selectors)s};
  for (unsigned c = 0; c < sizeof classes / sizeof *classes; ++c) {
    for (unsigned s = 0; s < sizeof selectors / sizeof *selectors; ++s) {
      report("-", [objc_getClass(classes[c]) new], selectors[s]);
      report("+", objc_getClass(classes[c]), selectors[s]);
    }
  }
}

int main(void) {
  checkpoint("main");
  reportAll();
  %(exchanges)s
  checkpoint("swizzled");
  reportAll();
  for (int host = 0; host < %(hosts)d; ++host) hosts[host] = [NSObject new];
  %(edits)s
  for (int host = 0; host < %(hosts)d; ++host) {
    for (unsigned long key = 0; key < %(keys)d; ++key) {
      id value = objc_getAssociatedObject(hosts[host], (void *)key);
      if (value) say("association %%p 0x%%lx %%p", hosts[host], key, value);
    }
  }
  checkpoint("edited");
}
"""


def _implementation(chance: random.Random, owner: str) -> str:
    lines = [f"@implementation {owner}"]
    for sign in "-+":
        for selector in chance.sample(SELECTORS, chance.randint(0, 3)):
            lines.append(f"{sign} (const char *){selector} {{ return __func__; }}")
    if chance.random() < 0.4:
        lines.append(f'+ (void)load {{ say("load {owner}"); checkpoint("load"); }}')
    if chance.random() < 0.4:
        lines.append(f'+ (void)initialize {{ say("initialize %s {owner}", class_getName(self)); }}')
    return "\n".join([*lines, "@end\n"])


def _edit(chance: random.Random) -> str:
    host = f"hosts[{chance.randrange(_HOSTS)}]"
    if chance.random() < 0.08:
        return chance.choice(
            [
                f"objc_removeAssociatedObjects({host});",
                f"[{host} release]; {host} = [NSObject new];",
            ]
        )
    value = chance.choice(["nil", "[NSObject new]", "[NSObject new]"])
    key, policy = chance.randrange(_KEYS), chance.choice([0, 1, 0x301])
    return f"objc_setAssociatedObject({host}, (void *){key}, {value}, {policy});"


def generate(seed: int, folder: Path) -> tuple[Image, list[str]]:
    """The program, and the names of its classes."""
    chance = random.Random(seed)
    home = {"NSObject": 0}
    header = [f'#include "{PROGRAMS / "fixture.h"}"']
    units: list[list[str]] = [[] for _ in _IMAGES]
    needs: list[set[int]] = [set() for _ in _IMAGES]

    def place(owner: str, beside: str) -> int:
        index = chance.randint(home[beside], len(_IMAGES) - 1)
        needs[index] |= {home[beside]} - {index}
        units[index].append(_implementation(chance, owner))
        return index

    classes = [f"Class{number}" for number in range(chance.randint(4, 8))]
    for name in classes:
        superclass = chance.choice(list(home))
        header.append(f"@interface {name} : {superclass}\n@end")
        home[name] = place(name, superclass)
    for number in range(chance.randint(4, 14)):
        name = chance.choice(list(home))
        place(f"{name}(Category{number})", name)

    exchanges = [(chance.choice(classes), *chance.sample(SELECTORS, 2)) for _ in range(4)]
    units[-1].append(
        _MAIN
        % {
            "hosts": _HOSTS,
            "keys": _KEYS,
            "classes": ", ".join(f'"{each}"' for each in classes),
            "selectors": ", ".join(f'"{each}"' for each in SELECTORS),
            "exchanges": "".join('exchange("{}", "{}", "{}");\n'.format(*e) for e in exchanges),
            "edits": "\n".join(_edit(chance) for _ in range(150)),
        }
    )
    needs[-1] = set(range(len(_IMAGES) - 1))
    images: list[Image] = []
    for name, parts, needed in zip(_IMAGES, units, needs):
        chance.shuffle(parts)
        source = folder / f"{Path(name).stem}.m"
        source.write_text("\n".join([*header, *parts]))
        links = tuple(images[each] for each in chance.sample(sorted(needed), len(needed)))
        images.append(Image((str(source),), ("-w",), name, links))
    return images[-1], classes
