"""All that kempe needs of numba's private names: a shorter compiler pipeline, and a cache.

Importing this module fails if one of those names has moved. `jit` then does without it, so the
kernels give the same results, but are compiled on every run.
"""

import operator
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import cgutils, ir, typed_passes, types, untyped_passes
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.compiler_machinery import PassManager, register_pass
from numba.core.cpu import CPUContext, CPUTargetOptions
from numba.core.lowering import Lower
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.misc.appdirs import user_cache_dir

from kempe.kernels.cache import COMPILING, KernelFiles, say_compiling, warn_once

# Overriding a name that has moved would fail late or never, so each is looked up here.
_NAMES = (
    JITCodeLibrary._optimize_functions,
    JITCodeLibrary._optimize_final_module,
    JITCodeLibrary._finalize_final_module,
    CPUContext.get_executable,
    CompileResult._reduce,
    CompileResult._rebuild,
    CPUTargetOptions._nrt,
)
# The short pipeline relies on more than names, so a later numba gets its own, slower one.
_LAST_TESTED = 0, 68
_COMPARISONS = {min: operator.lt, max: operator.gt}
_FIELDS = {"size": "nitems", "shape": "shape"}


class _Lowering(Lower):
    """Leaves out the copies through the stack that numba emits and LLVM would have to delete."""

    def _find_singly_assigned_variable(self) -> None:
        """A variable needs no stack slot if its one assignment comes before all its uses."""
        super()._find_singly_assigned_variable()
        dominators = compute_cfg_from_blocks(self.func_ir.blocks).dominators()
        assigned_in: dict[str, int] = {}
        on_stack = set()
        for label, block in sorted(self.func_ir.blocks.items()):
            for statement in block.body:
                names = [variable.name for variable in statement.list_vars()]
                if target := isinstance(statement, ir.Assign) and statement.target.name:
                    names.remove(target)
                on_stack |= {
                    name for name in names if assigned_in.get(name) not in dominators.get(label, ())
                }
                if target in assigned_in:
                    on_stack.add(target)
                elif target:
                    assigned_in[target] = label
        self._singly_assigned_vars = assigned_in.keys() - on_stack

    def _field(self, array: Any, name: str) -> Any:
        model = self.context.data_model_manager[self.typeof(array.name)]
        return model.get(self.builder, self.loadvar(array.name), name)

    def _address(self, array: Any, index: Any) -> Any:
        """The pointer to one element of a contiguous array, or None for any other indexing."""
        kind, index_kind, builder = self.typeof(array.name), self.typeof(index.name), self.builder
        is_tuple = isinstance(index_kind, types.BaseTuple)
        axes = list(index_kind) if is_tuple else [index_kind]
        if self.context.enable_boundscheck or not (
            isinstance(kind, types.Array)
            and (kind.layout, kind.aligned, kind.ndim) == ("C", True, len(axes))
            and all(isinstance(axis, types.Integer) for axis in axes)
        ):
            return None
        value, offset = self.loadvar(index.name), None
        places = cgutils.unpack_tuple(builder, value) if is_tuple else [value]
        lengths = cgutils.unpack_tuple(builder, self._field(array, "shape"))
        for axis, place, length in zip(axes, places, lengths, strict=True):
            place = self.context.cast(builder, place, axis, types.intp)
            if axis.signed:
                from_end = builder.icmp_signed("<", place, place.type(0))
                place = builder.select(from_end, builder.add(place, length), place)
            offset = place if offset is None else builder.add(builder.mul(offset, length), place)
        return builder.gep(self._field(array, "data"), [offset])

    def lower_getitem(self, result: Any, expression: Any, array: Any, index: Any, call: Any) -> Any:
        if (address := self._address(array, index)) is None:
            return super().lower_getitem(result, expression, array, index, call)
        dtype = self.typeof(array.name).dtype
        element = self.context.unpack_value(self.builder, dtype, address)
        return self.context.cast(self.builder, element, dtype, result)

    def lower_setitem(self, array: Any, index: Any, value: Any, call: Any) -> Any:
        if (address := self._address(array, index)) is None:
            return super().lower_setitem(array, index, value, call)
        dtype = self.typeof(array.name).dtype
        return self.context.pack_value(self.builder, dtype, self._cast_var(value, dtype), address)

    def lower_expr(self, result: Any, expression: Any) -> Any:
        field = expression.op == "getattr" and _FIELDS.get(expression.attr)
        if field and isinstance(kind := self.typeof(expression.value.name), types.Array):
            own = self.context.typing_context.resolve_getattr(kind, expression.attr)
            return self.context.cast(
                self.builder, self._field(expression.value, field), own, result
            )
        return super().lower_expr(result, expression)

    def lower_call(self, result: Any, expression: Any) -> Any:
        function, call = self.typeof(expression.func.name), self.fndesc.calltypes[expression]
        if not _is_extremum(function, call.args):
            return super().lower_call(result, expression)
        kind, comparison = call.return_type, _COMPARISONS[function.typing_key]
        beats = self.context.get_function(comparison, types.boolean(kind, kind))
        best, *others = (self._cast_var(argument, kind) for argument in expression.args)
        for other in others:
            best = self.builder.select(beats(self.builder, (other, best)), other, best)
        return self.context.cast(self.builder, best, kind, result)


