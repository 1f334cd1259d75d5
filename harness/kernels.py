"""Compiled inner loops."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from enum import EnumType
from functools import cache, partial, update_wrapper
from hashlib import sha256
from inspect import getfile
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, cast

lazy import numba
lazy import numpy as np
lazy from numba.core.caching import FunctionCache


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile with Numba on first call, to run without the GIL, and keep the result for later processes.

    Numba takes a third of a second to import, so import a module of kernels lazily. What a kernel itself reads
    must not be a lazy import.
    """
    return _compiled(function, _nrt=True)


def lean_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A `kernel` that makes no array or list, and so need not count references, which slows each slice and call.

    It also compiles sooner. It divides by zero as NumPy does, without raising.
    """
    options = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
    called: Any = update_wrapper(partial(_compiled(function, **options)), function)
    # Other kernels see a twin that has no entry from Python, which takes time to compile.
    twin = numba.njit(no_cpython_wrapper=True, **options)(function)
    called.py_func, called._numba_type_ = function, getattr(twin, "_numba_type_", None)
    called.twin = twin  # Its type holds it only weakly.
    return cast(Function, called)


def _compiled[Function: Callable[..., Any]](function: Function, **options: object) -> Function:
    compiled = numba.njit(nogil=True, **options)(function)
    # Neither the installation nor the user's cache folder may be writable.
    with suppress(RuntimeError):
        compiled._cache = _cache_type()(function)
    _file_digest(getfile(function))  # Of the file as it was imported, whatever happens to it later.
    return cast(Function, compiled)


@cache
def _cache_type() -> Any:
    class KernelCache(FunctionCache):  # type: ignore[misc]
        """Numba watches a kernel's own file only, yet builds in the kernels and constants of other files."""

        def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
            built_in = b"".join([*_function_parts(self._py_func, set()), *_field_names(signature)])
            return (*super()._index_key(signature, codegen), sha256(built_in).digest())

        def load_overload(self, signature: Any, context: Any) -> Any:
            """Numba unpickles its index before it sees that it is stale, and that may name a class that has gone."""
            try:
                return super().load_overload(signature, context)
            except AttributeError, ImportError:
                self.flush()
                return None

    return KernelCache


def _field_names(types: Iterable[Any]) -> Iterator[bytes]:
    """Of the named tuples among a kernel's arguments. Numba builds in their places, but keys on their types alone."""
    for each in types:
        if isinstance(each, numba.types.BaseTuple):
            yield repr(getattr(each, "fields", ())).encode()
            yield from _field_names(each)


def _function_parts(function: Any, seen: set[Any]) -> Iterator[bytes]:
    if function not in seen:
        seen.add(function)
        yield _file_digest(getfile(function))
        yield from _named_parts(function.__globals__, list(_names(function.__code__)), seen)


def _names(code: CodeType) -> Iterator[str]:
    """The globals and attributes that it mentions."""
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


def _named_parts(scope: dict[str, Any], names: list[str], seen: set[Any]) -> Iterator[bytes]:
    for name in filter(scope.__contains__, names):
        value = scope[name]
        if isinstance(value, ModuleType):
            if value is not np:
                yield from _named_parts(vars(value), [other for other in names if other != name], seen)
        elif hasattr(value, "py_func"):
            yield from _function_parts(value.py_func, seen)
        elif isinstance(value, np.ndarray):
            yield pickle.dumps(value)
        elif isinstance(
            value, int | float | complex | str | bytes | tuple | np.generic | np.dtype | EnumType
        ):
            yield repr(list(value) if isinstance(value, EnumType) else value).encode()
        else:
            # A named tuple goes by the file that defines it. What is built in has none.
            with suppress(TypeError, OSError):
                yield _file_digest(getfile(value))


@cache
def _file_digest(path: str) -> bytes:
    # A notebook's cell is no file.
    return sha256(Path(path).read_bytes()).digest() if Path(path).is_file() else b""
