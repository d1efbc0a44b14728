"""Functions that are compiled only as parts of the kernels that call them.

numba optimises every function and makes machine code of it, and then does so again in each caller. Here a part is only
translated, and the kernel is optimised once, as a whole. numba has no public way to ask for that, so this file leans
on its internals, and pyproject.toml holds numba to the releases that it was tested with.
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

# They serve what kernels do not have: array expressions, closures, `with`, and branches on types or literals.
_IDLE_PASSES = {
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
        """The passes over the whole kernel do this work again."""
        module.data_layout = self._codegen._data_layout


class _Part(_Library):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Whole(_Library):
    def _optimize_final_module(self) -> None:
        """numba makes a first pass to prune reference counts, of which kernels have none."""
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _Flags(Flags):  # type: ignore[misc]
    """numba compares them for each call of `min`, `max` or `int`, and its own comparison is slow."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Flags) and bool(self._values == other._values)

    def __hash__(self) -> int:
        return hash(self.forceinline)


class _PartCompiler(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        [pipeline] = super().define_pipelines()
        pipeline.passes = [each for each in pipeline.passes if each[0].__name__ not in _IDLE_PASSES]
        pipeline.finalize()
        return [pipeline]


class KernelCompiler(_PartCompiler):
    def define_pipelines(self) -> Any:
        self.state.library = _Whole(self.state.targetctx.codegen(), "kernel")
        self.state.library.enable_object_caching()
        return super().define_pipelines()


def link(function: Callable[..., Any], *, inline: bool) -> None:
    """Let kernels call a function, with its arguments by position."""

    @cache
    def translated(*arguments: Any) -> Any:
        flags = _Flags()
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.nrt, flags.error_model, flags.forceinline = False, "numpy", inline
        typing, target = cpu_target.typing_context, cpu_target.target_context
        part = _Part(target.codegen(), function.__name__)
        return compile_extra(
            typing, target, function, arguments, None, flags, {}, library=part, pipeline_class=_PartCompiler
        )

    class Signatures(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
            return None if named else translated(*map(types.unliteral, arguments)).signature

    def call(context: Any, builder: Any, signature: Any, arguments: list[Any]) -> Any:
        part = translated(*signature.args)
        context.add_linking_libs([part.library])
        return context.call_internal(builder, part.fndesc, part.signature, arguments)

    infer_global(function, types.Function(Signatures))
    lower_builtin(function, types.VarArg(types.Any))(call)
