"""A chapter's kernel: Jupyter's own, in the interpreter that runs this."""

from contextlib import suppress
from typing import Any, ClassVar
from weakref import WeakSet

import psutil
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager

_managers: WeakSet[AsyncKernelManager] = WeakSet()


class ThisInterpreter(AsyncKernelManager):
    """With no folder of kernels to search, ``python3`` is the interpreter that runs this."""

    variables: ClassVar[dict[str, str]] = {}

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
        self.kernel_spec.env = self.variables  # type: ignore[union-attr]
        _managers.add(self)

    @classmethod
    def with_variables(cls, variables: dict[str, str]) -> type:
        """This class, for kernels with these additions to the environment."""
        return type(cls.__name__, (cls,), {"variables": variables})


def stop_kernels() -> None:
    """End the chapters' kernels that are still running, and their workers."""
    pids = {getattr(manager.provisioner, "pid", None) for manager in _managers}
    for kernel in (child for child in psutil.Process().children() if child.pid in pids):
        with suppress(psutil.NoSuchProcess):
            for process in (kernel, *kernel.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    process.terminate()
