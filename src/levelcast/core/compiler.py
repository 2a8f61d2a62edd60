"""Numba's compiler, made to treat an entry point and its helpers as one program.

Left to itself, Numba optimises each function and makes its machine code, and does both again within
every caller. That was two thirds of the first command's wait.
"""

from types import SimpleNamespace
from typing import Any

from llvmlite.binding import Linkage
from numba.core import ir, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.typed_passes import NopythonRewrites

from levelcast.core.progress import COMPILING, progress


class _HelperCode(JITCodeLibrary):
    """Stays as LLVM's text, for its callers to link."""

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda *_: None)  # no machine code is there to be told

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _EntryCode(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        # Once LLVM knows every caller of a function, it can drop Numba's status codes.
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr and function.name.startswith("_ZN9levelc"):
                function.linkage = Linkage.internal
        super()._optimize_final_module()


@register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignedIndices(FunctionPass):
    """An index into a record's array never counts from the end, which saves a test at each use."""

    _name = "unsigned_indices"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for use, signature in list(state.calltypes.items()):
            if isinstance(use, ir.SetItem) or getattr(use, "op", None) == "getitem":
                array, index, *rest = signature.args
                if isinstance(array, types.NestedArray) and isinstance(index, types.Integer):
                    del state.calltypes[use]
                    state.calltypes[use] = signature.replace(args=(array, types.uintp, *rest))
        return True


class EntryCompiler(Compiler):
    _code: type[JITCodeLibrary] = _EntryCode

    @progress(COMPILING)
    def compile_extra(self, function: Any) -> Any:
        return super().compile_extra(function)

    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.library = self._code(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        passes = DefaultPassBuilder.define_nopython_pipeline(state)
        passes.add_pass_after(_UnsignedIndices, NopythonRewrites)
        passes.finalize()
        return [passes]


class HelperCompiler(EntryCompiler):
    _code = _HelperCode
