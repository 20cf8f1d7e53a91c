"""A chapter's kernel: this interpreter, in a process that already has the heavy imports."""

import os
from functools import partial
from multiprocessing.process import BaseProcess
from typing import Any, ClassVar

from jupyter_client import AsyncKernelManager, LocalProvisioner
from jupyter_client.kernelspec import KernelSpecManager

from fcnlab.publishing.processes import start_process


class ThisInterpreter(AsyncKernelManager):
    """With no folder of kernels to search, ``python3`` is the interpreter that runs this."""

    variables: ClassVar[dict[str, str]] = {}

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
        self.provisioner = _Provisioner(kernel_spec=self.kernel_spec, parent=self)

    @classmethod
    def with_variables(cls, variables: dict[str, str]) -> type:
        """This class, for kernels with these additions to the environment."""
        return type(cls.__name__, (cls,), {"variables": variables})


class _Provisioner(LocalProvisioner):
    async def launch_kernel(self, cmd: list[str], **options: Any) -> Any:
        serve = partial(_serve, cmd[cmd.index("-f") :])
        process = start_process(serve, options["env"] | self.parent.variables)  # type: ignore[union-attr]
        self.process, self.pid = _AsPopen(process), process.pid  # type: ignore[assignment]
        return self.connection_info


class _AsPopen:
    """What Jupyter asks of a kernel's process."""

    stdin = stdout = stderr = None

    def __init__(self, process: BaseProcess) -> None:
        self.poll = self.wait = lambda: process.exitcode
        self.kill, self.terminate = process.kill, process.terminate
        self.send_signal = partial(os.kill, process.pid or 0)


def _serve(arguments: list[str]) -> None:
    import pandas as pd
    import torch
    from ipykernel.kernelapp import launch_new_instance
    from threadpoolctl import threadpool_limits

    # What these libraries would have chosen, had they been imported inside this kernel.
    pd.options.display.max_columns = 20
    threadpool_limits(cores := int(os.environ["OMP_NUM_THREADS"]))
    torch.set_num_threads(cores)
    launch_new_instance([*arguments, "--matplotlib=inline"])
