"""Compiles a kernel and the functions that it calls, here called its parts, as one unit.

numba optimises every function and generates machine code for it, and then does both again in each caller. Here a part
is only translated to LLVM's intermediate code, and the kernel is optimised once, with all its parts linked in.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, Flags, compile_extra
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

# These passes of numba's compiler are skipped. They handle what a kernel may not contain: array expressions,
# definitions of functions, `with`, and branches on types or literals.
_SKIPPED_PASSES = {
    "DeadBranchPrune",
    "FindLiterallyCalls",
    "InlineClosureLikes",
    "InlineInlinables",
    "InlineOverloads",
    "LiteralPropagationSubPipelinePass",
    "LiteralUnroll",
    "MakeFunctionToJitFunction",
    "NopythonRewrites",
    "RewriteSemanticConstants",
    "WithLifting",
}


class _Library(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        """Skip the optimisation of single functions, which the passes over the whole kernel would repeat."""
        module.data_layout = self._codegen._data_layout


class _PartLibrary(_Library):
    """Holds a part's intermediate code, which is neither optimised nor turned into machine code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _KernelLibrary(_Library):
    def _optimize_final_module(self) -> None:
        """Optimise once. numba would make an extra pass to prune reference counts, and kernels have none."""
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _Flags(Flags):  # type: ignore[misc]
    """Compiler flags that are quick to compare. numba compares them for each call of `min`, `max` or `int`."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Flags) and bool(self._values == other._values)

    def __hash__(self) -> int:
        return hash(self.forceinline)


class _PartCompiler(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        [pipeline] = super().define_pipelines()
        pipeline.passes = [(step, title) for step, title in pipeline.passes if step.__name__ not in _SKIPPED_PASSES]
        pipeline.finalize()
        return [pipeline]


class KernelCompiler(_PartCompiler):
    def define_pipelines(self) -> Any:
        self.state.library = _KernelLibrary(self.state.targetctx.codegen(), "kernel")
        self.state.library.enable_object_caching()
        return super().define_pipelines()


def register_function(function: Callable[..., Any], *, inline: bool) -> None:
    """Let kernels call a function. They must pass its arguments by position."""

    @cache
    def translate(*argument_types: Any) -> Any:
        flags = _Flags()
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.nrt, flags.error_model, flags.forceinline = False, "numpy", inline
        typing, target = cpu_target.typing_context, cpu_target.target_context
        library = _PartLibrary(target.codegen(), function.__name__)
        return compile_extra(
            typing, target, function, argument_types, None, flags, {}, library=library, pipeline_class=_PartCompiler
        )

    class Signatures(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, argument_types: tuple[Any, ...], keyword_types: dict[str, Any]) -> Any:
            if keyword_types:
                return None  # numba then reports that no signature matches
            return translate(*map(types.unliteral, argument_types)).signature

    def generate_call(context: Any, builder: Any, signature: Any, arguments: list[Any]) -> Any:
        part = translate(*signature.args)
        context.add_linking_libs([part.library])
        return context.call_internal(builder, part.fndesc, part.signature, arguments)

    infer_global(function, types.Function(Signatures))
    lower_builtin(function, types.VarArg(types.Any))(generate_call)
