"""Reads the keyboard so that an Esc typed ahead is still Esc, and a paste is only text."""

import asyncio
import codecs
import os
import re
import select
import signal
from collections.abc import Iterator
from contextlib import suppress

from textual import events, messages
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

from kbest_tui.ui.compat import XTermParser

_STDERR = 2
_ESC = "\x1b"
_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_FOCUS_REPORT = "\x1b[I"

# What terminals really send. Any other Esc was typed, whatever follows it.
_SEQUENCE = re.compile(
    r"""\x1b(?:
        \[ [?<>]? [\d:]* ; [\d;:-]* \$? [A-Za-z~]   # keys with modifiers, the mouse, and reports
      | \[ \d+ ~                                    # paging and function keys
      | \[ (?:9|\d{2,}) (?::\d*)* u                 # keys under the kitty protocol
      | \[ [A-FHIOPQSZ] | O [A-DFHP-S] | \[\[ [A-E] # arrows, focus, F1 to F5
      | \x7f | (?<=\A\x1b) [bf] \Z                  # Alt with Backspace, b or f
    )""",
    re.VERBOSE,
)
_UNFINISHED = re.compile(r"\x1b(O|\[[?<>]?[\d;:$-]*)?\Z")
_WAIT_AFTER_ESC, _WAIT_INSIDE_SEQUENCE, _WAIT_FOR_KEYS = 0.01, 0.1, 0.05


class KeyDecoder:
    """Turns a terminal's input into Textual's events.

    Textual's parser merges an Esc with the keys behind it, which can turn "cancel this pick and make
    another" into a wrong pick. It also takes escape codes inside a paste for keys. So it is given only
    plain characters and whole sequences.
    """

    def __init__(self) -> None:
        self._parser = XTermParser()
        self._pasted: str | None = None

    def feed(self, text: str) -> Iterator[Message]:
        """The events in this text. A paste may go on over several calls."""
        at = 0
        while at < len(text):
            if self._pasted is not None:
                self._pasted, end, text = (self._pasted + text[at:]).partition(_PASTE_END)
                at = 0
                if end:
                    yield events.Paste(self._pasted)
                    self._pasted = None
            elif text.startswith(_PASTE_START, at):
                self._pasted, at = "", at + len(_PASTE_START)
            elif sequence := _SEQUENCE.match(text, at):
                yield from self._parse_sequence(sequence[0])
                at = sequence.end()
            else:
                yield from [events.Key("escape", None)] if text[at] == _ESC else self._parser.feed(text[at])
                at += 1

    def _parse_sequence(self, sequence: str) -> list[Message]:
        parsed = list(self._parser.feed(sequence))
        # The parser holds on to a sequence that it does not know, and would later give it out as keys.
        list(self._parser.feed(_FOCUS_REPORT))
        return parsed


class EscapeSafeDriver(LinuxDriver):
    """Textual's terminal driver, with input read by `KeyDecoder`. A closed terminal ends the app."""

    def start_application_mode(self) -> None:
        super().start_application_mode()  # type: ignore[no-untyped-call]
        # Textual reads the size inside its signal handler. A second signal can interrupt that, and the
        # older size then arrives last.
        on_resize, loop = signal.getsignal(signal.SIGWINCH), asyncio.get_running_loop()
        if callable(on_resize):
            signal.signal(
                signal.SIGWINCH, lambda number, _: loop.call_soon_threadsafe(on_resize, number, None)
            )

    def write(self, data: str) -> None:
        """Write at once. Textual's writer thread would have to compete with the work that follows a frame."""
        with suppress(OSError), open(_STDERR, "wb", closefd=False) as terminal:  # It may have been closed.
            terminal.write(data.encode(errors="replace"))

    def run_input_thread(self) -> None:
        decoder, decode = KeyDecoder(), codecs.getincrementaldecoder("utf-8")("replace").decode
        while not self.exit_event.is_set():
            data = self._read(_WAIT_FOR_KEYS)
            if data is None:
                self.send_message(messages.ExitApp())
                return
            text = decode(data)
            while unfinished := _UNFINISHED.search(text):
                more = self._read(_WAIT_INSIDE_SEQUENCE if unfinished[1] else _WAIT_AFTER_ESC)
                if not more:
                    break
                text += decode(more)
            for message in decoder.feed(text):
                self.process_message(message)

    def _read(self, seconds: float) -> bytes | None:
        """The bytes that came in that time, or None if the terminal has gone."""
        if not select.select([self.fileno], [], [], seconds)[0]:
            return b""
        with suppress(OSError):
            return os.read(self.fileno, 1 << 16) or None
        return None
