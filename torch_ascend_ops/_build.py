"""What the build recorded, and which Ascend950 kernels are therefore not to be used."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

_DISABLE = "TORCH_ASCEND_OPS_DISABLE"


@dataclass(frozen=True)
class Build:
    folder: Path
    commit: str
    kernels: list[str]  # One for each operator and sampler, built or not.
    failed: list[str]  # Kernels, and "npu_module" for everything else on the NPU.

    @staticmethod
    def read(folder: Path) -> "Build":
        return Build(folder, **json.loads((folder / "build.json").read_text()))

    def log_of(self, part: str) -> Path:
        return self.folder / "build_logs" / f"{part}.log"

    def check_names(self, names: list[str], given_by: str) -> None:
        if unknown := [name for name in names if name not in self.kernels]:
            raise ValueError(
                f"{given_by}: there is no operator {', '.join(map(repr, unknown))}. "
                f"The names are {', '.join(self.kernels)}."
            )

    def disabled(self) -> list[str]:
        names = [name.strip() for name in os.environ.get(_DISABLE, "").split(",") if name.strip()]
        self.check_names([name for name in names if name != "all"], _DISABLE)
        return [name for name in self.kernels if name in names or "all" in names]

    def left_out(self) -> dict[str, str]:
        """Return the reason for each kernel that is not to be used."""
        return dict.fromkeys(self.disabled(), f"{_DISABLE} turns its NPU kernel off") | {
            name: f"its NPU kernel failed to compile (see {self.log_of(name)})"
            for name in self.failed
            if name in self.kernels
        }
