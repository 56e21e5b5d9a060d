"""A reference page for each public package, from its `__all__`. A name without a docstring is a warning."""

import functools
import importlib
import inspect
import pkgutil
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from amaranth.hdl import Elaboratable
from amaranth.lib import wiring
from sphinx.application import Sphinx
from sphinx.pycode import ModuleAnalyzer
from sphinx.util import logging
from sphinx.util.inspect import stringify_signature

import amaranth_pairing

_log = logging.getLogger(__name__)

# These come from the toolkit and are for reading, so their constructors are not public.
_RESULTS = (
    "Bitstream",
    "CoreInfo",
    "Description",
    "EntryInfo",
    "Image",
    "NamedCore",
    "Program",
    "Report",
    "Sweep",
)
_MEMBER_KINDS = (property, functools.cached_property, classmethod, staticmethod)


@functools.cache
def public_modules() -> list[ModuleType]:
    found = pkgutil.iter_modules(amaranth_pairing.__path__, "amaranth_pairing.")
    names = {"amaranth_pairing", *(package.name for package in found if package.ispkg)}
    # pkgutil misses the first in an editable install, and the second is no package.
    names |= {"amaranth_pairing.boards", "amaranth_pairing.bus.soc"}
    modules = map(importlib.import_module, sorted(names))
    return [module for module in modules if getattr(module, "__all__", None)]


def _is_ours(value: object) -> bool:
    return getattr(value, "__module__", "").startswith("amaranth_pairing")


def _is_definition(value: object) -> bool:
    return _is_ours(value) and (inspect.isclass(value) or inspect.isroutine(inspect.unwrap(value)))  # pyright: ignore[reportArgumentType]


def _comment_on(name: str, value: object) -> str:
    """The `#:` comment above a constant, in whichever of our modules defines it."""
    for module_name, module in list(sys.modules.items()):
        if module_name.startswith("amaranth_pairing") and vars(module).get(name) is value:
            comments = ModuleAnalyzer.for_module(module_name).find_attr_docs()
            if lines := comments.get(("", name)):
                return "\n".join(lines)
    return ""


def _description(name: str, value: object) -> str:
    if not _is_definition(value):
        return _comment_on(name, value)
    text = value.__doc__ or ""
    # A dataclass or a named tuple without a docstring gets its signature as one.
    return "" if text.startswith(f"{name}(") else text


def _hooks(cls: type) -> set[str]:
    """The methods that Amaranth calls, and users do not."""
    return {"elaborate", "create"} if issubclass(cls, wiring.Signature) else {"elaborate"}


def _members(cls: type) -> Iterator[str]:
    """The methods and properties that it has from our own classes."""
    for base in filter(_is_ours, cls.__mro__):
        for name, member in vars(base).items():
            is_member = inspect.isfunction(member) or isinstance(member, _MEMBER_KINDS)
            if is_member and not name.startswith("_") and name not in _hooks(cls):
                yield name


def undocumented(module: ModuleType) -> Iterator[str]:
    for name in module.__all__:
        value = getattr(module, name)
        if not _description(name, value):
            yield name
        if inspect.isclass(value):
            for member in dict.fromkeys(_members(value)):
                if not inspect.getdoc(getattr(value, member)):
                    yield f"{name}.{member}"


def _class_entry(name: str, cls: type, public: list[object]) -> str:
    """Inherited members are shown here only if their own class has no entry."""
    bases = [base for base in cls.__mro__[1:] if base in public or not _is_ours(base)]
    lines = [
        f".. autoclass:: {name}{'()' if name in _RESULTS else ''}",
        "   :members:",
        f"   :inherited-members: {', '.join(base.__name__ for base in bases)}",
        f"   :exclude-members: {', '.join(sorted(_hooks(cls)))}",
    ]
    if cls.__base__ in public:
        lines.append("   :show-inheritance:")
    return "\n".join(lines)


def _constant_entry(name: str, value: object) -> str:
    lines = [f".. py:data:: {name}"]
    if isinstance(value, int | str):
        lines.append(f"   :value: {value!r}")
    text = _with_links(_comment_on(name, value))
    if isinstance(value, tuple | dict) and all(isinstance(item, str) for item in value):
        text += f"\n\nIt has {', '.join(f'``{item}``' for item in value)}."
    return "\n".join([*lines, "", textwrap.indent(text, "   ")])


def _home(name: str, value: object) -> str | None:
    """The public package that defines a class or a function, if that package exports it."""
    for module in public_modules():
        is_within = value.__module__.startswith(f"{module.__name__}.") and module is not amaranth_pairing
        if is_within and name in module.__all__:
            return module.__name__
    return None


def _entry(module: ModuleType, name: str, public: list[object]) -> str:
    value = getattr(module, name)
    if not _is_definition(value):
        return _constant_entry(name, value)
    if (home := _home(name, value)) not in (None, module.__name__):
        return f".. py:data:: {name}\n   :no-index:\n\n   The same as `{home}.{name}`."
    return _class_entry(name, value, public) if inspect.isclass(value) else f".. autofunction:: {name}"


def _page(module: ModuleType, public: list[object]) -> str:
    title = module.__name__
    summary = inspect.cleandoc(module.__doc__ or "").partition("\n\n")[0]  # the rest maps the source files

    def rank(name: str) -> int:
        """Functions are the way in, so they come before the classes and the constants."""
        value = getattr(module, name)
        return 2 if not _is_definition(value) else 1 if inspect.isclass(value) else 0

    heading = [f"{title}\n{'=' * len(title)}", f".. py:module:: {title}", _with_links(summary)]
    entries = (_entry(module, name, public) for name in sorted(module.__all__, key=rank))
    return "\n\n".join([*heading, *entries]) + "\n"


def _write_pages(app: Sphinx) -> None:
    modules = public_modules()
    public = [getattr(module, name) for module in modules for name in module.__all__]
    folder = Path(app.srcdir, "reference/api")
    folder.mkdir(exist_ok=True)
    pages = {folder / f"{module.__name__}.rst": _page(module, public) for module in modules}
    for stale in set(folder.iterdir()) - set(pages):
        stale.unlink()
    for path, text in pages.items():
        path.write_text(text, encoding="utf-8")
    for module in modules:
        for name in undocumented(module):
            _log.warning("the public name %s.%s has no docstring", module.__name__, name)


def _with_links(text: str) -> str:
    """A docstring names a page by its file. As a link, Sphinx checks that the page exists."""
    return re.sub(r"\bdocs/([\w/-]+)\.md\b", r":doc:`/\1`", text)


def _link_pages(app: Sphinx, what: str, name: str, obj: object, options: object, lines: list[str]) -> None:
    lines[:] = map(_with_links, lines)


def _component_signature(
    app: Sphinx, what: str, name: str, obj: object, options: object, signature: object, returns: object
) -> tuple[str, None] | None:
    """Sphinx would show that of Amaranth's `__new__`, which takes anything."""
    if not (inspect.isclass(obj) and issubclass(obj, Elaboratable)):
        return None
    whole = inspect.signature(obj.__init__, eval_str=True)
    _, *parameters = whole.parameters.values()
    shown = whole.replace(parameters=parameters)
    return stringify_signature(shown, show_return_annotation=False, unqualified_typehints=True), None


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", _write_pages)
    app.connect("autodoc-process-signature", _component_signature)
    app.connect("autodoc-process-docstring", _link_pages)