def _is_extremum(function: Any, arguments: tuple[Any, ...]) -> bool:
    """Whether it is `min` or `max` of numbers, for which numba would compile a function apart."""
    numbers = all(isinstance(each, types.Integer | types.Float) for each in arguments)
    return numbers and isinstance(function, types.Function) and function.typing_key in _COMPARISONS


@cache
def _remembering(typing: Any) -> Any:
    """A typing context that resolves each call once, and not in each round of type inference."""

    @cache
    def remembered(function: Any, *arguments: Any) -> Any:
        if _is_extremum(function, arguments):
            return typing.unify_types(*map(types.unliteral, arguments))(*arguments)
        return typing.resolve_function_type(function, arguments, {})

    def resolve(function: Any, arguments: Any, keywords: Any) -> Any:
        if keywords or not all(isinstance(each, types.Type) for each in arguments):
            return typing.resolve_function_type(function, arguments, keywords)
        return remembered(function, *arguments)

    twin = copy(typing)
    twin.resolve_function_type = resolve
    return twin


@register_pass(mutates_CFG=True, analysis_only=False)
class _LoweringPass(typed_passes.NativeLowering):
    _name, lowering_class = "kempe_lowering", _Lowering


class _KernelLibrary(JITCodeLibrary):
    """LLVM optimizes the kernel once its helpers are linked in, and not function by function."""

    def _optimize_functions(self, module: Any) -> None:
        pass

    def add_linking_library(self, library: Any) -> None:
        if library is not rtsys.library:
            super().add_linking_library(library)


class _HelperLibrary(_KernelLibrary):
    """A helper is only ever inlined, so it needs neither optimizing nor machine code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _KernelCompiler(Compiler):
    library_class = _KernelLibrary

    def __init__(self, typing: Any, target: Any, _: None, *others: Any) -> None:
        super().__init__(typing, target, self.library_class(target.codegen(), "kernel"), *others)
        self.state.library.enable_object_caching()

    def define_pipelines(self) -> list[Any]:
        """Only what plain loops need: no closures, array expressions or reference counts."""
        if numba.version_info.short > _LAST_TESTED:
            return list(super().define_pipelines())
        self.state.typingctx, passes = _remembering(self.state.typingctx), PassManager("kempe")
        for each in (
            untyped_passes.TranslateByteCode,
            untyped_passes.FixupArgs,
            untyped_passes.IRProcessing,
            untyped_passes.RewriteSemanticConstants,
            untyped_passes.DeadBranchPrune,
            untyped_passes.GenericRewrites,
            untyped_passes.ReconstructSSA,
            untyped_passes.DeadBranchPrune,
            typed_passes.NopythonTypeInference,
            typed_passes.PreLowerStripPhis,
            _LoweringPass,
            typed_passes.NoPythonBackend,
        ):
            passes.add_pass(each)
        passes.finalize()
        return [passes]


class _HelperCompiler(_KernelCompiler):
    library_class = _HelperLibrary

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        # numba needs a distinct built-in function as the entry point, though it never calls it.
        self.state.targetctx.get_executable = lambda *_: [].copy


# Kernels allocate nothing, so they need no reference counts.
OPTIONS = {"_nrt": False}
KERNEL_OPTIONS = OPTIONS | {"pipeline_class": _KernelCompiler}
HELPER_OPTIONS = OPTIONS | {"pipeline_class": _HelperCompiler, "no_cpython_wrapper": True}


class _Cache(NullCache):
    """What a numba dispatcher asks before it compiles, and tells afterward."""

    def __init__(self, function: Callable[..., Any], files: KernelFiles) -> None:
        self._function, self._files = function, files

    def load_overload(self, signature: Any, target: Any) -> Any:
        """The compiled code, or None whatever is wrong with its file."""
        with suppress(Exception):
            for code in self._files.read(self._key(signature, target.codegen())):
                return CompileResult._rebuild(target, *pickle.loads(code))
        COMPILING.set()
        say_compiling()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            key, code = self._key(signature, compiled.codegen), dumps(compiled._reduce())
            if not compiled.library.has_dynamic_globals and self._files.write(key, code):
                return
        warn_once(
            "kempe cannot save its compiled code, so each run compiles again: "
            "set NUMBA_CACHE_DIR to a writable folder"
        )

    def _key(self, signature: Any, codegen: Any) -> str:
        """All that decides the machine code, besides the source."""
        closure = [cell.cell_contents for cell in self._function.__closure__ or ()]
        versions = sys.implementation.cache_tag, getattr(sys, "abiflags", ""), numba.__version__
        machine = bool(numba.config.BOUNDSCHECK), codegen.magic_tuple()
        return repr((signature, closure, versions, machine))


def cache_folders() -> list[Path]:
    """NUMBA_CACHE_DIR if it is set, and else the package's own folder and then the user's."""
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR, "kempe")]
    return [Path(__file__).with_name("__pycache__"), Path(user_cache_dir("kempe", False))]


def save_on_disk(dispatcher: Any, name: str) -> KernelFiles:
    """Make a dispatcher keep its compiled code in files with this name."""
    files = KernelFiles(cache_folders(), name)
    dispatcher._cache = _Cache(dispatcher.py_func, files)
    return files
