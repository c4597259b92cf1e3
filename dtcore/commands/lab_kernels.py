"""Where the kernels of `dtcore lab` start. Jupyter imports this by name."""

from typing import Any

from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager

from dtcore.commands.lab import LAB


class LabKernels(AsyncMappingKernelManager):
    """Starts a chapter in the folder above ``lab``, and any other notebook in its own."""

    def cwd_for_path(self, path: str, **options: Any) -> str:
        return str(super().cwd_for_path("" if path.strip("/") == LAB.name else path, **options))
