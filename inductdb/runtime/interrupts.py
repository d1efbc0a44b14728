"""Records Ctrl-C, so that a script stops even if the KeyboardInterrupt is lost.

Python discards a KeyboardInterrupt that is raised inside a finalizer, and a finalizer runs for the thread of every
statement. Without a record of the signal, a long script could go on as if no key had been pressed.
"""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from threading import current_thread, main_thread
from types import FrameType


class Interrupts:
    def __init__(self) -> None:
        self._was_pressed = False

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Record Ctrl-C during the block.

        This does nothing outside the main thread, which alone receives signals, or if the program has its own handler.
        """
        if current_thread() is not main_thread() or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
            yield
            return
        try:
            signal.signal(signal.SIGINT, self._handle)
            yield
        finally:
            self._was_pressed = False
            signal.signal(signal.SIGINT, signal.default_int_handler)

    def check(self) -> None:
        """Raise KeyboardInterrupt if Ctrl-C has been pressed since the recording began."""
        if self._was_pressed:
            raise KeyboardInterrupt

    def _handle(self, signal_number: int, frame: FrameType | None) -> None:
        self._was_pressed = True
        raise KeyboardInterrupt
