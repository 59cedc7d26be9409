"""Fills the process with a system and an app, the same on every run."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .classes import INSTANCE, Class
from .images import Image
from .process import Process


class Size(NamedTuple):
    frameworks: int  # In the shared cache, of which half are loaded.
    foundation: int  # Classes.
    uikit: int
    controller_methods: int
    on_controller: int  # The loaded frameworks that extend UIViewController.
    on_nsobject: int
    app_images: int
    app_classes: int  # In each of those.


FULL = Size(2950, 1500, 6000, 1500, 60, 250, 20, 250)
SMALL = Size(40, 30, 60, 40, 6, 10, 3, 12)
_BUNDLE = "/private/var/containers/Bundle/Application/0/Shop.app"


class App(Process):
    """Stopped in main. With `direct_types`, the system's lists have the flag 0x20000000."""

    def __init__(self, size: Size, direct_types: bool = False) -> None:
        super().__init__(1_600_000 if size == FULL else 65536, direct_types)
        self.size = size
        self._popular: list[Class] = []
        self._loaded: list[Class] = []
        self._add_core_libraries()
        self._add_frameworks()
        self.cache.write_tables(self.opt, self.compiler.classes)
        self._add_app()
        self._run()

    def _selectors(self, image: Image, count: int) -> list[str]:
        """Four in five are the image's own. The rest are an earlier image's, mostly the first."""
        own, chance = image.own_selectors, self.chance
        earlier = range(self.libobjc.own_selectors.start, own.stop)
        numbers: dict[int, None] = {}
        while len(numbers) < count:
            shared = earlier[int(len(earlier) * chance.random() ** 2)]
            numbers[chance.choice(own) if chance.random() < 0.8 else shared] = None
        return [self.cache.selector_name(number) for number in numbers]

    def _library(self, path: str, classes: int, methods: int, *selectors: str) -> Image:
        image = self.cache.add_image(path, classes + 2, methods)
        image.own_selectors = self.cache.new_selectors(40 + 9 * classes, *selectors)
        image.links = [self.libobjc]
        return image

    def _framework(self, name: str, classes: int, methods: int, *selectors: str) -> Image:
        path = f"/System/Library/Frameworks/{name}.framework/{name}"
        return self._library(path, classes, methods, *selectors)

    def _fill(self, image: Image, count: int, in_use: bool) -> list[Class]:
        """In a framework that is in use, a third of the classes are realized, and have methods."""
        made = []
        for number in range(count):
            used = in_use and self.chance.random() < 0.35
            methods = self._selectors(image, 20) if used else ()
            cls = self.compiler.add_class(
                image, f"{image.name}Class{number}", self.nsobject, methods
            )
            made.append(self.realize(cls) if used else cls)
        self._loaded += made
        return made

    def _extend_system(self, image: Image, targets: Sequence[Class], others: int) -> None:
        chance = self.chance
        pools = [self._popular if chance.random() < 0.6 else self._loaded for _ in range(others)]
        every = [*targets, *map(chance.choice, pools)]
        for number, cls in enumerate(chance.sample(every, len(every))):
            self.compiler.add_category(
                image, cls, f"{image.name}Additions{number}", self._selectors(image, 8)
            )

    def _add_core_libraries(self) -> None:
        size, add = self.size, self.compiler.add_class
        named = ("load", "initialize", "class", "dealloc", "description", "delegate", "_isKVOA")
        self.libobjc.own_selectors = self.cache.new_selectors(200, *named)
        methods = [*self._selectors(self.libobjc, 60), "class", "dealloc", "description"]
        self.nsobject = self.realize(add(self.libobjc, "NSObject", None, methods, ["initialize"]))
        self.preoptimised = self.realize(add(self.libobjc, "Protocol", self.nsobject))
        self.give_preoptimised_cache(self.preoptimised, 5)
        self.dyld = self.cache.add_image("/usr/lib/dyld", 0, 0)

        self.foundation = self._framework("Foundation", size.foundation, 0)
        self.foundation.links.append(self.libdyld)
        self._popular += self._fill(self.foundation, size.foundation, True)[:150]
        categories = size.uikit // 30
        room = 8 * categories + 2 * size.controller_methods
        self.uikit = uikit = self._framework("UIKitCore", size.uikit, room, "viewDidLoad")
        uikit.links.append(self.foundation)
        self._popular += self._fill(uikit, size.uikit, True)[:150]
        self._extend_system(uikit, [], categories)
        methods = self._selectors(uikit, size.controller_methods // 4)
        self.responder = add(uikit, "UIResponder", self.nsobject, methods)
        methods = ["viewDidLoad", *self._selectors(uikit, size.controller_methods - 1)]
        self.controller = self.realize(add(uikit, "UIViewController", self.responder, methods))

    def _add_frameworks(self) -> None:
        size, chance = self.size, self.chance
        numbers = range(size.frameworks)
        loaded = sorted(chance.sample(numbers, size.frameworks // 2))
        others = sorted(set(numbers) - set(loaded))
        extenders = {
            cls: {*chance.sample(loaded, count), *chance.sample(others, count // 2)}
            for cls, count in (
                (self.controller, size.on_controller),
                (self.nsobject, size.on_nsobject),
            )
        }
        self.frameworks: list[Image] = []
        for number in numbers:
            classes = min(size.foundation, 1 + int(chance.lognormvariate(3.05, 1.2)))
            targets = [cls for cls in extenders if number in extenders[cls]]
            categories = chance.randrange(5, 25) if targets else chance.randrange(3)
            image = self._framework(f"Kit{number}", classes, 10 * (categories + len(targets)))
            image.loaded = number not in others
            if not image.loaded:
                self._extend_system(image, targets, 0)
                for each in range(classes):
                    self.cache.list_class(
                        f"{image.name}Class{each}", image.objc_data.take(80), image
                    )
                continue
            self._extend_system(image, targets, categories)
            self._fill(image, classes, chance.random() < 0.2)
            count = len(self.frameworks)
            (self.frameworks[count // 8 - 1] if count >= 8 else self.uikit).links.append(image)
            self.frameworks.append(image)

    def _app_selectors(self, prefix: str, count: int) -> list[str]:
        """A fifth of an app's selectors are also the system's."""
        shared = self._selectors(self.uikit, count // 5)
        return [*shared, *(f"{prefix}Method{number}" for number in range(count - len(shared)))]

    def _add_app(self) -> None:
        size, add = self.size, self.compiler
        names = [f"Frameworks/Part{n}.framework/Part{n}" for n in range(1, size.app_images)]
        self.app_images: list[Image] = []  # In the order that their categories are attached.
        self.app_classes: list[Class] = []
        system = [self.controller, self.nsobject, self.responder, *self._popular[::15]]
        for index, name in enumerate([*names, "Shop"]):
            image = self.add_image(f"{_BUNDLE}/{name}", size.app_classes + 4, 400)
            image.links = [self.uikit, *self.app_images[:1]]
            self.app_images.append(image)
            for number in range(size.app_classes):
                name = f"{image.name}Class{number}"
                parent = self.controller if number % 10 == 0 else self.nsobject
                cls = add.add_class(image, name, parent, self._app_selectors(name, 10))
                self.app_classes.append(self.realize(cls) if number % 3 == 0 else cls)
            targets = [system[index], self.app_classes[2], *self.app_classes[-8:]]
            for number, cls in enumerate(targets):
                name = f"{image.name}Extras{number}"
                add.add_category(image, cls, name, self._app_selectors(name, 4))
        self.executable = self.app_images[-1]
        self.executable.links = [*reversed(self.app_images[:-1]), self.uikit]
        #: Nobody has used it yet, and three images extend it.
        self.unrealized = self.app_classes[1]
        for image in (*self.app_images[:2], self.executable):
            add.add_category(
                image, self.unrealized, f"{image.name}Views", ["layOut", f"in{image.name}"]
            )
        self.images = [self.executable, self.dyld, *self.executable.links]
        self.images += [self.foundation, self.libobjc, self.libdyld, *self.frameworks]

    def _run(self) -> None:
        """What a program that has been running for a while has left on the heap."""
        self.backtrace = [(self.executable, "main"), (self.dyld, "start")]
        used = [cls for cls in self._loaded if cls.rw]
        setter = self.add_function(self.foundation, "_NSSetObjectValueAndNotify")
        for cls in [*self.chance.sample(used, len(used) // 150), self.controller]:
            self.observed = self.allocate_class(f"NSKVONotifying_{cls.name}", cls)
            for selector in ("_isKVOA", "dealloc", "class", cls.own[0].selectors[-1]):
                self.add_method(self.observed, selector, setter)
        for cls in self.chance.sample(used, 1 + len(used) // 40):
            value = self.new_object(self.nsobject)
            self.associate(self.new_object(cls), self.foundation.data.start, value, 1)
        self.badged, self.badge = self.new_object(self.controller), self.new_object(self.nsobject)
        self.associate(self.badged, self.executable.data.take(8), self.badge, 1)
        own = self.controller.own[INSTANCE]
        self.fill_cache(self.controller, own, own.selectors[:: len(own.selectors) // 20])
        # The system swizzles a little too, so that table is never empty.
        hook = self.add_function(self.uikit, "_UIAccessibilityDescription")
        self.replace(self.nsobject.own[INSTANCE], "description", hook)

    def hook_with_blocks(self, image: Image, count: int) -> dict[str, str]:
        """Replaces methods of UIViewController. Returns their blocks' names, by selector."""
        own = self.controller.own[INSTANCE]
        blocks = {each: f"__hook_block_invoke_{n}" for n, each in enumerate(own.selectors[-count:])}
        for selector, name in blocks.items():
            self.replace(own, selector, self.trampoline(self.add_function(image, name)))
        return blocks
