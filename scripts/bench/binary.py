"""Running the `stickbreak` command."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DEFAULT_BINARY = Path(os.environ.get("STICKBREAK", ROOT / "target/release/stickbreak"))


class Failure(Exception):
    """Something that the user can put right."""


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode != 0:
        raise Failure(f"`{' '.join(words)}` failed:\n{done.stderr.strip()}")
    return done.stdout


@dataclass(frozen=True)
class Binary:
    path: Path
    launcher: tuple[object, ...] = ()
    """What goes in front of the command, such as mpirun."""

    def __post_init__(self) -> None:
        if not self.path.is_file():
            raise Failure(f"{self.path} does not exist: build it with `cargo build --release`")

    def under(self, *launcher: object) -> "Binary":
        return Binary(self.path, launcher + self.launcher)

    def run(self, *arguments: object) -> str:
        return output_of(*self.launcher, self.path.resolve(), *arguments)
