"""Write constraints.txt: the installed version of all that llmplan and its extras need."""

from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

OPENING = "# The versions that `make` installs. scripts/pin_versions.py writes this file.\n"
# Pinned whatever is installed, since the newest release has no wheel for macOS 12.
HELD_BACK = {"pypdfium2": "5.11.0"}


def main() -> None:
    pins: dict[str, str] = {}
    wanted = [("llmplan", "dev"), ("llmplan", "cluster"), ("llmplan", "probe")]
    for name, extra in wanted:
        try:
            installed = distribution(name)
        except PackageNotFoundError:
            raise SystemExit(f"{name} is not installed; run `make test` first") from None
        # Without a local part such as +cpu, a pin admits any build of that version.
        pins[name] = installed.version.partition("+")[0]
        for needed in map(Requirement, installed.requires or ()):
            if not needed.marker or needed.marker.evaluate({"extra": extra}):
                found = [(canonicalize_name(needed.name), e) for e in needed.extras or [""]]
                wanted += [entry for entry in found if entry not in wanted]
    del pins["llmplan"]
    pins |= HELD_BACK
    lines = "".join(f"{name}=={version}\n" for name, version in sorted(pins.items()))
    (Path(__file__).parents[1] / "constraints.txt").write_text(OPENING + lines, encoding="utf-8")


if __name__ == "__main__":
    main()
