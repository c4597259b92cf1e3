"""Where a notebook's kernel listens. Kernels that start together can race for a TCP port."""

import os

LONGEST_PATH = 100  # bytes; a socket's may have 104 on macOS, and Jupyter adds a number


def socket_options(folder: str) -> dict[str, str]:
    """A kernel manager's settings for sockets in ``folder``, if the system allows them."""
    path = f"{folder}/kernel"
    usable = os.name == "posix" and len(os.fsencode(path)) <= LONGEST_PATH
    return {"transport": "ipc", "ip": path} if usable else {}
